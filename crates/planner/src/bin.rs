//! An instance on paper, real or planned, to try tasks on. Buying and consolidating use this one test of fit.

use plimsoll_model::Resources;

use crate::{Instance, Kind, KindId, OfferId, Snapshot, ZoneId};

#[derive(Clone, Debug)]
pub struct Bin {
    pub offer: OfferId,
    pub zone: ZoneId,
    pub free: Resources,
    /// The kinds on it that exclude others.
    solitary: Vec<KindId>,
}

impl Bin {
    pub fn empty(snapshot: &Snapshot, offer: OfferId, zone: ZoneId) -> Self {
        Self { offer, zone, free: snapshot[offer].room, solitary: Vec::new() }
    }

    pub fn of(snapshot: &Snapshot, instance: &Instance) -> Self {
        let solitary = instance.tasks.iter().map(|task| task.kind).filter(|&kind| snapshot[kind].is_solitary());
        Self { offer: instance.offer, zone: instance.zone, free: instance.free, solitary: solitary.collect() }
    }

    /// How many more tasks of a kind it takes. `id` is `None` for a kind that is not in the snapshot.
    #[inline]
    pub fn room_for(&self, snapshot: &Snapshot, id: Option<KindId>, kind: &Kind) -> u32 {
        if !kind.size.fits_in(self.free) || !kind.allows(self.offer, self.zone) {
            0
        } else if kind.is_solitary() {
            self.solitary.iter().all(|&other| Some(other) != id && !kind.shares_a_port_with(&snapshot[other])).into()
        } else {
            kind.size.copies_in(self.free)
        }
    }

    pub fn add(&mut self, id: Option<KindId>, kind: &Kind, count: u32) {
        self.free -= kind.size.times(count);
        self.solitary.extend(id.filter(|_| count > 0 && kind.is_solitary()));
    }
}
