//! Clusters, and the providers that are attached to them.

use plimsoll_cloud::ecs::{Cluster, ClusterId, ServiceStatus, TaskCounts};
use plimsoll_input::document::same_word;
use plimsoll_model::ecs::{self, AccountSetting};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{batch, includes, missing, names, paged, paging, settings, tags};
use crate::Account;
use crate::api::fit::fit;
use crate::api::refusal::refuse_if_any;
use crate::api::{Refusal, Reply, Request, Topic, request};
use crate::records::Shelf;

pub(in crate::api) const TOPIC: Topic = Topic {
    service: "ecs",
    operations: &[
        ("CreateCluster", create),
        ("DeleteCluster", delete),
        ("DescribeClusters", describe_clusters),
        ("ListClusters", list),
        ("PutClusterCapacityProviders", put_providers),
        ("UpdateCluster", update),
        ("UpdateClusterSettings", update),
    ],
    observe: None,
};

/// By the cluster's name.
const OPTIONS: Shelf<Options> = Shelf::named("ecs.clusters");

/// What a cluster was given that has no bearing on capacity.
#[derive(Serialize, Deserialize)]
struct Options {
    container_insights: String,
    configuration: Option<Value>,
    namespace: Option<String>,
}

impl Options {
    /// Those of a new cluster.
    fn new(account: &Account) -> Self {
        let container_insights = settings::in_effect(account, &AccountSetting::CONTAINER_INSIGHTS);
        Self { container_insights, configuration: None, namespace: None }
    }

    fn of(account: &Account, cluster: &ecs::Cluster) -> Self {
        account.records.get(&OPTIONS, cluster.cluster_name.as_str()).unwrap_or_else(|| {
            let mut declared = cluster.unmodelled.clone();
            // CloudFormation's and Terraform's names for it.
            let settings = declared.iter().find(|(key, _)| same_word(key, "cluster_settings") || *key == "setting");
            declared.extend(settings.map(|(_, settings)| ("settings".to_owned(), settings.clone())));
            let request = Request(fit("ecs", "CreateClusterRequest", &declared));
            Self::new(account).with(&request).unwrap_or_else(|_| Self::new(account))
        })
    }

    fn with(mut self, request: &Request) -> Result<Self, Refusal> {
        for value in request.items("settings").iter().filter_map(|setting| setting["value"].as_str()) {
            refuse_if_any(AccountSetting::CONTAINER_INSIGHTS.validate(value))?;
            value.clone_into(&mut self.container_insights);
        }
        if let Some(configuration) = request.0["configuration"].as_object() {
            self.configuration = (!configuration.is_empty()).then(|| configuration.clone().into());
        }
        if let Some(namespace) = request.0["serviceConnectDefaults"]["namespace"].as_str() {
            self.namespace = (!namespace.is_empty()).then(|| namespace.to_owned());
        }
        Ok(self)
    }
}

fn create(account: &mut Account, request: &Request) -> Reply {
    let name = request.text("clusterName").unwrap_or(ecs::Cluster::DEFAULT_NAME);
    let spec = ecs::Cluster { cluster_name: name.into(), ..requested_providers(account, request)? };
    refuse_if_any(spec.validate_as_written())?;
    let (options, tags) = (Options::new(account).with(request)?, tags::requested(request)?);
    let is_new = account.cloud.cluster_id(name).is_none();
    let id = account.cloud.create_cluster(spec)?;
    if is_new {
        account.records.put(&OPTIONS, name, &options);
        tags::set(account, &names::cluster_arn(account, id), &tags);
    }
    Ok(whole(account, id, is_new))
}

fn put_providers(account: &mut Account, request: &Request) -> Reply {
    let (id, asked) = (names::cluster(account, request.text("cluster"))?, requested_providers(account, request)?);
    let (name, strategy) = (names::cluster_name(account, id).into(), asked.default_capacity_provider_strategy);
    account.cloud.put_cluster_capacity_providers(&name, asked.capacity_providers, strategy)?;
    Ok(whole(account, id, true))
}

/// A cluster with nothing but the request's providers and default strategy.
fn requested_providers(account: &Account, request: &Request) -> Result<ecs::Cluster, Refusal> {
    let name = |text: &str| names::name(account, names::PROVIDER, text).into();
    let mut strategy: ecs::Strategy = request::read(&request.items("defaultCapacityProviderStrategy").into())?;
    strategy.0.iter_mut().for_each(|item| item.capacity_provider = name(item.capacity_provider.as_str()));
    let capacity_providers = request.texts("capacityProviders").map(name).collect();
    Ok(ecs::Cluster { capacity_providers, default_capacity_provider_strategy: strategy, ..Default::default() })
}

fn update(account: &mut Account, request: &Request) -> Reply {
    let id = names::cluster(account, request.text("cluster"))?;
    if let Some(Cluster { spec, .. }) = account.cloud.cluster(id) {
        let options = Options::of(account, spec).with(request)?;
        account.records.put(&OPTIONS, spec.cluster_name.as_str(), &options);
    }
    Ok(whole(account, id, false))
}

fn delete(account: &mut Account, request: &Request) -> Reply {
    let id = match account.cloud.described_cluster(names::name(account, names::CLUSTER, request.name("cluster"))) {
        Some(id) => id,
        None => names::cluster(account, Some(request.name("cluster")))?,
    };
    account.cloud.delete_cluster(id)?;
    tags::set(account, &names::cluster_arn(account, id), &ecs::Tags::default());
    Ok(whole(account, id, false))
}

