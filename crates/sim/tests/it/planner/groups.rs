//! Groups that a controller refuses, or cannot launch into directly.

use plimsoll_model::{Level, Purchase};
use plimsoll_sim::Policy;
use serde_json::json;

use super::{Stack, USER_DATA};

const JOBS: &str = "plimsoll: {types: [c5.large, m5.large]}\n\
                    workload: [{run: job, task: {cpu: 2048, memory: 512}, count: 4, lasts: 10m}]";

#[test]
fn a_group_that_could_not_be_taken_over_is_refused_with_the_reason() {
    let (stack, group) = (|| Stack::of("m5.large"), json!({"Ref": "Workers"}));
    let unmanaged = stack().provider("ManagedTerminationProtection", "DISABLED");
    let schedule = json!({"AutoScalingGroupName": group, "Recurrence": "0 8 * * *", "MinSize": 1});
    let refused = [
        (unmanaged.provider("ManagedScaling", json!({"Status": "DISABLED"})), "managed scaling off"),
        (stack().resource("WarmPool", json!({"AutoScalingGroupName": group, "MinSize": 1})), "warm pool"),
        (stack().resource("ScheduledAction", schedule), "scheduled actions"),
    ];
    for (stack, reason) in refused {
        stack.under(Policy::Ecs, JOBS);
        for policy in [Policy::Plimsoll, Policy::PlimsollAssist] {
            let error = stack.try_under(policy, JOBS).unwrap_err().0.remove(0);
            assert!(error.rule == Some(Policy::INAPPLICABLE) && error.message.contains(reason), "{error:?}");
        }
    }
}

#[test]
fn types_that_the_image_cannot_boot_are_not_bought() {
    let stack = Stack::of("m5.large");
    assert_eq!(stack.run(&JOBS.replace("c5.large", "c6g.large")).types_bought(), ["m5.large"; 4]);
    let errors = stack.try_under(Policy::Plimsoll, &JOBS.replace("c5.large, m5.large", "c6g.large")).unwrap_err();
    assert_eq!(errors.0[0].rule, Some(Policy::INAPPLICABLE));
}

#[test]
fn a_setting_out_of_range_is_an_error_at_its_line() {
    let errors = Stack::of("m5.large").try_under(Policy::Plimsoll, "plimsoll:\n  disruption_percent: 101").unwrap_err();
    assert_eq!((errors.0[0].level, errors.0[0].position.as_ref().unwrap().line), (Level::Unusable, 4));
}

#[test]
fn a_group_that_mixes_on_demand_and_spot_gets_the_chosen_type_and_keeps_its_split() {
    let record =
        Stack::of("m5.large").mixed(50, json!([{"InstanceType": "m5.large"}])).run(&JOBS.replace(", m5.large", ""));
    assert_eq!((record.types_bought(), record.left().count()), (vec!["c5.large"; 4], 0));
    assert_eq!(record.run.instances.iter().filter(|instance| instance.purchase == Purchase::Spot).count(), 2);
}

#[test]
fn a_mixed_group_that_cannot_launch_one_type_is_given_another() {
    let scenario = format!("faults: [{{kind: no_capacity, types: [c5.large]}}]\n{JOBS}");
    let record = Stack::of("m5.large").mixed(50, json!([{"InstanceType": "m5.large"}])).run(&scenario);
    assert_eq!((record.types_bought(), record.run.tasks.started), (vec!["m5.large"; 4], 4));
}

#[test]
fn a_mixed_group_completes_a_move_that_needs_two_types() {
    let record = Stack::of("m5.large").mixed(90, json!([{"InstanceType": "m5.large"}])).run(
        "duration: 3h\nplimsoll: {types: [c5.large, r5.large, m5.4xlarge]}\n\
         faults: [{kind: no_capacity, types: ['*.large'], lasts: 10m}]\nworkload:\n\
         - {service: web, task: {cpu: 2048, memory: 512}}\n- {service: cache, task: {cpu: 256, memory: 14000}}",
    );
    let mut bought = record.types_bought();
    bought.sort_unstable();
    assert_eq!((bought, record.left().count()), (vec!["c5.large", "m5.4xlarge", "r5.large"], 2));
}

#[test]
fn a_launch_configuration_allows_only_its_own_type_and_a_note_says_so() {
    let configuration =
        json!({"InstanceType": "m5.large", "ImageId": "ami-0123", "UserData": {"Fn::Base64": USER_DATA}});
    let stack = Stack::of("m5.large").without_template().resource("LaunchConfiguration", configuration);
    let record = stack.group("LaunchConfigurationName", json!({"Ref": "Extra"})).run(JOBS);
    assert_eq!((record.types_bought(), record.left().count()), (vec!["m5.large"; 4], 0));
    assert!(record.run.notes.iter().any(|note| note.message.contains("launch configuration")));
}

#[test]
fn a_template_that_asks_for_spot_is_not_said_to_be_a_launch_configuration() {
    let mut stack = Stack::of("m5.large");
    stack.0["Template"]["Properties"]["LaunchTemplateData"]["InstanceMarketOptions"] = json!({"MarketType": "spot"});
    let record = stack.run(JOBS);
    assert_eq!((record.types_bought(), record.left().count()), (vec!["m5.large"; 4], 0));
    assert!(record.run.notes.iter().any(|note| note.message.contains("asks for Spot")));
}

#[test]
fn the_instances_that_a_group_starts_with_are_not_bought_again() {
    let scenario = "duration: 1h\nworkload: [{service: web, task: {cpu: 2048, memory: 512}, desired: 3}]";
    assert_eq!(Stack::of("m5.large").group("DesiredCapacity", 3).run(scenario).run.instances.len(), 3);
}

#[test]
fn launches_go_on_after_a_group_is_changed_to_mix_on_demand_and_spot() {
    let record = Stack::of("m5.large").mixed(100, json!([{"InstanceType": "m5.large"}])).run(
        "workload:\n- {group: hosts, distribution: {5m: {on_demand_percentage_above_base_capacity: 50}}}\n\
         - {run: job, task: {cpu: 2048, memory: 512}, count: 2, at: 10m, lasts: 10m}",
    );
    assert_eq!((record.run.tasks.started, record.run.instances.len()), (2, 2));
}
