//! An inspection as an HTML page.

use plimsoll_live::inspect::{Inspection, InstanceReport};
use plimsoll_model::Rate;
use plimsoll_report::html::{self, Cluster, Document, Fleet, Instance};

use super::wording;

pub fn page(inspection: &Inspection) -> Document {
    let fleets = wording::fleets(inspection).into_iter().map(|(provider, instances)| Fleet {
        name: wording::title(provider),
        remarks: provider.map(wording::scaling).unwrap_or_default(),
        saving: provider.map_or(Some(Rate::default()), |provider| provider.savings_usd_per_hour),
        instances: instances.into_iter().map(instance).collect(),
    });
    html::cluster(Cluster {
        name: inspection.cluster.to_string(),
        region: inspection.region.to_string(),
        cost: wording::cost(inspection),
        saving: wording::saving(inspection),
        basis: wording::BASIS,
        fleets: fleets.collect(),
        waiting: wording::waiting(inspection),
        checked: &inspection.checked,
        notes: &inspection.notes,
    })
}

fn instance(report: &InstanceReport) -> Instance {
    Instance {
        id: report.id.to_string(),
        facts: wording::facts(report),
        purchase: report.purchase,
        rate: report.usd_per_hour,
        tasks: report.tasks,
        cpu_percent: report.cpu_percent,
        memory_percent: report.memory_percent,
        could_go: report.could_go == Some(true),
        why: wording::why(report),
    }
}
