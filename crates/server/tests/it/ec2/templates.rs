use plimsoll_model::Architecture;
use plimsoll_model::group::LaunchTemplate;
use serde_json::{Value, json};

use super::{all_pages, code, column, filter, image};
use crate::aws::Aws;

/// `echo ECS_CLUSTER=shop >> /etc/ecs/ecs.config`
const JOIN_SHOP: &str = "ZWNobyBFQ1NfQ0xVU1RFUj1zaG9wID4+IC9ldGMvZWNzL2Vjcy5jb25maWc=";

fn hosts(data: Value) -> Value {
    json!({"LaunchTemplateName": "hosts", "LaunchTemplateData": data})
}

fn versions(aws: &mut Aws, versions: &[&str]) -> Value {
    let request = json!({"LaunchTemplateName": "hosts", "Versions": versions});
    aws.call("ec2:DescribeLaunchTemplateVersions", request)["LaunchTemplateVersions"].take()
}

fn latest(aws: &Aws) -> LaunchTemplate {
    let cloud = &aws.0.cloud;
    let template = cloud.template_id("hosts").expect("the template exists");
    let number = cloud.template(template).expect("the template exists").latest_version();
    LaunchTemplate::clone(cloud.template_data(plimsoll_cloud::ec2::TemplateVersion { template, number }))
}

#[test]
fn the_data_comes_back_as_sent_and_the_top_level_tags_stay_on_the_template() {
    let mut aws = Aws::new();
    let data = json!({
        "InstanceType": "m5.large", "UserData": JOIN_SHOP, "MetadataOptions": {"HttpTokens": "required"},
        "TagSpecifications": [{"ResourceType": "instance", "Tags": [{"Key": "Name", "Value": "host"}]}],
    });
    let mut request = hosts(data.clone());
    request["TagSpecifications"] =
        json!([{"ResourceType": "launch-template", "Tags": [{"Key": "team", "Value": "web"}]}]);
    aws.call("ec2:CreateLaunchTemplate", request);
    aws.template("other");

    assert_eq!(versions(&mut aws, &["$Latest"])[0]["LaunchTemplateData"], data);
    let found = aws.call("ec2:DescribeLaunchTemplates", filter("tag:team", &["w*"]));
    assert_eq!(column(&found["LaunchTemplates"], "/Tags"), json!([[{"Key": "team", "Value": "web"}]]));
}

#[test]
fn user_data_names_the_cluster_and_the_image_gives_the_architecture() {
    let by_path = "resolve:ssm:/aws/service/bottlerocket/aws-ecs-2/arm64/latest/image_id";
    for reference in [image(&mut Aws::new(), "amazon-linux-2023/arm64"), by_path.into()] {
        let mut aws = Aws::new();
        aws.call("ec2:CreateLaunchTemplate", hosts(json!({"ImageId": reference, "UserData": JOIN_SHOP})));
        assert_eq!(latest(&aws).agent.cluster, Some("shop".into()));
        assert_eq!(latest(&aws).image_architecture, Some(Architecture::Arm64));
    }
}

#[test]
fn a_version_inherits_only_from_the_source_that_it_names() {
    let mut aws = Aws::new();
    aws.call("ec2:CreateLaunchTemplate", hosts(json!({"InstanceType": "m5.large", "UserData": JOIN_SHOP})));
    aws.call("ec2:CreateLaunchTemplateVersion", hosts(json!({"InstanceType": "c5.large"})));
    assert_eq!(latest(&aws).agent.cluster, None);
    let mut request = hosts(json!({"InstanceType": "r5.large"}));
    request["SourceVersion"] = "1".into();
    let third = aws.call("ec2:CreateLaunchTemplateVersion", request)["LaunchTemplateVersion"].take();

    assert_eq!(third["LaunchTemplateData"], json!({"InstanceType": "r5.large", "UserData": JOIN_SHOP}));
    assert_eq!(column(&versions(&mut aws, &["$Latest", "$Default"]), "/VersionNumber"), json!([3, 1]));
    aws.call("ec2:ModifyLaunchTemplate", json!({"LaunchTemplateName": "hosts", "DefaultVersion": "2"}));
    let request = json!({"LaunchTemplateName": "hosts", "MaxResults": 1});
    let paged = all_pages(&mut aws, "ec2:DescribeLaunchTemplateVersions", request, "LaunchTemplateVersions");
    assert_eq!(column(&paged.into(), "/DefaultVersion"), json!([false, true, false]));
}

