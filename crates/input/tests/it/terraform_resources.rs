//! How Terraform's resources become the model's. Expected values are from the provider's documentation and source.

use plimsoll_input::{parse_plan, read_stack};
use plimsoll_model::stack::Stack;
use plimsoll_model::{Level, Seconds};
use serde_json::{Value, json, to_value};

/// Reads a `.tfstate` file that has a cluster, a group, and `more` by their types.
fn state(more: &[(&str, Value)]) -> Stack {
    let base = [
        ("launch_template", json!({"id": "lt-1", "name": "hosts", "instance_type": "m5.large"})),
        ("ecs_cluster", json!({"arn": "arn:aws:ecs:eu-west-1:1:cluster/main", "name": "main"})),
        ("ecs_task_definition", json!({"family": "web", "container_definitions": r#"[{"name": "a", "memory": 64}]"#})),
        ("autoscaling_group", group("hosts", json!({"launch_template": [{"id": "lt-1", "name": ""}]}))),
    ];
    let resources = base.iter().chain(more).enumerate().map(|(index, (kind, attributes))| {
        json!({"mode": "managed", "type": format!("aws_{kind}"), "name": format!("r{index}"), "instances": [{"attributes": attributes}]})
    });
    let file =
        json!({"version": 4, "terraform_version": "1.5.7", "lineage": "a", "resources": Vec::from_iter(resources)});
    read_stack(&[parse_plan("a.tfstate", &format!("{file:#}")).unwrap()], &Default::default(), None).unwrap()
}

fn with(mut base: Value, more: Value) -> Value {
    base.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    base
}

fn group(name: &str, more: Value) -> Value {
    with(json!({"name": name, "min_size": 0, "max_size": 4, "availability_zones": ["eu-west-1a"]}), more)
}

fn service(more: Value) -> (&'static str, Value) {
    let links = json!({"name": "web", "cluster": "arn:aws:ecs:eu-west-1:1:cluster/main", "task_definition": "web:41"});
    ("ecs_service", with(links, more))
}

#[test]
fn a_service_has_no_tasks_unless_it_asks_and_runs_the_family_that_is_declared() {
    let balancer = json!([{"target_group_arn": "arn:aws:elasticloadbalancing:::targetgroup/web/1"}]);
    let target = json!({"arn": balancer[0]["target_group_arn"], "deregistration_delay": "20"});
    let stack = state(&[
        service(json!({"load_balancer": balancer, "deployment_maximum_percent": 150})),
        ("lb_target_group", target),
    ]);
    let service = &stack.services[0];
    assert_eq!((service.desired_count, &*service.task_definition), (Some(0), "web:1"));
    assert_eq!((service.deregistration_delay, stack.region.as_str()), (Some(Seconds(20)), "eu-west-1"));
    assert_eq!(service.deployment_configuration.maximum_percent, Some(150));
    assert_eq!(service.origin.fields["deployment_configuration.maximum_percent"].key, "deployment_maximum_percent");
    assert!(!service.origin.fields.contains_key("desired_count"));
}

#[test]
fn a_daemon_does_not_get_the_defaults_of_other_services() {
    let filled = json!({"scheduling_strategy": "DAEMON", "desired_count": 3, "deployment_maximum_percent": 200, "deployment_minimum_healthy_percent": 100});
    let stack = state(&[service(filled)]);
    assert_eq!(
        (stack.services[0].desired_count, &stack.services[0].deployment_configuration),
        (None, &Default::default())
    );
}

#[test]
fn a_distribution_is_all_spot_unless_it_says_otherwise_and_open_ranges_stay_open() {
    let ranges = json!([{"vcpu_count": [{"min": 2, "max": 0}], "memory_mib": [{"min": 0, "max": 8192}], "accelerator_count": [{"min": 0, "max": 0}]}]);
    let template = json!([{"launch_template_specification": [{"launch_template_id": "lt-1"}], "override": [{"instance_requirements": ranges}]}]);
    let mixed = json!({"mixed_instances_policy": [{"launch_template": template, "instances_distribution": [{"spot_max_price": ""}]}]});
    let stack = state(&[("autoscaling_group", group("mixed", mixed))]);
    let mixed = stack.group("mixed").unwrap().mixed_instances_policy.as_ref().unwrap();
    assert_eq!(mixed.instances_distribution.on_demand_percentage_above_base_capacity, Some(0));
    let requirements = mixed.launch_template.overrides[0].instance_requirements.as_ref().unwrap();
    assert_eq!((requirements.vcpu_count.max, requirements.accelerator_count.unwrap().max), (None, Some(0)));
}

#[test]
fn hooks_tags_and_schedules_join_their_group() {
    let of_hosts = |more| with(json!({"autoscaling_group_name": "hosts"}), more);
    let stack = state(&[
        ("autoscaling_group_tag", of_hosts(json!({"tag": [{"key": "AmazonECSManaged", "value": ""}]}))),
        (
            "autoscaling_lifecycle_hook",
            of_hosts(json!({"name": "drain", "lifecycle_transition": "autoscaling:EC2_INSTANCE_TERMINATING"})),
        ),
        (
            "autoscaling_schedule",
            of_hosts(json!({"scheduled_action_name": "night", "recurrence": "0 22 * * *", "max_size": -1})),
        ),
    ]);
    let (group, night) = (&stack.groups[0], &stack.scheduled_actions[0]);
    assert_eq!(
        (&*group.tags[0].key, &*group.lifecycle_hook_specification_list[0].lifecycle_hook_name),
        ("AmazonECSManaged", "drain")
    );
    assert_eq!((night.min_size, night.max_size, night.desired_capacity), (Some(0), None, Some(0)));
}

#[test]
fn a_launch_configuration_has_a_disk_a_price_and_a_script_that_may_be_only_a_hash() {
    let configuration = |script| {
        let own = json!({"name": "old", "instance_type": "m5.large", "spot_price": "0.05", "user_data": script, "root_block_device": [{"volume_size": 50, "iops": 0}]});
        let stack = state(&[("launch_configuration", own)]);
        (
            stack.launch_template("old").unwrap().value.clone(),
            stack.notes.iter().any(|note| note.message.contains("user data of `aws_launch_conf")),
        )
    };
    let (template, is_remarked) = configuration("echo ECS_CLUSTER=main >> /etc/ecs/ecs.config");
    assert_eq!((template.agent.cluster, is_remarked), (Some("main".into()), false));
    let disk = template.block_device_mappings[0].ebs.as_ref().unwrap();
    assert!((disk.volume_size, disk.iops) == (Some(50), None) && template.instance_market_options.is_some());
    assert!(configuration("da39a3ee5e6b4b0d3255bfef95601890afd80709").1);
}

#[test]
fn an_alarm_sets_off_a_service_policy_and_a_schedule_joins_its_target() {
    let on_web = |more| with(json!({"resource_id": "service/main/web", "service_namespace": "ecs"}), more);
    let steps = json!([{"step_adjustment": [{"metric_interval_lower_bound": "0", "metric_interval_upper_bound": "", "scaling_adjustment": 2}]}]);
    let metric = json!([{"metric_name": "CPUUtilization", "stat": "Average", "period": 60, "dimensions": {"ServiceName": "web"}}]);
    let stack = state(&[
        service(json!({})),
        ("appautoscaling_target", on_web(json!({"min_capacity": 1, "max_capacity": 9}))),
        (
            "appautoscaling_policy",
            on_web(json!({"arn": "arn:up", "name": "up", "step_scaling_policy_configuration": steps})),
        ),
        (
            "appautoscaling_scheduled_action",
            on_web(
                json!({"name": "day", "schedule": "rate(1 day)", "scalable_target_action": [{"min_capacity": "3", "max_capacity": ""}]}),
            ),
        ),
        (
            "cloudwatch_metric_alarm",
            json!({"alarm_name": "hot", "alarm_actions": ["arn:up", "arn:topic"], "metric_query": [{"id": "m", "return_data": true, "metric": metric}]}),
        ),
    ]);
    let bounds = &stack.scalable_targets[0].scheduled_actions[0].scalable_target_action;
    assert_eq!((bounds.min_capacity, bounds.max_capacity, stack.alarms[0].alarm_actions.len()), (Some(3), None, 1));
    assert_eq!(
        stack.service_policies[0].step_scaling_policy_configuration.as_ref().unwrap().step_adjustments[0]
            .scaling_adjustment,
        2
    );
    let metric = &stack.alarms[0].metrics[0].metric_stat.as_ref().unwrap().metric;
    assert_eq!(to_value(&metric.dimensions).unwrap(), json!([{"name": "ServiceName", "value": "web"}]));
}

#[test]
fn managed_instances_launch_in_the_zones_of_their_subnets() {
    let template = json!([{"ec2_instance_profile_arn": "arn:aws:iam::123456789012:instance-profile/hosts", "network_configuration": [{"subnets": ["subnet-0a1b2c3d"]}], "storage_configuration": [{"storage_size_gib": 40}]}]);
    let managed = json!([{"infrastructure_role_arn": "arn:aws:iam::123456789012:role/ecs", "propagate_tags": "", "instance_launch_template": template}]);
    let stack = state(&[
        ("subnet", json!({"id": "subnet-0a1b2c3d", "availability_zone": "eu-west-1c"})),
        (
            "ecs_capacity_provider",
            json!({"name": "managed", "cluster": "main", "auto_scaling_group_provider": [], "managed_instances_provider": managed}),
        ),
    ]);
    let template =
        &stack.provider("managed").unwrap().managed_instances_provider.as_ref().unwrap().instance_launch_template;
    assert_eq!(template.network_configuration.zones, ["eu-west-1c".into()]);
}

#[test]
fn only_the_enabled_account_setting_switches_trunking_on_and_lone_instances_get_a_warning() {
    let trunks =
        |name, value| state(&[("ecs_account_setting_default", json!({"name": name, "value": value}))]).eni_trunking;
    assert_eq!(
        [
            trunks("awsvpcTrunking", "enabled"),
            trunks("awsvpcTrunking", "disabled"),
            trunks("containerInsights", "enabled")
        ],
        [true, false, false]
    );
    let notes = state(&[("instance", json!({"id": "i-1"}))]).notes;
    assert!(notes.iter().any(|note| note.level == Level::Warning && note.message.contains("`aws_instance.r4`")));
}
