//! Nested stacks, and the outputs that a template gives to others.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use plimsoll_model::Diagnostic;

use super::deployment::{self, Export, Passed, Scope, is_fatal};
use super::evaluate::{Evaluator, Outcome};
use super::types;
use crate::document::{self, Entry, Node, Unknown, Value};
use crate::sources::identity;

const MAX_NESTING: usize = 8;
/// What one use of a template costs at least, in bytes of text, so that templates cannot multiply without end.
const COST: usize = 16_384;

pub type Outputs = Rc<BTreeMap<String, Passed>>;

pub fn is_stack(resource: &Node) -> bool {
    matches!(types::name(resource), Some("AWS::CloudFormation::Stack" | "AWS::Serverless::Application"))
}

impl<'a> Evaluator<'a> {
    /// The outputs of a nested stack, whose resources join the template's the first time.
    pub fn nested(&mut self, entry: &'a Entry) -> Outcome<Outputs> {
        if let Some(outputs) = self.stacks.get(&*entry.key) {
            return outputs.clone().inspect_err(|_| self.errors += 1);
        }
        let outputs = self.visiting(entry, |this| this.deeper(&entry.node, |this| this.deploy(entry)));
        self.stacks.insert(&entry.key, outputs.clone());
        outputs
    }

    fn deploy(&mut self, Entry { key: id, position, node }: &'a Entry) -> Outcome<Outputs> {
        let path = self.locate(node);
        let root = path.as_ref().map(|path| {
            let parsed = self.shared.nested.entry(identity(path));
            parsed.or_insert_with(|| (path.clone(), document::load(path))).1.clone()
        });
        let (is_created, premises) = self.apart(|this| this.is_created(node));
        premises.assumptions.into_iter().for_each(|assumption| self.note(assumption));
        if !is_created? {
            return Ok(Outputs::default());
        }
        let Some((path, root)) = path.zip(root) else {
            let warning = Diagnostic::warning(format!("`{id}` is a nested stack, which is not read"));
            self.note(
                warning.help("put its template beside this one, under the name that its URL ends in").at(position),
            );
            return Ok(Outputs::default());
        };
        let root = root.map_err(|error| self.fail(error))?;
        if self.scope.files.iter().any(|outer| identity(outer) == identity(&path)) {
            let message = format!("`{id}` nests {}, which nests it in turn", path.display());
            return Err(self.refuse(message, "name another template", position));
        }
        if self.scope.files.len() > MAX_NESTING {
            let error = Diagnostic::unusable(format!("stacks are nested more than {MAX_NESTING} deep"));
            return Err(self.fail(error.help("give an inner template instead").at(position)));
        }
        let declared: usize = root.entries().iter().map(|section| section.node.entries().len()).sum();
        self.spend(COST + declared * size_of::<Entry>(), node)?;
        let scope = self.scope_of(id, node, path)?;
        let inner = deployment::evaluate(&root, &scope, self.catalog, self.shared);
        inner.notes.into_iter().for_each(|note| self.note(note));
        self.result.resources.extend(inner.resources);
        self.result.doubts.extend(inner.doubts);
        self.result.imports.extend(inner.imports);
        Ok(Rc::new(inner.outputs))
    }

    fn scope_of(&mut self, id: &str, stack: &'a Node, path: PathBuf) -> Outcome<Scope> {
        let name = if self.scope.is_alone { id.to_owned() } else { format!("{}-{id}", self.scope.name) };
        let mut scope = Scope { name, files: [&self.scope.files[..], &[path]].concat(), ..Scope::default() };
        scope
            .overrides
            .extend(self.scope.overrides.get_key_value("AWS::AccountId").map(|(k, v)| (k.clone(), v.clone())));
        for Entry { key, node, .. } in stack.field("properties.parameters").map_or(&[][..], Node::entries) {
            let (node, premises) = self.apart(|this| this.evaluate(node));
            let node = node?;
            if node.sketch().is_some() {
                scope.overrides.extend(node.as_str().map(|text| (key.to_string(), text.to_owned())));
                scope.passed.insert(key.to_string(), Passed { value: node.value, premises });
            }
        }
        Ok(scope)
    }

