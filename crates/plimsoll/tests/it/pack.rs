//! Expected fleets are worked out by hand. An m5.large registers 2,048 CPU units and 7,680 MiB, and has 2 interfaces
//! for tasks, or 10 with trunking; it costs $0.096 an hour, and an m5.xlarge twice that.

use serde_json::{Value, json};

use crate::{Outcome, plimsoll};

const CLUSTER: &str = include_str!("../../../../examples/stacks/cluster.yaml");

fn list(csv: &str, flags: &str) -> Outcome {
    plimsoll(&format!("pack tasks.csv {flags}"), &[("tasks.csv", csv)])
}

/// The example cluster with these services: a name, more of the task definition and of the container, and the service.
fn stack(services: &[(&str, &str, &str, &str)], flags: &str) -> Outcome {
    let resources = services.iter().map(|(name, task, container, service)| {
        format!(
            "  {name}Task: {{Type: AWS::ECS::TaskDefinition, Properties: {{ContainerDefinitions: [{{Name: a, {container}}}], {task}}}}}
  {name}: {{Type: AWS::ECS::Service, Properties: {{Cluster: !Ref Cluster, TaskDefinition: !Ref {name}Task, {service}}}}}\n"
        )
    });
    plimsoll(
        &format!("pack stack.yaml {flags}"),
        &[("stack.yaml", &(CLUSTER.to_owned() + &resources.collect::<String>()))],
    )
}

fn instances(result: &Value) -> &[Value] {
    result["instances"].as_array().unwrap()
}

fn m5_larges(csv: &str, flags: &str) -> usize {
    instances(&list(csv, &format!("--types m5.large --format json {flags}")).json()).len()
}

fn m5_larges_for(services: &[(&str, &str, &str, &str)]) -> usize {
    instances(&stack(services, "--types m5.large --format json").json()).len()
}

#[test]
fn rows_count_from_zero_and_are_repeated_by_count() {
    let csv = "cpu,memory_mib,count\n256,512,2\n\n# none\n9000,1,0\n512,512,\n256,512,1\n";
    let result = list(csv, "--types m5.large,m5.xlarge --format json").json();
    assert_eq!(result["instances"], json!([{"type": "m5.large", "usd_per_hour": 0.096, "tasks": [0, 0, 2, 3]}]));
    assert_eq!([&result["usd_per_hour"], &result["lower_bound_usd_per_hour"]], [0.096; 2]);
    assert_eq!(result["optimal"], true);
}

#[test]
fn tasks_share_the_registered_memory_less_that_of_daemons() {
    assert_eq!(m5_larges("cpu,memory_mib,count\n1,4096,2", ""), 2);
    assert_eq!(m5_larges("cpu,memory_mib,count\n1024,3840,2", ""), 1);
    assert_eq!(m5_larges("cpu,memory_mib,count\n1024,3840,2", "--daemon-memory 1"), 2);
    assert_eq!(m5_larges("cpu,memory_mib,count\n1024,3840,2", "--daemon-cpu 1"), 2);
}

#[test]
fn awsvpc_tasks_are_limited_by_interfaces() {
    let fleets =
        ["", "--awsvpc", "--awsvpc --eni-trunking"].map(|flags| m5_larges("cpu,memory_mib,count\n1,4,12", flags));
    assert_eq!(fleets, [1, 6, 2]);
}

#[test]
fn the_table_says_what_goes_where() {
    let outcome = list("cpu,memory_mib,count\n3072,2048,1\n1024,7000,3", "--types m5.large,m5.xlarge");
    let expected = "\
4 tasks on 3 instances in us-east-1: $0.3840/h, or $280.32 a month.
No fleet of the allowed types costs less.

Type       Instances  Tasks  $/hour   CPU  Memory
m5.large           2      2  0.1920   50%     91%
m5.xlarge          1      2  0.1920  100%     58%
All                3      4  0.3840   75%     74%

Tasks on each instance (rows count from 0):
2 x m5.large   1 of row 1
1 x m5.xlarge  1 of row 0, 1 of row 1
";
    assert!(outcome.stdout.starts_with(expected), "{}", outcome.stdout);
}

#[test]
fn a_task_that_fits_no_type_is_named() {
    let outcome = list("cpu,memory_mib,gpu\n1,4,0\n\n1024,8192,0\n1,4,1", "--types m5.large --format json");
    outcome.fails(1, &["row 1 needs 1024 CPU units and 8192 MiB", "tasks.csv:4", "7680 MiB", "row 2", "has a GPU"]);
}

#[test]
fn a_list_of_types_without_a_price_is_an_error_in_every_command() {
    let files = [("tasks.csv", "cpu,memory_mib\n1,4"), ("stack.yaml", CLUSTER)];
    for command in ["pack tasks.csv", "simulate stack.yaml", "instances"] {
        plimsoll(&format!("{command} --types mac2.*"), &files).fails(2, &["no price in us-east-1 for mac2.metal"]);
    }
    for command in ["pack tasks.csv", "simulate stack.yaml --policy ecs"] {
        let outcome = plimsoll(&format!("{command} --types mac2.*,m5.large"), &files);
        assert!(outcome.status == 0 && outcome.stderr.contains("mac2.metal, which is left out"), "{}", outcome.stderr);
    }
}

