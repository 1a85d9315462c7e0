//! Replaces, adds and removes the keys of one map or block, and leaves every other byte as it is.

use std::ops::Range;

use plimsoll_input::document::same_word;
use serde_json::Value;

use super::source::{Member, Shape, Source};
use super::write::{Fresh, Syntax, Writer, hanging};

/// New text for a range of a file.
pub type Splice = (Range<usize>, String);

/// What speaks to Terraform, and by custom ends a resource.
const CLOSING: [&str; 4] = ["depends_on", "lifecycle", "tags", "timeouts"];

/// A map or block that has at least one member.
pub struct Holder<'a> {
    source: &'a Source,
    member: &'a Member,
    writer: Writer<'a>,
}

impl<'a> Holder<'a> {
    pub fn new(source: &'a Source, member: &'a Member) -> Self {
        let mut holder = Self { source, member, writer: Writer::like(source) };
        if member.is_flow() && (holder.writer.syntax == Syntax::Yaml || !holder.has_own_lines()) {
            holder.writer.levels = 0;
        }
        holder
    }

    pub fn replace(&self, old: &Member, key: &str, value: &Fresh) -> Splice {
        let written = &self.source.text[old.value..old.span.end];
        let is_in_place =
            !written.is_empty() && old.shape != Shape::Block && self.is_one_line(old.span.start..old.value);
        if let Fresh::Literal(literal) = value
            && is_in_place
        {
            let text = literal.as_str().map_or_else(|| literal.to_string(), str::to_owned);
            let quoted = match written.chars().next() {
                Some('"') if !old.is_computed => self.quoted(text),
                Some('\'') => format!("'{}'", text.replace('\'', "''")),
                _ => self.writer.value(value),
            };
            return (old.span.clone(), self.source.text[old.span.start..old.value].to_owned() + &quoted);
        }
        let is_inline =
            |member: &Member| member.is_flow() && !member.is_computed && self.is_one_line(member.span.clone());
        let key = if same_word(&old.key, key) { &old.key } else { key };
        let levels = match old.children.first() {
            Some(_) if is_inline(old) && old.key == key => 0,
            Some(item) if item.key.is_empty() && is_inline(item) => 1,
            _ => usize::MAX,
        };
        let writer = Writer { levels: levels.min(self.writer.levels), ..self.writer };
        (old.span.clone(), hanging(&writer.entry(key, value), &self.indent(old)))
    }

    /// `gone` is all that is removed from it, so that the last member that stays is left with no comma.
    pub fn remove(&self, old: &Member, gone: &[&Member]) -> Splice {
        let (source, siblings, start) = (self.source, &self.member.children, old.span.start);
        let is_trailing = self.last_kept(gone).is_none_or(|last| last.span.start < start);
        let next = siblings.iter().find(|next| next.span.start > start).filter(|_| !is_trailing);
        let range = match (siblings.iter().rfind(|previous| previous.span.start < start), next) {
            _ if source.indent(start).is_some() && !self.member.is_flow() => {
                let blank_lines = source.next_line(source.text[..start].trim_end().len());
                blank_lines.min(source.line_start(start))..source.next_line(old.span.end)
            }
            (_, Some(next)) if self.has_own_lines() => source.line_start(start)..source.line_start(next.span.start),
            (_, Some(next)) => start..next.span.start,
            (Some(previous), None) => previous.span.end..old.span.end,
            (None, None) => old.span.clone(),
        };
        (range, String::new())
    }

    pub fn add(&self, entries: &[(String, Fresh)], gone: &[&Member]) -> Option<Splice> {
        let last = self.last_kept(gone).or(self.member.children.last().filter(|_| !self.member.is_flow()))?;
        if self.member.is_flow() {
            // Before the last member, which then needs no comma.
            let indent = self.indent(last);
            let each = entries.iter().map(|(key, value)| hanging(&self.writer.entry(key, value), &indent));
            let (at, text) = match self.has_own_lines() {
                true => (self.source.line_start(last.span.start), each.map(|it| format!("{indent}{it},\n")).collect()),
                false => (last.span.start, each.map(|it| it + ", ").collect()),
            };
            return Some((at..at, text));
        }
        if !self.source.is_hcl {
            return Some(self.below(last, "", &self.writer.entries(entries)));
        }
        if !self.has_own_lines() {
            let body = format!("{}\n\n{}", &self.source.text[last.span.clone()], self.writer.entries(entries));
            let opening = self.source.text[..last.span.start].rfind('{')?;
            let block = hanging(&self.writer.nest('{', &body, '}'), self.source.indent(self.member.span.start)?);
            return Some((opening..self.member.span.end, block));
        }
        Some(self.add_to_block(entries, last))
    }

    fn last_kept(&self, gone: &[&Member]) -> Option<&'a Member> {
        self.member.children.iter().rfind(|child| !gone.iter().any(|old| old.span == child.span))
    }

    /// Keeps a block as `terraform fmt` would: an attribute joins those above it only if their `=` need not move.
    fn add_to_block(&self, entries: &[(String, Fresh)], last: &Member) -> Splice {
        let last = self.member.children.iter().rfind(|it| !CLOSING.contains(&it.key.as_str())).unwrap_or(last);
        let is_attribute = last.shape != Shape::Block && self.is_one_line(last.span.clone());
        let width = self.source.text[last.span.clone()].find(" =").filter(|_| is_attribute).unwrap_or(0);
        if entries.iter().all(|(key, value)| key.len() <= width && !value.is_block()) {
            let padded = Vec::from_iter(entries.iter().map(|(key, value)| (format!("{key:width$}"), value.clone())));
            return self.below(last, "", &self.writer.entries(&padded));
        }
        self.below(last, "\n", &self.writer.entries(entries))
    }

    /// The value of one of its members or theirs, to be written under another key.
    pub fn copy(&self, member: &Member) -> Option<Fresh> {
        let text = &self.source.text[member.span.clone()];
        let (_, value) = text.split_once(if self.source.is_hcl { '=' } else { ':' })?;
        Some(Fresh::Copied(value.replace(&format!("\n{}", self.indent(member)), "\n")))
    }

    fn below(&self, above: &Member, gap: &str, text: &str) -> Splice {
        let (at, indent) = (self.source.next_line(above.span.end), self.indent(above));
        let lines = format!("{gap}{indent}{}", hanging(text, &indent));
        (at..at, if self.source.text[..at].ends_with('\n') { lines + "\n" } else { format!("\n{lines}") })
    }

    fn quoted(&self, text: String) -> String {
        let syntax = if self.source.is_hcl { Syntax::Hcl } else { Syntax::Json };
        Writer::new(syntax).value(&Fresh::Literal(Value::String(text)))
    }

    fn indent(&self, member: &Member) -> String {
        self.source.before(member.span.start).replace(|character| character != '\t', " ")
    }

    fn has_own_lines(&self) -> bool {
        self.member.children.iter().all(|child| self.source.indent(child.span.start).is_some())
    }

    fn is_one_line(&self, range: Range<usize>) -> bool {
        !self.source.text[range].contains('\n')
    }
}