    /// The file that the CDK recorded, or else the longest end of the URL that is a file beside this template.
    fn locate(&mut self, stack: &'a Node) -> Option<PathBuf> {
        let own = self.scope.files.last()?;
        let folder = own.parent()?;
        let url = stack.field("properties.template_url").or_else(|| stack.field("properties.location"))?;
        let url = self.quietly(url)?.value;
        let url = stack.with(url).sketch()?.to_owned();
        let recorded = stack.get("Metadata").and_then(|all| all.get("aws:asset:path")?.as_str());
        let ends = url.rmatch_indices('/').take(MAX_NESTING).map(|(at, _)| &url[at + 1..]).collect::<Vec<_>>();
        let names = recorded.into_iter().chain([url.as_str()]).chain(ends.into_iter().rev());
        let found = names
            .map(|name| folder.join(name))
            .find(|path| path.is_file() && (!url.contains("://") || identity(path) != identity(own)));
        found.or_else(|| asset(self.scope.files.first()?, &url))
    }

    /// A value that has no bearing of its own, so that a fault in it is passed over.
    fn quietly(&mut self, node: &'a Node) -> Option<Passed> {
        let (notes, errors) = (self.result.notes.len(), self.errors);
        let (node, premises) = self.apart(|this| this.evaluate(node));
        if std::mem::replace(&mut self.errors, errors) == errors {
            return Some(Passed { value: node.ok()?.value, premises });
        }
        for note in self.result.notes.split_off(notes) {
            self.said.remove(&(note.message.clone(), note.position.clone()));
            if is_fatal(&note) {
                self.note(note);
            }
        }
        None
    }

    pub fn outputs(&mut self, root: &'a Node) {
        for Entry { key, node, .. } in root.get("Outputs").map_or(&[][..], Node::entries) {
            let is_given = |name| self.conditions.contains_key(name);
            let has_bad_condition = node.get("Condition").is_some_and(|name| !name.as_str().is_some_and(is_given));
            if has_bad_condition || !self.apart(|this| this.is_created(node)).0.unwrap_or(false) {
                continue;
            }
            let Some(passed) = node.get("Value").and_then(|value| self.quietly(value)) else { continue };
            let name = node.field("export.name").and_then(|name| Some(name.with(self.quietly(name)?.value)));
            if let Some(name) = name.as_ref().and_then(Node::sketch) {
                let around = name.split_once(&self.scope.stack_name()).map(|(a, b)| (a.to_owned(), b.to_owned()));
                let around = around.filter(|(before, after)| before.len() + after.len() > 0);
                let by_scope = self.shared.exports.entry(name.to_owned()).or_default();
                by_scope.insert(self.scope.name.clone(), Export { passed: passed.clone(), around });
            }
            self.result.outputs.insert(key.to_string(), passed);
        }
    }

    pub fn import(&mut self, name: &str, at: &Node) -> Outcome<Value> {
        self.spend(self.shared.exports.len(), at)?;
        let passed = self.shared.import(name);
        self.result.imports.insert(name.to_owned(), passed.clone());
        Ok(match passed {
            Some(passed) => self.receive(passed),
            None => Value::Unknown(Unknown::new(format!("the import `{name}`"), name)),
        })
    }

    pub fn receive(&mut self, passed: Passed) -> Value {
        self.rely_on(passed.premises);
        passed.value
    }
}

/// The file of a CDK asset, whose URL ends in its hash, from the list beside the outermost template.
fn asset(outermost: &Path, url: &str) -> Option<PathBuf> {
    let list = format!("{}.assets.json", outermost.to_str()?.strip_suffix(".template.json")?);
    let list = document::load(Path::new(&list)).ok()?;
    let hash = url.rsplit('/').next()?.strip_suffix(".json")?;
    Some(outermost.with_file_name(list.get("files")?.get(hash)?.field("source.path")?.as_str()?))
        .filter(|it| it.is_file())
}
