//! `plimsoll trial`

use std::process::Command;

use serde_json::{Value, json};

use crate::harness::{Fleet, Outcome, Process, World, installed, texts};

fn arguments(world: &World, rest: &str) -> String {
    format!("trial --subnet {} {rest}", texts(&world.ec2("DescribeSubnets", ""), "subnetId")[0])
}

fn tried(world: &World) -> Outcome {
    world.run(&arguments(world, "--yes --format json"))
}

fn field(outcome: &Outcome, list: &str, member: &str) -> Value {
    let result: Value = serde_json::from_str(&outcome.stdout).expect(&outcome.stderr);
    result[list].as_array().unwrap().iter().map(|item| item[member].clone()).collect()
}

/// All that the account has of the kinds that a trial makes.
fn inventory(world: &World) -> Vec<String> {
    let ecs = |operation, request| world.ecs(operation, request).to_string();
    let alive = "Filter.1.Name=instance-state-name&Filter.1.Value.1=pending&Filter.1.Value.2=running";
    let providers = world.ecs("DescribeCapacityProviders", json!({}))["capacityProviders"].take();
    let active = providers.as_array().unwrap().iter().filter(|provider| provider["status"] != "INACTIVE");
    vec![
        ecs("ListClusters", json!({})),
        ecs("ListTaskDefinitions", json!({"status": "ACTIVE"})),
        ecs("ListTaskDefinitions", json!({"status": "INACTIVE"})),
        Value::from_iter(active.cloned()).to_string(),
        texts(&world.auto_scaling("DescribeAutoScalingGroups", ""), "AutoScalingGroups").concat(),
        texts(&world.ec2("DescribeLaunchTemplates", ""), "launchTemplateName").concat(),
        texts(&world.ec2("DescribeInstances", alive), "instanceId").concat(),
    ]
}

#[test]
fn a_trial_finds_the_models_times_within_its_stated_cost_and_leaves_the_account_as_it_was() {
    let world = World::start("");
    world.cluster(Fleet::default());
    world.service("web", 2048, 512, 2);
    world.pass(600);
    let before = (inventory(&world), world.tasks());
    let outcome = tried(&world);
    assert_eq!(outcome.json()["left_behind"], json!([]));
    assert_eq!(field(&outcome, "assumptions", "holds"), json!([true, true, true]));
    let measures = json!(["scale_out", "boot", "task_start", "boot", "boot", "scale_in"]);
    assert_eq!(field(&outcome, "timings", "measure"), measures);
    for timing in outcome.json()["timings"].as_array().unwrap() {
        let [measured, least, most] =
            ["measured_s", "model_min_s", "model_max_s"].map(|it| timing[it].as_u64().unwrap());
        // It looks every 5 s.
        assert!((least..=most + 5).contains(&measured), "{timing}");
    }
    assert_eq!((inventory(&world), world.tasks()), before);
    // An hour of two m5.large at $0.096 and an m5.xlarge at $0.192.
    assert!(outcome.stderr.contains("$0.38"), "{}", outcome.stderr);
    let cost: f64 = world.events().iter().filter_map(|event| event["cost_usd"].as_f64()).sum();
    assert!(0.0 < cost && cost < 0.38, "{cost}");
}

#[test]
fn a_trial_reports_exactly_the_assumptions_that_are_false() {
    for falsified in ["a1", "a2", "a3", "a1,a2,a3"] {
        let world = World::start(&format!("--falsify {falsified}"));
        let (before, outcome) = (inventory(&world), tried(&world));
        outcome.fails(1, &[&format!("{} is false", falsified[..2].to_uppercase())]);
        let expected = ["a1", "a2", "a3"].map(|id| !falsified.contains(id));
        assert_eq!(field(&outcome, "assumptions", "holds"), json!(expected), "{}", outcome.stdout);
        assert!(!outcome.stderr.contains("did not finish"), "{}", outcome.stderr);
        assert_eq!(inventory(&world), before);
    }
}

