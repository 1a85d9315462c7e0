//! The tags of every kind of resource. A provider's reach its instances, so the cloud keeps those.

use plimsoll_cloud::ecs::ProviderId;
use plimsoll_input::document::same_word;
use plimsoll_model::Unmodelled;
use plimsoll_model::ecs::Tags;
use serde_json::{Value, json};

use super::names;
use crate::Account;
use crate::api::refusal::refuse_if_any;
use crate::api::{Refusal, Reply, Request, Topic, request};
use crate::records::Shelf;

pub(in crate::api) const TOPIC: Topic = Topic {
    service: "ecs",
    operations: &[("ListTagsForResource", list_tags), ("TagResource", tag), ("UntagResource", untag)],
    observe: None,
};

/// By ARN.
const TAGS: Shelf<Tags> = Shelf::named("ecs.tags");

/// The request's `tags`, if ECS would take them.
pub(super) fn requested(request: &Request) -> Result<Tags, Refusal> {
    let text = |tag: &Value, member| tag[member].as_str().unwrap_or_default().to_owned();
    let pairs = Vec::from_iter(request.items("tags").iter().map(|tag| (text(tag, "key"), text(tag, "value"))));
    Tags::from_pairs(pairs).map_err(|violation| Refusal::Invalid(violation.message))
}

pub(super) fn of(account: &Account, arn: &str) -> Tags {
    account.records.get(&TAGS, arn).or_else(|| declared(account, arn)).unwrap_or_default()
}

/// Replaces a resource's tags. Setting none leaves no record.
pub(super) fn set(account: &mut Account, arn: &str, tags: &Tags) {
    if tags.0.is_empty() && declared(account, arn).is_none() {
        account.records.remove(&TAGS, arn);
    } else {
        account.records.put(&TAGS, arn, tags);
    }
}

/// As a reply has them.
pub(super) fn list(tags: &Tags) -> Value {
    tags.0.iter().map(|(key, value)| json!({"key": key, "value": value})).collect()
}

/// The tags that a resource has in its stack.
fn declared(account: &Account, arn: &str) -> Option<Tags> {
    let cloud = &account.cloud;
    let fields: &Unmodelled = match names::parse(account, arn)? {
        (names::CLUSTER, name) => &cloud.cluster(cloud.cluster_id(name)?)?.spec.unmodelled,
        (names::DEFINITION, name) => &cloud.definition(cloud.definition_id(name)?)?.spec.unmodelled,
        (names::SERVICE, path) => {
            let (cluster, name) = path.split_once('/')?;
            &cloud.service(names::service(account, cloud.cluster_id(cluster)?, name)?)?.spec.unmodelled
        }
        _ => return None,
    };
    request::read(fields.iter().find(|(key, _)| same_word(key, "tags"))?.1).ok()
}

enum Tagged<'a> {
    Provider(ProviderId),
    Other(&'a str),
}

impl<'a> Tagged<'a> {
    fn find(account: &Account, request: &'a Request) -> Result<Self, Refusal> {
        let arn = request.name("resourceArn");
        let invalid = |message: &str| Refusal::Invalid(message.to_owned());
        let (kind, path) = names::parse(account, arn).ok_or_else(|| invalid("The ARN is not one of this account."))?;
        let owner = || {
            let (cluster, _) =
                path.split_once('/').ok_or_else(|| invalid("Long arn format must be used for tagging."))?;
            names::cluster(account, Some(cluster))
        };
        let other = |exists: bool| exists.then_some(Self::Other(arn));
        let found = match kind {
            names::PROVIDER => account.cloud.provider_id(path).map(Self::Provider),
            names::CLUSTER => other(names::cluster(account, Some(arn)).map(|_| true)?),
            names::DEFINITION => {
                other(names::definition(account, arn).is_some_and(|id| names::definition_arn(account, id) == arn))
            }
            names::SERVICE => other(names::service(account, owner()?, arn).is_some()),
            names::TASK => other(names::task(account, owner()?, arn).is_some()),
            names::CONTAINER_INSTANCE => other(names::container_instance(account, owner()?, arn).is_some()),
            _ => None,
        };
        found.ok_or_else(|| invalid(&format!("The specified {} could not be found.", kind.replace('-', " "))))
    }

    fn tags(&self, account: &Account) -> Tags {
        match *self {
            Self::Provider(id) => account.cloud.provider(id).map(|it| it.spec.tags.clone()).unwrap_or_default(),
            Self::Other(arn) => of(account, arn),
        }
    }

    fn replace(&self, account: &mut Account, tags: Tags) -> Reply {
        match *self {
            Self::Provider(id) => account.cloud.tag_capacity_provider(id, tags)?,
            Self::Other(arn) => {
                refuse_if_any(tags.validate_count())?;
                set(account, arn, &tags);
            }
        }
        Ok(json!({}))
    }
}

fn list_tags(account: &mut Account, request: &Request) -> Reply {
    Ok(json!({"tags": list(&Tagged::find(account, request)?.tags(account))}))
}

fn tag(account: &mut Account, request: &Request) -> Reply {
    let resource = Tagged::find(account, request)?;
    let mut tags = resource.tags(account);
    tags.0.extend(requested(request)?.0);
    resource.replace(account, tags)
}

fn untag(account: &mut Account, request: &Request) -> Reply {
    let resource = Tagged::find(account, request)?;
    let mut tags = resource.tags(account);
    for key in request.texts("tagKeys") {
        refuse_if_any(Tags::validate_key(key))?;
        tags.0.remove(key);
    }
    resource.replace(account, tags)
}
