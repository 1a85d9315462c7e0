//! A fleet for people.

use comfy_table::{CellAlignment, Table, presets};
use plimsoll_model::{Rate, Resources, Seconds};
use plimsoll_planner::pack::{Packed, Packing};

use super::Fleet;
use crate::text::{counted, number, wrap};

/// As in AWS's own estimates.
const MONTH: Seconds = Seconds(730 * Seconds::HOUR.0);
/// What goes where is shown while it has no more entries than this.
const MOST_ENTRIES: usize = 80;

type Dimension = (&'static str, fn(Resources) -> u32);
const DIMENSIONS: [Dimension; 4] = [
    ("CPU", |size| size.cpu),
    ("Memory", |size| size.memory_mib),
    ("GPUs", |size| size.gpu),
    ("Interfaces", |size| size.interfaces),
];

const KEY: &str = "Shares are of what the instances register, less daemons. Prices are On-Demand, without storage. \
                   The fleet has no room for deployments or failures, and ECS may place the tasks less tightly.";

impl Fleet<'_> {
    pub fn text(&self) -> String {
        [self.headline(), self.table(), self.contents(), wrap(KEY, 0).join("\n")].join("\n\n")
    }

    fn headline(&self) -> String {
        let Packing { instances, rate, lower_bound } = self.packing;
        let proof = if rate == lower_bound {
            "No fleet of the allowed types costs less.".to_owned()
        } else {
            // Both are rounded so that the sentence stays true.
            let least = Rate::from_nanos(lower_bound.nanos() / 100_000 * 100_000);
            let excess = ((*rate - *lower_bound).dollars() / lower_bound.dollars() * 1000.0).ceil() / 10.0;
            format!(
                "No fleet of the allowed types costs under {least}, so this is within {excess:.1}% of the cheapest."
            )
        };
        let (tasks, fleet) = (counted(tasks_on(instances), "task"), counted(instances.len() as u64, "instance"));
        format!("{tasks} on {fleet} in {}: {rate}, or {} a month.\n{proof}", self.region, rate.over(MONTH))
    }

    fn table(&self) -> String {
        let is_needed = |(_, of): &&Dimension| self.demands.iter().any(|demand| of(demand.shape.size) > 0);
        let dimensions: Vec<&Dimension> = DIMENSIONS.iter().filter(is_needed).collect();
        let row = |name: &str, instances: &[Packed]| {
            let rate: Rate = instances.iter().map(|instance| self.candidates[instance.candidate].rate).sum();
            let counts =
                [number(instances.len() as u64), number(tasks_on(instances)), format!("{:.4}", rate.dollars())];
            let shares = dimensions.iter().map(|(_, of)| self.share(instances, *of));
            [name.to_owned()].into_iter().chain(counts).chain(shares).collect::<Vec<_>>()
        };
        let mut types: Vec<_> =
            self.by_type().map(|instances| (self.types[instances[0].candidate], instances)).collect();
        types.sort_by_key(|(t, _)| (t.family(), t.vcpus));

        let mut table = Table::new();
        let titles =
            ["Type", "Instances", "Tasks", "$/hour"].into_iter().chain(dimensions.iter().map(|(name, _)| *name));
        table.load_style(presets::NOTHING).set_header(titles.collect::<Vec<_>>());
        table.add_rows(types.iter().map(|(t, instances)| row(t.name.as_str(), instances)));
        if types.len() > 1 {
            table.add_row(row("All", &self.packing.instances));
        }
        for (index, column) in table.column_iter_mut().enumerate() {
            column.set_padding((0, 2));
            column.set_cell_alignment(if index == 0 { CellAlignment::Left } else { CellAlignment::Right });
        }
        table.trim_fmt()
    }

    /// How much of a resource the tasks on these instances reserve.
    fn share(&self, instances: &[Packed], of: fn(Resources) -> u32) -> String {
        let (mut reserved, mut offered) = (0, 0);
        for Packed { candidate, tasks } in instances {
            let room = self.candidates[*candidate].room;
            offered += u64::from(of(room));
            reserved +=
                tasks.iter().map(|&(at, n)| u64::from(of(self.demands[at].shape.size_on(room).times(n)))).sum::<u64>();
        }
        (100 * reserved).checked_div(offered).map_or(String::new(), |percent| format!("{percent}%"))
    }

    fn contents(&self) -> String {
        let loads: Vec<&[Packed]> = self.packing.instances.chunk_by(|a, b| a == b).collect();
        if loads.iter().map(|alike| alike[0].tasks.len()).sum::<usize>() > MOST_ENTRIES {
            return "`--format json` says which tasks go on each instance.".to_owned();
        }
        let lead = |alike: &[Packed]| format!("{} x {}", alike.len(), self.types[alike[0].candidate].name);
        let width = loads.iter().map(|alike| lead(alike).len()).max().unwrap_or(0) + 2;
        let entry = |&(index, tasks): &(usize, u32)| match &self.services {
            Some(names) => format!("{tasks} of {}", names[index]),
            None => format!("{tasks} of row {index}"),
        };
        let line = |alike: &&[Packed]| {
            let entries: Vec<String> = alike[0].tasks.iter().map(entry).collect();
            format!("{:width$}{}", lead(alike), wrap(&entries.join(", "), width).join(&format!("\n{:width$}", "")))
        };
        let title = if self.services.is_some() {
            "Tasks on each instance:"
        } else {
            "Tasks on each instance (rows count from 0):"
        };
        [title.to_owned()].into_iter().chain(loads.iter().map(line)).collect::<Vec<_>>().join("\n")
    }
}

fn tasks_on(instances: &[Packed]) -> u64 {
    instances.iter().flat_map(|instance| &instance.tasks).map(|&(_, count)| u64::from(count)).sum()
}
