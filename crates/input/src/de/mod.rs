//! Reads the model's types from a [`Node`], in whichever spelling the file uses.
//!
//! - Keys and enum values are compared without case, `-` and `_`. A null or unknown value counts as omitted.
//! - Numbers and booleans may be strings. `Seconds` and `Time` are a number or a duration such as `1h30m`.
//! - A field named `cpu` also takes `1 vCPU`, and one named `memory` takes `2 GB`.
//! - A list of one map stands for the map, one value for a list of it, and a list of `Key` and `Value` for a map.

mod access;
mod error;
mod reader;
pub(crate) mod scalar;

use std::collections::BTreeSet;

use plimsoll_model::{Declared, Diagnostic, Errors, Level, Origin, Violation};
use serde::de::DeserializeOwned;

use self::reader::Reader;
use crate::document::{Entry, Node, Unknown};

/// Reading stops after this many bad fields.
const MAX_ERRORS: usize = 25;

/// A value, and what reading it found.
#[derive(Clone, Debug)]
pub struct Reading<T> {
    pub value: T,
    pub origin: Origin,
    /// The keys that no field takes.
    pub ignored: Vec<Ignored>,
    /// The fields that were left out because only a deployment would give their values.
    pub open: Vec<Open>,
}

#[derive(Clone, Debug)]
pub struct Ignored {
    /// The path of the structure that has the key.
    pub parent: String,
    pub entry: Entry,
    /// The field that the key may be a misspelling of, in the key's own style.
    pub nearest: Option<String>,
}

#[derive(Clone, Debug)]
pub struct Open {
    pub path: String,
    pub unknown: Unknown,
}

impl<T> Reading<T> {
    pub fn declared(self, id: impl Into<String>) -> Declared<T> {
        Declared { id: id.into(), value: self.value, origin: self.origin }
    }
}

/// Reads one of AWS's documents. Keys that no field takes go to the nearest `unmodelled` field around them, and a
/// bad value is one that AWS would refuse.
pub fn read<T: DeserializeOwned>(node: &Node) -> Result<Reading<T>, Errors> {
    whole(read_partly(node))
}

/// Like [`read`], and gives whatever could be read beside the errors, so that its other problems can be found too.
/// The fields at fault count as guessed.
pub fn read_partly<T: DeserializeOwned>(node: &Node) -> (Option<Reading<T>>, Vec<Diagnostic>) {
    read_as(node, Mode::Lenient)
}

/// Reads one of plimsoll's own files. An unknown key or a bad value makes it unusable.
pub fn read_strict<T: DeserializeOwned>(node: &Node) -> Result<Reading<T>, Errors> {
    whole(read_as(node, Mode::Strict))
}

fn whole<T>((reading, errors): (Option<T>, Vec<Diagnostic>)) -> Result<T, Errors> {
    reading.filter(|_| errors.is_empty()).ok_or(Errors(errors))
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Mode {
    Lenient,
    Strict,
}

/// What one attempt at reading has gathered.
struct Pass<'a> {
    mode: Mode,
    /// The paths whose faults are already reported.
    faulty: &'a BTreeSet<String>,
    /// The paths of required fields that are missing or at fault, for which an empty value stands in.
    blank: &'a BTreeSet<String>,
    /// Numbers that their fields cannot hold, for which the nearest that they can stands in.
    clamped: Vec<Violation>,
    origin: Origin,
    ignored: Vec<Ignored>,
    /// The indexes of those of `ignored` that are already in an `unmodelled` field.
    kept: BTreeSet<usize>,
    open: Vec<Open>,
}

/// Serde stops at the first error, so each one is noted and the value read again without the field at fault.
fn read_as<T: DeserializeOwned>(node: &Node, mode: Mode) -> (Option<Reading<T>>, Vec<Diagnostic>) {
    let level = if mode == Mode::Strict { Level::Unusable } else { Level::Refused };
    let (mut faulty, mut blank) = (BTreeSet::new(), BTreeSet::new());
    let mut errors = Vec::new();
    let (reading, clamped) = loop {
        let origin = Origin { position: Some(node.position.clone()), ..Origin::default() };
        let (clamped, ignored, kept, open) = Default::default();
        let mut pass = Pass { mode, faulty: &faulty, blank: &blank, clamped, origin, ignored, kept, open };
        let outcome = Reader::root(node, &mut pass).read(std::marker::PhantomData::<T>);
        let clamped: Vec<_> = pass.clamped.iter().map(|violation| violation.clone().located(&pass.origin)).collect();
        let error = match outcome {
            Ok(value) => {
                let Pass { mut origin, ignored, open, .. } = pass;
                origin.guessed.extend(faulty.union(&blank).cloned().chain(pass.clamped.into_iter().map(|v| v.path)));
                break (Some(Reading { value, origin, ignored, open }), clamped);
            }
            Err(error) => error,
        };
        let (path, missing) = (error.path().to_owned(), error.missing().filter(|_| mode == Mode::Lenient));
        let is_blank = blank.contains(&path);
        errors.extend(error.into_diagnostic(level, &pass).filter(|_| !is_blank));
        let can_go_on = match missing {
            Some(field) => blank.insert(join(&path, field)),
            // The field has no empty value, so the structure around it is left out.
            None if is_blank => path.rsplit_once('.').is_some_and(|(parent, _)| faulty.insert(parent.to_owned())),
            None => !path.is_empty() && faulty.insert(path),
        };
        if !can_go_on || errors.len() == MAX_ERRORS {
            break (None, clamped);
        }
    };
    errors.extend(clamped.into_iter().take(MAX_ERRORS));
    errors.sort_by(|a: &Diagnostic, b| a.position.cmp(&b.position));
    (reading, errors)
}

/// The dotted path of a field or an item.
pub fn join(parent: &str, child: impl std::fmt::Display) -> String {
    if parent.is_empty() { child.to_string() } else { format!("{parent}.{child}") }
}

/// A snake-case `field` in the style of `sample`, a key of the user's file.
pub fn spelled_like(field: &str, sample: &str) -> String {
    if sample.contains('-') {
        return field.replace('_', "-");
    }
    if sample.contains('_') || !sample.contains(char::is_uppercase) {
        return field.to_owned();
    }
    let mut capital = sample.starts_with(char::is_uppercase);
    let mut spelled = String::new();
    for letter in field.chars() {
        if letter != '_' {
            spelled.push(if capital { letter.to_ascii_uppercase() } else { letter });
        }
        capital = letter == '_';
    }
    spelled
}
