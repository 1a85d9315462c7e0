//! Removing an instance: drain it, see it empty twice, and terminate it.

use std::collections::BTreeMap;
use std::time::Duration;

use plimsoll_model::Seconds;
use plimsoll_planner::{Action, InstanceKey, Reason};

use super::event::{Caution, Event};
use super::station::Hands;
use crate::Result;
use crate::view::{HostStatus, InstanceId, Task};

const BETWEEN_READS: Duration = Duration::from_secs(3);
/// ECS's advice on how long its reads may lag.
const TIME_LIMIT: Duration = Duration::from_secs(300);
/// A cycle spends three times as long on removals as on its read, within these bounds, and leaves the rest to the next.
const LEAST_EFFORT: Seconds = Seconds(10);
const MOST_EFFORT: Seconds = Seconds(45);

#[derive(Default)]
pub struct Removals {
    underway: BTreeMap<InstanceKey, Removal>,
}

struct Removal {
    reason: Reason,
    /// EC2 is taking the instance, so its tasks will go whatever is done.
    is_doomed: bool,
    /// When it was planned, and then when it began. The clock's uptime, as is `first_seen_empty`.
    since: Duration,
    has_begun: bool,
    first_seen_empty: Option<Duration>,
}

/// What a fresh read shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Sight {
    /// It can be given no task: it is draining, or not in the cluster.
    is_barred: bool,
    is_empty: bool,
    /// Managed draining would hold a termination until its tasks have stopped, or it has stopped itself.
    is_safe_to_end: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Next {
    Drain,
    Wait,
    Terminate,
    CallOff,
}

impl Removal {
    fn next(&mut self, sight: Sight, now: Duration) -> Next {
        let first = self.first_seen_empty.take().unwrap_or(now);
        match sight {
            Sight { is_empty: false, .. } if !self.is_doomed => Next::CallOff,
            Sight { is_barred: false, .. } if !self.has_begun => Next::Drain,
            Sight { is_safe_to_end: true, .. } if self.is_doomed => Next::Terminate,
            // Only a read that shows the drain is sure to be newer than it.
            Sight { is_barred: true, is_empty: true, .. } => {
                self.first_seen_empty = Some(first);
                if now >= first + BETWEEN_READS { Next::Terminate } else { Next::Wait }
            }
            _ => Next::Wait,
        }
    }
}

impl Removals {
    pub fn take_from(&mut self, plan: &[(Action, Reason)], hands: &mut Hands<'_>) {
        for &(action, reason) in plan {
            if let Action::Remove(key) | Action::Abandon(key) = action
                && !hands.mirror.is_exempt(key)
            {
                let (is_doomed, since) = (matches!(action, Action::Abandon(_)), hands.clock.uptime());
                self.underway
                    .insert(key, Removal { reason, is_doomed, since, has_begun: false, first_seen_empty: None });
                hands.mirror.set_leaving(key, true);
            }
        }
    }

    pub fn is_empty(&self) -> bool {
        self.underway.is_empty()
    }

    /// Forgets instances that are going anyway, and gives up on those that take too long.
    pub fn prune(&mut self, hands: &mut Hands<'_>) {
        self.underway.retain(|&key, removal| {
            let Some(id) = hands.mirror.id(key).cloned() else { return false };
            let mut members = hands.reader.view().groups.values().filter_map(|group| group.members.get(&id));
            if members.any(|member| member.is_leaving()) {
                return false;
            }
            let goes_on = hands.clock.uptime() < removal.since + TIME_LIMIT && !hands.mirror.is_exempt(key);
            if !goes_on {
                hands.mirror.set_leaving(key, false);
            }
            // One that never had its turn is planned again.
            if !goes_on && removal.has_begun {
                hands.voice.withhold(Some(&id), Caution::NotConfirmed);
            }
            goes_on
        });
    }

    /// Takes each removal as far as it can go now. One that fails holds up no other.
    pub async fn advance(&mut self, hands: &mut Hands<'_>) {
        let now = hands.clock.now();
        let until = now + Seconds(3 * (now - hands.reader.view().read_at).0).clamp(LEAST_EFFORT, MOST_EFFORT);
        let mut keys = Vec::from_iter(self.underway.keys().copied());
        keys.sort_by_key(|key| self.underway.get(key).map(|removal| (!removal.is_doomed, !removal.has_begun)));
        for key in keys {
            let (Some(id), Some(removal)) = (hands.mirror.id(key).cloned(), self.underway.get_mut(&key)) else {
                continue;
            };
            if hands.clock.now() >= until {
                break;
            }
            match advance(hands, key, &id, removal).await {
                Ok(Next::Terminate) => {
                    self.underway.remove(&key);
                    hands.voice.say(&Event::Terminated { instance: id });
                }
                Ok(Next::CallOff) => {
                    self.underway.remove(&key);
                    hands.mirror.set_leaving(key, false);
                    hands.voice.withhold(Some(&id), Caution::HasTasks);
                }
                Ok(Next::Drain | Next::Wait) => {}
                Err(error) => {
                    removal.first_seen_empty = None;
                    hands.voice.fail(&error);
                }
            }
        }
    }
}

