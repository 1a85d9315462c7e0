//! Builds the tree from the YAML parser's events. JSON is read as the subset of YAML that it is.

use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;

use granit_parser::{Event, Marker, Parser, ScalarStyle, Span, StrInput, Tag};
use plimsoll_model::{Diagnostic, Position};

use super::{Entry, Node, Value};

const MAX_DEPTH: usize = 64;
/// With every alias written out.
const MAX_VALUES: usize = 1_000_000;
/// Text counts toward [`MAX_VALUES`] too, so that aliases cannot multiply a long string.
const BYTES_PER_VALUE: usize = 64;

/// Parses the one document in `text`. `file` is the name that positions carry.
pub fn parse(file: &str, text: &str) -> Result<Node, Diagnostic> {
    let parser = Parser::new_from_str(text);
    let mut builder = Builder { file: file.into(), parser, anchors: BTreeMap::new(), values: 0, deepest: 0 };
    let mut root = None;
    loop {
        let (event, span) = builder.next()?;
        if matches!(event, Event::StreamEnd { .. }) {
            let empty = || Diagnostic::unusable(format!("{file} is empty")).help("check that it is the right file");
            return root.ok_or_else(empty);
        }
        if event.is_node() {
            let node = builder.node(event, span, 0)?;
            if node.is_null() {
                continue;
            }
            if root.is_some() {
                let error = Diagnostic::unusable("a second document starts here");
                return Err(error.help("put each document in a file of its own").at(&node.position));
            }
            root = Some(node);
        }
    }
}

struct Anchored {
    node: Node,
    values: usize,
    height: usize,
}

struct Builder<'a> {
    file: Arc<str>,
    parser: Parser<'a, StrInput<'a>>,
    anchors: BTreeMap<usize, Anchored>,
    values: usize,
    /// The greatest depth reached within the node being built.
    deepest: usize,
}

impl<'a> Builder<'a> {
    fn position(&self, marker: Marker) -> Position {
        Position { file: self.file.clone(), line: marker.line() as u32, column: marker.col() as u32 + 1 }
    }

    fn next(&mut self) -> Result<(Event<'a>, Span), Diagnostic> {
        loop {
            match self.parser.next_event() {
                Some(Ok((Event::Comment { .. }, _))) => {}
                Some(Ok(event)) => return Ok(event),
                Some(Err(error)) => {
                    return Err(Diagnostic::unusable(format!("this is not valid YAML or JSON: {}", error.info()))
                        .help("check the indentation, quotes and brackets here and just above")
                        .at(&self.position(*error.marker())));
                }
                None => return Err(Diagnostic::unusable(format!("{} ends too early", self.file))),
            }
        }
    }

    fn node(&mut self, event: Event<'a>, span: Span, depth: usize) -> Result<Node, Diagnostic> {
        let position = self.position(span.tag_start().unwrap_or(span.start));
        if let Some(id) = event.alias_id() {
            return self.alias(id, depth, &position);
        }
        let (values_before, deepest_before) = (self.values, std::mem::take(&mut self.deepest));
        self.spend(1 + event.scalar().map_or(0, |(text, _)| text.len() / BYTES_PER_VALUE), depth, &position)?;
        let is_string = event.tag().is_some_and(|tag| tag.is_yaml_core_schema_tag("str"));
        let value = match &event {
            Event::Scalar { value, style: ScalarStyle::Plain { .. }, .. } if !is_string => match &**value {
                "" | "~" | "null" | "Null" | "NULL" => Value::Null,
                text => Value::Plain(text.into()),
            },
            Event::Scalar { value, .. } => Value::text(&**value),
            Event::SequenceStart { .. } => self.list(depth + 1)?,
            _ => self.map(depth + 1)?,
        };
        let mut node = Node { value, position };
        if let Some(tag) = event.tag().filter(|tag| tag.is_custom()).map(Tag::suffix) {
            node = node.with(Value::Tagged(tag.into(), Rc::new(node.clone())));
        }
        if let Some(id) = event.anchor_id() {
            let (values, height) = (self.values - values_before, self.deepest - depth);
            self.anchors.insert(id, Anchored { node: node.clone(), values, height });
        }
        self.deepest = self.deepest.max(deepest_before);
        Ok(node)
    }

