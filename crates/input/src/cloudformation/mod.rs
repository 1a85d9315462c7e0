//! CloudFormation templates, those that the CDK writes included.
//!
//! Only the resources that bear on capacity are evaluated, so nothing elsewhere in a template can get in the way.

mod conditions;
mod evaluate;
mod for_each;
mod functions;
mod group_upkeep;
mod parameter_file;
mod parameters;
mod references;
mod trunking;
mod types;

use std::rc::Rc;

use plimsoll_catalog::Catalog;
use plimsoll_model::{Diagnostic, Dialect, Handling};

use self::evaluate::Evaluator;
pub use self::parameter_file::is_parameter_file;
use crate::document::{Entry, Node, Value};
use crate::sources::Context;
use crate::stack::{Kind, Parameters, Resource, no_such_parameter};

/// Whether a document is meant as a template.
pub fn is_template(root: &Node) -> bool {
    ["Resources", "AWSTemplateFormatVersion"].iter().any(|key| root.get(key).is_some())
}

pub(crate) fn read(templates: &[Node], parameter_files: &[Node], context: &mut Context) -> Vec<Resource> {
    for root in templates {
        let names = root.get("Parameters").into_iter().flat_map(Node::entries).map(|entry| &*entry.key);
        context
            .declared
            .extend(names.chain(references::DEPLOYMENT_PARAMETERS.map(|(name, _)| name)).map(str::to_owned));
    }
    let mut overrides = Parameters::new();
    for file in parameter_files {
        for Entry { key, position, node } in parameter_file::values(file, &mut context.notes) {
            if !context.declared.contains(&*key) {
                context.notes.push(no_such_parameter(&key, context.declared.iter().map(String::as_str)).at(&position));
            }
            overrides.insert(key.to_string(), node.as_str().unwrap_or_default().to_owned());
        }
    }
    overrides.extend(context.parameters.clone());
    templates.iter().flat_map(|root| resources(root, &overrides, context.catalog, &mut context.notes)).collect()
}

/// The resources that the template would create, with their properties evaluated. Errors go to `notes` too.
fn resources(root: &Node, overrides: &Parameters, catalog: &Catalog, notes: &mut Vec<Diagnostic>) -> Vec<Resource> {
    let root = match for_each::expand(root, overrides) {
        Ok(root) => root,
        Err(error) => {
            notes.push(error);
            return Vec::new();
        }
    };
    let declared = root.get("Resources").map_or(&[][..], Node::entries);
    if declared.is_empty() {
        let error = Diagnostic::refused("the template has no resources").help("add them as a map under `Resources`");
        notes.push(error.at(&root.get("Resources").unwrap_or(&root).position));
    }
    let mut evaluator = Evaluator::new(&root, overrides, catalog);
    let mut resources: Vec<_> = declared.iter().filter_map(|entry| evaluator.resource(entry)).collect();
    resources.extend(evaluator.trunking(declared));
    notes.append(&mut evaluator.notes);
    resources
}

impl<'a> Evaluator<'a> {
    fn resource(&mut self, entry: &'a Entry) -> Option<Resource> {
        let Some(known) = types::of(&entry.node) else {
            let remark = types::remark(entry)?;
            if self.is_created(&entry.node).ok()? {
                self.note(remark);
            }
            return None;
        };
        let errors = self.errors;
        if known.kind == Kind::Alarm && !self.names_a_policy(&entry.node) || !self.is_created(&entry.node).ok()? {
            return None;
        }
        let properties = match entry.node.get("Properties").filter(|properties| !properties.is_null()) {
            Some(properties) => self.evaluate(properties).ok()?.value,
            None => Value::Map(Rc::default()),
        };
        let properties = if known.kind == Kind::Group { self.with_upkeep(entry, properties) } else { properties };
        let name = self.name_of(entry).ok()?;
        let init = entry.node.get("Metadata").and_then(|metadata| metadata.get("AWS::CloudFormation::Init"));
        let mut setup = Vec::new();
        if let Some(init) = init {
            self.setup_scripts(init, &mut setup);
        }
        let properties = Node { value: properties, position: entry.position.clone() };
        (errors == self.errors).then(|| Resource {
            kind: known.kind,
            id: entry.key.to_string(),
            name,
            properties,
            setup,
            spellings: Vec::new(),
            handling: handling(),
        })
    }

    fn names_a_policy(&self, alarm: &Node) -> bool {
        mentions(alarm, &|text| {
            let known = self.resources.get(id_in(text)).and_then(|entry| types::of(&entry.node));
            known.is_some_and(|known| matches!(known.kind, Kind::GroupPolicy | Kind::ServicePolicy))
        })
    }

    /// The files and commands of `cfn-init` that may configure the ECS agent.
    fn setup_scripts(&mut self, init: &'a Node, scripts: &mut Vec<Node>) {
        let section =
            |name| init.entries().iter().filter_map(move |config| config.node.get(name)).flat_map(Node::entries);
        let files = section("files").filter(|file| file.key.ends_with("ecs.config"));
        let commands = section("commands").filter_map(|command| command.node.get("command"));
        let sources = files.filter_map(|file| file.node.get("content")).chain(commands.filter(|command| {
            mentions(command, &|text| text.contains("ECS_") || text.contains("Initialize-ECSAgent"))
        }));
        scripts.extend(sources.filter_map(|source| self.evaluate(source).ok()));
    }
}

fn handling() -> Handling {
    Handling { dialect: Some(Dialect::CloudFormation), ..Handling::default() }
}

/// The logical id in the argument of a `Ref`, `Fn::GetAtt` or `Fn::Sub`.
fn id_in(text: &str) -> &str {
    text.trim_start_matches("${").split(['.', '}']).next().unwrap_or_default()
}

fn mentions(node: &Node, is_sought: &impl Fn(&str) -> bool) -> bool {
    match &node.value {
        Value::List(items) => items.iter().any(|item| mentions(item, is_sought)),
        Value::Map(entries) => entries.iter().any(|entry| mentions(&entry.node, is_sought)),
        Value::Tagged(_, node) => mentions(node, is_sought),
        _ => node.as_str().is_some_and(is_sought),
    }
}
