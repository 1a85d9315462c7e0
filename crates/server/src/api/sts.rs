//! Who is calling: always the account's root, since no credentials are checked.

use serde_json::json;

use super::{Reply, Request, Topic};
use crate::Account;

pub(super) const TOPIC: Topic =
    Topic { service: "sts", operations: &[("GetCallerIdentity", get_caller_identity)], observe: None };

fn get_caller_identity(account: &mut Account, _: &Request) -> Reply {
    let arn = format!("arn:{}:iam::{}:root", account.cloud.catalog().region().partition(), Account::ID);
    Ok(json!({"Account": Account::ID, "UserId": Account::ID, "Arn": arn}))
}
