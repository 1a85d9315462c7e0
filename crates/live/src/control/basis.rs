//! The cluster's stack and the account's catalog, which change too seldom to be read every cycle.

use std::collections::BTreeSet;

use plimsoll_catalog::Catalog;
use plimsoll_model::requirements::TypePattern;
use plimsoll_model::stack::Stack;
use plimsoll_model::{Errors, Purchase, Seconds, Time};
use serde_json::{Value, json};

use crate::{Aws, View, prices, stack};

/// A new version of a launch template changes nothing that a view shows.
const STACK_LIFE: Seconds = Seconds::minutes(15);
/// While there is a Spot Instance, the catalog is read with the stack.
const CATALOG_LIFE: Seconds = Seconds::hours(6);

pub struct Basis {
    pub stack: Stack,
    pub catalog: Catalog,
    /// Tells one reading from another.
    pub edition: u64,
    /// What the catalog covers. It only grows, as a snapshot never forgets a type.
    families: Families,
    outline: Value,
    read_at: Time,
    priced_at: Time,
}

impl Basis {
    /// `types` may be bought beside the groups' own.
    pub async fn read(aws: &Aws, view: &View, types: &[TypePattern]) -> Result<Self, Errors> {
        let mut families = Families::default();
        types.iter().for_each(|pattern| families.add(pattern.as_str()));
        let stack = read_stack(aws, view, &mut families).await?;
        let (catalog, now) = (families.catalog(aws).await?, view.read_at);
        Ok(Self { stack, catalog, edition: 0, families, outline: outline(view), read_at: now, priced_at: now })
    }

    pub async fn keep_fresh(&mut self, aws: &Aws, view: &View) -> Result<(), Errors> {
        let (now, outline, mut families) = (view.read_at, outline(view), self.families.clone());
        families.add_members(view);
        if outline == self.outline && families == self.families && now < self.read_at + STACK_LIFE {
            return Ok(());
        }
        let stack = read_stack(aws, view, &mut families).await?;
        let mut machines = view.instances.values().filter_map(|instance| instance.machine.as_ref());
        let has_spot = machines.any(|machine| machine.purchase == Purchase::Spot);
        if families != self.families || now >= self.priced_at + if has_spot { STACK_LIFE } else { CATALOG_LIFE } {
            (self.catalog, self.priced_at) = (families.catalog(aws).await?, now);
        }
        (self.stack, self.families) = (stack, families);
        (self.outline, self.read_at, self.edition) = (outline, now, self.edition + 1);
        Ok(())
    }
}

/// Patterns such as `m5.*`. A region's whole catalog takes about 30 calls, and a few families take three.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
struct Families(BTreeSet<String>);

impl Families {
    fn add(&mut self, name: &str) {
        self.0.insert(name.split_once('.').map_or_else(|| name.to_owned(), |(family, _)| format!("{family}.*")));
    }

    fn add_members(&mut self, view: &View) {
        let members = view.groups.values().flat_map(|group| group.members.values());
        BTreeSet::from_iter(members.map(|member| member.instance_type.as_str())).iter().for_each(|it| self.add(it));
    }

    /// Those of every type that a description names. Requirements may choose any.
    fn add_named_in(&mut self, described: &Value) {
        described.as_array().into_iter().flatten().for_each(|item| self.add_named_in(item));
        for (key, value) in described.as_object().into_iter().flatten() {
            match (key.as_str(), value.as_str()) {
                ("InstanceType", Some(name)) => self.add(name),
                ("InstanceRequirements", _) => self.add("*"),
                _ => self.add_named_in(value),
            }
        }
    }

    async fn catalog(&self, aws: &Aws) -> crate::Result<Catalog> {
        let patterns = Vec::from_iter(self.0.iter().map(String::as_str).filter(|pattern| !pattern.is_empty()));
        prices::catalog_of(aws, if patterns.is_empty() { &["*"] } else { &patterns }).await
    }
}

/// Adds to `families` all that the groups have or may launch.
async fn read_stack(aws: &Aws, view: &View, families: &mut Families) -> Result<Stack, Errors> {
    let documents = stack::documents(aws, view).await?;
    families.add_members(view);
    documents.files.iter().for_each(|(_, document)| families.add_named_in(document));
    documents.stack(&aws.region)
}

/// What a view shows of the settings that decide what a new instance is like.
fn outline(view: &View) -> Value {
    let fields = ["LaunchTemplate", "LaunchConfigurationName", "MixedInstancesPolicy", "AvailabilityZones"];
    let groups = view.groups.values().map(|group| fields.map(|field| &group.document[field]));
    let daemons = view.services.values().filter(|service| service.settings.is_daemon());
    json!([Vec::from_iter(groups), Vec::from_iter(daemons.map(|daemon| &daemon.settings.task_definition))])
}

#[cfg(test)]
mod tests {
    use super::*;

    fn families_of(overrides: Value) -> Vec<String> {
        let mut families = Families::default();
        families.add_named_in(&json!([{"MixedInstancesPolicy": {"LaunchTemplate": {"Overrides": overrides}}}]));
        families.0.into_iter().collect()
    }

    #[test]
    fn listed_types_need_their_families_and_requirements_need_every_type() {
        let listed = ["m5.large", "m5.xlarge", "c7i-flex.large"].map(|name| json!({"InstanceType": name}));
        assert_eq!(families_of(json!(listed)), ["c7i-flex.*", "m5.*"]);
        assert_eq!(families_of(json!([{"InstanceRequirements": {"VCpuCount": {"Min": 2}}}])), ["*"]);
    }
}
