use plimsoll_model::Seconds;

use crate::pools::Pool;
use crate::{Context, Finding, Rule, Severity, spelling};

pub const RULE: Rule = Rule {
    name: "cold-start-launches-two",
    severity: Severity::Note,
    summary: "From zero, managed scaling launches two instances even for one task.",
    documentation: "\
An empty group with a waiting task reports 200, and so goes to two instances whatever is waiting. If
one would have done, the other is removed after about 15 minutes, provided that no task was spread
to it. That is cents on a small type, and adds up on a GPU type that wakes many times a day.

The rule is silent where the stack's services always need two instances, and leaves a target below
100 to `target-keeps-idle-instances`.

If one instance is always enough, set the maximum size to 1. A minimum of 1 avoids cold starts, and
pays for that instance all month.

Source: [containers-roadmap 1716](https://github.com/aws/containers-roadmap/issues/1716).",
    find: Some(find),
};

const IDLE: Seconds = Seconds::minutes(15);

fn find(context: &Context) -> Vec<Finding> {
    context.pools.iter().filter_map(|pool| inspect(context, pool)).collect()
}

fn inspect(context: &Context, pool: &Pool) -> Option<Finding> {
    let (group, (min, max)) = (pool.group?, pool.bounds(context)?);
    if pool.target()? != 100 || min > 0 || max < 2 || pool.fewest(|_, counts| counts.least) >= 2 {
        return None;
    }
    let caveat = pool.price_caveat(context, 0, 2);
    let each = pool.extra_rate(context, 1, 2).map(|rate| format!(", for {} each time{caveat}", rate.over(IDLE)));
    let message = format!(
        "whenever `{}` is empty, the first task launches two instances; one that is not needed idles about 15 minutes{}",
        group.id,
        each.unwrap_or_default()
    );
    let kept = pool.extra_rate(context, 0, 1).map(|rate| format!(" at {} a month", rate.over(Seconds::MONTH)));
    let mut help = format!(
        "if that adds up, set {} to keep one{}",
        spelling::setting(&group.origin, "min_size", 1),
        kept.unwrap_or_default()
    );
    // A deployment may double a service.
    if pool.fewest(|_, counts| counts.most * 2) <= 1 {
        help += &format!(", or {} if one is always enough", spelling::setting(&group.origin, "max_size", 1));
    }
    Some(Finding::new(&RULE, group, "min_size", message, help))
}
