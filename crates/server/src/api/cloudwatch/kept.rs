//! The policy and the alarms that AWS keeps for its users: those of managed scaling and of target tracking.

use std::collections::BTreeMap;
use std::ops::Bound;

use plimsoll_cloud::ecs::Decision;
use plimsoll_cloud::policies::{Condition, Scaler};
use plimsoll_model::ecs::ManagedScaling;
use plimsoll_model::scaling::ComparisonOperator::{GreaterThanThreshold, LessThanThreshold};
use plimsoll_model::scaling::{Alarm, PolicyRef, PredefinedMetric, Scalable, Statistic, TargetTracking};
use plimsoll_model::{GroupName, Seconds};
use serde_json::{Value, json};

use super::history::Series;
use super::{alarms, sources};
use crate::Account;
use crate::api::ecs::names::{managed_policy, uuid};
use crate::api::fit::fit;
use crate::api::scaling::policy_arn;

/// What the names of all these alarms begin with.
pub(super) const PREFIX: &str = "TargetTracking-";

/// Managed scaling, as Auto Scaling and CloudWatch show it.
pub struct ManagedPolicy<'a> {
    group: GroupName,
    name: String,
    settings: &'a ManagedScaling,
    series: Series,
}

impl<'a> ManagedPolicy<'a> {
    pub fn of(account: &'a Account, target: &Scalable) -> Option<Self> {
        let (Scalable::Group(group), cloud) = (target, &account.cloud) else { return None };
        let provider = cloud.provider(cloud.provider_of_group(cloud.group_id(group.as_str())?)?)?;
        let (settings, series) = (provider.scaling()?, sources::reservation(account, provider)?);
        Some(Self { group: group.clone(), name: managed_policy(provider.spec.name.as_str()), settings, series })
    }

    pub fn reference(&self) -> PolicyRef {
        PolicyRef { target: Scalable::Group(self.group.clone()), name: self.name.clone() }
    }

    pub fn described(&self, account: &Account) -> Value {
        let mut metric = fit("autoscaling", "CustomizedMetricSpecification", &self.series);
        metric["Statistic"] = "Average".into();
        json!({
            "AutoScalingGroupName": self.group,
            "PolicyName": self.name,
            "PolicyARN": policy_arn(account, &self.reference()),
            "PolicyType": "TargetTrackingScaling",
            "StepAdjustments": [],
            "EstimatedInstanceWarmup": self.settings.instance_warmup_period.0,
            "Alarms": self.alarms(account).map(|alarm| alarms::link(account, &alarm.alarm_name)),
            "TargetTrackingConfiguration": {
                "CustomizedMetricSpecification": metric,
                "TargetValue": f64::from(self.settings.target_capacity),
                "DisableScaleIn": false,
            },
            "Enabled": true,
        })
    }

    fn alarms(&self, account: &Account) -> [Alarm; 2] {
        let sides = [("High", GreaterThanThreshold, 1), ("Low", LessThanThreshold, Decision::LOW_DATAPOINTS)];
        sides.map(|(side, operator, evaluation_periods)| Alarm {
            alarm_name: format!("{PREFIX}{}-Alarm{side}-{}", self.group, uuid(&format!("{}{side}", self.name))),
            alarm_actions: vec![policy_arn(account, &self.reference())],
            period: Some(Seconds::MINUTE),
            evaluation_periods,
            threshold: Some(self.settings.target_capacity.into()),
            comparison_operator: Some(operator),
            ..watching(self.series.clone(), Statistic::Average)
        })
    }
}

/// By name. One that a user has put over is that user's, and is left out.
pub(super) fn alarms(account: &Account) -> BTreeMap<String, Alarm> {
    let groups = account.cloud.groups().map(|(_, group)| Scalable::Group(group.name().clone()));
    let managed = groups.filter_map(|group| ManagedPolicy::of(account, &group)).flat_map(|it| it.alarms(account));
    let tracking = account.cloud.scalers_from(Bound::Unbounded).flat_map(|scaler| tracking_alarms(account, scaler));
    let kept = managed.chain(tracking).filter(|alarm| account.cloud.alarm(&alarm.alarm_name).is_none());
    kept.map(|alarm| (alarm.alarm_name.clone(), alarm)).collect()
}

fn tracking_alarms(account: &Account, scaler: &Scaler) -> impl Iterator<Item = Alarm> {
    scaler.watches.iter().filter_map(|(alarm_name, watch)| {
        let (name, policy) = scaler.policies.iter().find(|(name, _)| watch.invokes(name))?;
        let Condition { operator, threshold, period, periods, .. } = watch.condition;
        let metric = tracked(&scaler.target, policy.tracking()?)?;
        Some(Alarm {
            alarm_name: alarm_name.clone(),
            alarm_actions: vec![policy_arn(account, &PolicyRef { target: scaler.target.clone(), name: name.clone() })],
            period: metric.metrics.is_empty().then_some(period),
            evaluation_periods: periods,
            threshold: Some(threshold),
            comparison_operator: Some(operator),
            ..metric
        })
    })
}

/// An alarm with only its metric set.
fn tracked(target: &Scalable, tracking: &TargetTracking) -> Option<Alarm> {
    if let Some(predefined) = &tracking.predefined_metric_specification {
        return Some(predefined_metric(target, predefined));
    }
    let mut custom = tracking.customized_metric_specification.clone()?;
    for stat in custom.metrics.iter_mut().filter_map(|query| query.metric_stat.as_mut()) {
        stat.period.get_or_insert(tracking.period().0 as u32);
    }
    Some(Alarm {
        namespace: custom.namespace,
        metric_name: custom.metric_name,
        dimensions: custom.dimensions,
        statistic: custom.statistic,
        metrics: custom.metrics,
        ..Alarm::default()
    })
}

fn predefined_metric(target: &Scalable, predefined: &PredefinedMetric) -> Alarm {
    let (name, label) = (predefined.metric().name, predefined.resource_label.as_deref().unwrap_or_default());
    let series = match (label.find("/targetgroup/"), target) {
        (Some(end), _) => {
            let dimensions = [("LoadBalancer", &label[..end]), ("TargetGroup", &label[end + 1..])];
            return watching(Series::new("AWS/ApplicationELB", name, &dimensions), Statistic::Sum);
        }
        (None, Scalable::Group(group)) => Series::new("AWS/EC2", name, &[("AutoScalingGroupName", group.as_str())]),
        (None, Scalable::Service { cluster, name: service }) => {
            Series::new("AWS/ECS", name, &[("ClusterName", cluster.as_str()), ("ServiceName", service.as_str())])
        }
    };
    watching(series, Statistic::Average)
}

fn watching(Series { namespace, metric_name, dimensions }: Series, statistic: Statistic) -> Alarm {
    let (namespace, metric_name) = (Some(namespace), Some(metric_name));
    Alarm { namespace, metric_name, dimensions, statistic: Some(statistic), ..Alarm::default() }
}
