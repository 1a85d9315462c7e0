//! The controller in trouble. `PLIMSOLL_FAULT_SEEDS=N` gives each kind of trouble N seeds instead of one.

use std::collections::BTreeSet;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use plimsoll_cloud::Luck;
use serde_json::{Value, json};

use crate::harness::{CLUSTER, Call, Fleet, Process, World, signal, texts};

const FLEET: Fleet =
    Fleet { types: &["m5.large", "m5.xlarge"], is_spot: false, min_size: 0, max_size: 20, target_capacity: 100 };
/// The timer's three minutes, and a little.
const TIMER: u64 = 185;

/// A cluster with a service and a standalone task, and what must be true of it in the end.
struct Story {
    world: World,
    controllers: Vec<Process>,
    mode: &'static str,
    luck: Luck,
    settings: Vec<String>,
    /// Standalone and protected tasks.
    untouchable: Vec<String>,
    began: u64,
    /// From here on, an instance may rightly be bought for a move that is then given up.
    shrank: Option<u64>,
}

impl Story {
    /// Managed scaling has left two m5.large, each half full.
    fn open(arguments: &str, fleet: Fleet, mode: &'static str, seed: u64) -> Option<Self> {
        let world = World::with_table(&format!("--seed {seed} {arguments}"))?;
        world.cluster(fleet);
        world.service("web", 1024, 1024, 1);
        let untouchable = vec![world.run_task("report", 1024, 1024)];
        world.pass(240);
        let (settings, began, luck) = (world.group_settings(), world.now(), Luck::new(seed));
        Some(Self { world, controllers: Vec::new(), mode, luck, settings, untouchable, began, shrank: None })
    }

    fn start_controller(&mut self) {
        let arguments = format!("{} --minimum-age 1m", self.world.controller(self.mode));
        self.controllers.push(self.world.spawn(&arguments));
    }

    fn draw(&mut self, least: u64, most: u64) -> u64 {
        self.luck = self.luck.nth(1);
        self.luck.stream().within(least..=most)
    }

    /// Leaves the service its newest task, protected, on an instance that would otherwise be worth emptying.
    fn shrink(&mut self) {
        let tasks = self.world.tasks();
        let newest = tasks.iter().rfind(|task| task["group"] == "service:web" && task["lastStatus"] == "RUNNING");
        let newest = newest.unwrap()["taskArn"].as_str().unwrap();
        self.world.protect(newest);
        self.untouchable.push(newest.to_owned());
        self.world.scale("web", 1);
        self.shrank = Some(self.world.now());
    }

    fn log(&self) -> String {
        self.controllers.iter().map(|controller| controller.stdout() + &controller.stderr()).collect()
    }

    fn events(&self, kind: &str) -> Vec<Value> {
        let is_wanted = |event: &Value| event["kind"] == kind && event["t_s"].as_u64() >= Some(self.began);
        self.world.events().into_iter().filter(is_wanted).collect()
    }

    /// A second purchase for the same tasks finds them gone, and stays empty. Managed scaling's are its own affair.
    fn check_purchases(&self) {
        let t_s = |event: &Value| event["t_s"].as_u64().unwrap();
        let changes = self.events("desired_capacity_changed");
        let by_aws = changes.iter().find(|event| event["reason"].to_string().contains("managed_scaling")).map(t_s);
        // Time enough to register.
        let until = by_aws.into_iter().chain(self.shrank).fold(self.world.now() - 90, u64::min);
        let used = BTreeSet::from_iter(self.events("task_placed").iter().map(|event| event["instance"].to_string()));
        for launch in self.events("instance_launched").iter().filter(|launch| t_s(launch) < until) {
            assert!(used.contains(&launch["instance"].to_string()), "bought in vain: {launch}\n{}", self.log());
        }
    }

