use plimsoll_model::ecs::Preference;
use plimsoll_model::planner::{ConsolidationPolicy, KarpenterSettings};
use plimsoll_model::{Purchase, Resources, Seconds, Time};

use super::Karpenter;
use crate::testing::size;
use crate::{Action, Controller, Hold, InstanceKey, Kept, Snapshot, Status, ZoneId};

fn market() -> Snapshot {
    Snapshot::selling(&[
        ("c.small", size(2, 4), 0.08),
        ("m.small", size(2, 8), 0.10),
        ("m.medium", size(4, 16), 0.20),
        ("m.large", size(8, 32), 0.40),
        ("g.small", Resources { gpu: 1, ..size(2, 8) }, 0.09),
    ])
}

/// Plans at every tick before `end`, and tells what was done when.
fn run(karpenter: &mut Karpenter, snapshot: &mut Snapshot, end: u64) -> Vec<String> {
    let mut story = Vec::new();
    while snapshot.now < Time(end) {
        let plan = karpenter.plan(snapshot);
        for (action, reason) in &plan.actions {
            let text = match *action {
                Action::Launch { offer, zone, count } => {
                    format!("launch {count} {} in {}", snapshot[offer].instance_type, zone.0)
                }
                Action::Drain(key) => format!("drain {}", key.0),
                Action::Activate(key) => format!("activate {}", key.0),
                Action::Remove(key) => format!("remove {}", key.0),
                Action::Abandon(key) => format!("abandon {}", key.0),
                Action::Refrain => reason.to_string(),
            };
            story.push(format!("{}: {text}", snapshot.now.0));
        }
        snapshot.accept(&plan);
        snapshot.now = snapshot.now + Seconds(5);
    }
    story
}

fn story(snapshot: &mut Snapshot, end: u64) -> Vec<String> {
    run(&mut Karpenter::default(), snapshot, end)
}

fn queued(task: Resources, count: u32) -> Snapshot {
    let mut snapshot = market();
    let kind = snapshot.add_standalone(task);
    snapshot.queue(kind, count);
    snapshot
}

/// Two medium instances, each with one of a service's two tasks.
fn half_empty_pair() -> Snapshot {
    let mut snapshot = market();
    let web = snapshot.add_service(size(2, 8), 2, &[]);
    snapshot.add_instance("m.medium", 0, &[web]);
    snapshot.add_instance("m.medium", 0, &[web]);
    snapshot
}

/// A large instance with one small task.
fn oversized() -> Snapshot {
    let mut snapshot = market();
    let web = snapshot.add_service(size(1, 6), 1, &[]);
    snapshot.add_instance("m.large", 0, &[web]);
    snapshot
}

#[test]
fn a_task_gets_the_cheapest_type_without_a_gpu_and_is_bought_for_once() {
    assert_eq!(story(&mut queued(size(1, 6), 1), 60), ["0: launch 1 m.small in 0"]);
}

#[test]
fn a_node_grows_to_the_largest_type_whatever_it_costs() {
    // Five c.small would hold them for $0.40.
    assert_eq!(story(&mut queued(size(2, 4), 5), 5), ["0: launch 1 m.large in 0", "0: launch 1 c.small in 0"]);
}

#[test]
fn large_tasks_go_first_and_small_ones_join_the_node_with_fewest() {
    let mut snapshot = queued(size(1, 1), 4);
    let large = snapshot.add_standalone(size(6, 8));
    snapshot.queue(large, 2);
    assert_eq!(story(&mut snapshot, 5), ["0: launch 2 m.large in 0"]);
}

#[test]
fn the_cap_on_size_gives_way_only_to_a_task_that_needs_more() {
    let capped = || Karpenter::new(KarpenterSettings { max_vcpus: Some(2), ..KarpenterSettings::default() });
    assert_eq!(run(&mut capped(), &mut queued(size(2, 4), 5), 5), ["0: launch 5 c.small in 0"]);
    assert_eq!(run(&mut capped(), &mut queued(size(3, 4), 1), 5), ["0: launch 1 m.medium in 0"]);
}

#[test]
fn a_service_that_spreads_gets_an_instance_in_each_zone() {
    let mut snapshot = market();
    let web = snapshot.add_service(size(1, 1), 3, &[Preference::SpreadZones]);
    snapshot.queue(web, 3);
    assert_eq!(story(&mut snapshot, 60), [0, 1, 2].map(|zone| format!("0: launch 1 c.small in {zone}")));
}

#[test]
fn a_pool_that_failed_is_avoided_for_three_minutes() {
    for (now, zone) in [(175, 1), (180, 0)] {
        let mut snapshot = queued(size(1, 2), 1);
        snapshot.failures.insert((snapshot.offer_named("c.small"), ZoneId(0)), Time::ZERO);
        snapshot.now = Time(now);
        assert_eq!(story(&mut snapshot, now + 5), [format!("{now}: launch 1 c.small in {zone}")]);
    }
}

#[test]
fn what_cannot_be_bought_is_reported_once() {
    assert_eq!(story(&mut queued(size(9, 1), 1), 60).len(), 1);
    let mut snapshot = Snapshot { max_size: 1, ..queued(size(8, 1), 2) };
    let limit = "0: More instances are needed, but the group's maximum is 1.";
    assert_eq!(story(&mut snapshot, 60), ["0: launch 1 m.large in 0", limit]);
}

#[test]
fn an_instance_that_never_registers_is_replaced_after_fifteen_minutes() {
    let launch = "launch 1 c.small in 0";
    let expected = [format!("0: {launch}"), "900: remove 0".into(), format!("905: {launch}")];
    assert_eq!(story(&mut queued(size(1, 2), 1), 910), expected);
}

