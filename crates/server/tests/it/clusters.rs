//! Clusters, account settings and ECS's tags.

use plimsoll_model::Seconds;
use serde_json::{Value, json};

use crate::aws::Aws;
use crate::providers::{attaching, define, refusal, restart, run, with_group};

const ARN: &str = "arn:aws:ecs:us-east-1:123456789012:cluster/default";
const INVALID: &str = "InvalidParameterException";

fn described(aws: &mut Aws, include: &[&str]) -> Value {
    aws.call("ecs:DescribeClusters", json!({"include": include}))["clusters"][0].take()
}

fn insights(value: &str) -> Value {
    json!([{"name": "containerInsights", "value": value}])
}

#[test]
fn creating_a_cluster_again_returns_it_as_it_is() {
    let mut aws = Aws::new();
    assert_eq!(aws.call("ecs:DescribeClusters", json!({}))["failures"], json!([{"arn": ARN, "reason": "MISSING"}]));
    let first = aws.call("ecs:CreateCluster", json!({"tags": [{"key": "a", "value": "1"}]}));
    assert_eq!((&first["cluster"]["clusterArn"], &first["cluster"]["settings"]), (&json!(ARN), &insights("disabled")));
    assert_eq!(
        aws.call("ecs:CreateCluster", json!({"clusterName": "default", "settings": insights("enabled")})),
        first
    );
    for request in [json!({"clusterName": "a/b"}), json!({"clusterName": "b", "capacityProviders": ["absent"]})] {
        assert_eq!(refusal(&mut aws, "ecs:CreateCluster", request), INVALID);
    }
}

#[test]
fn settings_and_configuration_are_returned_only_when_included() {
    let mut aws = Aws::new();
    let configuration = json!({"executeCommandConfiguration": {"logging": "NONE"}});
    aws.call("ecs:CreateCluster", json!({}));
    aws.call("ecs:UpdateCluster", json!({"cluster": ARN, "configuration": configuration}));
    aws.call("ecs:UpdateClusterSettings", json!({"cluster": "default", "settings": insights("enhanced")}));
    let (bare, full) = (described(&mut aws, &[]), described(&mut aws, &["SETTINGS", "CONFIGURATIONS"]));
    assert_eq!((&bare["settings"], bare.get("configuration")), (&json!([]), None));
    assert_eq!((&full["settings"], &full["configuration"]), (&insights("enhanced"), &configuration));
    assert_eq!(refusal(&mut aws, "ecs:UpdateCluster", json!({"cluster": ARN, "settings": insights("yes")})), INVALID);
    let foreign = json!({"cluster": ARN.replace("us-east-1", "eu-west-1")});
    assert_eq!(refusal(&mut aws, "ecs:UpdateCluster", foreign), "ClusterNotFoundException");
}

#[test]
fn clusters_are_listed_in_pages_without_the_deleted_ones() {
    let mut aws = Aws::new();
    for name in ["c", "a", "d", "b"] {
        aws.call("ecs:CreateCluster", json!({"clusterName": name}));
    }
    aws.call("ecs:DeleteCluster", json!({"cluster": "b"}));
    let first = aws.call("ecs:ListClusters", json!({"maxResults": 2}));
    let arn = |name| ARN.replace("default", name);
    assert_eq!(first["clusterArns"], json!([arn("a"), arn("c")]));
    assert_eq!(
        aws.call("ecs:ListClusters", json!({"nextToken": first["nextToken"]})),
        json!({"clusterArns": [arn("d")]})
    );
}

#[test]
fn attachments_are_precreated_in_the_reply_and_created_afterwards() {
    let mut aws = with_group();
    let summary = |cluster: &Value| {
        let attachments = cluster["attachments"].as_array().unwrap().iter().map(|it| json!([it["type"], it["status"]]));
        json!([cluster["attachmentsStatus"], Vec::from_iter(attachments)])
    };
    let reply = aws.call("ecs:PutClusterCapacityProviders", attaching(&["hosts", "FARGATE"]));
    let expected = |status, state| json!([status, [["as_policy", state], ["managed_draining", state]]]);
    assert_eq!(summary(&reply["cluster"]), expected("UPDATE_IN_PROGRESS", "PRECREATED"));
    let cluster = described(&mut aws, &["ATTACHMENTS"]);
    assert_eq!(summary(&cluster), expected("UPDATE_COMPLETE", "CREATED"));
    assert_eq!(cluster["capacityProviders"], json!(["hosts", "FARGATE"]));
    assert_eq!(
        cluster["defaultCapacityProviderStrategy"],
        json!([{"capacityProvider": "hosts", "weight": 1, "base": 0}])
    );
}

#[test]
fn counts_follow_tasks_and_instances_across_a_restart() {
    let counts = |aws: &mut Aws| {
        let cluster = described(aws, &[]);
        ["registeredContainerInstancesCount", "pendingTasksCount", "runningTasksCount"]
            .map(|count| cluster[count].as_u64().unwrap())
    };
    let mut aws = with_group();
    let task = run(&mut aws);
    assert_eq!(counts(&mut aws), [0, 1, 0]);
    aws.wait(Seconds::minutes(5));
    run(&mut aws);
    assert_eq!(counts(&mut aws), [2, 1, 1]);
    restart(&mut aws);
    assert_eq!(counts(&mut aws), [2, 1, 1]);
    aws.call("ecs:StopTask", json!({"task": task}));
    aws.wait(Seconds::HOUR);
    assert_eq!(counts(&mut aws), [1, 0, 1]);
    let statistics = described(&mut aws, &["STATISTICS"])["statistics"].take();
    assert!(statistics.as_array().unwrap().contains(&json!({"name": "runningEC2TasksCount", "value": "1"})));
}

