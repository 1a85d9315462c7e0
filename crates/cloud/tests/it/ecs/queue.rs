//! Tasks that wait in `PROVISIONING`.

use super::*;

#[test]
fn without_managed_scaling_a_task_fails_at_once_and_there_is_no_metric() {
    let mut rig = Rig::ready(Hosts::fixed(1));
    let started = rig.run(one_of(2), 3);
    assert_eq!((started.tasks.len(), started.failures), (2, vec![Lack::Cpu]));
    assert_eq!(rig.wait(3600).metrics(), []);
}

#[test]
fn each_task_waits_30_minutes_at_most() {
    let mut rig = Rig::new(Hosts::managed(0));
    rig.inject(FaultKind::NoCapacity).run(one_of(2), 1);
    let second = rig.wait(100).run(one_of(4), 1).tasks[0];
    assert_eq!(rig.wait(3000).times("task_stopped"), [1800, 1900]);
    assert_eq!((rig.task(second).stop, rig.by_provider()), (Some(Stop::TimedOut), vec![0]));
}

#[test]
fn a_service_tries_again_after_a_time_out_and_its_wait_counts_from_the_first_request() {
    let mut rig = Rig::new(Hosts::managed(0));
    rig.cloud.inject_fault(Fault { lasts: Some(Seconds(2000)), ..Fault::new(FaultKind::NoCapacity) }).unwrap();
    rig.serve(one_of(2), replicas(1));
    let [(at, waited)] = rig.wait(3000).series("task_running", "waited_s")[..] else { panic!() };
    assert_eq!((rig.times("task_queued"), waited), (vec![0, 1800], at));
}

#[test]
fn freed_room_goes_to_the_oldest_task_that_fits() {
    let mut rig = Rig::ready(Hosts::managed(1).at_most(1));
    let first = rig.run(one_of(2), 2).tasks[0];
    let waiting = [1, 2, 2].map(|share| rig.run(one_of(share), 1).tasks[0]);
    rig.wait(60).cloud.exit_task(first);
    assert_eq!(waiting.map(|task| rig.task(task).instance.is_some()), [false, true, false]);
}

#[test]
fn a_service_larger_than_the_queue_reaches_its_count_at_500_launches_a_minute_at_most() {
    let mut rig = Rig::new(Hosts::managed(0).of("m5.4xlarge"));
    let web = rig.serve(sized(256, 256), packed(1200));
    assert_eq!(rig.wait(30).by_provider(), [500]);
    assert_eq!(rig.wait(1800).running(web), 1200);

    let mut rig = Rig::ready(Hosts::fixed(20).of("m5.4xlarge"));
    let web = rig.serve(sized(256, 256), packed(1200));
    assert_eq!([30, 60, 60].map(|seconds| rig.wait(seconds).running(web)), [500, 1000, 1200]);
}

#[test]
fn a_service_that_shrinks_gives_up_its_waiting_tasks_first() {
    let mut rig = Rig::ready(Hosts::managed(1).at_most(1));
    let web = rig.serve(one_of(2), replicas(5));
    rig.wait(60).scale(web, 2).wait(60);
    assert_eq!((rig.by_provider(), rig.times("task_stopping")), (vec![2], vec![]));
}
