use serde_json::{Value, json};

use crate::plimsoll;

const RULE: &str = "reserved-provider-name";
const REFUSED: &str = "Resources:
  Provider:
    Type: AWS::ECS::CapacityProvider
    Properties:
      Name: ecs-hosts
      AutoScalingGroupProvider: {AutoScalingGroupArn: hosts}
";

fn report(format: &str) -> String {
    let outcome = plimsoll(&format!("check --format {format}"), &[("a, 5%.yaml", REFUSED), ("ci.yaml", "jobs: []")]);
    assert_eq!(outcome.status, 1, "{}", outcome.stderr);
    outcome.stdout
}

#[test]
fn every_format_locates_a_finding_and_escapes_its_file() {
    assert!(report("text").contains("5 |       Name: ecs-hosts") && !report("text").contains('\u{1b}'));
    assert!(report("github").starts_with("::error file=a%2C 5%25.yaml,line=5,col=7,title=reserved-provider-name::"));
    let [plain, sarif] = ["json", "sarif"].map(|format| serde_json::from_str::<Value>(&report(format)).unwrap());
    assert_eq!(["rule", "line"].map(|key| plain["findings"][0][key].clone()), [json!(RULE), json!(5)]);
    let location = &sarif["runs"][0]["results"][0]["locations"][0]["physicalLocation"];
    assert_eq!(location["artifactLocation"]["uri"], "a%2C%205%25.yaml");
}

#[test]
fn a_file_can_ignore_a_rule_on_a_line_in_a_resource_or_everywhere() {
    let cases = [
        ("ecs-hosts", "ecs-hosts # plimsoll: ignore RULE -- why", 0),
        ("  Provider:\n", "  # plimsoll: ignore RULE\n  Provider:\n", 0),
        ("hosts}\n", "hosts}\n# plimsoll: ignore-file RULE", 0),
        ("hosts}\n", "hosts}\n    Metadata: {plimsoll: {ignore: [RULE]}}", 0),
        ("hosts}\n", "hosts} # plimsoll: ignore RULE", 1),
        ("ecs-hosts", "ecs-hosts # plimsoll: ignore invalid-value", 1),
    ];
    for (old, new, status) in cases {
        let text = REFUSED.replace(old, &new.replace("RULE", RULE));
        assert_eq!(plimsoll("check a.yaml", &[("a.yaml", &text)]).status, status, "{text}");
    }
}

#[test]
fn flags_choose_rules_and_a_misspelt_one_gets_a_suggestion() {
    let run = |flags: &str| plimsoll(&format!("check a.yaml {flags}"), &[("a.yaml", REFUSED)]);
    assert_eq!([run(&format!("--ignore {RULE}")).status, run("--select invalid-value").status], [0, 0]);
    run("--ignore reserved-provider-nam").fails(2, &["did you mean `reserved-provider-name`?"]);
}

#[test]
fn another_kind_of_file_is_an_error_except_for_a_hook() {
    let status = |flags: &str| plimsoll(&format!("check ci.yaml {flags}"), &[("ci.yaml", "jobs: []")]).status;
    assert_eq!([status(""), status("--stacks-only")], [2, 0]);
}

#[test]
fn no_public_stack_gives_an_error_and_warnings_fail_only_on_request() {
    let Some(inputs) = plimsoll_testkit::shared("inputs") else { return };
    let result = plimsoll(&format!("check {} --format json", inputs.display()), &[]).json();
    assert!(result["stacks"].as_u64().unwrap() >= 20, "{result:#}");
    assert_eq!(plimsoll(&format!("check {} --strict", inputs.display()), &[]).status, 1);
}
