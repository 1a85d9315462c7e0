//! A managed instance's life after its launch: idleness, age, repair and its end.

use plimsoll_model::Seconds;
use plimsoll_model::ecs::ManagedInstancesProvider;
use plimsoll_model::ecs::Switch;

use super::{Timer, Verdict};
use crate::Cloud;
use crate::ec2::{Ending, InstanceId};
use crate::ecs::{Drain, ProviderId, Purpose};

pub(super) const PATCHING_AGE: Seconds = ManagedInstancesProvider::PATCHING_AGE;
const DRAINING_LIMIT: Seconds = ManagedInstancesProvider::DRAINING_LIMIT;
const REPAIR_PERCENT: u32 = 20;

// Each of these does nothing, and returns `None`, for an instance that is not managed.
impl Cloud {
    pub(in crate::ecs) fn managed_instance_registered(&mut self, id: InstanceId) -> Option<()> {
        let provider = self.managed_instance(id)?.provider;
        self.fleet_mut(provider)?.booting.remove(&id);
        if self.ecs.hosts[id].drain.is_none() {
            self.start_daemons(id);
        }
        self.keep_promises(provider, id);
        self.managed_tasks_changed(id);
        self.continue_consolidating(provider)
    }

    /// A task was placed on the instance or has left it, which restarts its scale-in delay.
    pub(in crate::ecs) fn managed_tasks_changed(&mut self, id: InstanceId) -> Option<()> {
        let provider = self.managed_instance(id)?.provider;
        self.ecs.managed[id].quiet_since = self.now;
        self.set_settled(id, false);
        self.watch_quiet(id);
        self.wake_buyer(provider);
        self.wake_consolidation(provider)
    }

    pub(crate) fn managed_instance_ended(&mut self, id: InstanceId) -> Option<()> {
        let provider = self.managed_instance(id)?.provider;
        self.set_settled(id, false);
        let fleet = self.fleet_mut(provider)?;
        fleet.size -= 1;
        for set in [&mut fleet.booting, &mut fleet.impaired, &mut fleet.repairing] {
            set.remove(&id);
        }
        self.wake_buyer(provider);
        self.repair(provider);
        self.continue_consolidating(provider)
    }

    pub(super) fn set_settled(&mut self, id: InstanceId, is_settled: bool) -> Option<()> {
        let instance = self.ecs.managed.get_mut(id)?;
        instance.is_settled = is_settled;
        let provider = instance.provider;
        let settled = &mut self.fleet_mut(provider)?.settled;
        _ = if is_settled { settled.insert(id) } else { settled.remove(&id) };
        Some(())
    }

    pub(in crate::ecs) fn reindex_fleets(&mut self) {
        let settled = self.ecs.managed.iter().filter(|(_, instance)| instance.is_settled);
        for id in Vec::from_iter(settled.map(|(id, _)| id)) {
            self.set_settled(id, true);
        }
    }

    pub(super) fn watch_quiet(&mut self, id: InstanceId) -> Option<()> {
        let instance = self.managed_instance(id).filter(|instance| !instance.is_watched)?;
        self.set_timer(
            instance.quiet_since + self.scale_in_delay(instance.provider).unwrap_or_default(),
            Timer::Quiet(id),
        );
        self.ecs.managed[id].is_watched = true;
        Some(())
    }

    /// `None` where scale-in is off.
    fn scale_in_delay(&self, id: ProviderId) -> Option<Seconds> {
        match self.managed_settings(id)?.infrastructure_optimization.scale_in_after {
            Some(seconds) => seconds.try_into().ok().map(Seconds),
            None => Some(self.assumptions().managed_instances.scale_in_after),
        }
    }

