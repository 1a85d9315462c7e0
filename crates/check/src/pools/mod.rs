//! Which tasks go to which instances, and how many instances they need.
//!
//! Sizes, daemons, ports and prices come from a cloud to which the stack was deployed, so that they are the simulator's.

mod demand;
mod gather;
mod tenant;

use std::collections::BTreeMap;

use demand::Demand;
pub use gather::gather;
use plimsoll_cloud::ecs::{Supplier, Vacancy};
use plimsoll_model::ecs::{CapacityProvider, ManagedScaling};
use plimsoll_model::group::Group;
use plimsoll_model::{Declared, Rate};
pub use tenant::{Counts, Tenant};

use crate::{Context, Finding};

pub const TARGET: &str = "auto_scaling_group_provider.managed_scaling.target_capacity";
pub const OVERRIDES: &str = "mixed_instances_policy.launch_template.overrides";

/// A declared group or Managed Instances provider, with the tasks that are known to depend on it.
pub struct Pool<'a> {
    /// What the file calls it.
    pub id: &'a str,
    pub group: Option<&'a Declared<Group>>,
    pub provider: Option<&'a Declared<CapacityProvider>>,
    /// Set if managed scaling is known to be on.
    pub scaling: Option<&'a ManagedScaling>,
    pub tenants: Vec<Tenant<'a>>,
    supplier: Supplier,
    /// Whether the types that it launches are known.
    has_types: bool,
}

impl<'a> Pool<'a> {
    /// The target of managed scaling.
    pub fn target(&self) -> Option<u32> {
        self.provider?.origin.is_certain(TARGET).then_some(self.scaling?.target_capacity)
    }

    /// The fewest and the most instances that its group may have; `None` if a schedule changes them.
    pub fn bounds(&self, context: &Context) -> Option<(u32, u32)> {
        let group = self.group.filter(|group| !group.is_weighted())?;
        let mut actions = context.stack.scheduled_actions.iter();
        let is_scheduled = actions.any(|action| action.auto_scaling_group_name == group.auto_scaling_group_name);
        let is_certain = group.origin.is_certain("min_size") && group.origin.is_certain("max_size");
        (is_certain && !is_scheduled).then_some((group.min_size, group.max_size))
    }

    /// The replica services whose tasks fit it and whose counts are known.
    pub fn residents(&self) -> impl Iterator<Item = (&Tenant<'a>, Counts)> {
        self.tenants.iter().filter(|tenant| tenant.fits()).filter_map(|tenant| Some((tenant, tenant.counts?)))
    }

    /// No fewer instances than this hold `count` tasks of each resident, whichever types are launched.
    pub fn fewest(&self, count: impl Fn(&Tenant, Counts) -> u32) -> u32 {
        self.demand(count, Vacancy::clone).instances()
    }

    /// What `count` tasks of each resident would need, if each vacancy were as `change` makes it.
    pub fn demand(&self, count: impl Fn(&Tenant, Counts) -> u32, change: impl Fn(&Vacancy) -> Vacancy) -> Demand {
        self.residents().fold(Demand::default(), |demand, (tenant, counts)| {
            demand.with(tenant.usable().map(&change), 0, count(tenant, counts))
        })
    }

    /// So many instances hold `count` tasks of each resident, even if services share none and the smallest type comes.
    pub fn plenty(&self, count: impl Fn(&Tenant, Counts) -> u32) -> u32 {
        let slots = |tenant: &Tenant| tenant.usable().map(Vacancy::slots).min().unwrap_or(1).max(1);
        let each = self.residents().map(|(tenant, counts)| count(tenant, counts).div_ceil(slots(tenant)));
        each.fold(0, u32::saturating_add)
    }

    /// What its group pays for `from` instances to become `to`.
    pub fn extra_rate(&self, context: &Context, from: u32, to: u32) -> Option<Rate> {
        let Supplier::Group(group) = self.supplier else { return None };
        let is_certain = self.has_types && self.group?.origin.is_certain("mixed_instances_policy");
        let extra = context.cloud.fleet_rate(group, to)? - context.cloud.fleet_rate(group, from)?;
        (is_certain && to > from && !self.group?.is_weighted()).then_some(extra)
    }

    /// What to add to a sentence that has [`Self::extra_rate`].
    pub fn price_caveat(&self, context: &Context, from: u32, to: u32) -> &'static str {
        let is_spot = |group: &&Declared<Group>| {
            group.distribution().is_some_and(|mix| mix.split(to).spot > mix.split(from).spot)
                || context.template(group).is_some_and(|template| template.is_spot())
        };
        if self.group.filter(is_spot).is_some() { " (Spot prices are modelled)" } else { "" }
    }

    /// Adds the cost of the instances that would go if each vacancy were as `change` makes it. That is known only of
    /// one service on types that all hold as many of its tasks, in a group that has just the instances it needs.
    pub fn with_saving(&self, context: &Context, finding: Finding, change: impl Fn(&Vacancy) -> Vacancy) -> Finding {
        let saving = || {
            let mut replicas = self.tenants.iter().filter(|tenant| !tenant.is_daemon());
            let tenant = replicas.next().filter(|tenant| tenant.is_scaled && replicas.next().is_none())?;
            let (desired, (min, max)) = (tenant.counts?.desired, self.bounds(context)?);
            let instances = |change: &dyn Fn(&Vacancy) -> Vacancy| {
                let mut slots = tenant.vacancies.iter().map(|vacancy| change(vacancy).slots());
                let first = slots.next().filter(|&first| first > 0 && slots.all(|other| other == first))?;
                Some(desired.div_ceil(first).max(min))
            };
            let (before, after) = (instances(&Vacancy::clone)?, instances(&change)?);
            // An empty group starts with two instances, and tasks that spread keep both.
            let is_known = self.target() == Some(100) && before <= max && (after >= 2 || min == 1);
            Some((desired, before, after, self.extra_rate(context, after, before).filter(|_| is_known)?))
        };
        let Some((desired, before, after, rate)) = saving() else { return finding };
        let (message, caveat) = (&finding.message, self.price_caveat(context, after, before));
        let message = format!("{message}; its {desired} tasks take {before} instances where {after} would do{caveat}");
        Finding { message, ..finding }.costing(rate)
    }
}

/// The gravest finding for each `subject` among the tenants of all pools: services may share a definition, and providers
/// a service, and then there is one thing to change.
pub fn once_each<'c>(
    context: &'c Context,
    subject: impl Fn(&'c Tenant) -> &'c str,
    inspect: impl Fn(&Context, &Pool, &Tenant) -> Option<Finding>,
) -> Vec<Finding> {
    let mut found = BTreeMap::<&str, Finding>::new();
    for (pool, tenant) in context.pools.iter().flat_map(|pool| pool.tenants.iter().map(move |tenant| (pool, tenant))) {
        let is_graver = |it: &Finding| found.get(subject(tenant)).is_none_or(|known| it.severity < known.severity);
        if let Some(finding) = inspect(context, pool, tenant).filter(is_graver) {
            found.insert(subject(tenant), finding);
        }
    }
    found.into_values().collect()
}
