//! The services of one of a stack's clusters, at their desired counts.

use std::collections::BTreeSet;
use std::sync::Arc;

use plimsoll_catalog::Catalog;
use plimsoll_cloud::{Cloud, Settings};
use plimsoll_input::trace::task_list::MAX_TASKS;
use plimsoll_model::ecs::{Cluster, ConstraintKind, Port, Protocol, Service};
use plimsoll_model::group::AgentSettings;
use plimsoll_model::stack::Stack;
use plimsoll_model::{Declared, Diagnostic, Errors};
use plimsoll_report::text::list;

use super::workload::{Source, Tasks, Workload, is_member};

pub fn services(stack: &Stack, catalog: &Catalog, wanted_cluster: Option<&str>) -> Result<Workload, Errors> {
    // What AWS would refuse is refused here by the same code, and what runs elsewhere is left out.
    let mut cloud = Cloud::new(Arc::new(catalog.clone()), Settings::default());
    let mut notes = [stack.notes.clone(), cloud.deploy(stack)?].concat();
    let mut all: Vec<_> =
        stack.services.iter().filter_map(|service| Some((service, tasks(&cloud, service)?))).collect();
    let busy = all.iter().filter(|(_, tasks)| tasks.count > 0).map(|(service, _)| service.cluster.as_str());
    let cluster = choose(stack, busy.collect(), wanted_cluster)?;
    all.retain(|(service, _)| service.cluster.as_str() == cluster);
    if all.iter().map(|(_, tasks)| u64::from(tasks.count)).sum::<u64>() > MAX_TASKS.into() {
        let error = Diagnostic::unusable(format!("the services have over {MAX_TASKS} tasks, the limit"));
        return Err(error.help("lower their desired counts").into());
    }
    notes.extend(all.iter().filter_map(|(service, tasks)| unheeded_constraint(service, tasks, catalog)));

    let (daemons, replicas): (Vec<_>, Vec<_>) = all.into_iter().partition(|(service, _)| service.is_daemon());
    let names = replicas.iter().map(|(service, _)| (service.service_name.to_string(), service.origin.position.clone()));
    let source = Source::Services(names.collect());
    let mut workload = Workload {
        tasks: replicas.into_iter().map(|(_, tasks)| tasks).collect(),
        daemons: daemons.into_iter().map(|(_, tasks)| tasks).collect(),
        has_trunking: stack.eni_trunking,
        notes,
        ..Workload::new(source)
    };
    set_up_like_its_groups(&mut workload, &cloud, cluster);
    Ok(workload)
}

/// `None` for a service that does not run on the cluster's instances.
fn tasks(cloud: &Cloud, service: &Service) -> Option<Tasks> {
    let created = cloud.service(cloud.service_id(&service.cluster, &service.service_name)?)?;
    let definition = cloud.definition(cloud.profile(created.profile)?.definition)?;
    let constraints = || service.placement_constraints.iter().chain(&definition.spec.placement_constraints);
    let default_strategy = &cloud.cluster(created.cluster)?.spec.default_capacity_provider_strategy;
    (!service.is_fargate(default_strategy)).then(|| Tasks {
        shape: definition.shape.clone(),
        count: created.desired,
        is_distinct: constraints().any(|constraint| constraint.kind == ConstraintKind::DistinctInstance),
        member_of: constraints().filter_map(|constraint| constraint.query().ok()?).collect(),
    })
}

/// Clusters share no instances, so one is packed at a time. `busy` are those that have tasks.
fn choose<'a>(stack: &Stack, busy: BTreeSet<&'a str>, wanted: Option<&str>) -> Result<&'a str, Diagnostic> {
    let is_wanted = |name: &str| {
        wanted.is_none_or(|wanted| wanted == name || stack.cluster(name).is_some_and(|cluster| cluster.id == wanted))
    };
    let names = list(&busy.iter().map(|name| format!("`{name}`")).collect::<Vec<_>>());
    let (message, help) = match (&Vec::from_iter(busy.iter().filter(|name| is_wanted(name)))[..], wanted) {
        ([only], _) => return Ok(**only),
        _ if busy.is_empty() => (
            "the stack has no service with tasks to place on instances".to_owned(),
            "add the templates that declare the services, or list the tasks in a CSV file".to_owned(),
        ),
        (_, Some(wanted)) => {
            (format!("the stack has no tasks in a cluster `{wanted}`"), format!("it has some in {names}"))
        }
        (_, None) => (format!("the stack has tasks in the clusters {names}"), "choose one with `--cluster`".to_owned()),
    };
    Err(Diagnostic::unusable(message).help(help))
}

fn unheeded_constraint(service: &Declared<Service>, tasks: &Tasks, catalog: &Catalog) -> Option<Diagnostic> {
    let is_open = |query| catalog.types().iter().any(|instance_type| is_member(query, instance_type).is_none());
    tasks.member_of.iter().any(is_open).then(|| {
        let message = format!("`{}` has a memberOf constraint on more than the instance type", service.id);
        let help = "every instance is taken to meet that part of it, so the fleet may be too small";
        Diagnostic::warning(message).help(help).at(service.origin.locate("placement_constraints"))
    })
}

/// Takes the image and the agent's reservations from the cluster's groups; where they differ, the larger reservation.
fn set_up_like_its_groups(workload: &mut Workload, cloud: &Cloud, cluster: &str) {
    let joins =
        |agent: &AgentSettings| agent.cluster.as_ref().map_or(Cluster::DEFAULT_NAME, |name| name.as_str()) == cluster;
    let templates = || cloud.groups().map(|(id, _)| cloud.group_template(id)).filter(|template| joins(&template.agent));
    for agent in templates().map(|template| &template.agent) {
        workload.overhead.memory_mib = workload.overhead.memory_mib.max(agent.reserved_memory_mib);
        for (numbers, protocol) in
            [(agent.reserved_tcp_ports(), Protocol::Tcp), (&agent.reserved_udp_ports, Protocol::Udp)]
        {
            workload.reserved_ports.extend(numbers.iter().map(|&number| Port { number, protocol }));
        }
    }
    let types = cloud
        .groups()
        .filter(|&(id, _)| joins(&cloud.group_template(id).agent))
        .flat_map(|(id, _)| cloud.group_types(id));
    let images: BTreeSet<_> = types.filter_map(|name| Some(cloud.catalog().get(name.as_str())?.architecture)).collect();
    workload.image = images.first().copied().filter(|_| images.len() == 1);
}
