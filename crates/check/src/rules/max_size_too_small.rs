use plimsoll_cloud::ecs::Vacancy;
use plimsoll_model::counted;

use crate::pools::{Counts, Pool, Tenant};
use crate::{Context, Finding, Rule, Severity, spelling};

pub const RULE: Rule = Rule {
    name: "max-size-too-small",
    severity: Severity::Warning,
    summary: "The services, or a deployment of one, need more instances than the group may have.",
    documentation: "\
Managed scaling never passes a group's maximum size. Tasks that find no room wait and time out. A
deployment starts new tasks before it stops old ones, so a group that is full at its maximum cannot
deploy at all, unless the minimum healthy percent lets a task stop first.

Both are warnings. It is a note where a deployment has some room, and only goes in several rounds,
and where service auto scaling may ask for more tasks than fit. The rule counts the fewest instances
that could hold the tasks on the largest types, so a group that might do is left alone. The size
that it advises is enough for the smallest.

Raise the maximum size. It costs nothing until the instances are needed.

Source: [Cluster auto scaling](https://docs.aws.amazon.com/AmazonECS/latest/developerguide/cluster-auto-scaling.html).",
    find: Some(find),
};

fn find(context: &Context) -> Vec<Finding> {
    context.pools.iter().filter_map(|pool| inspect(context, pool)).collect()
}

/// How many tasks a service of `count` has at the height of a deployment, if it cannot stop any first.
fn surge(tenant: &Tenant, count: u32) -> u32 {
    let must_surge = tenant.service.filter(|service| {
        service.origin.is_certain("deployment_configuration") && service.minimum_healthy(count) >= count
    });
    must_surge.map_or(count, |service| service.maximum_tasks(count).clamp(count, count * 2))
}

fn inspect(context: &Context, pool: &Pool) -> Option<Finding> {
    let (group, (_, max)) = (pool.group?, pool.bounds(context)?);
    let at_height = |tenant: &Tenant, counts: Counts| surge(tenant, counts.most).max(surge(tenant, counts.desired));
    if pool.fewest(at_height) <= max {
        return None;
    }
    let (harm, is_blocking) = harm(pool, max)?;
    let message = format!("`{}` may have {}, and {harm}", group.id, counted(max, "instance"));
    let mut help = format!("set {} or more", spelling::setting(&group.origin, "max_size", pool.plenty(at_height)));
    if !pool.residents().all(|(tenant, _)| tenant.is_scaled) {
        help += ", and see that the group grows to it: managed scaling does not act for all of its services";
    }
    let finding = Finding::new(&RULE, group, "max_size", message, help);
    Some(if is_blocking { finding } else { finding.as_note() })
}

/// The worst that a maximum of `max` does, and whether that stops something from working.
fn harm(pool: &Pool, max: u32) -> Option<(String, bool)> {
    let demand = pool.demand(|_, counts| counts.desired, Vacancy::clone);
    let at_rest = demand.instances();
    if at_rest > max {
        let tasks = pool.residents().map(|(_, counts)| counts.desired).fold(0, u32::saturating_add);
        return Some((
            format!("its services need at least {at_rest} for {}: some never start", counted(tasks, "task")),
            true,
        ));
    }
    let needs = |deployed: &Tenant, counts: Counts, height: u32| {
        demand.with(deployed.usable().cloned(), counts.desired, height - counts.desired).instances()
    };
    let surging = || pool.residents().filter(|(it, counts)| !it.is_split && surge(it, counts.desired) > counts.desired);
    if let Some((tenant, _)) = surging().find(|(tenant, counts)| needs(tenant, *counts, counts.desired + 1) > max) {
        let id = tenant.id();
        return Some((
            format!(
                "then has no room for one more task of `{id}`, of which none may stop first: its deployments stick"
            ),
            true,
        ));
    }
    let at_most = pool.fewest(|_, counts| counts.most);
    if at_most > max {
        return Some((
            format!("its services need at least {at_most} once auto scaling has taken them to their maximum"),
            false,
        ));
    }
    let deployments =
        surging().map(|(tenant, counts)| (needs(tenant, counts, surge(tenant, counts.desired)), tenant.id()));
    let (needed, id) = deployments.max().filter(|(needed, _)| *needed > max)?;
    Some((
        format!("a deployment of `{id}` needs at least {needed} to start all its new tasks at once: it goes in rounds"),
        false,
    ))
}
