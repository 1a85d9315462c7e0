//! The expected forms are those of Smithy's protocol specifications, and of requests that botocore made.

use http::Request;
use plimsoll_wire::{Envelope, Fault, Protocol, Service};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

const ALARMS: &str = "/service/GraniteServiceVersion20100801/operation/DescribeAlarms";
const ECS: (&str, &str) = ("x-amz-target", "AmazonEC2ContainerServiceV20141113.RunTask");

fn receive(path: &str, headers: &[(&str, &str)], body: &[u8]) -> (Envelope, Option<Result<Value, Fault>>) {
    let request = headers.iter().fold(Request::post(path), |request, (name, value)| request.header(*name, *value));
    let head = request.body(()).expect("the request is valid").into_parts().0;
    let envelope = Envelope::of(&head, body);
    let input = envelope.known().map(|operation| envelope.read(operation, &head, body));
    (envelope, input)
}

fn form(body: &str) -> (Envelope, Option<Result<Value, Fault>>) {
    receive("/", &[], body.as_bytes())
}

fn replied(envelope: &Envelope, output: Value) -> Vec<u8> {
    envelope.reply(envelope.known().expect("the operation is known"), output, "id").into_body()
}

#[test]
fn every_listed_operation_has_shapes() {
    let folder = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("operations");
    for service in Service::all() {
        let listed = std::fs::read_to_string(folder.join(service.name.replace("monitoring", "cloudwatch") + ".txt"));
        let mut listed: Vec<_> = listed.unwrap().lines().map(str::to_owned).collect();
        listed.sort();
        assert_eq!(Vec::from_iter(service.operations().map(|it| it.name)), listed, "run scripts/build_shapes.py");
    }
}

#[test]
fn query_lists_are_read_in_the_order_of_their_numbers() {
    let (_, input) = form(
        "Action=SetInstanceProtection&Version=2011-01-01&AutoScalingGroupName=a+%26+b&ProtectedFromScaleIn=true\
         &InstanceIds.member.10=i-10&InstanceIds.member.2=i-2",
    );
    let expected =
        json!({"InstanceIds": ["i-2", "i-10"], "AutoScalingGroupName": "a & b", "ProtectedFromScaleIn": true});
    assert_eq!(input, Some(Ok(expected)));
}

#[test]
fn an_empty_query_value_is_an_empty_list() {
    let (_, input) =
        form("Action=UpdateAutoScalingGroup&Version=2011-01-01&AutoScalingGroupName=a&TerminationPolicies=");
    assert_eq!(input.unwrap().unwrap()["TerminationPolicies"], json!([]));
}

#[test]
fn ec2_has_its_own_names_for_members() {
    let (envelope, input) = form(
        "Action=DescribeSpotPriceHistory&Version=2016-11-15&Filter.1.Name=instance-type&Filter.1.Value.1=m5.large\
         &StartTime=1970-01-01T00:01:00Z",
    );
    assert_eq!(
        input,
        Some(Ok(json!({"Filters": [{"Name": "instance-type", "Values": ["m5.large"]}], "StartTime": 60})))
    );
    let xml = String::from_utf8(replied(&envelope, json!({"SpotPriceHistory": [{"Timestamp": 60}]}))).unwrap();
    let item =
        "<spotPriceHistorySet><item><timestamp>1970-01-01T00:01:00.000Z</timestamp></item></spotPriceHistorySet>";
    assert!(xml.ends_with(&format!("<requestId>id</requestId>{item}</DescribeSpotPriceHistoryResponse>")), "{xml}");
}

#[test]
fn names_stay_text_in_xml() {
    let (envelope, _) = form("Action=GetCallerIdentity&Version=2011-06-15");
    let xml = String::from_utf8(replied(&envelope, json!({"UserId": "</UserId>&\u{1}"}))).unwrap();
    assert!(xml.contains("<GetCallerIdentityResult><UserId>&lt;/UserId&gt;&amp;\u{fffd}</UserId>"), "{xml}");
}