#[test]
fn nothing_is_made_without_a_yes_or_with_unusable_settings() {
    let world = World::start("");
    world.run(&arguments(&world, "")).fails(1, &["123456789012", "$0.38", "no terminal", "--yes"]);
    world.run(&arguments(&world, "--yes --large-type c5.large")).fails(2, &["more vCPUs"]);
    world.run(&arguments(&world, "--yes --small-type m5.lrage")).fails(2, &["m5.lrage"]);
    world.run("trial --yes --subnet subnet-0").fails(1, &["subnet-0"]);
    world.run("trial --clean-up production").fails(2, &["plimsoll-trial-"]);
    assert_eq!(world.writes(), [""; 0]);
}

/// Python gives the trial a terminal, on which `typed` is the answer.
fn answered(world: &World, typed: &str) -> Option<Outcome> {
    let on_a_terminal = "import os, pty, sys; sys.exit(os.waitstatus_to_exitcode(pty.spawn(sys.argv[1:])))";
    let (trial, mut python) = (world.live(&arguments(world, "")), Command::new(installed("python")?));
    python.args(["-c", on_a_terminal]).arg(trial.get_program()).args(trial.get_args());
    python.env_clear().envs(trial.get_envs().filter_map(|(name, value)| Some((name, value?))));
    world.write("typed", typed);
    let keyboard = std::fs::File::open(world.folder().join("typed")).unwrap();
    Some(Process::with_input(&mut python, keyboard.into(), world.folder()).outcome())
}

#[test]
fn on_a_terminal_only_a_yes_goes_ahead() {
    let world = World::start("");
    // The last is Ctrl-D.
    for typed in ["n\n", "\n", "yes please\n", "\u{4}"] {
        let Some(outcome) = answered(&world, typed) else { return };
        assert!(outcome.status == 1 && outcome.stdout.contains("did not say yes"), "{outcome:?}");
        assert!(outcome.stdout.contains("$0.38") && outcome.stdout.contains("Go ahead? [y/N]"), "{outcome:?}");
    }
    assert_eq!(world.writes(), [""; 0]);
    world.spoil(json!({"kind": "denied", "writes": true}));
    answered(&world, " Y\n");
    assert_eq!(world.writes(), ["ec2:CreateLaunchTemplate"]);
}

#[test]
fn a_trial_cleans_up_after_ctrl_c() {
    let world = World::start("");
    let before = inventory(&world);
    let trial = world.spawn(&arguments(&world, "--yes"));
    world.pass(150);
    assert_eq!(texts(&world.auto_scaling("DescribeAutoScalingInstances", ""), "InstanceId").len(), 1);
    trial.signal("INT");
    let outcome = world.finish(trial);
    outcome.fails(1, &["interrupted"]);
    assert!(outcome.stdout.contains("A1  not reached") && outcome.stdout.contains("Nothing is left"), "{outcome:?}");
    assert_eq!(inventory(&world), before);
}

#[test]
fn a_trial_cleans_up_after_a_failure_at_any_stage() {
    for (kind, action) in [
        ("denied", "ecs:CreateCapacityProvider"),
        ("lost_reply", "autoscaling:CreateAutoScalingGroup"),
        ("lost_reply", "ecs:RegisterTaskDefinition"),
        ("denied", "autoscaling:LaunchInstances"),
    ] {
        let world = World::start("");
        let before = inventory(&world);
        world.spoil(json!({"kind": kind, "actions": [action]}));
        let outcome = tried(&world);
        outcome.fails(2, &[action]);
        assert_eq!(inventory(&world), before, "{action}");
    }
    let world = World::start("");
    let before = inventory(&world);
    world.post("faults", json!({"kind": "no_capacity"})).json();
    tried(&world).fails(1, &["could not launch"]);
    assert_eq!(inventory(&world), before);
}

#[test]
fn what_could_not_be_removed_is_named_and_can_be_removed_later() {
    let world = World::start("");
    let before = inventory(&world);
    world.spoil(json!({"kind": "denied", "actions": ["ecs:RunTask", "ec2:DeleteLaunchTemplate"]}));
    let outcome = tried(&world);
    outcome.fails(2, &["left behind", "--clean-up"]);
    assert_eq!(field(&outcome, "left_behind", "resource"), json!(["template"]));
    world.mend();
    let name = texts(&world.ec2("DescribeLaunchTemplates", ""), "launchTemplateName").concat();
    for _ in 0..2 {
        assert!(world.run(&format!("trial --clean-up {name}")).text().contains("Nothing is left"));
        assert_eq!(inventory(&world), before);
    }
}
