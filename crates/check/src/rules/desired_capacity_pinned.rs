use plimsoll_model::Dialect;
use plimsoll_model::scaling::PolicyType;

use crate::context::Backed;
use crate::{Context, Finding, Rule, Severity, drift, spelling};

pub const RULE: Rule = Rule {
    name: "desired-capacity-pinned",
    severity: Severity::Warning,
    summary: "The stack, or another policy, sets the size of a group that managed scaling sizes.",
    documentation: "\
Managed scaling owns its group's desired capacity. If the stack gives one too, the group goes back
to that size at every Terraform apply, and at every CloudFormation update that changes the group,
such as one for a new image. A scaling policy of your own pulls against that of ECS in the same way.

Leave the desired capacity out, and use the minimum size to keep instances. In Terraform,
`ignore_changes = [desired_capacity]` does as well. A plan or a state does not show that, so there
only policies are checked. A scheduled action that sets the desired capacity is a note.

Source: [aws-cdk 5215](https://github.com/aws/aws-cdk/issues/5215).",
    find: Some(find),
};

const DESIRED: &str = "desired_capacity";
/// The start of the name of ECS's own policy, which a description of a real group lists.
const ECS_POLICY: &str = "ECSManagedAutoScalingPolicy";

fn find(context: &Context) -> Vec<Finding> {
    let scaled = context.backed().filter(|backed| backed.is_scaled() && !backed.has_fixed_size());
    scaled.flat_map(|backed| [pinned(backed), policy(context, backed), schedule(context, backed)]).flatten().collect()
}

fn pinned(Backed { provider, settings, group }: Backed) -> Option<Finding> {
    let origin = &group.origin;
    let desired = group.desired_capacity.filter(|_| origin.is_certain(DESIRED))?;
    let (when, or_else) = match origin.handling.dialect? {
        Dialect::CloudFormation => ("each update that changes", ""),
        Dialect::TerraformSource if drift::is_ignored(origin, DESIRED) == Some(false) => {
            ("each apply of", ", or add `lifecycle { ignore_changes = [desired_capacity] }`")
        }
        _ => return None,
    };
    let harm = if settings.protects() { "" } else { ", and instances that run tasks can be terminated" };
    let message = format!(
        "{when} `{}` sets its size back to {desired}, whatever `{}` has scaled it to{harm}",
        group.id, provider.id
    );
    let help = format!("remove `{}`{or_else}", spelling::key(origin, DESIRED));
    Some(Finding::new(&RULE, group, DESIRED, message, help))
}

/// A pair of policies, one for each direction, is one cause.
fn policy(context: &Context, Backed { provider, group, .. }: Backed) -> Option<Finding> {
    let policy = context.stack.group_policies.iter().find(|policy| {
        policy.auto_scaling_group_name == group.auto_scaling_group_name
            && policy.enabled != Some(false)
            && policy.origin.is_certain("enabled")
            && policy.policy_type() != PolicyType::PredictiveScaling
            && !policy.policy_name.starts_with(ECS_POLICY)
    })?;
    let message = format!(
        "`{}` and the managed scaling of `{}` both set the size of `{}`, and can undo each other's changes",
        policy.id, provider.id, group.id
    );
    Some(Finding::new(
        &RULE,
        policy,
        "",
        message,
        "remove the group's own scaling policies, or disable managed scaling",
    ))
}

fn schedule(context: &Context, Backed { provider, group, .. }: Backed) -> Option<Finding> {
    let action = context.stack.scheduled_actions.iter().find(|action| {
        action.auto_scaling_group_name == group.auto_scaling_group_name
            && action.desired_capacity.is_some()
            && action.origin.is_certain(DESIRED)
            && action.desired_capacity != action.min_size
            && action.desired_capacity != action.max_size
    })?;
    let message =
        format!("the size that `{}` gives `{}` lasts only until `{}` next scales it", action.id, group.id, provider.id);
    let help =
        format!("schedule `{}` instead, which managed scaling respects", spelling::key(&action.origin, "min_size"));
    Some(Finding::new(&RULE, action, DESIRED, message, help).as_note())
}
