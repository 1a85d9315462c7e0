//! What an instance costs: the seconds in `running`, and at least a minute for each start.

use plimsoll_model::{Purchase, Seconds, Time, Usd};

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
        self.spot_charges(instance, since, billed)
    }

    /// Each instance-hour is charged at the Spot price of its beginning. Hours of one price are charged together.
    fn spot_charges(&self, instance: &Instance, since: Time, billed: Seconds) -> Usd {
        let Instance { instance_type, zone, rate, max_price, .. } = instance;
        let (mut charged, mut total) = (Seconds::ZERO, Usd::ZERO);
        while charged < billed {
            let at = since + charged;
            let price = self.spot_price(instance_type, zone, at).unwrap_or(*rate);
            let change = self.next_price_change(instance_type, zone, at).into_iter().chain(self.next_spike_edge(at));
            let steady = change.min().unwrap_or(Time::NEVER) - at;
            let length = (Seconds::HOUR * steady.0.div_ceil(Seconds::HOUR.0).max(1)).min(billed - charged);
            total += max_price.map_or(price, |max| price.min(max)).over(length);
            charged += length;
        }
        total
    }
}
