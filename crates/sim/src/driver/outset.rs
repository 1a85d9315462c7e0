//! Where a run begins: the stack deployed, as the policy would have it.

use std::borrow::Cow;

use plimsoll_cloud::Cloud;
use plimsoll_model::scenario::{Scenario, Step};
use plimsoll_model::{Declared, Diagnostic, Errors, Seconds};

use super::{assumed, prepare_ec2, settling, world};
use crate::ledger::{Ledger, OwnFargate};
use crate::what_if::{fargate, managed_instances};
use crate::{Blocker, Policy, control};

pub struct Outset<'a> {
    pub scenario: Cow<'a, Scenario>,
    pub cloud: Cloud,
    /// The scenario's, and those of an assumed workload.
    pub steps: Vec<Step>,
    pub notes: Vec<Diagnostic>,
    pub blockers: Vec<Blocker>,
}

/// The floor is that of the stack as it is, whatever the policy makes of the stack.
pub fn prepare(scenario: &Scenario, policy: Policy) -> Result<(Outset<'_>, Ledger), Errors> {
    let mut outset = Outset::new(settling::delayed(scenario))?;
    let floor = world::floor(&outset.cloud, scenario)?;
    let own_fargate = OwnFargate::of(scenario, &outset.cloud);
    let rewritten = match policy {
        Policy::Fargate => Some(fargate::rewrite(outset.spelled_out(), &outset.cloud)?),
        Policy::ManagedInstances => Some(managed_instances::rewrite(outset.spelled_out(), &outset.cloud)?),
        _ => None,
    };
    if let Some((moved, blockers)) = rewritten {
        outset = Outset { blockers, ..Outset::new(Cow::Owned(moved))? };
    }
    // The user has nothing to change in a workload that was only assumed.
    outset.blockers.retain(|blocker| blocker.workload != assumed::NAME);
    let ledger = Ledger::new(&outset.cloud, floor, own_fargate, scenario, control::mode_of(policy, scenario));
    Ok((outset, ledger))
}

/// The cloud with a scenario's prices, faults and stack and none of its workload, and the notes on that stack.
pub fn deployed(scenario: &Scenario) -> Result<(Cloud, Vec<Diagnostic>), Errors> {
    let mut cloud = world::empty_cloud(scenario)?;
    let mut notes = scenario.stack.notes.clone();
    prepare_ec2(&mut cloud, scenario)?;
    notes.extend(cloud.deploy(&scenario.stack)?);
    Ok((cloud, notes))
}

/// An assumed service is sized to its stack's instances. Where several stacks are compared, those that need one all
/// get the one with the smallest tasks, so that they do the same work. One that fails is left for its run to explain.
pub fn share_assumed_workload(scenarios: Vec<&Scenario>) -> Vec<Cow<'_, Scenario>> {
    let with_assumed = |scenario: &&Scenario| {
        let may_be_idle = scenarios.len() > 1 && scenario.batches.is_empty() && scenario.steps.is_empty();
        // The steps are delayed for the settling when the run starts.
        let at_once = may_be_idle.then(|| Scenario { settle: Seconds::ZERO, ..(*scenario).clone() })?;
        let spelled = Scenario { settle: scenario.settle, ..Outset::new(Cow::Owned(at_once)).ok()?.spelled_out() };
        (spelled.stack.services.len() > scenario.stack.services.len()).then_some(spelled)
    };
    let mut assumed = Vec::from_iter(scenarios.iter().map(with_assumed));
    let size = |scenario: &&Scenario| {
        scenario.stack.task_definitions.last().map(|task| task.shape().size).map(|size| (size.memory_mib, size.cpu))
    };
    if let Some(lightest) = assumed.iter().flatten().min_by_key(size).cloned() {
        assumed.iter_mut().flatten().for_each(|scenario| assumed::imitate(scenario, &lightest));
    }
    let chosen = |(own, assumed): (_, Option<_>)| assumed.map_or(Cow::Borrowed(own), Cow::Owned);
    scenarios.into_iter().zip(assumed).map(chosen).collect()
}

impl<'a> Outset<'a> {
    fn new(scenario: Cow<'a, Scenario>) -> Result<Self, Errors> {
        let (mut cloud, mut notes) = deployed(&scenario)?;
        let mut steps = scenario.steps.clone();
        if let Some((mut assumed, note)) = assumed::workload(&mut cloud, &scenario)? {
            assumed.iter_mut().for_each(|step| settling::delay(step, scenario.settle));
            steps.extend(assumed);
            steps.sort_by_key(|step| step.at);
            notes.push(note);
        }
        Ok(Self { scenario, cloud, steps, notes, blockers: Vec::new() })
    }

    /// The scenario with its assumed workload, if it has one, written into it.
    fn spelled_out(&self) -> Scenario {
        let mut scenario = Scenario { steps: self.steps.clone(), ..self.scenario.as_ref().clone() };
        scenario.stack.notes.clone_from(&self.notes);
        for (_, service) in self.cloud.services() {
            let (stack, spec) = (&mut scenario.stack, &service.spec);
            if spec.service_name.as_str() == assumed::NAME && !stack.services.iter().any(|other| other.value == *spec) {
                let definition = self.cloud.definition_id(assumed::NAME).and_then(|id| self.cloud.definition(id));
                stack.task_definitions.extend(definition.map(|it| Declared::assumed(assumed::NAME, it.spec.clone())));
                stack.services.push(Declared::assumed(assumed::NAME, spec.clone()));
            }
        }
        scenario
    }
}
