//! The instance types that are worth a run, judged by their price for the shape of the workload.

use std::collections::BTreeMap;

use plimsoll_catalog::{InstanceType, PriceSource};
use plimsoll_cloud::Cloud;
use plimsoll_cloud::autoscaling::GroupId;
use plimsoll_model::group::{Group, LaunchTemplate};
use plimsoll_model::requirements::{Generation, TypePattern};
use plimsoll_model::{Architecture, Rate};

use super::demand::Demand;

const MOST_SHAPES: usize = 14;
/// A shape whose estimate is this many times the lowest is not tried.
const HOPELESS: f64 = 2.0;
/// Older families are seldom cheaper, and always slower.
const OLDEST_GENERATION: u32 = 6;

pub struct Shop<'a> {
    cloud: &'a Cloud,
    group: &'a Group,
    template: &'a LaunchTemplate,
    pub own: Vec<&'a InstanceType>,
    demand: Demand,
    /// How many instances the group has, if nothing scales it.
    fixed_size: Option<u32>,
}

impl<'a> Shop<'a> {
    pub fn new(cloud: &'a Cloud, id: GroupId, demand: Demand, is_scaled: bool) -> Option<Self> {
        let own = Vec::from_iter(cloud.group_types(id).iter().filter_map(|name| cloud.catalog().get(name.as_str())));
        let group = &cloud.group(id).filter(|_| !own.is_empty())?.spec;
        let fixed_size = (!is_scaled).then(|| group.initial_capacity());
        Some(Self { cloud, group, template: cloud.group_template(id), own, demand, fixed_size })
    }

    /// For each promising size and architecture, its types from the cheapest on. Managed scaling needs a group's types
    /// to be of one size.
    pub fn shortlist(&mut self, patterns: &[TypePattern], may_change_architecture: bool) -> Vec<Vec<&'a InstanceType>> {
        let is_wanted = |kind: &InstanceType| match patterns {
            [] => self.is_peer(kind),
            _ => patterns.iter().any(|pattern| pattern.matches(kind.name.as_str())),
        };
        let types = self.cloud.catalog().types().iter().filter(|kind| is_wanted(kind) && self.is_sold(kind));
        let types = Vec::from_iter(types.filter(|kind| self.can_run(kind.architecture, may_change_architecture)));
        let registered = types.iter().chain(&self.own).map(|kind| self.cloud.registers(kind, self.template));
        self.demand.keep_what_fits(&Vec::from_iter(registered));

        let mut by_shape = BTreeMap::<_, Vec<_>>::new();
        for kind in types.into_iter().filter(|kind| self.estimate(kind).is_some()) {
            // One model of GPU cannot stand in for another, nor a burstable type for one that is not.
            let class = (kind.architecture, kind.accelerator.map(|it| it.name), kind.is_burstable);
            by_shape.entry((kind.vcpus, kind.memory_mib, kind.gpus, class)).or_default().push(kind);
        }
        let estimate = |kind: &InstanceType| self.estimate(kind).unwrap_or(f64::MAX);
        let mut shapes = Vec::from_iter(by_shape.into_values());
        shapes.iter_mut().for_each(|kinds| kinds.sort_by(|a, b| estimate(a).total_cmp(&estimate(b))));
        shapes.sort_by(|a, b| estimate(a[0]).total_cmp(&estimate(b[0])));
        let lowest = shapes.first().map_or(0.0, |kinds| estimate(kinds[0]));
        shapes.retain(|kinds| estimate(kinds[0]) <= lowest * HOPELESS);
        shapes.truncate(MOST_SHAPES);
        shapes
    }

    /// About what a fleet of this type costs an hour; `None` if the group could not hold its tasks with it.
    pub fn estimate(&self, kind: &InstanceType) -> Option<f64> {
        let needed = self.demand.instances(self.cloud.registers(kind, self.template))?;
        let rate: Rate = kind.on_demand_rate()? + self.cloud.catalog().storage_rate(self.template);
        // The last instance is half empty on average.
        let instances = self.fixed_size.map_or((needed + 0.5).max(1.0), f64::from);
        (needed <= f64::from(self.fixed_size.unwrap_or(self.group.max_size)))
            .then(|| instances.max(1.0) * rate.dollars())
    }

    /// Of the group's own families, or an ordinary type that is no older and has what those have.
    fn is_peer(&self, kind: &InstanceType) -> bool {
        if self.own.iter().any(|own| own.family() == kind.family()) {
            return !kind.is_bare_metal;
        }
        let is_ordinary = |own: &&InstanceType| own.cmr_generation().is_some() || own.is_burstable;
        let oldest = self.own.iter().filter_map(|own| own.cmr_generation()).min().unwrap_or(0).max(OLDEST_GENERATION);
        self.own.iter().all(is_ordinary)
            && !self.demand.is_particular
            && kind.cmr_generation() >= Some(oldest)
            && kind.generation == Generation::Current
            && !kind.is_bare_metal
            // Like burstable types, these give their full speed only part of the time.
            && !kind.family().ends_with("-flex")
            && (kind.local_storage.is_some() || self.own.iter().any(|own| own.local_storage.is_none()))
            && kind.on_demand.is_some_and(|price| price.source != PriceSource::Estimated)
    }

    /// In every zone of the group in which one of its own types is.
    fn is_sold(&self, kind: &InstanceType) -> bool {
        let is_offered = |kind: &InstanceType, zone| self.cloud.catalog().is_offered(kind.name.as_str(), zone);
        let mut zones = self.group.availability_zones.iter();
        zones.all(|zone| is_offered(kind, zone) || !self.own.iter().any(|own| is_offered(own, zone)))
    }

    fn can_run(&self, architecture: Architecture, may_change: bool) -> bool {
        self.own.iter().all(|own| own.architecture == architecture)
            || may_change && self.demand.architectures.iter().all(|&needed| needed == architecture)
    }
}
