//! The controller: reads the cluster, asks the planner, and carries out what is safe of its plan.

mod basis;
mod cycle;
mod drains;
mod event;
mod launches;
mod observer;
mod post;
mod record;
mod removals;
mod station;
mod strays;
mod watch;

use std::net::SocketAddr;
use std::path::PathBuf;

use plimsoll_model::planner::PlannerSettings;
use plimsoll_model::requirements::TypePattern;
use plimsoll_model::{Diagnostic, Errors, GroupName, ProviderName, Rate, Seconds};
use plimsoll_planner::Mode;

use self::cycle::Controller;
use crate::custody::{self, TimerTerms};
use crate::telemetry::{Log, Telemetry};
use crate::{Aws, Reader, View};

pub struct Settings {
    pub cluster: String,
    /// None means each that has an Auto Scaling group.
    pub providers: Vec<ProviderName>,
    /// `None` to observe.
    pub charge: Option<Charge>,
    pub planner: PlannerSettings,
    /// What may be bought; none means the group's own.
    pub types: Vec<TypePattern>,
    /// For each provider, as is `most_draining`.
    pub most_spend: Option<Rate>,
    pub most_draining: Option<u32>,
    pub once: bool,
    pub stop_after: Option<Seconds>,
    pub listen: Option<SocketAddr>,
    pub recording: Option<Recording>,
}

/// How far the controller may act, and what it needs for that.
pub struct Charge {
    pub mode: Mode,
    pub table: String,
    pub timer: Option<TimerTerms>,
}

/// Where the workload is saved as a scenario.
pub struct Recording {
    pub path: PathBuf,
    pub save: fn(&Files) -> Result<(), Diagnostic>,
}

/// The path and the text of each.
pub type Files = [(PathBuf, String)];

/// Runs until a signal or the settings end it, and then hands back. An error at the start has changed nothing.
pub async fn run(aws: &Aws, settings: &Settings) -> Result<(), Errors> {
    let Some(mut controller) = Controller::start(aws, settings).await? else { return Ok(()) };
    let outcome = controller.run().await;
    controller.finish().await.and(outcome)
}

/// Gives the providers' groups back to managed scaling, whoever has them.
pub async fn hand_back(aws: &Aws, cluster: &str, providers: &[ProviderName], table: &str) -> Result<(), Errors> {
    let mut reader = Reader::new(aws, cluster);
    let chosen = chosen(reader.read_outline().await?, providers)?;
    hand_back_each(aws, chosen.iter().map(|(provider, group)| (Some(provider), group)), table).await
}

/// The same for a group that need no longer have a provider.
pub async fn hand_back_group(aws: &Aws, group: &GroupName, table: &str) -> Result<(), Errors> {
    hand_back_each(aws, [(None, group)], table).await
}

async fn hand_back_each(
    aws: &Aws,
    groups: impl IntoIterator<Item = (Option<&ProviderName>, &GroupName)>,
    table: &str,
) -> Result<(), Errors> {
    let (telemetry, mut errors) = (Telemetry::new(&aws.clock), Vec::new());
    for (provider, group) in groups {
        let log = Log { telemetry: &telemetry, mode: "hand-back", provider };
        match custody::hand_back(aws, table, group).await {
            Ok(notes) => notes.iter().for_each(|note| log.write(note, &note.to_string())),
            Err(error) => errors.push(error.into()),
        }
    }
    if errors.is_empty() { Ok(()) } else { Err(Errors(errors)) }
}

fn chosen(view: &View, named: &[ProviderName]) -> Result<Vec<(ProviderName, GroupName)>, Diagnostic> {
    let cluster = &view.cluster.cluster_name;
    let mut all =
        Vec::from_iter(view.providers.iter().filter_map(|(name, it)| Some((name.clone(), it.group.clone()?))));
    if all.is_empty() {
        let message = format!("the cluster `{cluster}` has no Auto Scaling group capacity provider");
        return Err(Diagnostic::unusable(message).help("`plimsoll inspect` shows what it has"));
    }
    if let Some(unknown) = named.iter().find(|name| all.iter().all(|(known, _)| known != *name)) {
        let message = format!("the cluster `{cluster}` has no Auto Scaling group capacity provider `{unknown}`");
        let known = Vec::from_iter(all.iter().map(|(name, _)| name.as_str())).join(", ");
        return Err(Diagnostic::unusable(message).help(format!("choose from {known}")));
    }
    all.retain(|(name, _)| named.is_empty() || named.contains(name));
    Ok(all)
}
