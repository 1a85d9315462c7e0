//! Profiles: all that placement needs to know of a task, stored once for all that share it.

use std::collections::BTreeMap;
use std::hash::BuildHasher;

use plimsoll_model::Zone;
use plimsoll_model::ecs::query::Query;
use plimsoll_model::ecs::{ConstraintKind, PlacementConstraint, PlacementStrategy, Preference, Shape};
use rustc_hash::{FxBuildHasher, FxHashMap};
use serde::{Deserialize, Serialize};

use super::room::Order;
use super::{ClusterId, Definition, DefinitionId, ProfileId};
use crate::ec2::InstanceId;
use crate::{Cloud, Id};

/// What a service, or a call to run tasks, says about where they go.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Placement {
    /// The task group; `family:<family>` if not given.
    pub group: Option<String>,
    pub strategies: Vec<PlacementStrategy>,
    pub constraints: Vec<PlacementConstraint>,
    /// Empty for any zone.
    pub zones: Vec<Zone>,
    /// The tasks may run on Managed Instances, which ranks instances its own way. ECS sets this itself.
    pub is_managed: bool,
    /// What the tasks need, where overrides make that differ from their definition. ECS sets this itself too.
    pub shape: Option<Shape>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Profile {
    pub cluster: ClusterId,
    pub definition: DefinitionId,
    pub placement: Placement,
}

/// A profile, parsed.
#[derive(Clone, Debug)]
pub(super) struct Rules {
    pub shape: Shape,
    pub zones: Vec<Zone>,
    pub is_distinct: bool,
    pub is_managed: bool,
    pub queries: Vec<(String, Query)>,
    /// Those before any `random`, which decides whatever is left.
    pub preferences: Vec<Preference>,
    pub order: Order,
    group: usize,
}

impl Rules {
    pub fn new(placement: &Placement, definition: &Definition) -> Self {
        let constraints = || placement.constraints.iter().chain(&definition.spec.placement_constraints);
        let parsed = |constraint: &PlacementConstraint| constraint.expression.clone().zip(constraint.query().ok()?);
        let preferences = placement.strategies.iter().filter_map(|strategy| strategy.preference().ok());
        let preferences: Vec<_> = match placement.is_managed {
            true => vec![Preference::SpreadZones, Preference::PackCpu],
            false => preferences.take_while(|preference| *preference != Preference::Random).collect(),
        };
        let order = preferences.iter().find_map(|preference| match preference {
            Preference::PackCpu => Some(Order::LeastCpu),
            Preference::PackMemory => Some(Order::LeastMemory),
            _ => None,
        });
        Self {
            shape: placement.shape.as_ref().unwrap_or(&definition.shape).clone(),
            zones: placement.zones.clone(),
            is_distinct: constraints().any(|constraint| constraint.kind == ConstraintKind::DistinctInstance),
            is_managed: placement.is_managed,
            queries: constraints().filter_map(parsed).collect(),
            order: order.unwrap_or(Order::Shuffled),
            preferences,
            group: 0,
        }
    }

    pub fn allows_zone(&self, zone: &Zone) -> bool {
        self.zones.is_empty() || self.zones.contains(zone)
    }

    /// Whether two such tasks can never share an instance.
    pub fn is_solitary(&self) -> bool {
        self.is_distinct || self.shape.all_gpus || !self.shape.ports.is_empty()
    }
}

/// Where the tasks of one task group are, leaving out those that are stopping.
#[derive(Clone, Debug, Default)]
pub(super) struct TaskGroup {
    pub name: String,
    /// Only summed and looked up, so that its order does not matter.
    pub by_instance: FxHashMap<InstanceId, u32>,
    by_zone: Vec<(Zone, u32)>,
}

impl TaskGroup {
    pub fn add(&mut self, instance: InstanceId, zone: &Zone) {
        *self.by_instance.entry(instance).or_default() += 1;
        match self.by_zone.iter_mut().find(|(known, _)| known == zone) {
            Some((_, count)) => *count += 1,
            None => self.by_zone.push((zone.clone(), 1)),
        }
    }

