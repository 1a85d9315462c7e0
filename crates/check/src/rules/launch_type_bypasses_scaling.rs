use std::collections::BTreeSet;

use plimsoll_model::Declared;
use plimsoll_model::ecs::{CapacityProvider, Cluster, LaunchType, Service};
use plimsoll_model::group::LaunchTemplate;

use crate::context::Backed;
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
    let scaled: Vec<_> = context.backed().filter(Backed::is_scaled).collect();
    let mut findings = Vec::new();
    for cluster in &context.stack.clusters {
        let own: Vec<_> = scaled.iter().filter(|backed| context.attaches(cluster, backed.provider)).collect();
        let Some(relied_on) = own.iter().find(|backed| !backed.has_fixed_size()) else { continue };
        let is_only_source = !has_group_sized_otherwise(context, cluster, &own);
        let bypassing = context.stack.services.iter().filter(|service| bypasses(service, cluster));
        let found = bypassing.map(|service| finding(service, relied_on.provider));
        findings.extend(found.map(|finding| if is_only_source { finding } else { finding.as_note() }));
    }
    findings
}

fn finding(service: &Declared<Service>, provider: &Declared<CapacityProvider>) -> Finding {
    let origin = &service.origin;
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
    Finding::new(&RULE, service, "launch_type", message, help)
}

fn has_group_sized_otherwise(context: &Context, cluster: &Cluster, scaled: &[&Backed]) -> bool {
    let joins = |template: &&Declared<LaunchTemplate>| template.agent.cluster.as_ref() == Some(&cluster.cluster_name);
    let templates = context.stack.launch_templates.iter().filter(joins);
    let templates: BTreeSet<_> = templates.map(|template| &template.launch_template_name).collect();
    let groups =
        context.stack.groups.iter().filter(|group| group.template_name().is_some_and(|t| templates.contains(t)));
    groups.map(|group| &group.auto_scaling_group_name).any(|name| {
        scaled.iter().all(|backed| backed.group.auto_scaling_group_name != *name)
            || context.stack.group_policies.iter().any(|policy| policy.auto_scaling_group_name == *name)
    })
}

fn bypasses(service: &Declared<Service>, cluster: &Declared<Cluster>) -> bool {
    // A service without a task definition leaves the choice to its task sets.
    let by_default = || {
        !service.task_definition.is_empty()
            && cluster.default_capacity_provider_strategy.is_empty()
            && !cluster.origin.is_guessed("default_capacity_provider_strategy")
    };
    service.cluster == cluster.cluster_name
        && !service.is_daemon()
        && service.capacity_provider_strategy.is_empty()
        && ["launch_type", "scheduling_strategy", STRATEGY].iter().all(|path| service.origin.is_certain(path))
        && service.launch_type.map_or_else(by_default, |launch_type| launch_type == LaunchType::Ec2)
}
