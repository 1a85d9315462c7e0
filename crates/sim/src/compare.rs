//! Scenarios under several policies, all over the same time, and each against one floor.

use plimsoll_model::scenario::Scenario;
use plimsoll_model::{Diagnostic, Errors, Level, Time};

use crate::driver::{Driver, share_assumed_workload};
use crate::{Observer, Policy, Run, Variant, Verdict};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Comparison {
    /// In the order asked for, one scenario after another. The others are judged against the first.
    pub runs: Vec<Run>,
    pub left_out: Vec<LeftOut>,
    /// Empty until the runs are judged.
    pub verdicts: Vec<Verdict>,
}

/// A policy that was not asked for by name, and cannot apply to the stack.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LeftOut {
    pub policy: Policy,
    pub reason: Diagnostic,
}

/// Runs the `named` policies, or with none named, all that are compared by default and can apply.
///
/// Without a duration, each run pauses when its work is done, and all go on until the last has come to rest.
pub fn compare(scenario: &Scenario, named: &[Policy], observer: &mut impl Observer) -> Result<Comparison, Errors> {
    run_all(&[(Variant::default(), scenario)], named, observer)
}

/// [`compare`] for several scenarios of one duration, or all of none. It fills in what a variant has of its place.
pub fn compare_variants(
    variants: &[(Variant, Scenario)],
    named: &[Policy],
    observer: &mut impl Observer,
) -> Result<Comparison, Errors> {
    let scenarios = share_assumed_workload(variants.iter().map(|(_, scenario)| scenario).collect());
    let has_several_policies = chosen(named).len() > 1;
    let placed = variants.iter().zip(&scenarios).enumerate().map(|(index, ((variant, _), scenario))| {
        (Variant { index, has_several_policies, ..variant.clone() }, &**scenario)
    });
    run_all(&Vec::from_iter(placed), named, observer)
}

fn run_all(
    variants: &[(Variant, &Scenario)],
    named: &[Policy],
    observer: &mut impl Observer,
) -> Result<Comparison, Errors> {
    let policies = chosen(named);
    let mut rewritten = vec![None; variants.len() * policies.len()];
    let wanted = variants.iter().flat_map(|variant| policies.iter().map(move |&policy| (variant, policy)));
    let (mut comparison, mut paused, mut end) = (Comparison::default(), Vec::new(), Time::ZERO);
    for (((variant, scenario), policy), rewritten) in wanted.zip(&mut rewritten) {
        observer.turn_to_variant(variant);
        let worked =
            Driver::new(scenario, policy, rewritten).and_then(|mut driver| Ok((driver.work(observer)?, driver)));
        match worked {
            Ok((end, driver)) if scenario.duration.is_some() => {
                comparison.runs.push(finish(driver, variant, end, observer)?);
            }
            Ok((rest, driver)) => {
                end = end.max(rest);
                paused.push((driver, variant));
            }
            Err(errors) if named.is_empty() && cannot_apply(policy, &errors) => {
                comparison.left_out.extend(errors.0.into_iter().take(1).map(|reason| LeftOut { policy, reason }));
            }
            Err(errors) => return Err(variant.blame(errors)),
        }
    }
    for (driver, variant) in paused {
        comparison.runs.push(finish(driver, variant, end, observer)?);
    }
    comparison.runs.chunk_by_mut(|a, b| a.variant == b.variant).for_each(share_floor);
    Ok(comparison)
}

fn finish(driver: Driver, variant: &Variant, end: Time, observer: &mut impl Observer) -> Result<Run, Errors> {
    observer.turn_to_variant(variant);
    let run = driver.finish(end, observer).map_err(|errors| variant.blame(errors))?;
    Ok(Run { variant: variant.clone(), ..run })
}

fn chosen(named: &[Policy]) -> Vec<Policy> {
    if named.is_empty() {
        return Policy::ALL.into_iter().filter(|policy| policy.is_compared_by_default()).collect();
    }
    let firsts = named.iter().enumerate().filter(|(index, policy)| !named[..*index].contains(policy));
    firsts.map(|(_, policy)| *policy).collect()
}

/// `ecs` has run the stack by now, so what AWS refuses is the policy's doing.
fn cannot_apply(policy: Policy, errors: &Errors) -> bool {
    let is_its_own = |error: &Diagnostic| error.rule == Some(Policy::INAPPLICABLE) || error.level == Level::Refused;
    policy != Policy::Ecs && errors.0.iter().all(is_its_own)
}

/// Service auto scaling asks for more tasks where they start late, so the floors can differ. The lowest bounds them all.
fn share_floor(runs: &mut [Run]) {
    let Some(lowest) = runs.iter().min_by_key(|run| run.floor) else { return };
    let (floor, wider_types) = (lowest.floor, lowest.wider_types.clone());
    for run in runs {
        run.above_floor.add_work(run.floor - floor);
        (run.floor, run.wider_types) = (floor, wider_types.clone());
    }
}
