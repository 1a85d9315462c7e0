//! The tags of instances, launch templates, images, and the default VPC and its subnets.

use std::collections::BTreeMap;
use std::ops::Bound;

use serde_json::{Value, json};

use super::filters::{Fields, Filters, TAG_KEY};
use super::{images, instances, network, page, paging, templates};
use crate::Account;
use crate::api::{Refusal, Reply, Request, Topic};
use crate::records::Shelf;

pub(in crate::api) const TOPIC: Topic = Topic {
    service: "ec2",
    operations: &[("CreateTags", create_tags), ("DeleteTags", delete_tags), ("DescribeTags", describe_tags)],
    observe: None,
};

const MOST_TAGS: usize = 50;
const LONGEST_KEY: usize = 128;
const LONGEST_VALUE: usize = 256;

pub(super) type Tags = BTreeMap<String, String>;

/// By resource id.
const TAGS: Shelf<Tags> = Shelf::named("ec2.tags");

fn get(account: &Account, id: &str) -> Tags {
    account.records.get(&TAGS, id).unwrap_or_default()
}

pub(super) fn set(account: &mut Account, id: &str, tags: &Tags) {
    if tags.is_empty() {
        account.records.remove(&TAGS, id);
    } else {
        account.records.put(&TAGS, id, tags);
    }
}

/// EC2 leaves the list out where it is empty.
pub(super) fn described(account: &Account, id: &str) -> Option<Value> {
    let tags = account.records.get(&TAGS, id)?;
    Some(tags.into_iter().map(|(key, value)| json!({"Key": key, "Value": value})).collect())
}

/// The tags that a list of `TagSpecifications` has for one type of resource.
pub(super) fn specified(specifications: &Value, resource_type: &str) -> Result<Tags, Refusal> {
    let own = specifications.as_array().into_iter().flatten().filter(|it| it["ResourceType"] == resource_type);
    with(Tags::new(), own.filter_map(|specification| specification["Tags"].as_array()).flatten())
}

/// The type of one of the server's own resources, as tags name it.
pub(super) fn resource_type(account: &Account, id: &str) -> Result<&'static str, Refusal> {
    match id.split_once('-').map_or("", |(prefix, _)| prefix) {
        "ami" => images::with_id(id).map(|_| "image").ok_or_else(|| images::missing(id)),
        "i" => instances::find(account, id).map(|_| "instance"),
        "lt" => templates::with_id(account, id).map(|_| "launch-template"),
        "subnet" => network::default_subnet_zone(account, id).map(|_| "subnet").ok_or(network::missing_subnet(id)),
        "vpc" => (id == network::DEFAULT_VPC).then_some("vpc").ok_or_else(|| network::missing_vpc(id)),
        _ => Err(Refusal::new("InvalidID", format!("The ID '{id}' is not valid"))),
    }
}

fn is_reserved(key: &str) -> bool {
    key.get(..4).is_some_and(|prefix| prefix.eq_ignore_ascii_case("aws:"))
}

fn key_of(tag: &Value) -> Result<&str, Refusal> {
    let key = tag["Key"].as_str().unwrap_or_default();
    if is_reserved(key) {
        Err(Refusal::Invalid("Tag keys starting with 'aws:' are reserved for internal use".to_owned()))
    } else if !(1..=LONGEST_KEY).contains(&key.chars().count()) {
        Err(Refusal::Invalid(format!("A tag's key has 1 to {LONGEST_KEY} characters")))
    } else {
        Ok(key)
    }
}

fn with<'a>(mut tags: Tags, more: impl IntoIterator<Item = &'a Value>) -> Result<Tags, Refusal> {
    for tag in more {
        let value = tag["Value"].as_str().unwrap_or_default();
        if value.chars().count() > LONGEST_VALUE {
            return Err(Refusal::Invalid(format!("A tag's value has at most {LONGEST_VALUE} characters")));
        }
        tags.insert(key_of(tag)?.to_owned(), value.to_owned());
    }
    if tags.keys().filter(|key| !is_reserved(key)).count() > MOST_TAGS {
        return Err(Refusal::new("TagLimitExceeded", format!("A resource has at most {MOST_TAGS} tags")));
    }
    Ok(tags)
}

/// Changes the tags of all the request's resources, or of none.
fn change(account: &mut Account, request: &Request, change: impl Fn(Tags) -> Result<Tags, Refusal>) -> Reply {
    const MOST_RESOURCES: usize = 1000;
    if request.items("Resources").len() > MOST_RESOURCES {
        return Err(Refusal::Invalid(format!("A call takes at most {MOST_RESOURCES} resources")));
    }
    let changed = |id| resource_type(account, id).and_then(|_| Ok((id, change(get(account, id))?)));
    for (id, tags) in request.texts("Resources").map(changed).collect::<Result<Vec<_>, _>>()? {
        set(account, id, &tags);
    }
    Ok(json!({}))
}

fn create_tags(account: &mut Account, request: &Request) -> Reply {
    change(account, request, |tags| with(tags, request.items("Tags")))
}

/// A tag with a value goes only if it has that value. Without any tags, all of the user's own go.
fn delete_tags(account: &mut Account, request: &Request) -> Reply {
    change(account, request, |mut tags| {
        tags.retain(|key, _| is_reserved(key) || !request.items("Tags").is_empty());
        for tag in request.items("Tags") {
            let key = key_of(tag)?;
            tags.retain(|own, value| own != key || tag["Value"].as_str().is_some_and(|asked| asked != value));
        }
        Ok(tags)
    })
}

fn describe_tags(account: &mut Account, request: &Request) -> Reply {
    const FIELDS: &Fields = &[
        ("key", "Tags.Key"),
        ("resource-id", "ResourceId"),
        ("resource-type", "ResourceType"),
        ("value", "Tags.Value"),
        TAG_KEY,
    ];
    let (account, filters) = (&*account, &Filters::of(request, FIELDS)?);
    let only = filters.only("ResourceId").unwrap_or_default();
    let (first, last) = (only.iter().min().copied().unwrap_or_default(), only.iter().max().copied());
    // Each tag is filtered as a resource that has no other.
    let of_resource = |(id, tags): (&str, Tags)| {
        let (id, kind) = (id.to_owned(), resource_type(account, id).ok()?);
        Some(tags.into_iter().filter_map(move |(key, value)| {
            let alone = json!({"ResourceId": id, "ResourceType": kind, "Tags": [{"Key": key, "Value": value}]});
            let tag = json!({"ResourceId": id, "ResourceType": kind, "Key": key, "Value": value});
            filters.pass(&alone).then(|| (format!("{id}/{key}"), tag))
        }))
    };
    page(request, "Tags", &paging(5..=1000), &Filters::default(), |after: Option<String>| {
        let from = after.as_deref().and_then(|key| key.split_once('/')).map_or(first, |(id, _)| id);
        let resources =
            account.records.between(&TAGS, Bound::Included(from), last.map_or(Bound::Unbounded, Bound::Included));
        resources.filter_map(of_resource).flatten().filter(move |(key, _)| Some(key) > after.as_ref())
    })
}
