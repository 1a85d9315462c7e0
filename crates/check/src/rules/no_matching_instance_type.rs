use super::refused;
use crate::{Context, Finding, Rule, Severity};

pub const RULE: Rule = Rule {
    name: "no-matching-instance-type",
    severity: Severity::Error,
    summary: "No instance type in the region meets the instance requirements.",
    documentation: "\
The finding names the requirement that removed the last types, and one of them. Defaults count:
burstable and bare metal types are left out unless asked for, a group's types must boot its image,
and price protection removes dear ones.

Loosen that requirement or another. `plimsoll instances STACK` shows what each one removes.

Source: the Amazon EC2 Auto Scaling User Guide.",
    find: Some(find),
};

fn find(context: &Context) -> Vec<Finding> {
    refused(context, &RULE, |origin, violation| {
        let field = origin.fields.get(&violation.path).filter(|_| violation.help.starts_with("loosen"))?;
        Some(format!("loosen `{}`, or one of the other requirements", field.key))
    })
}