#[test]
fn a_cluster_is_deleted_only_once_it_is_empty_and_is_then_inactive() {
    let mut aws = with_group();
    let refused = |aws: &mut Aws| refusal(aws, "ecs:DeleteCluster", json!({"cluster": ARN}));
    let task = run(&mut aws);
    aws.call("ecs:CreateService", json!({"serviceName": "web", "taskDefinition": "app", "desiredCount": 0}));
    assert_eq!(described(&mut aws, &[])["activeServicesCount"], 1);
    assert_eq!(refused(&mut aws), "ClusterContainsServicesException");
    aws.call("ecs:DeleteService", json!({"service": "web"}));
    assert_eq!(refused(&mut aws), "ClusterContainsTasksException");
    aws.wait(Seconds::minutes(5));
    aws.call("ecs:StopTask", json!({"task": task}));
    assert_eq!(refused(&mut aws), "ClusterContainsContainerInstancesException");
    aws.wait(Seconds::HOUR);

    aws.call("ecs:DeleteCluster", json!({"cluster": ARN}));
    restart(&mut aws);
    assert_eq!(described(&mut aws, &[])["status"], "INACTIVE");
    assert_eq!(refusal(&mut aws, "ecs:RunTask", json!({"taskDefinition": "app"})), "ClusterNotFoundException");
    let provider = aws.call("ecs:DeleteCapacityProvider", json!({"capacityProvider": "hosts"}));
    assert_eq!(provider["capacityProvider"]["status"], "DEPROVISIONING");
    assert_eq!(aws.call("ecs:CreateCluster", json!({}))["cluster"]["status"], "ACTIVE");
}

#[test]
fn account_settings_are_inherited_and_trunking_acts() {
    let mut aws = Aws::new();
    let role = "arn:aws:iam::123456789012:role/hosts";
    let value = |aws: &mut Aws, is_effective: bool| {
        let request = json!({"name": "awsvpcTrunking", "principalArn": role, "effectiveSettings": is_effective});
        aws.call("ecs:ListAccountSettings", request)["settings"][0]["value"].clone()
    };
    assert_eq!(value(&mut aws, true), "disabled");
    aws.call("ecs:PutAccountSettingDefault", json!({"name": "awsvpcTrunking", "value": "enabled"}));
    assert_eq!((value(&mut aws, true), value(&mut aws, false)), (json!("enabled"), Value::Null));
    assert!(aws.0.cloud.has_trunking());
    aws.call("ecs:DeleteAccountSetting", json!({"name": "awsvpcTrunking"}));
    assert!(!aws.0.cloud.has_trunking());
    assert_eq!(refusal(&mut aws, "ecs:PutAccountSetting", json!({"name": "awsvpcTrunking", "value": "7"})), INVALID);

    aws.call("ecs:PutAccountSetting", json!({"name": "containerInsights", "value": "enabled"}));
    assert_eq!(aws.call("ecs:CreateCluster", json!({}))["cluster"]["settings"], insights("enabled"));
    let first = aws.call("ecs:ListAccountSettings", json!({"effectiveSettings": true}));
    let rest = aws.call("ecs:ListAccountSettings", json!({"effectiveSettings": true, "nextToken": first["nextToken"]}));
    assert_eq!([first, rest].map(|page| page["settings"].as_array().unwrap().len()), [10, 1]);
}

#[test]
fn every_kind_of_resource_can_be_tagged() {
    let mut aws = with_group();
    let (task, definition) = (run(&mut aws), define(&mut aws));
    let service = json!({"serviceName": "web", "taskDefinition": "app", "desiredCount": 0});
    let service = aws.call("ecs:CreateService", service)["service"]["serviceArn"].take();
    aws.wait(Seconds::minutes(5));
    let instance = aws.call("ecs:ListContainerInstances", json!({}))["containerInstanceArns"][0].take();
    let provider = ARN.replace("cluster/default", "capacity-provider/hosts");
    for arn in [json!(ARN), json!(provider), task, definition, service, instance] {
        let tag = |tags: Value| json!({"resourceArn": arn, "tags": tags});
        aws.call("ecs:TagResource", tag(json!([{"key": "a", "value": "1"}, {"key": "b", "value": "2"}])));
        aws.call("ecs:TagResource", tag(json!([{"key": "b", "value": "3"}])));
        aws.call("ecs:UntagResource", json!({"resourceArn": arn, "tagKeys": ["a", "absent"]}));
        let tags = aws.call("ecs:ListTagsForResource", json!({"resourceArn": arn}));
        assert_eq!(tags, json!({"tags": [{"key": "b", "value": "3"}]}), "{arn}");

        let fifty = (0..50).map(|key| json!({"key": key.to_string()})).collect();
        for tags in [fifty, json!([{"key": ""}]), json!([{"key": "k", "value": "v".repeat(257)}])] {
            assert_eq!(refusal(&mut aws, "ecs:TagResource", tag(tags)), INVALID);
        }
        let absent = json!({"resourceArn": format!("{}0", arn.as_str().unwrap())});
        assert!([INVALID, "ClusterNotFoundException"].contains(&&*refusal(
            &mut aws,
            "ecs:ListTagsForResource",
            absent
        )));
    }
}
