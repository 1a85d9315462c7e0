//! What to do to a provider. No I/O.

use std::collections::BTreeSet;

use plimsoll_model::ecs::Tags;
use plimsoll_model::{Diagnostic, Errors};
use serde::Serialize;
use serde_json::{Value, json};

use super::fields::{Fields, GROUP, MANAGED, is_same, is_within, kebab};
use super::provider::{Actual, Wanted, in_shape};

/// Two providers that differ in one of these are different things under one name.
const IDENTITY: [&str; 2] = ["cluster", "autoScalingGroupArn"];
const CREATE_ONLY: [&str; 3] = ["capacityOptionType", "fipsEnabled", "nitroEnclavesEnabled"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Goal {
    Present,
    Absent,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    Create,
    Update,
    Delete,
    #[default]
    None,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Change {
    /// A dotted path in kebab case, or `tags.KEY`.
    pub field: String,
    pub from: Option<Value>,
    pub to: Option<Value>,
}

#[derive(Clone, Debug, Default)]
pub struct Plan {
    pub action: Action,
    pub changes: Vec<Change>,
    pub notes: Vec<Diagnostic>,
    /// ECS's operations and their requests, in order.
    pub(super) calls: Vec<(&'static str, Value)>,
}

impl Plan {
    pub fn new(wanted: &Wanted, actual: Option<&Actual>, goal: Goal) -> Result<Self, Errors> {
        match (actual.filter(|actual| actual.exists()), goal) {
            (None, Goal::Absent) => Ok(Self::default()),
            (None, Goal::Present) => Ok(Self::creation(wanted)),
            (Some(actual), Goal::Absent) => Self::deletion(wanted, actual),
            (Some(actual), Goal::Present) => Self::update(wanted, actual),
        }
    }

    fn creation(wanted: &Wanted) -> Self {
        let mut request = wanted.fields.nested(str::to_owned);
        request["name"] = json!(wanted.name);
        if !wanted.tags.0.is_empty() {
            request["tags"] = wanted.tags.0.iter().map(|(key, value)| json!({"key": key, "value": value})).collect();
        }
        let settings = differences(&Fields::default(), &wanted.fields).into_iter().map(spelt);
        let changes = settings.chain(tag_differences(&Tags::default(), &wanted.tags).into_iter().map(as_tag)).collect();
        Self { action: Action::Create, changes, notes: Vec::new(), calls: vec![("CreateCapacityProvider", request)] }
    }

    fn deletion(wanted: &Wanted, actual: &Actual) -> Result<Self, Errors> {
        let help = "the document describes another provider of the same name; correct it if this one is to go";
        refuse_fixed(wanted, actual, &differences(&actual.fields, &wanted.fields), &IDENTITY, help)?;
        let request = json!({"capacityProvider": wanted.name, "cluster": wanted.cluster()});
        let calls = vec![("DeleteCapacityProvider", in_shape("DeleteCapacityProviderRequest", request))];
        Ok(Self { action: Action::Delete, calls, ..Self::default() })
    }

    fn update(wanted: &Wanted, actual: &Actual) -> Result<Self, Errors> {
        let (mut settings, given, mut notes) = (wanted.fields.clone(), wanted.fields.with_defaults(), Vec::new());
        let kept = actual.fields.0.iter().filter(|(path, _)| !given.0.contains_key(*path) && !can_drop(path, wanted));
        let kept: Vec<_> = kept.map(|(path, value)| (path.clone(), value.clone())).collect();
        if !kept.is_empty() {
            let names = Vec::from_iter(kept.iter().map(|(path, _)| format!("`{}`", kebab(path)))).join(", ");
            notes.push(Diagnostic::note(format!("left as they are, since the document omits them: {names}")));
        }
        settings.0.extend(kept);
        let mut changed = differences(&actual.fields.with_defaults(), &settings.with_defaults());
        // AWS may leave out a switch that is off.
        changed.retain(|change| change.from.is_some() || change.to != Some(Value::Bool(false)));
        let help = "that needs a new provider: change `name`, or first `apply --delete` the document as it was";
        refuse_fixed(wanted, actual, &changed, &[&IDENTITY[..], &CREATE_ONLY].concat(), help)?;
        if let Some(failure) = actual.failure() {
            let message = format!("the last change to `{}` ended in {failure}", wanted.name);
            if actual.status != "ACTIVE" || failure.starts_with("CREATE") {
                return Err(Diagnostic::refused(message)
                    .help("remove it with `apply --delete`, and apply again")
                    .into());
            }
            notes.push(Diagnostic::warning(message));
        }
        let tags = tag_differences(&actual.tags, &wanted.tags);
        let mut calls = Vec::from_iter((!changed.is_empty()).then(|| update_call(wanted, settings, &changed)));
        calls.extend(tag_calls(&actual.arn, &tags));
        let changes = changed.into_iter().map(spelt).chain(tags.into_iter().map(as_tag)).collect();
        Ok(Self { action: if calls.is_empty() { Action::None } else { Action::Update }, changes, notes, calls })
    }
}

/// Whether an update can take away a field that has no default.
fn can_drop(path: &str, wanted: &Wanted) -> bool {
    let is_requirement = is_within(path, "instanceRequirements") && wanted.fields.has_block("instanceRequirements");
    is_requirement || is_within(path, "securityGroups") || is_within(path, "scaleInAfter")
}

fn differences(from: &Fields, to: &Fields) -> Vec<Change> {
    let paths: BTreeSet<_> = from.0.keys().chain(to.0.keys()).collect();
    let all = paths.into_iter().map(|path| (path, from.0.get(path), to.0.get(path)));
    let differing = all.filter(|(path, from, to)| {
        !from.zip(*to).is_some_and(|(from, to)| is_same(from, to) || is_same_group(path, from, to))
    });
    differing.map(|(path, from, to)| Change { field: path.clone(), from: from.cloned(), to: to.cloned() }).collect()
}

/// One may be an ARN, and the other the name in it.
fn is_same_group(path: &str, a: &Value, b: &Value) -> bool {
    let names = |arn: &Value, name: &Value| {
        arn.as_str().and_then(|arn| arn.split_once(":autoScalingGroupName/")).is_some_and(|(_, own)| name == own)
    };
    is_within(path, "autoScalingGroupArn") && (names(a, b) || names(b, a))
}

/// By key. AWS's own tags cannot be changed, and are no difference.
fn tag_differences(from: &Tags, to: &Tags) -> Vec<Change> {
    let fields = |tags: &Tags| {
        let own = tags.0.iter().filter(|(key, _)| Tags::validate_key(key).is_none());
        Fields(own.map(|(key, value)| (key.clone(), json!(value))).collect())
    };
    differences(&fields(from), &fields(to))
}

fn spelt(change: Change) -> Change {
    Change { field: kebab(&change.field), ..change }
}

fn as_tag(change: Change) -> Change {
    Change { field: format!("tags.{}", change.field), ..change }
}

fn refuse_fixed(
    wanted: &Wanted,
    actual: &Actual,
    changes: &[Change],
    fixed: &[&str],
    help: &str,
) -> Result<(), Errors> {
    let kind = |fields: &Fields| kebab(if fields.has_block(GROUP) { GROUP } else { MANAGED });
    let (name, has, wants) = (&wanted.name, kind(&actual.fields), kind(&wanted.fields));
    if has != wants {
        let message = format!("the provider `{name}` has `{has}`, which cannot change to `{wants}`");
        return Err(wanted.refusal(&wants, message, help).into());
    }
    let is_fixed = |change: &&Change| fixed.iter().any(|field| is_within(&change.field, field));
    let refusals = changes.iter().filter(is_fixed).map(|change| {
        let (field, from, to) = (kebab(&change.field), json!(change.from), json!(change.to));
        wanted.refusal(&field, format!("`{field}` of the provider `{name}` cannot change from {from} to {to}"), help)
    });
    let refusals: Vec<_> = refusals.collect();
    if refusals.is_empty() { Ok(()) } else { Err(Errors(refusals)) }
}

/// ECS keeps what an update leaves out, so a return to a default is spelt out.
fn update_call(wanted: &Wanted, mut settings: Fields, changes: &[Change]) -> (&'static str, Value) {
    settings.0.extend(changes.iter().filter_map(|change| Some((change.field.clone(), change.to.clone()?))));
    let mut request = settings.nested(str::to_owned);
    request["name"] = json!(wanted.name);
    for dropped in changes.iter().filter(|change| change.to.is_none()) {
        if is_within(&dropped.field, "scaleInAfter") {
            request[MANAGED]["infrastructureOptimization"] = json!({});
        } else if is_within(&dropped.field, "securityGroups") {
            request[MANAGED]["instanceLaunchTemplate"]["networkConfiguration"]["securityGroups"] = json!([]);
        }
    }
    ("UpdateCapacityProvider", in_shape("UpdateCapacityProviderRequest", request))
}

/// Removals come first, as the number of tags is limited.
fn tag_calls(arn: &str, changes: &[Change]) -> impl Iterator<Item = (&'static str, Value)> {
    let (set, removed): (Vec<_>, Vec<_>) = changes.iter().partition(|change| change.to.is_some());
    let keys = Vec::from_iter(removed.iter().map(|change| &change.field));
    let tags = Vec::from_iter(set.iter().map(|change| json!({"key": change.field, "value": change.to})));
    let untag = (!keys.is_empty()).then(|| ("UntagResource", json!({"resourceArn": arn, "tagKeys": keys})));
    untag.into_iter().chain((!tags.is_empty()).then(|| ("TagResource", json!({"resourceArn": arn, "tags": tags}))))
}
