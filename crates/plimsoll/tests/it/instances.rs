use serde_json::{Value, json};

use crate::{Outcome, plimsoll};

const NEEDS: &str = "\
VCpuCount: {Min: 2, Max: 4}
MemoryMiB: {Min: 8192}
AllowedInstanceTypes: [m7i.*, m7g.*, t3.*]
";

fn matching(requirements: &str, flags: &str) -> Outcome {
    plimsoll(&format!("instances --requirements needs.yaml {flags}"), &[("needs.yaml", requirements)])
}

fn types(result: &Value) -> Vec<&str> {
    result["instances"].as_array().unwrap().iter().map(|instance| instance["type"].as_str().unwrap()).collect()
}

#[test]
fn a_type_is_listed_with_its_sizes_and_the_price_of_the_region() {
    let result = plimsoll("instances --types m5.large --region eu-west-1 --format json", &[]).json();
    let expected = json!({"type": "m5.large", "vcpus": 2, "memory_mib": 8192, "registered_memory_mib": 7680, "gpus": 0,
                          "usd_per_hour": 0.107, "price_source": "listed"});
    assert_eq!(types(&result), ["m5.large"]);
    for (field, value) in expected.as_object().unwrap() {
        assert_eq!(&result["instances"][0][field], value, "{field}");
    }
}

#[test]
fn without_a_filter_every_type_is_listed_and_an_unknown_price_is_null() {
    let result = plimsoll("instances --format json", &[]).json();
    let names = types(&result);
    assert!(names.len() > 1400 && names.contains(&"t3.nano") && names.contains(&"m5.metal"));
    let mac = &result["instances"][names.iter().position(|name| *name == "mac2.metal").unwrap()];
    assert_eq!([mac.get("usd_per_hour"), mac.get("price_source")], [Some(&Value::Null); 2]);
}

#[test]
fn the_table_is_in_order_of_size_and_says_what_each_requirement_removed() {
    let outcome = matching(NEEDS, "");
    insta::assert_snapshot!(outcome.stdout);
    assert!(outcome.stderr.contains("would launch only 1 of the 4 matching types"), "{}", outcome.stderr);
}

#[test]
fn requirements_read_alike_in_every_spelling() {
    let spellings = [
        NEEDS,
        "\u{feff}vcpu-count: {min: 2, max: 4}\r\nmemory-mib: {min: '8192'}\r\nallowed-instance-types: [m7i.*, m7g.*]\r\n",
        r#"{"instanceRequirements": {"vCpuCount": {"min": 2, "max": 4}, "memoryMiB": {"min": 8192},
            "allowedInstanceTypes": ["m7i.*", "m7g.*"]}}"#,
    ];
    for text in spellings {
        let expected = ["m7g.large", "m7g.xlarge", "m7i.large", "m7i.xlarge"];
        assert_eq!(types(&matching(text, "--format json").json()), expected, "{text}");
    }
}

#[test]
fn the_input_of_the_preview_call_brings_its_architecture() {
    let text = "{ArchitectureTypes: [arm64], VirtualizationTypes: [hvm], InstanceRequirements:
                {VCpuCount: {Min: 2, Max: 2}, MemoryMiB: {Min: 0}, AllowedInstanceTypes: [m7i.*, m7g.*]}}";
    assert_eq!(types(&matching(text, "--format json").json()), ["m7g.large"]);
}

#[test]
fn price_protection_applies_where_the_file_or_a_flag_asks_for_it() {
    // m7i.large costs $0.1008, which is 23.5% over the $0.0816 of m7g.large.
    assert_eq!(types(&matching(NEEDS, "--purchase on-demand --format json").json()), ["m7g.large"]);
    let limited = format!("{NEEDS}OnDemandMaxPricePercentageOverLowestPrice: 24");
    assert_eq!(types(&matching(&limited, "--format json").json()), ["m7g.large", "m7i.large"]);
    assert_eq!(types(&matching(&limited, "--types m7i.* --format json").json()), ["m7i.large"]);
}

#[test]
fn why_names_the_requirement_and_both_values() {
    let answer = |name| matching(NEEDS, &format!("--why {name}")).stdout.lines().next().unwrap().to_owned();
    assert_eq!(answer("m7i.2xlarge"), "m7i.2xlarge does not match: VCpuCount is 2 to 4, and m7i.2xlarge has 8.");
    assert_eq!(answer("m7i.large"), "m7i.large matches.");
    let why = &matching(NEEDS, "--why t3.large --format json").json()["why"][0];
    assert_eq!((&why["matches"], &why["requirement"]), (&json!(false), &json!("BurstablePerformance")));
}

#[test]
fn an_empty_list_comes_with_the_line_that_emptied_it() {
    let outcome = matching(&format!("{NEEDS}LocalStorage: required"), "--format json");
    assert_eq!(outcome.json()["instances"], json!([]));
    assert!(outcome.stderr.contains("LocalStorage is required") && outcome.stderr.contains("needs.yaml:4"));
}

#[test]
fn requirements_that_aws_would_refuse_exit_1() {
    matching("MemoryMiB: {Min: 0}\nVCpuCount: {Min: 8, Max: 4}", "").fails(1, &["needs.yaml:2", "The Min value (8)"]);
    matching(&format!("{NEEDS}CpuManufacturers: [intell]"), "").fails(1, &["needs.yaml:4", "`intel`"]);
}

