//! The page of `inspect`: one moment of a real cluster.

use std::collections::BTreeMap;
use std::iter::once;

use plimsoll_check::Outcome;
use plimsoll_model::{Diagnostic, Purchase, Rate, Seconds};
use serde::Serialize;

use super::document::{Document, Section};
use super::element::{Element, Look, Table};
use super::{findings, money};
use crate::text::{counted, number};

/// An inspection, in the words that the terminal gets.
pub struct Cluster<'a> {
    pub name: String,
    pub region: String,
    pub cost: String,
    pub saving: String,
    /// What the costs and the saving are.
    pub basis: &'a str,
    pub fleets: Vec<Fleet>,
    /// Which tasks wait, and why.
    pub waiting: Vec<(String, String)>,
    pub checked: &'a Outcome,
    pub notes: &'a [Diagnostic],
}

/// A provider's instances, or those of none.
pub struct Fleet {
    pub name: String,
    pub remarks: Vec<String>,
    pub saving: Option<Rate>,
    pub instances: Vec<Instance>,
}

#[derive(Serialize)]
pub struct Instance {
    pub id: String,
    pub facts: Vec<String>,
    #[serde(skip)]
    pub purchase: Option<Purchase>,
    #[serde(skip)]
    pub rate: Option<Rate>,
    pub tasks: usize,
    pub cpu_percent: Option<u64>,
    pub memory_percent: Option<u64>,
    pub could_go: bool,
    pub why: String,
}

pub fn cluster(cluster: Cluster) -> Document {
    let Cluster { name, region, cost, saving, basis, fleets, waiting, checked, notes } = cluster;
    let (mut answer, mix) = (overview(&fleets), mix(&fleets));
    answer.push(Element::paragraph(basis));
    let mut sections = Vec::from_iter(fleets.into_iter().map(|Fleet { name, remarks, instances, .. }| {
        let remarks = remarks.into_iter().map(Element::paragraph);
        Section::new(&name, remarks.chain((!instances.is_empty()).then_some(Element::Fleet(instances))).collect())
    }));
    let mut waiting =
        Vec::from_iter(waiting.into_iter().flat_map(|(who, why)| [Element::Heading(who), Element::paragraph(why)]));
    if waiting.is_empty() {
        waiting.push(Element::paragraph("No task waits for room."));
    }
    sections.extend([
        Section::new("Waiting", waiting),
        mix,
        findings::section(findings::TITLE, checked),
        findings::assumptions(notes, &[]),
    ]);
    Document {
        command: "inspect",
        subject: name,
        facts: vec![region],
        headline: cost,
        lead: format!("{saving} This is one moment of the cluster, with no history."),
        answer,
        sections,
        data: None,
    }
}

fn overview(fleets: &[Fleet]) -> Vec<Element> {
    let monthly =
        |rate: Option<Rate>| rate.map_or("not known".to_owned(), |rate| rate.over(Seconds::MONTH).to_string());
    let row = |fleet: &Fleet| {
        let all = || fleet.instances.iter();
        let counts = [all().count(), all().map(|it| it.tasks).sum(), all().filter(|it| it.could_go).count()];
        let counts = counts.map(|count| number(count as u64));
        once(fleet.name.clone()).chain(counts).chain([fleet.rate(), fleet.saving].map(monthly)).collect()
    };
    let header = ["", "instances", "tasks", "could go", "cost a month", "saving a month"].map(str::to_owned).into();
    let mut table = Table::new(once(header).chain(fleets.iter().map(row)));
    let bar = |fleet: &Fleet| {
        let [cost, saving] = [fleet.rate(), fleet.rate().and(fleet.saving)].map(|rate| rate.map_or(0.0, Rate::dollars));
        vec![(Look::Solid, cost - saving), (Look::Hatched, saving)]
    };
    table.add_bars(&Vec::from_iter(fleets.iter().map(bar)));
    let key = [(Look::Solid, "cost that would stay"), (Look::Hatched, "saving")];
    let key = Element::Key(key.map(|(look, label)| (look, label.to_owned())).into());
    if fleets.is_empty() { Vec::new() } else { vec![Element::Table(table), key] }
}

fn mix(fleets: &[Fleet]) -> Section {
    let mut unknown = 0_u64;
    let rows = Vec::from_iter(fleets.iter().map(|fleet| {
        let mut costs = BTreeMap::new();
        for instance in &fleet.instances {
            match instance.purchase.zip(instance.rate) {
                Some((purchase, rate)) => *costs.entry(purchase).or_default() += rate.over(Seconds::MONTH),
                None => unknown += 1,
            }
        }
        (fleet.name.clone(), costs)
    }));
    let mut section = money::mix(&rows, "By cost a month, at this moment's prices.");
    let left_out = || format!("That leaves out {}, whose price is not known.", counted(unknown, "instance"));
    section.elements.extend((unknown > 0 && !section.elements.is_empty()).then(|| Element::paragraph(left_out())));
    section
}

impl Fleet {
    fn rate(&self) -> Option<Rate> {
        self.instances.iter().map(|instance| instance.rate).sum()
    }
}
