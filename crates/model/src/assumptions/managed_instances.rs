use crate::Seconds;

super::section! {
    ManagedInstancesAssumptions {
        /// How often a provider buys instances for the tasks that have begun to wait.
        launch_interval: Seconds = Seconds(5),
        /// How long a task waits for another try after EC2 refused every type for it. One team saw about 5 minutes.
        retry_interval: Seconds = Seconds::minutes(5),
        /// The delay where `scaleInAfter` is not set. AWS chooses one by a rule that it does not publish.
        scale_in_after: Seconds = Seconds::minutes(5),
        /// How often a provider whose tasks or instances have changed looks for a consolidation.
        consolidation_interval: Seconds = Seconds::MINUTE,
        /// How many instances of a zone, the least used first, are judged together for consolidation.
        consolidation_span: u32 = 16,
        /// The share of their price that replacing instances must save. At 0 a provider repacks for any saving at all.
        consolidation_saving_percent: u32 = 10,
        /// The management fee, as a percentage of the type's On-Demand price, whatever the purchase option.
        fee_percent: f64 = 12.0,
        /// The same for G types.
        fee_percent_g: f64 = 7.8,
        /// The same for P and Trainium types.
        fee_percent_p: f64 = 4.8,
        /// How long a provider that is created through `serve` is `PROVISIONING`, and cannot be used.
        provider_creation: Seconds = Seconds::ZERO,
    }
}
