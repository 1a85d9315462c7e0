use super::*;

fn listed(aws: &mut Aws, filters: Value) -> String {
    let arns = all_pages(aws, "ecs:ListTaskDefinitions", "taskDefinitionArns", filters);
    Vec::from_iter(arns.iter().filter_map(|arn| arn.as_str()?.rsplit('/').next())).join(" ")
}

#[test]
fn a_definition_comes_back_with_what_was_sent_and_the_defaults() {
    let mut aws = Aws::new();
    let container = json!({"name": "app", "image": "nginx", "portMappings": [{"containerPort": 80}]});
    let tags = json!([{"key": "team", "value": "a"}]);
    let request = json!({
        "family": "web", "networkMode": "awsvpc", "cpu": "1 vCPU", "memory": "2048", "pidMode": "task",
        "containerDefinitions": [container], "tags": tags,
    });
    aws.call("ecs:RegisterTaskDefinition", request);
    let reply = aws.call("ecs:DescribeTaskDefinition", json!({"taskDefinition": "web", "include": ["TAGS"]}));
    let arn = format!("{ARN}:task-definition/web:1");
    assert_has(
        &reply,
        json!({"tags": tags, "taskDefinition": {"taskDefinitionArn": arn, "cpu": "1024", "pidMode": "task"}}),
    );
    let ports = json!([{"containerPort": 80, "hostPort": 80, "protocol": "tcp"}]);
    assert_has(&reply["taskDefinition"]["containerDefinitions"][0], json!({"essential": true, "portMappings": ports}));
    let misnamed = json!({"family": "a:b", "containerDefinitions": [{"name": "app", "memory": 64}]});
    assert_eq!(refusal(&mut aws, "ecs:RegisterTaskDefinition", misnamed), "ClientException");
}

#[test]
fn a_definition_of_a_stack_is_described_from_its_model() {
    let mut aws = Aws::new();
    let written = json!({"Family": "web", "ContainerDefinitions": [{"Name": "app", "Image": "nginx", "Memory": 64}]});
    aws.0.cloud.register_task_definition(plimsoll_server::api::request::read(&written).unwrap()).unwrap();
    let reply = aws.call("ecs:DescribeTaskDefinition", json!({"taskDefinition": "web:1"}));
    assert_has(&reply["taskDefinition"]["containerDefinitions"][0], json!({"image": "nginx", "memory": 64}));
}

#[test]
fn revisions_are_listed_by_family_and_status_in_either_order() {
    let mut aws = Aws::new();
    ["web", "api", "web", "web-2", "web"].into_iter().for_each(|family| drop(register(&mut aws, family)));
    assert_eq!(listed(&mut aws, json!({})), "api:1 web:1 web:2 web:3 web-2:1");
    assert_eq!(listed(&mut aws, json!({"sort": "DESC"})), "web-2:1 web:3 web:2 web:1 api:1");
    for name in ["web:3", "api:1"] {
        aws.call("ecs:DeregisterTaskDefinition", json!({"taskDefinition": name}));
    }
    assert_eq!(listed(&mut aws, json!({"familyPrefix": "web", "sort": "DESC"})), "web:2 web:1");
    assert_eq!(listed(&mut aws, json!({"status": "INACTIVE"})), "api:1 web:3");
    assert_eq!(
        aws.call("ecs:DescribeTaskDefinition", json!({"taskDefinition": "web"}))["taskDefinition"]["revision"],
        2
    );
    let mut families = |filters| all_pages(&mut aws, "ecs:ListTaskDefinitionFamilies", "families", filters);
    assert_eq!(families(json!({})), ["api", "web", "web-2"]);
    assert_eq!(families(json!({"familyPrefix": "we"})), ["web", "web-2"]);
    assert_eq!(families(json!({"status": "INACTIVE"})), ["api"]);
}

#[test]
fn only_a_deregistered_revision_can_be_deleted_and_its_number_is_not_given_again() {
    let mut aws = cluster_of(1);
    let (one, many) = (json!({"taskDefinition": "web:1"}), json!({"taskDefinitions": ["web:1"]}));
    assert_eq!(aws.call("ecs:DeleteTaskDefinitions", many.clone())["taskDefinitions"], json!([]));
    assert_eq!(refusal(&mut aws, "ecs:DeregisterTaskDefinition", json!({"taskDefinition": "web"})), "ClientException");
    aws.call("ecs:DeregisterTaskDefinition", one.clone());
    assert_eq!(refusal(&mut aws, "ecs:RunTask", one.clone()), "InvalidParameterException");
    assert_eq!(aws.call("ecs:DeleteTaskDefinitions", many)["taskDefinitions"][0]["status"], "DELETE_IN_PROGRESS");
    aws.wait(Seconds::HOUR);
    assert_eq!(refusal(&mut aws, "ecs:DescribeTaskDefinition", one), "ClientException");
    assert_eq!(register(&mut aws, "web")["taskDefinition"]["revision"], 2);
}
