//! The clients, the clock and the reader, against `serve`.

use std::collections::BTreeMap;

use plimsoll_live::aws::Options;
use plimsoll_live::view::{Doubt, Phase};
use plimsoll_live::{Aws, Clock, Error, ErrorKind, Reader, Runtime, View, stack};
use plimsoll_model::{Architecture, Purchase, Resources, Seconds, Time};
use serde_json::json;

use crate::harness::{CLUSTER, Fleet, GROUP, Outcome, PROVIDER, World};

/// 5 January 2026, when a stopped server starts.
const START: Time = Time(1_767_571_200);

struct Watcher {
    aws: Aws,
    reader: Reader,
    runtime: Runtime,
}

impl Watcher {
    fn of(world: &World) -> Self {
        let runtime = plimsoll_live::runtime().unwrap();
        let options = Options { stopped_clock: Some(world.folder().join("own-clock")), ..Options::default() };
        let aws = runtime.block_on(Aws::local(&world.url(), &options)).unwrap();
        Self { reader: Reader::new(&aws, CLUSTER), aws, runtime }
    }

    fn try_read(&mut self) -> Result<View, Error> {
        self.runtime.block_on(self.reader.read()).cloned()
    }

    #[track_caller]
    fn whole(&mut self) -> View {
        let view = self.try_read().unwrap();
        assert_eq!(view.doubts, []);
        view
    }

    fn sent(&self, action: &str) -> u64 {
        self.aws.calls().get(action).map_or(0, |tally| tally.sent)
    }
}

/// Four tasks of half an m5.large each.
fn shop(fleet: Fleet) -> World {
    let world = World::start("");
    world.cluster(fleet);
    world.service("web", 1024, 1024, 4);
    world.pass(900);
    world
}

fn phases(view: &View) -> Vec<(Phase, usize)> {
    let mut counts = BTreeMap::new();
    view.tasks.values().for_each(|task| *counts.entry(task.phase).or_default() += 1);
    counts.into_iter().collect()
}

fn block_on<T>(work: impl Future<Output = T>) -> T {
    plimsoll_live::runtime().unwrap().block_on(work)
}

#[test]
fn a_view_has_the_cluster_down_to_its_tasks_and_follows_them_as_they_wait_run_and_stop() {
    let world = World::start("");
    world.cluster(Fleet::default());
    world.service("web", 1024, 1024, 4);
    world.pass(10);
    let mut watcher = Watcher::of(&world);
    assert_eq!(phases(&watcher.whole()), [(Phase::Waiting, 4)]);

    world.pass(890);
    let view = watcher.whole();
    assert_eq!((phases(&view), view.read_at), (vec![(Phase::Running, 4)], START + Seconds(900)));
    let group = view.group_of(&PROVIDER.into()).unwrap();
    assert_eq!((group.name.as_str(), group.desired, group.max_size, group.zones.len()), (GROUP, 2, 20, 2));
    assert_eq!((view.instances.len(), view.services["web"].running), (2, 4));
    for instance in view.instances.values() {
        let (host, machine) = (view.host_of(&instance.id).unwrap(), instance.machine.as_ref().unwrap());
        assert_eq!((instance.instance_type.as_str(), machine.purchase), ("m5.large", Purchase::OnDemand));
        assert_eq!((host.registered, host.remaining), (Resources::new(2048, 7680), Resources::new(0, 5632)));
        assert!(START < machine.launched && machine.launched < host.registered_at);
        assert_eq!(view.tasks_by_host()[&host.id].len(), 2);
    }
    assert!(view.is_sound(view.read_at) && !view.is_sound(view.read_at + Seconds::minutes(6)));

    world.scale("web", 1);
    world.pass(600);
    assert_eq!(phases(&watcher.whole()), [(Phase::Running, 1)]);
    assert_eq!(world.writes(), [""; 0]);
}

#[test]
fn a_cluster_at_rest_has_no_task_or_definition_described_again() {
    let world = shop(Fleet::default());
    let mut watcher = Watcher::of(&world);
    (0..3).for_each(|_| drop(watcher.whole()));
    let sent = ["ecs:ListTasks", "ecs:DescribeTasks", "ecs:DescribeTaskDefinition"].map(|it| watcher.sent(it));
    assert_eq!(sent, [3, 1, 1]);
}

