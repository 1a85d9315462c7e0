//! The result of `simulate` as a comment on a pull request, in GitHub's and GitLab's Markdown.

use plimsoll_sim::Comparison;

use crate::terminal::{Block, Page, digest};
use crate::text::printable;

/// Keeps a mention or a reference to an issue from being one. No escape does that.
const WORD_JOINER: &str = "&#8288;";

pub fn simulation(comparison: &Comparison) -> String {
    let (answer, details) = (render(digest::answer(comparison)), render(digest::details(comparison)));
    format!("{answer}\n\n<details>\n<summary>Why, and what was assumed</summary>\n\n{details}\n\n</details>")
}

fn render(Page(blocks): Page) -> String {
    let (mut text, mut in_list) = (String::new(), false);
    for block in blocks {
        let (piece, is_item) = match block {
            Block::Heading(heading) => (format!("### {}", sentence(&heading)), false),
            Block::Hanging { lead, text, .. } => match lead.trim() {
                "" => (sentence(&text), false),
                "*" => (format!("- \\* {}", sentence(&text)), true),
                marker => (format!("{marker} {}", sentence(&text)), true),
            },
            Block::Field { text, .. } => (sentence(&text), false),
            Block::Table(rows) => (table(&rows), false),
            Block::Gap | Block::Drawn(_) => continue,
        };
        text += if in_list && is_item { "\n" } else { "\n\n" };
        text += &piece;
        in_list = is_item;
    }
    text.trim_start().to_owned()
}

fn table(rows: &[Vec<String>]) -> String {
    let line = |cells: Vec<String>| format!("| {} |", cells.join(" | "));
    let mut lines = Vec::from_iter(rows.iter().map(|row| line(row.iter().map(|cell| escaped(cell)).collect())));
    if let Some(header) = rows.first() {
        let alignments = (0..header.len()).map(|column| if column == 0 { ":--" } else { "--:" }.to_owned());
        lines.insert(1, line(alignments.collect()));
    }
    lines.join("\n")
}

/// Messages have names in backticks. Whatever the names hold, each piece is either escaped or within a code span.
fn sentence(text: &str) -> String {
    let pieces: Vec<_> = text.split('`').collect();
    let has_spans = pieces.len() % 2 == 1 && pieces.iter().skip(1).rev().skip(1).all(|piece| !piece.is_empty());
    let piece = |(index, piece): (usize, &&str)| match index % 2 {
        0 => escaped(piece),
        _ => format!("`{}`", printable(piece)),
    };
    let text = if has_spans { pieces.iter().enumerate().map(piece).collect() } else { escaped(text) };
    // At the start of a line, these would open a list, a rule or a block of code.
    let text = text.trim_start();
    let rest = text.trim_start_matches(|letter: char| letter.is_ascii_digit());
    let marks: &[char] = if rest.len() == text.len() { &['-', '+'] } else { &['.', ')'] };
    if rest.starts_with(marks) { format!("{}\\{rest}", &text[..text.len() - rest.len()]) } else { text.to_owned() }
}

fn escaped(text: &str) -> String {
    let (text, mut escaped) = (printable(text), String::new());
    for (index, letter) in text.char_indices() {
        let (before, after) = (&text[..index], &text[index + letter.len_utf8()..]);
        let is_markup = match letter {
            '\\' | '`' | '*' | '_' | '[' | ']' | '<' | '>' | '|' | '~' | '&' | '$' | '#' | '!' => true,
            // Links and emoji that need no brackets.
            ':' => !after.is_empty() && !after.starts_with(' '),
            '.' => before.ends_with("www"),
            _ => false,
        };
        escaped.extend(is_markup.then_some('\\'));
        escaped.push(letter);
        escaped += if matches!(letter, '@' | '#' | '!') { WORD_JOINER } else { "" };
    }
    escaped
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_opens_no_markup() {
        assert_eq!(escaped("<b>*a*|[x](y)\n@me"), r"\<b\>\*a\*\|\[x\](y) @&#8288;me");
        assert_eq!(escaped("https://a.example www.example"), r"https\://a.example www\.example");
        assert_eq!([sentence("- a"), sentence("12. a"), sentence("    a")], [r"\- a", r"12\. a", "a"]);
    }

    #[test]
    fn backticks_in_a_name_cannot_end_its_span_early() {
        assert_eq!(sentence("`a_b` has *"), r"`a_b` has \*");
        assert_eq!(sentence("`a`<i>` has"), r"\`a\`\<i\>\` has");
        assert_eq!(sentence("`a``<i>` has"), r"\`a\`\`\<i\>\` has");
        assert_eq!(sentence("`a`<i>`b` has"), r"`a`\<i\>`b` has");
    }
}
