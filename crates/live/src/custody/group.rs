//! The calls that custody makes on the group itself.

use std::collections::BTreeSet;

use aws_sdk_autoscaling::types::ScalingActivityStatusCode as Status;
use plimsoll_model::group::Process;
use plimsoll_model::{GroupName, Seconds, Time};
use plimsoll_sim::Hindrances;
use serde::Deserialize;
use serde_json::{Value, json};

use super::hold::Hold;
use super::source::Source;
use crate::view::{self, Group};
use crate::{Aws, Error, ErrorKind, Result};

const UPDATE_ATTEMPTS: u64 = 3;

/// A group's settings, as just read.
#[derive(Clone, Debug)]
pub struct Settings {
    pub source: Source,
    pub suspended: BTreeSet<Process>,
    pub desired: u32,
    pub max_size: u32,
    /// Those that its description shows.
    pub hindrances: Hindrances,
}

impl Settings {
    /// `None` if there is no such group.
    pub async fn find(aws: &Aws, group: &GroupName) -> Result<Option<Self>> {
        let request = json!({"AutoScalingGroupNames": [group], "IncludeInstances": false});
        let reply = aws.call("autoscaling", "DescribeAutoScalingGroups", request).await?;
        Ok(reply.pointer("/AutoScalingGroups/0").map(Self::of))
    }

    pub async fn read(aws: &Aws, group: &GroupName) -> Result<Self> {
        Self::find(aws, group).await?.ok_or_else(|| undescribed(group))
    }

    pub fn of(group: &Value) -> Self {
        let size = |name: &str| u32::deserialize(&group[name]).unwrap_or(0);
        let suspended = group["SuspendedProcesses"].as_array().into_iter().flatten();
        let source = Source::of(group);
        Self {
            suspended: suspended.filter_map(|entry| Process::deserialize(&entry["ProcessName"]).ok()).collect(),
            desired: size("DesiredCapacity"),
            max_size: size("MaxSize"),
            hindrances: Hindrances {
                weights: source.has_weights() || group.get("DesiredCapacityType").is_some_and(|unit| unit != "units"),
                warm_pool: group.get("WarmPoolConfiguration").is_some(),
                ..Hindrances::default()
            },
            source,
        }
    }
}

/// A group's attempts to launch an instance.
pub struct Attempts {
    pub failed: u32,
    /// Done or under way.
    pub not_failed: u32,
}

fn undescribed(group: &GroupName) -> Error {
    Error::new(ErrorKind::Rejected, format!("Auto Scaling shows no group `{group}`"))
}

/// The members that count towards the desired capacity.
pub fn size_of(group: &Group) -> u32 {
    group.members.values().filter(|member| !member.is_leaving() && !member.lifecycle.ends_with("Standby")).count()
        as u32
}

impl Hold {
    /// A read without the group is an error, since it does not show that the members have left.
    pub async fn with_members(&self) -> Result<Group> {
        view::read_group(self.aws(), self.group()).await?.ok_or_else(|| undescribed(self.group()))
    }

    pub async fn settings(&self) -> Result<Settings> {
        Settings::read(self.aws(), self.group()).await
    }

    /// From the first page of the group's activities, which has the newest.
    pub async fn launches_since(&self, since: Time) -> Result<Attempts> {
        let request =
            self.aws().auto_scaling.describe_scaling_activities().auto_scaling_group_name(self.group().as_str());
        let reply = request.send().await?;
        let launches = reply.activities().iter().filter(|it| {
            it.start_time().is_some_and(|start| start.secs() >= since.0 as i64)
                && it.description().is_some_and(|text| text.starts_with("Launching"))
        });
        let (failed, others): (Vec<_>, Vec<_>) =
            launches.partition(|it| matches!(it.status_code(), Some(Status::Failed | Status::Cancelled)));
        Ok(Attempts { failed: failed.len() as u32, not_failed: others.len() as u32 })
    }

    pub async fn set_source(&mut self, source: &Source) -> Result<()> {
        for attempt in 1..UPDATE_ATTEMPTS {
            match self.change("UpdateAutoScalingGroup", source.update(self.group())).await {
                Err(error) if error.is_busy() => self.aws().clock.sleep(Seconds(attempt)).await,
                updated => return updated.map(drop),
            }
        }
        self.change("UpdateAutoScalingGroup", source.update(self.group())).await.map(drop)
    }

    pub async fn set_desired(&mut self, desired: u32) -> Result<()> {
        self.change("SetDesiredCapacity", json!({"DesiredCapacity": desired})).await.map(drop)
    }

    /// `operation` is `SuspendProcesses` or `ResumeProcesses`.
    pub async fn switch(&mut self, operation: &str, processes: &BTreeSet<Process>) -> Result<()> {
        // To AWS an empty list means all of them.
        if !processes.is_empty() {
            self.change(operation, json!({"ScalingProcesses": processes})).await?;
        }
        Ok(())
    }

    pub async fn change(&mut self, operation: &str, mut request: Value) -> Result<Value> {
        request["AutoScalingGroupName"] = json!(self.group());
        let aws = self.aws().clone();
        self.fenced(aws.call("autoscaling", operation, request)).await
    }
}
