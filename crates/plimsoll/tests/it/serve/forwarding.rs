//! `--forward`, to a mock of another emulator.

use std::io::Write;
use std::net::TcpListener;
use std::sync::{Mutex, mpsc};
use std::thread;
use std::time::Duration;

use plimsoll_server::Limits;
use serde_json::json;

use super::guards::with_limits;
use super::served::{Client, Served, read_message, signed};

struct Mock {
    url: String,
    requests: mpsc::Receiver<String>,
}

/// `answer` turns the text of a request into that of a reply.
fn mock(answer: impl Fn(&str) -> String + Send + Sync + 'static) -> Mock {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let (url, (sender, requests)) = (format!("http://{}", listener.local_addr().unwrap()), mpsc::channel());
    thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let (head, body) = read_message(&mut stream);
            let request = head + &body;
            _ = sender.send(request.clone());
            _ = stream.write_all(answer(&request).as_bytes());
        }
    });
    Mock { url, requests }
}

fn reply(status: &str, body: &str) -> String {
    format!("HTTP/1.1 {status}\r\nContent-Length: {}\r\n\r\n{body}", body.len())
}

const GET_USER: &str = "Action=GetUser&Version=2010-05-08";

#[test]
fn without_the_flag_the_error_names_the_operation_and_the_flag() {
    let server = Served::start("");
    server.query("iam", GET_USER).is(400, &["<ErrorResponse", "iam:GetUser", "--forward"]);
    server.query("ec2", "Action=CreateVpc").is(400, &["<Errors>", "ec2:CreateVpc", "--forward"]);
    let logs = signed("test", "us-east-1", "logs") + "X-Amz-Target: Logs_20140328.CreateLogGroup\r\n";
    server.send("POST /", &logs, "{}").is(400, &["__type", "logs:CreateLogGroup", "--forward"]);
}

#[test]
fn any_method_and_path_passes_unchanged_to_that_url_alone() {
    let other = mock(|_| reply("200 OK", ""));
    let location = other.url.clone();
    let head = format!("307 Temporary Redirect\r\nLocation: {location}\r\nDate: Sat, 01 Jan 2000 00:00:00 GMT");
    let upstream = mock(move |_| reply(&head, "moved"));
    let mut command = Served::command(&format!("--speed 0 --forward {}", upstream.url));
    let server = Served::spawn(command.envs(["http_proxy", "HTTP_PROXY", "ALL_PROXY"].map(|name| (name, &other.url))));

    let answer = server.send("PUT /bucket/a%20b?part=1", "X-Amz-Meta: kept\r\n", "content");
    answer.is(307, &["moved", &other.url, "date: Mon, 05 Jan 2026"]);
    assert!(!answer.head.contains("Jan 2000"), "{}", answer.head);
    let request = upstream.requests.try_recv().unwrap();
    assert!(request.starts_with("PUT /bucket/a%20b?part=1 HTTP/1.1\r\n") && request.ends_with("\r\n\r\ncontent"));
    assert!(request.contains("x-amz-meta: kept") && request.contains(&format!("host: 127.0.0.1:{}", server.client.0)));

    server.send(&format!("GET {}/absolute", other.url), "", "").is(307, &[]);
    assert!(upstream.requests.try_recv().unwrap().starts_with("GET /absolute "));
    server.send(&other.url.replace("http://", "CONNECT "), "", "").is(400, &[]);
    server.ecs("ListClusters", json!({}));
    assert_eq!((upstream.requests.try_iter().count(), other.requests.try_iter().count()), (0, 0));
}

#[test]
fn a_request_that_comes_round_again_is_stopped() {
    let relay = mock(|request| {
        let port = request.lines().find_map(|line| line.strip_prefix("host: 127.0.0.1:")).unwrap();
        let answer = Client(port.parse().unwrap()).raw(request);
        answer.head + &answer.body
    });
    Served::start(&format!("--forward {}", relay.url)).query("iam", GET_USER).is(508, &["leads back"]);
}

#[test]
fn an_emulator_that_hangs_holds_up_no_other_call() {
    let (release, released) = mpsc::channel::<()>();
    let released = Mutex::new(released);
    let upstream = mock(move |_| released.lock().unwrap().recv().map(|()| String::new()).unwrap_or_default());
    let server = Served::start(&format!("--forward {}", upstream.url));
    let client = server.client;
    let waiting = thread::spawn(move || client.query("iam", GET_USER));
    upstream.requests.recv().unwrap();
    server.ecs("ListClusters", json!({}));
    release.send(()).unwrap();
    waiting.join().unwrap().is(502, &["<ErrorResponse", &upstream.url]);

    let limits = Limits { upstream_wait: Duration::from_millis(100), ..Limits::default() };
    with_limits(limits, Some(upstream.url)).query("iam", GET_USER).is(504, &["did not reply"]);
}

#[test]
fn a_subnet_of_the_other_emulator_can_be_used_until_it_is_deleted() {
    let subnet = |id: &str, zone: &str| {
        let fields =
            format!("<subnetId>{id}</subnetId><vpcId>vpc-1</vpcId><availabilityZone>{zone}</availabilityZone>");
        reply("200 OK", &format!("<Response><subnet>{fields}</subnet></Response>"))
    };
    let upstream = mock(move |request| match request {
        _ if request.contains("Action=CreateSubnet") => subnet("subnet-aa", "us-east-1b"),
        _ if request.contains("Action=DescribeSubnets") && request.contains("subnet-bb") => {
            subnet("subnet-bb", "us-east-1c")
        }
        _ if request.contains("Action=DescribeSubnets") => reply("400 Bad Request", "not found there"),
        _ => reply("200 OK", "done there"),
    });
    let server = Served::start(&format!("--forward {}", upstream.url));
    let template = "Action=CreateLaunchTemplate&LaunchTemplateName=hosts&LaunchTemplateData.InstanceType=m5.large";
    server.query("ec2", template).is(200, &[]);
    let group = |name: &str, subnets: &str| {
        let fixed = "Action=CreateAutoScalingGroup&MinSize=0&MaxSize=1&LaunchTemplate.LaunchTemplateName=hosts";
        server.query("autoscaling", &format!("{fixed}&AutoScalingGroupName={name}&VPCZoneIdentifier={subnets}"))
    };
    server.query("ec2", "Action=CreateSubnet").is(200, &["subnet-aa"]);
    group("both", "subnet-aa%2Csubnet-bb").is(200, &[]);
    server.query("autoscaling", "Action=DescribeAutoScalingGroups").is(200, &["us-east-1b", "us-east-1c"]);

    server.query("ec2", "Action=DescribeSubnets&SubnetId.1=subnet-aa").is(400, &["not found there"]);
    server.query("ec2", "Action=CreateTags&ResourceId.1=subnet-aa&Tag.1.Key=a").is(200, &["done there"]);
    server.query("ec2", "Action=DeleteSubnet&SubnetId=subnet-aa").is(200, &["done there"]);
    group("gone", "subnet-aa").is(400, &["ValidationError", "subnet-aa"]);
}

#[test]
fn the_default_subnets_still_work() {
    let listing = Served::start("").query("ec2", "Action=DescribeSubnets").body;
    let id = listing.split(['<', '>']).find(|text| text.starts_with("subnet-")).unwrap();
    let upstream = mock(|_| reply("400 Bad Request", ""));
    let server = Served::start(&format!("--forward {}", upstream.url));
    server.query("ec2", &format!("Action=DescribeSubnets&SubnetId.1={id}")).is(200, &[id]);
    assert_eq!(upstream.requests.try_iter().count(), 0);
}
