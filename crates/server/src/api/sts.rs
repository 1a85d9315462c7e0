//! Who is calling: always the account's root, since no credentials are checked.

use serde_json::json;

use super::{Reply, Request, Topic};
use crate::Account;

pub(super) const TOPIC: Topic =
    Topic { service: "sts", operations: &[("GetCallerIdentity", get_caller_identity)], observe: None };

fn get_caller_identity(account: &mut Account, _: &Request) -> Reply {
    Ok(json!({"Account": Account::ID, "UserId": Account::ID, "Arn": account.root_arn()}))
}