#[test]
fn a_spot_warning_buys_for_the_tasks_at_once() {
    let mut snapshot = oversized();
    snapshot.instances[0].has_warning = true;
    assert_eq!(story(&mut snapshot, 60), ["0: abandon 0", "0: launch 1 m.small in 0"]);
}

#[test]
fn empty_instances_go_after_validation_a_tenth_at_a_time_and_the_dearest_first() {
    let mut snapshot = market();
    (0..11).for_each(|at| _ = snapshot.add_instance(if at == 7 { "m.large" } else { "m.small" }, 0, &[]));
    assert_eq!(story(&mut snapshot, 60), ["15: remove 7", "15: remove 0", "40: remove 1"]);
}

#[test]
fn consolidate_after_and_the_minimum_size_keep_an_empty_instance() {
    let mut snapshot = market();
    snapshot.add_instance("m.small", 0, &[]);
    assert_eq!(story(&mut Snapshot { min_size: 1, ..snapshot.clone() }, 100), [""; 0]);
    let mut patient = Karpenter::new(KarpenterSettings { consolidate_after: Seconds(60), ..Default::default() });
    assert_eq!(patient.plan(&snapshot).wake_at, Some(Time(60)));
    assert_eq!(run(&mut patient, &mut snapshot, 100), ["75: remove 0"]);
}

#[test]
fn an_instance_that_gets_a_task_or_is_promised_one_stays() {
    let mut snapshot = queued(size(1, 1), 1);
    let key = snapshot.add_instance("m.small", 0, &[]);
    assert_eq!(story(&mut snapshot.clone(), 100), [""; 0]);

    let (kind, _) = snapshot.waiting.pop_first().unwrap();
    let mut karpenter = Karpenter::default();
    run(&mut karpenter, &mut snapshot, 10);
    snapshot.set_tasks(key, &[kind]);
    assert_eq!(run(&mut karpenter, &mut snapshot, 100), [""; 0]);
    assert_eq!(karpenter.why_kept(&snapshot, key), Some(Kept::Held { by: Hold::StandaloneTask }));
}

#[test]
fn an_instance_whose_tasks_fit_elsewhere_is_drained_and_then_removed() {
    let (mut karpenter, mut snapshot) = (Karpenter::default(), half_empty_pair());
    assert_eq!(run(&mut karpenter, &mut snapshot, 30), ["15: drain 0"]);
    let web = snapshot.instances[0].tasks[0].kind;
    snapshot.set_tasks(InstanceKey(1), &[web, web]);
    assert_eq!(run(&mut karpenter, &mut snapshot, 60), [""; 0], "the task has its replacement");
    snapshot.set_tasks(InstanceKey(0), &[]);
    assert_eq!(run(&mut karpenter, &mut snapshot, 100), ["60: remove 0"]);
}

#[test]
fn a_drain_that_sticks_is_undone_and_another_instance_is_tried() {
    // The other instance is promised to the stuck task until 930; then come the next round and its validation.
    assert_eq!(story(&mut half_empty_pair(), 1000), ["15: drain 0", "915: activate 0", "950: drain 1"]);
}

#[test]
fn a_replacement_is_ready_before_the_drain() {
    let (mut karpenter, mut snapshot) = (Karpenter::default(), oversized());
    assert_eq!(run(&mut karpenter, &mut snapshot, 80), ["15: launch 1 m.small in 0"]);
    snapshot.instances[1].status = Status::Active;
    assert_eq!(run(&mut karpenter, &mut snapshot, 200), ["80: drain 0"]);
}

#[test]
fn spot_is_deleted_but_not_replaced() {
    assert_eq!(story(&mut Snapshot { purchase: Purchase::Spot, ..oversized() }, 60), [""; 0]);
    assert_eq!(story(&mut Snapshot { purchase: Purchase::Spot, ..half_empty_pair() }, 60), ["15: drain 0"]);
}

#[test]
fn several_instances_go_in_one_move_as_far_as_the_budget_allows() {
    let mut snapshot = market();
    let web = snapshot.add_service(size(1, 1), 30, &[]);
    (0..30).for_each(|_| _ = snapshot.add_instance("c.small", 0, &[web]));
    assert_eq!(story(&mut snapshot, 60), ["15: drain 0", "15: drain 1", "15: drain 2"]);
}

#[test]
fn a_move_leaves_a_service_that_spreads_in_two_zones() {
    let mut snapshot = market();
    let web = snapshot.add_service(size(1, 1), 2, &[Preference::SpreadZones]);
    (0..2).for_each(|zone| _ = snapshot.add_instance("c.small", zone, &[web]));
    assert_eq!(story(&mut snapshot, 60), [""; 0]);
}

#[test]
fn the_policy_decides_whether_a_small_saving_is_worth_a_move() {
    // Going from m.small to c.small saves a fifth of the price and disrupts the whole fleet.
    let mut thrifty = market();
    let web = thrifty.add_service(size(1, 1), 1, &[]);
    thrifty.add_instance("m.small", 0, &[web]);
    let moves = |consolidation_policy, mut snapshot: Snapshot| {
        let settings = KarpenterSettings { consolidation_policy, ..KarpenterSettings::default() };
        run(&mut Karpenter::new(settings), &mut snapshot, 60).len()
    };
    assert_eq!(moves(ConsolidationPolicy::WhenEmptyOrUnderutilized, thrifty.clone()), 1);
    assert_eq!(moves(ConsolidationPolicy::Balanced, thrifty), 0);
    assert_eq!(moves(ConsolidationPolicy::Balanced, oversized()), 1);
    assert_eq!(moves(ConsolidationPolicy::WhenEmpty, oversized()), 0);
}