#[test]
fn without_types_the_fleet_has_one_architecture_and_says_so() {
    for (flags, architecture) in [("", "x86_64"), ("--architecture arm64", "arm64")] {
        let result = list("cpu,memory_mib,gpu\n1024,2048,0\n1024,2048,1", &format!("--format json {flags}")).json();
        assert!(result["assumptions"][0].as_str().unwrap().contains(architecture));
        for instance in instances(&result) {
            let listed =
                plimsoll(&format!("instances --format json --types {}", instance["type"].as_str().unwrap()), &[]);
            let listed = &listed.json()["instances"][0];
            assert!(listed["architecture"] == architecture && listed["price_source"] != "estimated", "{listed}");
        }
    }
}

#[test]
fn a_fleet_of_two_architectures_gets_a_warning() {
    let outcome = list("cpu,memory_mib\n1024,1024\n2048,7000", "--types c6g.medium,m5.large");
    assert!(outcome.stderr.contains("both x86_64 and arm64"), "{}", outcome.stderr);
}

#[test]
fn a_spreadsheets_file_gives_the_same_fleet() {
    let saved = "\u{feff}Tasks;;;\r\nAccount;Count;Memory MiB;CPU\r\na;3;\"1 024\";1024,0\r\n;;;\r\n";
    let [saved, clean] = [saved, "cpu,memory_mib,count\n1024,1024,3"].map(|csv| list(csv, "--types m5.*"));
    assert_eq!((saved.status, &saved.stdout), (0, &clean.stdout));
    assert!(saved.stderr.contains("not read: `Account`"), "{}", saved.stderr);
}

#[test]
fn a_bad_file_is_explained() {
    list("cpu,memory_mib,count\n1,4,1.5", "").fails(2, &["`count` is `1.5`", "tasks.csv:2"]);
    list("cpu,memory_mib,desired_count\n1,4,2", "").fails(2, &["did you mean the column `desired_count`"]);
    list("cpu,memory_mib,count\n1,4,0", "").fails(2, &["no tasks"]);
    list("cpu,memory_mib,count\n1,4,4000000000", "").fails(2, &["the limit"]);
}

#[test]
fn a_stacks_daemons_take_their_share_of_every_instance() {
    let web = ("Web", "", "Cpu: 1024, Memory: 512", "DesiredCount: 4");
    let logs = ("Logs", "", "Cpu: 64, Memory: 64", "SchedulingStrategy: DAEMON, LaunchType: EC2");
    assert_eq!([m5_larges_for(&[web]), m5_larges_for(&[web, logs])], [2, 4]);
    assert_eq!(stack(&[logs, web], "--format json").json()["services"], json!(["Web"]));
}

#[test]
fn ports_interfaces_and_distinct_instance_keep_a_stacks_tasks_apart() {
    let port = "Memory: 64, PortMappings: [{ContainerPort: 80, HostPort: 80}]";
    let apart = "DesiredCount: 3, PlacementConstraints: [{Type: distinctInstance}]";
    assert_eq!(m5_larges_for(&[("A", "", port, "DesiredCount: 2"), ("B", "", port, "DesiredCount: 3")]), 5);
    assert_eq!(m5_larges_for(&[("A", "", "Memory: 64", apart), ("B", "", "Memory: 64", apart)]), 3);
    assert_eq!(m5_larges_for(&[("A", "NetworkMode: awsvpc", port, "DesiredCount: 7")]), 4);
    let daemon = ("B", "", port, "SchedulingStrategy: DAEMON, LaunchType: EC2");
    stack(&[("A", "", port, ""), daemon], "").fails(1, &["a task of `A`", "host port 80/tcp"]);
}

#[test]
fn a_constraint_on_the_type_is_kept_and_any_other_is_named() {
    let pack = |expression: &str| {
        let service = format!("PlacementConstraints: [{{Type: memberOf, Expression: '{expression}'}}]");
        stack(&[("A", "", "Memory: 64", &service)], "--types m5.large,r5.large --format json")
    };
    assert_eq!(pack("attribute:ecs.instance-type =~ r5.*").json()["instances"][0]["type"], "r5.large");
    assert!(pack("attribute:tier == web").stderr.contains("`A` has a memberOf constraint"));
}

#[test]
fn a_stack_without_tasks_has_nothing_to_pack() {
    stack(&[], "").fails(2, &["no service with tasks"]);
    stack(&[("A", "", "Memory: 64", "")], "--cluster other").fails(2, &["no tasks in a cluster `other`"]);
}

#[test]
fn a_trace_is_packed_within_three_percent_of_the_bound() {
    let Some(path) = plimsoll_testkit::shared("data/traces/google-2011-services.csv") else { return };
    let trace = std::fs::read_to_string(path).unwrap();
    let head: Vec<&str> = trace.lines().take(2001).collect();
    let result = list(&head.join("\n"), "--types c6a.*,m6a.*,r6a.* --format json").json();
    let tasks = instances(&result).iter().flat_map(|instance| instance["tasks"].as_array().unwrap());
    let mut rows: Vec<u64> = tasks.map(|row| row.as_u64().unwrap()).collect();
    rows.sort_unstable();
    assert_eq!(rows, Vec::from_iter(0..2000));
    let [rate, bound] = ["usd_per_hour", "lower_bound_usd_per_hour"].map(|key| result[key].as_f64().unwrap());
    assert!((bound..=1.03 * bound).contains(&rate), "{rate} against {bound}");
}
