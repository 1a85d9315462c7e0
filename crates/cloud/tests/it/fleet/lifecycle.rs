use plimsoll_cloud::autoscaling::MANAGED_DRAINING_HOOK;
use plimsoll_cloud::ec2::InstanceState;
use plimsoll_model::group::{HookResult, InstanceReusePolicy, PoolState, WarmPool};

use super::*;

fn hooked(hook: LifecycleHook, are_answered: bool) -> Fleet {
    let mut settings = steady();
    settings.assumptions.auto_scaling.hooks_answered = are_answered;
    Fleet::within(
        cloud_with(CATALOG.clone(), settings),
        Group { lifecycle_hook_specification_list: vec![hook], ..plain(1) },
    )
}

#[test]
fn boots_vary_between_21_and_77_seconds_around_41() {
    let mut fleet = Fleet::within(cloud_with(CATALOG.clone(), Settings::default()), plain(1000));
    fleet.wait(600);
    let mut boots = Vec::from_iter(fleet.cloud.instances().map(|(_, it)| (it.boots_at - it.launched).0));
    boots.sort_unstable();
    assert_eq!((boots[0], boots[999]), (21, 77));
    assert!((39..=43).contains(&boots[500]), "{}", boots[500]);
}

#[test]
fn a_launch_reads_in_the_log_as_it_would_in_aws() {
    let mut fleet = Fleet::new(plain(1));
    let event = serde_json::to_value(&fleet.wait(0).events[1].1).unwrap();
    let fields = ["kind", "instance", "type", "zone", "purchase", "usd_per_hour"].map(|key| event[key].to_string());
    assert_eq!(
        fields.join(" "),
        r#""instance_launched" "i-00000000000000001" "m5.large" "us-east-1a" "on-demand" 0.096"#
    );
}

#[test]
fn a_launch_hook_holds_an_instance_until_it_is_answered_after_the_boot() {
    let mut fleet = hooked(hook("setup", Transition::Launching), true);
    assert_eq!(fleet.wait(60).state(0), Some(Lifecycle::PendingWait));
    assert_eq!(fleet.wait(60).times("instance_in_service"), [41 + 30]);
}

#[test]
fn an_unanswered_launch_hook_abandons_the_instance_for_another() {
    let mut fleet = hooked(hook("setup", Transition::Launching), false);
    assert_eq!(fleet.wait(4000).live(), [1]);
    assert_eq!(fleet.instance(0).terminated, Some(Time(5 + 3600)));
}

#[test]
fn a_heartbeat_restarts_the_timeout() {
    // `hook-heartbeat`
    let mut fleet = hooked(hook("drain", Transition::Terminating), false);
    fleet.wait(100).resize(0).wait(1800);
    fleet.cloud.record_lifecycle_action_heartbeat(fleet.id, "drain", InstanceId(0)).unwrap();
    assert_eq!(fleet.wait(9000).instance(0).terminated, Some(Time(100 + 5400)));
}

#[test]
fn heartbeats_cannot_hold_an_instance_beyond_a_hundred_timeouts() {
    let brief = LifecycleHook { heartbeat_timeout: Some(Seconds(30)), ..hook("drain", Transition::Terminating) };
    let mut fleet = hooked(brief, false);
    fleet.wait(100).resize(0);
    while fleet.wait(20).cloud.record_lifecycle_action_heartbeat(GroupId(0), "drain", InstanceId(0)).is_ok() {}
    assert_eq!(fleet.instance(0).terminated, Some(Time(100 + 3000)));
}

#[test]
fn every_termination_hook_must_continue_but_one_abandon_is_enough() {
    for (result, state) in [(HookResult::Continue, Some(Lifecycle::TerminatingWait)), (HookResult::Abandon, None)] {
        let mut fleet = hooked(hook("drain", Transition::Terminating), false);
        fleet.cloud.put_lifecycle_hook(fleet.id, hook("logs", Transition::Terminating)).unwrap();
        fleet.wait(100).resize(0).wait(10);
        fleet.cloud.complete_lifecycle_action(fleet.id, "drain", InstanceId(0), result).unwrap();
        assert_eq!(fleet.wait(10).state(0), state);
    }
}

#[test]
fn deleting_a_hook_lets_its_instances_go() {
    let mut fleet = hooked(hook("drain", Transition::Terminating), false);
    fleet.wait(100).resize(0).wait(10).cloud.delete_lifecycle_hook(GroupId(0), "drain").unwrap();
    assert_eq!(fleet.wait(10).instance(0).terminated, Some(Time(110)));
}

#[test]
fn the_assumed_answer_is_not_given_to_the_hook_of_ecs() {
    let mut fleet = hooked(hook(MANAGED_DRAINING_HOOK, Transition::Launching), true);
    assert_eq!(fleet.wait(3000).state(0), Some(Lifecycle::PendingWait));
}

fn warmed(desired: u32, max_size: u32, pool: WarmPool) -> Fleet {
    let mut fleet = Fleet::new(Group { max_size, warm_pool: Some(pool), ..plain(desired) });
    fleet.wait(600);
    fleet
}

#[test]
fn a_warm_pool_holds_what_is_prepared_beyond_the_desired_capacity() {
    for (case, desired, max, prepared, min_size, expected) in [
        ("warm-default", 6, 10, None, 0, 4),
        ("warm-prepared", 6, 20, Some(8), 0, 2),
        ("warm-prepared-large", 800, 1000, Some(900), 0, 100),
        ("warm-absolute", 7, 50, Some(10), 10, 10),
    ] {
        let fleet =
            warmed(desired, max, WarmPool { min_size, max_group_prepared_capacity: prepared, ..WarmPool::default() });
        assert_eq!(fleet.count(|instance| instance.state == InstanceState::Stopped), expected, "{case}");
        assert_eq!(fleet.group().in_service(), desired);
    }
}

#[test]
fn a_scale_out_starts_a_warm_instance_and_each_start_bills_a_minute_at_least() {
    let mut fleet = warmed(0, 1, WarmPool::default());
    assert_eq!(fleet.cost(0), 0.0016);
    assert_eq!(fleet.resize(1).wait(30).live(), [0]);
    assert_eq!(fleet.times("instance_booted"), [41, 600 + 28]);
    assert_eq!(fleet.cost(0), 0.0032);
}

#[test]
fn a_running_warm_pool_is_billed_and_serves_at_once() {
    let mut fleet = warmed(0, 1, WarmPool { pool_state: PoolState::Running, ..WarmPool::default() });
    assert_eq!(fleet.wait(3005).cost(0), 0.096);
    assert_eq!(fleet.resize(1).wait(0).state(0), Some(Lifecycle::InService));
}

#[test]
fn scale_in_returns_an_instance_to_the_pool_only_if_reuse_is_on() {
    for (reuse_on_scale_in, warm) in [(true, 0), (false, 1)] {
        let instance_reuse_policy = InstanceReusePolicy { reuse_on_scale_in };
        let mut fleet = warmed(1, 1, WarmPool { instance_reuse_policy, ..WarmPool::default() });
        assert_eq!(fleet.resize(0).wait(600).live(), [warm]);
        assert_eq!(fleet.state(warm), Some(Lifecycle::Warmed));
    }
}
