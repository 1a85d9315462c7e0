//! An inspection for people.

use std::collections::BTreeMap;

use plimsoll_cloud::ecs::Metric;
use plimsoll_live::inspect::{Inspection, InstanceReport, ProviderReport};
use plimsoll_model::{Purchase, Seconds};
use plimsoll_report::findings;
use plimsoll_report::text::{count, printable, roughly, wrap};

/// For each provider. Those that could go come first.
const MOST_INSTANCES: usize = 40;

const KEY: &str = "Costs are list or current Spot prices and Managed Instances fees, without storage, Fargate or \
                   discounts. The saving is simulated: it is what `plimsoll run --mode assist` would remove, buying \
                   nothing.";

pub fn text(inspection: &Inspection, saved: Option<&str>) -> String {
    let of = |provider| Vec::from_iter(inspection.instances.iter().filter(|it| it.provider.as_ref() == provider));
    let mut sections = vec![headline(inspection)];
    for provider in &inspection.providers {
        sections.push(summary(provider) + &instances(of(Some(&provider.name))));
    }
    let is_known =
        |it: &&InstanceReport| inspection.providers.iter().any(|own| it.provider.as_ref() == Some(&own.name));
    let others = Vec::from_iter(inspection.instances.iter().filter(|it| !is_known(it)));
    sections.extend((!others.is_empty()).then(|| format!("Outside the cluster's providers\n{}", instances(others))));
    sections.extend((!inspection.waiting.is_empty()).then(|| waiting(inspection)));
    sections.push(findings::text(&inspection.checked, |_| None) + "\n");
    sections.push(paragraph(KEY, 0));
    sections.push(match saved {
        Some(path) => format!("Saved {path}. `plimsoll simulate {path}` compares policies on it."),
        None => "To try other types and policies, add `--save FILE` and run `plimsoll simulate FILE`.".to_owned(),
    });
    sections.join("\n")
}

fn paragraph(text: &str, indent: usize) -> String {
    wrap(text, indent).iter().map(|line| format!("{:indent$}{line}\n", "")).collect()
}

fn headline(inspection: &Inspection) -> String {
    let Inspection { cluster, region, usd_per_hour: now, savings_usd_per_hour: savings, .. } = inspection;
    let fleet = count(inspection.instances.len() as u64, "instance");
    let cost = match now {
        Some(now) => format!("{now}, or {} a month", now.over(Seconds::MONTH)),
        None => "a cost that is not known in full".to_owned(),
    };
    let after = match (*savings, *now) {
        (None, _) => "What repacking would save cannot be told now.".to_owned(),
        (Some(savings), _) if savings.nanos() == 0 => "Repacking would save nothing.".to_owned(),
        (Some(savings), now) => {
            let left = now.map(|now| format!(", and leave {}", now - savings)).unwrap_or_default();
            format!("Repacking would save {savings}, or {} a month{left}.", savings.over(Seconds::MONTH))
        }
    };
    paragraph(&format!("The cluster {cluster} in {region} has {fleet}, at {cost}."), 0) + &paragraph(&after, 0)
}

fn summary(provider: &ProviderReport) -> String {
    let metric = provider.metric.map(|metric @ Metric { running, needed, waiting, target, .. }| {
        let (running, waiting) = (count(running, "instance"), count(waiting, "task"));
        let counts = format!("{running} running, {needed} needed, {waiting} waiting");
        format!("The metric is {}, with a target of {target}: {counts}.", metric.reservation())
    });
    let lines = metric.iter().chain([&provider.next.why, &provider.repacking]).map(|line| paragraph(line, 2));
    format!("Provider {}\n{}", printable(provider.name.as_str()), String::from_iter(lines))
}

fn instances(mut instances: Vec<&InstanceReport>) -> String {
    instances.sort_by_key(|instance| (instance.could_go != Some(true), instance.tasks));
    let mut text: String = instances.iter().take(MOST_INSTANCES).map(|it| instance(it)).collect();
    if instances.len() > MOST_INSTANCES {
        text += &format!("\n  `--format json` has {} more.\n", instances.len() - MOST_INSTANCES);
    }
    text
}

fn instance(instance: &InstanceReport) -> String {
    let InstanceReport { id, instance_type, zone, cpu_percent, memory_percent, .. } = instance;
    let facts = [
        Some(format!("{id}  {instance_type}  {zone}")),
        (instance.purchase == Some(Purchase::Spot)).then(|| "Spot".to_owned()),
        instance.usd_per_hour.map(|rate| rate.to_string()),
        cpu_percent.zip(*memory_percent).map(|(cpu, memory)| format!("CPU {cpu}%  memory {memory}%")),
        (instance.could_go == Some(true)).then(|| "could go".to_owned()),
    ];
    let reasons = [instance.why.as_str()].into_iter().chain(instance.held_by.iter().map(|holder| holder.why.as_str()));
    let facts = Vec::from_iter(facts.into_iter().flatten()).join("  ");
    format!("\n  {}\n{}", printable(&facts), paragraph(&Vec::from_iter(reasons).join(" "), 4))
}

fn waiting(inspection: &Inspection) -> String {
    let mut groups = BTreeMap::<_, (u64, Seconds)>::new();
    for task in &inspection.waiting {
        let owner = task.service.as_ref().map_or(task.definition.as_str(), |service| service.as_str());
        let (tasks, longest) = groups.entry((owner, &task.why)).or_default();
        (*tasks, *longest) = (*tasks + 1, task.waited_s.max(*longest));
    }
    let entries = groups.into_iter().map(|((owner, why), (tasks, longest))| {
        paragraph(&format!("{} of {owner}, for up to {}", count(tasks, "task"), roughly(longest)), 2)
            + &paragraph(why, 4)
    });
    format!("Waiting\n{}", String::from_iter(entries))
}
