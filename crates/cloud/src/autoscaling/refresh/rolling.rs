//! A refresh goes a batch at a time, and each batch must be in service and warm before the next begins.

use plimsoll_model::group::{Process, ProtectedInstances};
use plimsoll_model::{Seconds, Time};

use super::{Refresh, RefreshStatus, Wait};
use crate::Cloud;
use crate::autoscaling::{Group, GroupId, Lifecycle, Member, Replacement, Termination};
use crate::ec2::InstanceId;

/// How long it waits for capacity, or for protection to be lifted.
const PATIENCE: Seconds = Seconds::HOUR;
const LONGEST: Seconds = Seconds::hours(14 * 24);

/// A group's instances as a refresh sees them.
#[derive(Default)]
struct Census {
    /// All that are outdated, whatever their state.
    outdated: u32,
    /// Outdated, in service, and free to be replaced.
    free: Vec<InstanceId>,
    /// Outdated, and in the warm pool.
    warm: Vec<InstanceId>,
    /// Those of the present batch that are still in service.
    batch: Vec<InstanceId>,
    is_launching: bool,
    is_terminating: bool,
    warming_units: u32,
    warm_at: Option<Time>,
}

impl Refresh {
    fn overrides_protection(&self) -> bool {
        self.preferences.scale_in_protected_instances == Some(ProtectedInstances::Refresh)
    }

    fn is_outdated(&self, group: &Group, id: InstanceId, member: &Member) -> bool {
        let (class, menu) = (&member.class, &group.menu);
        let is_current = menu.offer(&class.instance_type).is_some_and(|offer| offer.template == class.template);
        let is_ignored = self.preferences.scale_in_protected_instances == Some(ProtectedInstances::Ignore);
        let is_untouched = self.rollback.is_some_and(|rollback| Some(id) <= rollback.last_untouched);
        let is_skipped = is_untouched
            || is_current && (self.preferences.skip_matching || self.rollback.is_some())
            || member.is_protected && is_ignored;
        Some(id) <= self.last_old && !is_skipped
    }

    /// A rollback has no checkpoints.
    fn next_checkpoint(&self) -> Option<u32> {
        let mut checkpoints = self.preferences.checkpoint_percentages.iter().copied();
        checkpoints.find(|&percent| percent > self.checked).filter(|_| self.rollback.is_none())
    }

    /// How many instances may be replaced before the next checkpoint.
    fn allowance(&self) -> usize {
        let goal = (u64::from(self.total) * u64::from(self.next_checkpoint().unwrap_or(100))).div_ceil(100);
        goal.saturating_sub((self.total - self.remaining).into()).max(1) as usize
    }
}

impl Group {
    /// Whether protection calls off a replacement for this reason.
    pub(in crate::autoscaling) fn protection_stops(&self, why: Replacement) -> bool {
        match why {
            Replacement::SpotAtRisk => false,
            Replacement::Refresh => !self.active_refresh().is_some_and(Refresh::overrides_protection),
            _ => true,
        }
    }
}

impl Cloud {
    pub(in crate::autoscaling) fn advance_refresh(&mut self, id: GroupId) {
        let group = &self.autoscaling.groups[id];
        let Some(refresh) = group.active_refresh() else { return };
        let (status, held) = (refresh.status, refresh.wait);
        if status == RefreshStatus::Cancelling {
            if group.pending() == 0 && !self.refresh_census(id).is_terminating {
                self.end_refresh(id, RefreshStatus::Cancelled, None);
            }
            return;
        }
        let deadline = refresh.started + LONGEST;
        if self.now >= deadline {
            let status = if refresh.rollback.is_some() { RefreshStatus::RollbackFailed } else { RefreshStatus::Failed };
            return self.end_refresh(id, status, held);
        }
        let is_suspended = [Process::InstanceRefresh, Process::Launch, Process::Terminate]
            .into_iter()
            .any(|it| group.is_suspended(it));
        if status == RefreshStatus::Pending {
            self.change_refresh(id, |refresh| refresh.status = RefreshStatus::InProgress);
            self.wake_group(id, deadline);
        }
        let wait = match held {
            Some(Wait::Checkpoint { until } | Wait::Bake { until }) if self.now < until => held,
            _ if is_suspended => Some(Wait::Suspended),
            _ => self.finish_batch(id).or_else(|| self.pass_checkpoint(id)).or_else(|| self.begin_batch(id)),
        };
        match wait {
            Some(wait) => self.hold_refresh(id, wait),
            None => self.conclude_refresh(id),
        }
    }

    fn refresh_census(&self, id: GroupId) -> Census {
        let (group, mut census) = (&self.autoscaling.groups[id], Census::default());
        let Some(refresh) = group.active_refresh() else { return census };
        for (id, member) in group.roster.all.iter().map(|&id| (id, &self.autoscaling.members[id])) {
            let is_outdated = refresh.is_outdated(group, id, member);
            census.outdated += u32::from(is_outdated);
            let warm_at = member.in_service_since.map(|since| since + refresh.warmup());
            match member.lifecycle {
                Lifecycle::TerminatingWait => census.is_terminating |= is_outdated,
                Lifecycle::Warmed => census.warm.extend(is_outdated.then_some(id)),
                Lifecycle::InService if member.replacement == Some(Replacement::Refresh) => census.batch.push(id),
                Lifecycle::InService if Some(id) > refresh.last_old && warm_at > Some(self.now) => {
                    census.warming_units += member.weight();
                    census.warm_at = census.warm_at.max(warm_at);
                }
                Lifecycle::InService if member.is_protected && !refresh.overrides_protection() => {}
                Lifecycle::InService => census.free.extend(is_outdated.then_some(id)),
                _ => census.is_launching = true,
            }
        }
        census
    }

