//! One cache over the SDK's sources of credentials, for its clients and the hand-signed one alike.

use std::sync::{Arc, Mutex};
use std::time::{Duration, SystemTime};

use aws_credential_types::Credentials;
use aws_credential_types::provider::error::CredentialsError;
use aws_credential_types::provider::{ProvideCredentials, SharedCredentialsProvider, future};

use crate::error::root_cause;
use crate::{Error, ErrorKind, Result, locked};

/// A source may be a program that asks for a second factor.
const PATIENCE: Duration = Duration::from_secs(60);
const BEFORE_EXPIRY: Duration = Duration::from_secs(300);
const BETWEEN_RENEWALS: Duration = Duration::from_secs(10);

#[derive(Clone, Debug)]
pub struct Keys {
    source: Option<SharedCredentialsProvider>,
    /// With when they were last asked for.
    held: Arc<Mutex<Option<(Credentials, SystemTime)>>>,
}

impl Keys {
    pub fn new(source: Option<SharedCredentialsProvider>) -> Self {
        Self { source, held: Arc::default() }
    }

    pub async fn current(&self) -> Result<Credentials> {
        let (now, held) = (SystemTime::now(), locked(&self.held).clone());
        let lasts = |keys: &Credentials, length| keys.expiry().is_none_or(|expiry| now + length < expiry);
        let keys = match held.filter(|(keys, _)| lasts(keys, Duration::ZERO)) {
            Some((keys, asked)) if lasts(&keys, BEFORE_EXPIRY) || now < asked + BETWEEN_RENEWALS => return Ok(keys),
            Some((keys, _)) => self.fetch().await.unwrap_or(keys),
            None => self.fetch().await?,
        };
        *locked(&self.held) = Some((keys.clone(), now));
        Ok(keys)
    }

    /// For when AWS refuses them, as their source may have newer ones.
    pub fn forget(&self) {
        *locked(&self.held) = None;
    }

    async fn fetch(&self) -> Result<Credentials> {
        let missing = || {
            let message =
                "found no AWS credentials: give --profile, or set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY";
            Error::new(ErrorKind::NoCredentials, message)
        };
        let failed = |cause| Error::new(ErrorKind::BadCredentials, format!("cannot get AWS credentials: {cause}"));
        match tokio::time::timeout(PATIENCE, self.source.as_ref().ok_or_else(missing)?.provide_credentials()).await {
            Ok(Ok(keys)) => Ok(keys),
            Ok(Err(CredentialsError::CredentialsNotLoaded(_))) => Err(missing()),
            Ok(Err(error)) => Err(failed(root_cause(&error))),
            Err(_) => Err(failed(format!("their source did not answer in {} s", PATIENCE.as_secs()))),
        }
    }
}

impl ProvideCredentials for Keys {
    fn provide_credentials<'a>(&'a self) -> future::ProvideCredentials<'a>
    where
        Self: 'a,
    {
        future::ProvideCredentials::new(async { self.current().await.map_err(CredentialsError::provider_error) })
    }
}
