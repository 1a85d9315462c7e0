//! Evaluates Terraform and OpenTofu source, as far as that is possible without a provider.

mod blocks;
mod config;
mod dependencies;
mod evaluator;
mod expressions;
mod files;
mod functions;
mod json;
mod limits;
mod modules;
mod parse;
mod region;
mod resources;
mod syntax;
mod types;
mod value;
mod variables;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use plimsoll_catalog::Catalog;
use plimsoll_model::Diagnostic;

use self::config::Config;
use self::evaluator::{Evaluator, ROOT};
use self::files::Files;
use self::modules::Module;
use self::value::{Data, Failure, Outcome};
use self::variables::{Inputs, WORKSPACE};
use super::Block;
use crate::document::Node;
use crate::sources::Context;
use crate::stack::Parameters;

/// The resources of the configurations that `paths` name: folders, files of source, and files of values.
pub(crate) fn read(paths: &[PathBuf], context: &mut Context) -> Vec<Block> {
    let (values, sources): (Vec<_>, Vec<_>) = paths.iter().partition(|path| holds_values(path));
    let mut roots = BTreeMap::<_, Vec<_>>::new();
    for path in sources.into_iter().map(|path| files::tidy(path)) {
        if Path::new(".").join(&path).is_dir() {
            roots.entry(path).or_default();
        } else {
            roots.entry(path.parent().map(Path::to_owned).unwrap_or_default()).or_default().push(path);
        }
    }
    if let Some(path) = values.first().filter(|_| roots.is_empty()) {
        let error = Diagnostic::unusable(format!("{} holds only the values of variables", path.display()));
        context.notes.push(error.help("give the folder of the Terraform source too"));
    }
    let mut blocks = Vec::new();
    for (folder, named) in roots {
        match read_root(&folder, &named, &values, context) {
            Ok(more) => blocks.extend(more),
            Err(failure) => context.notes.push(diagnostic(failure)),
        }
    }
    blocks
}

/// Evaluates the resources of a configuration of one file, and returns the map of its outputs.
pub fn outputs(file: &str, text: &str, catalog: &Catalog) -> Result<Node, Diagnostic> {
    let (body, _) = parse::body(file, text)?;
    let mut config = Config::default();
    config.add(&body)?;
    let root = Module::root(Rc::new(config), Path::new(file).parent().unwrap_or(Path::new("")));
    let parameters = Parameters::new();
    let mut evaluator = Evaluator::new(root, Files::default(), Inputs::new(&parameters), catalog);
    let outputs = evaluator.blocks().and_then(|_| evaluator.opened(&Data::Module(ROOT).at(&body.position)));
    outputs.and_then(|outputs| evaluator.node(&outputs, None)).map_err(diagnostic)
}

fn holds_values(path: &Path) -> bool {
    files::name(path).trim_end_matches(".json").ends_with(".tfvars")
}

fn read_root(folder: &Path, named: &[PathBuf], values: &[&PathBuf], context: &mut Context) -> Outcome<Vec<Block>> {
    let mut files = Files::default();
    let config = root_config(folder, named, &mut files, &mut context.notes)?;
    context.declared.extend(config.all("var").map(|(name, _)| name).chain([WORKSPACE]).map(str::to_owned));

    let mut inputs = Inputs::new(context.parameters);
    for path in files::automatic_variables(folder)?.iter().chain(values.iter().copied()) {
        inputs.values.extend(files.variables(path)?.arguments.into_iter().map(|value| (value.name, value.expr)));
    }
    let mut evaluator = Evaluator::new(Module::root(config, folder), files, inputs, context.catalog);
    evaluator.read_downloads()?;
    let blocks = evaluator.blocks()?;
    evaluator.report_region(context)?;
    context.notes.extend(evaluator.notes.into_values());
    context.doubts.extend(evaluator.doubts);
    context.files.extend(evaluator.files.texts.into_keys());
    Ok(blocks)
}

/// A file stands for its folder, as it does to Terraform, unless the files there do not make one configuration.
fn root_config(
    folder: &Path,
    named: &[PathBuf],
    files: &mut Files,
    notes: &mut Vec<Diagnostic>,
) -> Result<Rc<Config>, Diagnostic> {
    let Some(first) = named.first() else { return files.module(folder) };
    let alone = files.config(named)?;
    let others: Vec<_> = files::sources(folder)?.into_iter().filter(|path| !named.contains(path)).collect();
    if others.is_empty() {
        return Ok(alone);
    }
    let together = files.config(&[named, &others].concat());
    notes.push(Diagnostic::note(match &together {
        Ok(_) => format!("read the other Terraform files in the folder of {} too, as Terraform does", first.display()),
        Err(error) => format!("the other Terraform files in the folder of {} are left out: {error}", first.display()),
    }));
    Ok(together.unwrap_or(alone))
}

fn diagnostic(failure: Failure) -> Diagnostic {
    let message = match failure {
        Failure::Fatal(error) => return *error,
        Failure::Invalid(reason) => reason,
        Failure::Open(open) => format!("{} is not known", open.unknown.what),
    };
    Diagnostic::unusable(message).help(limits::PASS_A_PLAN)
}
