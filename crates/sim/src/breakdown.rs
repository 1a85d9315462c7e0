//! Where the cost above the floor went.

use plimsoll_model::Usd;

/// Instances count at On-Demand prices in every part but [`Part::Spot`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    /// Billed before it could run a task, and the minimum charge of a minute.
    Booting,
    /// Instances with no task but daemons.
    Idle,
    /// Room that nothing reserved on instances with tasks; on Fargate, the rounding up to a size.
    Stranded,
    /// What the busy instances cost above the cheapest allowed types with the same room. Negative for cheaper ones.
    Mix,
    /// Tasks that were starting or stopping, or ran beyond their service's desired count, or ran again.
    Overlap,
    Daemons,
    Fee,
    /// Instances that joined no cluster.
    Outside,
    UnusedReservations,
    /// What the stack itself runs on Fargate, which the floor leaves out.
    OwnFargate,
    /// Spot prices less On-Demand ones.
    Spot,
    /// Work that the floor counts, and that waited or was never done. Never positive.
    Undone,
}

impl Part {
    pub const ALL: [Self; 12] = [
        Self::Booting,
        Self::Idle,
        Self::Stranded,
        Self::Mix,
        Self::Overlap,
        Self::Daemons,
        Self::Fee,
        Self::Outside,
        Self::UnusedReservations,
        Self::OwnFargate,
        Self::Spot,
        Self::Undone,
    ];

    /// As the results spell it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Booting => "booting",
            Self::Idle => "idle",
            Self::Stranded => "stranded",
            Self::Mix => "mix",
            Self::Overlap => "overlap",
            Self::Daemons => "daemons",
            Self::Fee => "fee",
            Self::Outside => "outside_cluster",
            Self::UnusedReservations => "unused_reservations",
            Self::OwnFargate => "own_fargate",
            Self::Spot => "spot",
            Self::Undone => "undone",
        }
    }
}

/// The parts add up to a run's cost less its floor, to the last billionth of a dollar.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Breakdown([Usd; Part::ALL.len()]);

impl Breakdown {
    pub fn of(&self, part: Part) -> Usd {
        self.0[part as usize]
    }

    pub fn total(&self) -> Usd {
        self.0.iter().copied().sum()
    }

    pub(crate) fn add(&mut self, part: Part, amount: Usd) {
        self.0[part as usize] += amount;
    }

    /// Enters work that was done beyond what the floor counts, or short of it.
    pub(crate) fn add_work(&mut self, amount: Usd) {
        let balance = self.of(Part::Undone) + amount;
        self.0[Part::Undone as usize] = balance.min(Usd::ZERO);
        self.add(Part::Overlap, balance.max(Usd::ZERO));
    }
}
