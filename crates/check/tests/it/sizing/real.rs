//! Stacks that people deploy.

use std::fs;
use std::sync::Arc;

use plimsoll_catalog::Catalog;
use plimsoll_check::Severity::{Note, Warning};
use plimsoll_input::{Parameters, load_stack};

use super::{assert_saves, simulate_file};
use crate::support::checked;

const RULES: [&str; 11] = [
    "architecture-mismatch",
    COLD_START,
    "drain-cannot-finish",
    INTERFACES,
    "max-size-too-small",
    "memory-strands-a-slot",
    "spread-defeats-scale-in",
    TARGET,
    "task-exceeds-smallest-type",
    "task-fits-no-instance",
    "weights-with-managed-scaling",
];
const COLD_START: &str = "cold-start-launches-two";
const INTERFACES: &str = "interfaces-limit-density";
const TARGET: &str = "target-keeps-idle-instances";

#[test]
fn stacks_that_work_raise_no_false_alarm() {
    let Some(inputs) = plimsoll_testkit::shared("inputs") else { return };
    let expected = [
        ("cdk/asg-provider.template.json", Some((TARGET, Note))),
        ("cdk/managed-instances.template.json", None),
        // Its m5.xlarge has CPU for four tasks and interfaces for three; its c5.xlarge has memory for three.
        ("cdk/mixed-spot.template.json", Some((INTERFACES, Note))),
        ("cloudformation/factorio-spot.yml", None),
        ("cloudformation/managed-instances-gpu-inference.yaml", None),
        ("cloudformation/mineru-gpu-services.yaml", None),
        ("cloudformation/patterns-capacity-provider-scaling.yml", Some((COLD_START, Note))),
        ("cloudformation/sjakthol-ecs-cluster.yaml", None),
        ("cloudformation/trainium-ecs.json", None),
        // Six tasks of a quarter of an m5.large go two to an instance.
        ("terraform/main.tf", Some((INTERFACES, Warning))),
        ("terraform/plan.json", Some((INTERFACES, Warning))),
        ("terraform/state.json", Some((INTERFACES, Warning))),
    ];
    for (file, expected) in expected {
        let stack = load_stack(&[inputs.join(file)], &Parameters::new(), None).expect(file);
        let catalog = Arc::new(Catalog::for_region(&stack.region).expect("its region"));
        let findings = plimsoll_check::check(&stack, &catalog).into_iter().filter(|it| RULES.contains(&it.rule));
        assert_eq!(Vec::from_iter(findings.map(|it| (it.rule, it.severity))), Vec::from_iter(expected), "{file}");
    }
}

#[test]
fn the_costs_found_in_real_stacks_are_those_that_are_simulated() {
    let Some(inputs) = plimsoll_testkit::shared("inputs") else { return };
    let changes = [
        ("cdk/asg-provider.template.json", TARGET, "\"TargetCapacity\": 90", "\"TargetCapacity\": 100"),
        ("terraform/main.tf", INTERFACES, "\"awsvpc\"", "\"bridge\""),
    ];
    for (file, rule, from, to) in changes {
        let (before, name) = (fs::read_to_string(inputs.join(file)).expect(file), file.replace('/', "-"));
        let checked = checked(&name, &before, &Parameters::new());
        let runs = [&before, &before.replace(from, to)].map(|text| simulate_file(&name, text, "duration: 3h"));
        assert_saves(checked.fires(rule, from), "$70.08", &runs[0], &runs[1]);
    }
}
