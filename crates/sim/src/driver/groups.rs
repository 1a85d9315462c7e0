//! A scenario's changes to an Auto Scaling group.

use plimsoll_cloud::autoscaling::GroupId;
use plimsoll_cloud::{ApiError, Cloud, ErrorCode};
use plimsoll_model::Violation;
use plimsoll_model::group::InstancesDistribution;

pub fn resize(cloud: &mut Cloud, id: GroupId, [min, max, desired]: [Option<u32>; 3]) -> Result<(), ApiError> {
    let Some(mut spec) = cloud.group(id).map(|group| group.spec.clone()) else { return Ok(()) };
    if let (None, None, Some(desired)) = (min, max, desired) {
        return cloud.set_desired_capacity(id, desired);
    }
    spec.min_size = min.unwrap_or(spec.min_size);
    spec.max_size = max.unwrap_or(spec.max_size);
    spec.desired_capacity = desired;
    cloud.update_auto_scaling_group(id, spec)
}

pub fn redistribute(cloud: &mut Cloud, id: GroupId, change: &InstancesDistribution) -> Result<(), ApiError> {
    let Some(mut spec) = cloud.group(id).map(|group| group.spec.clone()) else { return Ok(()) };
    let Some(mixed) = &mut spec.mixed_instances_policy else {
        let message = "the group has no mixed instances policy, and so no distribution to change";
        let violation = Violation::new("", message, "give the group a MixedInstancesPolicy in the stack");
        return Err(ApiError { code: ErrorCode::ValidationError, violations: vec![violation] });
    };
    let (old, new) = (std::mem::take(&mut mixed.instances_distribution), change.clone());
    // A number of pools belongs to the strategy that it was given with.
    let old_pools = old.spot_instance_pools.filter(|_| new.spot_allocation_strategy.is_none());
    mixed.instances_distribution = InstancesDistribution {
        on_demand_base_capacity: new.on_demand_base_capacity.or(old.on_demand_base_capacity),
        on_demand_percentage_above_base_capacity: (new.on_demand_percentage_above_base_capacity)
            .or(old.on_demand_percentage_above_base_capacity),
        on_demand_allocation_strategy: new.on_demand_allocation_strategy.or(old.on_demand_allocation_strategy),
        spot_allocation_strategy: new.spot_allocation_strategy.or(old.spot_allocation_strategy),
        spot_instance_pools: new.spot_instance_pools.or(old_pools),
        spot_max_price: new.spot_max_price.or(old.spot_max_price),
    };
    cloud.update_auto_scaling_group(id, spec)
}
