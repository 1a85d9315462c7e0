//! The resources that settings can change, and how they differ between two scenarios.

use plimsoll_input::de::join;
use plimsoll_model::scenario::Scenario;
use plimsoll_model::{Dialect, Origin, Position};
use plimsoll_tune::setting::{self, Kind};
use serde_json::{Map, Value};

pub const DEFAULT_STRATEGY: &str = "default_capacity_provider_strategy";
pub const MIXED_POLICY: &str = "mixed_instances_policy";
const ON_DEMAND_SHARE: &str = "on_demand_percentage_above_base_capacity";

/// Its fields are the model's, as JSON.
pub struct Resource<'a> {
    pub kind: Kind,
    pub id: &'a str,
    pub origin: &'a Origin,
    pub before: Value,
    pub after: Value,
}

/// One key that has to be written anew, added or removed.
pub struct Difference {
    /// The path of what holds the key.
    pub parent: String,
    pub field: String,
    /// Null removes it.
    pub value: Value,
}

/// All of them, changed or not. Of `after`, only the fields that `edits` reach count: the rest of what differs is
/// worked out from those, as it will be again from the edited files.
pub fn all<'a>(before: &'a Scenario, after: &Scenario, edits: &[setting::Edit]) -> Vec<Resource<'a>> {
    let resource = |it: setting::Resource| {
        let (old, mut new) = (it.json(before), it.json(after));
        let mut set = Vec::from_iter(
            edits.iter().filter(|edit| edit.resource == it).flat_map(|edit| edit.path.split('.').next()),
        );
        set.extend(set.contains(&MIXED_POLICY).then_some("launch_template"));
        // No file has a key for it.
        set.retain(|field| *field != "image_architecture");
        for (field, value) in
            new.as_object_mut().into_iter().flatten().filter(|(field, _)| !set.contains(&field.as_str()))
        {
            value.clone_from(&old[field]);
        }
        let mut resource =
            Resource { kind: it.kind, id: it.id(before), origin: it.origin(before), before: old, after: new };
        resource.state_on_demand_share();
        resource
    };
    setting::Resource::all(before).map(resource).collect()
}

impl Resource<'_> {
    pub fn is_changed(&self) -> bool {
        self.before != self.after
    }

    pub fn is_terraform(&self) -> bool {
        self.origin.handling.dialect.is_some_and(Dialect::is_terraform)
    }

    /// A place in its declaration. A cluster's strategy may be declared apart from it.
    pub fn position(&self) -> Option<&Position> {
        self.origin.locate(if self.kind == Kind::Cluster { DEFAULT_STRATEGY } else { "" })
    }

    /// Whether the group gives up its plain launch template for a mixed instances policy.
    pub fn becomes_mixed(&self) -> bool {
        self.before[MIXED_POLICY].is_null() && !self.after[MIXED_POLICY].is_null()
    }

    /// The fields that change, with their new values. Lists are whole.
    pub fn changed_fields(&self) -> Map<String, Value> {
        match news(&self.before, &self.after) {
            Value::Object(fields) => fields,
            _ => Map::new(),
        }
    }

    /// The smallest keys of its file that between them hold the whole change.
    pub fn differences(&self) -> Vec<Difference> {
        let mut found = Vec::new();
        self.compare("", &self.before, &self.after, &mut found);
        found
    }

    fn compare(&self, parent: &str, before: &Value, after: &Value, found: &mut Vec<Difference>) {
        for (field, new) in after.as_object().into_iter().flatten().filter(|(field, new)| before[field] != **new) {
            let (path, old) = (join(parent, field), &before[field]);
            let is_written = self.origin.fields.keys().any(|inner| inner.starts_with(&format!("{path}.")));
            match (old, new) {
                (Value::Object(_), Value::Object(_)) if is_written => self.compare(&path, old, new, found),
                (Value::Array(old), Value::Array(new)) if is_written && refer_alike(old, new) => {
                    for (index, (old, new)) in old.iter().zip(new).enumerate() {
                        self.compare(&format!("{path}.{index}"), old, new, found);
                    }
                }
                _ => found.push(Difference { parent: parent.to_owned(), field: field.clone(), value: news(old, new) }),
            }
        }
    }

    /// Terraform sends 0 for a distribution that leaves the share out, where AWS's own default is 100.
    fn state_on_demand_share(&mut self) {
        let pointer = format!("/{MIXED_POLICY}/instances_distribution");
        let before = self.before.pointer(&pointer).unwrap_or(&Value::Null);
        if self.is_terraform()
            && let Some(distribution) = self.after.pointer_mut(&pointer)
            && distribution != before
            && !(is_blank(distribution) && is_blank(before))
            && distribution[ON_DEMAND_SHARE].is_null()
        {
            distribution[ON_DEMAND_SHARE] = 100.into();
        }
    }
}

impl Difference {
    pub fn path(&self) -> String {
        join(&self.parent, &self.field)
    }
}

/// Whether the items of two lists refer to the same other resources, so that the file's references are to be kept.
fn refer_alike(before: &[Value], after: &[Value]) -> bool {
    const REFERENCES: [&str; 2] = ["capacity_provider", "launch_template_specification"];
    let references = |items: &[Value]| Vec::from_iter(items.iter().map(|it| REFERENCES.map(|key| it[key].clone())));
    references(before) == references(after) && references(before).iter().flatten().any(|it| !it.is_null())
}

/// What `after` says that `before` does not.
fn news(before: &Value, after: &Value) -> Value {
    match after {
        Value::Object(fields) => {
            let is_news = |(field, new): &(&String, &Value)| {
                before[field] != **new && !(before[field].is_null() && is_blank(new))
            };
            fields.iter().filter(is_news).map(|(field, new)| (field, news(&before[field], new))).collect()
        }
        Value::Array(items) => items.iter().map(|item| news(&Value::Null, item)).collect(),
        scalar => scalar.clone(),
    }
}

fn is_blank(value: &Value) -> bool {
    match value {
        Value::Object(fields) => fields.values().all(is_blank),
        Value::Array(items) => items.is_empty(),
        value => value.is_null(),
    }
}
