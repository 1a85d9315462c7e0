//! CloudFormation's language, and what is made of small templates.

use plimsoll_input::{document, read_stack};
use plimsoll_model::group::AgentSettings;
use plimsoll_model::stack::Stack;
use plimsoll_model::{Errors, Level, Seconds};
use serde_json::json;

const SECTIONS: &str = "
Transform: AWS::LanguageExtensions
Parameters:
  Stage: {Type: String, Default: prod, AllowedValues: [dev, prod]}
  Sizes: {Type: CommaDelimitedList, Default: 'a, b'}
  Count: {Type: Number, Default: 2, MaxValue: 5}
  Open: {Type: String}
Mappings: {Table: {prod: {Size: big}}}
Conditions:
  IsProd: !Equals [!Ref Stage, prod]
  IsDev: !Not [!Condition IsProd]
  Either: !Or [{Condition: IsDev}, !And [!Condition IsProd, !Equals [1, '1']]]
  IsOpen: !Equals [!Ref Open, x]
  Circle: !Not [!Condition Circle]
";

fn load(resources: &str, parameters: &[(&str, &str)]) -> Result<Stack, Errors> {
    let root = document::parse("t.yaml", &format!("Resources:\n{resources}{SECTIONS}")).unwrap();
    let parameters = parameters.iter().map(|&(name, value)| (name.to_owned(), value.to_owned())).collect();
    read_stack(&[root], &parameters, Some(&"us-west-2".into()))
}

fn probe(expression: &str) -> String {
    format!("  C: {{Type: AWS::ECS::Cluster, Properties: {{ClusterName: main, Probe: {expression} }}}}")
}

fn says(stack: &Stack, level: Level, words: &str) -> bool {
    stack.notes.iter().any(|note| note.level == level && note.message.contains(words))
}

