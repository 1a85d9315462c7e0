//! What the sections of a view say, and its layout in a terminal. The HTML report lays out the same blocks.

use anstyle::{AnsiColor, Style};

use crate::text::{printable, wrap};

pub(crate) const STRONG: Style = Style::new().bold();
pub(crate) const FAINT: Style = Style::new().dimmed();
pub(crate) const ALARMING: Style = AnsiColor::Yellow.on_default();

const LABEL_WIDTH: usize = 11;

#[derive(Default)]
pub(crate) struct Page(pub Vec<Block>);

pub(crate) enum Block {
    Gap,
    Heading(String),
    Field { label: String, style: Style, text: String },
    Hanging { lead: String, style: Style, text: String },
    Drawn(String),
    Table(Vec<Vec<String>>),
}

impl Page {
    pub fn heading(&mut self, text: &str) {
        self.gap();
        self.0.push(Block::Heading(text.to_owned()));
    }

    pub fn gap(&mut self) {
        if !self.0.is_empty() {
            self.0.push(Block::Gap);
        }
    }

    /// A figure under its label. An empty label continues the one above.
    pub fn field(&mut self, label: &str, style: Style, text: &str) {
        self.0.push(Block::Field { label: label.to_owned(), style, text: text.to_owned() });
    }

    /// A paragraph that is indented by the width of `lead`, which is plimsoll's own ASCII.
    pub fn hanging(&mut self, lead: &str, style: Style, text: &str) {
        self.0.push(Block::Hanging { lead: lead.to_owned(), style, text: text.to_owned() });
    }

    /// A line that has none of a user's text in it, and is only for a terminal.
    pub fn drawn(&mut self, line: &str) {
        self.0.push(Block::Drawn(line.to_owned()));
    }

    /// A header and rows. The first column is aligned left, and the others right.
    pub fn table(&mut self, rows: &[Vec<String>]) {
        self.0.push(Block::Table(rows.to_vec()));
    }

    pub fn finish(self) -> String {
        self.0.into_iter().flat_map(Block::lines).map(|line| format!("{}\n", line.trim_end())).collect()
    }
}

impl Block {
    fn lines(self) -> Vec<String> {
        match self {
            Self::Gap => vec![String::new()],
            Self::Heading(text) => paragraph("", 0, STRONG, &text),
            Self::Field { label, style, text } => {
                paragraph(&format!("{STRONG}{label:LABEL_WIDTH$}{STRONG:#}"), LABEL_WIDTH, style, &text)
            }
            Self::Hanging { lead, style, text } => paragraph(&lead, lead.len(), style, &text),
            Self::Drawn(line) => vec![line],
            Self::Table(rows) => table(&rows),
        }
    }
}

/// The text passes through [`wrap`], which makes it printable.
fn paragraph(lead: &str, indent: usize, style: Style, text: &str) -> Vec<String> {
    let blank = " ".repeat(indent);
    let lines = wrap(text, indent).into_iter().enumerate();
    lines.map(|(index, line)| format!("{}{style}{line}{style:#}", if index == 0 { lead } else { &blank })).collect()
}

fn table(rows: &[Vec<String>]) -> Vec<String> {
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
    let line = |(index, row): (usize, &Vec<String>)| {
        let cells =
            row.iter().map(|cell| printable(cell)).enumerate().map(|(column, cell)| match (column, width(column)) {
                (0, width) => format!("  {cell:width$}"),
                (_, width) => format!("  {cell:>width$}"),
            });
        let style = if index == 0 { FAINT } else { Style::new() };
        format!("{style}{}{style:#}", String::from_iter(cells))
    };
    rows.iter().enumerate().map(line).collect()
}
