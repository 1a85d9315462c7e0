//! The JSON Schemas, judged by an independent validator.

use std::path::PathBuf;

use plimsoll_input::{document, schema};
use serde_json::{Value, json};

fn repository(path: &str) -> PathBuf {
    plimsoll_testkit::root().join(path)
}

fn validator(schema: schemars::Schema) -> impl Fn(&Value) -> Result<(), String> {
    let (mut compiler, mut schemas) = (boon::Compiler::new(), boon::Schemas::new());
    compiler.add_resource("urn:schema", schema.to_value()).unwrap();
    let index = compiler.compile("urn:schema", &mut schemas).unwrap();
    move |value| schemas.validate(value, index).map_err(|error| format!("{error:#}"))
}

fn examples(folder: &str) -> Vec<Value> {
    let paths = std::fs::read_dir(repository(folder)).unwrap().map(|entry| entry.unwrap().path());
    let files = paths.filter(|path| path.extension().is_some_and(|extension| extension == "yaml"));
    let examples: Vec<_> = files.map(|path| document::load(&path).unwrap().to_json()).collect();
    assert!(examples.len() > 1);
    examples
}

#[test]
fn the_committed_schemas_are_current() {
    for (kind, schema) in [("scenario", schema::scenario()), ("provider", schema::provider())] {
        let path = format!("schemas/{kind}.schema.json");
        let committed: Value = serde_json::from_slice(&std::fs::read(repository(&path)).unwrap()).unwrap();
        assert!(committed == *schema.as_value(), "run `cargo run -- schema {kind} > {path}`");
    }
}

#[test]
fn the_example_scenarios_are_valid_and_mistakes_are_not() {
    let validate = validator(schema::scenario());
    examples("examples").iter().for_each(|example| validate(example).unwrap());
    validate(&json!({"stack": "one.yaml", "workload": [{"run": "a", "at": "5m", "lasts": 60}]})).unwrap();
    for mistake in [
        json!({"durration": "1h"}),
        json!({"duration": "1 hour"}),
        json!({"workload": [{"service": "web", "task": {"cpu": 1, "memory": 1, "gpus": 1}}]}),
        json!({"workload": [{"service": "web", "desired": {"soon": 2}}]}),
        json!({"workload": [{"group": "g", "distribution": {"0s": {"spot_instance_pools": 21}}}]}),
        json!({"faults": [{"kind": "flood"}]}),
    ] {
        assert!(validate(&mistake).is_err(), "{mistake}");
    }
}

#[test]
fn the_example_providers_are_valid_and_mistakes_are_not() {
    let validate = validator(schema::provider());
    let examples = examples("examples/documents");
    examples.iter().for_each(|example| validate(example).unwrap());
    let text = Value::from(examples).to_string();
    for (right, wrong) in [
        ("target-capacity", "target-capcity"),
        (":90", ":101"),
        ("\"min\":2", "\"min\":0"),
        ("\"cluster\":\"shop\",", ""),
        ("ENABLED", "ON"),
    ] {
        let changed: Vec<Value> = serde_json::from_str(&text.replace(right, wrong)).unwrap();
        assert!(changed.iter().any(|example| validate(example).is_err()), "{wrong}");
    }
}
