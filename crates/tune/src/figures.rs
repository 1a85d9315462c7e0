//! The little that is kept of each of many runs.

use plimsoll_model::{Purchase, Seconds, Usd};
use plimsoll_sim::{Part, Run, TaskCounts, Waits};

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
    /// The share of the work, from 0 to 1, that waited or was never done.
    pub undone: f64,
    pub uses_spot: bool,
}

impl From<&Run> for Figures {
    fn from(run: &Run) -> Self {
        let undone = -run.above_floor.of(Part::Undone).dollars();
        Self {
            duration: run.duration,
            cost: run.cost,
            billed: run.bill.billed,
            wait: run.wait,
            tasks: run.tasks,
            impossible: run.never_started.iter().filter(|tasks| tasks.impossible).map(|tasks| tasks.count).sum(),
            below_desired: run.services.iter().map(|service| service.below_desired).max().unwrap_or_default(),
            undone: if run.floor > Usd::ZERO { undone / run.floor.dollars() } else { 0.0 },
            uses_spot: run.cost_by_purchase.contains_key(&Purchase::Spot),
        }
    }
}
