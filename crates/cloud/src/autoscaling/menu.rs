//! What a group may launch: its overrides and templates, resolved against the catalog.

use std::sync::Arc;

use plimsoll_catalog::{InstanceType, Selection};
use plimsoll_model::group::{self, CapacityType, InstancesDistribution, LaunchTemplate, Override, TerminationPolicy};
use plimsoll_model::requirements::InstanceRequirements;
use plimsoll_model::{Architecture, Rate, TemplateName, Time, TypeName, Violation, Zone};

use super::Group;
use crate::Cloud;
use crate::ec2::TemplateVersion;

#[derive(Clone, Debug, Default)]
pub(super) struct Menu {
    pub template: Arc<LaunchTemplate>,
    pub version: Option<TemplateVersion>,
    /// For a group without a mixed instances policy, the one that would behave like it.
    pub distribution: InstancesDistribution,
    pub by_attributes: bool,
    /// In the order of the overrides.
    pub offers: Vec<Offer>,
    pub types: Vec<TypeName>,
    pub unpriced: Vec<TypeName>,
    /// With `Default` spelt out, and always at the end.
    pub termination_policies: Vec<TerminationPolicy>,
}

#[derive(Clone, Debug)]
pub(super) struct Offer {
    pub instance_type: TypeName,
    pub weight: u32,
    pub template: TemplateVersion,
    pub list_price: Option<Rate>,
    /// The architecture of the image, if this type cannot run it.
    pub foreign_image: Option<Architecture>,
    /// What price protection lets through.
    pub may_be_on_demand: bool,
    pub spot_zones: Vec<Zone>,
}

impl Menu {
    pub fn offer(&self, instance_type: &TypeName) -> Option<&Offer> {
        self.offers.iter().find(|offer| offer.instance_type == *instance_type)
    }
}

impl Cloud {
    pub(super) fn read_menu(&self, spec: &group::Group) -> Result<Menu, Vec<Violation>> {
        let source = match spec {
            group::Group { mixed_instances_policy: Some(_), .. } => "mixed_instances_policy.launch_template",
            group::Group { launch_template: Some(_), .. } => "launch_template",
            _ => "launch_configuration_name",
        };
        let name = spec.template_name().cloned().unwrap_or_default();
        let version = self.find_template(&name, spec.template().and_then(|template| template.version.as_deref()));
        let version = version.map_err(|violation| vec![violation.within(source)])?;
        let template = self.template_data(version).clone();
        let mut violations = spec.validate_with(&template);
        let mut menu = Menu {
            version: Some(version),
            distribution: spec.distribution().cloned().unwrap_or_else(|| distribution_of(&template)),
            termination_policies: termination_policies(spec),
            template,
            ..Menu::default()
        };
        if spec.overrides().is_empty() {
            let added = self.add_offers(&mut menu, spec, &Override::default(), version);
            violations.extend(added.err().map(|violation| violation.within(source)));
        }
        for (index, entry) in spec.overrides().iter().enumerate() {
            let added = self.add_offers(&mut menu, spec, entry, version);
            violations.extend(added.err().map(|violation| violation.within(&format!("{source}.overrides.{index}"))));
        }
        if violations.is_empty() && menu.offers.is_empty() {
            violations.push(self.all_unpriced(&menu.unpriced).within(source));
        }
        menu.types = menu.offers.iter().map(|offer| offer.instance_type.clone()).collect();
        if violations.is_empty() { Ok(menu) } else { Err(violations) }
    }

    /// What the group launches now, which a refresh may decide.
    pub(super) fn present_menu(&self, group: &Group) -> Result<Menu, Vec<Violation>> {
        self.read_menu(group.as_refreshed(&group.spec).as_ref().unwrap_or(&group.spec))
    }

    /// Lets groups that follow `$Latest` or `$Default` see a change, unless one of them could not use it.
    pub(crate) fn groups_reread_templates(&mut self) -> Result<(), Vec<Violation>> {
        let menus = self.groups().map(|(id, group)| Ok((id, self.present_menu(group)?)));
        for (id, menu) in menus.collect::<Result<Vec<_>, Vec<_>>>()? {
            self.autoscaling.groups[id].menu = menu;
            self.announce_group(id);
        }
        self.wake_groups();
        Ok(())
    }

    /// The template stays the same one, so the menus do too.
    pub(crate) fn groups_rename_template(&mut self, from: &TemplateName, to: &TemplateName) {
        for id in Vec::from_iter(self.autoscaling.ids.values().copied()) {
            let Group { spec, refresh, .. } = &mut self.autoscaling.groups[id];
            let rename = |spec: &mut group::Group| {
                spec.template_names_mut().filter(|name| *name == from).for_each(|name| name.clone_from(to));
            };
            if let Some(refresh) = refresh
                && let Some(mut refreshed) = refresh.desired.applied_to(spec)
            {
                rename(&mut refreshed);
                refresh.desired.launch_template = refreshed.launch_template;
                refresh.desired.mixed_instances_policy = refreshed.mixed_instances_policy;
            }
            rename(spec);
        }
    }

