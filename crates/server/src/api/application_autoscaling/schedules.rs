//! A service's scheduled actions.

use plimsoll_cloud::policies::{Action, ActionSpec};
use plimsoll_model::scaling::ServiceScheduledAction;
use serde_json::{Value, json};

use super::{NAMESPACE, PAGING, SERVICE, identity, requested_target, scope};
use crate::Account;
use crate::api::ecs::names::uuid;
use crate::api::fit::{fit, overlay};
use crate::api::request::read;
use crate::api::scaling::{date, is_wanted, with_written_times, without_blanks};
use crate::api::{Reply, Request, Topic};

pub(in crate::api) const TOPIC: Topic = Topic {
    service: SERVICE,
    operations: &[
        ("DeleteScheduledAction", delete),
        ("DescribeScheduledActions", describe),
        ("PutScheduledAction", put),
    ],
    observe: None,
};

/// An update keeps what it leaves out, but for the start and the end.
fn put(account: &mut Account, request: &Request) -> Reply {
    let (target, name) = (requested_target(request)?, request.name("ScheduledActionName"));
    let old = account.cloud.scheduled_actions(&target).find(|action| action.spec.name() == name).and_then(spec);
    let mut action: ServiceScheduledAction = read(&with_written_times(without_blanks(request.0.clone()))?)?;
    if let Some(old) = old {
        action.schedule = request.text("Schedule").unwrap_or(&old.schedule).to_owned();
        action.timezone = action.timezone.or(old.timezone.clone());
        if request.0["ScalableTargetAction"].is_null() {
            action.scalable_target_action = old.scalable_target_action;
        }
    }
    account.cloud.put_service_scheduled_action(action)?;
    Ok(json!({}))
}

fn delete(account: &mut Account, request: &Request) -> Reply {
    account.cloud.delete_scheduled_action(&requested_target(request)?, request.name("ScheduledActionName"))?;
    Ok(json!({}))
}

fn describe(account: &mut Account, request: &Request) -> Reply {
    scope(request)?.list(account, (&PAGING, request), "ScheduledActions", |target| {
        let actions = account.cloud.scheduled_actions(target);
        let wanted = actions.filter(|action| is_wanted(request, "ScheduledActionNames", action.spec.name()));
        wanted.filter_map(|action| Some((action.spec.name().to_owned(), described(account, action)?))).collect()
    })
}

fn described(account: &Account, action: &Action) -> Option<Value> {
    let spec = spec(action)?;
    let path = format!("resource/{NAMESPACE}/{}:scheduledActionName/{}", spec.resource_id, spec.scheduled_action_name);
    let derived = json!({
        "ScheduledActionARN": account.arn("autoscaling", format_args!("scheduledAction:{}:{path}", uuid(&path))),
        "StartTime": date(&spec.start_time),
        "EndTime": date(&spec.end_time),
        "CreationTime": account.date(action.created),
    });
    let mut described = fit(SERVICE, "ScheduledAction", spec);
    overlay(&mut described, identity(&spec.resource_id));
    overlay(&mut described, derived);
    Some(described)
}

fn spec(action: &Action) -> Option<&ServiceScheduledAction> {
    if let ActionSpec::Service(spec) = &action.spec { Some(spec) } else { None }
}
