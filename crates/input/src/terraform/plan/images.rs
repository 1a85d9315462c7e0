//! What the data sources of a plan or state tell about an image's id.

use super::address::Address;
use super::entries::{Instances, text};
use crate::document::{Entry, Node, Value};

/// The values of the data sources that look images up.
pub struct Images<'a>(Vec<&'a Node>);

impl<'a> Images<'a> {
    pub fn new(instances: &Instances<'a>) -> Self {
        let is_lookup = |address| Address::parse(address).is_some_and(|at| at.is_data && at.type_name != "aws_subnet");
        Self(instances.iter().filter(|(address, _)| is_lookup(address)).map(|(_, found)| found.values).collect())
    }

    /// What to put in a launch template in place of, or beside, the `image_id` in its `values`.
    pub fn describe(&self, values: &Node) -> Option<Entry> {
        let entry = values.entries().iter().find(|entry| *entry.key == *"image_id")?;
        let id = entry.node.as_str().filter(|id| id.starts_with("ami-"))?;
        let (key, value) = self.0.iter().find_map(|found| {
            let public = text(found, "name").filter(|name| name.starts_with("/aws/service/"));
            match public.zip(text(found, "value").or(text(found, "insecure_value"))) {
                Some((name, value)) => value.contains(id).then(|| ("image_id", format!("resolve:ssm:{name}"))),
                None => {
                    let architecture =
                        text(found, "architecture").filter(|name| matches!(*name, "arm64" | "x86_64"))?;
                    (text(found, "id") == Some(id)).then(|| ("image_architecture", architecture.to_owned()))
                }
            }
        })?;
        Some(Entry { key: key.into(), position: entry.position.clone(), node: entry.node.with(Value::text(value)) })
    }
}
