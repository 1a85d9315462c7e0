use plimsoll_input::document;

use super::{OF_GROUPS, Project, all_paste, patches_alike};

pub const TEMPLATE: &str = "\
Parameters:
  Type: {Type: String, Default: m5.large}
Resources:
  Cluster:
    Type: AWS::ECS::Cluster
  Template:
    Type: AWS::EC2::LaunchTemplate
    Properties:
      LaunchTemplateData:
        ImageId: ami-0123456789abcdef0
        InstanceType: !Ref Type
        UserData: {Fn::Base64: echo TOKEN=hunter2}
  Group:
    Type: AWS::AutoScaling::AutoScalingGroup
    Properties:
      MinSize: '0'  # größe
      MaxSize: '10'
      AvailabilityZones: [us-east-1a, us-east-1b]
      LaunchTemplate:
        LaunchTemplateId: !Ref Template
        Version: !GetAtt Template.LatestVersionNumber
  Association:
    Type: AWS::ECS::ClusterCapacityProviderAssociations
    Properties:
      Cluster: !Ref Cluster
      CapacityProviders: [!Ref hosts]
      DefaultCapacityProviderStrategy:
        - CapacityProvider: !Ref hosts
          Weight: 1
  Task:
    Type: AWS::ECS::TaskDefinition
    Properties:
      ContainerDefinitions: [{Name: web, Image: nginx, Cpu: 512, Memory: 1024}]
  web:
    Type: AWS::ECS::Service
    Properties:
      Cluster: !Ref Cluster
      TaskDefinition: !Ref Task
      PlacementStrategies:
        - Type: binpack
          Field: memory
  hosts:
    Type: AWS::ECS::CapacityProvider
    Properties:
      AutoScalingGroupProvider:
        AutoScalingGroupArn: !Ref Group
        ManagedScaling:
          Status: ENABLED
          TargetCapacity: 100
";

fn as_json() -> serde_json::Value {
    let mut text =
        TEMPLATE.replace("!GetAtt Template.LatestVersionNumber", "{Fn::GetAtt: Template.LatestVersionNumber}");
    for name in ["Type", "Template", "Cluster", "hosts", "Task", "Group"] {
        text = text.replace(&format!("!Ref {name}"), &format!("{{Ref: {name}}}"));
    }
    document::parse("", &text).unwrap().to_json()
}

fn project(text: &str) -> Project {
    Project::new(&[("stack.yaml", text)])
}

#[test]
fn every_setting_pastes_into_yaml() {
    all_paste(&[("stack.yaml", TEMPLATE)], &OF_GROUPS);
    all_paste(&[("stack.yaml", TEMPLATE)], &["Cluster.strategy=hosts:2:1"]);
}

#[test]
fn every_setting_pastes_into_json_however_it_is_laid_out() {
    for text in [format!("{:#}", as_json()), as_json().to_string()] {
        all_paste(&[("stack.json", &text)], &OF_GROUPS);
        let project = Project::new(&[("stack.json", &text)]);
        project.paste(OF_GROUPS[12]);
        project.paste("web.placement=unset hosts.target-capacity=unset hosts.warmup=unset web.strategy=hosts:1");
        serde_json::from_str::<serde_json::Value>(&project.text("stack.json")).unwrap();
    }
}

#[test]
fn a_list_of_types_takes_the_place_of_the_launch_template_and_keeps_its_references() {
    let project = project(TEMPLATE);
    let change = project.paste("hosts.instance-type=c5.xlarge+m5a.xlarge hosts.min-size=1 hosts.warmup=45");
    let expected = "\
stack.yaml:16  Resources.Group.Properties
Replace line 16:
      MinSize: '0'  # größe
with:
      MinSize: '1'  # größe
Replace lines 19 to 21:
      LaunchTemplate:
        LaunchTemplateId: !Ref Template
        Version: !GetAtt Template.LatestVersionNumber
with:
      MixedInstancesPolicy:
        LaunchTemplate:
          LaunchTemplateSpecification:
            LaunchTemplateId: !Ref Template
            Version: !GetAtt Template.LatestVersionNumber
          Overrides:
            - InstanceType: c5.xlarge
            - InstanceType: m5a.xlarge

stack.yaml:50  Resources.hosts.Properties.AutoScalingGroupProvider.ManagedScaling
Insert after line 49:
          InstanceWarmupPeriod: 45
";
    assert_eq!(project.shown(&change), expected);
    project.paste("hosts.instance-type=m5a.xlarge+c5.large+r5.large hosts.on-demand-percentage=0");
}

