//! Holding a production group safely. Every write to a group or its instances is made here, under a lease and after an
//! entry in a ledger, so that a successor can finish or undo whatever a copy was doing when it died.

mod admission;
mod buying;
mod course;
mod group;
mod hand_back;
mod hold;
mod item;
mod lease;
mod ledger;
mod note;
mod removing;
mod source;
mod timer;
mod vigil;

use std::collections::BTreeSet;

use plimsoll_model::group::Process;
use plimsoll_model::{ClusterName, GroupName, ProviderName, Seconds, Time};
use plimsoll_planner::Mode;

pub use self::admission::refusal;
pub use self::buying::Launched;
use self::course::{Course, course, halted_in};
use self::group::Settings;
pub use self::group::size_of;
pub use self::hand_back::hand_back;
use self::hold::Hold;
use self::ledger::{Armed, Ledger, Phase};
pub use self::ledger::{Bought, Order};
pub use self::note::Note;
pub(crate) use self::source::Source;
use self::timer::Schedule;
pub use self::timer::TimerTerms;
use crate::view::{Group, InstanceId};
use crate::{Aws, Error, ErrorKind, Result};

/// How often a held group is checked for what would have refused a start.
const ADMIT_AGAIN_AFTER: Seconds = Seconds::MINUTE;
/// With no successful cycle for this long, nothing is going to finish the drains or call them off.
const STALLED_AFTER: Seconds = Seconds::minutes(10);

#[derive(Clone, Debug)]
pub struct Terms {
    pub cluster: ClusterName,
    pub provider: ProviderName,
    pub group: GroupName,
    pub mode: Mode,
    pub table: String,
    pub timer: Option<TimerTerms>,
}

