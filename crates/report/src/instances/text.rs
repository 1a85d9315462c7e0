//! A listing for people.

use plimsoll_catalog::{InstanceType, MemorySource, Requirement, SpotSource};
use plimsoll_model::{Rate, counted};

use super::{Listing, Section, by_family_and_size};
use crate::text::{printable, wrap};

#[derive(Clone, Copy)]
enum Align {
    Left,
    Right,
}

const COLUMNS: [(&str, Align); 11] = [
    ("Type", Align::Left),
    ("Arch", Align::Left),
    ("vCPUs", Align::Right),
    ("MiB", Align::Right),
    ("For tasks", Align::Right),
    ("GPUs", Align::Right),
    ("awsvpc", Align::Right),
    ("$/hour", Align::Right),
    ("Price", Align::Left),
    ("Spot $/hour", Align::Right),
    ("Spot price", Align::Left),
];
const SPOT_COLUMNS: usize = 2;

const KEY: &str = "\
For tasks: the MiB that ECS registers (~ assumed). awsvpc: tasks without/with trunking.
Prices are for Linux: listed, scaled from another size, or estimated from a similar family.";

impl Listing<'_> {
    pub fn text(&self) -> String {
        let mut paragraphs = Vec::new();
        if let Some(instance_type) = self.why {
            paragraphs.push(
                self.sections
                    .iter()
                    .map(|section| wrap(&section.verdict(instance_type), 0).join("\n") + "\n")
                    .collect(),
            );
            paragraphs.push(self.table(&[instance_type]));
        } else {
            paragraphs.extend(self.sections.iter().flat_map(|section| self.paragraphs(section)));
        }
        if self.why.is_some() || !self.all_types().is_empty() {
            paragraphs.push(KEY.to_owned());
        }
        paragraphs.join("\n")
    }

    fn paragraphs(&self, section: &Section) -> Vec<String> {
        let types = by_family_and_size(section.selection.types());
        let count = format!("{} in {}", counted(types.len(), "instance type"), self.catalog.region());
        let mut paragraphs = vec![match &section.group {
            Some(group) => format!("{} may launch {count}\n", printable(group)),
            None => format!("{count}\n"),
        }];
        if !types.is_empty() {
            paragraphs.push(self.table(&types));
        }
        let removals = section.tally().into_iter().filter(|(removal, _)| removal.requirement != Requirement::Types);
        let lines: String = removals
            .map(|(removal, count)| format!("{count:>6}  {} is {}\n", removal.requirement, printable(&removal.wanted)))
            .collect();
        if !lines.is_empty() {
            paragraphs.push(format!("Removed, in this order (--why TYPE explains one):\n{lines}"));
        }
        paragraphs
    }

    fn table(&self, types: &[&InstanceType]) -> String {
        let header = COLUMNS.map(|(title, _)| title.to_owned());
        let rows: Vec<_> = std::iter::once(header).chain(types.iter().map(|t| self.row(t))).collect();
        let shown = COLUMNS.len() - if self.shows_spot { 0 } else { SPOT_COLUMNS };
        let widths: Vec<_> = (0..shown).map(|i| rows.iter().map(|row| row[i].len()).max().unwrap_or(0)).collect();
        let line = |row: &[String; COLUMNS.len()]| {
            let cells = row.iter().zip(&widths).zip(COLUMNS).map(|((cell, &width), (_, align))| match align {
                Align::Left => format!("{cell:<width$}  "),
                Align::Right => format!("{cell:>width$}  "),
            });
            cells.collect::<String>().trim_end().to_owned() + "\n"
        };
        rows.iter().map(line).collect()
    }

    fn row(&self, t: &InstanceType) -> [String; COLUMNS.len()] {
        let dollars = |rate: Option<Rate>| rate.map_or("unknown".to_owned(), |rate| format!("{:.4}", rate.dollars()));
        let roughly = if t.registered_memory_source == MemorySource::Assumed { "~" } else { "" };
        let spot = self.shows_spot.then(|| self.spot(t)).flatten();
        [
            t.name.to_string(),
            t.architecture.to_string(),
            t.vcpus.to_string(),
            t.memory_mib.to_string(),
            format!("{roughly}{}", t.registered_memory_mib),
            t.gpus.to_string(),
            format!("{}/{}", t.registers(false).interfaces, t.registers(true).interfaces),
            dollars(t.on_demand_rate()),
            t.on_demand.map(|price| format!("{} {}", price.source, price.date.unwrap_or_default())).unwrap_or_default(),
            dollars(spot.map(|(rate, _)| rate)),
            match spot {
                Some((_, SpotSource::Modelled)) => "modelled".to_owned(),
                Some((_, SpotSource::History)) => "history".to_owned(),
                None => String::new(),
            },
        ]
    }
}
