//! Applies settings, with the result that editing the files would have.

use plimsoll_model::ecs::validate_placement;
use plimsoll_model::scenario::Scenario;
use plimsoll_model::{Diagnostic, Errors, Violation};
use serde_json::{Value, json};

use super::{INSTANCE_TYPES, Kind, Resource, Setting, shape, types};

const MIXED: &str = "mixed_instances_policy";

/// One field that a setting changes, where the stack has it.
///
/// An edit within the `mixed_instances_policy` of a group that has none also moves its launch template there.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Edit {
    pub resource: Resource,
    /// As `Origin` spells it; never [`INSTANCE_TYPES`].
    pub path: String,
    /// Null removes the field.
    pub value: Value,
}

/// The scenario with these settings, or why AWS would refuse it.
pub fn apply(scenario: &Scenario, settings: &[Setting]) -> Result<Scenario, Errors> {
    let (mut changed, _) = edited(scenario, settings)?;
    let mut errors = plimsoll_input::revise(&mut changed, scenario).err().unwrap_or_default().0;
    errors.extend(refusals(&changed));
    if errors.is_empty() {
        return Ok(changed);
    }
    // What the stack is refused for as it stands keeps its place in the files.
    let standing = refusals(scenario);
    let (mut own, new): (Vec<_>, _) = errors.into_iter().partition(|error| standing.contains(error));
    own.extend(blamed(Errors(new), &Vec::from_iter(settings.iter().map(Setting::to_string)).join(" ")).0);
    Err(Errors(own))
}

/// What the settings come to in the stack's own fields, in order.
pub fn edits(scenario: &Scenario, settings: &[Setting]) -> Result<Vec<Edit>, Errors> {
    edited(scenario, settings).map(|(_, edits)| edits)
}

fn edited(scenario: &Scenario, settings: &[Setting]) -> Result<(Scenario, Vec<Edit>), Errors> {
    let (mut changed, mut made) = (scenario.clone(), Vec::new());
    for setting @ Setting { field, value } in settings {
        let blame = |error: Diagnostic| blamed(error.into(), &setting.to_string());
        let edits = match field.path.as_str() {
            INSTANCE_TYPES if field.current(&changed) == *setting && !value.is_null() => Vec::new(),
            INSTANCE_TYPES => types::edits(&changed, field.resource, value).map_err(blame)?,
            path => vec![Edit::new(field.resource, path, value.clone())],
        };
        edits.iter().try_for_each(|edit| edit.make(&mut changed)).map_err(blame)?;
        made.extend(edits);
    }
    Ok((changed, made))
}

impl Edit {
    pub(super) fn new(resource: Resource, path: &str, value: Value) -> Self {
        Self { resource, path: path.to_owned(), value }
    }

    fn make(&self, scenario: &mut Scenario) -> Result<(), Diagnostic> {
        let Self { resource, path, value } = self;
        let mut json =
            if value.is_null() { resource.json(scenario) } else { with_room_for(scenario, *resource, path)? };
        shape::put(&mut json, path, value.clone())?;
        resource.replace(scenario, json).map_err(|error| {
            Diagnostic::refused(error.to_string()).help("AWS has no default for it: give it a value")
        })?;
        let is_within = |guess: &str| guess.strip_prefix(path).is_some_and(|it| it.is_empty() || it.starts_with('.'));
        resource.origin_mut(scenario).guessed.retain(|guess| !is_within(guess));
        Ok(())
    }
}

/// A resource as JSON. A plain group becomes a mixed one if `path` is that of a mixed one.
pub fn with_room_for(scenario: &Scenario, resource: Resource, path: &str) -> Result<Value, Diagnostic> {
    let mut json = resource.json(scenario);
    if resource.kind != Kind::Group || !path.starts_with(MIXED) || !json[MIXED].is_null() {
        return Ok(json);
    }
    let template = json["launch_template"].take();
    if template.is_null() {
        let id = resource.id(scenario);
        let message = format!("`{id}` would need a mixed instances policy, which takes no launch configuration");
        return Err(Diagnostic::refused(message).help("give the group a launch template of its own"));
    }
    json[MIXED] = json!({"launch_template": {"launch_template_specification": template}});
    Ok(json)
}

fn refusals(scenario: &Scenario) -> Vec<Diagnostic> {
    let of_batches = scenario.batches.iter().flat_map(|batch| {
        let of_strategy = batch.strategy.validate().into_iter().chain(batch.strategy.validate_use());
        let violations = validate_placement(&batch.placement_strategy, &batch.placement_constraints).into_iter();
        let violations = violations.chain(of_strategy.map(|found| found.within("capacity_provider_strategy")));
        violations.map(|violation: Violation| violation.located(&batch.origin))
    });
    plimsoll_sim::deployed(scenario).err().unwrap_or_default().0.into_iter().chain(of_batches).collect()
}

/// Errors that are the doing of `settings`, and not of the files, which still have the old values.
pub fn blamed(errors: Errors, settings: &str) -> Errors {
    let blame = |error: Diagnostic| Diagnostic { message: format!("{settings}: {}", error.message), ..error.at(None) };
    Errors(errors.0.into_iter().map(blame).collect())
}
