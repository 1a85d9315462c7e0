//! Throttling and stale reads.

use serde_json::json;

use super::served::Served;

#[test]
fn ecs_allows_a_burst_of_50_cluster_reads_and_then_20_a_second() {
    let server = Served::start("--throttle");
    let describe = || server.try_ecs("DescribeClusters", json!({}));
    let allowed = || (0..60).filter(|_| describe().status == 200).count();
    assert_eq!(allowed(), 50);
    describe().is(400, &["ThrottlingException", "Rate exceeded"]);
    server.ecs("DescribeCapacityProviders", json!({}));
    server.advance(1);
    assert_eq!(allowed(), 20);
    server.advance(100);
    assert_eq!(allowed(), 50);
    server.post("conditions", json!({"throttle": false})).json();
    assert_eq!(allowed(), 60);
}

#[test]
fn ec2_and_auto_scaling_throttle_in_their_own_words() {
    let server = Served::start("");
    let one = json!({"burst": 1, "refill_per_s": 0});
    server.post("conditions", json!({"throttle": true, "buckets": {"autoscaling": one, "ec2_reads": one}})).json();
    for (service, action, status, code) in [
        ("autoscaling", "DescribeAutoScalingGroups", 400, "<Code>Throttling</Code>"),
        ("ec2", "DescribeSubnets", 503, "<Code>RequestLimitExceeded</Code>"),
        ("ec2", "DescribeAvailabilityZones", 503, "<Code>RequestLimitExceeded</Code>"),
    ] {
        server.query(service, &format!("Action={action}")).is(200, &[]);
        server.query(service, &format!("Action={action}")).is(status, &[code]);
    }
    server.post("conditions", json!({"buckets": {"ec3": one}})).is(400, &["ec3"]);
}

#[test]
fn reads_trail_writes_by_the_lag_while_writes_see_the_present() {
    let server = Served::start("--read-lag 5s");
    let status = || server.ecs("DescribeClusters", json!({"clusters": ["a"]}))["clusters"][0]["status"].clone();
    server.ecs("CreateCluster", json!({"clusterName": "a"}));
    server.advance(2);
    server.ecs("DeleteCluster", json!({"cluster": "a"}));
    server.advance(2);
    assert_eq!(status(), json!(null));
    server.advance(1);
    assert_eq!(status(), "ACTIVE");
    server.advance(2);
    assert_ne!(status(), "ACTIVE");

    server.ecs("CreateCluster", json!({"clusterName": "a"}));
    assert_eq!(server.post("conditions", json!({"read_lag_s": 0})).json()["read_lag_s"], 0);
    assert_eq!(status(), "ACTIVE");
}
