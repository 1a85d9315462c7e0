//! What an update or a deletion of its provider does to a fleet.

use plimsoll_model::ecs::CapacityProvider;

use super::buying::Promise;
use super::{instance_tags, own_template};
use crate::ec2::{Ending, InstanceId};
use crate::ecs::{ProviderId, Stop};
use crate::{ApiError, Cloud};

impl Cloud {
    /// Launch settings reach new instances only. The scale-in delay and auto repair reach all.
    pub(in crate::ecs) fn update_fleet(&mut self, id: ProviderId, spec: CapacityProvider) -> Result<(), ApiError> {
        let Some(settings) = &spec.managed_instances_provider else { return Ok(()) };
        let types = self.select_types(&settings.instance_launch_template)?;
        let number = self.create_launch_template_version(own_template(&spec, &settings.instance_launch_template))?;
        if let Some(fleet) = self.fleet_mut(id) {
            (fleet.types, fleet.template.number, fleet.tags) = (types, number, instance_tags(&spec));
            fleet.promises.retain(|_, promise| matches!(promise, Promise::Room(_)));
        }
        self.ecs.providers[id].spec = spec;
        self.ecs.index.menus.forget(id);
        for instance in self.fleet_members(id) {
            self.ecs.managed[instance].is_watched = false;
            self.set_settled(instance, false);
            self.watch_quiet(instance);
        }
        self.wake_buyer(id);
        self.repair(id);
        Ok(())
    }

    /// Ends a provider's instances with whatever runs on them, and the tasks that wait for more.
    pub(in crate::ecs) fn disband_fleet(&mut self, id: ProviderId) -> Option<()> {
        let fleet = self.ecs.providers[id].fleet.take()?;
        for task in Vec::from_iter(self.waiting_tasks(id)) {
            self.end_task(task, Stop::Requested);
        }
        for instance in self.fleet_members(id) {
            self.end_instance(instance, Ending::Requested);
        }
        self.ecs.index.menus.forget(id);
        self.delete_launch_template(fleet.template.template);
        Some(())
    }

    fn fleet_members(&self, id: ProviderId) -> Vec<InstanceId> {
        let is_member = |&instance: &InstanceId| self.managed_instance(instance).is_some_and(|it| it.provider == id);
        self.live_instances().map(|(instance, _)| instance).filter(is_member).collect()
    }
}
