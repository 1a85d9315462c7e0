//! The tags of groups.

use plimsoll_cloud::autoscaling::{Group, GroupId};
use plimsoll_model::group::GroupTag;
use serde_json::{Value, json};

use super::names::find_group;
use super::{SERVICE, filter, listing, paging};
use crate::Account;
use crate::api::{Refusal, Reply, Request, Topic};

pub(in crate::api) const TOPIC: Topic = Topic {
    service: SERVICE,
    operations: &[("CreateOrUpdateTags", create_or_update), ("DeleteTags", delete), ("DescribeTags", describe)],
    observe: None,
};

const RESOURCE_TYPE: &str = "auto-scaling-group";

pub(super) fn read(tag: &Value) -> GroupTag {
    let text = |member: &str| tag[member].as_str().unwrap_or_default().to_owned();
    GroupTag { key: text("Key"), value: text("Value"), propagate_at_launch: tag["PropagateAtLaunch"] != false }
}

fn requested(account: &Account, request: &Request) -> Result<Vec<(GroupId, GroupTag)>, Refusal> {
    let with_group = |tag: &Value| {
        if tag.get("ResourceType").is_some_and(|kind| kind != RESOURCE_TYPE) {
            return Err(Refusal::Invalid(format!("The only ResourceType is {RESOURCE_TYPE}.")));
        }
        Ok((find_group(account, tag["ResourceId"].as_str().unwrap_or_default())?.0, read(tag)))
    };
    request.items("Tags").iter().map(with_group).collect()
}

fn create_or_update(account: &mut Account, request: &Request) -> Reply {
    let tags = requested(account, request)?;
    account.cloud.create_or_update_group_tags(tags)?;
    Ok(json!({}))
}

fn delete(account: &mut Account, request: &Request) -> Reply {
    for (group, tag) in requested(account, request)? {
        account.cloud.delete_group_tag(group, &tag.key);
    }
    Ok(json!({}))
}

fn describe(account: &mut Account, request: &Request) -> Reply {
    let tests = request.items("Filters").iter().map(filter).map(|(name, values)| match name {
        RESOURCE_TYPE => Ok(("ResourceId", values)),
        "key" => Ok(("Key", values)),
        "value" => Ok(("Value", values)),
        "propagate-at-launch" => Ok(("PropagateAtLaunch", values)),
        _ => Err(unknown_filter(name)),
    });
    let tests = tests.collect::<Result<Vec<_>, _>>()?;
    let passes = |tag: &Value| {
        tests.iter().all(|(member, values)| match &tag[member] {
            Value::Bool(flag) => values.contains(&flag.to_string().into()),
            text => values.contains(text),
        })
    };
    let page = paging(50, 100).page(request, |after: Option<String>| {
        let is_later = move |key: &str| after.as_ref().is_none_or(|after| key.split_once(':') > after.split_once(':'));
        let tags = account.cloud.groups_by_name().flat_map(|(_, group)| descriptions(group));
        tags.filter(move |(key, tag)| is_later(key) && passes(tag))
    })?;
    Ok(listing("Tags", page))
}

/// In the order of their keys, each with its key for paging.
pub(super) fn descriptions(group: &Group) -> impl Iterator<Item = (String, Value)> {
    let mut tags = Vec::from_iter(&group.spec.tags);
    tags.sort_by_key(|tag| &tag.key);
    tags.into_iter().map(|GroupTag { key, value, propagate_at_launch }| {
        let description = json!({
            "ResourceId": group.name(),
            "ResourceType": RESOURCE_TYPE,
            "Key": key,
            "Value": value,
            "PropagateAtLaunch": propagate_at_launch,
        });
        (format!("{}:{key}", group.name()), description)
    })
}

pub(super) fn check_group_filters(filters: &[Value]) -> Result<(), Refusal> {
    let is_known = |name: &str| matches!(name, "tag-key" | "tag-value") || name.starts_with("tag:");
    let unknown = filters.iter().map(filter).find(|(name, _)| !is_known(name));
    unknown.map_or(Ok(()), |(name, _)| Err(unknown_filter(name)))
}

pub(super) fn group_matches(group: &Group, filters: &[Value]) -> bool {
    filters.iter().map(filter).all(|(name, values)| {
        let is_listed = |text: &String| values.iter().any(|value| value == text);
        group.spec.tags.iter().any(|tag| match name {
            "tag-key" => is_listed(&tag.key),
            "tag-value" => is_listed(&tag.value),
            _ => name.strip_prefix("tag:") == Some(&tag.key) && is_listed(&tag.value),
        })
    })
}

pub(super) fn unknown_filter(name: &str) -> Refusal {
    Refusal::Invalid(format!("The filter '{name}' is not valid."))
}
