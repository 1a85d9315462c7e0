//! A cluster's settings as the files that the AWS CLI would print, and so as a stack.
//!
//! They have no environment values, no secrets, and no user data beyond the agent's settings.

mod scaling;
mod templates;
mod user_data;

use std::collections::BTreeSet;

use plimsoll_input::document::Node;
use plimsoll_input::{Parameters, read_stack};
use plimsoll_model::stack::Stack;
use plimsoll_model::{Diagnostic, Errors, Region};
use serde_json::{Value, json};

use crate::json::{items, keep, text};
use crate::view::read_subnets;
use crate::{Aws, ErrorKind, Result, View};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Documents {
    /// Each with a name for its file.
    pub files: Vec<(String, Value)>,
    /// What was left out because AWS refused to describe it.
    pub notes: Vec<Diagnostic>,
}

impl Documents {
    pub fn stack(&self, region: &Region) -> Result<Stack, Errors> {
        let nodes = Vec::from_iter(self.files.iter().map(|(name, document)| Node::from_json(document, name)));
        let mut stack = read_stack(&nodes, &Parameters::default(), Some(region))?;
        stack.notes.extend(self.notes.iter().cloned());
        Ok(stack)
    }

    fn add(&mut self, name: &str, list: &str, items: Vec<Value>) {
        if !items.is_empty() {
            self.files.push((format!("{name}.json"), json!({list: items})));
        }
    }

    /// For what a stack can do without.
    fn add_if_allowed(&mut self, name: &str, list: &str, items: Result<Vec<Value>>) -> Result<()> {
        match items {
            Ok(items) => self.add(name, list, items),
            Err(error) if matches!(error.kind, ErrorKind::Denied | ErrorKind::Rejected) => {
                self.notes.push(Diagnostic::warning(format!("the {} are left out: {error}", name.replace('-', " "))));
            }
            Err(error) => return Err(error),
        }
        Ok(())
    }
}

/// What the view has, and what else bears on the cluster's capacity.
pub async fn documents(aws: &Aws, view: &View) -> Result<Documents> {
    let mut documents = of_view(view);
    documents.add("subnets", "Subnets", subnets(aws, view).await?);
    documents.add("launch-templates", "LaunchTemplateVersions", Box::pin(templates::versions(aws, view)).await?);
    let configurations = Box::pin(templates::configurations(aws, view)).await;
    documents.add_if_allowed("launch-configurations", "LaunchConfigurations", configurations)?;
    documents.add_if_allowed("account-settings", "settings", trunking(aws, view).await)?;
    Box::pin(scaling::add(aws, view, &mut documents)).await?;
    Ok(documents)
}

fn of_view(view: &View) -> Documents {
    let mut documents = Documents::default();
    let strategy = view.cluster.default_capacity_provider_strategy.iter();
    let strategy =
        strategy.map(|it| json!({"capacityProvider": it.capacity_provider, "base": it.base, "weight": it.weight}));
    let cluster = json!({
        "clusterArn": view.cluster_arn,
        "clusterName": view.cluster.cluster_name,
        "capacityProviders": view.cluster.capacity_providers,
        "defaultCapacityProviderStrategy": Value::from_iter(strategy),
    });
    documents.add("cluster", "clusters", vec![cluster]);
    documents.add("providers", "capacityProviders", view.providers.values().map(|it| it.document.clone()).collect());
    documents.add("groups", "AutoScalingGroups", view.groups.values().map(|it| it.document.clone()).collect());
    // A service under an external controller has no definition until it has a task set.
    let services = view.services.values().filter(|it| !it.settings.task_definition.is_empty());
    documents.add("services", "services", services.clone().map(|it| it.document.clone()).collect());
    let used = BTreeSet::from_iter(services.map(|service| service.settings.task_definition.as_str()));
    let definitions = used.into_iter().filter_map(|id| view.definitions.get(id));
    let definitions = Vec::from_iter(definitions.map(|it| json!({"taskDefinition": it.document})));
    documents.files.extend((!definitions.is_empty()).then(|| ("task-definitions.json".into(), definitions.into())));
    documents
}

async fn subnets(aws: &Aws, view: &View) -> Result<Vec<Value>> {
    let of_groups = view.groups.values().flat_map(|group| &group.subnets);
    let of_services = view.services.values().flat_map(|service| &service.subnets);
    let of_providers = view.providers.values().flat_map(|provider| {
        let template = &provider.document["managedInstancesProvider"]["instanceLaunchTemplate"];
        items(&template["networkConfiguration"]["subnets"]).iter().map(text)
    });
    let ids = of_groups.chain(of_services).map(String::as_str).chain(of_providers);
    let mut subnets = read_subnets(aws, ids.collect()).await?;
    subnets.iter_mut().for_each(|subnet| keep(subnet, &["SubnetId", "AvailabilityZone", "VpcId", "CidrBlock"]));
    Ok(subnets)
}

/// The setting may be that of the instances' role alone, which only their trunks show.
async fn trunking(aws: &Aws, view: &View) -> Result<Vec<Value>> {
    let mut hosts = view.hosts.values();
    let is_on = hosts.any(|host| host.has_trunk && host.provider.as_ref().and_then(|it| view.group_of(it)).is_some())
        || {
            let request = aws.ecs.list_account_settings().name("awsvpcTrunking".into()).effective_settings(true);
            request.send().await?.settings().iter().any(|setting| setting.value() == Some("enabled"))
        };
    Ok(Vec::from_iter(is_on.then(|| json!({"name": "awsvpcTrunking", "value": "enabled"}))))
}
