//! The constraints on providers and distributions, on both sides of each bound. The bounds are those of AWS's API models.

use plimsoll_input::{Parameters, document, load_provider, read_stack};
use plimsoll_model::group::Group;
use plimsoll_model::{Diagnostic, Level};
use serde_json::{Value, json};

const GROUP_ARN: &str = "arn:aws:autoscaling:us-east-1:111122223333:autoScalingGroup:1:autoScalingGroupName/g";
const SCALING: &str = "auto-scaling-group-provider.managed-scaling";
const MANAGED: &str = "managed-instances-provider";
const TEMPLATE: &str = "managed-instances-provider.instance-launch-template";
const ASKED: &str = "managed-instances-provider.instance-launch-template.instance-requirements";

/// A sound provider of the kind that has `path`, with `value` there. A null leaves it out.
fn provider(path: &str, value: Value) -> Value {
    let mut root = if path.starts_with(MANAGED) || path == "cluster" {
        json!({"name": "p", "cluster": "c", MANAGED: {
            "infrastructure-role-arn": "arn:aws:iam::111122223333:role/r",
            "instance-launch-template": {
                "ec2-instance-profile-arn": "arn:aws:iam::111122223333:instance-profile/p",
                "network-configuration": {"subnets": ["subnet-01234567"]},
                "instance-requirements": {"vcpu-count": {"min": 1}, "memory-mib": {"min": 1}}}}})
    } else {
        json!({"name": "p", "auto-scaling-group-provider": {
            "auto-scaling-group-arn": GROUP_ARN, "managed-scaling": {"status": "ENABLED"}}})
    };
    *path.split('.').fold(&mut root, |node, key| &mut node[key]) = value;
    root
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Case {
    Kebab,
    Snake,
    Camel,
    Pascal,
}

fn respelt(value: &Value, case: Case) -> Value {
    let capital = |word: &str| word[..1].to_uppercase() + &word[1..];
    let key = |key: &str| match case {
        Case::Kebab => key.to_owned(),
        Case::Snake => key.replace('-', "_"),
        Case::Pascal => key.split('-').map(capital).collect(),
        Case::Camel => key[..1].to_owned() + &key.split('-').map(capital).collect::<String>()[1..],
    };
    match value {
        Value::Object(fields) => fields.iter().map(|(name, value)| (key(name), respelt(value, case))).collect(),
        other => other.clone(),
    }
}

fn notes_on_text(text: &str) -> Vec<Diagnostic> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, text).unwrap();
    load_provider(file.path()).map_or_else(|errors| errors.0, |file| file.warnings)
}

fn notes(document: &Value, case: Case) -> Vec<Diagnostic> {
    notes_on_text(&format!("{:#}", respelt(document, case)))
}

/// In every case of keys, each good value passes and each bad one gives a refusal.
fn holds(parent: &str, field: &str, good: Value, bad: Value) {
    let path = format!("{parent}.{field}");
    let path = path.trim_start_matches('.');
    for case in [Case::Kebab, Case::Snake, Case::Camel, Case::Pascal] {
        for value in good.as_array().unwrap() {
            assert_eq!(notes(&provider(path, value.clone()), case), [], "{path} = {value} in {case:?}");
        }
        for value in bad.as_array().unwrap() {
            let levels: Vec<_> = notes(&provider(path, value.clone()), case).iter().map(|note| note.level).collect();
            assert_eq!(levels, [Level::Refused], "{path} = {value} in {case:?}");
        }
    }
}

#[test]
fn a_providers_names_and_tags_keep_to_their_limits() {
    let tags = |count| Value::from_iter((0..count).map(|n| (format!("k{n}"), "v")));
    holds("", "name", json!(["a", "A-z_9", "a".repeat(255)]), json!([null, "", "a b", "a".repeat(256), "ECS-a"]));
    holds("", "cluster", json!(["a", "a".repeat(255)]), json!([null, "", "a.b", "a".repeat(256)]));
    holds("", "tags", json!([tags(50)]), json!([tags(51), "text", {"key": ["v"]}]));
}

