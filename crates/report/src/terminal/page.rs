//! The layout that the sections of a terminal view share.

use anstyle::{AnsiColor, Style};

use crate::text::wrap;

pub(super) const STRONG: Style = Style::new().bold();
pub(super) const FAINT: Style = Style::new().dimmed();
pub(super) const ALARMING: Style = AnsiColor::Yellow.on_default();

const LABEL_WIDTH: usize = 11;

/// All text passes through [`wrap`], which makes it printable, but for [`Page::drawn`].
#[derive(Default)]
pub(super) struct Page(String);

impl Page {
    pub fn heading(&mut self, text: &str) {
        self.gap();
        self.hanging("", STRONG, text);
    }

    pub fn gap(&mut self) {
        if !self.0.is_empty() {
            self.0.push('\n');
        }
    }

    /// A figure under its label. An empty label continues the one above.
    pub fn field(&mut self, label: &str, style: Style, text: &str) {
        self.lines(&format!("{STRONG}{label:LABEL_WIDTH$}{STRONG:#}"), LABEL_WIDTH, style, text);
    }

    /// A paragraph that is indented by the width of `lead`, which is plimsoll's own ASCII.
    pub fn hanging(&mut self, lead: &str, style: Style, text: &str) {
        self.lines(lead, lead.len(), style, text);
    }

    /// A line that has none of a user's text in it.
    pub fn drawn(&mut self, line: &str) {
        self.0 += line.trim_end();
        self.0.push('\n');
    }

    /// A header and rows, with none of a user's text in them. The first column is aligned left, and the others right.
    pub fn table(&mut self, rows: &[Vec<String>]) {
        let width = |column: usize| rows.iter().map(|row| row[column].len()).max().unwrap_or(0);
        for (index, row) in rows.iter().enumerate() {
            let cells = row.iter().enumerate().map(|(column, cell)| match (column, width(column)) {
                (0, width) => format!("  {cell:width$}"),
                (_, width) => format!("  {cell:>width$}"),
            });
            let style = if index == 0 { FAINT } else { Style::new() };
            self.drawn(&format!("{style}{}{style:#}", String::from_iter(cells)));
        }
    }

    pub fn finish(self) -> String {
        self.0
    }

    fn lines(&mut self, lead: &str, indent: usize, style: Style, text: &str) {
        let blank = " ".repeat(indent);
        for (index, line) in wrap(text, indent).iter().enumerate() {
            self.drawn(&format!("{}{style}{line}{style:#}", if index == 0 { lead } else { &blank }));
        }
    }
}
