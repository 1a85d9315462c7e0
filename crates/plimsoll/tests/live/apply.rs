use serde_json::{Value, json};

use crate::harness::{CLUSTER, Fleet, GROUP, Outcome, PROVIDER, World, texts};

const TEMPLATE: &str = "managed-instances-provider.instance-launch-template";

/// A cluster, and a document for a provider on a second group.
fn with_spare_group() -> (World, Value) {
    let world = World::start("");
    world.cluster(Fleet::default());
    let group = "AutoScalingGroupName=spare&MinSize=0&MaxSize=5&AvailabilityZones.member.1=us-east-1a";
    world.auto_scaling("CreateAutoScalingGroup", &format!("{group}&LaunchTemplate.LaunchTemplateName=hosts"));
    let groups = world.auto_scaling("DescribeAutoScalingGroups", "AutoScalingGroupNames.member.1=spare");
    let settings = json!({
        "auto-scaling-group-arn": texts(&groups, "AutoScalingGroupARN")[0],
        "managed-scaling": {"status": "ENABLED", "target-capacity": 90},
    });
    (world, json!({"name": "spare", "auto-scaling-group-provider": settings, "tags": {"team": "shop", "old": "yes"}}))
}

/// A cluster, and a document for a Managed Instances provider in it.
fn with_managed() -> (World, Value) {
    // Changes take their time, as they do on AWS.
    let slow = "assumptions: {ecs: {provider_change: 20s}, managed_instances: {provider_creation: 20s}}";
    let scenario = tempfile::NamedTempFile::with_suffix(".yaml").unwrap();
    std::fs::write(&scenario, slow).unwrap();
    let world = World::start(scenario.path().to_str().unwrap());
    world.ecs("CreateCluster", json!({"clusterName": CLUSTER}));
    let template = json!({
        "ec2-instance-profile-arn": "arn:aws:iam::123456789012:instance-profile/hosts",
        "network-configuration": {"subnets": texts(&world.ec2("DescribeSubnets", ""), "subnetId")[..2]},
        "storage-configuration": {"storage-size-gib": 100, "volume-type": "gp3"},
        "instance-requirements": {
            "vcpu-count": {"min": 2, "max": 8}, "memory-mib": {"min": 4096}, "memory-gib-per-vcpu": {"min": 2},
            "cpu-manufacturers": ["amd", "intel"],
        },
    });
    let settings = json!({
        "infrastructure-role-arn": "arn:aws:iam::123456789012:role/infrastructure",
        "infrastructure-optimization": {"scale-in-after": 60},
        "instance-launch-template": template,
    });
    (world, json!({"name": "managed", "cluster": CLUSTER, "managed-instances-provider": settings}))
}

fn apply(world: &World, document: &Value, flags: &str) -> Outcome {
    world.write("provider.json", &format!("{document:#}"));
    world.run(&format!("apply provider.json {flags}"))
}

fn applied(world: &World, document: &Value, flags: &str) -> Value {
    apply(world, document, &format!("--format json {flags}")).json()
}

fn described(world: &World, name: &str) -> Value {
    let request = json!({"capacityProviders": [name], "include": ["TAGS"]});
    world.ecs("DescribeCapacityProviders", request)["capacityProviders"][0].take()
}

fn at<'a>(document: &'a mut Value, path: &str) -> &'a mut Value {
    path.split('.').fold(document, |block, key| &mut block[key])
}

#[test]
fn a_group_provider_is_created_with_its_defaults_and_a_second_run_changes_nothing() {
    let (world, document) = with_spare_group();
    let result = applied(&world, &document, "");
    assert_eq!(result["action"], "create");
    let arn = "arn:aws:ecs:us-east-1:123456789012:capacity-provider/spare";
    let scaling = json!({
        "status": "ENABLED", "target-capacity": 90, "minimum-scaling-step-size": 1,
        "maximum-scaling-step-size": 10_000, "instance-warmup-period": 300,
    });
    let settings = json!({
        "auto-scaling-group-arn": document["auto-scaling-group-provider"]["auto-scaling-group-arn"],
        "managed-scaling": scaling, "managed-draining": "ENABLED", "managed-termination-protection": "DISABLED",
    });
    let outputs = json!({
        "arn": arn, "capacity-provider-arn": arn, "status": "ACTIVE", "update-status": null,
        "tags": {"team": "shop", "old": "yes"}, "auto-scaling-group-provider": settings,
    });
    assert_eq!(result["outputs"], outputs);

    let again = applied(&world, &document, "");
    assert_eq!((&again["action"], &again["outputs"]), (&json!("none"), &outputs));
    assert_eq!(world.writes(), ["ecs:CreateCapacityProvider"]);
}

