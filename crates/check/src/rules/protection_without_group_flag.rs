use plimsoll_model::Dialect;

use crate::context::Backed;
use crate::{Context, Finding, Rule, Severity, drift, spelling};

pub const RULE: Rule = Rule {
    name: "protection-without-group-flag",
    severity: Severity::Warning,
    summary: "A provider has managed termination protection, and its group does not protect new instances.",
    documentation: "\
Managed termination protection needs scale-in protection on the group. Until 2024 ECS refused to
create a provider without it. AWS says that ECS now switches it on itself, so the group no longer
matches the stack, and Terraform switches it off again at the next apply.

Set `NewInstancesProtectedFromScaleIn` (in Terraform, `protect_from_scale_in`) to true.

Source: [containers-roadmap 860](https://github.com/aws/containers-roadmap/issues/860).",
    find: Some(find),
};

const FLAG: &str = "new_instances_protected_from_scale_in";

fn find(context: &Context) -> Vec<Finding> {
    context.backed().filter_map(inspect).collect()
}

fn inspect(backed: Backed) -> Option<Finding> {
    let Backed { provider, group, .. } = backed;
    let origin = &group.origin;
    if !backed.is_protected()
        || group.new_instances_protected_from_scale_in
        || !origin.is_certain(FLAG)
        || drift::is_ignored(origin, "protect_from_scale_in") == Some(true)
    {
        return None;
    }
    let outcome = if origin.handling.dialect.is_some_and(Dialect::is_terraform) {
        "ECS switches that on itself, and the next apply switches it off again"
    } else {
        "ECS has to change the group behind the stack's back, and until 2024 it refused"
    };
    let message = format!(
        "`{}` has managed termination protection, but `{}` does not protect new instances: {outcome}",
        provider.id, group.id
    );
    Some(Finding::new(&RULE, group, FLAG, message, format!("set {}", spelling::setting(origin, FLAG, true))))
}
