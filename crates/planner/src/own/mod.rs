//! plimsoll's own planner. Each plan is the same list of steps; see [`Planner::plan`].

mod buy;
mod consolidate;
mod demand;
mod idle;
mod market;
mod moves;
mod outlook;
mod patience;
mod scale_out;
mod spares;
mod thinning;

use std::collections::{BTreeMap, BTreeSet};

use plimsoll_model::planner::PlannerSettings;
use plimsoll_model::{Purchase, Seconds, Time};

use self::market::Values;
use self::moves::Moves;
use self::outlook::Outlook;
use self::patience::Patience;
use self::scale_out::Shortage;
use crate::{Action, Bin, Controller, Instance, InstanceKey, Kept, OfferId, Plan, Reason, Snapshot, Status};

pub const BOOT_LIMIT: Seconds = Seconds::minutes(10);
const SPOT_REVALUATION: Seconds = Seconds::minutes(10);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    /// Managed scaling launches; the planner only drains and removes.
    Assist,
    /// The planner launches too.
    Own,
}

#[derive(Clone, Debug)]
pub struct Planner {
    mode: Mode,
    settings: PlannerSettings,
    values: Values,
    valued_at: Time,
    offers_valued: usize,
    patience: Patience,
    shortage: Shortage,
    moves: Moves,
    /// Those that were starting, and those that were idle and since when, at the last plan.
    starting: Vec<InstanceKey>,
    idle: Vec<(InstanceKey, OfferId, Time)>,
    /// Drained to keep new tasks off, not to move any. They are the first room that waiting tasks get.
    closed: BTreeSet<InstanceKey>,
    abandoned: BTreeSet<InstanceKey>,
    /// Why each empty instance outlived the last plan.
    kept: BTreeMap<InstanceKey, Kept>,
    next_thinning: Time,
    outlook: Outlook,
}

/// One plan in the making.
struct Round<'a> {
    snapshot: &'a Snapshot,
    plan: Plan,
    starting: Vec<&'a Instance>,
    /// Active or closed, and without tasks.
    idle: Vec<&'a Instance>,
    warned: Vec<&'a Instance>,
    /// The group's size once the plan so far is carried out.
    size: u32,
    busy: u32,
    /// What waiting tasks will leave of the starting instances that they have claimed.
    leftovers: Vec<Bin>,
    /// Instances that an earlier step has a use for.
    claimed: BTreeMap<InstanceKey, Kept>,
}

impl Planner {
    pub fn new(mode: Mode, settings: PlannerSettings) -> Self {
        Self {
            mode,
            patience: Patience::new(settings.wait_price),
            settings,
            values: Values::default(),
            valued_at: Time::ZERO,
            offers_valued: 0,
            shortage: Shortage::default(),
            moves: Moves::default(),
            starting: Vec::new(),
            idle: Vec::new(),
            closed: BTreeSet::new(),
            abandoned: BTreeSet::new(),
            kept: BTreeMap::new(),
            next_thinning: Time::ZERO,
            outlook: Outlook::default(),
        }
    }

    /// Sorts the instances, and learns from what became of them since the last plan.
    fn observe<'a>(&mut self, snapshot: &'a Snapshot) -> Round<'a> {
        let is_stale = snapshot.offers.len() != self.offers_valued
            || (snapshot.purchase == Purchase::Spot && snapshot.now >= self.valued_at + SPOT_REVALUATION);
        if is_stale {
            (self.valued_at, self.offers_valued) = (snapshot.now, snapshot.offers.len());
        }
        self.values.update(snapshot, is_stale);
        self.closed.retain(|&key| snapshot.instance(key).is_some_and(|instance| instance.status != Status::Leaving));
        self.abandoned.retain(|&key| snapshot.instance(key).is_some());
        self.moves.progress.observe(snapshot);

        let (plan, starting, idle, warned, claimed) = Default::default();
        let mut round =
            Round { snapshot, plan, starting, idle, warned, size: 0, busy: 0, leftovers: Vec::new(), claimed };
        for instance in &snapshot.instances {
            round.size += u32::from(instance.status != Status::Leaving);
            match instance.status {
                _ if instance.has_warning => round.warned.push(instance),
                Status::Leaving => {}
                Status::Starting => round.starting.push(instance),
                _ if !instance.tasks.is_empty() => round.busy += 1,
                Status::Draining if !self.closed.contains(&instance.key) => {}
                Status::Active | Status::Draining => round.idle.push(instance),
            }
        }
        for instance in self.starting.iter().filter_map(|&key| snapshot.instance(key)) {
            if instance.status == Status::Active {
                self.patience.saw_boot(snapshot.now - instance.launched);
            }
        }
        for &(key, offer, since) in &self.idle {
            if let Some(instance) = snapshot.instance(key).filter(|instance| instance.changed > since) {
                self.patience.saw_gap(offer, instance.changed - since);
            }
        }
        self.starting = round.starting.iter().map(|instance| instance.key).collect();
        self.idle = round.idle.iter().map(|instance| (instance.key, instance.offer, instance.changed)).collect();
        round
    }

    /// Gives up instances that EC2 is taking back or that never joined. Beside managed scaling, both are its business.
    fn write_off(&mut self, round: &mut Round<'_>) {
        if self.mode == Mode::Assist {
            return;
        }
        for instance in round.warned.iter().filter(|instance| instance.status != Status::Leaving) {
            if self.abandoned.insert(instance.key) {
                round.plan.push(Action::Abandon(instance.key), Reason::SpotWarning);
            }
        }
        let now = round.snapshot.now;
        for late in round.starting.extract_if(.., |instance| now - instance.launched >= BOOT_LIMIT) {
            // At its minimum the group would refuse. The instance no longer counts as room, and goes once another comes.
            if round.size > round.snapshot.min_size {
                round.size -= 1;
                self.shortage.saw_failed_boot(now);
                round.plan.push(Action::Remove(late.key), Reason::NeverRegistered { after_s: now - late.launched });
            }
        }
        if let Some(oldest) = round.starting.first() {
            round.plan.wake_by(oldest.launched + BOOT_LIMIT);
        }
    }
}

impl Controller for Planner {
    fn plan(&mut self, snapshot: &Snapshot) -> Plan {
        let mut round = self.observe(snapshot);
        self.write_off(&mut round);
        self.advance_moves(&mut round);
        self.scale_out(&mut round);
        self.keep_headroom(&mut round);
        self.remove_idle(&mut round);
        self.thin_out(&mut round);
        self.consolidate(&mut round);
        self.kept = round.claimed;
        round.plan
    }

    fn why_kept(&self, snapshot: &Snapshot, key: InstanceKey) -> Option<Kept> {
        let instance = snapshot.instance(key)?;
        let of_age = instance.launched + self.settings.minimum_age;
        Some(match (instance.status, self.kept.get(&key), snapshot.hold_on(instance)) {
            (Status::Starting, ..) => Kept::Starting,
            (Status::Leaving, ..) => Kept::Leaving,
            (_, Some(kept), _) => *kept,
            (Status::Draining, ..) if self.closed.contains(&key) || self.moves.involves(key) => Kept::Emptying,
            (Status::Draining, ..) => Kept::DrainedByOthers,
            (_, _, Some(by)) => Kept::Held { by },
            _ if snapshot.now < of_age => Kept::TooYoung { until_s: of_age },
            _ if self.has_yet_to_weigh(snapshot, instance) => Kept::AwaitsTurn,
            _ => Kept::WorthKeeping { used_percent: snapshot.used_percent(instance) },
        })
    }
}
