//! What an instance costs: the seconds in `running`, and at least a minute for each start.

use plimsoll_model::{Purchase, Seconds, Usd};

use super::{Instance, InstanceId};
use crate::Cloud;

impl Cloud {
    /// What the instance has cost so far; for a running one, what it would cost if its owner ended it now.
    pub fn instance_cost(&self, id: InstanceId) -> Usd {
        let instance = &self.ec2.instances[id];
        instance.settled + self.cost_of_start(instance, false)
    }

    pub(super) fn cost_of_start(&self, instance: &Instance, is_interrupted: bool) -> Usd {
        let Some(since) = instance.running_since else { return Usd::ZERO };
        let billed = (self.now - since).max(Seconds::MINUTE);
        if instance.purchase != Purchase::Spot {
            return instance.rate.over(billed);
        }
        if is_interrupted && billed < Seconds::HOUR {
            return Usd::ZERO;
        }
        // Each instance-hour is charged at the Spot price of its beginning.
        let hours = (0..billed.0).step_by(Seconds::HOUR.0 as usize).map(Seconds);
        let charges = hours.map(|offset| {
            let price =
                self.spot_price(&instance.instance_type, &instance.zone, since + offset).unwrap_or(instance.rate);
            instance.max_price.map_or(price, |max| price.min(max)).over((billed - offset).min(Seconds::HOUR))
        });
        charges.sum()
    }
}
