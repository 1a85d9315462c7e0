//! What an Auto Scaling group may launch.

use std::collections::BTreeMap;

use plimsoll_model::group::{CapacityType, Group, LaunchTemplate};
use plimsoll_model::requirements::{InstanceRequirements, TypePattern};
use plimsoll_model::{Architecture, Time};

use super::{PriceUnit, Selection};
use crate::Catalog;

impl From<CapacityType> for PriceUnit {
    fn from(capacity_type: CapacityType) -> Self {
        match capacity_type {
            CapacityType::Units => Self::Instance,
            CapacityType::Vcpu => Self::Vcpu,
            CapacityType::MemoryMib => Self::MemoryMib,
        }
    }
}

impl Catalog {
    /// The types that `group` may launch at `time`, in any of its zones and by any of its purchase options.
    ///
    /// `template` finds a launch template by name. This is `None` if one that the group needs is missing.
    pub fn select_for<'t>(
        &self,
        group: &Group,
        template: impl Fn(&str) -> Option<&'t LaunchTemplate>,
        time: Time,
    ) -> Option<Selection<'_>> {
        let base = template(group.template_name()?.as_str())?;
        let mut choices = Vec::new();
        for entry in group.overrides() {
            let own = entry.launch_template_specification.as_ref();
            let own = own.map_or(Some(base), |own| template(own.launch_template_name.as_str()))?;
            choices.push((own.image_architecture, &entry.instance_type, &entry.instance_requirements));
        }
        if choices.is_empty() {
            choices.push((base.image_architecture, &base.instance_type, &base.instance_requirements));
        }

        let mut listed = BTreeMap::<Option<Architecture>, Vec<TypePattern>>::new();
        let mut selections = Vec::new();
        for (architecture, name, requirements) in choices {
            if let Some(name) = name {
                listed.entry(architecture).or_default().push(name.as_str().into());
            } else if let Some(asked) = requirements {
                let matched = self.select_matching(group, architecture, asked);
                selections.push(matched.protected_for(group, base, asked, time));
            }
        }
        selections.extend(listed.into_iter().map(|(architecture, names)| {
            let offered = self.select().named(&names).offered_in(&group.availability_zones);
            architecture.into_iter().fold(offered, Selection::with_architecture)
        }));
        selections.into_iter().reduce(Selection::or)
    }

    /// The types in `group`'s zones that meet `asked` and can boot the image, before price protection.
    pub fn select_matching(
        &self,
        group: &Group,
        image: Option<Architecture>,
        asked: &InstanceRequirements,
    ) -> Selection<'_> {
        let bootable = self.select().with_architecture(image.unwrap_or(Architecture::X86_64));
        bootable.offered_in(&group.availability_zones).meeting(asked)
    }
}

impl Selection<'_> {
    fn protected_for(self, group: &Group, template: &LaunchTemplate, asked: &InstanceRequirements, time: Time) -> Self {
        let unit = group.capacity_type().into();
        let spot = |matched: Self| matched.spot_protected(asked, unit, &group.availability_zones, time);
        match group.distribution() {
            Some(mix) if mix.uses_spot() && mix.uses_on_demand() => {
                self.clone().on_demand_protected(asked, unit).or(spot(self))
            }
            Some(mix) if mix.uses_spot() => spot(self),
            None if template.is_spot() => spot(self),
            _ => self.on_demand_protected(asked, unit),
        }
    }
}
