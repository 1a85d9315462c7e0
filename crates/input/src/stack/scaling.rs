//! Reads scaling policies, schedules and the alarms that set policies off.

use plimsoll_model::Declared;
use plimsoll_model::scaling::{
    Alarm, GroupPolicy, PolicyRef, Scalable, ScalableTarget, ScheduledAction, ServicePolicy,
};

use super::assemble::Assembler;
use super::draft::{Draft, items, name_in};
use super::{Kind, Resource};
use crate::document::Node;

impl Assembler<'_> {
    pub fn group_policy(&mut self, resource: &Resource, mut draft: Draft) -> Option<()> {
        draft.name("policy_name", &resource.name);
        let group = self.group_of(&mut draft)?;
        let mut policy: Declared<GroupPolicy> = self.read(draft)?;
        policy.value.auto_scaling_group_name = self.stack.groups[group].auto_scaling_group_name.clone();
        self.give_arn(resource, &policy.reference());
        self.stack.group_policies.push(policy);
        Some(())
    }

    pub fn scheduled_action(&mut self, resource: &Resource, mut draft: Draft) -> Option<()> {
        draft.name("scheduled_action_name", &resource.name);
        let group = self.group_of(&mut draft)?;
        let mut action: Declared<ScheduledAction> = self.read(draft)?;
        action.value.auto_scaling_group_name = self.stack.groups[group].auto_scaling_group_name.clone();
        self.stack.scheduled_actions.push(action);
        Some(())
    }

    pub fn scalable_target(&mut self, resource: &Resource, draft: Draft) -> Option<()> {
        is_for_ecs(resource).then_some(())?;
        let mut target: Declared<ScalableTarget> = self.read(draft)?;
        target.value.resource_id = self.service_in_stack(resource, &target.resource_id)?;
        self.targets.insert(resource, target.resource_id.clone());
        self.stack.scalable_targets.push(target);
        Some(())
    }

    pub fn service_policy(&mut self, resource: &Resource, mut draft: Draft) -> Option<()> {
        draft.name("policy_name", &resource.name);
        let resource_id = match draft.take_text("scaling_target_id") {
            Some(target) => self.targets.get(&target, &draft.position)?.clone(),
            None if is_for_ecs(resource) => {
                self.service_in_stack(resource, &draft.take_text("resource_id").unwrap_or_default())?
            }
            None => return None,
        };
        let mut policy: Declared<ServicePolicy> = self.read(draft)?;
        policy.value.resource_id = resource_id;
        if let Some(reference) = policy.reference() {
            self.give_arn(resource, &reference);
        }
        self.stack.service_policies.push(policy);
        Some(())
    }

    pub fn alarm(&mut self, resource: &Resource, mut draft: Draft) -> Option<()> {
        draft.name("alarm_name", &resource.name);
        let actions = ["alarm_actions", "ok_actions", "insufficient_data_actions"].map(|field| {
            let entry = draft.take(field);
            let ids = entry.iter().flat_map(|entry| items(&entry.node)).filter_map(Node::as_str);
            ids.filter_map(|id| self.policy_arns.get(id, &draft.position).cloned()).collect::<Vec<_>>()
        });
        actions.iter().flatten().next()?;
        let Declared { id, value, origin } = self.read(draft)?;
        let [alarm_actions, ok_actions, insufficient_data_actions] = actions;
        let value = Alarm { alarm_actions, ok_actions, insufficient_data_actions, ..value };
        self.stack.alarms.push(Declared { id, value, origin });
        Some(())
    }

    fn give_arn(&mut self, resource: &Resource, policy: &PolicyRef) {
        self.policy_arns.insert(resource, policy.arn(&self.stack.region));
    }

    /// `resource_id`, unless it names a service that the stack lacks. A malformed one is left for AWS to refuse.
    fn service_in_stack(&mut self, resource: &Resource, resource_id: &str) -> Option<String> {
        let is_known = resource.properties.field("resource_id").is_none_or(|id| id.as_unknown().is_none());
        let (cluster, name) = match Scalable::from_resource_id(resource_id) {
            Some(Scalable::Service { cluster, name }) => (cluster, name),
            _ if is_known => return Some(resource_id.to_owned()),
            _ => Default::default(),
        };
        let named = self.names.all(Kind::Service, name_in(name.as_str()));
        let named: Vec<_> = named.iter().map(|&index| &self.stack.services[index]).collect();
        // A cluster may be given by an ARN in one place and by a name in the other, both unknown.
        let only = named.first().filter(|_| !is_known && named.len() == 1);
        match named.iter().find(|service| service.cluster == cluster).or(only) {
            Some(service) => Some(format!("service/{}/{}", service.cluster, service.service_name)),
            None => {
                self.orphan(
                    Kind::Service,
                    &resource.id,
                    &format!("`{resource_id}`"),
                    Some(&resource.properties.position),
                );
                None
            }
        }
    }
}

/// Application Auto Scaling also scales tables, functions and more.
fn is_for_ecs(resource: &Resource) -> bool {
    resource.properties.field("service_namespace").and_then(Node::as_str).is_none_or(|namespace| namespace == "ecs")
}
