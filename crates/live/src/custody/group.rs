//! The calls that custody makes on the group itself.

use std::collections::BTreeSet;

use plimsoll_model::group::Process;
use plimsoll_model::{GroupName, Seconds};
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

    pub async fn set_source(&mut self, source: &Source) -> Result<()> {
        let is_busy = |error: &Error| error.is("ScalingActivityInProgress") || error.is("ResourceContention");
        for attempt in 1..UPDATE_ATTEMPTS {
            match self.change("UpdateAutoScalingGroup", source.update(self.group())).await {
                Err(error) if is_busy(&error) => self.aws().clock.sleep(Seconds(attempt)).await,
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
