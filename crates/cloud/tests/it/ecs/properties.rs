//! What holds whatever is done to a cluster.

use plimsoll_cloud::Extent;
use plimsoll_cloud::ecs::{ClusterId, Facet};
use proptest::prelude::{ProptestConfig, any, proptest};
use proptest::test_runner::RngSeed;

use super::*;
use crate::disk::Disk;

const SERVICES: u32 = 3;

fn cluster(seed: u64) -> Rig {
    let on_demand = Hosts::managed(0).named("od").across("abc").at_most(60);
    let spot = Hosts::managed(1).named("spot").across("ab").at_most(60).spot().unprotected();
    let mut rig = Rig::within(Settings { seed, ..Settings::default() }, [on_demand, spot]);
    let capacity_provider_strategy = strategy(&[("od", 1, 1), ("spot", 0, 2)]);
    rig.serve(one_of(4), Service { capacity_provider_strategy, ..replicas(3) });
    rig.serve(sized(700, 3000), Service { service_name: "packed".into(), ..packed(2) });
    let on_port = TaskDefinition::sized("task".into(), Resources::new(128, 128), NetworkMode::Bridge, &[80]);
    rig.serve(on_port, Service { service_name: "proxy".into(), ..bounded(2, 0, 100) });
    rig.serve(one_of(16), daemon());
    rig
}

/// A command that is refused changes nothing, which is as good a step as any.
fn act(rig: &mut Rig, (action, pick, pause): (u8, u32, u64)) {
    let service = ServiceId(pick % SERVICES);
    let tasks = Vec::from_iter(rig.cloud.tasks().filter(|(_, task)| task.stop.is_none()).map(|(id, _)| id));
    let (task, instance) = (tasks.get(pick as usize % tasks.len().max(1)), rig.live());
    let instance = instance.get(pick as usize % instance.len().max(1)).copied().map(InstanceId);
    match (action, task, instance) {
        (0 | 1, ..) => _ = rig.scale(service, pick / SERVICES % 10),
        (2, ..) => _ = rig.redeploy(ServiceId(pick % (SERVICES + 1))),
        (3, ..) => _ = rig.run(one_of(3), 1 + pick % 4),
        (4, Some(&task), _) => rig.cloud.exit_task(task),
        (5, Some(&task), _) => _ = rig.cloud.stop_task(task),
        (6, Some(&task), _) => _ = rig.cloud.update_task_protection(task, Some(Seconds::minutes(5))),
        (7, _, Some(instance)) => _ = rig.cloud.update_container_instance_state(instance, pick % 3 > 0),
        (8, _, Some(instance)) => _ = rig.cloud.terminate_instance_in_auto_scaling_group(instance, pick % 2 > 0),
        (9, ..) => _ = rig.inject(FaultKind::FailedInstance),
        _ => _ = rig.inject(FaultKind::SpotInterruption),
    }
    rig.wait(pause);
}

fn check_books(cloud: &Cloud) {
    for (id, host) in cloud.hosts() {
        let held = cloud.tasks().filter(|(_, task)| task.instance == Some(id) && task.state != TaskState::Stopped);
        assert_eq!(held.map(|(_, task)| task.size).sum::<Resources>() + host.free, host.registered);
    }
    for (id, provider) in cloud.providers() {
        let hosts = || cloud.hosts().map(|(_, host)| host).filter(|host| host.provider == Some(id));
        let waiting =
            cloud.tasks().filter(|(_, task)| task.provider == Some(id) && task.state == TaskState::Provisioning);
        assert_eq!(provider.waiting as usize, waiting.count());
        assert_eq!(provider.placed, hosts().map(|host| host.workers).sum::<u32>());
        assert_eq!(provider.busy as usize, hosts().filter(|host| host.workers > 0 && !host.is_leaving).count());
    }
}

/// Holds the listings and the deployments' counts against a scan.
fn check_listings(cloud: &Cloud) {
    for is_stopped in [false, true] {
        let listed = |facets| Vec::from_iter(cloud.list_tasks(ClusterId(0), is_stopped, facets, None));
        let scanned = |has: &dyn Fn(&Task) -> bool| {
            let found = cloud.tasks().filter(|(_, task)| task.stop.is_some() == is_stopped && has(task));
            Vec::from_iter(found.map(|(id, _)| id))
        };
        assert_eq!(listed(vec![]), scanned(&|_| true));
        let (web, host) = (ServiceId(0), InstanceId(1));
        let of_both = scanned(&|task| task.service == Some(web) && task.instance == Some(host));
        assert_eq!(listed(vec![Facet::Service(web), Facet::Instance(host)]), of_both);
    }
    let draining = cloud.hosts().filter(|(_, host)| host.drain.is_some()).map(|(id, _)| id);
    assert!(cloud.list_hosts(ClusterId(0), Some(true), None).eq(draining));
    for (_, service) in cloud.services() {
        let counts = service.deployments.iter().fold((0, 0), |sum, it| (sum.0 + it.tasks, sum.1 + it.running));
        assert_eq!(counts, (service.tasks.len() as u32, service.running()));
    }
}

fn steps() -> impl proptest::strategy::Strategy<Value = Vec<(u8, u32, u64)>> {
    proptest::collection::vec((0..11_u8, 0..1000_u32, proptest::sample::select(vec![0, 3, 20, 50, 130, 1000])), 1..40)
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 96, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn the_books_balance_and_every_service_recovers(seed in any::<u64>(), steps in steps()) {
        let mut rig = cluster(seed);
        for step in steps {
            act(&mut rig, step);
            check_books(&rig.cloud);
            check_listings(&rig.cloud);
        }
        let registered = Vec::from_iter(rig.cloud.hosts().map(|(id, _)| id.0));
        registered.into_iter().for_each(|instance| _ = rig.drain(instance, false));
        for (id, service) in rig.wait(4 * 3600).cloud.services().take(SERVICES as usize) {
            assert_eq!((service.running(), service.is_deploying()), (service.desired, false), "{id:?}");
        }
    }

    #[test]
    fn a_cloud_restored_from_its_changed_rows_gives_the_same_events(seed in any::<u64>(), before in steps(), after in steps()) {
        let mut rig = cluster(seed);
        let mut disk = Disk::of(&mut rig.cloud);
        for step in before {
            act(&mut rig, step);
            disk.write(&mut rig.cloud, Extent::Changed);
        }
        rig.mark();
        let mut restored = Rig { cloud: disk.restore(&rig.cloud), events: Vec::new() };
        for step in after {
            act(&mut rig, step);
            act(&mut restored, step);
        }
        assert_eq!(rig.wait(3600).events, restored.wait(3600).events);
    }
}

#[test]
fn the_rows_of_a_change_do_not_grow_with_the_cluster() {
    let bytes = |instances| {
        let mut rig = Rig::within(Settings::default(), [Hosts::fixed(instances)]);
        // Half of its tasks find no room.
        rig.serve(one_of(4), replicas(8 * instances));
        Disk::of(&mut rig.wait(READY).cloud);
        rig.cloud.exit_task(TaskId(0));
        let rows = rig.wait(60).cloud.take_rows(Extent::Changed).unwrap();
        assert!(rows.iter().any(|row| row.kind == "ecs.services"));
        rows.iter().flat_map(|row| &row.json).map(String::len).sum::<usize>()
    };
    let (few, many) = (bytes(10), bytes(100));
    assert!(many < few + few / 10, "{few} and {many}");
}
