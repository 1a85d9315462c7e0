//! Reads a trace: a CSV file with a row for each standalone task.

mod moment;
mod number;
mod table;
pub mod task_list;

use std::collections::BTreeSet;
use std::path::Path;

use plimsoll_model::scenario::{HORIZON, Trace};
use plimsoll_model::{Diagnostic, Resources};

use self::moment::Style;
use self::number::Number;
use self::table::{Column, Table};
use crate::text;

/// The standalone tasks of a scenario, in all.
pub const MAX_TASKS: usize = 10_000_000;
const LIMIT_MIB: u64 = 256;
/// Each size becomes a task definition.
const MAX_SIZES: usize = 100_000;
/// The years 2000 to 2099, as spreadsheets count them.
const SERIAL_DAYS: std::ops::Range<u64> = 36_526..73_051;

const ARRIVAL: Column = Column::required("arrival_s");
const DURATION: Column = Column::required("duration_s");
const CPU: Column = Column::required("cpu");
const MEMORY: Column = Column::required("memory_mib");
const GPU: Column = Column::optional("gpu");

pub fn load(path: &Path) -> Result<Trace, Diagnostic> {
    parse(&path.to_string_lossy(), &text::read(path, LIMIT_MIB)?)
}

pub fn parse(file: &str, text: &str) -> Result<Trace, Diagnostic> {
    let mut table = Table::open(file, text, [ARRIVAL, DURATION, CPU, MEMORY, GPU])?;
    let mut rows = Rows::default();
    let mut trace: Trace = std::iter::from_fn(|| rows.next(&mut table).transpose()).collect::<Result<_, _>>()?;
    let Some((first, last)) = trace.tasks().first().zip(trace.tasks().last()) else {
        return Err(table.header_error("the trace has no tasks").help("add a row for each task below the header"));
    };
    let (first, last) = (first.arrival(), last.arrival());
    if last - first > HORIZON {
        let message = format!("the arrivals are {} apart, and a run lasts {HORIZON} at most", last - first);
        return Err(table.header_error(message).help("look for a wrong year"));
    }
    if rows.has_fraction && [first, last].iter().all(|at| SERIAL_DAYS.contains(&at.0)) && (last - first).0 <= 366 {
        let error =
            table.header_error("the arrivals look like a spreadsheet's dates, which count days and not seconds");
        return Err(error.help("format the column as `2026-03-02 08:00:00`; if they are seconds, count them from 0"));
    }
    if rows.style != Some(Style::FromStart) {
        trace.move_arrivals(|at| at - first.elapsed());
    }
    Ok(trace)
}

/// Reads rows, and keeps to the limits as it goes, so that no file can fill the memory first.
#[derive(Default)]
struct Rows {
    style: Option<Style>,
    has_fraction: bool,
    count: usize,
    sizes: BTreeSet<Resources>,
}

impl Rows {
    fn next(&mut self, table: &mut Table<'_, 5>) -> Result<Option<(u32, u32, Resources)>, Diagnostic> {
        if !table.next_row()? {
            return Ok(None);
        }
        let (style, arrival) = moment::arrival(table, 0)?;
        if *self.style.get_or_insert(style) != style {
            let error = table.cell_error(0, "which is not written like the arrivals above it");
            return Err(error.help("give all as seconds, or all as dates with a zone, or all as dates without"));
        }
        let (duration, size) = (moment::length(table, 1, Number::ceil)?, size(table, 2)?);
        self.count += 1;
        self.has_fraction = self.has_fraction
            || (SERIAL_DAYS.contains(&arrival.into()) && table.number(0).is_ok_and(|it| it.has_fraction));
        if self.count > MAX_TASKS {
            let error = table.row_error(format!("with this row there are over {MAX_TASKS} tasks, the limit"));
            return Err(error.help("simulate a shorter time"));
        }
        if self.sizes.insert(size) && self.sizes.len() > MAX_SIZES {
            let error = table.row_error(format!("with this row there are over {MAX_SIZES} task sizes, the limit"));
            return Err(error.help("give what the tasks reserve, not what they used"));
        }
        Ok(Some((arrival, duration, size)))
    }
}

/// From the columns of CPU, memory and GPUs, which the table has in that order from `first` on.
#[inline]
fn size<const N: usize>(table: &Table<'_, N>, first: usize) -> Result<Resources, Diagnostic> {
    let cpu = table.amount(first, "cpu", "give CPU units, 1024 to a vCPU")?;
    let help = "give the MiB that the task reserves";
    let memory_mib = table.amount(first + 1, "memory", help)?;
    if memory_mib == 0 {
        return Err(table.cell_error(first + 1, "and ECS runs no task without any").help(help));
    }
    let gpu = table.whole(first + 2, "give whole GPUs, which ECS does not share between tasks")?;
    Ok(Resources { gpu, ..Resources::new(cpu, memory_mib) })
}
