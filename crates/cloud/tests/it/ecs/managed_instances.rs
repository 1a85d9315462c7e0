//! Managed Instances providers, and their use of capacity reservations.

use plimsoll_cloud::ApiError;
use plimsoll_model::Purchase;
use plimsoll_model::ecs::{
    CapacityOption, ConstraintKind, ManagedInstancesProvider, PropagateTags, ReservationPreference, ReservationRequest,
    Tags,
};
use plimsoll_model::group::{CapacityReservation, MatchCriteria};
use plimsoll_model::requirements::{Bounds, Inclusion, InstanceRequirements};

use super::*;

const DAY: u64 = 86_400;

/// In one zone, with a scale-in delay of a minute. No `types` leaves the choice to ECS.
fn managed(types: &[&str]) -> ManagedInstancesProvider {
    let mut settings = ManagedInstancesProvider::default();
    settings.infrastructure_optimization.scale_in_after = Some(60);
    settings.instance_launch_template.network_configuration.zones = zones("a");
    settings.instance_launch_template.instance_requirements = (!types.is_empty()).then(|| InstanceRequirements {
        allowed_instance_types: types.iter().map(|&pattern| pattern.into()).collect(),
        burstable_performance: Some(Inclusion::Included),
        ..InstanceRequirements::new(Bounds::at_least(1), Bounds::at_least(1))
    });
    settings
}

fn create(settings: ManagedInstancesProvider) -> Result<Rig, ApiError> {
    let mut cloud = Cloud::new(CATALOG.clone(), steady());
    cloud.create_cluster(Cluster::default())?;
    let (cluster, managed_instances_provider) = (Some(CLUSTER.into()), Some(settings));
    let provider = CapacityProvider { name: "hosts".into(), cluster, managed_instances_provider, ..Default::default() };
    cloud.create_capacity_provider(provider)?;
    cloud.put_cluster_capacity_providers(&CLUSTER.into(), Vec::new(), Strategy::only("hosts".into()))?;
    Ok(Rig { cloud, events: Vec::new() })
}

fn rig_with(types: &[&str], change: impl FnOnce(&mut ManagedInstancesProvider)) -> Rig {
    let mut settings = managed(types);
    change(&mut settings);
    create(settings).unwrap()
}

fn rig(types: &[&str]) -> Rig {
    rig_with(types, |_| ())
}

fn task(cpu: u32, memory_mib: u32) -> TaskDefinition {
    TaskDefinition { network_mode: NetworkMode::Host, ..sized(cpu, memory_mib) }
}

fn fleet(rig: &Rig) -> Vec<&str> {
    rig.cloud.live_instances().map(|(_, instance)| instance.instance_type.as_str()).collect()
}

fn verdicts(rig: &Rig, kind: &str) -> Vec<u64> {
    let log = rig.log("managed_instances").into_iter();
    log.filter(|(_, event)| event["reason"]["type"] == kind).map(|(at, _)| at).collect()
}

#[test]
fn one_task_gets_one_instance_of_the_cheapest_type_that_registers_enough() {
    for (memory_mib, expected) in [(2048, "c6a.large"), (4096, "m6a.large"), (8192, "r6a.large")] {
        let mut rig = rig(&["c6a.*", "m6a.*", "r6a.*"]);
        rig.run(task(1024, memory_mib), 1);
        assert_eq!(fleet(rig.wait(READY)), [expected]);
        assert_eq!(rig.times("task_running"), [5 + 41 + 13]);
    }
}

#[test]
fn tasks_share_a_larger_instance_unless_smaller_ones_cost_less() {
    for (count, expected) in [(8, &["c6a.2xlarge"][..]), (10, &["c6a.2xlarge", "c6a.large"])] {
        let mut rig = rig(&["c6a.*"]);
        rig.run(task(1024, 1024), count);
        assert_eq!(fleet(rig.wait(READY)), expected);
    }
}

#[test]
fn a_task_takes_the_room_of_an_instance_that_is_still_booting() {
    let mut rig = rig(&["c6a.*"]);
    rig.run(task(512, 512), 1);
    rig.wait(20).run(task(1024, 512), 1);
    assert_eq!(rig.wait(READY).loads(), [2]);
}

