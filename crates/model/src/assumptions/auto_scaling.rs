use crate::Seconds;

super::section! {
    AutoScalingAssumptions {
        /// The time from a rise in the desired capacity to the launches.
        launch_delay: Seconds = Seconds(3),
        /// The time from a fall in the desired capacity to the terminations.
        terminate_delay: Seconds = Seconds(21),
        /// How long a group waits after a failed launch before it tries again.
        launch_retry: Seconds = Seconds::MINUTE,
        /// How long a group takes to notice that an instance has failed or was interrupted.
        health_check: Seconds = Seconds::MINUTE,
        /// How deep a Spot pool must be, as a percentage of the deepest, for `price-capacity-optimized` and
        /// `capacity-optimized-prioritized` to shortlist it.
        deep_pool_percent: u32 = 75,
        /// Whether your own lifecycle hooks are answered with CONTINUE. If not, they time out.
        hooks_answered: bool = true,
        /// How long after an instance has booted your launch hooks are answered.
        launch_hook_answer: Seconds = Seconds(30),
        /// How long your termination hooks take to be answered.
        terminate_hook_answer: Seconds = Seconds::MINUTE,
        /// How long after a launch a group refuses a change to its types. A3 of `trial` takes it to be none.
        types_locked: Seconds = Seconds::ZERO,
    }
}
