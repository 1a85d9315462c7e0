//! Load balancers and other traffic sources, which are recorded and carry no traffic.

use serde_json::{Value, json};

use super::names::requested_group;
use super::settings::{self, Record};
use super::{SERVICE, listing, paging};
use crate::Account;
use crate::api::fit::overlay;
use crate::api::{Reply, Request, Topic};

pub(in crate::api) const TOPIC: Topic = Topic {
    service: SERVICE,
    operations: &[
        ("AttachLoadBalancers", attach),
        ("AttachLoadBalancerTargetGroups", attach),
        ("AttachTrafficSources", attach),
        ("DetachLoadBalancers", detach),
        ("DetachLoadBalancerTargetGroups", detach),
        ("DetachTrafficSources", detach),
        ("DescribeLoadBalancers", |account, request| {
            describe(account, request, "LoadBalancers", "LoadBalancerName", Some("elb"))
        }),
        ("DescribeLoadBalancerTargetGroups", |account, request| {
            describe(account, request, "LoadBalancerTargetGroups", "LoadBalancerTargetGroupARN", Some("elbv2"))
        }),
        ("DescribeTrafficSources", |account, request| {
            describe(account, request, "TrafficSources", "Identifier", request.text("TrafficSourceType"))
        }),
    ],
    observe: None,
};

/// The type of each source, by its identifier.
pub(super) type Sources = std::collections::BTreeMap<String, &'static str>;

/// What a request or a group's settings list, in any of the three ways.
pub(super) fn sources(holder: &Value) -> Sources {
    let items = |member: &str| holder[member].as_array().into_iter().flatten();
    let named = items("TrafficSources").map(|source| &source["Identifier"]);
    let identifiers = items("LoadBalancerNames").chain(items("TargetGroupARNs")).chain(named);
    let kind = |identifier: &str| match identifier.split(':').nth(2) {
        None => "elb",
        Some("vpc-lattice") => "vpc-lattice",
        Some(_) => "elbv2",
    };
    identifiers.filter_map(Value::as_str).map(|identifier| (identifier.to_owned(), kind(identifier))).collect()
}

pub(super) fn lists(sources: &Sources) -> Value {
    let of_kind = |wanted: &str| Vec::from_iter(sources.iter().filter(|(_, kind)| **kind == wanted).map(|(id, _)| id));
    let all = Vec::from_iter(sources.iter().map(|(id, kind)| json!({"Identifier": id, "Type": kind})));
    json!({"LoadBalancerNames": of_kind("elb"), "TargetGroupARNs": of_kind("elbv2"), "TrafficSources": all})
}

fn attach(account: &mut Account, request: &Request) -> Reply {
    change(account, request, |attached, named| attached.extend(named))
}

fn detach(account: &mut Account, request: &Request) -> Reply {
    change(account, request, |attached, named| attached.retain(|id, _| !named.contains_key(id)))
}

fn change(account: &mut Account, request: &Request, change: fn(&mut Sources, Sources)) -> Reply {
    let (_, group) = requested_group(account, request)?;
    let (name, mut settings) = (group.name().clone(), settings::current(account, group));
    let mut attached = sources(&settings);
    change(&mut attached, sources(&request.0));
    overlay(&mut settings, lists(&attached));
    Record::amend(account, name.as_str(), |record| record.keep_settings(&settings));
    Ok(json!({}))
}

fn describe(account: &Account, request: &Request, list: &str, id_member: &str, wanted: Option<&str>) -> Reply {
    let (_, group) = requested_group(account, request)?;
    let attached = sources(&settings::current(account, group));
    let state = if group.in_service() > 0 { "InService" } else { "Added" };
    let page = paging(50, 100).page(request, |after: Option<String>| {
        let is_wanted = move |(id, kind): &(String, &str)| {
            after.as_ref().is_none_or(|after| id > after) && wanted.is_none_or(|wanted| wanted == *kind)
        };
        attached.into_iter().filter(is_wanted).map(|(id, kind)| {
            let mut source = json!({id_member: id, "State": state});
            if list == "TrafficSources" {
                source["Type"] = kind.into();
            }
            (id, source)
        })
    })?;
    Ok(listing(list, page))
}
