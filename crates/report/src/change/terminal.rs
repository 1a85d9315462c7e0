//! A change, to read and to copy from. No mark stands before a line, so that it pastes with its own indentation.

use anstyle::{AnsiColor, Style};

use super::{Change, Edit, Fragment};
use crate::terminal::{FAINT, STRONG};
use crate::text::{printable, wrap};

const OLD: Style = AnsiColor::Red.on_default();
const NEW: Style = AnsiColor::Green.on_default();

impl Change {
    /// With styles that the output stream may strip. It has no heading, and is empty if nothing changes.
    pub fn terminal(&self) -> String {
        let notes = self.notes.iter().map(|note| format!("- {}\n", wrap(note, 2).join("\n  "))).collect::<String>();
        let edits = self.edits.chunk_by(|a, b| (&a.file, &a.within) == (&b.file, &b.within)).map(edits);
        let parts = edits.chain(self.fragments.iter().map(fragment)).chain((!notes.is_empty()).then_some(notes));
        parts.collect::<Vec<_>>().join("\n")
    }
}

impl Edit {
    /// The file, and the nesting down to the key.
    pub fn heading(&self) -> String {
        let mut heading = format!("{}:{}", self.file, self.line);
        if !self.within.contains(&self.resource) {
            heading += &format!(" ({})", self.resource);
        }
        if self.within.is_empty() { heading } else { format!("{heading}  {}", self.within.join(".")) }
    }

    /// What to do, as `Replace lines 4 to 6`.
    pub fn instruction(&self) -> String {
        let (line, count) = (self.line, self.old.lines().count() as u32);
        let verb = if self.new.is_empty() { "Remove" } else { "Replace" };
        match (self.whole_lines, count) {
            (true, 0) => format!("Insert after line {}", line - 1),
            (true, 1) => format!("{verb} line {line}"),
            (true, _) => format!("{verb} lines {line} to {}", line + count - 1),
            (false, 0) => format!("Insert in line {line}, at column {}", self.column),
            (false, _) => format!("{verb} in line {line}, from column {}", self.column),
        }
    }
}

impl Fragment {
    pub fn heading(&self) -> String {
        let Self { resource, file, line, .. } = self;
        file.as_ref().zip(*line).map_or_else(|| resource.clone(), |(file, line)| format!("{file}:{line} ({resource})"))
    }
}

/// Edits of one map or block.
fn edits(edits: &[Edit]) -> String {
    let mut text = code(STRONG, &printable(&edits[0].heading()));
    for edit in edits {
        text += &prose(FAINT, &(edit.instruction() + ":"));
        text += &code(OLD, &edit.old);
        if !edit.old.is_empty() && !edit.new.is_empty() {
            text += &prose(FAINT, "with:");
        }
        text += &code(NEW, &edit.new);
    }
    text
}

fn fragment(fragment: &Fragment) -> String {
    code(STRONG, &printable(&fragment.heading())) + &prose(Style::new(), &fragment.why) + &code(NEW, &fragment.text)
}

fn prose(style: Style, text: &str) -> String {
    wrap(text, 0).iter().map(|line| format!("{style}{line}{style:#}\n")).collect()
}

/// Never wrapped, and with its tabs.
fn code(style: Style, text: &str) -> String {
    let line = |line: &str| format!("{style}{}{style:#}\n", Vec::from_iter(line.split('\t').map(printable)).join("\t"));
    text.lines().map(line).collect()
}
