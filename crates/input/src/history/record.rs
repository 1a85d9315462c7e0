//! A task as ECS describes it, in an event or in a reply. Nothing else of it, such as its environment, is kept.

use std::rc::Rc;

use jiff::Timestamp;
use plimsoll_model::{Architecture, Resources, last_part};
use serde_json::Value;

use super::{Owner, Profile, Task, Unix};
use crate::de::scalar;

/// The years 2000 to 2099.
const PLAUSIBLE: std::ops::Range<Unix> = 946_684_800..4_102_444_800;
const LONGEST_NAME: usize = 255;
const STOPPING: [&str; 5] = ["DEACTIVATING", "STOPPING", "DEPROVISIONING", "STOPPED", "DELETED"];

pub fn is_task(record: &Value) -> bool {
    record["taskArn"].is_string() && ["lastStatus", "createdAt"].iter().any(|key| !record[key].is_null())
}

/// The task and its id. `event` is what the record is the `detail` of.
pub fn task<'a>(record: &'a Value, event: Option<&Value>) -> Result<(&'a str, Task), String> {
    let time = |value: &Value, key: &str| match &value[key] {
        Value::Null => Ok(None),
        given => moment(given).map(Some).ok_or_else(|| format!("`{key}` of a task is not a time with its zone")),
    };
    let at = |key| time(record, key);
    let (created, started) = (at("createdAt")?, at("startedAt")?);
    let ended = [at("stoppingAt")?, at("executionStoppedAt")?, at("stoppedAt")?].into_iter().flatten().min();
    let latest = [created, started, ended, at("stoppedAt")?].into_iter().flatten().max();
    let sent = event.map(|event| time(event, "time")).transpose()?.flatten();
    let updated = at("updatedAt")?.or(sent).or(latest).ok_or("a task has no time, not even `createdAt`")?;
    let (status, reason) = (text(record, "lastStatus"), text(record, "stoppedReason"));
    let is_event = event.is_some() || !record["updatedAt"].is_null();
    let task = Task {
        profile: Rc::new(profile(record)),
        instance: record["containerInstanceArn"].as_str().map(|arn| name_in(arn).into()),
        version: record["version"].as_u64().unwrap_or_default(),
        created,
        started: started.or((status == "RUNNING").then_some(updated)),
        ended: ended.or((STOPPING.contains(&status) || text(record, "desiredStatus") == "STOPPED").then_some(updated)),
        has_failed: !reason.is_empty() && !reason.starts_with("Scaling activity"),
        events: is_event.then_some((updated, updated)),
        is_listed: !is_event,
    };
    Ok((name_in(record["taskArn"].as_str().unwrap_or_default()), task))
}

/// Version 2 of the AWS CLI prints dates, and version 1 seconds.
pub fn moment(value: &Value) -> Option<Unix> {
    let date = value.as_str().and_then(|text| text.parse().ok()).map(Timestamp::as_second);
    let number = || value.as_f64().or_else(|| scalar::number(value.as_str()?));
    let seconds = |number: f64| if number < PLAUSIBLE.end as f64 { number } else { number / 1000.0 };
    date.or_else(|| Some(seconds(number()?) as Unix)).filter(|time| PLAUSIBLE.contains(time))
}

pub fn items<'a>(record: &'a Value, key: &str) -> &'a [Value] {
    record[key].as_array().map_or(&[], Vec::as_slice)
}

/// Empty if it is absent, and no longer than ECS lets a name be.
pub fn text<'a>(record: &'a Value, key: &str) -> &'a str {
    shortened(record[key].as_str().unwrap_or_default())
}

fn shortened(text: &str) -> &str {
    &text[..text.floor_char_boundary(LONGEST_NAME + "service:".len())]
}

fn name_in(arn: &str) -> &str {
    shortened(last_part(arn))
}

fn profile(record: &Value) -> Profile {
    let owner = match text(record, "group").split_once(':') {
        Some(("service", name)) => Owner::Service(name.to_owned()),
        Some(("daemon", name)) => Owner::Daemon(name.to_owned()),
        _ => Owner::Nobody,
    };
    let deployment = [text(record, "startedBy"), name_in(text(record, "taskDefinitionArn"))];
    let provider = text(record, "capacityProviderName");
    let is_interface = |attachment| matches!(text(attachment, "type"), "eni" | "ElasticNetworkInterface");
    let is_arm = |attribute| (text(attribute, "name"), text(attribute, "value")) == ("ecs.cpu-architecture", "arm64");
    Profile {
        region: text(record, "taskArn").split(':').nth(3).filter(|region| !region.is_empty()).map(str::to_owned),
        cluster: name_in(record["clusterArn"].as_str().unwrap_or_default()).to_owned(),
        deployment: if owner == Owner::Nobody { String::new() } else { deployment.join(" ") },
        owner,
        size: size(record),
        provider: (!provider.is_empty()).then(|| provider.to_owned()),
        is_elsewhere: matches!(text(record, "launchType"), "FARGATE" | "EXTERNAL")
            || matches!(provider, "FARGATE" | "FARGATE_SPOT"),
        is_awsvpc: items(record, "attachments").iter().any(is_interface),
        architecture: items(record, "attributes").iter().any(is_arm).then_some(Architecture::Arm64),
    }
}

/// The task's own figures, or else the sums of what its containers reserve.
fn size(record: &Value) -> Option<Resources> {
    let amount = |value: &Value, unit| {
        let number = value.as_u64().map(i128::from).or_else(|| scalar::integer(value.as_str()?, unit));
        number.and_then(|number| u32::try_from(number).ok()).filter(|&number| number > 0)
    };
    let own = |key| amount(&record["overrides"][key], key).or_else(|| amount(&record[key], key));
    let sum = |of: &dyn Fn(&Value) -> Option<u32>| {
        items(record, "containers").iter().filter_map(of).reduce(u32::saturating_add)
    };
    let memory = |it: &Value| amount(&it["memoryReservation"], "memory").or_else(|| amount(&it["memory"], "memory"));
    let cpu = own("cpu").or_else(|| sum(&|it| amount(&it["cpu"], "cpu"))).unwrap_or(0);
    let gpu = sum(&|it| items(it, "gpuIds").len().try_into().ok()).unwrap_or(0);
    Some(Resources { gpu, ..Resources::new(cpu, own("memory").or_else(|| sum(&memory))?) })
}