#[test]
fn unusable_requirements_and_names_exit_2() {
    matching(&format!("{NEEDS}BareMetl: included"), "").fails(2, &["needs.yaml:4", "did you mean `BareMetal`?"]);
    matching("[m5.large]", "").fails(2, &["expected instance requirements"]);
    matching("Resources: {}", "").fails(2, &["this is a stack"]);
    plimsoll("instances --requirements absent.yaml", &[]).fails(2, &["absent.yaml"]);
    plimsoll("instances --types c5.*,m5.lrage", &[]).fails(2, &["did you mean `m5.large`?"]);
    plimsoll("instances --why p3.2xlarge", &[]).fails(2, &["old p3 family"]);
}

fn with_history(records: &[[&str; 3]]) -> Outcome {
    let records = records.iter().map(|[product, price, time]| {
        json!({"AvailabilityZone": "us-east-1a", "InstanceType": "m5.large", "ProductDescription": product,
               "SpotPrice": price, "Timestamp": time})
    });
    let file = format!("{:#}", json!({"SpotPriceHistory": records.collect::<Value>()}));
    plimsoll("instances --types c5.large,m5.large --spot-history spot.json --format json", &[("spot.json", &file)])
}

#[test]
fn a_spot_history_gives_its_latest_linux_price() {
    let result = with_history(&[
        ["Windows", "0.130000", "2026-02-01T00:00:00+00:00"],
        ["Linux/UNIX", "0.077100", "2026-01-31T08:00:00+00:00"],
        ["Linux/UNIX", "0.035000", "2026-01-30T08:00:00.000Z"],
    ])
    .json();
    let [c5, m5] = [0, 1].map(|index| &result["instances"][index]);
    assert_eq!((&m5["spot_usd_per_hour"], &m5["spot_price_source"]), (&json!(0.0771), &json!("history")));
    assert_eq!(c5["spot_price_source"], "modelled");
}

#[test]
fn a_faulty_spot_history_is_refused_at_its_line() {
    with_history(&[["Linux/UNIX", "0", "2026-01-31T08:00:00Z"]]).fails(2, &["spot.json:7"]);
    with_history(&[["Linux/UNIX", "0.03", "yesterday"]]).fails(2, &["spot.json:8"]);
    with_history(&[["Windows", "0.13", "2026-01-31T08:00:00Z"]]).fails(2, &["price for Linux"]);
}

const STACK: &str = "\
Parameters:
  Size: {Type: String, Default: m5.large}
Resources:
  Template:
    Type: AWS::EC2::LaunchTemplate
    Properties:
      LaunchTemplateData: {ImageId: ami-0123456789abcdef0, InstanceType: !Ref Size}
  Fixed:
    Type: AWS::AutoScaling::AutoScalingGroup
    Properties:
      MinSize: 0
      MaxSize: 2
      AvailabilityZones: [us-east-1a]
      LaunchTemplate: {LaunchTemplateId: !Ref Template, Version: 1}
  Flexible:
    Type: AWS::AutoScaling::AutoScalingGroup
    Properties:
      MinSize: 0
      MaxSize: 2
      AvailabilityZones: [us-east-1a]
      MixedInstancesPolicy:
        LaunchTemplate:
          LaunchTemplateSpecification: {LaunchTemplateId: !Ref Template, Version: 1}
          Overrides:
            - InstanceRequirements:
                VCpuCount: {Min: 2, Max: 4}
                MemoryMiB: {Min: 8192}
                AllowedInstanceTypes: [m7a.*, m7g.*, m7i.*]
";

#[test]
fn a_stack_lists_what_each_group_may_launch_with_its_image_and_price_protection() {
    let result =
        plimsoll("instances stack.yaml --parameter Size=c5.large --format json", &[("stack.yaml", STACK)]).json();
    let expected =
        json!([{"name": "Fixed", "types": ["c5.large"]}, {"name": "Flexible", "types": ["m7a.large", "m7i.large"]}]);
    assert_eq!(result["groups"], expected);
    assert_eq!(types(&result), ["c5.large", "m7a.large", "m7i.large"]);
}

#[test]
fn a_stack_that_aws_would_refuse_exits_1_and_is_still_explained() {
    let stack = STACK.replace("Min: 8192", "Min: 65536");
    let outcome = plimsoll("instances stack.yaml --why m7i.large", &[("stack.yaml", &stack)]);
    assert_eq!(outcome.status, 1);
    assert!(outcome.stdout.contains("Flexible will not launch m7i.large: MemoryMiB"), "{}", outcome.stdout);
    assert!(outcome.stderr.contains("stack.yaml:27"), "{}", outcome.stderr);
}

#[test]
fn a_type_that_does_not_exist_exits_1_and_one_that_the_catalog_lacks_exits_2() {
    let status =
        |size| plimsoll(&format!("instances stack.yaml --parameter Size={size}"), &[("stack.yaml", STACK)]).status;
    assert_eq!(["m5.lrage", "p3.2xlarge"].map(status), [1, 2]);
}
