//! The changes to a provider that outlast the call that asks for them, and the statuses that report on those.

use plimsoll_model::ecs::CapacityProvider;
use plimsoll_model::{ProviderName, Seconds, Time, Violation};
use serde::{Deserialize, Serialize};

use super::{Provider, ProviderId, Timer};
use crate::{ApiError, Cloud, ErrorCode};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum ProviderStatus {
    Provisioning,
    #[default]
    Active,
    Deprovisioning,
    Inactive,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum UpdateStatus {
    CreateInProgress,
    CreateComplete,
    UpdateInProgress,
    UpdateComplete,
    UpdateFailed,
    DeleteInProgress,
    DeleteComplete,
    DeleteFailed,
}

/// Where a provider is in its life.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Standing {
    pub status: ProviderStatus,
    pub update_status: Option<UpdateStatus>,
    /// Why the latest change failed.
    pub reason: Option<String>,
    /// When the latest change ends, or ended.
    pub(super) due: Time,
    /// What an update in progress leads to.
    next: Option<Box<CapacityProvider>>,
}

impl Provider {
    /// Its settings as they will be once an update in progress is done.
    pub fn intended(&self) -> &CapacityProvider {
        self.standing.next.as_deref().unwrap_or(&self.spec)
    }

    fn is_usable(&self, now: Time) -> bool {
        let Standing { status, due, .. } = self.standing;
        status == ProviderStatus::Active || (status == ProviderStatus::Provisioning && due <= now)
    }
}

impl Cloud {
    pub fn create_capacity_provider(&mut self, spec: CapacityProvider) -> Result<ProviderId, ApiError> {
        let id = self.add_provider(spec)?;
        if self.ecs.providers[id].fleet.is_some() {
            let delay = self.assumptions().managed_instances.provider_creation;
            self.begin_change(id, ProviderStatus::Provisioning, UpdateStatus::CreateInProgress, delay);
        }
        Ok(id)
    }

    /// Takes the provider's block from `spec`, in place of any update that is still in progress.
    pub fn update_capacity_provider(&mut self, id: ProviderId, spec: CapacityProvider) -> Result<(), ApiError> {
        self.check_usable([&self.existing_provider(id)?.spec.name])?;
        self.check_update(id, &spec)?;
        let delay = self.assumptions().ecs.provider_change;
        self.begin_change(id, ProviderStatus::Active, UpdateStatus::UpdateInProgress, delay);
        self.ecs.providers[id].standing.next = Some(Box::new(spec));
        Ok(())
    }

    /// As on AWS, the call succeeds for a group's provider that a cluster still has, and the deletion fails.
    pub fn delete_capacity_provider(&mut self, id: ProviderId) -> Result<(), ApiError> {
        let provider = self.existing_provider(id)?;
        let name = &provider.spec.name;
        if provider.standing.status == ProviderStatus::Deprovisioning {
            return Ok(());
        }
        if provider.standing.due > self.now {
            let message = format!("the capacity provider `{name}` is being created or updated");
            return Err(ErrorCode::UpdateInProgress.because(Violation::new("", message, "try again later")));
        }
        if let Some(service) = provider.clusters.iter().find_map(|&cluster| self.service_using(cluster, name)) {
            let message = format!("the capacity provider `{name}` is in the strategy of the service `{service}`");
            return Err(ErrorCode::Client.because(Violation::new("", message, "update or delete the service")));
        }
        let holder = provider.clusters.first().filter(|_| provider.fleet.is_none()).copied();
        self.finish_provider_change(id);
        if let Some(cluster) = holder {
            let (cluster, standing) = (&self.ecs.clusters[cluster].spec, &mut self.ecs.providers[id].standing);
            standing.update_status = Some(UpdateStatus::DeleteFailed);
            standing.reason = Some(format!(
                "The capacity provider cannot be deleted because it is associated with cluster: {}. Remove the \
                 capacity provider from the cluster and try again.",
                cluster.cluster_name
            ));
        } else {
            self.unlist_provider(id);
            let delay = self.assumptions().ecs.provider_change;
            self.begin_change(id, ProviderStatus::Deprovisioning, UpdateStatus::DeleteInProgress, delay);
        }
        Ok(())
    }

    pub(super) fn check_usable<'a>(&self, names: impl IntoIterator<Item = &'a ProviderName>) -> Result<(), ApiError> {
        let providers = names.into_iter().filter_map(|name| self.provider(self.provider_id(name.as_str())?));
        let violations = providers.filter(|provider| !provider.is_usable(self.now)).map(|provider| {
            Violation::new(
                "",
                format!("the capacity provider `{}` is not ACTIVE", provider.spec.name),
                "wait until it is",
            )
        });
        ErrorCode::InvalidParameter.if_any(violations.collect())
    }

    fn begin_change(&mut self, id: ProviderId, status: ProviderStatus, update: UpdateStatus, delay: Seconds) {
        let (update_status, due) = (Some(update), self.now + delay);
        self.ecs.providers[id].standing = Standing { status, update_status, due, ..Standing::default() };
        self.set_timer(due, Timer::ProviderChange(id));
    }

    pub(super) fn finish_provider_change(&mut self, id: ProviderId) {
        let standing = &mut self.ecs.providers[id].standing;
        if standing.due > self.now {
            return;
        }
        let (status, update, reason) = match (standing.status, standing.next.take()) {
            (ProviderStatus::Provisioning, _) => (ProviderStatus::Active, UpdateStatus::CreateComplete, None),
            (ProviderStatus::Deprovisioning, _) => {
                self.remove_provider(id);
                (ProviderStatus::Inactive, UpdateStatus::DeleteComplete, None)
            }
            (status, Some(spec)) => match self.apply_update(id, *spec) {
                Ok(()) => (status, UpdateStatus::UpdateComplete, None),
                Err(error) => (status, UpdateStatus::UpdateFailed, error.violations.into_iter().next()),
            },
            (_, None) => return,
        };
        let (update_status, reason) = (Some(update), reason.map(|violation| violation.message));
        self.ecs.providers[id].standing = Standing { status, update_status, reason, due: self.now, next: None };
    }
}
