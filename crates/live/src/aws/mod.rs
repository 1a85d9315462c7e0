//! Clients for AWS, all of whose calls go through one paced transport.

mod credentials;
mod pace;
mod signed;
mod transport;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use aws_config::identity::IdentityCache;
use aws_config::profile::ProfileFileCredentialsProvider;
use aws_config::provider_config::ProviderConfig;
use aws_config::retry::RetryConfig;
use aws_config::stalled_stream_protection::StalledStreamProtectionConfig;
use aws_config::{BehaviorVersion, SdkConfig};
use aws_credential_types::provider::SharedCredentialsProvider;
use aws_smithy_runtime_api::client::http::{SharedHttpClient, SharedHttpConnector, http_client_fn};
use plimsoll_model::Region;

use self::credentials::Keys;
pub(crate) use self::transport::Call;
use self::transport::Transport;
pub use self::transport::{Tally, replies};
use crate::{Clock, Error, ErrorKind, Result};

/// What goes before the SDK's usual configuration.
#[derive(Clone, Debug, Default)]
pub struct Options {
    pub region: Option<Region>,
    pub profile: Option<String>,
    /// The folder of a [`Clock::stopped`].
    pub stopped_clock: Option<PathBuf>,
}

#[derive(Clone, Debug)]
pub struct Aws {
    pub ecs: aws_sdk_ecs::Client,
    pub auto_scaling: aws_sdk_autoscaling::Client,
    /// It never retries, for calls that are not safe to repeat.
    pub auto_scaling_once: aws_sdk_autoscaling::Client,
    pub dynamodb: aws_sdk_dynamodb::Client,
    pub scheduler: aws_sdk_scheduler::Client,
    pub pricing: aws_sdk_pricing::Client,
    pub clock: Clock,
    pub region: Region,
    /// Neither the options nor the SDK's configuration named a region.
    pub has_default_region: bool,
    config: Arc<SdkConfig>,
    keys: Keys,
    transport: Transport,
}

impl Aws {
    /// It finds the credentials, and makes no other call.
    pub async fn connect(options: &Options) -> Result<Self> {
        let network = transport::network();
        let load = async |region: Option<&str>| {
            let mut loader = aws_config::defaults(BehaviorVersion::latest()).http_client(client(network.clone()));
            if let Some(region) = region {
                loader = loader.region(aws_config::Region::new(region.to_owned()));
            }
            if let Some(profile) = &options.profile {
                loader = loader.profile_name(profile);
            }
            loader.load().await
        };
        let mut config = load(options.region.as_ref().map(Region::as_str).filter(|name| !name.is_empty())).await;
        let has_default_region = config.region().is_none_or(|region| region.as_ref().is_empty());
        if has_default_region {
            // The sources of credentials need it too.
            config = load(Some(plimsoll_catalog::DEFAULT_REGION)).await;
        }
        Ok(Self { has_default_region, ..Self::with_profile(config, network, options).await? })
    }

    /// As in the AWS CLI, and unlike in the SDK, keys in the environment do not beat a profile that is asked for.
    async fn with_profile(config: SdkConfig, network: SharedHttpConnector, options: &Options) -> Result<Self> {
        let Some(profile) = &options.profile else { return Self::over(config, network, options).await };
        let means = ProviderConfig::default().with_http_client(client(network.clone()));
        let source = ProfileFileCredentialsProvider::builder().configure(&means.with_region(config.region().cloned()));
        let source = SharedCredentialsProvider::new(source.profile_name(profile).build());
        let outcome = Self::over(config.into_builder().credentials_provider(source).build(), network, options).await;
        outcome.map_err(|error| match error.kind {
            ErrorKind::NoCredentials => {
                Error::new(error.kind, format!("found no AWS credentials in profile `{profile}`"))
            }
            _ => error,
        })
    }

