//! Sends each attempt of each call: paced, timed and counted.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::fmt;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use aws_smithy_async::rt::sleep::TokioSleep;
use aws_smithy_http_client::proxy::ProxyConfig;
use aws_smithy_http_client::tls::rustls_provider::CryptoMode;
use aws_smithy_http_client::{Connector, tls};
use aws_smithy_runtime_api::box_error::BoxError;
use aws_smithy_runtime_api::client::http::{
    HttpConnector, HttpConnectorFuture, HttpConnectorSettings, SharedHttpConnector,
};
use aws_smithy_runtime_api::client::orchestrator::{HttpRequest, HttpResponse};
use aws_smithy_runtime_api::client::result::ConnectorError;
use aws_smithy_types::body::SdkBody;
use aws_smithy_types::date_time::{DateTime, Format};
use http_body_util::BodyExt;
use plimsoll_model::Time;
use plimsoll_wire::{Envelope, Fault, Protocol};
use serde_json::Value;

use super::credentials::Keys;
use super::pace::Pace;
use crate::error::{causes, root_cause};
use crate::{Clock, Error, ErrorKind, Result, locked};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(3);
/// For a whole attempt. It is shorter than a lease is trusted for.
const TIMEOUT: Duration = Duration::from_secs(20);

#[derive(Clone, Debug)]
pub struct Call {
    pub service: String,
    pub operation: String,
}

impl fmt::Display for Call {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.service, self.operation)
    }
}

impl Call {
    fn of(envelope: &Envelope) -> Self {
        let route = envelope.operation.split_once(" /schedules/").filter(|_| envelope.protocol == Protocol::Rest);
        let operation = match route {
            Some(("GET", _)) => "GetSchedule",
            Some(("POST", _)) => "CreateSchedule",
            Some(("PUT", _)) => "UpdateSchedule",
            Some(("DELETE", _)) => "DeleteSchedule",
            _ => &envelope.operation,
        };
        Self { service: envelope.service.clone(), operation: operation.to_owned() }
    }
}

/// The attempts at one operation.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tally {
    pub sent: u64,
    pub throttled: u64,
    /// For any other reason.
    pub failed: u64,
}

tokio::task_local! {
    static REPLIES: RefCell<Vec<Result<Value>>>;
}

/// What `calls` gives, and the replies that it got from ECS and Auto Scaling, in JSON.
pub async fn replies<T, E: Into<Error>>(calls: impl Future<Output = Result<T, E>>) -> Result<(T, Vec<Value>)> {
    let recorded = async {
        let outcome = calls.await.map_err(Into::into)?;
        Ok((outcome, REPLIES.with(RefCell::take).into_iter().collect::<Result<_>>()?))
    };
    REPLIES.scope(RefCell::default(), recorded).await
}

/// HTTPS by rustls with ring, through the proxy that the environment names.
pub fn network() -> SharedHttpConnector {
    let builder = Connector::builder()
        .connector_settings(HttpConnectorSettings::builder().connect_timeout(CONNECT_TIMEOUT).build())
        .sleep_impl(TokioSleep::new())
        .proxy_config(ProxyConfig::from_env());
    SharedHttpConnector::new(builder.tls_provider(tls::Provider::Rustls(CryptoMode::Ring)).build())
}

#[derive(Clone, Debug)]
pub struct Transport {
    network: SharedHttpConnector,
    clock: Clock,
    keys: Keys,
    pace: Arc<Mutex<Pace>>,
    tallies: Arc<Mutex<BTreeMap<String, Tally>>>,
}

impl Transport {
    pub fn new(network: SharedHttpConnector, clock: Clock, keys: Keys) -> Self {
        Self { network, clock, keys, pace: Arc::default(), tallies: Arc::default() }
    }

    pub fn tallies(&self) -> BTreeMap<String, Tally> {
        locked(&self.tallies).clone()
    }

