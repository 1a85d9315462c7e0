//! Spot interruptions.
//!
//! EC2 takes a share of a pool back at once. The moments at which it does so depend only on the seed and the pool,
//! so every policy meets the same ones, and their frequency gives each instance the catalog's interruption rate.

use plimsoll_model::{Seconds, Time, TypeName, Zone};
use serde::{Deserialize, Serialize};

use super::{Event, InstanceId, Interruption, Timer};
use crate::table::ids;
use crate::{Cloud, Luck};

const NOTICE: Seconds = Seconds::minutes(2);
/// Reclaims are drawn a window at a time, so that any moment can be looked up without those before it.
const WINDOW: Seconds = Seconds::hours(720);

ids! {
    /// One instance type in one zone.
    PoolId,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Pool {
    pub instance_type: TypeName,
    pub zone: Zone,
    /// Whether a [`Timer::Market`] is set.
    is_watched: bool,
}

impl Cloud {
    pub(super) fn enter_pool(&mut self, instance: InstanceId, instance_type: &TypeName, zone: &Zone) -> PoolId {
        let ec2 = &mut self.ec2;
        let id = *ec2.pool_ids.entry((instance_type.clone(), zone.clone())).or_insert_with(|| {
            ec2.pools.insert(Pool { instance_type: instance_type.clone(), zone: zone.clone(), is_watched: false })
        });
        ec2.tenants.insert((id, instance));
        if !ec2.pools[id].is_watched {
            self.watch_pool(id);
        }
        id
    }

    fn watch_pool(&mut self, id: PoolId) {
        let Pool { instance_type, zone, .. } = &self.ec2.pools[id];
        let window_end = self.now.next_tick(WINDOW);
        let reclaim = self.reclaims(instance_type, zone, self.now).find(|&at| at > self.now);
        let price_change = self.next_price_change(instance_type, zone, self.now);
        let next = reclaim.into_iter().chain(price_change).fold(window_end, Time::min);
        self.ec2.pools[id].is_watched = true;
        self.set_timer(next, Timer::Market(id));
    }

    pub(super) fn visit_pool(&mut self, id: PoolId) {
        let tenants = self.ec2.tenants.range((id, InstanceId(0))..=(id, InstanceId(u32::MAX)));
        let tenants: Vec<_> = tenants.map(|&(_, instance)| instance).collect();
        if tenants.is_empty() {
            self.ec2.pools[id].is_watched = false;
            return;
        }
        let Pool { instance_type, zone, .. } = &self.ec2.pools[id];
        if self.reclaims(instance_type, zone, self.now).any(|at| at == self.now) {
            self.reclaim(&tenants, self.pool_luck(instance_type, zone).of("victims").nth(self.now.0));
        }
        tenants.into_iter().for_each(|instance| self.interrupt_if_outbid(instance));
        self.watch_pool(id);
    }

    fn reclaim(&mut self, tenants: &[InstanceId], luck: Luck) {
        let assumed = &self.assumptions().ec2;
        let (spread, lead) = (assumed.spot_reclaim_spread, assumed.spot_recommendation_lead);
        for (&instance, nth) in tenants.iter().zip(0..) {
            let mut stream = luck.nth(nth).stream();
            if stream.unit() <= self.reclaimed_share() {
                let delay = Seconds(stream.within(0..=spread.0));
                self.set_timer_in(delay, Timer::Recommendation(instance));
                self.set_timer_in(delay + lead, Timer::Notice(instance));
            }
        }
    }

    fn reclaimed_share(&self) -> f64 {
        f64::from(self.assumptions().ec2.spot_reclaim_percent.clamp(1, 100)) / 100.0
    }

    fn pool_luck(&self, instance_type: &TypeName, zone: &Zone) -> Luck {
        self.luck("spot").of(instance_type.as_str()).of(zone.as_str())
    }

    /// The reclaims of the window that holds `moment`, in order.
    fn reclaims(&self, instance_type: &TypeName, zone: &Zone, moment: Time) -> impl Iterator<Item = Time> + use<> {
        let scale = f64::from(self.assumptions().ec2.spot_interruption_percent) / 100.0;
        let hazard = self.catalog.spot(instance_type.as_str(), zone).map_or(0.0, |pool| pool.hourly_hazard());
        let per_window = hazard * (WINDOW.0 / Seconds::HOUR.0) as f64 * scale / self.reclaimed_share();
        let window = moment.0 / WINDOW.0;
        let mut stream = self.pool_luck(instance_type, zone).nth(window).stream();
        let mut progress = 0.0;
        std::iter::from_fn(move || {
            progress -= libm::log(stream.unit()) / per_window;
            let offset = Seconds((progress * WINDOW.0 as f64) as u64);
            (per_window > 0.0 && progress < 1.0).then(|| Time(window * WINDOW.0) + offset)
        })
    }

    /// When the pool's shortage ends, if EC2 began to take it back so recently that it has nothing to give.
    pub(super) fn reclaimed_until(&self, instance_type: &TypeName, zone: &Zone) -> Option<Time> {
        let shortage = self.assumptions().ec2.spot_reclaim_shortage;
        let earliest = self.now - shortage;
        let earlier_window = (earliest.next_tick(WINDOW) <= self.now).then_some(earliest);
        let reclaims =
            earlier_window.into_iter().chain([self.now]).flat_map(|at| self.reclaims(instance_type, zone, at));
        reclaims.filter(|&at| (at..at + shortage).contains(&self.now)).last().map(|at| at + shortage)
    }

    /// When a pool that refuses launches may next stop doing so, faults aside.
    pub(crate) fn spot_pool_reopens(&self, instance_type: &TypeName, zone: &Zone) -> Option<Time> {
        let price_change = || self.next_price_change(instance_type, zone, self.now);
        self.reclaimed_until(instance_type, zone).or_else(price_change)
    }

    pub(super) fn outbid(&self, id: InstanceId) -> Option<Interruption> {
        let instance = &self.ec2.instances[id];
        let (price, max) = (self.spot_price(&instance.instance_type, &instance.zone, self.now)?, instance.max_price?);
        (price > max && self.awaits_notice(id)).then_some(Interruption::Price { price, max })
    }

    pub(super) fn interrupt_if_outbid(&mut self, id: InstanceId) {
        if let Some(reason) = self.outbid(id) {
            self.give_notice(id, reason);
        }
    }

    fn awaits_notice(&self, id: InstanceId) -> bool {
        let instance = &self.ec2.instances[id];
        instance.terminated.is_none() && instance.interrupted_at.is_none()
    }

    pub(super) fn recommend_rebalance(&mut self, id: InstanceId) {
        if self.awaits_notice(id) {
            self.emit(Event::SpotRecommendation { instance: id });
            self.member_at_risk(id);
        }
    }

    pub(super) fn give_notice(&mut self, id: InstanceId, reason: Interruption) {
        if !self.awaits_notice(id) {
            return;
        }
        if reason != Interruption::Reclaimed {
            self.recommend_rebalance(id);
        }
        let interrupted_at = self.now + NOTICE;
        self.ec2.instances[id].interrupted_at = Some(interrupted_at);
        self.set_timer(interrupted_at, Timer::Interruption(id));
        self.emit(Event::SpotNotice { instance: id, interrupted_at, reason });
        self.ecs_spot_notice(id);
        self.member_at_risk(id);
    }
}
