//! What was found in any number of stacks.

use std::sync::Arc;

use plimsoll_catalog::Catalog;
use plimsoll_cloud::{Cloud, Refusal, Settings};
use plimsoll_model::stack::Stack;
use plimsoll_model::{Diagnostic, Level, Region};

use crate::{Context, Finding, Severity, rules};

#[derive(Clone, Debug, Default)]
pub struct Outcome {
    /// The region of each stack that bears on capacity.
    pub regions: Vec<Region>,
    pub findings: Vec<Finding>,
    /// How many more findings the user chose not to see.
    pub ignored: usize,
    /// What the files leave open or plimsoll does not model, so that rules may have passed over it.
    pub unchecked: Vec<Diagnostic>,
    /// Why files could not be read.
    pub unusable: Vec<Diagnostic>,
}

impl Outcome {
    /// Checks one more stack, unless it has nothing to do with capacity.
    pub fn add(&mut self, stack: &Stack, catalog: &Arc<Catalog>) {
        let Stack { launch_templates, groups, providers, clusters, task_definitions, services, .. } = stack;
        if launch_templates.len() + groups.len() + providers.len() + clusters.len() == 0
            && task_definitions.len() + services.len() == 0
        {
            // A warning may say why it seems empty.
            return self.unchecked.extend(stack.notes.iter().filter(|note| note.level == Level::Warning).cloned());
        }
        let mut cloud = Cloud::new(Arc::clone(catalog), Settings::default());
        let refusals = cloud.refusals(stack);
        let context = Context::new(stack, &cloud, refusals);
        self.regions.push(stack.region.clone());
        self.findings.extend(rules::ALL.iter().filter_map(|rule| rule.find).flat_map(|find| find(&context)));
        let doubts = context.refusals.iter().filter(|refusal| refusal.rests_on_guess).map(Refusal::diagnostic);
        self.unchecked.extend(doubts.map(|doubt| Diagnostic { level: Level::Warning, ..doubt }));
        // A note that names a rule repeats that rule's finding.
        let notes = stack.notes.iter().filter(|note| note.position.is_some() && note.rule.is_none());
        self.unchecked.extend(notes.cloned());
    }

    /// Takes in the errors from reading a stack's files.
    pub fn add_errors(&mut self, errors: Vec<Diagnostic>) {
        let (refused, unusable): (Vec<_>, Vec<_>) = errors.into_iter().partition(|error| error.level == Level::Refused);
        self.findings.extend(refused.into_iter().map(Finding::of_refusal));
        self.unusable.extend(unusable);
    }

    /// With each item once: findings in the order of the files, and first of the unchecked what the user can supply.
    #[must_use]
    pub fn settled(mut self) -> Self {
        self.findings.sort_by(|a, b| (&a.position, a.rule, &a.message).cmp(&(&b.position, b.rule, &b.message)));
        self.findings.dedup();
        for notes in [&mut self.unchecked, &mut self.unusable] {
            notes.sort_by_cached_key(|note| {
                (note.level != Level::Assumption || note.help.is_none(), note.position.clone(), note.message.clone())
            });
            notes.dedup();
        }
        self
    }

    pub fn count(&self, severity: Severity) -> usize {
        self.findings.iter().filter(|finding| finding.severity == severity).count()
    }
}
