//! The cluster and its capacity providers.

use aws_sdk_ecs::types::CapacityProviderField;
use plimsoll_input::de;
use plimsoll_input::document::Node;
use plimsoll_model::ecs::{CapacityProvider, GroupProvider};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::{Doubt, Provider, Reader};
use crate::aws::replies;
use crate::{Result, json};

/// ECS's own.
pub struct Counts {
    /// Those that are active or draining.
    pub hosts: u32,
    pub pending_tasks: u32,
}

impl Reader {
    pub(super) async fn read_cluster(&mut self) -> Result<Counts> {
        let (_, described) = replies(self.aws.ecs.describe_clusters().clusters(&self.cluster).send()).await?;
        let Some(cluster) = json::listed(described, "clusters").into_iter().find(|it| it["status"] != "INACTIVE")
        else {
            return Err(self.aws.no_cluster(&self.cluster));
        };
        self.view.cluster_arn = json::text(&cluster["clusterArn"]).to_owned();
        self.view.cluster = self.settings(json::text(&cluster["clusterName"]), &cluster);
        let count = |name: &str| json::count(&cluster[name]);
        Ok(Counts { hosts: count("registeredContainerInstancesCount"), pending_tasks: count("pendingTasksCount") })
    }

    pub(super) async fn read_providers(&mut self) -> Result<()> {
        let names = self.view.cluster.capacity_providers.iter().filter(|name| !CapacityProvider::is_fargate(name));
        let names = Vec::from_iter(names.cloned());
        // A cluster need not list its Managed Instances providers, so they are asked for by their cluster.
        let request = json!({"cluster": self.cluster, "include": ["TAGS"]});
        let mut documents = self.aws.pages("ecs", "DescribeCapacityProviders", request, "capacityProviders").await?;
        documents
            .retain(|it| !CapacityProvider::is_fargate(&json::text(&it["name"]).into()) && it["status"] != "INACTIVE");
        let others = names.iter().filter(|name| documents.iter().all(|document| document["name"] != name.as_str()));
        // ECS gives 10 to a page.
        for some in Vec::from_iter(others).chunks(10) {
            let request = self.aws.ecs.describe_capacity_providers().include(CapacityProviderField::Tags);
            let request = request.set_capacity_providers(Some(some.iter().map(ToString::to_string).collect()));
            documents.extend(json::listed(replies(request.send()).await?.1, "capacityProviders"));
        }
        self.view.providers.clear();
        for document in documents {
            let name = json::text(&document["name"]);
            let settings: CapacityProvider = self.settings(name, &document);
            let group = settings.auto_scaling_group_provider.as_ref().map(GroupProvider::group);
            let arn = json::text(&document["capacityProviderArn"]).to_owned();
            self.view.providers.insert(name.into(), Provider { arn, settings, group, document });
        }
        let missing = names.iter().filter(|name| !self.view.providers.contains_key(*name));
        self.view.doubts.extend(missing.map(Doubt::undescribed));
        Ok(())
    }

    /// By the reader of users' files. What it cannot read is a doubt.
    pub(super) fn settings<T: DeserializeOwned + Default>(&mut self, name: &str, document: &Value) -> T {
        let (reading, errors) = de::read_partly(&Node::from_json(document, name));
        let doubt =
            errors.into_iter().next().map(|error| Doubt::Unreadable { name: name.into(), cause: error.message });
        self.view.doubts.extend(doubt);
        reading.map(|reading| reading.value).unwrap_or_default()
    }
}
