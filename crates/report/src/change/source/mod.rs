//! A file as it is written: where each key, block and item starts and ends.

mod hcl;
mod yaml;

use std::ops::Range;
use std::sync::Arc;

use plimsoll_input::document::same_word;
use plimsoll_input::is_terraform;
use plimsoll_model::Position;

pub struct Source {
    pub name: Arc<str>,
    /// With `\n` for each `\r\n`. All offsets are into this.
    pub text: String,
    pub is_hcl: bool,
    saved: String,
    root: Member,
}

/// An entry of a map, an attribute, a block, an item of a list, or the whole document.
pub struct Member {
    /// Empty for an item. A block with labels goes by its address.
    pub key: String,
    /// From its key to the end of its value.
    pub span: Range<usize>,
    /// Where its value starts.
    pub value: usize,
    pub shape: Shape,
    /// Its value is a function, a reference or an alias, or it is a `dynamic` block.
    pub is_computed: bool,
    /// It has a YAML anchor, so other places may repeat it.
    pub is_anchor: bool,
    pub children: Vec<Member>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Shape {
    Scalar,
    Map { is_flow: bool },
    List { is_flow: bool },
    Block,
}

/// A member, after all those around it.
pub type Trail<'a> = Vec<&'a Member>;

impl Source {
    pub fn parse(name: Arc<str>, saved: String) -> Option<Self> {
        let text = saved.replace("\r\n", "\n");
        let is_hcl = is_terraform(&*name) && !name.to_lowercase().ends_with(".json");
        let root = if is_hcl { hcl::parse(&text) } else { yaml::parse(&text) }?;
        Some(Self { name, text, is_hcl, saved, root })
    }

    /// The members at a position, outermost first.
    pub fn trail(&self, position: &Position) -> Option<(usize, Trail<'_>)> {
        let line = start_of_line(&self.text, position.line)?;
        let offset = line + self.text[line..].char_indices().nth((position.column as usize).checked_sub(1)?)?.0;
        let inner = |outer: &Member| outer.span.contains(&offset);
        let trail = std::iter::successors(Some(&self.root), |outer| outer.children.iter().find(|child| inner(child)));
        Some((offset, trail.collect()))
    }

    pub fn is_json(&self) -> bool {
        let first = self.root.descendants().find(|member| !member.key.is_empty());
        self.root.is_flow() && first.is_some_and(|first| self.text[first.span.start..].starts_with('"'))
    }

    /// What the file adds for each level of nesting.
    pub fn indent_unit(&self) -> &str {
        let mut pairs = self.root.descendants().filter_map(|outer| Some((outer, outer.children.first()?)));
        let unit = pairs.find_map(|(outer, inner)| {
            let unit = self.indent(inner.span.start)?.strip_prefix(self.indent(outer.span.start)?)?;
            (!unit.is_empty() && !matches!(outer.shape, Shape::List { is_flow: false })).then_some(unit)
        });
        unit.unwrap_or("  ")
    }

    /// Whether the dashes of YAML's lists stand right under their key.
    pub fn has_flush_lists(&self) -> bool {
        let is_list = |member: &&Member| member.shape == Shape::List { is_flow: false } && !member.key.is_empty();
        let list = self.root.descendants().filter(is_list).find(|list| !list.is_computed);
        let indent = |offset| self.before(offset).bytes().take_while(|byte| *byte == b' ').count();
        list.is_some_and(|list| indent(list.children[0].span.start) == self.before(list.span.start).len())
    }

    /// The part of its line before `offset`.
    pub fn before(&self, offset: usize) -> &str {
        &self.text[self.line_start(offset)..offset]
    }

    /// The same, if that is all blank.
    pub fn indent(&self, offset: usize) -> Option<&str> {
        Some(self.before(offset)).filter(|before| before.trim().is_empty())
    }

    pub fn line_start(&self, offset: usize) -> usize {
        self.text[..offset].rfind('\n').map_or(0, |end| end + 1)
    }

    pub fn next_line(&self, offset: usize) -> usize {
        self.text[offset..].find('\n').map_or(self.text.len(), |end| offset + end + 1)
    }

    pub fn line_and_column(&self, offset: usize) -> (u32, u32) {
        (self.text[..offset].matches('\n').count() as u32 + 1, self.before(offset).chars().count() as u32 + 1)
    }

    /// A range as the file has it, with its own line ends.
    pub fn as_saved(&self, range: &Range<usize>) -> &str {
        let saved = |offset| {
            let line = start_of_line(&self.saved, self.line_and_column(offset).0);
            line.map_or(self.saved.len(), |line| line + self.before(offset).len())
        };
        &self.saved[saved(range.start)..saved(range.end)]
    }

    pub fn line_end(&self) -> &'static str {
        if self.saved.len() > self.text.len() { "\r\n" } else { "\n" }
    }
}

impl Member {
    fn new(span: Range<usize>, shape: Shape, children: Vec<Self>) -> Self {
        Self { key: String::new(), value: span.start, span, shape, is_computed: false, is_anchor: false, children }
    }

    /// This value under a key that starts at `start`.
    fn under(self, key: &str, start: usize) -> Self {
        Self { key: key.to_owned(), span: start..self.span.end, ..self }
    }

    pub fn is_flow(&self) -> bool {
        matches!(self.shape, Shape::Map { is_flow: true } | Shape::List { is_flow: true })
    }

    /// Its children under `key` in any spelling. Only blocks repeat.
    pub fn named(&self, key: &str) -> Vec<&Self> {
        self.children.iter().filter(|child| same_word(&child.key, key)).collect()
    }

    /// Itself and all within it, in the file's order.
    pub fn descendants(&self) -> impl Iterator<Item = &Self> {
        let mut pending = vec![self];
        std::iter::from_fn(move || pending.pop().inspect(|member| pending.extend(member.children.iter().rev())))
    }
}

fn start_of_line(text: &str, line: u32) -> Option<usize> {
    let mut starts = std::iter::once(0).chain(text.match_indices('\n').map(|(end, _)| end + 1));
    starts.nth((line as usize).checked_sub(1)?)
}
