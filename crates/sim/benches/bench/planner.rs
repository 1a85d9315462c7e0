//! How quickly the planner decides.

use std::collections::BTreeMap;
use std::path::Path;

use plimsoll_catalog::Catalog;
use plimsoll_input::trace;
use plimsoll_model::planner::PlannerSettings;
use plimsoll_model::{Purchase, Resources, Time};
use plimsoll_planner::{Action, Controller, Karpenter, Kind, KindId, Mode, Offer, Planner, Snapshot, Waiting};
use plimsoll_sim::{Policy, simulate};

use crate::Result;
use crate::measure::quickest;
use crate::target::Target;
use crate::workload::Workload;

const BATCH_TRACE: &str = "google-2011-batch";
const ZONES: usize = 3;

pub fn speed(shared: &Path) -> Result<Vec<Target>> {
    let mut targets = Vec::new();
    println!("### Speed of the planner\n");
    println!("| CPU time | `ecs` | `plimsoll` | `karpenter-style` |\n| --- | ---: | ---: | ---: |");
    for name in ["batch", "services", "gpu", "hpc"] {
        let workload = Workload::new(shared, name)?;
        let time = |policy| quickest(|| Ok(simulate(&workload.scenario, policy, &mut ())?));
        let [ecs, plimsoll, karpenter] = [time(Policy::Ecs)?, time(Policy::Plimsoll)?, time(Policy::KarpenterStyle)?];
        println!("| A run of {workload} | {ecs:.2} s | {plimsoll:.2} s | {karpenter:.2} s |");
        targets.push(Target::at_most(&workload, "CPU time of a run / `ecs`", plimsoll / ecs, 10.0));
    }
    let decide = |tasks: usize| -> Result<[f64; 2]> {
        let snapshot = waiting(shared, tasks)?;
        let plimsoll = decision(&snapshot, || Planner::new(Mode::Own, PlannerSettings::default()))?;
        let karpenter = decision(&snapshot, Karpenter::default)?;
        println!("| A decision for {tasks} tasks | | {:.2} ms | {:.2} ms |", plimsoll * 1e3, karpenter * 1e3);
        Ok([plimsoll, karpenter])
    };
    let ([few, _], [many, karpenter]) = (decide(2000)?, decide(20_000)?);
    println!();
    targets.push(Target::at_most("20,000 tasks", "CPU time of a decision / for 2,000", many / few, 15.0));
    targets.push(Target::at_most("20,000 tasks", "CPU time of a decision / `karpenter-style`", many / karpenter, 1.0));
    Ok(targets)
}

/// The CPU seconds that a new controller takes over its first plan.
fn decision<C: Controller>(snapshot: &Snapshot, new: impl Fn() -> C) -> Result<f64> {
    let plan = new().plan(snapshot);
    let launched = plan.actions.iter().map(|(action, _)| match *action {
        Action::Launch { offer, count, .. } => u64::from(snapshot[offer].room.cpu) * u64::from(count),
        _ => 0,
    });
    let needed = snapshot.waiting.iter().map(|(&kind, it)| u64::from(snapshot[kind].size.cpu) * u64::from(it.count));
    if launched.sum::<u64>() < needed.sum() {
        return Err("a plan that does not buy for every task cannot be timed against one that does".into());
    }
    quickest(|| Ok(new().plan(snapshot)))
}

/// An empty group, with the first tasks of `batch` waiting for it.
fn waiting(shared: &Path, tasks: usize) -> Result<Snapshot> {
    let sizes = first_tasks(shared, BATCH_TRACE, tasks)?;
    let queued = |(kind, &count)| (KindId(kind), Waiting { count, since: Time::ZERO });
    let zones = (0..ZONES).map(|zone| format!("zone-{zone}").as_str().into()).collect();
    Ok(Snapshot {
        max_size: tasks as u32,
        kinds: sizes.keys().map(|&size| Kind { size, ..Kind::default() }).collect(),
        waiting: sizes.values().enumerate().map(queued).collect(),
        ..Snapshot::empty(Time::ZERO, Purchase::OnDemand, zones, offers(shared)?)
    })
}

/// The types that `batch` allows.
fn offers(shared: &Path) -> Result<Vec<Offer>> {
    let scenario = Workload::new(shared, "batch")?.scenario;
    let catalog = Catalog::for_region(&scenario.stack.region).map_err(|error| error.to_string())?;
    let allowed = catalog.select_named(&scenario.types).map_err(|error| error.to_string())?;
    let offers = allowed.types().iter().map(|kind| Offer {
        instance_type: kind.name.clone(),
        room: kind.registers(false),
        rates: vec![kind.on_demand_rate(); ZONES],
    });
    Ok(offers.collect())
}

/// How many there are of each size.
fn first_tasks(shared: &Path, name: &str, count: usize) -> Result<BTreeMap<Resources, u32>> {
    let trace = trace::load(&shared.join(format!("data/traces/{name}.csv"))).map_err(|error| error.to_string())?;
    let mut sizes = BTreeMap::new();
    for task in trace.tasks().get(..count).ok_or("the trace is too short")? {
        *sizes.entry(trace.sizes()[task.size_index()]).or_default() += 1;
    }
    Ok(sizes)
}