    /// Like [`Self::connect`], for a `plimsoll serve`. It takes nothing from the environment.
    pub async fn local(endpoint_url: &str, options: &Options) -> Result<Self> {
        let region = options.region.as_ref().map_or(plimsoll_catalog::DEFAULT_REGION, Region::as_str);
        let keys = aws_credential_types::Credentials::new("plimsoll", "test", None, None, "local");
        let config = SdkConfig::builder()
            .behavior_version(BehaviorVersion::latest())
            .region(aws_config::Region::new(region.to_owned()))
            .endpoint_url(endpoint_url)
            .credentials_provider(SharedCredentialsProvider::new(keys));
        let network = SharedHttpConnector::new(aws_smithy_http_client::Connector::builder().build_http());
        Self::over(config.build(), network, options).await
    }

    async fn over(config: SdkConfig, network: SharedHttpConnector, options: &Options) -> Result<Self> {
        let keys = Keys::new(config.credentials_provider());
        keys.current().await?;
        let region = region_of(&config)?;
        let mut retries = config.retry_config().cloned().unwrap_or_else(RetryConfig::standard);
        let clock = match (&options.stopped_clock, config.endpoint_url()) {
            (None, _) => Clock::real(),
            (Some(folder), Some(url)) => {
                retries = retries.with_initial_backoff(Duration::ZERO).with_max_backoff(Duration::ZERO);
                Clock::stopped(url, folder).await?
            }
            (Some(_), None) => return Err(Error::new(ErrorKind::Unusable, "a stopped clock needs AWS_ENDPOINT_URL")),
        };
        let transport = Transport::new(network, clock.clone(), keys.clone());
        let config = (config.into_builder())
            .http_client(client(SharedHttpConnector::new(transport.clone())))
            .credentials_provider(SharedCredentialsProvider::new(keys.clone()))
            .identity_cache(IdentityCache::no_cache())
            .retry_config(retries)
            // The transport has the timeout, so that waiting for the rate limit does not count.
            .stalled_stream_protection(StalledStreamProtectionConfig::disabled())
            .build();
        let once = config.to_builder().retry_config(RetryConfig::disabled()).build();
        let price_list = if region.partition() == "aws-cn" { "cn-northwest-1" } else { "us-east-1" };
        Ok(Self {
            ecs: aws_sdk_ecs::Client::new(&config),
            auto_scaling: aws_sdk_autoscaling::Client::new(&config),
            auto_scaling_once: aws_sdk_autoscaling::Client::new(&once),
            dynamodb: aws_sdk_dynamodb::Client::new(&config),
            scheduler: aws_sdk_scheduler::Client::new(&config),
            pricing: aws_sdk_pricing::Client::new(
                &config.to_builder().region(aws_config::Region::new(price_list)).build(),
            ),
            clock,
            region,
            has_default_region: false,
            config: config.into(),
            keys,
            transport,
        })
    }

    /// Every attempt so far, by names such as `ecs:ListTasks`.
    pub fn calls(&self) -> BTreeMap<String, Tally> {
        self.transport.tallies()
    }

    /// How many calls have succeeded, without those that keep the lease and the timer.
    pub(crate) fn replies_about_capacity(&self) -> u64 {
        let calls = self.calls().into_iter();
        let calls = calls.filter(|(name, _)| !name.starts_with("dynamodb:") && !name.starts_with("scheduler:"));
        calls.map(|(_, tally)| tally.sent - tally.throttled - tally.failed).sum()
    }

    pub(crate) fn no_cluster(&self, name: &str) -> Error {
        Error::new(ErrorKind::UnknownCluster, format!("the account has no ECS cluster `{name}` in {}", self.region))
    }
}

fn client(connector: SharedHttpConnector) -> SharedHttpClient {
    http_client_fn(move |_, _| connector.clone())
}

fn region_of(config: &SdkConfig) -> Result<Region> {
    let name = config.region().map_or("", AsRef::as_ref);
    let is_valid = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-');
    let error = || Error::new(ErrorKind::Unusable, format!("`{name}` is not an AWS region, such as us-east-1"));
    is_valid.then(|| name.into()).ok_or_else(error)
}