#[test]
fn git_applies_the_patch_whatever_the_line_ends() {
    for text in [TEMPLATE.to_owned(), TEMPLATE.replace('\n', "\r\n"), TEMPLATE.trim_end().to_owned()] {
        for words in [OF_GROUPS[6], OF_GROUPS[11], OF_GROUPS[12], "hosts.target-capacity=70 hosts.warmup=45"] {
            patches_alike("stack.yaml", &text, words);
        }
    }
    let project = project(&TEMPLATE.replace('\n', "\r\n"));
    project.paste(OF_GROUPS[12]);
    assert!(!project.text("stack.yaml").replace("\r\n", "").contains(['\r', '\n']));
}

#[test]
fn a_value_in_place_of_a_parameter_holds_whatever_sets_the_parameter() {
    let mut project = project(TEMPLATE);
    project.overrides.parameters.insert("Type".into(), "r5.large".into());
    let change = project.paste("hosts.instance-type=c5.xlarge");
    assert_eq!(change.edits[0].new, "        InstanceType: c5.xlarge\n");
    assert!(change.notes[0].starts_with("`InstanceType` of Template comes from `!Ref Type`."), "{:?}", change.notes);
}

#[test]
fn a_launch_configuration_takes_a_type() {
    let reference = &TEMPLATE[TEMPLATE.find("LaunchTemplate:").unwrap()..TEMPLATE.find("\n  Association").unwrap()];
    let text = TEMPLATE
        .replace(reference, "LaunchConfigurationName: !Ref Template")
        .replace("EC2::LaunchTemplate", "AutoScaling::LaunchConfiguration")
        .replace("      LaunchTemplateData:\n", "");
    all_paste(&[("stack.yaml", &text)], &["hosts.instance-type=c5.xlarge"]);
}

#[test]
fn another_architecture_asks_for_another_image() {
    let notes = |words| project(TEMPLATE).change(words).notes.concat();
    assert!(notes("hosts.instance-type=m7g.large").contains("from x86_64 to arm64, so the image of Template"));
    assert!(!notes("hosts.instance-type=m7i.large").contains("image"));
    assert_eq!(project(TEMPLATE).change("hosts.instance-type=m7g.large").patch, None);
}

#[test]
fn flow_style_stays_and_user_data_on_the_same_line_is_not_shown() {
    let text = TEMPLATE
        .replace("\n          Status: ENABLED\n          TargetCapacity: 100", " {Status: ENABLED}")
        .replace("\n        ImageId", " {ImageId")
        .replace("\n        InstanceType", ", InstanceType")
        .replace("\n        UserData", ", UserData")
        .replace("hunter2}", "hunter2}}")
        .replace("\n        - Type: binpack\n          Field: memory", " [{Type: random}]");
    all_paste(&[("stack.yaml", &text)], &OF_GROUPS);
    let change = project(&text).paste("hosts.instance-type=c5.xlarge hosts.warmup=45 web.placement=binpack:cpu");
    assert_eq!(
        Vec::from_iter(change.edits.iter().map(|edit| edit.new.trim())),
        [
            "InstanceType: c5.xlarge",
            "PlacementStrategies: [{Type: binpack, Field: cpu}]",
            "ManagedScaling: {InstanceWarmupPeriod: 45, Status: ENABLED}"
        ]
    );
    assert!(!format!("{change:?}").contains("hunter2"));
}

