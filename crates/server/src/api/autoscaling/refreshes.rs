//! Instance refreshes. The cloud has each group's latest; the earlier ones are kept here as they ended.

use plimsoll_cloud::autoscaling::{self, Group, GroupId, Refresh, RefreshStatus};
use plimsoll_cloud::{ApiError, Event};
use plimsoll_model::Time;
use serde_json::{Value, json};

use super::names::{find_group, numbered_uuid, requested_group};
use super::settings::{self, Record};
use super::{SERVICE, complete, drop_blanks, listing, only, paging, source};
use crate::Account;
use crate::api::fit::{fit, overlay};
use crate::api::request::read;
use crate::api::{Reply, Request, Topic};
use crate::records::Shelf;

pub(in crate::api) const TOPIC: Topic = Topic {
    service: SERVICE,
    operations: &[
        ("StartInstanceRefresh", start),
        ("CancelInstanceRefresh", |account, request| {
            let waits = request.0["WaitForTransitioningInstances"] != false;
            act(account, request, |account, id| account.cloud.cancel_instance_refresh(id, waits))
        }),
        ("RollbackInstanceRefresh", |account, request| {
            act(account, request, |account, id| account.cloud.rollback_instance_refresh(id))
        }),
        ("DescribeInstanceRefreshes", describe),
    ],
    observe: Some(observe),
};

/// For each group.
const MOST_KEPT: u32 = 100;

/// Descriptions, by group name and number.
const REFRESHES: Shelf<Value> = Shelf::named("autoscaling.refreshes");

fn key(group: &Group, number: u32) -> String {
    format!("{}:{number:010}", group.name())
}

fn refresh_id(group: GroupId, refresh: &Refresh) -> String {
    numbered_uuid(&format!("refresh {}", group.0), refresh.number.into())
}

fn start(account: &mut Account, request: &Request) -> Reply {
    let (id, _) = requested_group(account, request)?;
    let mut accepted = only(&request.0, |member| member != "AutoScalingGroupName");
    drop_blanks(&mut accepted);
    if let Some(desired) = accepted.get_mut("DesiredConfiguration") {
        source::resolve(account, desired)?;
    }
    account.cloud.start_instance_refresh(id, read(&accepted)?)?;
    let (_, group) = requested_group(account, request)?;
    let Some(refresh) = group.refresh() else { return Ok(json!({})) };
    let refresh_id = refresh_id(id, refresh);
    let known = json!({
        "InstanceRefreshId": refresh_id,
        "AutoScalingGroupName": group.name(),
        "Strategy": "Rolling",
        "Preferences": {},
    });
    complete(&mut accepted, known);
    complete(&mut accepted["Preferences"], fit(SERVICE, "RefreshPreferences", &refresh.preferences));
    let (new, old) = (key(group, refresh.number), key(group, refresh.number.saturating_sub(MOST_KEPT)));
    account.records.put(&REFRESHES, &new, &accepted);
    account.records.remove(&REFRESHES, &old);
    Ok(json!({"InstanceRefreshId": refresh_id}))
}

fn act(
    account: &mut Account,
    request: &Request,
    command: impl FnOnce(&mut Account, GroupId) -> Result<(), ApiError>,
) -> Reply {
    let (id, group) = requested_group(account, request)?;
    let reply = json!({"InstanceRefreshId": group.refresh().map(|refresh| refresh_id(id, refresh))});
    command(account, id)?;
    Ok(reply)
}

fn with_progress(account: &Account, mut description: Value, refresh: &Refresh) -> Value {
    let progress = json!({
        "Status": refresh.status,
        "StatusReason": refresh.wait.map(|wait| wait.to_string()),
        "StartTime": account.date(refresh.started),
        "EndTime": refresh.ended.map(|time| account.date(time)),
        "PercentageComplete": refresh.percentage_complete(),
        "InstancesToUpdate": refresh.remaining,
        "RollbackDetails": refresh.rollback.map(|rollback| json!({
            "RollbackReason": rollback.cause.map_or("The rollback was requested.".to_owned(), |wait| wait.to_string()),
            "RollbackStartTime": account.date(rollback.started),
            "PercentageCompleteOnRollback": rollback.percentage_complete,
            "InstancesToUpdateOnRollback": rollback.remaining,
        })),
    });
    overlay(&mut description, progress);
    description
}

fn describe(account: &mut Account, request: &Request) -> Reply {
    let account = &*account;
    let (_, group) = requested_group(account, request)?;
    let (ids, latest) = (request.items("InstanceRefreshIds"), group.refresh());
    let page = paging(50, 100).page(request, |after: Option<u32>| {
        let numbers = 1..after.unwrap_or(u32::MAX).min(latest.map_or(0, |latest| latest.number + 1));
        let kept =
            numbers.rev().map_while(|number| Some((number, account.records.get(&REFRESHES, &key(group, number))?)));
        kept.filter(|(_, kept)| ids.is_empty() || ids.contains(&kept["InstanceRefreshId"])).map(|(number, kept)| {
            match latest.filter(|latest| latest.number == number) {
                Some(latest) => (number, with_progress(account, kept, latest)),
                None => (number, kept),
            }
        })
    })?;
    Ok(listing("InstanceRefreshes", page))
}

fn observe(account: &mut Account, _: Time, event: &Event) {
    match event {
        Event::AutoScaling(autoscaling::Event::InstanceRefreshEnded { group, .. }) => {
            file_ended(account, group.as_str());
        }
        Event::AutoScaling(autoscaling::Event::GroupDeleted { group }) => {
            let kept = account.records.under(&REFRESHES, &format!("{group}:")).map(|(key, _)| key.to_owned());
            Vec::from_iter(kept).iter().for_each(|key| _ = account.records.remove(&REFRESHES, key));
        }
        _ => {}
    }
}

/// Keeps how a refresh ended, and the desired configuration that the group has taken on if it succeeded.
fn file_ended(account: &mut Account, name: &str) -> Option<()> {
    let (_, group) = find_group(account, name).ok()?;
    let refresh = group.refresh()?;
    let key = key(group, refresh.number);
    let description = with_progress(account, account.records.get(&REFRESHES, &key)?, refresh);
    let desired = only(&description["DesiredConfiguration"], |_| refresh.status == RefreshStatus::Successful);
    if desired != json!({}) {
        let mut settings = only(&settings::current(account, group), |member| !source::SOURCES.contains(&member));
        overlay(&mut settings, desired);
        Record::amend(account, name, |record| record.keep_settings(&settings));
    }
    account.records.put(&REFRESHES, &key, &description);
    Some(())
}
