//! Daemon services: one task on every active instance, started before anything else there.

use plimsoll_model::Time;

use super::room::Scope;
use super::{Purpose, Request, ServiceId, Stop};
use crate::Cloud;
use crate::ec2::InstanceId;

impl Cloud {
    pub(super) fn start_daemons(&mut self, instance: InstanceId) {
        for daemon in self.ecs.clusters[self.ecs.hosts[instance].cluster].daemons.clone() {
            self.start_daemon(daemon, instance);
        }
    }

    /// An old task stops before its successor starts, which [`Cloud::start_daemons`] sees to.
    pub(super) fn reconcile_daemons(&mut self, id: ServiceId) -> Option<Time> {
        let scope = Scope { cluster: self.ecs.services[id].cluster, provider: None };
        let pools = self.ecs.index.room.pools(scope);
        let mut instances: Vec<_> = pools.flat_map(|(_, pool)| pool.instances()).map(|(at, _)| at).collect();
        instances.sort_unstable();
        let wanted = instances.iter().filter(|&&instance| self.has_daemon(id, instance)).count() as u32;
        instances.into_iter().for_each(|instance| self.start_daemon(id, instance));

        let mut census = self.census(id);
        census.outgoing.retain(|(_, reason)| *reason == Stop::Deployment);
        if census.outgoing.is_empty() {
            self.complete_deployment(id);
            return None;
        }
        let floor = self.ecs.services[id].spec.minimum_healthy(wanted);
        self.stop_outgoing(id, &census, floor);
        census.next_change
    }

    fn start_daemon(&mut self, id: ServiceId, instance: InstanceId) {
        let profile = self.ecs.services[id].profile;
        if !self.has_daemon(id, instance) && self.admits(profile, instance) {
            let task = self.create_task(profile, None, Some(id), Request { since: self.now, purpose: Purpose::Daemon });
            self.place_task(task, instance);
        }
    }

    fn has_daemon(&self, id: ServiceId, instance: InstanceId) -> bool {
        self.ecs.hosts[instance].tasks.iter().any(|&task| self.ecs.tasks[task].service == Some(id))
    }
}
