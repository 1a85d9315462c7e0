//! What the services of a stack ask of the instances that have to be assumed for them.

use std::collections::BTreeMap;

use plimsoll_catalog::{Catalog, InstanceType};
use plimsoll_model::ecs::Shape;
use plimsoll_model::stack::Stack;
use plimsoll_model::{Architecture, ProviderName, Resources, TypeName};

use super::links;

/// The families from which an instance type is assumed, if one of them holds the tasks.
const USUAL_FAMILIES: [&str; 3] = ["m5", "m6g", "g4dn"];

struct Tasks {
    shape: Shape,
    count: u32,
    /// Whether a strategy applies to them, so that managed scaling sees them.
    has_strategy: bool,
}

/// The services of one cluster that name one provider, or none.
#[derive(Default)]
struct Pool {
    services: Vec<Tasks>,
    architecture: Option<Architecture>,
    /// How many of the services do not fit each of the choices that have been tried, by its index.
    misfits: BTreeMap<usize, usize>,
    unscaled: BTreeMap<(TypeName, bool), u32>,
}

type PoolKey = (usize, Option<ProviderName>);

pub struct Demand<'a> {
    /// With what each registers, the most likely first.
    choices: Vec<(&'a InstanceType, Resources)>,
    pools: BTreeMap<PoolKey, Pool>,
}

impl<'a> Demand<'a> {
    pub fn new(stack: &Stack, catalog: &'a Catalog) -> Self {
        let types = catalog.types().iter().filter(|known| known.vcpus >= 2 && known.on_demand.is_some());
        let mut choices: Vec<_> = types.map(|known| (known, known.registers(false))).collect();
        choices.sort_by_cached_key(|(known, _)| {
            (!USUAL_FAMILIES.contains(&known.family()), known.is_burstable, known.on_demand_rate())
        });
        let definitions = links::task_definitions(stack);
        let mut pools = BTreeMap::<_, Pool>::new();
        for (cluster, service) in links::hosted_services(stack) {
            let Some(shape) = definitions.get(&service.task_definition).map(|it| it.shape()) else { continue };
            let own = &service.capacity_provider_strategy;
            let has_default = !stack.clusters[cluster].default_capacity_provider_strategy.is_empty();
            let has_strategy = !own.is_empty() || has_default && service.launch_type.is_none();
            for provider in
                own.iter().map(|item| Some(item.capacity_provider.clone())).chain(own.is_empty().then_some(None))
            {
                let pool = pools.entry((cluster, provider)).or_default();
                pool.architecture = pool.architecture.or(shape.architecture);
                pool.services.push(Tasks {
                    shape: shape.clone(),
                    count: service.desired_count.unwrap_or(0),
                    has_strategy,
                });
            }
        }
        Self { choices, pools }
    }

    /// The cheapest type that holds a task of each service that may use `provider`, from a usual family if one does.
    pub fn fitting_type(
        &mut self,
        cluster: Option<usize>,
        provider: Option<&ProviderName>,
        image: Option<Architecture>,
    ) -> Option<&'a InstanceType> {
        let keys = keys(cluster, provider);
        let of_tasks = keys.iter().find_map(|key| self.pools.get(key)?.architecture);
        let architecture = image.or(of_tasks).unwrap_or(Architecture::X86_64);
        let mut best: Option<(usize, &InstanceType)> = None;
        for (index, &(known, room)) in self.choices.iter().enumerate() {
            if known.architecture != architecture {
                continue;
            }
            let misfits = keys.iter().filter_map(|key| Some(self.pools.get_mut(key)?.misfits(index, room))).sum();
            if misfits == 0 {
                return Some(known);
            }
            best = best.filter(|&(least, _)| least <= misfits).or(Some((misfits, known)));
        }
        best.map(|(_, known)| known)
    }

    /// The instances that a group must keep for the services that managed scaling does not see.
    pub fn unscaled_instances(
        &mut self,
        cluster: Option<usize>,
        provider: &ProviderName,
        is_scaled: bool,
        chosen: &InstanceType,
    ) -> u32 {
        let keys = keys(cluster, Some(provider));
        let counts = keys.iter().filter_map(|key| Some(self.pools.get_mut(key)?.unscaled(chosen, is_scaled)));
        counts.fold(0, u32::saturating_add)
    }
}

fn keys(cluster: Option<usize>, provider: Option<&ProviderName>) -> Vec<PoolKey> {
    let own = cluster.zip(provider).map(|(cluster, provider)| (cluster, Some(provider.clone())));
    own.into_iter().chain(cluster.map(|cluster| (cluster, None))).collect()
}

impl Pool {
    fn misfits(&mut self, choice: usize, room: Resources) -> usize {
        /// Fewer services than this are quicker to count again than to remember.
        const WORTH_KEEPING: usize = 32;
        let count = || self.services.iter().filter(|tasks| !tasks.shape.size.fits_in(room)).count();
        if self.services.len() < WORTH_KEEPING { count() } else { *self.misfits.entry(choice).or_insert_with(count) }
    }

    fn unscaled(&mut self, chosen: &InstanceType, is_scaled: bool) -> u32 {
        *self.unscaled.entry((chosen.name.clone(), is_scaled)).or_insert_with(|| {
            let unseen = self.services.iter().filter(|tasks| !(is_scaled && tasks.has_strategy));
            let instances = unseen.map(|Tasks { shape, count, .. }| {
                let each = if shape.ports.is_empty() { shape.size.copies_in(chosen.registers(false)) } else { 1 };
                count.div_ceil(each.max(1))
            });
            instances.fold(0, u32::saturating_add)
        })
    }
}
