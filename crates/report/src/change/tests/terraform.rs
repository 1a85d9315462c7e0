use super::{OF_GROUPS, Project, all_paste, patches_alike};

const SOURCE: &str = r#"variable "type" {
  default = "m5.large"
}

resource "aws_launch_template" "hosts" {
  image_id      = "ami-0123456789abcdef0"
  instance_type = var.type
}

resource "aws_autoscaling_group" "hosts" {
  min_size           = 0
  max_size           = 10
  availability_zones = ["us-east-1a", "us-east-1b"]

  launch_template {
    id      = aws_launch_template.hosts.id
    version = "$Latest"
  }
}

resource "aws_ecs_capacity_provider" "hosts" {
  name = "hosts"

  auto_scaling_group_provider {
    auto_scaling_group_arn = aws_autoscaling_group.hosts.arn

    managed_scaling {
      status          = "ENABLED"
      target_capacity = 100
    }
  }
}

resource "aws_ecs_cluster" "shop" {
  name = "shop"
}

resource "aws_ecs_cluster_capacity_providers" "shop" {
  cluster_name       = aws_ecs_cluster.shop.name
  capacity_providers = [aws_ecs_capacity_provider.hosts.name, "FARGATE", "FARGATE_SPOT"]

  default_capacity_provider_strategy {
    capacity_provider = aws_ecs_capacity_provider.hosts.name
    weight            = 1
  }
}

resource "aws_ecs_service" "web" {
  name            = "web"
  cluster         = aws_ecs_cluster.shop.id
  task_definition = "web"

  ordered_placement_strategy {
    type  = "spread"
    field = "instanceId"
  }

  ordered_placement_strategy {
    type  = "binpack"
    field = "memory"
  }

  depends_on = [aws_ecs_cluster_capacity_providers.shop]
}
"#;

const TWO_MODULES: &str = r#"module "a" {
  source   = "./pool"
  name     = "a"
  password = "hunter2"
  target   = 100
}

module "b" {
  source   = "./pool"
  name     = "b"
  password = "hunter2"
  target   = 100
}
"#;

const POOL: &str = r#"variable "name" {}
variable "password" {}
variable "target" {}

resource "aws_ecs_capacity_provider" "this" {
  name = var.name

  auto_scaling_group_provider {
    auto_scaling_group_arn = "${var.name}-group"

    managed_scaling {
      status          = "ENABLED"
      target_capacity = var.target
    }
  }
}
"#;

#[test]
fn every_setting_pastes_into_terraform() {
    all_paste(&[("main.tf", SOURCE)], &OF_GROUPS);
    all_paste(&[("main.tf", SOURCE)], &["shop.strategy=hosts:2:1"]);
    patches_alike("main.tf", &SOURCE.replace('\n', "\r\n"), OF_GROUPS[12]);
    all_paste(&[("HOSTS.TF", SOURCE)], &["hosts.min-size=1"]);
    patches_alike("main.tf", SOURCE, OF_GROUPS[11]);
}

#[test]
fn a_new_distribution_says_that_it_is_on_demand_and_is_laid_out_as_terraform_would() {
    let project = Project::new(&[("main.tf", SOURCE)]);
    let change = project.paste("hosts.instance-type=c5.large+m5.large hosts.on-demand-base=1");
    let expected = r#"  mixed_instances_policy {
    launch_template {
      launch_template_specification {
        launch_template_id = aws_launch_template.hosts.id
        version            = "$Latest"
      }

      override {
        instance_type = "c5.large"
      }

      override {
        instance_type = "m5.large"
      }
    }

    instances_distribution {
      on_demand_base_capacity                  = 1
      on_demand_percentage_above_base_capacity = 100
    }
  }
"#;
    assert_eq!(change.edits[0].new, expected);
    project.paste("hosts.instance-type=r5.large hosts.spot-strategy=capacity-optimized");
    project.paste("hosts.on-demand-base=unset hosts.spot-strategy=unset hosts.on-demand-percentage=unset");
}

#[test]
fn a_value_in_place_of_a_variable_holds_against_a_variables_file() {
    let project = Project::new(&[("main.tf", SOURCE), ("terraform.tfvars", "\ntype = \"r5.large\"\n")]);
    let change = project.paste("hosts.instance-type=c5.xlarge");
    assert_eq!(change.edits[0].new, "  instance_type = \"c5.xlarge\"\n");
    assert!(project.shown(&change).contains("comes from `var.type` (see terraform.tfvars:2)"));
}

#[test]
fn blocks_on_one_line_and_dynamic_blocks_take_settings() {
    let placement = &SOURCE[SOURCE.find("ordered_").unwrap()..SOURCE.find("\n\n  depends_on").unwrap()];
    let dynamic = "dynamic \"ordered_placement_strategy\" {\n    for_each = [\"memory\"]\n    content {\n      \
                   type = \"binpack\"\n      field = ordered_placement_strategy.value\n    }\n  }";
    let text = SOURCE.replace(placement, dynamic).replace(
        "{\n      status          = \"ENABLED\"\n      target_capacity = 100\n    }",
        "{ status = \"ENABLED\" }",
    );
    all_paste(&[("main.tf", &text)], &OF_GROUPS[5..]);
}

#[test]
fn a_set_of_blocks_is_edited_in_the_order_of_the_file() {
    let strategy =
        |name| format!("  capacity_provider_strategy {{\n    capacity_provider = \"{name}\"\n    weight = 1\n  }}\n");
    let text = SOURCE.replace("  depends_on", &(strategy("FARGATE_SPOT") + &strategy("FARGATE") + "  depends_on"));
    let placement = &SOURCE[SOURCE.find("ordered_").unwrap()..SOURCE.find("\n\n  depends_on").unwrap()];
    let text = text.replace(placement, "network_configuration { subnets = [\"subnet-0123456789abcdef0\"] }");
    all_paste(&[("main.tf", &text)], &["web.strategy=FARGATE:2:1+FARGATE_SPOT:5"]);
}

