//! Which resources CloudFormation creates before which.

use std::collections::{BTreeMap, BTreeSet};

use super::evaluate::{Evaluator, call};
use super::{id_in, nested};
use crate::document::{Entry, Node, Value};

/// How many references are followed in one template. Past that, the order is left untold.
const MAX_LINKS: usize = 1_000_000;
/// Stands among a resource's references for whatever it imports.
const IMPORT: &str = "Fn::ImportValue";

#[derive(Default)]
pub struct Order<'a> {
    direct: BTreeMap<&'a str, BTreeSet<&'a str>>,
    links: usize,
}

impl<'a> Evaluator<'a> {
    /// The ids of all that is created before `resource`. `None` if some of that is in another template.
    pub fn depends_on(&mut self, resource: &'a Entry) -> Option<BTreeSet<String>> {
        let (mut pending, mut found) = (vec![resource], BTreeSet::new());
        while let Some(entry) = pending.pop() {
            let direct = self.order.direct.entry(&entry.key).or_insert_with(|| named_by(&entry.node));
            self.order.links += direct.len();
            if self.order.links > MAX_LINKS || direct.contains(IMPORT) || nested::is_stack(&entry.node) {
                return None;
            }
            if direct.iter().any(|name| self.scope.passed.contains_key(*name)) {
                return None;
            }
            let earlier = direct.iter().filter_map(|name| self.resources.get(name).copied());
            pending.extend(earlier.filter(|entry| found.insert(&*entry.key)));
        }
        Some(found.into_iter().map(|name| self.id(name)).collect())
    }
}

pub fn imports(template: &Node) -> bool {
    named_by(template).contains(IMPORT)
}

fn named_by(resource: &Node) -> BTreeSet<&str> {
    let listed = resource.get("DependsOn").into_iter().flat_map(|names| names.items().iter().chain([names]));
    let mut names = listed.filter_map(Node::as_str).collect();
    references(resource, &mut names);
    names
}

fn references<'a>(node: &'a Node, names: &mut BTreeSet<&'a str>) {
    if let Some((function, argument)) = call(node) {
        let text = argument.items().first().unwrap_or(argument).as_str();
        match function {
            "Ref" | "GetAtt" => names.extend(text.map(id_in)),
            "Sub" => names.extend(text.into_iter().flat_map(|text| text.split("${").skip(1)).map(id_in)),
            "ImportValue" => names.extend([IMPORT]),
            _ => {}
        }
        return references(argument, names);
    }
    match &node.value {
        Value::List(items) => items.iter().for_each(|item| references(item, names)),
        Value::Map(entries) => entries.iter().for_each(|entry| references(&entry.node, names)),
        _ => {}
    }
}
