use crate::Seconds;

super::section! {
    AutoScalingAssumptions {
        /// How long a group waits after a failed launch before it tries again.
        launch_retry: Seconds = Seconds::MINUTE,
    }
}