#[test]
fn a_large_cluster_is_followed_between_listings_of_all_its_tasks() {
    let world = World::start("");
    world.cluster(Fleet { types: &["m5.24xlarge"], min_size: 30, max_size: 30, ..Fleet::default() });
    world.pass(600);
    (0..26).for_each(|number| world.service(&format!("s{number}"), 1024, 128, 100));
    world.pass(300);
    let mut watcher = Watcher::of(&world);
    let mut read = || {
        let (before, view) = (watcher.sent("ecs:ListTasks"), watcher.whole());
        (watcher.sent("ecs:ListTasks") - before >= 26, phases(&view))
    };
    assert_eq!(read(), (true, vec![(Phase::Running, 2600)]));

    world.scale("s0", 90);
    world.run_task("job", 256, 512);
    world.pass(100);
    world.service("huge", 190_000, 128, 2);
    world.pass(10);
    assert_eq!(read(), (false, vec![(Phase::Waiting, 2), (Phase::Running, 2591)]));

    // Only the cluster's count shows this one.
    world.run_task("huge-job", 190_000, 128);
    assert_eq!([read().1[0], read().1[0]], [(Phase::Waiting, 2), (Phase::Waiting, 3)]);
    assert!(!read().0);
    world.pass(180);
    assert!(read().0);
}

#[test]
fn a_task_that_is_still_stopping_counts_even_if_it_was_never_listed() {
    let world = shop(Fleet::default());
    let mut earlier = Watcher::of(&world);
    earlier.whole();
    world.ecs("StopTask", json!({"cluster": CLUSTER, "task": world.tasks()[0]["taskArn"]}));
    let stopping = |view: View| view.tasks.values().filter(|task| task.phase == Phase::Stopping).count();
    assert_eq!(stopping(earlier.whole()), 1);
    drop(earlier);
    assert_eq!(stopping(Watcher::of(&world).whole()), 1);
}

#[test]
fn a_fresh_read_of_a_host_sees_new_tasks_overrides_protection_and_tags() {
    let world = shop(Fleet::default());
    let mut watcher = Watcher::of(&world);
    let view = watcher.whole();
    let protected = world.tasks()[0]["taskArn"].as_str().unwrap().to_owned();
    let host = &view.hosts[view.tasks[&plimsoll_live::view::TaskId::from(&*protected)].host.as_ref().unwrap()];
    world.protect(&protected);
    world.ec2("CreateTags", &format!("ResourceId.1={}&Tag.1.Key=team&Tag.1.Value=a%26b", host.instance));
    world.definition("job", 0, 128);
    let run = json!({
        "cluster": CLUSTER, "taskDefinition": "job", "count": 2, "group": "service:web",
        "overrides": {"containerOverrides": [{"name": "main", "memory": 4000}]},
    });
    world.ecs("RunTask", run);
    world.pass(60);

    let tasks = watcher.runtime.block_on(watcher.reader.read_host(&host.id)).unwrap().tasks;
    let standalone = tasks.iter().filter(|task| task.service.is_none()).map(|task| task.shape.size);
    assert_eq!((tasks.len(), Vec::from_iter(standalone)), (3, vec![Resources::new(0, 4000)]));
    let until = tasks.iter().map(|task| task.protected_until).filter(|until| *until != Time::ZERO);
    assert_eq!(Vec::from_iter(until), [START + Seconds(900) + Seconds::hours(48)]);
    assert_eq!(watcher.reader.view().instances[&host.instance].machine.as_ref().unwrap().tags["team"], "a&b");
}

#[test]
fn a_spot_warning_shows_before_the_instance_goes() {
    let world = shop(Fleet { is_spot: true, ..Fleet::default() });
    let mut watcher = Watcher::of(&world);
    let warned = |view: View| view.instances.values().filter(|instance| instance.has_warning).count();
    assert_eq!(warned(watcher.whole()), 0);
    world.post("faults", json!({"kind": "spot_interruption", "count": 1})).json();
    world.pass(10);
    assert_eq!(warned(watcher.whole()), 1);
}

#[test]
fn a_partial_reply_leaves_a_doubt_until_a_whole_one_comes() {
    let world = shop(Fleet::default());
    let counts = |view: &View| (view.tasks.len(), view.hosts.len(), view.services.len());
    let actions = ["ListTasks", "DescribeTasks", "ListContainerInstances", "DescribeContainerInstances"];
    for action in actions.into_iter().chain(["ListServices", "DescribeServices"]) {
        let mut watcher = Watcher::of(&world);
        world.spoil(json!({"kind": "partial_read", "actions": [format!("ecs:{action}")]}));
        let view = watcher.try_read().unwrap();
        assert!(!view.is_whole(), "{action} went unnoticed: {:?}", counts(&view));
        world.mend();
        assert_eq!(counts(&watcher.whole()), (4, 2, 1), "after {action}");
    }
}

