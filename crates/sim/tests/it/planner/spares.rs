//! Moves beside managed scaling with a target below 100, which buys an instance whenever a task lands on a spare.

use plimsoll_sim::Policy;
use serde_json::{Value, json};

use super::Stack;
use crate::properties::dice::Dice;
use crate::record::Record;

/// Growing a task at a time, it takes each new spare. From the second hour its 12 tasks need two of these instances.
fn scattered(more: &str) -> String {
    let steps: Vec<_> = (1..=12).map(|count| format!("{}m: {count}", (count - 1) * 8)).collect();
    format!(
        "plimsoll: {{minimum_age: 2h}}\nworkload:\n\
         - {{service: web, task: {{cpu: 1024, memory: 512}}, desired: {{{}}}, placement: [\
         {{type: spread, field: 'attribute:ecs.availability-zone'}}, {{type: spread, field: instanceId}}]}}\n{more}",
        steps.join(", ")
    )
}

fn stack(max_size: u32) -> Stack {
    Stack::of("m5.2xlarge").in_zones(2).target(80).group("MaxSize", max_size)
}

fn assist(stack: &Stack, scenario: &str) -> Record {
    stack.under(Policy::PlimsollAssist, scenario)
}

#[test]
fn a_scattered_service_is_gathered_and_no_move_makes_managed_scaling_buy() {
    let record = assist(&stack(200), &scattered("duration: 6h"));
    assert!(record.last("instance_launched").time < record.first("controller_drain").time);
    assert_eq!(record.reasons_kept().iter().filter(|&&reason| reason == "spare").count(), 1);
    assert_eq!(record.left().count(), 3);
    let [closed, reopened] = [("controller_drain", "closed_for_move"), ("controller_activate", "reopened")]
        .map(|(kind, reason)| record.because(kind, reason).len());
    assert!(closed > 0 && closed == reopened);
}

#[test]
fn a_group_that_is_full_at_its_maximum_shrinks_though_no_single_move_saves_anything() {
    let scenario = scattered("duration: 6h");
    assert_eq!(stack(10).under(Policy::Ecs, &scenario).left().filter(|it| it.tasks_at_end > 0).count(), 10);
    let record = assist(&stack(10), &scenario);
    assert_eq!(record.left().count(), 3);
    assert!(record.lines("controller_activate").all(|line| ["still_needed", "reopened"].contains(&line.reason())));
}

#[test]
fn tasks_that_wait_during_a_move_get_the_spares_at_the_next_tick() {
    let closed_s = assist(&stack(200), &scattered("duration: 3h")).first("controller_drain").time;
    let job = format!("- {{run: job, task: {{cpu: 8192, memory: 512}}, at: {}s, count: 2, lasts: 1h}}", closed_s + 11);
    let record = assist(&stack(200), &scattered(&format!("{job}\nduration: 3h")));
    let undone = record.first("controller_activate");
    assert_eq!((undone.reason(), undone.time), ("move_called_off", closed_s + 15));
    let placed = record.lines("task_placed").filter(|line| line.number("cpu") == 8192);
    assert_eq!(placed.map(|line| line.time).collect::<Vec<_>>(), [closed_s + 15; 2]);
}

#[test]
fn spares_stay_open_where_the_maximum_would_leave_too_little_if_nobody_opened_them_again() {
    // The tasks take an instance and a half, so with their margin three. A move would close three spares and one more.
    let scenario = "duration: 3h\nworkload:\n\
                    - {service: web, task: {cpu: 1024, memory: 512}, desired: {0s: 1, 10m: 2, 20m: 3},\n   \
                    placement: [{type: spread, field: instanceId}]}\n\
                    plimsoll: {minimum_age: 1h}";
    let left =
        |max_size: u32| assist(&Stack::of("m5.large").target(50).group("MaxSize", max_size), scenario).left().count();
    assert_eq!([6, 7].map(left), [6, 4]);
}

#[test]
fn no_zone_is_left_with_only_a_spare_that_zone_rebalancing_would_fill() {
    let scenario = "duration: 4h\nworkload: [{service: web, task: {cpu: 256, memory: 512}, desired: 9}]";
    let record = assist(&Stack::of("m5.2xlarge").in_zones(3).target(50), scenario);
    assert_eq!((record.run.tasks.moved, record.left().filter(|it| it.tasks_at_end > 0).count()), (0, 3));
}

#[test]
fn assist_is_cheaper_than_managed_scaling_that_never_rests() {
    let idle = "duration: 3h\nworkload: [{service: web, task: {cpu: 256, memory: 512}, desired: 0}]";
    let unplaceable = "duration: 3h\nworkload: [{service: web, task: {cpu: 256, memory: 512, architecture: arm64}}]";
    for scenario in [idle, unplaceable] {
        let [ecs, assist] = [Policy::Ecs, Policy::PlimsollAssist].map(|policy| stack(20).under(policy, scenario));
        assert!(assist.run.cost < ecs.run.cost, "{scenario}");
    }
}

/// A few services whose counts change in the first three hours of six.
fn varied(seed: u64) -> (Stack, String) {
    let mut dice = Dice::new(seed);
    let zones = json!({"type": "spread", "field": "attribute:ecs.availability-zone"});
    let (apart, packed) =
        (json!({"type": "spread", "field": "instanceId"}), json!({"type": "binpack", "field": "cpu"}));
    let placements = [json!([zones]), json!([zones, apart]), json!([zones, packed]), json!([packed])];
    let stack = Stack::of(dice.pick(&["m5.large", "m5.xlarge", "m5.4xlarge"]))
        .in_zones(dice.pick(&[1, 2, 3]))
        .target(dice.pick(&[50, 70, 80, 90, 100]))
        .group("MaxSize", dice.pick(&[12, 60]));
    let service = |nth| {
        let (placement, size) = (dice.pick(&placements), dice.pick(&[256, 512, 1024]));
        json!({
            "service": format!("s{nth}"),
            "task": {"cpu": size, "memory": 2 * size},
            "desired": {"0s": dice.within(2..=8), "1h": dice.within(4..=12), "3h": dice.within(2..=8)},
            "deploy": [format!("{}m", dice.within(30..=170))],
            "zone_rebalancing": placement[0] == zones && dice.chance(70),
            "placement": placement,
        })
    };
    (stack, format!("duration: 6h\nworkload: {}", Value::from_iter((0..2).map(service))))
}

/// ECS breaks ties at random, so two runs part ways by luck as well. One may be dearer by 1%.
#[test]
fn over_varied_services_assist_is_no_dearer_than_ecs_saves_a_tenth_in_all_and_comes_to_rest() {
    let (mut ecs_total, mut assist_total) = (0.0, 0.0);
    for seed in 0..30 {
        let (stack, scenario) = varied(seed);
        let [ecs, assist] = [Policy::Ecs, Policy::PlimsollAssist].map(|policy| stack.under(policy, &scenario));
        let [ecs_cost, assist_cost] = [&ecs, &assist].map(|record| record.run.cost.dollars());
        assert!(assist_cost <= ecs_cost * 1.01, "seed {seed}: ${assist_cost} against ${ecs_cost}");
        assert!(assist.lines("controller_drain").all(|line| line.time < 5 * 3600), "seed {seed}");
        (ecs_total, assist_total) = (ecs_total + ecs_cost, assist_total + assist_cost);
    }
    assert!(assist_total < 0.9 * ecs_total, "${assist_total} against ${ecs_total}");
}
