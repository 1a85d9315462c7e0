//! The little that is kept of each of many runs.

use plimsoll_model::{Purchase, Seconds, Usd};
use plimsoll_sim::{Amount, Run, Sample, TaskCounts, Waits};

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Figures {
    pub duration: Seconds,
    /// As [`Run::cost`].
    pub cost: Usd,
    /// With storage and discounts. This is what the search lowers.
    pub billed: Usd,
    pub wait: Waits,
    pub tasks: TaskCounts,
    /// The tasks that no instance could ever hold.
    pub impossible: u64,
    /// The longest that any one service was below its desired count, in all.
    pub below_desired: Seconds,
    /// As [`Run::undone_share`].
    pub undone: f64,
    /// The share of the demand that had no capacity, from when the fleet first caught up with it.
    pub outage: f64,
    pub uses_spot: bool,
}

impl From<&Run> for Figures {
    fn from(run: &Run) -> Self {
        Self {
            duration: run.duration,
            cost: run.cost,
            billed: run.bill.billed,
            wait: run.wait,
            tasks: run.tasks,
            impossible: run.never_started.iter().filter(|tasks| tasks.impossible).map(|tasks| tasks.count).sum(),
            below_desired: run.services.iter().map(|service| service.below_desired).max().unwrap_or_default(),
            undone: run.undone_share(),
            outage: outage(&run.series),
            uses_spot: run.cost_by_purchase.contains_key(&Purchase::Spot),
        }
    }
}

fn outage(series: &[Sample]) -> f64 {
    let lack = |sample: &Sample| {
        let share = |of: fn(Amount) -> u64| {
            of(sample.demand).saturating_sub(of(sample.capacity)) as f64 / of(sample.demand).max(1) as f64
        };
        share(|it| it.cpu).max(share(|it| it.memory_mib))
    };
    series.iter().map(lack).skip_while(|lack| *lack > 0.0).sum::<f64>() / series.len().max(1) as f64
}
