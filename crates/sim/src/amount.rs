//! Resources summed beyond what one task or instance has.

use std::ops::{AddAssign, Div, Mul, SubAssign};

use plimsoll_model::Resources;

/// Resources summed over many tasks, instances or seconds. Its arithmetic saturates.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Amount {
    pub cpu: u64,
    pub memory_mib: u64,
    pub gpu: u64,
}

impl Amount {
    fn zip(self, other: Self, combine: impl Fn(u64, u64) -> u64) -> Self {
        Self {
            cpu: combine(self.cpu, other.cpu),
            memory_mib: combine(self.memory_mib, other.memory_mib),
            gpu: combine(self.gpu, other.gpu),
        }
    }
}

impl From<Resources> for Amount {
    fn from(size: Resources) -> Self {
        Self { cpu: size.cpu.into(), memory_mib: size.memory_mib.into(), gpu: size.gpu.into() }
    }
}

impl AddAssign for Amount {
    fn add_assign(&mut self, other: Self) {
        *self = self.zip(other, u64::saturating_add);
    }
}

impl SubAssign for Amount {
    fn sub_assign(&mut self, other: Self) {
        *self = self.zip(other, u64::saturating_sub);
    }
}

impl Mul<u64> for Amount {
    type Output = Self;
    fn mul(self, factor: u64) -> Self {
        self.zip(self, |amount, _| amount.saturating_mul(factor))
    }
}

impl Div<u64> for Amount {
    type Output = Self;
    fn div(self, divisor: u64) -> Self {
        self.zip(self, |amount, _| amount / divisor.max(1))
    }
}
