//! Capacity providers, and what they set up on their groups.

use std::collections::BTreeSet;

use plimsoll_model::ecs::{CapacityProvider, GroupProvider, ManagedScaling};
use plimsoll_model::group::{HookResult, LifecycleHook, Transition};
use plimsoll_model::{Seconds, Violation};
use serde::{Deserialize, Serialize};

use super::admission::{self, GROUP_FIELD};
use super::managed_scaling::Scaler;
use super::{ClusterId, Fleet, ProviderId};
use crate::autoscaling::{GroupId, MANAGED_DRAINING_HOOK};
use crate::{ApiError, Cloud, ErrorCode};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Provider {
    pub spec: CapacityProvider,
    pub group: Option<GroupId>,
    /// Only a Managed Instances provider has one, in place of a group.
    pub fleet: Option<Fleet>,
    pub clusters: BTreeSet<ClusterId>,
    /// Instances with a task that is not a daemon.
    pub busy: u32,
    /// Tasks on its instances, daemons aside.
    pub placed: u32,
    /// Tasks in `PROVISIONING`.
    pub waiting: u32,
    pub(super) watches_queue: bool,
    pub(super) scaler: Scaler,
}

impl Provider {
    pub fn settings(&self) -> Option<&GroupProvider> {
        self.spec.auto_scaling_group_provider.as_ref()
    }

    pub fn scaling(&self) -> Option<&ManagedScaling> {
        self.settings()?.scaling()
    }

    /// Whether a task without room waits for this provider, instead of failing at once.
    pub fn queues(&self) -> bool {
        self.scaling().is_some() || self.fleet.is_some()
    }

    /// The latest `CapacityProviderReservation`, rounded down; `None` where there is no such metric.
    pub fn reservation(&self) -> Option<u32> {
        self.scaler.reservation
    }
}

impl Cloud {
    pub fn create_capacity_provider(&mut self, spec: CapacityProvider) -> Result<ProviderId, ApiError> {
        ErrorCode::Client.if_any(spec.validate())?;
        if self.provider_id(spec.name.as_str()).is_some() {
            let message = format!("a capacity provider named `{}` already exists", spec.name);
            return Err(ErrorCode::Client.because(Violation::new("name", message, "give it another name")));
        }
        if let Some(settings) = &spec.managed_instances_provider {
            return self.create_managed_provider(&spec, settings);
        }
        let settings = &spec.auto_scaling_group_provider.clone().unwrap_or_default();
        let (name, group_name, group) = (spec.name.clone(), settings.group(), self.unclaimed_group(settings)?);
        self.prepare_group(group, settings)?;
        let id = self.ecs.providers.insert(Provider { spec, group: Some(group), ..Provider::default() });
        self.ecs.index.providers.insert(name, id);
        self.ecs.index.provider_of_group.insert(group_name, id);
        Ok(id)
    }

    /// Replaces the settings of a group provider. Its group cannot change.
    pub fn update_capacity_provider(&mut self, id: ProviderId, settings: GroupProvider) -> Result<(), ApiError> {
        let current = self.provider(id).and_then(|provider| provider.group.zip(provider.settings()));
        let Some((group, _)) = current.filter(|(_, current)| current.group() == settings.group()) else {
            let violation = Violation::new(GROUP_FIELD, "a provider's group cannot change", "create another provider");
            return Err(ErrorCode::InvalidParameter.because(violation));
        };
        let violations = settings.validate().into_iter().map(|v| v.within("auto_scaling_group_provider"));
        ErrorCode::InvalidParameter.if_any(violations.collect())?;
        self.prepare_group(group, &settings)?;
        self.ecs.providers[id].spec.auto_scaling_group_provider = Some(settings);
        self.restart_metric(id);
        Vec::from_iter(self.group_members(group)).into_iter().for_each(|instance| self.sync_protection(instance));
        Ok(())
    }

    pub fn provider_id(&self, name: &str) -> Option<ProviderId> {
        self.ecs.index.providers.get(name).copied()
    }

    pub fn provider(&self, id: ProviderId) -> Option<&Provider> {
        self.ecs.providers.get(id)
    }

    pub fn providers(&self) -> impl Iterator<Item = (ProviderId, &Provider)> {
        self.ecs.providers.iter()
    }

    pub fn provider_of_group(&self, group: GroupId) -> Option<ProviderId> {
        self.ecs.index.provider_of_group.get(self.group(group)?.name()).copied()
    }

    pub(crate) fn ecs_group_changed(&mut self, group: GroupId) {
        if let Some(provider) = self.provider_of_group(group) {
            self.wake_metric(provider);
        }
    }

    pub(super) fn check_unused(&self, id: ProviderId) -> Result<(), ApiError> {
        let provider = &self.ecs.providers[id];
        let name = &provider.spec.name;
        let is_named = self.services().any(|(_, s)| s.strategy.iter().any(|item| item.capacity_provider == *name));
        let violation = (is_named || provider.placed + provider.waiting > 0).then(|| {
            let message = format!("the capacity provider `{name}` is in use and cannot be removed");
            Violation::new("capacity_providers", message, "move its services and tasks to another provider first")
        });
        ErrorCode::ResourceInUse.if_any(Vec::from_iter(violation))
    }

    fn unclaimed_group(&self, settings: &GroupProvider) -> Result<GroupId, ApiError> {
        let name = settings.group();
        let refuse = |violation| Err(ErrorCode::Client.because(violation));
        let Some(id) = self.group_id(name.as_str()) else {
            return refuse(Violation::new(
                GROUP_FIELD,
                format!("the group `{name}` does not exist"),
                "create it first",
            ));
        };
        if let Some(other) = self.provider_of_group(id) {
            return refuse(admission::shared_group(&name, &self.ecs.providers[other].spec.name));
        }
        Ok(id)
    }

    /// What ECS itself does to a group: it turns on protection for new instances, and adds or removes its hook.
    fn prepare_group(&mut self, group: GroupId, settings: &GroupProvider) -> Result<(), ApiError> {
        let Some(spec) = self.group(group).map(|group| &group.spec) else { return Ok(()) };
        let has_hook =
            spec.lifecycle_hook_specification_list.iter().any(|h| h.lifecycle_hook_name == MANAGED_DRAINING_HOOK);
        if settings.protects() && !spec.new_instances_protected_from_scale_in {
            self.amend_group(group, |spec| spec.new_instances_protected_from_scale_in = true)?;
        }
        let hook = || LifecycleHook {
            lifecycle_hook_name: MANAGED_DRAINING_HOOK.to_owned(),
            lifecycle_transition: Transition::Terminating,
            heartbeat_timeout: Some(Seconds::HOUR),
            default_result: Some(HookResult::Continue),
        };
        match (has_hook, settings.drains()) {
            (false, true) => self.put_lifecycle_hook(group, hook()),
            (true, false) => self.delete_lifecycle_hook(group, MANAGED_DRAINING_HOOK),
            _ => Ok(()),
        }
    }
}
