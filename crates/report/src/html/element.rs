//! What a page is made of. The templates lay each kind out, and escape its text.

use anstyle::Style;
use serde::Serialize;

use super::cluster::Instance;
use super::findings::Entry;
use super::frontier::Frontier;
use super::timeline::Timeline;
use super::tuning::Edit;
use crate::terminal::{ALARMING, Block, FAINT, Page};

#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Element {
    Heading(String),
    Paragraph(Line),
    /// Each with its label. An empty label continues the one above.
    Fields(Vec<(String, Line)>),
    Bullets(Vec<Line>),
    Ranking(Vec<Line>),
    Key(Vec<(Look, String)>),
    // Each of these has a template of its name.
    Table(Table),
    Edits(Vec<Edit>),
    Findings(Vec<Entry>),
    Fleet(Vec<Instance>),
    Frontier(Frontier),
    Timeline(Timeline),
}

#[derive(Serialize)]
pub(super) struct Line {
    text: String,
    tone: &'static str,
}

/// How an amount is drawn. No two differ by hue alone.
#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Look {
    Solid,
    Room,
    Hatched,
    Dotted,
    Line,
    Dashed,
}

#[derive(Default, Serialize)]
pub(super) struct Table {
    pub header: Vec<String>,
    pub rows: Vec<Row>,
    /// Those after the first that hold words, and not figures.
    pub text_columns: Vec<usize>,
}

#[derive(Default, Serialize)]
pub(super) struct Row {
    pub cells: Vec<String>,
    pub is_strong: bool,
    /// End to end after the cells, each a percentage of the room there.
    bars: Vec<(Look, f64)>,
    /// One beside each cell after the first.
    cell_bars: Vec<(Look, f64)>,
}

impl Element {
    pub fn paragraph(text: impl Into<String>) -> Self {
        Self::Paragraph(Line::new(Style::new(), text.into()))
    }

    pub fn bullets(texts: impl IntoIterator<Item = String>) -> Option<Self> {
        let lines = Vec::from_iter(texts.into_iter().map(|text| Line::new(Style::new(), text)));
        (!lines.is_empty()).then_some(Self::Bullets(lines))
    }

    /// What a terminal's page says, less what it draws in characters.
    pub fn all_of(Page(blocks): Page) -> Vec<Self> {
        let mut elements = Vec::new();
        for element in blocks.into_iter().filter_map(Self::of) {
            match (elements.last_mut(), element) {
                (Some(Self::Fields(fields)), Self::Fields(more)) => fields.extend(more),
                (Some(Self::Bullets(lines)), Self::Bullets(more))
                | (Some(Self::Ranking(lines)), Self::Ranking(more)) => {
                    lines.extend(more);
                }
                (_, element) => elements.push(element),
            }
        }
        elements
    }

    pub fn first_table(elements: &mut [Self]) -> Option<&mut Table> {
        elements.iter_mut().find_map(|element| if let Self::Table(table) = element { Some(table) } else { None })
    }

    fn of(block: Block) -> Option<Self> {
        Some(match block {
            Block::Gap | Block::Drawn(_) => return None,
            Block::Heading(text) => Self::Heading(text),
            Block::Field { label, style, text } => Self::Fields(vec![(label, Line::new(style, text))]),
            Block::Hanging { lead, style, text } => match lead.trim() {
                "" => Self::Paragraph(Line::new(style, text)),
                "-" => Self::Bullets(vec![Line::new(style, text)]),
                rank if rank.ends_with('.') => Self::Ranking(vec![Line::new(style, text)]),
                mark => Self::Bullets(vec![Line::new(style, format!("{mark} {text}"))]),
            },
            Block::Table(rows) => Self::Table(Table::new(rows)),
        })
    }
}

impl Line {
    fn new(style: Style, text: String) -> Self {
        let tone = [(FAINT, "faint"), (ALARMING, "alarming")].into_iter().find(|(known, _)| *known == style);
        Self { text, tone: tone.map_or("", |(_, tone)| tone) }
    }
}

impl Table {
    /// The first row is the header.
    pub fn new(rows: impl IntoIterator<Item = Vec<String>>) -> Self {
        let mut rows = rows.into_iter();
        let header = rows.next().unwrap_or_default();
        Self { header, rows: rows.map(|cells| Row { cells, ..Row::default() }).collect(), ..Self::default() }
    }

    /// Gives each row its amounts as one bar, all on the scale of the longest.
    pub fn add_bars(&mut self, amounts: &[Vec<(Look, f64)>]) {
        let longest = amounts.iter().map(|bar| bar.iter().map(|(_, amount)| amount).sum()).fold(0.0, f64::max);
        self.rows.iter_mut().zip(amounts).for_each(|(row, bar)| row.bars = scaled(bar, longest));
    }

    /// Gives each figure of each row a bar of its own, likewise.
    pub fn add_cell_bars(&mut self, amounts: &[Vec<(Look, f64)>]) {
        let longest = amounts.iter().flatten().map(|(_, amount)| *amount).fold(0.0, f64::max);
        self.rows.iter_mut().zip(amounts).for_each(|(row, bars)| row.cell_bars = scaled(bars, longest));
    }
}

fn scaled(amounts: &[(Look, f64)], longest: f64) -> Vec<(Look, f64)> {
    let percent = |amount: f64| (amount / longest.max(f64::MIN_POSITIVE) * 1000.0).round() / 10.0;
    amounts.iter().map(|&(look, amount)| (look, percent(amount))).collect()
}
