//! The cloud's charges, less what it had charged while the fleet settled.

use plimsoll_cloud::ec2::InstanceId;
use plimsoll_cloud::{Cloud, Id};
use plimsoll_model::Usd;

#[derive(Default)]
pub struct Costs {
    instances: Vec<Usd>,
    fees: Usd,
    unused_reservations: Usd,
}

impl Costs {
    pub fn from_now(cloud: &Cloud) -> Self {
        Self {
            instances: cloud.instances().map(|(id, _)| cloud.instance_cost(id)).collect(),
            fees: Self::default().fees(cloud),
            unused_reservations: cloud.unused_reservation_cost(),
        }
    }

    /// A Spot Instance's first hour is refunded if EC2 takes it back, which must not make it earn anything.
    pub fn instance(&self, id: InstanceId, cloud: &Cloud) -> Usd {
        (cloud.instance_cost(id) - self.instances.get(id.index()).copied().unwrap_or_default()).max(Usd::ZERO)
    }

    pub fn fees(&self, cloud: &Cloud) -> Usd {
        cloud.instances().map(|(id, _)| cloud.instance_fee(id)).sum::<Usd>() - self.fees
    }

    pub fn unused_reservations(&self, cloud: &Cloud) -> Usd {
        cloud.unused_reservation_cost() - self.unused_reservations
    }
}
