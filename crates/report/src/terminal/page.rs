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
