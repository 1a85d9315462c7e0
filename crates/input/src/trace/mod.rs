//! Reads a trace: a CSV file with a row for each standalone task.

mod number;
mod table;
pub mod task_list;

use std::path::Path;

use plimsoll_model::scenario::{HORIZON, Trace};
use plimsoll_model::{Diagnostic, Resources};

use self::number::Number;
use self::table::{Column, Table};
use crate::text;

const LIMIT_MIB: u64 = 512;
/// Each size becomes a task definition.
const MAX_SIZES: usize = 100_000;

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
    let trace: Trace = std::iter::from_fn(|| next_task(&mut table).transpose()).collect::<Result<_, _>>()?;
    if trace.tasks().is_empty() {
        return Err(table.header_error("the trace has no tasks").help("add a row for each task below the header"));
    }
    if trace.sizes().len() > MAX_SIZES {
        let message = format!("the trace has {} task sizes, and the limit is {MAX_SIZES}", trace.sizes().len());
        return Err(table.header_error(message).help("give what the tasks reserve, not what they used"));
    }
    Ok(trace)
}

fn next_task(table: &mut Table<'_, 5>) -> Result<Option<(u32, u32, Resources)>, Diagnostic> {
    if !table.next_row()? {
        return Ok(None);
    }
    let seconds = |column: usize, round: fn(Number) -> u64| match round(table.number(column)?) {
        seconds if seconds <= HORIZON.0 => Ok(seconds as u32),
        _ => Err(table
            .cell_error(column, &format!("which is more than {HORIZON}"))
            .help("give seconds, and count arrivals from the start of the trace")),
    };
    let (arrival, duration) = (seconds(0, |number| number.whole)?, seconds(1, Number::ceil)?);
    Ok(Some((arrival, duration, size(table, 2)?)))
}

/// From the columns of CPU, memory and GPUs, which the table has in that order from `first` on.
#[inline]
fn size<const N: usize>(table: &Table<'_, N>, first: usize) -> Result<Resources, Diagnostic> {
    let cpu = table.whole(first, "give CPU units, 1024 to a vCPU")?;
    let help = "give the MiB that the task reserves";
    let memory_mib = table.whole(first + 1, help)?;
    if memory_mib == 0 {
        return Err(table.cell_error(first + 1, "and ECS runs no task without any").help(help));
    }
    let gpu = table.whole(first + 2, "give whole GPUs, which ECS does not share between tasks")?;
    Ok(Resources { gpu, ..Resources::new(cpu, memory_mib) })
}