#[test]
fn the_branch_of_a_condition_that_is_in_force_is_edited() {
    let scaling = "\n          Fn::If:\n          - Never\n          - Status: DISABLED\n          - Status: ENABLED";
    let text = TEMPLATE.replace("\n          Status: ENABLED\n          TargetCapacity: 100", scaling)
        + "Conditions:\n  Never: !Equals [a, b]\n";
    let project = project(&text);
    project.paste("hosts.target-capacity=70");
    assert!(project.text("stack.yaml").contains("- Status: ENABLED\n            TargetCapacity: 70\n"));
}

#[test]
fn text_that_an_anchor_shares_is_edited_only_if_all_its_users_change() {
    let other = "  other:\n    Type: AWS::ECS::CapacityProvider\n    Properties:\n      AutoScalingGroupProvider: \
                 {AutoScalingGroupArn: elsewhere, ManagedScaling: *scaling}\n";
    let project = project(&(TEMPLATE.replace("ManagedScaling:", "ManagedScaling: &scaling") + other));
    for words in ["hosts.target-capacity=70", "other.warmup=45"] {
        let change = project.change(words);
        assert_eq!((change.edits.len(), change.fragments.len(), change.patch), (0, 1, None), "{words}");
    }
    let text = &project.change("hosts.target-capacity=70").fragments[0].text;
    assert_eq!(text, "AutoScalingGroupProvider:\n  ManagedScaling:\n    TargetCapacity: 70\n");
    assert_eq!(project.paste("hosts.target-capacity=70 other.target-capacity=70").edits.len(), 1);
}

#[test]
fn zones_that_follow_from_the_types_are_not_written() {
    let text = TEMPLATE.replace("AvailabilityZones: [us-east-1a, us-east-1b]", "VPCZoneIdentifier: [a, b, c, d, e]");
    let project = project(&text.replace("m5.large", "m4.large"));
    let (before, change) = (project.load(), project.paste("hosts.instance-type=c5.xlarge"));
    assert_ne!(before.stack.groups[0].availability_zones, project.load().stack.groups[0].availability_zones);
    assert_eq!(change.edits.len(), 1);
}

#[test]
fn a_provider_with_no_name_in_another_template_is_not_written_by_its_logical_id() {
    let (rest, provider) = TEMPLATE.split_at(TEMPLATE.find("  hosts:").unwrap());
    let rest = rest.replace("!Ref hosts", "!ImportValue hosts");
    let provider = format!("Resources:\n{provider}Outputs:\n  Name: {{Value: !Ref hosts, Export: {{Name: hosts}}}}\n");
    let files =
        [("s.yaml", "stack: [a.yaml, b.yaml]"), ("a.yaml", &rest), ("b.yaml", &provider.replace("!Ref Group", "g"))];
    let project = Project::new(&files);
    let name = project.load().stack.providers[0].name.clone();
    let change = project.change(&format!("web.strategy={name}:1"));
    assert_eq!((change.edits.len(), change.fragments.len()), (0, 1));
}

#[test]
fn yaml_as_people_write_it_takes_settings() {
    let scaling = "\n          Status: ENABLED\n          TargetCapacity: 100";
    let placement = "PlacementStrategies:\n        - Type: binpack\n          Field: memory";
    let texts = [
        format!(
            "\u{feff}---\n# Hosts\n{}...\n",
            TEMPLATE
                .replace("  ", "    ")
                .replace("-  ", "- ")
                .replace("  Field", "Field")
                .replace("  Weight", "Weight")
        ),
        TEMPLATE.replace(scaling, " {}").replace(placement, "PlacementStrategies:"),
        TEMPLATE.replace(scaling, "  # none").replace(placement, "ServiceName: >-\n        web\n\n    # The end"),
        TEMPLATE.replace(
            scaling,
            " {\n          Status: ENABLED,  # on\n          'TargetCapacity' : \"100\",\n          }",
        ),
        TEMPLATE.replace(scaling, "\n          <<: {Status: ENABLED, TargetCapacity: 100}"),
        TEMPLATE.replace(placement, "PlacementStrategies: !Ref AWS::NoValue").replace(scaling, " !Ref AWS::NoValue"),
    ];
    for text in texts {
        all_paste(&[("stack.yaml", &text)], &[OF_GROUPS[11], OF_GROUPS[12]]);
    }
}
