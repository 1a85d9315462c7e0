//! The generator's random draws.

use std::ops::RangeInclusive;

use plimsoll_cloud::Luck;

pub struct Dice {
    luck: Luck,
    throws: u64,
}

impl Dice {
    pub fn new(seed: u64) -> Self {
        Self { luck: Luck::new(seed).of("properties"), throws: 0 }
    }

    pub fn within(&mut self, range: RangeInclusive<u32>) -> u32 {
        self.throws += 1;
        self.luck.nth(self.throws).stream().within((*range.start()).into()..=(*range.end()).into()) as u32
    }

    pub fn chance(&mut self, percent: u32) -> bool {
        self.within(1..=100) <= percent
    }

    pub fn pick<T: Clone>(&mut self, items: &[T]) -> T {
        items[self.within(0..=items.len() as u32 - 1) as usize].clone()
    }

    /// At least one of `items`, in their order.
    pub fn some<T: Clone>(&mut self, items: &[T]) -> Vec<T> {
        let chosen: Vec<_> = items.iter().filter(|_| self.chance(50)).cloned().collect();
        if chosen.is_empty() { vec![self.pick(items)] } else { chosen }
    }
}
