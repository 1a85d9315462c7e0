//! From the ids and ARNs by which Terraform's resources refer to each other, to what the model goes by.

use std::collections::BTreeMap;

use plimsoll_model::ecs::Cluster;

use super::fields::Fields;
use crate::document::{Node, Value};
use crate::stack::Kind;
use crate::terraform::computed::generated_name;

#[derive(Default)]
pub struct Links(BTreeMap<(Kind, String), Value>);

impl Links {
    pub fn add(&mut self, kind: Kind, address: &str, name: &Node, attributes: &Node) {
        if kind == Kind::ScalableTarget {
            return;
        }
        let goes_by_name = matches!(
            kind,
            Kind::LaunchTemplate | Kind::LaunchConfiguration | Kind::Group | Kind::Provider | Kind::Cluster
        );
        let target = if goes_by_name { name.value.clone() } else { Value::text(address) };
        let own = ["id", "arn", "arn_without_revision"].map(|key| attributes.get(key).and_then(Node::sketch));
        let family = name.sketch().filter(|_| kind == Kind::TaskDefinition);
        for alias in own.into_iter().chain([Some(address), family]).flatten() {
            self.0.insert((kind, alias.to_owned()), target.clone());
        }
    }

    /// Lets a plan give the `resource_id` of a service as the address of the service or of its scalable target.
    pub fn add_scalable(&mut self, kind: Kind, address: &str, attributes: &Node) {
        let linked = |key, kind| attributes.get(key).map(|node| node.with(self.target(node, kind)));
        let id = if kind == Kind::Service {
            let cluster = linked("cluster", Kind::Cluster);
            let cluster = cluster.as_ref().and_then(Node::sketch).and_then(|arn| arn.rsplit('/').next());
            let name = attributes.get("name").cloned().unwrap_or_else(|| attributes.with(generated_name(address)));
            Some(Value::text(format!(
                "service/{}/{}",
                cluster.unwrap_or(Cluster::DEFAULT_NAME),
                name.sketch().unwrap_or_default()
            )))
        } else {
            linked("resource_id", Kind::ScalableTarget).map(|id| id.value)
        };
        self.0.extend(id.map(|id| ((Kind::ScalableTarget, address.to_owned()), id)));
    }

    /// Replaces the reference, or each of those, under `key`.
    pub fn follow(&self, fields: &mut Fields, key: &str, kind: Kind) {
        fields.change(key, |node| self.target(node, kind));
    }

    fn target(&self, reference: &Node, kind: Kind) -> Value {
        if let Value::List(items) = &reference.value {
            return Value::List(items.iter().map(|item| item.with(self.target(item, kind))).collect());
        }
        let find = |alias: &str| self.0.get(&(kind, alias.to_owned()));
        // A pipeline may have deployed a later revision than the one that Terraform registered.
        let by_family = |text: &str| find(text.rsplit('/').next()?.split(':').next()?);
        let found = reference.sketch().and_then(|text| match kind {
            Kind::TaskDefinition => find(text).or_else(|| by_family(text)),
            _ => find(text),
        });
        found.unwrap_or(&reference.value).clone()
    }
}
