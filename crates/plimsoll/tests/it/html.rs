//! The file that `--html` writes. tests/clients/test_report.py opens it in a browser.

use std::fs;
use std::path::Path;

use assert_cmd::cargo::cargo_bin_cmd;

use crate::Outcome;

const STACK: &str = include_str!("../../../../examples/stacks/cluster.yaml");

fn folder() -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("stack.yaml"), STACK).unwrap();
    folder
}

fn run(folder: &Path, arguments: &str) -> Outcome {
    Outcome::of(cargo_bin_cmd!("plimsoll").args(arguments.split_whitespace()).current_dir(folder).env("NO_COLOR", "1"))
}

#[test]
fn the_same_input_gives_the_same_page_and_the_same_output_as_without_one() {
    let (one, other, arguments) = (folder(), folder(), "simulate stack.yaml --duration 1h");
    let [first, second] = [&one, &other].map(|folder| {
        let outcome = run(folder.path(), &format!("{arguments} --html page.html"));
        (outcome.stdout, fs::read_to_string(folder.path().join("page.html")).unwrap())
    });
    assert!(first == second);
    assert_eq!(first.0, run(one.path(), arguments).stdout);
}

#[test]
fn a_page_replaces_no_input_and_no_other_output_and_a_failed_run_leaves_the_old_one() {
    let folder = folder();
    fs::write(folder.path().join("page.html"), "old").unwrap();
    for (arguments, phrase) in [
        ("simulate stack.yaml --html ./stack.yaml", "is an input of this run"),
        ("tune stack.yaml --html ./stack.yaml", "is an input of this run"),
        ("simulate stack.yaml --html nowhere/page.html", "no such folder"),
        ("simulate stack.yaml --html both --events ./both", "is named for two outputs"),
        ("simulate stack.yaml --html page.html --types nothing.large", "nothing.large"),
    ] {
        run(folder.path(), arguments).fails(2, &[phrase]);
    }
    let read = |name| fs::read_to_string(folder.path().join(name)).unwrap();
    assert_eq!([read("stack.yaml"), read("page.html")], [STACK, "old"]);
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 2);
}

#[test]
fn the_headline_is_the_cheapest_run_that_passes_the_gates() {
    let folder = folder();
    let workload = "stack: [stack.yaml]\nduration: 2h\nworkload:\n  - {service: web, task: {cpu: 512, memory: 512}, desired: {0s: 0, 30m: 1}}";
    fs::write(folder.path().join("scenario.yaml"), workload).unwrap();
    let headline = |gate: &str| {
        run(folder.path(), &format!("simulate scenario.yaml --vary hosts.min-size=2,1,0 --html page.html {gate}"));
        let page = fs::read_to_string(folder.path().join("page.html")).unwrap();
        page.lines().find(|line| line.starts_with("<h1>")).unwrap().to_owned()
    };
    // An empty group is the cheapest, and makes the task wait for a boot.
    assert!(headline("").contains("hosts.min-size=0 would bill"));
    assert!(headline("--max-wait 45s").contains("hosts.min-size=1 would bill"));
}
