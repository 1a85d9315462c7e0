use plimsoll_model::group::CapacityType;

use crate::context::Backed;
use crate::pools::OVERRIDES;
use crate::{Context, Finding, Rule, Severity, spelling};

pub const RULE: Rule = Rule {
    name: "weights-with-managed-scaling",
    severity: Severity::Warning,
    summary: "A group counts capacity in weighted units, and managed scaling counts instances.",
    documentation: "\
Managed scaling works out a number of instances and sets it as the desired capacity. A group with
instance weights, or with a `DesiredCapacityType` of vCPUs or memory, reads that number as units.
With a weight of 4, a request for two instances gives one, and tasks go on waiting. AWS does not
support weights on the group of a capacity provider.

Remove the weights, give the group's sizes in instances, and list types of about the same size.

Source: [Auto Scaling group capacity providers](https://docs.aws.amazon.com/AmazonECS/latest/developerguide/asg-capacity-providers.html).",
    find: Some(find),
};

const CAPACITY_TYPE: &str = "desired_capacity_type";

fn find(context: &Context) -> Vec<Finding> {
    context.backed().filter(Backed::is_scaled).filter_map(inspect).collect()
}

fn inspect(Backed { provider, group, .. }: Backed) -> Option<Finding> {
    let weights = group.overrides().iter().enumerate().filter_map(|(index, it)| Some((index, it.weighted_capacity?)));
    let (path, unit) = match (group.capacity_type(), weights.into_iter().find(|(_, weight)| *weight > 1)) {
        (CapacityType::Vcpu, _) => (CAPACITY_TYPE.to_owned(), "vCPUs".to_owned()),
        (CapacityType::MemoryMib, _) => (CAPACITY_TYPE.to_owned(), "MiB".to_owned()),
        (CapacityType::Units, weighted) => {
            let (index, weight) = weighted?;
            (format!("{OVERRIDES}.{index}.weighted_capacity"), format!("units, {weight} to an instance here"))
        }
    };
    let message = format!(
        "`{}` asks for a number of instances, and `{}` reads it as {unit}: too few are launched, and tasks wait",
        provider.id, group.id
    );
    let help = format!(
        "remove {}`{}`, and give the group's sizes in instances",
        if path == CAPACITY_TYPE { "" } else { "every " },
        spelling::key(&group.origin, &path)
    );
    group.origin.is_certain(&path).then(|| Finding::new(&RULE, group, &path, message, help))
}
