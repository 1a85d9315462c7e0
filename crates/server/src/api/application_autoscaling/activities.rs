//! What policies, schedules and bounds did to services in the last six weeks.

use std::ops::Bound;

use plimsoll_cloud::Event;
use plimsoll_cloud::policies::{self, Decision, Hold, Reason};
use plimsoll_model::scaling::Scalable;
use plimsoll_model::{Seconds, Time};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{PAGING, SERVICE, check_kind, identity};
use crate::Account;
use crate::api::ecs::names::uuid;
use crate::api::fit::overlay;
use crate::api::{Reply, Request, Topic};
use crate::records::Shelf;

pub(in crate::api) const TOPIC: Topic =
    Topic { service: SERVICE, operations: &[("DescribeScalingActivities", describe)], observe: Some(observe) };

/// Each is kept twice, under the [`key`] of its resource and under that of [`ALL`].
const ACTIVITIES: Shelf<Activity> = Shelf::named("application-autoscaling.activities");
const ALL: &str = "";
const RETENTION: Seconds = Seconds::hours(6 * 7 * 24);

#[derive(Serialize, Deserialize)]
struct Activity {
    number: u64,
    resource_id: String,
    time: Time,
    /// Its description, cause and status, as the API has them.
    outcome: Value,
}

fn key(resource_id: &str, number: u64) -> String {
    format!("{}{number:020}", json!(resource_id))
}

/// Oldest first.
fn before<'a>(
    account: &'a Account,
    resource_id: &str,
    number: u64,
) -> impl DoubleEndedIterator<Item = Activity> + use<'a> {
    let (from, to) = (key(resource_id, 0), key(resource_id, number));
    account.records.between(&ACTIVITIES, Bound::Included(&from), Bound::Excluded(&to)).map(|(_, activity)| activity)
}

fn describe(account: &mut Account, request: &Request) -> Reply {
    check_kind(request)?;
    let page = PAGING.page(request, |after| {
        (before(account, request.text("ResourceId").unwrap_or(ALL), after.unwrap_or(u64::MAX)).rev())
            .take_while(|activity| account.cloud.now() <= activity.time + RETENTION)
            .filter(|it| request.flag("IncludeNotScaledActivities") || it.outcome["NotScaledReasons"].is_null())
            .map(|activity| (activity.number, described(account, activity)))
    })?;
    Ok(json!({"ScalingActivities": page.items, "NextToken": page.next_token}))
}

fn described(account: &Account, Activity { number, resource_id, time, mut outcome }: Activity) -> Value {
    let (id, date) = (uuid(&key(&resource_id, number)), account.date(time));
    overlay(&mut outcome, identity(&resource_id));
    overlay(&mut outcome, json!({"ActivityId": id, "StartTime": date, "EndTime": date}));
    outcome
}

fn observe(account: &mut Account, time: Time, event: &Event) {
    let Event::Policies(policies::Event::PolicyScaled(decision) | policies::Event::PolicyHeld(decision)) = event else {
        return;
    };
    let Scalable::Service { cluster, name } = &decision.target else { return };
    for outcome in outcomes(decision) {
        let number = before(account, ALL, u64::MAX).next_back().map_or(0, |last| last.number + 1);
        let activity = Activity { number, resource_id: format!("service/{cluster}/{name}"), time, outcome };
        for owner in [ALL, &activity.resource_id] {
            account.records.put(&ACTIVITIES, &key(owner, number), &activity);
        }
    }
    for old in Vec::from_iter(before(account, ALL, u64::MAX).take_while(|it| it.time + RETENTION < time)) {
        for owner in [ALL, &old.resource_id] {
            account.records.remove(&ACTIVITIES, &key(owner, old.number));
        }
    }
}

fn outcomes(&Decision { from, to, ref reason, .. }: &Decision) -> Vec<Value> {
    let resized = |cause: String| succeeded(&format!("desired count to {to}"), &cause);
    let bounded = || {
        let bound = if to > from { "minimum" } else { "maximum" };
        (to != from).then(|| resized(format!("{bound} capacity was set to {to}")))
    };
    let scheduled = |action: &str| format!("scheduled action name {action} was triggered");
    match reason {
        Reason::Policy { request, hold } => {
            let cause = format!("monitor alarm {} in state ALARM triggered policy {}", request.alarm, request.policy);
            Vec::from_iter(hold.as_ref().map_or_else(|| Some(resized(cause.clone())), |it| held(it, from, &cause)))
        }
        Reason::Schedule { action, min, max } => {
            let change = format!("min capacity to {min} and max capacity to {max}");
            [succeeded(&change, &scheduled(action))].into_iter().chain(bounded()).collect()
        }
        Reason::ScheduleRefused { action, error } => vec![json!({
            "Description": "Setting min capacity and max capacity.",
            "Cause": scheduled(action),
            "StatusCode": "Failed",
            "StatusMessage": format!("Failed, since {error}."),
        })],
        Reason::Registered { .. } => Vec::from_iter(bounded()),
        Reason::ScheduleSuspended { .. } => Vec::new(),
    }
}

fn succeeded(change: &str, cause: &str) -> Value {
    json!({
        "Description": format!("Setting {change}."),
        "Cause": cause,
        "StatusCode": "Successful",
        "StatusMessage": format!("Successfully set {change}."),
    })
}

/// `None` for a hold that AWS has no code for.
fn held(hold: &Hold, desired: u32, cause: &str) -> Option<Value> {
    let reason = match hold {
        Hold::AtMaximum { max } => json!({"Code": "AlreadyAtMaxCapacity", "MaxCapacity": max}),
        Hold::AtMinimum { min } => json!({"Code": "AlreadyAtMinCapacity", "MinCapacity": min}),
        Hold::Covered => json!({"Code": "AlreadyAtDesiredCapacity", "CurrentCapacity": desired}),
        _ => return None,
    };
    let description = "Attempting to scale due to alarm triggered";
    Some(json!({"Description": description, "Cause": cause, "StatusCode": "Failed", "NotScaledReasons": [reason]}))
}
