//! Demand against capacity, in block characters that need no colour.

use plimsoll_model::{CPU_UNITS_PER_VCPU, Seconds};
use plimsoll_sim::{Amount, Run};

use super::page::{ALARMING, FAINT, Page};
use crate::text::{number, roughly};

const ROWS: u64 = 6;
pub(super) const COLUMNS: u64 = 80;
pub(super) const EIGHTHS: [char; 8] = ['▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];
const UNUSED: char = '░';
const UNMET: char = '+';

struct Axis {
    name: &'static str,
    per_unit: u32,
    of: fn(Amount) -> u64,
}

const AXES: [Axis; 3] = [
    Axis { name: "GPUs", per_unit: 1, of: |amount| amount.gpu },
    Axis { name: "memory (GiB)", per_unit: 1024, of: |amount| amount.memory_mib },
    Axis { name: "CPU (vCPUs)", per_unit: CPU_UNITS_PER_VCPU, of: |amount| amount.cpu },
];

#[derive(Clone, Copy)]
struct Column {
    demand: u64,
    capacity: u64,
}

/// Draws the resource of which tasks reserved the most, since that is the one that sizes the fleet.
pub(super) fn draw(page: &mut Page, run: &Run) {
    let reserved = |axis: &Axis| run.usage.unused(axis.of).map_or(0.0, |unused| 1.0 - unused);
    let Some(axis) = AXES.iter().max_by(|a, b| reserved(a).total_cmp(&reserved(b))) else { return };
    let columns: Vec<_> = (0..COLUMNS).map(|index| column(run, axis, index)).collect();
    let Some(top) = columns.iter().map(|column| column.demand.max(column.capacity)).max().filter(|top| *top > 0) else {
        return;
    };
    page.heading(&format!("Demand and capacity: {}", axis.name));
    for row in (0..ROWS).rev() {
        let label = if row == ROWS - 1 { scale(top as f64 / f64::from(axis.per_unit)) } else { String::new() };
        let cells: String = columns.iter().map(|column| cell(*column, top, row)).collect();
        page.drawn(&format!(
            "{label:>9} │{}",
            cells.trim_end().replace(UNMET, &format!("{ALARMING}{UNMET}{ALARMING:#}"))
        ));
    }
    let half = COLUMNS as usize / 2;
    let (middle, end) = (roughly(Seconds(run.duration.0 / 2)), roughly(run.duration));
    page.drawn(&format!("{:>9} └{}", 0, "─".repeat(COLUMNS as usize)));
    page.drawn(&format!("{:11}{:half$}{middle:10}{end:>rest$}", "", Seconds::ZERO, rest = half - 10));
    page.drawn(&format!(
        "{:11}{FAINT}█ demand   {UNUSED} paid for and unused   {UNMET} demand above capacity{FAINT:#}",
        ""
    ));
}

/// The means over one column's part of the run.
fn column(run: &Run, axis: &Axis, index: u64) -> Column {
    // Times are in units of 1 / COLUMNS seconds, so that every column is as long as the others.
    let (duration, scale) = (u128::from(run.duration.0), u128::from(COLUMNS));
    let (from, to) = (duration * u128::from(index), duration * u128::from(index + 1));
    let ends = run.series.iter().skip(1).map(|next| u128::from(next.start.0)).chain([duration]);
    let (mut demand, mut capacity) = (0, 0);
    for (sample, end) in run.series.iter().zip(ends) {
        let overlap = to.min(end * scale).saturating_sub(from.max(u128::from(sample.start.0) * scale));
        demand += overlap * u128::from((axis.of)(sample.demand));
        capacity += overlap * u128::from((axis.of)(sample.capacity));
    }
    Column { demand: (demand / duration.max(1)) as u64, capacity: (capacity / duration.max(1)) as u64 }
}

fn cell(column: Column, top: u64, row: u64) -> char {
    let eighths = |amount: u64| (u128::from(amount) * u128::from(ROWS * 8)).div_ceil(top.into()) as u64;
    let filled = |amount| eighths(amount).saturating_sub(row * 8).min(8) as usize;
    match (filled(column.demand), filled(column.capacity)) {
        (0, 0) => ' ',
        (0, _) => UNUSED,
        (demand, capacity) if demand > capacity => UNMET,
        // A sliver of demand would leave a hole in the capacity around it.
        (1..4, 8) if row > 0 => UNUSED,
        (demand, _) => EIGHTHS[demand - 1],
    }
}

fn scale(top: f64) -> String {
    if top < 100.0 { ((top * 10.0).round() / 10.0).to_string() } else { number(top.round() as u64) }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn bar(demand: u64, capacity: u64) -> String {
        (0..ROWS).map(|row| cell(Column { demand, capacity }, 600, row)).collect()
    }

    #[test]
    fn a_column_shows_demand_then_what_is_unused_or_unmet() {
        assert_eq!(bar(250, 500), "██▄░░ ");
        assert_eq!(bar(600, 200), "██++++");
        assert_eq!(bar(1, 0), "+     ");
        assert_eq!(bar(0, 0), "      ");
    }
}
