//! Capacity providers, and what they set up on their groups.

use std::collections::BTreeSet;
use std::ops::Bound;

use plimsoll_model::ecs::{CapacityProvider, GroupProvider, ManagedScaling};
use plimsoll_model::group::{HookResult, LifecycleHook, Transition};
use plimsoll_model::{ProviderName, Seconds, Violation};
use serde::{Deserialize, Serialize};

use super::admission::{self, GROUP_FIELD};
use super::managed_scaling::Scaler;
use super::{ClusterId, Fleet, INACTIVE_FOR, ProviderId, ProviderStatus, Standing};
use crate::autoscaling::{GroupId, MANAGED_DRAINING_HOOK};
use crate::{ApiError, Cloud, ErrorCode};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Provider {
    pub spec: CapacityProvider,
    pub standing: Standing,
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

/// Terraform looks for these words.
fn no_such_provider() -> ApiError {
    ErrorCode::Client.because(Violation::new("", "The specified capacity provider does not exist.", "check its name"))
}

impl Cloud {
    /// Creates a provider that can be used at once, as those of a stack that is already deployed can.
    pub(crate) fn add_provider(&mut self, spec: CapacityProvider) -> Result<ProviderId, ApiError> {
        let violations = spec.validate();
        let is_misnamed = violations.first().is_some_and(|violation| violation.path == "name");
        if is_misnamed { ErrorCode::Client } else { ErrorCode::InvalidParameter }.if_any(violations)?;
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
        self.tag_as_managed(group);
        let id = self.ecs.providers.insert(Provider { spec, group: Some(group), ..Provider::default() });
        self.ecs.index.providers.insert(name, id);
        self.ecs.index.provider_of_group.insert(group_name, id);
        Ok(id)
    }

    pub(super) fn check_update(&self, id: ProviderId, spec: &CapacityProvider) -> Result<(), ApiError> {
        let provider = &self.ecs.providers[id];
        let fixed = |spec: &CapacityProvider| {
            let template = spec.managed_instances_provider.as_ref().map(|it| &it.instance_launch_template);
            let group = spec.auto_scaling_group_provider.as_ref().map(GroupProvider::group);
            (spec.cluster.clone(), group, template.map(|it| (it.capacity_option_type, it.fips_enabled)))
        };
        if spec.name != provider.spec.name || fixed(spec) != fixed(&provider.spec) {
            let message = "a provider's name, cluster, group, capacity option and FIPS mode cannot change";
            return Err(ErrorCode::InvalidParameter.because(Violation::new("", message, "create another provider")));
        }
        let has_stand_in_name = true;
        ErrorCode::InvalidParameter.if_any(CapacityProvider { has_stand_in_name, ..spec.clone() }.validate())?;
        if let Some(settings) = &spec.managed_instances_provider {
            self.select_types(&settings.instance_launch_template)?;
        }
        let scales = spec.auto_scaling_group_provider.as_ref().is_some_and(|settings| settings.scaling().is_some());
        ErrorCode::Client.if_any(Vec::from_iter((scales && provider.clusters.len() > 1).then(|| {
            let message = format!("`{}` serves several clusters, and managed scaling can serve only one", spec.name);
            Violation::new("auto_scaling_group_provider.managed_scaling", message, "detach it from the others")
        })))
    }

    /// The cloud may have changed since the update was accepted, so it is checked again.
    pub(super) fn apply_update(&mut self, id: ProviderId, spec: CapacityProvider) -> Result<(), ApiError> {
        self.check_update(id, &spec)?;
        let provider = &self.ecs.providers[id];
        let (Some(group), Some(settings)) = (provider.group, spec.auto_scaling_group_provider) else {
            let managed_instances_provider = spec.managed_instances_provider;
            return self.update_fleet(id, CapacityProvider { managed_instances_provider, ..provider.spec.clone() });
        };
        self.prepare_group(group, &settings)?;
        self.ecs.providers[id].spec.auto_scaling_group_provider = Some(settings);
        self.restart_metric(id);
        Vec::from_iter(self.group_members(group)).into_iter().for_each(|instance| self.sync_protection(instance));
        Ok(())
    }

    /// A group outlives its provider, with its instances and their protection but without the hook.
    pub(super) fn remove_provider(&mut self, id: ProviderId) {
        self.disband_fleet(id);
        if let Some(group) = self.ecs.providers[id].group.take() {
            for instance in Vec::from_iter(self.group_members(group).filter(|&member| self.host(member).is_some())) {
                self.change_host(instance, |host| host.provider = None);
            }
            // Refused where the hook or the group has already gone.
            let _ = self.delete_lifecycle_hook(group, MANAGED_DRAINING_HOOK);
        }
        let (provider, index) = (&mut self.ecs.providers[id], &mut self.ecs.index);
        provider.clusters.clear();
        provider.settings().and_then(|settings| index.provider_of_group.remove(&settings.group()));
        index.providers.remove(&provider.spec.name);
        index.deleted_providers.insert(provider.spec.name.clone(), id);
    }

    /// The provider of this name, for a command that changes it.
    pub fn own_provider(&self, name: &str) -> Result<ProviderId, ApiError> {
        if CapacityProvider::is_fargate(&name.into()) {
            let message = format!("the capacity provider `{name}` is reserved, and cannot be changed or deleted");
            return Err(ErrorCode::Client.because(Violation::new("name", message, "detach it from the cluster")));
        }
        self.provider_id(name).ok_or_else(no_such_provider)
    }

    pub fn existing_provider(&self, id: ProviderId) -> Result<&Provider, ApiError> {
        self.provider(id).filter(|it| it.standing.status != ProviderStatus::Inactive).ok_or_else(no_such_provider)
    }

    /// A call must name the cluster of a provider that belongs to one, and may name none for any other.
    pub fn check_provider_scope(&self, id: ProviderId, cluster: Option<ClusterId>) -> Result<(), ApiError> {
        let CapacityProvider { name, cluster: owner, .. } = &self.existing_provider(id)?.spec;
        let named = cluster.and_then(|cluster| self.cluster(cluster)).map(|cluster| &cluster.spec.cluster_name);
        let message = match owner {
            _ if named == owner.as_ref() => return Ok(()),
            Some(owner) => format!("the capacity provider `{name}` belongs to the cluster `{owner}`: name that one"),
            None => format!("the capacity provider `{name}` belongs to the account: name no cluster"),
        };
        Err(ErrorCode::Client.because(Violation::new("cluster", message, "correct the call's cluster")))
    }

    /// The provider of this name, or else one that was deleted lately.
    pub fn described_provider(&self, name: &str) -> Option<ProviderId> {
        let is_recent = |&id: &ProviderId| self.now <= self.ecs.providers[id].standing.due + INACTIVE_FOR;
        self.provider_id(name).or_else(|| self.ecs.index.deleted_providers.get(name).copied().filter(is_recent))
    }

    /// In order, from the first or from the one that follows `name`.
    pub fn provider_names_after<'a>(&'a self, name: Option<&str>) -> impl Iterator<Item = &'a ProviderName> + use<'a> {
        let from = name.map_or(Bound::Unbounded, Bound::Excluded);
        self.ecs.index.providers.range::<str, _>((from, Bound::Unbounded)).map(|(name, _)| name)
    }

    pub fn provider_id(&self, name: &str) -> Option<ProviderId> {
        self.ecs.index.providers.get(name).copied()
    }

    pub fn provider(&self, id: ProviderId) -> Option<&Provider> {
        self.ecs.providers.get(id)
    }

    pub fn providers(&self) -> impl Iterator<Item = (ProviderId, &Provider)> {
        self.ecs.providers.iter().filter(|(_, provider)| provider.standing.status != ProviderStatus::Inactive)
    }

    pub fn provider_of_group(&self, group: GroupId) -> Option<ProviderId> {
        self.ecs.index.provider_of_group.get(self.group(group)?.name()).copied()
    }

    pub(crate) fn ecs_group_changed(&mut self, group: GroupId) {
        if let Some(provider) = self.provider_of_group(group) {
            self.wake_metric(provider);
        }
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
