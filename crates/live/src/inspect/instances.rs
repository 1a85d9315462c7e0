//! Why each instance is there, and what holds it.

use std::collections::BTreeMap;

use plimsoll_model::{ProviderName, Purchase, Rate, TypeName, Zone, counted};
use plimsoll_planner::{Hold, Kept};
use serde::Serialize;

use super::repack::Fate;
use super::{Inspector, ProviderReport, Step, in_dollars};
use crate::snapshot::{EXEMPT_TAG, is_exempt};
use crate::view::{HostStatus, Instance, InstanceId, Member, Phase};

/// Of the services on an instance.
const MOST_NAMED: usize = 3;

#[derive(Clone, Debug, Serialize)]
pub struct InstanceReport {
    pub id: InstanceId,
    pub provider: Option<ProviderName>,
    #[serde(rename = "type")]
    pub instance_type: TypeName,
    pub zone: Zone,
    pub purchase: Option<Purchase>,
    #[serde(serialize_with = "in_dollars")]
    pub usd_per_hour: Option<Rate>,
    /// Without daemons.
    pub tasks: usize,
    /// What is reserved of what it registers.
    pub cpu_percent: Option<u64>,
    pub memory_percent: Option<u64>,
    pub why: String,
    /// `None` where repacking was not tried.
    pub could_go: Option<bool>,
    pub held_by: Vec<Holder>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Holder {
    #[serde(rename = "type")]
    pub kind: &'static str,
    pub why: String,
}

impl Inspector<'_> {
    pub(super) fn instance(&self, instance: &Instance, all: &[ProviderReport], fate: Option<&Fate>) -> InstanceReport {
        let (provider, host) = (self.provider_of(instance), self.view.host_of(&instance.id));
        let used = |of: fn(plimsoll_model::Resources) -> u32| {
            let (registered, remaining) = host.map(|host| (of(host.registered), of(host.remaining)))?;
            (100 * u64::from(registered.saturating_sub(remaining))).checked_div(registered.into())
        };
        let report = all.iter().find(|report| Some(&report.name) == provider);
        InstanceReport {
            id: instance.id.clone(),
            provider: provider.cloned(),
            instance_type: instance.instance_type.clone(),
            zone: instance.zone.clone(),
            purchase: instance.machine.as_ref().map(|machine| machine.purchase),
            usd_per_hour: self.rate(instance).ok(),
            tasks: self.work_on(instance).count(),
            cpu_percent: used(|it| it.cpu),
            memory_percent: used(|it| it.memory_mib),
            why: self.why(instance, report),
            could_go: fate.map(|fate| *fate == Fate::Goes),
            held_by: self.holders(instance, fate),
        }
    }

    fn member(&self, instance: &Instance) -> Option<&Member> {
        self.view.groups.get(instance.group.as_ref()?)?.members.get(&instance.id)
    }

    fn why(&self, instance: &Instance, provider: Option<&ProviderReport>) -> String {
        let (member, work) = (self.member(instance), self.work(instance));
        let lifecycle = member.map_or("", |member| &member.lifecycle);
        let state = match self.view.host_of(&instance.id) {
            _ if member.is_some_and(Member::is_leaving) => format!("Its group is letting it go ({lifecycle})."),
            _ if instance.has_warning => "EC2 is about to take it back.".to_owned(),
            _ if lifecycle.starts_with("Warmed") => "It is in its group's warm pool.".to_owned(),
            None => {
                let age = instance.machine.as_ref().map(|it| self.view.read_at.max(it.launched) - it.launched);
                let age = age.map(|age| format!(", {age} after its launch")).unwrap_or_default();
                format!("It has not joined the cluster{age}.")
            }
            Some(host) if host.status == HostStatus::Draining => "It is draining, and takes no new task.".to_owned(),
            Some(host) if host.status != HostStatus::Active => "ECS has not made it active.".to_owned(),
            Some(host) if !host.is_connected => "Its agent is disconnected, so it takes no new task.".to_owned(),
            Some(_) => {
                return work.unwrap_or_else(|| format!("It has no work. {}", self.why_empty(instance, provider)));
            }
        };
        work.map_or_else(|| state.clone(), |work| format!("{state} {work}"))
    }

