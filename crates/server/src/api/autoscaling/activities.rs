//! The history of launches and terminations.

use std::collections::BTreeSet;
use std::ops::Bound::{Excluded, Included, Unbounded};

use plimsoll_cloud::autoscaling::{GroupId, Lifecycle, Need, Obstacle, Termination};
use plimsoll_cloud::ec2::InstanceId;
use plimsoll_cloud::{Event, autoscaling, ec2};
use plimsoll_model::{GroupName, Seconds, Time};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::names::{group_arn, group_name, number_of_uuid, numbered_uuid};
use super::{SERVICE, failures, filter, listing, paging, tags};
use crate::Account;
use crate::api::{Refusal, Reply, Request, Topic};
use crate::records::Shelf;

pub(in crate::api) const TOPIC: Topic =
    Topic { service: SERVICE, operations: &[("DescribeScalingActivities", describe)], observe: Some(observe) };

/// AWS keeps six weeks. The count bounds an account that is very busy.
const KEPT_FOR: Seconds = Seconds::hours(6 * 7 * 24);
const MOST_KEPT: u64 = 100_000;

/// By number.
const ACTIVITIES: Shelf<Activity> = Shelf::named("autoscaling.activities");
/// Their numbers, by group name and number.
const OF_GROUP: Shelf<u64> = Shelf::named("autoscaling.activities_of_group");
/// The number of the activity that is under way, by instance.
const UNDER_WAY: Shelf<u64> = Shelf::named("autoscaling.activities_under_way");
/// Why the desired capacity last changed, by group name, while that is what the group acts on.
const CAUSES: Shelf<String> = Shelf::named("autoscaling.causes");

#[derive(Serialize, Deserialize)]
struct Activity {
    number: u64,
    group: GroupId,
    group_name: GroupName,
    instance: Option<InstanceId>,
    description: String,
    cause: String,
    start: Time,
    end: Option<End>,
}

#[derive(Serialize, Deserialize)]
struct End {
    at: Time,
    status: Status,
    message: Option<String>,
}

#[derive(Serialize, Deserialize)]
enum Status {
    Successful,
    Failed,
    Cancelled,
}

fn key(number: u64) -> String {
    format!("{number:020}")
}

pub(super) fn next_number(account: &Account) -> u64 {
    account.records.under(&ACTIVITIES, "").next_back().map_or(1, |(_, last)| last.number + 1)
}

pub(super) fn since(account: &Account, first: u64) -> Vec<Value> {
    let activities = account.records.between(&ACTIVITIES, Included(&key(first)), Unbounded);
    activities.map(|(_, activity)| description(account, &activity)).collect()
}

fn observe(account: &mut Account, at: Time, event: &Event) {
    use autoscaling::Event::*;
    let success = End { at, status: Status::Successful, message: None };
    let event = match event {
        Event::AutoScaling(event) => event,
        Event::Ec2(ec2::Event::InstanceTerminated { instance, .. }) if account.cloud.member(*instance).is_none() => {
            return finish(account, *instance, success);
        }
        _ => return,
    };
    match event {
        DesiredCapacityChanged { group, .. } => account.records.put(&CAUSES, group.as_str(), &why(account, at, event)),
        GroupDeleted { group } => _ = account.records.remove(&CAUSES, group.as_str()),
        InstanceInService { instance, .. } | InstanceWarmed { instance, .. } => finish(account, *instance, success),
        InstanceTerminating { group, instance, reason } => {
            let message = Some(format!("The instance was terminated before it was in service. {reason}"));
            finish(account, *instance, End { at, status: Status::Cancelled, message });
            if !matches!(reason, Termination::ScaleIn { .. }) {
                account.records.remove(&CAUSES, group.as_str());
            }
            begin(account, at, event);
            let ended = account.cloud.instance(*instance).and_then(|instance| instance.terminated);
            if ended.is_some() && account.cloud.member(*instance).is_none() {
                finish(account, *instance, success);
            }
        }
        _ => begin(account, at, event),
    }
}

