//! Tags, which documents give as a map or as a list of pairs.

use std::collections::BTreeMap;
use std::fmt;

use schemars::JsonSchema;
use serde::de::{MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};

use crate::Violation;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(transparent)]
pub struct Tags(pub BTreeMap<String, String>);

impl Tags {
    /// The tags of one request, if ECS would take them.
    pub fn from_pairs(pairs: Vec<(String, String)>) -> Result<Self, Violation> {
        let mut tags = Self::default();
        for (key, value) in pairs {
            let length = Violation::outside("tags.value", value.chars().count() as u64, 0..=256);
            Self::validate_key(&key).or(length).map_or(Ok(()), Err)?;
            if tags.0.insert(key, value).is_some() {
                return Err(Violation::new("tags", "two tags have the same key", "remove one"));
            }
        }
        tags.validate_count().map_or(Ok(tags), Err)
    }

    pub fn validate_key(key: &str) -> Option<Violation> {
        let is_reserved = key.get(..4).is_some_and(|prefix| prefix.eq_ignore_ascii_case("aws:"));
        let reserved = || Violation::new("tags", "tag keys that start with `aws:` are AWS's own", "use another key");
        Violation::outside("tags.key", key.chars().count() as u64, 1..=128).or_else(|| is_reserved.then(reserved))
    }

    pub fn validate_count(&self) -> Option<Violation> {
        let message = format!("a resource may have 50 tags, and this one would have {}", self.0.len());
        (self.0.len() > 50).then(|| Violation::new("tags", message, "remove some"))
    }
}

#[derive(Deserialize)]
struct Pair {
    key: String,
    #[serde(default)]
    value: String,
}

struct EitherForm;

impl<'de> Visitor<'de> for EitherForm {
    type Value = Tags;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a map of tags, or a list of keys and values")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Tags, A::Error> {
        std::iter::from_fn(|| map.next_entry().transpose()).collect::<Result<_, _>>().map(Tags)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Tags, A::Error> {
        let pairs = std::iter::from_fn(|| list.next_element::<Pair>().transpose());
        pairs.map(|pair| pair.map(|Pair { key, value }| (key, value))).collect::<Result<_, _>>().map(Tags)
    }
}

impl<'de> Deserialize<'de> for Tags {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(EitherForm)
    }
}
