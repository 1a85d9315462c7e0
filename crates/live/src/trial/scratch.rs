//! The trial's own cluster, provider and group, and the calls on them. Every call names them by the plan's name.

use std::collections::BTreeSet;

use base64::prelude::{BASE64_STANDARD, Engine};
use plimsoll_model::{Seconds, Time, TypeName};
use serde_json::{Value, json};

use super::{Part, Plan};
use crate::custody::Source;
use crate::stop::Stop;
use crate::{Aws, Error, ErrorKind, Result, json};

pub const POLL: Seconds = Seconds(5);
const TAG: &str = "plimsoll:trial";
/// For what was just made to be usable.
const SETTLING: Seconds = Seconds::minutes(3);

#[derive(Clone, Copy)]
pub enum Size {
    /// It fills a small instance.
    Small,
    /// It needs a large one.
    Large,
}

pub struct Scratch<'a> {
    pub aws: &'a Aws,
    pub plan: &'a Plan,
    /// What may exist.
    pub made: BTreeSet<Part>,
    /// Heard only between calls, so that nothing is still being made when the cleaning up begins.
    stop: Stop,
    deadline: Time,
    /// By size.
    definitions: Vec<Value>,
    tasks_run: u32,
}

impl<'a> Scratch<'a> {
    pub fn new(aws: &'a Aws, plan: &'a Plan, stop: Stop) -> Self {
        let deadline = aws.clock.now() + Plan::TIME_LIMIT;
        Self { aws, plan, made: BTreeSet::new(), stop, deadline, definitions: Vec::new(), tasks_run: 0 }
    }

    pub fn now(&self) -> Time {
        self.aws.clock.now()
    }

    /// The group is empty, and may have one instance.
    pub async fn create(&mut self) -> Result<()> {
        let Plan { name, settings, task_cpus, .. } = self.plan;
        let tags = json!([{"key": TAG, "value": name}]);
        self.make(Part::Template, "ec2", "CreateLaunchTemplate", self.template()).await?;
        let group = json!({
            "AutoScalingGroupName": name, "MinSize": 0, "MaxSize": 1, "VPCZoneIdentifier": settings.subnet,
            "LaunchTemplate": self.specification(),
            "Tags": [{"Key": TAG, "Value": name, "PropagateAtLaunch": true}],
        });
        self.make(Part::Group, "autoscaling", "CreateAutoScalingGroup", group).await?;
        let arn = |group: Value| group.get("AutoScalingGroupARN").cloned();
        let arn = self.wait(SETTLING, async |scratch| scratch.group().await.map(arn)).await?;
        let provider = json!({"name": name, "tags": tags, "autoScalingGroupProvider": {
            "autoScalingGroupArn": arn.ok_or_else(|| inconclusive("the new group never showed"))?,
            "managedScaling": {"status": "ENABLED", "targetCapacity": 100},
            "managedDraining": "DISABLED",
        }});
        self.make(Part::Provider, "ecs", "CreateCapacityProvider", provider).await?;
        let cluster = json!({"clusterName": name, "tags": tags, "capacityProviders": [name]});
        self.make(Part::Cluster, "ecs", "CreateCluster", cluster).await?;
        for cpu in task_cpus {
            let definition = json!({"family": name, "tags": tags, "containerDefinitions": [{
                "name": "sleep", "image": settings.image, "cpu": cpu, "memory": 64,
                "command": ["sleep", Plan::LONGEST.0.to_string()],
                // Without it `sleep` would ignore SIGTERM.
                "linuxParameters": {"initProcessEnabled": true},
            }]});
            let mut reply = self.make(Part::Definitions, "ecs", "RegisterTaskDefinition", definition).await?;
            self.definitions.push(reply["taskDefinition"]["taskDefinitionArn"].take());
        }
        let is_ready = async |scratch: &Self| {
            let request = json!({"clusters": [name], "include": ["ATTACHMENTS"]});
            let cluster = &scratch.aws.call("ecs", "DescribeClusters", request).await?["clusters"][0];
            Ok((cluster["status"] == "ACTIVE" && cluster["attachmentsStatus"] != "UPDATE_IN_PROGRESS").then_some(()))
        };
        self.wait(SETTLING, is_ready).await?.ok_or_else(|| inconclusive("the new cluster never became active"))
    }

    async fn make(&mut self, part: Part, service: &str, operation: &str, request: Value) -> Result<Value> {
        let reply = self.aws.call(service, operation, request).await;
        // Any other refusal may be of a retry, whose first attempt went through.
        if !reply.as_ref().is_err_and(|error| error.kind == ErrorKind::Denied) {
            self.made.insert(part);
        }
        reply
    }