#[test]
fn a_failed_read_says_why_in_one_line_and_spoils_the_view() {
    let world = shop(Fleet::default());
    let mut watcher = Watcher::of(&world);
    for (fault, action, kind, words) in [
        ("denied", "ecs:ListTasks", ErrorKind::Denied, "lack permission for ecs:ListTasks"),
        ("denied", "ec2:DescribeInstances", ErrorKind::Denied, "lack permission for ec2:DescribeInstances"),
        ("expired_credentials", "autoscaling:*", ErrorKind::BadCredentials, "credentials have expired"),
        ("lost_reply", "ecs:ListServices", ErrorKind::NoAnswer, "did not answer ecs:ListServices"),
    ] {
        let view = watcher.whole();
        world.spoil(json!({"kind": fault, "actions": [action]}));
        let error = watcher.try_read().unwrap_err();
        assert!(error.kind == kind && error.message.contains(words), "{error:?}");
        assert_eq!(watcher.reader.view().doubts, [Doubt::Failed { cause: error.message }]);
        assert!(!watcher.reader.view().is_sound(view.read_at));
        world.mend();
    }
}

#[test]
fn an_unknown_cluster_and_a_closed_port_are_named() {
    let world = World::start("");
    let mut watcher = Watcher::of(&world);
    assert_eq!(watcher.try_read().unwrap_err().message, "the account has no ECS cluster `demo` in us-east-1");
    let url = world.url();
    drop(world);
    let error = watcher.try_read().unwrap_err();
    assert!(error.kind == ErrorKind::Unreachable && error.message.contains(&url["http://".len()..]), "{error:?}");
}

#[test]
fn auto_scaling_gets_two_calls_a_second_and_a_throttled_call_is_repeated_later() {
    let world = World::start("");
    let watcher = Watcher::of(&world);
    let describe = || watcher.runtime.block_on(watcher.aws.auto_scaling.describe_auto_scaling_groups().send()).unwrap();
    let seconds = || Vec::from_iter(world.calls().iter().map(|call| call.t_s));
    (0..6).for_each(|_| drop(describe()));
    assert_eq!(seconds(), [0, 0, 1, 1, 2, 2]);

    world.pass(8);
    let buckets = json!({"ec2_reads": {"burst": 1, "refill_per_s": 1}});
    world.post("conditions", json!({"throttle": true, "buckets": buckets})).json();
    (0..2).for_each(|_| drop(watcher.runtime.block_on(watcher.aws.ec2("DescribeSubnets", json!({}))).unwrap()));
    assert_eq!(seconds()[6..], [10, 10, 11]);
    assert_eq!(watcher.aws.calls()["ec2:DescribeSubnets"].throttled, 1);
}

#[test]
fn a_real_clock_goes_by_the_date_of_replies() {
    let world = World::start("");
    let read = async {
        let aws = Aws::local(&world.url(), &Options::default()).await.unwrap();
        aws.ecs.list_clusters().send().await.unwrap();
        aws.clock.now()
    };
    assert!((START..START + Seconds::MINUTE).contains(&block_on(read)));
}

#[test]
fn parties_to_a_stopped_clock_each_wake_on_time_and_outlive_each_other() {
    let world = World::start("");
    let (url, folder) = (world.url(), world.folder().join("shared"));
    let join = || block_on(Clock::stopped(&url, &folder)).unwrap();
    let sleepers = [(join(), 7, 10), (join(), 10, 9), (join(), 3600, 2)].map(|(clock, period, times)| {
        std::thread::spawn(move || {
            for turn in 1..=times {
                block_on(clock.sleep(Seconds(period)));
                assert_eq!(clock.now(), START + Seconds(period * turn));
            }
        })
    });
    sleepers.into_iter().for_each(|sleeper| sleeper.join().unwrap());
    assert_eq!(world.now(), 7200);
}

