use plimsoll_model::group::ProtectedInstances;

use crate::context::Backed;
use crate::{Context, Finding, Rule, Severity, spelling};

pub const RULE: Rule = Rule {
    name: "refresh-blocked-by-protection",
    severity: Severity::Warning,
    summary: "An instance refresh waits for instances that are protected from scale-in.",
    documentation: "\
By default an instance refresh waits an hour for protected instances to lose their protection, and
then fails. Managed termination protection covers every instance that runs a task. With `Ignore`,
which is the default inside Terraform's `preferences` block, the refresh succeeds and leaves those
instances on the old image. That is a note.

Set `ScaleInProtectedInstances` (in Terraform, `scale_in_protected_instances`) to `Refresh` among the
refresh's preferences. Managed draining moves the tasks of services before each instance goes.

Source: [terraform-provider-aws 33310](https://github.com/hashicorp/terraform-provider-aws/pull/33310).",
    find: Some(find),
};

const CHOICE: &str = "instance_refresh.preferences.scale_in_protected_instances";

fn find(context: &Context) -> Vec<Finding> {
    // Without a provider, the instances may well lift their own protection in time.
    context.backed().filter_map(inspect).collect()
}

fn inspect(backed: Backed) -> Option<Finding> {
    let group = backed.group;
    let (preferences, origin) = (group.instance_refresh?.preferences, &group.origin);
    let has_flag =
        group.new_instances_protected_from_scale_in && origin.is_certain("new_instances_protected_from_scale_in");
    if !(backed.is_protected() || has_flag) || !origin.is_certain(CHOICE) {
        return None;
    }
    let mut help = format!(
        "set {} in the refresh's `{}`",
        spelling::text_setting(origin, CHOICE, "Refresh"),
        spelling::key(origin, "instance_refresh.preferences")
    );
    if !backed.settings.drains() {
        help += &format!(", and enable managed draining on `{}`", backed.provider.id);
    }
    let finding =
        |outcome| Finding::new(&RULE, group, CHOICE, format!("an instance refresh of `{}` {outcome}", group.id), help);
    match preferences.and_then(|preferences| preferences.scale_in_protected_instances) {
        Some(ProtectedInstances::Refresh) => None,
        Some(ProtectedInstances::Ignore) => {
            Some(finding("skips the protected instances that run tasks, so they keep their old image").as_note())
        }
        Some(ProtectedInstances::Wait) | None => {
            Some(finding("waits an hour for the protected instances that run tasks, and then fails"))
        }
    }
}
