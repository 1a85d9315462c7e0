//! Application Auto Scaling for ECS services.

use plimsoll_cloud::ErrorCode;
use plimsoll_model::Resources;
use plimsoll_model::ecs::{NetworkMode, Service, TaskDefinition};
use plimsoll_model::scaling::ComparisonOperator::*;

use super::*;

const WEB: &str = "service/default/web";
const CPU: &str = "ECSServiceAverageCPUUtilization";

/// A service of half a vCPU and 1 GiB a task, bounded by 0 and 30, on instances with room for four tasks each.
fn service(desired: u32, instances: u32) -> Rig {
    let mut cloud = Rig::group(0, instances, 20).cloud;
    let definition = TaskDefinition::sized("web".into(), Resources::new(512, 1024), NetworkMode::default(), &[]);
    cloud.register_task_definition(definition).unwrap();
    let service = Service {
        service_name: "web".into(),
        cluster: "default".into(),
        task_definition: "web".to_owned(),
        desired_count: Some(desired),
        ..Default::default()
    };
    cloud.create_service(service).unwrap();
    cloud.register_scalable_target(read(json!({"resource_id": WEB, "min_capacity": 0, "max_capacity": 30}))).unwrap();
    cloud.advance_to(Time(7200));
    Rig { cloud, target: Scalable::from_resource_id(WEB).unwrap() }
}

fn track(rig: &mut Rig, configuration: Value) {
    let policy = json!({"resource_id": WEB, "policy_name": "track", "policy_type": "TargetTrackingScaling"});
    let configuration = json!({"target_tracking_scaling_policy_configuration": configuration});
    rig.cloud.put_service_scaling_policy(read(merged(policy, configuration))).unwrap();
}

fn stepped(desired: u32) -> Rig {
    let mut rig = service(desired, 8);
    let out = steps(&[(Some(0), Some(10), 2), (Some(10), None, 3)]);
    for (name, steps, operator) in
        [("out", out, GreaterThanThreshold), ("in", steps(&[(None, Some(0), -1)]), LessThanThreshold)]
    {
        let configuration = json!({"adjustment_type": "ChangeInCapacity", "step_adjustments": steps});
        let policy =
            json!({"resource_id": WEB, "policy_name": name, "step_scaling_policy_configuration": configuration});
        rig.cloud.put_service_scaling_policy(read(policy)).unwrap();
        rig.alarm(name, operator);
    }
    rig
}

#[test]
fn the_alarms_are_those_that_users_saw() {
    let mut rig = service(1, 1);
    track(&mut rig, tracking(CPU, 30.0));
    assert_eq!(rig.tracking_alarms(), [(30.0, 3), (27.0, 15)], "alarms-service-30");
}

#[test]
fn a_service_settles_where_its_share_of_the_load_meets_the_target() {
    for (metric, target, load, expected) in [
        (CPU, 60.0, json!({"vcpus": 3}), 10),
        ("ECSServiceAverageMemoryUtilization", 50.0, json!({"memory": 3500}), 7),
        ("ALBRequestCountPerTarget", 100.0, json!({"requests_per_minute": 1150}), 12),
        ("ALBRequestCountPerTarget", 100.0, json!({"requests_per_minute": 150}), 2),
    ] {
        let mut rig = service(4, 8);
        track(&mut rig, tracking(metric, target));
        rig.load(load);
        assert_eq!(rig.after(60), expected, "{metric}");
    }
}

#[test]
fn tasks_that_cannot_be_placed_do_not_compound() {
    let mut rig = service(4, 1);
    track(&mut rig, tracking(CPU, 50.0));
    rig.load(json!({"vcpus": 100}));
    assert_eq!(rig.after(120), 8);
}

#[test]
fn a_service_at_zero_starts_one_task_after_one_datapoint() {
    let mut rig = service(0, 8);
    track(&mut rig, tracking_depth(10.0));
    rig.load(json!({"shared_metrics": {"Depth": 55}}));
    assert_eq!([rig.after(1), rig.after(30)], [1, 6]);
}

#[test]
fn in_a_scale_out_cooldown_a_larger_step_adds_only_the_difference() {
    let mut rig = stepped(4);
    rig.depth(55.0);
    assert_eq!([rig.after(1), rig.after(2)], [6, 6]);
    rig.depth(65.0);
    assert_eq!([rig.after(1), rig.after(4), rig.after(1)], [7, 7, 10]);
}

#[test]
fn a_scale_in_cooldown_blocks_scale_in_until_a_scale_out_ends_it() {
    let mut rig = stepped(9);
    rig.depth(0.0);
    assert_eq!([rig.after(1), rig.after(4), rig.after(1)], [8, 8, 7]);
    rig.depth(55.0);
    assert_eq!(rig.after(2), 9);
    rig.depth(0.0);
    assert_eq!(rig.after(1), 8);
}

#[test]
fn a_deployment_holds_back_scale_in() {
    let mut rig = stepped(30);
    let id = rig.cloud.service_id(&"default".into(), &"web".into()).unwrap();
    rig.cloud.force_new_deployment(id).unwrap();
    rig.depth(0.0);
    assert_eq!(rig.after(1), 30);
    assert_eq!(rig.holds(), [Hold::Deploying]);
}

#[test]
fn schedules_move_the_bounds_and_the_count_with_them() {
    // The rig starts at 02:00 UTC on a Monday.
    for (schedule, zone, minutes) in [
        ("at(2026-01-05T03:00:00)", "UTC", 60),
        ("at(2026-01-05T03:00:00)", "America/New_York", 360),
        ("cron(15 4 ? * 3 *)", "UTC", 26 * 60 + 15),
    ] {
        let mut rig = service(1, 2);
        let action = json!({"resource_id": WEB, "scheduled_action_name": "up", "schedule": schedule, "timezone": zone});
        let action = merged(action, json!({"scalable_target_action": {"min_capacity": 5}}));
        rig.cloud.put_service_scheduled_action(read(action)).unwrap();
        assert_eq!([rig.after(minutes - 1), rig.after(1)], [1, 5], "{schedule} in {zone}");
    }
}

#[test]
fn a_rate_repeats_until_the_target_is_deregistered() {
    let mut rig = service(1, 2);
    let action = json!({"scheduled_action_name": "up", "schedule": "rate(2 hours)", "scalable_target_action": {"min_capacity": 5}});
    rig.cloud.register_scalable_target(read(json!({"resource_id": WEB, "scheduled_actions": [action]}))).unwrap();
    assert_eq!((rig.after(5 * 60), rig.events().len()), (5, 3));
    rig.cloud.deregister_scalable_target(WEB).unwrap();
    assert_eq!((rig.after(5 * 60), rig.events().len()), (5, 0));
    assert_eq!(rig.cloud.deregister_scalable_target(WEB).unwrap_err().code, ErrorCode::ObjectNotFound);
}

#[test]
fn registering_bounds_moves_the_count_inside_them() {
    let mut rig = service(8, 2);
    rig.cloud.register_scalable_target(read(json!({"resource_id": WEB, "max_capacity": 3}))).unwrap();
    assert_eq!(rig.after(0), 3);
    assert!(rig.cloud.register_scalable_target(read(json!({"resource_id": WEB, "min_capacity": 4}))).is_err());
}