    pub(super) fn review_quiet(&mut self, instance: InstanceId) -> Option<()> {
        let managed = self.ecs.managed.get_mut(instance)?;
        managed.is_watched = false;
        let (provider, quiet_s) = (managed.provider, self.now - managed.quiet_since);
        let host = self.host(instance).filter(|host| matches!(host.drain, None | Some(Drain::Requested)))?;
        let is_standalone = |&task| self.ecs.tasks[task].request.purpose == Purpose::Standalone;
        match self.scale_in_delay(provider) {
            None => (host.workers == 0).then(|| self.announce(provider, Verdict::KeptIdle { instance })),
            Some(delay) if quiet_s < delay => self.watch_quiet(instance),
            Some(_) if self.fleet(provider)?.is_consolidating_onto(instance) => None,
            Some(_) if host.workers == 0 => {
                self.announce(provider, Verdict::Idle { instance, idle_s: quiet_s });
                self.retire(instance, Drain::Optimization)
            }
            Some(_) if host.tasks.iter().any(is_standalone) => {
                self.announce(provider, Verdict::KeptForStandaloneTask { instance });
                Some(())
            }
            Some(_) => {
                self.announce(provider, Verdict::MayConsolidate { instance, quiet_s });
                self.set_settled(instance, true);
                self.wake_consolidation(provider)
            }
        }
    }

    /// Drains an instance, and terminates it once it is empty or its deadline comes.
    pub(super) fn retire(&mut self, id: InstanceId, reason: Drain) -> Option<()> {
        self.host(id).and(self.managed_instance(id)).filter(|instance| instance.deadline.is_none())?;
        self.ecs.managed[id].deadline = Some(self.now + DRAINING_LIMIT);
        self.drain(id, reason);
        self.change_host(id, |host| host.is_leaving = true);
        let wait = if self.ecs.hosts[id].tasks.is_empty() { Seconds::ZERO } else { DRAINING_LIMIT };
        self.set_timer_in(wait, Timer::Drained(id));
        Some(())
    }

    pub(in crate::ecs) fn managed_instance_drained(&mut self, id: InstanceId) {
        if self.managed_instance(id).is_some() {
            self.set_timer(self.now, Timer::Drained(id));
        }
    }

    pub(super) fn finish_retiring(&mut self, instance: InstanceId) -> Option<()> {
        let (managed, host) = (self.managed_instance(instance)?, self.host(instance)?);
        if !host.tasks.is_empty() {
            managed.deadline.filter(|deadline| *deadline <= self.now)?;
            self.announce(managed.provider, Verdict::DeadlinePassed { instance, tasks: host.workers });
        }
        self.end_instance(instance, Ending::Requested);
        Some(())
    }

    /// Whether a managed instance waits for its repair, or is draining for it.
    pub fn is_impaired(&self, id: InstanceId) -> bool {
        let fleet = self.managed_instance(id).and_then(|instance| self.fleet(instance.provider));
        fleet.is_some_and(|fleet| fleet.impaired.contains(&id) || fleet.repairing.contains(&id))
    }

    /// Whether a fault can still make a difference to the instance's health.
    pub(crate) fn can_be_impaired(&self, id: InstanceId) -> bool {
        let fleet = self.managed_instance(id).filter(|m| m.deadline.is_none()).and_then(|m| self.fleet(m.provider));
        self.host(id).is_some() && fleet.is_some_and(|fleet| !fleet.impaired.contains(&id))
    }

    pub(crate) fn impair(&mut self, instance: InstanceId) -> Option<()> {
        let provider = self.managed_instance(instance)?.provider;
        self.fleet_mut(provider)?.impaired.insert(instance);
        self.repair(provider);
        self.fleet(provider)?.impaired.get(&instance)?;
        let waits = |budget| Verdict::RepairWaits { instance, budget };
        self.announce(provider, self.repair_budget(provider).map_or(Verdict::RepairDisabled { instance }, waits));
        Some(())
    }

    /// How many instances may drain for repair at once; `None` where auto repair is off.
    fn repair_budget(&self, id: ProviderId) -> Option<u32> {
        let is_on = self.managed_settings(id)?.auto_repair_configuration.actions_status != Some(Switch::Disabled);
        is_on.then_some((self.fleet(id)?.size * REPAIR_PERCENT / 100).max(1))
    }

    pub(super) fn repair(&mut self, id: ProviderId) -> Option<()> {
        while (self.fleet(id)?.repairing.len() as u32) < self.repair_budget(id)? {
            let fleet = self.fleet_mut(id)?;
            let instance = fleet.impaired.pop_first()?;
            fleet.repairing.insert(instance);
            self.retire(instance, Drain::Repair);
        }
        Some(())
    }
}