    fn alias(&mut self, id: usize, depth: usize, position: &Position) -> Result<Node, Diagnostic> {
        let Some(Anchored { node, values, height }) = self.anchors.get(&id) else {
            let error = Diagnostic::unusable("this alias is inside the value that it stands for");
            return Err(error.help("move it out of its anchor's value").at(position));
        };
        let node = node.clone();
        self.spend(*values, depth + height, position)?;
        Ok(node)
    }

    fn spend(&mut self, values: usize, depth: usize, position: &Position) -> Result<(), Diagnostic> {
        self.values += values;
        self.deepest = self.deepest.max(depth);
        let (message, help) = if depth > MAX_DEPTH {
            (format!("values are nested more than {MAX_DEPTH} deep"), "check for a bracket that is never closed")
        } else if self.values > MAX_VALUES {
            let message = format!("with its aliases written out, the document has more than {MAX_VALUES} values");
            (message, "split the file, or nest fewer aliases")
        } else {
            return Ok(());
        };
        Err(Diagnostic::unusable(message).help(help).at(position))
    }

    /// The next value of the open list or map, or `None` at its end.
    fn child(&mut self, depth: usize) -> Result<Option<Node>, Diagnostic> {
        match self.next()? {
            (Event::SequenceEnd { .. } | Event::MappingEnd { .. }, _) => Ok(None),
            (event, span) => self.node(event, span, depth).map(Some),
        }
    }

    fn list(&mut self, depth: usize) -> Result<Value, Diagnostic> {
        std::iter::from_fn(|| self.child(depth).transpose()).collect::<Result<_, _>>().map(Value::List)
    }

    fn map(&mut self, depth: usize) -> Result<Value, Diagnostic> {
        let (mut entries, mut merged, mut lines) = (Vec::new(), Vec::new(), BTreeMap::new());
        while let Some(key) = self.child(depth)? {
            let Some(node) = self.child(depth)? else { break };
            let text = match &key.value {
                Value::Plain(text) if &**text == "<<" => {
                    merged.extend(merge_sources(&node)?.iter().flat_map(Node::entries).cloned());
                    continue;
                }
                Value::Plain(text) | Value::Text(text) => text.clone(),
                // `Null` is an operator in IAM conditions.
                Value::Null => "Null".into(),
                _ => {
                    let error = Diagnostic::unusable(format!("this key is {}, and must be text", key.describe()));
                    return Err(error.help("put quotes around a value that starts with `{` or `[`").at(&key.position));
                }
            };
            if let Some(line) = lines.insert(text.clone(), key.position.line) {
                let error = Diagnostic::unusable(format!("`{text}` is given twice, here and on line {line}"));
                return Err(error.help("keep one of them").at(&key.position));
            }
            entries.push(Entry { key: text, position: key.position, node });
        }
        entries.extend(merged.into_iter().filter(|entry| lines.insert(entry.key.clone(), 0).is_none()));
        Ok(Value::Map(entries.into()))
    }
}

/// The maps that a `<<` key brings in, those that take precedence first.
fn merge_sources(node: &Node) -> Result<&[Node], Diagnostic> {
    let sources = if matches!(node.value, Value::List(_)) { node.items() } else { std::slice::from_ref(node) };
    match sources.iter().find(|source| !matches!(source.value, Value::Map(_))) {
        None => Ok(sources),
        Some(source) => Err(Diagnostic::unusable(format!("`<<` merges maps, and this is {}", source.describe()))
            .help("give it the alias of a map")
            .at(&source.position)),
    }
}
