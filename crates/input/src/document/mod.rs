//! A YAML or JSON document as a tree whose every value knows its position.

mod parse;

use std::path::Path;
use std::rc::Rc;

use plimsoll_model::{Diagnostic, Position};

pub use self::parse::parse;
use crate::text;

/// Reads and parses a file.
pub fn load(path: &Path) -> Result<Node, Diagnostic> {
    parse(&path.to_string_lossy(), &text::read(path, text::DOCUMENT_LIMIT_MIB)?)
}

/// A value and where it was written. Clones share their contents.
#[derive(Clone, Debug, PartialEq)]
pub struct Node {
    pub value: Value,
    pub position: Position,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    Null,
    /// A scalar without quotes, as written. Its reader decides whether `012` or `yes` is more than text.
    Plain(Rc<str>),
    Text(Rc<str>),
    List(Rc<[Node]>),
    Map(Rc<[Entry]>),
    /// A value under a tag such as `!Ref`. The name is without its `!`.
    Tagged(Rc<str>, Rc<Node>),
    Unknown(Unknown),
}

/// A value that only a deployment would give.
#[derive(Clone, Debug, PartialEq)]
pub struct Unknown {
    /// What it depends on, as a phrase: "the parameter `VpcId`".
    pub what: Rc<str>,
    /// Its text with a word in place of each part that is not known. Equal values have equal stand-ins, so that
    /// two resources that name the same unknown cluster still meet.
    pub stand_in: Rc<str>,
    /// The parameter that would supply it.
    pub parameter: Option<Rc<str>>,
    /// How else to supply it.
    pub remedy: Option<&'static str>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Entry {
    pub key: Rc<str>,
    /// The position of the key.
    pub position: Position,
    pub node: Node,
}

impl Value {
    pub fn text(text: impl Into<Rc<str>>) -> Self {
        Self::Text(text.into())
    }
}

impl Unknown {
    /// A wholly unknown value, with a stand-in made from `name`.
    pub fn new(what: String, name: &str) -> Self {
        Self { what: what.into(), stand_in: Self::word(name).into(), parameter: None, remedy: None }
    }

    /// How to supply the value, if there is a way.
    pub fn help(&self) -> Option<String> {
        let by_parameter = self.parameter.as_ref().map(|name| format!("set it with `--parameter {name}=VALUE`"));
        by_parameter.or_else(|| self.remedy.map(str::to_owned))
    }

    /// A value that is made from this one.
    pub fn derived(&self, stand_in: impl Into<Rc<str>>) -> Value {
        Value::Unknown(Self { stand_in: stand_in.into(), ..self.clone() })
    }

    /// `name`, made fit to be a resource's name.
    pub fn word(name: &str) -> String {
        name.replace(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_', "-").trim_matches('-').to_owned()
    }
}

impl Node {
    /// Another value at this one's position.
    pub fn with(&self, value: Value) -> Self {
        Self { value, position: self.position.clone() }
    }

    pub fn as_str(&self) -> Option<&str> {
        match &self.value {
            Value::Plain(text) | Value::Text(text) => Some(text),
            _ => None,
        }
    }

    pub fn as_unknown(&self) -> Option<&Unknown> {
        match &self.value {
            Value::Unknown(unknown) => Some(unknown),
            _ => None,
        }
    }

    /// The text, or the stand-in for it.
    pub fn sketch(&self) -> Option<&str> {
        self.as_str().or_else(|| Some(&self.as_unknown()?.stand_in))
    }

    pub fn is_null(&self) -> bool {
        matches!(self.value, Value::Null)
    }

    /// The items of a list; none for anything else.
    pub fn items(&self) -> &[Node] {
        match &self.value {
            Value::List(items) => items,
            _ => &[],
        }
    }

    /// The entries of a map; none for anything else.
    pub fn entries(&self) -> &[Entry] {
        match &self.value {
            Value::Map(entries) => entries,
            _ => &[],
        }
    }

    /// The value of a map under exactly this key.
    pub fn get(&self, key: &str) -> Option<&Node> {
        self.entries().iter().find(|entry| *entry.key == *key).map(|entry| &entry.node)
    }

    /// The entry for `field` in any spelling, unless it is null.
    pub fn entry(&self, field: &str) -> Option<&Entry> {
        self.entries().iter().find(|entry| same_word(&entry.key, field) && !entry.node.is_null())
    }

    /// The value at a dotted path of fields in any spelling, unless it is null.
    pub fn field(&self, path: &str) -> Option<&Node> {
        path.split('.').try_fold(self, |node, field| Some(&node.entry(field)?.node))
    }

    /// How a message names this value.
    pub fn describe(&self) -> String {
        const SHOWN: usize = 60;
        match &self.value {
            Value::Null => "empty".to_owned(),
            Value::Plain(text) | Value::Text(text) => match text.char_indices().nth(SHOWN) {
                _ if text.is_empty() => "empty".to_owned(),
                Some((end, _)) => format!("`{}…`", &text[..end]),
                None => format!("`{text}`"),
            },
            Value::List(_) => "a list".to_owned(),
            Value::Map(_) => "a map".to_owned(),
            Value::Tagged(tag, _) => format!("a `!{tag}`"),
            Value::Unknown(unknown) => unknown.what.to_string(),
        }
    }

    /// Data that is in no file, so that all of it is at the start of `source`.
    pub fn from_json(json: &serde_json::Value, source: &str) -> Self {
        Self { value: Value::Null, position: Position { file: source.into(), line: 1, column: 1 } }.with_json(json)
    }

    fn with_json(&self, json: &serde_json::Value) -> Self {
        let entry = |(key, json): (&String, _)| Entry {
            key: key.as_str().into(),
            position: self.position.clone(),
            node: self.with_json(json),
        };
        self.with(match json {
            serde_json::Value::Null => Value::Null,
            serde_json::Value::String(text) => Value::text(text.as_str()),
            serde_json::Value::Array(items) => Value::List(items.iter().map(|item| self.with_json(item)).collect()),
            serde_json::Value::Object(entries) => Value::Map(entries.iter().map(entry).collect()),
            scalar => Value::Plain(scalar.to_string().into()),
        })
    }

    /// The same data as JSON, in which an unknown value is null.
    pub fn to_json(&self) -> serde_json::Value {
        match &self.value {
            Value::Null | Value::Unknown(_) => serde_json::Value::Null,
            Value::Plain(text) => match (text.parse::<bool>(), text.parse::<serde_json::Number>()) {
                (Ok(flag), _) => flag.into(),
                (_, Ok(number)) => number.into(),
                _ => (**text).into(),
            },
            Value::Text(text) => (**text).into(),
            Value::List(items) => items.iter().map(Self::to_json).collect(),
            Value::Map(entries) => entries.iter().map(|entry| (&*entry.key, entry.node.to_json())).collect(),
            Value::Tagged(_, node) => node.to_json(),
        }
    }
}

/// Whether two words differ only in case, `-` and `_`, as one name does between AWS's formats.
pub fn same_word(a: &str, b: &str) -> bool {
    fn letters(word: &str) -> impl Iterator<Item = u8> {
        word.bytes().filter(|byte| !matches!(byte, b'-' | b'_')).map(|byte| byte.to_ascii_lowercase())
    }
    letters(a).eq(letters(b))
}
