//! CloudFormation templates, those that the CDK writes included.
//!
//! Only the resources that bear on capacity are evaluated, so nothing elsewhere in a template can get in the way.

mod conditions;
mod deployment;
mod evaluate;
mod for_each;
mod functions;
mod group_upkeep;
mod nested;
mod order;
mod parameter_file;
mod parameters;
mod references;
mod trunking;
mod types;

use std::rc::Rc;

use plimsoll_model::{Dialect, Handling};

use self::evaluate::Evaluator;
pub use self::parameter_file::is_parameter_file;
use crate::document::{Entry, Node, Value};
use crate::sources::Context;
use crate::stack::{Kind, Parameters, Resource, no_such_parameter};

/// Whether a document is meant as a template.
pub fn is_template(root: &Node) -> bool {
    ["Resources", "AWSTemplateFormatVersion"].iter().any(|key| root.get(key).is_some())
}

/// Whether a template imports, and whether it exports.
pub(crate) fn links(root: &Node) -> (bool, bool) {
    let outputs = root.get("Outputs").map_or(&[][..], Node::entries);
    (order::imports(root), outputs.iter().any(|output| output.node.get("Export").is_some()))
}

/// Whether a template declares all that a parameter file sets.
pub(crate) fn takes(root: &Node, file: &Node) -> bool {
    let is_declared = |entry: &Entry| root.get("Parameters").is_some_and(|all| all.get(&entry.key).is_some());
    parameter_file::values(file, &mut Vec::new()).iter().all(is_declared)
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
    deployment::resources(templates, &overrides, context)
}

impl<'a> Evaluator<'a> {
    fn template(&mut self, root: &'a Node) {
        let declared = root.get("Resources").map_or(&[][..], Node::entries);
        if declared.is_empty() {
            let position = &root.get("Resources").unwrap_or(root).position;
            self.refuse("the template has no resources".to_owned(), "add them as a map under `Resources`", position);
        }
        for entry in declared.iter().filter(|entry| types::of(&entry.node).is_some()) {
            self.shared.owners.entry(entry.key.to_string()).or_insert_with(|| self.scope.name.clone());
        }
        for entry in declared {
            let errors = self.errors;
            self.is_guess = false;
            let resource = self.resource(entry);
            let is_missed = resource.is_none() && (self.is_guess || self.errors > errors);
            self.result.doubts.left_out.extend(types::of(&entry.node).filter(|_| is_missed).map(|known| known.kind));
            self.result.resources.extend(resource);
        }
        let trunking = self.trunking(declared);
        self.result.resources.extend(trunking);
        if !self.scope.is_alone {
            self.outputs(root);
        }
    }

    /// The id of a resource, which no resource of another template has.
    fn id(&self, logical: &str) -> String {
        match self.shared.owners.get(logical) {
            Some(owner) if *owner != self.scope.name => format!("{}-{logical}", self.scope.name),
            _ => logical.to_owned(),
        }
    }

    fn resource(&mut self, entry: &'a Entry) -> Option<Resource> {
        if nested::is_stack(&entry.node) {
            return self.nested(entry).ok().and(None);
        }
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
            id: self.id(&entry.key),
            name,
            properties,
            setup,
            spellings: Vec::new(),
            handling: Handling { depends_on: self.depends_on(entry), ..handling() },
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