fn why(account: &Account, at: Time, event: &autoscaling::Event) -> String {
    let date = jiff::Timestamp::from_second(account.date(at)).unwrap_or(jiff::Timestamp::MAX);
    format!("At {date}: {}", event.why().unwrap_or_default())
}

/// The activity that an event begins, if any.
fn activity_of(account: &Account, at: Time, event: &autoscaling::Event) -> Option<Activity> {
    use autoscaling::Event::*;
    const LAUNCH: &str = "Launching a new EC2 instance";
    let unsuccessful = |status, message: &str| Some(End { at, status, message: Some(message.to_owned()) });
    let (group, instance, description, follows_resize, end) = match event {
        InstanceLaunched { group, instance, reason, .. } => {
            let place = if matches!(reason.need, Need::WarmPool { .. }) { " into warm pool" } else { "" };
            let follows_resize = matches!(reason.need, Need::BelowDesired { .. });
            (group, Some(*instance), format!("{LAUNCH}{place}: {instance}"), follows_resize, None)
        }
        InstanceLeftWarmPool { group, instance, .. } => {
            (group, Some(*instance), format!("{LAUNCH} from warm pool: {instance}"), true, None)
        }
        InstanceTerminating { group, instance, .. } => {
            (group, Some(*instance), format!("Terminating EC2 instance: {instance}"), true, None)
        }
        LaunchFailed { group, reason } => {
            let refusal = reason.refused.first().map(|pool| failures::in_words(pool, reason.purchase).1 + " ");
            let message = format!("{}Launching EC2 instance failed.", refusal.unwrap_or_default());
            (group, None, format!("{LAUNCH}.  Status Reason: {message}"), true, unsuccessful(Status::Failed, &message))
        }
        ScaleInBlocked { group, reason: Obstacle::AllProtected { .. } } => {
            let message =
                "Could not scale to desired capacity because all remaining instances are protected from scale-in.";
            (group, None, message.to_owned(), true, unsuccessful(Status::Cancelled, message))
        }
        _ => return None,
    };
    let resize = account.records.get(&CAUSES, group.as_str()).filter(|_| follows_resize);
    let cause = Vec::from_iter(resize.into_iter().chain([why(account, at, event)])).join("  ");
    // The group may be gone by now, but its instance remembers it.
    let id = instance.map_or(account.cloud.group_id(group.as_str()), |id| account.cloud.instance(id)?.group)?;
    let (number, group_name) = (next_number(account), group.clone());
    Some(Activity { number, group: id, group_name, instance, description, cause, start: at, end })
}

fn begin(account: &mut Account, at: Time, event: &autoscaling::Event) {
    let Some(activity) = activity_of(account, at, event) else { return };
    let (records, number) = (&mut account.records, activity.number);
    records.put(&ACTIVITIES, &key(number), &activity);
    records.put(&OF_GROUP, &format!("{}:{}", activity.group_name, key(number)), &number);
    if let Some(instance) = activity.instance {
        records.put(&UNDER_WAY, &instance.to_string(), &number);
    }
    let all = records.under(&ACTIVITIES, "").map(|(_, activity)| activity);
    for old in Vec::from_iter(all.take_while(|old| old.start + KEPT_FOR < at || old.number + MOST_KEPT <= number)) {
        records.remove(&ACTIVITIES, &key(old.number));
        records.remove(&OF_GROUP, &format!("{}:{}", old.group_name, key(old.number)));
    }
}

fn finish(account: &mut Account, instance: InstanceId, end: End) {
    let Some(key) = account.records.remove(&UNDER_WAY, &instance.to_string()).map(key) else { return };
    if let Some(activity) = account.records.get(&ACTIVITIES, &key) {
        account.records.put(&ACTIVITIES, &key, &Activity { end: Some(end), ..activity });
    }
}

