//! What a provider can buy at the moment.

use std::collections::BTreeMap;
use std::sync::Arc;

use plimsoll_model::group::Claim;
use plimsoll_model::{Purchase, Rate};

use crate::Cloud;
use crate::ecs::{Host, ProviderId};

/// A new instance of one type in one zone, with its daemons on it.
#[derive(Clone, Debug)]
pub(super) struct Model {
    pub host: Host,
    list_price: Rate,
    fee: Rate,
}

/// Each provider's models, and the number of daemon services that they were worked out for.
#[derive(Clone, Debug, Default)]
pub(in crate::ecs) struct Menus(BTreeMap<ProviderId, (usize, Arc<[Model]>)>);

impl Menus {
    pub(super) fn forget(&mut self, id: ProviderId) {
        self.0.remove(&id);
    }
}

/// A model that EC2 will sell now.
#[derive(Clone, Copy, Debug)]
pub(super) struct Offer<'a> {
    pub host: &'a Host,
    pub purchase: Purchase,
    pub rate: Rate,
    /// `rate` plus the fee.
    pub price: Rate,
    pub stock: u32,
}

impl Cloud {
    /// An empty instance of each type and zone that a Managed Instances provider could launch.
    pub(in crate::ecs) fn managed_hosts(&self, id: ProviderId) -> Vec<Host> {
        let Some((fleet, settings)) = self.fleet(id).zip(self.managed_settings(id)) else { return Vec::new() };
        let zones = self.catalog.managed_zones(&settings.instance_launch_template);
        let template = self.template_data(fleet.template);
        let hosts = fleet.types.iter().filter_map(|name| self.catalog.get(name.as_str())).flat_map(|kind| {
            let zones = self.catalog.zones_of(kind).filter(|zone| zones.contains(zone));
            zones.map(move |zone| self.new_host(fleet.cluster, Some(id), kind, zone, template))
        });
        hosts.collect()
    }

    pub(super) fn models(&mut self, id: ProviderId) -> Option<Arc<[Model]>> {
        let daemons = self.ecs.clusters[self.fleet(id)?.cluster].daemons.len();
        if self.ecs.index.menus.0.get(&id).is_none_or(|(counted, _)| *counted != daemons) {
            let models = self.managed_hosts(id).into_iter().filter_map(|mut host| {
                self.reserve_daemons(&mut host);
                let kind = self.catalog.get(host.instance_type.as_str())?;
                Some(Model { host, list_price: kind.on_demand_rate()?, fee: self.fee_rate(kind)? })
            });
            let models = models.collect();
            self.ecs.index.menus.0.insert(id, (daemons, models));
        }
        self.ecs.index.menus.0.get(&id).map(|(_, models)| Arc::clone(models))
    }

    pub(super) fn offers<'a>(&self, models: &'a [Model], purchase: Purchase, claim: &Claim) -> Vec<Offer<'a>> {
        let offer = |Model { host, list_price, fee }: &'a Model| {
            let (name, zone) = (&host.instance_type, &host.zone);
            let stock = match purchase {
                Purchase::Reserved => self.free_slots(name, zone, claim),
                _ if self.has_capacity(name, zone, purchase) => u32::MAX,
                _ => 0,
            };
            let rate = if purchase == Purchase::Spot { self.spot_price(name, zone, self.now)? } else { *list_price };
            (stock > 0).then_some(Offer { host, purchase, rate, price: rate + *fee, stock })
        };
        models.iter().filter_map(offer).collect()
    }
}
