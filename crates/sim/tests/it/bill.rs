//! Storage and discounts, on m5.large at $0.096 an hour. An instance is launched at 3 s and billed from 8 s.

use plimsoll_model::Level;
use plimsoll_sim::{Policy, Run, simulate};

use crate::driver::{is_near, scenario_on, simulate_on};

const GIB_HOUR: f64 = 0.08 / 730.0;

/// A group of two, with more keys for its launch template and more resources.
fn stack(template: &str, resources: &str) -> String {
    format!(
        "Resources:
  Template:
    Type: AWS::EC2::LaunchTemplate
    Properties: {{LaunchTemplateData: {{InstanceType: m5.large, {template}}}}}
  Workers:
    Type: AWS::AutoScaling::AutoScalingGroup
    Properties:
      MinSize: 0
      MaxSize: 5
      DesiredCapacity: 2
      AvailabilityZones: [us-east-1a]
      LaunchTemplate: {{LaunchTemplateId: !Ref Template, Version: '1'}}
  {resources}"
    )
}

fn run(template: &str, scenario: &str) -> Run {
    simulate_on(&stack(template, ""), scenario, &mut ()).unwrap()
}

fn hours(seconds: u32) -> f64 {
    f64::from(seconds) / 3600.0
}

#[test]
fn the_images_root_volume_is_billed_from_the_launch_and_listed_as_assumed() {
    let run = run("", "duration: 10h");
    let (instances, storage) = (2.0 * 0.096 * hours(35_992), 2.0 * 30.0 * GIB_HOUR * hours(35_997));
    assert!(is_near(run.cost, instances) && is_near(run.bill.storage, storage), "{:?}", run.bill);
    assert!(is_near(run.bill.list, instances + storage) && run.bill.billed == run.bill.list);
    assert!(run.notes.iter().any(|note| note.level == Level::Assumption && note.message.contains("30 GiB")));
}

#[test]
fn stopped_instances_of_a_warm_pool_pay_for_their_volumes() {
    let volume = "BlockDeviceMappings: [{DeviceName: /dev/xvda, Ebs: {VolumeSize: 500, VolumeType: gp2}}]";
    let pool = "Warm: {Type: AWS::AutoScaling::WarmPool, Properties: {AutoScalingGroupName: !Ref Workers}}";
    let run = simulate_on(&stack(volume, pool), "duration: 730h", &mut ()).unwrap();
    assert_eq!(run.instances.len(), 5);
    assert!((run.bill.storage.dollars() - 5.0 * 500.0 * 0.10).abs() < 0.01, "{:?}", run.bill);
    assert!((run.cost.dollars() - 2.0 * 730.0 * 0.096).abs() < 0.02);
    assert!(!run.notes.iter().any(|note| note.message.contains("30 GiB")));
}

#[test]
fn a_volume_that_is_not_deleted_outlasts_its_instance() {
    let volume = "BlockDeviceMappings: [{DeviceName: /dev/sdb, Ebs: {VolumeSize: 100, DeleteOnTermination: false}}]";
    let run =
        run(volume, "duration: 730h\npricing: {ebs: {gp2: 0.2}}\nworkload: [{group: Workers, desired: {73h: 0}}]");
    assert!((run.bill.storage.dollars() - 2.0 * (100.0 * 0.2 + 30.0 * 0.08 / 10.0)).abs() < 0.001, "{:?}", run.bill);
}

#[test]
fn a_savings_plan_covers_what_it_can_each_hour_and_the_discount_takes_from_the_rest() {
    // $0.072 at 25% off covers one instance. Two run in the first two hours, and for 21 s of the third; then none.
    let pricing = "{discount_percent: 10, ebs: {gp3: 0}, savings_plan: {usd_per_hour: 0.072, discount_percent: 25}}";
    let run = run("", &format!("duration: 4h\npricing: {pricing}\nworkload: [{{group: Workers, desired: {{2h: 0}}}}]"));
    let (list, tail) = (2.0 * 0.096 * hours(7221 - 8), 2.0 * 0.096 * hours(21));
    let (plan, covered) = (run.bill.savings_plan.unwrap(), 2.0 * 0.096 + tail);
    assert!(is_near(run.cost, list) && is_near(plan.covered, covered), "{:?}", run.bill);
    assert!(is_near(plan.unused, 2.0 * 0.072 - 0.75 * tail));
    assert!(is_near(run.bill.billed, 4.0 * 0.072 + 0.9 * (list - covered)));
}

#[test]
fn a_savings_plan_covers_neither_spot_nor_storage() {
    let scenario = "duration: 90m\npricing: {savings_plan: {usd_per_hour: 2, discount_percent: 30}}";
    let bill = run("InstanceMarketOptions: {MarketType: spot}", scenario).bill;
    assert!(is_near(bill.savings_plan.unwrap().unused, 3.0) && bill.list > bill.storage);
    assert!(is_near(bill.billed, 3.0 + bill.list.dollars()));
}

#[test]
fn impossible_terms_and_prices_are_refused_at_their_line() {
    let cases = [
        "discount_percent: 100",
        "discount_percent: -5",
        "savings_plan: {usd_per_hour: -1, discount_percent: 20}",
        "savings_plan: {usd_per_hour: 1, discount_percent: 120}",
        "savings_plan: {usd_per_hour: 1}",
        "ebs: {gp4: 0.1}",
        "fargate: {vcpu: -1}",
    ];
    for case in cases {
        let errors = simulate_on(&stack("", ""), &format!("pricing:\n  {case}"), &mut ()).unwrap_err();
        let error = &errors.0[0];
        assert_eq!((error.level, error.position.as_ref().unwrap().line), (Level::Unusable, 3), "{case}: {errors}");
    }
}

#[test]
fn a_savings_plan_covers_the_empty_slots_of_a_capacity_reservation() {
    let scenario = "duration: 3h\npricing: {savings_plan: {usd_per_hour: 1, discount_percent: 50}}\n\
                    capacity_reservations: [{instance_type: m5.large, availability_zone: us-east-1a, instance_count: 5}]";
    assert!(is_near(run("", scenario).bill.savings_plan.unwrap().covered, 5.0 * 3.0 * 0.096));
}

#[test]
fn the_policy_fargate_leaves_a_group_that_has_nothing_to_do_with_ecs() {
    let stack = stack("", "Main: {Type: AWS::ECS::Cluster}\n  Other: {Type: AWS::ECS::Cluster}");
    let scenario = scenario_on(
        &stack,
        "duration: 1h\nworkload: [{run: job, cluster: Main, task: {cpu: 256, memory: 512}, lasts: 1m}]",
    );
    let run = simulate(&scenario.unwrap(), Policy::Fargate, &mut ()).unwrap();
    assert!(is_near(run.cost - run.bill.fargate, 2.0 * 0.096 * hours(3592)) && run.tasks.started == 1);
}
