use super::*;

#[test]
fn a_task_waits_for_its_provider_and_then_runs_on_an_instance() {
    let mut aws = cluster_of(0);
    assert_eq!(refusal(&mut aws, "ecs:RunTask", json!({"taskDefinition": "web"})), "InvalidParameterException");
    let group = json!({"autoScalingGroupArn": "hosts", "managedScaling": {"status": "ENABLED"}});
    aws.call("ecs:CreateCapacityProvider", json!({"name": "hosts", "autoScalingGroupProvider": group}));
    let attach = json!({"cluster": "default", "capacityProviders": ["hosts"], "defaultCapacityProviderStrategy": []});
    aws.call("ecs:PutClusterCapacityProviders", attach);

    let strategy = json!({"capacityProviderStrategy": [{"capacityProvider": "hosts", "weight": 1}]});
    let waiting = run(&mut aws, strategy)["tasks"][0].take();
    let wanted = json!({"lastStatus": "PROVISIONING", "capacityProviderName": "hosts", "cpu": "512", "memory": "256"});
    assert_has(&waiting, wanted);
    assert_eq!(waiting.get("containerInstanceArn"), None);
    aws.wait(SETTLING);
    let running = task(&mut aws, &waiting["taskArn"]);
    assert_has(&running, json!({"lastStatus": "RUNNING", "availabilityZone": "us-east-1a", "group": "family:web"}));
    assert_has(&running["containers"][0], json!({"name": "app", "image": "nginx", "lastStatus": "RUNNING"}));
    let on_it = json!({"containerInstance": running["containerInstanceArn"]});
    assert_eq!(task_arns(&mut aws, on_it), [waiting["taskArn"].clone()]);
}

#[test]
fn overrides_change_what_a_task_reserves_and_those_without_room_are_failures() {
    let mut aws = cluster_of(1);
    let overrides = json!({"containerOverrides": [{"name": "app", "cpu": 1024, "command": ["work"]}]});
    let reply = run(&mut aws, json!({"count": 3, "overrides": overrides}));
    assert_has(&reply["tasks"][1], json!({"cpu": "1024", "overrides": overrides}));
    assert_eq!((reply["tasks"].get(2), &reply["failures"][0]["reason"]), (None, &json!("RESOURCE:CPU")));
    for bad in [json!({"overrides": {"containerOverrides": [{"name": "other"}]}}), json!({"count": 4_294_967_297_u64})]
    {
        let request = with(json!({"taskDefinition": "web"}), bad);
        assert_eq!(refusal(&mut aws, "ecs:RunTask", request), "InvalidParameterException");
    }
}

#[test]
fn a_client_token_starts_its_tasks_once() {
    let mut aws = cluster_of(1);
    let first = run(&mut aws, json!({"clientToken": "a", "count": 2}));
    assert_eq!(aws.call("ecs:RunTask", json!({"count": 2, "clientToken": "a", "taskDefinition": "web"})), first);
    let other = json!({"clientToken": "a", "taskDefinition": "web"});
    assert_eq!(refusal(&mut aws, "ecs:RunTask", other), "ConflictException");
    assert_eq!(task_arns(&mut aws, json!({})).len(), 2);
}

#[test]
fn a_stopped_task_keeps_its_reason_and_tags_for_an_hour_and_then_leaves_no_record() {
    let mut aws = cluster_of(1);
    aws.0.records.take_changed().count();
    let tags = json!([{"key": "job", "value": "7"}]);
    let arn = run(&mut aws, json!({"clientToken": "a", "tags": tags}))["tasks"][0]["taskArn"].take();
    aws.wait(SETTLING);
    let stopping = aws.call("ecs:StopTask", json!({"task": arn, "reason": "enough"}));
    assert_has(&stopping["task"], json!({"desiredStatus": "STOPPED", "stoppingAt": aws.0.today()}));
    aws.wait(Seconds::HOUR);
    let wanted = json!({"lastStatus": "STOPPED", "stopCode": "UserInitiated", "stoppedReason": "enough", "tags": tags});
    assert_has(&task(&mut aws, &arn), wanted);
    assert_eq!(task_arns(&mut aws, json!({"desiredStatus": "STOPPED"})), std::slice::from_ref(&arn));

    aws.wait(SETTLING);
    let next = run(&mut aws, json!({}))["tasks"][0]["taskArn"].take();
    aws.call("ecs:StopTask", json!({"task": next}));
    let failures = aws.call("ecs:DescribeTasks", json!({"tasks": [arn]}))["failures"].take();
    assert_eq!(failures, json!([{"arn": arn, "reason": "MISSING"}]));
    assert_eq!(Vec::from_iter(aws.0.records.take_changed().filter(|(.., json)| json.is_some())), []);
}

#[test]
fn tasks_are_listed_by_each_filter_a_page_at_a_time() {
    let mut aws = cluster_of(2);
    register(&mut aws, "batch");
    let deployment = serve(&mut aws, json!({}))["deployments"][0]["id"].take();
    assert_eq!(task_arns(&mut aws, json!({})).len(), 2);
    run(&mut aws, json!({"taskDefinition": "batch", "count": 3, "startedBy": "cron"}));
    run(&mut aws, json!({"launchType": "FARGATE"}));
    for (filters, count) in [
        (json!({}), 6),
        (json!({"family": "web"}), 3),
        (json!({"family": "web", "launchType": "EC2"}), 2),
        (json!({"launchType": "FARGATE"}), 1),
        (json!({"serviceName": "web"}), 2),
        (json!({"startedBy": "cron"}), 3),
        (json!({"startedBy": deployment}), 2),
        (json!({"desiredStatus": "PENDING"}), 0),
        (json!({"desiredStatus": "STOPPED"}), 0),
    ] {
        assert_eq!(all_pages(&mut aws, "ecs:ListTasks", "taskArns", filters.clone()).len(), count, "{filters}");
    }
    assert_eq!(refusal(&mut aws, "ecs:ListTasks", json!({"serviceName": "none"})), "ServiceNotFoundException");
}

#[test]
fn a_protected_task_outlives_scale_in_for_two_hours_and_a_standalone_one_cannot_be_protected() {
    let mut aws = cluster_of(1);
    serve(&mut aws, json!({"desiredCount": 1}));
    run(&mut aws, json!({}));
    aws.wait(SETTLING);
    let tasks = json!({"cluster": "default", "tasks": task_arns(&mut aws, json!({}))});
    let too_long = with(tasks.clone(), json!({"protectionEnabled": true, "expiresInMinutes": 2881}));
    assert_eq!(refusal(&mut aws, "ecs:UpdateTaskProtection", too_long), "InvalidParameterException");
    let reply = aws.call("ecs:UpdateTaskProtection", with(tasks.clone(), json!({"protectionEnabled": true})));
    assert_eq!(reply["protectedTasks"][0]["expirationDate"], aws.0.today() + 7200);
    assert_eq!(reply["failures"][0]["reason"], "TASK_NOT_VALID");
    aws.call("ecs:UpdateService", json!({"service": "web", "desiredCount": 0}));
    aws.wait(Seconds::HOUR);
    assert_eq!(aws.call("ecs:GetTaskProtection", tasks), reply);
    aws.wait(Seconds::HOUR);
    assert!(task_arns(&mut aws, json!({"serviceName": "web"})).is_empty());
}
