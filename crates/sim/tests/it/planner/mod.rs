//! The policies `plimsoll` and `plimsoll-assist`, through scenarios as users write them.
//!
//! An m5.large has 2048 CPU units and 7680 MiB for $0.096 an hour, and each larger size doubles the CPU and the price.
//! Instances boot in 41 s, and a task then starts in 13 s.

mod assist;
mod buying;
mod groups;
mod idling;
mod moving;
mod spares;
mod spot;

use std::fs;

use plimsoll_input::{Overrides, load};
use plimsoll_model::Errors;
use plimsoll_sim::{InstanceRecord, Policy};
use serde_json::{Value, json};

use crate::record::{Line, Record};

const USER_DATA: &str = "echo ECS_CLUSTER=main >> /etc/ecs/ecs.config";

/// A template with one provider, whose group has 0 to 200 instances of one type in one zone.
struct Stack(Value);

impl Stack {
    fn of(instance_type: &str) -> Self {
        let data = json!({"InstanceType": instance_type, "UserData": {"Fn::Base64": USER_DATA}});
        Self(json!({
            "Template": {"Type": "AWS::EC2::LaunchTemplate", "Properties": {"LaunchTemplateData": data}},
            "Workers": {"Type": "AWS::AutoScaling::AutoScalingGroup", "Properties": {
                "MinSize": 0,
                "MaxSize": 200,
                "AvailabilityZones": ["us-east-1a"],
                "NewInstancesProtectedFromScaleIn": true,
                "LaunchTemplate": template(),
            }},
            "Provider": {"Type": "AWS::ECS::CapacityProvider", "Properties": {
                "Name": "hosts",
                "AutoScalingGroupProvider": {
                    "AutoScalingGroupArn": {"Ref": "Workers"},
                    "ManagedScaling": {"Status": "ENABLED", "TargetCapacity": 100},
                    "ManagedTerminationProtection": "ENABLED",
                },
            }},
            "Cluster": {"Type": "AWS::ECS::Cluster", "Properties": {
                "ClusterName": "main",
                "CapacityProviders": [{"Ref": "Provider"}],
            }},
        }))
    }

    fn group(mut self, key: &str, value: impl Into<Value>) -> Self {
        self.0["Workers"]["Properties"][key] = value.into();
        self
    }

    fn provider(mut self, key: &str, value: impl Into<Value>) -> Self {
        self.0["Provider"]["Properties"]["AutoScalingGroupProvider"][key] = value.into();
        self
    }

    fn target(self, percent: u32) -> Self {
        self.provider("ManagedScaling", json!({"Status": "ENABLED", "TargetCapacity": percent}))
    }

    fn resource(mut self, kind: &str, properties: Value) -> Self {
        self.0["Extra"] = json!({"Type": format!("AWS::AutoScaling::{kind}"), "Properties": properties});
        self
    }

    fn in_zones(self, count: usize) -> Self {
        self.group("AvailabilityZones", &["us-east-1a", "us-east-1b", "us-east-1c"][..count])
    }

    fn in_three_zones(self) -> Self {
        self.in_zones(3)
    }

    fn without_template(mut self) -> Self {
        self.0["Workers"]["Properties"].as_object_mut().unwrap().remove("LaunchTemplate");
        self
    }

    fn mixed(self, on_demand_percent: u32, overrides: Value) -> Self {
        let policy = json!({
            "LaunchTemplate": {"LaunchTemplateSpecification": template(), "Overrides": overrides},
            "InstancesDistribution": {"OnDemandPercentageAboveBaseCapacity": on_demand_percent},
        });
        self.without_template().group("MixedInstancesPolicy", policy)
    }

    /// The log is printed, so that a test that fails shows it.
    fn try_under(&self, policy: Policy, scenario: &str) -> Result<Record, Errors> {
        let folder = tempfile::tempdir().unwrap();
        let assumed = "assumptions: {ec2: {boot_spread: 1, spot_interruption_percent: 0}}";
        let assumed = if scenario.contains("assumptions:") { "" } else { assumed };
        fs::write(folder.path().join("stack.json"), json!({"Resources": self.0}).to_string()).unwrap();
        fs::write(folder.path().join("s.yaml"), format!("stack: stack.json\n{assumed}\n{scenario}")).unwrap();
        Record::of(&load(&[folder.path().join("s.yaml")], &Overrides::default())?, policy).inspect(Record::print)
    }

    fn under(&self, policy: Policy, scenario: &str) -> Record {
        self.try_under(policy, scenario).unwrap()
    }

    fn run(&self, scenario: &str) -> Record {
        self.under(Policy::Plimsoll, scenario)
    }
}

fn template() -> Value {
    json!({"LaunchTemplateId": {"Ref": "Template"}, "Version": "1"})
}

fn run(scenario: &str) -> Record {
    Stack::of("m5.large").run(scenario)
}

impl Record {
    fn types_bought(&self) -> Vec<&str> {
        self.run.instances.iter().map(|instance| instance.instance_type.as_str()).collect()
    }

    fn left(&self) -> impl Iterator<Item = &InstanceRecord> {
        self.run.instances.iter().filter(|instance| instance.terminated.is_none())
    }

    fn types_left(&self) -> Vec<&str> {
        self.left().map(|instance| instance.instance_type.as_str()).collect()
    }

    /// Why each instance that is left is there; for one that is held, by what.
    fn reasons_kept(&self) -> Vec<&str> {
        self.lines("controller_keep").map(|line| line.event["reason"]["by"].as_str().unwrap_or(line.reason())).collect()
    }

    fn first(&self, kind: &str) -> &Line {
        self.lines(kind).next().unwrap_or_else(|| panic!("there is no {kind}"))
    }

    fn last(&self, kind: &str) -> &Line {
        self.lines(kind).last().unwrap_or_else(|| panic!("there is no {kind}"))
    }
}
