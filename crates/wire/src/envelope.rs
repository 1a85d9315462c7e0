//! Tells from an HTTP request which operation it is, and reads its input.

use http::request::Parts;
use serde_json::Value;

use crate::{Fault, Operation, Service, cbor, query, rest};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Protocol {
    Json10,
    Json11,
    Query,
    Ec2Query,
    Cbor,
    /// The operation is in the method and the path.
    Rest,
}

/// What a request says about itself. It may be for any of AWS's services, and none of its text is to be trusted.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Envelope {
    /// As in a signature's scope; empty if nothing tells.
    pub service: String,
    pub operation: String,
    pub protocol: Protocol,
    /// Those of the signature, which is not checked.
    pub access_key: Option<String>,
    pub region: Option<String>,
}

impl Envelope {
    pub fn of(head: &Parts, body: &[u8]) -> Self {
        let header = |name| head.headers.get(name).and_then(|value| value.to_str().ok());
        let credential = header("authorization").and_then(|value| value.split_once("Credential="));
        let scope = |index| Some(credential?.1.split(['/', ',']).nth(index)?.to_owned());
        let targeted = |target| Service::all().iter().find(|service| service.target == Some(target));
        let cbor_route = head.uri.path().strip_prefix("/service/").and_then(|rest| rest.split_once("/operation/"));
        let rest_service =
            scope(3).and_then(|name| Service::named(&name)).filter(|it| it.protocols == [Protocol::Rest]);
        let parameter = |name| query::parameters(head, body).find(|(key, _)| key == name).map(|(_, value)| value);

        let (known, operation, protocol) = if let Some(target) = header("x-amz-target") {
            let (target, operation) = target.rsplit_once('.').unwrap_or(("", target));
            let is_older = header("content-type").is_some_and(|kind| kind.contains("json-1.0"));
            (targeted(target), operation.to_owned(), if is_older { Protocol::Json10 } else { Protocol::Json11 })
        } else if let Some((target, operation)) = cbor_route {
            (targeted(target), operation.to_owned(), Protocol::Cbor)
        } else if let Some(operation) = rest_service.and_then(|service| rest::operation(service, head)) {
            (Some(operation.service), operation.name.to_owned(), Protocol::Rest)
        } else if let Some(action) = parameter("Action") {
            // Services can share a version, so the signature counts for more.
            let known = scope(3).map_or_else(
                || parameter("Version").and_then(|it| Service::all().iter().find(|known| known.version == Some(&it))),
                |name| Service::named(&name),
            );
            let is_ec2 = known.is_some_and(|service| service.protocols == [Protocol::Ec2Query]);
            (known, action.into_owned(), if is_ec2 { Protocol::Ec2Query } else { Protocol::Query })
        } else {
            (None, format!("{} {}", head.method, head.uri.path()), Protocol::Rest)
        };
        let service = known.map(|service| service.name.to_owned()).or_else(|| scope(3)).unwrap_or_default();
        Self { service, operation, protocol, access_key: scope(0), region: scope(2) }
    }

    /// The operation, if there are shapes for it.
    pub fn known(&self) -> Option<Operation> {
        let is_json = |protocol| matches!(protocol, Protocol::Json10 | Protocol::Json11);
        let speaks = |&own| own == self.protocol || is_json(own) && is_json(self.protocol);
        Service::named(&self.service).filter(|service| service.protocols.iter().any(speaks))?.operation(&self.operation)
    }

    /// The operation's input, as [`Operation::accept`] leaves it.
    pub fn read(&self, operation: Operation, head: &Parts, body: &[u8]) -> Result<Value, Fault> {
        let malformed = |cause: String| match self.protocol {
            Protocol::Query | Protocol::Ec2Query => Fault::new("MalformedQueryString", cause),
            _ => Fault::new("SerializationException", cause),
        };
        let input = match self.protocol {
            Protocol::Query | Protocol::Ec2Query => query::read(operation, self.protocol, head, body),
            Protocol::Rest => {
                rest::read(operation, head, body).map_err(|error| format!("the body is not JSON: {error}"))
            }
            _ if body.is_empty() => Ok(Value::Object(serde_json::Map::new())),
            Protocol::Cbor => cbor::read(body).map_err(|error| format!("the body is not CBOR: {error}")),
            _ => serde_json::from_slice(body).map_err(|error| format!("the body is not JSON: {error}")),
        };
        operation.accept(input.map_err(malformed)?)
    }
}
