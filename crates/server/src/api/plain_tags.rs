//! The tags of alarms and of scalable targets.

use std::collections::BTreeMap;

use super::Refusal;
use crate::Account;
use crate::records::Shelf;

/// Under the resource's ARN.
const TAGS: Shelf<Tags> = Shelf::named("scaling.tags");
const MOST_TAGS: usize = 50;

pub type Tags = BTreeMap<String, String>;

pub fn of(account: &Account, arn: &str) -> Tags {
    account.records.get(&TAGS, arn).unwrap_or_default()
}

/// `tags` with `more`, unless AWS would refuse those. `too_many` is the service's code for that.
pub fn joined<'a>(
    mut tags: Tags,
    more: impl Iterator<Item = (&'a str, &'a str)>,
    too_many: &'static str,
) -> Result<Tags, Refusal> {
    for (key, value) in more {
        if !(1..=128).contains(&key.chars().count()) || value.chars().count() > 256 {
            return Err(Refusal::Invalid("A tag's key has 1 to 128 characters, and its value up to 256".to_owned()));
        }
        if key.starts_with("aws:") {
            return Err(Refusal::Invalid("Tag keys that start with aws: are reserved".to_owned()));
        }
        tags.insert(key.to_owned(), value.to_owned());
    }
    if tags.len() > MOST_TAGS {
        return Err(Refusal::new(too_many, format!("A resource can have {MOST_TAGS} tags at most")));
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

pub fn remove<'a>(account: &mut Account, arn: &str, keys: impl Iterator<Item = &'a str>) {
    let mut tags = of(account, arn);
    keys.for_each(|key| drop(tags.remove(key)));
    set(account, arn, &tags);
}