    pub fn remove(&mut self, instance: InstanceId, zone: &Zone) {
        match self.by_instance.get_mut(&instance) {
            Some(count) if *count > 1 => *count -= 1,
            _ => drop(self.by_instance.remove(&instance)),
        }
        self.by_zone.iter_mut().filter(|(known, _)| known == zone).for_each(|(_, count)| *count -= 1);
    }

    pub fn on(&self, instance: InstanceId) -> u32 {
        self.by_instance.get(&instance).copied().unwrap_or(0)
    }

    pub fn in_zone(&self, zone: &Zone) -> u32 {
        self.by_zone.iter().find(|(known, _)| known == zone).map_or(0, |(_, count)| *count)
    }
}

#[derive(Clone, Debug, Default)]
pub(super) struct Profiles {
    /// Whether any has a `memberOf` constraint.
    pub has_queries: bool,
    rules: Vec<Rules>,
    groups: Vec<TaskGroup>,
    group_ids: BTreeMap<(ClusterId, String), usize>,
    /// By a hash of their definition and task group, since each call to run tasks may name a group of its own.
    by_kin: FxHashMap<u64, Vec<ProfileId>>,
}

impl Profiles {
    /// Profiles are added in id order and never removed.
    pub fn add(&mut self, id: ProfileId, profile: &Profile, definition: &Definition) {
        let name = profile.placement.group.clone().unwrap_or_else(|| format!("family:{}", definition.spec.family));
        let group = *self.group_ids.entry((profile.cluster, name.clone())).or_insert_with(|| {
            self.groups.push(TaskGroup { name, ..TaskGroup::default() });
            self.groups.len() - 1
        });
        self.rules.push(Rules { group, ..Rules::new(&profile.placement, definition) });
        self.has_queries |= !self.rules(id).queries.is_empty();
        self.by_kin.entry(kin(profile.definition, &profile.placement)).or_default().push(id);
    }

    pub fn rules(&self, id: ProfileId) -> &Rules {
        &self.rules[id.index()]
    }

    pub fn group(&self, id: ProfileId) -> &TaskGroup {
        &self.groups[self.rules(id).group]
    }

    pub fn group_mut(&mut self, id: ProfileId) -> &mut TaskGroup {
        &mut self.groups[self.rules[id.index()].group]
    }
}

fn kin(definition: DefinitionId, placement: &Placement) -> u64 {
    FxBuildHasher.hash_one((definition, &placement.group))
}

impl Cloud {
    pub fn profile(&self, id: ProfileId) -> Option<&Profile> {
        self.ecs.profiles.get(id)
    }

    /// The task group of a profile's tasks.
    pub fn task_group(&self, id: ProfileId) -> &str {
        &self.ecs.index.profiles.group(id).name
    }

    pub(super) fn find_profile(
        &self,
        cluster: ClusterId,
        of: DefinitionId,
        placement: &Placement,
    ) -> Option<ProfileId> {
        let mut known = self.ecs.index.profiles.by_kin.get(&kin(of, placement))?.iter().copied();
        known.find(|&id| {
            let profile = &self.ecs.profiles[id];
            (profile.cluster, profile.definition) == (cluster, of) && profile.placement == *placement
        })
    }

    pub(super) fn profile_for(&mut self, cluster: ClusterId, of: DefinitionId, placement: &Placement) -> ProfileId {
        self.find_profile(cluster, of, placement).unwrap_or_else(|| {
            let id = self.ecs.profiles.insert(Profile { cluster, definition: of, placement: placement.clone() });
            self.ecs.index.profiles.add(id, &self.ecs.profiles[id], &self.ecs.definitions[of]);
            id
        })
    }

    pub(super) fn rules(&self, id: ProfileId) -> &Rules {
        self.ecs.index.profiles.rules(id)
    }
}
