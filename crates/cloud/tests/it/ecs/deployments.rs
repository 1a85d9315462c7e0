//! Rolling deployments, task protection and zone rebalancing.

use super::*;

/// A rig whose service has settled, with no events yet.
fn settled(hosts: Hosts, task: TaskDefinition, service: Service) -> (Rig, ServiceId, u64) {
    let mut rig = Rig::new(hosts);
    let web = rig.wait(59).serve(task, service);
    let now = rig.wait(541).mark();
    (rig, web, now)
}

/// The fewest healthy tasks and the most tasks at any second of a deployment that completes.
fn extremes(rig: &mut Rig, web: ServiceId) -> (usize, usize) {
    let old = rig.redeploy(web).tasks_of(web);
    let (mut fewest, mut most) = (usize::MAX, 0);
    for _ in 0..900 {
        let tasks = rig.wait(1).tasks_of(web);
        fewest = fewest.min(tasks.iter().filter(|&&task| rig.cloud.is_healthy(rig.task(task))).count());
        most = most.max(tasks.len());
    }
    assert_eq!(rig.times("deployment_completed").len(), 1);
    assert!(old.iter().all(|&task| rig.task(task).stop == Some(Stop::Deployment)));
    (fewest, most)
}

/// `min-healthy-4-50`, `min-healthy-2-75`, `max-percent-4-200` and `max-percent-3-125`
#[test]
fn a_deployment_keeps_within_its_bounds() {
    let cases = [
        (bounded(4, 50, 100), (2, 4)),
        (bounded(2, 75, 200), (2, 4)),
        (replicas(4), (4, 8)),
        (bounded(3, 50, 125), (2, 3)),
    ];
    for (service, bounds) in cases {
        let (mut rig, web, _) = settled(Hosts::fixed(2), one_of(8), service);
        assert_eq!(extremes(&mut rig, web), bounds);
    }
}

#[test]
fn old_tasks_stop_once_new_ones_have_run_for_40_seconds() {
    let (mut rig, web, start) = settled(Hosts::fixed(1), one_of(8), replicas(2));
    assert_eq!(rig.redeploy(web).wait(300).times("task_stopping"), [start + 13 + 40; 2]);
}

#[test]
fn a_deployment_on_a_full_cluster_doubles_it_for_a_while() {
    let (mut rig, web, _) = settled(Hosts::managed(2), one_of(2), replicas(4));
    assert_eq!(extremes(&mut rig, web), (4, 8));
    assert_eq!((values(rig.wait(1800).sizes()), rig.live()), (vec![4, 2], vec![2, 3]));
}

#[test]
fn a_deployment_on_a_full_cluster_that_cannot_grow_needs_a_minimum_below_100() {
    for hosts in [Hosts::fixed(2), Hosts::managed(2).at_most(2)] {
        let (mut rig, web, _) = settled(hosts.clone(), one_of(2), bounded(4, 50, 200));
        assert_eq!(extremes(&mut rig, web).0, 2);

        let (mut rig, web, _) = settled(hosts, one_of(2), replicas(4));
        assert_eq!((rig.redeploy(web).wait(7200).times("task_running"), rig.running(web)), (vec![], 4));
        assert!(rig.cloud.service(web).unwrap().is_deploying());
    }
}

#[test]
fn a_deployment_that_may_neither_start_nor_stop_a_task_says_so_once() {
    let (mut rig, web, start) = settled(Hosts::fixed(2), one_of(8), bounded(2, 75, 125));
    assert_eq!(rig.redeploy(web).wait(7200).times("replacement_stuck"), [start]);
    assert_eq!((rig.times("task_placed"), rig.cloud.next_timer()), (vec![], None));
}

#[test]
fn a_second_deployment_replaces_the_tasks_of_both_earlier_ones() {
    let (mut rig, web, _) = settled(Hosts::fixed(2), one_of(8), replicas(3));
    let tasks = rig.redeploy(web).wait(20).redeploy(web).wait(600).tasks_of(web);
    assert_eq!(Vec::from_iter(tasks.iter().map(|&task| rig.task(task).deployment)), [2; 3]);
}

#[test]
fn a_daemon_is_replaced_in_place_within_its_minimum() {
    let deployment_configuration = DeploymentConfiguration { minimum_healthy_percent: Some(50), maximum_percent: None };
    let (mut rig, agent, _) = settled(Hosts::fixed(4), one_of(1), Service { deployment_configuration, ..daemon() });
    assert_eq!(extremes(&mut rig, agent), (2, 4));
    assert_eq!(rig.running(agent), 4);
}

