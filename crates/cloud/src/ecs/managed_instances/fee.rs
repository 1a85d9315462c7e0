//! The management fee: a share of the On-Demand price, for each second in `running` and at least a minute.

use plimsoll_catalog::InstanceType;
use plimsoll_model::{Rate, Seconds, Usd};

use crate::Cloud;
use crate::ec2::InstanceId;

impl Cloud {
    /// What managing an instance of this type costs; `None` if its price is unknown.
    pub fn fee_rate(&self, kind: &InstanceType) -> Option<Rate> {
        let assumed = &self.assumptions().managed_instances;
        let percent = match kind.family() {
            family if family.starts_with('g') => assumed.fee_percent_g,
            family if family.starts_with('p') || family.starts_with("trn") => assumed.fee_percent_p,
            _ => assumed.fee_percent,
        };
        Some(Rate::from_dollars(kind.on_demand_rate()?.dollars() * percent.clamp(0.0, 1000.0) / 100.0))
    }

    /// The fee for an instance so far, which [`Cloud::instance_cost`] leaves out. Only managed instances have one.
    pub fn instance_fee(&self, id: InstanceId) -> Usd {
        let fee = || {
            let instance = self.managed_instance(id).and(self.instance(id))?;
            let billed = instance.terminated.unwrap_or(self.now) - instance.first_billed?;
            Some(self.fee_rate(self.catalog.get(instance.instance_type.as_str())?)?.over(billed.max(Seconds::MINUTE)))
        };
        fee().unwrap_or_default()
    }
}
