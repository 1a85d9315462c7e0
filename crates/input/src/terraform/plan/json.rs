//! Parses as much of a plan or state as bears on capacity. The rest, which is most of a large one, is only skipped.

use std::fmt;
use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::sync::Arc;

use plimsoll_model::{Diagnostic, Position};
use serde::Deserializer as _;
use serde::de::{MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;

use super::entries::is_needed;
use crate::document::{Entry, Node, Value};
use crate::text;

const LIMIT_MIB: u64 = 128;
const MAX_DEPTH: usize = 96;
const MAX_VALUES: usize = 2_000_000;
/// Terraform writes its version among the first keys.
const MARK: &str = "\"terraform_version\"";
const HEAD_BYTES: u64 = 512;
const SHOW: &str = "give the output of `terraform show -json tfplan > plan.json` (or `tofu show`)";

const SKIPPED_SECTIONS: [&str; 6] =
    ["checks", "output_changes", "outputs", "planned_values", "relevant_attributes", "resource_drift"];
const SKIPPED_KEYS: [&str; 4] = ["before", "before_sensitive", "default", "description"];

/// Reads a file that Terraform wrote; `None` for any other.
pub fn load(path: &Path) -> Option<Result<Node, Diagnostic>> {
    // What is read from a pipe here would be missing later.
    path.is_file().then_some(())?;
    let mut head = Vec::new();
    File::open(path).ok()?.take(HEAD_BYTES).read_to_end(&mut head).ok()?;
    let (head, ..) = encoding_rs::UTF_8.decode(&head);
    let refuse = |what| Some(Err(Diagnostic::unusable(format!("{} is {what}", path.display())).help(SHOW)));
    if head.starts_with("PK\u{3}\u{4}") && (head.contains("tfplan") || head.contains("tfstate")) {
        return refuse("a plan in Terraform's binary form");
    }
    if head.starts_with("{\"@level\"") {
        return refuse("the log of `terraform plan -json`, which does not hold the plan");
    }
    may_hold_secrets(&head).then(|| parse(&path.to_string_lossy(), &text::read(path, LIMIT_MIB)?))
}

/// Whether `text` is a plan or state. Those have sensitive values in clear, so no line of one may be shown.
pub fn may_hold_secrets(text: &str) -> bool {
    text.trim_start().starts_with('{') && text.contains(MARK)
}

/// Parses a plan or state. `file` is the name that positions carry.
pub fn parse(file: &str, text: &str) -> Result<Node, Diagnostic> {
    let root = serde_json::from_str(text).map_err(|error| {
        let position = Position { file: file.into(), line: error.line() as u32, column: error.column().max(1) as u32 };
        Diagnostic::unusable("this is not valid JSON, or it is cut short").help(SHOW).at(&position)
    })?;
    let mut builder = Builder { text, file: file.into(), offset: 0, line: 1, column: 1, values: 0 };
    builder.node(root, 0)
}

/// Visits values in the order of the text, so that finding all their positions takes one pass.
struct Builder<'a> {
    text: &'a str,
    file: Arc<str>,
    offset: usize,
    line: u32,
    column: u32,
    values: usize,
}

impl<'a> Builder<'a> {
    fn position(&mut self, raw: &RawValue) -> Position {
        let offset = raw.get().as_ptr().addr() - self.text.as_ptr().addr();
        let passed = &self.text[self.offset..offset];
        match passed.rsplit_once('\n') {
            Some((lines, rest)) => {
                self.line += lines.matches('\n').count() as u32 + 1;
                self.column = rest.chars().count() as u32 + 1;
            }
            None => self.column += passed.chars().count() as u32,
        }
        self.offset = offset;
        Position { file: self.file.clone(), line: self.line, column: self.column }
    }

