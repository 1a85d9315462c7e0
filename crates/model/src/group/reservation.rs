//! On-Demand capacity reservations, and what a group asks of them.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Seconds, Time, TypeName, Violation, Zone};

/// Room for a number of instances of one type in one zone, which is billed whether or not it is used.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct CapacityReservation {
    pub instance_type: TypeName,
    pub availability_zone: Zone,
    pub instance_count: u32,
    #[serde(default)]
    pub instance_match_criteria: MatchCriteria,
    /// What a group's target calls it.
    #[serde(default)]
    pub id: Option<String>,
    /// The name or ARN of the resource group that it is in.
    #[serde(default)]
    pub resource_group: Option<String>,
    /// When it begins; at once if that has passed.
    #[serde(default)]
    pub at: Time,
    /// For ever if omitted.
    #[serde(default)]
    pub lasts: Option<Seconds>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum MatchCriteria {
    #[default]
    Open,
    Targeted,
}

/// Which reservations an instance may occupy.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Claim {
    None,
    Open,
    /// Ids of reservations, and ARNs of resource groups.
    Targets(Vec<String>),
}

impl Claim {
    /// The named reservations, or open ones if none is named.
    pub fn of(targets: impl IntoIterator<Item = String>) -> Self {
        let targets = Vec::from_iter(targets);
        if targets.is_empty() { Self::Open } else { Self::Targets(targets) }
    }
}

impl CapacityReservation {
    /// An open reservation that begins at once and never ends.
    pub fn new(instance_type: TypeName, availability_zone: Zone, instance_count: u32) -> Self {
        let (instance_match_criteria, id, resource_group, at, lasts) = Default::default();
        Self {
            instance_type,
            availability_zone,
            instance_count,
            instance_match_criteria,
            id,
            resource_group,
            at,
            lasts,
        }
    }

    pub fn accepts(&self, claim: &Claim) -> bool {
        let is_named = |target: &String| {
            let mut names = self.id.iter().chain(&self.resource_group);
            names.any(|name| name == target || target.rsplit('/').next() == Some(name))
        };
        match claim {
            Claim::None => false,
            Claim::Open => self.instance_match_criteria == MatchCriteria::Open,
            Claim::Targets(targets) => targets.iter().any(is_named),
        }
    }

    pub fn validate(&self) -> Vec<Violation> {
        Vec::from_iter(Violation::outside("instance_count", self.instance_count, 1..=1000))
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct ReservationSpecification {
    pub capacity_reservation_preference: GroupReservationPreference,
    pub capacity_reservation_target: ReservationTarget,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct ReservationTarget {
    pub capacity_reservation_ids: Vec<String>,
    pub capacity_reservation_resource_group_arns: Vec<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum GroupReservationPreference {
    /// An instance takes an open reservation that happens to match it.
    #[default]
    Default,
    None,
    CapacityReservationsFirst,
    CapacityReservationsOnly,
}

impl ReservationSpecification {
    pub fn claim(&self) -> Claim {
        let ReservationTarget { capacity_reservation_ids: ids, capacity_reservation_resource_group_arns: groups } =
            &self.capacity_reservation_target;
        match self.capacity_reservation_preference {
            GroupReservationPreference::None => Claim::None,
            _ => Claim::of(ids.iter().chain(groups).cloned()),
        }
    }

    /// Whether a free reservation counts for more than the group's other reasons to choose a type or zone.
    pub fn seeks_reservations(&self) -> bool {
        self.requires_reservation()
            || self.capacity_reservation_preference == GroupReservationPreference::CapacityReservationsFirst
    }

    pub fn requires_reservation(&self) -> bool {
        self.capacity_reservation_preference == GroupReservationPreference::CapacityReservationsOnly
    }
}
