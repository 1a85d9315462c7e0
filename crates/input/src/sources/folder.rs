//! What a folder holds.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use plimsoll_model::Diagnostic;

use super::{Format, Sources, assembly, format};
use crate::document::{self, Node};
use crate::text;

/// A file that has one of these and does not parse is a broken stack file, and not something else.
const MARKS: [&str; 3] = ["AWSTemplateFormatVersion", "AWS::ECS::", "AWS::AutoScaling::"];

/// Adds a folder as one stack: its cloud assembly, its Terraform source, or else the stack files directly in it.
pub fn add(sources: &mut Sources, folder: &Path) -> Result<(), Diagnostic> {
    if let Some(environments) = assembly::environments(folder) {
        return assembly::only(folder, environments).map(|environment| environment.add_to(sources));
    }
    let paths = list(folder)?;
    if paths.iter().any(|path| format::is_terraform_source(path)) {
        sources.terraform.push(folder.to_owned());
        return Ok(());
    }
    let mut is_empty = true;
    for path in paths {
        match stack_file(&path) {
            Ok(Some(document)) => sources.add(&path, Some(document)),
            Ok(None) => continue,
            Err(error) => sources.errors.push(error),
        }
        is_empty = false;
    }
    if is_empty { Err(no_stack(folder)) } else { Ok(()) }
}

pub fn no_stack(folder: &Path) -> Diagnostic {
    Diagnostic::unusable(format!("there is no stack file in {}", folder.display()))
        .help("give a folder with CloudFormation templates or Terraform source, or a cdk.out")
}

/// What is directly in a folder and not hidden, in order of name.
pub fn list(folder: &Path) -> Result<Vec<PathBuf>, Diagnostic> {
    let entries = fs::read_dir(folder).and_then(Iterator::collect::<io::Result<Vec<_>>>).map_err(|error| {
        Diagnostic::unusable(format!("cannot read {}: {error}", folder.display()))
            .help("check the folder and its permissions")
    })?;
    let shown = entries.iter().filter(|entry| !entry.file_name().to_string_lossy().starts_with('.'));
    let mut paths: Vec<_> = shown.map(fs::DirEntry::path).collect();
    paths.sort();
    Ok(paths)
}

/// The document of a file that was found in a folder, if it declares resources.
pub fn stack_file(path: &Path) -> Result<Option<Node>, Diagnostic> {
    if let Some(record) = format::may_be_document(path).then(|| crate::terraform::plan::load(path)).flatten() {
        return record
            .map(|document| Format::of(&document).map(|_| document))
            .or_else(|error| if error.position.is_some() { Err(error) } else { Ok(None) });
    }
    let text = (format::may_be_document(path) && path.is_file()).then(|| text::read(path, text::DOCUMENT_LIMIT_MIB));
    let Some(Ok(text)) = text else { return Ok(None) };
    match document::parse(&path.to_string_lossy(), &text) {
        Ok(document) => Ok(Format::of(&document).filter(|format| *format != Format::Parameters).map(|_| document)),
        Err(error) if MARKS.iter().any(|mark| text.contains(mark)) => Err(error),
        Err(_) => Ok(None),
    }
}
