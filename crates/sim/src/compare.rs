//! One scenario under several policies, over the same time and against the same floor.

use plimsoll_model::scenario::Scenario;
use plimsoll_model::{Diagnostic, Errors, Level, Time};

use crate::driver::Driver;
use crate::{Observer, Policy, Run};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Comparison {
    /// In the order asked for. The others are judged against the first.
    pub runs: Vec<Run>,
    pub left_out: Vec<LeftOut>,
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
    let policies = chosen(named);
    let mut rewritten = vec![None; policies.len()];
    let (mut comparison, mut paused, mut end) = (Comparison::default(), Vec::new(), Time::ZERO);
    for (&policy, rewritten) in policies.iter().zip(&mut rewritten) {
        let worked =
            Driver::new(scenario, policy, rewritten).and_then(|mut driver| Ok((driver.work(observer)?, driver)));
        match worked {
            Ok((end, driver)) if scenario.duration.is_some() => comparison.runs.push(driver.finish(end, observer)?),
            Ok((rest, driver)) => {
                end = end.max(rest);
                paused.push(driver);
            }
            Err(errors) if named.is_empty() && cannot_apply(policy, &errors) => {
                comparison.left_out.extend(errors.0.into_iter().take(1).map(|reason| LeftOut { policy, reason }));
            }
            Err(errors) => return Err(errors),
        }
    }
    for driver in paused {
        comparison.runs.push(driver.finish(end, observer)?);
    }
    share_floor(&mut comparison.runs);
    Ok(comparison)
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