#[test]
fn a_task_that_exits_or_loses_its_instance_is_replaced() {
    let (mut rig, web, start) = settled(Hosts::fixed(1), one_of(2), replicas(2));
    rig.cloud.exit_task(rig.tasks_of(web)[0]);
    assert_eq!(rig.wait(60).times("task_running"), [start + 13]);
    assert_eq!(rig.inject(FaultKind::FailedInstance).wait(1).running(web), 0);
    assert_eq!((rig.wait(300).running(web), rig.live()), (2, vec![1]));
}

#[test]
fn a_protected_task_outlasts_a_scale_in_or_a_deployment_until_its_protection_ends() {
    for deploys in [false, true] {
        let (mut rig, web, start) = settled(Hosts::fixed(1), one_of(8), replicas(2));
        let task = rig.tasks_of(web)[1];
        rig.cloud.update_task_protection(task, Some(Seconds::minutes(10))).unwrap();
        if deploys { rig.redeploy(web) } else { rig.scale(web, 0) }.wait(1200);
        assert_eq!(rig.times("task_stopping")[1..], [start + 600]);
        assert_eq!(rig.task(task).stopped, Some(Time(start + 605)));
    }
}

#[test]
fn only_a_services_task_can_be_protected_and_for_48_hours_at_most() {
    let (mut rig, web, _) = settled(Hosts::fixed(1), one_of(8), replicas(1));
    let (replica, standalone) = (rig.tasks_of(web)[0], rig.run(one_of(8), 1).tasks[0]);
    let mut accepts = |task, minutes| rig.cloud.update_task_protection(task, Some(Seconds::minutes(minutes))).is_ok();
    assert_eq!([accepts(replica, 2880), accepts(replica, 2881), accepts(standalone, 1)], [true, false, false]);
}

/// `rebalance-order`
#[test]
fn rebalancing_starts_a_task_in_the_emptier_zone_before_it_stops_one() {
    let (mut rig, _, _) = settled(Hosts::fixed(1).across("ab"), one_of(8), replicas(2));
    rig.resize(2);
    let mut seen = Vec::from_iter((0..600).map(|_| rig.wait(1).by_zone("ab")));
    seen.dedup();
    assert_eq!(seen, [[2, 0], [2, 1], [1, 1]]);
    assert_eq!(rig.times("task_stopping"), [rig.times("task_running")[0] + 40]);
}

#[test]
fn rebalancing_needs_its_switch_zone_spread_and_a_maximum_above_100() {
    let disabled = Service { availability_zone_rebalancing: Some(Switch::Disabled), ..replicas(6) };
    for (service, counts) in
        [(replicas(6), [2, 2, 2]), (disabled, [6, 0, 0]), (packed(6), [6, 0, 0]), (bounded(6, 50, 100), [6, 0, 0])]
    {
        let (mut rig, _, _) = settled(Hosts::fixed(1).across("abc"), one_of(8), service);
        assert_eq!(rig.resize(3).wait(1200).by_zone("abc"), counts);
    }
}

#[test]
fn rebalancing_launches_no_instance_and_goes_ahead_when_room_appears() {
    let mut rig = Rig::ready(Hosts::managed(2).across("ab"));
    let blocker = rig.run_placed(one_of(1), 1, Placement { zones: zones("b"), ..Placement::default() }).tasks[0];
    rig.serve(one_of(8), replicas(2));
    assert_eq!((rig.wait(3600).by_zone("ab"), rig.sizes()), (vec![2, 1], vec![]));
    rig.cloud.exit_task(blocker);
    assert_eq!(rig.wait(300).by_zone("ab"), [1, 1]);
}

#[test]
fn rebalancing_goes_ahead_when_a_zones_only_instance_stops_draining() {
    let (mut rig, _, _) = settled(Hosts::fixed(2).across("ab"), one_of(8), replicas(4));
    assert_eq!(rig.drain(1, true).wait(600).by_zone("ab"), [4, 0]);
    assert_eq!(rig.drain(1, false).wait(600).by_zone("ab"), [2, 2]);
}

#[test]
fn a_service_that_shrinks_while_it_rebalances_ends_at_its_desired_count() {
    let (mut rig, web, _) = settled(Hosts::fixed(1).across("ab"), one_of(8), replicas(4));
    assert_eq!(rig.resize(2).wait(65).times("zone_rebalancing").len(), 1);
    assert_eq!(rig.scale(web, 1).wait(600).running(web), 1);
}
