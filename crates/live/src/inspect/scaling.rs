//! A provider's metric, and what managed scaling makes of it. The rules are the simulator's own.

use std::collections::BTreeMap;

use plimsoll_cloud::ecs::{Backlog, Decision, Metric, Situation};
use plimsoll_model::ecs::{ConstraintKind, ManagedScaling, PlacementConstraint};
use plimsoll_model::{ProviderName, Resources, Time, TypeName};
use serde::Serialize;

use super::Inspector;
use crate::view::{Group, Phase, Task};

#[derive(Clone, Debug, Serialize)]
pub struct Next {
    pub action: Step,
    /// The group's size after it.
    pub desired: Option<u32>,
    pub why: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Step {
    ScaleOut,
    ScaleIn,
    None,
    Unknown,
}

impl<'a> Inspector<'a> {
    /// `None` where ECS has no such metric, or where it cannot be worked out with confidence.
    pub(super) fn metric(&self, provider: &ProviderName) -> Option<Metric> {
        let (scaling, group) = (self.scaling(provider)?, self.view.group_of(provider)?);
        let types = self.launchable(provider);
        if !self.view.is_whole() || types.is_empty() || self.stack.group(group.name.as_str())?.is_weighted() {
            return None;
        }
        let running = group.members.values().filter(|member| member.lifecycle == "InService").count();
        let staying = group.members.iter().filter(|(_, member)| !member.is_leaving());
        let staying = staying.filter_map(|(id, _)| self.view.instances.get(id));
        let busy = staying.filter(|instance| self.work_on(instance).next().is_some()).count();
        let mut counts = BTreeMap::new();
        for task in self.queue().filter(|task| task.provider.as_ref() == Some(provider)) {
            let is_solitary = self.is_distinct(task) || task.shape.all_gpus || !task.shape.ports.is_empty();
            *counts.entry((&*task.shape, is_solitary)).or_default() += 1;
        }
        let backlog =
            counts.into_iter().map(|((it, is_solitary), count)| Backlog { size: it.size, is_solitary, count });
        let types = Vec::from_iter(types.into_iter().map(|(_, registered)| registered));
        Some(Metric::measure(running as u32, busy as u32, &Vec::from_iter(backlog), &types, scaling))
    }

    pub(super) fn next(&self, provider: &ProviderName, metric: Option<Metric>) -> Next {
        let (action, why) = match (self.scaling(provider), self.view.group_of(provider), metric) {
            (Some(scaling), Some(group), Some(metric)) => return self.forecast(group, scaling, metric),
            _ if self.is_managed(provider) => {
                (Step::Unknown, "ECS chooses, repacks and removes these instances, by rules that AWS does not publish.")
            }
            (_, None, _) => (Step::None, "Its Auto Scaling group does not exist, so no instance can be launched."),
            (None, ..) => {
                (Step::None, "Managed scaling is off: ECS never resizes the group, and no task waits for it.")
            }
            _ if !self.view.is_whole() => (Step::Unknown, "The read is in doubt, so the metric is left out."),
            _ => (Step::Unknown, "The metric is left out: the group has instance weights, or types that are unknown."),
        };
        Next { action, desired: None, why: why.to_owned() }
    }

