//! Which explanations matter most.

use std::cmp::Reverse;

use plimsoll_model::{Seconds, Usd};

use super::{Cause, Explanation};

/// Shares are in thousandths.
const WHOLE: u128 = 1000;
/// What is below this share of both the bill and the waiting is left out, unless it is a mishap.
const NEGLIGIBLE: u128 = 10;
/// The least weight of a mishap, which may have neither a price nor a wait.
const MISHAP: u128 = 150;
/// Waits are weighed against at least this much for each task, so that short ones do not outrank money.
const NOTABLE_WAIT: Seconds = Seconds::minutes(2);

/// Work left undone first, and then by the larger of the share of `bill` and the share of all waiting.
pub(super) fn rank(explanations: &mut Vec<Explanation>, bill: Usd, submitted: u64) {
    let waited: Seconds = explanations.iter().map(|explanation| explanation.wait).sum();
    let waited = waited.max(NOTABLE_WAIT * submitted);
    let share = |part: u64, all: u64| WHOLE * u128::from(part) / u128::from(all.max(1));
    let weight = |Explanation { cause, cost, wait, .. }: &Explanation| {
        let weight = share(cost.nanos().unsigned_abs(), bill.nanos().unsigned_abs()).max(share(wait.0, waited.0));
        match cause {
            Cause::NeverStarted { impossible: false, tasks, .. } if share(*tasks, submitted) < NEGLIGIBLE => NEGLIGIBLE,
            Cause::DeploymentStuck { .. } | Cause::NeverJoined { .. } => u128::MAX,
            Cause::NeverStarted { .. } => u128::MAX - 1,
            Cause::QueueFull { .. }
            | Cause::TimedOut { .. }
            | Cause::LaunchesFailed { .. }
            | Cause::Lost { .. }
            | Cause::Deployments { .. } => weight.max(MISHAP),
            _ => weight,
        }
    };
    explanations.retain(|explanation| weight(explanation) >= NEGLIGIBLE);
    explanations.sort_by_key(|explanation| Reverse(weight(explanation)));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn undone_work_comes_first_then_the_larger_share_and_trifles_not_at_all() {
        let one = |subject: &str, cause, dollars, wait| Explanation {
            subject: subject.to_owned(),
            cause,
            cost: Usd::from_dollars(dollars),
            wait: Seconds(wait),
        };
        let stuck = Cause::DeploymentStuck { service: "web".into(), since_s: Default::default(), limits: None };
        let mut explanations = vec![
            one("trifle", Cause::FirstBoot, 0.5, 0),
            one("30% of waiting", Cause::FirstBoot, 0.0, 30),
            one("40% of the bill", Cause::FirstBoot, 40.0, 0),
            one("70% of waiting", Cause::FirstBoot, 1.0, 70),
            one("stuck", stuck, 0.0, 0),
        ];
        rank(&mut explanations, Usd::from_dollars(100.0), 0);
        let order: Vec<_> = explanations.iter().map(|explanation| explanation.subject.as_str()).collect();
        assert_eq!(order, ["stuck", "70% of waiting", "40% of the bill", "30% of waiting"]);
    }

    #[test]
    fn a_few_seconds_a_task_matter_less_than_a_tenth_of_the_bill() {
        let trifle = Explanation::unpriced(String::new(), Cause::FirstBoot);
        let waiting = Explanation { wait: Seconds(3000), ..trifle.clone() };
        let money = Explanation { cost: Usd::from_dollars(10.0), ..trifle };
        let mut explanations = vec![waiting.clone(), money.clone()];
        rank(&mut explanations, Usd::from_dollars(100.0), 1000);
        assert_eq!(explanations, [money, waiting]);
    }
}
