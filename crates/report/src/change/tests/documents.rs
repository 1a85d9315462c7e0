use serde_json::{Value, json};

use super::cloudformation::TEMPLATE;
use super::{OF_GROUPS, Project, all_paste};

const OF_MANAGED: [&str; 3] =
    ["hosts.scale-in-after=120", "hosts.scale-in-after=-1", "hosts.instance-type=c6a.large+m6a.large"];

/// A document in kebab case, and in each of the other styles.
fn in_each_case(kebab: &Value) -> [Value; 4] {
    fn respelled(value: &Value, sample: &str) -> Value {
        let key = |key: &String| plimsoll_input::de::spelled_like(&key.replace('-', "_"), sample);
        let fields = value.as_object().map(|it| it.iter().map(|(own, it)| (key(own), respelled(it, sample))).collect());
        fields.unwrap_or_else(|| value.clone())
    }
    ["a-b", "a_b", "aB", "AB"].map(|sample| respelled(kebab, sample))
}

fn managed() -> Value {
    let network = json!({"subnets": ["subnet-0123456789abcdef0"], "security-groups": ["sg-0123456789abcdef0"]});
    json!({"name": "hosts", "cluster": "shop", "managed-instances-provider": {
        "infrastructure-role-arn": "arn:aws:iam::123456789012:role/ecs",
        "instance-launch-template": {
            "ec2-instance-profile-arn": "arn:aws:iam::123456789012:instance-profile/ecs",
            "network-configuration": network}}})
}

#[test]
fn a_lone_provider_keeps_its_case_style() {
    let provider = json!({"name": "hosts", "auto-scaling-group-provider": {
        "auto-scaling-group-arn": "arn:aws:autoscaling:us-east-1:123456789012:autoScalingGroup:0:autoScalingGroupName/g",
        "managed-scaling": {"status": "ENABLED"}}});
    let keys = ["target-capacity", "target_capacity", "targetCapacity", "TargetCapacity"];
    for (document, key) in in_each_case(&provider).iter().zip(keys) {
        let change = Project::new(&[("hosts.json", &format!("{document:#}"))]).paste("hosts.target-capacity=70");
        assert_eq!(change.edits[0].new, format!("      \"{key}\": 70,\n"));
    }
}

#[test]
fn managed_instances_take_their_settings_under_the_keys_that_aws_has() {
    let keys = [
        ["vcpu-count", "memory-mib"],
        ["vcpu_count", "memory_mib"],
        ["vCpuCount", "memoryMiB"],
        ["VCpuCount", "MemoryMiB"],
    ];
    for (document, keys) in in_each_case(&managed()).iter().zip(keys) {
        let files = [("hosts.json", &*format!("{document:#}"))];
        all_paste(&files, &OF_MANAGED);
        let new = &Project::new(&files).change(OF_MANAGED[2]).edits[0].new;
        assert!(keys.iter().all(|key| new.contains(&format!("\"{key}\""))), "{new}");
    }
}

#[test]
fn a_group_that_plimsoll_assumed_has_no_place() {
    let provider =
        "name: hosts\nautoScalingGroupProvider:\n  autoScalingGroupArn: g\n  managedScaling: {status: ENABLED}\n";
    let change = Project::new(&[("hosts.yaml", provider)]).change("hosts.instance-type=c5.xlarge hosts.warmup=45");
    let [fragment] = &change.fragments[..] else { panic!("{change:?}") };
    assert_eq!((&fragment.file, &*fragment.text), (&None, "LaunchTemplateData:\n  InstanceType: c5.xlarge\n"));
    assert!(fragment.why.contains("plimsoll assumed it"));
    assert_eq!((change.edits.len(), change.patch), (1, None));
}

#[test]
fn every_setting_pastes_into_the_requests_of_the_api() {
    let requests = json!([
        {"LaunchTemplateName": "t", "LaunchTemplateData": {"ImageId": "ami-0123456789abcdef0", "InstanceType": "m5.large"}},
        {"AutoScalingGroupName": "g", "MinSize": 0, "MaxSize": 10, "AvailabilityZones": ["us-east-1a"],
         "LaunchTemplate": {"LaunchTemplateName": "t", "Version": "$Latest"}},
        {"name": "hosts", "autoScalingGroupProvider": {"autoScalingGroupArn": "g", "managedScaling": {"status": "ENABLED"}}},
        {"clusterName": "shop", "capacityProviders": ["hosts"]},
        {"family": "web", "containerDefinitions": [{"name": "web", "image": "nginx", "memory": 512}]},
        {"serviceName": "web", "cluster": "shop", "taskDefinition": "web", "desiredCount": 2,
         "capacityProviderStrategy": [{"capacityProvider": "hosts", "weight": 1}]},
    ]);
    all_paste(&[("api.json", &format!("{requests:#}"))], &OF_GROUPS);
}

#[test]
fn a_distribution_on_its_own_takes_settings() {
    let files = [("d.yaml", "on-demand-base-capacity: 2\nspot-allocation-strategy: lowest-price\n")];
    let change = Project::new(&files).paste("standalone.on-demand-base=1 standalone.on-demand-percentage=20");
    let new = String::from_iter(change.edits.iter().map(|edit| edit.new.as_str()));
    assert_eq!(new, "on-demand-base-capacity: 1\non-demand-percentage-above-base-capacity: 20\n");
}

#[test]
fn what_a_scenario_says_is_changed_in_the_scenario() {
    let scenario = "\
stack: [stack.yaml]
workload:
  - service: web
    placement: [{type: random}]
    strategy: [{capacity_provider: hosts, weight: 1}]
  - service: api
    task: {cpu: 256, memory: 512}
  - {run: report, task: {cpu: 256, memory: 512}, lasts: 10m}
  - trace: jobs.csv
";
    let files = [
        ("s.yaml", scenario),
        ("stack.yaml", TEMPLATE),
        ("jobs.csv", "arrival_s,duration_s,cpu,memory_mib\n0,60,256,512\n"),
    ];
    for name in ["web", "api", "report", "jobs"] {
        for words in [format!("{name}.placement=spread:zone+binpack:cpu"), format!("{name}.strategy=hosts:3:2")] {
            let project = Project::new(&files);
            assert_eq!(project.paste(&words).edits.len(), 1, "{words}");
            assert_eq!(project.text("stack.yaml"), TEMPLATE);
        }
    }
    assert_eq!(Project::new(&files).paste("web.placement=unset").edits[0].new, "    placement: []\n");
}
