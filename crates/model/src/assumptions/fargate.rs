use crate::Seconds;

super::section! {
    FargateAssumptions {
        /// From a launch until the image pull begins, which is not billed. `ecs.task_start` then follows, as on EC2.
        provisioning: Seconds = Seconds(20),
        /// How many tasks may be launched at once. This and the next are AWS's default quotas.
        launch_burst: u32 = 100,
        /// How many tasks may be launched in a second after that.
        launch_rate: u32 = 20,
        /// What Fargate Spot takes off the price of CPU and memory. AWS says up to 70, and moves it with demand.
        spot_discount_percent: u32 = 70,
    }
}
