//! The rules about how resources are tied together, each on small edits of one sound stack.
//!
//! Its service has 6 tasks, of which an m5.large holds 2.

mod boot;
mod deletion;
mod scaling;
mod spot;

use std::fs;

use plimsoll_check::{Finding, Severity};
use plimsoll_input::Overrides;
use plimsoll_sim::{Policy, Run};

use crate::support::{Checked, cloudformation, terraform};

/// Text of the sound stack, and what takes its place. Empty text stands for the end.
type Edit<'a> = (&'a str, &'a str);

const PROTECTION: Edit = ("Protection: DISABLED", "Protection: ENABLED");
const GROUP_FLAG: Edit = ("FromScaleIn: false", "FromScaleIn: true");
const UNSCALED: Edit = ("Status: ENABLED", "Status: DISABLED");
const STRATEGY: &str = "CapacityProviderStrategy: [{CapacityProvider: !Ref Provider, Weight: 1}]";
const GROUP_TYPE: &str = "Type: AWS::AutoScaling::AutoScalingGroup";
/// A line of the group in Terraform, after which others can go.
const HCL_GROUP: &str = "max_size              = 10";
const HCL_STRATEGY: &str = "capacity_provider_strategy {
    capacity_provider = aws_ecs_capacity_provider.hosts.name
    weight            = 2
  }";

#[track_caller]
fn edited(sound: &str, edits: &[Edit]) -> String {
    edits.iter().fold(sound.to_owned(), |text, (old, new)| {
        if old.is_empty() {
            return format!("{text}{new}\n");
        }
        assert_eq!(text.matches(old).count(), 1, "{old}");
        text.replace(old, new)
    })
}

fn template(edits: &[Edit]) -> Checked {
    cloudformation(&edited(include_str!("sound.yaml"), edits))
}

fn module(edits: &[Edit]) -> Checked {
    terraform(&edited(include_str!("sound.tf"), edits))
}

/// The sound module with more lines in its group.
fn module_with(lines: &str) -> Checked {
    module(&[(HCL_GROUP, &format!("{HCL_GROUP}\n{lines}"))])
}

fn simulated(edits: &[Edit], scenario: &str) -> Run {
    let folder = tempfile::tempdir().expect("a folder");
    let path = folder.path().join("scenario.yaml");
    fs::write(folder.path().join("stack.yaml"), edited(include_str!("sound.yaml"), edits)).expect("a file");
    fs::write(&path, format!("stack: stack.yaml\nduration: 1h\n{scenario}")).expect("a file");
    let scenario = plimsoll_input::load(&[path], &Overrides::default()).unwrap_or_else(|errors| panic!("{errors}"));
    plimsoll_sim::simulate(&scenario, Policy::Ecs, &mut ()).unwrap_or_else(|errors| panic!("{errors}"))
}

fn running_at_end(edits: &[Edit], scenario: &str) -> u32 {
    simulated(edits, scenario).services[0].running_at_end
}

#[track_caller]
fn advises(finding: &Finding, severity: Severity, change: &str) {
    assert!(finding.severity == severity && finding.help.contains(change), "{finding:#?}");
}

#[test]
fn the_sound_stack_runs_its_tasks_and_has_no_finding() {
    assert_eq!(running_at_end(&[], ""), 6);
    assert_eq!(template(&[]).findings, []);
}

#[test]
fn in_terraform_the_sound_stack_has_no_finding() {
    assert_eq!(module(&[]).findings, []);
}
