//! Stacks with Managed Instances providers, the policy that moves a stack to them, and reservations in a scenario.

use plimsoll_model::ecs::NetworkMode;
use plimsoll_model::{Architecture, Level, Purchase};
use plimsoll_sim::{BlockerKind, Policy, Run, simulate};

use crate::driver::{cluster, is_near, scenario_on, simulate_on};

const MANAGED: &str = r"
Resources:
  Cluster: {Type: AWS::ECS::Cluster}
  Hosts:
    Type: AWS::ECS::CapacityProvider
    Properties:
      ClusterName: !Ref Cluster
      ManagedInstancesProvider:
        InfrastructureRoleArn: arn:aws:iam::111122223333:role/infrastructure
        InstanceLaunchTemplate:
          Ec2InstanceProfileArn: arn:aws:iam::111122223333:instance-profile/hosts
          NetworkConfiguration: {Subnets: [subnet-01234567]}
          InstanceRequirements: {VCpuCount: {Min: 2}, MemoryMiB: {Min: 1}, AllowedInstanceTypes: [m5.large]}
";

/// An instance that is launched at 5 s is billed from 10 s.
const WEB: &str = "duration: 3610s\nworkload:\n  - {service: web, task: {cpu: 512, memory: 512}, desired: 1}\n";

fn moved(scenario: &str) -> Run {
    simulate(&scenario_on(&cluster(), scenario).unwrap(), Policy::ManagedInstances, &mut ()).unwrap()
}

#[test]
fn the_cost_has_the_fee_and_the_provider_has_its_instances_and_no_metric() {
    let run = simulate_on(MANAGED, WEB, &mut ()).unwrap();
    assert!(is_near(run.fee, 0.096 * 0.12) && is_near(run.cost, 0.096 * 1.12), "{}", run.cost);
    assert_eq!(run.instances[0].provider.as_ref(), Some(&run.providers[0].name));
    let rows = run.providers[0].timeline.iter().map(|row| (row.reservation, row.desired, row.instances, row.waiting));
    assert_eq!(Vec::from_iter(rows), [(None, 0, 0, 1), (None, 1, 0, 1), (None, 1, 1, 0)]);
}

#[test]
fn a_task_that_fits_no_type_is_explained_and_a_placement_strategy_gets_a_note() {
    let scenario = "workload: [{run: big, task: {cpu: 512, memory: 8192}, lasts: 1m, placement: [{type: random}]}]";
    let run = simulate_on(MANAGED, scenario, &mut ()).unwrap();
    assert_eq!(run.never_started[0].lacked, "it needs 8192 MiB, and m5.large registers 7680");
    assert!(run.instances.is_empty() && run.notes.iter().any(|note| note.message.contains("`big` are ignored")));
}

#[test]
fn the_policy_buys_the_given_types_or_else_general_purpose_ones_of_the_groups_architecture() {
    let given = moved(&format!("{WEB}plimsoll: {{types: ['c6a.*']}}"));
    assert!(is_near(given.cost, 0.0765 * 1.12), "{}", given.cost);
    let catalog = plimsoll_catalog::Catalog::for_region(&"us-east-1".into()).unwrap();
    let chosen = catalog.get(moved(WEB).instances[0].instance_type.as_str()).unwrap();
    assert!(chosen.family().starts_with('m') && chosen.architecture == Architecture::X86_64, "{}", chosen.name);
}

#[test]
fn the_policy_lists_what_would_block_the_move() {
    let run = moved(
        "duration: 1h
workload:
  - {service: web, task: {cpu: 128, memory: 128}, desired: 1, placement: [{type: random}]}
  - {service: logs, task: {cpu: 128, memory: 128}, daemon: true, launch_type: EC2}
  - {run: long, task: {cpu: 128, memory: 128, architecture: X86_64}, lasts: 15d}",
    );
    let expected = [
        ("web", BlockerKind::NetworkMode { mode: NetworkMode::Bridge }),
        ("web", BlockerKind::PlacementStrategy),
        ("web", BlockerKind::NoArchitecture),
        ("logs", BlockerKind::Daemon),
        ("long", BlockerKind::LongTask),
    ];
    assert_eq!(Vec::from_iter(run.blockers.iter().map(|it| (it.workload.as_str(), it.kind))), expected);
    assert_eq!(run.tasks.started, 2);
}

#[test]
fn the_policy_does_not_apply_to_a_task_that_outlives_every_instance() {
    let scenario =
        scenario_on(&cluster(), "workload: [{run: long, task: {cpu: 128, memory: 128}, lasts: 21d}]").unwrap();
    let errors = simulate(&scenario, Policy::ManagedInstances, &mut ()).unwrap_err();
    assert_eq!(errors.0[0].rule, Some(Policy::INAPPLICABLE));
}

#[test]
fn the_policy_does_not_apply_to_types_that_managed_instances_lacks() {
    let scenario = scenario_on(&cluster(), &format!("{WEB}plimsoll: {{types: ['t2.*']}}")).unwrap();
    let errors = simulate(&scenario, Policy::ManagedInstances, &mut ()).unwrap_err();
    assert_eq!(errors.0[0].rule, Some(Policy::INAPPLICABLE));
}

#[test]
fn a_scenarios_reservation_is_billed_used_or_not_and_a_wrong_one_is_located() {
    let reserving = |zone: &str| {
        let reservation = format!("{{instance_type: m5.large, availability_zone: {zone}, instance_count: 3}}");
        simulate_on(&cluster(), &format!("{WEB}capacity_reservations: [{reservation}]"), &mut ())
    };
    let run = reserving("us-east-1a").unwrap();
    assert!(is_near(run.cost, 3.0 * 0.096 * 3610.0 / 3600.0), "{}", run.cost);
    assert_eq!(run.instances[0].purchase, Purchase::Reserved);
    let error = &reserving("us-east-1z").unwrap_err().0[0];
    assert_eq!((error.level, error.position.as_ref().unwrap().line), (Level::Unusable, 5));
}
