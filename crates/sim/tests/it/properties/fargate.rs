//! What must hold under the policy `fargate`, where there are no instances to check.

use std::collections::BTreeMap;

use plimsoll_model::Resources;
use plimsoll_sim::Policy;

use super::checks::{Verdict, require};
use super::world::{DURATION, Kind, World};
use crate::record::Record;

const UNBILLED_S: u64 = 20;
/// The launch quota holds up no task of these worlds for longer.
const LONGEST_THROTTLE_S: f64 = 30.0;

pub fn audit(world: &World, record: Option<&Record>) -> Verdict {
    let work = || world.workloads.iter().filter(|workload| workload.kind != Kind::Daemon);
    let is_too_much = |size: Resources| size.gpu > 0 || size.cpu > 16_384 || size.memory_mib > 122_880;
    if work().count() == 0 || work().any(|workload| is_too_much(workload.size)) {
        require!(record.is_none(), "it should not apply");
        return Ok(());
    }
    let record @ Record { run, .. } = record.ok_or("it should apply")?;
    require!(run.instances.is_empty() && run.tasks.never_started == 0, "it has instances, or leaves work undone");
    // A run under ecs takes far longer, so only some worlds get one.
    if world.scenario.seed.is_multiple_of(5) {
        require!(Some(run.floor) == world.run(Policy::Ecs)?.map(|ecs| ecs.run.floor), "its floor is not that of ecs");
    }

    let stops: BTreeMap<_, _> = record.lines("task_stopped").map(|line| (line.number("task"), line.time)).collect();
    let (mut most, mut slack) = (0.0, 0.0);
    for line in record.lines("fargate_task_launched") {
        let price = (line.number("cpu") as f64 * 0.04048 + line.number("memory_mib") as f64 * 0.004_445) / 1024.0;
        let end = stops.get(&line.number("task")).copied().unwrap_or(DURATION.0);
        most += price * end.checked_sub(line.time + UNBILLED_S).map_or(0, |seconds| seconds.max(60)) as f64 / 3600.0;
        slack += price * LONGEST_THROTTLE_S / 3600.0;
    }
    let least = if record.lines("fargate_task_launched").count() > 100 { most - slack } else { most };
    let cost = run.cost.dollars();
    require!((least - 1e-5..most + 1e-5).contains(&cost), "the tasks cost {most}, and the run {cost}");
    Ok(())
}
