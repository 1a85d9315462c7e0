//! Scaling out: waiting tasks are spread over zones, and each zone's are packed into new instances.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use plimsoll_model::group::Claim;
use plimsoll_model::{Purchase, Seconds, Time, Zone};
use serde::{Deserialize, Serialize};

use super::menu::{Model, Offer};
use super::packing::{Bin, Load, task_count};
use super::upkeep::PATCHING_AGE;
use super::{Bought, Launched, ManagedInstance, Timer, Verdict};
use crate::Cloud;
use crate::ec2::{InstanceId, Launch};
use crate::ecs::lack::static_obstacle;
use crate::ecs::room::Scope;
use crate::ecs::{Event, Lack, ProfileId, ProviderId, TaskId, TaskState};

/// What a provider has done about a waiting task.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Promise {
    /// It has room on this instance, which is booting.
    Room(InstanceId),
    Retry(Time),
    /// Buying would not help.
    Nothing,
}

/// Waiting tasks by profile, oldest first.
type Unserved = BTreeMap<ProfileId, VecDeque<TaskId>>;

impl Cloud {
    /// Has a Managed Instances provider look at its waiting tasks soon.
    pub(in crate::ecs) fn wake_buyer(&mut self, id: ProviderId) {
        let interval = self.assumptions().managed_instances.launch_interval.max(Seconds(1));
        if self.ecs.providers[id].waiting > 0 {
            self.wake_buyer_at(id, self.now.next_tick(interval));
        }
    }

    fn wake_buyer_at(&mut self, id: ProviderId, at: Time) -> Option<()> {
        self.fleet(id).filter(|fleet| fleet.buys_at.is_none_or(|planned| planned > at))?;
        self.fleet_mut(id)?.buys_at = Some(at);
        self.set_timer(at, Timer::Buy(id));
        Some(())
    }

    /// A service's task waits for the instance that was bought for it, so that its zones stay even.
    pub(in crate::ecs) fn awaits_own_instance(&self, id: ProviderId, task: TaskId) -> bool {
        self.fleet(id).is_some_and(|fleet| {
            self.ecs.tasks[task].service.is_some() && matches!(fleet.promises.get(&task), Some(Promise::Room(_)))
        })
    }

    /// Places the tasks that an instance was bought for, now that it has registered.
    pub(super) fn keep_promises(&mut self, id: ProviderId, instance: InstanceId) -> Option<()> {
        let promised = self.fleet_mut(id)?.promises.extract_if(.., |_, promise| *promise == Promise::Room(instance));
        for task in Vec::from_iter(promised.map(|(task, _)| task)) {
            let waiting = self.task(task).filter(|task| task.state == TaskState::Provisioning);
            let Some(profile) = waiting.map(|task| task.profile) else { continue };
            if self.ecs.hosts[instance].drain.is_none() && self.admits(profile, instance) {
                self.dequeue(task);
                self.place_task(task, instance);
            } else if self.obstacle(profile, instance) == Some(Lack::MemberOf) {
                // It asks for something that no new instance has, such as another task beside it.
                self.fleet_mut(id)?.promises.insert(task, Promise::Nothing);
            }
        }
        Some(())
    }

    pub(super) fn buy_for_waiting(&mut self, id: ProviderId) -> Option<()> {
        let now = self.now;
        self.fleet_mut(id)?.buys_at.take_if(|at| *at == now)?;
        let mut unserved = self.unserved(id)?;
        self.promise_spare_room(id, &mut unserved);
        let (models, asked) = (self.models(id)?, &self.managed_settings(id)?.instance_launch_template);
        let (purchases, claim) = (asked.purchases(), asked.claim());
        for &purchase in purchases {
            // A zone can run out of reserved slots while another has some left.
            while self.buy(id, &models, purchase, &claim, &mut unserved).is_some() {}
        }
        self.give_up(id, unserved, *purchases.last()?);
        let retries = self.fleet(id)?.promises.values().filter_map(|promise| match promise {
            Promise::Retry(at) => Some(*at),
            _ => None,
        });
        self.wake_buyer_at(id, retries.min()?)
    }