async fn advance(hands: &mut Hands<'_>, key: InstanceKey, id: &InstanceId, removal: &mut Removal) -> Result<Next> {
    let sight = look(hands, id).await?;
    if hands.may_be_exempt(id) {
        removal.first_seen_empty = None;
        return Ok(Next::Wait);
    }
    let mut next = removal.next(sight, hands.clock.uptime());
    if next == Next::Drain {
        hands.custody.drain(hands.host_of(key).as_slice()).await?;
    }
    if next != Next::CallOff && !std::mem::replace(&mut removal.has_begun, true) {
        removal.since = hands.clock.uptime();
        hands.voice.decide(Action::Remove(key), removal.reason, hands.mirror);
        hands.watch.saw_decision(removal.reason, hands.mirror);
    }
    if next == Next::Drain {
        next = removal.next(look(hands, id).await?, hands.clock.uptime());
    }
    match next {
        Next::Terminate => hands.custody.terminate(id, hands.group).await?,
        Next::CallOff if hands.custody.is_draining(id) => hands.custody.activate(std::slice::from_ref(id)).await?,
        _ => {}
    }
    Ok(next)
}

async fn look(hands: &mut Hands<'_>, id: &InstanceId) -> Result<Sight> {
    let view = hands.reader.view();
    let settings = view.providers.get(hands.provider).and_then(|it| it.settings.auto_scaling_group_provider.as_ref());
    let machine = view.instances.get(id).and_then(|instance| instance.machine.as_ref());
    let has_stopped = machine.is_some_and(|machine| !matches!(machine.state.as_str(), "pending" | "running"));
    let is_safe_to_end = has_stopped || settings.is_some_and(|settings| settings.drains());
    let Some(host) = view.host_of(id).map(|host| host.id.clone()) else {
        // It may have registered, and been given tasks, since the cluster was read.
        let is_outside = !hands.reader.has_registered(id).await?;
        return Ok(Sight { is_barred: is_outside, is_empty: is_outside, is_safe_to_end });
    };
    let reading = hands.reader.read_host(&host).await?;
    let view = hands.reader.view();
    // An agent that lost its state registers again, and the tasks of its earlier registration may run on.
    let is_here =
        |task: &&Task| task.host.as_ref().and_then(|it| view.hosts.get(it)).is_some_and(|it| it.instance == *id);
    let is_empty = reading.tasks.iter().chain(view.tasks.values().filter(is_here)).all(|task| view.is_daemon(task));
    let is_barred = matches!(reading.host.status, HostStatus::Draining | HostStatus::Inactive);
    Ok(Sight { is_barred, is_empty, is_safe_to_end })
}

#[cfg(test)]
mod tests {
    use super::*;

    const OPEN: Sight = Sight { is_barred: false, is_empty: true, is_safe_to_end: true };
    const DRAINED: Sight = Sight { is_barred: true, ..OPEN };
    const BUSY: Sight = Sight { is_empty: false, ..DRAINED };

    /// A sight every five seconds.
    fn course(is_doomed: bool, sights: &[Sight]) -> Vec<Next> {
        let (reason, since) = (Reason::SpotWarning, Duration::ZERO);
        let mut removal = Removal { reason, is_doomed, since, has_begun: false, first_seen_empty: None };
        let step = |(&sight, tick): (&Sight, u64)| {
            let next = removal.next(sight, Duration::from_secs(5 * tick));
            removal.has_begun = true;
            next
        };
        sights.iter().zip(0..).map(step).collect()
    }

    #[test]
    fn an_instance_is_terminated_only_after_two_reads_in_a_row_show_it_drained_and_empty() {
        use Next::*;
        assert_eq!(course(false, &[OPEN, DRAINED, DRAINED]), [Drain, Wait, Terminate]);
        assert_eq!(course(false, &[OPEN, OPEN, DRAINED, OPEN, DRAINED]), [Drain, Wait, Wait, Wait, Wait]);
    }

    #[test]
    fn a_task_calls_a_removal_off_at_any_point() {
        assert_eq!(course(false, &[Sight { is_empty: false, ..OPEN }]), [Next::CallOff]);
        assert_eq!(course(false, &[OPEN, DRAINED, BUSY]).last(), Some(&Next::CallOff));
    }

    #[test]
    fn a_warned_instance_with_tasks_is_terminated_only_under_managed_draining() {
        assert_eq!(course(true, &[BUSY]), [Next::Terminate]);
        assert_eq!(course(true, &[Sight { is_safe_to_end: false, ..BUSY }; 3]), [Next::Wait; 3]);
    }
}
