//! What a Managed Instances provider may launch.

use plimsoll_model::ecs::{CapacityOption, InstanceLaunchTemplate};
use plimsoll_model::requirements::InstanceRequirements;
use plimsoll_model::{Purchase, Time, Zone};

use super::{PriceUnit, Requirement, Selection};
use crate::{Catalog, InstanceType};

impl Catalog {
    /// The zones of a provider's subnets, or all where they are unknown.
    pub fn managed_zones<'a>(&'a self, template: &'a InstanceLaunchTemplate) -> &'a [Zone] {
        let zones = &template.network_configuration.zones;
        if zones.is_empty() { self.zones() } else { zones }
    }

    /// The types that a provider may launch at `time`. Price protection applies only where it is asked for.
    pub fn select_managed(&self, template: &InstanceLaunchTemplate, time: Time) -> Selection<'_> {
        let (zones, unasked) = (self.managed_zones(template), InstanceRequirements::default());
        let asked = template.instance_requirements.as_ref().unwrap_or(&unasked);
        let mut selection = self.select().offered_in(zones).meeting(asked);
        if template.instance_requirements.is_none() {
            selection.remove(Requirement::DefaultChoice, "the M families", |t| {
                (t.cmr_generation().is_none() || !t.family().starts_with('m')).then(|| "is in another".to_owned())
            });
        }
        let supported = "current families with 2 vCPUs or more, above the micro size";
        selection.remove(Requirement::ManagedInstances, supported, |t| unsupported(t).map(str::to_owned));
        let is_spot = template.capacity_option_type == CapacityOption::Spot;
        // The fee needs the On-Demand price of a Spot Instance too.
        selection.remove(Requirement::Purchase, if is_spot { Purchase::Spot } else { Purchase::OnDemand }, |t| {
            let is_sold = !is_spot || zones.iter().any(|zone| self.pool(t, zone).is_some());
            (t.on_demand.is_none() || !is_sold).then(|| "has no known price".to_owned())
        });
        match is_spot {
            true if asked.limits_spot_price() => selection.spot_protected(asked, PriceUnit::Instance, zones, time),
            false if asked.limits_on_demand_price() => selection.on_demand_protected(asked, PriceUnit::Instance),
            _ => selection,
        }
    }
}

/// AWS's own list of families changes, so this goes by its pattern: nothing on Xen, and no Mac or first Graviton.
fn unsupported(kind: &InstanceType) -> Option<&'static str> {
    let name = kind.name.as_str();
    if kind.vcpus < 2 {
        Some("has 1 vCPU")
    } else if name.ends_with(".nano") || name.ends_with(".micro") {
        Some("is too small")
    } else {
        let is_old = kind.runs_on_xen || kind.cmr_generation().is_some_and(|generation| generation < 5);
        (is_old || kind.family() == "a1" || name.starts_with("mac")).then_some("is of a family that is not supported")
    }
}
