//! Turns what changes in one resource into splices of its files.

use std::ops::Range;

use plimsoll_model::scenario::Scenario;
use plimsoll_tune::setting::Kind;

use super::locate::{Locator, Place, is_output};
use super::notes::{self, Remark};
use super::resource::{Difference, MIXED_POLICY, Resource};
use super::source::{Member, Source};
use super::spelling::{Speller, Vocabulary};
use super::splice::{Holder, Splice};
use super::write::Fresh;

/// Why the change to a resource cannot be given as edits.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Obstacle {
    Assumed,
    TerraformOutput,
    Shared,
    Indirect,
}

pub struct Step<'a> {
    pub source: &'a Source,
    pub splice: Splice,
    /// The keys that lead to it.
    pub within: Vec<String>,
    /// Text around it in which no secret can be.
    pub harmless: Range<usize>,
    /// How many resources it changes.
    pub users: usize,
}

#[derive(Default)]
pub struct Plan<'a> {
    pub steps: Vec<Step<'a>>,
    pub remarks: Vec<Remark>,
}

/// The differences that go into one map or block.
struct Site<'a> {
    place: Place<'a>,
    speller: Speller<'a>,
    differences: Vec<Difference>,
}

pub fn plan<'a>(scenario: &'a Scenario, locator: &Locator<'a>) -> Result<Plan<'a>, Obstacle> {
    let mut sites: Vec<Site> = Vec::new();
    for difference in locator.resource.differences() {
        let (place, speller) = find(scenario, locator, &difference)?;
        let is_same = |site: &&mut Site| {
            place.literal.is_none() && site.place.holder().zip(place.holder()).is_some_and(|(a, b)| std::ptr::eq(a, b))
        };
        match sites.iter_mut().filter(|site| site.place.literal.is_none()).find(is_same) {
            Some(site) => {
                site.place.users = site.place.users.max(place.users);
                site.differences.push(difference);
            }
            None => sites.push(Site { place, speller, differences: vec![difference] }),
        }
    }
    let mut plan = Plan::default();
    for site in sites {
        site.write(locator.resource, &mut plan)?;
    }
    Ok(plan)
}

fn find<'a>(
    scenario: &'a Scenario,
    locator: &Locator<'a>,
    difference: &Difference,
) -> Result<(Place<'a>, Speller<'a>), Obstacle> {
    let resource = locator.resource;
    // What a scenario says of one of the stack's services counts for more than the stack.
    let written = resource.origin.locate(difference.path().split('.').next().unwrap_or_default());
    let scenario_file = scenario.origin.position.as_ref().map(|position| &position.file);
    let in_scenario = written.filter(|position| Some(&position.file) == scenario_file);
    let position = in_scenario.or(resource.position()).ok_or(Obstacle::Assumed)?;
    if in_scenario.is_none() && is_output(resource) {
        return Err(Obstacle::TerraformOutput);
    }
    let dialect = resource.origin.handling.dialect.filter(|_| in_scenario.is_none());
    let mut speller = Speller::new(&scenario.stack, resource, dialect);
    let source = locator
        .sources
        .get(&position.file)
        .filter(|_| speller.can_refer(&difference.value))
        .ok_or(Obstacle::Indirect)?;
    let mut place = match source.is_hcl {
        true => locator.in_block(source, difference, &speller),
        false => locator.in_document(source, difference, &speller),
    };
    if speller.vocabulary == Vocabulary::Terraform && place.as_ref().is_none_or(|place| place.users > 1) {
        place = locator.at_literal(difference).or(place);
    }
    let place = place.ok_or(Obstacle::Indirect)?;
    speller.follow(&place.trail);
    Ok((place, speller))
}

