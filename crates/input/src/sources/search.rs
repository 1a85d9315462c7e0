//! Finds the separate stacks among the files and folders that a linter is given.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use plimsoll_model::{Errors, Region};

use super::{Format, Sources, assembly, folder, format, identity};
use crate::cloudformation;
use crate::document::Node;
use crate::stack::{self, Loaded, Parameters};

/// Folders of other people's code.
const PASSED_OVER: [&str; 1] = ["node_modules"];

/// Reads each stack among `paths`, searching folders to any depth.
///
/// A template is a stack, as are a plan, a state, a folder of Terraform source and a cloud assembly. One that another
/// takes in, as a nested stack or a module, is read only there. The error is for arguments that are of no use;
/// whatever is wrong with a stack's files is in its [`Loaded::errors`].
pub fn find_stacks(paths: &[PathBuf], parameters: &Parameters, region: Option<&Region>) -> Result<Vec<Loaded>, Errors> {
    let stacks = read_stacks(paths, parameters, region)?;
    let unknown = stack::unknown_parameters(parameters, &stacks);
    if unknown.is_empty() { Ok(stacks) } else { Err(Errors(unknown)) }
}

/// [`find_stacks`], with no objection to a parameter that no stack has.
pub fn read_stacks(paths: &[PathBuf], parameters: &Parameters, region: Option<&Region>) -> Result<Vec<Loaded>, Errors> {
    let mut search = Search::default();
    for path in paths {
        if path.is_dir() {
            search.named_folder(path)?;
        } else {
            search.named_file(path);
        }
    }
    let stacks: Vec<_> = search.finish().iter().map(|sources| stack::read(sources, parameters, region)).collect();
    Ok(outermost(stacks))
}

#[derive(Default)]
struct Search {
    stacks: Vec<Sources>,
    /// The index of the stack of each file and folder that has one.
    found: BTreeMap<PathBuf, usize>,
    /// The files named that only give values to others.
    parameter_files: Vec<(PathBuf, Node)>,
    variable_files: Vec<PathBuf>,
    /// The templates named that import or export, which are one stack if there are both.
    linked: Sources,
    has_import: bool,
    has_export: bool,
    /// The plans and states named, each of which takes in its source if that is named too.
    records: Vec<(PathBuf, Node)>,
    /// The AWS CLI's files refer to each other, so those of one folder are one stack.
    api_files: BTreeMap<PathBuf, Sources>,
}

impl Search {
    fn stack(&mut self, path: &Path, make: impl FnOnce(&mut Sources)) {
        self.found.entry(identity(path)).or_insert_with(|| {
            let mut sources = Sources::default();
            make(&mut sources);
            self.stacks.push(sources);
            self.stacks.len() - 1
        });
    }

    fn api_file(&mut self, path: &Path, document: Node) {
        let folder = identity(path).parent().map(Path::to_owned).unwrap_or_default();
        self.api_files.entry(folder).or_default().add(path, Some(document));
    }

    fn named_file(&mut self, path: &Path) {
        if format::is_terraform_source(path) && path.is_file() {
            let folder = path.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."));
            return self.stack(folder, |sources| sources.add(folder, None));
        }
        if format::is_terraform(path) && path.is_file() {
            return self.variable_files.push(path.to_owned());
        }
        let named = Sources::of(&[path]);
        if let [(Format::Template, document)] = &*named.documents {
            let (imports, exports) = cloudformation::links(document);
            (self.has_import, self.has_export) = (self.has_import || imports, self.has_export || exports);
            if imports || exports {
                self.linked.add(path, Some(document.clone()));
            }
        }
        match &*named.documents {
            [(Format::Parameters, document)] => self.parameter_files.push((path.to_owned(), document.clone())),
            [(Format::Terraform, document)] => self.records.push((path.to_owned(), document.clone())),
            [(Format::Api, document)] => self.api_file(path, document.clone()),
            _ => self.stack(path, |sources| *sources = named),
        }
    }

