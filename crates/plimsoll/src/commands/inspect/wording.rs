//! What the terminal and the HTML page both say of an inspection.

use std::collections::BTreeMap;

use plimsoll_cloud::ecs::Metric;
use plimsoll_live::inspect::{Inspection, InstanceReport, ProviderReport};
use plimsoll_model::{Purchase, Seconds};
use plimsoll_report::text::{counted, roughly};

pub const BASIS: &str = "Costs are list or current Spot prices and Managed Instances fees, without storage, Fargate or \
                         discounts. The saving is simulated: it is what `plimsoll run --mode assist` would remove, \
                         buying nothing.";

pub fn cost(Inspection { cluster, region, usd_per_hour, instances, .. }: &Inspection) -> String {
    let cost = match usd_per_hour {
        Some(now) => format!("{now}, or {} a month", now.over(Seconds::MONTH)),
        None => "a cost that is not known in full".to_owned(),
    };
    format!("The cluster {cluster} in {region} has {}, at {cost}.", counted(instances.len() as u64, "instance"))
}

pub fn saving(inspection: &Inspection) -> String {
    match (inspection.savings_usd_per_hour, inspection.usd_per_hour) {
        (None, _) => "What repacking would save cannot be told now.".to_owned(),
        (Some(savings), _) if savings.nanos() == 0 => "Repacking would save nothing.".to_owned(),
        (Some(savings), now) => {
            let left = now.map(|now| format!(", and leave {}", now - savings)).unwrap_or_default();
            format!("Repacking would save {savings}, or {} a month{left}.", savings.over(Seconds::MONTH))
        }
    }
}

/// Each provider's instances, and then any others. Those that could go come first.
pub fn fleets(inspection: &Inspection) -> Vec<(Option<&ProviderReport>, Vec<&InstanceReport>)> {
    let providers = inspection.providers.iter().map(Some).chain([None]);
    let mut fleets = Vec::from_iter(providers.map(|provider| (provider, Vec::new())));
    for instance in &inspection.instances {
        let own = inspection.providers.iter().position(|provider| instance.provider.as_ref() == Some(&provider.name));
        fleets[own.unwrap_or(inspection.providers.len())].1.push(instance);
    }
    fleets.retain(|(provider, instances)| provider.is_some() || !instances.is_empty());
    fleets.iter_mut().for_each(|(_, all)| all.sort_by_key(|it| (it.could_go != Some(true), it.tasks)));
    fleets
}

pub fn title(provider: Option<&ProviderReport>) -> String {
    provider.map_or("Outside the cluster's providers".to_owned(), |provider| format!("Provider {}", provider.name))
}

pub fn scaling(provider: &ProviderReport) -> Vec<String> {
    let metric = provider.metric.map(|metric @ Metric { running, needed, waiting, target, .. }| {
        let (running, waiting) = (counted(running, "instance"), counted(waiting, "task"));
        let counts = format!("{running} running, {needed} needed, {waiting} waiting");
        format!("The metric is {}, with a target of {target}: {counts}.", metric.reservation())
    });
    metric.into_iter().chain([provider.next.why.clone(), provider.repacking.clone()]).collect()
}

pub fn facts(instance: &InstanceReport) -> Vec<String> {
    let spot = (instance.purchase == Some(Purchase::Spot)).then(|| "Spot".to_owned());
    let rate = instance.usd_per_hour.map(|rate| rate.to_string());
    [instance.instance_type.to_string(), instance.zone.to_string()].into_iter().chain(spot).chain(rate).collect()
}

pub fn why(instance: &InstanceReport) -> String {
    // Of an empty instance, `why` tells of the target or the minimum already.
    let is_news = |kind| instance.tasks > 0 || !matches!(kind, "spare" | "at_minimum");
    let holders = instance.held_by.iter().filter(|holder| is_news(holder.kind)).map(|holder| holder.why.as_str());
    Vec::from_iter([instance.why.as_str()].into_iter().chain(holders)).join(" ")
}

/// The tasks that wait for the same reason, and that reason.
pub fn waiting(inspection: &Inspection) -> Vec<(String, String)> {
    let mut groups = BTreeMap::<_, (u64, Seconds)>::new();
    for task in &inspection.waiting {
        let owner = task.service.as_ref().map_or(task.definition.as_str(), |service| service.as_str());
        let (tasks, longest) = groups.entry((owner, &task.why)).or_default();
        (*tasks, *longest) = (*tasks + 1, task.waited_s.max(*longest));
    }
    let entries = groups.into_iter().map(|((owner, why), (tasks, longest))| {
        (format!("{} of {owner}, for up to {}", counted(tasks, "task"), roughly(longest)), why.clone())
    });
    entries.collect()
}
