//! AWS's limits on the rate of calls: token buckets, which simulated time refills.

use std::collections::BTreeMap;

use plimsoll_model::Time;
use plimsoll_wire::{Fault, Operation};
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Bucket {
    EcsTaskReads,
    EcsTaskWrites,
    EcsServiceReads,
    EcsDefinitionReads,
    EcsProviderReads,
    EcsClusterReads,
    EcsProtectionReads,
    Autoscaling,
    Ec2Reads,
    Ec2UnfilteredReads,
    Ec2Terminations,
    Ec2Writes,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Allowance {
    pub burst: u32,
    pub refill_per_s: u32,
}

/// From AWS's pages on request throttling. Auto Scaling's is not published, and is an assumption.
const ALLOWANCES: [(Bucket, u32, u32); 12] = [
    (Bucket::EcsTaskReads, 100, 20),
    (Bucket::EcsTaskWrites, 100, 40),
    (Bucket::EcsServiceReads, 100, 20),
    (Bucket::EcsDefinitionReads, 50, 20),
    (Bucket::EcsProviderReads, 50, 20),
    (Bucket::EcsClusterReads, 50, 20),
    (Bucket::EcsProtectionReads, 200, 80),
    (Bucket::Autoscaling, 40, 10),
    (Bucket::Ec2Reads, 100, 20),
    (Bucket::Ec2UnfilteredReads, 50, 10),
    (Bucket::Ec2Terminations, 100, 5),
    (Bucket::Ec2Writes, 50, 5),
];

pub struct Throttle {
    pub is_on: bool,
    pub allowances: BTreeMap<Bucket, Allowance>,
    /// The tokens that each bucket lacked at its last use. EC2 has a bucket of each kind for every operation.
    spent: BTreeMap<(Bucket, Option<&'static str>), (u64, Time)>,
}

impl Throttle {
    pub fn new(is_on: bool) -> Self {
        let allowances = ALLOWANCES.map(|(bucket, burst, refill_per_s)| (bucket, Allowance { burst, refill_per_s }));
        Self { is_on, allowances: allowances.into(), spent: BTreeMap::new() }
    }

    /// Takes a token for the call, or refuses it as its service would.
    pub fn admit(&mut self, operation: Operation, input: &serde_json::Value, now: Time) -> Result<(), Fault> {
        let Some(bucket) = self.is_on.then(|| bucket_of(operation, input)).flatten() else { return Ok(()) };
        let Allowance { burst, refill_per_s } = self.allowances[&bucket];
        let own = (operation.service.name == "ec2").then_some(operation.name);
        let (spent, at) = self.spent.entry((bucket, own)).or_insert((0, now));
        (*spent, *at) = (spent.saturating_sub(((now - *at) * refill_per_s.into()).0), now);
        if *spent < burst.into() {
            *spent += 1;
            return Ok(());
        }
        Err(match operation.service.name {
            "ec2" => Fault::new("RequestLimitExceeded", "Request limit exceeded.").status(503),
            "autoscaling" => Fault::new("Throttling", "Rate exceeded").status(400),
            _ => Fault::new("ThrottlingException", "Rate exceeded").status(400),
        })
    }
}

fn bucket_of(operation: Operation, input: &serde_json::Value) -> Option<Bucket> {
    let is_narrowed = || ["Filters", "InstanceIds", "MaxResults", "NextToken"].iter().any(|it| input.get(it).is_some());
    Some(match (operation.service.name, operation.name) {
        ("ecs", "ListTasks" | "DescribeTasks" | "ListContainerInstances" | "DescribeContainerInstances") => {
            Bucket::EcsTaskReads
        }
        ("ecs", "RunTask" | "StopTask" | "UpdateContainerInstancesState") => Bucket::EcsTaskWrites,
        ("ecs", "ListServices" | "DescribeServices") => Bucket::EcsServiceReads,
        ("ecs", "DescribeTaskDefinition") => Bucket::EcsDefinitionReads,
        ("ecs", "DescribeCapacityProviders") => Bucket::EcsProviderReads,
        ("ecs", "DescribeClusters") => Bucket::EcsClusterReads,
        ("ecs", "GetTaskProtection") => Bucket::EcsProtectionReads,
        ("autoscaling", _) => Bucket::Autoscaling,
        ("ec2", "DescribeInstances") if !is_narrowed() => Bucket::Ec2UnfilteredReads,
        ("ec2", "TerminateInstances") => Bucket::Ec2Terminations,
        ("ec2", _) if operation.is_read() => Bucket::Ec2Reads,
        ("ec2", _) => Bucket::Ec2Writes,
        _ => return None,
    })
}
