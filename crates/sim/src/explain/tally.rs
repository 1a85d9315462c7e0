//! Adds up one group's instances and waits into explanations.

use plimsoll_model::{Seconds, Usd};
use plimsoll_planner::Mode;

use super::backlog::Hold;
use super::ledger::{Entry, GroupLedger, Occasion};
use super::occupancy::WHOLE;
use super::{Cause, Dimension, Explanation, Loss, Shares};

/// An instance, with its bill.
pub(super) struct Billed<'a> {
    pub entry: &'a Entry,
    pub cost: Usd,
}

impl Billed<'_> {
    fn is_spare_of(&self, occasion: Occasion) -> bool {
        self.entry.occasion == occasion && !self.entry.has_run_task && !self.entry.never_joined() && !self.is_kept()
    }

    /// Whether a setting wanted it there, empty, for most of its idle time.
    fn is_kept(&self) -> bool {
        let waste = self.entry.host.waste;
        waste.at_min_size + waste.for_target + waste.stalled > waste.surplus
    }

    /// Whether one cause accounts for its whole bill, so that its seconds are not counted again.
    fn is_written_off(&self) -> bool {
        self.entry.never_joined() || self.is_spare_of(Occasion::ColdStart) || self.is_spare_of(Occasion::Flap)
    }
}

/// Instance time of one kind.
#[derive(Default)]
struct Spent {
    instances: u32,
    length: Seconds,
    cost: Usd,
}

pub(super) struct Tally<'a> {
    pub subject: String,
    pub group: &'a GroupLedger,
    pub instances: Vec<Billed<'a>>,
}

