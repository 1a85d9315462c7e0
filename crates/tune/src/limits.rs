//! What a setting must keep to, so that it cannot be cheap by doing less.

use plimsoll_model::Seconds;
use plimsoll_model::scenario::Scenario;

use crate::{Figures, Request};

/// One task in this many may wait beyond the 95th percentile, and so at most that many may never start.
const TAIL: u64 = 20;
/// About how long it takes to replace an instance. A default limit leaves room for that.
const ONE_REPLACEMENT: Seconds = Seconds::minutes(2);
/// What a service may be short for beyond twice as long as now, where there is no Spot.
const STARVATION: Seconds = Seconds::minutes(15);
/// How much more of the work may go undone, where tasks are lost, cut off or never started.
const UNDONE_MARGIN: f64 = 0.01;
/// Work that is not done is further from the limits than any wait.
const UNDONE_EXCESS: f64 = 1e6;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Limits {
    /// On the 95th percentile. `None` if none is given and no task starts now.
    pub wait: Option<Bound>,
    /// On any one service's time below its desired count.
    pub below_desired: Bound,
    /// That bound is only there so that the many tasks of one service cannot hide how another starves.
    is_below_desired_loose: bool,
    /// The worst of each figure under the current settings.
    now: Figures,
    /// The scenario's duration may end a run before its standalone tasks are done.
    cuts_off: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Bound {
    pub most: Seconds,
    /// By the user. Otherwise it follows from the current settings.
    pub is_given: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Breach {
    Wait,
    /// The 95th percentile hides waits so long that the mean is beyond the limit.
    MeanWait,
    BelowDesired,
    Unstarted,
    /// More tasks lose their instance than now, and not to Spot.
    Interrupted,
    /// More tasks are lost to Spot than now, and more of the demand goes without capacity.
    Outage,
    Undone,
}

impl Breach {
    pub(crate) fn is_of_time(self) -> bool {
        matches!(self, Self::Wait | Self::MeanWait | Self::BelowDesired)
    }
}

impl Limits {
    /// How far a default limit is above the current figure. Waits differ by about this much from seed to seed.
    pub const MARGIN_PERCENT: u64 = 10;

    /// `current` are runs of the stack as it is.
    pub(crate) fn new(request: &Request, scenario: &Scenario, current: &[Figures], has_spot: bool) -> Self {
        let now = current.iter().copied().reduce(worst).unwrap_or_default();
        let given = |most| Bound { most, is_given: true };
        let above = |now: Seconds, least: Seconds| {
            let margin = Seconds(now.0 * Self::MARGIN_PERCENT / 100).max(least);
            Bound { most: Seconds(now.0.saturating_add(margin.0)), is_given: false }
        };
        let wait = request.max_wait.map(given).or((now.tasks.started > 0).then(|| above(now.wait.p95, Seconds::ZERO)));
        let longer_wait = Seconds(request.max_wait.map_or(0, |wait| wait.0.saturating_sub(now.wait.p95.0)));
        let by_default = if has_spot {
            above(now.below_desired, longer_wait.max(ONE_REPLACEMENT))
        } else {
            // Each time that a service grows, it may be short for as much longer as its tasks may wait.
            let p95 = now.wait.p95.0.max(1);
            let stretched = now.below_desired.0.saturating_mul(p95.saturating_add(longer_wait.0)) / p95;
            Bound { most: Seconds(stretched.saturating_mul(2).saturating_add(STARVATION.0)), is_given: false }
        };
        Self {
            wait,
            below_desired: request.max_below_desired.map_or(by_default, given),
            is_below_desired_loose: !has_spot && request.max_below_desired.is_none(),
            now,
            cuts_off: scenario.duration.is_some() && !scenario.batches.is_empty(),
        }
    }

    pub fn are_given(&self) -> bool {
        self.wait.into_iter().chain([self.below_desired]).any(|bound| bound.is_given)
    }

    /// How many times its limit the worst of the figures is: at most 1 for a run that is within all.
    pub(crate) fn excess(&self, run: &Figures) -> f64 {
        self.ratios(run).map(|(_, ratio)| ratio).fold(0.0, f64::max)
    }

    pub(crate) fn breach(&self, run: &Figures) -> Option<Breach> {
        self.breaches(run).reduce(|a, b| if b.1 > a.1 { b } else { a }).map(|(breach, _)| breach)
    }

    /// Whether the run would be within the limits if a longer wait were allowed.
    pub(crate) fn is_only_slow(&self, run: &Figures) -> bool {
        let is_slow = self.breaches(run).any(|(breach, _)| breach == Breach::Wait);
        self.breaches(run).all(|(breach, _)| match breach {
            Breach::Wait | Breach::MeanWait => is_slow,
            Breach::BelowDesired => is_slow && !self.below_desired.is_given,
            _ => false,
        })
    }

    fn breaches(&self, run: &Figures) -> impl Iterator<Item = (Breach, f64)> {
        self.ratios(run).filter(|(_, ratio)| *ratio > 1.0)
    }

    fn ratios(&self, run: &Figures) -> impl Iterator<Item = (Breach, f64)> {
        let ratio = |seconds: f64, most: f64| (seconds + 1.0) / (most + 1.0);
        let (wait, mean_now) = (run.wait, self.now.wait.mean);
        let waits = self.wait.into_iter().flat_map(move |Bound { most, is_given }| {
            let as_now = if is_given { 0.0 } else { mean_now * (1.0 + Self::MARGIN_PERCENT as f64 / 100.0) };
            [
                (Breach::Wait, ratio(wait.p95.0 as f64, most.0 as f64)),
                (Breach::MeanWait, ratio(wait.mean, as_now.max(most.0 as f64))),
            ]
        });
        let below = Some(ratio(run.below_desired.0 as f64, self.below_desired.most.0 as f64))
            .filter(|ratio| !self.is_below_desired_loose || *ratio > 1.0);
        let work = self.shortfall(run).map(|breach| (breach, UNDONE_EXCESS * (1.0 + run.undone * 10.0)));
        waits.chain(below.map(|ratio| (Breach::BelowDesired, ratio))).chain(work)
    }

    fn shortfall(&self, run: &Figures) -> Option<Breach> {
        let (tasks, now) = (run.tasks, self.now.tasks);
        let loses_more = tasks.interrupted > now.interrupted;
        let is_outage_limited = self.below_desired.is_given && run.below_desired > Seconds::ZERO;
        if tasks.never_started > now.never_started.min(tasks.submitted / TAIL) {
            Some(Breach::Unstarted)
        } else if loses_more && !run.uses_spot {
            Some(Breach::Interrupted)
        } else if loses_more && !is_outage_limited && run.outage > self.now.outage + UNDONE_MARGIN {
            Some(Breach::Outage)
        } else {
            let has_gaps = self.cuts_off || tasks.never_started > 0;
            (has_gaps && run.undone > self.now.undone + UNDONE_MARGIN).then_some(Breach::Undone)
        }
    }
}

fn worst(mut a: Figures, b: Figures) -> Figures {
    a.wait.p95 = a.wait.p95.max(b.wait.p95);
    a.wait.mean = a.wait.mean.max(b.wait.mean);
    a.below_desired = a.below_desired.max(b.below_desired);
    a.outage = a.outage.max(b.outage);
    a.undone = a.undone.max(b.undone);
    a.tasks.never_started = a.tasks.never_started.max(b.tasks.never_started);
    a.tasks.interrupted = a.tasks.interrupted.max(b.tasks.interrupted);
    a
}
