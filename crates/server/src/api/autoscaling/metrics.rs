//! Which of a group's own metrics are switched on.

use plimsoll_cloud::{Event, autoscaling};
use plimsoll_model::Time;
use serde_json::json;

use super::SERVICE;
use super::names::requested_group;
use super::settings::Record;
use crate::Account;
use crate::api::cloudwatch::sources::note_group;
use crate::api::{Refusal, Reply, Request, Topic};

pub(in crate::api) const TOPIC: Topic = Topic {
    service: SERVICE,
    operations: &[
        ("EnableMetricsCollection", enable),
        ("DisableMetricsCollection", |account, request| switch(account, request, false)),
    ],
    observe: Some(observe),
};

#[rustfmt::skip]
const METRICS: &[&str] = &[
    "GroupMinSize", "GroupMaxSize", "GroupDesiredCapacity", "GroupInServiceInstances", "GroupPendingInstances",
    "GroupStandbyInstances", "GroupTerminatingInstances", "GroupTotalInstances", "GroupInServiceCapacity",
    "GroupPendingCapacity", "GroupStandbyCapacity", "GroupTerminatingCapacity", "GroupTotalCapacity",
    "WarmPoolDesiredCapacity", "WarmPoolWarmedCapacity", "WarmPoolPendingCapacity", "WarmPoolTerminatingCapacity",
    "WarmPoolTotalCapacity", "GroupAndWarmPoolDesiredCapacity", "GroupAndWarmPoolTotalCapacity", "WarmPoolMinSize",
    "GroupTerminatingRetainedInstances", "GroupTerminatingRetainedCapacity", "WarmPoolPendingRetainedCapacity",
    "WarmPoolTerminatingRetainedCapacity",
];

fn enable(account: &mut Account, request: &Request) -> Reply {
    if request.name("Granularity") != "1Minute" {
        return Err(Refusal::Invalid("The only valid Granularity is 1Minute.".to_owned()));
    }
    switch(account, request, true)
}

/// Naming no metric switches them all.
fn switch(account: &mut Account, request: &Request, is_on: bool) -> Reply {
    let name = requested_group(account, request)?.1.name().clone();
    let named = Vec::from_iter(request.texts("Metrics"));
    if let Some(unknown) = named.iter().find(|metric| !METRICS.contains(metric)) {
        return Err(Refusal::Invalid(format!("'{unknown}' is not a metric of Auto Scaling groups.")));
    }
    Record::amend(account, name.as_str(), |record| {
        let is_enabled = |metric: &&&str| match named.is_empty() || named.contains(metric) {
            true => is_on,
            false => record.metrics.iter().any(|enabled| enabled == **metric),
        };
        record.metrics = METRICS.iter().filter(is_enabled).map(|&metric| metric.to_owned()).collect();
    });
    publish(account, name.as_str());
    Ok(json!({}))
}

fn observe(account: &mut Account, _: Time, event: &Event) {
    use autoscaling::Event::{DesiredCapacityChanged, GroupDeleted, InstanceInService, InstanceTerminating};
    if let Event::AutoScaling(
        DesiredCapacityChanged { group, .. }
        | InstanceInService { group, .. }
        | InstanceTerminating { group, .. }
        | GroupDeleted { group },
    ) = event
    {
        publish(account, group.as_str());
    }
}

fn publish(account: &mut Account, name: &str) {
    note_group(account, name, &Record::of(account, name).metrics);
}
