//! Setting up a cluster and looking at it, through the APIs.

use serde_json::{Value, json};

use super::{CLUSTER, GROUP, PROVIDER, World};

/// `echo ECS_CLUSTER=demo >> /etc/ecs/ecs.config`, under `#!/bin/bash`, in Base64 and as a form spells it.
const USER_DATA: &str = "IyEvYmluL2Jhc2gKZWNobyBFQ1NfQ0xVU1RFUj1kZW1vID4%2BIC9ldGMvZWNzL2Vjcy5jb25maWcK";

/// The group behind the cluster's provider, in two zones.
#[derive(Clone, Copy, Debug)]
pub struct Fleet {
    /// One On-Demand type gives a plain launch template, and anything else a mixed instances policy.
    pub types: &'static [&'static str],
    pub is_spot: bool,
    pub min_size: u32,
    pub max_size: u32,
    pub target_capacity: u32,
}

impl Default for Fleet {
    fn default() -> Self {
        Self { types: &["m5.large"], is_spot: false, min_size: 0, max_size: 20, target_capacity: 100 }
    }
}

impl Fleet {
    /// What the group launches, as a form.
    pub fn source(&self) -> String {
        if self.types.len() == 1 && !self.is_spot {
            return "LaunchTemplate.LaunchTemplateName=hosts&LaunchTemplate.Version=1".to_owned();
        }
        self.mixed_policy()
    }

    pub fn mixed_policy(&self) -> String {
        let overrides = (1..).zip(self.types);
        let overrides = overrides.map(|(n, name)| format!("LaunchTemplate.Overrides.member.{n}.InstanceType={name}"));
        let on_demand = if self.is_spot { 0 } else { 100 };
        let rest = [
            "LaunchTemplate.LaunchTemplateSpecification.LaunchTemplateName=hosts".to_owned(),
            "LaunchTemplate.LaunchTemplateSpecification.Version=1".to_owned(),
            format!("InstancesDistribution.OnDemandPercentageAboveBaseCapacity={on_demand}"),
        ];
        Vec::from_iter(overrides.chain(rest).map(|pair| format!("MixedInstancesPolicy.{pair}"))).join("&")
    }
}

impl World {
    /// [`CLUSTER`], whose default provider [`PROVIDER`] has managed scaling and protection on the group [`GROUP`].
    pub fn cluster(&self, fleet: Fleet) {
        let Fleet { types, min_size, max_size, target_capacity, .. } = fleet;
        self.ecs("CreateCluster", json!({"clusterName": CLUSTER}));
        let data = format!("LaunchTemplateData.InstanceType={}&LaunchTemplateData.UserData={USER_DATA}", types[0]);
        self.ec2("CreateLaunchTemplate", &format!("LaunchTemplateName=hosts&{data}"));
        let zones = "AvailabilityZones.member.1=us-east-1a&AvailabilityZones.member.2=us-east-1b";
        let sizes = format!("MinSize={min_size}&MaxSize={max_size}&NewInstancesProtectedFromScaleIn=true");
        self.on_group("CreateAutoScalingGroup", &format!("{sizes}&{zones}&{}", fleet.source()));
        let settings = json!({
            "autoScalingGroupArn": texts(&self.group(), "AutoScalingGroupARN")[0],
            "managedScaling": {"status": "ENABLED", "targetCapacity": target_capacity},
            "managedTerminationProtection": "ENABLED",
        });
        self.ecs("CreateCapacityProvider", json!({"name": PROVIDER, "autoScalingGroupProvider": settings}));
        let strategy = json!([{"capacityProvider": PROVIDER, "weight": 1}]);
        let providers =
            json!({"cluster": CLUSTER, "capacityProviders": [PROVIDER], "defaultCapacityProviderStrategy": strategy});
        self.ecs("PutClusterCapacityProviders", providers);
    }

    /// Registers a task definition in bridge mode.
    pub fn definition(&self, family: &str, cpu: u32, memory: u32) {
        let container = json!({"name": "main", "image": "example", "cpu": cpu, "memory": memory});
        self.ecs("RegisterTaskDefinition", json!({"family": family, "containerDefinitions": [container]}));
    }

    pub fn service(&self, name: &str, cpu: u32, memory: u32, count: u32) {
        self.definition(name, cpu, memory);
        let service = json!({"cluster": CLUSTER, "serviceName": name, "taskDefinition": name, "desiredCount": count});
        self.ecs("CreateService", service);
    }

    pub fn scale(&self, service: &str, count: u32) {
        self.ecs("UpdateService", json!({"cluster": CLUSTER, "service": service, "desiredCount": count}));
    }

    pub fn running(&self, service: &str) -> u64 {
        let described = self.ecs("DescribeServices", json!({"cluster": CLUSTER, "services": [service]}));
        described["services"][0]["runningCount"].as_u64().unwrap()
    }