#[test]
fn a_bad_member_is_refused_by_name() {
    let refusal = |body: &str| receive("/", &[ECS], body.as_bytes()).1.unwrap().unwrap_err().to_string();
    assert_eq!(refusal("{}"), "InvalidParameterException: 'taskDefinition' is required");
    assert!(refusal(r#"{"taskDefinition": "a", "count": 1.5}"#).ends_with("'count' must be a whole number"));
    assert!(refusal(r#"{"placementStrategy": [{"type": "x"}]}"#).contains("'placementStrategy.0.type' must be one of"));
    assert!(refusal("{").starts_with("SerializationException"));
}

#[test]
fn unknown_members_and_nulls_are_ignored() {
    let (_, input) = receive("/", &[ECS], br#"{"taskDefinition": "a", "count": null, "colour": "red"}"#);
    assert_eq!(input, Some(Ok(json!({"taskDefinition": "a"}))));
}

#[test]
fn a_reply_with_a_stray_member_fails_its_audit() {
    let operation = Service::named("ecs").unwrap().operation("RunTask").unwrap();
    assert_eq!(operation.audit(&json!({"tasks": [{"cpu": "256"}]})), Ok(()));
    assert_eq!(operation.audit(&json!({"tasks": [{"Cpu": "256"}]})).unwrap_err(), "'tasks.0.Cpu' is not in the model");
}

#[test]
fn cbor_takes_open_ended_containers_and_tags_its_times() {
    let (envelope, input) = receive(ALARMS, &[], b"\xbf\x6aAlarmNames\x9f\x61a\xff\x6aMaxRecords\x18\x64\xff");
    assert_eq!(input, Some(Ok(json!({"AlarmNames": ["a"], "MaxRecords": 100}))));
    let body = replied(&envelope, json!({"MetricAlarms": [{"StateUpdatedTimestamp": 1}], "NextToken": null}));
    assert_eq!(body, b"\xa1\x6cMetricAlarms\x81\xa1\x75StateUpdatedTimestamp\xc1\xfb\x3f\xf0\0\0\0\0\0\0");
}

#[test]
fn cloudwatch_gives_its_query_code_in_a_header() {
    let response = receive(ALARMS, &[], b"").0.refusal(&Fault::new("ResourceNotFound", "no"), "id");
    assert_eq!(response.status(), 404);
    assert_eq!(response.headers()["x-amzn-query-error"], "ResourceNotFound;Sender");
}

#[test]
fn the_signature_names_a_service_that_has_no_shapes() {
    let signed = ("authorization", "AWS4-HMAC-SHA256 Credential=key/20260105/eu-west-1/iam/aws4_request, Signature=0");
    let (envelope, input) = receive("/", &[signed], b"Action=GetUser&Version=2010-05-08");
    assert_eq!((&*envelope.service, &*envelope.operation, envelope.protocol), ("iam", "GetUser", Protocol::Query));
    assert_eq!((envelope.access_key.as_deref(), envelope.region.as_deref()), (Some("key"), Some("eu-west-1")));
    assert_eq!(input, None);
}

#[test]
fn deep_nesting_is_refused() {
    assert!(receive(ALARMS, &[], &[0x81; 100_000]).1.unwrap().is_err());
    assert!(form(&format!("Action=DescribeImages&Version=2016-11-15&{}=1", "a.".repeat(100_000))).1.unwrap().is_err());
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn a_damaged_request_is_read_or_refused_as_the_senders_fault(which in 0..3_usize, edits: Vec<(usize, u8)>) {
        let (path, headers, body): (_, &[_], &[u8]) = match which {
            0 => (ALARMS, &[], b"\xbf\x6aAlarmNames\x82\x61a\x61b\x6aMaxRecords\x18\x64\xff"),
            1 => ("/", &[ECS], br#"{"taskDefinition": "a", "count": 2, "tags": [{"key": "a"}]}"#),
            _ => ("/?Action=DescribeInstances&Version=2016-11-15", &[], b"Filter.1.Value.1=a&MaxResults=5"),
        };
        let mut body = body.to_vec();
        let length = body.len();
        edits.iter().take(3).for_each(|&(at, byte)| body[at % length] = byte);
        let (envelope, input) = receive(path, headers, &body);
        match input.unwrap() {
            Ok(input) => prop_assert!(input.is_object()),
            Err(fault) => prop_assert!(envelope.refusal(&fault, "id").status().is_client_error()),
        }
    }
}

#[test]
fn a_client_spells_lists_as_botocore_does_and_reads_xml_by_shape() {
    let operation = |service, name| Service::named(service).unwrap().operation(name).unwrap();
    let (instances, groups) = (operation("ec2", "DescribeInstances"), operation("autoscaling", "SuspendProcesses"));
    let request = instances.request("/", &json!({"Filters": [{"Name": "tag:a", "Values": ["b&c"]}]})).unwrap();
    assert_eq!(
        request.body(),
        "Action=DescribeInstances&Version=2016-11-15&Filter.1.Name=tag%3Aa&Filter.1.Value.1=b%26c"
    );
    let request = groups.request("/", &json!({"ScalingProcesses": ["Launch"]})).unwrap();
    assert_eq!(request.body(), "Action=SuspendProcesses&Version=2011-01-01&ScalingProcesses.member.1=Launch");

    let xml = "<DescribeInstancesResponse>\n <requestId>r</requestId><reservationSet><item><instancesSet><item>\
        <new><keyName>no</keyName></new><keyName>a&amp;b</keyName><launchTime>1970-01-01T00:01:00.000Z</launchTime>\
        <ebsOptimized>true</ebsOptimized><tagSet/></item></instancesSet></item></reservationSet>\
        </DescribeInstancesResponse>";
    let instance = json!({"KeyName": "a&b", "LaunchTime": 60, "EbsOptimized": true, "Tags": []});
    assert_eq!(instances.read_reply(xml.as_bytes()), Ok(json!({"Reservations": [{"Instances": [instance]}]})));
    assert!((0..xml.len()).all(|length| instances.read_reply(&xml.as_bytes()[..length]).is_err()));
    assert!(instances.read_reply(b"<html></html>").is_err());
}