    pub(super) fn count_outdated(&mut self, id: GroupId) {
        let remaining = self.refresh_census(id).outdated;
        self.change_refresh(id, |refresh| {
            (refresh.remaining, refresh.total) = (remaining, refresh.total.max(remaining))
        });
    }

    /// Terminates as much of the batch as the group can spare. `None` once the batch is done.
    fn finish_batch(&mut self, id: GroupId) -> Option<Wait> {
        let Census { batch, warming_units, .. } = self.refresh_census(id);
        for instance in batch {
            let group = &self.autoscaling.groups[id];
            let unready = warming_units + self.autoscaling.members[instance].weight();
            if group.in_service_capacity().saturating_sub(unready) >= group.bounds(Replacement::Refresh).0 {
                self.dismiss(instance, Termination::Replaced { why: Replacement::Refresh });
            }
        }
        let (group, census) = (&self.autoscaling.groups[id], self.refresh_census(id));
        if census.is_launching || group.roster.staying() < group.desired || group.warm_shortfall() > 0 {
            Some(Wait::Capacity)
        } else if let Some(until) = census.warm_at {
            Some(Wait::Warmup { until })
        } else if census.is_terminating {
            Some(Wait::Termination)
        } else if !census.batch.is_empty() {
            Some(Wait::Capacity)
        } else {
            self.count_outdated(id);
            None
        }
    }

    fn pass_checkpoint(&mut self, id: GroupId) -> Option<Wait> {
        let refresh = self.autoscaling.groups[id].refresh.as_mut()?;
        let percent = refresh.percentage_complete();
        refresh.next_checkpoint().filter(|&checkpoint| checkpoint <= percent)?;
        refresh.checked = percent;
        refresh.next_checkpoint()?;
        let delay = refresh.preferences.checkpoint_delay.filter(|&delay| delay > Seconds::ZERO)?;
        Some(Wait::Checkpoint { until: self.now + delay })
    }

    /// `None` if nothing is left to replace, or the last checkpoint has been passed.
    fn begin_batch(&mut self, id: GroupId) -> Option<Wait> {
        let (group, Census { mut free, warm, .. }) = (&self.autoscaling.groups[id], self.refresh_census(id));
        let refresh = group.active_refresh()?;
        let is_past_last = refresh.checked > 0 && refresh.rollback.is_none() && refresh.next_checkpoint().is_none();
        if refresh.remaining == 0 || is_past_last {
            return None;
        } else if free.is_empty() && warm.is_empty() {
            return Some(Wait::Protection);
        }
        let ((least, most), allowance, now) = (group.bounds(Replacement::Refresh), refresh.allowance(), self.now);
        self.sort_for_termination(group, &mut free);
        if free.is_empty() {
            let reason = Termination::Replaced { why: Replacement::Refresh };
            warm.into_iter().take(allowance).for_each(|instance| self.dismiss(instance, reason));
        }
        let mut units = 0;
        for (index, instance) in free.into_iter().take(allowance).enumerate() {
            units += self.autoscaling.members[instance].weight();
            if index > 0 && units > most - least {
                break;
            }
            self.replace(id, instance, Replacement::Refresh);
        }
        self.change_refresh(id, |refresh| refresh.waiting_since = now);
        self.finish_batch(id).or_else(|| {
            // The group was above its size and needed no successors, so the next batch can follow at once.
            self.wake_group(id, now);
            Some(Wait::Capacity)
        })
    }

    fn hold_refresh(&mut self, id: GroupId, wait: Wait) {
        let Some(refresh) = &mut self.autoscaling.groups[id].refresh else { return };
        if refresh.wait.replace(wait) != Some(wait) {
            refresh.waiting_since = self.now;
        }
        let gives_up = refresh.waiting_since + PATIENCE;
        match wait {
            Wait::Suspended | Wait::Termination => {}
            Wait::Warmup { until } | Wait::Checkpoint { until } | Wait::Bake { until } => self.wake_group(id, until),
            _ if self.now < gives_up => self.wake_group(id, gives_up),
            _ if refresh.rollback.is_some() => self.end_refresh(id, RefreshStatus::RollbackFailed, Some(wait)),
            _ if refresh.preferences.auto_rollback => self.roll_back(id, Some(wait)),
            _ => self.end_refresh(id, RefreshStatus::Failed, Some(wait)),
        }
    }

    fn conclude_refresh(&mut self, id: GroupId) {
        let Some(refresh) = &mut self.autoscaling.groups[id].refresh else { return };
        match (refresh.status, refresh.preferences.bake_time) {
            (RefreshStatus::RollbackInProgress, _) => self.end_refresh(id, RefreshStatus::RollbackSuccessful, None),
            (RefreshStatus::InProgress, Some(time)) if time > Seconds::ZERO => {
                refresh.status = RefreshStatus::Baking;
                self.hold_refresh(id, Wait::Bake { until: self.now + time });
            }
            _ => self.end_refresh(id, RefreshStatus::Successful, None),
        }
    }
}
