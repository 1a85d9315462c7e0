//! A cluster's `PROVISIONING` queue, and the standalone tasks that wait outside it.

use plimsoll_cloud::Cloud;
use plimsoll_model::{ClusterName, Seconds, Time};

use super::{Cause, Explanation};

/// Why a task without room is not in the queue.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Refusal {
    QueueFull,
    /// Only a provider with managed scaling has one.
    NoQueue,
}

#[derive(Clone, Copy, Default)]
struct Outside {
    tasks: u64,
    /// How long there was any.
    length: Seconds,
    /// Summed over the tasks.
    wait: Seconds,
}

#[derive(Default)]
pub(super) struct Queue {
    pub time_outs: u64,
    is_full: bool,
    full: Seconds,
    /// By [`Refusal`].
    outside: [Outside; 2],
    now: Time,
}

impl Queue {
    pub fn set_full(&mut self, time: Time, is_full: bool) {
        self.advance_to(time);
        self.is_full = is_full;
    }

    pub fn refuse(&mut self, time: Time, refusal: Refusal, change: i64) {
        self.advance_to(time);
        let outside = &mut self.outside[refusal as usize];
        outside.tasks = outside.tasks.saturating_add_signed(change);
    }

    pub fn explanations(&mut self, cluster: &ClusterName, cloud: &Cloud, end: Time) -> Vec<Explanation> {
        self.advance_to(end);
        let (assumed, [beyond, unqueued]) = (&cloud.settings().assumptions.ecs, self.outside);
        let (full_s, times) = (self.full, self.time_outs);
        let causes = [
            (full_s > Seconds::ZERO, Cause::QueueFull { limit: assumed.queue_limit, full_s }, beyond.wait),
            (unqueued.wait > Seconds::ZERO, Cause::NoRoom { refused_s: unqueued.length }, unqueued.wait),
            (times > 0, Cause::TimedOut { times, after_s: assumed.queue_timeout }, Seconds::ZERO),
        ];
        let causes = causes.into_iter().filter(|(happened, ..)| *happened);
        causes
            .map(|(_, cause, wait)| Explanation { wait, ..Explanation::unpriced(cluster.to_string(), cause) })
            .collect()
    }

    fn advance_to(&mut self, time: Time) {
        let elapsed = time - std::mem::replace(&mut self.now, time);
        if self.is_full || self.outside[Refusal::QueueFull as usize].tasks > 0 {
            self.full += elapsed;
        }
        for outside in self.outside.iter_mut().filter(|outside| outside.tasks > 0) {
            outside.length += elapsed;
            outside.wait += elapsed * outside.tasks;
        }
    }
}
