use crate::Seconds;

super::section! {
    EcsAssumptions {
        /// How long a task may wait in `PROVISIONING`. AWS says 10 to 30 minutes.
        queue_timeout: Seconds = Seconds::minutes(30),
    }
}
