super::section! {
    PolicyAssumptions {
        /// The datapoints in a row above the target after which a target tracking policy scales out.
        high_alarm_datapoints: u32 = 3,
        /// The datapoints in a row below its low alarm after which a target tracking policy scales in.
        low_alarm_datapoints: u32 = 15,
        /// Where a group's target tracking policy puts its low alarm, as a percentage of the target.
        group_low_alarm_percent: u32 = 70,
        /// Where a service's target tracking policy puts its low alarm, as a percentage of the target.
        service_low_alarm_percent: u32 = 90,
        /// The highest CPU utilisation that a service reports. Tasks with no CPU limit of their own can pass 100.
        service_cpu_ceiling_percent: u32 = 100,
        /// How long after its time a scheduled action runs. AWS allows itself up to 2 minutes.
        schedule_delay: crate::Seconds = crate::Seconds::ZERO,
    }
}
