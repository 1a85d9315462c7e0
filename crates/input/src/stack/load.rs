//! The steps from sources to a whole stack.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use plimsoll_catalog::Catalog;
use plimsoll_model::stack::Stack;
use plimsoll_model::{Diagnostic, Errors, Position, Region, nearest};

use super::{Doubts, Parameters, Resource, assemble, complete, constraints, generated, limits, region};
use crate::document::Node;
use crate::sources::{Context, Sources};

/// As much of a stack as could be read.
#[derive(Clone, Debug, Default)]
pub struct Loaded {
    /// What an error concerns is left out of it, or marked as guessed.
    pub stack: Stack,
    /// In order of position.
    pub errors: Vec<Diagnostic>,
    /// Every file that was read.
    pub files: Vec<PathBuf>,
    /// The names of its parameters and variables.
    declared: BTreeSet<String>,
}

/// Reads files and folders as one stack. Without `region`, it is the one that the files name, or else us-east-1.
pub fn load_stack(
    paths: &[impl AsRef<Path>],
    parameters: &Parameters,
    region: Option<&Region>,
) -> Result<Stack, Errors> {
    Ok(read_whole(&Sources::of(paths), parameters, region)?.stack)
}

/// [`load_stack`], for files that are already parsed.
pub fn read_stack(documents: &[Node], parameters: &Parameters, region: Option<&Region>) -> Result<Stack, Errors> {
    let mut sources = Sources::default();
    documents.iter().for_each(|document| sources.add_document(document.clone()));
    Ok(read_whole(&sources, parameters, region)?.stack)
}

/// A stack without errors, that has something to run.
pub fn read_whole(sources: &Sources, parameters: &Parameters, region: Option<&Region>) -> Result<Loaded, Errors> {
    let loaded = read(sources, parameters, region);
    let mut errors = unknown_parameters(parameters, std::slice::from_ref(&loaded));
    errors.extend(loaded.errors.iter().cloned());
    if !loaded.errors.is_empty() {
        errors.extend(constraints::of_each(&loaded.stack));
        errors.sort_by(|a, b| a.position.cmp(&b.position));
    }
    let Stack { groups, providers, clusters, services, .. } = &loaded.stack;
    if errors.is_empty() && groups.len() + providers.len() + clusters.len() + services.len() == 0 {
        let position: Option<&Position> = sources.documents.first().map(|(_, document)| &document.position);
        let error = Diagnostic::unusable("the stack has no Auto Scaling group, capacity provider, cluster or service");
        errors.push(error.help("give the files that declare them").at(position));
        // What was left out, such as a module that is not downloaded, is the likely cause.
        let omissions = loaded.stack.notes.iter().filter(|note| note.message.contains("is left out"));
        errors.extend(omissions.map(|note| Diagnostic { level: plimsoll_model::Level::Unusable, ..note.clone() }));
    }
    if errors.is_empty() { Ok(loaded) } else { Err(Errors(errors)) }
}

impl Loaded {
    pub(crate) fn declares(&self, parameter: &str) -> bool {
        self.declared.contains(parameter)
    }

    pub(crate) fn empty(region: Option<&Region>) -> Self {
        let region = region.cloned().unwrap_or_else(|| region::DEFAULT.into());
        Self { stack: Stack { region, ..Stack::default() }, ..Self::default() }
    }
}

pub fn read(sources: &Sources, parameters: &Parameters, region: Option<&Region>) -> Loaded {
    let mut loaded = Loaded { errors: sources.errors.clone(), files: sources.files.clone(), ..Loaded::default() };
    if let Err(error) = fill(&mut loaded, sources, parameters, region) {
        loaded.errors.push(error);
    }
    loaded.errors.extend(loaded.stack.notes.extract_if(.., |note| note.is_error()));
    loaded.errors.sort_by(|a, b| a.position.cmp(&b.position));
    loaded.errors.dedup();
    let mut seen = BTreeSet::new();
    loaded.files.retain(|path| seen.insert(path.clone()));
    loaded
}

fn fill(
    loaded: &mut Loaded,
    sources: &Sources,
    parameters: &Parameters,
    chosen: Option<&Region>,
) -> Result<(), Diagnostic> {
    let named = chosen.cloned().or_else(|| region::named(sources, parameters));
    let mut catalog = Catalog::for_region(&named.clone().unwrap_or_else(|| region::DEFAULT.into()))?;
    let (mut resources, mut doubts, asked) = evaluate(loaded, sources, parameters, &catalog);
    match asked.filter(|_| chosen.is_none()) {
        Some(asked) if asked != *catalog.region() => {
            catalog = Catalog::for_region(&asked)?;
            (resources, doubts, _) = evaluate(loaded, sources, parameters, &catalog);
        }
        None if named.is_none() => loaded.stack.notes.insert(0, region::assumption()),
        _ => {}
    }
    limits::check_declared(&resources)?;
    let mut stack = assemble::assemble(resources, doubts, &catalog);
    loaded.stack.notes.append(&mut stack.notes);
    loaded.stack.notes.extend(constraints::as_written(&stack));
    limits::check_named(&stack)?;
    stack.notes = std::mem::take(&mut loaded.stack.notes);
    generated::name_providers(&mut stack, parameters);
    complete::complete(&mut stack, &catalog);
    loaded.stack = stack;
    Ok(())
}

/// The resources, what is in doubt about them, and the region that their files ask for.
fn evaluate(
    loaded: &mut Loaded,
    sources: &Sources,
    parameters: &Parameters,
    catalog: &Catalog,
) -> (Vec<Resource>, Doubts, Option<Region>) {
    let mut context = Context::new(parameters, catalog);
    let resources = sources.resources(&mut context);
    loaded.stack = Stack { region: catalog.region().clone(), notes: context.notes, ..Stack::default() };
    loaded.files.extend(context.files);
    loaded.declared = context.declared;
    (resources, context.doubts, context.region)
}

/// An error for each of `parameters` that no stack has, unless a file that could not be read may have it.
pub fn unknown_parameters(parameters: &Parameters, stacks: &[Loaded]) -> Vec<Diagnostic> {
    if stacks.iter().any(|stack| stack.declared.is_empty() && !stack.errors.is_empty()) {
        return Vec::new();
    }
    let declared: BTreeSet<_> = stacks.iter().flat_map(|stack| &stack.declared).map(String::as_str).collect();
    let unknown = parameters.keys().filter(|name| !declared.contains(name.as_str()));
    unknown.map(|name| no_such_parameter(name, declared.iter().copied())).collect()
}

pub fn no_such_parameter<'a>(name: &str, declared: impl Iterator<Item = &'a str>) -> Diagnostic {
    let names: Vec<_> = declared.filter(|name| !name.starts_with("AWS::")).collect();
    Diagnostic::unusable(format!("the stack has no parameter `{name}`")).help(
        match nearest(name, names.iter().copied()) {
            Some(meant) => format!("did you mean `{meant}`?"),
            None if names.is_empty() => "leave it out: the stack takes no parameters".to_owned(),
            None => format!("its parameters are {}", shortlist(&names)),
        },
    )
}

pub fn shortlist(names: &[&str]) -> String {
    const SHOWN: usize = 12;
    let list = names.iter().take(SHOWN).map(|name| format!("`{name}`")).collect::<Vec<_>>().join(", ");
    if names.len() > SHOWN { format!("{list} and {} more", names.len() - SHOWN) } else { list }
}
