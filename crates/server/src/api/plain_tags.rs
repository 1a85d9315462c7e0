//! The tags of alarms and of scalable targets.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::{Refusal, Reply, Request};
use crate::Account;
use crate::records::Shelf;

/// Under the resource's ARN.
const TAGS: Shelf<Tags> = Shelf::named("scaling.tags");
const MOST_TAGS: usize = 50;

pub type Tags = BTreeMap<String, String>;

/// A kind of resource that has such tags.
pub trait Tagged {
    /// The service's code for too many tags.
    const TOO_MANY: &'static str;

    /// Refuses one that names no such resource.
    fn requested_arn<'a>(account: &Account, request: &'a Request) -> Result<&'a str, Refusal>;

    /// As the service lists them.
    fn listed(tags: Tags) -> Value;

    fn list_tags(account: &mut Account, request: &Request) -> Reply {
        Ok(json!({"Tags": Self::listed(of(account, Self::requested_arn(account, request)?))}))
    }

    fn tag(account: &mut Account, request: &Request) -> Reply {
        let arn = Self::requested_arn(account, request)?;
        let tags = with_requested::<Self>(of(account, arn), request)?;
        set(account, arn, &tags);
        Ok(json!({}))
    }

    fn untag(account: &mut Account, request: &Request) -> Reply {
        let arn = Self::requested_arn(account, request)?;
        let mut tags = of(account, arn);
        request.texts("TagKeys").for_each(|key| drop(tags.remove(key)));
        set(account, arn, &tags);
        Ok(json!({}))
    }
}

fn of(account: &Account, arn: &str) -> Tags {
    account.records.get(&TAGS, arn).unwrap_or_default()
}

/// `tags` with the request's, unless AWS would refuse those. One service takes a map, and the other a list.
pub fn with_requested<R: Tagged + ?Sized>(mut tags: Tags, request: &Request) -> Result<Tags, Refusal> {
    let mapped = request.0["Tags"].as_object().into_iter().flatten();
    let mapped = mapped.filter_map(|(key, value)| Some((key.as_str(), value.as_str()?)));
    let listed = request.items("Tags").iter().filter_map(|tag| tag["Key"].as_str().zip(tag["Value"].as_str()));
    for (key, value) in mapped.chain(listed) {
        if !(1..=128).contains(&key.chars().count()) || value.chars().count() > 256 {
            return Err(Refusal::Invalid("A tag's key has 1 to 128 characters, and its value up to 256".to_owned()));
        }
        if key.starts_with("aws:") {
            return Err(Refusal::Invalid("Tag keys that start with aws: are reserved".to_owned()));
        }
        tags.insert(key.to_owned(), value.to_owned());
    }
    if tags.len() > MOST_TAGS {
        return Err(Refusal::new(R::TOO_MANY, format!("A resource can have {MOST_TAGS} tags at most")));
    }
    Ok(tags)
}

pub fn set(account: &mut Account, arn: &str, tags: &Tags) {
    if tags.is_empty() {
        account.records.remove(&TAGS, arn);
    } else {
        account.records.put(&TAGS, arn, tags);
    }
}
