//! Reads a list of tasks to pack: a CSV file with a row for each size. A trace is one too.

use std::collections::BTreeSet;
use std::path::Path;

use plimsoll_model::{Diagnostic, Position, Resources};

use super::table::{Column, Table, position_at};
use super::{CPU, GPU, LIMIT_MIB, MAX_SIZES, MEMORY, size};
use crate::document::same_word;
use crate::text;

/// The result names every task.
pub const MAX_TASKS: u32 = 1_000_000;

const COUNT: Column = Column::optional("count");

pub struct TaskList {
    /// Without the header, comments and empty rows.
    pub rows: Vec<Row>,
    /// What was passed over.
    pub notes: Vec<Diagnostic>,
    file: String,
    text: String,
}

pub struct Row {
    pub size: Resources,
    pub count: u32,
    offset: u64,
}

impl TaskList {
    pub fn load(path: &Path) -> Result<Self, Diagnostic> {
        Self::parse(path.to_string_lossy().into_owned(), text::read(path, LIMIT_MIB)?)
    }

    pub fn parse(file: String, text: String) -> Result<Self, Diagnostic> {
        let mut table = Table::open(&file, &text, [CPU, MEMORY, GPU, COUNT])?;
        let (mut rows, mut tasks) = (Vec::new(), 0_u32);
        while table.next_row()? {
            let size = size(&table, 0)?;
            let count = if table.is_empty(3) { 1 } else { table.whole(3, "give a whole number of tasks")? };
            tasks = tasks.saturating_add(count);
            if tasks > MAX_TASKS {
                let error = table.row_error(format!("with this row there are over {MAX_TASKS} tasks, the limit"));
                return Err(error.help("pack a share of the tasks, and multiply"));
            }
            if rows.len() == MAX_TASKS as usize {
                let error = table.row_error(format!("there are over {MAX_TASKS} rows, the limit"));
                return Err(error.help("remove the rows whose `count` is 0"));
            }
            rows.push(Row { size, count, offset: table.offset() });
        }
        if tasks == 0 {
            return Err(table.header_error("the file has no tasks").help("add a row for each size below the header"));
        }
        let sizes: BTreeSet<_> = rows.iter().map(|row| row.size).collect();
        if sizes.len() > MAX_SIZES {
            let message = format!("the file has {} task sizes, and the limit is {MAX_SIZES}", sizes.len());
            return Err(table.header_error(message).help("give what the tasks reserve, not what they used"));
        }
        let notes = Vec::from_iter(passed_over(&table.other_columns()));
        Ok(Self { rows, notes, file, text })
    }

    /// This takes a pass over the file.
    pub fn position(&self, row: &Row) -> Position {
        position_at(&self.file, &self.text, row.offset)
    }
}

fn passed_over(columns: &[&str]) -> Option<Diagnostic> {
    if columns.iter().any(|name| same_word(name, "arrival_s")) {
        let note = Diagnostic::note("this is a trace, and its tasks are packed as if they all ran at once");
        return Some(note.help("`plimsoll simulate STACK --trace FILE` runs them over time"));
    }
    let message = format!("these columns are not read: `{}`", columns.join("`, `"));
    let help = "a row is one task, unless a column named `count` says how many";
    (!columns.is_empty()).then(|| Diagnostic::note(message).help(help))
}
