//! Finding each rival's best setting.

use std::num::NonZero;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread;

use plimsoll_catalog::{Catalog, InstanceType};
use plimsoll_model::planner::{ConsolidationPolicy, KarpenterSettings};
use plimsoll_model::{CPU_UNITS_PER_VCPU, Resources, Seconds, Usd};
use plimsoll_sim::Policy;

use crate::Result;
use crate::workload::{Outcome, Setting, Workload};

const WARM_UPS: [u32; 2] = [60, 300];
const TARGETS: [u32; 2] = [100, 90];
const CONSOLIDATE_AFTER: [Seconds; 5] = [Seconds(0), Seconds(30), Seconds(120), Seconds(300), Seconds(900)];
const MAX_VCPUS: [u32; 5] = [4, 8, 16, 32, 64];

/// Every setting of `rival`, but for those that cannot be cheaper than one that keeps up with all of `ours`.
pub fn sweep(workload: &Workload, rival: Policy, ours: &[&Outcome]) -> Result<Vec<Outcome>> {
    let mut settings = if rival == Policy::Ecs { ecs_settings(workload)? } else { karpenter_settings(workload) };
    settings.sort_by_key(|(least_cost, _)| *least_cost);
    let to_beat = Mutex::new(None);
    let outcomes = in_parallel(settings, |(least_cost, setting)| {
        if lock(&to_beat).is_some_and(|cost| least_cost > cost) {
            return Ok(None);
        }
        let outcome = workload.run(setting)?;
        if ours.iter().all(|ours| outcome.keeps_up_with(ours)) {
            let mut to_beat = lock(&to_beat);
            *to_beat = Some(to_beat.map_or(outcome.cost, |cost: Usd| cost.min(outcome.cost)));
        }
        Ok(Some(outcome))
    });
    outcomes.into_iter().filter_map(Result::transpose).collect()
}

/// Works on every core, and gives the results in the order of the jobs.
pub fn in_parallel<J: Send, R: Send>(jobs: Vec<J>, work: impl Fn(J) -> R + Sync) -> Vec<R> {
    let (jobs, results) = (Mutex::new(jobs.into_iter().enumerate()), Mutex::new(Vec::new()));
    let next = || lock(&jobs).next();
    thread::scope(|scope| {
        for _ in 0..thread::available_parallelism().map_or(1, NonZero::get) {
            scope.spawn(|| {
                while let Some((position, job)) = next() {
                    let result = work(job);
                    lock(&results).push((position, result));
                }
            });
        }
    });
    let mut results = std::mem::take(&mut *lock(&results));
    results.sort_by_key(|(position, _)| *position);
    results.into_iter().map(|(_, result)| result).collect()
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Each with the least that it could cost. A type that some task does not fit could not finish.
fn ecs_settings(workload: &Workload) -> Result<Vec<(Usd, Setting)>> {
    let catalog = Catalog::for_region(&workload.scenario.stack.region).map_err(|error| error.to_string())?;
    let allowed = catalog.select_named(&workload.scenario.types).map_err(|error| error.to_string())?;
    let largest = workload.sizes().fold(Resources::ZERO, Resources::greatest);
    let mut settings = Vec::new();
    for kind in allowed.types().iter().filter(|kind| largest.fits_in(kind.registers(false))) {
        let least_cost = least_cost(workload, kind);
        for (warm_up, target) in WARM_UPS.into_iter().flat_map(|warm_up| TARGETS.map(|target| (warm_up, target))) {
            settings.push((least_cost, Setting::Ecs { instance_type: Some(kind.name.clone()), warm_up, target }));
        }
    }
    Ok(settings)
}

/// What the traces' CPU, or their memory, costs on a type with none to spare.
fn least_cost(workload: &Workload, kind: &InstanceType) -> Usd {
    let instance_seconds = |part: fn(Resources) -> u32| {
        let used = workload.traces().flat_map(|trace| {
            trace.tasks().iter().map(move |task| u64::from(part(trace.sizes()[task.size_index()])) * task.duration().0)
        });
        Seconds(used.sum::<u64>() / u64::from(part(kind.registers(false))))
    };
    let seconds = instance_seconds(|size| size.cpu).max(instance_seconds(|size| size.memory_mib));
    kind.on_demand_rate().unwrap_or_default().over(seconds)
}

/// The policies differ only where tasks can be moved, and a cap that no task is under changes nothing.
fn karpenter_settings(workload: &Workload) -> Vec<(Usd, Setting)> {
    use ConsolidationPolicy::{Balanced, WhenEmpty, WhenEmptyOrUnderutilized};
    let policies = [WhenEmptyOrUnderutilized, Balanced, WhenEmpty];
    let policies = &policies[..if workload.is_trace() { 1 } else { policies.len() }];
    let has_effect = |vcpus: &u32| workload.sizes().any(|size| size.cpu <= vcpus * CPU_UNITS_PER_VCPU);
    let mut settings = Vec::new();
    for max_vcpus in [None].into_iter().chain(MAX_VCPUS.into_iter().filter(has_effect).map(Some)) {
        for &consolidation_policy in policies {
            let setting = |consolidate_after| KarpenterSettings { consolidate_after, consolidation_policy, max_vcpus };
            settings.extend(CONSOLIDATE_AFTER.map(|after| (Usd::ZERO, Setting::Karpenter(setting(after)))));
        }
    }
    settings
}
