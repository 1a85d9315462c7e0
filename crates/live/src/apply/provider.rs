//! A provider as a document wants it, and as ECS has it.

use plimsoll_input::document::same_word;
use plimsoll_model::ecs::{CapacityProvider, Tags};
use plimsoll_model::{Declared, Diagnostic, Errors, Origin, Violation, last_part};
use plimsoll_wire::Service;
use serde_json::{Value, json};

use super::fields::{Fields, GROUP, MANAGED, kebab};

#[derive(Clone, Debug)]
pub struct Wanted {
    pub name: String,
    pub(super) fields: Fields,
    pub(super) tags: Tags,
    pub(super) origin: Origin,
}

impl Wanted {
    pub fn new(provider: &Declared<CapacityProvider>) -> Result<Self, Errors> {
        let origin = provider.origin.clone();
        let tags = Tags::from_pairs(provider.tags.0.clone().into_iter().collect()).map_err(|it| it.located(&origin))?;
        let mut written = Fields::of(&json!({
            "cluster": provider.cluster,
            "auto_scaling_group_provider": provider.auto_scaling_group_provider,
            "managed_instances_provider": provider.managed_instances_provider,
        }));
        // Those outside a block are outputs, as in a document that was saved from a description.
        written.0.extend(provider.unmodelled.clone().into_iter().filter(|(path, _)| path.contains('.')));
        let fields = Fields::of(&in_shape("CreateCapacityProviderRequest", written.nested(str::to_owned)));
        if let Some(lost) = written.0.keys().find(|path| !fields.0.keys().any(|sent| same_word(sent, path))) {
            let message = format!("ECS does not take this `{}`", last_key(lost));
            return Err(Violation::new(lost, message, "correct its value, or remove it").located(&origin).into());
        }
        Ok(Self { name: provider.name.to_string(), fields, tags, origin })
    }

    pub(super) fn cluster(&self) -> Option<&Value> {
        self.fields.0.get("cluster")
    }

    /// An error at a field, which is spelt in kebab case.
    pub(super) fn refusal(&self, field: &str, message: String, help: &str) -> Diagnostic {
        Diagnostic::refused(message).help(help).at(self.origin.locate(&field.replace('-', "_")))
    }
}

fn last_key(path: &str) -> &str {
    path.rsplit('.').next().unwrap_or(path)
}

/// `value` as the ECS API's `shape`, less what has no place in that.
pub(super) fn in_shape(shape: &str, value: Value) -> Value {
    Service::named("ecs").and_then(|ecs| ecs.reshape(shape, value, same_word)).unwrap_or_default()
}

#[derive(Clone, Debug, Default)]
pub struct Actual {
    pub(super) arn: String,
    pub(super) status: String,
    pub(super) update_status: Option<String>,
    pub(super) reason: Option<String>,
    pub(super) fields: Fields,
    pub(super) tags: Tags,
}

impl Actual {
    pub(super) fn new(described: &Value) -> Self {
        let text = |value: &Value| value.as_str().filter(|text| !text.is_empty()).map(str::to_owned);
        let tags = described["tags"].as_array().into_iter().flatten();
        let tags = tags.filter_map(|tag| Some((text(&tag["key"])?, text(&tag["value"]).unwrap_or_default())));
        let cluster = described["cluster"].as_str().filter(|_| described[MANAGED].is_object()).map(last_part);
        Self {
            arn: text(&described["capacityProviderArn"]).unwrap_or_default(),
            status: text(&described["status"]).unwrap_or_default(),
            update_status: text(&described["updateStatus"]),
            reason: text(&described["updateStatusReason"]),
            fields: Fields::of(&json!({"cluster": cluster, GROUP: described[GROUP], MANAGED: described[MANAGED]})),
            tags: Tags(tags.collect()),
        }
    }

    pub(super) fn exists(&self) -> bool {
        self.status != "INACTIVE"
    }

    /// The status of a change that is under way.
    pub(super) fn change(&self) -> Option<&str> {
        let is_in_transit = ["PROVISIONING", "DEPROVISIONING"].contains(&self.status.as_str());
        let update = self.update_status.as_deref().filter(|status| status.ends_with("_IN_PROGRESS"));
        update.or((is_in_transit && self.failure().is_none()).then_some(&self.status)).filter(|_| self.exists())
    }

    /// The status and AWS's reason, if the latest change failed.
    pub(super) fn failure(&self) -> Option<String> {
        let status = self.update_status.as_ref().filter(|status| status.ends_with("_FAILED"))?;
        Some(format!("{status}: {}", self.reason.as_deref().unwrap_or("AWS gives no reason")))
    }

    /// Scripts depend on these names: add to them, and rename none.
    pub fn outputs(&self) -> Value {
        let mut outputs = json!({
            "arn": self.arn, "capacity-provider-arn": self.arn, "status": self.status,
            "update-status": self.update_status,
        });
        if let Some(reason) = &self.reason {
            outputs["update-status-reason"] = json!(reason);
        }
        outputs["tags"] = json!(self.tags);
        for (key, value) in self.fields.with_defaults().nested(kebab).as_object().into_iter().flatten() {
            outputs[key] = value.clone();
        }
        outputs
    }
}
