//! Choosing an instance for a task: filter by resources and constraints, then rank by strategies.

use std::collections::BTreeMap;
use std::ops::ControlFlow;

use plimsoll_model::ecs::Preference;
use plimsoll_model::ecs::query::{Query, Subject};
use plimsoll_model::{Resources, Zone};

use super::room::{Order, Scope};
use super::{Host, Lack, ProfileId, TaskState};
use crate::ec2::InstanceId;
use crate::{Cloud, Luck};

/// One value for each of a task's strategies, of which AWS allows five. Lower is better.
pub(super) type Rank = [u32; 5];

/// Ranks instances for one profile.
pub(super) struct Ranker<'a> {
    cloud: &'a Cloud,
    profile: ProfileId,
    /// The task group's size for each value of each attribute that it spreads over.
    by_attribute: BTreeMap<(&'a str, Option<&'a str>), u32>,
}

impl<'a> Ranker<'a> {
    pub fn new(cloud: &'a Cloud, profile: ProfileId) -> Self {
        let mut by_attribute = BTreeMap::new();
        for preference in &cloud.rules(profile).preferences {
            let Preference::SpreadAttribute(name) = preference else { continue };
            for (&instance, count) in &cloud.ecs.index.profiles.group(profile).by_instance {
                *by_attribute.entry((name.as_str(), cloud.ecs.hosts[instance].attribute(name))).or_default() += count;
            }
        }
        Self { cloud, profile, by_attribute }
    }

    pub fn rank(&self, instance: InstanceId, zone: &Zone, free: Resources) -> Rank {
        let group = self.cloud.ecs.index.profiles.group(self.profile);
        self.each(|preference| match preference {
            Preference::PackCpu => free.cpu,
            Preference::PackMemory => free.memory_mib,
            Preference::SpreadZones => group.in_zone(zone),
            Preference::SpreadInstances => group.on(instance),
            Preference::SpreadAttribute(name) => {
                let value = self.cloud.ecs.hosts[instance].attribute(name);
                self.by_attribute.get(&(name.as_str(), value)).copied().unwrap_or(0)
            }
            Preference::Random => 0,
        })
    }

    /// The best rank that a search of `zone` can still meet, once it has reached an instance with `free` left.
    fn best_possible(&self, zone: &Zone, free: Resources) -> Rank {
        let order = self.cloud.rules(self.profile).order;
        self.each(|preference| match (preference, order) {
            (Preference::PackCpu, Order::LeastCpu) => free.cpu,
            (Preference::PackMemory, Order::LeastMemory) => free.memory_mib,
            (Preference::SpreadZones, _) => self.cloud.ecs.index.profiles.group(self.profile).in_zone(zone),
            _ => 0,
        })
    }

    fn each(&self, value: impl Fn(&Preference) -> u32) -> Rank {
        let mut rank = Rank::default();
        rank.iter_mut().zip(&self.cloud.rules(self.profile).preferences).for_each(|(slot, each)| *slot = value(each));
        rank
    }
}