#[test]
fn a_template_from_a_stack_is_described_and_hands_its_agent_on() {
    let mut aws = Aws::new();
    let mut template = LaunchTemplate { launch_template_name: "hosts".into(), ..LaunchTemplate::default() };
    (template.instance_type, template.agent.cluster) = (Some("m5.large".into()), Some("shop".into()));
    aws.0.cloud.create_launch_template(template).unwrap();
    let mut request = hosts(json!({"KeyName": "ops"}));
    request["SourceVersion"] = "$Default".into();
    aws.call("ec2:CreateLaunchTemplateVersion", request);

    assert_eq!(column(&versions(&mut aws, &[]), "/LaunchTemplateData/InstanceType"), json!(["m5.large", "m5.large"]));
    assert_eq!(latest(&aws).agent.cluster, Some("shop".into()));
}

#[test]
fn any_version_but_the_default_can_be_deleted_and_its_number_is_not_used_again() {
    let mut aws = Aws::new();
    aws.template("hosts");
    aws.call("ec2:CreateLaunchTemplateVersion", hosts(json!({"InstanceType": "c5.large"})));
    let request = json!({"LaunchTemplateName": "hosts", "Versions": ["1", "2", "9"]});
    let reply = aws.call("ec2:DeleteLaunchTemplateVersions", request);

    assert_eq!(column(&reply["SuccessfullyDeletedLaunchTemplateVersions"], "/VersionNumber"), json!([2]));
    assert_eq!(column(&reply["UnsuccessfullyDeletedLaunchTemplateVersions"], "/VersionNumber"), json!([1, 9]));
    assert_eq!(versions(&mut aws, &["$Latest"])[0]["VersionNumber"], 1);
    aws.call("ec2:CreateLaunchTemplateVersion", hosts(json!({"InstanceType": "c5.large"})));
    assert_eq!(column(&versions(&mut aws, &[]), "/VersionNumber"), json!([3, 1]));
}

#[test]
fn deleting_a_template_frees_its_name_but_not_its_id() {
    let mut aws = Aws::new();
    let id = aws.template("hosts");
    aws.call("ec2:DeleteLaunchTemplate", json!({"LaunchTemplateId": id}));
    let by_name = json!({"LaunchTemplateNames": ["hosts"]});
    assert_eq!(code(&mut aws, "ec2:DescribeLaunchTemplates", by_name), "InvalidLaunchTemplateName.NotFoundException");
    assert_ne!(aws.template("hosts"), id);
    let by_id = json!({"LaunchTemplateIds": [id]});
    assert_eq!(code(&mut aws, "ec2:DescribeLaunchTemplates", by_id), "InvalidLaunchTemplateId.NotFound");
}

#[test]
fn a_repeated_token_gives_the_first_reply_unless_the_request_differs() {
    let mut aws = Aws::new();
    let mut request = hosts(json!({"InstanceType": "m5.large"}));
    request["ClientToken"] = "once".into();
    for action in ["ec2:CreateLaunchTemplate", "ec2:CreateLaunchTemplateVersion"] {
        assert_eq!(aws.call(action, request.clone()), aws.call(action, request.clone()));
    }
    request["VersionDescription"] = "another".into();
    assert_eq!(code(&mut aws, "ec2:CreateLaunchTemplate", request), "IdempotentParameterMismatch");
}

#[test]
fn a_bad_request_or_a_dry_run_creates_nothing() {
    let mut aws = Aws::new();
    aws.template("taken");
    let reserved = json!([{"ResourceType": "launch-template", "Tags": [{"Key": "aws:x", "Value": ""}]}]);
    for (change, expected) in [
        (json!({"DryRun": true}), "DryRunOperation"),
        (json!({"LaunchTemplateName": "taken"}), "InvalidLaunchTemplateName.AlreadyExistsException"),
        (json!({"LaunchTemplateName": ""}), "InvalidLaunchTemplateName.MalformedException"),
        (json!({"LaunchTemplateData": {"UserData": "#!/bin/sh"}}), "InvalidUserData.Malformed"),
        (json!({"LaunchTemplateData": {"UserData": "ICAg".repeat(6000)}}), "InvalidUserData.Malformed"),
        (json!({"LaunchTemplateData": {"InstanceType": "m5.lrage"}}), "InvalidParameterValue"),
        (json!({"TagSpecifications": reserved}), "InvalidParameterValue"),
        (json!({"TagSpecifications": [{"ResourceType": "instance"}]}), "InvalidParameterValue"),
    ] {
        let mut request = hosts(json!({"InstanceType": "m5.large"}));
        plimsoll_server::api::fit::overlay(&mut request, change);
        assert_eq!(code(&mut aws, "ec2:CreateLaunchTemplate", request), expected);
    }
    let all = aws.call("ec2:DescribeLaunchTemplates", json!({}));
    assert_eq!(column(&all["LaunchTemplates"], "/LaunchTemplateName"), json!(["taken"]));
}
