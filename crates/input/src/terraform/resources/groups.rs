//! Launch templates, launch configurations and groups.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;

use super::fields::Fields;
use super::links::Links;
use super::zero;
use crate::document::{Node, Unknown, Value};
use crate::stack::Kind;

/// That of the ECS-optimized images.
const ROOT_DEVICE: &str = "/dev/xvda";

/// The ranges of instance requirements.
const RANGES: [&str; 9] = [
    "accelerator_count",
    "accelerator_total_memory_mib",
    "baseline_ebs_bandwidth_mbps",
    "memory_gib_per_vcpu",
    "memory_mib",
    "network_bandwidth_gbps",
    "network_interface_count",
    "total_local_storage_gb",
    "vcpu_count",
];

pub fn launch_template(template: &mut Fields) {
    template.rename("name", "launch_template_name");
    template.within("instance_requirements", &mut requirements);
}

pub fn launch_configuration(configuration: &mut Fields) {
    configuration.rename("name", "launch_template_name");
    configuration.change("user_data", encoded);
    configuration.rename("user_data_base64", "user_data");
    configuration.within("root_block_device", &mut |root| root.default("device_name", Value::text(ROOT_DEVICE)));
    for key in ["root_block_device", "ebs_block_device"] {
        let settings = ["volume_size", "volume_type", "iops", "throughput", "delete_on_termination"];
        configuration.within(key, &mut |device| device.nest("ebs", &settings.map(|setting| (setting, setting))));
        if let Some(devices) = configuration.take(key) {
            configuration.append("block_device_mappings", &devices);
        }
    }
}

/// A launch configuration takes its script as it is or in Base64. Plans and state keep only its SHA-1.
fn encoded(script: &Node) -> Value {
    let text = script.sketch().unwrap_or_default();
    if text.len() == 40 && text.bytes().all(|byte| byte.is_ascii_hexdigit()) {
        return Value::Unknown(Unknown::new("user data of which Terraform keeps only a hash".to_owned(), "user-data"));
    }
    let encoded = if BASE64_STANDARD.decode(text).is_ok() { text.to_owned() } else { BASE64_STANDARD.encode(text) };
    match script.as_unknown() {
        Some(unknown) if !text.contains("ECS_") => Value::Unknown(unknown.clone()),
        Some(unknown) => unknown.derived(encoded),
        None => Value::text(encoded),
    }
}

pub fn group(group: &mut Fields, links: &Links) {
    group.rename("name", "auto_scaling_group_name");
    group.rename("protect_from_scale_in", "new_instances_protected_from_scale_in");
    // The provider's default differs from AWS's `Wait`.
    group.within("instance_refresh.preferences", &mut |preferences| {
        preferences.default("scale_in_protected_instances", Value::text("Ignore"));
    });
    links.follow(group, "launch_configuration", Kind::LaunchConfiguration);
    group.rename("launch_configuration", "launch_configuration_name");
    links.follow(group, "vpc_zone_identifier", Kind::Subnet);
    group.within("initial_lifecycle_hook", &mut |hook| hook.rename("name", "lifecycle_hook_name"));
    group.rename("initial_lifecycle_hook", "lifecycle_hook_specification_list");
    group.within("launch_template", &mut |template| specification(template, ["id", "name"], links));

    let mut nested =
        |template: &mut Fields| specification(template, ["launch_template_id", "launch_template_name"], links);
    group.within("mixed_instances_policy.launch_template", &mut |template| {
        template.within("launch_template_specification", &mut nested);
        template.within("override.launch_template_specification", &mut nested);
        template.within("override.instance_requirements", &mut requirements);
        template.rename("override", "overrides");
    });
    group.within("mixed_instances_policy.instances_distribution", &mut |distribution| {
        // AWS's default is 100, but the provider sends this number with every distribution.
        distribution.default("on_demand_percentage_above_base_capacity", zero());
    });
}

/// Names a launch template once, where Terraform may have both its id and its name.
fn specification(template: &mut Fields, [id, name]: [&str; 2], links: &Links) {
    links.follow(template, id, Kind::LaunchTemplate);
    let (id, name) = (template.take(id), template.take(name));
    let known_name = name.clone().filter(|name| name.node.as_str().is_some());
    if let Some(entry) = known_name.or(id).or(name) {
        template.put("launch_template_name", entry);
    }
}

/// State has zero for each end of a range that is open. Only `accelerator_count { max = 0 }` means it.
pub fn requirements(requirements: &mut Fields) {
    for key in RANGES {
        requirements.within(key, &mut |range| {
            if key != "accelerator_count" || range.text("min").is_some_and(|min| min != "0") {
                range.unset_if("max", "0");
            }
            if !matches!(key, "vcpu_count" | "memory_mib") {
                range.unset_if("min", "0");
            }
        });
    }
}
