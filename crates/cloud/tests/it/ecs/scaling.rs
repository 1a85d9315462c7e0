//! The metric, its alarms, and what they do to a group.

use plimsoll_model::group::{
    InstanceReusePolicy, MixedInstancesPolicy, MixedLaunchTemplate, Override, PoolState, Process, WarmPool,
};

use super::*;

/// M, the metric and the desired capacity, once a service of `before` tasks has gone to `after`.
fn outcome(hosts: Hosts, per_instance: u32, before: u32, after: u32) -> (u32, u32, u32) {
    let mut rig = Rig::new(hosts);
    let web = rig.wait(59).serve(one_of(per_instance), packed(before));
    let metric = rig.wait(0).scale(web, after).wait(0).cloud.metric(PROVIDER).unwrap();
    (metric.needed, metric.reservation(), rig.wait(3600).desired())
}

/// `cpr-empty`
#[test]
fn an_empty_group_reports_100_and_stays_empty() {
    assert_eq!(outcome(Hosts::managed(0), 3, 0, 0), (0, 100, 0));
}

/// `cpr-from-zero` and `cpr-from-zero-max-one`
#[test]
fn an_empty_group_starts_two_instances_whatever_waits_unless_its_maximum_is_one() {
    for (max_size, tasks, size) in [(10, 1, 2), (10, 10, 2), (1, 1, 1)] {
        let mut rig = Rig::new(Hosts::managed(0).at_most(max_size));
        rig.run(one_of(1), tasks);
        assert_eq!((rig.wait(60).metrics(), rig.desired()), (vec![(0, 100), (60, 200)], size));
    }
}

/// `cpr-steady`, `cpr-scale-out`, `cpr-scale-in`, `cpr-workshop-spot` and `cpr-workshop-on-demand`
#[test]
fn the_metric_is_the_instances_needed_over_those_running() {
    assert_eq!(outcome(Hosts::managed(3), 3, 7, 7), (3, 100, 3));
    assert_eq!(outcome(Hosts::managed(3), 3, 7, 10), (4, 133, 4));
    assert_eq!(outcome(Hosts::managed(3), 3, 7, 4), (2, 66, 2));
    assert_eq!(outcome(Hosts::managed(2), 4, 6, 15), (4, 200, 4));
    assert_eq!(outcome(Hosts::managed(1), 4, 4, 7), (2, 200, 2));
}

/// `cpr-target-50`, `spare-90` and `spare-80`
#[test]
fn a_target_below_100_keeps_that_share_of_instances_empty() {
    assert_eq!(outcome(Hosts::managed(3).target(50), 1, 2, 2), (2, 66, 4));
    assert_eq!(outcome(Hosts::managed(9).target(90), 1, 9, 9), (9, 100, 10));
    assert_eq!(outcome(Hosts::managed(8).target(80), 1, 8, 8), (8, 100, 10));
}

#[test]
fn spreading_below_target_100_grows_toward_one_task_an_instance() {
    let mut rig = Rig::new(Hosts::managed(1).target(50));
    let web = rig.serve(one_of(16), replicas(1));
    (2..=5).for_each(|desired| _ = rig.wait(900).scale(web, desired));
    assert_eq!(sorted(rig.wait(900).loads()), [0, 0, 0, 0, 0, 1, 1, 1, 1, 1]);
}

/// `alarms-managed-100`
#[test]
fn one_datapoint_above_the_target_scales_out_and_fifteen_below_it_scale_in() {
    let mut rig = Rig::new(Hosts::managed(1));
    let web = rig.serve(one_of(1), packed(1));
    rig.wait(610).scale(web, 2).wait(3000).scale(web, 1).wait(3000);
    assert_eq!(rig.sizes(), [(660, 2), (3660 + 14 * 60, 1)]);
}