impl<'a> Site<'a> {
    fn write(mut self, resource: &Resource, plan: &mut Plan<'a>) -> Result<(), Obstacle> {
        let member = self.place.holder().ok_or(Obstacle::Indirect)?;
        let holder = Holder::new(self.place.source, member);
        let mut template = None;
        if resource.becomes_mixed() && self.differences.iter().any(|it| it.field == MIXED_POLICY) {
            let [old] = member.named("launch_template")[..] else { return Err(Obstacle::Indirect) };
            self.speller.template = Some(self.specification(&holder, old).ok_or(Obstacle::Indirect)?);
            self.differences.retain(|difference| difference.field != "launch_template");
            template = Some(old);
        }
        let (mut splices, mut added, mut gone) = (Vec::new(), Vec::new(), Vec::new());
        for difference in &self.differences {
            let (key, value) = self.speller.entry(&difference.field, &difference.value);
            let mut olds = self.place.literal.map_or_else(|| member.named(&key), |literal| vec![literal]);
            let at = resource.origin.fields.get(&difference.path()).map(|written| &written.position);
            plan.remarks.extend(notes::on_replacing(resource.id, &self.place, &key, &olds, at));
            olds.splice(..0, template.filter(|_| difference.field == MIXED_POLICY));
            if olds.iter().flat_map(|old| old.descendants()).any(|old| old.is_anchor) {
                return Err(Obstacle::Shared);
            }
            // In a scenario, an empty list overrides the stack's.
            let is_empty = difference.value.as_array().is_some_and(Vec::is_empty);
            if difference.value.is_null() || is_empty && self.speller.vocabulary != Vocabulary::Scenario {
                gone.extend(olds);
            } else if let [first, rest @ ..] = &olds[..] {
                splices.push(holder.replace(first, &key, &value));
                gone.extend(rest);
            } else {
                added.push((key, value));
            }
        }
        splices.extend(gone.iter().map(|old| holder.remove(old, &gone)));
        if !added.is_empty() {
            splices.push(holder.add(&added, &gone).ok_or(Obstacle::Indirect)?);
        }
        splices.sort_by_key(|(range, _)| (range.start, range.end));
        if splices.windows(2).any(|pair| pair[0].0.end > pair[1].0.start) {
            return Err(Obstacle::Indirect);
        }
        plan.steps.extend(splices.into_iter().map(|splice| self.step(resource.kind, splice)));
        Ok(())
    }

    fn step(&self, kind: Kind, splice: Splice) -> Step<'a> {
        let Place { source, trail, literal, users } = &self.place;
        let within = trail.iter().zip(&trail[1..]).map(|(outer, inner)| match inner.key.as_str() {
            "" => outer.children.iter().take_while(|other| other.span != inner.span).count().to_string(),
            key => key.to_owned(),
        });
        // The resource's own keys are harmless, but a launch template has user data, and a literal any neighbour.
        let depth = self.differences.first().map_or(0, |it| it.parent.split_terminator('.').count());
        let own = if source.is_hcl { 1 } else { trail.len().saturating_sub(depth + 1) };
        let own = trail.get(own).filter(|_| kind != Kind::Template && literal.is_none());
        let harmless = own.map_or(&splice.0, |own| &own.span).clone();
        Step { source, splice, within: within.collect(), harmless, users: *users }
    }

    /// The group's reference to its launch template as the file has it, fit for a mixed instances policy.
    fn specification(&self, holder: &Holder, template: &Member) -> Option<Fresh> {
        if self.speller.vocabulary != Vocabulary::Terraform {
            return holder.copy(template);
        }
        let entry = |old: &Member| {
            let key = if old.key == "version" { old.key.clone() } else { format!("launch_template_{}", old.key) };
            // A `dynamic` block's iterator means nothing outside it.
            let is_tied = template.is_computed && self.place.source.text[old.span.clone()].contains(".value");
            Some((key, holder.copy(old).filter(|_| !is_tied && !old.key.is_empty())?))
        };
        template.children.iter().map(entry).collect::<Option<_>>().map(Fresh::Map)
    }
}

impl Step<'_> {
    pub fn is_same(&self, other: &Self) -> bool {
        self.source.name == other.source.name && self.splice == other.splice
    }
}
