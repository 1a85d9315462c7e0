//! What one provider would save if its tasks were repacked on the instances that it has.

use std::collections::BTreeMap;

use plimsoll_cloud::ecs::Metric;
use plimsoll_model::scaling::PolicyType;
use plimsoll_model::{ProviderName, Rate, counted};
use plimsoll_planner::{Kept, Status};
use plimsoll_sim::Hindrances;

use super::Inspector;
use super::rehearsal::rehearse;
use crate::snapshot::Mirror;
use crate::view::InstanceId;

pub struct Repacking {
    pub savings: Option<Rate>,
    pub summary: String,
    pub fates: BTreeMap<InstanceId, Fate>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fate {
    Goes,
    /// It stays, and gets tasks of those that go.
    Receives,
    Stays(Kept),
}

impl Repacking {
    fn without_fates(savings: Option<Rate>, summary: impl Into<String>) -> Self {
        Self { savings, summary: summary.into(), fates: BTreeMap::new() }
    }
}

impl Inspector<'_> {
    pub(super) fn repack(&self, provider: &ProviderName, metric: Option<Metric>) -> Repacking {
        let unknown = |cause: &str| Repacking::without_fates(None, format!("No saving is given, as {cause}."));
        if self.is_managed(provider) {
            return Repacking::without_fates(Some(Rate::ZERO), "Repacking is left to ECS.");
        }
        if let Some(problem) = self.refusal(provider) {
            return Repacking::without_fates(Some(Rate::ZERO), format!("plimsoll would not repack it: it {problem}."));
        }
        if !self.view.is_whole() {
            return unknown("the read is in doubt");
        }
        let mirror = match Mirror::new(self.view, self.stack, &self.catalog, provider, &[]) {
            Ok(mirror) => mirror,
            Err(errors) => return unknown(&Vec::from_iter(errors.0.into_iter().map(|it| it.message)).join(" and ")),
        };
        if metric.is_none_or(|metric| metric.waiting > metric.too_large) {
            return unknown("tasks may be waiting for room");
        }
        if mirror.snapshot().instances.iter().any(|instance| instance.status == Status::Starting) {
            return unknown("an instance has not yet joined the cluster");
        }
        let rehearsal = rehearse(mirror.snapshot().clone());
        let fates = rehearsal.fates.iter().filter_map(|(&key, &fate)| Some((mirror.id(key)?.clone(), fate)));
        let fates: BTreeMap<_, _> = fates.collect();
        let going =
            fates.iter().filter(|(_, fate)| **fate == Fate::Goes).filter_map(|(id, _)| self.view.instances.get(id));
        let going: Vec<_> = going.collect();
        let tasks = going.iter().map(|instance| self.work_on(instance).count()).sum();
        let least = if rehearsal.is_complete { "" } else { "At least " };
        let summary = match (counted(going.len(), "instance"), tasks) {
            _ if going.is_empty() => "No instance could go.".to_owned(),
            (instances, 0) => format!("{least}{instances} could go, with no task moved."),
            (instances, tasks) => format!("{least}{instances} could go, if ECS moved {}.", counted(tasks, "task")),
        };
        Repacking { savings: going.iter().map(|instance| self.rate(instance).ok()).sum(), summary, fates }
    }

    /// Why no controller would take the provider on.
    fn refusal(&self, provider: &ProviderName) -> Option<&'static str> {
        let Some(group) = self.view.group_of(provider).and_then(|group| self.stack.group(group.name.as_str())) else {
            return Some("has no group");
        };
        let (name, mut actions) = (&group.auto_scaling_group_name, self.stack.scheduled_actions.iter());
        let mut policies = self.stack.group_policies.iter().filter(|policy| policy.auto_scaling_group_name == *name);
        let hindrances = Hindrances {
            scaling_is_off: self.scaling(provider).is_none(),
            weights: group.is_weighted(),
            warm_pool: group.warm_pool.is_some(),
            scheduled_actions: actions.any(|action| action.auto_scaling_group_name == *name),
            predictive_scaling: policies.any(|policy| policy.policy_type == Some(PolicyType::PredictiveScaling)),
            ..Hindrances::default()
        };
        hindrances.refusal()
    }
}
