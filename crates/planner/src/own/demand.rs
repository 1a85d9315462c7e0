//! Tasks that need room.

use std::borrow::Cow;

use plimsoll_model::Rate;

use crate::bin::Bin;
use crate::{Kind, KindId, Snapshot};

#[derive(Clone, Debug)]
pub struct Need<'a> {
    /// `None` for headroom, which is no kind of the snapshot's.
    pub id: Option<KindId>,
    pub kind: Cow<'a, Kind>,
    pub value: Rate,
    pub count: u32,
}

/// Needs in the order in which ECS is expected to try them.
#[derive(Clone, Debug, Default)]
pub struct Demand<'a> {
    pub needs: Vec<Need<'a>>,
}

/// What one instance takes of a demand.
#[derive(Clone, Debug, Default)]
pub struct Load {
    /// Positions in the demand, with counts.
    pub parts: Vec<(usize, u32)>,
    pub tasks: u32,
    pub value: Rate,
}

impl<'a> Demand<'a> {
    pub fn add(&mut self, snapshot: &'a Snapshot, id: KindId, value: Rate, count: u32) {
        match self.needs.iter_mut().find(|need| need.id == Some(id)) {
            Some(need) => need.count += count,
            None => self.needs.push(Need { id: Some(id), kind: Cow::Borrowed(&snapshot[id]), value, count }),
        }
    }

    pub fn count(&self) -> u32 {
        self.needs.iter().map(|need| need.count).sum()
    }

    pub fn is_met(&self) -> bool {
        self.needs.iter().all(|need| need.count == 0)
    }

    /// Fills `bin` as ECS would, with whatever fits, in order. The demand itself stays as it is.
    pub fn load(&self, snapshot: &Snapshot, bin: &mut Bin) -> Load {
        let mut load = Load::default();
        for (position, need) in self.needs.iter().enumerate().filter(|(_, need)| need.count > 0) {
            let count = bin.room_for(snapshot, need.id, &need.kind).min(need.count);
            if count > 0 {
                bin.add(need.id, &need.kind, count);
                load.parts.push((position, count));
                load.tasks += count;
                load.value += Rate::from_nanos(need.value.nanos().saturating_mul(count.into()));
            }
        }
        load
    }

    /// How many times over the demand holds `load`.
    pub fn repeats(&self, load: &Load) -> u32 {
        load.parts.iter().map(|&(position, count)| self.needs[position].count / count).min().unwrap_or(0)
    }

    pub fn take(&mut self, load: &Load, times: u32) {
        load.parts.iter().for_each(|&(position, count)| self.needs[position].count -= count * times);
    }

    /// Loads `bin` and strikes that off. Returns whether it took anything.
    pub fn pour(&mut self, snapshot: &Snapshot, bin: &mut Bin) -> bool {
        let load = self.load(snapshot, bin);
        self.take(&load, 1);
        load.tasks > 0
    }
}