#[test]
fn small_and_old_types_are_never_bought_and_the_default_is_general_purpose() {
    for types in ["t3.micro", "t4g.nano", "m6g.medium", "t2.large", "c4.large", "m4.*", "r4.*"] {
        let error = create(managed(&[types])).err().unwrap();
        assert_eq!((error.code, error.violations[0].rule), (ErrorCode::Client, "no-matching-instance-type"), "{types}");
    }
    assert!(create(managed(&["t3.small"])).is_ok());
    let default = rig(&[]);
    let types = &default.cloud.provider(PROVIDER).unwrap().fleet.as_ref().unwrap().types;
    assert!(types.iter().all(|name| name.as_str().starts_with('m')));
    assert!(["m5.large", "m7g.large"].iter().all(|&name| types.contains(&name.into())));
}

#[test]
fn zones_come_before_packing_and_strategies_are_ignored() {
    let mut rig = rig_with(&["c6a.*"], |it| it.instance_launch_template.network_configuration.zones = zones("abc"));
    rig.serve(task(128, 128), packed(6));
    assert_eq!(rig.wait(DAY).by_zone("abc"), [2, 2, 2]);
    assert_eq!(rig.times("instance_launched").len(), 3);
}

#[test]
fn constraints_and_host_ports_get_instances_of_their_own() {
    let constraint =
        |kind, expression: Option<&str>| PlacementConstraint { kind, expression: expression.map(Into::into) };
    let placement_constraints = vec![
        constraint(ConstraintKind::DistinctInstance, None),
        constraint(ConstraintKind::MemberOf, Some("attribute:ecs.instance-type == m6a.large")),
    ];
    let mut rig = rig(&["c6a.*", "m6a.*"]);
    rig.serve(task(128, 128), Service { placement_constraints, ..replicas(2) });
    rig.run(TaskDefinition::sized("port".into(), Resources::new(128, 128), NetworkMode::Host, &[80]), 3);
    let mut types = fleet(rig.wait(READY));
    types.sort_unstable();
    assert_eq!(types, ["c6a.large", "m6a.large", "m6a.large"]);
    assert_eq!(sorted(rig.loads()), [1, 2, 2]);
}

#[test]
fn trunking_is_on_bridge_mode_is_refused_and_the_ec2_launch_type_finds_no_room() {
    let mut rig = rig(&["c6a.large"]);
    rig.run(TaskDefinition { network_mode: NetworkMode::Awsvpc, ..sized(128, 128) }, 10);
    assert_eq!(rig.wait(READY).loads(), [10]);
    let bridged = rig.request(sized(128, 128), 1);
    assert_eq!(rig.cloud.run_task(&bridged).unwrap_err().code, ErrorCode::InvalidParameter);
    assert!(rig.cloud.run_task(&RunTask { launch_type: Some(LaunchType::Ec2), ..bridged }).unwrap().tasks.is_empty());
}

#[test]
fn nothing_is_bought_for_a_task_that_no_type_holds() {
    let mut rig = rig(&["c6a.large"]);
    let service = rig.serve(task(1024, 8192), replicas(1));
    assert!(rig.wait(READY).live().is_empty());
    assert_eq!(verdicts(&rig, "no_type_fits"), [5]);
    assert!(
        rig.cloud.service_misfit(service, &[]).unwrap().to_string().starts_with("it needs 8192 MiB, and c6a.large")
    );
}

#[test]
fn an_idle_instance_goes_after_the_delay_and_a_new_task_starts_that_again() {
    for (delay, expected) in [(None, Some(300)), (Some(0), Some(0)), (Some(3600), Some(3600)), (Some(-1), None)] {
        let mut rig = rig_with(&["c6a.*"], |it| it.infrastructure_optimization.scale_in_after = delay);
        let only = rig.run(task(128, 128), 1).tasks[0];
        rig.wait(READY).cloud.exit_task(only);
        assert_eq!(rig.wait(DAY).terminated(0), expected.map(|delay| READY + delay));
    }
    let mut rig = rig(&["c6a.*"]);
    let first = rig.run(task(128, 128), 1).tasks[0];
    rig.wait(READY).cloud.exit_task(first);
    let second = rig.wait(30).run(task(128, 128), 1).tasks[0];
    rig.wait(20).cloud.exit_task(second);
    assert_eq!(rig.wait(READY).terminated(0), Some(READY + 50 + 60));
}

/// A c6a.2xlarge, on which one of eight tasks is about to be left.
fn shrinking(delay: i32) -> (Rig, ServiceId) {
    let mut rig = rig_with(&["c6a.*"], |it| it.infrastructure_optimization.scale_in_after = Some(delay));
    let service = rig.serve(task(1024, 1024), replicas(8));
    assert_eq!(fleet(rig.wait(READY)), ["c6a.2xlarge"]);
    rig.scale(service, 1).wait(0);
    (rig, service)
}