    fn add_offers(
        &self,
        menu: &mut Menu,
        spec: &group::Group,
        entry: &Override,
        group_template: TemplateVersion,
    ) -> Result<(), Violation> {
        let version = match &entry.launch_template_specification {
            Some(own) => self
                .find_template(&own.launch_template_name, own.version.as_deref())
                .map_err(|violation| violation.within("launch_template_specification"))?,
            None => group_template,
        };
        let template = self.template_data(version);
        let overridden = entry.instance_type.is_some() || entry.instance_requirements.is_some();
        let (name, requirements) = match overridden {
            true => (&entry.instance_type, &entry.instance_requirements),
            false => (&template.instance_type, &template.instance_requirements),
        };
        if let Some(requirements) = requirements {
            let added = self.add_matching(menu, spec, requirements, version);
            return added.map_err(|violation| violation.within("instance_requirements"));
        }
        let Some(name) = name else { return Ok(()) };
        let instance_type = self.find_type(name.as_str()).map_err(|violation| violation.within("instance_type"))?;
        let zones = &spec.availability_zones;
        let has_spot_price = || zones.iter().any(|zone| self.catalog.spot(name.as_str(), zone).is_some());
        if instance_type.on_demand.is_none() && (menu.distribution.uses_on_demand() || !has_spot_price()) {
            menu.unpriced.push(name.clone());
            return Ok(());
        }
        menu.offers.push(Offer {
            instance_type: name.clone(),
            weight: entry.weighted_capacity.unwrap_or(1),
            template: version,
            list_price: instance_type.on_demand_rate(),
            foreign_image: template.image_architecture.filter(|&image| image != instance_type.architecture),
            may_be_on_demand: true,
            spot_zones: zones.clone(),
        });
        Ok(())
    }

    fn add_matching(
        &self,
        menu: &mut Menu,
        spec: &group::Group,
        asked: &InstanceRequirements,
        template: TemplateVersion,
    ) -> Result<(), Violation> {
        let zones = &spec.availability_zones;
        let unit = spec.capacity_type().into();
        let weigh = |matched: &InstanceType| match spec.capacity_type() {
            CapacityType::Units => 1,
            CapacityType::Vcpu => matched.vcpus,
            CapacityType::MemoryMib => matched.memory_mib,
        };
        let matched = self.catalog.select_matching(spec, self.template_data(template).image_architecture, asked);
        let on_demand = menu.distribution.uses_on_demand().then(|| matched.clone().on_demand_protected(asked, unit));
        let spot_in = |zones: &[Zone]| matched.clone().spot_protected(asked, unit, zones, Time::ZERO);
        let spot = menu.distribution.uses_spot().then(|| spot_in(zones));
        if let Some(violation) = on_demand.iter().chain(&spot).find_map(Selection::none_left) {
            return Err(violation);
        }
        let by_zone = zones.iter().filter(|_| spot.is_some()).map(|zone| (zone, spot_in(std::slice::from_ref(zone))));
        let by_zone: Vec<_> = by_zone.collect();
        menu.by_attributes = true;
        for &candidate in matched.types() {
            let keeps = |selection: &Selection| selection.types().iter().any(|kept| kept.name == candidate.name);
            let offer = Offer {
                instance_type: candidate.name.clone(),
                weight: weigh(candidate),
                template,
                list_price: candidate.on_demand_rate(),
                foreign_image: None,
                may_be_on_demand: on_demand.as_ref().is_some_and(keeps),
                spot_zones: by_zone.iter().filter(|(_, kept)| keeps(kept)).map(|&(zone, _)| zone.clone()).collect(),
            };
            if (offer.may_be_on_demand || !offer.spot_zones.is_empty()) && menu.offer(&candidate.name).is_none() {
                menu.offers.push(offer);
            }
        }
        Ok(())
    }

    fn all_unpriced(&self, unpriced: &[TypeName]) -> Violation {
        let names = Vec::from_iter(unpriced.iter().map(TypeName::as_str)).join(", ");
        let message = format!("the group can launch only {names}, whose price in {} is unknown", self.catalog.region());
        let help = "give the price in a scenario, or use a type that `plimsoll instances` has a price for";
        Violation::new("", message, help).rule(Violation::NOT_IN_CATALOG)
    }
}

fn distribution_of(template: &LaunchTemplate) -> InstancesDistribution {
    InstancesDistribution {
        on_demand_percentage_above_base_capacity: template.is_spot().then_some(0),
        spot_max_price: template.spot_max_price().map(|rate| rate.dollars().to_string()),
        ..InstancesDistribution::default()
    }
}

fn termination_policies(spec: &group::Group) -> Vec<TerminationPolicy> {
    use TerminationPolicy::{AllocationStrategy, ClosestToNextInstanceHour, OldestLaunchTemplate};
    let named = spec.termination_policies.iter().filter_map(|name| TerminationPolicy::named(name));
    let mut policies: Vec<_> = named.take_while(|&policy| policy != TerminationPolicy::Default).collect();
    policies.extend(spec.mixed_instances_policy.as_ref().map(|_| AllocationStrategy));
    policies.extend([OldestLaunchTemplate, ClosestToNextInstanceHour]);
    policies
}
