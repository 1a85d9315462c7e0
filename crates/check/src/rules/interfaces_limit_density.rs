use plimsoll_cloud::ecs::Vacancy;
use plimsoll_model::{Resources, counted};

use crate::pools::{Counts, Pool, Tenant};
use crate::{Context, Finding, Rule, Severity, spelling};

pub const RULE: Rule = Rule {
    name: "interfaces-limit-density",
    severity: Severity::Warning,
    summary: "Tasks in `awsvpc` mode run out of network interfaces long before CPU or memory.",
    documentation: "\
Each `awsvpc` task takes one of its instance's network interfaces, and an m5.large has two to give.
The account setting `awsvpcTrunking` raises that to ten. Burstable and some older types cannot
trunk. Managed Instances trunks by itself wherever the type can.

A stack does not show an account's settings, so trunking counts as off unless the stack switches it
on or `--eni-trunking` says so. The rule speaks where the services, at their largest, need more
instances for their interfaces than for anything else, and is a note if only some types are limited
so. The cost is that of the instances that the desired count would no longer need, and is given for
a service that has a group to itself.

Run `aws ecs put-account-setting-default --name awsvpcTrunking --value enabled` and replace the
instances, or use `bridge` mode.

Source: [amazon-ecs-agent 2448](https://github.com/aws/amazon-ecs-agent/issues/2448).",
    find: Some(find),
};

fn find(context: &Context) -> Vec<Finding> {
    context.pools.iter().filter_map(|pool| inspect(context, pool)).collect()
}

fn with_interfaces(vacancy: &Vacancy, interfaces: u32) -> Vacancy {
    Vacancy { room: Resources { interfaces, ..vacancy.room }, ..vacancy.clone() }
}

fn inspect(context: &Context, pool: &Pool) -> Option<Finding> {
    let interfaces = |vacancy: &Vacancy, trunking| {
        context.catalog.get(vacancy.instance_type.as_str()).map_or(0, |kind| kind.registers(trunking).interfaces)
    };
    let gain = |vacancy: &Vacancy| interfaces(vacancy, true).saturating_sub(vacancy.registered.interfaces);
    let is_limited = |it: &Vacancy| {
        it.registered.interfaces == interfaces(it, false) && it.slots() < with_interfaces(it, u32::MAX).slots()
    };
    // Managed Instances buys the type that is cheapest for the tasks, so one without the limit is enough.
    let is_hit =
        |it: &Tenant| if pool.group.is_some() { it.usable().any(is_limited) } else { it.usable().all(is_limited) };
    let limited = pool.residents().filter(|(tenant, _)| is_hit(tenant));
    let (tenant, _) = limited.max_by_key(|(_, counts)| counts.most)?;
    let limiting = || tenant.usable().filter(|vacancy| is_limited(vacancy));
    let can_trunk = limiting().all(|vacancy| gain(vacancy) > 0);
    let freed = |it: &Vacancy| with_interfaces(it, if can_trunk { it.room.interfaces + gain(it) } else { u32::MAX });
    let most = |_: &Tenant, counts: Counts| counts.most;
    if pool.fewest(most) <= pool.demand(most, freed).instances() {
        return None;
    }
    let vacancy = limiting().min_by_key(|vacancy| (!can_trunk && gain(vacancy) > 0, vacancy.slots()))?;
    let message = format!(
        "{}{} has network interfaces for {} of `{}`, and would otherwise hold {}",
        if can_trunk { "without ENI trunking, " } else { "" },
        vacancy.instance_type,
        counted(vacancy.slots(), "task"),
        tenant.id(),
        freed(vacancy).slots(),
    );
    let mode = if pool.group.is_some() { "bridge" } else { "host" };
    let mode = spelling::text_setting(&tenant.definition.origin, "network_mode", mode);
    let help = match can_trunk {
        true => {
            format!("enable the account setting `awsvpcTrunking` (pass `--eni-trunking` if it is on), or set {mode}")
        }
        false => {
            format!("use types that support ENI trunking, which {} does not, or set {mode}", vacancy.instance_type)
        }
    };
    let finding =
        pool.with_saving(context, Finding::new(&RULE, tenant.definition, "network_mode", message, help), freed);
    Some(if tenant.usable().all(is_limited) { finding } else { finding.as_note() })
}