#[test]
fn an_update_shows_its_difference_returns_omitted_settings_to_their_defaults_and_is_waited_for() {
    let (world, mut document) = with_spare_group();
    applied(&world, &document, "");
    *at(&mut document, "auto-scaling-group-provider.managed-scaling") = json!({"status": "ENABLED"});
    let outcome = apply(&world, &document, "");
    let change = "~ auto-scaling-group-provider.managed-scaling.target-capacity: 90 -> 100\n";
    for phrase in ["Updating the provider spare in us-east-1.", change, "\n  update-status: UPDATE_COMPLETE\n"] {
        assert!(outcome.text().contains(phrase), "{}", outcome.stdout);
    }
    assert_eq!(described(&world, "spare")["autoScalingGroupProvider"]["managedScaling"]["targetCapacity"], 100);
}

#[test]
fn tags_change_by_calls_of_their_own() {
    let (world, mut document) = with_spare_group();
    applied(&world, &document, "");
    document["tags"] = json!({"team": "search", "cost.centre": "7"});
    assert_eq!(applied(&world, &document, "")["action"], "update");
    assert_eq!(world.writes()[1..], ["ecs:UntagResource", "ecs:TagResource"]);
    let tags = json!([{"key": "cost.centre", "value": "7"}, {"key": "team", "value": "search"}]);
    assert_eq!(described(&world, "spare")["tags"], tags);
}

#[test]
fn a_dry_run_says_what_it_would_do_and_never_writes() {
    let (world, mut document) = with_spare_group();
    assert_eq!(applied(&world, &document, "--dry-run")["action"], "create");
    assert_eq!(world.writes(), [""; 0]);
    applied(&world, &document, "");
    *at(&mut document, "auto-scaling-group-provider.managed-draining") = json!("DISABLED");
    document["tags"] = json!({"team": "shop"});
    let changes = json!([
        {"field": "auto-scaling-group-provider.managed-draining", "from": "ENABLED", "to": "DISABLED"},
        {"field": "tags.old", "from": "yes", "to": null},
    ]);
    assert_eq!(applied(&world, &document, "--dry-run")["changes"], changes);
    assert_eq!(
        apply(&world, &document, "--dry-run --delete").text(),
        "Would delete the provider spare in us-east-1.\n"
    );
    assert_eq!(world.writes(), ["ecs:CreateCapacityProvider"]);
}

#[test]
fn a_managed_provider_is_created_changed_and_deleted_and_each_step_is_repeatable() {
    let (world, mut document) = with_managed();
    let created = applied(&world, &document, "");
    assert_eq!([&created["outputs"]["status"], &created["outputs"]["update-status"]], ["ACTIVE", "CREATE_COMPLETE"]);
    let template = |world| described(world, "managed")["managedInstancesProvider"]["instanceLaunchTemplate"].take();
    assert_eq!(template(&world)["storageConfiguration"], json!({"storageSizeGiB": 100, "volumeType": "gp3"}));
    *at(&mut document, &format!("{TEMPLATE}.instance-requirements.cpu-manufacturers")) = json!(["intel", "amd"]);
    assert_eq!(applied(&world, &document, "")["action"], "none");

    let requirements = json!({"vcpu-count": {"min": 4}, "memory-mib": {"min": 8192}});
    *at(&mut document, &format!("{TEMPLATE}.instance-requirements")) = requirements;
    *at(&mut document, &format!("{TEMPLATE}.storage-configuration")) = Value::Null;
    *at(&mut document, "managed-instances-provider.infrastructure-optimization") = Value::Null;
    let outcome = apply(&world, &document, "--format json");
    assert_eq!(outcome.json()["action"], "update");
    assert!(outcome.stderr.contains("storage-configuration.volume-type"), "{}", outcome.stderr);
    assert_eq!(template(&world)["instanceRequirements"], json!({"vCpuCount": {"min": 4}, "memoryMiB": {"min": 8192}}));
    assert_eq!(template(&world)["storageConfiguration"], json!({"storageSizeGiB": 80, "volumeType": "gp3"}));
    assert_eq!(applied(&world, &document, "")["action"], "none");

    assert_eq!(applied(&world, &document, "--delete")["action"], "delete");
    assert_eq!(described(&world, "managed")["status"], "INACTIVE");
    assert_eq!(applied(&world, &document, "--delete")["action"], "none");
    assert_eq!(world.writes(), ["Create", "Update", "Delete"].map(|verb| format!("ecs:{verb}CapacityProvider")));
}

