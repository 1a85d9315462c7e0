//! A check means little unless the worlds reach what it is about.

use std::collections::BTreeSet;

use plimsoll_model::Purchase;
use plimsoll_sim::Policy;

use super::SEEDS;
use super::stays::Stay;
use super::world::{Protection, World};
use crate::record::Record;

/// Kinds of event, some with their reason, and then the traits of placed tasks.
const WANTED: &str = "
    task_placed:standalone task_placed:daemon task_placed:growth task_placed:deployment task_placed:move
    task_placed:recovery task_placed:rebalance task_queued queue_full placement_failed deployment_completed
    task_stopped:exited task_stopped:scale_in task_stopped:drained task_stopped:timed_out
    task_stopped:spot_interruption task_stopped:instance_lost instance_draining:requested
    instance_draining:terminating instance_draining:spot_notice managed_scaling:scale_out managed_scaling:scale_in
    instance_terminating:scale_in instance_left_warm_pool launch_failed
    port awsvpc gpu distinct zone spot protected hooked no_provider";

fn traits(world: &World, Stay { workload, instance, .. }: &Stay) -> impl Iterator<Item = String> {
    let index = world.hosts.iter().position(|hosts| instance.group == Some(hosts.name.as_str().into())).unwrap();
    let traits = [
        ("port", workload.host_port.is_some()),
        ("awsvpc", workload.size.interfaces > 0),
        ("gpu", workload.size.gpu > 0),
        ("distinct", workload.is_distinct),
        ("zone", workload.zone.is_some()),
        ("spot", instance.purchase == Purchase::Spot),
        ("protected", world.hosts[index].protection == Protection::Busy),
        ("hooked", !world.scenario.stack.groups[index].lifecycle_hook_specification_list.is_empty()),
        ("no_provider", workload.providers.is_empty()),
    ];
    traits.into_iter().filter(|(_, holds)| *holds).map(|(name, _)| name.to_owned())
}

#[test]
fn the_default_worlds_reach_every_feature() {
    let mut missing: BTreeSet<_> = WANTED.split_whitespace().collect();
    for world in SEEDS.map(World::generate) {
        let record = Record::of(&world.scenario, Policy::Ecs).unwrap();
        let events = record.log.iter().flat_map(|line| {
            let (kind, reason) = (line.text("kind"), line.event["reason"]["type"].as_str());
            [kind.to_owned(), format!("{kind}:{}", reason.unwrap_or(line.text("reason")))]
        });
        let stays = record.stays(&world).unwrap();
        let tasks = stays.iter().filter(|stay| !stay.is_daemon()).flat_map(|stay| traits(&world, stay));
        for reached in events.chain(tasks) {
            missing.remove(reached.as_str());
        }
        if missing.is_empty() {
            return;
        }
    }
    panic!("no world reaches {missing:?}");
}