#[test]
fn one_datapoint_at_the_target_starts_the_fifteen_afresh() {
    let mut rig = Rig::new(Hosts::managed(1));
    let task = rig.wait(610).run(one_of(1), 1).tasks[0];
    rig.wait(60).cloud.exit_task(task);
    assert_eq!(rig.wait(1200).sizes(), [(720 + 14 * 60, 0)]);
}

#[test]
fn warm_up_holds_back_the_next_scale_out() {
    // The first two launch at 63 s.
    for (warm_up, second_step) in [(300, 420), (60, 180), (900, 1020)] {
        let mut rig = Rig::new(Hosts::managed(0).scaling(|scaling| scaling.instance_warmup_period = Seconds(warm_up)));
        rig.run(one_of(1), 7);
        assert_eq!(rig.wait(1500).sizes(), [(60, 2), (second_step, 7)]);
    }
}

#[test]
fn a_warm_up_shorter_than_the_boot_over_provisions() {
    let mut settings = steady();
    settings.assumptions.ec2.boot = Seconds(150);
    let peak = |warm_up| {
        let hosts = Hosts::managed(0).scaling(|scaling| scaling.instance_warmup_period = Seconds(warm_up));
        let mut rig = Rig::within(settings.clone(), [hosts]);
        rig.run(one_of(1), 2);
        rig.wait(600).desired()
    };
    assert_eq!(peak(300), 2);
    assert!(peak(0) > 2);
}

#[test]
fn step_sizes_bound_a_scale_out() {
    let steps = |least, most, tasks| {
        let hosts = Hosts::managed(1)
            .scaling(|scaling| (scaling.minimum_scaling_step_size, scaling.maximum_scaling_step_size) = (least, most));
        let mut rig = Rig::ready(hosts);
        rig.run(one_of(1), tasks);
        values(rig.wait(840).sizes())
    };
    assert_eq!(steps(1, 2, 6), [3, 5, 6]);
    assert_eq!(steps(4, 10, 2), [5]);
}

#[test]
fn scale_in_halves_the_group_each_minute_down_to_its_minimum_whatever_the_step_sizes() {
    let hosts = Hosts::managed(20).scaling(|scaling| scaling.maximum_scaling_step_size = 1);
    let mut rig = Rig::new(hosts.with(|hosts| hosts.group.min_size = 2));
    assert_eq!(rig.wait(3600).sizes(), [(900, 10), (960, 5), (1020, 3), (1080, 2)]);
}

#[test]
fn tasks_that_cannot_share_an_instance_ask_for_one_each() {
    let mut rig = Rig::ready(Hosts::managed(1));
    rig.run(TaskDefinition::sized("task".into(), Resources::new(64, 64), NetworkMode::Bridge, &[80]), 5);
    assert_eq!(values(rig.wait(300).sizes()), [5]);
}

#[test]
fn a_task_too_large_for_the_smallest_type_starts_nothing_though_another_would_hold_it() {
    let overrides =
        ["m5.2xlarge", "m5.large"].map(|name| Override { instance_type: Some(name.into()), ..Default::default() });
    let launch_template =
        MixedLaunchTemplate { launch_template_specification: "hosts".into(), overrides: overrides.into() };
    let policy = MixedInstancesPolicy { launch_template, instances_distribution: Default::default() };
    let mut rig = Rig::new(Hosts::managed(0).with(|hosts| {
        (hosts.group.launch_template, hosts.group.mixed_instances_policy) = (None, Some(policy));
    }));
    let task = rig.run(sized(4096, 512), 1).tasks[0];
    assert_eq!((rig.wait(1800).sizes(), rig.task(task).stop), (vec![], Some(Stop::TimedOut)));
}

#[test]
fn a_suspended_alarm_acts_once_it_is_resumed() {
    let mut rig = Rig::new(Hosts::managed(0));
    rig.cloud.suspend_processes(GROUP, &[Process::AlarmNotification]).unwrap();
    rig.run(one_of(1), 2);
    rig.wait(610).cloud.resume_processes(GROUP, &[]).unwrap();
    assert_eq!(rig.wait(600).sizes(), [(660, 2)]);
}

