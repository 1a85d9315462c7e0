use aws_sdk_autoscaling::types::AutoScalingGroup;
use plimsoll_model::{Region, Seconds};
use plimsoll_planner::Status;
use serde_json::json;

use super::*;
use crate::stack::Documents;
use crate::view::{Doubt, Group, Host, HostStatus, Instance, Machine, Member, Provider};

const NOW: Time = Time(1_000_000);
const ZONE: &str = "us-east-1a";

/// A group of m5.large with no instances.
fn view() -> View {
    let (arn, zones, subnets, suspended, tags, members, document) = Default::default();
    let (name, described) = ("group".into(), AutoScalingGroup::builder().build());
    let (min_size, max_size, desired) = (0, 10, 0);
    let group =
        Group { name, arn, min_size, max_size, desired, zones, subnets, suspended, tags, members, described, document };
    let provider = Provider { group: Some(group.name.clone()), ..Provider::default() };
    let (providers, groups) = ([("hosts".into(), provider)].into(), [(group.name.clone(), group)].into());
    View { read_at: NOW, providers, groups, ..View::default() }
}

fn mirror(view: &View) -> Mirror {
    let user_data = json!({"Fn::Base64": "#!/bin/bash\necho ECS_CLUSTER=demo >> /etc/ecs/ecs.config\n"});
    let template = json!({"Resources": {
        "Cluster": {"Type": "AWS::ECS::Cluster", "Properties": {"ClusterName": "demo", "CapacityProviders": ["hosts"]}},
        "Template": {"Type": "AWS::EC2::LaunchTemplate", "Properties": {
            "LaunchTemplateData": {"InstanceType": "m5.large", "UserData": user_data}}},
        "Group": {"Type": "AWS::AutoScaling::AutoScalingGroup", "Properties": {"MinSize": 0, "MaxSize": 10,
            "AvailabilityZones": [ZONE], "LaunchTemplate": {"LaunchTemplateId": {"Ref": "Template"}, "Version": "1"}}},
        "Provider": {"Type": "AWS::ECS::CapacityProvider", "Properties": {"Name": "hosts", "AutoScalingGroupProvider": {
            "AutoScalingGroupArn": {"Ref": "Group"}, "ManagedScaling": {"Status": "ENABLED"}}}},
    }});
    let (region, files) = (Region::from("us-east-1"), vec![("stack.json".to_owned(), template)]);
    let stack = Documents { files, notes: Vec::new() }.stack(&region).unwrap();
    Mirror::new(view, &stack, &Catalog::for_region(&region).unwrap(), &"hosts".into(), &[]).unwrap()
}

/// With `memory_mib`, it has just joined the cluster.
fn add(view: &mut View, id: &str, name: &str, age: Seconds, memory_mib: Option<u32>) {
    let member =
        Member { instance_type: name.into(), zone: ZONE.into(), lifecycle: "InService".into(), ..Member::default() };
    view.groups.values_mut().for_each(|group| drop(group.members.insert(id.into(), member.clone())));
    let purchase = plimsoll_model::Purchase::OnDemand;
    let machine = Some(Machine { launched: NOW - age, purchase, state: "running".into(), tags: Tags::new() });
    view.instances.insert(id.into(), Instance { machine, host: memory_mib.map(|_| id.into()), ..Instance::default() });
    view.hosts.extend(memory_mib.map(|mib| Resources::new(2048, mib)).map(|registered| {
        let (provider, status, remaining) = (Some("hosts".into()), HostStatus::Active, registered);
        let host = Host { id: id.into(), provider, status, registered, remaining, ..Host::default() };
        (id.into(), Host { is_connected: true, registered_at: NOW, ..host })
    }));
}

fn statuses(snapshot: &Snapshot) -> Vec<Status> {
    snapshot.instances.iter().map(|instance| instance.status).collect()
}

#[test]
fn a_type_has_the_least_memory_that_its_instances_register_even_after_they_are_gone() {
    let (mut mirror, mut seen) = (mirror(&view()), view());
    add(&mut seen, "i-1", "m5.large", Seconds::HOUR, Some(7100));
    add(&mut seen, "i-2", "m5.large", Seconds::HOUR, Some(7000));
    assert_eq!(mirror.refresh(&seen).offers[0].room.memory_mib, 7000);
    assert_eq!(mirror.refresh(&view()).offers[0].room.memory_mib, 7000);
}

#[test]
fn an_instance_of_a_type_that_may_not_be_bought_is_still_seen() {
    let mut seen = view();
    add(&mut seen, "i-1", "c5.large", Seconds::HOUR, Some(3700));
    let mirror = mirror(&seen);
    let offer = &mirror.snapshot()[mirror.snapshot().instances[0].offer];
    assert_eq!((offer.instance_type.as_str(), offer.lowest_rate()), ("c5.large", None));
}

#[test]
fn a_launch_counts_before_any_read_shows_it_but_not_for_ever() {
    let mut mirror = mirror(&view());
    mirror.expect(&"i-1".into(), &"m5.large".into(), &ZONE.into(), NOW);
    assert_eq!(statuses(mirror.refresh(&View { read_at: NOW + Seconds(30), ..view() })), [Status::Starting]);
    assert_eq!(statuses(mirror.refresh(&View { read_at: NOW + Seconds::HOUR, ..view() })), []);
}

#[test]
fn a_new_instance_is_on_its_way_until_the_tasks_that_it_counts_are_seen() {
    let mut seen = view();
    add(&mut seen, "i-1", "m5.large", Seconds::MINUTE, Some(7680));
    assert_eq!(statuses(mirror(&seen).snapshot()), [Status::Active]);
    seen.hosts.values_mut().for_each(|host| host.task_count = 4);
    assert_eq!(statuses(mirror(&seen).snapshot()), [Status::Starting]);
}

#[test]
fn a_member_that_has_long_been_outside_the_cluster_is_left_alone_and_counts_against_the_maximum() {
    let mut seen = view();
    add(&mut seen, "i-1", "m5.large", Seconds::HOUR, None);
    let mirror = mirror(&seen);
    assert_eq!((mirror.snapshot().instances.len(), mirror.snapshot().max_size), (0, 9));
}

#[test]
fn only_a_whole_read_shows_that_an_instance_is_gone() {
    let mut seen = view();
    add(&mut seen, "i-1", "m5.large", Seconds::HOUR, Some(7680));
    let mut mirror = mirror(&seen);
    assert_eq!(statuses(mirror.refresh(&View { doubts: vec![Doubt::Unfinished], ..view() })), [Status::Active]);
    assert_eq!(statuses(mirror.refresh(&view())), []);
}
