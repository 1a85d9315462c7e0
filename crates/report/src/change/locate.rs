//! Finds the map or block of a file in which a key of a resource belongs.

use std::collections::BTreeMap;
use std::sync::Arc;

use plimsoll_input::de::join;
use plimsoll_input::document::same_word;
use plimsoll_input::is_terraform;
use plimsoll_model::scenario::Scenario;
use plimsoll_model::{Dialect, Position, Written};
use serde_json::Value;

use super::formulas::is_in_a_formula;
use super::resource::{Difference, Resource};
use super::source::{Member, Shape, Source, Trail};
use super::spelling::{Speller, Vocabulary};

/// The files that the resources to change are written in.
pub struct Sources {
    files: BTreeMap<Arc<str>, Option<Source>>,
    /// The text of all the stack's Terraform source.
    terraform: Vec<String>,
}

impl Sources {
    pub fn read(scenario: &Scenario, resources: &[Resource], mut read: impl FnMut(&str) -> Option<String>) -> Self {
        let mut files = BTreeMap::new();
        for resource in resources.iter().filter(|resource| resource.is_changed()) {
            let origin = resource.origin;
            for Position { file, .. } in origin.fields.values().map(|it| &it.position).chain(&origin.position) {
                // Nobody edits a plan or a state, and they hold secrets.
                if !is_output(resource) || resource.position().is_some_and(|own| own.file != *file) {
                    files.entry(file.clone()).or_insert_with(|| Source::parse(file.clone(), read(file)?));
                }
            }
        }
        let paths = scenario.files.iter().filter_map(|path| path.to_str()).filter(|path| is_terraform(path));
        Self { terraform: paths.filter(|_| !files.is_empty()).filter_map(read).collect(), files }
    }

    pub fn get(&self, file: &str) -> Option<&Source> {
        self.files.get(file)?.as_ref()
    }
}

/// Whether the resource was read from a plan or a state, without its source.
pub fn is_output(resource: &Resource) -> bool {
    matches!(resource.origin.handling.dialect, Some(Dialect::TerraformPlan | Dialect::TerraformState))
        && resource.position().is_some_and(|position| !is_terraform(&*position.file))
}

/// Where a difference is to be written.
pub struct Place<'a> {
    pub source: &'a Source,
    /// It ends with the map or block that holds the key.
    pub trail: Trail<'a>,
    /// The member that holds the value, where that is not under the field's own key.
    pub literal: Option<&'a Member>,
    /// How many resources are made from this text, and so change with it.
    pub users: usize,
}

impl<'a> Place<'a> {
    pub fn holder(&self) -> Option<&'a Member> {
        self.trail.last().copied()
    }
}

pub struct Locator<'a> {
    pub sources: &'a Sources,
    pub all: &'a [Resource<'a>],
    pub resource: &'a Resource<'a>,
}

