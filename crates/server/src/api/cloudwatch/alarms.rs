//! Metric alarms and their tags.

use std::collections::BTreeMap;

use plimsoll_cloud::ApiError;
use plimsoll_model::Time;
use plimsoll_model::scaling::Alarm;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{SERVICE, kept, state};
use crate::Account;
use crate::api::fit::{fit, overlay};
use crate::api::paging::Paging;
use crate::api::plain_tags::{self, Tagged, Tags};
use crate::api::request::read;
use crate::api::scaling::{is_wanted, without_blanks};
use crate::api::{Refusal, Reply, Request, Topic};
use crate::records::Shelf;

pub(in crate::api) const TOPIC: Topic = Topic {
    service: SERVICE,
    operations: &[
        ("DeleteAlarms", delete),
        ("DescribeAlarms", describe),
        ("ListTagsForResource", Alarms::list_tags),
        ("PutMetricAlarm", put),
        ("TagResource", Alarms::tag),
        ("UntagResource", Alarms::untag),
    ],
    observe: None,
};

/// Under the alarm's name.
const ALARMS: Shelf<Accepted> = Shelf::named("cloudwatch.alarms");
/// In a page, and in a request.
const MOST_ALARMS: usize = 100;
const PAGING: Paging = Paging {
    token: "NextToken",
    limit: "MaxRecords",
    sizes: 1..=MOST_ALARMS,
    default_size: 50,
    bad_token: "InvalidNextToken",
};

#[derive(Serialize, Deserialize)]
struct Accepted {
    request: Value,
    created: Time,
    updated: Time,
}

fn arn(account: &Account, name: &str) -> String {
    account.arn("cloudwatch", format_args!("alarm:{name}"))
}

/// How a policy refers to an alarm.
pub fn link(account: &Account, name: &str) -> Value {
    json!({"AlarmName": name, "AlarmARN": arn(account, name)})
}

pub(super) fn exists(account: &Account, name: &str) -> bool {
    account.cloud.alarm(name).is_some() || kept_among(account, [name]).is_some()
}

fn kept_among<'a>(account: &Account, names: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let mut alarms = None;
    let mut candidates = names.into_iter().filter(|name| name.starts_with(kept::PREFIX));
    candidates.find(|name| alarms.get_or_insert_with(|| kept::alarms(account)).contains_key(*name))
}

fn leave_to_policies<'a>(account: &Account, names: impl IntoIterator<Item = &'a str>) -> Result<(), Refusal> {
    kept_among(account, names).map_or(Ok(()), |name| {
        Err(invalid(format!("plimsoll does not model changes to {name}; change the policy or provider that keeps it")))
    })
}

fn invalid(message: String) -> Refusal {
    Refusal::new("ValidationError", message)
}

fn put(account: &mut Account, request: &Request) -> Reply {
    let (name, now) = (request.name("AlarmName"), account.cloud.now());
    leave_to_policies(account, [name])?;
    let (tags, mut accepted) =
        (plain_tags::with_requested::<Alarms>(Tags::new(), request)?, without_blanks(request.0.clone()));
    if let Some(members) = accepted.as_object_mut() {
        members.shift_remove("Tags");
    }
    let is_new = account.cloud.alarm(name).is_none();
    let refused = |error: ApiError| {
        invalid(error.violations.into_iter().next().map(|violation| violation.message).unwrap_or_default())
    };
    account.cloud.put_metric_alarm(read(&accepted)?).map_err(refused)?;
    let created = account.records.get(&ALARMS, name).map_or(if is_new { now } else { Time::ZERO }, |old| old.created);
    account.records.put(&ALARMS, name, &Accepted { request: accepted, created, updated: now });
    // AWS ignores the tags of an update.
    if is_new {
        plain_tags::set(account, &arn(account, name), &tags);
    }
    Ok(json!({}))
}

fn requested_names(request: &Request) -> Result<Vec<&str>, Refusal> {
    let names = Vec::from_iter(request.texts("AlarmNames"));
    if names.len() > MOST_ALARMS {
        return Err(invalid(format!("AlarmNames can have {MOST_ALARMS} members at most")));
    }
    Ok(names)
}

