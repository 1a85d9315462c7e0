//! Narrowing a region's types down, with a record of what removed each.

mod attributes;
mod group;
mod managed;
mod performance;
mod protection;
mod requirement;

use std::collections::BTreeSet;
use std::fmt;
use std::sync::Arc;

use plimsoll_model::requirements::TypePattern;
use plimsoll_model::{Architecture, Diagnostic, Violation, Zone};

pub use protection::PriceUnit;
pub use requirement::Requirement;

use crate::{Catalog, InstanceType};

/// The types that have passed every filter so far, and those that have not.
#[derive(Clone, Debug)]
pub struct Selection<'a> {
    catalog: &'a Catalog,
    kept: Vec<&'a InstanceType>,
    /// In the order of removal.
    removed: Vec<Removal<'a>>,
    assumptions: Vec<Diagnostic>,
}

/// The first requirement that a type failed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Removal<'a> {
    pub instance_type: &'a InstanceType,
    pub requirement: Requirement,
    /// What the requirement asks for, such as `4 to 8`.
    pub wanted: Arc<str>,
    /// What is true of the type instead, such as `has 2`.
    pub found: String,
}

impl fmt::Display for Removal<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} is {}, and {} {}", self.requirement, self.wanted, self.instance_type.name, self.found)
    }
}

impl<'a> Selection<'a> {
    pub(crate) fn new(catalog: &'a Catalog, types: Vec<&'a InstanceType>) -> Self {
        Self { catalog, kept: types, removed: Vec::new(), assumptions: Vec::new() }
    }

    pub fn types(&self) -> &[&'a InstanceType] {
        &self.kept
    }

    pub fn removed(&self) -> &[Removal<'a>] {
        &self.removed
    }

    pub fn why_not(&self, name: &str) -> Option<&Removal<'a>> {
        self.removed.iter().find(|removal| removal.instance_type.name.as_str() == name)
    }

    /// What the filters had to assume.
    pub fn assumptions(&self) -> &[Diagnostic] {
        &self.assumptions
    }

    /// If no type is left, the requirement that removed the last ones. Its path is a field of the requirements.
    pub fn none_left(&self) -> Option<Violation> {
        let last = self.removed.last().filter(|_| self.kept.is_empty())?;
        let removals = self.removed.iter().rev().take_while(|removal| removal.requirement == last.requirement);
        let which = match removals.count() {
            1 => "the last one".to_owned(),
            count => format!("the last {count}"),
        };
        let Removal { instance_type, requirement, wanted, found } = last;
        let message = format!(
            "no instance type in {} matches: {requirement} is {wanted}, which removed {which} ({} {found})",
            self.catalog.region(),
            instance_type.name
        );
        let violation = Violation::new(last.requirement.path(), message, last.requirement.help());
        Some(violation.rule("no-matching-instance-type"))
    }

    /// Keeps the types that match any of `patterns`, or all if there is none.
    #[must_use]
    pub fn named(mut self, patterns: &[TypePattern]) -> Self {
        self.keep_named(Requirement::Types, patterns);
        self
    }

    /// Keeps the types that can boot an image of this architecture. No Mac can: they take images of their own.
    #[must_use]
    pub fn with_architecture(mut self, architecture: Architecture) -> Self {
        self.remove(Requirement::Architecture, architecture, |t| {
            let suffix = if t.is_mac() { "_mac" } else { "" };
            (t.architecture != architecture || !suffix.is_empty()).then(|| format!("is {}{suffix}", t.architecture))
        });
        self
    }

    /// Keeps the types that at least one of `zones` offers.
    #[must_use]
    pub fn offered_in(mut self, zones: &[Zone]) -> Self {
        let catalog = self.catalog;
        self.remove(Requirement::Zones, any_of(zones), |t| {
            (!zones.iter().any(|zone| catalog.offers(t, zone))).then(|| "is not offered there".to_owned())
        });
        self
    }

    /// The types that either selection kept. For one that both removed, a list that never named it is the lesser reason.
    fn or(mut self, other: Self) -> Self {
        let names = |types: &[&'a InstanceType]| types.iter().map(|t| &t.name).collect::<BTreeSet<_>>();
        let own = names(&self.kept);
        self.kept.extend(other.kept.into_iter().filter(|t| !own.contains(&t.name)));
        self.removed.extend(other.removed);
        self.removed.sort_by_key(|removal| removal.requirement == Requirement::Types);
        let mut settled = names(&self.kept);
        self.removed.retain(|removal| settled.insert(&removal.instance_type.name));
        self.removed.sort_by_key(|removal| removal.requirement != Requirement::Types);
        self.assumptions.extend(other.assumptions);
        self.assumptions.dedup();
        self
    }

    fn keep_named(&mut self, requirement: Requirement, patterns: &[TypePattern]) {
        if !patterns.is_empty() {
            self.remove(requirement, any_of(patterns), |t| {
                (!patterns.iter().any(|pattern| pattern.matches(t.name.as_str()))).then(|| "does not match".to_owned())
            });
        }
    }

    /// Removes each type for which `objection` has something to say.
    fn remove(
        &mut self,
        requirement: Requirement,
        wanted: impl fmt::Display,
        objection: impl Fn(&InstanceType) -> Option<String>,
    ) {
        let wanted: Arc<str> = wanted.to_string().into();
        self.kept.retain(|&instance_type| {
            let Some(found) = objection(instance_type) else { return true };
            self.removed.push(Removal { instance_type, requirement, wanted: Arc::clone(&wanted), found });
            false
        });
    }
}

/// `a, b or c`, cut short where the list is long.
pub(crate) fn any_of(values: &[impl fmt::Display]) -> String {
    const SHOWN: usize = 6;
    let mut words: Vec<String> = values.iter().take(SHOWN).map(ToString::to_string).collect();
    if values.len() > SHOWN {
        words.push(format!("{} more", values.len() - SHOWN));
    }
    match words.split_last() {
        Some((last, [])) => last.clone(),
        Some((last, others)) => format!("{} or {last}", others.join(", ")),
        None => "none".to_owned(),
    }
}
