//! Scalable targets and their tags.

use plimsoll_cloud::policies::ScalerId;
use plimsoll_model::scaling::{Scalable, ScalableTarget};
use plimsoll_model::{ACCOUNT_ID, Time};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{PAGING, SERVICE, identity, requested_target, scope};
use crate::Account;
use crate::api::ecs::names::{long_id, number_of};
use crate::api::fit::{fit, overlay};
use crate::api::plain_tags::{self, Tagged, Tags};
use crate::api::request::read;
use crate::api::{Refusal, Reply, Request, Topic, scaling};
use crate::records::Shelf;

pub(in crate::api) const TOPIC: Topic = Topic {
    service: SERVICE,
    operations: &[
        ("DeregisterScalableTarget", deregister),
        ("DescribeScalableTargets", describe),
        ("ListTagsForResource", Targets::list_tags),
        ("RegisterScalableTarget", register),
        ("TagResource", Targets::tag),
        ("UntagResource", Targets::untag),
    ],
    observe: None,
};

/// Under the target's ARN.
const REGISTRATIONS: Shelf<Registration> = Shelf::named("application-autoscaling.targets");
const KIND: &str = "scalable-target";
/// For ECS, AWS uses this role whichever one is passed.
const ROLE: &str =
    "aws-service-role/ecs.application-autoscaling.amazonaws.com/AWSServiceRoleForApplicationAutoScaling_ECSService";

#[derive(Serialize, Deserialize)]
struct Registration {
    created: Time,
}

fn register(account: &mut Account, request: &Request) -> Reply {
    let target = requested_target(request)?;
    let (old, tags) = (registration(account, &target), plain_tags::with_requested::<Targets>(Tags::new(), request)?);
    if old.is_some() && !tags.is_empty() {
        let message = "The scalable target that you tried to tag already exists. To update its tags, use TagResource.";
        return Err(Refusal::Invalid(message.to_owned()));
    }
    // Each kind of scaling stays as it was unless the request names it.
    let mut accepted = json!({"SuspendedState": old.map(suspensions)});
    overlay(&mut accepted, request.0.clone());
    let is_new = old.is_none();
    account.cloud.register_scalable_target(read(&accepted)?)?;
    let arn = arn(account, &target);
    if is_new {
        account.records.put(&REGISTRATIONS, &arn, &Registration { created: account.cloud.now() });
        // A target that went with its service has left its records behind.
        plain_tags::set(account, &arn, &tags);
        scaling::forget_policies(account, &target);
    }
    Ok(json!({"ScalableTargetARN": arn}))
}

fn deregister(account: &mut Account, request: &Request) -> Reply {
    let target = requested_target(request)?;
    account.cloud.deregister_scalable_target(request.name("ResourceId"))?;
    let arn = arn(account, &target);
    account.records.remove(&REGISTRATIONS, &arn);
    plain_tags::set(account, &arn, &Tags::new());
    scaling::forget_policies(account, &target);
    Ok(json!({}))
}

fn describe(account: &mut Account, request: &Request) -> Reply {
    scope(request)?.list(account, (&PAGING, request), "ScalableTargets", |target| {
        registration(account, target).map(|it| (String::new(), described(account, target, it))).into_iter().collect()
    })
}

fn described(account: &Account, target: &Scalable, spec: &ScalableTarget) -> Value {
    let (arn, partition) = (arn(account, target), account.cloud.catalog().region().partition());
    let created = account.records.get(&REGISTRATIONS, &arn).map_or(Time::ZERO, |it| it.created);
    let mut described = json!({
        "MinCapacity": spec.min_capacity,
        "MaxCapacity": spec.max_capacity,
        "RoleARN": format!("arn:{partition}:iam::{}:role/{ROLE}", ACCOUNT_ID),
        "CreationTime": account.date(created),
        "SuspendedState": suspensions(spec),
        "ScalableTargetARN": arn,
    });
    overlay(&mut described, identity(&spec.resource_id));
    described
}

fn suspensions(spec: &ScalableTarget) -> Value {
    fit(SERVICE, "SuspendedState", &spec.suspended_state.unwrap_or_default())
}

fn registration<'a>(account: &'a Account, target: &Scalable) -> Option<&'a ScalableTarget> {
    account.cloud.scaler(target)?.registration.as_ref()
}

fn arn(account: &Account, target: &Scalable) -> String {
    let id = account.cloud.scaler_id(target).map(|id| long_id(KIND, id.0));
    arn_prefix(account) + &id.unwrap_or_default()
}

fn arn_prefix(account: &Account) -> String {
    account.arn(SERVICE, format_args!("{KIND}/0ec5"))
}

pub(super) fn with_arn<'a>(account: &'a Account, arn: &str) -> Option<&'a ScalableTarget> {
    let id = ScalerId(number_of(KIND, arn.strip_prefix(&arn_prefix(account))?)?);
    account.cloud.scaler_with_id(id)?.registration.as_ref()
}

struct Targets;

impl Tagged for Targets {
    const TOO_MANY: &'static str = "TooManyTagsException";

    fn requested_arn<'a>(account: &Account, request: &'a Request) -> Result<&'a str, Refusal> {
        let arn = request.name("ResourceARN");
        let missing = || Refusal::new("ResourceNotFoundException", format!("No scalable target has the ARN {arn}"));
        with_arn(account, arn).map(|_| arn).ok_or_else(missing)
    }

    fn listed(tags: Tags) -> Value {
        json!(tags)
    }
}
