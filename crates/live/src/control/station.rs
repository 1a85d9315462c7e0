//! One provider: its planner, and what becomes of each plan.

use plimsoll_model::{Errors, ProviderName, Time};
use plimsoll_planner::{Action, Controller, InstanceKey, Kept, Mode, Planner, Reason, Status};
use plimsoll_sim::Step;

use super::Settings;
use super::basis::Basis;
use super::drains::{self, Drains};
use super::event::{Caution, Event, Voice};
use super::launches::{self, Launches};
use super::observer::Observer;
use super::removals::Removals;
use super::strays::Strays;
use super::watch::{Alarm, Watch};
use crate::custody::Custody;
use crate::snapshot::{Mirror, is_exempt};
use crate::view::{Group, HostId, InstanceId};
use crate::{Clock, Error, ErrorKind, Reader, Result, View};

/// All that is remembered of a provider from one cycle to the next. It may be dropped at any time: custody has the rest.
pub struct Station {
    pub mirror: Mirror,
    provider: ProviderName,
    mode: Mode,
    planner: Planner,
    /// That of the basis which the mirror has.
    edition: u64,
    observer: Observer,
    watch: Watch,
    launches: Launches,
    drains: Drains,
    removals: Removals,
    strays: Strays,
    pub wake_at: Option<Time>,
}

/// What carrying out a plan takes.
pub struct Hands<'a> {
    pub provider: &'a ProviderName,
    pub group: &'a Group,
    pub settings: &'a Settings,
    pub clock: &'a Clock,
    pub voice: Voice<'a>,
    pub reader: &'a mut Reader,
    pub custody: &'a mut Custody,
    pub mirror: &'a mut Mirror,
    pub watch: &'a mut Watch,
}

impl Hands<'_> {
    pub fn host_of(&self, key: InstanceKey) -> Option<(InstanceId, HostId)> {
        let id = self.mirror.id(key)?;
        Some((id.clone(), self.reader.view().host_of(id)?.id.clone()))
    }

    /// Goes by the last read of the instance, and says so in the log. Without EC2's description its tags are unknown.
    pub fn may_be_exempt(&self, id: &InstanceId) -> bool {
        let view = self.reader.view();
        let machine = view.instances.get(id).and_then(|instance| instance.machine.as_ref());
        let may_be =
            machine.is_none_or(|it| is_exempt(&it.tags)) || view.host_of(id).is_some_and(|it| is_exempt(&it.tags));
        if may_be {
            self.voice.withhold(Some(id), Caution::MayBeExempt);
        }
        may_be
    }
}

impl Station {
    pub fn new(provider: &ProviderName, view: &View, basis: &Basis, settings: &Settings) -> Result<Self, Errors> {
        let mode = settings.charge.as_ref().map_or(Mode::Own, |charge| charge.mode);
        let mut mirror = Mirror::new(view, &basis.stack, &basis.catalog, provider, &settings.types)?;
        if settings.once {
            mirror.assume_settled(view);
        }
        let (planner, provider) = (Planner::new(mode, settings.planner.clone()), provider.clone());
        let (observer, watch, launches, drains, removals, strays, wake_at) = Default::default();
        let edition = basis.edition;
        Ok(Self {
            mirror,
            provider,
            mode,
            planner,
            edition,
            observer,
            watch,
            launches,
            drains,
            removals,
            strays,
            wake_at,
        })
    }

    pub fn refresh(&mut self, view: &View, basis: &Basis, settings: &Settings) -> Result<(), Errors> {
        if self.edition != basis.edition && !self.mirror.restock(view, &basis.stack, &basis.catalog, &settings.types)? {
            *self = Self::new(&self.provider, view, basis, settings)?;
        }
        self.edition = basis.edition;
        self.mirror.refresh(view);
        Ok(())
    }

    /// Says what would be done.
    pub fn observe(&mut self, view: &View, voice: Voice<'_>) {
        if !view.is_whole() {
            return voice.withhold(None, unsound(view));
        }
        let plan = self.plan(voice);
        for (action, reason) in self.observer.news(plan, self.mirror.snapshot()) {
            voice.decide(action, reason, &self.mirror);
        }
    }

