//! Demand and capacity over time, in a fixed amount of memory however long the run turns out to be.

use plimsoll_model::{Seconds, Time};

use crate::{Amount, Sample, Usage};

/// The levels are changed directly, after [`Meter::advance_to`] has been told the time.
#[derive(Clone, Debug)]
pub struct Meter {
    /// What tasks ask for, placed or waiting.
    pub demand: Amount,
    /// What placed tasks reserve.
    pub reserved: Amount,
    /// What billed instances register.
    pub capacity: Amount,
    now: Time,
    usage: Usage,
    slice: Seconds,
    /// Resource-seconds of demand and of capacity in each slice.
    slices: Vec<(Amount, Amount)>,
}

impl Default for Meter {
    fn default() -> Self {
        let (demand, reserved, capacity, now, usage, slices) = Default::default();
        Self { demand, reserved, capacity, now, usage, slice: Seconds(1), slices }
    }
}

impl Meter {
    pub fn advance_to(&mut self, time: Time) {
        while self.now < time {
            if self.now.0 / self.slice.0 == Sample::MAX_COUNT as u64 {
                self.halve();
            }
            let index = (self.now.0 / self.slice.0) as usize;
            self.slices.resize(index + 1, Default::default());
            let until = time.min(self.now.next_tick(self.slice));
            let length = (until - self.now).0;
            self.slices[index].0 += self.demand * length;
            self.slices[index].1 += self.capacity * length;
            self.usage.paid += self.capacity * length;
            self.usage.reserved += self.reserved * length;
            self.now = until;
        }
    }

    pub fn finish(mut self, end: Time) -> (Usage, Vec<Sample>) {
        self.advance_to(end);
        let samples = self.slices.iter().zip(0..).map(|(&(demand, capacity), index)| {
            let start = Time::ZERO + self.slice * index;
            let length = self.slice.min(end - start).0;
            Sample { start, demand: demand / length, capacity: capacity / length }
        });
        (self.usage, samples.collect())
    }

    fn halve(&mut self) {
        let merge = |pair: &[(Amount, Amount)]| {
            let (mut merged, later) = (pair[0], pair[1]);
            merged.0 += later.0;
            merged.1 += later.1;
            merged
        };
        self.slices = self.slices.chunks_exact(2).map(merge).collect();
        self.slice = self.slice * 2;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_run_keeps_its_totals_in_few_samples() {
        let cpu = |cpu| Amount { cpu, ..Amount::default() };
        let mut meter = Meter { capacity: cpu(2048), ..Meter::default() };
        meter.advance_to(Time(3600));
        (meter.demand, meter.reserved) = (cpu(512), cpu(512));
        let (usage, series) = meter.finish(Time(7201));
        assert_eq!(usage, Usage { paid: cpu(2048 * 7201), reserved: cpu(512 * 3601) });
        assert!((Sample::MAX_COUNT / 2..=Sample::MAX_COUNT).contains(&series.len()));
        assert!(series.iter().all(|sample| sample.capacity == cpu(2048)));
        assert_eq!((series[0].demand, series[series.len() - 1].demand), (cpu(0), cpu(512)));
    }
}
