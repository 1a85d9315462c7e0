use plimsoll_catalog::InstanceType;
use plimsoll_cloud::ecs::{Lack, Misfit, Vacancy};
use plimsoll_model::Resources;

use crate::pools::{Pool, Tenant, once_each};
use crate::{Context, Finding, Rule, Severity};

pub const RULE: Rule = Rule {
    name: "task-fits-no-instance",
    severity: Severity::Warning,
    summary: "A task needs more than any instance that can be launched for it has.",
    documentation: "\
An instance offers tasks less memory than its type's name says: the system and `ECS_RESERVED_MEMORY`
take their part, and daemon services theirs. An m5.large has 8192 MiB and registers 7680, so a task
of 8192 MiB never starts on it. The same goes for too much CPU, a GPU that is not there, and a host
port that the agent or a daemon holds. A task definition without a service is judged against the
stack's cluster, unless it can run on Fargate.

Where the type's registered memory is an assumption and a real instance may have enough, the finding
is a note.

Make the task smaller, or allow a larger type.

Source: [Reserving ECS container instance memory](https://docs.aws.amazon.com/AmazonECS/latest/developerguide/memory-management.html).",
    find: Some(find),
};

fn find(context: &Context) -> Vec<Finding> {
    once_each(context, |tenant| &tenant.definition.id, inspect)
}

fn inspect(context: &Context, pool: &Pool, tenant: &Tenant) -> Option<Finding> {
    let is_short = |it: &Vacancy| it.lack.is_some_and(|lack| lack <= Lack::Ports);
    if !tenant.vacancies.iter().all(is_short) {
        return None;
    }
    let may_fit = |it: &Vacancy| it.lack == Some(Lack::Memory) && tenant.may_fit(it, it.room, context.catalog);
    let closeness = |it: &&Vacancy| (may_fit(it), it.lack != Some(Lack::Gpu), it.lack, it.room.memory_mib, it.room.cpu);
    let nearest = tenant.vacancies.iter().max_by_key(closeness)?;
    let (lack, room) = (nearest.lack?, nearest.room);
    let (path, smaller) = match lack {
        Lack::Cpu => tenant.lowered(lack, room.cpu),
        Lack::Memory => tenant.lowered(lack, room.memory_mib),
        _ => (container_field(tenant, lack), None),
    };
    let larger = larger_type(context, nearest).map(|kind| format!(", such as {}", kind.name)).unwrap_or_default();
    let help = match smaller {
        _ if lack == Lack::Ports => "use another host port, or a dynamic one".to_owned(),
        Some(setting) => format!("set {setting} or less, or let `{}` launch a larger type{larger}", pool.id),
        None => format!("let `{}` launch a type that holds it{larger}", pool.id),
    };
    let nearest_room = Some((nearest.instance_type.clone(), room));
    let misfit = Misfit { lack, size: nearest.size, nearest: nearest_room, daemons: nearest.registered - room };
    let (verdict, doubt) = match may_fit(nearest) {
        true => ("may never start", ", by an assumption that a real instance can exceed"),
        false => ("can never start", ""),
    };
    let message = format!("a task of `{}` {verdict} on `{}`: {misfit}{doubt}", tenant.id(), pool.id);
    let finding = Finding::new(&RULE, tenant.definition, &path, message, help);
    Some(if may_fit(nearest) { finding.as_note() } else { finding })
}

/// Where a container asks for a GPU or a port.
fn container_field(tenant: &Tenant, lack: Lack) -> String {
    let mut containers = tenant.definition.container_definitions.iter();
    let (index, field) = match lack {
        Lack::Gpu => (containers.position(|it| !it.resource_requirements.is_empty()), "resource_requirements"),
        Lack::Ports => (containers.position(|it| !it.port_mappings.is_empty()), "port_mappings"),
        _ => return "network_mode".to_owned(),
    };
    format!("container_definitions.{}.{field}", index.unwrap_or(0))
}

/// The cheapest type of the same family that would hold the task.
fn larger_type<'a>(context: &Context<'a>, vacancy: &Vacancy) -> Option<&'a InstanceType> {
    let own = context.catalog.get(vacancy.instance_type.as_str())?;
    let needs = vacancy.size + Resources { interfaces: 0, ..context.room(own) - vacancy.room };
    let holding =
        context.catalog.types().iter().filter(|it| it.family() == own.family() && needs.fits_in(context.room(it)));
    holding.filter(|kind| kind.on_demand.is_some()).min_by_key(|kind| kind.on_demand_rate())
}
