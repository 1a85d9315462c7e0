//! The forms that replies about a cluster's members share: a page of ARNs, or a batch with its failures.

use plimsoll_cloud::ecs::ClusterId;
use serde_json::{Value, json};

use super::{missing, names, paged, paging};
use crate::Account;
use crate::api::paging::{Page, Paging};
use crate::api::{Refusal, Request};

pub(super) const LISTS: Paging = paging(100);

pub(super) fn listed<T, V: Into<Value>>(member: &str, page: Page<T>, show: impl FnMut(T) -> V) -> Value {
    let mut reply = json!({});
    reply[member] = page.items.into_iter().map(show).collect();
    paged(reply, page.next_token)
}

pub(super) fn with_failures(member: &str, items: impl IntoIterator<Item = Value>, failures: Vec<Value>) -> Value {
    Value::from_iter([(member, Value::from_iter(items)), ("failures", failures.into())])
}

/// A list of names that cannot be empty.
pub(super) fn at_most<'a>(most: usize, request: &'a Request, member: &str) -> Result<Vec<&'a str>, Refusal> {
    match request.items(member).len() {
        0 => Err(Refusal::Invalid(format!("{member} cannot be empty."))),
        count if count > most => Err(Refusal::Invalid(format!("{member} can have at most {most} items."))),
        _ => Ok(request.texts(member).collect()),
    }
}

/// The members of a cluster that `find` finds, and a failure for each of the other names.
pub(super) fn look_up<T>(
    account: &Account,
    kind: &str,
    cluster: ClusterId,
    asked: Vec<&str>,
    find: fn(&Account, ClusterId, &str) -> Option<T>,
) -> (Vec<T>, Vec<Value>) {
    let (mut found, mut failures) = (Vec::new(), Vec::new());
    for text in asked {
        match find(account, cluster, text) {
            Some(id) => found.push(id),
            None => failures.push(missing(names::member_arn(account, kind, cluster, text))),
        }
    }
    (found, failures)
}
