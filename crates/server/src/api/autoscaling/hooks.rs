//! Lifecycle hooks, and the actions that they wait for.

use plimsoll_cloud::ec2::InstanceId;
use plimsoll_model::group::LifecycleHook;
use serde_json::{Value, json};

use super::names::{instance_id, requested_group};
use super::settings::Record;
use super::{SERVICE, drop_blanks, only};
use crate::Account;
use crate::api::fit::{fit, overlay};
use crate::api::request::read;
use crate::api::{Refusal, Reply, Request, Topic};

pub(in crate::api) const TOPIC: Topic = Topic {
    service: SERVICE,
    operations: &[
        ("PutLifecycleHook", put),
        ("DeleteLifecycleHook", delete),
        ("DescribeLifecycleHooks", describe),
        ("CompleteLifecycleAction", complete_action),
        ("RecordLifecycleActionHeartbeat", record_heartbeat),
    ],
    observe: None,
};

fn accepted(record: &Record, hook: &LifecycleHook) -> Value {
    let mut accepted = record.hooks.get(&hook.lifecycle_hook_name).cloned().unwrap_or_default();
    overlay(&mut accepted, fit(SERVICE, "LifecycleHookSpecification", hook));
    accepted
}

/// An existing hook keeps whatever the request leaves out.
fn put(account: &mut Account, request: &Request) -> Reply {
    let (id, group) = requested_group(account, request)?;
    let (owner, name) = (group.name().clone(), request.name("LifecycleHookName"));
    let old = group.spec.lifecycle_hook_specification_list.iter().find(|hook| hook.lifecycle_hook_name == name);
    let mut hook = old.map(|hook| accepted(&Record::of(account, owner.as_str()), hook)).unwrap_or_default();
    overlay(&mut hook, only(&request.0, |member| member != "AutoScalingGroupName"));
    drop_blanks(&mut hook);
    account.cloud.put_lifecycle_hook(id, read(&hook)?)?;
    Record::amend(account, owner.as_str(), |record| _ = record.hooks.insert(name.to_owned(), hook));
    Ok(json!({}))
}

fn delete(account: &mut Account, request: &Request) -> Reply {
    let (id, group) = requested_group(account, request)?;
    let (owner, name) = (group.name().clone(), request.name("LifecycleHookName"));
    account.cloud.delete_lifecycle_hook(id, name)?;
    Record::amend(account, owner.as_str(), |record| _ = record.hooks.remove(name));
    Ok(json!({}))
}

fn describe(account: &mut Account, request: &Request) -> Reply {
    let (_, group) = requested_group(account, request)?;
    let (record, names) = (Record::of(account, group.name().as_str()), request.items("LifecycleHookNames"));
    let is_wanted = |hook: &&LifecycleHook| names.is_empty() || names.iter().any(|it| *it == hook.lifecycle_hook_name);
    let hooks = group.spec.lifecycle_hook_specification_list.iter().filter(is_wanted).map(|hook| {
        let mut description = accepted(&record, hook);
        let effective = json!({
            "AutoScalingGroupName": group.name(),
            "HeartbeatTimeout": hook.timeout().0,
            "GlobalTimeout": hook.global_timeout().0,
            "DefaultResult": hook.result_on_timeout(),
        });
        overlay(&mut description, effective);
        description
    });
    Ok(json!({"LifecycleHooks": Vec::from_iter(hooks)}))
}

fn complete_action(account: &mut Account, request: &Request) -> Reply {
    let (id, _) = requested_group(account, request)?;
    let result = read(&request.0["LifecycleActionResult"])?;
    account.cloud.complete_lifecycle_action(id, request.name("LifecycleHookName"), held_instance(request)?, result)?;
    Ok(json!({}))
}

fn record_heartbeat(account: &mut Account, request: &Request) -> Reply {
    let (id, _) = requested_group(account, request)?;
    account.cloud.record_lifecycle_action_heartbeat(id, request.name("LifecycleHookName"), held_instance(request)?)?;
    Ok(json!({}))
}

fn held_instance(request: &Request) -> Result<InstanceId, Refusal> {
    let message = "No active Lifecycle Action found: give InstanceId, since no notification carries a token here";
    instance_id(request.text("InstanceId").ok_or_else(|| Refusal::Invalid(message.to_owned()))?)
}
