//! Removes what bears a trial's name. Every step can be repeated.

use std::collections::BTreeSet;
use std::fmt;

use plimsoll_model::Seconds;
use serde::Serialize;
use serde_json::{Value, json};

use super::Name;
use super::scratch::POLL;
use crate::{Aws, ErrorKind, Result};

pub const PATIENCE: Seconds = Seconds::minutes(10);

/// In the order of their removal, which begins with what costs money.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Part {
    Group,
    Cluster,
    Provider,
    Definitions,
    Template,
}

impl Part {
    pub const ALL: [Self; 5] = [Self::Group, Self::Cluster, Self::Provider, Self::Definitions, Self::Template];
}

impl fmt::Display for Part {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Group => "Auto Scaling group",
            Self::Cluster => "cluster",
            Self::Provider => "capacity provider",
            Self::Definitions => "task definition family",
            Self::Template => "launch template",
        })
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct Leftover {
    pub resource: Part,
    pub why: String,
}

/// One part's failure does not keep the others. It goes round again while any might yet go.
pub async fn remove(aws: &Aws, name: &Name, mut parts: BTreeSet<Part>) -> Vec<Leftover> {
    let until = aws.clock.now() + PATIENCE;
    loop {
        let (mut left, mut has_hope) = (Vec::new(), false);
        for resource in parts.clone() {
            let error = match is_gone(aws, name, resource).await {
                Ok(true) => {
                    parts.remove(&resource);
                    continue;
                }
                outcome => outcome.err(),
            };
            has_hope |= error.as_ref().is_none_or(|error| error.is_transient() || error.kind == ErrorKind::Rejected);
            let why = error.map_or_else(|| "it is still being deleted".to_owned(), |error| error.message);
            left.push(Leftover { resource, why });
        }
        if !has_hope || aws.clock.now() >= until {
            return left;
        }
        aws.clock.sleep(POLL).await;
    }
}

/// Asks for the deletion before it looks, since a read may not show what was just made.
async fn is_gone(aws: &Aws, name: &Name, part: Part) -> Result<bool> {
    let ecs = async |operation, request| aws.call("ecs", operation, request).await;
    let is_inactive = |described: &Value| described.is_null() || described["status"] == "INACTIVE";
    let (deleted, is_absent) = match part {
        Part::Group => {
            let request = json!({"AutoScalingGroupName": name, "ForceDelete": true});
            let deleted = aws.call("autoscaling", "DeleteAutoScalingGroup", request).await;
            let found = aws.call("autoscaling", "DescribeAutoScalingGroups", json!({"AutoScalingGroupNames": [name]}));
            (deleted, found.await?["AutoScalingGroups"][0].is_null())
        }
        Part::Cluster => {
            // If they cannot be stopped, the deletion says so.
            _ = stop_tasks(aws, name).await;
            let deleted = ecs("DeleteCluster", json!({"cluster": name})).await;
            (deleted, is_inactive(&ecs("DescribeClusters", json!({"clusters": [name]})).await?["clusters"][0]))
        }
        Part::Provider => {
            let deleted = ecs("DeleteCapacityProvider", json!({"capacityProvider": name})).await;
            let found = ecs("DescribeCapacityProviders", json!({"capacityProviders": [name]})).await?;
            (deleted, is_inactive(&found["capacityProviders"][0]))
        }
        Part::Definitions => return remove_definitions(aws, name).await.map(|()| true),
        Part::Template => {
            let deleted = aws.ec2("DeleteLaunchTemplate", json!({"LaunchTemplateName": name})).await;
            let is_absent =
                deleted.as_ref().err().is_none_or(|it| it.is("InvalidLaunchTemplateName.NotFoundException"));
            (deleted, is_absent)
        }
    };
    if is_absent { Ok(true) } else { deleted.map(|_| false) }
}

async fn remove_definitions(aws: &Aws, name: &Name) -> Result<()> {
    let list = async |status| {
        let request = json!({"familyPrefix": name, "status": status});
        aws.pages("ecs", "ListTaskDefinitions", request, "taskDefinitionArns").await
    };
    let (active, inactive) = (list("ACTIVE").await?, list("INACTIVE").await?);
    for arn in &active {
        aws.call("ecs", "DeregisterTaskDefinition", json!({"taskDefinition": arn})).await?;
    }
    for arn in active.iter().chain(&inactive) {
        aws.call("ecs", "DeleteTaskDefinitions", json!({"taskDefinitions": [arn]})).await?;
    }
    Ok(())
}

pub async fn stop_tasks(aws: &Aws, cluster: &Name) -> Result<()> {
    for task in aws.pages("ecs", "ListTasks", json!({"cluster": cluster}), "taskArns").await? {
        aws.call("ecs", "StopTask", json!({"cluster": cluster, "task": task})).await?;
    }
    Ok(())
}
