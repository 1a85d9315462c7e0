//! What a task reserves and an instance offers.

use std::fmt;
use std::iter::Sum;
use std::ops::{Add, AddAssign, Sub, SubAssign};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub const CPU_UNITS_PER_VCPU: u32 = 1024;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Resources {
    /// In ECS's units: 1024 to a vCPU.
    pub cpu: u32,
    pub memory_mib: u32,
    pub gpu: u32,
    /// Network interfaces for `awsvpc` tasks, which take one each.
    pub interfaces: u32,
}

impl Resources {
    pub const ZERO: Self = Self::new(0, 0);

    pub const fn new(cpu: u32, memory_mib: u32) -> Self {
        Self { cpu, memory_mib, gpu: 0, interfaces: 0 }
    }

    #[inline]
    pub fn fits_in(self, room: Self) -> bool {
        self.cpu <= room.cpu
            && self.memory_mib <= room.memory_mib
            && self.gpu <= room.gpu
            && self.interfaces <= room.interfaces
    }

    /// How many of these `room` holds; `u32::MAX` if they reserve nothing.
    pub fn copies_in(self, room: Self) -> u32 {
        let copies = room.zip(self, |has, needs| has.checked_div(needs).unwrap_or(u32::MAX));
        copies.cpu.min(copies.memory_mib).min(copies.gpu).min(copies.interfaces)
    }

    pub fn times(self, count: u32) -> Self {
        self.zip(self, |amount, _| amount.saturating_mul(count))
    }

    /// The smaller of each dimension.
    #[inline]
    pub fn least(self, other: Self) -> Self {
        self.zip(other, u32::min)
    }

    /// The larger of each dimension.
    #[inline]
    pub fn greatest(self, other: Self) -> Self {
        self.zip(other, u32::max)
    }

    #[inline]
    fn zip(self, other: Self, combine: impl Fn(u32, u32) -> u32) -> Self {
        Self {
            cpu: combine(self.cpu, other.cpu),
            memory_mib: combine(self.memory_mib, other.memory_mib),
            gpu: combine(self.gpu, other.gpu),
            interfaces: combine(self.interfaces, other.interfaces),
        }
    }
}

impl Add for Resources {
    type Output = Self;
    #[inline]
    fn add(self, other: Self) -> Self {
        self.zip(other, u32::saturating_add)
    }
}

impl Sub for Resources {
    type Output = Self;
    #[inline]
    fn sub(self, other: Self) -> Self {
        self.zip(other, u32::saturating_sub)
    }
}

impl AddAssign for Resources {
    #[inline]
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl SubAssign for Resources {
    #[inline]
    fn sub_assign(&mut self, other: Self) {
        *self = *self - other;
    }
}

impl Sum for Resources {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        parts.fold(Self::ZERO, Add::add)
    }
}

impl fmt::Display for Resources {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.gpu {
            0 => write!(f, "{} CPU units and {} MiB", self.cpu, self.memory_mib),
            1 => write!(f, "{} CPU units, {} MiB and 1 GPU", self.cpu, self.memory_mib),
            gpus => write!(f, "{} CPU units, {} MiB and {gpus} GPUs", self.cpu, self.memory_mib),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
pub enum Architecture {
    #[serde(rename = "x86_64")]
    X86_64,
    #[serde(rename = "arm64")]
    Arm64,
}

impl Architecture {
    /// As EC2 and the `ecs.cpu-architecture` attribute spell it.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::X86_64 => "x86_64",
            Self::Arm64 => "arm64",
        }
    }
}

impl fmt::Display for Architecture {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}

/// How an instance is paid for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Purchase {
    OnDemand,
    Spot,
    Reserved,
}

impl fmt::Display for Purchase {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::OnDemand => "On-Demand",
            Self::Spot => "Spot",
            Self::Reserved => "reserved",
        })
    }
}
