//! Auto Scaling groups.

use std::collections::BTreeMap;

use aws_sdk_autoscaling::types::{AutoScalingGroup, Instance};
use plimsoll_model::GroupName;
use serde_json::Value;

use super::{Doubt, Group, InstanceId, Member, Reader};
use crate::aws::replies;
use crate::json::{self, count, items, text};
use crate::{Aws, Result};

impl Reader {
    pub(super) async fn read_groups(&mut self) -> Result<()> {
        let names = Vec::from_iter(self.view.providers.values().filter_map(|provider| provider.group.as_ref()));
        let groups = describe(&self.aws, &names).await?;
        // One that stays away has been deleted, which says nothing against the rest.
        let lost = names.iter().filter(|name| self.view.groups.contains_key(**name) && !groups.contains_key(**name));
        self.view.doubts.extend(lost.map(Doubt::undescribed));
        self.view.groups = groups;
        Ok(())
    }
}

pub async fn read_group(aws: &Aws, name: &GroupName) -> Result<Option<Group>> {
    Ok(describe(aws, &[name]).await?.remove(name))
}

async fn describe(aws: &Aws, names: &[&GroupName]) -> Result<BTreeMap<GroupName, Group>> {
    if names.is_empty() {
        return Ok(BTreeMap::new());
    }
    let request = aws.auto_scaling.describe_auto_scaling_groups();
    let request = request.set_auto_scaling_group_names(Some(names.iter().map(ToString::to_string).collect()));
    let (described, pages) = replies(request.into_paginator().items().send().try_collect()).await?;
    let groups = described.into_iter().zip(json::listed(pages, "AutoScalingGroups")).map(group);
    Ok(groups.map(|group| (group.name.clone(), group)).collect())
}

fn group((mut described, mut document): (AutoScalingGroup, Value)) -> Group {
    json::remove(&mut document, &["Instances"]);
    let subnets = text(&document["VPCZoneIdentifier"]).split(',').map(str::trim).filter(|id| !id.is_empty());
    let tags = items(&document["Tags"]).iter().map(|tag| (text(&tag["Key"]).into(), text(&tag["Value"]).into()));
    Group {
        name: text(&document["AutoScalingGroupName"]).into(),
        arn: text(&document["AutoScalingGroupARN"]).into(),
        min_size: count(&document["MinSize"]),
        max_size: count(&document["MaxSize"]),
        desired: count(&document["DesiredCapacity"]),
        zones: items(&document["AvailabilityZones"]).iter().map(|zone| text(zone).into()).collect(),
        subnets: subnets.map(Into::into).collect(),
        suspended: items(&document["SuspendedProcesses"]).iter().map(|it| text(&it["ProcessName"]).into()).collect(),
        tags: tags.collect(),
        members: described.instances.take().iter().flatten().map(member).collect(),
        described,
        document,
    }
}

fn member(instance: &Instance) -> (InstanceId, Member) {
    let member = Member {
        instance_type: instance.instance_type().unwrap_or_default().into(),
        zone: instance.availability_zone().unwrap_or_default().into(),
        lifecycle: instance.lifecycle_state().map(ToString::to_string).unwrap_or_default(),
        is_protected: instance.protected_from_scale_in() == Some(true),
        made_from: match instance.launch_template() {
            Some(it) => [it.launch_template_id(), it.version()].map(Option::unwrap_or_default).join(":"),
            None => instance.launch_configuration_name().unwrap_or_default().to_owned(),
        },
    };
    (instance.instance_id().unwrap_or_default().into(), member)
}
