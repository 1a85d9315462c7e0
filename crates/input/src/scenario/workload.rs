//! The entries of a scenario's `workload`.

use std::path::Path;

use plimsoll_model::scenario::{Change, HORIZON, Scenario, Step};
use plimsoll_model::{Declared, Diagnostic, Errors, Origin, Time, nearest};
use serde::de::DeserializeOwned;

use super::format::{GroupEntry, RunEntry, ServiceEntry, TraceEntry};
use super::{batch, beside, group, service};
use crate::de;
use crate::document::{Node, Value};

const KINDS: [&str; 4] = ["service", "run", "trace", "group"];

pub enum Entry {
    Service(Box<Declared<ServiceEntry>>),
    Run(Declared<RunEntry>),
    Trace(Declared<TraceEntry>),
    Group(Declared<GroupEntry>),
}

pub fn read(workload: Option<&Node>) -> Result<Vec<Entry>, Errors> {
    let items = match workload {
        Some(Node { value: Value::List(items), .. }) => items,
        other => other.map_or(&[][..], std::slice::from_ref),
    };
    all(items.iter().filter(|item| !item.is_null()).map(read_entry))
}

/// Adds the entries to a scenario that already has its stack.
pub fn apply(entries: Vec<Entry>, folder: &Path, trace: Option<&Path>, scenario: &mut Scenario) -> Result<(), Errors> {
    let (mut traces, mut results) = (Vec::new(), Vec::new());
    for entry in entries {
        match entry {
            Entry::Service(entry) => results.push(service::add(*entry, scenario)),
            Entry::Group(entry) => results.push(group::add(entry, scenario)),
            Entry::Run(entry) => results.push(batch::add_run(entry, scenario)),
            Entry::Trace(entry) => traces.push(entry),
        }
    }
    match trace {
        Some(path) => {
            let entry = traces.into_iter().next().unwrap_or_else(|| Declared::assumed("", TraceEntry::default()));
            results.push(batch::add_trace(entry, path, scenario));
        }
        None => results.extend(traces.into_iter().map(|entry| {
            let path = beside(folder, &entry.trace).map_err(|error| error.at(entry.origin.locate("trace")))?;
            batch::add_trace(entry, &path, scenario)
        })),
    }
    scenario.steps.sort_by_key(|step| step.at);
    all(results.into_iter().map(|result| result.map_err(Errors::from))).map(drop)
}

/// A step that the entry at `origin` asks for under `key`.
pub fn step(at: Time, change: Change, origin: &Origin, key: &str) -> Result<Step, Diagnostic> {
    let position = origin.locate(&format!("{key}.{at}")).cloned();
    check_time(at).map_err(|error| error.at(&position))?;
    if let Change::Load(_, load) = &change
        && let Some(violation) = load.validate().pop()
    {
        return Err(Diagnostic::unusable(violation.message).help(violation.help).at(&position));
    }
    Ok(Step { at, change, position })
}

pub fn check_time(time: Time) -> Result<u32, Diagnostic> {
    u32::try_from(time.0).ok().filter(|_| time.elapsed() <= HORIZON).ok_or_else(|| {
        Diagnostic::unusable(format!("{time} is longer than any run")).help(format!("give {HORIZON} at most"))
    })
}

/// The positions of an entry's keys under the paths of the model's fields that they stand for.
pub fn renamed(origin: &Origin, paths: &[(&str, &str)]) -> Origin {
    let rename = |path: &str| {
        paths.iter().find_map(|(key, field)| {
            let rest = path.strip_prefix(key).filter(|rest| rest.is_empty() || rest.starts_with('.'))?;
            Some(format!("{field}{rest}"))
        })
    };
    let fields = origin.fields.iter().filter_map(|(path, written)| Some((rename(path)?, written.clone())));
    Origin { position: origin.position.clone(), fields: fields.collect(), ..Origin::default() }
}

fn read_entry(node: &Node) -> Result<Entry, Errors> {
    fn declared<T: DeserializeOwned>(node: &Node) -> Result<Declared<T>, Errors> {
        Ok(de::read_strict(node)?.declared(""))
    }
    match KINDS.into_iter().find(|kind| node.entry(kind).is_some()) {
        Some("service") => declared(node).map(Box::new).map(Entry::Service),
        Some("run") => declared(node).map(Entry::Run),
        Some("trace") => declared(node).map(Entry::Trace),
        Some(_) => declared(node).map(Entry::Group),
        None => {
            let guess = node.entries().first().and_then(|entry| Some((&entry.key, nearest(&entry.key, KINDS)?)));
            let error = match guess.filter(|(key, kind)| ***key != **kind) {
                Some((key, kind)) => {
                    Diagnostic::unusable(format!("unknown key `{key}`")).help(format!("did you mean `{kind}`?"))
                }
                None => Diagnostic::unusable("this entry of the workload does not say what it is")
                    .help("start it with `service: NAME`, `run: NAME`, `trace: FILE` or `group: NAME`"),
            };
            Err(error.at(&node.position).into())
        }
    }
}

/// Every value, or else every error.
fn all<T>(results: impl Iterator<Item = Result<T, Errors>>) -> Result<Vec<T>, Errors> {
    let mut errors = Vec::new();
    let values = results.filter_map(|result| result.map_err(|found| errors.extend(found.0)).ok()).collect();
    if errors.is_empty() { Ok(values) } else { Err(Errors(errors)) }
}