    pub async fn act(
        &mut self,
        custody: &mut Custody,
        reader: &mut Reader,
        settings: &Settings,
        clock: &Clock,
        voice: Voice<'_>,
    ) -> Result<()> {
        let Some(group) = reader.view().group_of(&self.provider).filter(|it| it.name == *custody.group()).cloned()
        else {
            let message =
                format!("the cluster shows no provider `{}` of the group `{}`", self.provider, custody.group());
            return Err(Error::new(ErrorKind::NoAnswer, message));
        };
        for bought in custody.bought() {
            self.mirror.expect(&bought.instance, &bought.instance_type, &bought.zone, bought.at);
        }
        let is_sound = reader.view().is_sound(clock.now());
        // Operators suspend it to keep every instance, and managed draining then holds no termination.
        let is_frozen = group.suspended.contains("Terminate");
        let mut plan = self.plan(voice);
        plan.retain(|(action, _)| {
            !is_frozen || !matches!(action, Action::Drain(_) | Action::Remove(_) | Action::Abandon(_))
        });
        let strays = self.strays.among(custody.drained(), &self.planner, &self.mirror, reader.view());
        let Self { provider, mirror, watch, .. } = self;
        let hands = &mut Hands { provider, group: &group, settings, clock, voice, reader, custody, mirror, watch };
        self.drains.take_from(&plan);
        self.removals.take_from(&plan, hands);
        self.removals.prune(hands);

        let opened = open(hands, &plan, strays).await;
        let launched = self.launches.carry_out(hands, &plan).await;
        let mut outcome = opened.and(launched).and(launches::rest(hands).await);
        if is_frozen {
            voice.withhold(None, Caution::TerminateSuspended);
        } else if is_sound {
            self.removals.advance(hands).await;
            outcome = outcome.and(self.drains.carry_out(hands).await);
        } else {
            voice.withhold(None, unsound(hands.reader.view()));
        }
        if self.mode == Mode::Own
            && let Some(reason) = watch.alarm(mirror, reader.view())
        {
            return give_up(custody, reason, voice).await;
        }
        outcome?;
        if is_sound { custody.confirm(&group).await } else { Ok(()) }
    }

    /// Whether ending now would waste work that has begun.
    pub fn is_mid_move(&self, custody: &Custody) -> bool {
        let snapshot = self.mirror.snapshot();
        let is_ours = |key| self.mirror.id(key).is_some_and(|id| custody.is_draining(id));
        let is_replacement = |key| self.planner.why_kept(snapshot, key) == Some(Kept::Replacement);
        let is_emptying = |key| is_ours(key) && snapshot.instance(key).is_some_and(|it| it.status == Status::Active);
        let mut keys = snapshot.instances.iter().map(|instance| instance.key);
        let has_work = !self.removals.is_empty() || !self.drains.is_empty() || custody.is_buying();
        has_work || drains::moving(snapshot).any(is_ours) || keys.any(|key| is_replacement(key) || is_emptying(key))
    }

    pub fn is_busy(&self, custody: Option<&Custody>) -> bool {
        let snapshot = self.mirror.snapshot();
        !snapshot.waiting.is_empty()
            || snapshot.instances.iter().any(|instance| instance.status == Status::Starting)
            || custody.is_some_and(|custody| self.is_mid_move(custody))
    }

    /// Says why each instance is there. Times count from `start`.
    pub fn account_for_instances(&self, start: Time, voice: Voice<'_>) {
        let (snapshot, since_start) = (self.mirror.snapshot(), |time: Time| Time((time - start).0));
        for key in snapshot.instances.iter().map(|instance| instance.key) {
            if let Some(id) = self.mirror.id(key).filter(|_| self.mirror.is_exempt(key)) {
                voice.say(&Event::Exempt { instance: id.clone() });
                continue;
            }
            let reason = match self.planner.why_kept(snapshot, key) {
                _ if self.observer.would_disturb(key) => continue,
                Some(Kept::Idle { until_s }) => Kept::Idle { until_s: since_start(until_s) },
                Some(Kept::TooYoung { until_s }) => Kept::TooYoung { until_s: since_start(until_s) },
                Some(reason) => reason,
                None => continue,
            };
            voice.step(Step::Keep { instance: self.mirror.id(key), reason });
        }
    }

    fn plan(&mut self, voice: Voice<'_>) -> Vec<(Action, Reason)> {
        let snapshot = self.mirror.snapshot();
        for size in snapshot.waiting.keys().map(|&kind| snapshot[kind].size) {
            if self.mirror.exceeds_own_types(size) {
                voice.say_once(&Event::OwnTypeTooSmall { size });
            }
        }
        let plan = self.planner.plan(snapshot);
        self.wake_at = if plan.actions.is_empty() { plan.wake_at } else { Some(snapshot.now) };
        plan.actions
    }
}

pub async fn give_up(custody: &mut Custody, reason: Alarm, voice: Voice<'_>) -> Result<()> {
    let why = reason.to_string();
    voice.say_once(&Event::GivingUp { reason });
    custody.give_up(&why).await
}

/// Sets instances `ACTIVE` again, and reports what the planner refrains from.
async fn open(hands: &mut Hands<'_>, plan: &[(Action, Reason)], mut strays: Vec<(InstanceId, Caution)>) -> Result<()> {
    let mut ids = Vec::new();
    for &(action, reason) in plan {
        if let Action::Activate(key) | Action::Drain(key) | Action::Remove(key) | Action::Abandon(key) = action {
            strays.retain(|(id, _)| Some(id) != hands.mirror.id(key));
        }
        if let Action::Activate(key) = action {
            ids.extend(hands.mirror.id(key).filter(|id| hands.custody.is_draining(id)).cloned());
        }
        if matches!(action, Action::Activate(_) | Action::Refrain) {
            hands.voice.decide(action, reason, hands.mirror);
            hands.watch.saw_decision(reason, hands.mirror);
        }
    }
    for (id, caution) in strays {
        hands.voice.withhold(Some(&id), caution);
        ids.push(id);
    }
    if ids.is_empty() { Ok(()) } else { hands.custody.activate(&ids).await }
}

fn unsound(view: &View) -> Caution {
    Caution::UnsoundRead { doubts: view.doubts.iter().take(3).map(ToString::to_string).collect() }
}
