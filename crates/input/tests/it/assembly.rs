//! How resources and files come together as one stack.

use plimsoll_input::{document, read_stack};
use plimsoll_model::stack::Stack;
use plimsoll_model::{Errors, Level};
use serde_json::{json, to_value};

const HOSTS: &str = "Resources:
  Template: {Type: AWS::EC2::LaunchTemplate, Properties: {LaunchTemplateData: {InstanceType: m5.large}}}
  Group:
    Type: AWS::AutoScaling::AutoScalingGroup
    Properties:
      AutoScalingGroupName: hosts
      MinSize: 0
      MaxSize: 4
      AvailabilityZones: [us-east-1a]
      LaunchTemplate: {LaunchTemplateId: !Ref Template}
      LifecycleHookSpecificationList: [{LifecycleHookName: inline, LifecycleTransition: 'autoscaling:EC2_INSTANCE_LAUNCHING'}]
";

/// Reads `texts` as the files 0.yaml, 1.yaml and so on.
fn load(texts: &[&str]) -> Result<Stack, Errors> {
    let parse = |(index, text): (usize, &&str)| document::parse(&format!("{index}.yaml"), text).unwrap();
    read_stack(&Vec::from_iter(texts.iter().enumerate().map(parse)), &Default::default(), None)
}

fn hosts_with(more: &str) -> Stack {
    load(&[&format!("{HOSTS}{more}")]).unwrap()
}

fn says(stack: &Stack, level: Level, words: &str) -> bool {
    stack.notes.iter().any(|note| note.level == level && note.message.contains(words))
}

#[test]
fn a_standalone_warm_pool_joins_its_group_and_keeps_its_line() {
    let stack = hosts_with(
        "  Pool:
    Type: AWS::AutoScaling::WarmPool
    Properties:
      AutoScalingGroupName: !Ref Group
      MinSize: 2
      MaxGroupPreparedCapacity: 3
      PoolState: Running
      InstanceReusePolicy: {ReuseOnScaleIn: true}",
    );
    let pool = to_value(stack.groups[0].warm_pool).unwrap();
    let read = ["/min_size", "/max_group_prepared_capacity", "/pool_state", "/instance_reuse_policy/reuse_on_scale_in"];
    assert_eq!(json!(read.map(|field| pool.pointer(field))), json!([2, 3, "Running", true]));
    assert_eq!(stack.groups[0].origin.locate("warm_pool.min_size").unwrap().line, 16);
}

#[test]
fn a_standalone_hook_follows_the_inline_ones_and_goes_by_its_id() {
    let stack = hosts_with(
        "  Drain:
    Type: AWS::AutoScaling::LifecycleHook
    Properties:
      AutoScalingGroupName: !Ref Group
      LifecycleTransition: autoscaling:EC2_INSTANCE_TERMINATING
      HeartbeatTimeout: '900'",
    );
    let hooks = to_value(&stack.groups[0].lifecycle_hook_specification_list).unwrap();
    let read = ["/0/lifecycle_hook_name", "/1/lifecycle_hook_name", "/1/heartbeat_timeout"];
    assert_eq!(json!(read.map(|field| hooks.pointer(field))), json!(["inline", "Drain", 900]));
    let timeout = stack.groups[0].origin.locate("lifecycle_hook_specification_list.1.heartbeat_timeout");
    assert_eq!(timeout.unwrap().line, 17);
}

#[test]
fn a_part_of_a_group_that_is_elsewhere_is_left_out_with_a_warning() {
    let stack = hosts_with("  Pool: {Type: AWS::AutoScaling::WarmPool, Properties: {AutoScalingGroupName: other}}");
    assert!(stack.groups[0].warm_pool.is_none());
    assert!(says(&stack, Level::Warning, "`Pool` is left out, because the stack does not declare the group `other`"));
}

