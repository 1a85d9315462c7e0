//! Each replica service's count against its desired count.

use plimsoll_cloud::ecs::{Lack, Service, ServiceId};
use plimsoll_cloud::{Cloud, Id};
use plimsoll_model::{Seconds, Time};

use crate::ServiceRecord;

#[derive(Clone, Debug, Default)]
pub struct Services {
    standings: Vec<Standing>,
    /// Those that an event of this second was about.
    touched: Vec<ServiceId>,
    /// The sum of the standings' refused needs.
    pub refused: u64,
}

/// A service as it was at the end of the last second in which it changed.
#[derive(Clone, Copy, Debug, Default)]
pub struct Standing {
    pub desired: u32,
    /// Running tasks, up to the desired count.
    pub serving: u32,
    /// Needs that could be neither placed nor queued, and what they lacked.
    pub refused: Option<(u32, Lack)>,
    below_since: Option<Time>,
    below: Seconds,
}

impl Services {
    pub fn touch(&mut self, id: ServiceId) {
        self.touched.push(id);
    }

    pub fn take_touched(&mut self) -> Option<ServiceId> {
        self.touched.pop()
    }

    /// Returns the standing before and after.
    pub fn update(&mut self, id: ServiceId, service: &Service, now: Time) -> (Standing, Standing) {
        if self.standings.len() <= id.index() {
            self.standings.resize(id.index() + 1, Standing::default());
        }
        let before = self.standings[id.index()];
        self.standings[id.index()] = Standing {
            desired: service.desired,
            serving: service.running().min(service.desired),
            refused: service.lack.map(|lack| (service.owed.len() as u32, lack)),
            below_since: (service.running() < service.desired).then_some(now),
            below: before.below_until(now),
        };
        let after = self.standings[id.index()];
        let refused = |standing: Standing| standing.refused.map_or(0, |(count, _)| u64::from(count));
        self.refused = self.refused + refused(after) - refused(before);
        (before, after)
    }

    pub fn finish(&self, cloud: &Cloud, end: Time) -> Vec<ServiceRecord> {
        let replicas = cloud.services().filter(|(_, service)| !service.spec.is_daemon());
        let records = replicas.map(|(id, service)| ServiceRecord {
            name: service.spec.service_name.clone(),
            below_desired: self.standings.get(id.index()).map_or(Seconds::ZERO, |standing| standing.below_until(end)),
            desired_at_end: service.desired,
            running_at_end: service.running(),
        });
        records.collect()
    }
}

impl Standing {
    fn below_until(self, now: Time) -> Seconds {
        self.below + self.below_since.map_or(Seconds::ZERO, |since| now - since)
    }
}
