use plimsoll_cloud::ecs::Metric;
use plimsoll_model::counted;

use crate::pools::{Pool, TARGET};
use crate::{Context, Finding, Rule, Severity, spelling};

pub const RULE: Rule = Rule {
    name: "target-keeps-idle-instances",
    severity: Severity::Warning,
    summary: "A target below 100 keeps whole instances empty, and the group never rests at zero.",
    documentation: "\
`TargetCapacity` is not a utilisation. It is the share of instances that have any task at all, so a
target of 90 keeps at least one instance empty, however full or empty the others are. An empty group
reports 100, which is above such a target: it launches instances, removes them 15 minutes later, and
starts again.

Spare instances let tasks start at once, which can be worth their price, so the finding is a note.
It is a warning where the spares are at least as many as the instances in use, or where nothing in
the stack keeps the group from falling empty. The cost is that of the spares beside the fewest
instances that hold the stack's services, or beside one instance if it has none.

Set the target to 100.

Source: [containers-roadmap 653](https://github.com/aws/containers-roadmap/issues/653).",
    find: Some(find),
};

fn find(context: &Context) -> Vec<Finding> {
    context.pools.iter().filter_map(|pool| inspect(context, pool)).collect()
}

fn inspect(context: &Context, pool: &Pool) -> Option<Finding> {
    let (provider, target) = (pool.provider?, pool.target().filter(|target| (1..100).contains(target))?);
    let group = pool.group.filter(|group| !group.is_weighted())?;
    let bounds = pool.bounds(context);
    let (min, max) = bounds.unwrap_or((0, u32::MAX));
    if min == max {
        return None;
    }
    let wanted = |busy| Metric { running: busy, needed: busy, waiting: 0, too_large: 0, target }.wanted().min(max);
    // Spares that the group's minimum pays for anyway are not the target's doing.
    let needed = pool.fewest(|_, counts| counts.desired);
    let busy = needed.max(min).max(1);
    let size = wanted(busy);
    let key = spelling::key(&provider.origin, TARGET);
    let mut message = format!("`{key}` {target} keeps instances of `{}` empty", group.id);
    if size > busy {
        message += &format!(": with tasks on {}, it runs {size}", counted(busy, "instance"));
    }
    let rate = pool.extra_rate(context, busy, size).filter(|_| bounds.is_some() && needed.max(1) >= min);
    if rate.is_some() {
        message += pool.price_caveat(context, busy, size);
    }
    let may_empty = pool
        .tenants
        .iter()
        .all(|it| it.service.is_none() || it.is_daemon() || it.counts.is_some_and(|it| it.least == 0));
    let churns = bounds.is_some() && min == 0 && may_empty;
    if churns {
        message += &format!("; with no task at all, it launches {} again every quarter of an hour", wanted(0));
    } else if size <= busy {
        return None;
    }
    let help = format!(
        "set {}, unless tasks must start without waiting for an instance",
        spelling::setting(&provider.origin, TARGET, 100)
    );
    let finding = Finding::new(&RULE, provider, TARGET, message, help).costing(rate);
    Some(if churns || size >= busy.saturating_mul(2) { finding } else { finding.as_note() })
}
