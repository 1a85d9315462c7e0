//! Why a cluster has its instances, and what could go. No I/O.
//!
//! These types are the JSON result too. Scripts depend on their names: add to them, and rename none.

mod cost;
mod instances;
mod rehearsal;
mod repack;
mod scaling;
mod scenario;
mod waiting;

use std::collections::BTreeMap;
use std::sync::Arc;

use plimsoll_catalog::Catalog;
use plimsoll_check::Outcome;
use plimsoll_cloud::ecs::Metric;
use plimsoll_cloud::{Cloud, Settings};
use plimsoll_model::stack::Stack;
use plimsoll_model::{ClusterName, Diagnostic, GroupName, ProviderName, Rate, Region, counted};
use serde::{Serialize, Serializer};

pub use self::instances::{Holder, InstanceReport};
use self::repack::Repacking;
pub use self::scaling::{Next, Step};
pub use self::waiting::WaitingReport;
use crate::View;
use crate::view::{Host, HostId, Instance, Task};

#[derive(Serialize)]
pub struct Inspection {
    pub cluster: ClusterName,
    pub region: Region,
    /// Instances and Managed Instances fees. `None` if any instance's price is unknown.
    #[serde(serialize_with = "in_dollars")]
    pub usd_per_hour: Option<Rate>,
    /// `None` if that of any provider cannot be told.
    #[serde(serialize_with = "in_dollars")]
    pub savings_usd_per_hour: Option<Rate>,
    pub providers: Vec<ProviderReport>,
    pub instances: Vec<InstanceReport>,
    pub waiting: Vec<WaitingReport>,
    #[serde(skip)]
    pub checked: Outcome,
    #[serde(skip)]
    pub notes: Vec<Diagnostic>,
}

#[derive(Serialize)]
pub struct ProviderReport {
    pub name: ProviderName,
    pub group: Option<GroupName>,
    pub desired: Option<u32>,
    /// `CapacityProviderReservation`, rounded down.
    pub reservation: Option<u32>,
    pub metric: Option<Metric>,
    pub next: Next,
    #[serde(serialize_with = "in_dollars")]
    pub savings_usd_per_hour: Option<Rate>,
    /// What repacking would do, or why there is no figure.
    pub repacking: String,
}

fn in_dollars<S: Serializer>(rate: &Option<Rate>, serializer: S) -> Result<S::Ok, S::Error> {
    rate.map(Rate::dollars).serialize(serializer)
}

/// All that is known of the cluster at one moment.
pub struct Inspector<'a> {
    view: &'a View,
    stack: &'a Stack,
    catalog: Arc<Catalog>,
    /// The stack, deployed and never run. It knows which types a group launches, and what they register.
    cloud: Cloud,
    tasks: BTreeMap<&'a HostId, Vec<&'a Task>>,
}

impl<'a> Inspector<'a> {
    pub fn new(view: &'a View, stack: &'a Stack, catalog: Catalog) -> Self {
        let catalog = Arc::new(catalog);
        let mut cloud = Cloud::new(Arc::clone(&catalog), Settings::default());
        // They come back among the findings.
        cloud.refusals(stack);
        Self { view, stack, catalog, cloud, tasks: view.tasks_by_host() }
    }

    pub fn inspect(&self) -> Inspection {
        let (mut providers, mut fates) = (Vec::new(), BTreeMap::new());
        for (name, provider) in &self.view.providers {
            let metric = self.metric(name);
            let Repacking { savings, summary, fates: own } = self.repack(name, metric);
            fates.extend(own);
            providers.push(ProviderReport {
                name: name.clone(),
                group: provider.group.clone(),
                desired: self.view.group_of(name).map(|group| group.desired),
                reservation: metric.map(|metric| metric.reservation()),
                metric,
                next: self.next(name, metric),
                savings_usd_per_hour: savings,
                repacking: summary,
            });
        }
        let instances = self.view.instances.values().map(|it| self.instance(it, &providers, fates.get(&it.id)));
        let instances: Vec<_> = instances.collect();
        let doubts = self.view.doubts.iter().map(|doubt| Diagnostic::warning(format!("the read is in doubt: {doubt}")));
        let loose_ends = (self.view.loose_ends > 0).then(|| {
            let instances = counted(self.view.loose_ends, "instance");
            Diagnostic::warning(format!(
                "the cluster changed as it was read, so tasks may be missed on up to {instances}"
            ))
        });
        Inspection {
            cluster: self.view.cluster.cluster_name.clone(),
            region: self.catalog.region().clone(),
            usd_per_hour: instances.iter().map(|instance| instance.usd_per_hour).sum(),
            savings_usd_per_hour: providers.iter().map(|provider| provider.savings_usd_per_hour).sum(),
            notes: doubts.chain(loose_ends).chain(self.price_notes()).collect(),
            waiting: self.waiting(),
            checked: self.check(),
            providers,
            instances,
        }
    }

    /// Without positions, which would be in descriptions that the user has no file of.
    fn check(&self) -> Outcome {
        let mut outcome = Outcome::default();
        outcome.add(self.stack, &self.catalog);
        outcome.findings.iter_mut().for_each(|finding| finding.position = None);
        outcome.unchecked.iter_mut().for_each(|note| note.position = None);
        outcome.settled()
    }

    fn tasks_on(&self, host: &Host) -> impl Iterator<Item = &'a Task> {
        self.tasks.get(&host.id).into_iter().flatten().copied()
    }

    /// Without daemons.
    fn work_on(&self, instance: &Instance) -> impl Iterator<Item = &'a Task> {
        let tasks = self.view.host_of(&instance.id).into_iter().flat_map(|host| self.tasks_on(host));
        tasks.filter(|task| !self.view.is_daemon(task))
    }

    fn provider_of(&self, instance: &Instance) -> Option<&'a ProviderName> {
        let mut providers = self.view.providers.iter();
        let by_group = providers.find(|(_, provider)| provider.group.is_some() && provider.group == instance.group);
        by_group.map(|(name, _)| name).or_else(|| self.view.host_of(&instance.id)?.provider.as_ref())
    }

    fn is_managed(&self, provider: &ProviderName) -> bool {
        self.view.providers.get(provider).is_some_and(|it| it.settings.managed_instances_provider.is_some())
    }
}