    fn named_folder(&mut self, root: &Path) -> Result<(), Errors> {
        let mut pending = vec![root.to_owned()];
        let mut has_stack = false;
        while let Some(folder) = pending.pop() {
            let mut paths = folder::list(&folder)?;
            if let Some(environments) = assembly::environments(&folder) {
                for environment in environments {
                    let Some(first) = environment.templates.first().cloned() else { continue };
                    self.stack(&first, |sources| environment.add_to(sources));
                    has_stack = true;
                }
                paths.retain(|path| {
                    path.file_name().is_some_and(|name| name.to_string_lossy().starts_with("assembly-"))
                });
            }
            if paths.iter().any(|path| format::is_terraform_source(path)) {
                self.stack(&folder, |sources| sources.add(&folder, None));
                has_stack = true;
            }
            for path in &paths {
                let Some(document) = folder::stack_file(path).transpose() else { continue };
                match document {
                    Ok(document) if Format::of(&document) == Some(Format::Api) => self.api_file(path, document),
                    Ok(document) => self.stack(path, |sources| sources.add(path, Some(document))),
                    Err(error) => self.stack(path, |sources| sources.errors.push(error)),
                }
                has_stack = true;
            }
            let is_searched = |path: &PathBuf| {
                path.is_dir() && !path.is_symlink() && !PASSED_OVER.iter().any(|name| path.ends_with(name))
            };
            pending.extend(paths.into_iter().rev().filter(is_searched));
        }
        if has_stack { Ok(()) } else { Err(folder::no_stack(root).into()) }
    }

    /// The stacks, each with the files of values that are meant for it.
    fn finish(mut self) -> Vec<Sources> {
        for (path, document) in std::mem::take(&mut self.records) {
            let beside =
                identity(&path).parent().and_then(|folder| self.found.get(folder)).map(|&index| &self.stacks[index]);
            let source = beside
                .into_iter()
                .chain(&self.stacks)
                .find(|sources| !sources.terraform.is_empty() && sources.documents.is_empty());
            let mut sources = source.cloned().unwrap_or_default();
            sources.add(&path, Some(document));
            self.stacks.push(sources);
        }
        for sources in &mut self.stacks {
            if !sources.terraform.is_empty() {
                self.variable_files.iter().for_each(|path| sources.add(path, None));
            }
        }
        if self.has_import && self.has_export && self.linked.files.len() > 1 {
            self.stacks.retain(|sources| sources.files.len() != 1 || !self.linked.files.contains(&sources.files[0]));
            self.stacks.push(self.linked);
        }
        let variants: Vec<_> =
            self.parameter_files.iter().flat_map(|(path, file)| with_parameters(&self.stacks, path, file)).collect();
        self.stacks.extend(variants);
        self.stacks.extend(self.api_files.into_values());
        self.stacks
    }
}

/// Each stack that a parameter file fits, with that file. If it fits none, the first, so that its errors are shown.
fn with_parameters(stacks: &[Sources], path: &Path, file: &Node) -> Vec<Sources> {
    let fits = |sources: &&Sources| sources.all(Format::Template).iter().any(|root| cloudformation::takes(root, file));
    let mut chosen: Vec<_> = stacks.iter().filter(fits).cloned().collect();
    if chosen.is_empty() {
        chosen.extend(stacks.iter().find(|sources| !sources.all(Format::Template).is_empty()).cloned());
    }
    chosen.iter_mut().for_each(|sources| sources.add(path, Some(file.clone())));
    chosen
}

/// Leaves out each stack whose files another reads too, together with more.
fn outermost(stacks: Vec<Loaded>) -> Vec<Loaded> {
    let files: Vec<BTreeSet<_>> =
        stacks.iter().map(|stack| stack.files.iter().map(|path| identity(path)).collect()).collect();
    let larger: Vec<_> = files.iter().filter(|files| files.len() > 1).collect();
    let is_part = |own: &BTreeSet<_>| {
        !own.is_empty() && larger.iter().any(|other| other.len() > own.len() && own.is_subset(other))
    };
    stacks.into_iter().zip(&files).filter(|(_, own)| !is_part(own)).map(|(stack, _)| stack).collect()
}