    fn template(&self) -> Value {
        let Plan { name, settings, machine_image, .. } = self.plan;
        let script = format!("#!/bin/bash\necho ECS_CLUSTER={name} >> /etc/ecs/ecs.config\n");
        let profile_by = if settings.instance_profile.starts_with("arn:") { "Arn" } else { "Name" };
        json!({
            "LaunchTemplateName": name,
            "ClientToken": name,
            "TagSpecifications": [{"ResourceType": "launch-template", "Tags": [{"Key": TAG, "Value": name}]}],
            "LaunchTemplateData": {
                "ImageId": machine_image,
                "InstanceType": settings.small_type,
                "IamInstanceProfile": {profile_by: settings.instance_profile},
                "SecurityGroupIds": Some(&settings.security_groups).filter(|groups| !groups.is_empty()),
                "MetadataOptions": {"HttpTokens": "required"},
                "UserData": BASE64_STANDARD.encode(script),
            },
        })
    }

    fn specification(&self) -> Value {
        json!({"LaunchTemplateName": self.plan.name, "Version": "1"})
    }

    /// Looks until there is something to see. `None` if there is nothing within `patience`.
    pub async fn wait<T>(
        &mut self,
        patience: Seconds,
        look: impl AsyncFn(&Self) -> Result<Option<T>>,
    ) -> Result<Option<T>> {
        let until = self.now() + patience;
        loop {
            match look(self).await {
                Ok(None) if self.now() < until => {}
                Err(error) if error.is_transient() && self.now() < until => {}
                seen => return seen,
            }
            self.pause().await?;
        }
    }

    async fn pause(&mut self) -> Result<()> {
        if self.now() >= self.deadline {
            return Err(inconclusive(&format!("it took longer than {}", Plan::TIME_LIMIT)));
        }
        self.stop.unless_asked(self.aws.clock.sleep(POLL)).await.ok_or_else(|| inconclusive("it was interrupted"))
    }

    /// Null if it does not show.
    pub async fn group(&self) -> Result<Value> {
        let request = json!({"AutoScalingGroupNames": [self.plan.name]});
        Ok(self.aws.call("autoscaling", "DescribeAutoScalingGroups", request).await?["AutoScalingGroups"][0].clone())
    }

    pub async fn on_group(&self, operation: &str, mut request: Value) -> Result<Value> {
        request["AutoScalingGroupName"] = json!(self.plan.name);
        self.aws.call("autoscaling", operation, request).await
    }

    /// Narrows the group to a type as the controller would, or with none gives it its plain template back.
    pub async fn steer(&self, to: Option<&TypeName>) -> Result<Value> {
        let own = Source::LaunchTemplate(self.specification());
        self.on_group("UpdateAutoScalingGroup", json!(to.and_then(|to| own.narrowed_to(to)).unwrap_or(own))).await
    }

    async fn on_cluster(&self, operation: &str, mut request: Value) -> Result<Value> {
        request["cluster"] = json!(self.plan.name);
        self.aws.call("ecs", operation, request).await
    }

    /// The task's ARN, or why ECS would not have it.
    pub async fn run_task(&mut self, size: Size) -> Result<Result<String, String>> {
        self.tasks_run += 1;
        let request = json!({
            "taskDefinition": self.definitions[size as usize],
            "capacityProviderStrategy": [{"capacityProvider": self.plan.name, "weight": 1}],
            "clientToken": format!("{}-{}", self.plan.name, self.tasks_run),
        });
        let reply = self.on_cluster("RunTask", request).await?;
        let arn = reply["tasks"][0]["taskArn"].as_str().map(str::to_owned);
        Ok(arn.ok_or_else(|| json::text(&reply["failures"][0]["reason"]).to_owned()))
    }

    /// Null if it does not show.
    pub async fn task(&self, arn: &str) -> Result<Value> {
        Ok(self.on_cluster("DescribeTasks", json!({"tasks": [arn]})).await?["tasks"][0].clone())
    }

    pub async fn stop_task(&self, arn: &str) -> Result<()> {
        self.on_cluster("StopTask", json!({"task": arn})).await.map(drop)
    }

    /// The container instances.
    pub async fn hosts(&self) -> Result<Vec<Value>> {
        let arns =
            json::listed(vec![self.on_cluster("ListContainerInstances", json!({})).await?], "containerInstanceArns");
        if arns.is_empty() {
            return Ok(Vec::new());
        }
        let reply = self.on_cluster("DescribeContainerInstances", json!({"containerInstances": arns})).await?;
        Ok(json::listed(vec![reply], "containerInstances"))
    }
}

pub fn inconclusive(cause: &str) -> Error {
    Error::new(ErrorKind::Rejected, format!("the trial did not finish: {cause}"))
}
