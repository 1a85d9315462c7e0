//! Capacity providers: those with a group, those of Managed Instances, and Fargate's two.

use plimsoll_cloud::ecs::{ClusterId, Provider, ProviderId, UpdateStatus};
use plimsoll_model::Dialect;
use plimsoll_model::ecs::{CapacityProvider, GroupProvider, Switch};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{batch, includes, missing, names, paged, paging, tags};
use crate::Account;
use crate::api::autoscaling::names::group_arn;
use crate::api::ec2::network::zones_of;
use crate::api::fit::{fit, overlay};
use crate::api::refusal::refuse_if_any;
use crate::api::{Refusal, Reply, Request, Topic, request};
use crate::records::Shelf;

pub(in crate::api) const TOPIC: Topic = Topic {
    service: "ecs",
    operations: &[
        ("CreateCapacityProvider", create),
        ("DeleteCapacityProvider", delete),
        ("DescribeCapacityProviders", describe_providers),
        ("UpdateCapacityProvider", update),
    ],
    observe: None,
};

const FARGATE: [&str; 2] = ["FARGATE", "FARGATE_SPOT"];
const GROUP: &str = "autoScalingGroupProvider";
const MANAGED: &str = "managedInstancesProvider";
const TEMPLATE: &str = "instanceLaunchTemplate";

/// By the provider's name.
const BLOCKS: Shelf<Blocks> = Shelf::named("ecs.managed_instances_providers");

/// The `managedInstancesProvider` that was last accepted, and the one in effect at that time.
#[derive(Serialize, Deserialize)]
struct Blocks {
    latest: Value,
    previous: Option<Value>,
}

impl Blocks {
    fn of(account: &Account, provider: &Provider) -> Option<Self> {
        let settings = provider.spec.managed_instances_provider.as_ref()?;
        let declared = || Self { latest: fit("ecs", "ManagedInstancesProvider", settings), previous: None };
        let mut blocks = account.records.get(&BLOCKS, provider.spec.name.as_str()).unwrap_or_else(declared);
        match provider.standing.update_status {
            Some(UpdateStatus::UpdateInProgress) => {}
            Some(UpdateStatus::UpdateFailed) => blocks.latest = blocks.previous.take()?,
            _ => blocks.previous = None,
        }
        Some(blocks)
    }

    fn in_effect(self) -> Value {
        self.previous.unwrap_or(self.latest)
    }
}

fn create(account: &mut Account, request: &Request) -> Reply {
    let mut document = request.0.clone();
    document["tags"] = json!([]);
    let mut spec = CapacityProvider { tags: tags::requested(request)?, ..read(&document)? };
    spec.cluster = request.text("cluster").map(|text| names::name(account, names::CLUSTER, text).into());
    find_zones(account, &mut spec)?;
    let id = account.cloud.create_capacity_provider(spec)?;
    if let Some(block) = request.0.get(MANAGED) {
        account.records.put(&BLOCKS, request.name("name"), &Blocks { latest: block.clone(), previous: None });
    }
    Ok(json!({"capacityProvider": describe(account, id, true)}))
}

/// What an update leaves out stays as it is.
fn update(account: &mut Account, request: &Request) -> Reply {
    let (id, provider) = find(account, request, "name")?;
    let (current, mut blocks) = (provider.intended(), Blocks::of(account, provider));
    let mut document = json!({"name": current.name});
    match (&current.auto_scaling_group_provider, &mut blocks, request.0.get(GROUP), request.0.get(MANAGED)) {
        (Some(settings), _, Some(change), None) => {
            document[GROUP] = fit("ecs", "AutoScalingGroupProvider", settings);
            overlay(&mut document[GROUP], change.clone());
        }
        (_, Some(blocks), None, Some(change)) => {
            blocks.previous.get_or_insert_with(|| blocks.latest.clone());
            replace_members(&mut blocks.latest, change);
            document[MANAGED] = blocks.latest.clone();
        }
        _ => {
            return Err(Refusal::Invalid(
                "Give the settings of the capacity provider's own kind, and no others.".into(),
            ));
        }
    }
    let mut spec = CapacityProvider { cluster: current.cluster.clone(), ..read(&document)? };
    match (&mut spec.managed_instances_provider, &current.managed_instances_provider) {
        // A stack's subnets may be known to the stack alone.
        (Some(new), Some(old)) if request.0[MANAGED][TEMPLATE].get("networkConfiguration").is_none() => {
            new.instance_launch_template.network_configuration =
                old.instance_launch_template.network_configuration.clone();
        }
        _ => find_zones(account, &mut spec)?,
    }
    let name = spec.name.clone();
    account.cloud.update_capacity_provider(id, spec)?;
    blocks.iter().for_each(|blocks| account.records.put(&BLOCKS, name.as_str(), blocks));
    Ok(json!({"capacityProvider": describe(account, id, true)}))
}

/// Each member of a block and of its launch template is replaced whole, or a requirement could never be dropped.
fn replace_members(block: &mut Value, change: &Value) {
    for (member, value) in change.as_object().into_iter().flatten() {
        match member.as_str() {
            TEMPLATE => replace_members(&mut block[TEMPLATE], value),
            _ => block[member] = value.clone(),
        }
    }
}

fn delete(account: &mut Account, request: &Request) -> Reply {
    let (id, _) = find(account, request, "capacityProvider")?;
    account.cloud.delete_capacity_provider(id)?;
    Ok(json!({"capacityProvider": describe(account, id, true)}))
}