    fn forecast(&self, group: &Group, scaling: &ManagedScaling, metric: Metric) -> Next {
        let launches =
            group.members.keys().filter_map(|id| Some(self.view.instances.get(id)?.machine.as_ref()?.launched));
        let now = self.view.read_at;
        // One read does not show since when the metric has been low, so this asks what follows once it has for long.
        let situation = Situation {
            now,
            desired: group.desired,
            min: group.min_size,
            max: group.max_size,
            is_suspended: group.suspended.contains("AlarmNotification"),
            warm_at: launches.max().map_or(Time::ZERO, |launched| launched + scaling.instance_warmup_period),
            low_since: Time::ZERO,
            scaled_out: None,
            next_scale_in: Time::ZERO,
            step_percent: self.cloud.settings().assumptions.ecs.scale_in_step_percent,
        };
        let (from, target, wanted) = (group.desired, metric.target, metric.wanted());
        let (action, to, mut why) = match Decision::make(metric, &situation) {
            Decision::ScaleOut { to, .. } => {
                (Step::ScaleOut, to, format!("At its next alarm, ECS raises the group from {from} to {to}."))
            }
            Decision::WarmingUp { until_s, .. } => {
                let (to, left) = (wanted.min(group.max_size), until_s - now);
                let why =
                    format!("ECS raises the group from {from} to {to} once the newest instance is warm, in {left}.");
                (Step::ScaleOut, to, why)
            }
            Decision::ScaleIn { to, .. } => {
                let then = Some(wanted.max(group.min_size)).filter(|&least| least < to);
                let then = then.map(|least| format!(", and in further steps to {least}")).unwrap_or_default();
                let when = format!("Once the metric has been below {target} for 15 minutes");
                (Step::ScaleIn, to, format!("{when}, ECS lowers the group from {from} to {to}{then}."))
            }
            Decision::Settled { .. } if metric.is_stalled() => {
                let why =
                    "Every waiting task is too large for the group's smallest type, so nothing scales either way.";
                (Step::None, from, why.to_owned())
            }
            decision => (Step::None, from, decision.to_string()),
        };
        let process = match action {
            Step::ScaleOut => "Launch",
            _ => "Terminate",
        };
        if to != from && group.suspended.contains(process) {
            why += &format!(" The group's {process} process is suspended, so its instances will not follow.");
        }
        Next { action, desired: Some(to), why }
    }

    pub(super) fn scaling(&self, provider: &ProviderName) -> Option<&'a ManagedScaling> {
        self.view.providers.get(provider)?.settings.auto_scaling_group_provider.as_ref()?.scaling()
    }

    /// The types of a provider's group and what each registers: as its instances show, or else by the catalog.
    pub(super) fn launchable(&self, provider: &ProviderName) -> Vec<(&TypeName, Resources)> {
        let group = self.view.group_of(provider);
        let Some((group, id)) = group.and_then(|it| Some((it, self.cloud.group_id(it.name.as_str())?))) else {
            return Vec::new();
        };
        let hosts = group.members.iter().filter_map(|(id, it)| Some((&it.instance_type, self.view.host_of(id)?)));
        let seen: BTreeMap<_, _> = hosts.map(|(name, host)| (name, host.registered)).collect();
        let kinds = self.cloud.group_types(id).iter().filter_map(|name| self.catalog.get(name.as_str()));
        let kinds = kinds.map(|kind| {
            let expected = self.cloud.registers(kind, self.cloud.group_template(id));
            let seen = seen.get(&kind.name).map(|&seen| Resources { interfaces: expected.interfaces, ..seen });
            (&kind.name, seen.unwrap_or(expected))
        });
        kinds.collect()
    }

    /// The tasks that wait for an instance.
    pub(super) fn queue(&self) -> impl Iterator<Item = &'a Task> {
        let view = self.view;
        let has_provider = |task: &&Task| task.provider.as_ref().is_some_and(|name| view.providers.contains_key(name));
        view.tasks.values().filter(|task| task.phase == Phase::Waiting && task.host.is_none()).filter(has_provider)
    }

    /// Those of its service and its definition. The API does not show any that were given to `RunTask`.
    pub(super) fn constraints(&self, task: &Task) -> impl Iterator<Item = &'a PlacementConstraint> + use<'a> {
        let of_service = self.view.service_of(task).map(|it| &it.settings.placement_constraints);
        let of_definition = self.view.definitions.get(&task.definition).map(|it| &it.settings.placement_constraints);
        of_service.into_iter().chain(of_definition).flatten()
    }

    pub(super) fn is_distinct(&self, task: &Task) -> bool {
        self.constraints(task).any(|constraint| constraint.kind == ConstraintKind::DistinctInstance)
    }
}
