//! A group's scaling policies, among them the one that managed scaling keeps.

use plimsoll_cloud::policies::PolicySpec;
use plimsoll_cloud::{Event, autoscaling};
use plimsoll_model::Time;
use plimsoll_model::scaling::{GroupPolicy, PolicyRef, PolicyType, Scalable};
use serde_json::{Value, json};

use super::names::{group_name, requested_group};
use super::{SERVICE, paging};
use crate::Account;
use crate::api::cloudwatch::kept::ManagedPolicy;
use crate::api::fit::overlay;
use crate::api::paging::Paging;
use crate::api::request::read;
use crate::api::scaling::{self, Scope, is_wanted, without_blanks};
use crate::api::{Refusal, Reply, Request, Topic};

pub(in crate::api) const TOPIC: Topic = Topic {
    service: SERVICE,
    operations: &[("DeletePolicy", delete), ("DescribePolicies", describe), ("PutScalingPolicy", put)],
    observe: Some(observe),
};

pub(super) const PAGING: Paging = paging(50, 100);

/// The group that the request names, or else all of them.
pub(super) fn scope(account: &Account, request: &Request) -> Result<Scope, Refusal> {
    let groups = match request.text("AutoScalingGroupName") {
        Some(_) => vec![requested_group(account, request)?],
        None => account.cloud.groups().collect(),
    };
    Ok(Scope::These(groups.into_iter().map(|(_, group)| Scalable::Group(group.name().clone())).collect()))
}

fn put(account: &mut Account, request: &Request) -> Reply {
    let mut accepted = without_blanks(request.0.clone());
    accepted["AutoScalingGroupName"] = requested_group(account, request)?.1.name().as_str().into();
    let mut policy: GroupPolicy = read(&accepted)?;
    let older_magnitude = request.number("MinAdjustmentStep").and_then(|step| step.try_into().ok());
    policy.min_adjustment_magnitude = policy.min_adjustment_magnitude.or(older_magnitude);
    let reference = policy.reference();
    leave_to_ecs(account, &reference)?;
    account.cloud.put_scaling_policy(policy)?;
    Ok(scaling::record_policy(account, &reference, accepted))
}

fn delete(account: &mut Account, request: &Request) -> Reply {
    let name = request.name("PolicyName");
    let policy = match PolicyRef::from_arn(name).filter(|policy| matches!(policy.target, Scalable::Group(_))) {
        Some(policy) => policy,
        None => {
            let missing =
                || Refusal::Invalid("AutoScalingGroupName is required unless PolicyName is an ARN".to_owned());
            let group = group_name(request.text("AutoScalingGroupName").ok_or_else(missing)?);
            PolicyRef { target: Scalable::Group(group.into()), name: name.to_owned() }
        }
    };
    leave_to_ecs(account, &policy)?;
    // Terraform takes these two words to mean that the policy is gone.
    let not_found = |_| Refusal::Invalid(format!("Policy {} not found for {}", policy.name, policy.target));
    account.cloud.delete_scaling_policy(&policy).map_err(not_found)?;
    scaling::forget_policies(account, &policy.target);
    Ok(json!({}))
}

fn describe(account: &mut Account, request: &Request) -> Reply {
    scope(account, request)?.list(account, (&PAGING, request), "ScalingPolicies", |target| {
        let policies = account.cloud.scaler(target).into_iter().flat_map(|scaler| scaler.policies.values());
        let own = policies.filter_map(|policy| match &policy.spec {
            PolicySpec::Group(spec) => Some(described(account, spec)),
            PolicySpec::Service(_) => None,
        });
        let all = own.chain(ManagedPolicy::of(account, target).map(|policy| policy.described(account)));
        let wanted = all.filter_map(|policy| {
            let [name, arn, kind] =
                ["PolicyName", "PolicyARN", "PolicyType"].map(|it| policy[it].as_str().unwrap_or(""));
            let is_named = [name, arn].iter().any(|word| is_wanted(request, "PolicyNames", word));
            Some(((is_named && is_wanted(request, "PolicyTypes", kind)).then(|| name.to_owned())?, policy))
        });
        wanted.collect()
    })
}

fn described(account: &Account, spec: &GroupPolicy) -> Value {
    let mut policy = json!({"Enabled": true, "StepAdjustments": []});
    match spec.policy_type() {
        PolicyType::StepScaling => policy["MetricAggregationType"] = "Average".into(),
        PolicyType::TargetTrackingScaling => policy["TargetTrackingConfiguration"] = json!({"DisableScaleIn": false}),
        PolicyType::SimpleScaling | PolicyType::PredictiveScaling => {}
    }
    overlay(&mut policy, scaling::policy_request(account, &spec.reference(), SERVICE, spec).request);
    overlay(&mut policy, scaling::links(account, &spec.reference()));
    policy["PolicyType"] = json!(spec.policy_type());
    policy
}

fn leave_to_ecs(account: &Account, policy: &PolicyRef) -> Result<(), Refusal> {
    if ManagedPolicy::of(account, &policy.target).is_some_and(|managed| managed.reference() == *policy) {
        let message = format!("plimsoll does not model changes to {}; update its capacity provider", policy.name);
        return Err(Refusal::Invalid(message));
    }
    Ok(())
}

fn observe(account: &mut Account, _: Time, event: &Event) {
    if let Event::AutoScaling(autoscaling::Event::GroupDeleted { group }) = event {
        scaling::forget_policies(account, &Scalable::Group(group.clone()));
    }
}
