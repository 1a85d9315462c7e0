//! Runs a controller beside the simulated cloud. Every controller gets the same view, reflexes and call rates.

mod decision;
mod hands;
mod manageable;
mod mirror;
mod offers;
mod take_over;

pub use decision::{Decision, Step};
pub use manageable::Hindrances;
pub use offers::Shelf;
use plimsoll_cloud::ec2::InstanceId;
use plimsoll_cloud::ecs::Host;
use plimsoll_cloud::{Cloud, Event};
use plimsoll_model::scenario::{self, Scenario};
use plimsoll_model::{ProviderName, Seconds, Time};
use plimsoll_planner::{Controller, Karpenter, Mode, Planner};

use self::hands::Hands;
use self::mirror::Mirror;
use crate::{Observer, Policy};

const TICK: Seconds = Seconds(5);

#[derive(Clone, Debug)]
enum Brain {
    Plimsoll(Box<Planner>),
    Karpenter(Box<Karpenter>),
}

impl Brain {
    /// `None` for a policy that has no controller.
    fn of(policy: Policy, scenario: &Scenario) -> Option<(Self, Mode)> {
        let planner = |mode| Some((Self::Plimsoll(Box::new(Planner::new(mode, scenario.planner.clone()))), mode));
        match policy {
            Policy::Plimsoll => planner(Mode::Own),
            Policy::PlimsollAssist => planner(Mode::Assist),
            Policy::KarpenterStyle => {
                Some((Self::Karpenter(Box::new(Karpenter::new(scenario.karpenter_style))), Mode::Own))
            }
            _ => None,
        }
    }

    fn controller(&mut self) -> &mut dyn Controller {
        match self {
            Self::Plimsoll(planner) => planner.as_mut(),
            Self::Karpenter(karpenter) => karpenter.as_mut(),
        }
    }
}

/// What the policy's controller does, if it has one.
pub fn mode_of(policy: Policy, scenario: &Scenario) -> Option<Mode> {
    Brain::of(policy, scenario).map(|(_, mode)| mode)
}

/// One provider under control.
#[derive(Clone, Debug)]
struct Station {
    name: ProviderName,
    brain: Brain,
    mirror: Mirror,
    hands: Hands,
    next_plan: Option<Time>,
}

#[derive(Clone, Debug, Default)]
pub struct Control {
    stations: Vec<Station>,
}

impl Control {
    /// An empty instance of each type and zone that may be launched.
    pub fn purchasable(&self, cloud: &Cloud) -> Vec<Host> {
        self.stations.iter().flat_map(|station| station.mirror.shelf().purchasable(cloud)).cloned().collect()
    }

    pub fn next_moment(&self) -> Option<Time> {
        self.stations.iter().flat_map(|station| [station.next_plan, station.hands.next_call()]).flatten().min()
    }

    pub fn notice(&mut self, event: &Event, cloud: &Cloud) {
        for station in &mut self.stations {
            if station.mirror.notice(event, cloud) {
                station.plan_after(cloud.now());
            }
        }
    }

    /// Task protection and a group's settings change without an event.
    pub fn notice_step(&mut self, step: &scenario::Step, now: Time) {
        use scenario::{Change, ServiceChange};
        if matches!(step.change, Change::Group(..) | Change::Service(.., ServiceChange::Protect { .. })) {
            for station in &mut self.stations {
                station.mirror.doubt_everything();
                station.plan_after(now);
            }
        }
    }

    /// Makes the calls that are due, and plans if that is.
    pub fn act(&mut self, cloud: &mut Cloud, observer: &mut dyn Observer) {
        for station in &mut self.stations {
            station.act(cloud, observer);
        }
    }

    /// When something last happens before `until`, if the cloud gets no more work.
    pub fn last_activity(mut self, mut cloud: Cloud, until: Time) -> Option<Time> {
        let (mut last, mut events) = (None, Vec::new());
        while let Some(next) = cloud.next_timer().into_iter().chain(self.next_moment()).min().filter(|&at| at <= until)
        {
            cloud.advance_to(next);
            for is_after_acting in [false, true] {
                if is_after_acting {
                    self.act(&mut cloud, &mut ());
                }
                cloud.drain_events(&mut events);
                // Nobody acts in the second at which a run ends, so it has to go on for one more.
                last = events.last().map(|(time, _)| *time + Seconds(is_after_acting.into())).max(last);
                events.drain(..).for_each(|(_, event)| self.notice(&event, &cloud));
            }
        }
        last
    }

    /// Says why each remaining instance is there.
    pub fn finish(&mut self, cloud: &Cloud, observer: &mut dyn Observer) {
        for Station { name, brain, mirror, .. } in &mut self.stations {
            let snapshot = mirror.refresh(cloud);
            for key in snapshot.instances.iter().map(|instance| instance.key) {
                if let Some(reason) = brain.controller().why_kept(snapshot, key) {
                    let step = Step::Keep { instance: InstanceId(key.0), reason };
                    observer.decision(cloud.now(), &Decision { step, provider: name.clone() });
                }
            }
        }
    }
}

impl Station {
    fn plan_after(&mut self, time: Time) {
        let tick = time.next_tick(TICK);
        self.next_plan = Some(self.next_plan.map_or(tick, |planned| planned.min(tick)));
    }

    fn act(&mut self, cloud: &mut Cloud, observer: &mut dyn Observer) {
        let now = cloud.now();
        if self.hands.make_due_calls(cloud, &mut self.mirror) {
            self.plan_after(now);
        }
        if self.next_plan.take_if(|planned| *planned <= now).is_none() {
            return;
        }
        let plan = self.brain.controller().plan(self.mirror.refresh(cloud));
        let acts = !plan.actions.is_empty();
        self.hands.begin_tick(cloud);
        for (action, reason) in plan.actions {
            if self.hands.can_begin(action, cloud) {
                let step = Step::of(action, reason, self.mirror.snapshot(), |key| InstanceId(key.0));
                observer.decision(now, &Decision { step, provider: self.name.clone() });
                self.hands.begin(action, cloud, &mut self.mirror);
            }
        }
        self.hands.end_tick(now);
        if acts || self.hands.is_removing() {
            self.plan_after(now);
        }
        plan.wake_at.into_iter().for_each(|at| self.plan_after((at - Seconds(1)).max(now)));
    }
}
