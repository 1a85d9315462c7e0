//! Amazon ECS.

mod accepted;
pub(super) mod clusters;
pub(super) mod container_instances;
pub(super) mod definitions;
pub mod names;
pub(super) mod providers;
mod replies;
pub(super) mod services;
pub(super) mod settings;
pub(super) mod tags;
pub(super) mod tasks;

use serde_json::{Value, json};

use self::replies::{LISTS, at_most, listed, look_up, with_failures};
use super::paging::Paging;
use super::{Refusal, Request};

/// Pages of up to `size` items, and of that many unless fewer are asked for.
const fn paging(size: usize) -> Paging {
    let bad_token = "InvalidParameterException";
    Paging { token: "nextToken", limit: "maxResults", sizes: 1..=size, default_size: size, bad_token }
}

fn paged(mut reply: Value, next_token: Option<String>) -> Value {
    if let Some(token) = next_token {
        reply["nextToken"] = token.into();
    }
    reply
}

/// The resources that one call asks to have described.
fn batch<'a>(request: &'a Request, member: &str) -> Result<Vec<&'a str>, Refusal> {
    const MOST: usize = 100;
    if request.items(member).len() > MOST {
        return Err(Refusal::Invalid(format!("{member} can have at most {MOST} items.")));
    }
    Ok(request.texts(member).collect())
}

/// Whether the request's `include` has this word.
fn includes(request: &Request, word: &str) -> bool {
    request.texts("include").any(|included| included == word)
}

/// An item of a reply's `failures`.
fn missing(arn: String) -> Value {
    json!({"arn": arn, "reason": "MISSING"})
}
