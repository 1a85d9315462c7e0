//! A group's scheduled actions.

use plimsoll_cloud::policies::ActionSpec;
use plimsoll_model::scaling::{Scalable, ScheduledAction};
use serde_json::{Value, json};

use super::SERVICE;
use super::names::{group_name, requested_group};
use super::policies::{PAGING, scope};
use crate::Account;
use crate::api::ecs::names::uuid;
use crate::api::fit::{fit, overlay};
use crate::api::request::read;
use crate::api::scaling::{date, is_wanted, with_written_times, without_blanks};
use crate::api::{Refusal, Reply, Request, Topic};

pub(in crate::api) const TOPIC: Topic = Topic {
    service: SERVICE,
    operations: &[
        ("DeleteScheduledAction", delete),
        ("DescribeScheduledActions", describe),
        ("PutScheduledUpdateGroupAction", put),
    ],
    observe: None,
};

fn put(account: &mut Account, request: &Request) -> Reply {
    let mut accepted = without_blanks(request.0.clone());
    accepted["AutoScalingGroupName"] = requested_group(account, request)?.1.name().as_str().into();
    if accepted["StartTime"].is_null() {
        accepted["StartTime"] = accepted["Time"].take();
    }
    let action: ScheduledAction = read(&with_written_times(accepted)?)?;
    account.cloud.check_start_time(&action)?;
    account.cloud.put_scheduled_update_group_action(action)?;
    Ok(json!({}))
}

fn delete(account: &mut Account, request: &Request) -> Reply {
    let target = Scalable::Group(group_name(request.name("AutoScalingGroupName")).into());
    let name = request.name("ScheduledActionName");
    let name = name.split_once(":scheduledActionName/").map_or(name, |(_, name)| name);
    // Terraform takes these two words to mean that the action is gone.
    let not_found = |_| Refusal::Invalid(format!("Scheduled action {name} not found for {target}"));
    account.cloud.delete_scheduled_action(&target, name).map_err(not_found)?;
    Ok(json!({}))
}

fn describe(account: &mut Account, request: &Request) -> Reply {
    let bound = |member: &str| request.0[member].as_f64().filter(|_| request.items("ScheduledActionNames").is_empty());
    let starts = bound("StartTime").unwrap_or(f64::MIN)..=bound("EndTime").unwrap_or(f64::MAX);
    scope(account, request)?.list(account, (&PAGING, request), "ScheduledUpdateGroupActions", |target| {
        let wanted = account.cloud.scheduled_actions(target).filter_map(|action| {
            let ActionSpec::Group(spec) = &action.spec else { return None };
            // AWS moves the start of a recurring action on to its next run.
            let start = account.cloud.next_run(action).or(date(&spec.start_time));
            let (name, arn) = (&spec.scheduled_action_name, arn(account, spec));
            let is_named = [name, &arn].iter().any(|word| is_wanted(request, "ScheduledActionNames", word));
            let is_in_time = start.is_none_or(|start| starts.contains(&(start as f64)));
            (is_named && is_in_time).then(|| (name.clone(), described(spec, &arn, start)))
        });
        wanted.collect()
    })
}

fn described(spec: &ScheduledAction, arn: &str, start: Option<i64>) -> Value {
    let mut action = fit(SERVICE, "ScheduledUpdateGroupAction", spec);
    let end = date(&spec.end_time);
    overlay(&mut action, json!({"ScheduledActionARN": arn, "Time": start, "StartTime": start, "EndTime": end}));
    action
}

fn arn(account: &Account, spec: &ScheduledAction) -> String {
    let (group, name) = (&spec.auto_scaling_group_name, &spec.scheduled_action_name);
    let path = format!("autoScalingGroupName/{group}:scheduledActionName/{name}");
    account.arn("autoscaling", format_args!("scheduledUpdateGroupAction:{}:{path}", uuid(&path)))
}
