//! Keeps to a quarter of each of the account's rate limits, which everything else in the account shares.

use std::collections::BTreeMap;
use std::time::Duration;

use super::Call;

const SHARE: u32 = 4;
const LONGEST_BACK_OFF: Duration = Duration::from_secs(16);

/// The name of the call's token bucket, its size, and its refill a second, from AWS's pages on throttling.
fn bucket_of(call: &Call) -> (String, u32, u32) {
    let (shared, size, refill) = match (call.service.as_str(), call.operation.as_str()) {
        ("ecs", "ListTasks" | "DescribeTasks" | "ListContainerInstances" | "DescribeContainerInstances") => {
            (Some("task reads"), 100, 20)
        }
        ("ecs", "RunTask" | "StopTask" | "UpdateContainerInstancesState") => (Some("task writes"), 100, 40),
        ("ecs", "ListServices" | "DescribeServices") => (Some("service reads"), 100, 20),
        ("ecs", "DescribeTaskDefinition" | "DescribeCapacityProviders" | "DescribeClusters") => (None, 50, 20),
        ("ecs", "GetTaskProtection") => (None, 200, 80),
        ("ec2", operation) if operation.starts_with("Describe") => (None, 100, 20),
        ("ec2", _) => (None, 50, 5),
        // The figures from here on are assumed. Auto Scaling's come to 2 calls a second.
        ("autoscaling", _) => (Some("auto scaling"), 8, 8),
        ("dynamodb", _) => (None, 200, 80),
        _ => (None, 20, 10),
    };
    (shared.map_or_else(|| call.to_string(), str::to_owned), size, refill)
}

/// Its times count from any fixed moment.
#[derive(Debug, Default)]
pub struct Pace(BTreeMap<String, Bucket>);

#[derive(Debug, Default)]
struct Bucket {
    /// When it has all its tokens again.
    full_at: Duration,
    /// It doubles with each throttled call in a row.
    back_off: Duration,
}

impl Pace {
    /// Books a token, and gives the time until it may be used.
    pub fn book(&mut self, call: &Call, now: Duration) -> Duration {
        let (bucket, token, all) = self.bucket(call);
        bucket.full_at = bucket.full_at.max(now) + token;
        bucket.full_at.saturating_sub(now + all)
    }

    /// Empties the bucket, and keeps it empty for a while.
    pub fn throttled(&mut self, call: &Call, now: Duration) {
        let (bucket, token, all) = self.bucket(call);
        bucket.back_off = (bucket.back_off * 2).clamp(Duration::from_secs(1), LONGEST_BACK_OFF);
        bucket.full_at = bucket.full_at.max(now + all + bucket.back_off - token);
    }

    pub fn admitted(&mut self, call: &Call) {
        self.bucket(call).0.back_off = Duration::ZERO;
    }

    /// With the time in which it gains one token, and all of them.
    fn bucket(&mut self, call: &Call) -> (&mut Bucket, Duration, Duration) {
        let (name, size, refill) = bucket_of(call);
        let token = Duration::from_secs(SHARE.into()) / refill;
        (self.0.entry(name).or_default(), token, token * (size / SHARE))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn call(service: &str, operation: &str) -> Call {
        Call { service: service.into(), operation: operation.into() }
    }

    /// ECS allows these four 100 at once and 20 a second, between them.
    #[test]
    fn the_reads_of_tasks_and_instances_share_25_at_once_and_5_a_second() {
        let (mut pace, mut now) = (Pace::default(), Duration::ZERO);
        let calls = ["ListTasks", "DescribeTasks", "ListContainerInstances", "DescribeContainerInstances"];
        for (made, operation) in (1..=525).zip(calls.iter().cycle()) {
            now += pace.book(&call("ecs", operation), now);
            assert_eq!(now.is_zero(), made <= 25);
        }
        assert_eq!(now, Duration::from_secs(100));
        assert!(pace.book(&call("ecs", "ListServices"), now).is_zero());
    }

    #[test]
    fn the_wait_doubles_while_throttling_lasts() {
        let (mut pace, mut now, call) = (Pace::default(), Duration::ZERO, call("ecs", "ListTasks"));
        let mut wait_after_throttling = |pace: &mut Pace| {
            pace.throttled(&call, now);
            let wait = pace.book(&call, now);
            now += wait;
            wait.as_secs()
        };
        assert_eq!([(); 6].map(|()| wait_after_throttling(&mut pace)), [1, 2, 4, 8, 16, 16]);
        pace.admitted(&call);
        assert_eq!(wait_after_throttling(&mut pace), 1);
    }
}
