//! A fleet for scripts.

use std::io::{self, Write};
use std::iter::repeat_n;

use plimsoll_model::{Diagnostic, Level, Region, TypeName};
use plimsoll_planner::pack::Packed;
use serde::Serialize;

use super::Fleet;

#[derive(Serialize)]
struct Document<'a> {
    format_version: u32,
    region: &'a Region,
    usd_per_hour: f64,
    lower_bound_usd_per_hour: f64,
    optimal: bool,
    assumptions: Vec<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    services: Option<&'a [&'a str]>,
    instances: Vec<Instance<'a>>,
}

#[derive(Serialize)]
struct Instance<'a> {
    #[serde(rename = "type")]
    name: &'a TypeName,
    usd_per_hour: f64,
    tasks: Vec<usize>,
}

impl Fleet<'_> {
    pub fn write_json(&self, notes: &[Diagnostic], out: &mut impl Write) -> io::Result<()> {
        let instance = |Packed { candidate, tasks }: &Packed| Instance {
            name: &self.types[*candidate].name,
            usd_per_hour: self.candidates[*candidate].rate.dollars(),
            tasks: tasks.iter().flat_map(|&(row, count)| repeat_n(row, count as usize)).collect(),
        };
        let assumed = notes.iter().filter(|note| note.level == Level::Assumption);
        let document = Document {
            format_version: 1,
            region: self.region,
            usd_per_hour: self.packing.rate.dollars(),
            lower_bound_usd_per_hour: self.packing.lower_bound.dollars(),
            optimal: self.packing.rate == self.packing.lower_bound,
            assumptions: assumed.map(|note| note.message.as_str()).collect(),
            services: self.services.as_deref(),
            instances: self.packing.instances.iter().map(instance).collect(),
        };
        serde_json::to_writer_pretty(&mut *out, &document)?;
        writeln!(out)
    }
}