#[test]
fn an_under_used_instance_is_replaced_by_a_smaller_one_that_starts_first() {
    let (mut rig, service) = shrinking(60);
    for _ in 0..READY {
        assert!(rig.wait(1).running(service) >= 1);
    }
    assert_eq!(fleet(&rig), ["c6a.large"]);
    assert_eq!(rig.times("instance_draining"), rig.times("instance_registered")[1..]);
    assert_eq!(rig.wait(DAY).live(), [1]);
}

#[test]
fn a_standalone_task_a_protected_one_or_a_delay_of_minus_one_prevents_consolidation() {
    let (mut standalone, _) = shrinking(60);
    standalone.wait(10).run(task(128, 128), 1);
    let (mut protected, service) = shrinking(60);
    protected.cloud.update_task_protection(protected.tasks_of(service)[0], Some(Seconds::hours(2))).unwrap();
    for rig in [&mut standalone, &mut protected, &mut shrinking(-1).0] {
        assert_eq!(fleet(rig.wait(3600)), ["c6a.2xlarge"]);
    }
    assert_eq!(fleet(protected.wait(DAY)), ["c6a.large"]);
}

/// `mi-consolidation-benchmark`: from 42% of the CPU to 91%. c7g stands in for c9g, which has the same shape. Its tasks'
/// 1.94 GiB are scaled to what the catalog's types register.
#[test]
fn instances_are_consolidated_together_to_about_the_use_that_aws_measured() {
    let mut rig = rig(&["c7g.4xlarge", "c7g.8xlarge"]);
    let named = |name: &str, desired| Service { service_name: name.into(), ..replicas(desired) };
    let (kept, dropped) =
        (rig.serve(task(1024, 1848), named("kept", 0)), rig.serve(task(1024, 1848), named("dropped", 0)));
    for step in 1..=19 {
        rig.scale(kept, step * 261 / 19).scale(dropped, step * 32 - step * 261 / 19).wait(120);
    }
    let cpu_percent =
        |rig: &Rig| 261 * 1024 * 100 / rig.cloud.hosts().map(|(_, host)| host.registered.cpu).sum::<u32>();
    assert_eq!((rig.live().len(), cpu_percent(&rig)), (19, 42));
    rig.scale(dropped, 0).wait(3600);
    assert_eq!(rig.running(kept), 261);
    assert!(rig.live().len() <= 13 && cpu_percent(&rig) >= 91, "{:?}", fleet(&rig));
}

/// `mi-lifetime`
#[test]
fn an_instance_drains_on_day_14_and_goes_on_day_21_with_whatever_still_runs() {
    let mut rig = rig(&["c6a.large"]);
    rig.run(task(128, 128), 1);
    let service = rig.serve(task(128, 128), replicas(1));
    assert_eq!(rig.wait(22 * DAY).times("instance_draining"), [5 + 14 * DAY]);
    assert_eq!(rig.times("instance_deregistered"), [5 + 21 * DAY]);
    assert_eq!((rig.running(service), rig.loads()), (1, vec![1]));
}

/// `mi-repair-small`, and the 20% of a larger provider.
#[test]
fn repair_drains_one_of_eight_instances_at_a_time_and_three_of_fifteen() {
    for (size, budget) in [(8, 1), (15, 3)] {
        let mut rig = rig(&["c6a.large"]);
        let service = rig.serve(task(2048, 128), replicas(size));
        let fault = Fault { count: Some(size), ..Fault::new(FaultKind::ImpairedInstance) };
        rig.wait(READY).cloud.inject_fault(fault).unwrap();
        let draining = |rig: &Rig| rig.cloud.hosts().filter(|(_, host)| host.drain.is_some()).count();
        assert_eq!((0..3600).map(|_| draining(rig.wait(1))).max(), Some(budget));
        assert_eq!((rig.live(), rig.running(service)), (Vec::from_iter(size..2 * size), size));
    }
    let mut rig = rig_with(&["c6a.large"], |it| it.auto_repair_configuration.actions_status = Some(Switch::Disabled));
    rig.serve(task(2048, 128), replicas(1));
    assert_eq!(rig.wait(READY).inject(FaultKind::ImpairedInstance).wait(DAY).live(), [0]);
    assert_eq!(verdicts(&rig, "repair_disabled"), [READY]);
}

