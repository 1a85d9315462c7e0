//! Draining by request, by termination and on a Spot notice.

use super::*;

#[test]
fn draining_replaces_service_tasks_and_leaves_standalone_ones() {
    let mut rig = Rig::ready(Hosts::fixed(1));
    let (web, job) = (rig.serve(one_of(8), replicas(2)), rig.run(one_of(8), 1).tasks[0]);
    assert_eq!(rig.wait(60).drain(0, true).run(one_of(8), 1).failures, [Lack::NoInstances]);
    assert_eq!((rig.wait(600).loads(), rig.running(web)), (vec![3], 2));
    assert_eq!((rig.resize(2).wait(600).loads(), rig.task(job).state), (vec![1, 2], TaskState::Running));
}

#[test]
fn a_pending_service_task_on_a_draining_instance_stops_at_once() {
    let mut rig = Rig::ready(Hosts::fixed(2));
    rig.serve(one_of(8), packed(1));
    assert_eq!(rig.wait(5).drain(0, true).wait(60).times("task_stopped"), [READY + 5]);
    assert_eq!(rig.loads(), [0, 1]);
}

#[test]
fn managed_draining_holds_an_instance_until_its_tasks_have_moved_and_stops_daemons_last() {
    let mut rig = Rig::ready(Hosts::fixed(2));
    let web = rig.serve(one_of(8), packed(2));
    rig.serve(one_of(8), daemon());
    let start = rig.wait(120).mark();
    rig.cloud.terminate_instance_in_auto_scaling_group(InstanceId(0), true).unwrap();
    let moved = start + 13 + 40 + 5;
    assert_eq!(rig.wait(600).times("task_stopped"), [moved, moved, moved + 5]);
    assert_eq!((rig.terminated(0), rig.running(web)), (Some(moved + 5), 2));
}

#[test]
fn managed_draining_waits_48_hours_for_a_standalone_task() {
    let mut rig = Rig::ready(Hosts::fixed(1));
    let job = rig.run(one_of(8), 1).tasks[0];
    let began = rig.resize(0).wait(48 * 3600 + 600).times("instance_draining")[0];
    assert_eq!((rig.terminated(0), rig.task(job).stop), (Some(began + 48 * 3600), Some(Stop::InstanceLost)));
}

#[test]
fn managed_draining_lets_go_when_the_last_task_ends() {
    let mut rig = Rig::ready(Hosts::fixed(1));
    let job = rig.run(one_of(8), 1).tasks[0];
    rig.resize(0).wait(5000).cloud.exit_task(job);
    assert_eq!(rig.wait(60).terminated(0), Some(READY + 5000));
}

#[test]
fn without_managed_draining_tasks_die_with_their_instance() {
    let mut rig = Rig::ready(Hosts::fixed(1).undrained());
    let job = rig.run(one_of(8), 1).tasks[0];
    assert_eq!(rig.resize(0).wait(60).task(job).stop, Some(Stop::InstanceLost));
}

#[test]
fn a_spot_notice_drains_if_the_provider_or_the_agent_is_set_to() {
    let spot = Hosts::fixed(2).across("ab").spot();
    let by_agent = spot.clone().undrained().agent(|agent| agent.spot_draining = true);
    for (hosts, stop) in
        [(spot.clone(), Stop::Drained), (by_agent, Stop::Drained), (spot.undrained(), Stop::SpotInterruption)]
    {
        let mut rig = Rig::ready(hosts);
        let web = rig.serve(one_of(8), packed(1));
        let task = rig.wait(120).tasks_of(web)[0];
        rig.cloud.inject_fault(Fault { zones: zones("a"), ..Fault::new(FaultKind::SpotInterruption) }).unwrap();
        assert_eq!((rig.wait(600).task(task).stop, rig.running(web)), (Some(stop), 1));
    }
}

#[test]
fn protection_does_not_keep_a_spot_instance_past_its_two_minutes() {
    let mut rig = Rig::ready(Hosts::managed(1).spot());
    let job = rig.run(one_of(8), 1).tasks[0];
    let task = rig.inject(FaultKind::SpotInterruption).wait(600).task(job);
    assert_eq!((task.stop, task.stopped), (Some(Stop::SpotInterruption), Some(Time(READY + 120))));
}

#[test]
fn an_instance_that_is_terminated_before_it_registers_is_not_held() {
    let mut rig = Rig::new(Hosts::fixed(1));
    rig.serve(one_of(8), replicas(1));
    rig.wait(20).cloud.terminate_instance_in_auto_scaling_group(InstanceId(0), true).unwrap();
    assert_eq!((rig.wait(600).times("task_placed"), rig.terminated(0)), (vec![], Some(20)));
}