    /// The reply has its whole body, and its [`Call`] as an extension.
    pub async fn send(&self, request: http::Request<SdkBody>) -> Result<HttpResponse> {
        let (head, body) = request.into_parts();
        let envelope = Envelope::of(&head, body.bytes().unwrap_or_default());
        let call = Call::of(&envelope);
        let place = head.uri.authority().map(ToString::to_string).unwrap_or_default();
        let wait = locked(&self.pace).book(&call, self.clock.uptime());
        self.clock.pause(wait).await;
        let exchange = tokio::time::timeout(TIMEOUT, self.exchange(http::Request::from_parts(head, body)));
        let outcome = self.clock.during(exchange).await;
        let outcome = outcome.unwrap_or_else(|_| Err(format!("it took over {} s", TIMEOUT.as_secs()).into()));
        let outcome = outcome.map_err(|error| unanswered(&call, &place, &*error));
        let failure = outcome.as_ref().map_or_else(|error| Some(error.kind), failure_of);
        self.note(&call, failure);
        let mut response = outcome?;
        if failure.is_none() {
            self.overhear(&envelope, &call, &response);
        }
        response.add_extension(call);
        Ok(response)
    }

    async fn exchange(&self, request: http::Request<SdkBody>) -> Result<HttpResponse, BoxError> {
        let mut response = self.network.call(request.try_into()?).await?;
        *response.body_mut() = response.take_body().collect().await?.to_bytes().into();
        Ok(response)
    }

    fn note(&self, call: &Call, failure: Option<ErrorKind>) {
        let mut tallies = locked(&self.tallies);
        let tally = tallies.entry(call.to_string()).or_default();
        tally.sent += 1;
        match failure {
            None => locked(&self.pace).admitted(call),
            Some(ErrorKind::Throttled) => {
                tally.throttled += 1;
                locked(&self.pace).throttled(call, self.clock.uptime());
            }
            Some(kind) => {
                tally.failed += 1;
                if kind == ErrorKind::BadCredentials {
                    self.keys.forget();
                }
            }
        }
    }

    /// Takes the time, and the reply if it is wanted, from the services whose times ages are measured from.
    fn overhear(&self, envelope: &Envelope, call: &Call, response: &HttpResponse) {
        if !matches!(call.service.as_str(), "ecs" | "autoscaling" | "ec2") {
            return;
        }
        let date = response.headers().get("date").and_then(|date| DateTime::from_str(date, Format::HttpDate).ok());
        if let Some(seconds) = date.and_then(|date| date.secs().try_into().ok()) {
            self.clock.hear(Time(seconds));
        }
        if let Some(operation) = envelope.known() {
            let reply = || operation.read_reply(body_of(response)).map_err(|cause| unreadable(call, &cause));
            // Outside `replies`, there is nobody to give it to.
            let _ = REPLIES.try_with(|replies| replies.borrow_mut().push(reply()));
        }
    }
}

impl HttpConnector for Transport {
    fn call(&self, request: HttpRequest) -> HttpConnectorFuture {
        let transport = self.clone();
        HttpConnectorFuture::new(async move {
            let request = request.try_into_http1x().map_err(|error| ConnectorError::user(error.into()))?;
            transport.send(request).await.map_err(|error| ConnectorError::io(error.into()))
        })
    }
}

pub fn body_of(response: &HttpResponse) -> &[u8] {
    response.body().bytes().unwrap_or_default()
}

/// Why a request was refused, if it was and the reply says why.
pub fn fault_of(response: &HttpResponse) -> Option<Fault> {
    Fault::read(body_of(response))
}

pub fn unreadable(call: &Call, cause: &str) -> Error {
    Error::new(ErrorKind::NoAnswer, format!("cannot read the reply to {call}: {cause}"))
}

fn failure_of(response: &HttpResponse) -> Option<ErrorKind> {
    let code = || fault_of(response).map(|fault| fault.code).unwrap_or_default();
    (!response.status().is_success()).then(|| ErrorKind::of(response.status().as_u16(), &code()))
}

fn unanswered(call: &Call, place: &str, error: &(dyn std::error::Error + 'static)) -> Error {
    let cause = root_cause(error);
    // The HTTP client's types for this are private.
    if causes(error).any(|cause| cause.to_string().ends_with("(Connect)")) {
        return Error::new(ErrorKind::Unreachable, format!("cannot reach {place}: {cause}"));
    }
    Error::new(ErrorKind::NoAnswer, format!("{place} did not answer {call}: {cause}"))
}
