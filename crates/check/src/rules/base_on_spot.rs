use plimsoll_model::ecs::{CapacityOption, Strategy, StrategyItem};
use plimsoll_model::{Declared, Dialect};

use crate::purchase::{self, Purchase};
use crate::{Context, Finding, Rule, Severity, spelling};

pub const RULE: Rule = Rule {
    name: "base-on-spot",
    severity: Severity::Warning,
    summary: "A strategy's base is on a provider that has only Spot capacity.",
    documentation: "\
A base is the number of tasks that a provider gets before any other gets one. It is not a preference:
when Spot runs short, those tasks wait, and ECS does not send them to another provider.

Put the base on an On-Demand provider, and give Spot its share by weight. A strategy that has only
Spot providers may be meant for work that can wait, so there the finding is a note.

Source: [containers-roadmap 773](https://github.com/aws/containers-roadmap/issues/773).",
    find: Some(find),
};

const CAPACITY_OPTION: &str = "managed_instances_provider.instance_launch_template.capacity_option_type";

fn find(context: &Context) -> Vec<Finding> {
    let of_clusters = context.stack.clusters.iter().filter_map(|cluster| {
        inspect(context, cluster, "default_capacity_provider_strategy", &cluster.default_capacity_provider_strategy)
    });
    let of_services = context.stack.services.iter().filter_map(|service| {
        let own = &service.capacity_provider_strategy;
        // What AWS describes has the cluster's default copied into each service.
        let is_copy = matches!(service.origin.handling.dialect, Some(Dialect::TerraformState | Dialect::Api))
            && context.cluster(service).is_some_and(|cluster| cluster.default_capacity_provider_strategy == *own);
        inspect(context, service, "capacity_provider_strategy", own).filter(|_| !is_copy)
    });
    of_clusters.chain(of_services).collect()
}

fn inspect<T>(context: &Context, owner: &Declared<T>, field: &str, strategy: &Strategy) -> Option<Finding> {
    let (index, item) = strategy.iter().enumerate().find(|(_, item)| item.base > 0)?;
    let path = format!("{field}.{index}.base");
    if owner.origin.is_guessed(&path) || is_spot(context, item) != Some(true) {
        return None;
    }
    let tasks = if item.base == 1 { "the first task".to_owned() } else { format!("the first {} tasks", item.base) };
    let message = format!(
        "`{}` puts {tasks} on `{}`, which has only Spot: in a shortage, ECS does not fall back to another provider",
        owner.id,
        id(context, item)
    );
    let base = spelling::setting(&owner.origin, &path, item.base);
    let finding = |help: String| Finding::new(&RULE, owner, &path, message, help);
    Some(match strategy.iter().find(|other| is_spot(context, other) == Some(false)) {
        Some(other) => finding(format!("move {base} to `{}`", id(context, other))),
        None => finding(format!("if some tasks must keep running, put {base} on an On-Demand provider")).as_note(),
    })
}

fn id<'a>(context: &Context<'a>, item: &'a StrategyItem) -> &'a str {
    let name = item.capacity_provider.as_str();
    context.stack.provider(name).map_or(name, |provider| &provider.id)
}

fn is_spot(context: &Context, item: &StrategyItem) -> Option<bool> {
    let provider = match item.capacity_provider.as_str() {
        "FARGATE" => return Some(false),
        "FARGATE_SPOT" => return Some(true),
        name => context.stack.provider(name)?,
    };
    match &provider.managed_instances_provider {
        Some(managed) => (provider.origin.is_certain(CAPACITY_OPTION))
            .then_some(managed.instance_launch_template.capacity_option_type == CapacityOption::Spot),
        None => Some(purchase::of(context, context.backing(provider)?.group)? == Purchase::Spot),
    }
}
