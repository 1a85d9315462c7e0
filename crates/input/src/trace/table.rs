//! Named columns of numbers, in a CSV file as programs and spreadsheets save it.

use std::borrow::Cow;

use csv::{ByteRecord, Reader, ReaderBuilder};
use plimsoll_model::{Diagnostic, Position, nearest};

use super::number::{self, BadNumber, Number};
use crate::de::scalar;
use crate::document::same_word;

const DELIMITERS: [u8; 4] = *b",;\t|";
/// How far down the header may be, under titles and comments.
const HEADER_ROWS: usize = 50;
const SHOWN_CHARACTERS: usize = 40;

#[derive(Clone, Copy)]
pub struct Column {
    name: &'static str,
    is_required: bool,
}

impl Column {
    pub const fn required(name: &'static str) -> Self {
        Self { name, is_required: true }
    }

    /// One whose cells count as 0 where they are empty or absent.
    pub const fn optional(name: &'static str) -> Self {
        Self { name, is_required: false }
    }
}

pub struct Table<'a, const N: usize> {
    file: &'a str,
    text: &'a str,
    columns: [Column; N],
    header: Header<N>,
    reader: Reader<&'a [u8]>,
    row: ByteRecord,
}

#[derive(Clone)]
struct Header<const N: usize> {
    delimiter: u8,
    /// How many rows come before it.
    depth: usize,
    offset: u64,
    names: Vec<String>,
    /// Where each wanted column is.
    indexes: [Option<usize>; N],
}

impl<'a, const N: usize> Table<'a, N> {
    pub fn open(file: &'a str, text: &'a str, columns: [Column; N]) -> Result<Self, Diagnostic> {
        let header = find_header(text, columns).ok_or_else(|| {
            let names = columns.map(|column| column.name).join(",");
            let position = Position { file: file.into(), line: 1, column: 1 };
            Diagnostic::unusable("the file has no header").help(format!("start it with `{names}`")).at(&position)
        })?;
        let mut reader = reader(text, header.delimiter);
        reader.byte_records().nth(header.depth);
        let table = Self { file, text, columns, header, reader, row: ByteRecord::new() };
        table.check_header()?;
        Ok(table)
    }

    /// Moves to the next row that is neither empty nor a comment, if there is one.
    pub fn next_row(&mut self) -> Result<bool, Diagnostic> {
        loop {
            let has_row = self.reader.read_byte_record(&mut self.row);
            if !has_row.map_err(|error| self.row_error(error.to_string()))? {
                return Ok(false);
            }
            // Without the space it may be a spreadsheet's `#N/A`, or the number of a job.
            let is_comment = self.row.get(0).is_some_and(|cell| cell.starts_with(b"# "));
            if is_comment || self.row.as_slice().trim_ascii().is_empty() {
                continue;
            }
            let width = self.header.names.len();
            if self.row.len() > width && self.row.iter().skip(width).any(|cell| !cell.trim_ascii().is_empty()) {
                let message = format!("this row has {} cells, and the header has {width}", self.row.len());
                return Err(self.row_error(message).help("write numbers without separators, or name every column"));
            }
            return Ok(true);
        }
    }

    /// The current row's value in the `column`th of the columns that the table was opened with.
    #[inline]
    pub fn number(&self, column: usize) -> Result<Number, Diagnostic> {
        let cell = self.cell(column);
        if cell.is_empty() && !self.columns[column].is_required {
            return Ok(Number::default());
        }
        Number::parse(cell, self.header.delimiter == b',').map_err(|bad| {
            let (problem, help) = match bad {
                BadNumber::Invalid => ("which is not a number from 0 up", "write a plain number, as in `2048`"),
                BadNumber::Ambiguous => {
                    ("whose mark may be for thousands or for decimals", "write whole numbers without separators")
                }
            };
            self.cell_error(column, problem).help(help)
        })
    }

    /// Like [`Self::number`], for what is counted.
    #[inline]
    pub fn whole(&self, column: usize, help: &str) -> Result<u32, Diagnostic> {
        let number = self.number(column)?;
        match u32::try_from(number.whole) {
            Ok(_) if number.has_fraction => Err("which is not a whole number"),
            Ok(amount) => Ok(amount),
            Err(_) => Err("which is too large"),
        }
        .map_err(|problem| self.cell_error(column, problem).help(help))
    }

    /// Like [`Self::whole`], for a `field` of a task's size, which may come with a unit: `1 vCPU`, `2 GB`.
    #[inline]
    pub fn amount(&self, column: usize, field: &str, help: &str) -> Result<u32, Diagnostic> {
        self.whole(column, help).or_else(|error| {
            let text = self.text(column);
            let (figure, unit) = text.split_at(text.trim_end_matches(char::is_alphabetic).len());
            let value = number::value(figure.trim(), self.header.delimiter == b',').ok().filter(|_| !unit.is_empty());
            let unit = unit.strip_suffix('s').unwrap_or(unit);
            let scaled = value.and_then(|value| scalar::integer(&format!("{value} {unit}"), field));
            scaled.and_then(|amount| amount.try_into().ok()).ok_or(error)
        })
    }

