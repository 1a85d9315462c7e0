//! The operations, each a function from a request to a reply, both as `plimsoll_wire` spells them.

pub mod autoscaling;
pub mod ec2;
pub mod ecs;
pub mod fit;
pub mod paging;
pub mod refusal;
pub mod request;

mod application_autoscaling;
pub(crate) mod cloudwatch;
mod plain_tags;
mod scaling;
pub(crate) mod scheduler;
mod ssm;
mod sts;

use plimsoll_cloud::Event;
use plimsoll_model::Time;
use plimsoll_wire::{Fault, Operation};
use serde_json::Value;

use self::refusal::Refusal;
use self::request::Request;
use crate::Account;

pub type Reply = Result<Value, Refusal>;
type Handler = fn(&mut Account, &Request) -> Reply;

/// The operations of one service on one kind of resource.
struct Topic {
    service: &'static str,
    operations: &'static [(&'static str, Handler)],
    /// Keeps the histories that its operations return.
    observe: Option<fn(&mut Account, Time, &Event)>,
}

#[rustfmt::skip]
static TOPICS: &[Topic] = &[
    application_autoscaling::activities::TOPIC,
    application_autoscaling::policies::TOPIC,
    application_autoscaling::schedules::TOPIC,
    application_autoscaling::targets::TOPIC,
    autoscaling::policies::TOPIC,
    autoscaling::schedules::TOPIC,
    cloudwatch::alarms::TOPIC,
    cloudwatch::metrics::TOPIC,
    ecs::clusters::TOPIC,
    ecs::container_instances::TOPIC,
    ecs::definitions::TOPIC,
    ecs::providers::TOPIC,
    ecs::services::TOPIC,
    ecs::settings::TOPIC,
    ecs::tags::TOPIC,
    ecs::tasks::TOPIC,
    ec2::images::TOPIC,
    ec2::instances::TOPIC,
    ec2::network::TOPIC,
    ec2::spot::TOPIC,
    ec2::tags::TOPIC,
    ec2::templates::TOPIC,
    ec2::types::TOPIC,
    ec2::versions::TOPIC,
    ssm::TOPIC,
    autoscaling::activities::TOPIC,
    autoscaling::groups::TOPIC,
    autoscaling::hooks::TOPIC,
    autoscaling::instances::TOPIC,
    autoscaling::launches::TOPIC,
    autoscaling::metrics::TOPIC,
    autoscaling::refreshes::TOPIC,
    autoscaling::tags::TOPIC,
    autoscaling::traffic::TOPIC,
    autoscaling::warm_pools::TOPIC,
    scheduler::TOPIC,
    sts::TOPIC,
];

/// Whether the server answers this operation itself.
pub fn owns(operation: Operation) -> bool {
    handler(operation).is_some()
}

/// Whether a call that the server could answer is about things that it does not have, and another emulator may.
pub fn is_foreign(account: &Account, operation: Operation, input: &Value) -> bool {
    match operation.service.name {
        "ec2" => ec2::foreign::is_foreign(account, operation.name, &Request(input.clone())),
        "application-autoscaling" => application_autoscaling::is_foreign(account, &Request(input.clone())),
        "monitoring" => cloudwatch::is_foreign(account, operation.name, &Request(input.clone())),
        "ssm" => ssm::is_foreign(account, &Request(input.clone())),
        _ => false,
    }
}

fn handler(operation: Operation) -> Option<Handler> {
    let topics = TOPICS.iter().filter(|topic| topic.service == operation.service.name);
    topics.flat_map(|topic| topic.operations).find(|(name, _)| *name == operation.name).map(|(_, handler)| *handler)
}

pub(crate) fn call(account: &mut Account, operation: Operation, input: Value) -> Result<Value, Fault> {
    let unknown = || Fault::new("InvalidAction", format!("plimsoll does not answer {}", operation.name));
    let handler = handler(operation).ok_or_else(unknown)?;
    ec2::stop_dry_run(&input)?;
    let output = handler(account, &Request(input)).map_err(|refusal| refusal.into_fault(operation.service))?;
    // So every reply that any test gets has been held against the model.
    debug_assert_eq!(operation.audit(&output), Ok(()), "in the reply to {}", operation.name);
    Ok(output)
}

pub(crate) fn observe(account: &mut Account, time: Time, event: &Event) {
    TOPICS.iter().filter_map(|topic| topic.observe).for_each(|observe| observe(account, time, event));
}
