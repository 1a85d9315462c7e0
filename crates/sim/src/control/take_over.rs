//! Putting a stack's providers under a controller, or saying why it would refuse them.

use plimsoll_cloud::Cloud;
use plimsoll_cloud::autoscaling::GroupId;
use plimsoll_cloud::ecs::ProviderId;
use plimsoll_model::group::Process;
use plimsoll_model::scenario::Scenario;
use plimsoll_model::{Diagnostic, Errors, Level, Time};
use plimsoll_planner::Mode;

use super::offers::Shelf;
use super::{Brain, Control, Hands, Hindrances, Mirror, Station, TICK};
use crate::Policy;
use crate::policy::inapplicable;

impl Control {
    /// Takes over every Auto Scaling group provider that serves a cluster. Managed Instances providers are left to AWS.
    pub fn take_over(
        cloud: &mut Cloud,
        scenario: &Scenario,
        policy: Policy,
        notes: &mut Vec<Diagnostic>,
    ) -> Result<Self, Errors> {
        let Some((brain, mode)) = Brain::of(policy, scenario) else { return Ok(Self::default()) };
        let invalid = scenario.planner.validate().into_iter().map(|v| v.within("plimsoll").located(&scenario.origin));
        let invalid: Vec<_> = invalid.map(|error| Diagnostic { level: Level::Unusable, ..error }).collect();
        if !invalid.is_empty() {
            return Err(Errors(invalid));
        }
        let attached = cloud.providers().filter(|(_, provider)| !provider.clusters.is_empty());
        let providers: Vec<_> = attached.filter_map(|(id, it)| Some((id, it.group?, it.spec.name.clone()))).collect();
        if providers.is_empty() {
            return Err(cannot_apply(policy, "the stack has no Auto Scaling group capacity provider"));
        }
        let mut stations = Vec::new();
        for (provider, group, name) in providers {
            let refuse = |problem: &str| cannot_apply(policy, &format!("the provider `{name}` {problem}"));
            if let Some(problem) = refusal(cloud, scenario, provider, group) {
                return Err(refuse(problem));
            }
            let hands = Hands::new(cloud, group);
            let chooses = mode == Mode::Own && hands.can_steer();
            if mode == Mode::Own && !chooses && !scenario.types.is_empty() {
                let is_spot = cloud.group_template(group).is_spot();
                let uses = if is_spot { "a launch template that asks for Spot" } else { "a launch configuration" };
                let note = format!("The group of `{name}` uses {uses}, so {policy} can buy only its own type.");
                notes.push(Diagnostic::note(note));
            }
            let shelf = Shelf::new(cloud, provider, group, if chooses { &scenario.types } else { &[] })?;
            let mirror =
                Mirror::new(cloud, provider, group, shelf.ok_or_else(|| refuse("has instances that join no cluster"))?);
            let mirror =
                mirror.ok_or_else(|| refuse("can launch none of the allowed types with its image and in its zones"))?;
            let processes = [Process::AzRebalance, Process::AlarmNotification];
            let suspended = cloud.suspend_processes(group, &processes[..if mode == Mode::Own { 2 } else { 1 }]);
            suspended.map_err(|error| refuse(&format!("cannot have its processes suspended: {error}")))?;
            // The first tick is after the group has launched the instances that the stack starts with.
            stations.push(Station { name, brain: brain.clone(), mirror, hands, next_plan: Some(Time::ZERO + TICK) });
        }
        Ok(Self { stations })
    }
}

fn refusal(cloud: &Cloud, scenario: &Scenario, provider: ProviderId, group: GroupId) -> Option<&'static str> {
    let spec = &cloud.group(group)?.spec;
    let is_scheduled =
        scenario.stack.scheduled_actions.iter().any(|it| it.auto_scaling_group_name == spec.auto_scaling_group_name);
    let hindrances = Hindrances {
        scaling_is_off: cloud.provider(provider)?.scaling().is_none(),
        weights: spec.is_weighted(),
        warm_pool: spec.warm_pool.is_some(),
        scheduled_actions: is_scheduled,
        ..Hindrances::default()
    };
    hindrances.refusal()
}

fn cannot_apply(policy: Policy, reason: &str) -> Errors {
    inapplicable(reason).help(format!("the policy `{policy}` cannot apply; leave it out of --policy")).into()
}
