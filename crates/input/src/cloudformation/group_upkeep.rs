//! What a template says, outside a group's properties, about refreshing and deleting it.

use super::evaluate::{Evaluator, call};
use super::{id_in, mentions};
use crate::document::{Entry, Node, Value, same_word};

/// The calls with which code gets rid of protected instances.
const FORCEFUL_CALLS: [&str; 4] =
    ["force_delete", "set_instance_protection", "terminate_instances", "terminate_instance_in_auto_scaling_group"];

impl<'a> Evaluator<'a> {
    /// Adds the model's `instance_refresh` and `has_own_deletion` to the properties of `group`.
    pub(super) fn with_upkeep(&mut self, group: &'a Entry, properties: Value) -> Value {
        let Value::Map(entries) = &properties else { return properties };
        let deletion = self.has_own_deletion(group).then(|| Entry {
            key: "HasOwnDeletion".into(),
            position: group.position.clone(),
            node: group.node.with(Value::text("true")),
        });
        Value::Map(entries.iter().cloned().chain(self.instance_refresh(group)).chain(deletion).collect())
    }

    fn instance_refresh(&mut self, group: &'a Entry) -> Option<Entry> {
        let policy = group.node.get("UpdatePolicy")?;
        let policy = self.holding(|this| this.evaluate(policy)).0.ok()?;
        let replaces_group = policy.field("auto_scaling_replacing_update.will_replace");
        if replaces_group.is_some_and(|flag| !flag.as_str().is_some_and(|flag| same_word(flag, "false"))) {
            return None;
        }
        Some(Entry { key: "InstanceRefresh".into(), ..policy.entry("auto_scaling_instance_refresh")?.clone() })
    }

    fn has_own_deletion(&self, group: &Entry) -> bool {
        let policy = group.node.get("DeletionPolicy");
        let name = group.node.field("properties.auto_scaling_group_name").and_then(|name| name.as_str());
        let is_group = |text: &str| Some(text) == name || text.split("${").any(|part| id_in(part) == &*group.key);
        let mut customs = self.custom_resources.iter();
        let may_delete = |custom: &Entry| {
            let function = self.function_of(&custom.node);
            // Only code that is in the template can be ruled out.
            let code = function.and_then(|function| function.field("properties.code.zip_file"));
            function.into_iter().chain([&custom.node]).any(|node| mentions(node, &is_group))
                && code.is_none_or(|code| mentions(code, &calls_with_force))
        };
        policy.is_some_and(|policy| policy.as_str() != Some("Delete")) || customs.any(|custom| may_delete(custom))
    }

    /// The resource whose ARN is the service token of `custom`.
    fn function_of(&self, custom: &Node) -> Option<&'a Node> {
        let (_, argument) = call(custom.field("properties.service_token")?)?;
        let reference = argument.items().first().unwrap_or(argument).as_str()?;
        Some(&self.resources.get(id_in(reference))?.node)
    }
}

fn calls_with_force(code: &str) -> bool {
    code.split(|letter: char| !letter.is_alphanumeric() && letter != '_')
        .any(|word| FORCEFUL_CALLS.iter().any(|call| same_word(word.trim_end_matches("Command"), call)))
}
