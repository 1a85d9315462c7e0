//! `LaunchInstances`, which answers at once with what it could launch.

use std::collections::BTreeMap;

use plimsoll_cloud::autoscaling::{Group, Launched};
use plimsoll_model::{Purchase, Seconds, Time, TypeName, Zone};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::names::requested_group;
use super::{SERVICE, failures, settings};
use crate::Account;
use crate::api::ec2::network;
use crate::api::fit::overlay;
use crate::api::{Refusal, Reply, Request, Topic};
use crate::records::Shelf;

pub(in crate::api) const TOPIC: Topic =
    Topic { service: SERVICE, operations: &[("LaunchInstances", launch_instances)], observe: None };

const TOKEN_LIFE: Seconds = Seconds::hours(8);

/// By client token.
const CALLS: Shelf<Call> = Shelf::named("autoscaling.launches");
/// When each token expires, and the token, in the order of that time.
const EXPIRIES: Shelf<(Time, String)> = Shelf::named("autoscaling.launch_expiries");

#[derive(Serialize, Deserialize)]
struct Call {
    expires: Time,
    request: Value,
    reply: Value,
}

fn launch_instances(account: &mut Account, request: &Request) -> Reply {
    let (token, now) = (request.name("ClientToken"), account.cloud.now());
    if !(1..=64).contains(&token.len()) {
        return Err(Refusal::Invalid("ClientToken must have 1 to 64 characters.".to_owned()));
    }
    if let Some(call) = account.records.get(&CALLS, token).filter(|call| call.expires > now) {
        let mismatch = "The client token was already used with other parameters.";
        let is_same = call.request == request.0;
        return is_same.then_some(call.reply).ok_or_else(|| Refusal::new("IdempotentParameterMismatch", mismatch));
    }
    let (id, group) = requested_group(account, request)?;
    let zone = requested_zone(account, group, request)?;
    let units = request.number("RequestedCapacity").unwrap_or_default().clamp(0, u32::MAX.into()) as u32;
    let launched = match request.text("RetryStrategy") {
        Some("retry-with-group-configuration") => account.cloud.launch_instances_or_retry(id, units, zone.as_ref())?,
        _ => account.cloud.launch_instances(id, units, zone.as_ref())?,
    };
    let reply = reply(account, request, &launched)?;
    forget_expired(account);
    let expires = now + TOKEN_LIFE;
    account.records.put(&CALLS, token, &Call { expires, request: request.0.clone(), reply: reply.clone() });
    account.records.put(&EXPIRIES, &format!("{:020}:{token}", expires.0), &(expires, token.to_owned()));
    Ok(reply)
}

fn forget_expired(account: &mut Account) {
    let expired = account.records.under(&EXPIRIES, "").take_while(|(_, (expires, _))| *expires <= account.cloud.now());
    for (key, token) in Vec::from_iter(expired.map(|(key, (_, token))| (key.to_owned(), token))) {
        account.records.remove(&EXPIRIES, &key);
        account.records.remove(&CALLS, &token);
    }
}

fn requested_zone(account: &Account, group: &Group, request: &Request) -> Result<Option<Zone>, Refusal> {
    let current = settings::current(account, group);
    if let Some(subnet) = request.texts("SubnetIds").find(|id| !settings::subnets(&current).any(|own| own == *id)) {
        return Err(Refusal::Invalid(format!("The subnet '{subnet}' is not one of the group's.")));
    }
    let mut zones = settings::named_zones(account, &request.0)?;
    zones.extend(network::zones_of(account, request.texts("SubnetIds"))?);
    zones.dedup();
    match zones.len() {
        1 => Ok(zones.pop()),
        0 if group.spec.availability_zones.len() == 1 => Ok(None),
        _ => {
            Err(Refusal::Invalid("The request must name exactly one Availability Zone, or a subnet in it.".to_owned()))
        }
    }
}

fn reply(account: &Account, request: &Request, launched: &Launched) -> Reply {
    let (_, group) = requested_group(account, request)?;
    let purchase = group.requested_purchase();
    let pool = |instance_type: &TypeName, zone: &Zone, rest: Value| {
        let subnet = request.texts("SubnetIds").next().map(str::to_owned);
        let mut pool = json!({
            "InstanceType": instance_type,
            "MarketType": if purchase == Purchase::Spot { "Spot" } else { "OnDemand" },
            "SubnetId": subnet.or_else(|| settings::subnet_in(account, group, zone)),
            "AvailabilityZone": zone,
            "AvailabilityZoneId": network::zone_id(account, zone),
        });
        overlay(&mut pool, rest);
        pool
    };
    let mut by_pool = BTreeMap::<_, Vec<_>>::new();
    for (id, instance) in launched.instances.iter().filter_map(|&id| Some((id, account.cloud.instance(id)?))) {
        by_pool.entry((&instance.instance_type, &instance.zone)).or_default().push(id);
    }
    let instances = by_pool.into_iter().map(|((name, zone), ids)| pool(name, zone, json!({"InstanceIds": ids})));
    let errors = launched.errors.iter().map(|refused| {
        let (code, message) = failures::in_words(refused, purchase);
        pool(&refused.instance_type, &refused.zone, json!({"ErrorCode": code, "ErrorMessage": message}))
    });
    Ok(json!({
        "AutoScalingGroupName": group.name(),
        "ClientToken": request.name("ClientToken"),
        "Instances": Vec::from_iter(instances),
        "Errors": Vec::from_iter(errors),
    }))
}
