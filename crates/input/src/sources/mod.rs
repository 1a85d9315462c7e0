//! The way in for every stack: from paths to sources of a known format, and from those to their readers.

mod assembly;
mod folder;
mod format;
mod search;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use plimsoll_catalog::Catalog;
use plimsoll_model::{Diagnostic, Region};

pub(crate) use self::folder::list;
pub(crate) use self::format::Format;
pub use self::format::{is_terraform, may_be_stack};
pub use self::search::find_stacks;
pub(crate) use self::search::read_stacks;
use crate::document::{self, Node};
use crate::stack::{Doubts, Parameters, Resource};
use crate::{api, cloudformation, terraform};

/// The files of one stack, each parsed once.
#[derive(Clone, Debug, Default)]
pub(crate) struct Sources {
    pub documents: Vec<(Format, Node)>,
    /// Folders of Terraform source, `.tf` files and `.tfvars` files, in the order given. Their reader parses them.
    pub terraform: Vec<PathBuf>,
    pub files: Vec<PathBuf>,
    /// Why other files could not be added.
    pub errors: Vec<Diagnostic>,
    /// The region that a cloud assembly names.
    pub region: Option<Region>,
    seen: BTreeSet<PathBuf>,
}

/// What a format's reader is given, and where it leaves all that it finds but resources.
pub(crate) struct Context<'a> {
    /// The values of `--parameter` and of a scenario's `parameters`.
    pub parameters: &'a Parameters,
    pub catalog: &'a Catalog,
    /// Errors too.
    pub notes: Vec<Diagnostic>,
    pub doubts: Doubts,
    /// The files that the reader opened itself.
    pub files: Vec<PathBuf>,
    /// The names of the parameters and variables that `parameters` could set.
    pub declared: BTreeSet<String>,
    /// The region that the files ask for. Unless the user chose one, they are read again if it is not the catalog's.
    pub region: Option<Region>,
}

impl<'a> Context<'a> {
    pub fn new(parameters: &'a Parameters, catalog: &'a Catalog) -> Self {
        let (notes, doubts, files, declared, region) = Default::default();
        Self { parameters, catalog, notes, doubts, files, declared, region }
    }
}

impl Sources {
    pub fn of(paths: &[impl AsRef<Path>]) -> Self {
        let mut sources = Self::default();
        paths.iter().for_each(|path| sources.add(path.as_ref(), None));
        sources
    }

    /// Adds a file or a folder, unless it is already there. `parsed` is the file's document, if that is at hand.
    pub fn add(&mut self, path: &Path, parsed: Option<Node>) {
        if !self.seen.insert(identity(path)) {
            return;
        }
        if path.is_dir() {
            return folder::add(self, path).unwrap_or_else(|error| self.errors.push(error));
        }
        self.files.push(path.to_owned());
        if format::is_terraform(path) {
            return self.terraform.push(path.to_owned());
        }
        match parsed.map_or_else(|| load_document(path), Ok).and_then(recognised) {
            Ok(document) => self.documents.push(document),
            Err(error) => self.errors.push(api::unobin::refusal(path).unwrap_or(error)),
        }
    }

    pub fn add_document(&mut self, document: Node) {
        match recognised(document) {
            Ok(document) => self.documents.push(document),
            Err(error) => self.errors.push(error),
        }
    }

    /// Evaluates the sources, with one call into the reader of each format.
    pub fn resources(&self, context: &mut Context) -> Vec<Resource> {
        let mut resources = Vec::new();
        resources.extend(cloudformation::read(&self.all(Format::Template), &self.all(Format::Parameters), context));
        resources.extend(terraform::read(&self.terraform, &self.all(Format::Terraform), context));
        resources.extend(api::read(&[self.all(Format::Api), self.all(Format::Standalone)].concat(), context));
        resources
    }

    fn all(&self, format: Format) -> Vec<Node> {
        self.documents.iter().filter(|(other, _)| *other == format).map(|(_, document)| document.clone()).collect()
    }
}

/// Parses a file in YAML or JSON.
pub(crate) fn load_document(path: &Path) -> Result<Node, Diagnostic> {
    terraform::plan::load(path).unwrap_or_else(|| document::load(path))
}

fn recognised(document: Node) -> Result<(Format, Node), Diagnostic> {
    let format = Format::of(&document).or_else(|| api::lacks_only_its_kind(&document).then_some(Format::Standalone));
    Ok((format.ok_or_else(|| format::not_a_stack(&document))?, document))
}

/// What all the paths of one file have in common.
pub(crate) fn identity(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}

/// Whether a file that was named would also be taken for a part of a stack if it were found in a folder.
pub(crate) fn is_stack_file(path: &Path) -> bool {
    is_terraform(path) || !matches!(folder::stack_file(path), Ok(None))
}
