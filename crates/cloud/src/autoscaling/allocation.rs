//! Allocation strategies: which pool of a zone a group launches from.

use std::cmp::{Ordering, Reverse};
use std::collections::BTreeMap;

use plimsoll_model::group::{OnDemandStrategy, SpotStrategy};
use plimsoll_model::{Purchase, Rate, Zone};

use super::menu::{Menu, Offer};
use super::{Group, GroupId, PoolRefusal, Strategy};
use crate::Cloud;
use crate::ec2::Refusal;

/// One of a group's offers, priced in one zone.
#[derive(Clone, Copy, Debug)]
pub(super) struct Quote {
    /// Its place in [`Menu::offers`].
    pub offer: usize,
    pub rate: Rate,
    pub weight: u32,
    pub max_price: Option<Rate>,
    depth: u32,
}

impl Quote {
    fn by_unit_price(&self, other: &Self) -> Ordering {
        let times = |rate: Rate, weight: u32| i128::from(rate.nanos()) * i128::from(weight);
        times(self.rate, other.weight).cmp(&times(other.rate, self.weight))
    }
}

/// The pools of one zone that a strategy would launch from now.
#[derive(Clone, Debug, Default)]
pub(super) struct Shortlist {
    /// One pool, or the several that Spot's `lowest-price` spreads over.
    pub open: Vec<Quote>,
    /// The pools that it would have preferred.
    pub refused: Vec<PoolRefusal>,
}

/// Shortlists for the launches of one moment, each worked out once.
#[derive(Default)]
pub(super) struct Shortlists(BTreeMap<(Purchase, Zone), Shortlist>);

impl Shortlists {
    pub fn get(&mut self, cloud: &Cloud, group: &Group, purchase: Purchase, zone: &Zone) -> &Shortlist {
        self.0.entry((purchase, zone.clone())).or_insert_with(|| cloud.shortlist(&group.menu, purchase, zone))
    }
}

impl Menu {
    pub(super) fn strategy(&self, purchase: Purchase) -> Strategy {
        if self.offers.len() == 1 {
            return Strategy::OnlyType;
        }
        if purchase != Purchase::Spot {
            return match self.distribution.on_demand_strategy(self.by_attributes) {
                OnDemandStrategy::Prioritized if !self.by_attributes => Strategy::Prioritized,
                _ => Strategy::LowestPrice,
            };
        }
        match self.distribution.spot_strategy() {
            SpotStrategy::LowestPrice => Strategy::CheapestPools { pools: self.distribution.spot_pools() },
            SpotStrategy::CapacityOptimized => Strategy::CapacityOptimized,
            SpotStrategy::CapacityOptimizedPrioritized => Strategy::CapacityOptimizedPrioritized,
            SpotStrategy::PriceCapacityOptimized => Strategy::PriceCapacityOptimized,
        }
    }
}

impl Strategy {
    /// How many pools of a zone it uses at once.
    pub(super) fn pools(self) -> usize {
        if let Self::CheapestPools { pools } = self { pools as usize } else { 1 }
    }
}

impl Cloud {
    /// What `size` instances of a group cost if each comes from the pool that the group would try first.
    pub fn fleet_rate(&self, id: GroupId, size: u32) -> Option<Rate> {
        let Group { menu, spec, .. } = self.group(id)?;
        let rate = |purchase, count: u32| {
            let first = |zone| self.ranking(menu, purchase, zone).first().map(|quote| quote.rate);
            let each = if count == 0 { Rate::ZERO } else { spec.availability_zones.iter().find_map(first)? };
            Some(each.scaled(count.into(), 1))
        };
        let split = menu.distribution.split(size);
        Some(rate(Purchase::OnDemand, split.on_demand)? + rate(Purchase::Spot, split.spot)?)
    }

