//! Reads the files of a configuration, each once.

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};
use std::rc::Rc;

use plimsoll_model::{Diagnostic, Position};

use super::config::Config;
use super::syntax::Body;
use super::{json, limits, parse};
use crate::{document, text};

#[derive(Default)]
pub struct Files {
    pub texts: BTreeMap<PathBuf, Rc<str>>,
    modules: BTreeMap<PathBuf, Rc<Config>>,
    bytes: usize,
    expressions: usize,
}

impl Files {
    pub fn text(&mut self, path: &Path) -> Result<Rc<str>, Diagnostic> {
        if let Some(text) = self.texts.get(path) {
            return Ok(text.clone());
        }
        if path.exists() && !path.is_file() {
            return Err(
                Diagnostic::unusable(format!("{} is not a regular file", path.display())).help("check the path")
            );
        }
        let text: Rc<str> = text::read(path, limits::FILE_MIB)?.replace("\r\n", "\n").into();
        self.bytes += text.len();
        self.texts.insert(path.to_owned(), text.clone());
        Ok(text)
    }

    /// The values in a `.tfvars` or `.tfvars.json` file.
    pub fn variables(&mut self, path: &Path) -> Result<Body, Diagnostic> {
        self.body(path, json::variables)
    }

    pub fn module(&mut self, folder: &Path) -> Result<Rc<Config>, Diagnostic> {
        if let Some(config) = self.modules.get(folder) {
            return Ok(config.clone());
        }
        let config = self.config(&sources(folder)?)?;
        self.modules.insert(folder.to_owned(), config.clone());
        Ok(config)
    }

    pub fn config(&mut self, paths: &[PathBuf]) -> Result<Rc<Config>, Diagnostic> {
        let is_override = |path: &&PathBuf| {
            name(path).split('.').next().is_some_and(|stem| format!("_{stem}").ends_with("_override"))
        };
        let (overrides, primary): (Vec<_>, Vec<_>) = paths.iter().partition(is_override);
        let mut config = Config::default();
        for path in primary {
            config.add(&self.body(path, json::configuration)?)?;
        }
        for path in overrides {
            config.merge(&self.body(path, json::configuration)?);
        }
        Ok(Rc::new(config))
    }

    fn body(
        &mut self,
        path: &Path,
        from_json: fn(&document::Node) -> Result<Body, Diagnostic>,
    ) -> Result<Body, Diagnostic> {
        let (file, text) = (path.to_string_lossy(), self.text(path)?);
        let (body, expressions) = if file.ends_with(".json") {
            (from_json(&document::parse(&file, &text)?)?, text.len() / 8)
        } else {
            parse::body(&file, &text)?
        };
        self.expressions += expressions;
        if self.expressions > limits::EXPRESSIONS {
            return Err(limits::exceeded("the number of expressions", limits::EXPRESSIONS, &body.position));
        }
        self.check_size(&body.position).map(|()| body)
    }

    pub fn check_size(&self, at: &Position) -> Result<(), Diagnostic> {
        if self.bytes > limits::TOTAL_MIB << 20 {
            return Err(limits::exceeded("the size of all files", format!("{} MiB", limits::TOTAL_MIB), at));
        }
        Ok(())
    }
}

/// The source files of a module. OpenTofu reads `main.tofu` in place of `main.tf`.
pub fn sources(folder: &Path) -> Result<Vec<PathBuf>, Diagnostic> {
    let paths = list(folder, &[".tf", ".tf.json", ".tofu", ".tofu.json"])?;
    let is_replaced = |path: &PathBuf| {
        let twin = name(path).rsplit_once(".tf").map(|(stem, json)| path.with_file_name(format!("{stem}.tofu{json}")));
        twin.is_some_and(|twin| paths.binary_search(&twin).is_ok())
    };
    Ok(paths.iter().filter(|path| !is_replaced(path)).cloned().collect())
}

/// The files of values that Terraform reads without being asked, the weakest first.
pub fn automatic_variables(folder: &Path) -> Result<Vec<PathBuf>, Diagnostic> {
    let fixed = ["terraform.tfvars", "terraform.tfvars.json"].map(|name| folder.join(name));
    Ok(fixed
        .into_iter()
        .filter(|path| path.is_file())
        .chain(list(folder, &[".auto.tfvars", ".auto.tfvars.json"])?)
        .collect())
}

fn list(folder: &Path, endings: &[&str]) -> Result<Vec<PathBuf>, Diagnostic> {
    let names = crate::sources::list(&Path::new(".").join(folder))?.into_iter().map(|path| name(&path));
    let names = names.filter(|name| endings.iter().any(|ending| name.ends_with(ending)));
    Ok(names.map(|name| folder.join(name)).filter(|path| !path.is_dir()).collect())
}

pub fn name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

/// `path` without `.`, and without each `..` that undoes the name of a folder. After a link it does not.
pub fn tidy(path: &Path) -> PathBuf {
    let mut tidy = PathBuf::new();
    for part in path.components().filter(|part| *part != Component::CurDir) {
        if part == Component::ParentDir && tidy.file_name().is_some() && !tidy.is_symlink() {
            tidy.pop();
        } else {
            tidy.push(part);
        }
    }
    tidy
}
