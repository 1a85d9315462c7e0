//! What else scales the groups and the services: policies, schedules, hooks and alarms.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::Documents;
use crate::json::{items, remove, text};
use crate::{Aws, Result, View};

/// A file's name, its operation, and the list in its reply.
type Source = (&'static str, &'static str, &'static str);

const OF_GROUPS: [Source; 3] = [
    ("group-policies", "DescribePolicies", "ScalingPolicies"),
    ("group-schedules", "DescribeScheduledActions", "ScheduledUpdateGroupActions"),
    ("lifecycle-hooks", "DescribeLifecycleHooks", "LifecycleHooks"),
];
const OF_SERVICES: [Source; 3] = [
    ("scalable-targets", "DescribeScalableTargets", "ScalableTargets"),
    ("service-policies", "DescribeScalingPolicies", "ScalingPolicies"),
    ("service-schedules", "DescribeScheduledActions", "ScheduledActions"),
];

pub async fn add(aws: &Aws, view: &View, documents: &mut Documents) -> Result<()> {
    for (name, operation, list) in OF_GROUPS {
        documents.add_if_allowed(name, list, of_groups(aws, view, operation, list).await)?;
    }
    for (name, operation, list) in OF_SERVICES {
        let found = of_services(aws, view, operation, list).await;
        // Without a scalable target, a service has no policy and no schedule.
        let is_last = list == "ScalableTargets" && !found.as_ref().is_ok_and(|targets| !targets.is_empty());
        documents.add_if_allowed(name, list, found)?;
        if is_last {
            break;
        }
    }
    let alarms = alarms(aws, documents).await;
    documents.add_if_allowed("alarms", "MetricAlarms", alarms)
}

async fn of_groups(aws: &Aws, view: &View, operation: &str, list: &str) -> Result<Vec<Value>> {
    let mut found = Vec::new();
    for name in view.groups.keys() {
        found.extend(aws.pages("autoscaling", operation, json!({"AutoScalingGroupName": name}), list).await?);
    }
    found.iter_mut().for_each(|item| remove(item, &["NotificationMetadata"]));
    Ok(found)
}

async fn of_services(aws: &Aws, view: &View, operation: &str, list: &str) -> Result<Vec<Value>> {
    if view.services.is_empty() {
        return Ok(Vec::new());
    }
    let mut found = aws.pages("application-autoscaling", operation, json!({"ServiceNamespace": "ecs"}), list).await?;
    let prefix = format!("service/{}/", view.cluster.cluster_name);
    found.retain(|it| text(&it["ResourceId"]).strip_prefix(&prefix).is_some_and(|it| view.services.contains_key(it)));
    Ok(found)
}

/// Those that set off a step or simple policy. Target tracking makes its own.
async fn alarms(aws: &Aws, documents: &Documents) -> Result<Vec<Value>> {
    let policies = documents.files.iter().flat_map(|(_, file)| items(&file["ScalingPolicies"]));
    let alarms = policies.filter(|it| it["PolicyType"] != "TargetTrackingScaling").flat_map(|it| items(&it["Alarms"]));
    let names = BTreeSet::from_iter(alarms.map(|alarm| text(&alarm["AlarmName"])));
    let mut found = Vec::new();
    for some in Vec::from_iter(names).chunks(100) {
        found.extend(aws.pages("monitoring", "DescribeAlarms", json!({"AlarmNames": some}), "MetricAlarms").await?);
    }
    Ok(found)
}
