//! Which providers a controller can manage. `simulate` and `run` refuse the same ones.

/// What the rule needs to know of a provider and its group.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Hindrances {
    pub scaling_is_off: bool,
    pub weights: bool,
    pub warm_pool: bool,
    pub scheduled_actions: bool,
    pub predictive_scaling: bool,
    pub running_refresh: bool,
}

impl Hindrances {
    /// Completes the sentence "The provider ...".
    pub fn refusal(self) -> Option<&'static str> {
        let problems = [
            (self.scaling_is_off, "has managed scaling off, so a task without room fails unseen"),
            (self.weights, "has a group with instance weights"),
            (self.warm_pool, "has a group with a warm pool"),
            (self.scheduled_actions, "has a group with scheduled actions"),
            (self.predictive_scaling, "has a group with predictive scaling"),
            (self.running_refresh, "has a group with an instance refresh under way"),
        ];
        problems.into_iter().find_map(|(applies, problem)| applies.then_some(problem))
    }
}
