//! Terraform source. Expected values are Terraform's own, from its console or its documentation.

use std::fs;
use std::path::Path;
use std::sync::LazyLock;

use plimsoll_catalog::Catalog;
use plimsoll_input::document::Node;
use plimsoll_input::{load_stack, terraform_outputs};
use plimsoll_model::stack::Stack;
use plimsoll_model::{Diagnostic, Errors};
use proptest::prelude::*;
use serde_json::{Value, json};

const EXPRESSIONS: &str = include_str!("../fixtures/expressions.txt");

const GROUP: &str = r#"
resource "aws_launch_template" "hosts" { instance_type = "m5.large" }
resource "aws_autoscaling_group" "hosts" {
  min_size           = 0
  max_size           = var.size
  availability_zones = ["us-east-1a"]
  launch_template { id = aws_launch_template.hosts.id }
}
"#;

const SIZE: &str = "variable \"size\" { default = 1 }\n";

fn outputs(text: &str) -> Result<Node, Diagnostic> {
    static CATALOG: LazyLock<Catalog> = LazyLock::new(|| Catalog::for_region(&"us-east-1".into()).unwrap());
    terraform_outputs("nowhere/main.tf", text, &CATALOG)
}

fn value(declarations: &str, expression: &str) -> Node {
    outputs(&format!("{declarations}\noutput \"it\" {{\nvalue = {expression}\n}}")).unwrap().get("it").unwrap().clone()
}

/// Loads `given`, in a folder of `files`.
fn load_with(files: &[(&str, &str)], given: &[&str], parameters: &[(&str, &str)]) -> Result<Stack, Errors> {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    let paths: Vec<_> = given.iter().map(|name| folder.path().join(name)).collect();
    load_stack(&paths, &parameters.iter().map(|&(name, value)| (name.into(), value.into())).collect(), None)
}

fn load(files: &[(&str, &str)]) -> Stack {
    load_with(files, &[""], &[]).unwrap()
}

/// The group's largest size, and the file and line that set it.
fn size(stack: &Stack) -> String {
    let at = stack.groups[0].origin.locate("max_size").unwrap();
    format!("{} {}:{}", stack.groups[0].max_size, Path::new(&*at.file).file_name().unwrap().display(), at.line)
}

fn help<'a>(notes: &'a [Diagnostic], part: &str) -> &'a str {
    let note = notes.iter().find(|note| note.message.contains(part));
    note.and_then(|note| note.help.as_deref()).unwrap_or_else(|| panic!("no help about {part} in {notes:#?}"))
}

#[test]
fn expressions_have_the_values_that_terraform_gives_them() {
    for case in EXPRESSIONS.split("\n\n").skip(1) {
        let (expression, expected) = case.trim().split_once('\n').unwrap();
        assert_eq!(value("", &format!("jsonencode({expression})")).as_str(), Some(expected), "{expression}");
    }
}

#[test]
fn a_variable_is_converted_to_its_type_and_gets_its_defaults() {
    let declaration = r#"variable "v" {
      type    = map(object({ n = number, s = optional(set(string), ["b", "a", "b"]), o = optional(object({ x = optional(bool, true) }), {}) }))
      default = { k = { n = "2", s = null, extra = 1 } }
    }"#;
    assert_eq!(value(declaration, "var.v").to_json(), json!({"k": {"n": 2, "o": {"x": true}, "s": ["a", "b"]}}));
}