#[test]
fn a_module_that_is_used_twice_is_changed_where_it_is_called_or_not_at_all() {
    let project = Project::new(&[("main.tf", TWO_MODULES), ("pool/main.tf", POOL)]);
    let change = project.paste("b.target-capacity=70");
    assert_eq!((change.edits[0].line, &*change.edits[0].new), (12, "  target   = 70\n"));
    assert!(!format!("{change:?}").contains("hunter2"));

    let change = project.change("b.warmup=45");
    assert!(change.edits.is_empty() && change.fragments[0].text.contains("instance_warmup_period = 45"), "{change:?}");
    assert_eq!(project.paste("a.warmup=45 b.warmup=45").edits.len(), 1);
}

#[test]
fn terraform_in_json_takes_settings() {
    let source = serde_json::json!({"variable": {"type": {"default": "m5.large"}}, "resource": {
        "aws_launch_template": {"hosts": {"image_id": "ami-0123456789abcdef0", "instance_type": "${var.type}"}},
        "aws_autoscaling_group": {"hosts": {"min_size": 0, "max_size": 10, "availability_zones": ["us-east-1a"],
            "launch_template": {"id": "${aws_launch_template.hosts.id}", "version": "$Latest"}}},
        "aws_ecs_capacity_provider": {"hosts": {"name": "hosts", "auto_scaling_group_provider": [{
            "auto_scaling_group_arn": "${aws_autoscaling_group.hosts.arn}", "managed_scaling": {"status": "ENABLED"}}]}}}});
    all_paste(&[("main.tf.json", &format!("{source:#}"))], &OF_GROUPS[..8]);
}

#[test]
fn a_downloaded_module_is_never_edited() {
    let call = TWO_MODULES[..TWO_MODULES.find("\nmodule").unwrap()].replace("./pool", "example/pool/aws");
    let manifest = r#"{"Modules": [{"Key": "a", "Dir": ".terraform/modules/a"}]}"#;
    let module = ".terraform/modules/a/main.tf";
    let project = Project::new(&[("main.tf", &call), (".terraform/modules/modules.json", manifest), (module, POOL)]);
    project.paste("a.target-capacity=70");
    assert_eq!(project.text(module), POOL);
    let change = project.change("a.warmup=45");
    assert!(change.edits.is_empty() && change.fragments[0].why.starts_with("A module declares it"), "{change:?}");
}

#[test]
fn what_keeps_a_change_from_a_deployed_stack_is_named() {
    let notes =
        |text: &str| Project::new(&[("main.tf", text)]).change("hosts.instance-type=c5.large hosts.min-size=1").notes;
    assert_eq!(notes(SOURCE).len(), 1);
    let text = SOURCE.replace("    version = \"$Latest\"\n  }", "  }\n  lifecycle { ignore_changes = [min_size] }");
    let found = notes(&text).concat();
    assert!(found.contains("has `min_size`") && found.contains("launches the default version"), "{found}");
    let text = text.replace("  image_id ", "  update_default_version = true\n  image_id ");
    assert!(!notes(&text).concat().contains("default version"));
}

#[test]
fn modules_in_the_style_of_the_community_are_edited_where_their_values_are_given() {
    let root = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("../input/tests/fixtures/modules");
    let modules = ["autoscaling", "ecs", "ecs/modules/cluster", "ecs/modules/service", "network"];
    let names = ["main.tf".into(), "user-data.sh.tftpl".into()]
        .into_iter()
        .chain(modules.map(|it| format!("modules/{it}/main.tf")));
    let files = Vec::from_iter(names.map(|name| (std::fs::read_to_string(root.join(&name)).unwrap(), name)));
    let project = Project::new(&Vec::from_iter(files.iter().map(|(text, name)| (name.as_str(), text.as_str()))));
    let change = project.paste(
        "steady.instance-type=c5.large steady.target-capacity=70 spot.max-step=5 api.strategy=spot:4+steady:1:2",
    );
    assert!(change.edits.iter().all(|edit| edit.file.ends_with(&*project.path("main.tf").to_string_lossy())));
}

#[test]
fn a_value_that_something_else_is_computed_from_is_not_edited() {
    let is_edited = |more: &str| {
        let project = Project::new(&[("main.tf", TWO_MODULES), ("pool/main.tf", POOL), ("pool/more.tf", more)]);
        let change = project.change("b.target-capacity=70");
        assert_ne!(change.edits.is_empty(), change.fragments.is_empty());
        change.fragments.is_empty()
    };
    assert!(is_edited("locals {\n  same = var.target # as given\n  other = var.target_group\n}\n"));
    assert!(!is_edited("locals {\n  spare = 100 - var.target\n}\n"));
    assert!(!is_edited("locals {\n  same = var.target\n  spare = 100 - local.same\n}\n"));
}

#[test]
fn a_group_that_names_a_version_of_its_template_is_told_to_move_on() {
    let notes = |version: &str| {
        let project = Project::new(&[("main.tf", &SOURCE.replace("\"$Latest\"", version))]);
        project.change("hosts.instance-type=c5.large").notes.concat()
    };
    assert!(notes("\"1\"").contains("launches version 1 of"));
    assert!(!notes("aws_launch_template.hosts.latest_version").contains("launches"));
}
