use crate::Seconds;

super::section! {
    EcsAssumptions {
        /// From placing a task to `RUNNING`, image pull included. One user saw 13 s; a large image takes minutes.
        task_start: Seconds = Seconds(13),
        /// From SIGTERM to a task's exit, if its stop timeout allows that long.
        task_stop: Seconds = Seconds(5),
        /// From `RUNNING` until a service counts a task as healthy. AWS's texts give both 40 s and none.
        task_healthy: Seconds = Seconds(40),
        /// The same for a service behind a load balancer.
        task_healthy_behind_load_balancer: Seconds = Seconds::ZERO,
        /// How long a task may wait in `PROVISIONING`. AWS says 10 to 30 minutes.
        queue_timeout: Seconds = Seconds::minutes(30),
        /// How many tasks of a cluster may wait in `PROVISIONING`. AWS's quota is fixed today, and has changed before.
        queue_limit: u32 = 500,
        /// AWS's quota of tasks in one service.
        service_size_limit: u32 = 5000,
        /// The most that one step of managed scale-in removes, as a percentage of the group. It was 5 until 2022.
        scale_in_step_percent: u32 = 50,
        /// The time between steps of managed scale-in.
        scale_in_interval: Seconds = Seconds::MINUTE,
        /// How often a service whose zones are uneven looks for room in the emptier ones.
        zone_rebalance_interval: Seconds = Seconds::MINUTE,
        /// How long `serve` takes to update or delete a capacity provider. At 0 only the reply shows it in progress.
        provider_change: Seconds = Seconds::ZERO,
        /// The same for a change to a cluster's providers, during which another is refused.
        attachment_change: Seconds = Seconds::ZERO,
        /// Whether waiting tasks are placed while their group's `AlarmNotification` is suspended: A1 of `trial`.
        places_while_suspended: bool = true,
        /// Whether a task too large for its group's smallest type is placed on a larger instance: A2 of `trial`.
        places_oversized_tasks: bool = true,
    }
}
