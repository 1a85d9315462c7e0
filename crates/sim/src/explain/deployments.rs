//! Deployments that had to wait for capacity.

use std::collections::{BTreeMap, BTreeSet};

use plimsoll_cloud::Cloud;
use plimsoll_cloud::ecs::{ClusterId, Event, ServiceId, Stuck};
use plimsoll_model::{Seconds, Time};

use super::{Cause, Explanation};

/// A deployment that the end of the run merely cut short is not stuck.
const STUCK_AFTER: Seconds = Seconds::minutes(15);

#[derive(Clone, Copy, Debug)]
struct Rollout {
    cluster: ClusterId,
    began: Time,
    /// When it began, or last had a task placed or an instance launched.
    progressed: Time,
    found_no_room: bool,
    limits: Option<Stuck>,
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
    rolling: BTreeMap<ServiceId, Rollout>,
    finished: BTreeMap<ServiceId, Finished>,
}

impl Deployments {
    pub fn record(&mut self, time: Time, event: &Event, cloud: &Cloud) -> Option<()> {
        match event {
            Event::DeploymentStarted { cluster, service } => {
                let (id, cluster) = (cloud.service_id(cluster, service)?, cloud.cluster_id(cluster.as_str())?);
                // One that replaces an unfinished one carries it on.
                let rollout =
                    Rollout { cluster, began: time, progressed: time, found_no_room: false, limits: None, launched: 0 };
                self.rolling.entry(id).or_insert(rollout);
            }
            _ if self.rolling.is_empty() => {}
            Event::TaskQueued { task, .. } => self.rolling.get_mut(&cloud.task(*task)?.service?)?.found_no_room = true,
            Event::TaskPlaced { task, .. } => {
                let rollout = self.rolling.get_mut(&cloud.task(*task)?.service?)?;
                (rollout.progressed, rollout.limits) = (time, None);
            }
            Event::PlacementFailed { cluster, service, .. } => {
                self.rolling.get_mut(&cloud.service_id(cluster, service)?)?.found_no_room = true;
            }
            Event::ReplacementStuck { cluster, service, reason } => {
                self.rolling.get_mut(&cloud.service_id(cluster, service)?)?.limits = Some(*reason);
            }
            Event::DeploymentCompleted { cluster, service } => self.end(time, cloud.service_id(cluster, service)?),
            _ => {}
        }
        Some(())
    }

    /// Managed scaling launched an instance for these clusters.
    pub fn launched(&mut self, time: Time, clusters: &BTreeSet<ClusterId>) {
        let waiting =
            self.rolling.values_mut().filter(|rollout| rollout.found_no_room && clusters.contains(&rollout.cluster));
        waiting.for_each(|rollout| (rollout.launched, rollout.progressed) = (rollout.launched + 1, time));
    }

    fn end(&mut self, time: Time, service: ServiceId) {
        let Some(rollout) = self.rolling.remove(&service).filter(|rollout| rollout.launched > 0) else { return };
        let finished = self.finished.entry(service).or_default();
        finished.deployments += 1;
        finished.longest = finished.longest.max(time - rollout.began);
        finished.launched += rollout.launched;
    }

    pub fn explanations(&self, cloud: &Cloud) -> Vec<Explanation> {
        let mut explanations = Vec::new();
        for (id, service) in cloud.services() {
            let name = || service.spec.service_name.clone();
            let finished = self.finished.get(&id).map(|&Finished { deployments, longest, launched }| {
                Cause::Deployments { service: name(), deployments, longest_s: longest, launched }
            });
            let stuck = self.rolling.get(&id).filter(|rollout| rollout.is_stuck(cloud.now())).map(|rollout| {
                Cause::DeploymentStuck { service: name(), since_s: rollout.began, limits: rollout.limits }
            });
            let explain = |cause| Explanation::unpriced(service.spec.cluster.to_string(), cause);
            explanations.extend(finished.into_iter().chain(stuck).map(explain));
        }
        explanations
    }
}

impl Rollout {
    fn is_stuck(&self, now: Time) -> bool {
        self.limits.is_some() || (self.found_no_room && now - self.progressed >= STUCK_AFTER)
    }
}