impl Cloud {
    /// The best instance of `scope` for a task, in `only_zone` if that is given.
    ///
    /// Binpack breaks ties toward the oldest instance, and anything else at random.
    pub(super) fn choose_instance(
        &mut self,
        profile: ProfileId,
        scope: Scope,
        only_zone: Option<&Zone>,
    ) -> Option<InstanceId> {
        let order = self.rules(profile).order;
        self.ecs.index.room.prepare(scope, order);
        let (rules, ranker) = (self.rules(profile), Ranker::new(self, profile));
        let luck = Luck::new(self.settings.seed).nth(self.ecs.tasks.next_id().0.into());
        let mut best: Option<(Rank, u64, InstanceId)> = None;
        for (zone, pool) in self.ecs.index.room.pools(scope) {
            if !rules.allows_zone(zone) || only_zone.is_some_and(|only| only != zone) {
                continue;
            }
            pool.by(order).search(rules.shape.size, luck.rank(), |instance, free| {
                let bound = ranker.best_possible(zone, free);
                if best.is_some_and(|(rank, ..)| rank < bound) {
                    return ControlFlow::Break(());
                }
                if self.obstacle(profile, instance).is_some() {
                    return ControlFlow::Continue(());
                }
                let rank = ranker.rank(instance, zone, free);
                let tie = if order == Order::Shuffled { luck.nth(instance.0.into()).rank() } else { instance.0.into() };
                best = Some(best.map_or((rank, tie, instance), |best| best.min((rank, tie, instance))));
                if rank <= bound { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
            });
        }
        best.map(|(.., instance)| instance)
    }

    /// Whether an active instance can take a task now.
    pub(super) fn admits(&self, profile: ProfileId, instance: InstanceId) -> bool {
        self.rules(profile).shape.size.fits_in(self.ecs.hosts[instance].free)
            && self.obstacle(profile, instance).is_none()
    }

    /// What keeps a task off an instance, other than the amounts of CPU, memory, GPUs and interfaces left.
    pub(super) fn obstacle(&self, profile: ProfileId, instance: InstanceId) -> Option<Lack> {
        let (rules, host) = (self.rules(profile), &self.ecs.hosts[instance]);
        let values = |subject: &Subject| self.subject_values(subject, instance, host);
        if host.is_managed && !rules.is_managed {
            Some(Lack::NoInstances)
        } else if !rules.allows_zone(&host.zone) {
            Some(Lack::Zone)
        } else if rules.shape.architecture.is_some_and(|wanted| wanted != host.architecture) {
            Some(Lack::Architecture)
        } else if rules.shape.all_gpus && host.free.gpu < host.registered.gpu {
            Some(Lack::Gpu)
        } else if !host.has_ports(&rules.shape.ports) {
            Some(Lack::Ports)
        } else if rules.is_distinct && self.ecs.index.profiles.group(profile).on(instance) > 0 {
            Some(Lack::DistinctInstance)
        } else if rules.queries.iter().any(|(_, query)| query.holds(&values) == Some(false)) {
            Some(Lack::MemberOf)
        } else if self.assumptions().ecs.places_oversized_tasks {
            None
        } else {
            Lack::of_resources(rules.shape.size, self.smallest_type(host)?)
        }
    }

    /// The least of each resource that the types of an instance's group register.
    fn smallest_type(&self, host: &Host) -> Option<Resources> {
        let group = self.provider(host.provider?)?.group?;
        let types = self.group_types(group).iter().filter_map(|name| self.catalog.get(name.as_str()));
        types.map(|kind| self.registers(kind, self.group_template(group))).reduce(Resources::least)
    }

    /// Why no instance of `scope` takes a task.
    pub(super) fn lack(&self, profile: ProfileId, scope: Scope) -> Lack {
        let rules = self.rules(profile);
        let in_reach = || self.ecs.index.room.pools(scope).filter(|(zone, _)| rules.allows_zone(zone));
        let Some(most) = in_reach().filter_map(|(_, pool)| pool.most()).reduce(Resources::greatest) else {
            let elsewhere = self.ecs.index.room.pools(scope).any(|(_, pool)| pool.most().is_some());
            return if elsewhere { Lack::Zone } else { Lack::NoInstances };
        };
        Lack::of_resources(rules.shape.size, most).unwrap_or_else(|| {
            let mut found = None;
            for (_, pool) in in_reach() {
                pool.by(Order::LeastCpu).search(rules.shape.size, 0, |instance, _| {
                    found = found.or_else(|| self.obstacle(profile, instance));
                    ControlFlow::Break(())
                });
            }
            found.unwrap_or(Lack::Combination)
        })
    }

    /// Whether a container instance passes a filter in the cluster query language.
    pub fn is_member_of(&self, instance: InstanceId, query: &Query) -> bool {
        let holds = |host| query.holds(&|subject: &Subject| self.subject_values(subject, instance, host));
        self.host(instance).is_some_and(|host| holds(host) != Some(false))
    }

    /// The agent's version is not modelled, so a test of it keeps no task off.
    fn subject_values(&self, subject: &Subject, instance: InstanceId, host: &Host) -> Option<Vec<String>> {
        let tasks = || host.tasks.iter().map(|&task| &self.ecs.tasks[task]);
        Some(match subject {
            Subject::Attribute(name) => Vec::from_iter(host.attribute(name).map(str::to_owned)),
            Subject::TaskGroup => {
                tasks().map(|task| self.ecs.index.profiles.group(task.profile).name.clone()).collect()
            }
            Subject::AgentConnected => vec![true.to_string()],
            Subject::Ec2InstanceId => vec![instance.to_string()],
            Subject::RegisteredAt => {
                vec![self.settings.epoch.saturating_add_unsigned(host.registered_at.0).to_string()]
            }
            Subject::RunningTasksCount => vec![tasks().filter(|t| t.state == TaskState::Running).count().to_string()],
            Subject::AgentVersion => return None,
        })
    }
}