fn read(document: &Value) -> Result<CapacityProvider, Refusal> {
    let spec: CapacityProvider = request::read(document)?;
    refuse_if_any(spec.validate_as_written(Dialect::Api))?;
    Ok(spec)
}

fn find_zones(account: &Account, spec: &mut CapacityProvider) -> Result<(), Refusal> {
    if let Some(settings) = &mut spec.managed_instances_provider {
        let network = &mut settings.instance_launch_template.network_configuration;
        network.zones = zones_of(account, network.subnets.iter().map(String::as_str))?;
    }
    Ok(())
}

/// The provider that a write is for. An ARN needs no cluster beside it, and Terraform deletes that way.
fn find<'a>(account: &'a Account, request: &Request, member: &str) -> Result<(ProviderId, &'a Provider), Refusal> {
    let (text, cloud) = (request.name(member), &account.cloud);
    let (name, cluster) = (names::name(account, names::PROVIDER, text), requested_cluster(account, request)?);
    let id = cloud.own_provider(name)?;
    if cluster.is_some() || name == text {
        cloud.check_provider_scope(id, cluster)?;
    }
    Ok((id, cloud.existing_provider(id)?))
}

fn requested_cluster(account: &Account, request: &Request) -> Result<Option<ClusterId>, Refusal> {
    request.text("cluster").map(|text| names::cluster(account, Some(text))).transpose()
}

fn describe_providers(account: &mut Account, request: &Request) -> Reply {
    let (asked, cluster) = (batch(request, "capacityProviders")?, requested_cluster(account, request)?);
    let is_in_scope = |name: &str| cluster.is_none_or(|cluster| account.cloud.has_provider(cluster, name));
    let page = paging(10).page(request, |after: Option<String>| {
        candidates(account, &asked, after).filter(|(_, name)| !asked.is_empty() || is_in_scope(name))
    })?;
    let (mut providers, mut failures, has_tags) = (Vec::new(), Vec::new(), includes(request, "TAGS"));
    for name in page.items {
        let own = || describe(account, account.cloud.described_provider(name)?, has_tags);
        match describe_fargate(account, name).or_else(own).filter(|_| is_in_scope(name)) {
            Some(provider) => providers.push(provider),
            None => failures.push(missing(names::arn(account, names::PROVIDER, name))),
        }
    }
    Ok(paged(json!({"capacityProviders": providers, "failures": failures}), page.next_token))
}

/// The names that follow a page's last key, each with its own key: those asked for, or else Fargate's and all others.
fn candidates<'a>(
    account: &'a Account,
    asked: &'a [&'a str],
    after: Option<String>,
) -> impl Iterator<Item = (String, &'a str)> {
    // A `#` sorts before every name.
    let own = account.cloud.provider_names_after(after.as_deref()).take_while(|_| asked.is_empty());
    let first = if asked.is_empty() { &FARGATE } else { asked }.iter().enumerate();
    let first = first.map(|(index, text)| (format!("#{index:02}"), names::name(account, names::PROVIDER, text)));
    let own = own.map(|name| (name.to_string(), name.as_str()));
    first.filter(move |(key, _)| Some(key) > after.as_ref()).chain(own)
}

fn describe_fargate(account: &Account, name: &str) -> Option<Value> {
    let arn = FARGATE.contains(&name).then(|| names::arn(account, names::PROVIDER, name))?;
    Some(json!({"capacityProviderArn": arn, "name": name, "status": "ACTIVE", "type": name, "tags": []}))
}

fn describe(account: &Account, id: ProviderId, has_tags: bool) -> Option<Value> {
    let provider @ Provider { spec, standing, .. } = account.cloud.provider(id)?;
    let summary = json!({
        "capacityProviderArn": names::arn(account, names::PROVIDER, spec.name.as_str()),
        "name": spec.name,
        "cluster": spec.cluster,
        "type": if provider.settings().is_some() { "EC2_AUTOSCALING" } else { "MANAGED_INSTANCES" },
        "status": standing.status,
        "updateStatus": standing.update_status,
        "updateStatusReason": standing.reason,
        "tags": if has_tags { tags::list(&spec.tags) } else { json!([]) },
        GROUP: provider.settings().map(|settings| group_with_defaults(account, settings)),
    });
    let mut reply = fit("ecs", "CapacityProvider", &summary);
    if let Some(blocks) = Blocks::of(account, provider) {
        reply[MANAGED] = managed_with_defaults(blocks.in_effect());
    }
    Some(reply)
}

fn group_with_defaults(account: &Account, given: &GroupProvider) -> GroupProvider {
    let mut settings = given.clone();
    let name = &given.auto_scaling_group_arn;
    if let Some(id) = account.cloud.group_id(name) {
        settings.auto_scaling_group_arn = group_arn(account, id, name);
    }
    settings.managed_scaling.status = Some(Switch::from(given.scaling().is_some()));
    settings.managed_termination_protection = Some(given.protects().into());
    settings.managed_draining = Some(given.drains().into());
    settings
}

/// Monitoring, storage and tag propagation have defaults too, but Terraform takes any that it did not send for drift.
fn managed_with_defaults(given: Value) -> Value {
    let mut block = json!({
        TEMPLATE: {"capacityOptionType": "ON_DEMAND", "instanceMetadataTagsPropagation": true},
        "autoRepairConfiguration": {"actionsStatus": "ENABLED"},
    });
    overlay(&mut block, given);
    block
}
