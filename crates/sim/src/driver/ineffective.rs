//! Parts of a scenario that can have no effect, which a result would otherwise seem to include.

use std::collections::BTreeSet;

use plimsoll_cloud::ecs::Host;
use plimsoll_model::scaling::Scalable;
use plimsoll_model::scenario::{Change, Scenario};
use plimsoll_model::{Diagnostic, Time};

pub fn warnings(scenario: &Scenario) -> impl Iterator<Item = Diagnostic> {
    late_batches(scenario).chain(unheeded_loads(scenario))
}

/// `hosts` has one of each kind of instance that the planner may launch.
pub fn headroom(scenario: &Scenario, hosts: &[Host]) -> impl Iterator<Item = Diagnostic> {
    let sizes = scenario.planner.headroom.iter().map(|headroom| headroom.size());
    sizes.filter(|size| !hosts.iter().any(|host| size.fits_in(host.registered))).map(|size| {
        Diagnostic::warning(format!("no allowed type holds a task of {size}, so that headroom is not kept"))
            .help("`cpu` and `memory` are those of one task: lower them, or allow a larger type")
            .at(scenario.origin.locate("plimsoll.headroom"))
    })
}

fn late_batches(scenario: &Scenario) -> impl Iterator<Item = Diagnostic> {
    scenario.batches.iter().filter_map(|batch| {
        let (first, end) = (batch.tasks.tasks().first()?.arrival(), Time::ZERO + scenario.duration?);
        let (first, end) = (first - scenario.settle, end - scenario.settle);
        (first >= end).then(|| {
            let message =
                format!("no task of `{}` runs: the first arrives at {first}, and the run ends at {end}", batch.id);
            Diagnostic::warning(message)
                .help("times count from the start of the run: make them earlier, or the duration longer")
                .at(&batch.origin.position)
        })
    })
}

fn unheeded_loads(scenario: &Scenario) -> impl Iterator<Item = Diagnostic> {
    let targets = scenario.stack.scalable_targets.iter();
    let mut settled: BTreeSet<_> = targets.filter_map(|it| Scalable::from_resource_id(&it.resource_id)).collect();
    scenario.steps.iter().filter_map(move |step| match &step.change {
        Change::Load(service @ Scalable::Service { .. }, _) if settled.insert(service.clone()) => Some(
            Diagnostic::warning(format!(
                "{service} has a load and no auto scaling, so the load does not change its count"
            ))
            .help("add `auto_scaling`, or give its counts as `desired`")
            .at(&step.position),
        ),
        _ => None,
    })
}
