//! The types that a controller may buy for one provider, with their room and prices.

use plimsoll_catalog::InstanceType;
use plimsoll_cloud::Cloud;
use plimsoll_cloud::autoscaling::GroupId;
use plimsoll_cloud::ecs::{ClusterId, DefinitionId, Host, Placement, ProviderId};
use plimsoll_model::ecs::ConstraintKind;
use plimsoll_model::requirements::TypePattern;
use plimsoll_model::{Errors, Purchase, Rate, TypeName, Zone};
use plimsoll_planner::{Kind, Offer, OfferId, ZoneId};

#[derive(Clone, Debug)]
pub struct Shelf {
    provider: ProviderId,
    pub cluster: ClusterId,
    pub zones: Vec<Zone>,
    /// The share of launches that are On-Demand, leaving any base aside.
    on_demand_percent: u32,
    volumes: Rate,
    /// By offer: whether it may be bought, and an empty instance of it in each zone.
    pub types: Vec<(bool, Vec<Host>)>,
}

impl Shelf {
    /// The types of `patterns` that the group's image can boot, or else the group's own. `None` if its instances would
    /// join no cluster.
    pub fn new(
        cloud: &Cloud,
        provider: ProviderId,
        group: GroupId,
        patterns: &[TypePattern],
    ) -> Result<Option<Self>, Errors> {
        let catalog = cloud.catalog();
        let own: Vec<_> = cloud.group_types(group).iter().filter_map(|name| catalog.get(name.as_str())).collect();
        let Some((spec, first)) = cloud.group(group).map(|group| &group.spec).zip(own.first()) else { return Ok(None) };
        let (zones, template) = (spec.availability_zones.clone(), cloud.group_template(group));
        let Some(host) = zones.first().and_then(|zone| cloud.prospective_host(provider, first, zone)) else {
            return Ok(None);
        };
        let mut allowed =
            if patterns.is_empty() { own.clone() } else { catalog.select_named(patterns)?.types().to_vec() };
        allowed.retain(|kind| own.iter().any(|own| own.name == kind.name) || kind.architecture == first.architecture);
        allowed.sort_by_key(|kind| kind.on_demand_rate());

        let mut shelf = Self {
            provider,
            cluster: host.cluster,
            zones,
            on_demand_percent: on_demand_percent(cloud, group),
            volumes: catalog.storage_rate(template),
            types: Vec::new(),
        };
        allowed.into_iter().for_each(|kind| shelf.add(cloud, kind, true));
        own.into_iter().for_each(|kind| shelf.add(cloud, kind, false));
        Ok(Some(shelf))
    }

    /// Follows the group's split of purchase options. Returns whether it has changed.
    pub fn review(&mut self, cloud: &Cloud, group: GroupId) -> bool {
        let percent = on_demand_percent(cloud, group);
        std::mem::replace(&mut self.on_demand_percent, percent) != percent
    }

    pub fn purchase(&self) -> Purchase {
        if self.on_demand_percent < 100 { Purchase::Spot } else { Purchase::OnDemand }
    }

    pub fn position(&self, name: &TypeName) -> Option<usize> {
        self.types.iter().position(|(_, hosts)| hosts.first().is_some_and(|host| host.instance_type == *name))
    }

    pub fn purchasable(&self, cloud: &Cloud) -> impl Iterator<Item = &Host> {
        let allowed = self.types.iter().filter(|(is_allowed, _)| *is_allowed).flat_map(|(_, hosts)| hosts);
        allowed.filter(|host| cloud.catalog().is_offered(host.instance_type.as_str(), &host.zone))
    }

    pub fn offers(&self, cloud: &Cloud) -> Vec<Offer> {
        let offer = |(is_allowed, hosts): &(bool, Vec<Host>)| {
            let Host { instance_type, free, .. } = hosts.first()?;
            let rates = self.zones.iter().map(|zone| self.rate(cloud, instance_type, zone).filter(|_| *is_allowed));
            Some(Offer { instance_type: instance_type.clone(), room: *free, rates: rates.collect() })
        };
        self.types.iter().filter_map(offer).collect()
    }

    /// What a launch is expected to cost. In a group that mixes purchase options, the group picks which.
    pub fn rate(&self, cloud: &Cloud, name: &TypeName, zone: &Zone) -> Option<Rate> {
        let kind = cloud.catalog().get(name.as_str()).filter(|_| cloud.catalog().is_offered(name.as_str(), zone))?;
        let on_demand = kind.on_demand_rate()?.scaled(self.on_demand_percent.into(), 100);
        let spot = match 100 - self.on_demand_percent {
            0 => Rate::ZERO,
            percent => cloud.spot_price(name, zone, cloud.now())?.scaled(percent.into(), 100),
        };
        Some(on_demand + spot + self.volumes)
    }

    /// What the tasks of `definition` need, and where they cannot go. The caller knows their service.
    pub fn kind(&self, cloud: &Cloud, definition: DefinitionId, placement: &Placement) -> Option<Kind> {
        let suits = cloud.suitability(definition, placement);
        let definition = cloud.definition(definition)?;
        let shape = placement.shape.as_ref().unwrap_or(&definition.shape);
        let suited: Vec<Vec<bool>> = self.types.iter().map(|(_, hosts)| hosts.iter().map(&suits).collect()).collect();
        let is_anywhere = suited.iter().flatten().any(|&suits| suits);
        let fits = |at: usize| self.types[at].1.first().is_some_and(|host| shape.size.fits_in(host.free));
        let mut constraints = placement.constraints.iter().chain(&definition.spec.placement_constraints);
        Some(Kind {
            size: shape.size,
            service: None,
            ports: shape.ports.clone(),
            is_distinct: shape.all_gpus || constraints.any(|it| it.kind == ConstraintKind::DistinctInstance),
            barred_offers: (0..suited.len())
                .filter(|&at| !suited[at].contains(&true) && fits(at))
                .map(OfferId)
                .collect(),
            barred_zones: (0..self.zones.len())
                .filter(|&at| is_anywhere && suited.iter().all(|zones| !zones[at]))
                .map(ZoneId)
                .collect(),
        })
    }

    /// Does nothing for a type that is on the shelf already.
    pub fn add(&mut self, cloud: &Cloud, kind: &InstanceType, is_allowed: bool) {
        if self.position(&kind.name).is_none() {
            let hosts = self.zones.iter().filter_map(|zone| cloud.prospective_host(self.provider, kind, zone));
            self.types.push((is_allowed, hosts.collect()));
        }
    }
}

fn on_demand_percent(cloud: &Cloud, group: GroupId) -> u32 {
    let plain = if cloud.group_template(group).is_spot() { 0 } else { 100 };
    cloud.group(group).and_then(|group| group.spec.distribution()).map_or(plain, |mix| mix.on_demand_percentage())
}
