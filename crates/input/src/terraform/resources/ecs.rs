//! Providers, clusters, task definitions and services.

use plimsoll_model::{Diagnostic, Position};

use super::fields::Fields;
use super::links::Links;
use super::{groups, map, zero};
use crate::document::{self, Entry, Node, Unknown, Value};
use crate::stack::Kind;

pub fn provider(provider: &mut Fields, links: &Links) {
    provider.rename("tags_all", "tags");
    links.follow(provider, "cluster", Kind::Cluster);
    provider
        .within("auto_scaling_group_provider", &mut |group| links.follow(group, "auto_scaling_group_arn", Kind::Group));
    provider.within("managed_instances_provider.instance_launch_template", &mut |template| {
        template.within("instance_requirements", &mut groups::requirements);
        template.within("network_configuration", &mut |network| links.follow(network, "subnets", Kind::Subnet));
    });
}

/// Before version 5 of the provider, a cluster had the arguments of an association too.
pub fn cluster(cluster: &mut Fields, links: &Links) {
    cluster.rename("name", "cluster_name");
    providers(cluster, links);
}

pub fn association(association: &mut Fields, links: &Links) {
    links.follow(association, "cluster_name", Kind::Cluster);
    association.rename("cluster_name", "cluster");
    providers(association, links);
}

fn providers(cluster: &mut Fields, links: &Links) {
    links.follow(cluster, "capacity_providers", Kind::Provider);
    cluster.sort("capacity_providers", Node::sketch);
    strategy(cluster, "default_capacity_provider_strategy", links);
}

fn strategy(owner: &mut Fields, key: &str, links: &Links) {
    owner.within(key, &mut |item| links.follow(item, "capacity_provider", Kind::Provider));
    owner.sort(key, |item| item.get("capacity_provider")?.sketch());
}

pub fn service(service: &mut Fields, links: &Links) {
    service.rename("name", "service_name");
    links.follow(service, "cluster", Kind::Cluster);
    links.follow(service, "task_definition", Kind::TaskDefinition);
    strategy(service, "capacity_provider_strategy", links);
    service.rename("ordered_placement_strategy", "placement_strategy");
    if service.text("scheduling_strategy") == Some("DAEMON") {
        // The provider fills these in for every service, and does not send them for a daemon.
        service.take("desired_count");
        service.take("deployment_maximum_percent");
        service.unset_if("deployment_minimum_healthy_percent", "100");
    } else {
        service.default("desired_count", zero());
    }
    let percents = [
        ("deployment_minimum_healthy_percent", "minimum_healthy_percent"),
        ("deployment_maximum_percent", "maximum_percent"),
    ];
    service.nest("deployment_configuration", &percents);
    service.within("network_configuration", &mut |network| {
        links.follow(network, "subnets", Kind::Subnet);
        network.nest("awsvpc_configuration", &[("subnets", "subnets")]);
    });
    service.within("load_balancer", &mut |balancer| links.follow(balancer, "target_group_arn", Kind::TargetGroup));
    service.rename("load_balancer", "load_balancers");
}

pub fn target_group(group: &mut Fields) {
    let Some(delay) = group.take("deregistration_delay") else { return };
    let key = delay.node.with(Value::text("deregistration_delay.timeout_seconds"));
    let node = map(&delay.position, [("key", key), ("value", delay.node.clone())]);
    group.put("target_group_attributes", Entry { node, ..delay });
}

pub fn task_definition(definition: &mut Fields, address: &str) -> Result<(), Diagnostic> {
    definition.within("volume", &mut |volume| volume.nest("host", &[("host_path", "source_path")]));
    definition.rename("volume", "volumes");
    let Some(entry) = definition.take("container_definitions") else { return Ok(()) };
    let parsed = entry.node.sketch().and_then(|json| document::parse("", json).ok());
    let node = match (parsed.filter(|list| matches!(list.value, Value::List(_))), &entry.node.value) {
        (Some(containers), _) => moved(&containers, &entry.node.position),
        (_, Value::List(_)) => entry.node.clone(),
        (_, Value::Unknown(unknown)) => open_container(definition, unknown, &entry.position),
        _ => {
            let error =
                Diagnostic::refused(format!("the `container_definitions` of `{address}` are not a list in JSON"));
            return Err(error.help("write them as `jsonencode([{ name = …, image = … }])`").at(&entry.position));
        }
    };
    definition.put("container_definitions", Entry { node, ..entry });
    Ok(())
}

/// `node`, with all that is in it at the position of the text that it was parsed from.
fn moved(node: &Node, position: &Position) -> Node {
    let entry = |entry: &Entry| Entry {
        key: entry.key.clone(),
        position: position.clone(),
        node: moved(&entry.node, position),
    };
    let value = match &node.value {
        Value::List(items) => Value::List(items.iter().map(|item| moved(item, position)).collect()),
        Value::Map(entries) => Value::Map(entries.iter().map(entry).collect()),
        value => value.clone(),
    };
    Node { value, position: position.clone() }
}

/// One container, of which all that the task itself does not settle is unknown.
fn open_container(definition: &Fields, unknown: &Unknown, position: &Position) -> Node {
    let at = |value| Node { value, position: position.clone() };
    let open = ["cpu", "memory", "port_mappings"].into_iter().filter(|key| definition.get(key).is_none());
    let open = open.map(|key| (key, at(Value::Unknown(unknown.clone()))));
    at(Value::List([map(position, open.chain([("name", at(Value::text("container")))]))].into()))
}