#[test]
fn a_change_that_needs_replacement_is_refused_by_its_field() {
    let (world, document) = with_managed();
    applied(&world, &document, "");
    let changes = [
        ("cluster".to_owned(), json!("other")),
        (format!("{TEMPLATE}.capacity-option-type"), json!("SPOT")),
        (format!("{TEMPLATE}.fips-enabled"), json!(true)),
        (format!("{TEMPLATE}.nitro-enclaves-enabled"), json!(true)),
    ];
    for (field, value) in changes {
        let mut changed = document.clone();
        *at(&mut changed, &field) = value;
        apply(&world, &changed, "").fails(1, &[&format!("`{field}`"), "cannot change", "provider.json:"]);
    }
    let other_kind = json!({"name": "managed", "autoScalingGroupProvider": {"autoScalingGroupArn": GROUP}});
    apply(&world, &other_kind, "").fails(1, &["`auto-scaling-group-provider`"]);
    assert_eq!(world.writes(), ["ecs:CreateCapacityProvider"]);
}

#[test]
fn a_namesake_on_another_group_is_neither_changed_nor_deleted() {
    let (world, mut document) = with_spare_group();
    document["name"] = json!(PROVIDER);
    for flags in ["", "--delete"] {
        apply(&world, &document, flags).fails(1, &["auto-scaling-group-arn` of the provider `hosts` cannot change"]);
    }
    assert_eq!(world.writes(), [""; 0]);
}

#[test]
fn a_failed_status_is_an_error_with_the_reason_that_aws_gives() {
    let (world, _) = with_spare_group();
    let document = json!({"name": PROVIDER, "autoScalingGroupProvider": {"autoScalingGroupArn": GROUP}});
    apply(&world, &document, "--delete").fails(1, &["DELETE_FAILED", "associated with cluster: demo"]);
}

#[test]
fn a_wait_ends_at_its_timeout_and_the_next_run_takes_it_up() {
    let (world, mut document) = with_managed();
    applied(&world, &document, "");
    *at(&mut document, "managed-instances-provider.infrastructure-optimization.scale-in-after") = json!(-1);
    apply(&world, &document, "--timeout 1s").fails(1, &["still UPDATE_IN_PROGRESS after 1s"]);
    let result = applied(&world, &document, "");
    assert_eq!([&result["action"], &result["outputs"]["update-status"]], ["none", "UPDATE_COMPLETE"]);
}

#[test]
fn a_bad_document_is_refused_before_any_call() {
    let (world, document) = with_managed();
    let faults = [
        ("managed-instances-provider.infrastructure-optimization.scale-in-after".to_owned(), json!(4000), "3600"),
        (format!("{TEMPLATE}.storage-configuration.iops"), json!("many"), "`iops`"),
        ("tags".to_owned(), json!({"aws:owner": "me"}), "AWS's own"),
    ];
    for (field, value, phrase) in faults {
        let mut faulty = document.clone();
        *at(&mut faulty, &field) = value;
        apply(&world, &faulty, "").fails(1, &[phrase]);
    }
    assert_eq!(world.calls(), []);
}