impl<'a> Locator<'a> {
    /// In a YAML or JSON file. The positions of fields lead through conditions, aliases and envelopes.
    pub fn in_document(&self, source: &'a Source, difference: &Difference, speller: &Speller) -> Option<Place<'a>> {
        let fields = &self.resource.origin.fields;
        let entry = |written: &'a Written| Some((written, holder_of(source, written)?));
        let own = fields.get(&difference.path()).and_then(entry);
        // A field under another name may have been gathered from further in.
        let is_sibling = |(path, written): &(&String, &Written)| {
            let field = path.rsplit('.').next().unwrap_or(path);
            join(&difference.parent, field) == **path
                && (speller.vocabulary == Vocabulary::Scenario || same_word(field, &written.key))
        };
        // The last one, as what a merge key brings in is written earlier.
        let sibling = || {
            let siblings = fields.iter().filter(is_sibling).filter_map(|(_, it)| entry(it));
            siblings.max_by_key(|(written, _)| &written.position)
        };
        let Some((written, mut trail)) = own.or_else(sibling) else {
            return self.whole_entry(source).filter(|_| difference.parent.is_empty());
        };
        trail.extend(trail.last()?.named("launch_template_data").first());
        Some(Place { source, trail, literal: None, users: self.users_of(&written.position) })
    }

    /// An entry of a scenario's workload, which may have none of the model's fields.
    fn whole_entry(&self, source: &'a Source) -> Option<Place<'a>> {
        let (offset, mut trail) = source.trail(self.resource.position()?)?;
        trail.truncate(trail.iter().rposition(|it| it.value == offset && matches!(it.shape, Shape::Map { .. }))? + 1);
        self.resource.origin.handling.dialect.is_none().then_some(Place { source, trail, literal: None, users: 1 })
    }

    /// In the resource's own block. The positions of its fields do not help, as they tell where values come from.
    pub fn in_block(&self, source: &'a Source, difference: &Difference, speller: &Speller) -> Option<Place<'a>> {
        let position = self.resource.position()?;
        let (_, mut trail) = source.trail(position)?;
        trail.truncate(2);
        trail.get(1).filter(|block| block.key.starts_with("aws_") && block.shape == Shape::Block)?;
        let mut segments = difference.parent.split_terminator('.').peekable();
        let mut path = String::new();
        while let Some(field) = segments.next() {
            let blocks = trail.last()?.named(&speller.key(field));
            path = join(&path, field);
            let block = match (segments.next_if(|next| next.parse::<usize>().is_ok()), &blocks[..]) {
                // The model has a set of blocks in an order of its own.
                (Some(index), _) => {
                    path = join(&path, index);
                    let written = &self.resource.origin.fields.get(&path)?.position;
                    let (offset, _) = source.trail(written).filter(|_| written.file == source.name)?;
                    *blocks.iter().find(|block| block.span.start == offset && !block.is_computed)?
                }
                (None, [only]) if only.shape == Shape::Block => only,
                _ => return None,
            };
            trail.push(block);
        }
        let users = self.all.iter().filter(|other| other.position() == Some(position)).count();
        Some(Place { source, trail, literal: None, users })
    }

    /// Where Terraform gets a value from: the argument of a module, a local, a default or a variables file.
    pub fn at_literal(&self, difference: &Difference) -> Option<Place<'a>> {
        let (path, fields) = (difference.path(), &self.resource.origin.fields);
        let position = &fields.get(&path)?.position;
        let source = self.sources.get(&position.file)?;
        let (_, mut trail) = source.trail(position)?;
        let literal = trail.pop().filter(|it| it.shape == Shape::Scalar && !it.is_computed)?;

        let before = self.resource.before.pointer(&format!("/{}", path.replace('.', "/")))?;
        let written = source.text[literal.value..literal.span.end].trim_matches('"');
        let is_twin = |(other, it): (&String, &Written)| it.position == *position && !path.starts_with(other);
        let is_plain = matches!(difference.value, Value::Number(_) | Value::String(_) | Value::Bool(_));
        let is_it = is_plain && written == before.to_string().trim_matches('"') && !fields.iter().any(is_twin);
        let variable = trail.last().and_then(|block| block.key.strip_prefix("variable."));
        let name = variable.filter(|_| literal.key == "default").unwrap_or(&literal.key);
        let is_it = is_it && !is_in_a_formula(name, &self.sources.terraform);
        is_it.then(|| Place { source, trail, literal: Some(literal), users: self.users_of(position) })
    }

    fn users_of(&self, position: &Position) -> usize {
        self.all.iter().filter(|other| other.origin.fields.values().any(|it| it.position == *position)).count()
    }
}

/// The map in which the file has this key.
fn holder_of<'a>(source: &'a Source, written: &Written) -> Option<Trail<'a>> {
    let (offset, mut trail) = source.trail(&written.position).filter(|_| written.position.file == source.name)?;
    trail.truncate(trail.iter().position(|it| it.span.start == offset && same_word(&it.key, &written.key))?);
    Some(trail)
}
