use plimsoll_cloud::ecs::Vacancy;
use plimsoll_model::ecs::{Preference, Service};
use plimsoll_model::{Seconds, counted};

use crate::pools::{Pool, Tenant, once_each};
use crate::{Context, Finding, Rule, Severity, spelling};

pub const RULE: Rule = Rule {
    name: "spread-defeats-scale-in",
    severity: Severity::Warning,
    summary: "A service spreads over instances, so none empties and managed scaling removes none.",
    documentation: "\
Managed scaling removes only instances without a task, and never moves one. A service that spreads
by `instanceId` or `host` puts a task on every instance that a peak or a deployment brought, and
when it shrinks it leaves one on each. With a target below 100 it also takes each spare instance, so
another is launched, up to one instance a task.

A service without a placement strategy spreads too. That is noted only under a target below 100. The
rule is silent where a binpack comes first, and where the tasks could not share an instance anyway.

Spread by zone, which is what protects against an outage, and then binpack.

Source: [containers-roadmap 42](https://github.com/aws/containers-roadmap/issues/42).",
    find: Some(find),
};

const STRATEGY: &str = "placement_strategy";

fn find(context: &Context) -> Vec<Finding> {
    once_each(context, |tenant| tenant.id(), inspect)
}

/// The place of a spread by instance that no binpack or random choice comes before.
fn spread_by_instance(service: &Service) -> Option<usize> {
    let preferences = service.placement_strategy.iter().filter_map(|strategy| strategy.preference().ok());
    let mut spreads =
        preferences.take_while(|it| !matches!(it, Preference::PackCpu | Preference::PackMemory | Preference::Random));
    spreads.position(|preference| preference == Preference::SpreadInstances)
}

fn inspect(context: &Context, pool: &Pool, tenant: &Tenant) -> Option<Finding> {
    let service = tenant.service.filter(|service| tenant.is_scaled && service.origin.is_certain(STRATEGY))?;
    let keeps_spares = pool.target().is_some_and(|target| target < 100);
    let is_default = service.placement_strategy.is_empty();
    let path = match spread_by_instance(service) {
        Some(index) => format!("{STRATEGY}.{index}"),
        None if is_default && keeps_spares => STRATEGY.to_owned(),
        None => return None,
    };
    let slots = tenant.usable().map(Vacancy::slots).min().filter(|&slots| slots > 1)?;
    let (min, max) = pool.bounds(context).unwrap_or((0, u32::MAX));
    let how = if is_default { "has no placement strategy, so it spreads" } else { "spreads" };
    let mut message =
        format!("`{}` {how} over the instances of `{}`, and none with a task is removed", service.id, pool.id);
    if let Some(counts) = tenant.counts {
        let held_and_needed = |count: u32| (count, count.min(max), count.div_ceil(slots).max(min));
        let mut sizes = [counts.desired, counts.most].map(held_and_needed).into_iter();
        let (count, held, needed) = sizes.find(|(_, held, needed)| held > needed)?;
        message += &format!(": {count} tasks can keep {held} instances where {needed} would do");
        if let Some(rate) = pool.extra_rate(context, needed, held) {
            let cost = rate.over(Seconds::MONTH);
            message += &format!(", for up to {cost} a month more{}", pool.price_caveat(context, needed, held));
        }
    } else if min == max {
        return None;
    } else {
        message += &format!(", though one holds {}", counted(slots, "task"));
    }
    let is_cpu_bound = tenant.usable().all(|it| it.room.cpu.checked_div(it.size.cpu) == Some(it.slots()));
    let setting =
        |field: &str, value: &str| spelling::text_setting(&service.origin, &format!("{STRATEGY}.0.{field}"), value);
    let help = format!(
        "in `{}`, spread by {} and follow that with {}, {}",
        spelling::key(&service.origin, STRATEGY),
        setting("field", "attribute:ecs.availability-zone"),
        setting("type", "binpack"),
        setting("field", if is_cpu_bound { "cpu" } else { "memory" }),
    );
    let finding = Finding::new(&RULE, service, &path, message, help);
    Some(if is_default { finding.as_note() } else { finding })
}
