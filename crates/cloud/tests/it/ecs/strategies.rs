//! Capacity provider strategies.

use super::*;

fn two_providers(a: Hosts) -> Rig {
    let mut rig = Rig::within(steady(), [a.named("A"), Hosts::fixed(2).named("B")]);
    rig.wait(READY);
    rig
}

fn split(desired: u32, items: &[(&str, u32, u32)]) -> Service {
    Service { capacity_provider_strategy: strategy(items), ..replicas(desired) }
}

/// `strategy-base2-1to3-10`, `strategy-base2-1to3-22`, `strategy-1to1` and `strategy-1to4`
#[test]
fn the_base_is_filled_first_and_the_rest_is_split_by_weight() {
    for (base, weight, tasks, expected) in
        [(2, 3, 10, [4, 6]), (2, 3, 22, [7, 15]), (0, 1, 2, [1, 1]), (0, 4, 5, [1, 4])]
    {
        let mut rig = two_providers(Hosts::fixed(2));
        rig.serve(one_of(16), split(tasks, &[("A", base, 1), ("B", 0, weight)]));
        assert_eq!(rig.wait(60).by_provider(), expected);
    }
}

#[test]
fn a_service_that_shrinks_keeps_its_split() {
    let mut rig = two_providers(Hosts::fixed(2));
    let web = rig.serve(one_of(16), split(22, &[("A", 2, 1), ("B", 0, 3)]));
    assert_eq!(rig.wait(60).scale(web, 10).wait(60).by_provider(), [4, 6]);
    assert_eq!(rig.scale(web, 2).wait(60).by_provider(), [2, 0]);
}

#[test]
fn run_task_splits_each_call_and_falls_back_on_the_clusters_default() {
    let mut rig = two_providers(Hosts::fixed(2));
    let capacity_provider_strategy = strategy(&[("A", 2, 1), ("B", 0, 3)]);
    let request = RunTask { capacity_provider_strategy, ..rig.request(one_of(16), 10) };
    rig.cloud.run_task(&request).unwrap();
    assert_eq!(rig.by_provider(), [4, 6]);
    rig.run(one_of(16), 3);
    assert_eq!(rig.by_provider(), [7, 6]);
}

/// `strategy-all-zero`
#[test]
fn a_strategy_without_weight_is_refused_when_it_is_used() {
    let mut rig = two_providers(Hosts::fixed(2));
    let weightless = strategy(&[("A", 0, 0), ("B", 0, 0)]);
    rig.cloud.put_cluster_capacity_providers(&CLUSTER.into(), vec!["A".into(), "B".into()], weightless).unwrap();
    let request = rig.request(one_of(16), 1);
    assert_eq!(rig.cloud.run_task(&request).unwrap_err().code, ErrorCode::InvalidParameter);
    let service = Service { task_definition: "task".into(), ..replicas(1) };
    assert_eq!(rig.cloud.create_service(service).unwrap_err().code, ErrorCode::InvalidParameter);
}

#[test]
fn a_provider_without_room_keeps_its_share() {
    let mut rig = two_providers(Hosts::fixed(0));
    let web = rig.serve(one_of(16), split(6, &[("A", 0, 1), ("B", 0, 1)]));
    assert_eq!(rig.wait(600).by_provider(), [0, 3]);
    assert_eq!((rig.resize(1).wait(600).by_provider(), rig.running(web)), (vec![3, 3], 6));
}

#[test]
fn a_new_strategy_moves_the_service_by_a_deployment() {
    let mut rig = two_providers(Hosts::fixed(2));
    let web = rig.serve(one_of(16), replicas(4));
    rig.wait(120)
        .cloud
        .update_service(web, Service { task_definition: "web".into(), ..split(4, &[("B", 0, 1)]) })
        .unwrap();
    assert_eq!(rig.wait(600).by_provider(), [0, 4]);
}

#[test]
fn a_launch_type_bypasses_the_queue_and_starts_no_instance() {
    let mut rig = Rig::new(Hosts::managed(0));
    let web = rig.serve(one_of(4), Service { launch_type: Some(LaunchType::Ec2), ..replicas(1) });
    assert_eq!(rig.wait(3600).sizes(), []);
    assert_eq!(rig.cloud.service(web).unwrap().lack, Some(Lack::NoInstances));
}
