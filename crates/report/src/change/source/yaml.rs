//! The members of a YAML or JSON file.

use granit_parser::{Event, Parser, Span, StrInput, StructureStyle};

use super::{Member, Shape};

pub fn parse(text: &str) -> Option<Member> {
    let mut reader = Reader { text, parser: Parser::new_from_str(text) };
    loop {
        let (event, span) = reader.next()?;
        if event.is_node() && event.scalar().is_none() {
            return reader.member(&event, span);
        }
    }
}

struct Reader<'a> {
    text: &'a str,
    parser: Parser<'a, StrInput<'a>>,
}

impl<'a> Reader<'a> {
    fn next(&mut self) -> Option<(Event<'a>, Span)> {
        loop {
            let (event, span) = self.parser.next_event()?.ok()?;
            if !matches!(event, Event::Comment { .. }) {
                return Some((event, span));
            }
        }
    }

    fn member(&mut self, event: &Event, span: Span) -> Option<Member> {
        let start = span.tag_start().unwrap_or(span.start).byte_offset()?;
        let shape = match event {
            Event::MappingStart { style, .. } => Shape::Map { is_flow: *style == StructureStyle::Flow },
            Event::SequenceStart { style, .. } => Shape::List { is_flow: *style == StructureStyle::Flow },
            _ => Shape::Scalar,
        };
        let mut member = Member::new(start..span.end.byte_offset()?, shape, Vec::new());
        if shape == Shape::Scalar {
            member.span.end = start + self.text.get(member.span.clone())?.trim_end().len();
        } else {
            self.fill(&mut member)?;
        }
        let is_function = |child: &Member| child.key == "Ref" || child.key.starts_with("Fn::");
        member.is_anchor = event.anchor_id().is_some();
        member.is_computed = event.alias_id().is_some()
            || event.tag().is_some_and(|tag| tag.is_custom())
            || event.scalar().is_some_and(|(text, _)| text.contains("${") || text.contains("{{resolve:"))
            || member.children.iter().any(is_function);
        Some(member)
    }

    /// Reads a list or a map to its end.
    fn fill(&mut self, outer: &mut Member) -> Option<()> {
        loop {
            let (event, span) = self.next()?;
            if !event.is_node() {
                let last = outer.children.last().filter(|_| !outer.is_flow());
                outer.span.end = last.map_or(span.end.byte_offset(), |last| Some(last.span.end))?;
                return Some(());
            }
            let child = self.member(&event, span)?;
            outer.children.push(match outer.shape {
                Shape::Map { .. } => self.entry(event.scalar().map_or("", |(key, _)| key), &child)?,
                _ => child,
            });
        }
    }

    fn entry(&mut self, name: &str, key: &Member) -> Option<Member> {
        let (event, span) = self.next()?;
        let mut value = self.member(&event, span)?;
        if value.span.is_empty() {
            let rest = &self.text[key.span.end..];
            let end = rest.trim_start().strip_prefix(':').map_or(key.span.end, |rest| self.text.len() - rest.len());
            (value.value, value.span) = (end, end..end);
        }
        Some(value.under(name, key.span.start))
    }
}