#[test]
fn files_meet_by_name_in_either_order() {
    let pool = "Resources: {Pool: {Type: AWS::AutoScaling::WarmPool, Properties: {AutoScalingGroupName: hosts}}}";
    for (texts, file) in [([HOSTS, pool], "1.yaml"), ([pool, HOSTS], "0.yaml")] {
        let stack = load(&texts).unwrap();
        assert!(stack.groups[0].warm_pool.is_some());
        assert_eq!(&*stack.groups[0].origin.locate("warm_pool").unwrap().file, file);
    }
}

#[test]
fn a_logical_id_means_something_only_in_its_own_file() {
    let app = |name: &str| {
        format!(
            "Resources:
  Task: {{Type: AWS::ECS::TaskDefinition, Properties: {{Family: {name}, ContainerDefinitions: [{{Name: a, Memory: 64}}]}}}}
  Service: {{Type: AWS::ECS::Service, Properties: {{ServiceName: {name}, TaskDefinition: !Ref Task}}}}"
        )
    };
    let stack = load(&[&app("web"), &app("api")]).unwrap();
    assert_eq!(Vec::from_iter(stack.services.iter().map(|service| &service.task_definition)), ["web:1", "api:1"]);
}

#[test]
fn the_errors_of_all_files_are_reported_together() {
    let Errors(errors) = load(&["Resources: {A: {}}", HOSTS, "Resources: {B: {}}"]).unwrap_err();
    assert_eq!(
        Vec::from_iter(errors.iter().map(|error| &*error.position.as_ref().unwrap().file)),
        ["0.yaml", "2.yaml"]
    );
}

#[test]
fn a_custom_resource_that_enables_trunking_is_honoured_as_an_assumption() {
    let function =
        "  Code: {Type: AWS::Lambda::Function, Properties: {Code: {ZipFile: \"put('awsvpcTrunking', 'enabled')\"}}}\n";
    let caller = "  On: {Type: Custom::Setting, Properties: {ServiceToken: !GetAtt Code.Arn}}";
    let of_cdk = r#"  On: {Type: Custom::AWS, Properties: {Create: '{"name":"awsvpcTrunking","value":"enabled"}'}}"#;
    for more in [&format!("{function}{caller}"), of_cdk] {
        let stack = hosts_with(more);
        assert!(stack.eni_trunking && says(&stack, Level::Assumption, "`On` switches on `awsvpcTrunking`"), "{more}");
    }
    let unwanted = caller.replace("Type:", "Condition: Never, Type:") + "\nConditions: {Never: !Equals [a, b]}";
    for more in [function, &format!("{function}{unwanted}")] {
        assert!(!hosts_with(more).eni_trunking, "{more}");
    }
    let stack = hosts_with(&of_cdk.replace("enabled", "disabled"));
    assert!(!stack.eni_trunking && says(&stack, Level::Warning, "`On` may change `awsvpcTrunking`"));
}

#[test]
fn a_stack_may_have_twenty_thousand_resources_over_all_its_files() {
    let clusters = |prefix: &str, count: u32| {
        let lines = (0..count).map(|index| format!("  {prefix}{index}: {{Type: AWS::ECS::Cluster}}\n"));
        format!("Resources:\n{}", lines.collect::<String>())
    };
    assert_eq!(load(&[&clusters("A", 19_500), &clusters("B", 500)]).unwrap().clusters.len(), 20_000);
    let Errors(errors) = load(&[&clusters("A", 19_500), &clusters("B", 501)]).unwrap_err();
    assert_eq!((errors[0].level, errors[0].position.as_ref().unwrap().line), (Level::Unusable, 502));
}

#[test]
fn a_stack_may_not_name_providers_without_end() {
    let names = Vec::from_iter((0..20_001).map(|index| format!("p{index}"))).join(", ");
    let text = format!("Resources: {{C: {{Type: AWS::ECS::Cluster, Properties: {{CapacityProviders: [{names}]}}}}}}");
    assert_eq!(load(&[&text]).unwrap_err().0[0].message, "the stack names more than 20000 capacity providers");
}