#[test]
fn a_higher_maximum_lets_waiting_tasks_have_their_instances() {
    let mut rig = Rig::new(Hosts::managed(0).at_most(1));
    rig.run(one_of(1), 3);
    rig.wait(610).cloud.amend_group(GROUP, |group| group.max_size = 5).unwrap();
    assert_eq!(rig.wait(600).loads(), [1, 1, 1]);
}

#[test]
fn only_termination_protection_keeps_scale_in_off_the_busy_instance() {
    let oldest_first =
        Hosts::managed(1).undrained().with(|h| h.group.termination_policies = vec!["OldestInstance".into()]);
    for (hosts, survivor, stop) in
        [(oldest_first.clone(), 0, None), (oldest_first.unprotected(), 1, Some(Stop::InstanceLost))]
    {
        let mut rig = Rig::new(hosts);
        let task = rig.run(one_of(1), 1).tasks[0];
        rig.wait(READY).resize(2).wait(930);
        assert_eq!((rig.live(), rig.task(task).stop), (vec![survivor], stop));
    }
}

#[test]
fn an_instance_with_only_a_daemon_is_empty() {
    let mut rig = Rig::new(Hosts::managed(1));
    let agent = rig.serve(one_of(8), daemon());
    assert_eq!(rig.wait(600).running(agent), 1);
    assert_eq!((rig.wait(600).live(), rig.running(agent)), (vec![], 0));
}

fn pooled(pool_state: PoolState, reuse_on_scale_in: bool) -> Hosts {
    let pool =
        WarmPool { pool_state, instance_reuse_policy: InstanceReusePolicy { reuse_on_scale_in }, ..Default::default() };
    Hosts::managed(0).at_most(2).agent(|agent| agent.warm_pools_check = true).with(|h| h.group.warm_pool = Some(pool))
}

#[test]
fn a_warm_instance_joins_the_cluster_only_as_it_leaves_the_pool_and_sooner_than_a_new_one() {
    let wait = |hosts| {
        let mut rig = Rig::ready(hosts);
        assert!(rig.times("instance_registered").is_empty());
        rig.run(one_of(1), 1);
        rig.wait(300).series("task_running", "waited_s")[0].1
    };
    // The alarm, the launch, the boot and the task's start.
    assert_eq!(wait(Hosts::managed(0)), 60 + 3 + 41 + 13);
    assert_eq!(wait(pooled(PoolState::Stopped, false)), 60 + 3 + 28 + 13);
    assert_eq!(wait(pooled(PoolState::Running, false)), 60 + 3 + 13);
}

#[test]
fn without_the_agents_check_a_task_lands_on_an_instance_that_is_about_to_be_stopped() {
    let mut rig = Rig::new(pooled(PoolState::Stopped, false).agent(|agent| agent.warm_pools_check = false));
    let task = rig.run(one_of(1), 1).tasks[0];
    assert_eq!(rig.wait(300).task(task).stop, Some(Stop::InstanceLost));
}

#[test]
fn an_instance_that_went_back_to_the_pool_takes_tasks_again() {
    for state in [PoolState::Stopped, PoolState::Running] {
        let mut rig = Rig::ready(pooled(state, true));
        for _ in 0..2 {
            let tasks = rig.run(one_of(1), 2).tasks;
            assert_eq!(rig.wait(300).loads(), [1, 1], "{state:?}");
            tasks.into_iter().for_each(|task| rig.cloud.exit_task(task));
            assert_eq!(rig.wait(3600).desired(), 0);
        }
    }
}

#[test]
fn an_idle_month_fires_no_timer() {
    let mut rig = Rig::new(Hosts::managed(0).across("abc"));
    rig.serve(one_of(8), daemon());
    let web = rig.serve(one_of(4), replicas(7));
    assert_eq!(rig.wait(7200).running(web), 7);
    assert_eq!(rig.cloud.next_timer(), None);
    rig.mark();
    assert_eq!(rig.wait(Seconds::MONTH.0).events, []);
}
