use plimsoll_model::Seconds;
use serde_json::{Value, json};

use super::{all_pages, code, column, filter, image};
use crate::aws::Aws;

#[test]
fn a_type_is_described_with_the_figures_that_aws_publishes() {
    let mut aws = Aws::new();
    let kind =
        aws.call("ec2:DescribeInstanceTypes", json!({"InstanceTypes": ["g4dn.xlarge"]}))["InstanceTypes"][0].take();
    assert_eq!([&kind["VCpuInfo"]["DefaultVCpus"], &kind["MemoryInfo"]["SizeInMiB"]], [4, 16384]);
    let gpu = json!({"Name": "T4", "Manufacturer": "NVIDIA", "Count": 1, "MemoryInfo": {"SizeInMiB": 16384}});
    assert_eq!(kind["GpuInfo"]["Gpus"], json!([gpu]));
    assert_eq!(
        code(&mut aws, "ec2:DescribeInstanceTypes", json!({"InstanceTypes": ["m5.huge"]})),
        "InvalidInstanceType"
    );
}

#[test]
fn the_pages_hold_every_type_of_the_region() {
    let mut aws = Aws::new();
    let types = all_pages(&mut aws, "ec2:DescribeInstanceTypes", json!({}), "InstanceTypes");
    let offerings = all_pages(&mut aws, "ec2:DescribeInstanceTypeOfferings", json!({}), "InstanceTypeOfferings");
    assert_eq!(types.len(), aws.0.cloud.catalog().types().len());
    assert_eq!(column(&types.into(), "/InstanceType"), column(&offerings.into(), "/InstanceType"));
}

#[test]
fn offerings_leave_out_the_zone_that_lacks_a_type() {
    let mut request = filter("instance-type", &["m5.large"]);
    request["LocationType"] = "availability-zone".into();
    let offerings = Aws::new().call("ec2:DescribeInstanceTypeOfferings", request)["InstanceTypeOfferings"].take();
    let zones = ["a", "b", "c", "d", "f"].map(|letter| format!("us-east-1{letter}"));
    assert_eq!(column(&offerings, "/Location"), json!(zones));
}

#[test]
fn requirements_match_by_architecture_and_leave_burstable_types_out() {
    let request = |architecture: &str, least_vcpus: u32| {
        let requirements = json!({
            "VCpuCount": {"Min": least_vcpus, "Max": 2}, "MemoryMiB": {"Min": 8192},
            "AllowedInstanceTypes": ["m5.*", "m6g.*", "c5.*", "t3.*"],
        });
        json!({"ArchitectureTypes": [architecture], "VirtualizationTypes": ["hvm"], "InstanceRequirements": requirements})
    };
    let (mut aws, action) = (Aws::new(), "ec2:GetInstanceTypesFromInstanceRequirements");
    assert_eq!(aws.call(action, request("x86_64", 2))["InstanceTypes"], json!([{"InstanceType": "m5.large"}]));
    assert_eq!(aws.call(action, request("arm64", 2))["InstanceTypes"], json!([{"InstanceType": "m6g.large"}]));
    assert_eq!(code(&mut aws, action, request("arm64", 4)), "InvalidParameterValue");
}

#[test]
fn the_spot_history_shows_a_spike_and_the_price_in_force_at_its_start_time() {
    let mut aws = Aws::new();
    let began = aws.0.today();
    let spike = json!({"kind": "price_spike", "at": 600, "lasts": 600, "factor": 2});
    aws.0.cloud.inject_fault(plimsoll_server::api::request::read(&spike).unwrap()).unwrap();
    aws.wait(Seconds::HOUR);
    let mut request = json!({"InstanceTypes": ["m5.large"], "AvailabilityZone": "us-east-1a"});
    let history = aws.call("ec2:DescribeSpotPriceHistory", request.clone())["SpotPriceHistory"].take();

    assert_eq!(column(&history, "/Timestamp"), json!([began + 1200, began + 600, began]));
    let price = |index: usize| history[index]["SpotPrice"].as_str().unwrap().parse::<f64>().unwrap();
    assert_eq!([price(0), price(1)], [price(2), 2.0 * price(2)]);
    request["StartTime"] = aws.0.today().into();
    assert_eq!(aws.call("ec2:DescribeSpotPriceHistory", request)["SpotPriceHistory"], json!([history[0]]));
}

#[test]
fn a_parameter_names_the_image_that_the_usual_search_finds() {
    let mut aws = Aws::new();
    for (variant, pattern) in [
        ("amazon-linux-2023", "al2023-ami-ecs-hvm-*-x86_64"),
        ("amazon-linux-2023/arm64", "al2023-ami-ecs-hvm-*-arm64"),
        ("amazon-linux-2/gpu", "amzn2-ami-ecs-gpu-hvm-*-x86_64-ebs"),
    ] {
        let mut request = filter("name", &[pattern]);
        request["Owners"] = json!(["amazon"]);
        let found = column(&aws.call("ec2:DescribeImages", request)["Images"], "/ImageId");
        assert_eq!(found, json!([image(&mut aws, variant)]));
    }
    assert_eq!(aws.call("ec2:DescribeImages", json!({"Owners": ["self"]}))["Images"], json!([]));
}

#[test]
fn the_recommended_parameter_is_json_and_other_parameters_are_missing() {
    let mut aws = Aws::new();
    let names = json!({"Names": ["/aws/service/ecs/optimized-ami/amazon-linux-2023/recommended", "/shop/database"]});
    let reply = aws.call("ssm:GetParameters", names);
    let fields: Value = serde_json::from_str(reply["Parameters"][0]["Value"].as_str().unwrap()).unwrap();
    assert_eq!(fields["image_id"], image(&mut aws, "amazon-linux-2023"));
    assert_eq!(reply["InvalidParameters"], json!(["/shop/database"]));
    assert_eq!(code(&mut aws, "ssm:GetParameter", json!({"Name": "/shop/database"})), "ParameterNotFound");
}
