use std::sync::Arc;

use plimsoll_catalog::Catalog;
use plimsoll_cloud::autoscaling::GroupId;
use plimsoll_cloud::{Cloud, Settings};
use plimsoll_model::ecs::ManagedScaling;
use plimsoll_model::group::{Fault, FaultKind, Group, LaunchTemplate};
use plimsoll_model::{Resources, Seconds, Time};

use super::*;

/// A provider's group of three m5.large, at $0.096 an hour each.
fn three_hosts(fault: Option<Fault>) -> (Cloud, Explainer, GroupId) {
    let mut cloud = Cloud::new(Arc::new(Catalog::for_region(&"us-east-1".into()).unwrap()), Settings::default());
    fault.map(|fault| cloud.inject_fault(fault).unwrap());
    let instance_type = Some("m5.large".into());
    let template = LaunchTemplate { launch_template_name: "hosts".into(), instance_type, ..Default::default() };
    cloud.create_launch_template(template).unwrap();
    let group = Group {
        auto_scaling_group_name: "hosts".into(),
        min_size: 3,
        max_size: 3,
        launch_template: Some("hosts".into()),
        availability_zones: vec!["us-east-1a".into()],
        ..Group::default()
    };
    let group = cloud.create_auto_scaling_group(group).unwrap();
    let (mut explainer, scaling) = (Explainer::default(), Some(ManagedScaling::default()));
    explainer.fact(Time::ZERO, Fact::Provider { group, name: "hosts".into(), cluster: "main".into(), scaling }, &cloud);
    (cloud, explainer, group)
}

fn run_to(end: Time, cloud: &mut Cloud, explainer: &mut Explainer) {
    let mut events = Vec::new();
    while let Some(next) = cloud.next_timer().filter(|next| *next <= end) {
        cloud.advance_to(next);
        cloud.drain_events(&mut events);
        events.drain(..).for_each(|(time, event)| explainer.event(time, &event, cloud));
    }
    cloud.advance_to(end);
}

fn finish(cloud: &Cloud, explainer: Explainer) -> Vec<Explanation> {
    explainer.finish(cloud, cloud.instances().map(|(id, _)| cloud.instance_cost(id)).sum(), &[])
}

#[test]
fn instances_that_never_join_account_for_their_whole_bill() {
    let (mut cloud, mut explainer, _) = three_hosts(None);
    run_to(Time(3600), &mut cloud, &mut explainer);
    let explanations = finish(&cloud, explainer);
    assert_eq!(Vec::from_iter(explanations.iter().map(|one| &one.cause)), [&Cause::NeverJoined { instances: 3 }]);
    assert!((explanations[0].cost.dollars() - 3.0 * 0.096).abs() < 0.001);
}

#[test]
fn empty_instances_at_the_minimum_are_priced_by_the_second() {
    let (mut cloud, mut explainer, _) = three_hosts(None);
    run_to(Time(600), &mut cloud, &mut explainer);
    let size = Resources::new(2048, 7680);
    let instances = Vec::from_iter(cloud.instances().map(|(id, _)| id));
    for &instance in &instances {
        explainer.fact(Time(600), Fact::Joined { instance, registered: size }, &cloud);
    }
    explainer.fact(Time(600), Fact::Placed { instance: instances[0], size, is_daemon: false }, &cloud);
    run_to(Time(4200), &mut cloud, &mut explainer);
    let first = finish(&cloud, explainer).remove(0);
    assert_eq!(first.cause, Cause::IdleAtMinSize { min_size: 3, idle_s: Seconds::hours(2) });
    assert!((first.cost.dollars() - 2.0 * 0.096).abs() < 1e-6);
}

#[test]
fn waiting_through_a_shortage_is_put_down_to_the_failed_launches() {
    let (mut cloud, mut explainer, group) = three_hosts(Some(Fault::new(FaultKind::NoCapacity)));
    explainer.fact(Time::ZERO, Fact::Waiting { group, tasks: 5 }, &cloud);
    run_to(Time(600), &mut cloud, &mut explainer);
    let first = finish(&cloud, explainer).remove(0);
    let short = Seconds(600) - cloud.settings().assumptions.auto_scaling.launch_delay;
    assert!(matches!(first.cause, Cause::LaunchesFailed { missing: 3, short_s, .. } if short_s == short), "{first:?}");
    assert_eq!(first.wait, short * 5);
}
