//! Works out again what reading a stack had derived, after values of it were changed in the model.

use plimsoll_catalog::Catalog;
use plimsoll_model::group::{Group, LaunchTemplate};
use plimsoll_model::stack::Stack;
use plimsoll_model::{Declared, Diagnostic, Errors, Level, TypeName};

use super::groups::{named_types, zones_offering};
use super::zones::listed;
use super::{constraints, image};

/// `stack` has the resources of `before`, in the same order, and no longer marks a changed value as guessed.
pub fn revise(stack: &mut Stack, before: &Stack) -> Result<(), Errors> {
    let notes = &mut stack.notes;
    retract(notes, &stack.providers, &before.providers);
    retract(notes, &stack.groups, &before.groups);
    retract(notes, &stack.launch_templates, &before.launch_templates);
    retract(notes, &stack.clusters, &before.clusters);
    retract(notes, &stack.services, &before.services);
    assumed_groups(stack, before);
    guessed_sizes(stack);
    let changed = |index: &usize| choice(stack, *index) != choice(before, *index);
    let changed: Vec<_> = (0..stack.groups.len()).filter(changed).collect();
    if !changed.is_empty() {
        let catalog = Catalog::for_region(&stack.region)?;
        changed.into_iter().for_each(|index| follow_types(stack, before, index, &catalog));
        architectures(stack, before, &catalog);
    }
    let (errors, doubts): (Vec<_>, _) = constraints::as_written(stack).into_iter().partition(Diagnostic::is_error);
    let stale = constraints::as_written(before);
    stack.notes.retain(|note| !stale.contains(note) || doubts.contains(note));
    stack.notes.extend(doubts.into_iter().filter(|doubt| !stale.contains(doubt)));
    if errors.is_empty() { Ok(()) } else { Err(Errors(errors)) }
}

/// Removes the assumptions about fields that now have a value.
fn retract<T>(notes: &mut Vec<Diagnostic>, now: &[Declared<T>], before: &[Declared<T>]) {
    for (now, before) in now.iter().zip(before) {
        let settled = before.origin.guessed.difference(&now.origin.guessed);
        for written in settled.filter_map(|path| before.origin.fields.get(path)) {
            notes.retain(|note| note.level != Level::Assumption || note.position.as_ref() != Some(&written.position));
        }
    }
}

/// A group that is not in the stack protects its instances if its provider needs that.
fn assumed_groups(stack: &mut Stack, before: &Stack) {
    for (provider, old) in stack.providers.iter().zip(&before.providers) {
        let Some((now, old)) =
            provider.auto_scaling_group_provider.as_ref().zip(old.auto_scaling_group_provider.as_ref())
        else {
            continue;
        };
        let is_its =
            |group: &Declared<Group>| group.origin.position.is_none() && group.auto_scaling_group_name == now.group();
        let Some(index) = stack.groups.iter().position(is_its) else { continue };
        let start = format!("the group of `{}` is not in the stack", provider.id);
        if stack.groups[index] != before.groups[index] || types(stack, index) != types(before, index) {
            let notes = stack.notes.iter_mut().filter(|note| note.message.starts_with(&start));
            notes.for_each(|note| note.message += ", but for the settings given");
        }
        if now.protects() != old.protects() {
            stack.groups[index].value.new_instances_protected_from_scale_in = now.protects();
        }
    }
}

/// A maximum size that only a deployment knows is assumed to agree with the other sizes.
fn guessed_sizes(stack: &mut Stack) {
    for Declared { value: group, origin, .. } in &mut stack.groups {
        let (old, least) = (group.max_size, group.min_size.max(group.initial_capacity()));
        if origin.guessed.contains("max_size") && old < least {
            group.max_size = least;
            for note in stack.notes.iter_mut().filter(|note| note.position.as_ref() == origin.locate("max_size")) {
                note.message = note.message.replace(&format!("assumed {old} "), &format!("assumed {least} "));
            }
        }
    }
}

fn template(stack: &Stack, group: usize) -> Option<&LaunchTemplate> {
    Some(stack.launch_template(stack.groups[group].template_name()?.as_str())?)
}

fn types(stack: &Stack, group: usize) -> Vec<TypeName> {
    named_types(&stack.groups[group], template(stack, group))
}

/// All that decides which types a group launches.
fn choice(stack: &Stack, group: usize) -> impl PartialEq {
    (stack.groups[group].overrides(), template(stack, group))
}

/// Zones that the stack leaves open were picked from those that offer the group's types.
fn follow_types(stack: &mut Stack, before: &Stack, index: usize, catalog: &Catalog) {
    let (old_types, new_types) = (types(before, index), types(stack, index));
    let group = &mut stack.groups[index];
    if old_types != new_types || group.overrides() != before.groups[index].overrides() {
        let start = format!("the instance type of `{}` has no value here", group.id);
        stack.notes.retain(|note| !note.message.starts_with(&start));
    }
    if group.origin.position.is_some() && !group.origin.guessed.contains("availability_zones") {
        return;
    }
    let (old, new) = (zones_offering(&old_types, catalog), zones_offering(&new_types, catalog));
    let zones = &mut group.value.availability_zones;
    let old_text = listed(zones);
    for zone in zones.iter_mut() {
        if let Some(other) = old.iter().position(|it| it == zone).and_then(|place| new.iter().cycle().nth(place)) {
            zone.clone_from(other);
        }
    }
    zones.sort();
    zones.dedup();
    let start = format!("the zones of `{}` are not in the stack", group.id);
    for note in stack.notes.iter_mut().filter(|note| note.message.starts_with(&start)) {
        note.message = note.message.replace(&old_text, &listed(zones));
    }
}

fn architectures(stack: &mut Stack, before: &Stack, catalog: &Catalog) {
    for (template, old) in stack.launch_templates.iter_mut().zip(&before.launch_templates) {
        if old.origin.guessed.contains("image_architecture") {
            let start = format!("the architecture of the image of `{}` is not in the stack", template.id);
            stack.notes.retain(|note| !note.message.starts_with(&start));
        }
        let has_new_image = template.image_id != old.image_id && template.image_architecture == old.image_architecture;
        if template.origin.guessed.remove("image_architecture") || has_new_image {
            template.value.image_architecture = None;
        }
        if has_new_image {
            image::read(template, &mut stack.notes);
        }
    }
    image::complete(stack, catalog);
}
