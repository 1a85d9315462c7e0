//! What a user has to know beside the edits.

use std::collections::BTreeSet;

use plimsoll_catalog::Catalog;
use plimsoll_model::group::Group;
use plimsoll_model::stack::Stack;
use plimsoll_model::{Declared, Position};
use plimsoll_tune::setting::Kind;

use super::locate::{Place, Sources};
use super::resource::Resource;
use super::source::Member;
use super::spelling::Speller;
use crate::text::list;

const CDK_MARKS: [&str; 3] = ["aws:cdk:path", "/cdk-bootstrap/", "AWS::CDK::Metadata"];

/// The properties of the CDK's constructs, by the start of the path that they set.
const CDK_PROPERTIES: [(&str, &str); 11] = [
    ("auto_scaling_group_provider.managed_scaling.target_capacity", "targetCapacityPercent"),
    ("auto_scaling_group_provider.managed_scaling.instance_warmup_period", "instanceWarmupPeriod"),
    ("auto_scaling_group_provider.managed_scaling.minimum_scaling_step_size", "minimumScalingStepSize"),
    ("auto_scaling_group_provider.managed_scaling.maximum_scaling_step_size", "maximumScalingStepSize"),
    ("instance_type", "instanceType"),
    ("min_size", "minCapacity"),
    ("mixed_instances_policy.launch_template", "mixedInstancesPolicy.launchTemplateOverrides"),
    ("mixed_instances_policy.instances_distribution", "mixedInstancesPolicy.instancesDistribution"),
    ("mixed_instances_policy", "mixedInstancesPolicy"),
    ("placement_strategy", "placementStrategies"),
    ("capacity_provider_strategy", "capacityProviderStrategies"),
];

/// Part of a sentence about a value that a resource does not hold itself.
pub enum Remark {
    /// The value takes the place of a reference or an expression.
    Fixed(String),
    /// The value is changed where the resource gets it from.
    Upstream(String),
}

pub fn on_replacing(id: &str, place: &Place, key: &str, olds: &[&Member], at: Option<&Position>) -> Option<Remark> {
    let source = place.source;
    let line = |offset| source.line_and_column(offset).0;
    if let Some(literal) = place.literal.filter(|_| !place.trail.iter().any(|it| it.key.starts_with("aws_"))) {
        return Some(Remark::Upstream(format!("{}:{} gives `{key}` to {id}", source.name, line(literal.value))));
    }
    let computed = olds.iter().flat_map(|old| old.descendants()).find(|member| member.is_computed)?;
    let text = &source.text[computed.value..computed.span.end];
    let what = match &computed.children[..] {
        [only] if only.key == "Ref" => format!("`Ref` {}", &source.text[only.value..only.span.end]),
        _ if text.len() > 60 || text.contains('\n') => "an expression".to_owned(),
        _ => format!("`{text}`"),
    };
    let lines = line(olds.first()?.span.start)..=line(olds.last()?.span.end);
    let elsewhere = at.filter(|at| at.file != source.name || !lines.contains(&at.line));
    let see = elsewhere.map(|at| format!(" (see {}:{})", at.file, at.line)).unwrap_or_default();
    Some(Remark::Fixed(format!("`{key}` of {id} comes from {what}{see}")))
}

pub fn on_references(remarks: &[Remark]) -> Vec<String> {
    let (mut fixed, mut upstream) = (Vec::new(), Vec::new());
    for remark in remarks {
        match remark {
            Remark::Fixed(text) => fixed.push(text.as_str()),
            Remark::Upstream(text) => upstream.push(text.as_str()),
        }
    }
    let in_place = "A value takes the place of the reference, so it holds for every deployment of the file, whatever \
                    its parameters or variables are set to. Their other uses stay as they are.";
    let notes = [(fixed, in_place), (upstream, "Anything else that reads such a value changes with it.")];
    notes
        .iter()
        .filter(|(parts, _)| !parts.is_empty())
        .map(|(parts, so)| format!("{}. {so}", parts.join("; ")))
        .collect()
}

/// For the resources of templates that the CDK wrote.
pub fn on_generated(changed: &[&Resource], sources: &Sources) -> Option<String> {
    let is_generated = |resource: &&&Resource| {
        let source = resource.position().and_then(|position| sources.get(&position.file));
        source.is_some_and(|source| CDK_MARKS.iter().any(|mark| source.text.contains(mark)))
    };
    let parts = Vec::from_iter(changed.iter().filter(is_generated).map(|resource| in_construct(resource)));
    let start = "The CDK generates the template, and will overwrite an edit of it. Make the change in the app";
    (!parts.is_empty()).then(|| format!("{start}: {}.", parts.join("; ")))
}

