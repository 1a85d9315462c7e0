//! New keys and values as text, laid out like their neighbours.

use serde_json::Value;

use super::source::Source;

/// A value to write, with its keys in the file's spelling.
#[derive(Clone)]
pub enum Fresh {
    Literal(Value),
    /// An expression of Terraform's.
    Code(String),
    /// The file's own text after a key's `:` or `=`, with its further lines indented from the key.
    Copied(String),
    Map(Vec<(String, Fresh)>),
    List(Vec<Fresh>),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Syntax {
    Yaml,
    Json,
    Hcl,
}

/// Its text starts at the left margin, and has no final line break.
#[derive(Clone, Copy)]
pub struct Writer<'a> {
    pub syntax: Syntax,
    pub unit: &'a str,
    /// How many levels of maps and lists get lines of their own. The rest is written in brackets on one line.
    pub levels: usize,
    pub has_flush_lists: bool,
}

impl<'a> Writer<'a> {
    pub fn new(syntax: Syntax) -> Self {
        Self { syntax, unit: "  ", levels: usize::MAX, has_flush_lists: false }
    }

    pub fn like(source: &'a Source) -> Self {
        let syntax = match source.is_hcl {
            true => Syntax::Hcl,
            false if source.is_json() => Syntax::Json,
            false => Syntax::Yaml,
        };
        Self { unit: source.indent_unit(), has_flush_lists: source.has_flush_lists(), ..Self::new(syntax) }
    }

    /// Entries one under the other.
    pub fn entries(self, entries: &[(String, Fresh)]) -> String {
        let each = || entries.iter().map(|(key, value)| self.entry(key, value)).collect::<Vec<_>>();
        match self.syntax {
            Syntax::Yaml => each().join("\n"),
            Syntax::Json => each().join(",\n"),
            Syntax::Hcl => self.body(entries),
        }
    }

    pub fn entry(self, key: &str, value: &Fresh) -> String {
        match (self.syntax, value) {
            (Syntax::Hcl, Fresh::Map(entries)) => format!("{key} {}", self.nest('{', &self.body(entries), '}')),
            (Syntax::Hcl, Fresh::List(blocks)) if value.is_block() => {
                blocks.iter().map(|block| self.entry(key, block)).collect::<Vec<_>>().join("\n\n")
            }
            (Syntax::Hcl, _) => format!("{key} = {}", self.value(value).trim_start()),
            (Syntax::Json, Fresh::Copied(text)) => format!("\"{key}\":{text}"),
            (Syntax::Json, _) => format!("\"{key}\": {}", self.value(value)),
            (Syntax::Yaml, Fresh::Copied(text)) => format!("{key}:{text}"),
            (Syntax::Yaml, _) if self.is_inline(value) => format!("{key}: {}", self.value(value)),
            (Syntax::Yaml, Fresh::List(_)) if self.has_flush_lists => format!("{key}:\n{}", self.value(value)),
            (Syntax::Yaml, _) => format!("{key}:\n{}{}", self.unit, hanging(&self.value(value), self.unit)),
        }
    }

    pub fn value(self, value: &Fresh) -> String {
        let inner = Self { levels: self.levels.saturating_sub(1), ..self };
        let (open, parts, close): (_, Vec<_>, _) = match value {
            Fresh::Literal(literal) => return self.literal(literal),
            Fresh::Code(code) if self.syntax == Syntax::Json => return Value::from(format!("${{{code}}}")).to_string(),
            Fresh::Code(text) | Fresh::Copied(text) => return text.clone(),
            Fresh::Map(entries) => ('{', entries.iter().map(|(key, value)| inner.entry(key, value)).collect(), '}'),
            Fresh::List(items) => ('[', items.iter().map(|item| inner.value(item)).collect(), ']'),
        };
        match (self.syntax, value) {
            _ if self.is_inline(value) => format!("{open}{}{close}", parts.join(", ")),
            (Syntax::Yaml, Fresh::Map(_)) => parts.join("\n"),
            (Syntax::Yaml, _) => {
                Vec::from_iter(parts.iter().map(|item| format!("- {}", hanging(item, "  ")))).join("\n")
            }
            _ => self.nest(open, &parts.join(",\n"), close),
        }
    }

    fn is_inline(self, value: &Fresh) -> bool {
        match value {
            Fresh::Map(entries) => self.levels == 0 || entries.is_empty(),
            Fresh::List(items) => self.levels == 0 || items.is_empty(),
            _ => true,
        }
    }

    fn literal(self, literal: &Value) -> String {
        // Older YAML, which CloudFormation reads, takes these for something other than text.
        const WORDS: [&str; 9] = ["y", "n", "yes", "no", "on", "off", "true", "false", "null"];
        let is_plain = |text: &str| {
            text.starts_with(|first: char| first.is_ascii_alphabetic())
                && text.chars().all(|it| it.is_ascii_alphanumeric() || matches!(it, '.' | '-' | '_'))
                && !WORDS.iter().any(|word| word.eq_ignore_ascii_case(text))
        };
        match (self.syntax, literal) {
            (Syntax::Yaml, Value::String(text)) if is_plain(text) => text.clone(),
            (Syntax::Hcl, _) => literal.to_string().replace("${", "$${").replace("%{", "%%{"),
            _ => literal.to_string(),
        }
    }

    /// As `terraform fmt` has it: attributes with their `=` in line, and then blocks.
    fn body(self, entries: &[(String, Fresh)]) -> String {
        let (blocks, attributes): (Vec<_>, Vec<_>) = entries.iter().partition(|(_, value)| value.is_block());
        let width = attributes.iter().map(|(key, _)| key.len()).max().unwrap_or(0);
        let attributes = attributes.iter().map(|(key, value)| self.entry(&format!("{key:width$}"), value));
        let blocks = blocks.iter().map(|(key, value)| self.entry(key, value));
        let parts = std::iter::once(Vec::from_iter(attributes).join("\n")).chain(blocks);
        parts.filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n\n")
    }

    pub fn nest(self, open: char, inner: &str, close: char) -> String {
        format!("{open}\n{}{}\n{close}", self.unit, hanging(inner, self.unit))
    }
}

impl Fresh {
    /// Whether HCL has it as blocks. An empty list is none of them.
    pub fn is_block(&self) -> bool {
        match self {
            Self::List(items) => items.iter().all(Self::is_block),
            value => matches!(value, Self::Map(_)),
        }
    }
}

/// `text` with `indent` before each line but the first and the empty ones.
pub fn hanging(text: &str, indent: &str) -> String {
    let lines = text.split('\n').enumerate();
    let lines = lines.map(|(index, line)| [if index == 0 || line.is_empty() { "" } else { indent }, line].concat());
    lines.collect::<Vec<_>>().join("\n")
}
