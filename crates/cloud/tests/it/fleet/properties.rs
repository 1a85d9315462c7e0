//! Random groups under random commands and faults.

use plimsoll_cloud::Extent;
use plimsoll_model::group::{InstanceMaintenancePolicy, InstanceReusePolicy, Process, WarmPool};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::*;
use crate::disk::Disk;

const TYPES: [&str; 3] = ["m5.large", "c5.xlarge", "r5.2xlarge"];

#[derive(Clone, Debug)]
enum Step {
    Resize(u32),
    Mix(u32, u32),
    Zones(&'static str),
    Protect(usize, bool),
    Terminate(usize, bool),
    Suspend(Process),
    Fault(FaultKind, usize, &'static str),
    Wait(u64),
}

fn some_zones() -> impl Strategy<Value = &'static str> {
    prop::sample::select(&["a", "b", "ab", "bc", "abc"][..])
}

fn step() -> impl Strategy<Value = Step> {
    let kinds =
        vec![FaultKind::NoCapacity, FaultKind::PriceSpike, FaultKind::FailedInstance, FaultKind::SpotInterruption];
    prop_oneof![
        2 => (0..=30_u32).prop_map(Step::Resize),
        1 => (0..4_u32, 0..=4_u32).prop_map(|(base, quarters)| Step::Mix(base, 25 * quarters)),
        1 => some_zones().prop_map(Step::Zones),
        2 => (0..30_usize, any::<bool>()).prop_map(|(nth, is_on)| Step::Protect(nth, is_on)),
        1 => (0..30_usize, any::<bool>()).prop_map(|(nth, decrement)| Step::Terminate(nth, decrement)),
        1 => prop::sample::select(&Process::ALL[..]).prop_map(Step::Suspend),
        2 => (prop::sample::select(kinds), 0..3_usize, some_zones()).prop_map(|(kind, nth, at)| Step::Fault(kind, nth, at)),
        4 => (0..300_u64).prop_map(Step::Wait),
    ]
}

fn group() -> impl Strategy<Value = Group> {
    (any::<[bool; 7]>(), prop::array::uniform3(1..6_u32), 0..=30_u32).prop_map(|(flags, weights, desired)| {
        let [is_weighted, is_warm, reuse_on_scale_in, has_hooks, is_maintained, capacity_rebalance, is_protected] =
            flags;
        let overrides =
            if is_weighted { weighted(&Vec::from_iter(TYPES.into_iter().zip(weights))) } else { listed(&TYPES) };
        let pool = WarmPool { instance_reuse_policy: InstanceReusePolicy { reuse_on_scale_in }, ..WarmPool::default() };
        let warm_pool = (is_warm && !is_weighted).then_some(pool);
        let hooks = [hook("setup", Transition::Launching), hook("drain", Transition::Terminating)];
        let policy = InstanceMaintenancePolicy { min_healthy_percentage: Some(80), max_healthy_percentage: Some(110) };
        Group {
            max_size: 30,
            availability_zones: zones("ab"),
            lifecycle_hook_specification_list: hooks.into_iter().filter(|_| has_hooks).collect(),
            instance_maintenance_policy: is_maintained.then_some(policy),
            new_instances_protected_from_scale_in: is_protected,
            capacity_rebalance,
            warm_pool,
            ..mixed(desired, overrides, shares(1, if warm_pool.is_some() { 100 } else { 50 }))
        }
    })
}

/// A step that AWS would refuse, such as Spot beside a warm pool, is refused here too and changes nothing.
fn take(fleet: &mut Fleet, step: &Step) {
    let (cloud, id) = (&mut fleet.cloud, fleet.id);
    let member = |cloud: &Cloud, nth| cloud.group_members(id).nth(nth).unwrap_or(InstanceId(0));
    let _ = match *step {
        Step::Resize(desired) => cloud.set_desired_capacity(id, desired),
        Step::Mix(base, percentage) => cloud.amend_group(id, |group| {
            group.mixed_instances_policy.as_mut().unwrap().instances_distribution = shares(base, percentage);
        }),
        Step::Zones(letters) => cloud.amend_group(id, |group| group.availability_zones = zones(letters)),
        Step::Protect(nth, is_on) => cloud.set_instance_protection(id, &[member(cloud, nth)], is_on),
        Step::Terminate(nth, decrement) => {
            cloud.terminate_instance_in_auto_scaling_group(member(cloud, nth), decrement)
        }
        Step::Suspend(process) => cloud.suspend_processes(id, &[process]),
        Step::Fault(kind, nth, letters) => {
            let lasts = (kind != FaultKind::FailedInstance).then_some(Seconds(400));
            let factor = (kind == FaultKind::PriceSpike).then_some(20.0);
            cloud.inject_fault(Fault { lasts, factor, zones: zones(letters), ..fault(kind, &TYPES[nth..]) }).map(drop)
        }
        Step::Wait(seconds) => {
            fleet.wait(seconds);
            Ok(())
        }
    };
}

fn settings(spot_interruption_percent: u32) -> Settings {
    let mut settings = Settings::default();
    settings.assumptions.ec2.spot_interruption_percent = spot_interruption_percent;
    settings
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn once_trouble_ends_a_group_comes_to_rest_at_its_size_with_even_zones(
        group in group(),
        steps in prop::collection::vec(step(), 0..30),
    ) {
        let mut fleet = Fleet::within(cloud_with(CATALOG.clone(), settings(0)), group);
        steps.iter().for_each(|step| take(&mut fleet, step));
        fleet.amend(|group| (group.suspended_processes, group.new_instances_protected_from_scale_in) = (vec![], false));
        (0..fleet.cloud.group_members(fleet.id).count()).for_each(|nth| take(&mut fleet, &Step::Protect(nth, false)));
        fleet.wait(7200).events.clear();
        prop_assert_eq!(&fleet.wait(7200).events, &[]);

        let members = Vec::from_iter(fleet.cloud.live_instances().map(|(id, it)| (fleet.cloud.member(id).unwrap(), it)));
        let serving = Vec::from_iter(members.iter().filter(|(member, _)| member.lifecycle != Lifecycle::Warmed));
        prop_assert!(serving.iter().all(|(member, _)| member.lifecycle == Lifecycle::InService));
        let (spec, desired) = (&fleet.group().spec, fleet.group().desired);
        prop_assert!(serving.iter().all(|(_, instance)| spec.availability_zones.contains(&instance.zone)));
        let units: u32 = serving.iter().map(|(member, _)| member.weight()).sum();
        if spec.is_weighted() {
            // Each purchase option may overshoot by less than the largest weight.
            prop_assert!((desired..=desired + 8).contains(&units), "{units} for {desired}");
        } else {
            prop_assert_eq!(units, desired);
            let counts = spec.availability_zones.iter().map(|zone| serving.iter().filter(|(_, it)| it.zone == *zone).count());
            prop_assert!(counts.clone().max() <= counts.min().map(|fewest| fewest + 1));
        }
    }

    #[test]
    fn a_restored_cloud_goes_on_as_the_saved_one_does(
        group in group(),
        before in prop::collection::vec(step(), 0..12),
        after in prop::collection::vec(step(), 0..12),
    ) {
        let mut fleet = Fleet::within(cloud_with(CATALOG.clone(), settings(100_000)), group);
        let mut disk = Disk::of(&mut fleet.cloud);
        for step in before.iter().chain([&Step::Wait(0)]) {
            take(&mut fleet, step);
            disk.write(&mut fleet.cloud, Extent::Changed);
        }
        fleet.wait(0).events.clear();
        let mut restored = Fleet { cloud: disk.restore(&fleet.cloud), id: fleet.id, events: Vec::new() };
        for step in after.iter().chain([&Step::Wait(3600)]) {
            take(&mut fleet, step);
            take(&mut restored, step);
        }
        prop_assert_eq!(fleet.events, restored.events);
    }
}