impl Terms {
    /// In `assist` managed scaling never stops, so there is nothing for a timer to rescue.
    fn timer(&self) -> Option<&TimerTerms> {
        self.timer.as_ref().filter(|_| self.mode == Mode::Own)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Standing {
    Holding,
    Standby {
        holder: String,
    },
    /// The group was handed back, and this process will not take it again.
    Retired {
        why: String,
    },
}

pub struct Custody {
    hold: Hold,
    terms: Terms,
    /// The item's count when this copy started. A higher one retires it.
    halts_at_start: u64,
    /// Why this copy retired, if it did.
    gave_up: Option<String>,
    has_held: bool,
    /// The ledger's drains are another copy's, or of a plan that was dropped with the lease.
    has_foreign_drains: bool,
    admitted_at: Time,
    /// When a cycle last succeeded, or else when this copy got the lease.
    confirmed_at: Time,
    /// What Scheduler is known to have.
    schedules: [Option<Schedule>; 2],
    /// Instances whose termination may have been begun.
    unanswered: BTreeSet<InstanceId>,
}

impl Custody {
    /// Checks that the group can be managed and that the permissions are there. It changes nothing.
    pub async fn open(aws: Aws, terms: Terms) -> Result<Self> {
        if terms.mode == Mode::Own && terms.timer.is_none() {
            let error = Error::new(ErrorKind::Unusable, "the mode `own` needs a role for its dead-man timer");
            return Err(error.help("give --timer-role"));
        }
        if let Some(reason) = refusal(&aws, &terms.provider, &terms.group).await? {
            return Err(Error::new(ErrorKind::Rejected, reason).help("it can only be observed"));
        }
        let hold = Hold::open(&aws, &terms.table, &terms.group).await?;
        admission::check_permissions(&hold.table, &terms).await?;
        Ok(Self {
            halts_at_start: hold.item.halts,
            hold,
            terms,
            gave_up: None,
            has_held: false,
            has_foreign_drains: false,
            admitted_at: aws.clock.now(),
            confirmed_at: aws.clock.now(),
            schedules: [None, None],
            unanswered: BTreeSet::new(),
        })
    }

    /// Begins a cycle, before the cluster is read: renews or seeks the lease, and takes or checks the group.
    pub async fn keep(&mut self) -> Result<Standing> {
        if self.hold.is_held() {
            self.hold.renew().await?;
        } else {
            self.seek().await?;
        }
        // The count starts again in an item that was deleted, which neither recalls a copy nor hides a later halt.
        (self.gave_up, self.halts_at_start) = (self.retirement(), self.halts_at_start.min(self.hold.item.halts));
        if self.hold.is_held() && self.retirement().is_none() {
            self.check().await?;
        }
        Ok(match self.retirement() {
            Some(why) => self.retire(&why).await.map(|()| Standing::Retired { why })?,
            None if self.hold.is_held() => Standing::Holding,
            None => Standing::Standby { holder: self.hold.item.holder.clone() },
        })
    }

    /// Ends a successful cycle, without which the timer is pushed on for only so long.
    pub async fn confirm(&mut self, group: &Group) -> Result<()> {
        let now = self.now();
        self.unanswered.retain(|instance| group.members.contains_key(instance));
        self.hold.remember(|ledger| ledger.prune(|instance| group.members.contains_key(instance), now));
        self.confirmed_at = now;
        self.push_timer(now + timer::LEAD).await
    }

    async fn push_timer(&mut self, deadline: Time) -> Result<()> {
        let is_due = |armed: &&Armed| armed.deadline + timer::PUSH_AFTER <= deadline;
        if let Some(armed) = self.hold.taken()?.timer.as_ref().filter(is_due) {
            let pushed = Armed { deadline, ..armed.clone() };
            self.put_schedules(pushed.deadline).await?;
            self.hold.remember(|ledger| ledger.timer = Some(pushed));
        }
        Ok(())
    }

    pub fn group(&self) -> &GroupName {
        &self.terms.group
    }

    /// False from 30 s after the last renewal of the lease.
    pub fn may_write(&self) -> bool {
        self.hold.may_write()
    }

    /// Whether another copy has the lease, and has yet to show that it is alive.
    pub fn doubts_the_holder(&self) -> bool {
        !self.hold.is_held() && !self.hold.item.holder.is_empty() && !self.hold.watch.saw_life()
    }

    pub fn take_notes(&mut self) -> Vec<Note> {
        std::mem::take(&mut self.hold.notes)
    }

    /// Hands the group back, and lets another copy take it. If this fails it can be called again.
    pub async fn release(&mut self) -> Result<()> {
        self.hold.give_back("This copy is stopping.").await?;
        self.hold.release().await
    }

    /// Hands the group back and retires every copy that is running. If this fails, [`Self::keep`] tries again.
    pub async fn give_up(&mut self, why: &str) -> Result<()> {
        self.gave_up = Some(why.to_owned());
        self.retire(why).await
    }

    fn now(&self) -> Time {
        self.hold.now()
    }

    fn is_halted(&self) -> bool {
        self.hold.item.halts > self.halts_at_start
    }

    fn retirement(&self) -> Option<String> {
        self.gave_up.clone().or_else(|| self.is_halted().then(|| self.hold.item.halt_reason.clone()))
    }

    async fn retire(&mut self, why: &str) -> Result<()> {
        if !self.hold.is_held() {
            return Ok(());
        }
        let halted = if self.is_halted() { Ok(None) } else { self.hold.table.halt(why).await };
        self.hold.give_back(why).await?;
        halted?;
        self.hold.release().await
    }

    /// A retired copy wants the lease only to clear up after a dead one.
    async fn seek(&mut self) -> Result<()> {
        if !self.hold.is_free().await? || (self.retirement().is_some() && self.hold.item.ledger.is_none()) {
            return Ok(());
        }
        let from = self.hold.item.holder.clone();
        if self.hold.claim().await? {
            (self.has_foreign_drains, self.schedules, self.confirmed_at) = (true, [None, None], self.now());
            if self.hold.ledger().is_some() && !from.is_empty() {
                self.hold.notes.push(Note::Inherited { from });
            }
        }
        Ok(())
    }

    /// What makes the group safe comes before the admission, whose reads may be what keeps failing.
    async fn check(&mut self) -> Result<()> {
        let settings = self.hold.settings().await?;
        let was_running = self.has_held || self.hold.watch.saw_life();
        let course = course(self.hold.ledger(), &settings.suspended, &self.terms, was_running);
        match course {
            Course::Yield(process) => self.gave_up = Some(format!("Someone, or the timer, resumed {process}.")),
            Course::CarryOn => self.carry_on(&settings).await?,
            Course::StartAgain => self.hold.give_back("What an earlier take-over left behind is undone first.").await?,
            Course::TakeOver => {}
        }
        self.admit_again(&settings).await?;
        if self.gave_up.is_none() && course != Course::CarryOn {
            self.take_over().await?;
        }
        (self.has_held, self.has_foreign_drains) = (true, false);
        Ok(())
    }

    async fn carry_on(&mut self, settings: &Settings) -> Result<()> {
        let is_stalled = self.now() - self.confirmed_at >= STALLED_AFTER && self.drained().next().is_some();
        if self.has_foreign_drains || is_stalled {
            self.hold.undo_drains().await?;
            self.hold.notes.extend(is_stalled.then_some(Note::Stalled));
        }
        self.hold.adopt(&settings.source)?;
        self.finish_launch().await?;
        self.widen().await
    }

    async fn admit_again(&mut self, settings: &Settings) -> Result<()> {
        if self.gave_up.is_none() && self.now() - self.admitted_at >= ADMIT_AGAIN_AFTER {
            let Terms { provider, group, .. } = &self.terms;
            let refusal = admission::refusal_of(self.hold.aws(), provider, group, settings).await?;
            self.gave_up = refusal.map(|reason| format!("The group can no longer be managed: {reason}."));
            self.admitted_at = self.now();
        }
        Ok(())
    }

    /// Each step can be undone from what the ones before it stored.
    async fn take_over(&mut self) -> Result<()> {
        let settings = self.hold.settings().await?;
        // A list of types may name several templates. A role that lacks one could narrow it, and never restore it.
        if self.terms.mode == Mode::Own && !matches!(settings.source, Source::LaunchConfigurationName(_)) {
            unless_rejected(
                self.hold.change("UpdateAutoScalingGroup", settings.source.update(&self.terms.group)).await,
            )?;
        }
        let suspended = &halted_in(self.terms.mode) - &settings.suspended;
        let deadline = self.now() + timer::LEAD;
        let timer = self.terms.timer().map(|timer| Armed { schedule_group: timer.group.clone(), deadline });
        self.hold
            .store(Some(Ledger::new(self.terms.cluster.clone(), settings.source, suspended.clone(), timer)))
            .await?;
        self.schedules = [None, None];
        self.set_timer().await?;
        self.hold.switch("SuspendProcesses", &suspended).await?;
        self.hold.record(|ledger| ledger.phase = Phase::Holding).await?;
        self.hold.notes.push(Note::TookOver { suspended: suspended.into_iter().collect() });
        if settings.suspended.contains(&Process::AlarmNotification) {
            self.hold.notes.push(Note::AlreadySuspended);
        }
        Ok(())
    }

    /// Makes the schedules match the ledger, without pushing them on. Past the deadline they are left to fire.
    async fn set_timer(&mut self) -> Result<()> {
        match &self.hold.taken()?.timer {
            Some(armed) if self.now() < armed.deadline => self.put_schedules(armed.deadline).await,
            _ => Ok(()),
        }
    }

    async fn put_schedules(&mut self, at: Time) -> Result<()> {
        let Some(terms) = self.terms.timer() else { return Ok(()) };
        let aws = self.hold.aws().clone();
        let wanted = timer::schedules(&self.terms.group, self.hold.taken()?, at);
        for (known, wanted) in self.schedules.iter_mut().zip(wanted) {
            if known.take().as_ref() != Some(&wanted) {
                self.hold.fenced(wanted.put(&aws, terms)).await?;
            }
            *known = Some(wanted);
        }
        Ok(())
    }
}

/// For a call that has done its job even if AWS rejects it.
fn unless_rejected<T>(outcome: Result<T>) -> Result<()> {
    outcome.map(drop).or_else(|error| if error.kind == ErrorKind::Rejected { Ok(()) } else { Err(error) })
}
