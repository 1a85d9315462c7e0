//! CloudWatch: the metrics that bear on capacity, and alarms.

pub(super) mod alarms;
mod history;
pub(super) mod kept;
pub(super) mod metrics;
pub(crate) mod sources;
mod state;
mod statistics;

use super::Request;
use super::scaling::is_wanted;
use crate::Account;
use crate::api::plain_tags::Tagged;

const SERVICE: &str = "monitoring";

/// Whether the request is only about metrics that plimsoll does not publish, or about alarms that it cannot have.
pub(super) fn is_foreign(account: &Account, operation: &str, request: &Request) -> bool {
    match operation {
        "GetMetricStatistics" | "ListMetrics" => request.text("Namespace").is_some_and(|it| !sources::is_published(it)),
        "GetMetricData" => !request
            .items("MetricDataQueries")
            .iter()
            .any(|query| query["MetricStat"]["Metric"]["Namespace"].as_str().is_some_and(sources::is_published)),
        "DescribeAlarms" => !is_wanted(request, "AlarmTypes", "MetricAlarm"),
        "DeleteAlarms" => !request.texts("AlarmNames").any(|name| alarms::exists(account, name)),
        "ListTagsForResource" | "TagResource" | "UntagResource" => {
            alarms::Alarms::requested_arn(account, request).is_err()
        }
        _ => false,
    }
}
