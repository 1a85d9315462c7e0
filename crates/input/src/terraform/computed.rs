//! The attributes that only an apply, or a call to AWS, would give.
//!
//! Ids and ARNs are made up in AWS's own form, since modules take names back out of them.

use plimsoll_catalog::Catalog;
use plimsoll_model::{ACCOUNT_ID, Position};

use super::types::{Role, name_argument, role};
use crate::document::{Node, Unknown, Value};
use crate::stack::Kind;

/// One instance of a resource or a data source.
#[derive(Clone, Copy, Debug)]
pub struct Instance<'a> {
    pub address: &'a str,
    pub type_name: &'a str,
    pub is_data: bool,
    pub position: &'a Position,
}

/// Gives an instance's argument or nested block by its name, or `None` if it is not set.
type Arguments<'a> = &'a mut dyn FnMut(&str) -> Option<Node>;

/// The value of an attribute that the configuration of `of` does not set, for a resource or data source of any type.
pub fn computed(of: Instance<'_>, attribute: &str, arguments: Arguments<'_>, catalog: &Catalog) -> Value {
    let mut set = |name: &str| arguments(name).filter(|node| !node.is_null() && node.as_str() != Some(""));
    let value = match role(of.type_name) {
        _ if of.is_data => looked_up(of, attribute, &mut set, catalog),
        Some(Role::Whole(kind)) => created(of, kind, attribute, &mut set, catalog),
        _ => None,
    };
    value.unwrap_or_else(|| {
        let name = format!("{}.{attribute}", of.address);
        Value::Unknown(Unknown::new(format!("`{name}`"), &name))
    })
}

/// Stands in for a name that Terraform would generate.
pub fn generated_name(address: &str) -> Value {
    let words = address.split('.').filter(|word| *word != "module" && role(word).is_none());
    let word = Unknown::word(&words.collect::<Vec<_>>().join("-").replace(['"', ']'], ""));
    Value::Unknown(Unknown::new(format!("the name of `{address}`"), &word))
}

fn created(of: Instance<'_>, kind: Kind, attribute: &str, set: Arguments<'_>, catalog: &Catalog) -> Option<Value> {
    let mut name = || {
        let given = name_argument(kind).and_then(&mut *set);
        given.map_or_else(|| generated_name(of.address), |name| name.value)
    };
    let arn = |service, path| catalog.region().arn(service, path);
    Some(match (kind, attribute) {
        (Kind::LaunchTemplate, "latest_version" | "default_version") | (Kind::TaskDefinition, "revision") => {
            Value::Plain("1".into())
        }
        (Kind::Group | Kind::LaunchConfiguration, "id") => name(),
        (Kind::Group, "arn") => around(&arn("autoscaling", "autoScalingGroup:0:autoScalingGroupName/"), name()),
        (Kind::Cluster, "id" | "arn") => around(&arn("ecs", "cluster/"), name()),
        (Kind::Provider, "id" | "arn") => around(&arn("ecs", "capacity-provider/"), name()),
        (Kind::Service, "id" | "arn") => around(&arn("ecs", "service/"), name()),
        (Kind::TaskDefinition, "id") => name(),
        (Kind::Association, "id") => set("cluster_name")?.value,
        (Kind::ScalableTarget, "id") => set("resource_id")?.value,
        // Nothing is taken out of these, and several of a kind may share a name.
        (_, "id" | "arn" | "arn_without_revision") => Value::text(of.address),
        (_, "name") => name(),
        _ => return None,
    })
}

fn looked_up(of: Instance<'_>, attribute: &str, set: Arguments<'_>, catalog: &Catalog) -> Option<Value> {
    let region = catalog.region();
    let unknown = |stand_in: &str| Value::Unknown(Unknown::new(format!("`{}.{attribute}`", of.address), stand_in));
    Some(match (of.type_name.strip_prefix("aws_")?, attribute) {
        ("availability_zones", "names") => {
            let excluded = set("exclude_names");
            let excluded = excluded.as_ref().map_or(&[][..], Node::items);
            let zones = catalog.zones().iter().map(|zone| zone.as_str());
            let zones = zones.filter(|zone| excluded.iter().all(|other| other.as_str() != Some(zone)));
            Value::List(zones.map(|zone| Node { value: Value::text(zone), position: of.position.clone() }).collect())
        }
        ("region", "name" | "region" | "id") => Value::text(region.as_str()),
        ("partition", "partition" | "id") => Value::text(region.partition()),
        ("partition", "dns_suffix") => Value::text(region.domain()),
        ("caller_identity", "account_id" | "id") => unknown(ACCOUNT_ID),
        // The path of one of AWS's public parameters tells the architecture of its image.
        ("ssm_parameter", "value" | "insecure_value") => unknown(set("name")?.sketch()?),
        ("ecs_cluster", "id" | "arn") => around(&region.arn("ecs", "cluster/"), set("cluster_name")?.value),
        ("ecs_task_definition", "family" | "id" | "arn" | "arn_without_revision") => set("task_definition")?.value,
        ("ecs_task_definition", "revision") => Value::Plain("1".into()),
        ("autoscaling_group" | "launch_template", "id" | "arn") => set("name")?.value,
        _ => return None,
    })
}

fn around(prefix: &str, name: Value) -> Value {
    match name {
        Value::Plain(name) | Value::Text(name) => Value::text(format!("{prefix}{name}")),
        Value::Unknown(name) => name.derived(format!("{prefix}{}", name.stand_in)),
        other => other,
    }
}
