//! What a Linux task costs on Fargate.

use plimsoll_model::ecs::FargateSize;
use plimsoll_model::{Architecture, Rate, Seconds};

use crate::Catalog;

pub(crate) const PRICES: &str = include_str!("../data/fargate.csv");

const FREE_STORAGE_GIB: u32 = 20;

impl Catalog {
    /// A task's CPU and memory, On-Demand.
    pub fn fargate_rate(&self, size: FargateSize, architecture: Architecture) -> Rate {
        let (vcpu, gb) = if architecture == Architecture::Arm64 { ("arm_vcpu", "arm_gb") } else { ("vcpu", "gb") };
        let charge = |item, units: u32| self.fargate.price(item).scaled(units.into(), 1024);
        (charge(vcpu, size.cpu) + charge(gb, size.memory_mib)).per(Seconds::HOUR)
    }

    /// A task's ephemeral storage, of which the first 20 GiB are free.
    pub fn fargate_storage_rate(&self, gib: u32) -> Rate {
        self.fargate.price("storage_gb").scaled(gib.saturating_sub(FREE_STORAGE_GIB).into(), 1).per(Seconds::HOUR)
    }
}
