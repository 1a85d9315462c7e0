//! What a provider may buy and what suits its tasks, asked of a simulated cloud that has the cluster's stack and is
//! never run.

use std::collections::BTreeMap;
use std::sync::Arc;

use plimsoll_catalog::Catalog;
use plimsoll_cloud::autoscaling::GroupId;
use plimsoll_cloud::ecs::Placement;
use plimsoll_cloud::{Cloud, Settings, ecs};
use plimsoll_model::requirements::TypePattern;
use plimsoll_model::stack::Stack;
use plimsoll_model::{Diagnostic, Errors, ProviderName, Rate, TypeName, Zone};
use plimsoll_planner::{Kind, Offer};
use plimsoll_sim::Shelf;

use crate::view::{DefinitionId, Group, View};

pub struct Market {
    cloud: Cloud,
    group: GroupId,
    pub shelf: Shelf,
    pub can_steer: bool,
    definitions: BTreeMap<DefinitionId, ecs::DefinitionId>,
    /// The least that the group's instances of each type register, or last did.
    registered_mib: BTreeMap<TypeName, u32>,
}

impl Market {
    pub fn new(stack: &Stack, catalog: &Catalog, name: &ProviderName, types: &[TypePattern]) -> Result<Self, Errors> {
        let refuse = |problem: &str| Diagnostic::unusable(format!("the provider `{name}` {problem}"));
        let (mut cloud, stack) = (Cloud::new(Arc::new(catalog.clone()), Settings::default()), at_rest(stack));
        // What the model refuses elsewhere in the cluster has no bearing on this provider.
        let refusals = Vec::from_iter(cloud.refusals(&stack).iter().map(|refusal| refusal.diagnostic()));
        let Some((provider, group)) =
            cloud.provider_id(name.as_str()).and_then(|id| Some((id, cloud.provider(id)?.group?)))
        else {
            return Err(Errors([vec![refuse("has settings that plimsoll cannot model")], refusals].concat()));
        };
        // A template that asks for Spot cannot stand in a mixed instances policy.
        let has_template = cloud.group(group).is_some_and(|group| group.spec.template().is_some());
        let can_steer = has_template && !cloud.group_template(group).is_spot();
        let shelf = Shelf::new(&cloud, provider, group, if can_steer { types } else { &[] })?.ok_or_else(|| {
            refuse("has instances that join another cluster, or none").help("set ECS_CLUSTER in their user data")
        })?;
        let market =
            Self { cloud, group, shelf, can_steer, definitions: BTreeMap::new(), registered_mib: BTreeMap::new() };
        if market.offers().iter().all(|offer| offer.lowest_rate().is_none()) {
            let problem =
                refuse("can launch none of the allowed types with its image, in its zones and at a known price");
            return Err(problem.help("name other types with --types").into());
        }
        Ok(market)
    }

    /// Keeps what was learned and each type's position. Returns false, and changes nothing, where that cannot be done.
    pub fn replace_with(&mut self, mut new: Self) -> bool {
        let names = self.shelf.types.iter().filter_map(|(_, hosts)| Some(&hosts.first()?.instance_type));
        if new.shelf.zones != self.shelf.zones || !Vec::from_iter(names).into_iter().all(|name| new.shelve(name)) {
            return false;
        }
        let position = |hosts: &[ecs::Host]| self.shelf.position(&hosts.first()?.instance_type);
        new.shelf.types.sort_by_key(|(_, hosts)| position(hosts).unwrap_or(usize::MAX));
        std::mem::take(&mut self.registered_mib).into_iter().for_each(|(name, mib)| new.set_registered(name, mib));
        *self = new;
        true
    }

    /// Takes in the types of the group's instances and the memory that they register. Returns whether that is news.
    pub fn learn(&mut self, view: &View, group: &Group) -> bool {
        let (shelved, mut registered) = (self.shelf.types.len(), BTreeMap::new());
        for (id, member) in &group.members {
            let least = registered.entry(&member.instance_type).or_insert(None);
            let mib = view.host_of(id).map(|host| host.registered.memory_mib).filter(|&mib| mib > 0);
            *least = mib.into_iter().chain(*least).min();
        }
        let mut is_news = false;
        for (name, mib) in registered {
            if self.shelve(name)
                && let Some(mib) = mib.filter(|mib| self.registered_mib.get(name) != Some(mib))
            {
                self.set_registered(name.clone(), mib);
                is_news = true;
            }
        }
        is_news || self.shelf.types.len() > shelved
    }

    pub fn offers(&self) -> Vec<Offer> {
        self.shelf.offers(&self.cloud)
    }

    pub fn rate(&self, name: &TypeName, zone: &Zone) -> Option<Rate> {
        self.shelf.rate(&self.cloud, name, zone).or_else(|| self.cloud.catalog().get(name.as_str())?.on_demand_rate())
    }

    pub fn own_types(&self) -> &[TypeName] {
        self.cloud.group_types(self.group)
    }

    pub fn queue_limit(&self) -> u32 {
        self.cloud.settings().assumptions.ecs.queue_limit
    }

    /// `None` for a definition that the view lacks or the model refuses.
    pub fn kind(&mut self, view: &View, id: &DefinitionId, placement: &Placement) -> Option<Kind> {
        if !self.definitions.contains_key(id) {
            let registered = self.cloud.register_task_definition(view.definitions.get(id)?.settings.clone()).ok()?;
            self.definitions.insert(id.clone(), registered);
        }
        self.shelf.kind(&self.cloud, *self.definitions.get(id)?, placement)
    }

    /// Adds a type as one that may not be bought, unless it is there. Returns whether the catalog knows it.
    fn shelve(&mut self, name: &TypeName) -> bool {
        let kind = self.cloud.catalog().get(name.as_str());
        kind.inspect(|kind| self.shelf.add(&self.cloud, kind, false)).is_some()
    }

    fn set_registered(&mut self, name: TypeName, mib: u32) {
        let Some(position) = self.shelf.position(&name) else { return };
        for host in &mut self.shelf.types[position].1 {
            let daemons = host.registered.memory_mib - host.free.memory_mib;
            (host.registered.memory_mib, host.free.memory_mib) = (mib, mib.saturating_sub(daemons));
        }
        self.registered_mib.insert(name, mib);
    }
}

/// The stack with no instances, and with no services but the daemons, which take room on each.
fn at_rest(stack: &Stack) -> Stack {
    let mut stack = stack.clone();
    stack.services.retain(|service| service.is_daemon());
    for group in &mut stack.groups {
        (group.value.min_size, group.value.desired_capacity) = (0, Some(0));
    }
    let (scalable_targets, service_policies, alarms) = Default::default();
    Stack { scalable_targets, service_policies, alarms, ..stack }
}
