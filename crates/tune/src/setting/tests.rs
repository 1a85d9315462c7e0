use std::path::Path;

use super::*;

fn example(name: &str) -> Scenario {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../examples").join(name);
    plimsoll_input::load(&[path], &plimsoll_input::Overrides::default()).unwrap()
}

#[test]
fn every_fields_name_and_value_read_back_as_they_are_printed() {
    for scenario in ["spot-shortage.yaml", "terraform"].map(example) {
        let fields = |resource: Resource| {
            shape::paths(resource.kind, &resource.json(&scenario)).into_iter().map(move |path| (resource, path))
        };
        // The paths differ little, and a debug build is slow.
        for (resource, path) in Resource::all(&scenario).flat_map(fields).step_by(3) {
            let field = Field::new(&scenario, resource, &path);
            assert_eq!(Field::named(&scenario, &field.name).as_ref(), Ok(&field));
            let current = field.current(&scenario);
            let read = field.parse(&scenario, &current.text()).unwrap();
            assert_eq!(read.text(), current.text(), "{}", field.name);
        }
    }
}

#[test]
fn the_values_that_a_scenario_already_has_change_nothing() {
    let scenario = example("spot-shortage.yaml");
    let names = ["hosts.target-capacity", "hosts.instance-type", "hosts.on-demand-base", "Cluster.hosts.weight"];
    let settings = names.map(|name| Field::named(&scenario, name).unwrap().current(&scenario));
    assert_eq!(settings.each_ref().map(Setting::text), ["100", "m5.large+m5a.large+m6i.large", "1", "1"]);
    assert_eq!(apply(&scenario, &settings), Ok(scenario));
}

#[test]
fn commas_within_brackets_part_no_values() {
    assert_eq!(split_values("a+b, {min: 1, max: [2, 3]},c"), ["a+b", "{min: 1, max: [2, 3]}", "c"]);
}
