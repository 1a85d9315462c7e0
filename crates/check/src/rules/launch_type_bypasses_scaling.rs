use plimsoll_model::Declared;
use plimsoll_model::ecs::{Cluster, LaunchType, Service};
use plimsoll_model::group::Group;

use crate::{Context, Finding, Rule, Severity, spelling};

pub const RULE: Rule = Rule {
    name: "launch-type-bypasses-scaling",
    severity: Severity::Warning,
    summary: "A service has the EC2 launch type, so managed scaling does not see what it needs.",
    documentation: "\
Managed scaling adds instances only for tasks that wait on a capacity provider. A task with the EC2
launch type never waits: it uses room that happens to be free, or fails to be placed. A service also
gets that launch type if it has no strategy and its cluster has no default. The CDK writes it for
every `Ec2Service` without `capacityProviderStrategies`.

Replace the launch type with a strategy that names the provider. Daemons are exempt, as they cannot
have one. Where the cluster also has a group that is sized in another way, the finding is a note.

Sources: [containers-roadmap 675](https://github.com/aws/containers-roadmap/issues/675),
[aws-cdk 30171](https://github.com/aws/aws-cdk/issues/30171).",
    find: Some(find),
};

const STRATEGY: &str = "capacity_provider_strategy";

fn find(context: &Context) -> Vec<Finding> {
    context.stack.services.iter().filter_map(|service| inspect(context, service)).collect()
}

fn inspect(context: &Context, service: &Declared<Service>) -> Option<Finding> {
    let (cluster, origin) = (context.cluster(service)?, &service.origin);
    if service.is_daemon() || !origin.is_certain("scheduling_strategy") || !has_ec2_launch_type(service, cluster) {
        return None;
    }
    let scaled: Vec<_> = context.backed().filter(|b| b.is_scaled() && context.attaches(cluster, b.provider)).collect();
    let provider = scaled.iter().find(|backed| !backed.has_fixed_size())?.provider;

    let (key, strategy) = (spelling::key(origin, "launch_type"), spelling::key(origin, STRATEGY));
    let (cause, change) = match service.launch_type {
        Some(_) => ("has the EC2 launch type", format!("replace `{key}` with")),
        None => ("has no strategy, and its cluster no default", "add".to_owned()),
    };
    let message = format!(
        "`{}` {cause}, so `{}` never adds an instance for it: tasks that find no room do not start",
        service.id, provider.id
    );
    let weight = spelling::setting(origin, &format!("{STRATEGY}.0.weight"), 1);
    let help = format!("{change} a `{strategy}` that names `{}`, with {weight}", provider.id);
    let finding = Finding::new(&RULE, service, "launch_type", message, help);

    let is_sized_otherwise = |group: &Declared<Group>| {
        let name = &group.auto_scaling_group_name;
        context.template(group).is_some_and(|template| template.agent.cluster.as_ref() == Some(&cluster.cluster_name))
            && (scaled.iter().all(|backed| backed.group.auto_scaling_group_name != *name)
                || context.stack.group_policies.iter().any(|policy| policy.auto_scaling_group_name == *name))
    };
    Some(if context.stack.groups.iter().any(is_sized_otherwise) { finding.as_note() } else { finding })
}

fn has_ec2_launch_type(service: &Declared<Service>, cluster: &Declared<Cluster>) -> bool {
    // A service without a task definition leaves the choice to its task sets.
    let by_default = || {
        !service.task_definition.is_empty()
            && cluster.default_capacity_provider_strategy.is_empty()
            && !cluster.origin.is_guessed("default_capacity_provider_strategy")
    };
    service.capacity_provider_strategy.is_empty()
        && ["launch_type", STRATEGY].iter().all(|path| service.origin.is_certain(path))
        && service.launch_type.map_or_else(by_default, |launch_type| launch_type == LaunchType::Ec2)
}
