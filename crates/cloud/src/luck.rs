//! Random draws that depend only on the seed and on what they are about.
//!
//! No stream is shared, so one more task changes nobody else's luck, and no generator state has to be stored.

use std::ops::RangeInclusive;

use rand_pcg::Pcg64Mcg;
use rand_pcg::rand_core::Rng;

/// Names a stream: `Luck::new(seed).of("boot").of(group).nth(launch_number)`.
#[derive(Clone, Copy, Debug)]
pub struct Luck(u64);

impl Luck {
    pub fn new(seed: u64) -> Self {
        Self(0).nth(seed)
    }

    #[must_use]
    pub fn of(self, name: &str) -> Self {
        name.bytes().fold(self, |luck, byte| luck.nth(byte.into())).nth(u64::MAX)
    }

    /// Mixes in `number` with SplitMix64's finaliser.
    #[must_use]
    #[inline]
    pub fn nth(self, number: u64) -> Self {
        let mut bits = (self.0 ^ number).wrapping_add(0x9e37_79b9_7f4a_7c15);
        bits = (bits ^ (bits >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        bits = (bits ^ (bits >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        Self(bits ^ (bits >> 31))
    }

    /// A value to break a tie with.
    #[inline]
    pub fn rank(self) -> u64 {
        self.0
    }

    pub fn stream(self) -> Stream {
        Stream(Pcg64Mcg::new(u128::from(self.0) << 64 | u128::from(self.nth(0).0)))
    }
}

pub struct Stream(Pcg64Mcg);

impl Stream {
    /// Uniform over `range`.
    pub fn within(&mut self, range: RangeInclusive<u64>) -> u64 {
        let width = u128::from(range.end().saturating_sub(*range.start())) + 1;
        range.start() + ((u128::from(self.0.next_u64()) * width) >> 64) as u64
    }

    /// Uniform over (0, 1].
    pub fn unit(&mut self) -> f64 {
        ((self.0.next_u64() >> 11) + 1) as f64 / (1_u64 << 53) as f64
    }

    pub fn pick<'a, T>(&mut self, items: &'a [T]) -> Option<&'a T> {
        items.get(self.within(0..=items.len().checked_sub(1)? as u64) as usize)
    }
}
