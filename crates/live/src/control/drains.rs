//! Draining instances that have tasks: to move those of services, or to keep new ones off.

use std::collections::BTreeMap;

use plimsoll_model::{Seconds, Time};
use plimsoll_planner::{Action, InstanceKey, Reason, Snapshot, Status};

use super::event::Caution;
use super::station::Hands;
use crate::snapshot::is_exempt;
use crate::view::{HostStatus, Phase, Task};
use crate::{Result, View};

/// With more, the read of the first would be stale by the time that they are drained.
const MOST_A_CYCLE: usize = 20;
/// Under throttling, no further instance is read after this long, and none is drained after twice that.
const READING_TIME: Seconds = Seconds(20);

/// The planner asks for each drain once, so one that has to wait is kept here until it is done or called off.
#[derive(Default)]
pub struct Drains {
    waiting: BTreeMap<InstanceKey, Reason>,
}

impl Drains {
    pub fn take_from(&mut self, plan: &[(Action, Reason)]) {
        for &(action, reason) in plan {
            match action {
                Action::Drain(key) => drop(self.waiting.insert(key, reason)),
                Action::Activate(key) | Action::Remove(key) | Action::Abandon(key) => drop(self.waiting.remove(&key)),
                Action::Launch { .. } | Action::Refrain => {}
            }
        }
    }

    pub fn is_empty(&self) -> bool {
        self.waiting.is_empty()
    }

    /// Reads each instance afresh, and then drains them together, so that none gets another's tasks.
    pub async fn carry_out(&mut self, hands: &mut Hands<'_>) -> Result<()> {
        let snapshot = hands.mirror.snapshot();
        self.waiting.retain(|&key, _| snapshot.instance(key).is_some_and(|instance| instance.status == Status::Active));
        let (mut cleared, mut hosts) = (Vec::new(), Vec::new());
        let began = hands.clock.now();
        for (key, reason) in self.due(hands) {
            if hands.clock.now() - began > READING_TIME {
                break;
            }
            let Some((id, host)) = hands.host_of(key) else { continue };
            // One that cannot be read holds up no other.
            let Ok(reading) = hands.reader.read_host(&host).await.inspect_err(|error| hands.voice.fail(error)) else {
                continue;
            };
            let (view, now) = (hands.reader.view(), hands.clock.now());
            if reading.tasks.iter().any(|task| must_be_left(view, task, is_move(reason), now)) {
                hands.voice.withhold(Some(&id), Caution::HasTasks);
                self.waiting.remove(&key);
            } else if reading.host.status == HostStatus::Active && !hands.may_be_exempt(&id) {
                cleared.push((key, reason));
                hosts.push((id, host));
            }
        }
        if hands.clock.now() - began > READING_TIME + READING_TIME {
            hands
                .voice
                .withhold(None, Caution::UnsoundRead { doubts: vec!["the instances took too long to read".into()] });
            return Ok(());
        }
        hands.custody.drain(&hosts).await?;
        for (key, reason) in cleared {
            self.waiting.remove(&key);
            hands.voice.decide(Action::Drain(key), reason, hands.mirror);
        }
        Ok(())
    }

    fn due(&self, hands: &Hands<'_>) -> Vec<(InstanceKey, Reason)> {
        let (snapshot, cap) = (hands.mirror.snapshot(), hands.settings.most_draining.unwrap_or(u32::MAX));
        let all =
            self.waiting.iter().map(|(&key, &reason)| (key, reason)).filter(|(key, _)| !hands.mirror.is_exempt(*key));
        let (mut moves, closings): (Vec<_>, Vec<_>) = all.partition(|(_, reason)| is_move(*reason));
        let places = cap.saturating_sub(moving(snapshot).count() as u32) as usize;
        if moves.len() > places {
            hands.voice.withhold(None, Caution::DrainCap { instances: cap });
        }
        moves.retain(|&(key, _)| snapshot.instance(key).is_some_and(|instance| snapshot.hold_on(instance).is_none()));
        // A spare has to be closed before the tasks that it must not get begin to move.
        closings.into_iter().chain(moves.into_iter().take(places)).take(MOST_A_CYCLE).collect()
    }
}

/// The instances that are draining tasks of services, whoever began that.
pub fn moving(snapshot: &Snapshot) -> impl Iterator<Item = InstanceKey> {
    let draining = snapshot.instances.iter().filter(|instance| instance.status == Status::Draining);
    draining.filter(|it| it.tasks.iter().any(|task| snapshot[task.kind].service.is_some())).map(|it| it.key)
}

fn is_move(reason: Reason) -> bool {
    matches!(reason, Reason::Consolidation(_))
}

/// A move is only for unprotected tasks of services, and closing only for standalone ones, which draining leaves alone.
fn must_be_left(view: &View, task: &Task, is_move: bool, now: Time) -> bool {
    match view.service_of(task) {
        _ if task.phase == Phase::Stopping || view.is_daemon(task) => false,
        Some(service) => !is_move || task.protected_until > now || is_exempt(&service.tags),
        None => is_move || task.service.is_some(),
    }
}