#[test]
fn each_intrinsic_function_gives_what_cloudformation_documents() {
    for (expression, expected) in [
        ("!Ref Stage", json!("prod")),
        ("{Ref: Sizes}", json!(["a", "b"])),
        ("!Ref C", json!("main")),
        ("[1, !Ref 'AWS::NoValue']", json!([1])),
        ("!Sub '${AWS::Partition}/${AWS::Region}/${Stage}/${!Kept}'", json!("aws/us-west-2/prod/${Kept}")),
        ("!Sub ['${A}-${Stage}', {A: !Ref Count}]", json!("2-prod")),
        ("!Join [':', [a, b, c]]", json!("a:b:c")),
        ("!Split ['|', 'a||c|']", json!(["a", "", "c", ""])),
        ("!Select ['1', [apples, grapes]]", json!("grapes")),
        ("!Select [1, !GetAZs '']", json!("us-west-2b")),
        ("!FindInMap [Table, !Ref Stage, Size]", json!("big")),
        ("!FindInMap [Table, dev, Size, {DefaultValue: small}]", json!("small")),
        ("[!If [IsDev, a, b], !If [Either, c, d]]", json!(["b", "c"])),
        ("!Base64 AWS", json!("QVdT")),
        ("!Cidr [192.168.0.0/24, 2, 5]", json!(["192.168.0.0/27", "192.168.0.32/27"])),
        ("{'Fn::Length': !Ref Sizes}", json!(2)),
        ("{'Fn::ToJsonString': {k: !Ref Stage}}", json!(r#"{"k":"prod"}"#)),
        ("{'Fn::ForEach::L': [X, !Ref Sizes, {'K${X}': !Ref X}]}", json!({"Ka": "a", "Kb": "b"})),
        ("[!ImportValue x, '{{resolve:ssm:/a}}', !Sub 'a${Open}']", json!([null, null, null])),
    ] {
        assert_eq!(load(&probe(expression), &[]).unwrap().clusters[0].unmodelled["Probe"], expected, "{expression}");
    }
}

#[test]
fn a_misused_function_is_refused_once_with_its_cause_and_fix() {
    for (expression, words) in [
        ("!Ref Stgae", "did you mean `Stage`?"),
        ("!Sub '${Nowhere.Arn}'", "no parameter or resource `Nowhere`"),
        ("!Jion ['', []]", "did you mean `Join`?"),
        ("!Select [2, [a, b]]", "index 2 of a list of 2"),
        ("!Select [1, [a, !Ref Nothing]]", "`Nothing`"),
        ("!If [IsProd, a]", "a list of 3"),
        ("!If [Circle, a, b]", "Circle → Circle"),
        ("!FindInMap [Table, dev, Size]", "no key `dev`"),
        ("!Cidr [10.0.0.0/24, 9, 5]", "does not hold"),
    ] {
        let Errors(errors) = load(&probe(expression), &[]).unwrap_err();
        let [error] = &errors[..] else { panic!("{errors:?}") };
        assert!(format!("{error} {}", error.help.as_ref().unwrap()).contains(words), "{error:?}");
        assert!(error.level == Level::Refused && error.position.is_some());
    }
}

#[test]
fn text_that_multiplies_itself_meets_a_limit() {
    let expression = (0..12).fold("x".to_owned(), |inner, _| format!("!Sub ['{}', {{A: {inner}}}]", "${A}".repeat(9)));
    assert!(load(&probe(&expression), &[]).unwrap_err().0[0].message.contains("expands to more than"));
}

#[test]
fn overrides_replace_defaults_and_are_checked() {
    let template = probe("!Ref Stage");
    assert_eq!(load(&template, &[("Stage", "dev")]).unwrap().clusters[0].unmodelled["Probe"], "dev");
    for (name, value, level, words) in [
        ("Stag", "dev", Level::Unusable, "did you mean `Stage`?"),
        ("Stage", "test", Level::Refused, "AllowedValues"),
        ("Count", "6", Level::Refused, "`MaxValue` is 5"),
        ("Count", "six", Level::Refused, "not a number"),
    ] {
        let error = &load(&template, &[(name, value)]).unwrap_err().0[0];
        assert!(error.level == level && format!("{error:?}").contains(words), "{error:?}");
    }
}

#[test]
fn an_open_condition_is_listed_only_where_it_may_bear_on_capacity() {
    assert!(says(&load(&probe("!If [IsOpen, a, b]"), &[]).unwrap(), Level::Assumption, "not `x`"));
    assert_eq!(load(&probe("{Tags: !If [IsOpen, a, b]}"), &[]).unwrap().notes, []);
}

fn group(data: &str, more: &str) -> String {
    format!(
        "  T: {{Type: AWS::EC2::LaunchTemplate, Properties: {{LaunchTemplateData: {{{data}}}}}}}
  G: {{Type: AWS::AutoScaling::AutoScalingGroup, Properties: {{MinSize: 12, MaxSize: !Ref Open,
      AvailabilityZones: [us-west-2a], LaunchTemplate: {{LaunchTemplateId: !Ref T}}, {more}}}}}"
    )
}

#[test]
fn the_agents_settings_are_found_in_every_kind_of_user_data() {
    let expected = AgentSettings {
        cluster: Some("main".into()),
        reserved_memory_mib: 256,
        attributes: [("tier".to_owned(), "web".to_owned())].into(),
        ..AgentSettings::default()
    };
    for script in [
        "#!/bin/sh\n# echo ECS_RESERVED_PORTS=[1]\necho ECS_CLUSTER=main>>f; echo 'ECS_RESERVED_MEMORY=256' >> f\n\
         echo \"ECS_INSTANCE_ATTRIBUTES={\\\"tier\\\": \\\"web\\\"}\" >> f",
        "Content-Type: text/cloud-config\n\nwrite_files:\n- content: |\n    ECS_CLUSTER=main\n    \
         ECS_RESERVED_MEMORY=256\n    ECS_INSTANCE_ATTRIBUTES={\"tier\":\"web\"}",
        "Initialize-ECSAgent -Cluster 'main'\n[Environment]::SetEnvironmentVariable(\"ECS_RESERVED_MEMORY\", 256, 'Machine')\n\
         [Environment]::SetEnvironmentVariable('ECS_INSTANCE_ATTRIBUTES', '{\"tier\":\"web\"}', 'Machine')",
        "[settings.ecs]\ncluster = 'main'\nreserved-memory = 256\n[settings.ecs.instance-attributes]\ntier = 'web'",
    ] {
        let stack = load(&group(&format!("UserData: !Base64 {}", json!(script)), ""), &[]).unwrap();
        assert_eq!(stack.launch_templates[0].agent, expected, "{script}");
    }
}

#[test]
fn open_sizes_and_types_get_values_that_agree_with_the_rest() {
    let stack = load(&group("InstanceType: !Ref Open", ""), &[]).unwrap();
    assert_eq!(
        (stack.groups[0].max_size, stack.launch_templates[0].instance_type.clone()),
        (12, Some("m5.large".into()))
    );
    assert!(says(&stack, Level::Assumption, "assumed 12 for `MaxSize`") && says(&stack, Level::Assumption, "m5.large"));
}

#[test]
fn a_misspelt_property_is_refused_and_an_unmodelled_one_named() {
    let errors = load(&group("InstanceType: m5.large", "DesiredCapacty: 12"), &[]).unwrap_err();
    assert_eq!(errors.0[0].help.as_deref(), Some("did you mean `DesiredCapacity`?"));
    let stack = load(&group("InstanceType: m5.large, CpuOptions: {CoreCount: 1}", ""), &[]).unwrap();
    assert!(says(&stack, Level::Warning, "`CpuOptions.CoreCount`"));
}

#[test]
fn a_provider_that_stands_alone_gets_a_group_and_a_cluster() {
    let stack = load(
        "  EcsHosts: {Type: AWS::ECS::CapacityProvider, Properties: {AutoScalingGroupProvider: {AutoScalingGroupArn: !Ref Open}}}",
        &[],
    )
    .unwrap();
    assert_eq!(stack.providers[0].validate(), [], "a logical id is not the name that AWS sees");
    assert_eq!(stack.cluster("default").unwrap().capacity_providers, ["EcsHosts".into()]);
    assert_eq!(stack.launch_templates[0].agent.cluster, Some("default".into()));
    assert!(stack.group("Open").is_some() && says(&stack, Level::Assumption, "the group of `EcsHosts`"));
}

#[test]
fn a_service_takes_the_deregistration_delay_of_its_target_group() {
    let resources = "
  Web: {Type: AWS::ECS::Service, Properties: {TaskDefinition: 'web:7', LoadBalancers: [{TargetGroupArn: !Ref Targets}]}}
  Targets:
    Type: AWS::ElasticLoadBalancingV2::TargetGroup
    Properties: {TargetGroupAttributes: [{Key: deregistration_delay.timeout_seconds, Value: 20}]}";
    let stack = load(resources, &[]).unwrap();
    assert_eq!((stack.services[0].deregistration_delay, stack.services[0].desired_count), (Some(Seconds(20)), Some(1)));
    assert!(says(&stack, Level::Assumption, "the task definition of `Web`"));
}
