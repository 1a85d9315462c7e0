use plimsoll_catalog::{Catalog, Requirement, Selection};
use plimsoll_model::group::{Group, LaunchTemplate};
use plimsoll_model::{Rate, Time};
use serde_json::{Value, json};

use crate::{names, us_east_1};

/// A group in us-east-1a whose own template is `x86`. There is a template `arm` too.
fn select(catalog: &Catalog, overrides: Value, on_demand_percent: u32) -> Selection<'_> {
    let templates: Vec<LaunchTemplate> = serde_json::from_value(json!([
        {"launch_template_name": "x86", "image_architecture": "x86_64", "instance_type": "m5.large"},
        {"launch_template_name": "arm", "image_architecture": "arm64"},
    ]))
    .unwrap();
    let group: Group = serde_json::from_value(json!({
        "auto_scaling_group_name": "hosts", "min_size": 0, "max_size": 1, "availability_zones": ["us-east-1a"],
        "mixed_instances_policy": {
            "launch_template": {"launch_template_specification": {"launch_template_name": "x86"}, "overrides": overrides},
            "instances_distribution": {"on_demand_percentage_above_base_capacity": on_demand_percent},
        },
    }))
    .unwrap();
    let template = |name: &str| templates.iter().find(|template| template.launch_template_name.as_str() == name);
    catalog.select_for(&group, template, Time::ZERO).unwrap()
}

#[test]
fn a_group_without_overrides_launches_the_type_of_its_template() {
    assert_eq!(names(&select(&us_east_1(), json!([]), 100)), ["m5.large"]);
}

#[test]
fn each_override_is_held_to_the_image_of_its_own_template() {
    let catalog = us_east_1();
    let overrides = json!([
        {"instance_type": "c5.large"},
        {"instance_type": "c6g.large"},
        {"instance_type": "m6g.large", "launch_template_specification": {"launch_template_name": "arm"}},
    ]);
    let selection = select(&catalog, overrides, 100);
    assert_eq!(names(&selection), ["c5.large", "m6g.large"]);
    assert_eq!(selection.why_not("c6g.large").unwrap().requirement, Requirement::Architecture);
    assert_eq!(selection.why_not("m5.large").unwrap().requirement, Requirement::Types);
    assert_eq!(selection.types().len() + selection.removed().len(), catalog.types().len());
}

#[test]
fn a_group_may_launch_what_any_of_its_purchase_options_allows() {
    let mut catalog = us_east_1();
    let prices = [("c7i.large", 0.08), ("c7i.xlarge", 0.03), ("c7i.2xlarge", 0.09)];
    let records = prices.map(|(name, usd)| (name.into(), "us-east-1a".into(), Time::ZERO, Rate::from_dollars(usd)));
    catalog.set_spot_history(records.into_iter().collect()).unwrap();
    let overrides = json!([{"instance_requirements":
        {"vcpu_count": {"min": 2, "max": 8}, "memory_mib": {"min": 0}, "allowed_instance_types": ["c7i.*"]}}]);

    assert_eq!(names(&select(&catalog, overrides.clone(), 100)), ["c7i.large"]);
    assert_eq!(names(&select(&catalog, overrides.clone(), 0)), ["c7i.xlarge"]);
    assert_eq!(names(&select(&catalog, overrides, 50)), ["c7i.large", "c7i.xlarge"]);
}