#[test]
fn an_unknown_spreads_no_further_than_it_must() {
    for (expression, expected) in [
        (
            "[var.u + 1, var.u.a, can(var.u.a), try(var.u.a, 1), var.u ? 1 : 2, var.u == null]",
            json!(vec![Value::Null; 6]),
        ),
        (
            "[var.u && false, var.u || true, var.u ? 1 : 1, length([var.u]), \"a${var.u}\" != \"\"]",
            json!([false, true, 1, 1, true]),
        ),
        ("{ for k, v in { a = 1, b = var.u, c = null } : k => v if v != null }", json!({"a": 1, "b": null})),
        ("[{ for k, v in { a = 1 } : k => v if var.u }]", json!([null])),
        (r#"jsondecode("{\"cpu\": ${var.u}, \"memory\": 5}")"#, json!({"cpu": null, "memory": 5})),
    ] {
        assert_eq!(value("variable \"u\" {}", expression).to_json(), expected, "{expression}");
    }
}

#[test]
fn the_strongest_source_of_a_variable_gives_its_value_and_position() {
    let files = [
        ("main.tf", GROUP),
        ("variables.tf", SIZE),
        ("terraform.tfvars", "\nsize = 2"),
        ("a.auto.tfvars", "size = 3"),
        ("b.auto.tfvars.json", r#"{"size": 4}"#),
        ("prod.tfvars", "size = 5"),
    ];
    assert_eq!(size(&load(&files[..2])), "1 variables.tf:1");
    assert_eq!(size(&load(&files[..3])), "2 terraform.tfvars:2");
    assert_eq!(size(&load(&files)), "4 b.auto.tfvars.json:1");
    assert_eq!(size(&load_with(&files, &["main.tf", "prod.tfvars"], &[]).unwrap()), "5 prod.tfvars:1");
    assert_eq!(size(&load_with(&files, &["", "prod.tfvars"], &[("size", "6")]).unwrap()), "6 variables.tf:1");
}

#[test]
fn override_files_json_and_opentofu_files_are_read() {
    let json = r#"{"resource": {"aws_autoscaling_group": {"hosts": {"max_size": "${var.size + 1}",
        "lifecycle": {"ignore_changes": ["desired_capacity"]}}}}}"#;
    let stack = load(&[("main.tf", GROUP), ("v.tf", "broken {"), ("v.tofu", SIZE), ("a_override.tf.json", json)]);
    assert_eq!(size(&stack), "2 a_override.tf.json:1");
    assert_eq!(stack.groups[0].origin.handling.ignored_changes, Some(["desired_capacity".to_owned()].into()));
}

#[test]
fn a_downloaded_module_is_read_and_a_missing_one_asks_for_init() {
    let call = "provider \"aws\" { region = \"eu-west-1\" }\nprovider \"aws\" {\nalias = \"us\"\nregion = \"us-east-1\"\n}\n\
        module \"m\" {\nsource = \"a/b/aws\"\nsize = null\nproviders = { aws = aws.us }\n}";
    let module = format!("{GROUP}variable \"size\" {{\ndefault = 7\nnullable = false\n}}");
    let manifest = r#"{"Modules": [{"Key": "m", "Dir": ".terraform/modules/m"}]}"#;
    let files =
        [("main.tf", call), (".terraform/modules/modules.json", manifest), (".terraform/modules/m/m.tf", &module)];
    let stack = load(&files);
    assert_eq!((&*size(&stack), stack.region.as_str()), ("7 main.tf:6", "us-east-1"));
    assert!(help(&load_with(&files[..1], &[""], &[]).unwrap_err().0, "not downloaded").contains("terraform init"));
}

#[test]
fn what_cannot_be_evaluated_says_how_to_supply_it() {
    let with =
        |size: &str| load(&[("main.tf", &GROUP.replace("var.size", size)), ("v.tf", "variable \"size\" {}")]).notes;
    assert!(help(&with("var.size"), "the variable `size`").contains("--parameter size="));
    assert!(help(&with("length(uuid())"), "`uuid`").contains("terraform show -json"));
    assert!(help(&with("[][0]"), "has no item 0").contains("terraform show -json"));
    assert!(help(&with("file(\".\")"), "not a regular file").contains("terraform show -json"));
    let counted = format!("{GROUP}{SIZE}variable \"n\" {{}}\nresource \"aws_ecs_cluster\" \"c\" {{ count = var.n }}");
    assert!(help(&load(&[("main.tf", &counted)]).notes, "`aws_ecs_cluster.c` is left out").contains("--parameter n="));
}

#[test]
fn order_follows_references_through_other_resources_and_modules() {
    let root = r#"
      resource "aws_ecs_cluster" "a" { name = "a" }
      resource "aws_ecs_cluster" "b" { name = "b" }
      resource "aws_ecs_cluster" "c" { name = "c" }
      resource "aws_iam_role" "r" { name = aws_ecs_cluster.a.name }
      module "m" {
        source     = "./m"
        size       = length(aws_iam_role.r.name)
        unused     = aws_ecs_cluster.c.name
        depends_on = [aws_ecs_cluster.b]
      }"#;
    let stack = load(&[("main.tf", root), ("m/main.tf", &format!("{GROUP}{SIZE}variable \"unused\" {{}}"))]);
    let before = ["aws_ecs_cluster.a", "aws_ecs_cluster.b", "module.m.aws_launch_template.hosts"];
    assert_eq!(stack.groups[0].origin.handling.depends_on, Some(before.map(str::to_owned).into()));
}

