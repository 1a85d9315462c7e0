//! EC2 Auto Scaling.

pub mod names;
pub mod settings;

pub(super) mod activities;
pub(super) mod groups;
pub(super) mod hooks;
pub(super) mod instances;
pub(super) mod launches;
pub(super) mod metrics;
pub(super) mod policies;
pub(super) mod refreshes;
pub(super) mod schedules;
pub(super) mod tags;
pub(super) mod traffic;
pub(super) mod warm_pools;

mod failures;
mod source;

use serde_json::{Value, json};

use super::paging::{Page, Paging};

const SERVICE: &str = "autoscaling";

const fn paging(default_size: usize, most: usize) -> Paging {
    Paging { token: "NextToken", limit: "MaxRecords", sizes: 1..=most, default_size, bad_token: "InvalidNextToken" }
}

fn listing(member: &str, page: Page<Value>) -> Value {
    json!({member: page.items, "NextToken": page.next_token})
}

/// The members of `value` that `is_kept` accepts.
fn only(value: &Value, is_kept: impl Fn(&str) -> bool) -> Value {
    let members = value.as_object().into_iter().flatten();
    members.filter(|(key, _)| is_kept(key)).map(|(key, value)| (key.as_str(), value.clone())).collect()
}

fn remove(value: &mut Value, member: &str) {
    value.as_object_mut().and_then(|members| members.shift_remove(member));
}

/// Gives `value` those members of `defaults` that it lacks.
fn complete(value: &mut Value, defaults: Value) {
    if let (Value::Object(members), Value::Object(defaults)) = (value, defaults) {
        defaults.into_iter().for_each(|(key, default)| _ = members.entry(key).or_insert(default));
    }
}

/// Drops empty strings, with which clients leave a member unset or clear it.
fn drop_blanks(value: &mut Value) {
    match value {
        Value::Object(members) => {
            members.retain(|_, value| value != "");
            members.values_mut().for_each(drop_blanks);
        }
        Value::Array(items) => items.iter_mut().for_each(drop_blanks),
        _ => {}
    }
}

/// A filter's name, and its values.
fn filter(filter: &Value) -> (&str, &[Value]) {
    (filter["Name"].as_str().unwrap_or_default(), filter["Values"].as_array().map_or(&[], Vec::as_slice))
}