#[test]
fn a_provider_is_of_exactly_one_kind() {
    let (group, managed) = (provider("name", json!("p")), provider("cluster", json!("c")));
    let with = |base: &Value, key: &str, value: &Value| {
        let mut document = base.clone();
        document[key] = value.clone();
        document
    };
    for (document, words) in [
        (json!({"name": "p"}), "neither"),
        (with(&group, MANAGED, &managed[MANAGED]), "both"),
        (with(&group, "cluster", &json!("c")), "cannot name a cluster"),
    ] {
        let found = notes(&document, Case::Kebab);
        assert!(matches!(&found[..], [only] if only.message.contains(words)), "{found:?}");
    }
}

#[test]
fn a_group_providers_settings_keep_to_their_limits() {
    let block = "auto-scaling-group-provider";
    holds(block, "auto-scaling-group-arn", json!([GROUP_ARN]), json!([null, "", "arn:aws:autoscaling"]));
    for (parent, field) in [(block, "managed-draining"), (block, "managed-termination-protection"), (SCALING, "status")]
    {
        holds(parent, field, json!(["ENABLED", "DISABLED"]), json!(["ON", true]));
    }
    holds(SCALING, "target-capacity", json!([1, 100]), json!([0, 101, -1, 50.5, 1e12]));
    holds(SCALING, "minimum-scaling-step-size", json!([1, 10000]), json!([0, 10001, -1]));
    holds(SCALING, "maximum-scaling-step-size", json!([1, 10000]), json!([0, 10001, -1]));
    holds(SCALING, "instance-warmup-period", json!([0, 10000]), json!([-1, 10001, 0.5]));
}

#[test]
fn a_managed_providers_settings_keep_to_their_limits() {
    let (arn, no_arns) = (json!(["arn:aws-cn:iam::111122223333:role/a/b"]), json!([null, "role", "arn:aws:iam::1:"]));
    holds(MANAGED, "infrastructure-role-arn", arn.clone(), no_arns.clone());
    holds(MANAGED, "instance-launch-template", json!([]), json!([null]));
    holds(MANAGED, "auto-repair-configuration.actions-status", json!(["ENABLED", "DISABLED"]), json!(["AUTO"]));
    holds(MANAGED, "infrastructure-optimization.scale-in-after", json!([-1, 0, 3600]), json!([-2, 3601, 1.5]));
    holds(MANAGED, "propagate-tags", json!(["CAPACITY_PROVIDER", "NONE"]), json!(["SERVICE"]));
    holds(TEMPLATE, "ec2-instance-profile-arn", arn.clone(), no_arns);
    holds(TEMPLATE, "network-configuration", json!([]), json!([null, {}]));
    holds(
        TEMPLATE,
        "network-configuration.subnets",
        json!([["subnet-0123456789abcdef0"]]),
        json!([[], ["subnet-012"]]),
    );
    holds(TEMPLATE, "network-configuration.security-groups", json!([[], ["sg-01234567"]]), json!([["sg-012345678"]]));
    holds(TEMPLATE, "capacity-option-type", json!(["ON_DEMAND", "SPOT", "RESERVED"]), json!(["MIXED"]));
    holds(TEMPLATE, "capacity-reservations.reservation-group-arn", arn, json!(["group"]));
    let preferences = json!(["RESERVATIONS_ONLY", "RESERVATIONS_FIRST", "RESERVATIONS_EXCLUDED"]);
    holds(TEMPLATE, "capacity-reservations.reservation-preference", preferences, json!(["OPEN"]));
    holds(TEMPLATE, "monitoring", json!(["BASIC", "DETAILED"]), json!(["FULL"]));
    for flag in ["fips-enabled", "instance-metadata-tags-propagation", "local-storage-configuration.use-local-storage"]
    {
        holds(TEMPLATE, flag, json!([true, false]), json!(["maybe", 1]));
    }
    holds(TEMPLATE, "storage-configuration.storage-size-gib", json!([10]), json!([0, -1]));
    for size in [1, 9] {
        let found =
            notes(&provider(&format!("{TEMPLATE}.storage-configuration.storage-size-gib"), json!(size)), Case::Camel);
        assert!(matches!(&found[..], [only] if only.level == Level::Warning), "{found:?}");
    }
}