    fn node(&mut self, raw: &'a RawValue, depth: usize) -> Result<Node, Diagnostic> {
        let position = self.position(raw);
        self.values += 1;
        if depth > MAX_DEPTH {
            let error = Diagnostic::unusable(format!("values are nested more than {MAX_DEPTH} deep"));
            return Err(error.help(SHOW).at(&position));
        }
        let parts = parts(raw, MAX_VALUES.saturating_sub(self.values)).ok_or_else(|| too_many(&position))?;
        let value = match raw.get().as_bytes().first() {
            Some(b'{') => self.map(&parts, depth)?,
            Some(b'[') => {
                let items = parts.into_iter().filter(|item| !is_other_resource(item));
                Value::List(items.map(|item| self.node(item, depth + 1)).collect::<Result<_, _>>()?)
            }
            Some(b'"') => Value::text(string(raw)),
            Some(b'n') => Value::Null,
            _ => Value::Plain(raw.get().into()),
        };
        Ok(Node { value, position })
    }

    fn map(&mut self, parts: &[&'a RawValue], depth: usize) -> Result<Value, Diagnostic> {
        let mut entries = Vec::new();
        for [raw_key, raw] in parts.as_chunks().0 {
            let key = string(raw_key);
            let is_skipped = depth == 0 && SKIPPED_SECTIONS.contains(&&*key)
                // A module or an output may have such a name too, and is then a map with a `module` or `expression`.
                || SKIPPED_KEYS.contains(&&*key) && !has_any(raw, &["expression", "module", "references"]);
            if !is_skipped {
                entries.push(Entry {
                    key: key.into(),
                    position: self.position(raw_key),
                    node: self.node(raw, depth + 1)?,
                });
            }
        }
        Ok(Value::Map(entries.into()))
    }
}

fn too_many(position: &Position) -> Diagnostic {
    Diagnostic::unusable(format!("more than {MAX_VALUES} values of this file bear on capacity"))
        .help("plan a part of the configuration, with `-target`")
        .at(position)
}

fn string(raw: &RawValue) -> String {
    serde_json::from_str(raw.get()).unwrap_or_default()
}

fn member<'a>(parts: &[&'a RawValue], key: &str) -> Option<&'a RawValue> {
    parts.as_chunks().0.iter().find(|[other, _]| other.get().trim_matches('"') == key).map(|[_, raw]| *raw)
}

/// The members of a small map; none for anything else.
fn members(raw: &RawValue) -> Vec<&RawValue> {
    const MOST: usize = 64;
    raw.get().starts_with('{').then(|| parts(raw, MOST)).flatten().unwrap_or_default()
}

fn has_any(raw: &RawValue, keys: &[&str]) -> bool {
    let members = members(raw);
    keys.iter().any(|key| member(&members, key).is_some())
}

/// Whether these are the values of a resource that is not needed. Its configuration is, for what it depends on.
fn is_other_resource(raw: &RawValue) -> bool {
    let members = members(raw);
    let (Some(mode), Some(type_name)) = (member(&members, "mode"), member(&members, "type")) else { return false };
    member(&members, "provider_config_key").is_none() && !is_needed(&string(mode), &string(type_name))
}

/// The items of a list, or the keys and values of a map in turn. `None` if there are more than `most`.
fn parts(raw: &RawValue, most: usize) -> Option<Vec<&RawValue>> {
    if !raw.get().starts_with(['{', '[']) {
        return Some(Vec::new());
    }
    serde_json::Deserializer::from_str(raw.get()).deserialize_any(Parts { most }).ok().flatten()
}

struct Parts {
    most: usize,
}

impl<'de> Visitor<'de> for Parts {
    type Value = Option<Vec<&'de RawValue>>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a list or a map")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Self::Value, A::Error> {
        let items = std::iter::from_fn(|| items.next_element().transpose());
        let parts: Vec<_> = items.take(self.most + 1).collect::<Result<_, _>>()?;
        Ok((parts.len() <= self.most).then_some(parts))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Self::Value, A::Error> {
        let entries = std::iter::from_fn(|| entries.next_entry().transpose());
        let pairs: Vec<(_, _)> = entries.take(self.most + 1).collect::<Result<_, _>>()?;
        Ok((pairs.len() <= self.most).then(|| pairs.into_iter().flat_map(<[_; 2]>::from).collect()))
    }
}
