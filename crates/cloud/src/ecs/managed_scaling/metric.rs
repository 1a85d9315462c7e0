//! `CapacityProviderReservation`: the instances needed, M, as a percentage of those running, N.

use std::cmp::Ordering;
use std::fmt;

use plimsoll_model::Resources;
use plimsoll_model::ecs::ManagedScaling;
use serde::{Deserialize, Serialize};

/// Waiting tasks that need exactly the same.
#[derive(Clone, Copy, Debug)]
pub struct Backlog {
    pub size: Resources,
    pub is_solitary: bool,
    pub count: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Metric {
    /// N.
    pub running: u32,
    /// M.
    pub needed: u32,
    pub waiting: u32,
    /// Waiting tasks that ECS leaves out, because the group's smallest type would not hold one.
    pub too_large: u32,
    pub target: u32,
}

impl Metric {
    /// `types` is what each of the group's instance types registers.
    pub fn measure(
        running: u32,
        busy: u32,
        backlog: &[Backlog],
        types: &[Resources],
        scaling: &ManagedScaling,
    ) -> Self {
        let small = types.iter().copied().reduce(Resources::least).unwrap_or_default();
        let large = types.iter().copied().reduce(Resources::greatest).unwrap_or_default();
        let counted = || backlog.iter().filter(|tasks| tasks.size.fits_in(small));
        let instances = |tasks: &Backlog| {
            tasks.count.div_ceil(if tasks.is_solitary { 1 } else { tasks.size.copies_in(large).max(1) })
        };
        let step = |more: u32| more.max(scaling.minimum_scaling_step_size).min(scaling.maximum_scaling_step_size);
        let needed = counted().map(instances).max().map_or(busy.min(running), |more| running + step(more));
        let waiting = backlog.iter().map(|tasks| tasks.count).sum();
        let too_large = waiting - counted().map(|tasks| tasks.count).sum::<u32>();
        Self { running, needed, waiting, too_large, target: scaling.target_capacity }
    }

    /// Every waiting task is left out. ECS then publishes the target itself, and nothing scales either way.
    pub fn is_stalled(&self) -> bool {
        self.waiting > 0 && self.too_large == self.waiting
    }

    /// The metric, rounded down.
    pub fn reservation(&self) -> u32 {
        let (percent, of) = self.fraction();
        (percent / of) as u32
    }

    /// The metric as CloudWatch has it.
    pub fn percent(&self) -> f64 {
        let (percent, of) = self.fraction();
        percent as f64 / of as f64
    }

    pub fn against_target(&self) -> Ordering {
        let (percent, of) = self.fraction();
        percent.cmp(&(of * u64::from(self.target)))
    }

    /// The size at which the metric would meet its target. Target tracking takes an empty group for one instance.
    pub fn wanted(&self) -> u32 {
        let (percent, of) = self.fraction();
        (u64::from(self.running.max(1)) * percent).div_ceil(of * u64::from(self.target)) as u32
    }

    /// The metric as an exact fraction, since 3 × 133.33… must give 4.
    fn fraction(&self) -> (u64, u64) {
        match (self.running, self.needed) {
            _ if self.is_stalled() => (self.target.into(), 1),
            (0, 0) => (100, 1),
            (0, _) => (200, 1),
            (running, needed) => (100 * u64::from(needed), running.into()),
        }
    }
}

impl fmt::Display for Metric {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { running, needed, waiting, .. } = *self;
        let tasks = if waiting == 1 { "1 task was".to_owned() } else { format!("{waiting} tasks were") };
        match (running, waiting) {
            _ if self.is_stalled() => write!(f, "{tasks} waiting, too large for the group's smallest type"),
            (0, 0) => write!(f, "The group was empty and nothing was waiting"),
            (0, _) => write!(f, "The group was empty and {tasks} waiting"),
            (_, 0) => write!(f, "Nothing was waiting and {needed} of {running} instances had a task"),
            _ => write!(f, "{tasks} waiting and ECS wanted {needed} instances where it had {running}"),
        }?;
        write!(f, ", so the metric was {}.", self.reservation())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn measure(backlog: &[(u32, u32)], types: &[u32], scaling: ManagedScaling) -> Metric {
        let tasks = |&(cpu, count)| Backlog { size: Resources::new(cpu, 1), is_solitary: false, count };
        let types: Vec<_> = types.iter().map(|&cpu| Resources::new(cpu, 100)).collect();
        Metric::measure(2, 2, &backlog.iter().map(tasks).collect::<Vec<_>>(), &types, &scaling)
    }

    #[test]
    fn the_estimate_is_the_largest_need_of_any_one_size_on_the_largest_type() {
        // 9 tasks at 4 an instance need 3; 4 tasks at 2 an instance need 2.
        assert_eq!(measure(&[(1, 9), (2, 4)], &[2, 4], ManagedScaling::default()).needed, 2 + 3);
    }

    #[test]
    fn step_sizes_bound_the_estimate() {
        let steps = ManagedScaling { minimum_scaling_step_size: 3, maximum_scaling_step_size: 5, ..Default::default() };
        assert_eq!([1, 4, 9].map(|count| measure(&[(4, count)], &[4], steps).needed), [5, 6, 7]);
    }

    #[test]
    fn a_task_too_large_for_the_smallest_type_scales_nothing() {
        let metric = measure(&[(3, 1)], &[2, 4], ManagedScaling { target_capacity: 80, ..Default::default() });
        assert_eq!((metric.reservation(), metric.against_target(), metric.wanted()), (80, Ordering::Equal, 2));
    }
}