#[test]
fn ranges_of_requirements_keep_to_their_limits() {
    let (upside_down, negative) = (json!({"min": 3, "max": 2}), json!({"min": -1}));
    let (from_one, fraction) = (json!([{"min": 1}, {"min": 1, "max": 1}]), json!({"min": 1.5}));
    for field in ["vcpu-count", "memory-mib"] {
        holds(ASKED, field, from_one.clone(), json!([null, {"max": 4}, upside_down, negative, fraction]));
    }
    holds(ASKED, "network-interface-count", from_one, json!([{"min": 0}, {"max": 0}, upside_down, negative]));
    for field in ["accelerator-count", "accelerator-total-memory-mib", "baseline-ebs-bandwidth-mbps"] {
        holds(ASKED, field, json!([{"min": 0, "max": 0}]), json!([upside_down, negative, fraction]));
    }
    for field in ["memory-gib-per-vcpu", "network-bandwidth-gbps", "total-local-storage-gb"] {
        holds(ASKED, field, json!([{"min": 0, "max": 0}, fraction]), json!([upside_down, {"max": -0.1}]));
    }
    for field in [
        "on-demand-max-price-percentage-over-lowest-price",
        "spot-max-price-percentage-over-lowest-price",
        "max-spot-price-as-percentage-of-optimal-on-demand-price",
    ] {
        holds(ASKED, field, json!([0, 999_999]), json!([-1, 0.5]));
    }
}

#[test]
fn choices_of_requirements_keep_to_their_lists() {
    for field in ["bare-metal", "burstable-performance", "local-storage"] {
        holds(ASKED, field, json!(["included", "required", "excluded"]), json!(["yes"]));
    }
    for field in ["allowed-instance-types", "excluded-instance-types"] {
        let good = json!([vec!["m5.*"; 400], ["*", "a".repeat(30), "u-6tb1.Metal"]]);
        holds(ASKED, field, good, json!([vec!["m5.*"; 401], [""], ["a".repeat(31)], ["m5_large"]]));
    }
    holds(ASKED, "require-hibernate-support", json!([true, false]), json!(["required"]));
    for (field, good, bad) in [
        ("accelerator-manufacturers", "amazon-web-services amd nvidia xilinx habana", "intel"),
        ("accelerator-names", "a100 inferentia k520 k80 m60 radeon-pro-v520 t4 vu9p v100 a10g h100 t4g l4 l40s", "z9"),
        ("accelerator-types", "gpu fpga inference", "media"),
        ("cpu-manufacturers", "intel amd amazon-web-services", "apple"),
        ("instance-generations", "current previous", "next"),
        ("local-storage-types", "hdd ssd", "nvme"),
    ] {
        holds(ASKED, field, json!([good.split(' ').collect::<Vec<_>>()]), json!([[bad]]));
    }
}

#[test]
fn some_constraints_hold_only_for_the_tools_of_some_spellings() {
    for (path, value, refusing) in [
        (format!("{ASKED}.vcpu-count.min"), json!(0), &[Case::Kebab, Case::Snake][..]),
        (format!("{ASKED}.memory-mib.min"), json!(0), &[Case::Kebab, Case::Snake]),
        (format!("{TEMPLATE}.storage-configuration"), json!({}), &[Case::Kebab]),
        (format!("{TEMPLATE}.local-storage-configuration"), json!({}), &[Case::Kebab]),
        ("auto-scaling-group-provider.auto-scaling-group-arn".to_owned(), json!("by-name"), &[Case::Kebab]),
    ] {
        for case in [Case::Kebab, Case::Snake, Case::Camel, Case::Pascal] {
            let found = notes(&provider(&path, value.clone()), case);
            assert_eq!(found.len(), usize::from(refusing.contains(&case)), "{path} in {case:?}: {found:?}");
        }
    }
}