impl Tally<'_> {
    pub fn explanations(&self) -> Vec<Explanation> {
        let stranded = Dimension::ALL.map(|exhausted| self.stranded(exhausted));
        let lost = [Loss::SpotInterruption, Loss::Failure, Loss::Termination].map(|to| self.lost(to));
        let others =
            [self.cold_start(), self.flapping(), self.never_joined(), self.launches_failed(), self.too_large()];
        others.into_iter().chain(self.waits()).chain(self.waste()).chain(stranded).chain(lost).flatten().collect()
    }

    fn explain(&self, cause: Cause, cost: Usd, wait: Seconds) -> Explanation {
        Explanation { subject: self.subject.clone(), cause, cost, wait }
    }

    fn whole_bills(&self, include: impl Fn(&Billed) -> bool) -> (u32, Usd) {
        let included = self.instances.iter().filter(|instance| include(instance));
        included.fold((0, Usd::ZERO), |(count, cost), instance| (count + 1, cost + instance.cost))
    }

    /// `time` gives millionths of a second, which cost what the instance did on average.
    fn spent(&self, time: impl Fn(&Entry) -> u64) -> Spent {
        let (mut spent, mut total) = (Spent::default(), 0_u128);
        for instance in self.instances.iter().filter(|instance| !instance.is_written_off()) {
            let time = time(instance.entry);
            spent.instances += u32::from(time > 0);
            spent.cost += instance.cost.scaled(time, instance.entry.host.billed.0.saturating_mul(WHOLE));
            total += u128::from(time);
        }
        Spent { length: Seconds((total / u128::from(WHOLE)) as u64), ..spent }
    }

    fn cold_start(&self) -> Option<Explanation> {
        let wait = self.group.backlog.held(Hold::ColdStart).wait;
        if self.group.mode == Some(Mode::Own) {
            let wait = wait + self.group.backlog.held(Hold::ScaleOut).wait;
            return (wait > Seconds::ZERO).then(|| self.explain(Cause::AwaitedLaunch, Usd::ZERO, wait));
        }
        let Some((waiting, step)) = self.group.first_cold_start else {
            let has_booted = wait > Seconds::ZERO && !self.instances.is_empty();
            return has_booted.then(|| self.explain(Cause::FirstBoot, Usd::ZERO, wait));
        };
        let (launched, _) = self.whole_bills(|instance| instance.entry.occasion == Occasion::ColdStart);
        let (never_used, cost) = self.whole_bills(|instance| instance.is_spare_of(Occasion::ColdStart));
        let spares = self.instances.iter().filter(|instance| instance.is_spare_of(Occasion::ColdStart));
        let (times, never_used_s) = (self.group.cold_starts, spares.map(|spare| spare.entry.host.billed).sum());
        let until_alarm = self.group.mode.is_none();
        let cause = Cause::ColdStart { times, waiting, step, launched, never_used, never_used_s, until_alarm };
        Some(self.explain(cause, cost, wait))
    }

    fn flapping(&self) -> Option<Explanation> {
        let (target, times) = (self.group.census.keep.target?, self.group.flaps);
        let (launched, _) = self.whole_bills(|instance| instance.entry.occasion == Occasion::Flap);
        let (_, cost) = self.whole_bills(|instance| instance.is_spare_of(Occasion::Flap));
        (times > 0).then(|| self.explain(Cause::Flapping { target, times, launched }, cost, Seconds::ZERO))
    }

    fn never_joined(&self) -> Option<Explanation> {
        let (instances, cost) = self.whole_bills(|instance| instance.entry.never_joined());
        let (cluster, wait) = (self.group.wrong_cluster.clone()?, self.group.backlog.held(Hold::Astray).wait);
        (instances > 0).then(|| self.explain(Cause::NeverJoined { cluster, instances }, cost, wait))
    }

    fn launches_failed(&self) -> Option<Explanation> {
        let (failure, backlog) = (self.group.worst_failure.as_ref()?, &self.group.backlog);
        let cause = Cause::LaunchesFailed {
            short_s: backlog.failing,
            purchase: failure.purchase,
            missing: failure.missing,
            pools: failure.refused.len(),
            refusal: failure.refused.first().map(ToString::to_string),
        };
        Some(self.explain(cause, Usd::ZERO, backlog.held(Hold::LaunchesFailed).wait))
    }

    fn too_large(&self) -> Option<Explanation> {
        let (held, idle) = (self.group.backlog.held(Hold::TooLarge), self.spent(|entry| entry.host.waste.stalled));
        let cause = Cause::TooLarge { held_s: held.length, idle_s: idle.length };
        (held.wait > Seconds::ZERO).then(|| self.explain(cause, idle.cost, held.wait))
    }

    fn waits(&self) -> [Option<Explanation>; 3] {
        let GroupLedger { scale_outs, warm_up, max_size, .. } = *self.group;
        let held = |hold, cause: &dyn Fn(Seconds) -> Cause| {
            let held = self.group.backlog.held(hold);
            (held.wait > Seconds::ZERO).then(|| self.explain(cause(held.length), Usd::ZERO, held.wait))
        };
        [
            held(Hold::ScaleOut, &|_| Cause::ScaleOut { times: scale_outs }).filter(|_| scale_outs > 0),
            held(Hold::WarmUp, &|held_s| Cause::WarmUp { warm_up_s: warm_up, held_s }),
            held(Hold::MaxSize, &|held_s| Cause::MaxSize { max_size, held_s }),
        ]
    }

    fn waste(&self) -> [Option<Explanation>; 6] {
        let (keep, most_thin) = (self.group.census.keep, self.group.census.most_thin);
        let wasted = |time: fn(&Entry) -> u64, cause: &dyn Fn(u32, Seconds) -> Cause| {
            let Spent { instances, length, cost } = self.spent(time);
            (length > Seconds::ZERO).then(|| self.explain(cause(instances, length), cost, Seconds::ZERO))
        };
        let booting = |entry: &Entry| entry.host.registered.map_or(0, |_| entry.host.booting.0 * WHOLE);
        let has_controller = self.group.mode.is_some();
        let (min_size, target) = (keep.min_size, keep.target.unwrap_or_default());
        [
            wasted(booting, &|instances, booting_s| Cause::Booting { instances, booting_s }),
            wasted(|entry| entry.host.waste.at_min_size, &|_, idle_s| Cause::IdleAtMinSize { min_size, idle_s }),
            wasted(|entry| entry.host.waste.for_target, &|_, idle_s| Cause::IdleForTarget { target, idle_s }),
            wasted(|entry| entry.host.waste.surplus, &|instances, idle_s| match keep.target {
                _ if has_controller => Cause::IdleUntilRemoved { instances, idle_s },
                Some(_) => Cause::IdleUntilAlarm { instances, idle_s },
                None => Cause::IdleUnmanaged { idle_s },
            }),
            wasted(|entry| entry.host.waste.beside_waiting, &|instances, idle_s| Cause::IdleBesideWaiting {
                instances,
                idle_s,
            }),
            wasted(|entry| entry.host.waste.unpacked, &|_, avoidable_s| {
                if has_controller {
                    Cause::HalfEmpty { instances: most_thin, avoidable_s }
                } else {
                    Cause::NotRepacked { instances: most_thin, avoidable_s }
                }
            }),
        ]
    }

    fn stranded(&self, exhausted: Dimension) -> Option<Explanation> {
        let of = |entry: &Entry| entry.host.stranding[exhausted as usize];
        let full_s: Seconds = self.instances.iter().map(|instance| of(instance.entry).length).sum();
        let [cpu, memory, gpu] = [0, 1, 2].map(|resource| {
            let left: f64 = self.instances.iter().map(|instance| of(instance.entry).left[resource] as f64).sum();
            left / WHOLE as f64 / full_s.0.max(1) as f64
        });
        let spent = self.spent(|entry| {
            let resources = if entry.host.registered.is_some_and(|registered| registered.gpu > 0) { 3 } else { 2 };
            exhausted.others(of(entry).left).sum::<u64>() / resources
        });
        let cause = Cause::Stranded { exhausted, full_s, left_share: Shares { cpu, memory, gpu } };
        (full_s > Seconds::ZERO).then(|| self.explain(cause, spent.cost, Seconds::ZERO))
    }

    fn lost(&self, to: Loss) -> Option<Explanation> {
        let losses = self.instances.iter().filter_map(|instance| instance.entry.lost).filter(|(loss, _)| *loss == to);
        let (instances, tasks) = losses.fold((0, 0), |(count, sum), (_, tasks)| (count + 1, sum + u64::from(tasks)));
        (instances > 0).then(|| self.explain(Cause::Lost { to, instances, tasks }, Usd::ZERO, Seconds::ZERO))
    }
}
