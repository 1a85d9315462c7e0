//! Several templates as one deployment, in which imports meet exports whatever the order of the files.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use plimsoll_catalog::Catalog;
use plimsoll_model::Diagnostic;

use super::evaluate::{Evaluator, Premises};
use super::for_each;
use crate::document::{Node, Unknown, Value};
use crate::sources::{Context, identity};
use crate::stack::{Doubts, Parameters, Resource, STACK_NAME};

/// The longest chain of templates in which each imports from the one before.
const MAX_ROUNDS: usize = 32;

/// A value that goes from one template to another.
#[derive(Clone, Debug, PartialEq)]
pub struct Passed {
    pub value: Value,
    pub premises: Premises,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Export {
    pub passed: Passed,
    /// What comes before and after the name of its stack in its own name, if that is not known.
    pub around: Option<(String, String)>,
}

/// What the evaluations of all templates have in common.
#[derive(Default)]
pub struct Shared {
    pub steps: usize,
    pub depth: usize,
    /// By name, and then by the scope that exports it.
    pub exports: BTreeMap<String, BTreeMap<String, Export>>,
    /// The scope in which a logical id is also the resource's id. Other scopes put their names before it.
    pub owners: BTreeMap<String, String>,
    /// The nested templates, with the paths by which they were found.
    pub nested: BTreeMap<PathBuf, (PathBuf, Result<Node, Diagnostic>)>,
}

/// One use of a template.
#[derive(Default)]
pub struct Scope {
    pub name: String,
    pub is_alone: bool,
    pub overrides: Parameters,
    /// What a parent gives to a nested stack.
    pub passed: BTreeMap<String, Passed>,
    /// The files of the stacks around it and its own, outermost first.
    pub files: Vec<PathBuf>,
}

/// What a template and those nested in it come to.
#[derive(Default)]
pub struct Evaluated {
    pub resources: Vec<Resource>,
    pub notes: Vec<Diagnostic>,
    pub doubts: Doubts,
    pub outputs: BTreeMap<String, Passed>,
    pub imports: BTreeMap<String, Option<Passed>>,
}

impl Scope {
    pub fn stack_name(&self) -> String {
        if self.is_alone { STACK_NAME.to_owned() } else { format!("{}-{STACK_NAME}", self.name) }
    }
}

impl Shared {
    /// The export of that name, or else the only one whose name it could be.
    pub fn import(&self, name: &str) -> Option<Passed> {
        if let Some(exports) = self.exports.get(name) {
            return exports.values().next().filter(|_| exports.len() == 1).map(|export| export.passed.clone());
        }
        let all = self.exports.iter().flat_map(|(name, exports)| exports.values().map(move |export| (name, export)));
        let mut alike = all.filter(|(_, export)| {
            export.around.as_ref().is_some_and(|(before, after)| name.starts_with(before) && name.ends_with(after))
        });
        let (meant, export) = alike.next().filter(|_| alike.next().is_none())?;
        let mut passed = export.passed.clone();
        let message = format!("the names of the stacks are not known: assumed that `{name}` is the export `{meant}`");
        passed.premises.assumptions.push(Diagnostic::assumption(message));
        passed.premises.is_guess = true;
        Some(passed)
    }
}

pub fn resources(templates: &[Node], overrides: &Parameters, context: &mut Context) -> Vec<Resource> {
    let mut shared = Shared::default();
    let mut results = settle(templates, overrides, context.catalog, &mut shared);
    // A template that another nests is no stack of its own.
    let is_outer = |root: &&Node| !shared.nested.contains_key(&identity(Path::new(&*root.position.file)));
    let outer: Vec<_> = templates.iter().filter(is_outer).cloned().collect();
    if (1..templates.len()).contains(&outer.len()) {
        shared = Shared { nested: shared.nested, ..Shared::default() };
        results = settle(&outer, overrides, context.catalog, &mut shared);
    }
    context.files.extend(shared.nested.into_values().map(|(path, _)| path));
    let mut resources = Vec::new();
    for result in results {
        context.notes.extend(result.notes);
        context.doubts.extend(result.doubts);
        resources.extend(result.resources);
    }
    resources
}

/// Evaluates each template, and again for as long as what it imports changes.
fn settle(templates: &[Node], overrides: &Parameters, catalog: &Catalog, shared: &mut Shared) -> Vec<Evaluated> {
    let mut names = BTreeSet::new();
    let scopes = templates.iter().zip(1..).map(|(root, number): (_, usize)| {
        let path = PathBuf::from(&*root.position.file);
        let stem = Unknown::word(&path.file_prefix().unwrap_or_default().to_string_lossy());
        let name = if names.insert(stem.clone()) { stem } else { format!("{stem}-{number}") };
        let is_alone = templates.len() == 1;
        Scope { name, is_alone, overrides: overrides.clone(), files: vec![path], ..Scope::default() }
    });
    let uses: Vec<_> = templates.iter().zip(scopes).collect();
    let mut results: Vec<_> = uses.iter().map(|(root, scope)| evaluate(root, scope, catalog, shared)).collect();
    for round in 0..=MAX_ROUNDS {
        let mut is_settled = true;
        for ((root, scope), result) in uses.iter().zip(&mut results) {
            if result.notes.iter().any(is_fatal) || result.imports.iter().all(|(name, had)| shared.import(name) == *had)
            {
                continue;
            }
            is_settled = false;
            *result = evaluate(root, scope, catalog, shared);
            if round == MAX_ROUNDS {
                let message = format!("imports go in a circle, or through more than {MAX_ROUNDS} templates");
                result.notes.push(Diagnostic::unusable(message).help("remove one of the imports").at(&root.position));
            }
        }
        if is_settled {
            break;
        }
    }
    results
}

pub fn is_fatal(note: &Diagnostic) -> bool {
    note.level == plimsoll_model::Level::Unusable
}

/// The resources that a template would create, with their properties evaluated.
pub fn evaluate(root: &Node, scope: &Scope, catalog: &Catalog, shared: &mut Shared) -> Evaluated {
    let root = match for_each::expand(root, &scope.overrides, &mut shared.steps) {
        Ok(root) => root,
        Err(error) => return Evaluated { notes: vec![error], ..Evaluated::default() },
    };
    let mut evaluator = Evaluator::new(&root, scope, catalog, shared);
    evaluator.template(&root);
    evaluator.result
}
