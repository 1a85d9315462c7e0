//! The metrics that plimsoll publishes.

use plimsoll_cloud::ecs::Provider;

use super::history::Series;
use crate::Account;
use crate::api::ecs::names::cluster_name;
use crate::records::Shelf;

const AUTO_SCALING: &str = "AWS/AutoScaling";
const MANAGED_SCALING: &str = "AWS/ECS/ManagedScaling";
/// Under the provider's name: where its metric goes, so that it can be ended once the provider has left its cluster.
const RESERVATIONS: Shelf<Series> = Shelf::named("cloudwatch.reservations");

pub(super) fn is_published(namespace: &str) -> bool {
    [AUTO_SCALING, MANAGED_SCALING].contains(&namespace)
}

pub(super) fn unit(series: &Series) -> &'static str {
    if series.namespace == MANAGED_SCALING { "Percent" } else { "None" }
}

/// Takes down a group's sizes as they are now, and ends those that are not among the `enabled` metrics.
pub(in crate::api) fn note_group(account: &mut Account, name: &str, enabled: &[String]) {
    let group = account.cloud.group_id(name).and_then(|id| account.cloud.group(id));
    let (desired, in_service) = group.map(|group| (group.desired, group.in_service())).unzip();
    for (metric, size) in [("GroupDesiredCapacity", desired), ("GroupInServiceInstances", in_service)] {
        let value = size.filter(|_| enabled.iter().any(|it| it == metric)).map(f64::from);
        Series::new(AUTO_SCALING, metric, &[("AutoScalingGroupName", name)]).publish(account, value);
    }
}

pub(super) fn reservation(account: &Account, provider: &Provider) -> Option<Series> {
    let cluster = cluster_name(account, *provider.clusters.first()?);
    let dimensions = [("CapacityProviderName", provider.spec.name.as_str()), ("ClusterName", cluster)];
    Some(Series::new(MANAGED_SCALING, "CapacityProviderReservation", &dimensions))
}

/// Takes down what managed scaling has measured since the last call.
pub(crate) fn note_measurements(account: &mut Account) {
    for (name, metric) in account.cloud.take_measurements() {
        let provider = account.cloud.provider_id(name.as_str()).and_then(|id| account.cloud.provider(id));
        let series = metric.and(provider).and_then(|provider| reservation(account, provider));
        let before = account.records.get(&RESERVATIONS, name.as_str());
        if before.as_ref().map(Series::key) != series.as_ref().map(Series::key) {
            account.records.remove(&RESERVATIONS, name.as_str());
            before.iter().for_each(|before| before.publish(account, None));
            series.iter().for_each(|series| account.records.put(&RESERVATIONS, name.as_str(), series));
        }
        if let Some(series) = series {
            series.publish(account, metric.map(|metric| metric.percent()));
        }
    }
}
