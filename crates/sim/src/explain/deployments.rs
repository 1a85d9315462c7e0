//! Deployments that had to wait for capacity.

use std::collections::BTreeMap;

use plimsoll_model::{ClusterName, Seconds, ServiceName, Time};

use super::{Cause, Explanation};

/// A deployment that the end of the run merely cut short is not stuck.
const STUCK_AFTER: Seconds = Seconds::minutes(15);

pub(super) type Service = (ClusterName, ServiceName);

#[derive(Clone, Copy, Debug)]
struct Rollout {
    began: Time,
    /// When it began, or an instance was last launched for it.
    progressed: Time,
    found_no_room: bool,
    launched: u32,
}

#[derive(Clone, Copy, Debug, Default)]
struct Finished {
    deployments: u32,
    longest: Seconds,
    launched: u32,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Deployments {
    rolling: BTreeMap<Service, Rollout>,
    finished: BTreeMap<Service, Finished>,
}

impl Deployments {
    /// One that replaces an unfinished one carries it on.
    pub fn begin(&mut self, time: Time, service: Service) {
        self.rolling.entry(service).or_insert(Rollout {
            began: time,
            progressed: time,
            found_no_room: false,
            launched: 0,
        });
    }

    pub fn found_no_room(&mut self, service: &Service) {
        if let Some(rollout) = self.rolling.get_mut(service) {
            rollout.found_no_room = true;
        }
    }

    /// Managed scaling launched an instance for `cluster`.
    pub fn launched(&mut self, time: Time, cluster: &ClusterName) {
        let waiting = self.rolling.iter_mut().filter(|((of, _), rollout)| of == cluster && rollout.found_no_room);
        waiting.for_each(|(_, rollout)| (rollout.launched, rollout.progressed) = (rollout.launched + 1, time));
    }

    pub fn end(&mut self, time: Time, service: Service) {
        let Some(rollout) = self.rolling.remove(&service).filter(|rollout| rollout.launched > 0) else { return };
        let finished = self.finished.entry(service).or_default();
        finished.deployments += 1;
        finished.longest = finished.longest.max(time - rollout.began);
        finished.launched += rollout.launched;
    }

    pub fn explanations(&self, now: Time) -> impl Iterator<Item = Explanation> {
        let finished =
            self.finished.iter().map(|((cluster, service), &Finished { deployments, longest, launched })| {
                (cluster, Cause::Deployments { service: service.clone(), deployments, longest_s: longest, launched })
            });
        let stuck = self
            .rolling
            .iter()
            .filter(move |(_, rollout)| rollout.found_no_room && now - rollout.progressed >= STUCK_AFTER);
        let stuck = stuck.map(|((cluster, service), rollout)| {
            (cluster, Cause::DeploymentStuck { service: service.clone(), since_s: rollout.began })
        });
        finished.chain(stuck).map(|(cluster, cause)| Explanation::unpriced(cluster.to_string(), cause))
    }
}
