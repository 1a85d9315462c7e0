//! What the figures of a recommendation do not show.

use std::collections::BTreeSet;

use plimsoll_model::stack::Stack;
use plimsoll_model::{Architecture, Diagnostic, Errors, GroupName, Level, Seconds, Time, TypeName};
use plimsoll_sim::{InstanceRecord, Run};

use crate::lab::Lab;
use crate::search::Trial;
use crate::{Figures, Request, Tuning, setting};

/// A shorter run is much influenced by its start from nothing.
const TELLING_LENGTH: Seconds = Seconds::hours(6);

/// `now` and `then` are the runs of the current settings and of the winner.
pub fn add(tuning: &mut Tuning, lab: &Lab, now: &Run, then: &Run) -> Result<(), Errors> {
    if tuning.best.settings.is_empty() {
        return Ok(());
    }
    let changed = setting::apply(&lab.scenario, &tuning.best.settings)?;
    let caveats =
        [spot(lab, then), zones(now, then), architecture(lab, now, then), types(lab, now, then), short_run(now)];
    tuning.caveats.extend(caveats.into_iter().flatten());
    tuning.caveats.extend(then.groups.iter().filter_map(|group| ceiling(&group.name, &changed.stack, now, then)));
    tuning.caveats.extend(step_limits(&lab.scenario.stack, &changed.stack));
    let new_notes = then.notes.iter().filter(|note| !now.notes.iter().any(|known| known.message == note.message));
    tuning.notes.extend(new_notes.cloned());
    Ok(())
}

/// A warning for each distinct reason for which a value that the user asked for could not be run.
pub fn refusals(trials: &[Trial], request: &Request) -> Vec<Diagnostic> {
    let never_ran = |asked| trials.iter().all(|trial| trial.outcome.is_err() || !trial.settings.contains(asked));
    let refused = request.varied.iter().flatten().filter(|asked| never_ran(*asked));
    let reason = |asked| {
        let trial = trials.iter().find(|trial| trial.settings.contains(asked))?;
        let error = trial.outcome.as_ref().err()?.0.first()?;
        Some(Diagnostic {
            level: Level::Warning,
            message: format!("{asked} was left out: {}", error.message),
            ..error.clone()
        })
    };
    refused.filter_map(reason).collect()
}

fn short_run(now: &Run) -> Option<String> {
    (now.duration < TELLING_LENGTH && now.settle == Seconds::ZERO).then(|| {
        format!(
            "The settings are fitted to a run of only {}, which starts from nothing. A day or more of your real load, with its \
             peaks and deployments, is a safer guide.",
            now.duration
        )
    })
}

fn launched(run: &Run) -> BTreeSet<&TypeName> {
    run.instances.iter().map(|instance| &instance.instance_type).collect()
}

fn types(lab: &Lab, now: &Run, then: &Run) -> Option<String> {
    let new = Vec::from_iter(launched(then).difference(&launched(now)).copied());
    let is_burstable = new.iter().filter_map(|name| lab.catalog.get(name.as_str())).any(|kind| kind.is_burstable);
    let credits = if is_burstable { " The CPU credits of burstable types are not modelled." } else { "" };
    let text = "It is assumed that tasks run as fast on every type, and use no more CPU and memory than they reserve.";
    (!new.is_empty()).then(|| format!("{text}{credits}"))
}

fn architecture(lab: &Lab, now: &Run, then: &Run) -> Option<String> {
    let of = |run| -> BTreeSet<Architecture> {
        launched(run).into_iter().filter_map(|name| Some(lab.catalog.get(name.as_str())?.architecture)).collect()
    };
    let new = *of(then).difference(&of(now)).next()?;
    Some(format!("The figures hold only once the instances' image and every container image are built for {new}."))
}

fn spot(lab: &Lab, then: &Run) -> Option<String> {
    let modelled = if lab.scenario.spot_prices.is_empty() { "prices and interruptions" } else { "interruptions" };
    let untested = " Nothing in the scenario takes Spot away, so it is bound to look good. To see what a shortage does, \
                    add `faults: [{kind: spot_interruption, at: 1h, lasts: 30m}]`.";
    let untested = if lab.scenario.faults.is_empty() { untested } else { "" };
    Figures::from(then).uses_spot.then(|| format!("Spot {modelled} are a model.{untested}"))
}

/// Services that end up on one instance, or in one zone, have nothing to fall back on.
fn zones(now: &Run, then: &Run) -> Option<String> {
    let busy =
        |run: &'_ Run| Vec::from_iter(run.instances.iter().filter(|it| it.tasks_at_end > 0).map(|it| it.zone.clone()));
    let (before, after) = (busy(now), busy(then));
    let spread = |zones: &[_]| BTreeSet::from_iter(zones).len();
    let place = match (after.len(), spread(&after)) {
        (1, _) if before.len() > 1 => "on one instance",
        (_, 1) if spread(&before) > 1 => "in one zone",
        _ => return None,
    };
    let now = format!("they are now on {} instances", before.len());
    (!then.services.is_empty())
        .then(|| format!("At the end all tasks run {place}, whose loss would stop them all; {now}."))
}

/// The maximum size counts instances, so smaller ones lower what the group can grow to.
fn ceiling(group: &GroupName, stack: &Stack, now: &Run, then: &Run) -> Option<String> {
    let declared = stack.group(group.as_str())?;
    let (id, max) = (&declared.id, declared.max_size);
    let peak = |run: &Run| {
        let rows = run.groups.iter().filter(|it| it.name == *group).flat_map(|it| &it.timeline);
        rows.filter(|row| row.time > Time::ZERO).map(|row| row.desired).max().unwrap_or(0)
    };
    let size = |run: &Run| {
        let own = run.instances.iter().filter(|it: &&InstanceRecord| it.group.as_ref() == Some(group));
        own.map(|instance| instance.registered.cpu).min()
    };
    if peak(then) >= max && peak(now) < max {
        return Some(format!("`{id}` reaches its maximum size of {max}, so it has no room for more load."));
    }
    (size(then)? < size(now)? && peak(then) * 2 > max).then(|| {
        format!("The instances are smaller, and `{id}` grows to {} of its maximum of {max}. Raise that to keep the same room.", peak(then))
    })
}

fn step_limits(now: &Stack, then: &Stack) -> Vec<String> {
    let pairs = now.providers.iter().zip(&then.providers).filter_map(|(before, after)| {
        let step = |it: &plimsoll_model::ecs::CapacityProvider| {
            Some(it.auto_scaling_group_provider.as_ref()?.scaling()?.maximum_scaling_step_size)
        };
        let (name, step) = (&after.name, step(after).filter(|&lowered| Some(lowered) < step(before))?);
        Some(format!(
            "`{name}` adds instances {step} at a time at most, so a surge beyond the scenario's would wait longer."
        ))
    });
    pairs.collect()
}
