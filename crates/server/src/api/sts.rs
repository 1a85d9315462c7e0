//! Who is calling: always the account's root, since no credentials are checked.

use serde_json::json;

use plimsoll_model::ACCOUNT_ID;

use super::{Reply, Request, Topic};
use crate::Account;

pub(super) const TOPIC: Topic =
    Topic { service: "sts", operations: &[("GetCallerIdentity", get_caller_identity)], observe: None };

fn get_caller_identity(account: &mut Account, _: &Request) -> Reply {
    Ok(json!({"Account": ACCOUNT_ID, "UserId": ACCOUNT_ID, "Arn": account.root_arn()}))
}
