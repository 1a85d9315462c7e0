use std::process::Command;

use crate::plimsoll;

/// Those that `--help` lists.
fn commands() -> Vec<String> {
    let help = plimsoll("--help", &[]).stdout;
    let listed = help.lines().skip_while(|line| *line != "Commands:").skip(1).take_while(|line| !line.is_empty());
    let names = listed.filter(|line| !line.starts_with("   ")).filter_map(|line| line.split_whitespace().next());
    let commands = Vec::from_iter(names.filter(|name| *name != "help").map(String::from));
    assert!(commands.iter().any(|name| name == "instances"), "{help}");
    commands
}

#[test]
fn the_help_of_every_command_has_examples_that_fit_their_lines() {
    for command in commands() {
        let help = plimsoll(&format!("{command} --help"), &[]).stdout;
        let examples = help.lines().skip_while(|line| !line.starts_with("Example")).skip(1);
        let examples = Vec::from_iter(examples.take_while(|line| !line.is_empty()));
        assert!(examples.iter().any(|line| line.starts_with(&format!("  plimsoll {command}"))), "{help}");
        assert!(examples.iter().all(|line| line.starts_with("  plimsoll ")), "{help}");
    }
}

#[test]
fn every_command_takes_format_json() {
    for command in commands() {
        let refusal = plimsoll(&format!("{command} --format xml"), &[]);
        refusal.fails(2, &["invalid value 'xml'", "json"]);
    }
}

#[test]
fn unusable_arguments_exit_2() {
    plimsoll("", &[]).fails(2, &["Usage"]);
    plimsoll("instances --format xml", &[]).fails(2, &["text, json"]);
    plimsoll("instances --region eu-wset-1", &[]).fails(2, &["did you mean `eu-west-1`?"]);
}

#[test]
fn a_reader_that_has_gone_is_no_error() {
    let shop = plimsoll_testkit::root().join("examples/shop");
    for arguments in [
        "--help",
        "instances --types m*",
        "simulate cluster.yaml",
        "simulate cluster.yaml --format json",
        "simulate cluster.yaml --format markdown",
        "tune scenario.yaml --runs 2",
        "check cluster.yaml",
        "check --list-rules",
        "pack tasks.csv --types m5.large,m5.xlarge",
        "schema scenario",
        "completions bash",
    ] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let mut command = Command::new(env!("CARGO_BIN_EXE_plimsoll"));
        let output = command.args(arguments.split(' ')).current_dir(&shop).stdout(writer).output().unwrap();
        assert_eq!(
            (output.status.code(), String::from_utf8_lossy(&output.stderr)),
            (Some(0), "".into()),
            "{arguments}"
        );
    }
}
