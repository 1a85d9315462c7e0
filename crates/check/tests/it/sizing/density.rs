//! Instances that hold fewer tasks than they could.

use plimsoll_check::Severity;

use super::*;

const STRANDS: &str = "memory-strands-a-slot";
const INTERFACES: &str = "interfaces-limit-density";
const SPREAD: &str = "spread-defeats-scale-in";
const HOURS: &str = "duration: 3h";

#[test]
fn a_t3_small_holds_three_tasks_of_512_mib_and_four_of_475() {
    let before = Shop { types: &["t3.small"], cpu: 128, memory: 512, ..SOUND };
    let finding = before.fires(STRANDS, ["Memory: 512", "memory = 512"], ["`Memory: 475`", "`memory = \"475\"`"]);
    assert_says(&finding, "t3.small holds 3 tasks of `Web`, not 4");
    assert_eq!(finding.severity, Severity::Warning);
    let after = Shop { memory: 475, ..before };
    after.is_silent(STRANDS);
    // One instance at $0.0208 an hour.
    assert_saves(&finding, "$15.18", &before.run(HOURS), &after.run(HOURS));
}

#[test]
fn a_slot_is_not_stranded_where_something_else_is_short_or_the_loss_is_slight() {
    Shop { cpu: 1024, memory: 2048, ..SOUND }.is_silent(STRANDS);
    Shop { cpu: 256, memory: 2048, mode: "awsvpc", ..SOUND }.is_silent(STRANDS);
    Shop { cpu: 128, memory: 512, ..SOUND }.is_silent(STRANDS);
    Shop { memory: 2048, desired: 1, ..SOUND }.is_silent(STRANDS);
    let one_in_eight = Shop { cpu: 128, memory: 1024, ..SOUND }.fires(STRANDS, ["1024"; 2], ["960"; 2]);
    assert_eq!((one_in_eight.severity, one_in_eight.monthly_cost), (Severity::Note, None));
}

#[test]
fn the_advised_memory_leaves_room_for_daemons() {
    let template = |memory| Shop { memory, ..SOUND }.yaml() + DAEMON;
    let checked = cloudformation(&template(2048));
    let finding = checked.fires(STRANDS, "2048");
    assert!(finding.help.contains("`Memory: 1745`"), "{finding:?}");
    assert_saves(finding, "$70.08", &simulate(&template(2048), HOURS), &simulate(&template(1745), HOURS));
}

#[test]
fn small_awsvpc_tasks_go_two_to_an_instance_until_trunking_is_on() {
    let shop = Shop { mode: "awsvpc", ..SOUND };
    let finding = shop.fires(INTERFACES, ["awsvpc"; 2], ["`NetworkMode: bridge`", "`network_mode = \"bridge\"`"]);
    assert_says(&finding, "interfaces for 2 tasks of `Web`, and would otherwise hold 4");
    assert_saves(&finding, "$210.24", &shop.run(HOURS), &shop.run("duration: 3h\neni_trunking: true"));
    let setting =
        "resource \"aws_ecs_account_setting_default\" \"it\" {\nname = \"awsvpcTrunking\"\nvalue = \"enabled\"\n}";
    terraform(&(shop.hcl() + setting)).is_silent(INTERFACES);
}

#[test]
fn interfaces_are_no_limit_for_large_tasks_few_tasks_or_managed_instances() {
    Shop { mode: "awsvpc", cpu: 1024, ..SOUND }.is_silent(INTERFACES);
    Shop { mode: "awsvpc", desired: 2, ..SOUND }.is_silent(INTERFACES);
    SOUND.is_silent(INTERFACES);
    cloudformation(&managed(SOUND)).is_silent(INTERFACES);
}

#[test]
fn trunking_is_not_advised_for_a_type_that_cannot_trunk() {
    Shop { mode: "awsvpc", types: &["t3.large"], ..SOUND }.fires(
        INTERFACES,
        ["awsvpc"; 2],
        ["which t3.large does not"; 2],
    );
}

#[test]
fn a_service_that_spreads_keeps_the_instances_of_its_peak() {
    let before = Shop { placement: ("spread", "instanceId"), desired: 8, ..SOUND };
    let changes = ["`Type: binpack`, `Field: cpu`", "`type = \"binpack\"`, `field = \"cpu\"`"];
    let finding = before.fires(SPREAD, ["instanceId", "ordered_placement_strategy"], changes);
    // Six instances more.
    assert_says(&finding, "8 tasks can keep 8 instances where 2 would do, for up to $420.48 a month more");
    let advised = "{Type: spread, Field: 'attribute:ecs.availability-zone'}, {Type: binpack, Field: cpu}";
    let after = before.edited("{Type: spread, Field: instanceId}", advised);
    cloudformation(&after).is_silent(SPREAD);
    let peak = "duration: 4h\nworkload: [{service: Web, desired: {0s: 32, 1h: 8}}]";
    assert_eq!((instances_left(&before.run(peak)), instances_left(&simulate(&after, peak))), (8, 2));
}

#[test]
fn a_spread_does_no_harm_after_a_binpack_in_a_fixed_group_or_to_tasks_that_fill_an_instance() {
    let spread = Shop { placement: ("spread", "host"), ..SOUND };
    cloudformation(&spread.edited("[{Type: spread", "[{Type: binpack, Field: cpu}, {Type: spread")).is_silent(SPREAD);
    Shop { sizes: (6, 6), ..spread }.is_silent(SPREAD);
    Shop { cpu: 2048, ..spread }.is_silent(SPREAD);
    Shop { desired: 1, ..spread }.is_silent(SPREAD);
}

#[test]
fn the_default_spread_is_noted_only_where_it_takes_spare_instances() {
    let unplaced =
        |target| Shop { target, ..SOUND }.edited("      PlacementStrategies: [{Type: binpack, Field: memory}]\n", "");
    let checked = cloudformation(&unplaced(80));
    let finding = checked.fires(SPREAD, "Web");
    assert_eq!(finding.severity, Severity::Note);
    // CloudFormation alone has the plural.
    assert!(finding.help.contains("`PlacementStrategies`"), "{}", finding.help);
    cloudformation(&unplaced(100)).is_silent(SPREAD);
}
