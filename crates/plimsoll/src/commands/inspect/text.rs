//! An inspection for a terminal.

use plimsoll_live::inspect::{Inspection, InstanceReport, ProviderReport};
use plimsoll_report::findings;
use plimsoll_report::text::{printable, wrap};

use super::wording;

/// For each provider.
const MOST_INSTANCES: usize = 40;

pub fn text(inspection: &Inspection, saved: Option<&str>) -> String {
    let mut sections = vec![paragraph(&wording::cost(inspection), 0) + &paragraph(&wording::saving(inspection), 0)];
    sections.extend(wording::fleets(inspection).iter().map(|(provider, instances)| fleet(*provider, instances)));
    let waiting = wording::waiting(inspection).into_iter().map(|(who, why)| paragraph(&who, 2) + &paragraph(&why, 4));
    sections.extend((!inspection.waiting.is_empty()).then(|| format!("Waiting\n{}", String::from_iter(waiting))));
    sections.push(findings::text(&inspection.checked, |_| None) + "\n");
    sections.push(paragraph(wording::BASIS, 0));
    sections.push(match saved {
        Some(path) => format!("Saved {path}. `plimsoll simulate {path}` compares policies on it."),
        None => "To try other types and policies, add `--save FILE` and run `plimsoll simulate FILE`.".to_owned(),
    });
    sections.join("\n")
}

fn paragraph(text: &str, indent: usize) -> String {
    wrap(text, indent).iter().map(|line| format!("{:indent$}{line}\n", "")).collect()
}

fn fleet(provider: Option<&ProviderReport>, instances: &[&InstanceReport]) -> String {
    let mut text = printable(&wording::title(provider)) + "\n";
    text.extend(provider.into_iter().flat_map(wording::scaling).map(|line| paragraph(&line, 2)));
    text.extend(instances.iter().take(MOST_INSTANCES).map(|it| instance(it)));
    if instances.len() > MOST_INSTANCES {
        text += &format!("\n  `--format json` has {} more.\n", instances.len() - MOST_INSTANCES);
    }
    text
}

fn instance(instance: &InstanceReport) -> String {
    let shares = instance.cpu_percent.zip(instance.memory_percent);
    let mut facts = vec![instance.id.to_string()];
    facts.extend(wording::facts(instance));
    facts.extend(shares.map(|(cpu, memory)| format!("CPU {cpu}%  memory {memory}%")));
    facts.extend((instance.could_go == Some(true)).then(|| "could go".to_owned()));
    format!("\n  {}\n{}", printable(&facts.join("  ")), paragraph(&wording::why(instance), 4))
}