    pub fn text(&self, column: usize) -> Cow<'_, str> {
        String::from_utf8_lossy(self.cell(column))
    }

    pub fn is_empty(&self, column: usize) -> bool {
        self.cell(column).is_empty()
    }

    /// Where the current row is, for [`position_at`].
    pub fn offset(&self) -> u64 {
        self.row.position().map_or(0, csv::Position::byte)
    }

    /// The named columns that the table was not opened with.
    pub fn other_columns(&self) -> Vec<&str> {
        let others =
            self.header.names.iter().enumerate().filter(|(index, _)| !self.header.indexes.contains(&Some(*index)));
        others.map(|(_, name)| name.as_str()).filter(|name| !name.is_empty()).collect()
    }

    #[cold]
    pub fn cell_error(&self, column: usize, problem: &str) -> Diagnostic {
        let cell: String = String::from_utf8_lossy(self.cell(column)).chars().take(SHOWN_CHARACTERS).collect();
        let value = if cell.is_empty() { "empty".to_owned() } else { format!("`{}`", cell.escape_debug()) };
        self.row_error(format!("`{}` is {value}, {problem}", self.columns[column].name))
    }

    pub fn header_error(&self, message: impl Into<String>) -> Diagnostic {
        self.error_at(self.header.offset, message.into())
    }

    #[inline]
    fn cell(&self, column: usize) -> &[u8] {
        self.header.indexes[column].and_then(|index| self.row.get(index)).unwrap_or_default().trim_ascii()
    }

    fn check_header(&self) -> Result<(), Diagnostic> {
        let Header { names, indexes, .. } = &self.header;
        let others = || names.iter().enumerate().filter(|(index, _)| !indexes.contains(&Some(*index)));
        for (Column { name, is_required }, index) in self.columns.into_iter().zip(indexes) {
            if others().any(|(_, other)| same_word(other, name)) {
                return Err(self.header_error(format!("there are two columns `{name}`")).help("remove one of them"));
            }
            let mut others = others().map(|(_, other)| other.as_str());
            let similar =
                if is_required { nearest(name, others) } else { others.find(|other| is_variant(other, name)) };
            let help = match similar {
                _ if index.is_some() => continue,
                Some(similar) => format!("did you mean the column `{}`? Rename it", similar.escape_debug()),
                None if is_required => {
                    format!("the columns are `{}`", self.columns.map(|column| column.name).join(","))
                }
                None => continue,
            };
            return Err(self.header_error(format!("there is no column `{name}`")).help(help));
        }
        Ok(())
    }

    pub fn row_error(&self, message: String) -> Diagnostic {
        self.error_at(self.offset(), message)
    }

    fn error_at(&self, offset: u64, message: String) -> Diagnostic {
        Diagnostic::unusable(message).at(&position_at(self.file, self.text, offset))
    }
}

/// A record's offset is where the one before it ended, which may be some line breaks earlier.
pub fn position_at(file: &str, text: &str, offset: u64) -> Position {
    let rest = text.get(offset as usize..).unwrap_or_default().trim_start_matches(['\r', '\n']);
    let before = &text[..text.len() - rest.len()];
    let breaks = before.matches('\n').count().max(before.matches('\r').count());
    Position { file: file.into(), line: breaks as u32 + 1, column: 1 }
}

/// Such as `gpus` or `num_gpu` for `gpu`: to pass over it would be to misread the file. An account is no count.
fn is_variant(other: &str, name: &str) -> bool {
    other.to_lowercase().replace("account", "").contains(name)
}

fn reader(text: &str, delimiter: u8) -> Reader<&[u8]> {
    ReaderBuilder::new().delimiter(delimiter).has_headers(false).flexible(true).from_reader(text.as_bytes())
}

/// The row and delimiter that give most of the wanted columns.
fn find_header<const N: usize>(text: &str, columns: [Column; N]) -> Option<Header<N>> {
    let candidates = DELIMITERS.into_iter().flat_map(|delimiter| {
        let rows = reader(text, delimiter).into_records().take(HEADER_ROWS).map_while(Result::ok);
        rows.enumerate().map(move |(depth, row)| {
            let tidy = |name: &str| name.trim().trim_matches('"').replace(' ', "_");
            let names: Vec<String> = row.iter().map(tidy).collect();
            let indexes = columns.map(|column| names.iter().position(|name| same_word(name, column.name)));
            Header { delimiter, depth, offset: row.position().map_or(0, csv::Position::byte), names, indexes }
        })
    });
    let missing = |header: &Header<N>| header.indexes.iter().filter(|index| index.is_none()).count();
    candidates.min_by_key(missing).filter(|header| missing(header) < N)
}
