//! Calls in JSON, signed by hand. EC2's crate of the SDK alone would take longer to build than all the rest.

use std::time::{Duration, SystemTime};

use aws_sigv4::http_request::{SignableBody, SignableRequest, SigningSettings, sign};
use aws_sigv4::sign::v4::SigningParams;
use aws_smithy_runtime_api::box_error::BoxError;
use aws_smithy_runtime_api::client::identity::Identity;
use aws_smithy_types::body::SdkBody;
use aws_types::service_config::ServiceConfigKey;
use plimsoll_wire::{Operation, Service};
use serde_json::Value;

use super::transport::{body_of, fault_of, unreadable};
use super::{Aws, Call};
use crate::error::unwrapped;
use crate::{Error, ErrorKind, Result, json};

impl Aws {
    /// Any operation that `wire` has the shapes of. It is retried as the SDK's calls are.
    pub async fn call(&self, service: &str, operation: &str, request: Value) -> Result<Value> {
        let call = Call { service: service.into(), operation: operation.into() };
        let unusable = |cause: String| Error::new(ErrorKind::Unusable, format!("cannot call {call}: {cause}"));
        let operation = Service::named(service).and_then(|service| service.operation(operation));
        let operation = operation.ok_or_else(|| unusable("it has no shapes".into()))?;
        let request = operation.accept(request).map_err(|fault| unusable(fault.message))?;
        let retries = self.config.retry_config();
        let mut back_off = retries.map_or(Duration::ZERO, |retries| retries.initial_backoff());
        for _ in 1..retries.map_or(1, |retries| retries.max_attempts()) {
            match self.attempt(&call, operation, &request).await {
                Err(error) if error.is_transient() => self.clock.pause(jittered(back_off)).await,
                outcome => return outcome,
            }
            back_off = (back_off * 2).min(retries.map_or(Duration::ZERO, |retries| retries.max_backoff()));
        }
        self.attempt(&call, operation, &request).await
    }

    pub async fn ec2(&self, operation: &str, request: Value) -> Result<Value> {
        self.call("ec2", operation, request).await
    }

    /// The items under `list` on every page.
    pub async fn pages(&self, service: &str, operation: &str, mut request: Value, list: &str) -> Result<Vec<Value>> {
        let field = if service == "ecs" { "nextToken" } else { "NextToken" };
        let mut items = Vec::new();
        loop {
            let reply = self.call(service, operation, request.clone()).await?;
            let token = Value::from(json::text(&reply[field]));
            items.extend(json::listed(vec![reply], list));
            if token == "" || token == request[field] {
                return Ok(items);
            }
            request[field] = token;
        }
    }

    async fn attempt(&self, call: &Call, operation: Operation, input: &Value) -> Result<Value> {
        let identity = self.keys.current().await?.into();
        let request = self.signed(operation, input, &identity).map_err(|error| unwrapped(&*error))?;
        let response = self.transport.send(request).await?;
        if response.status().is_success() {
            return operation.read_reply(body_of(&response)).map_err(|cause| unreadable(call, &cause));
        }
        let fault = fault_of(&response);
        let (code, reason) = fault.as_ref().map(|fault| (&*fault.code, fault.message.as_str())).unzip();
        Err(Error::refusal(call, response.status().as_u16(), code, reason))
    }

    fn signed(&self, operation: Operation, input: &Value, by: &Identity) -> Result<http::Request<SdkBody>, BoxError> {
        let url = format!("{}/", self.endpoint(operation.service.name).trim_end_matches('/'));
        let mut request = operation.request(&url, input)?;
        let parameters = SigningParams::builder()
            .identity(by)
            .region(self.region.as_str())
            .name(operation.service.name)
            .time(SystemTime::UNIX_EPOCH + Duration::from_secs(self.clock.now().0))
            .settings(SigningSettings::default())
            .build()?;
        let headers = request.headers().iter().filter_map(|(name, value)| Some((name.as_str(), value.to_str().ok()?)));
        let signable = SignableRequest::new("POST", &url, headers, SignableBody::Bytes(request.body().as_bytes()))?;
        let (signature, _) = sign(signable, &parameters.into())?.into_parts();
        signature.apply_to_request_http1x(&mut request);
        let length = request.body().len();
        request.headers_mut().insert(http::header::CONTENT_LENGTH, length.into());
        Ok(request.map(SdkBody::from))
    }

    /// By the SDK's order: the service's own setting, the general one, and then AWS's address.
    fn endpoint(&self, service: &str) -> String {
        let id = match service {
            "autoscaling" => "Auto Scaling",
            "application-autoscaling" => "Application Auto Scaling",
            "monitoring" => "CloudWatch",
            other => other,
        };
        let key = ServiceConfigKey::builder().service_id(id).env("AWS_ENDPOINT_URL").profile("endpoint_url").build();
        let own = key.ok().and_then(|key| self.config.service_config()?.load_config(key));
        own.or_else(|| self.config.endpoint_url().map(str::to_owned)).unwrap_or_else(|| {
            // GovCloud's usual endpoints are its FIPS ones.
            let is_fips = self.config.use_fips() == Some(true) && self.region.partition() != "aws-us-gov";
            let domain = match (self.config.use_dual_stack() == Some(true), self.region.partition() == "aws-cn") {
                (false, false) => "amazonaws.com",
                (false, true) => "amazonaws.com.cn",
                (true, false) => "api.aws",
                (true, true) => "api.amazonwebservices.com.cn",
            };
            format!("https://{service}{}.{}.{domain}", if is_fips { "-fips" } else { "" }, self.region)
        })
    }
}

/// Between half and all of it, so that clients that failed together do not come back together.
fn jittered(back_off: Duration) -> Duration {
    back_off * (50 + (crate::random() % 51) as u32) / 100
}
