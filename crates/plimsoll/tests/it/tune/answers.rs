//! What the command says, and how it ends.

use super::{CLUSTER, GROWING, run, tune};

#[test]
fn the_text_opens_with_the_answer() {
    let outcome =
        run("tune", CLUSTER, GROWING, "--only --vary hosts.instance-type=m5.large,m6a.large --vary hosts.min-size=0,4");
    assert_eq!((outcome.status, outcome.stderr.as_str()), (0, ""));
    insta::assert_snapshot!(outcome.stdout);
}

#[test]
fn where_nothing_meets_the_wait_the_nearest_is_shown_and_the_status_is_1() {
    let outcome = run("tune", CLUSTER, GROWING, "--max-wait 1s --only --vary hosts.min-size=0,6");
    assert_eq!(outcome.status, 1);
    assert!(
        outcome.stdout.starts_with("No setting that was tried meets a wait of 1s. This is the nearest"),
        "{}",
        outcome.stdout
    );
    assert!(outcome.stdout.contains("hosts.min-size = 6"), "{}", outcome.stdout);
}

#[test]
fn a_stack_with_nothing_to_tune_is_told_so() {
    let stack = &CLUSTER[..CLUSTER.find("  Group:").unwrap()];
    let scenario = "\nworkload: [{service: web, task: {cpu: 256, memory: 512, network_mode: awsvpc}, launch_type: FARGATE, desired: {0s: 2}}]";
    let outcome = run("tune", stack, scenario, "");
    assert_eq!(outcome.status, 0, "{}", outcome.stderr);
    assert!(outcome.stdout.starts_with("This stack has no setting that tune can search."), "{}", outcome.stdout);
}

#[test]
fn a_warning_that_the_winner_adds_is_named() {
    let tuning = tune(CLUSTER, GROWING, "--only --vary web.placement=spread:instanceId --max-wait 1h");
    assert_eq!(tuning["added_warnings"][0]["rule"], "spread-defeats-scale-in");
}

/// The signal has to come after the first run, and nothing shows when that is, so it comes later and later.
#[cfg(unix)]
#[test]
fn ctrl_c_prints_the_best_so_far() {
    use std::process::{Command, Stdio};
    use std::time::Duration;

    let scenario = concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/spot-shortage.yaml");
    let interrupt = |after: u32| {
        let mut command = Command::new(env!("CARGO_BIN_EXE_plimsoll"));
        command.args(["tune", scenario, "--runs", "100000", "--threads", "1"]).env("NO_COLOR", "1");
        let child = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        std::thread::sleep(Duration::from_millis(500 << after));
        Command::new("sh").args(["-c", &format!("kill -INT {}", child.id())]).status().unwrap();
        child.wait_with_output().unwrap()
    };
    let output = (0..7).map(interrupt).find(|output| !output.stdout.is_empty()).unwrap();
    let text = String::from_utf8(output.stdout).unwrap();
    assert_eq!(output.status.code(), Some(130));
    assert!(text.starts_with("Interrupted after") && text.contains("Billed") && !text.contains("Confirmed"), "{text}");
}
