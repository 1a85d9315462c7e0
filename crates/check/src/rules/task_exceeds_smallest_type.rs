use plimsoll_cloud::ecs::Vacancy;
use plimsoll_model::group::Override;
use plimsoll_model::{CPU_UNITS_PER_VCPU, Resources, counted};

use crate::pools::{OVERRIDES, Pool, Tenant};
use crate::{Context, Finding, Rule, Severity, spelling};

pub const RULE: Rule = Rule {
    name: "task-exceeds-smallest-type",
    severity: Severity::Warning,
    summary: "A task fits some of a group's types but not all, so managed scaling never scales out for it.",
    documentation: "\
Managed scaling leaves out of its metric every waiting task that the group's smallest type would not
hold, even if another type of the group would. The task stays in `PROVISIONING` until it times out,
and nothing is launched. Smallest goes by each of CPU, memory and GPUs on its own.

Where the type's registered memory is an assumption and a real instance may have enough, the finding
is a note.

Remove the small types, or give the large tasks a group and a provider of their own.

Source: [Managed scaling behavior](https://docs.aws.amazon.com/AmazonECS/latest/developerguide/managed-scaling-behavior.html).",
    find: Some(find),
};

const LISTED_TYPES: usize = 4;

fn find(context: &Context) -> Vec<Finding> {
    context.pools.iter().filter_map(|pool| inspect(context, pool)).collect()
}

fn too_small<'t>(tenant: &'t Tenant) -> impl Iterator<Item = &'t Vacancy> {
    tenant.vacancies.iter().filter(|vacancy| !tenant.size.fits_in(vacancy.registered))
}

fn inspect(context: &Context, pool: &Pool) -> Option<Finding> {
    let group = pool.group?;
    let stalled = pool.tenants.iter().filter(|it| it.is_scaled && it.fits() && too_small(it).next().is_some());
    let stalled: Vec<_> = stalled.collect();
    let pairs = || stalled.iter().flat_map(|&tenant| too_small(tenant).map(move |vacancy| (tenant, vacancy)));
    let is_sure = |tenant: &Tenant, it: &Vacancy| !tenant.may_fit(it, it.registered, context.catalog);
    let (tenant, smallest) = pairs().min_by_key(|(tenant, it)| (!is_sure(tenant, it), it.registered.memory_mib))?;
    let others = match stalled.len() as u32 - 1 {
        0 => String::new(),
        more => format!(" or for {}", counted(more, "other workload")),
    };
    let message = format!(
        "managed scaling {} scale `{}` out for `{}`{others}: a task needs {}, and {} registers {}",
        if is_sure(tenant, smallest) { "will not" } else { "may not" },
        group.id,
        tenant.id(),
        tenant.size,
        smallest.instance_type,
        smallest.registered,
    );
    let mut names = Vec::from_iter(pairs().map(|(_, vacancy)| vacancy.instance_type.as_str()));
    names.sort_unstable();
    names.dedup();
    let apart = "or give the large tasks a provider of their own";
    let position = |has: &dyn Fn(&Override) -> bool| group.overrides().iter().position(has);
    let finding = if let Some(index) = position(&|it| it.instance_type.as_ref() == Some(&smallest.instance_type)) {
        let help = format!("remove {} from `{}`, {apart}", listed(&names), spelling::key(&group.origin, OVERRIDES));
        Finding::new(&RULE, group, &format!("{OVERRIDES}.{index}.instance_type"), message, help)
    } else {
        let needs = stalled.iter().map(|tenant| tenant.size).fold(Resources::ZERO, Resources::greatest);
        let help = |origin, path: &str| {
            let raised = minimums(context, pairs().map(|(_, vacancy)| vacancy), needs);
            let raised = raised
                .map(|(field, least)| format!("`{}` to {least}", spelling::key(origin, &format!("{path}.{field}"))));
            format!("raise the minimum of {}, {apart}", Vec::from_iter(raised).join(" and of "))
        };
        match position(&|it| it.instance_requirements.is_some()) {
            Some(index) => {
                let path = format!("{OVERRIDES}.{index}.instance_requirements");
                Finding::new(&RULE, group, &path, message, help(&group.origin, &path))
            }
            None => {
                let (template, path) = (context.template(group)?, "instance_requirements");
                Finding::new(&RULE, template, path, message, help(&template.origin, path))
            }
        }
    };
    Some(if is_sure(tenant, smallest) { finding } else { finding.as_note() })
}

/// The requirements that would keep the `small` types out, each with its new minimum.
fn minimums<'v>(
    context: &Context,
    small: impl Iterator<Item = &'v Vacancy>,
    needs: Resources,
) -> impl Iterator<Item = (&'static str, u32)> {
    let (mut vcpus, mut memory, mut gpus) = (None, None, None);
    for Vacancy { instance_type, registered, .. } in small {
        if needs.cpu > registered.cpu {
            vcpus = Some(needs.cpu.div_ceil(CPU_UNITS_PER_VCPU));
        }
        if needs.memory_mib > registered.memory_mib {
            memory = memory.max(context.catalog.get(instance_type.as_str()).map(|kind| kind.memory_mib + 1));
        }
        if needs.gpu > registered.gpu {
            gpus = Some(needs.gpu);
        }
    }
    let fields = [("vcpu_count", vcpus), ("memory_mib", memory), ("accelerator_count", gpus)];
    fields.into_iter().filter_map(|(field, least)| Some((field, least?)))
}

fn listed(names: &[&str]) -> String {
    match names.split_at_checked(LISTED_TYPES) {
        Some((first, rest)) if !rest.is_empty() => format!("{} and {} more", first.join(", "), rest.len()),
        _ => names.join(", "),
    }
}
