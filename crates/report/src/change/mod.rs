//! Settings as edits of the user's own files, in their own format.
//!
//! The settings are applied to the model, and what then differs in a resource is written where its origin says. So
//! the edits follow whatever a setting does. Where an edit could change more than that, a fragment is given instead.

mod edit;
mod formulas;
mod fragment;
mod locate;
mod notes;
mod plan;
mod resource;
mod source;
mod spelling;
mod splice;
mod terminal;
#[cfg(test)]
mod tests;
mod write;

use plimsoll_model::Errors;
use plimsoll_model::scenario::Scenario;
use plimsoll_tune::setting::{self, Setting};
use serde::Serialize;

pub use self::edit::Edit;
pub use self::fragment::Fragment;
use self::locate::{Locator, Sources};
use self::plan::{Obstacle, Plan, Step};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Change {
    /// By file, and from its top down. They do not overlap.
    pub edits: Vec<Edit>,
    /// The rest of the change, one for each resource that has no edits.
    pub fragments: Vec<Fragment>,
    pub notes: Vec<String>,
    /// The edits for `git apply -p0 --unidiff-zero`, if they are the whole change and all are whole lines.
    pub patch: Option<String>,
}

/// The change that gives the files of `scenario` these settings. `read` gives the text of a file that a position
/// names, and is never asked for a Terraform plan or state.
pub fn of(
    scenario: &Scenario,
    settings: &[Setting],
    read: impl FnMut(&str) -> Option<String>,
) -> Result<Change, Errors> {
    let after = setting::apply(scenario, settings)?;
    let all = resource::all(scenario, &after, &setting::edits(scenario, settings)?);
    let sources = Sources::read(scenario, &all, read);
    let changed = Vec::from_iter(all.iter().filter(|resource| resource.is_changed()));
    let locators = changed.iter().map(|resource| Locator { sources: &sources, all: &all, resource });
    let mut plans = Vec::from_iter(locators.map(|locator| plan::plan(scenario, &locator)));
    while let Some(index) = plans.iter().position(|plan| plan.as_ref().is_ok_and(|it| harms_others(it, &plans))) {
        plans[index] = Err(Obstacle::Shared);
    }

    let (mut change, mut steps, mut remarks) = (Change::default(), Vec::new(), Vec::new());
    for (resource, plan) in changed.iter().zip(plans) {
        match plan {
            Ok(plan) => {
                steps.extend(plan.steps.into_iter().map(|step| (resource.id, step)));
                remarks.extend(plan.remarks);
            }
            Err(obstacle) => change.fragments.push(fragment::fragment(scenario, &all, resource, obstacle)),
        }
    }
    change.notes.extend(notes::on_generated(&changed, &sources));
    change.notes.extend(notes::on_references(&remarks));
    let images = notes::on_images(&scenario.stack, &after.stack);
    let is_whole = change.fragments.is_empty() && images.is_empty();
    change.notes.extend(images);
    change.notes.extend(changed.iter().flat_map(|resource| notes::on_deploying(resource, &scenario.stack, &sources)));
    change.edits = edit::edits(steps);
    change.patch = edit::patch(&change.edits).filter(|_| is_whole);
    Ok(change)
}

/// Whether a plan edits text that stands for several resources, of which some are not to change in the same way.
fn harms_others(plan: &Plan, all: &[Result<Plan, Obstacle>]) -> bool {
    let agreeing = |step: &Step| all.iter().flatten().filter(|it| it.steps.iter().any(|it| it.is_same(step))).count();
    plan.steps.iter().any(|step| step.users > 1 && agreeing(step) < step.users)
}
