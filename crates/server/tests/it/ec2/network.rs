use plimsoll_server::api::ec2::network::{record_subnet, zones_of};
use plimsoll_server::api::is_foreign;
use plimsoll_wire::Service;
use serde_json::{Value, json};

use super::{all_pages, code, column, filter, image};
use crate::aws::Aws;

fn default_vpc(aws: &mut Aws) -> Value {
    aws.call("ec2:DescribeVpcs", filter("isDefault", &["true"]))["Vpcs"][0]["VpcId"].take()
}

#[test]
fn the_default_vpc_has_a_subnet_in_each_zone() {
    let mut aws = Aws::new();
    let vpc = default_vpc(&mut aws);
    let zones = aws.call("ec2:DescribeAvailabilityZones", filter("state", &["available"]))["AvailabilityZones"].take();
    let subnets = aws.call("ec2:DescribeSubnets", filter("vpc-id", &[vpc.as_str().unwrap()]))["Subnets"].take();

    assert_eq!([&zones[1]["ZoneName"], &zones[1]["ZoneId"]], ["us-east-1b", "use1-az2"]);
    assert_eq!(column(&subnets, "/AvailabilityZone"), column(&zones, "/ZoneName"));
    let dns = aws.call("ec2:DescribeVpcAttribute", json!({"VpcId": vpc, "Attribute": "enableDnsSupport"}));
    assert_eq!(dns["EnableDnsSupport"]["Value"], true);
    assert_eq!(code(&mut aws, "ec2:DescribeSubnets", json!({"SubnetIds": ["subnet-1"]})), "InvalidSubnetID.NotFound");
}

#[test]
fn a_subnet_made_elsewhere_is_usable_once_recorded() {
    let mut aws = Aws::new();
    assert!(zones_of(&aws.0, ["subnet-0abc1234"]).is_err());
    record_subnet(&mut aws.0, "subnet-0abc1234", "us-east-1c", "vpc-0abc1234");
    assert_eq!(zones_of(&aws.0, ["subnet-0abc1234"]).unwrap(), ["us-east-1c".into()]);
}

#[test]
fn filters_take_wildcards_and_escapes_and_an_unknown_one_is_refused() {
    let mut aws = Aws::new();
    let vpc = default_vpc(&mut aws);
    aws.call("ec2:CreateTags", json!({"Resources": [vpc], "Tags": [{"Key": "Name", "Value": "a*b (c)"}]}));
    for (pattern, is_match) in [
        ("a*", true),
        ("a?b (c)?", true),
        (r"a\*b*", true),
        (r"a\*", false),
        ("A*", false),
        ("a.b*", false),
        ("a", false),
    ] {
        let found = aws.call("ec2:DescribeVpcs", filter("tag:Name", &[pattern]));
        assert_eq!(found["Vpcs"] != json!([]), is_match, "{pattern}");
    }
    assert_eq!(code(&mut aws, "ec2:DescribeVpcs", filter("colour", &["red"])), "InvalidParameterValue");
}

#[test]
fn tags_change_on_all_the_resources_or_on_none() {
    let mut aws = Aws::new();
    let (vpc, template) = (default_vpc(&mut aws), aws.template("hosts"));
    let tags = |count: u32| Value::from_iter((0..count).map(|n| json!({"Key": format!("k{n}"), "Value": "v"})));
    aws.call("ec2:CreateTags", json!({"Resources": [vpc, template], "Tags": tags(4)}));
    let with_stranger = json!({"Resources": [vpc, "vpc-0abc1234"], "Tags": tags(5)});
    assert_eq!(code(&mut aws, "ec2:CreateTags", with_stranger), "InvalidVpcID.NotFound");
    assert_eq!(code(&mut aws, "ec2:CreateTags", json!({"Resources": [vpc], "Tags": tags(51)})), "TagLimitExceeded");
    let some = json!([{"Key": "k0"}, {"Key": "k1", "Value": "v"}, {"Key": "k2", "Value": "other"}]);
    aws.call("ec2:DeleteTags", json!({"Resources": [vpc], "Tags": some}));

    let all = all_pages(&mut aws, "ec2:DescribeTags", json!({"MaxResults": 5}), "Tags");
    assert_eq!(column(&all.into(), "/Key"), json!(["k0", "k1", "k2", "k3", "k2", "k3"]));
}

#[test]
fn only_calls_about_things_that_are_not_here_are_foreign() {
    let mut aws = Aws::new();
    let (vpc, template, ami) = (default_vpc(&mut aws), aws.template("hosts"), image(&mut aws, "amazon-linux-2"));
    for (service, operation, input, expected) in [
        ("ec2", "DescribeVpcs", json!({"VpcIds": [vpc]}), false),
        ("ec2", "DescribeVpcs", json!({"VpcIds": ["vpc-0abc1234"]}), true),
        ("ec2", "DescribeSubnets", filter("vpc-id", &[vpc.as_str().unwrap()]), false),
        ("ec2", "DescribeSubnets", filter("tag:Name", &["private"]), true),
        ("ec2", "CreateTags", json!({"Resources": [template]}), false),
        ("ec2", "CreateTags", json!({"Resources": ["sg-0abc1234"]}), true),
        ("ec2", "DescribeInstances", filter("vpc-id", &["vpc-0abc1234"]), false),
        ("ec2", "DescribeInstances", json!({"InstanceIds": ["i-0123456789abcdef0"]}), true),
        ("ec2", "DescribeImages", json!({"ImageIds": [ami]}), false),
        ("ec2", "DescribeImages", filter("name", &["ubuntu/*"]), true),
        ("ssm", "GetParameter", json!({"Name": "/aws/service/ecs/optimized-ami/amazon-linux-2/recommended"}), false),
        ("ssm", "GetParameter", json!({"Name": "/shop/database"}), true),
    ] {
        let operation = Service::named(service).unwrap().operation(operation).unwrap();
        assert_eq!(is_foreign(&aws.0, operation, &input), expected, "{} {input}", operation.name);
    }
}
