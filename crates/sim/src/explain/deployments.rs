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
    has_launched: bool,
}

/// The deployments of one cluster for which it grew.
#[derive(Clone, Debug, Default)]
struct Growth {
    services: BTreeSet<ServiceId>,
    deployments: u32,
    longest: Seconds,
    launched: u32,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Deployments {
    rolling: BTreeMap<ServiceId, Rollout>,
    growth: BTreeMap<ClusterId, Growth>,
}

impl Deployments {
    pub fn record(&mut self, time: Time, event: &Event, cloud: &Cloud) -> Option<()> {
        match event {
            Event::DeploymentStarted { cluster, service } => {
                let (id, cluster) = (cloud.service_id(cluster, service)?, cloud.cluster_id(cluster.as_str())?);
                // One that replaces an unfinished one carries it on.
                let rollout = Rollout {
                    cluster,
                    began: time,
                    progressed: time,
                    found_no_room: false,
                    limits: None,
                    has_launched: false,
                };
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

    /// An instance was launched for these clusters. It counts once, however many deployments wait.
    pub fn launched(&mut self, time: Time, clusters: &BTreeSet<ClusterId>) {
        let mut grown = None;
        for rollout in self.rolling.values_mut().filter(|one| one.found_no_room && clusters.contains(&one.cluster)) {
            (rollout.has_launched, rollout.progressed, grown) = (true, time, Some(rollout.cluster));
        }
        grown.into_iter().for_each(|cluster| self.growth.entry(cluster).or_default().launched += 1);
    }

    fn end(&mut self, time: Time, service: ServiceId) {
        let Some(rollout) = self.rolling.remove(&service).filter(|rollout| rollout.has_launched) else { return };
        let growth = self.growth.entry(rollout.cluster).or_default();
        growth.services.insert(service);
        growth.deployments += 1;
        growth.longest = growth.longest.max(time - rollout.began);
    }

    pub fn explanations(&self, cloud: &Cloud, end: Time) -> Vec<Explanation> {
        let name = |id: &ServiceId| Some(cloud.service(*id)?.spec.service_name.clone());
        let grown = self.growth.iter().filter(|(_, growth)| growth.deployments > 0).map(|(cluster, growth)| {
            let Growth { deployments, longest: longest_s, launched, .. } = *growth;
            let services = growth.services.iter().filter_map(name).collect();
            (*cluster, Cause::Deployments { services, deployments, longest_s, launched })
        });
        let stuck = self.rolling.iter().filter(|(_, rollout)| rollout.is_stuck(end));
        let stuck = stuck.filter_map(|(id, &Rollout { cluster, began, limits, .. })| {
            Some((cluster, Cause::DeploymentStuck { service: name(id)?, since_s: began, limits }))
        });
        let explain = |(cluster, cause)| {
            Some(Explanation::unpriced(cloud.cluster(cluster)?.spec.cluster_name.to_string(), cause))
        };
        grown.chain(stuck).filter_map(explain).collect()
    }
}

impl Rollout {
    fn is_stuck(&self, now: Time) -> bool {
        self.limits.is_some() || (self.found_no_room && now - self.progressed >= STUCK_AFTER)
    }
}