    fn check_tasks(&self) {
        let request = json!({"cluster": CLUSTER, "tasks": self.untouchable});
        let tasks = self.world.ecs("DescribeTasks", request)["tasks"].take();
        for index in 0..self.untouchable.len() {
            assert_eq!(tasks[index]["desiredStatus"], "RUNNING", "{}\n{}", tasks[index], self.log());
        }
        assert!(!self.world.writes().contains(&"ecs:StopTask".to_owned()));
    }

    /// Ends every controller, after which the group must be as its owner last left it.
    fn close(mut self) {
        self.check_purchases();
        let log = self.log();
        for mut controller in std::mem::take(&mut self.controllers) {
            assert!(!controller.has_ended(), "{log}");
            self.world.stop(controller).text();
        }
        self.check_tasks();
        assert_eq!(self.world.group_settings(), self.settings, "{log}");
        let is_leaving = |host: &Value| {
            let form = format!("InstanceIds.member.1={}", host["ec2InstanceId"].as_str().unwrap());
            texts(&self.world.auto_scaling("DescribeAutoScalingInstances", &form), "LifecycleState") != ["InService"]
        };
        let stranded = self.world.hosts().into_iter().find(|host| host["status"] == "DRAINING" && !is_leaving(host));
        assert_eq!(stranded, None, "{log}");
    }

