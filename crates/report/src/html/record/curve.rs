//! Levels over time, at a grain that can be made coarser at any point of a run.

use plimsoll_model::{Seconds, Time};

/// `N` levels that change in steps. Each point holds the means from its time to the next point's.
#[derive(Clone, Debug)]
pub struct Curve<const N: usize> {
    /// A power of two. Past the first point, points start at its multiples, and at 1s they are exact.
    grain: Seconds,
    points: Vec<(Time, [f32; N])>,
    level: [f64; N],
    /// The slice that is still open runs from `opened` to `now`, and `area` is level-seconds in it.
    opened: Time,
    now: Time,
    area: [f64; N],
}

impl<const N: usize> Curve<N> {
    pub const EXACT: Seconds = Seconds(1);

    pub fn new(start: Time, grain: Seconds) -> Self {
        Self { grain, points: Vec::new(), level: [0.0; N], opened: start, now: start, area: [0.0; N] }
    }

    pub fn grain(&self) -> Seconds {
        self.grain
    }

    pub fn points(&self) -> &[(Time, [f32; N])] {
        &self.points
    }

    pub fn set(&mut self, time: Time, level: [f64; N]) {
        self.advance_to(time);
        self.level = level;
    }

    /// Sets the level, and then doubles the grain until there are at most `most` points.
    pub fn set_within(&mut self, most: usize, time: Time, level: [f64; N]) {
        self.set(time, level);
        while self.points.len() > most {
            self.coarsen(self.grain * 2);
        }
    }

    pub fn coarsen(&mut self, grain: Seconds) {
        let mut coarse = Self::new(self.points.first().map_or(self.opened, |(start, _)| *start), grain);
        for (time, means) in &self.points {
            coarse.set(*time, means.map(f64::from));
        }
        coarse.set(self.opened, self.open_means());
        coarse.set(self.now, self.level);
        *self = coarse;
    }

    pub fn close(&mut self, end: Time) {
        self.advance_to(end);
        if self.opened < self.now {
            self.push(self.open_means());
        }
    }

    fn advance_to(&mut self, time: Time) {
        while self.now < time {
            let whole_slices_end = Time(time.0 - time.0 % self.grain.0);
            if self.opened == self.now && self.now < whole_slices_end {
                self.now = whole_slices_end;
                self.push(self.level);
                continue;
            }
            let slice_end = self.now.next_tick(self.grain);
            let length = (time.min(slice_end) - self.now).0 as f64;
            self.area.iter_mut().zip(self.level).for_each(|(area, level)| *area += level * length);
            self.now = time.min(slice_end);
            if self.now == slice_end {
                self.push(self.open_means());
            }
        }
    }

    fn open_means(&self) -> [f64; N] {
        self.area.map(|area| area / (self.now - self.opened).0.max(1) as f64)
    }

    fn push(&mut self, means: [f64; N]) {
        let means = means.map(|mean| mean as f32);
        if self.points.last().is_none_or(|(_, last)| *last != means) {
            self.points.push((self.opened, means));
        }
        (self.opened, self.area) = (self.now, [0.0; N]);
    }
}

impl<const N: usize> Default for Curve<N> {
    fn default() -> Self {
        Self::new(Time::ZERO, Self::EXACT)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_short_curve_is_exact_and_keeps_only_changes() {
        let mut curve = Curve::default();
        for (time, level) in [(0, 1.0), (5, 9.0), (5, 2.0), (70, 2.0), (1_000_000, 0.0)] {
            curve.set_within(10, Time(time), [level]);
        }
        curve.close(Time(2_000_000));
        assert_eq!(curve.points(), [(Time(0), [1.0]), (Time(5), [2.0]), (Time(1_000_000), [0.0])]);
    }

    #[test]
    fn a_long_curve_stays_within_its_points_and_keeps_its_area() {
        let (mut curve, level) = (Curve::new(Time(3), Seconds(1)), |step: u64| (step * step % 17) as f64);
        for step in 0..20_000 {
            curve.set_within(100, Time(3 + 7 * step), [level(step)]);
            assert!(curve.points().len() <= 100);
        }
        let end = Time(3 + 7 * 20_000);
        curve.close(end);
        let ends = curve.points().iter().skip(1).map(|(time, _)| *time).chain([end]);
        let spans = curve.points().iter().zip(ends);
        let area: f64 = spans.map(|((start, [mean]), end)| f64::from(*mean) * (end - *start).0 as f64).sum();
        assert!((area / (0..20_000).map(|step| 7.0 * level(step)).sum::<f64>() - 1.0).abs() < 1e-6);
        assert_eq!(curve.grain(), Seconds(2048));
    }
}
