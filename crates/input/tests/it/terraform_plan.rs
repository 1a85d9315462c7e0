//! Terraform's plans and state. Expected values are read off the source that each was made from.

use std::fs;
use std::path::{Path, PathBuf};

use plimsoll_input::{find_stacks, load_stack, parse_plan, read_stack};
use plimsoll_model::stack::Stack;
use plimsoll_model::{Architecture, Errors, Level};
use plimsoll_testkit::shared;
use proptest::prelude::*;
use serde_json::{Value, json};

fn modules(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/modules").join(name)
}

fn plan_text() -> String {
    fs::read_to_string(modules("plan.json")).unwrap()
}

fn load(paths: &[PathBuf]) -> Result<Stack, Errors> {
    load_stack(paths, &Default::default(), None)
}

fn read(text: &str) -> Result<Stack, Errors> {
    read_stack(&[parse_plan("plan.json", text)?], &Default::default(), None)
}

/// The fixture's plan, after an edit of each change whose address has `part`.
fn edited(part: &str, edit: impl Fn(&mut Value)) -> Result<Stack, Errors> {
    let mut plan: Value = serde_json::from_str(&plan_text()).unwrap();
    let changes = plan["resource_changes"].as_array_mut().unwrap().iter_mut();
    changes
        .filter(|change| change["address"].as_str().unwrap().contains(part))
        .for_each(|change| edit(&mut change["change"]));
    read(&plan.to_string())
}

fn group_of<'a>(stack: &'a Stack, provider: &str) -> &'a str {
    let group = stack.provider(provider).unwrap().auto_scaling_group_provider.as_ref().unwrap().group();
    &stack.group(group.as_str()).unwrap().id
}

fn guesses(stack: &Stack) -> Vec<&str> {
    stack.notes.iter().filter(|note| note.level <= Level::Assumption).map(|note| &*note.message).collect()
}

#[test]
fn references_lead_from_a_plan_to_the_same_links_as_its_state_has() {
    for name in ["plan.json", "state.json"] {
        let Some(path) = shared(&format!("inputs/terraform/{name}")) else { return };
        let stack = load(&[path]).unwrap();
        assert_eq!(guesses(&stack), [""; 0]);
        assert_eq!(group_of(&stack, "shop-hosts"), "aws_autoscaling_group.hosts");
        let (group, service) = (&stack.groups[0], &stack.services[0]);
        let template = stack.launch_template(group.template_name().unwrap().as_str()).unwrap();
        assert_eq!(
            (template.agent.reserved_memory_mib, template.image_architecture),
            (256, Some(Architecture::X86_64))
        );
        assert_eq!(group.availability_zones, ["us-east-1a".into(), "us-east-1b".into()]);
        assert_eq!((service.cluster.as_str(), &*service.task_definition), ("shop", "shop-web:1"));
        let distribution = &group.mixed_instances_policy.as_ref().unwrap().instances_distribution;
        assert_eq!((distribution.spot_instance_pools, group.default_instance_warmup), (None, None));
    }
}