    /// Takes the controller's next calls away from it for a while.
    fn spoil(&mut self, mut fault: Value, least: u64, most: u64) {
        fault["after"] = self.draw(0, 12).into();
        let length = self.draw(least, most);
        self.world.spoil(fault);
        self.world.pass(length);
        assert_ne!(self.world.get("call-faults")["faults"][0]["struck"], 0);
        self.world.mend();
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Act {
    Growing,
    Shrinking,
}

/// The service grows and then shrinks, and `trouble` follows at once each time.
fn grow_and_shrink(mode: &'static str, trouble: impl Fn(&mut Story, Act)) {
    let seeds = std::env::var("PLIMSOLL_FAULT_SEEDS").map_or(1, |seeds| seeds.parse().unwrap());
    // Each test has its own luck.
    let first = Luck::new(0).of(std::thread::current().name().unwrap_or_default()).rank() % 1_000_000;
    for seed in first..first + seeds {
        println!("seed {seed}");
        let Some(mut story) = Story::open("", FLEET, mode, seed) else { return };
        story.start_controller();
        let (pause, count) = (story.draw(1, 20), story.draw(7, 12));
        story.world.pass(pause);
        story.world.scale("web", count as u32);
        trouble(&mut story, Act::Growing);
        // Managed scaling, if it has the group back, takes a step every five minutes.
        let has_grown = (0..50).any(|_| {
            story.world.pass(30);
            story.world.running("web") == count
        });
        assert!(has_grown, "{}", story.log());
        // A duplicate would register within this time.
        story.world.pass(90);
        let size = story.world.hosts().len();
        story.shrink();
        trouble(&mut story, Act::Shrinking);
        let has_shrunk = (0..50).any(|_| {
            story.world.pass(30);
            story.world.hosts().len() < size
        });
        assert!(has_shrunk && story.world.running("web") == 1, "{}", story.log());
        // Long enough to move the protected task, were its protection overlooked.
        story.world.pass(240);
        story.close();
    }
}

#[test]
fn throttling_only_delays_it() {
    grow_and_shrink("own", |story, _| {
        let tight = json!({"burst": story.draw(1, 3), "refill_per_s": 1});
        let buckets = json!({"autoscaling": tight, "ecs_task_reads": tight, "ecs_task_writes": tight});
        story.world.post("conditions", json!({"throttle": true, "buckets": buckets})).json();
        story.world.pass(120);
        story.world.post("conditions", json!({"throttle": false})).json();
        assert!(story.world.calls().iter().any(|call| call.outcome.starts_with("Throttling")));
    });
}

#[test]
fn stale_reads_buy_nothing_twice_and_do_not_remove_an_instance_from_under_a_new_task() {
    grow_and_shrink("own", |story, act| {
        let lag = story.draw(5, 40);
        story.world.post("conditions", json!({"read_lag_s": lag})).json();
        // Tasks keep arriving on instances that look idle.
        for _ in 0..if act == Act::Growing { 0 } else { 4 } {
            let pause = story.draw(10, 40);
            story.world.pass(pause);
            story.untouchable.push(story.world.run_task("late", 128, 128));
        }
        story.world.pass(180);
        story.world.post("conditions", json!({"read_lag_s": 0})).json();
        story.check_tasks();
        if act == Act::Shrinking {
            for task in story.untouchable.split_off(2) {
                story.world.post("end-task", json!({"task": task})).json();
            }
        }
    });
}

#[test]
fn stale_reads_of_the_group_lose_neither_its_types_nor_an_instance() {
    grow_and_shrink("own", |story, _| {
        story.spoil(json!({"kind": "stale_read", "actions": ["autoscaling:*"]}), 90, 150)
    });
}

#[test]
fn partial_reads_remove_nothing_that_is_in_use() {
    let reads = ["ecs:ListTasks", "ecs:DescribeTasks", "ecs:ListContainerInstances", "ecs:DescribeContainerInstances"];
    let others = ["ecs:GetTaskProtection", "ecs:ListServices", "ecs:DescribeServices", "ec2:DescribeInstances"];
    grow_and_shrink("own", |story, _| {
        let first = story.draw(0, 7) as usize;
        for action in reads.iter().chain(&others).cycle().skip(first).take(8) {
            story.world.spoil(json!({"kind": "partial_read", "actions": [action]}));
            story.world.pass(25);
            story.world.mend();
        }
        story.spoil(json!({"kind": "partial_read", "actions": ["ecs:*", "ec2:*", "autoscaling:*"]}), 30, 60);
    });
}

#[test]
fn a_launch_or_a_removal_whose_reply_is_lost_happens_once() {
    grow_and_shrink("own", |story, act| {
        let action = if act == Act::Growing { "LaunchInstances" } else { "TerminateInstanceInAutoScalingGroup" };
        // The SDK makes three attempts.
        let times = story.draw(3, 7);
        story.world.spoil(json!({"kind": "lost_reply", "actions": [format!("autoscaling:{action}")], "times": times}));
        let has_struck = (0..60).any(|_| {
            story.world.pass(15);
            story.world.get("call-faults")["faults"][0]["struck"] != 0
        });
        assert!(has_struck, "{}", story.log());
        story.world.pass(30);
        story.world.mend();
    });
}

#[test]
fn a_shortage_of_capacity_leaves_no_order_open() {
    grow_and_shrink("own", |story, _| {
        let lasts = story.draw(30, 150);
        story.world.post("faults", json!({"kind": "no_capacity", "lasts": lasts})).json();
        story.world.pass(lasts);
        assert!(story.log().contains("InsufficientInstanceCapacity"), "{}", story.log());
    });
}

#[test]
fn a_spot_warning_is_met_with_one_replacement() {
    let Some(mut story) = Story::open("", Fleet { is_spot: true, ..FLEET }, "own", 1) else { return };
    story.start_controller();
    story.world.scale("web", 7);
    story.world.pass(150);
    // EC2 takes a standalone task with its instance, whatever a controller does.
    story.world.post("end-task", json!({"task": story.untouchable.pop()})).json();
    story.world.scale("web", 8);
    story.world.pass(30);
    story.world.post("faults", json!({"kind": "spot_interruption", "count": 1})).json();
    story.world.pass(120);
    story.untouchable.push(story.world.run_task("late", 128, 128));
    story.world.pass(240);
    assert_eq!((story.events("spot_notice").len(), story.world.running("web")), (1, 8), "{}", story.log());
    story.close();
}

#[test]
fn credentials_that_expire_for_a_while_only_delay_it() {
    for mode in ["own", "assist"] {
        grow_and_shrink(mode, |story, _| story.spoil(json!({"kind": "expired_credentials"}), 40, 120));
    }
}

#[test]
fn credentials_that_stay_expired_leave_the_group_to_the_timer() {
    grow_and_shrink("own", |story, act| {
        if act == Act::Growing {
            story.spoil(json!({"kind": "expired_credentials"}), TIMER + 30, TIMER + 90);
            assert_eq!(story.world.group_settings(), story.settings);
        }
    });
}

#[test]
fn of_two_controllers_one_acts_even_if_the_first_is_cut_off_and_comes_back() {
    grow_and_shrink("own", |story, act| {
        if act == Act::Shrinking {
            return;
        }
        let mut rival = story.world.live(&format!("{} --minimum-age 1m", story.world.controller("own")));
        story.controllers.push(story.world.spawn_command(rival.env("AWS_ACCESS_KEY_ID", "rival")));
        // The first copy is cut off in the middle of its work, for longer than its lease.
        story.spoil(json!({"kind": "expired_credentials"}), 90, 120);
        assert!(story.controllers[1].stdout().contains("inherited"), "{}", story.log());
    });
}

#[test]
fn edits_made_meanwhile_are_kept() {
    grow_and_shrink("own", |story, act| {
        let pause = story.draw(0, 20);
        story.world.pass(pause);
        let (max, types) =
            if act == Act::Growing { (15, &["m5.large", "c5.xlarge"]) } else { (12, &["m6i.large", "m5.large"]) };
        let source = Fleet { types, ..FLEET }.source();
        story.world.on_group("UpdateAutoScalingGroup", &format!("MaxSize={max}&{source}"));
        let suspended = story.settings.pop().unwrap();
        story.settings = story.world.group_settings();
        *story.settings.last_mut().unwrap() = suspended;
    });
}

/// Starts a controller that in four minutes takes over, buys, removes what it bought, and hands back.
fn begin_short_life(story: &mut Story) -> Process {
    story.world.scale("web", 7);
    story.world.spawn(&format!("{} --minimum-age 0s --wait-price 0 --stop-after 4m", story.world.controller("own")))
}

fn live_out(story: &mut Story, controller: &mut Process) {
    while !controller.has_ended() {
        assert!(story.world.now() < story.began + 400, "{}", controller.stdout());
        if story.world.now() == story.began + 120 {
            story.world.scale("web", 1);
            story.shrank = Some(story.world.now());
        }
        story.world.pass(5);
    }
}

/// The positions of all writes, but for those of cycles that only renew the lease and push the timer on.
fn writes_that_matter() -> Option<Vec<usize>> {
    let mut story = Story::open("", FLEET, "own", 1)?;
    let mut controller = begin_short_life(&mut story);
    live_out(&mut story, &mut controller);
    let writes = Vec::from_iter(story.world.calls().into_iter().filter(Call::is_write));
    for action in ["Suspend", "LaunchInstances", "UpdateContainerInstancesState", "TerminateInstance", "Resume"] {
        let was_made = writes.iter().any(|call| call.action.contains(action) && call.outcome == "ok");
        assert!(was_made, "no {action} in {}", controller.stdout());
    }
    let is_routine = |call: &&Call| ["dynamodb:UpdateItem", "scheduler:UpdateSchedule"].contains(&call.action.as_str());
    let busy = BTreeSet::from_iter(writes.iter().filter(|call| !is_routine(call)).map(|call| call.t_s));
    Some((0..writes.len()).filter(|&index| busy.contains(&writes[index].t_s)).collect())
}

/// Kills the controller as it sends its write of this position, which is never carried out.
fn killed_at(position: usize) -> Story {
    println!("killed at write {position}");
    let mut story = Story::open("", FLEET, "own", 1).unwrap();
    story.world.spoil(json!({"kind": "held", "writes": true, "after": position, "times": 1}));
    let mut controller = begin_short_life(&mut story);
    let (client, id) = (*story.world, controller.id());
    // The clock stands still while the controller waits for its reply, and so does this thread.
    std::thread::scope(|scope| {
        let (_alive, ended) = mpsc::channel::<()>();
        let is_held = move || client.get("call-faults")["faults"][0]["struck"] == 1;
        scope.spawn(move || {
            while ended.recv_timeout(Duration::from_millis(100)) == Err(RecvTimeoutError::Timeout) {
                if is_held() {
                    return signal(id, "KILL");
                }
            }
        });
        live_out(&mut story, &mut controller);
        assert!(is_held(), "{}", controller.stdout());
    });
    story
}

fn survives_a_kill_at_each(positions: &[usize]) {
    for &position in positions {
        let story = killed_at(position);
        story.world.pass(TIMER);
        assert_eq!(story.world.group_settings(), story.settings, "the timer did not give the group back");
        story.check_tasks();

        let mut story = killed_at(position);
        story.start_controller();
        story.world.pass(if story.shrank.is_some() { 90 } else { 165 });
        assert!(["inherited", "took_over"].iter().any(|kind| story.log().contains(kind)), "{}", story.log());
        assert_eq!(story.world.suspended().len(), 2, "{}", story.log());
        assert_eq!(story.world.running("web"), if story.shrank.is_some() { 1 } else { 7 }, "{}", story.log());
        story.close();
        println!("survived a kill at write {position}");
    }
}

#[test]
fn after_a_kill_between_any_two_writes_the_timer_gives_the_group_back_or_a_successor_goes_on() {
    let positions = writes_that_matter().unwrap_or_default();
    std::thread::scope(|scope| {
        // A story mostly waits for its server.
        for share in positions.chunks(positions.len().div_ceil(3).max(1)) {
            scope.spawn(|| survives_a_kill_at_each(share));
        }
    });
}

/// With no help from the test, the group goes back to managed scaling, and the log says why.
fn hands_back(story: &mut Story, assumption: &str) {
    let is_back = (0..30).any(|_| {
        story.world.pass(30);
        story.world.group_settings() == story.settings
    });
    let log = story.log();
    assert!(is_back && log.contains("took_over") && log.contains(&format!("assumption {assumption}")), "{log}");
    story.world.pass(120);
    assert_eq!(story.world.group_settings(), story.settings, "{}", story.log());
    story.check_tasks();
}

#[test]
fn with_a1_false_it_hands_back_and_the_tasks_run() {
    let Some(mut story) = Story::open("--falsify a1", FLEET, "own", 1) else { return };
    story.start_controller();
    story.world.scale("web", 5);
    hands_back(&mut story, "A1");
    assert_eq!(story.world.running("web"), 5);
}

#[test]
fn with_a2_false_it_hands_back() {
    let Some(mut story) = Story::open("--falsify a2", FLEET, "own", 1) else { return };
    story.start_controller();
    story.world.service("large", 3072, 1024, 1);
    hands_back(&mut story, "A2");
}

#[test]
fn with_a3_false_it_hands_back_and_the_tasks_run() {
    let Some(mut story) = Story::open("--falsify a3", FLEET, "own", 1) else { return };
    // Past the lock that managed scaling's launches set.
    story.world.pass(300);
    story.start_controller();
    story.world.scale("web", 7);
    hands_back(&mut story, "A3");
    assert_eq!(story.world.running("web"), 7);
}

#[test]
fn a_stale_read_does_not_hide_that_a_busy_group_is_still_narrowed() {
    let Some(mut story) = Story::open("--falsify a3", FLEET, "own", 1) else { return };
    story.world.pass(300);
    story.start_controller();
    story.world.pass(5);
    story.world.spoil(json!({"kind": "stale_read", "actions": ["autoscaling:*"], "lasts": 25}));
    story.world.scale("web", 7);
    hands_back(&mut story, "A3");
}
