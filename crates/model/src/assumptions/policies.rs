super::section! {
    PolicyAssumptions {
        /// Where a group's target tracking policy puts its low alarm, as a percentage of the target.
        group_low_alarm_percent: u32 = 70,
    }
}