    /// The zone's pools as the group's strategy ranks them, whether or not they have capacity.
    pub(super) fn ranking(&self, menu: &Menu, purchase: Purchase, zone: &Zone) -> Vec<Quote> {
        let mut quotes: Vec<_> = (0..menu.offers.len()).filter_map(|at| self.quote(menu, at, purchase, zone)).collect();
        let deepest = quotes.iter().map(|quote| u64::from(quote.depth)).max().unwrap_or(0);
        let deep = deepest * u64::from(self.assumptions().auto_scaling.deep_pool_percent) / 100;
        // Deep pools tie; the others follow by depth.
        let shallowness = |quote: &Quote| Reverse(u64::from(quote.depth).min(deep));
        match menu.strategy(purchase) {
            Strategy::OnlyType | Strategy::Prioritized => {}
            Strategy::LowestPrice | Strategy::CheapestPools { .. } => quotes.sort_by(Quote::by_unit_price),
            Strategy::CapacityOptimized => quotes.sort_by_key(|quote| Reverse(quote.depth)),
            Strategy::CapacityOptimizedPrioritized => quotes.sort_by_key(shallowness),
            Strategy::PriceCapacityOptimized => {
                quotes.sort_by(|a, b| shallowness(a).cmp(&shallowness(b)).then(a.by_unit_price(b)));
            }
        }
        quotes
    }

    fn quote(&self, menu: &Menu, offer: usize, purchase: Purchase, zone: &Zone) -> Option<Quote> {
        let Offer { instance_type, weight, list_price, may_be_on_demand, spot_zones, .. } = &menu.offers[offer];
        if purchase != Purchase::Spot {
            let rate =
                list_price.filter(|_| *may_be_on_demand && self.catalog.is_offered(instance_type.as_str(), zone))?;
            return Some(Quote { offer, rate, weight: *weight, max_price: None, depth: 0 });
        }
        let depth = self.catalog.spot(instance_type.as_str(), zone).filter(|_| spot_zones.contains(zone))?.depth();
        let max_price = menu.distribution.max_price().map(|unit| unit.scaled((*weight).into(), 1)).or(*list_price);
        Some(Quote { offer, rate: self.spot_price(instance_type, zone, self.now)?, weight: *weight, max_price, depth })
    }

    /// The zone's best pool with a free reservation: any, if the group seeks those, or else one that it comes to anyway.
    pub(super) fn reserved_quote(&self, group: &Group, purchase: Purchase, zone: &Zone) -> Option<Quote> {
        self.reservations().next().filter(|_| purchase != Purchase::Spot)?;
        let asked = &group.spec.capacity_reservation_specification;
        let (claim, offer) = (asked.claim(), |quote: &Quote| &group.menu.offers[quote.offer]);
        let has_slot = |quote: &Quote| self.free_slots(&offer(quote).instance_type, zone, &claim) > 0;
        let will_do = |quote: &Quote| match self.refusal(offer(quote), quote, purchase, zone) {
            None => !asked.seeks_reservations() || has_slot(quote),
            Some(refusal) => refusal == Refusal::NoCapacity && has_slot(quote),
        };
        self.ranking(&group.menu, purchase, zone).into_iter().find(will_do).filter(has_slot)
    }

    fn shortlist(&self, menu: &Menu, purchase: Purchase, zone: &Zone) -> Shortlist {
        let mut shortlist = Shortlist::default();
        let refuse = |offer: &Offer, refusal| PoolRefusal {
            instance_type: offer.instance_type.clone(),
            zone: zone.clone(),
            refusal,
        };
        for quote in self.ranking(menu, purchase, zone) {
            let offer = &menu.offers[quote.offer];
            match self.refusal(offer, &quote, purchase, zone) {
                Some(refusal) => shortlist.refused.push(refuse(offer, refusal)),
                None => shortlist.open.push(quote),
            }
            if shortlist.open.len() == menu.strategy(purchase).pools() {
                break;
            }
        }
        if shortlist.open.is_empty() && shortlist.refused.is_empty() {
            shortlist.refused.extend(menu.offers.first().map(|offer| refuse(offer, Refusal::NotOffered)));
        }
        shortlist
    }

    fn refusal(&self, offer: &Offer, quote: &Quote, purchase: Purchase, zone: &Zone) -> Option<Refusal> {
        if self.template(offer.template.template).is_some_and(|template| template.is_deleted) {
            Some(Refusal::TemplateDeleted)
        } else if let Some(image) = offer.foreign_image {
            Some(Refusal::WrongArchitecture { image })
        } else if let Some(max) = quote.max_price.filter(|&max| quote.rate > max) {
            Some(Refusal::AboveMaxPrice { price: quote.rate, max })
        } else {
            (!self.has_capacity(&offer.instance_type, zone, purchase)).then_some(Refusal::NoCapacity)
        }
    }
}
