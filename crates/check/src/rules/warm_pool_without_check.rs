use plimsoll_model::Declared;
use plimsoll_model::group::{Group, PoolState};

use crate::{Context, Finding, Rule, Severity, boot};

pub const RULE: Rule = Rule {
    name: "warm-pool-without-check",
    severity: Severity::Warning,
    summary: "A group has a warm pool, and its ECS agent does not wait to leave it.",
    documentation: "\
An instance boots before it goes into a warm pool. Unless told to wait, its agent registers at once,
and ECS places tasks on an instance that is about to be stopped.

Write `ECS_WARM_POOLS_CHECK=true` to /etc/ecs/ecs.config in the user data. On Bottlerocket, set
`settings.autoscaling.should-wait`. Nothing is reported for user data that fetches or calls other
code, or that leaves the cluster's name to the image as well.

Source: [amazon-ecs-agent 3000](https://github.com/aws/amazon-ecs-agent/issues/3000).",
    find: Some(find),
};

const CHECK: &str = "agent.warm_pools_check";
const SETTING: boot::Setting =
    boot::Setting { variable: "ECS_WARM_POOLS_CHECK=true", toml: ("autoscaling", "should-wait = true") };

fn find(context: &Context) -> Vec<Finding> {
    let mut findings: Vec<_> = context.stack.groups.iter().filter_map(|group| inspect(context, group)).collect();
    // Groups that share a launch template share its mistake.
    findings.sort_by(|a, b| a.position.cmp(&b.position));
    findings.dedup_by(|a, b| a.position == b.position && a.help == b.help);
    findings
}

fn inspect(context: &Context, group: &Declared<Group>) -> Option<Finding> {
    let pool = group.warm_pool.filter(|pool| pool.size(group.min_size, group.max_size) > 0)?;
    let template = boot::template(context, group)?;
    let is_written = |path| template.origin.fields.contains_key(path);
    let is_off = boot::omits(template, CHECK) || is_written(CHECK) && !template.agent.warm_pools_check;
    if !is_off || !is_written("agent.cluster") {
        return None;
    }
    let harm = match pool.pool_state {
        PoolState::Stopped | PoolState::Hibernated => "tasks land on them, and are lost when they stop",
        PoolState::Running => "tasks land on instances that are not in service",
    };
    let message = format!("the instances of `{}` join the cluster on their way into its warm pool: {harm}", group.id);
    let path = if is_written(CHECK) { CHECK } else { "agent.cluster" };
    Some(Finding::new(&RULE, template, path, message, SETTING.how_to_write(template)))
}
