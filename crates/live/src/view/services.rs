//! Services, and the zones of their subnets.

use std::collections::BTreeSet;

use aws_sdk_ecs::types::ServiceField;
use plimsoll_model::{ServiceName, ecs, last_part};
use serde_json::{Value, json};

use super::reader::PAGE;
use super::{Doubt, Reader, Service};
use crate::aws::replies;
use crate::json::{count, items, listed, remove, text};
use crate::{Aws, Result};

const PER_CALL: usize = 10;

impl Reader {
    pub(super) async fn read_services(&mut self) -> Result<()> {
        let request = self.aws.ecs.list_services().cluster(&self.cluster).max_results(PAGE as i32);
        let arns = request.into_paginator().items().send().try_collect().await?;
        let names = BTreeSet::from_iter(arns.iter().map(|arn| ServiceName::from(last_part(arn))));
        let of_tasks = self.view.tasks.values().filter_map(|task| task.service.as_ref());
        let wanted = BTreeSet::from_iter(names.iter().chain(self.view.services.keys()).chain(of_tasks));
        for some in Vec::from_iter(wanted.into_iter().map(ToString::to_string)).chunks(PER_CALL) {
            let request = self.aws.ecs.describe_services().cluster(&self.cluster).include(ServiceField::Tags);
            let documents = listed(replies(request.set_services(Some(some.into())).send()).await?.1, "services");
            for name in some.iter().map(String::as_str) {
                let document = documents.iter().find(|document| document["serviceName"] == name);
                let Some(document) = document.filter(|document| document["status"] == "ACTIVE") else {
                    self.view.services.remove(name);
                    self.view
                        .doubts
                        .extend((document.is_none() && names.contains(name)).then(|| Doubt::undescribed(name)));
                    continue;
                };
                self.view.doubts.extend((!names.contains(name)).then(|| Doubt::unlisted(name)));
                let service = self.service(name, document.clone()).await?;
                self.view.services.insert(name.into(), service);
            }
        }
        self.place_services().await
    }

    async fn service(&mut self, name: &str, mut document: Value) -> Result<Service> {
        let (deployments, sets) = (items(&document["deployments"]), items(&document["taskSets"]));
        let is_deploying =
            deployments.len() > 1 || sets.len() > 1 || deployments.iter().any(|it| it["rolloutState"] == "IN_PROGRESS");
        // Under an external controller, these are settings of its task set.
        if let Some(primary) = sets.iter().find(|set| set["status"] == "PRIMARY").cloned() {
            for field in ["taskDefinition", "networkConfiguration", "capacityProviderStrategy", "launchType"] {
                if document.get(field).is_none() && primary.get(field).is_some() {
                    document[field] = primary[field].clone();
                }
            }
        }
        remove(&mut document, &["events", "deployments", "taskSets", "currentServiceRevisions", "createdBy"]);
        if let Some(configuration) = document.get_mut("deploymentConfiguration") {
            // Their details are free-form, and may hold secrets.
            remove(configuration, &["lifecycleHooks"]);
        }
        let mut settings: ecs::Service = self.settings(name, &document);
        if !settings.task_definition.is_empty() {
            self.definition(&settings.task_definition).await?;
        }
        settings.task_definition = last_part(&settings.task_definition).to_owned();
        settings.cluster = self.view.cluster.cluster_name.clone();
        let subnets = items(&document["networkConfiguration"]["awsvpcConfiguration"]["subnets"]);
        Ok(Service {
            settings,
            desired: count(&document["desiredCount"]),
            running: count(&document["runningCount"]),
            is_deploying,
            subnets: subnets.iter().map(|subnet| text(subnet).into()).collect(),
            tags: items(&document["tags"])
                .iter()
                .map(|tag| (text(&tag["key"]).into(), text(&tag["value"]).into()))
                .collect(),
            document,
        })
    }

    async fn place_services(&mut self) -> Result<()> {
        let subnets = self.view.services.values().flat_map(|service| &service.subnets);
        let unknown = subnets.filter(|id| !self.subnet_zones.contains_key(*id)).map(String::as_str);
        for subnet in read_subnets(&self.aws, unknown.collect()).await? {
            self.subnet_zones.insert(text(&subnet["SubnetId"]).into(), text(&subnet["AvailabilityZone"]).into());
        }
        for service in self.view.services.values_mut() {
            let zones = BTreeSet::from_iter(service.subnets.iter().filter_map(|id| self.subnet_zones.get(id)));
            service.settings.zones = zones.into_iter().cloned().collect();
        }
        Ok(())
    }
}

/// By a filter, so that one that has been deleted is no error.
pub async fn read_subnets(aws: &Aws, ids: BTreeSet<&str>) -> Result<Vec<Value>> {
    let mut subnets = Vec::new();
    for some in Vec::from_iter(ids).chunks(PAGE) {
        let request = json!({"Filters": [{"Name": "subnet-id", "Values": some}]});
        subnets.extend(aws.pages("ec2", "DescribeSubnets", request, "Subnets").await?);
    }
    Ok(subnets)
}