    /// Forgets the promises that have lapsed, and returns the tasks that have neither one nor room.
    fn unserved(&mut self, id: ProviderId) -> Option<Unserved> {
        let (tasks, now) = (&self.ecs.tasks, self.now);
        let fleet = self.ecs.providers[id].fleet.as_mut()?;
        fleet.promises.retain(|&task, promise| {
            let holds = match *promise {
                Promise::Room(instance) => fleet.booting.contains(&instance),
                Promise::Retry(at) => at > now,
                Promise::Nothing => true,
            };
            holds && tasks.get(task).is_some_and(|task| task.state == TaskState::Provisioning)
        });
        let fleet = self.fleet(id)?;
        let scope = Scope { cluster: fleet.cluster, provider: Some(id) };
        let mut unserved = Unserved::new();
        for task in Vec::from_iter(self.waiting_tasks(id).filter(|task| !fleet.promises.contains_key(task))) {
            let profile = self.ecs.tasks[task].profile;
            let may_have_room = self.ecs.tasks[task].service.is_some() && !unserved.contains_key(&profile);
            match may_have_room.then(|| self.choose_instance(profile, scope, None)).flatten() {
                Some(instance) => {
                    self.dequeue(task);
                    self.place_task(task, instance);
                }
                None => unserved.entry(profile).or_default().push_back(task),
            }
        }
        Some(unserved)
    }

    /// Hands out what the booting instances will have left.
    fn promise_spare_room(&mut self, id: ProviderId, unserved: &mut Unserved) -> Option<()> {
        let (models, mut promises) = (self.models(id)?, Vec::new());
        let fleet = self.fleet(id)?;
        let is_spare = |instance: &&InstanceId| !fleet.is_consolidating_onto(**instance);
        let mut loads: BTreeMap<_, _> = fleet.booting.iter().filter(is_spare).map(|&id| (id, Vec::new())).collect();
        for (instance, profile) in self.promised_rooms(id) {
            loads.entry(instance).or_default().push(profile);
        }
        for (instance, mut load) in loads {
            let launched = self.known_instance(instance);
            let mut hosts = models.iter().map(|model| &model.host);
            let host = hosts.find(|host| host.instance_type == launched.instance_type && host.zone == launched.zone);
            // An update of the provider may have ruled its type or zone out.
            let Some(host) = host else { continue };
            let size = |profile| self.rules(profile).shape.size_on(host.registered);
            let mut free = host.free - load.iter().copied().map(size).sum();
            for (&profile, tasks) in unserved.iter_mut() {
                if static_obstacle(self.rules(profile), host).is_none() {
                    let count = tasks.len().min(self.copies(profile, host, free, load.iter().copied()) as usize);
                    free -= size(profile).times(count as u32);
                    load.extend((count > 0).then_some(profile));
                    promises.extend(tasks.drain(..count).map(|task| (task, Promise::Room(instance))));
                }
            }
        }
        self.fleet_mut(id)?.promises.extend(promises);
        Some(())
    }

    fn promised_rooms(&self, id: ProviderId) -> impl Iterator<Item = (InstanceId, ProfileId)> {
        self.fleet(id).into_iter().flat_map(|fleet| &fleet.promises).filter_map(|(&task, promise)| match promise {
            Promise::Room(instance) => Some((*instance, self.ecs.tasks[task].profile)),
            _ => None,
        })
    }

    /// `None` if it bought nothing.
    fn buy(
        &mut self,
        id: ProviderId,
        models: &[Model],
        purchase: Purchase,
        claim: &Claim,
        unserved: &mut Unserved,
    ) -> Option<()> {
        unserved.retain(|_, tasks| !tasks.is_empty());
        unserved.first_key_value()?;
        let mut offers = BTreeMap::<_, Vec<_>>::new();
        for offer in self.offers(models, purchase, claim) {
            offers.entry(&offer.host.zone).or_default().push(offer);
        }
        let mut bought = None;
        for (zone, mut load) in self.spread(id, unserved, &offers) {
            for bin in self.pack(&mut load, offers.get_mut(zone)?, &mut Default::default()) {
                let instance = self.launch_managed(id, &bin, false)?;
                for (profile, count) in bin.load {
                    let tasks = unserved.get_mut(&profile)?.drain(..count as usize);
                    self.fleet_mut(id)?.promises.extend(tasks.map(|task| (task, Promise::Room(instance))));
                }
                bought = Some(());
            }
        }
        bought
    }

