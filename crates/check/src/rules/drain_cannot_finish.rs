use plimsoll_model::ecs::{CapacityProvider, LaunchType, Service};
use plimsoll_model::{Declared, counted};

use crate::{Context, Finding, Rule, Severity, spelling};

pub const RULE: Rule = Rule {
    name: "drain-cannot-finish",
    severity: Severity::Warning,
    summary: "A service's deployment bounds allow neither a start nor a stop, so its tasks cannot be replaced.",
    documentation: "\
To replace a task, ECS must start a new one within the maximum percent, or stop an old one within
the minimum healthy percent. The maximum is rounded down and the minimum up, so one task at 50% and
150% allows neither. Deployments then stick. A draining instance keeps its task: managed draining
holds it, and bills for it, for 48 hours, and Managed Instances for up to 7 days. Then the task is
killed.

The rule tests the desired count, and the minimum of service auto scaling.

Raise the maximum percent to 200, or lower the minimum until one task may stop.

Source: [containers-roadmap 1859](https://github.com/aws/containers-roadmap/issues/1859).",
    find: Some(find),
};

const MINIMUM: &str = "deployment_configuration.minimum_healthy_percent";
const MAXIMUM: &str = "deployment_configuration.maximum_percent";

fn find(context: &Context) -> Vec<Finding> {
    context.stack.services.iter().filter_map(|service| inspect(context, service)).collect()
}

fn inspect<'a>(context: &Context<'a>, service: &'a Declared<Service>) -> Option<Finding> {
    let origin = &service.origin;
    let is_on_instances = !service.is_fargate(&context.cluster(service)?.default_capacity_provider_strategy)
        && service.launch_type != Some(LaunchType::External);
    // A maximum below 100 is refused, which is the finding then.
    if !is_on_instances || !origin.is_certain(MINIMUM) || !origin.is_certain(MAXIMUM) || service.maximum_percent() < 100
    {
        return None;
    }
    let counts = context.counts(service)?;
    let is_stuck =
        |&count: &u32| count > 0 && service.minimum_healthy(count) == count && service.maximum_tasks(count) == count;
    let count = [counts.desired, counts.least.max(1).min(counts.most)].into_iter().find(is_stuck)?;
    let providers = context.providers(service).unwrap_or_default();
    let drains =
        |it: &&Declared<CapacityProvider>| it.auto_scaling_group_provider.as_ref().is_some_and(|it| it.drains());
    let held = if providers.iter().any(drains) {
        "is held for 48 hours"
    } else if context.stack.runs_on_managed(service) {
        "is held for up to 7 days"
    } else {
        "never empties"
    };
    let message = format!(
        "at {}, `{}` can neither stop one ({}% must stay healthy) nor start one ({}% may run): a draining instance {held}, and deployments stick",
        counted(count, "task"),
        service.id,
        service.minimum_healthy_percent(),
        service.maximum_percent(),
    );
    let smallest = counts.least.clamp(1, count);
    let help = format!(
        "set {} to start a task first, or {} to stop one first",
        spelling::setting(origin, MAXIMUM, 200),
        spelling::setting(origin, MINIMUM, (smallest - 1) * 100 / smallest),
    );
    Some(Finding::new(&RULE, service, MAXIMUM, message, help))
}