#[test]
fn links_that_a_plan_leaves_out_are_assumed_aloud() {
    let stack = load(&[modules("plan.json")]).unwrap();
    assert_eq!(stack.region.as_str(), "eu-west-1");
    assert_eq!(group_of(&stack, "spot"), r#"module.autoscaling["spot"].aws_autoscaling_group.this[0]"#);
    assert_eq!(guesses(&stack).iter().filter(|guess| guess.contains("does not tell the group")).count(), 2);
    assert_eq!(stack.groups[0].availability_zones, ["eu-west-1a", "eu-west-1b", "eu-west-1c"].map(Into::into));
    assert_eq!(stack.scalable_targets[0].resource_id, "service/market/api");
    assert_eq!(stack.service_policies[0].resource_id, "service/market/api");
}

#[test]
fn a_link_with_two_candidates_is_asked_for() {
    let plan = plan_text().replace(r#"autoscaling[\"spot\"]"#, r#"autoscaling[\"cheap\"]"#);
    let Errors(errors) = read(&plan).unwrap_err();
    let [error] = &*errors else { panic!("{errors:?}") };
    assert!(error.message.contains(r#"this["spot"]`, out of `module.autoscaling["cheap"]"#), "{error}");
    assert!(error.level == Level::Unusable && error.help.as_ref().unwrap().contains("source"));
}

#[test]
fn a_plan_and_its_source_are_one_stack_without_guesses_and_with_the_lines_of_the_source() {
    let paths = [modules("plan.json"), modules("")];
    let found = find_stacks(&paths, &Default::default(), None).unwrap();
    assert_eq!(found.len(), 1);
    for stack in [&load(&paths).unwrap(), &found[0].stack] {
        assert_eq!((stack.groups.len(), stack.services.len(), guesses(stack)), (2, 2, Vec::new()));
        let origin = &stack.groups[0].origin;
        let protection = &origin.fields["new_instances_protected_from_scale_in"];
        assert!(protection.key == "protect_from_scale_in" && protection.position.file.ends_with("main.tf"));
        assert!(origin.handling.ignored_changes.as_ref().unwrap().contains("desired_capacity"));
    }
}

#[test]
fn the_source_gives_the_script_of_which_terraform_keeps_a_hash() {
    let source = "resource \"aws_launch_configuration\" \"a\" {\nuser_data = \"echo ECS_RESERVED_MEMORY=64\"\n}";
    let resource =
        |kind, values| json!({"address": format!("{kind}.a"), "mode": "managed", "type": kind, "values": values});
    let resources = [
        resource("aws_launch_configuration", json!({"name": "a", "user_data": "0".repeat(40)})),
        resource("aws_ecs_cluster", json!({"name": "a"})),
    ];
    let state = json!({"format_version": "1.0", "terraform_version": "1.5.7", "values": {"root_module": {"resources": resources}}});
    let folder = tempfile::tempdir().unwrap();
    let paths = ["main.tf", "state.json"].map(|name| folder.path().join(name));
    fs::write(&paths[0], source).unwrap();
    fs::write(&paths[1], state.to_string()).unwrap();
    assert_eq!(load(&paths).unwrap().launch_templates[0].agent.reserved_memory_mib, 64);
}

#[test]
fn what_a_plan_destroys_is_left_out_and_what_it_replaces_is_not() {
    let services = |actions: Value| {
        let stack = edited(r#"["worker"].aws_ecs_service"#, |change| change["actions"] = actions.clone());
        stack.unwrap().services.len()
    };
    assert_eq!([json!(["delete"]), json!(["forget"]), json!(["delete", "create"])].map(services), [1, 1, 2]);
}

#[test]
fn no_sensitive_value_is_kept_but_containers_keep_their_sizes() {
    assert!(plan_text().contains("not-for-any-output"));
    let stack = edited(r#"["worker"].aws_ecs_service"#, |change| {
        change["after"]["name"] = json!("not-for-any-output");
        change["after_sensitive"]["name"] = json!(true);
    });
    let stack = stack.unwrap();
    assert!(!format!("{stack:?}").contains("not-for-any-output"));
    assert_eq!(stack.task_definitions[0].shape().size.cpu, 512 + 128);
}

#[test]
fn containers_that_only_an_apply_gives_are_a_stated_guess() {
    let stack = edited(r#"["worker"].aws_ecs_task_definition"#, |change| {
        change["after"].as_object_mut().unwrap().remove("container_definitions");
        change["after_unknown"]["container_definitions"] = json!(true);
    });
    assert!(
        guesses(&stack.unwrap())
            .iter()
            .any(|guess| guess.contains("container_definitions") && guess.contains("memory"))
    );
}

#[test]
fn a_plan_may_be_larger_than_any_template_and_in_utf_16() {
    let other =
        json!({"address": "aws_s3_object.a", "mode": "managed", "type": "aws_s3_object", "pad": "é".repeat(9 << 20)});
    let text = plan_text().replacen(r#""resource_changes":["#, &format!("\"resource_changes\":[{other},"), 1);
    let folder = tempfile::tempdir().unwrap();
    let marked = format!("\u{feff}{}", plan_text());
    let wide = marked.encode_utf16().flat_map(u16::to_le_bytes);
    for (name, bytes) in [("large.json", text.into_bytes()), ("wide.json", wide.collect())] {
        fs::write(folder.path().join(name), bytes).unwrap();
        assert_eq!(load(&[folder.path().join(name)]).unwrap().services.len(), 2);
    }
}

#[test]
fn a_binary_plan_and_a_log_get_the_command_that_makes_json() {
    let folder = tempfile::tempdir().unwrap();
    for bytes in [&b"PK\x03\x04\x14\0\x08\0tfplan\xff"[..], b"{\"@level\":\"info\"}\n{\"@level\":\"info\"}"] {
        fs::write(folder.path().join("tfplan"), bytes).unwrap();
        let Errors(errors) = load(&[folder.path().join("tfplan")]).unwrap_err();
        assert!(errors[0].help.as_ref().unwrap().contains("terraform show -json"), "{errors:?}");
    }
}

#[test]
fn a_position_counts_lines_and_characters() {
    let root = parse_plan("p", "{\"a\": \"é\",\n \"é\": 1, \"b\": [true]}").unwrap();
    assert_eq!(root.get("b").unwrap().items()[0].position.to_string(), "p:2:16");
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 48, rng_seed: prop::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn a_damaged_plan_gives_a_stack_or_an_error(swaps in prop::collection::vec(any::<[prop::sample::Index; 2]>(), 1..40)) {
        // Swapping strings keeps the JSON whole, so that the damage reaches the reader behind the parser.
        let text = plan_text().replace("\\\"", "'");
        let mut parts: Vec<_> = text.split('"').collect();
        for [a, b] in swaps {
            let strings = parts.len() / 2;
            parts.swap(a.index(strings) * 2 + 1, b.index(strings) * 2 + 1);
        }
        if let Err(Errors(errors)) = read(&parts.join("\"").replace('\'', "\\\"")) {
            prop_assert!(!errors.is_empty() && errors.iter().all(|error| error.is_error()));
        }
    }
}
