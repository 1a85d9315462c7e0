use std::process::{Command, Stdio};

use crate::plimsoll;

#[test]
fn the_help_of_every_command_has_an_example() {
    let help = plimsoll("--help", &[]).stdout;
    let listed = help.lines().skip_while(|line| *line != "Commands:").skip(1);
    let commands: Vec<_> =
        listed.map_while(|line| line.split_whitespace().next()).filter(|name| *name != "help").collect();
    assert!(commands.contains(&"instances"), "{help}");
    for command in commands {
        assert!(plimsoll(&format!("{command} --help"), &[]).stdout.contains(&format!("\n  plimsoll {command} ")));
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
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let mut command = Command::new(env!("CARGO_BIN_EXE_plimsoll"));
    let output = command.args(["instances", "--types", "m*"]).stdout(writer).stderr(Stdio::piped()).output().unwrap();
    assert_eq!((output.status.code(), output.stderr.len()), (Some(0), 0));
}
