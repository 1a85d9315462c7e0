use std::fs;

use plimsoll_input::{Overrides, load};
use plimsoll_model::scenario::Scenario;
use plimsoll_testkit::shared;
use plimsoll_tune::setting::{self, DISTRIBUTION, Field, INSTANCE_TYPES, Kind, Setting};

use super::{Project, settings};

/// Sets of settings that between them change all that `tune` does, of each resource that a file declares.
fn trials(scenario: &Scenario) -> Vec<Vec<Setting>> {
    let (stack, scaling) = (&scenario.stack, "auto_scaling_group_provider.managed_scaling");
    let of_groups = [
        (INSTANCE_TYPES.to_owned(), "r5.24xlarge"),
        (INSTANCE_TYPES.to_owned(), "r5.24xlarge+m5.24xlarge"),
        (format!("{DISTRIBUTION}.on_demand_percentage_above_base_capacity"), "35"),
        ("min_size".to_owned(), "1"),
    ];
    let of_providers = [
        (format!("{scaling}.target_capacity"), "73"),
        (format!("{scaling}.instance_warmup_period"), "45"),
        ("managed_instances_provider.infrastructure_optimization.scale_in_after".to_owned(), "123"),
        (INSTANCE_TYPES.to_owned(), "r5.24xlarge+m5.24xlarge"),
    ];
    let of_services = [
        ("placement_strategy".to_owned(), "spread:zone+binpack:cpu"),
        ("capacity_provider_strategy.0.base".to_owned(), "3"),
    ];
    let kinds = [
        (Kind::Group, stack.groups.len(), &of_groups[..]),
        (Kind::Provider, stack.providers.len(), &of_providers),
        (Kind::Service, stack.services.len(), &of_services),
    ];
    let mut sets = vec![Vec::new(), Vec::new()];
    for (kind, count, rows) in kinds {
        let is_declared = |it: &setting::Resource| it.origin(scenario).position.is_some();
        for resource in (0..count)
            .map(|index| kind.at(index))
            .filter(|it| is_declared(it) && it.behind(scenario).iter().all(is_declared))
        {
            for (index, (path, text)) in rows.iter().enumerate() {
                let is_managed =
                    kind == Kind::Provider && stack.providers[resource.index].managed_instances_provider.is_some();
                let fits = kind != Kind::Provider || path.starts_with(scaling) != is_managed;
                let setting = Field::new(scenario, resource, path).parse(scenario, text).ok().filter(|_| fits);
                let is_valid = |it: &Setting| setting::apply(scenario, std::slice::from_ref(it)).is_ok();
                sets[usize::from(index > 0)].extend(setting.filter(is_valid));
            }
        }
    }
    sets
}

#[test]
fn settings_paste_into_real_templates_and_terraform() {
    let Some(inputs) = shared("inputs") else { return };
    let files = ["cloudformation", "cdk"].iter().flat_map(|folder| fs::read_dir(inputs.join(folder)).unwrap());
    let files = files.map(|file| file.unwrap().path()).filter(|path| path.extension().is_some_and(|it| it != "md"));
    for path in files.chain([inputs.join("terraform/main.tf")]) {
        let (name, text) = (path.file_name().unwrap().to_str().unwrap(), fs::read_to_string(&path).unwrap());
        let project = Project::new(&[(name, &text)]);
        let scenario = project.load();
        let mut edits = 0;
        for settings in trials(&scenario) {
            fs::write(project.path(name), &text).unwrap();
            let change = project.paste_settings(&scenario, &settings);
            edits += change.edits.len();
        }
        assert!(edits > 0, "{name}");
    }
}

#[test]
fn a_generated_template_names_the_properties_of_its_constructs() {
    let Some(path) = shared("inputs/cdk/asg-provider.template.json") else { return };
    let scenario = load(&[path], &Overrides::default()).unwrap();
    let provider = &scenario.stack.providers[0].id;
    let words = format!("{provider}.target-capacity=70 {provider}.min-size=1");
    let notes = super::change(&scenario, &settings(&scenario, &words)).notes.concat();
    assert!(notes.contains("`targetCapacityPercent` of the AsgCapacityProvider"), "{notes}");
    assert!(notes.contains("`minCapacity` of the AutoScalingGroup"), "{notes}");
}

#[test]
fn a_plan_or_a_state_is_never_read_and_gets_hcl_for_the_address() {
    for file in ["inputs/terraform/plan.json", "inputs/terraform/state.json"] {
        let Some(path) = shared(file) else { return };
        let scenario = load(&[path], &Overrides::default()).unwrap();
        let settings = settings(&scenario, "shop-hosts.target-capacity=70");
        let change = crate::change::of(&scenario, &settings, |file| panic!("read {file}")).unwrap();
        let expected = r#"resource "aws_ecs_capacity_provider" "hosts" {
  auto_scaling_group_provider {
    managed_scaling {
      target_capacity = 70
    }
  }
}
"#;
        assert_eq!((change.edits.len(), &*change.fragments[0].text), (0, expected));
    }
}

#[test]
fn a_plan_with_its_source_is_changed_in_the_source() {
    let Some(folder) = shared("inputs/terraform") else { return };
    let scenario = load(&[folder.join("plan.json"), folder.join("main.tf")], &Overrides::default()).unwrap();
    let change = super::change(&scenario, &settings(&scenario, "shop-hosts.target-capacity=70"));
    assert!(change.edits[0].file.ends_with("main.tf") && change.edits[0].new.ends_with("= 70\n"), "{change:?}");
}
