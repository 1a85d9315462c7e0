//! Plans and state, as `terraform show -json` prints them, and `.tfstate` files.

mod address;
mod arguments;
mod candidates;
mod configuration;
mod entries;
mod images;
mod json;
mod sensitive;
mod settings;
mod twin;
mod unknowns;

use std::collections::{BTreeMap, BTreeSet};

use plimsoll_model::{Diagnostic, Dialect, Handling};

use self::address::Address;
use self::candidates::Index;
use self::configuration::Configuration;
use self::entries::{Recorded, is_true};
use self::images::Images;
pub use self::json::{load, may_hold_secrets, parse};
use self::sensitive::Censor;
pub use self::settings::{region, variables};
use self::unknowns::{Filler, Place};
use super::Block;
use crate::document::{Entry, Node, Value};

pub fn is_plan_or_state(root: &Node) -> bool {
    let has = |key| root.get(key).is_some();
    has("terraform_version") && (has("format_version") || has("lineage"))
}

/// The resources of a plan or state. `source` has those of its source, if that is given too.
pub fn blocks(root: &Node, source: &[Block], notes: &mut Vec<Diagnostic>) -> Vec<Block> {
    if is_true(root.get("errored")) {
        let error = Diagnostic::unusable("Terraform failed while it made this plan, so it is not whole");
        notes.push(error.help("mend what `terraform plan` reports, and plan again").at(&root.position));
    }
    let instances = entries::of(root);
    let parsed = instances.iter().filter_map(|(address, recorded)| Some((Address::parse(address)?, recorded)));
    // A subnet that is only looked up tells its zone all the same.
    let parsed: Vec<_> = parsed.filter(|(address, _)| !address.is_data || address.type_name == "aws_subnet").collect();
    let mut index = Index::default();
    for (address, recorded) in &parsed {
        index.add(
            address,
            recorded.unknown.is_some_and(|unknown| is_true(unknown.get("arn")) || is_true(unknown.get("id"))),
        );
    }
    let mut reader = Reader {
        is_plan: root.get("configuration").is_some(),
        configuration: Configuration::new(root),
        index,
        images: Images::new(&instances),
        source: source.iter().map(|block| (&*block.address, block)).collect(),
        censor: Censor::default(),
        notes,
    };
    let blocks: Vec<_> = parsed.iter().map(|(address, recorded)| reader.block(address, recorded)).collect();
    notes.extend(settings::other_regions(root, &blocks));
    blocks
}

struct Reader<'a, 'r> {
    is_plan: bool,
    configuration: Configuration<'a>,
    index: Index<'a>,
    images: Images<'a>,
    source: BTreeMap<&'r str, &'r Block>,
    censor: Censor,
    notes: &'r mut Vec<Diagnostic>,
}

impl<'a> Reader<'a, '_> {
    fn block(&mut self, address: &Address<'a>, recorded: &Recorded<'a>) -> Block {
        let source = self.source.get(&*address.to_string()).copied();
        let expressions = self.configuration.resource(address).and_then(|resource| resource.get("expressions"));
        let mut entries = self.censor.resource(recorded.values, recorded.sensitive).entries().to_vec();
        // Terraform keeps only a hash of a launch configuration's script.
        let is_hashed = address.type_name == "aws_launch_configuration";
        let script = source.filter(|_| is_hashed).and_then(|source| source.attributes.entry("user_data")).cloned();
        for better in self.images.describe(recorded.values).into_iter().chain(script) {
            entries.retain(|entry| entry.key != better.key);
            entries.push(better);
        }
        // The size of a group that exists is in its plan even if the configuration does not set it.
        let is_set =
            |key| source.map(|source| &source.attributes).or(expressions).is_none_or(|all| all.entry(key).is_some());
        if address.type_name == "aws_autoscaling_group" && !is_set("desired_capacity") {
            entries.retain(|entry| *entry.key != *"desired_capacity");
        }
        let values = recorded.node.with(Value::Map(entries.into()));
        let place = Place {
            unknown: recorded.unknown,
            expression: expressions,
            source: source.map(|source| &source.attributes),
        };
        let mut filler = Filler { address, configuration: &self.configuration, index: &self.index, notes: self.notes };
        let attributes = filler.block(address.type_name, &values, place);
        let handling =
            source.map_or_else(|| self.handling(address, recorded, expressions), |source| source.handling.clone());
        Block { address: address.to_string(), type_name: address.type_name.to_owned(), attributes, handling }
    }

    fn handling(&self, address: &Address<'a>, recorded: &Recorded<'a>, expressions: Option<&Node>) -> Handling {
        // Only their order of deletion matters. For thousands of services, each of which a state has depend on all
        // the task definitions, the lists would take gigabytes.
        let is_ordered = matches!(address.type_name, "aws_autoscaling_group" | "aws_ecs_cluster");
        let resources = is_ordered.then(|| self.dependencies(address, recorded, expressions)).flatten();
        let instances =
            |all: BTreeSet<_>| all.iter().flat_map(|one| self.index.instances(one)).map(ToString::to_string).collect();
        let dialect = if self.is_plan { Dialect::TerraformPlan } else { Dialect::TerraformState };
        Handling { dialect: Some(dialect), depends_on: resources.map(instances), ignored_changes: None }
    }

    fn dependencies(
        &self,
        address: &Address<'a>,
        recorded: &Recorded<'a>,
        expressions: Option<&Node>,
    ) -> Option<BTreeSet<Address<'a>>> {
        if !self.is_plan {
            return Some(recorded.dependencies.iter().filter_map(|other| Address::parse(other.as_str()?)).collect());
        }
        let is_dynamic = |entry: &Entry| {
            entry.node.items().iter().any(|item| !item.entries().is_empty())
                && expressions.is_none_or(|all| all.get(&entry.key).is_none())
        };
        (!recorded.values.entries().iter().any(is_dynamic)).then(|| self.configuration.dependencies(address))?
    }
}