    /// Gives each task the zone with the fewest of its task group, of those that sell something for it.
    fn spread<'a>(
        &self,
        id: ProviderId,
        unserved: &Unserved,
        offers: &BTreeMap<&'a Zone, Vec<Offer>>,
    ) -> BTreeMap<&'a Zone, Load> {
        let group = |profile| self.ecs.index.profiles.group(profile);
        let mut coming = BTreeMap::<_, u32>::new();
        for (instance, profile) in self.promised_rooms(id) {
            *coming.entry((&group(profile).name, &self.known_instance(instance).zone)).or_default() += 1;
        }
        let mut loads = BTreeMap::<_, Load>::new();
        for (&profile, tasks) in unserved {
            let (group, rules) = (group(profile), self.rules(profile));
            let sells = |offers: &[Offer]| offers.iter().any(|offer| static_obstacle(rules, offer.host).is_none());
            let mut shares: Vec<_> = offers.iter().filter(|(_, all)| sells(all)).map(|(&zone, _)| (zone, 0)).collect();
            for _ in tasks {
                let held = |zone| group.in_zone(zone) + coming.get(&(&group.name, zone)).unwrap_or(&0);
                let Some((zone, share)) = shares.iter_mut().min_by_key(|(zone, _)| held(*zone)) else { break };
                *share += 1;
                *coming.entry((&group.name, *zone)).or_default() += 1;
            }
            for (zone, share) in shares.into_iter().filter(|(_, share)| *share > 0) {
                loads.entry(zone).or_default().push((profile, share));
            }
        }
        loads
    }

    /// Says why nothing was bought for the tasks that are left.
    fn give_up(&mut self, id: ProviderId, unserved: Unserved, purchase: Purchase) -> Option<()> {
        let retry_s = self.assumptions().managed_instances.retry_interval.max(Seconds(1));
        let mut refused = 0;
        for (profile, tasks) in unserved.into_iter().filter(|(_, tasks)| !tasks.is_empty()) {
            let misfit = self.misfit(self.rules(profile), self.fleet(id)?.cluster, Some(id), &[]);
            let promise = if misfit.is_some() { Promise::Nothing } else { Promise::Retry(self.now + retry_s) };
            self.fleet_mut(id)?.promises.extend(tasks.iter().map(|&task| (task, promise)));
            let tasks = tasks.len() as u32;
            match misfit {
                Some(misfit) => self.announce(id, Verdict::NoTypeFits { tasks, lacked: misfit.to_string() }),
                None => refused += tasks,
            }
        }
        (refused > 0).then(|| self.announce(id, Verdict::LaunchFailed { tasks: refused, purchase, retry_s }))
    }

    /// `None` at the account's quota.
    pub(super) fn launch_managed(&mut self, id: ProviderId, bin: &Bin, consolidates: bool) -> Option<InstanceId> {
        self.check_quota().ok()?;
        let Offer { host, purchase, rate, .. } = bin.offer;
        let (fleet, provider) = (self.fleet(id)?, self.ecs.providers[id].spec.name.clone());
        let (instance_type, zone, tags) = (host.instance_type.clone(), host.zone.clone(), Arc::clone(&fleet.tags));
        let instance = self.run_instance(Launch {
            instance_type: instance_type.clone(),
            zone: zone.clone(),
            purchase,
            rate,
            max_price: None,
            template: fleet.template,
            group: None,
            claim: self.managed_settings(id)?.instance_launch_template.claim(),
            luck: self.luck("boot").of(provider.as_str()).nth(fleet.launches + 1),
        });
        let managed = ManagedInstance {
            provider: id,
            tags,
            quiet_since: self.now,
            is_watched: false,
            is_settled: false,
            deadline: None,
        };
        self.ecs.managed.put(instance, managed);
        let fleet = self.fleet_mut(id)?;
        (fleet.size, fleet.launches) = (fleet.size + 1, fleet.launches + 1);
        fleet.booting.insert(instance);
        self.set_timer_in(PATCHING_AGE, Timer::Old(instance));

        let size = bin.load.iter().map(|&(profile, count)| self.rules(profile).shape.size.times(count)).sum();
        let reason = Bought { tasks: task_count(&bin.load), size, consolidates };
        let purchase = self.known_instance(instance).purchase;
        let launched = Launched { provider, instance, instance_type, zone, purchase, rate, reason };
        self.emit(Event::ManagedInstanceLaunched(Box::new(launched)));
        Some(instance)
    }
}
