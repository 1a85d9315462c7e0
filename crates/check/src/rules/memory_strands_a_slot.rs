use plimsoll_cloud::ecs::{Lack, Vacancy};
use plimsoll_model::{Resources, counted};

use crate::pools::{Pool, Tenant, once_each};
use crate::{Context, Finding, Rule, Severity};

pub const RULE: Rule = Rule {
    name: "memory-strands-a-slot",
    severity: Severity::Warning,
    summary: "A task's memory divides an instance's nominal size, so the last task misses by a little.",
    documentation: "\
An instance registers less memory than its type's name says. A t3.small has 2048 MiB and registers
1901, so it holds three tasks of 512 MiB and not four. At 475 MiB it holds four.

The rule speaks where every type of the provider loses a tenth of its tasks or more, and a cut of at
most 15% wins them back. It is a warning where the loss is a fifth or more and the service fills an
instance, and otherwise a note. The cost is that of the instances that the desired count then no
longer needs, and is given for a service that has a group to itself.

Lower the memory to the figure given, if the application can do with it.

Source: [Reserving ECS container instance memory](https://docs.aws.amazon.com/AmazonECS/latest/developerguide/memory-management.html).",
    find: Some(find),
};

/// Less than this share of its memory is another task, and no longer a matter of rounding.
const LEAST_KEPT_PERCENT: u64 = 85;

struct Stranded<'v> {
    vacancy: &'v Vacancy,
    /// The tasks that the nominal size would hold.
    hoped: u32,
    /// The memory at which that many fit.
    memory_mib: u32,
}

fn find(context: &Context) -> Vec<Finding> {
    once_each(context, |tenant| &tenant.definition.id, inspect)
}

fn inspect(context: &Context, pool: &Pool, tenant: &Tenant) -> Option<Finding> {
    let template = pool.group.map(|group| context.template(group));
    let knows_room = template.is_none_or(|it| it.is_some_and(|it| it.origin.is_certain("agent.reserved_memory_mib")));
    if !knows_room || tenant.is_daemon() || tenant.counts.is_some_and(|counts| counts.most < 2) {
        return None;
    }
    let all: Vec<_> = tenant.usable().map(|vacancy| stranded(context, vacancy)).collect::<Option<_>>()?;
    let Stranded { vacancy, hoped, memory_mib } = all.into_iter().min_by_key(|it| it.memory_mib)?;
    let (path, setting) = tenant.lowered(Lack::Memory, memory_mib);
    let slots = vacancy.slots();
    let message = format!(
        "{} holds {} of `{}`, not {hoped}: each reserves {} MiB, and it has {} for them",
        vacancy.instance_type,
        counted(slots, "task"),
        tenant.id(),
        tenant.size.memory_mib,
        vacancy.room.memory_mib,
    );
    let finding = Finding::new(&RULE, tenant.definition, &path, message, format!("set {}, and {hoped} fit", setting?));
    let smaller = |it: &Vacancy| Vacancy { size: Resources { memory_mib, ..it.size }, ..it.clone() };
    let finding = pool.with_saving(context, finding, smaller);
    let hurts = (hoped - slots) * 5 >= hoped && tenant.counts.is_some_and(|counts| counts.most > slots);
    Some(if hurts { finding } else { finding.as_note() })
}

fn stranded<'v>(context: &Context, vacancy: &'v Vacancy) -> Option<Stranded<'v>> {
    let (nominal, each) = (context.catalog.get(vacancy.instance_type.as_str())?.memory_mib, vacancy.size.memory_mib);
    if nominal.checked_rem(each)? != 0 {
        return None;
    }
    let hoped = Vacancy { room: Resources { memory_mib: nominal, ..vacancy.room }, ..vacancy.clone() }.slots();
    let memory_mib = vacancy.room.memory_mib.checked_div(hoped)?;
    let is_near = u64::from(memory_mib) * 100 >= u64::from(each) * LEAST_KEPT_PERCENT;
    (is_near && hoped.saturating_sub(vacancy.slots()) * 10 >= hoped).then_some(Stranded { vacancy, hoped, memory_mib })
}
