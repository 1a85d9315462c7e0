//! Files, their syntax, and reading them into the model.

use plimsoll_input::{de, document, text};
use plimsoll_model::ecs::{CapacityProvider, Container};
use plimsoll_model::{Level, Seconds};

fn parse(text: &str) -> document::Node {
    document::parse("f.yaml", text).unwrap()
}

#[test]
fn byte_order_marks_and_utf_16_give_the_same_text() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("f");
    let utf_16: Vec<_> = "\u{feff}a: é".encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in ["a: é".as_bytes(), "\u{feff}a: é".as_bytes(), &utf_16] {
        std::fs::write(&path, bytes).unwrap();
        assert_eq!(text::read(&path, 1).unwrap(), "a: é");
    }
    std::fs::write(&path, b"a: 1\nb: \xff").unwrap();
    assert!(text::read(&path, 1).unwrap_err().message.starts_with("line 2 of"));
    std::fs::write(&path, vec![b' '; (1 << 20) + 1]).unwrap();
    assert!(text::read(&path, 1).unwrap_err().message.contains("limit of 1 MiB"));
}

#[test]
fn a_merge_gives_way_to_the_maps_own_keys() {
    let root = parse("a: &a {x: 1, y: 2}\nb: {<<: *a, y: 3}");
    assert_eq!(root.get("b").unwrap().to_json(), serde_json::json!({"y": 3, "x": 1}));
}

#[test]
fn broken_or_explosive_documents_are_refused_with_their_cause() {
    let doubling: String = (1..40).map(|n| format!("a{n}: &a{n} [*a{0}, *a{0}]\n", n - 1)).collect();
    for (text, cause) in [
        ("a: 1\na: 2".to_owned(), "given twice, here and on line 1"),
        ("a: [1".to_owned(), "not valid YAML"),
        ("# nothing".to_owned(), "is empty"),
        ("a: 1\n---\nb: 2".to_owned(), "second document"),
        ("a: &a [*a]".to_owned(), "inside the value"),
        ("[".repeat(100) + &"]".repeat(100), "nested more than"),
        (format!("a0: &a0 x\n{doubling}"), "aliases written out"),
    ] {
        let error = document::parse("f.yaml", &text).unwrap_err();
        assert!(error.message.contains(cause) && error.level == Level::Unusable, "{error}");
    }
}

#[test]
fn every_spelling_of_a_document_reads_the_same() {
    for text in [
        "{name: a, auto-scaling-group-provider: {auto-scaling-group-arn: g, managed-scaling: {instance-warmup-period: 90}}}",
        "{Name: a, AutoScalingGroupProvider: {AutoScalingGroupArn: g, ManagedScaling: {InstanceWarmupPeriod: '90'}}}",
        "{name: a, auto_scaling_group_provider: [{auto_scaling_group_arn: g, managed_scaling: [{instance_warmup_period: 1m30s}]}]}",
    ] {
        let provider = de::read::<CapacityProvider>(&parse(text)).unwrap().value.auto_scaling_group_provider.unwrap();
        assert_eq!(provider.managed_scaling.instance_warmup_period, Seconds(90));
    }
}

#[test]
fn task_sizes_may_have_units() {
    let container = de::read::<Container>(&parse("{cpu: 0.5 vCPU, memory: 2 GB}")).unwrap().value;
    assert_eq!((container.cpu, container.memory), (512, Some(2048)));
}

#[test]
fn all_bad_fields_are_reported_at_once() {
    let errors =
        de::read_strict::<Container>(&parse("cpu: lots\nmemroy: 1\nport_mappings: [{protocol: tpc}]")).unwrap_err();
    let found: Vec<_> =
        errors.0.iter().map(|e| (e.position.as_ref().unwrap().line, e.help.as_deref().unwrap())).collect();
    assert_eq!(found[1..], [(2, "did you mean `memory`?"), (3, "did you mean `tcp`?")]);
    assert_eq!(errors.0[0].message, "`cpu` is `lots`, and should be a whole number");
}

#[test]
fn keys_without_a_field_are_kept() {
    let text = "{Name: a, Extra: 1, AutoScalingGroupProvider: {AutoScalingGroupArn: g, Other: x}}";
    let kept = de::read::<CapacityProvider>(&parse(text)).unwrap().value.unmodelled;
    assert_eq!(
        serde_json::Value::from(kept),
        serde_json::json!({"Extra": 1, "auto_scaling_group_provider.Other": "x"})
    );
}