fn in_construct(resource: &Resource) -> String {
    let property = |path: String| CDK_PROPERTIES.iter().find(|(start, _)| path.starts_with(start));
    let properties = resource.differences().into_iter().filter_map(|difference| property(difference.path()));
    let properties = Vec::from_iter(BTreeSet::from_iter(properties.map(|(_, property)| format!("`{property}`"))));
    let construct = match resource.kind {
        _ if properties.is_empty() => return format!("in the construct behind {}", resource.id),
        Kind::Template => "LaunchTemplate or AutoScalingGroup",
        Kind::Group => "AutoScalingGroup",
        Kind::Provider => "AsgCapacityProvider",
        _ => "service",
    };
    format!("{} of the {construct} behind {}", list(&properties), resource.id)
}

/// What would keep a change from reaching a stack that is already deployed.
pub fn on_deploying(resource: &Resource, stack: &Stack, sources: &Sources) -> Vec<String> {
    let (id, ignored) = (resource.id, resource.origin.handling.ignored_changes.iter().flatten());
    let speller = Speller::new(stack, resource, resource.origin.handling.dialect);
    let keys = Vec::from_iter(resource.changed_fields().keys().map(|field| speller.key(field)));
    let ignored = ignored.filter(|key| *key == "all" || keys.contains(key));
    let mut notes = Vec::from_iter(ignored.map(|key| {
        format!("`ignore_changes` of {id} has `{key}`, so Terraform will not make that change to what is deployed.")
    }));
    let name = resource.before["launch_template_name"].as_str().filter(|_| resource.kind == Kind::Template);
    let updates_default = resource.before["unmodelled"]["update_default_version"] == true;
    for group in stack.groups.iter().filter(|group| group.origin.position.is_some()) {
        let mixed = group.mixed_instances_policy.as_ref().map(|it| &it.launch_template.launch_template_specification);
        let used = mixed.or(group.launch_template.as_ref()).filter(|it| Some(it.launch_template_name.as_str()) == name);
        let Some(used) = used else { continue };
        let written = group.origin.fields.iter().find(|(path, _)| path.ends_with(".version")).map(|(_, it)| it);
        if !updates_default && (written.is_none() || used.version.as_deref() == Some("$Default")) {
            notes.push(format!(
                "{} launches the default version of {id}, so make the new version the default.",
                group.id
            ));
        } else if let Some(number) = written.and_then(|written| literal_number(&written.position, sources)) {
            notes.push(format!("{} launches version {number} of {id}, so point it at the new version.", group.id));
        }
    }
    notes
}

/// A reference to the latest version is read as a number too, so only the text tells.
fn literal_number(position: &Position, sources: &Sources) -> Option<u32> {
    let source = sources.get(&position.file)?;
    let member = source.trail(position)?.1.pop()?;
    source.text[member.value..member.span.end].trim_matches(['"', '\'']).parse().ok()
}

/// For each group whose new types cannot boot the image of its old ones.
pub fn on_images(before: &Stack, after: &Stack) -> Vec<String> {
    let Ok(catalog) = Catalog::for_region(&before.region) else { return Vec::new() };
    let architecture = |stack: &Stack, group: &Group| {
        let template = stack.launch_template(group.template_name()?.as_str())?;
        let named = group.overrides().iter().find_map(|it| it.instance_type.as_ref());
        let of_type = named.or(template.instance_type.as_ref()).and_then(|name| catalog.get(name.as_str()));
        of_type.map(|it| it.architecture).or(template.image_architecture)
    };
    let note = |(old, new): (_, &Declared<Group>)| {
        let (from, to) = (architecture(before, old)?, architecture(after, new)?);
        let template = after.launch_template(new.template_name()?.as_str())?;
        let at =
            template.origin.fields.get("image_id").map(|it| format!(" ({}:{})", it.position.file, it.position.line));
        (from != to).then(|| {
            format!(
                "{} moves from {from} to {to}, so the image of {}{} must change too, and every container image must \
                 be built for {to}. That is not among the edits.",
                new.id,
                template.id,
                at.unwrap_or_default()
            )
        })
    };
    before.groups.iter().map(|group| &group.value).zip(&after.groups).filter_map(note).collect()
}
