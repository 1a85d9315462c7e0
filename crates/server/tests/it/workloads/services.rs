use super::*;

fn described(aws: &mut Aws) -> Value {
    aws.call("ecs:DescribeServices", json!({"services": ["web"], "include": ["TAGS"]}))["services"][0].take()
}

fn update(aws: &mut Aws, changes: Value) -> Value {
    aws.call("ecs:UpdateService", with(json!({"service": "web"}), changes))["service"].take()
}

#[test]
fn a_service_returns_its_settings_reaches_a_steady_state_and_tags_its_tasks() {
    let mut aws = cluster_of(1);
    let settings = json!({
        "placementStrategy": [{"type": "binpack", "field": "memory"}], "propagateTags": "SERVICE",
        "deploymentConfiguration": {"maximumPercent": 150}, "tags": [{"key": "team", "value": "a"}],
    });
    serve(&mut aws, settings.clone());
    assert_has(&described(&mut aws), json!({"runningCount": 0, "pendingCount": 2, "launchType": "EC2"}));
    aws.wait(SETTLING);
    let service = described(&mut aws);
    assert_has(&service, with(settings.clone(), json!({"deploymentConfiguration": {"minimumHealthyPercent": 100}})));
    assert_has(
        &service["deployments"][0],
        json!({"status": "PRIMARY", "rolloutState": "COMPLETED", "runningCount": 2}),
    );
    assert_eq!(service["events"][0]["message"], "(service web) has reached a steady state.");
    assert!(service["events"][1]["message"].as_str().unwrap().starts_with("(service web) has started 2 tasks"));
    let arn = task_arns(&mut aws, json!({})).remove(0);
    assert_has(&task(&mut aws, &arn), json!({"group": "service:web", "tags": settings["tags"]}));
}

#[test]
fn an_update_changes_only_what_it_names() {
    let mut aws = cluster_of(1);
    serve(&mut aws, json!({"deploymentConfiguration": {"maximumPercent": 150}}));
    register(&mut aws, "web");
    aws.call("ecs:DeregisterTaskDefinition", json!({"taskDefinition": "web:1"}));
    update(&mut aws, json!({"desiredCount": 3, "vpcLatticeConfigurations": []}));
    let service = update(&mut aws, json!({"deploymentConfiguration": {"minimumHealthyPercent": 50}}));
    let bounds = json!({"maximumPercent": 150, "minimumHealthyPercent": 50});
    let definition = format!("{ARN}:task-definition/web:1");
    assert_has(&service, json!({"desiredCount": 3, "taskDefinition": definition, "deploymentConfiguration": bounds}));
    assert_eq!(service["deployments"].get(1), None);

    let before = described(&mut aws);
    let bad = json!({"service": "web", "enableExecuteCommand": true, "desiredCount": 5001});
    assert_eq!(refusal(&mut aws, "ecs:UpdateService", bad), "InvalidParameterException");
    assert_eq!(described(&mut aws), before);
}

#[test]
fn a_waiter_can_follow_a_deployment_to_its_end() {
    let mut aws = cluster_of(1);
    serve(&mut aws, json!({}));
    aws.wait(SETTLING);
    let since = aws.0.today() - 1;
    let deployments = update(&mut aws, json!({"forceNewDeployment": true}))["deployments"].take();
    assert_has(&deployments[1], json!({"status": "ACTIVE", "runningCount": 2}));
    let listed = aws.call("ecs:ListServiceDeployments", json!({"service": "web", "createdAt": {"after": since}}));
    let [brief] = &items(listed["serviceDeployments"].clone())[..] else { panic!("{listed}") };
    let digits = deployments[0]["id"].as_str().unwrap().strip_prefix("ecs-svc/").unwrap();
    assert!(brief["targetServiceRevisionArn"].as_str().unwrap().ends_with(digits));
    assert_eq!(brief["status"], "IN_PROGRESS");
    aws.wait(SETTLING);
    let request = json!({"serviceDeploymentArns": [brief["serviceDeploymentArn"]]});
    assert_eq!(aws.call("ecs:DescribeServiceDeployments", request)["serviceDeployments"][0]["status"], "SUCCESSFUL");
    assert_eq!(described(&mut aws)["deployments"].get(1), None);
}

#[test]
fn a_deleted_service_drains_and_then_frees_its_name() {
    let mut aws = cluster_of(1);
    let create = json!({"serviceName": "web", "taskDefinition": "web", "desiredCount": 2, "clientToken": "a"});
    aws.call("ecs:CreateService", create.clone());
    aws.call("ecs:CreateService", create.clone());
    let another = with(create.clone(), json!({"clientToken": "b"}));
    assert_eq!(refusal(&mut aws, "ecs:CreateService", another), "InvalidParameterException");
    aws.wait(SETTLING);
    assert_eq!(refusal(&mut aws, "ecs:DeleteService", json!({"service": "web"})), "InvalidParameterException");
    update(&mut aws, json!({"desiredCount": 0}));
    aws.call("ecs:DeleteService", json!({"service": format!("{ARN}:service/default/web")}));
    assert_eq!(described(&mut aws)["status"], "DRAINING");
    assert_eq!(refusal(&mut aws, "ecs:CreateService", create.clone()), "InvalidParameterException");
    aws.wait(SETTLING);
    assert_eq!(described(&mut aws)["status"], "INACTIVE");
    assert_eq!(refusal(&mut aws, "ecs:UpdateService", json!({"service": "web"})), "ServiceNotActiveException");
    assert_eq!(aws.call("ecs:ListServices", json!({}))["serviceArns"], json!([]));
    assert_has(&aws.call("ecs:CreateService", create)["service"], json!({"status": "ACTIVE", "events": []}));
    let old = task_arns(&mut aws, json!({"desiredStatus": "STOPPED"})).remove(0);
    assert_eq!(task(&mut aws, &old)["stopCode"], "ServiceSchedulerInitiated");
}

#[test]
fn services_are_listed_by_their_scheduling_strategy() {
    let mut aws = cluster_of(1);
    ["a", "b", "c"].into_iter().for_each(|name| drop(serve(&mut aws, json!({"serviceName": name, "desiredCount": 0}))));
    serve(&mut aws, json!({"schedulingStrategy": "DAEMON", "desiredCount": null}));
    assert_eq!(described(&mut aws)["desiredCount"], 1);
    let mut listed = |filters| all_pages(&mut aws, "ecs:ListServices", "serviceArns", filters);
    assert_eq!(listed(json!({"launchType": "EC2"})).len(), 4);
    assert_eq!(listed(json!({"schedulingStrategy": "DAEMON"})), [format!("{ARN}:service/default/web")]);
}

#[test]
fn a_service_keeps_its_last_hundred_events() {
    let mut aws = cluster_of(1);
    serve(&mut aws, json!({}));
    for round in 0..60 {
        update(&mut aws, json!({"desiredCount": round % 2}));
        aws.wait(SETTLING);
    }
    let events = items(described(&mut aws)["events"].take());
    let verbs = events.iter().filter_map(|event| event["message"].as_str()?.split(' ').nth(3));
    assert_eq!(Vec::from_iter(verbs), ["reached", "started", "reached", "stopped"].repeat(25));
}
