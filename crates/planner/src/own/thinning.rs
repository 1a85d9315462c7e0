//! Closing instances that run only standalone tasks, so that they empty. Draining does not disturb such tasks.

use plimsoll_model::{Rate, Seconds};

use super::{Planner, Round, tune};
use crate::{Action, Instance, Reason, Status};

impl Planner {
    pub(super) fn thin_out(&mut self, round: &mut Round<'_>) {
        let snapshot = round.snapshot;
        if snapshot.now < self.next_thinning || !snapshot.waiting.is_empty() {
            return;
        }
        self.next_thinning = snapshot.now + Seconds(tune("THINEVERY", 15) as u64);
        let active = || snapshot.instances.iter().filter(|it| it.status == Status::Active && !it.tasks.is_empty());
        let unused = |instance: &Instance| (instance.rate - self.values.on(instance)).max(Rate::ZERO);
        let is_standalone = |it: &&Instance| it.tasks.iter().all(|task| snapshot[task.kind].service.is_none());
        let thin = active().filter(is_standalone).filter(|instance| !round.claimed.contains_key(&instance.key));
        let mut thin: Vec<_> = thin.map(|instance| (self.values.used_percent(instance), instance)).collect();
        thin.retain(|(used, _)| i64::from(*used) < tune("THIN", 50));
        thin.sort_by_key(|(used, instance)| (*used, instance.key));
        let mut slack: Rate = active().map(unused).sum();
        for (used_percent, instance) in thin {
            if slack >= instance.rate {
                slack -= instance.rate;
                self.closed.insert(instance.key);
                round.plan.push(Action::Drain(instance.key), Reason::ThinlyUsed { used_percent });
            }
        }
    }

    pub(super) fn is_worth_reopening(&self, instance: &Instance, gains: Rate) -> bool {
        (self.values.on(instance) + gains).nanos() * 100 >= instance.rate.nanos() * tune("REOPEN", 0)
    }
}