#[test]
fn spot_drains_on_its_notice_and_is_tried_every_five_minutes_with_no_fallback() {
    let mut rig = rig_with(&["c6a.*"], |it| it.instance_launch_template.capacity_option_type = CapacityOption::Spot);
    let service = rig.serve(task(128, 128), replicas(1));
    let fault = Fault { lasts: Some(Seconds(700)), ..Fault::new(FaultKind::SpotInterruption) };
    rig.wait(READY).cloud.inject_fault(fault).unwrap();
    assert_eq!((rig.wait(3600).times("instance_draining"), rig.terminated(0)), (vec![READY], Some(READY + 120)));
    assert_eq!(verdicts(&rig, "launch_failed"), [605, 905, 1205]);
    assert_eq!((rig.times("instance_launched"), rig.running(service)), (vec![5, 1505], 1));
    assert!(rig.cloud.instances().all(|(_, instance)| instance.purchase == Purchase::Spot));
}

/// `mi-fee-c6a-2xlarge` and `mi-fee-g6`
#[test]
fn the_fee_is_a_share_of_the_on_demand_price_for_at_least_a_minute() {
    let mut rig = rig(&["c6a.2xlarge"]);
    rig.run(task(128, 128), 1);
    let mut fee_after = |seconds| rig.wait(seconds).cloud.instance_fee(InstanceId(0)).dollars();
    assert!((fee_after(11) * 60.0 - 0.037).abs() < 0.0005);
    assert!((fee_after(3599) - 0.037).abs() < 0.0005);
    for kind in ["g6.xlarge", "g6e.xlarge"].map(|name| CATALOG.get(name).unwrap()) {
        let share = rig.cloud.fee_rate(kind).unwrap().dollars() / kind.on_demand_rate().unwrap().dollars();
        assert!((share - 0.078).abs() < 1e-6);
    }
}

#[test]
fn tags_reach_new_instances_only_if_they_propagate() {
    for (propagate_tags, expected) in [(Some(PropagateTags::CapacityProvider), Some("blue")), (None, None)] {
        let mut rig = rig_with(&["c6a.large"], |it| it.propagate_tags = propagate_tags);
        rig.run(task(2048, 128), 1);
        rig.wait(READY).cloud.tag_capacity_provider(PROVIDER, Tags([("team".into(), "blue".into())].into())).unwrap();
        rig.run(task(2048, 128), 1);
        let cloud = &rig.wait(READY).cloud;
        let tag = |at, key: &str| cloud.managed_instance(InstanceId(at)).unwrap().tags.0.get(key).map(String::as_str);
        assert_eq!([tag(0, "team"), tag(1, "team"), tag(0, "aws:ecs:clusterName")], [None, expected, Some(CLUSTER)]);
    }
}

#[test]
fn the_three_preferences_use_reservations_only_first_or_never() {
    use Purchase::{OnDemand, Reserved};
    let cases = [
        (ReservationPreference::ReservationsOnly, vec![Reserved, Reserved]),
        (ReservationPreference::ReservationsFirst, vec![Reserved, Reserved, OnDemand]),
        (ReservationPreference::ReservationsExcluded, vec![OnDemand; 3]),
    ];
    for (preference, expected) in cases {
        let mut rig = rig_with(&["c6a.large", "m6a.large"], |it| {
            let reservation_group_arn = Some("arn:aws:resource-groups:us-east-1:111122223333:group/ours".into());
            let request = ReservationRequest { reservation_group_arn, reservation_preference: Some(preference) };
            it.instance_launch_template.capacity_option_type = CapacityOption::Reserved;
            it.instance_launch_template.capacity_reservations = Some(request);
        });
        let reservation = CapacityReservation {
            resource_group: Some("ours".into()),
            instance_match_criteria: MatchCriteria::Targeted,
            ..CapacityReservation::new("m6a.large".into(), "us-east-1a".into(), 2)
        };
        rig.cloud.create_capacity_reservation(reservation).unwrap();
        rig.run(task(2048, 128), 3);
        assert_eq!(Vec::from_iter(rig.wait(READY).cloud.instances().map(|(_, one)| one.purchase)), expected);
    }
}

#[test]
fn a_saved_cloud_goes_on_as_the_original_does_in_the_middle_of_a_consolidation() {
    let (mut rig, _) = shrinking(60);
    assert_eq!(rig.wait(130).live(), [0, 1]);
    let mut copy = Rig { cloud: crate::disk::Disk::of(&mut rig.cloud).restore(&rig.cloud), events: Vec::new() };
    rig.mark();
    assert_eq!(copy.wait(READY).events, rig.wait(READY).events);
    assert_eq!(copy.live(), [1]);
}
