//! EC2: what groups launch from, where they launch, and what they have launched.

mod filters;
pub(super) mod foreign;
pub(super) mod images;
pub(super) mod instances;
pub mod network;
pub(super) mod spot;
pub(super) mod tags;
pub mod templates;
mod tokens;
pub(super) mod types;
pub(super) mod versions;

use std::fmt::Display;
use std::ops::RangeInclusive;
use std::str::FromStr;

use plimsoll_wire::Fault;
use serde_json::{Value, json};

use self::filters::Filters;
use super::paging::Paging;
use super::{Refusal, Reply, Request};

/// Every caller may do everything, so a dry run always says that the call would have been allowed.
pub(super) fn stop_dry_run(input: &Value) -> Result<(), Fault> {
    let message = "Request would have succeeded, but DryRun flag is set.";
    if input["DryRun"] == true { Err(Fault::new("DryRunOperation", message).status(412)) } else { Ok(()) }
}

/// One page of the items that pass `filters`, as the reply's `member`.
fn page<K: Display + FromStr, I: Iterator<Item = (K, Value)>>(
    request: &Request,
    member: &str,
    paging: &Paging,
    filters: &Filters,
    after: impl FnOnce(Option<K>) -> I,
) -> Reply {
    let page = paging.page(request, |key| after(key).filter(|(_, item)| filters.pass(item)))?;
    let mut reply = json!({"NextToken": page.next_token});
    reply[member] = page.items.into();
    Ok(reply)
}

/// Without `MaxResults`, a page is the largest that there can be.
const fn paging(sizes: RangeInclusive<usize>) -> Paging {
    let default_size = *sizes.end();
    Paging { token: "NextToken", limit: "MaxResults", sizes, default_size, bad_token: "InvalidPaginationToken" }
}

/// The items of a list that never changes, from the one after the place `after`.
fn numbered<T>(items: impl IntoIterator<Item = T>, after: Option<usize>) -> impl Iterator<Item = (usize, T)> {
    items.into_iter().enumerate().skip(after.map_or(0, |place| place.saturating_add(1)))
}

/// Whether a request's list of names or ids, if it has one, includes `name`.
fn is_asked(request: &Request, member: &str, name: &str) -> bool {
    request.items(member).is_empty() || request.texts(member).any(|asked| asked == name)
}

/// Refuses the first item of the request's list `member` that does not exist.
fn check_all(
    request: &Request,
    member: &str,
    exists: impl Fn(&str) -> bool,
    refusal: impl Fn(&str) -> Refusal,
) -> Result<(), Refusal> {
    request.texts(member).find(|name| !exists(name)).map(refusal).map_or(Ok(()), Err)
}

/// The `Operator` of an instance or a launch template.
fn operator(is_managed: bool) -> Value {
    json!({"Managed": is_managed, "Principal": is_managed.then_some("ecs.amazonaws.com")})
}

/// An id as EC2 writes it, for the thing at `index`.
fn id(prefix: &str, index: usize) -> String {
    format!("{prefix}-{:017x}", index + 1)
}

fn index_of(prefix: &str, text: &str) -> Option<usize> {
    let digits = text.strip_prefix(prefix)?.strip_prefix('-')?;
    let index = u32::from_str_radix(digits, 16).ok()?.checked_sub(1)? as usize;
    (id(prefix, index) == text).then_some(index)
}

fn is_well_formed(prefix: &str, id: &str) -> bool {
    let digits = id.strip_prefix(prefix).and_then(|rest| rest.strip_prefix('-'));
    digits.is_some_and(|digits| matches!(digits.len(), 8 | 17) && digits.bytes().all(|byte| byte.is_ascii_hexdigit()))
}
