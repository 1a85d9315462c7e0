use plimsoll_model::group::Group;
use plimsoll_model::{Declared, Dialect};

use crate::context::Backed;
use crate::{Context, Finding, Rule, Severity, spelling};

pub const RULE: Rule = Rule {
    name: "deletion-will-hang",
    severity: Severity::Warning,
    summary: "Deleting the stack will get stuck on protected or still registered instances.",
    documentation: "\
CloudFormation deletes a group by scaling it to zero. By then its provider is gone, so nothing lifts
managed termination protection from the instances, and the deletion waits until somebody does. Use
managed draining in place of the protection, or add a custom resource that deletes the group with
`ForceDelete`. Terraform lifts the protection itself, and needs neither.

ECS also refuses to delete a cluster that has instances, so the group must go first, and so must
depend on the cluster. A reference to the cluster in the user data is enough. A cluster that lists
its own providers depends on their groups instead, and cannot be deleted while they have instances.
Where neither depends on the other, the outcome is a matter of timing, and the finding is a note.

Sources: [aws-cdk 18179](https://github.com/aws/aws-cdk/issues/18179),
[containers-roadmap 631](https://github.com/aws/containers-roadmap/issues/631).",
    find: Some(find),
};

const PROTECTION: &str = "auto_scaling_group_provider.managed_termination_protection";

fn find(context: &Context) -> Vec<Finding> {
    let order = context.stack.groups.iter().filter_map(|group| out_of_order(context, group));
    context.backed().filter_map(protected).chain(order).collect()
}

fn protected(backed: Backed) -> Option<Finding> {
    let Backed { provider, settings, group } = backed;
    if !backed.is_protected()
        || group.has_own_deletion
        || group.origin.handling.dialect != Some(Dialect::CloudFormation)
    {
        return None;
    }
    let message = format!(
        "deleting the stack hangs if `{}` still has protected instances: once `{}` is gone, nothing lifts their protection",
        group.id, provider.id
    );
    let draining = spelling::text_setting(&provider.origin, "auto_scaling_group_provider.managed_draining", "ENABLED");
    let help = format!(
        "add a custom resource that deletes the group with `ForceDelete`, or set {} and {}{}",
        spelling::text_setting(&provider.origin, PROTECTION, "DISABLED"),
        spelling::setting(&group.origin, "new_instances_protected_from_scale_in", false),
        if settings.drains() { ", and rely on managed draining".to_owned() } else { format!(" with {draining}") }
    );
    Some(Finding::new(&RULE, provider, PROTECTION, message, help))
}

fn out_of_order(context: &Context, group: &Declared<Group>) -> Option<Finding> {
    let template = context.template(group).filter(|template| template.origin.fields.contains_key("agent.cluster"))?;
    let cluster = context.stack.cluster(template.agent.cluster.as_ref()?.as_str())?;
    let is_terraform = group.origin.handling.dialect?.is_terraform();
    let is_deleted_together = cluster.origin.handling.dialect == group.origin.handling.dialect
        && (is_terraform || cluster.origin.position.as_ref()?.file == group.origin.position.as_ref()?.file);
    if !is_deleted_together
        || group.has_own_deletion
        || group.origin.handling.depends_on.as_ref()?.contains(&cluster.id)
    {
        return None;
    }
    let (association, dependency) = if is_terraform {
        ("aws_ecs_cluster_capacity_providers", "depends_on")
    } else {
        ("AWS::ECS::ClusterCapacityProviderAssociations", "DependsOn")
    };
    let depend = format!("name `{}` in the `{dependency}` of `{}`", cluster.id, group.id);
    let refusal = "ECS refuses to delete a cluster that still has instances";
    Some(if cluster.origin.handling.depends_on.as_ref()?.contains(&group.id) {
        let message = format!("`{}` depends on `{}`, so it is deleted first, and {refusal}", cluster.id, group.id);
        let help = format!("attach the providers with an `{association}` instead, and {depend}");
        Finding::new(&RULE, cluster, "capacity_providers", message, help)
    } else {
        let message =
            format!("`{}` does not depend on `{}`, so deleting both can fail: {refusal}", group.id, cluster.id);
        Finding::new(&RULE, group, "", message, depend).as_note()
    })
}
