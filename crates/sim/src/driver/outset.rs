//! Where a run begins: the stack deployed, as the policy would have it.

use std::borrow::Cow;

use plimsoll_cloud::Cloud;
use plimsoll_model::scenario::{Scenario, Step};
use plimsoll_model::{Declared, Diagnostic, Errors};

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