    fn work(&self, instance: &Instance) -> Option<String> {
        let mut counts = BTreeMap::<_, usize>::new();
        self.work_on(instance).for_each(|task| *counts.entry(task.service.as_ref()).or_default() += 1);
        let mut counts = Vec::from_iter(counts);
        counts.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
        let others: usize = counts.iter().skip(MOST_NAMED).map(|(_, count)| count).sum();
        let named = counts.iter().take(MOST_NAMED).map(|&(service, count)| match service {
            Some(service) => format!("{} of {service}", counted(count, "task")),
            None => counted(count, "standalone task"),
        });
        let parts: Vec<_> = named.chain((others > 0).then(|| counted(others, "other task"))).collect();
        (!parts.is_empty()).then(|| format!("It runs {}.", parts.join(", ")))
    }

    fn why_empty(&self, instance: &Instance, provider: Option<&ProviderReport>) -> String {
        let Some(provider) = provider else {
            return "It belongs to no capacity provider, so ECS never removes it.".to_owned();
        };
        let Some(group) = self.view.group_of(&provider.name).filter(|_| self.member(instance).is_some()) else {
            let is_managed = self.is_managed(&provider.name);
            return if is_managed { "ECS decides when it goes." } else { "It is not in its provider's group." }
                .to_owned();
        };
        match provider.metric {
            _ if group.desired <= group.min_size => format!("The group's minimum size is {}.", group.min_size),
            _ if self.scaling(&provider.name).is_none() => {
                format!("Managed scaling is off, and the group's desired capacity is {}.", group.desired)
            }
            None => "What ECS will do with it is unknown.".to_owned(),
            Some(_) if group.suspended.contains("AlarmNotification") => "The group's alarms are suspended.".to_owned(),
            Some(_) if provider.next.action == Step::ScaleIn => {
                "ECS scales in only once the metric has been low for 15 minutes.".to_owned()
            }
            Some(metric) if metric.waiting > 0 => "ECS does not scale in while tasks wait.".to_owned(),
            Some(metric) if metric.target < 100 => format!("The target of {} asks for spare instances.", metric.target),
            Some(_) => "The group is still changing to its desired capacity.".to_owned(),
        }
    }

    fn holders(&self, instance: &Instance, fate: Option<&Fate>) -> Vec<Holder> {
        let live = || self.work_on(instance).filter(|task| task.phase != Phase::Stopping);
        let seen = [
            (live().any(|task| task.service.is_none()), Hold::StandaloneTask),
            (live().any(|task| task.protected_until > self.view.read_at), Hold::ProtectedTask),
        ];
        let own = instance.machine.iter().map(|it| &it.tags).chain(self.view.host_of(&instance.id).map(|it| &it.tags));
        let is_exempt = own.chain(live().filter_map(|task| Some(&self.view.service_of(task)?.tags))).any(is_exempt);
        let mut all: Vec<_> = seen.into_iter().filter(|(holds, _)| *holds).map(|(_, by)| Kept::Held { by }).collect();
        if let Some(Fate::Stays(kept)) = fate.filter(|_| all.is_empty() && !is_exempt) {
            all.push(*kept);
        }
        let mut holders: Vec<_> = all.into_iter().filter_map(holder).collect();
        if fate == Some(&Fate::Receives) {
            holders.push(Holder { kind: "tasks", why: "It would take tasks of the instances that go.".to_owned() });
        }
        if is_exempt {
            holders.push(Holder { kind: "exempt", why: format!("It, or a service on it, has the tag {EXEMPT_TAG}.") });
        }
        if self.member(instance).is_some_and(|it| it.is_protected) && self.work_on(instance).next().is_none() {
            let why = "It is protected from scale-in though it has no work, so its group will pass it over.".to_owned();
            holders.push(Holder { kind: "scale_in_protection", why });
        }
        holders
    }
}

/// `None` for what is only a passing state.
fn holder(kept: Kept) -> Option<Holder> {
    let kind = match kept {
        Kept::Held { by: Hold::StandaloneTask } => {
            let why = "Nothing would restart a standalone task.".to_owned();
            return Some(Holder { kind: "standalone_task", why });
        }
        Kept::Held { by: Hold::ProtectedTask } => "protected_task",
        Kept::Held { by: Hold::Deployment } => "deployment",
        Kept::Held { by: Hold::BelowStrength } => "below_strength",
        Kept::Held { by: Hold::NoRoomToReplace } => "no_room_to_replace",
        Kept::Held { by: Hold::LastTask } => "last_task",
        Kept::AtMinimum => "at_minimum",
        Kept::Spare => "spare",
        Kept::WorthKeeping { .. } => {
            let why = "No way to move its tasks was found that is safe and worth the restarts.".to_owned();
            return Some(Holder { kind: "tasks", why });
        }
        _ => return None,
    };
    Some(Holder { kind, why: kept.to_string() })
}