fn list(account: &mut Account, request: &Request) -> Reply {
    let page = paging(100).page(request, |after: Option<String>| {
        let clusters = account.cloud.cluster_names_after(after.as_deref()).map(|name| name.as_str());
        clusters.map(|name| (name.to_owned(), names::arn(account, names::CLUSTER, name)))
    })?;
    Ok(paged(json!({"clusterArns": page.items}), page.next_token))
}

fn describe_clusters(account: &mut Account, request: &Request) -> Reply {
    let mut asked = batch(request, "clusters")?;
    if asked.is_empty() {
        asked.push(ecs::Cluster::DEFAULT_NAME);
    }
    let (mut clusters, mut failures) = (Vec::new(), Vec::new());
    for text in asked {
        match account.cloud.described_cluster(names::name(account, names::CLUSTER, text)) {
            Some(id) => clusters.extend(describe(account, id, |part| includes(request, part), false)),
            None => failures.push(missing(names::arn(account, names::CLUSTER, text))),
        }
    }
    Ok(Value::from_iter([("clusters", clusters), ("failures", failures)]))
}

/// The reply to a write. One that changes attachments is answered before they are ready.
fn whole(account: &Account, id: ClusterId, is_attaching: bool) -> Value {
    json!({"cluster": describe(account, id, |part| part != "STATISTICS", is_attaching)})
}

fn describe(account: &Account, id: ClusterId, includes: impl Fn(&str) -> bool, is_attaching: bool) -> Option<Value> {
    let (cluster, tally) = (account.cloud.cluster(id)?, account.cloud.tally(id));
    let (spec, arn, options) = (&cluster.spec, names::cluster_arn(account, id), Options::of(account, &cluster.spec));
    let insights = || json!({"name": AccountSetting::CONTAINER_INSIGHTS.name, "value": options.container_insights});
    let mut reply = json!({
        "clusterArn": arn,
        "clusterName": spec.cluster_name,
        "status": if cluster.deleted.is_some() { "INACTIVE" } else { "ACTIVE" },
        "registeredContainerInstancesCount": tally.container_instances,
        "runningTasksCount": tally.on_instances.running + tally.on_fargate.running,
        "pendingTasksCount": tally.on_instances.pending + tally.on_fargate.pending,
        "activeServicesCount": tally.active_services,
        "statistics": if includes("STATISTICS") { statistics(account, id, cluster) } else { json!([]) },
        "tags": if includes("TAGS") { tags::list(&tags::of(account, &arn)) } else { json!([]) },
        "settings": Vec::from_iter(includes("SETTINGS").then(insights)),
        "capacityProviders": spec.capacity_providers,
        "defaultCapacityProviderStrategy":
            fit("ecs", "CapacityProviderStrategy", &spec.default_capacity_provider_strategy),
    });
    if let Some(configuration) = options.configuration.filter(|_| includes("CONFIGURATIONS")) {
        reply["configuration"] = configuration;
    }
    if let Some(namespace) = options.namespace {
        reply["serviceConnectDefaults"] = json!({"namespace": namespace});
    }
    if includes("ATTACHMENTS") {
        let is_attaching = is_attaching || cluster.is_attaching(account.cloud.now());
        reply["attachments"] = attachments(account, spec, if is_attaching { "PRECREATED" } else { "CREATED" });
        if cluster.attached.is_some() {
            reply["attachmentsStatus"] = if is_attaching { "UPDATE_IN_PROGRESS" } else { "UPDATE_COMPLETE" }.into();
        }
    }
    Some(reply)
}

fn statistics(account: &Account, id: ClusterId, cluster: &Cluster) -> Value {
    let tally = account.cloud.tally(id);
    let services = || cluster.services.values().filter_map(|&service| account.cloud.service(service));
    let of_kind = |(kind, tasks): (&str, TaskCounts)| {
        let of_kind = || services().filter(|service| service.is_on_fargate() == (kind == "Fargate"));
        let draining = of_kind().filter(|service| service.status == ServiceStatus::Draining).count();
        [
            (format!("running{kind}TasksCount"), tasks.running.to_string()),
            (format!("pending{kind}TasksCount"), tasks.pending.to_string()),
            (format!("active{kind}ServiceCount"), (of_kind().count() - draining).to_string()),
            (format!("draining{kind}ServiceCount"), draining.to_string()),
        ]
    };
    let counts = [("EC2", tally.on_instances), ("Fargate", tally.on_fargate)].into_iter().flat_map(of_kind);
    counts.map(|(name, value)| json!({"name": name, "value": value})).collect()
}

/// What ECS has set up on the group of each of the cluster's providers.
fn attachments(account: &Account, cluster: &ecs::Cluster, status: &str) -> Value {
    let mut attachments = Vec::new();
    for name in &cluster.capacity_providers {
        let provider = account.cloud.provider_id(name.as_str()).and_then(|id| account.cloud.provider(id));
        let Some(settings) = provider.and_then(|provider| provider.settings()) else { continue };
        let attachment = |kind: &str, more: Option<Value>| {
            let details = [Some(json!({"name": "capacityProviderName", "value": name})), more];
            let id = names::uuid(&format!("{}/{name}/{kind}", cluster.cluster_name));
            json!({"id": id, "type": kind, "status": status, "details": Vec::from_iter(details.into_iter().flatten())})
        };
        let policy = || json!({"name": "scalingPolicyName", "value": names::managed_policy(name.as_str())});
        attachments.extend(settings.scaling().map(|_| attachment("as_policy", Some(policy()))));
        attachments.extend(settings.drains().then(|| attachment("managed_draining", None)));
    }
    attachments.into()
}
