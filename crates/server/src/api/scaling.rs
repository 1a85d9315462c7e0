//! What the two scaling APIs share: policies and scheduled actions, each of which belongs to a group or a service.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::ops::Bound;
use std::str::FromStr;

use jiff::Timestamp;
use plimsoll_model::Time;
use plimsoll_model::scaling::{PolicyRef, Scalable, unix_time};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::cloudwatch::alarms;
use super::fit::fit;
use super::paging::Paging;
use super::{Refusal, Reply, Request};
use crate::Account;
use crate::records::Shelf;

/// Under the JSON of their target, then their name.
const POLICIES: Shelf<Accepted> = Shelf::named("scaling.policies");

/// A request that made or replaced a resource.
#[derive(Serialize, Deserialize)]
pub struct Accepted {
    pub request: Value,
    pub created: Time,
}

/// Where a policy or an action stands in a listing: its target, then its name.
#[derive(PartialEq, PartialOrd, Serialize, Deserialize)]
struct Place(Scalable, String);

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        json!(self).fmt(f)
    }
}

impl FromStr for Place {
    type Err = serde_json::Error;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        serde_json::from_str(text)
    }
}

/// The targets that a listing covers.
pub enum Scope {
    These(BTreeSet<Scalable>),
    Services,
}

impl Scope {
    /// A reply with a page under `member`. `items` describes what one target has, by name.
    pub fn list(
        &self,
        account: &Account,
        (paging, request): (&Paging, &Request),
        member: &str,
        items: impl Fn(&Scalable) -> BTreeMap<String, Value>,
    ) -> Reply {
        let page = paging.page(request, |after: Option<Place>| {
            let placed = |target: &Scalable| {
                let target = target.clone();
                items(&target).into_iter().map(move |(name, item)| (Place(target.clone(), name), item))
            };
            let targets = self.targets_from(account, after.as_ref().map(|place| &place.0));
            targets.flat_map(placed).skip_while(move |(place, _)| after.as_ref().is_some_and(|after| place <= after))
        })?;
        Ok(json!({member: page.items, "NextToken": page.next_token}))
    }

    fn targets_from<'a>(
        &'a self,
        account: &'a Account,
        first: Option<&Scalable>,
    ) -> Box<dyn Iterator<Item = &'a Scalable> + 'a> {
        let first_service = Scalable::Service { cluster: "".into(), name: "".into() };
        match self {
            Self::These(targets) => {
                Box::new(targets.range((first.map_or(Bound::Unbounded, Bound::Included), Bound::Unbounded)))
            }
            Self::Services => {
                let first = Bound::Included(first.map_or(&first_service, |first| first.max(&first_service)));
                Box::new(account.cloud.scalers_from(first).map(|scaler| &scaler.target))
            }
        }
    }
}

/// Whether a filter lets `word` through, which an empty one does.
pub fn is_wanted(request: &Request, filter: &str, word: &str) -> bool {
    request.items(filter).is_empty() || request.texts(filter).any(|wanted| wanted == word)
}

pub fn policy_arn(account: &Account, policy: &PolicyRef) -> String {
    policy.arn(account.cloud.catalog().region())
}

/// Keeps the request of a policy that was put, and gives the reply to it.
pub fn record_policy(account: &mut Account, policy: &PolicyRef, request: Value) -> Value {
    let key = policy_key(policy);
    let created = account.records.get(&POLICIES, &key).map_or(account.cloud.now(), |old| old.created);
    account.records.put(&POLICIES, &key, &Accepted { request, created });
    links(account, policy)
}

/// The request that put a policy. A stack's has none, so it is made from `spec`.
pub fn policy_request(account: &Account, policy: &PolicyRef, service: &str, spec: &impl Serialize) -> Accepted {
    let from_spec = || Accepted { request: without_blanks(fit(service, "ScalingPolicy", spec)), created: Time::ZERO };
    account.records.get(&POLICIES, &policy_key(policy)).unwrap_or_else(from_spec)
}

/// A policy's `PolicyARN` and `Alarms`.
pub fn links(account: &Account, policy: &PolicyRef) -> Value {
    let watches = account.cloud.scaler(&policy.target).into_iter().flat_map(|scaler| &scaler.watches);
    let invoking =
        watches.filter(|(_, watch)| watch.invokes(&policy.name)).map(|(name, _)| alarms::link(account, name));
    json!({"PolicyARN": policy_arn(account, policy), "Alarms": Value::from_iter(invoking)})
}

/// Drops the records of the policies that `target` no longer has.
pub fn forget_policies(account: &mut Account, target: &Scalable) {
    let exists = |name: &str| account.cloud.scaler(target).is_some_and(|scaler| scaler.policies.contains_key(name));
    let prefix = json!(target).to_string();
    let keys = account.records.under(&POLICIES, &prefix).map(|(key, _)| key);
    for key in Vec::from_iter(keys.filter(|key| !exists(&key[prefix.len()..])).map(str::to_owned)) {
        account.records.remove(&POLICIES, &key);
    }
}

fn policy_key(policy: &PolicyRef) -> String {
    format!("{}{}", json!(policy.target), policy.name)
}

/// An action's request, with its start and end written as a stack file has them.
pub fn with_written_times(mut request: Value) -> Result<Value, Refusal> {
    for member in ["StartTime", "EndTime"] {
        if let Some(seconds) = request[member].as_f64() {
            let time = Timestamp::from_second(seconds as i64);
            request[member] =
                time.map_err(|_| Refusal::Invalid(format!("{member} is out of range")))?.to_string().into();
        }
    }
    Ok(request)
}

pub fn date(written: &Option<String>) -> Option<i64> {
    unix_time(written.as_deref()?)
}

/// Less the empty strings and lists, by which clients and the model mean that a member is not set.
pub fn without_blanks(value: Value) -> Value {
    /// Replies must have these, even if they are empty.
    const REQUIRED: [&str; 5] = ["Id", "MetricSpecifications", "Name", "Stat", "Value"];
    let is_blank = |value: &Value| value == "" || value.as_array().is_some_and(Vec::is_empty);
    match value {
        Value::Object(mut members) => {
            members.retain(|key, value| !is_blank(value) || REQUIRED.contains(&key.as_str()));
            members.into_iter().map(|(key, value)| (key, without_blanks(value))).collect()
        }
        Value::Array(items) => items.into_iter().map(without_blanks).collect(),
        other => other,
    }
}
