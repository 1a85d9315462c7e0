//! A service's scaling policies.

use plimsoll_cloud::policies::PolicySpec;
use plimsoll_model::scaling::{PolicyRef, ServicePolicy};
use serde_json::{Value, json};

use super::{PAGING, SERVICE, identity, requested_target, scope};
use crate::Account;
use crate::api::fit::overlay;
use crate::api::paging::Paging;
use crate::api::request::read;
use crate::api::scaling::{self, Accepted, is_wanted, without_blanks};
use crate::api::{Refusal, Reply, Request, Topic};

pub(in crate::api) const TOPIC: Topic = Topic {
    service: SERVICE,
    operations: &[("DeleteScalingPolicy", delete), ("DescribeScalingPolicies", describe), ("PutScalingPolicy", put)],
    observe: None,
};

fn requested_policy(request: &Request) -> Result<PolicyRef, Refusal> {
    Ok(PolicyRef { target: requested_target(request)?, name: request.name("PolicyName").to_owned() })
}

fn put(account: &mut Account, request: &Request) -> Reply {
    let (policy, accepted) = (requested_policy(request)?, without_blanks(request.0.clone()));
    account.cloud.put_service_scaling_policy(read(&accepted)?)?;
    Ok(scaling::record_policy(account, &policy, accepted))
}

fn delete(account: &mut Account, request: &Request) -> Reply {
    let policy = requested_policy(request)?;
    account.cloud.delete_scaling_policy(&policy)?;
    scaling::forget_policies(account, &policy.target);
    Ok(json!({}))
}

fn describe(account: &mut Account, request: &Request) -> Reply {
    scope(request)?.list(account, (&Paging { default_size: 10, ..PAGING }, request), "ScalingPolicies", |target| {
        let policies = account.cloud.scaler(target).into_iter().flat_map(|scaler| &scaler.policies);
        let wanted =
            policies.filter(|(name, _)| is_wanted(request, "PolicyNames", name)).filter_map(|(name, policy)| {
                let PolicySpec::Service(spec) = &policy.spec else { return None };
                Some((name.clone(), described(account, &spec.reference()?, spec)))
            });
        wanted.collect()
    })
}

fn described(account: &Account, policy: &PolicyRef, spec: &ServicePolicy) -> Value {
    let Accepted { request: mut described, created } = scaling::policy_request(account, policy, SERVICE, spec);
    overlay(&mut described, identity(&spec.resource_id));
    overlay(&mut described, scaling::links(account, policy));
    overlay(&mut described, json!({"PolicyType": spec.policy_type(), "CreationTime": account.date(created)}));
    described
}
