use super::*;

fn listed(aws: &mut Aws, filters: Value) -> Vec<Value> {
    all_pages(aws, "ecs:ListContainerInstances", "containerInstanceArns", filters)
}

#[test]
fn an_instance_shows_what_it_registered_and_what_is_left() {
    let mut aws = cluster_of(1);
    let arn = run(&mut aws, json!({}))["tasks"][0]["containerInstanceArn"].take();
    let request = json!({"containerInstances": [arn, "none"], "include": ["TAGS", "CONTAINER_INSTANCE_HEALTH"]});
    let reply = aws.call("ecs:DescribeContainerInstances", request);
    let instance = &reply["containerInstances"][0];
    assert_has(instance, json!({"status": "ACTIVE", "pendingTasksCount": 1, "runningTasksCount": 0}));
    assert_has(&instance["registeredResources"][0], json!({"name": "CPU", "integerValue": 2048}));
    assert_has(&instance["remainingResources"][0], json!({"name": "CPU", "integerValue": 1536}));
    assert!(items(instance["attributes"].clone()).contains(&json!({"name": "ecs.instance-type", "value": "m5.large"})));
    assert_eq!(reply["failures"][0]["reason"], "MISSING");
}

#[test]
fn instances_are_listed_by_status_and_by_query() {
    let mut aws = cluster_of(3);
    let all = listed(&mut aws, json!({}));
    aws.call("ecs:UpdateContainerInstancesState", json!({"containerInstances": [all[1]], "status": "DRAINING"}));
    assert_eq!(listed(&mut aws, json!({"status": "DRAINING"})), all[1..2]);
    assert_eq!(listed(&mut aws, json!({"filter": "attribute:ecs.instance-type =~ m5.*"})), all);
    assert!(listed(&mut aws, json!({"filter": "runningTasksCount > 0"})).is_empty());
    assert_eq!(refusal(&mut aws, "ecs:ListContainerInstances", json!({"filter": "(("})), "InvalidParameterException");
    aws.call("ecs:UpdateContainerInstancesState", json!({"containerInstances": all, "status": "ACTIVE"}));
    assert_eq!(listed(&mut aws, json!({"status": "ACTIVE"})).len(), 3);
}

#[test]
fn an_instance_with_tasks_is_deregistered_only_by_force() {
    let mut aws = cluster_of(1);
    let request = json!({"containerInstance": run(&mut aws, json!({}))["tasks"][0]["containerInstanceArn"]});
    assert_eq!(refusal(&mut aws, "ecs:DeregisterContainerInstance", request.clone()), "InvalidParameterException");
    let reply = aws.call("ecs:DeregisterContainerInstance", with(request, json!({"force": true})));
    assert_eq!(reply["containerInstance"]["status"], "INACTIVE");
    assert!(listed(&mut aws, json!({})).is_empty());
}