fn delete(account: &mut Account, request: &Request) -> Reply {
    let names = requested_names(request)?;
    leave_to_policies(account, names.iter().copied())?;
    account.cloud.delete_alarms(&names);
    for name in names {
        account.records.remove(&ALARMS, name);
        plain_tags::set(account, &arn(account, name), &Tags::new());
    }
    Ok(json!({}))
}

fn describe(account: &mut Account, request: &Request) -> Reply {
    let (account, names, prefix) = (&*account, requested_names(request)?, request.name("AlarmNamePrefix"));
    if !names.is_empty() && !prefix.is_empty() {
        let message = "AlarmNames and AlarmNamePrefix cannot be specified together";
        return Err(Refusal::new("InvalidParameterCombination", message));
    }
    let is_about_composites = ["ChildrenOfAlarmName", "ParentsOfAlarmName"].iter().any(|it| request.text(it).is_some());
    if is_about_composites || !is_wanted(request, "AlarmTypes", "MetricAlarm") {
        return Ok(json!({"MetricAlarms": [], "CompositeAlarms": []}));
    }
    let may_be_kept = if names.is_empty() {
        prefix.starts_with(kept::PREFIX) || kept::PREFIX.starts_with(prefix)
    } else {
        names.iter().any(|name| name.starts_with(kept::PREFIX))
    };
    let kept = if may_be_kept { kept::alarms(account) } else { BTreeMap::new() };
    let page = PAGING.page(request, |after: Option<String>| {
        let after = after.unwrap_or_default();
        let next = |alarms: &mut dyn Iterator<Item = &Alarm>| {
            let rest = alarms.filter(|alarm| alarm.alarm_name > after && alarm.alarm_name.starts_with(prefix));
            let wanted = rest.filter_map(|alarm| Some((alarm.alarm_name.clone(), described(account, alarm, request)?)));
            BTreeMap::from_iter(wanted.take(MOST_ALARMS + 1))
        };
        if !names.is_empty() {
            return next(&mut names.iter().filter_map(|name| account.cloud.alarm(name).or(kept.get(*name))));
        }
        let own = account.cloud.alarms_from(prefix.max(&after));
        let mut both = next(&mut own.take_while(|alarm| alarm.alarm_name.starts_with(prefix)));
        both.append(&mut next(&mut kept.values()));
        both
    })?;
    Ok(json!({"MetricAlarms": page.items, "CompositeAlarms": [], "NextToken": page.next_token}))
}

/// `None` if the alarm does not have the action or the state that `filters` asks for.
fn described(account: &Account, alarm: &Alarm, filters: &Request) -> Option<Value> {
    if filters.text("ActionPrefix").is_some_and(|prefix| !alarm.actions().any(|arn| arn.starts_with(prefix))) {
        return None;
    }
    let (request, created, updated) = match account.records.get(&ALARMS, &alarm.alarm_name) {
        Some(Accepted { request, created, updated }) => (request, created, Some(account.date(updated))),
        None => (without_blanks(fit(SERVICE, "MetricAlarm", alarm)), Time::ZERO, None),
    };
    let state = state::of(account, alarm, &request, created);
    let mut described = json!({
        "AlarmArn": arn(account, &alarm.alarm_name),
        "AlarmConfigurationUpdatedTimestamp": updated,
        "ActionsEnabled": true,
        "OKActions": [],
        "AlarmActions": [],
        "InsufficientDataActions": [],
        "Dimensions": [],
        "StateValue": state,
        "StateReason": state::reason(alarm, state),
    });
    overlay(&mut described, request);
    filters.text("StateValue").is_none_or(|wanted| described["StateValue"] == wanted).then_some(described)
}

pub(super) struct Alarms;

impl Tagged for Alarms {
    const TOO_MANY: &'static str = "InvalidParameterValue";

    fn requested_arn<'a>(account: &Account, request: &'a Request) -> Result<&'a str, Refusal> {
        let given = request.name("ResourceARN");
        let is_known = given.strip_prefix(&arn(account, "")).is_some_and(|name| exists(account, name));
        is_known
            .then_some(given)
            .ok_or_else(|| Refusal::new("ResourceNotFoundException", format!("No alarm has the ARN {given}")))
    }

    fn listed(tags: Tags) -> Value {
        tags.into_iter().map(|(key, value)| json!({"Key": key, "Value": value})).collect()
    }
}
