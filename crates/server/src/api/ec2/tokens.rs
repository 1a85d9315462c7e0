//! Client tokens, which make it safe to repeat a call on a launch template.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::Account;
use crate::api::{Refusal, Reply, Request};
use crate::records::Shelf;

const LONGEST: usize = 128;

/// By operation and token.
const CALLS: Shelf<Call> = Shelf::named("ec2.client_tokens");

#[derive(Serialize, Deserialize)]
struct Call {
    request: Value,
    reply: Value,
}

/// Gives the first reply again to a request that repeats a token.
pub fn once(
    account: &mut Account,
    request: &Request,
    operation: &str,
    act: fn(&mut Account, &Request) -> Reply,
) -> Reply {
    let Some(token) = request.text("ClientToken") else { return act(account, request) };
    if token.len() > LONGEST {
        return Err(Refusal::Invalid(format!("A client token has at most {LONGEST} characters")));
    }
    let key = format!("{operation}/{token}");
    match account.records.get(&CALLS, &key) {
        Some(first) if first.request == request.0 => Ok(first.reply),
        Some(_) => {
            let message = format!("The client token '{token}' was used before with other parameters.");
            Err(Refusal::new("IdempotentParameterMismatch", message))
        }
        None => {
            let reply = act(account, request)?;
            account.records.put(&CALLS, &key, &Call { request: request.0.clone(), reply: reply.clone() });
            Ok(reply)
        }
    }
}

/// Tokens last as long as the template that their calls were about.
pub fn forget(account: &mut Account, template: &str) {
    let is_about = |reply: &Value| {
        ["LaunchTemplate", "LaunchTemplateVersion"].iter().any(|member| reply[member]["LaunchTemplateId"] == template)
    };
    let calls = account.records.under(&CALLS, "").filter(|(_, call)| is_about(&call.reply));
    for key in Vec::from_iter(calls.map(|(key, _)| key.to_owned())) {
        account.records.remove(&CALLS, &key);
    }
}
