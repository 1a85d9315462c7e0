//! Requests as they were accepted: giving their members back, and knowing one when it comes again.

use plimsoll_cloud::Luck;
use plimsoll_model::Zone;
use plimsoll_model::ecs::Strategy;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::names;
use crate::Account;
use crate::api::ec2::network::zones_of;
use crate::api::fit::fit;
use crate::api::{Refusal, Request, request};

/// The request of shape `shape` that would have made a resource of a stack, its unmodelled fields included.
pub(super) fn as_declared(shape: &str, spec: &impl Serialize) -> Value {
    let mut fields = serde_json::to_value(spec).unwrap_or_default();
    let Value::Object(unmodelled) = fields["unmodelled"].take() else { return fit("ecs", shape, &fields) };
    for (path, value) in unmodelled {
        let (parent, key) = path.rsplit_once('.').unwrap_or(("", &path));
        let pointer = String::from_iter(parent.split_terminator('.').flat_map(|step| ["/", step]));
        fields.pointer_mut(&pointer).and_then(Value::as_object_mut).map(|parent| parent.insert(key.into(), value));
    }
    fit("ecs", shape, &fields)
}

/// Gives `to` those of `members` that `from` has.
pub(super) fn copy(from: &Value, members: &[&str], to: &mut Value) {
    for (member, value) in members.iter().filter_map(|member| Some((*member, from.get(member)?))) {
        to[member] = value.clone();
    }
}

/// Gives a structure those members of `defaults` that it lacks.
pub(super) fn default_to(structure: &mut Value, defaults: Value) {
    if let (Value::Object(structure), Value::Object(defaults)) = (structure, defaults) {
        for (member, value) in defaults {
            structure.entry(member).or_insert(value);
        }
    }
}

/// Tells a repeated request from another with the same client token. It is stored, so it can never change.
pub(super) fn fingerprint(value: &Value) -> u64 {
    let luck = Luck::new(0);
    match value {
        Value::Object(members) => {
            members.iter().map(|(key, value)| luck.of(key).nth(fingerprint(value)).rank()).fold(0, u64::wrapping_add)
        }
        Value::Array(items) => items.iter().fold(luck, |luck, item| luck.nth(fingerprint(item))).rank(),
        Value::String(text) => luck.of(text).rank(),
        other => luck.of(&other.to_string()).rank(),
    }
}

/// One member as the model has it. An absent one is not worth starting the reader for.
pub(super) fn member<T: DeserializeOwned + Default>(request: &Request, member: &str) -> Result<T, Refusal> {
    request.0.get(member).filter(|value| *value != "").map_or_else(|| Ok(T::default()), request::read)
}

/// The request's `capacityProviderStrategy`, with each provider by name.
pub(super) fn strategy(account: &Account, request: &Request) -> Result<Strategy, Refusal> {
    let mut strategy: Strategy = member(request, "capacityProviderStrategy")?;
    for item in &mut strategy.0 {
        item.capacity_provider = names::name(account, names::PROVIDER, item.capacity_provider.as_str()).into();
    }
    Ok(strategy)
}

/// The zones of the subnets in the request's `networkConfiguration`.
pub(super) fn zones(account: &Account, request: &Request) -> Result<Vec<Zone>, Refusal> {
    let subnets = request.0["networkConfiguration"]["awsvpcConfiguration"]["subnets"].as_array();
    subnets.map_or(Ok(Vec::new()), |subnets| zones_of(account, subnets.iter().filter_map(Value::as_str)))
}

/// Sets a member that a reply has only sometimes.
pub(super) fn set_some(structure: &mut Value, member: &str, value: Option<impl Into<Value>>) {
    if let Some(value) = value {
        structure[member] = value.into();
    }
}
