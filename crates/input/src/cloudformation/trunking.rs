//! Finds the account setting `awsvpcTrunking`, which a template can only change through a custom resource.

use std::collections::BTreeSet;

use plimsoll_model::Diagnostic;

use super::evaluate::Evaluator;
use super::{id_in, mentions, types};
use crate::document::{Entry, Node, Value};
use crate::stack::{Kind, Resource};

impl<'a> Evaluator<'a> {
    /// The first custom resource that switches trunking on, by its own properties or in its function's inline code.
    pub(super) fn trunking(&mut self, declared: &'a [Entry]) -> Option<Resource> {
        let functions = declared.iter().filter(|entry| entry.node.field("properties.code").is_some_and(names_setting));
        let (enabling, others): (Vec<_>, Vec<_>) = functions.partition(|entry| says_enabled(&entry.node));
        let [enabling, others] =
            [enabling, others].map(|functions| BTreeSet::from_iter(functions.into_iter().map(|entry| &*entry.key)));
        for Entry { key: id, position, node } in declared.iter().filter(|entry| is_custom(&entry.node)) {
            let token = node.field("properties.service_token");
            let calls = |ids: &BTreeSet<&str>| token.is_some_and(|token| mentions(token, &|t| ids.contains(id_in(t))));
            if !(names_setting(node) || calls(&enabling) || calls(&others)) || !self.is_created(node).ok()? {
                continue;
            }
            if calls(&enabling) || says_enabled(node) {
                let properties = Node { value: Value::Map(Default::default()), position: position.clone() };
                let name = properties.with(Value::text(&**id));
                return Some(Resource {
                    handling: super::handling(),
                    kind: Kind::Trunking,
                    id: id.to_string(),
                    name,
                    properties,
                    setup: Vec::new(),
                    spellings: Vec::new(),
                });
            }
            let warning = Diagnostic::warning(format!("`{id}` may change `awsvpcTrunking`, but its code is not run"));
            self.note(warning.help("if it switches it on, set `eni_trunking: true` in a scenario").at(position));
        }
        None
    }
}

pub(super) fn is_custom(resource: &Node) -> bool {
    types::name(resource)
        .is_some_and(|name| name.starts_with("Custom::") || name == "AWS::CloudFormation::CustomResource")
}

fn names_setting(node: &Node) -> bool {
    mentions(node, &|text| text.contains("awsvpcTrunking"))
}

fn says_enabled(node: &Node) -> bool {
    mentions(node, &|text| text.split(|letter: char| !letter.is_alphanumeric()).any(|word| word == "enabled"))
}
