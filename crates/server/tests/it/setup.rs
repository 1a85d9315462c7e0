//! The resources that most tests begin with.

use plimsoll_server::api::fit::overlay;
use serde_json::{Value, json};

use crate::aws::Aws;

impl Aws {
    /// A launch template of m5.large, whose instances join the cluster `default`. Returns its id.
    pub fn template(&mut self, name: &str) -> String {
        let request = json!({"LaunchTemplateName": name, "LaunchTemplateData": {"InstanceType": "m5.large"}});
        text(&self.call("ec2:CreateLaunchTemplate", request)["LaunchTemplate"]["LaunchTemplateId"])
    }

    /// A group of 0 to 10 in one zone with a template of its own name, unless `settings` differ. Returns its ARN.
    pub fn group(&mut self, name: &str, settings: Value) -> String {
        if self.0.cloud.launch_template(name).is_none() {
            self.template(name);
        }
        let mut request = json!({"AutoScalingGroupName": name, "MinSize": 0, "MaxSize": 10});
        if settings.get("MixedInstancesPolicy").is_none() && settings.get("LaunchTemplate").is_none() {
            request["LaunchTemplate"] = json!({"LaunchTemplateName": name});
        }
        if settings.get("VPCZoneIdentifier").is_none() {
            request["AvailabilityZones"] = json!(["us-east-1a"]);
        }
        overlay(&mut request, settings);
        self.call("autoscaling:CreateAutoScalingGroup", request);
        text(&self.described_group(name)["AutoScalingGroupARN"])
    }

    pub fn described_group(&mut self, name: &str) -> Value {
        let request = json!({"AutoScalingGroupNames": [name]});
        self.call("autoscaling:DescribeAutoScalingGroups", request)["AutoScalingGroups"][0].clone()
    }
}

#[track_caller]
fn text(value: &Value) -> String {
    value.as_str().expect("the reply has a text there").to_owned()
}
