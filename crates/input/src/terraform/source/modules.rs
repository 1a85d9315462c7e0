//! Calls of modules, and the `count` and `for_each` that they share with resources.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use plimsoll_model::{Diagnostic, Position};

use super::config::Config;
use super::evaluator::{Evaluator, Scope};
use super::syntax::{Body, Expr};
use super::value::{Data, Fields, Outcome, Value};
use super::{files, limits};
use crate::document::{self, Unknown};

/// One instance of a module.
#[derive(Clone)]
pub struct Module {
    pub config: Rc<Config>,
    pub folder: PathBuf,
    /// `path.module`: the folder, seen from the root module's.
    pub path: PathBuf,
    /// What its addresses start with.
    pub prefix: String,
    /// The names of the calls that lead to it.
    pub names: Vec<String>,
    pub call: Option<(Rc<Body>, Scope)>,
    /// For a downloaded module, the call in the user's own files that leads to it.
    pub entrance: Option<Position>,
}

impl Module {
    pub fn root(config: Rc<Config>, folder: &Path) -> Self {
        let (prefix, names, call, entrance) = Default::default();
        Self { config, folder: folder.to_owned(), path: ".".into(), prefix, names, call, entrance }
    }
}

impl Evaluator<'_> {
    pub fn read_downloads(&mut self) -> Result<(), Diagnostic> {
        let path = self.folder.join(".terraform/modules/modules.json");
        if path.is_file() {
            let manifest = document::parse(&path.to_string_lossy(), &self.files.text(&path)?)?;
            let modules = manifest.get("Modules").map_or(&[][..], document::Node::items).iter();
            let entry = |module: &document::Node| {
                Some((module.get("Key")?.as_str()?.to_owned(), module.get("Dir")?.as_str()?.into()))
            };
            self.downloads = modules.filter_map(entry).collect();
        }
        Ok(())
    }

    pub fn module(&mut self, parent: usize, name: &str, call: &Rc<Body>) -> Outcome {
        let address = format!("{}module.{name}", self.modules[parent].prefix);
        let Some(module) = self.locate(parent, name, call)? else {
            return Ok(Data::unknown(Unknown::new(format!("an output of `{address}`"), &address)).at(&call.position));
        };
        self.repeat(call, parent, &mut |this, key, scope| {
            let (prefix, call) = (format!("{address}{key}."), Some((call.clone(), scope)));
            this.modules.push(Module { prefix, call, ..module.clone() });
            Data::Module(this.modules.len() - 1)
        })
    }

    /// The module that is called, if it is on this machine.
    pub fn locate(&mut self, parent: usize, name: &str, call: &Body) -> Outcome<Option<Module>> {
        let (parent, at) = (self.modules[parent].clone(), &call.position);
        let names = [&parent.names[..], &[name.to_owned()]].concat();
        if names.len() > limits::MODULE_DEPTH {
            return Err(limits::exceeded("the nesting of modules", limits::MODULE_DEPTH, at).into());
        }
        let source = call.argument("source").and_then(Expr::word).unwrap_or_default().replace('\\', "/");
        let is_local = source.starts_with("./") || source.starts_with("../");
        let path =
            if is_local { Some(parent.path.join(&source)) } else { self.downloads.get(&names.join(".")).cloned() };
        let found = path.map(|path| (files::tidy(&self.folder.join(&path)), path.components().collect::<PathBuf>()));
        let Some((folder, path)) = found.filter(|(folder, _)| Path::new(".").join(folder).is_dir()) else {
            let (cause, help) = match is_local {
                true => (format!("there is no folder `{source}`"), "correct its `source`"),
                false => ("it is not downloaded".to_owned(), "run `terraform init`, or pass a plan instead"),
            };
            self.note(Diagnostic::note(format!("the module `{name}` is left out, as {cause}")).help(help), at);
            self.miss(&format!("module.{name}"));
            return Ok(None);
        };
        let entrance = parent.entrance.clone().or_else(|| (!is_local).then(|| at.clone()));
        Ok(Some(Module { config: self.files.module(&folder)?, folder, path, names, entrance, ..parent }))
    }

    /// The instance, or the list or map of them. `make` is given the key as an address spells it.
    pub fn repeat(
        &mut self,
        body: &Body,
        module: usize,
        make: &mut dyn FnMut(&mut Self, &str, Scope) -> Data,
    ) -> Outcome {
        let (scope, at) = (Scope::of(module), &body.position);
        let data = if let Some(count) = body.argument("count") {
            let count = self.evaluate(count, &scope)?.natural()?;
            self.admit(count, at)?;
            Data::list((0..count).map(|index| {
                let count = Data::map([("index".into(), Data::Number(index as f64).at(at))]).at(at);
                make(self, &format!("[{index}]"), scope.with("count".into(), count)).at(at)
            }))
        } else if let Some(collection) = body.argument("for_each") {
            let mut instances = Fields::new();
            for (key, each) in self.iterations(collection, &scope)? {
                let key = key.sketch()?;
                self.admit(1, at)?;
                self.spend(key.len() / limits::BYTES_PER_STEP, at)?;
                let instance =
                    make(self, &format!("[{}]", serde_json::Value::from(&*key)), scope.with("each".into(), each));
                instances.insert(key, instance.at(at));
            }
            Data::Map(Rc::new(instances))
        } else {
            self.admit(1, at)?;
            make(self, "", scope)
        };
        self.made(data, at)
    }

    /// Each key of a `for_each`, with the object that holds its `key` and `value`.
    pub fn iterations(&mut self, collection: &Expr, scope: &Scope) -> Outcome<Vec<(Value, Value)>> {
        let at = &collection.position;
        let collection = self.evaluate(collection, scope)?;
        let pairs = self.opened(&collection)?.pairs()?;
        check_repetitions(pairs.len(), at)?;
        self.spend(pairs.len() * 8, at)?;
        let each = |key: &Value, value| Data::map([("key".into(), key.clone()), ("value".into(), value)]).at(at);
        Ok(pairs.into_iter().map(|(key, value)| (key.clone(), each(&key, value))).collect())
    }

    fn admit(&mut self, count: usize, at: &Position) -> Outcome<()> {
        check_repetitions(count, at)?;
        if self.modules.len() + self.resources.len() + count > limits::INSTANCES {
            return Err(limits::exceeded("the number of resources and modules", limits::INSTANCES, at).into());
        }
        Ok(())
    }
}

fn check_repetitions(count: usize, at: &Position) -> Outcome<()> {
    if count > limits::REPETITIONS {
        return Err(limits::exceeded("this `count` or `for_each`", limits::REPETITIONS, at).into());
    }
    Ok(())
}

/// The indexes of the resources or modules that a symbol stands for.
pub fn instances(value: &Value) -> Vec<usize> {
    match &value.data {
        Data::Resource(id) | Data::Module(id) => vec![*id],
        Data::List(items) => items.iter().flat_map(instances).collect(),
        Data::Map(fields) => fields.values().flat_map(instances).collect(),
        _ => Vec::new(),
    }
}