    /// Starts a standalone task, and returns its ARN.
    pub fn run_task(&self, family: &str, cpu: u32, memory: u32) -> String {
        self.definition(family, cpu, memory);
        let started = self.ecs("RunTask", json!({"cluster": CLUSTER, "taskDefinition": family}));
        started["tasks"][0]["taskArn"].as_str().unwrap().to_owned()
    }

    /// For 48 hours.
    pub fn protect(&self, task: &str) {
        let request = json!({"cluster": CLUSTER, "tasks": [task], "protectionEnabled": true, "expiresInMinutes": 2880});
        assert_eq!(self.ecs("UpdateTaskProtection", request)["protectedTasks"][0]["protectionEnabled"], true);
    }

    /// The first 100 tasks that are meant to run, described.
    pub fn tasks(&self) -> Vec<Value> {
        self.described("Tasks", "taskArns", "tasks")
    }

    /// The first 100 container instances, described.
    pub fn hosts(&self) -> Vec<Value> {
        self.described("ContainerInstances", "containerInstanceArns", "containerInstances")
    }

    /// The status of each of [`Self::hosts`].
    pub fn statuses(&self) -> Vec<String> {
        self.hosts().iter().map(|host| host["status"].as_str().unwrap().to_owned()).collect()
    }

    pub fn set_status(&self, host: &Value, status: &str) {
        let hosts = [&host["containerInstanceArn"]];
        self.ecs(
            "UpdateContainerInstancesState",
            json!({"cluster": CLUSTER, "containerInstances": hosts, "status": status}),
        );
    }

    /// Managed scaling starts two instances for one task, and keeps the idle one for a quarter of an hour.
    pub fn one_task_on_two_instances(&self) {
        self.cluster(Fleet::default());
        self.service("web", 512, 1024, 1);
        self.pass(360);
        assert_eq!((self.running("web"), self.instance_types().len()), (1, 2));
    }

    /// Four instances, each left with one small task of a service that is spread over instances.
    pub fn a_thin_fleet(&self) {
        self.cluster(Fleet { min_size: 4, ..Fleet::default() });
        self.pass(180);
        self.service("web", 256, 512, 4);
        self.pass(180);
        self.on_group("UpdateAutoScalingGroup", "MinSize=0");
        assert!(self.hosts().iter().all(|host| host["runningTasksCount"] == 1));
    }

    /// [`GROUP`] in XML, for [`texts`].
    pub fn group(&self) -> String {
        self.auto_scaling("DescribeAutoScalingGroups", &format!("AutoScalingGroupNames.member.1={GROUP}"))
    }

    /// The group's suspended processes.
    pub fn suspended(&self) -> Vec<String> {
        texts(&self.group(), "ProcessName")
    }

    /// The types of the group's instances, oldest first.
    pub fn instance_types(&self) -> Vec<String> {
        texts(&texts(&self.group(), "Instances").concat(), "InstanceType")
    }

    /// What a controller must leave as it found it: the group's bounds, what it launches and what is suspended.
    pub fn group_settings(&self) -> Vec<String> {
        let form = format!("AutoScalingGroupNames.member.1={GROUP}&IncludeInstances=false");
        let group = self.auto_scaling("DescribeAutoScalingGroups", &form);
        let members = ["MinSize", "MaxSize", "LaunchTemplate", "MixedInstancesPolicy", "ProcessName"];
        members.map(|member| format!("{member}: {}", texts(&group, member).join(" "))).into()
    }

    /// A call to Auto Scaling about [`GROUP`].
    #[track_caller]
    pub fn on_group(&self, action: &str, form: &str) -> String {
        self.auto_scaling(action, &format!("AutoScalingGroupName={GROUP}&{form}"))
    }

    #[track_caller]
    pub fn auto_scaling(&self, action: &str, form: &str) -> String {
        self.xml("autoscaling", action, form)
    }

    #[track_caller]
    pub fn ec2(&self, action: &str, form: &str) -> String {
        self.xml("ec2", action, form)
    }

    #[track_caller]
    fn xml(&self, service: &str, action: &str, form: &str) -> String {
        let reply = self.query(service, &format!("Action={action}&{form}"));
        reply.is(200, &[]);
        reply.body
    }

    fn described(&self, kind: &str, arns: &str, member: &str) -> Vec<Value> {
        let arns = self.ecs(&format!("List{kind}"), json!({"cluster": CLUSTER}))[arns].take();
        if arns == json!([]) {
            return Vec::new();
        }
        let described = self.ecs(&format!("Describe{kind}"), json!({"cluster": CLUSTER, member: arns}));
        described[member].as_array().unwrap().clone()
    }
}

/// What each element with this tag holds.
pub fn texts(xml: &str, tag: &str) -> Vec<String> {
    let (start, end) = (format!("<{tag}>"), format!("</{tag}>"));
    xml.split(&start).skip(1).filter_map(|rest| Some(rest.split_once(&end)?.0.to_owned())).collect()
}
