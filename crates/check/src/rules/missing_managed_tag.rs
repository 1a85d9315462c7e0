use crate::context::Backed;
use crate::{Context, Finding, Rule, Severity, drift};

pub const RULE: Rule = Rule {
    name: "missing-managed-tag",
    severity: Severity::Warning,
    summary: "A Terraform group lacks the tag `AmazonECSManaged`, which managed scaling needs.",
    documentation: "\
ECS puts the tag `AmazonECSManaged` on a provider's group, and cannot manage the group without it.
Terraform removes tags that are not in its configuration, so the next apply takes it off.

Declare the tag on the group, with any value, and propagate it at launch. `ignore_changes = [tag]`
also keeps it. A plan or a state does not show that, so there the finding is a note. The AWS
provider's `ignore_tags` is not read: if you rely on it, ignore this rule.

Source: [terraform-provider-aws 12582](https://github.com/hashicorp/terraform-provider-aws/issues/12582).",
    find: Some(find),
};

const TAG: &str = "AmazonECSManaged";

fn find(context: &Context) -> Vec<Finding> {
    context.backed().filter(Backed::is_scaled).filter_map(inspect).collect()
}

fn inspect(Backed { provider, group, .. }: Backed) -> Option<Finding> {
    let keys_are_certain = (0..=group.tags.len()).all(|index| group.origin.is_certain(&format!("tags.{index}.key")));
    if !keys_are_certain || group.tags.iter().any(|tag| tag.key == TAG) {
        return None;
    }
    let message = format!(
        "`{}` does not declare the tag `{TAG}`: ECS adds it, the next apply removes it, and `{}` cannot scale without it",
        group.id, provider.id
    );
    let help = format!("add a `tag` block with `key = \"{TAG}\"`, `value = true` and `propagate_at_launch = true`");
    drift::unless_ignored(&group.origin, "tag", Finding::new(&RULE, group, "", message, help))
}
