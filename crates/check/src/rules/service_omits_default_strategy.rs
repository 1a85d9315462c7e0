use plimsoll_model::Declared;
use plimsoll_model::ecs::Service;

use crate::{Context, Finding, Rule, Severity, drift};

pub const RULE: Rule = Rule {
    name: "service-omits-default-strategy",
    severity: Severity::Warning,
    summary: "A Terraform service relies on its cluster's default strategy.",
    documentation: "\
ECS copies the cluster's default strategy into a service that has none, and Terraform takes the copy
for a change to undo. Older versions of the AWS provider replace the service at every apply. Newer
ones fail to plan unless `force_new_deployment` is set.

Repeat the strategy in the service. `ignore_changes = [capacity_provider_strategy]` also works. A
plan does not show that, so there the finding is a note.

Sources: [terraform-provider-aws 22823](https://github.com/hashicorp/terraform-provider-aws/issues/22823),
[44776](https://github.com/hashicorp/terraform-provider-aws/issues/44776).",
    find: Some(find),
};

const STRATEGY: &str = "capacity_provider_strategy";

fn find(context: &Context) -> Vec<Finding> {
    context.stack.services.iter().filter_map(|service| inspect(context, service)).collect()
}

fn inspect<'a>(context: &Context<'a>, service: &'a Declared<Service>) -> Option<Finding> {
    if service.is_daemon() || !service.capacity_provider_strategy.is_empty() || service.task_definition.is_empty() {
        return None;
    }
    let blocks = context.strategy(service)?.iter().map(|item| {
        let provider = context.stack.provider(item.capacity_provider.as_str()).filter(|p| p.origin.position.is_some());
        let name = provider.map_or(item.capacity_provider.as_str(), |provider| &provider.id);
        let base = if item.base > 0 { format!("`base = {}` and ", item.base) } else { String::new() };
        format!("for `{name}` with {base}`weight = {}`", item.weight)
    });
    let help = format!("add a `{STRATEGY}` block {}", blocks.collect::<Vec<_>>().join(", and one "));
    let message = format!(
        "ECS copies the cluster's default strategy into `{}`, so each later apply replaces the service or fails to plan",
        service.id
    );
    drift::unless_ignored(&service.origin, STRATEGY, Finding::new(&RULE, service, "", message, help))
}
