use crate::Seconds;

super::section! {
    Ec2Assumptions {
        /// The size of a volume whose launch template gives none, as that of the ECS-optimized image's root volume.
        root_volume_gib: u32 = 30,
        /// How long a new instance is `pending`, which is not billed.
        pending: Seconds = Seconds(5),
        /// The median time from a launch until the operating system is up and the ECS agent registers.
        boot: Seconds = Seconds(41),
        /// The same, for an instance that was stopped or hibernated in a warm pool.
        restart: Seconds = Seconds(28),
        /// The factor by which a boot may be faster or slower than the median; 1 makes them all alike.
        boot_spread: f64 = 1.9,
        /// Spot interruptions, as a percentage of the catalog's rates; 0 leaves only those of faults and prices.
        spot_interruption_percent: u32 = 100,
        /// The percentage of a Spot pool's instances that EC2 takes back together.
        spot_reclaim_percent: u32 = 50,
        /// The span over which the notices for those instances arrive.
        spot_reclaim_spread: Seconds = Seconds::minutes(3),
        /// How long a pool launches nothing, from the moment that EC2 begins to take it back.
        spot_reclaim_shortage: Seconds = Seconds::minutes(15),
        /// How long before its interruption notice an instance gets a rebalance recommendation.
        spot_recommendation_lead: Seconds = Seconds::minutes(5),
        /// How many instances the account may have at once.
        instance_quota: u32 = 250_000,
    }
}
