//! How far the fleets of `pack` are above their lower bounds, on slices of real traces.

use std::path::Path;

use plimsoll_catalog::{Catalog, DEFAULT_REGION, InstanceType};
use plimsoll_input::trace::task_list::{Row, TaskList};
use plimsoll_model::ecs::Shape;
use plimsoll_model::requirements::TypePattern;
use plimsoll_planner::pack::{Candidate, DEFAULT_STEPS, Demand, pack};

use crate::Result;
use crate::target::Target;

const EVERYDAY: &str = "c6a.*,m6a.*,r6a.*";
const WITH_GPUS: &str = "c6a.*,m6a.*,r6a.*,g4dn.*,g5.*,g6.*,g6e.*";
const LIMIT: f64 = 1.03;

/// A trace, the types, the rows in a slice of it, and whether [`LIMIT`] applies.
const CASES: [(&str, &str, usize, bool); 7] = [
    ("google-2011-batch", EVERYDAY, 2000, true),
    ("google-2011-batch", EVERYDAY, 10_000, true),
    ("google-2011-batch", EVERYDAY, usize::MAX, true),
    ("google-2011-services", EVERYDAY, 2000, true),
    ("google-2011-services", EVERYDAY, usize::MAX, true),
    ("alibaba-2023-gpu", WITH_GPUS, 2000, false),
    ("alibaba-2023-gpu", WITH_GPUS, usize::MAX, false),
];

pub fn gaps(shared: &Path) -> Result<Vec<Target>> {
    let catalog = Catalog::for_region(&DEFAULT_REGION.into()).map_err(|error| error.to_string())?;
    let mut targets = Vec::new();
    println!(
        "### Packing\n\n| Trace | Tasks in a slice | Slices | Median | Worst |\n| --- | ---: | ---: | ---: | ---: |"
    );
    for (trace, types, length, has_limit) in CASES {
        let path = shared.join(format!("data/traces/{trace}.csv"));
        let rows = TaskList::load(&path).map_err(|error| error.to_string())?.rows;
        let patterns: Vec<TypePattern> = types.split(',').map(TypePattern::from).collect();
        let candidates: Vec<_> =
            catalog.select().named(&patterns).types().iter().filter_map(|t| candidate(t)).collect();
        let length = length.min(rows.len());
        let mut ratios = Vec::new();
        for slice in rows.chunks_exact(length) {
            let demands: Vec<_> = slice.iter().map(demand).collect();
            let packing = pack(&candidates, &demands, DEFAULT_STEPS).map_err(|_| "a task fits no type")?;
            ratios.push(packing.rate.dollars() / packing.lower_bound.dollars());
        }
        ratios.sort_by(f64::total_cmp);
        let (slices, median, worst) = (ratios.len(), ratios[ratios.len() / 2], ratios[ratios.len() - 1]);
        println!("| {trace} | {length} | {slices} | {median:.4} | {worst:.4} |");
        if has_limit {
            let subject = format!("{length} tasks of {trace}");
            targets.push(Target::at_most(subject, "`pack` / its lower bound, at worst", worst, LIMIT));
        }
    }
    println!();
    Ok(targets)
}

fn candidate(instance_type: &InstanceType) -> Option<Candidate> {
    Some(Candidate { room: instance_type.registers(false), rate: instance_type.on_demand_rate()? })
}

fn demand(row: &Row) -> Demand {
    Demand { shape: Shape { size: row.size, ..Shape::default() }, count: row.count, ..Demand::default() }
}