fn stack_errors(text: &str) -> Vec<Diagnostic> {
    match read_stack(&[document::parse("f.yaml", text).unwrap()], &Parameters::new(), None) {
        Ok(stack) => {
            let group: &Group = &stack.groups[0];
            group.validate().into_iter().map(|violation| violation.located(&stack.groups[0].origin)).collect()
        }
        Err(errors) => errors.0,
    }
}

#[test]
fn a_distribution_keeps_to_its_limits() {
    let spot =
        json!(["lowest-price", "capacity-optimized", "capacity-optimized-prioritized", "price-capacity-optimized"]);
    let price_of_length = |length: usize| format!("0.1{}", "0".repeat(length - 3));
    for (field, good, bad) in [
        ("OnDemandBaseCapacity", json!([0, 2_147_483_647]), json!([-1, 0.5, 2_147_483_648_u32])),
        ("OnDemandPercentageAboveBaseCapacity", json!([0, 100]), json!([-1, 101, 50.5])),
        ("OnDemandAllocationStrategy", json!(["prioritized", "lowest-price"]), json!(["capacity-optimized"])),
        ("SpotAllocationStrategy", spot, json!(["diversified"])),
        ("SpotInstancePools", json!([1, 20]), json!([0, 21, -1])),
        (
            "SpotMaxPrice",
            json!(["", "0.001", price_of_length(255)]),
            json!(["0.0009", "-1", "cheap", price_of_length(256)]),
        ),
    ] {
        for (values, expected) in [(good, 0), (bad, 1)] {
            for value in values.as_array().unwrap() {
                let found = stack_errors(&json!({field: value}).to_string());
                assert_eq!(found.len(), expected, "{field} = {value}: {found:?}");
            }
        }
    }
    assert_eq!(stack_errors("spot_instance_pools: 0"), []);
}

#[test]
fn all_of_a_providers_problems_are_reported_at_once_each_at_its_line() {
    let text = "\
name: my hosts
auto-scaling-group-provider:
  managed-draining: YES
  managed-scaling:
    target-capacity: -5
    minimum-scaling-step-size: 1.5
    maximum-scaling-step-size: 10001
    instance-warmup-period: -1
    colour: red
";
    for found in [notes_on_text(text), stack_errors(text)] {
        let found: Vec<_> = found.iter().map(|note| (note.position.as_ref().unwrap().line, &*note.message)).collect();
        let expected = [
            (1, "`my hosts` is not a name that ECS accepts"),
            (2, "`auto-scaling-group-provider` has no `auto-scaling-group-arn`, which is required"),
            (3, "`managed-draining` is `YES`, and should be one of `ENABLED`, `DISABLED`"),
            (5, "target capacity is -5, and AWS takes 1 to 100"),
            (6, "minimum scaling step size is 1.5, and AWS takes 1 to 10000, in whole numbers"),
            (7, "maximum scaling step size is 10001, and AWS takes 1 to 10000"),
            (8, "instance warmup period is -1, and AWS takes 0 to 10000"),
            (9, "there is no property `colour` here"),
        ];
        assert_eq!(found, expected);
    }
}

#[test]
fn a_negative_size_does_not_hide_the_rest_of_a_group() {
    let text = "\
AutoScalingGroupName: g
MinSize: -1
MaxSize: 4
MaxInstanceLifetime: 60
LaunchConfigurationName: c
AvailabilityZones: [us-east-1a]
";
    let lines: Vec<_> = stack_errors(text).iter().map(|error| error.position.as_ref().unwrap().line).collect();
    assert_eq!(lines, [2, 4]);
}