#[test]
fn the_documents_make_a_stack_and_hold_no_secret() {
    let world = World::start("");
    world.cluster(Fleet { target_capacity: 90, ..Fleet::default() });
    // `export TOKEN=hunter2`, and `ECS_CLUSTER=demo ECS_RESERVED_MEMORY=256` on a second line.
    let script = "ZXhwb3J0IFRPS0VOPWh1bnRlcjIKRUNTX0NMVVNURVI9ZGVtbyBFQ1NfUkVTRVJWRURfTUVNT1JZPTI1Ngo=";
    let container = json!({
        "name": "main", "image": "example", "cpu": 256, "memory": 512, "command": ["hunter2"],
        "environment": [{"name": "TOKEN", "value": "hunter2"}], "dockerLabels": {"token": "hunter2"},
    });
    world.ecs("RegisterTaskDefinition", json!({"family": "api", "containerDefinitions": [container]}));
    world.ecs(
        "CreateService",
        json!({"cluster": CLUSTER, "serviceName": "api", "taskDefinition": "api", "desiredCount": 3}),
    );
    let mut watcher = Watcher::of(&world);
    let call =
        |service, operation, request| watcher.runtime.block_on(watcher.aws.call(service, operation, request)).unwrap();
    let image = json!({"Name": "/aws/service/ecs/optimized-ami/amazon-linux-2023/arm64/recommended/image_id"});
    let image = call("ssm", "GetParameter", image)["Parameter"]["Value"].take();
    let data = json!({"InstanceType": "m6g.large", "ImageId": image, "UserData": script});
    call("ec2", "CreateLaunchTemplateVersion", json!({"LaunchTemplateName": "hosts", "LaunchTemplateData": data}));
    let latest = json!({"LaunchTemplateName": "hosts", "Version": "$Latest"});
    call("autoscaling", "UpdateAutoScalingGroup", json!({"AutoScalingGroupName": GROUP, "LaunchTemplate": latest}));
    let target = json!({
        "ServiceNamespace": "ecs", "ResourceId": "service/demo/api", "ScalableDimension": "ecs:service:DesiredCount",
        "MinCapacity": 1, "MaxCapacity": 9,
    });
    call("application-autoscaling", "RegisterScalableTarget", target);

    let view = watcher.whole();
    let documents = watcher.runtime.block_on(stack::documents(&watcher.aws, &view)).unwrap();
    let text = format!("{documents:?} {view:?}");
    assert!(!text.contains("hunter2") && !text.contains(&script[..24]), "{text}");
    let stack = documents.stack(&watcher.aws.region).unwrap();
    let template = &stack.launch_templates[0];
    assert_eq!((template.agent.reserved_memory_mib, template.image_architecture), (256, Some(Architecture::Arm64)));
    assert_eq!(template.instance_type, Some("m6g.large".into()));
    assert_eq!(stack.providers[0].auto_scaling_group_provider.as_ref().unwrap().managed_scaling.target_capacity, 90);
    assert_eq!((stack.services[0].desired_count, stack.scalable_targets.len()), (Some(3), 1));
    assert_eq!(stack.groups[0].availability_zones.len(), 2);
    assert_eq!(Vec::from_iter(stack.notes.iter().map(|note| &note.message)), [""; 0]);
}

#[test]
fn a_host_whose_last_task_is_still_stopping_is_never_read_as_empty() {
    let world = World::start("");
    world.cluster(Fleet { min_size: 1, ..Fleet::default() });
    world.pass(600);
    let mut watcher = Watcher::of(&world);
    let host = watcher.whole().hosts.into_keys().next().unwrap();
    let task = world.run_task("job", 256, 512);
    world.pass(60);
    world.ecs("StopTask", json!({"cluster": CLUSTER, "task": task}));
    for action in ["ecs:ListTasks", "ecs:DescribeTasks", "ecs:DescribeContainerInstances"] {
        world.spoil(json!({"kind": "partial_read", "actions": [action]}));
        let reading = watcher.runtime.block_on(watcher.reader.read_host(&host));
        assert!(reading.is_err() && !watcher.reader.view().is_whole(), "{action}: {reading:?}");
        world.mend();
    }
    let tasks = watcher.runtime.block_on(watcher.reader.read_host(&host)).unwrap().tasks;
    assert_eq!(Vec::from_iter(tasks.iter().map(|task| task.phase)), [Phase::Stopping]);
}

#[test]
fn a_command_takes_a_profile_and_says_in_one_line_what_its_configuration_lacks() {
    let world = World::start("");
    let without = |arguments: &str, variables: &[&str]| {
        let mut command = world.command(&format!("run --once --cluster {CLUSTER} {arguments}"));
        for variable in variables {
            command.env_remove(variable);
        }
        Outcome::of(command.env("AWS_CONFIG_FILE", world.folder().join("config")))
    };
    let all = ["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_DEFAULT_REGION"];
    world.write("config", "[profile work]\nregion=us-east-1\naws_access_key_id=a\naws_secret_access_key=b\n");
    for (outcome, words) in [
        (without("", &all[..2]), "found no AWS credentials"),
        (without("--profile wrok", &all), "wrok"),
        (without("--profile work", &all[2..]), "the account has no ECS cluster `demo` in us-east-1"),
    ] {
        outcome.fails(2, &[words]);
        assert_eq!(outcome.stderr.trim_end().lines().count(), 1, "{}", outcome.stderr);
    }
    let keys =
        Vec::from_iter(world.get("calls")["calls"].as_array().unwrap().iter().map(|it| it["access_key"].clone()));
    assert_eq!(keys, ["a"], "the profile beats the keys in the environment");
    without("", &all[2..])
        .fails(2, &["no AWS region is set, so this is us-east-1", "no ECS cluster `demo` in us-east-1"]);
}