fn description(account: &Account, activity: &Activity) -> Value {
    let lifecycle = activity.instance.and_then(|id| account.cloud.member(id)).map(|member| member.lifecycle);
    let (status, progress) = match (&activity.end, lifecycle) {
        (Some(end), _) => (json!(end.status), 100),
        (None, Some(Lifecycle::Pending | Lifecycle::WarmedPending)) => (json!("PreInService"), 30),
        (None, _) => (json!("MidLifecycleAction"), 40),
    };
    let zone = activity.instance.and_then(|id| account.cloud.instance(id)).map(|instance| &instance.zone);
    json!({
        "ActivityId": numbered_uuid("activity", activity.number),
        "AutoScalingGroupName": activity.group_name,
        "AutoScalingGroupARN": group_arn(account, activity.group, activity.group_name.as_str()),
        "AutoScalingGroupState": account.cloud.group(activity.group).is_none().then_some("Deleted"),
        "Description": activity.description,
        "Cause": activity.cause,
        "StartTime": account.date(activity.start),
        "EndTime": activity.end.as_ref().map(|end| account.date(end.at)),
        "StatusCode": status,
        "StatusMessage": activity.end.as_ref().and_then(|end| end.message.as_ref()),
        "Progress": progress,
        "Details": zone.map_or(json!({}), |zone| json!({"Availability Zone": zone})).to_string(),
    })
}

/// What a request's filters let through.
struct Window<'a> {
    from: i64,
    to: i64,
    statuses: &'a [Value],
}

impl<'a> Window<'a> {
    fn read(account: &Account, request: &'a Request) -> Result<Self, Refusal> {
        let from = account.today().saturating_sub_unsigned(KEPT_FOR.0);
        let mut window = Self { from, to: i64::MAX, statuses: &[] };
        for (name, values) in request.items("Filters").iter().map(filter) {
            let date = values.first().and_then(|text| text.as_str()?.parse::<jiff::Timestamp>().ok());
            let date = date.map(jiff::Timestamp::as_second);
            let date = date.ok_or_else(|| Refusal::Invalid(format!("{name} must be a time in ISO 8601.")));
            match name {
                "StartTimeLowerBound" => window.from = window.from.max(date?),
                "StartTimeUpperBound" => window.to = date?,
                "Status" => window.statuses = values,
                _ => return Err(tags::unknown_filter(name)),
            }
        }
        Ok(window)
    }
}

/// The numbers of the activities that the request names or else of its group's, or of all. The newest comes first.
fn numbers<'a>(account: &'a Account, request: &Request, before: u64) -> Box<dyn Iterator<Item = u64> + 'a> {
    if !request.items("ActivityIds").is_empty() {
        let named = BTreeSet::from_iter(request.texts("ActivityIds").filter_map(|id| number_of_uuid("activity", id)));
        Box::new(named.into_iter().rev().filter(move |&number| number < before))
    } else if let Some(name) = request.text("AutoScalingGroupName").map(group_name) {
        let (from, to) = (format!("{name}:"), format!("{name}:{}", key(before)));
        Box::new(account.records.between(&OF_GROUP, Included(&from), Excluded(&to)).rev().map(|(_, number)| number))
    } else {
        let all = account.records.between(&ACTIVITIES, Unbounded, Excluded(&key(before)));
        Box::new(all.rev().map(|(_, activity)| activity.number))
    }
}

fn describe(account: &mut Account, request: &Request) -> Reply {
    let (account, window) = (&*account, Window::read(account, request)?);
    let name = request.text("AutoScalingGroupName").map(group_name);
    let is_wanted = |activity: &Activity| {
        (request.flag("IncludeDeletedGroups") || account.cloud.group(activity.group).is_some())
            && name.is_none_or(|name| name == activity.group_name.as_str())
            && account.date(activity.start) <= window.to
    };
    let page = paging(100, 100).page(request, |after: Option<u64>| {
        numbers(account, request, after.unwrap_or(u64::MAX))
            .filter_map(|number| account.records.get(&ACTIVITIES, &key(number)))
            .take_while(|activity| account.date(activity.start) >= window.from)
            .filter(is_wanted)
            .map(|activity| (activity.number, description(account, &activity)))
            .filter(|(_, activity)| window.statuses.is_empty() || window.statuses.contains(&activity["StatusCode"]))
    })?;
    Ok(listing("Activities", page))
}
