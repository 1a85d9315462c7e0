use plimsoll_model::Declared;
use plimsoll_model::group::Group;

use crate::purchase::{self, Purchase};
use crate::{Context, Finding, Rule, Severity, spelling};

pub const RULE: Rule = Rule {
    name: "few-spot-pools",
    severity: Severity::Warning,
    summary: "A Spot group has only one or two instance types, or one zone.",
    documentation: "\
Spot capacity comes in pools, one for each type in each zone, and EC2 can take a whole pool back at
once. A group with few pools then has nowhere to go. It keeps trying Spot, and never launches
On-Demand Instances instead.

List more types of the same size, or use instance requirements, and give it subnets in several zones.
One Spot group for each zone is as good as one across them. Where part of the group is On-Demand, that
part stays, and the finding is a note.

Source: [Spot best practices](https://docs.aws.amazon.com/AWSEC2/latest/UserGuide/spot-best-practices.html).",
    find: Some(find),
};

const OVERRIDES: &str = "mixed_instances_policy.launch_template.overrides";
const ZONES: &str = "availability_zones";
const ENOUGH_TYPES: usize = 3;

fn find(context: &Context) -> Vec<Finding> {
    let spot = context.stack.groups.iter().filter_map(|group| Some((group, purchase::of(context, group)?)));
    let spot: Vec<_> = spot.filter(|(_, purchase)| *purchase != Purchase::OnDemand).collect();
    let first_zones = spot.first().map(|(group, _)| &group.availability_zones);
    let share_zones = spot.iter().all(|(group, _)| Some(&group.availability_zones) == first_zones);
    // Groups whose subnets are unknown are all assumed to start in the same zone.
    let is_split = !share_zones || spot.len() > 1 && spot.iter().any(|(group, _)| !group.origin.is_certain(ZONES));
    spot.iter().filter_map(|&(group, purchase)| inspect(context, group, purchase, is_split)).collect()
}

fn inspect(context: &Context, group: &Declared<Group>, purchase: Purchase, is_split_by_zone: bool) -> Option<Finding> {
    let origin = &group.origin;
    let types = context.types(group).filter(|types| types.len() < ENOUGH_TYPES);
    let names = types.map(|types| types.iter().map(|kind| kind.name.as_str()).collect::<Vec<_>>().join(" and "));
    let has_one_zone = group.availability_zones.len() == 1 && origin.is_certain(ZONES) && !is_split_by_zone;
    let (path, pools, help) = match (names, has_one_zone) {
        (None, false) => return None,
        (None, true) => (ZONES, "in only one zone".to_owned(), "give it subnets in more zones".to_owned()),
        (Some(names), false) => (OVERRIDES, format!("only as {names}"), more_types(group)),
        (Some(names), true) => (
            OVERRIDES,
            format!("only as {names}, in one zone"),
            more_types(group) + ", and give it subnets in more zones",
        ),
    };
    let loss = if purchase == Purchase::Spot { "empty it" } else { "take all of that" };
    let message =
        format!("`{}` buys Spot {pools}: one shortage can {loss}, and it does not fall back to On-Demand", group.id);
    let finding = Finding::new(&RULE, group, path, message, help);
    Some(if purchase == Purchase::Spot { finding } else { finding.as_note() })
}

fn more_types(group: &Declared<Group>) -> String {
    let key = |path| spelling::key(&group.origin, path);
    if group.mixed_instances_policy.is_none() {
        format!(
            "ask for Spot in a `{}` with at least {ENOUGH_TYPES} types, and not in the launch template",
            key("mixed_instances_policy")
        )
    } else if group.overrides().iter().any(|entry| entry.instance_requirements.is_some()) {
        format!("widen `{}` to match at least {ENOUGH_TYPES} types", key("instance_requirements"))
    } else {
        format!("list at least {ENOUGH_TYPES} types of a like size under `{}`", key(OVERRIDES))
    }
}