#[test]
fn user_data_is_read_through_templates_and_cloud_init_whatever_the_line_endings() {
    let data = r#"
      data "template_file" "t" {
        template = file("${path.module}/boot.sh")
        vars     = { mib = 300, token = aws_ssm_parameter.token.value }
      }
      resource "aws_ssm_parameter" "token" {}
      data "cloudinit_config" "c" {
        part {
          content = <<-EOT
            #!/bin/bash
            ${data.template_file.t.rendered}
          EOT
        }
      }"#;
    let group = GROUP.replace(
        "{ instance_type = \"m5.large\" }",
        "{\ninstance_type = \"m5.large\"\nuser_data = data.cloudinit_config.c.rendered\n}",
    );
    let script = "login ${token}\r\necho ECS_RESERVED_MEMORY=${mib} >> /etc/ecs/ecs.config\r\n";
    let stack =
        load(&[("main.tf", &format!("\u{feff}{group}{SIZE}{data}").replace('\n', "\r\n")), ("boot.sh", script)]);
    assert_eq!(stack.launch_templates[0].agent.reserved_memory_mib, 300);
}

#[test]
fn each_limit_gives_an_error_that_names_it() {
    let chain = |first: &str, next: &str, length: usize| {
        let links = (1..=length).map(|n| format!("a{n} = {}\n", next.replace('@', &format!("local.a{}", n - 1))));
        format!("locals {{\na0 = {first}\n{}}}\noutput \"o\" {{ value = local.a{length} }}", links.collect::<String>())
    };
    for (text, expected) in [
        (chain("local.a2", "@", 2), "depends on itself"),
        (chain("1", "@", 300), "depth of expressions"),
        (chain("1", "[@]", 70), "nesting of this value"),
        (chain("\"ab\"", "\"${@}${@}\"", 30), "length of this string"),
        (chain("1", "[@, @]", 40).replace("value = local.a40", "value = flatten(local.a40)"), "number of steps"),
        (chain("range(1000)", "setproduct(@, @, @)", 1), "values in this product"),
        (chain(&"[".repeat(10_000), "@", 1), "not valid HCL"),
        (chain(&format!("{{{}}}", "k = 1\n".repeat(10_001)), "@", 1), "number of keys"),
        ("resource \"aws_subnet\" \"s\" { count = 1e12 }".to_owned(), "`count` or `for_each`"),
    ] {
        let error = outputs(&text).unwrap_err();
        assert!(error.message.contains(expected) && error.position.is_some(), "{error}");
    }
    let errors = load_with(&[("main.tf", "module \"m\" { source = \"./\" }")], &[""], &[]).unwrap_err();
    assert!(errors.to_string().contains("nesting of modules"), "{errors}");
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn mutated_source_gives_a_value_or_a_located_error(edits in prop::collection::vec(any::<[prop::sample::Index; 2]>(), 1..4)) {
        const PIECES: [&str; 12] = ["null", "-1", "0", "1e300", "\"é\"", "[]", "{}", "var.u", "[var.u]", "local.all", "(", "\"${"];
        let expressions = EXPRESSIONS.split("\n\n").skip(1).filter_map(|case| case.lines().next());
        let all: String = expressions.map(|expression| format!("try({expression}, 0),\n")).collect();
        let mut words: Vec<_> = all.split_inclusive([',', '(', ')']).map(str::to_owned).collect();
        for [place, piece] in edits {
            let word = place.get_mut(&mut words);
            *word = format!("{}{}", piece.get(&PIECES), &word[word.len() - 1..]);
        }
        let text = format!("{GROUP}{SIZE}variable \"u\" {{}}\nlocals {{ all = [{}] }}\noutput \"o\" {{ value = local.all }}", words.concat());
        if let Err(error) = outputs(&text) {
            prop_assert!(error.position.is_some(), "{}", error);
        }
    }
}
