//! Errors, warnings and notes, each with the line of the file that it is about.

use std::collections::BTreeMap;
use std::ops::Range;

use annotate_snippets::{AnnotationKind, Group, Origin, Renderer, Snippet};
use plimsoll_model::{Diagnostic, Level, Position};

use crate::text::{WIDTH, printable, wrap};

/// The diagnostics in the order given, with styles that the output stream may strip.
///
/// `read` gives the text of a file that a position names. It is asked once for each.
pub fn render(diagnostics: &[Diagnostic], mut read: impl FnMut(&str) -> Option<String>) -> String {
    let mut files = BTreeMap::new();
    let rendered = diagnostics.iter().map(|diagnostic| {
        let line = diagnostic.position.as_ref().and_then(|Position { file, line, .. }| {
            let text = files.entry(file).or_insert_with(|| read(file)).as_deref()?;
            text.lines().nth(line.checked_sub(1)? as usize).map(printable)
        });
        render_one(diagnostic, line.as_deref()) + "\n"
    });
    rendered.collect::<Vec<_>>().join("\n")
}

fn render_one(diagnostic: &Diagnostic, line: Option<&str>) -> String {
    let mut title = label(diagnostic.level).primary_title(printable(&diagnostic.message));
    if let Some(rule) = diagnostic.rule {
        title = title.id(rule);
    }
    let mut group = Group::with_title(title);
    if let Some(position) = &diagnostic.position {
        let (path, number) = (printable(&position.file), position.line as usize);
        group = match line {
            Some(line) => {
                let mark = AnnotationKind::Primary.span(word_at(line, position.column));
                group.element(Snippet::source(line).path(path).line_start(number).annotation(mark))
            }
            None => group.element(Origin::path(path).line(number).char_column(position.column as usize)),
        };
    }
    if let Some(help) = &diagnostic.help {
        group = group.element(annotate_snippets::Level::HELP.message(wrap(help, "12345 = help: ".len()).join("\n")));
    }
    Renderer::styled().term_width(WIDTH).render(&[group])
}

fn label(level: Level) -> annotate_snippets::Level<'static> {
    match level {
        Level::Unusable | Level::Refused => annotate_snippets::Level::ERROR,
        Level::Warning => annotate_snippets::Level::WARNING,
        Level::Assumption => annotate_snippets::Level::NOTE.with_name("assumption"),
        Level::Note => annotate_snippets::Level::NOTE,
    }
}

/// The bytes of the key or value that starts at `column`.
fn word_at(line: &str, column: u32) -> Range<usize> {
    let start = line.char_indices().nth(column.saturating_sub(1) as usize).map_or(line.len(), |(start, _)| start);
    let word = line[start..].split([' ', ',', '}', ']']).next().unwrap_or_default();
    start..start + word.trim_end_matches(':').len()
}

#[cfg(test)]
mod tests {
    use anstream::adapter::strip_str;

    use super::*;

    fn at(line: u32, column: u32) -> Position {
        Position { file: "stack.yaml".into(), line, column }
    }

    #[test]
    fn an_error_shows_its_file_line_cause_and_fix() {
        let error = Diagnostic::refused("max size is -1").help("use 0 or more").at(&at(2, 6));
        let rendered = render(&[error], |_| Some("Group:\r\n  é: MaxSize: -1\r\n".to_owned()));
        let expected = [
            "error: max size is -1",
            " --> stack.yaml:2:6",
            "  |",
            "2 |   é: MaxSize: -1",
            "  |      ^^^^^^^",
            "  |",
            "  = help: use 0 or more",
        ];
        assert_eq!(strip_str(&rendered).to_string().lines().collect::<Vec<_>>(), expected);
    }

    #[test]
    fn a_position_that_the_file_lacks_is_still_named() {
        for (position, text) in [(at(9, 1), Some("a")), (at(1, 2), Some("a")), (at(1, 1), None)] {
            let rendered = render(&[Diagnostic::unusable("cut short").at(&position)], |_| text.map(String::from));
            assert!(strip_str(&rendered).to_string().contains(&position.to_string()), "{rendered}");
        }
    }

    #[test]
    fn control_characters_from_a_file_are_not_passed_on() {
        let text = "a\u{1b}[2J\u{7}\u{9b}\u{202e}\rb";
        let position = Position { file: text.into(), line: 1, column: 1 };
        let rendered = render(&[Diagnostic::unusable(text).help(text).at(&position)], |_| Some(text.to_owned()));
        assert!(!rendered.contains("\u{1b}[2J") && !rendered.contains(['\u{7}', '\u{9b}', '\u{202e}', '\r']));
    }
}
