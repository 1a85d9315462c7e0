//! The instance types of a group or a provider, which a stack keeps in one of three places.

use plimsoll_model::Diagnostic;
use plimsoll_model::ecs::CapacityProvider;
use plimsoll_model::group::{Group, Override};
use plimsoll_model::scenario::Scenario;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Edit, Kind, Resource, shape};

const OVERRIDES: &str = "mixed_instances_policy.launch_template.overrides";

/// Null where requirements alone choose the types.
pub fn current(scenario: &Scenario, resource: Resource) -> Value {
    let names: Vec<_> = match resource.kind {
        Kind::Group => of_group(scenario, &scenario.stack.groups[resource.index]),
        _ => Vec::deserialize(shape::at(&resource.json(scenario), &allowed_types())).unwrap_or_default(),
    };
    if names.is_empty() { Value::Null } else { names.into() }
}

fn of_group(scenario: &Scenario, group: &Group) -> Vec<String> {
    if group.overrides().is_empty() {
        let template = group.template_name().and_then(|name| scenario.stack.launch_template(name.as_str()));
        return Vec::from_iter(template.and_then(|template| Some(template.instance_type.as_ref()?.to_string())));
    }
    let name = |entry: &Override| {
        let name = entry.instance_type.as_ref()?;
        Some(entry.weighted_capacity.map_or_else(|| name.to_string(), |weight| format!("{name}:{weight}")))
    };
    group.overrides().iter().filter_map(name).collect()
}

fn allowed_types() -> String {
    format!("{}.allowed_instance_types", CapacityProvider::REQUIREMENTS)
}

/// The edits that give a resource these types, and leave every other group its own.
pub fn edits(scenario: &Scenario, resource: Resource, value: &Value) -> Result<Vec<Edit>, Diagnostic> {
    let names = Option::<Vec<String>>::deserialize(value).map(Option::unwrap_or_default).map_err(|_| {
        Diagnostic::unusable("this is not a list of instance types").help("write it as `m5.large+m5a.large`")
    })?;
    if resource.kind != Kind::Group {
        return Ok(of_provider(scenario, resource, names));
    }
    let group = &scenario.stack.groups[resource.index];
    let overrides = names.iter().map(|name| override_for(group, name)).collect::<Result<Vec<_>, _>>()?;
    let fits_template = group.overrides().is_empty() && names.len() <= 1 && !names.concat().contains(':');
    let Some(template) = resource.behind(scenario).filter(|_| fits_template && !shares_type(scenario, group)) else {
        return Ok(vec![Edit::new(resource, OVERRIDES, overrides.into())]);
    };
    let has_requirements = scenario.stack.launch_templates[template.index].instance_requirements.is_some();
    let removal = Edit::new(template, "instance_requirements", Value::Null);
    let edit = Edit::new(template, "instance_type", names.first().cloned().into());
    Ok((has_requirements && !names.is_empty()).then_some(removal).into_iter().chain([edit]).collect())
}

/// Whether another group takes its type from the same launch template.
fn shares_type(scenario: &Scenario, group: &Group) -> bool {
    let plain = scenario.stack.groups.iter().filter(|other| other.overrides().is_empty());
    plain.filter(|other| other.template_name() == group.template_name()).count() > 1
}

/// A type that the group already has keeps its weight and its own launch template.
fn override_for(group: &Group, item: &str) -> Result<Value, Diagnostic> {
    let (name, weight) = item.split_once(':').map_or((item, None), |(name, weight)| (name, Some(weight)));
    let has_name = |entry: &&Override| entry.instance_type.as_ref().is_some_and(|own| own.as_str() == name);
    let own = group.overrides().iter().find(has_name);
    let help = format!("write it with its weight, as in `{name}:2`");
    let weight = weight.map(str::parse::<u32>).transpose();
    let weight = weight.map_err(|_| Diagnostic::unusable(format!("`{item}` has no whole weight")).help(&help))?;
    let weight = weight.or(own.and_then(|own| own.weighted_capacity));
    if weight.is_none() && group.overrides().iter().any(|entry| entry.weighted_capacity.is_some_and(|it| it != 1)) {
        return Err(Diagnostic::unusable(format!("the group weighs its types, and `{name}` has no weight")).help(help));
    }
    let weight = weight.or(group.overrides().iter().find_map(|entry| entry.weighted_capacity.filter(|it| *it == 1)));
    let mut entry = json!({"instance_type": name});
    shape::put(&mut entry, "weighted_capacity", weight.into())?;
    let template = own.and_then(|own| own.launch_template_specification.as_ref());
    shape::put(&mut entry, "launch_template_specification", json!(template))?;
    Ok(entry)
}

fn of_provider(scenario: &Scenario, provider: Resource, names: Vec<String>) -> Vec<Edit> {
    let (path, json) = (CapacityProvider::REQUIREMENTS, provider.json(scenario));
    let requirements = shape::at(&json, path);
    if requirements.is_null() {
        // AWS asks for both minimums with any requirements.
        let whole = json!({"vcpu_count": {"min": 1}, "memory_mib": {"min": 1}, "allowed_instance_types": names});
        return Vec::from_iter((!names.is_empty()).then(|| Edit::new(provider, path, whole)));
    }
    let excludes = !names.is_empty() && !requirements["excluded_instance_types"][0].is_null();
    let removal = excludes.then(|| Edit::new(provider, &format!("{path}.excluded_instance_types"), Value::Null));
    removal.into_iter().chain([Edit::new(provider, &allowed_types(), names.into())]).collect()
}
