//! The launch templates and launch configurations that the groups use.

use std::collections::BTreeMap;

use aws_sdk_autoscaling::types::LaunchConfiguration;
use plimsoll_model::ClusterName;
use serde_json::{Value, json};

use super::user_data::agent_settings_only;
use crate::json::{items, listed, remove, text};
use crate::view::Group;
use crate::{Aws, Result, View};

/// Each version that a group names, and which of them `$Latest` stands for.
pub async fn versions(aws: &Aws, view: &View) -> Result<Vec<Value>> {
    let mut asked = BTreeMap::new();
    for group in view.groups.values() {
        for specification in specifications(&group.document) {
            let key =
                ["LaunchTemplateId", "LaunchTemplateName"].into_iter().find(|key| specification.get(key).is_some());
            let Some(key) = key else { continue };
            let version = specification["Version"].as_str().unwrap_or("$Default");
            let joins = asked.entry((key, text(&specification[key]), version)).or_insert(None);
            *joins = joins.or(cluster_joined(view, group));
        }
    }
    let mut versions = Vec::new();
    for ((key, name, version), joins) in asked {
        let request = json!({key: name, "Versions": [version]});
        for mut version in
            listed(vec![aws.ec2("DescribeLaunchTemplateVersions", request).await?], "LaunchTemplateVersions")
        {
            remove(&mut version, &["CreatedBy", "VersionDescription"]);
            let data = &mut version["LaunchTemplateData"];
            let user_data = agent_settings_only(data["UserData"].as_str(), joins);
            remove(data, &["UserData", "TagSpecifications"]);
            if let Some(user_data) = user_data {
                data["UserData"] = user_data.into();
            }
            add_architecture(aws, data).await?;
            versions.push(version);
        }
    }
    Ok(versions)
}

fn specifications(group: &Value) -> impl Iterator<Item = &Value> {
    let mixed = &group["MixedInstancesPolicy"]["LaunchTemplate"];
    let of_overrides = items(&mixed["Overrides"]).iter().map(|entry| &entry["LaunchTemplateSpecification"]);
    [&group["LaunchTemplate"], &mixed["LaunchTemplateSpecification"]].into_iter().chain(of_overrides)
}

/// The cluster, if instances of the group are seen to join it, whatever tells them to.
fn cluster_joined<'a>(view: &'a View, group: &Group) -> Option<&'a ClusterName> {
    group.members.keys().any(|id| view.host_of(id).is_some()).then_some(&view.cluster.cluster_name)
}

/// An image's id does not tell what it runs on.
async fn add_architecture(aws: &Aws, data: &mut Value) -> Result<()> {
    let image = text(&data["ImageId"]);
    if image.starts_with("ami-") {
        let request = json!({"Filters": [{"Name": "image-id", "Values": [image]}], "IncludeDeprecated": true});
        let reply = aws.ec2("DescribeImages", request).await?;
        if let architecture @ ("x86_64" | "arm64") = text(&reply["Images"][0]["Architecture"]) {
            data["ImageArchitecture"] = architecture.into();
        }
    }
    Ok(())
}

pub async fn configurations(aws: &Aws, view: &View) -> Result<Vec<Value>> {
    let mut documents = Vec::new();
    for group in view.groups.values() {
        let Some(name) = group.described.launch_configuration_name().filter(|name| !name.is_empty()) else { continue };
        let reply = aws.auto_scaling.describe_launch_configurations().launch_configuration_names(name).send().await?;
        documents.extend(reply.launch_configurations().iter().map(|it| configuration(it, cluster_joined(view, group))));
    }
    Ok(documents)
}

fn configuration(described: &LaunchConfiguration, joins: Option<&ClusterName>) -> Value {
    let devices = described.block_device_mappings().iter().filter_map(|device| {
        let ebs = device.ebs()?;
        let ebs = json!({
            "VolumeSize": ebs.volume_size, "VolumeType": ebs.volume_type, "Iops": ebs.iops, "Throughput": ebs.throughput,
        });
        Some(json!({"DeviceName": device.device_name, "Ebs": ebs}))
    });
    json!({
        "LaunchConfigurationName": described.launch_configuration_name,
        "ImageId": described.image_id,
        "InstanceType": described.instance_type,
        "SpotPrice": described.spot_price,
        "BlockDeviceMappings": Value::from_iter(devices),
        "UserData": agent_settings_only(described.user_data(), joins),
    })
}
