use serde_json::json;

use crate::aws::Aws;

#[test]
fn the_caller_is_the_root_of_the_account() {
    assert_eq!(Aws::new().call("sts:GetCallerIdentity", json!({}))["Arn"], "arn:aws:iam::123456789012:root");
}

#[test]
fn dates_count_from_the_start_of_the_account() {
    let mut aws = Aws::new();
    aws.wait(plimsoll_model::Seconds::HOUR);
    assert_eq!(aws.0.today(), "2026-01-05T01:00:00Z".parse::<jiff::Timestamp>().unwrap().as_second());
}
