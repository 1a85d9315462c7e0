//! Reads what `simulate` is given: a scenario, stack files, or both.

mod batch;
pub(crate) mod format;
mod group;
mod lookup;
mod managed;
mod real;
mod recorded;
mod service;
mod workload;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::Offset;
use plimsoll_model::requirements::TypePattern;
use plimsoll_model::scenario::{HORIZON, Scenario};
use plimsoll_model::{Diagnostic, Errors, Origin, Region, Seconds, nearest};

use self::format::File;
use crate::document::Node;
use crate::sources::{Format, Sources, is_terraform, load_document};
use crate::spot_history::SpotHistory;
use crate::{de, stack};

/// The flags of a command, which count for more than the scenario.
#[derive(Clone, Debug, Default)]
pub struct Overrides {
    pub parameters: BTreeMap<String, String>,
    pub region: Option<Region>,
    pub seed: Option<u64>,
    pub duration: Option<Seconds>,
    /// Replaces the scenario's traces, and is submitted as the first of them would have been.
    pub trace: Option<PathBuf>,
    pub types: Option<Vec<TypePattern>>,
    /// With no stack files the account is empty, which is otherwise an error.
    pub may_lack_stack: bool,
}

/// Reads at most one scenario and any number of stack files, which join those that the scenario names.
pub fn load(paths: &[PathBuf], overrides: &Overrides) -> Result<Scenario, Errors> {
    let (document, given) = sort_out(paths)?;
    let written = Written::of(document)?;
    let loaded = if overrides.may_lack_stack && written.file.stack.is_empty() && given.is_empty() {
        stack::Loaded::empty(written.region(overrides))
    } else {
        stack::read_whole(&written.sources(given)?, &written.parameters(overrides)?, written.region(overrides))?
    };
    let mut scenario = written.run_on(loaded, overrides)?;
    scenario.files.splice(0..0, paths.iter().cloned());
    Ok(scenario)
}

/// The scenario of `paths` on an earlier stack: stack files, or a scenario of which only the stack, its parameters and
/// its region count. A parameter that this stack does not have yet is passed over.
pub fn load_before(paths: &[PathBuf], before: &[PathBuf], overrides: &Overrides) -> Result<Scenario, Errors> {
    let written = Written::of(sort_out(paths)?.0)?;
    let (document, given) = sort_out(before)?;
    let earlier = Written::of(document)?;
    let setter = if earlier.document.is_some() { &earlier } else { &written };
    let (sources, region) = (earlier.sources(given)?, setter.region(overrides));
    let mut parameters = setter.parameters(overrides)?;
    let tried = stack::read(&sources, &parameters, region);
    parameters.retain(|name, _| tried.declares(name));
    let loaded = stack::read_whole(&sources, &parameters, region)?;
    let mut scenario = written.run_on(loaded, overrides)?;
    scenario.files.extend(before.iter().cloned());
    Ok(scenario)
}

/// A scenario as its file has it; empty if there is none.
struct Written {
    document: Option<Document>,
    file: File,
    origin: Origin,
    entries: Vec<workload::Entry>,
}

impl Written {
    fn of(document: Option<Document>) -> Result<Self, Errors> {
        let (file, origin) = match &document {
            Some(Document { node, .. }) => de::read_strict(node).map(|reading| (reading.value, reading.origin))?,
            None => (File::default(), Origin::default()),
        };
        let entries = workload::read(document.as_ref().and_then(|document| document.node.field("workload")))?;
        Ok(Self { document, file, origin, entries })
    }

    fn region<'a>(&'a self, overrides: &'a Overrides) -> Option<&'a Region> {
        overrides.region.as_ref().or(self.file.region.as_ref())
    }

    fn sources(&self, given: Vec<Given>) -> Result<Sources, Errors> {
        sources(&self.file, &self.origin, folder_of(self.document.as_ref()), given)
    }

    fn parameters(&self, overrides: &Overrides) -> Result<BTreeMap<String, String>, Errors> {
        let mut all = self.document.as_ref().map(|it| parameters(&it.node)).transpose()?.unwrap_or_default();
        all.extend(overrides.parameters.clone());
        Ok(all)
    }

    fn run_on(self, loaded: stack::Loaded, overrides: &Overrides) -> Result<Scenario, Errors> {
        let Self { document, mut file, origin, entries } = self;
        let folder = folder_of(document.as_ref());
        let real = std::mem::take(&mut file.real);
        let mut scenario = Scenario { stack: loaded.stack, ..settings(file, origin, folder, overrides)? };
        scenario.files.extend(loaded.files);
        workload::apply(entries, folder, overrides.trace.as_deref(), &mut scenario)?;
        managed::adapt(&mut scenario);
        real::add(real, &mut scenario)?;
        Ok(scenario)
    }
}

fn folder_of(document: Option<&Document>) -> &Path {
    document.map_or(Path::new(""), |document| &document.folder)
}

/// Brings what [`load`] derived up to date in a copy of `before` whose values were changed, and are no longer guesses.
pub fn revise(scenario: &mut Scenario, before: &Scenario) -> Result<(), Errors> {
    managed::adapt(scenario);
    stack::revise(&mut scenario.stack, &before.stack)
}

struct Document {
    node: Node,
    /// What the scenario's paths are relative to.
    folder: PathBuf,
}

/// A path, with its document if it has one.
type Given<'a> = (&'a Path, Option<Node>);

/// The scenario among `paths`, and the others. A file that does not parse is left for the stack reader to explain.
fn sort_out(paths: &[PathBuf]) -> Result<(Option<Document>, Vec<Given<'_>>), Diagnostic> {
    let mut scenario = None;
    let mut others = Vec::new();
    for path in paths {
        match (!is_terraform(path)).then(|| load_document(path).ok()).flatten() {
            Some(node) if is_scenario(&node) && scenario.is_some() => {
                let error = Diagnostic::unusable("this is a second scenario").help("simulate one scenario at a time");
                return Err(error.at(&node.position));
            }
            Some(node) if is_scenario(&node) => {
                scenario = Some(Document { node, folder: path.parent().unwrap_or(path).to_owned() });
            }
            parsed => others.push((path.as_path(), parsed)),
        }
    }
    Ok((scenario, others))
}

pub(crate) fn is_scenario(node: &Node) -> bool {
    const OWN_KEYS: [&str; 8] =
        ["stack", "workload", "duration", "faults", "pricing", "assumptions", "plimsoll", "eni_trunking"];
    Format::of(node).is_none() && node.entries().iter().any(|entry| nearest(&entry.key, OWN_KEYS).is_some())
}

fn sources(file: &File, origin: &Origin, folder: &Path, given: Vec<Given>) -> Result<Sources, Errors> {
    if file.stack.is_empty() && given.is_empty() {
        let help = "name its files under `stack`, or after the scenario on the command line";
        return Err(Diagnostic::unusable("there is no stack to simulate").help(help).at(origin.locate("stack")).into());
    }
    let mut sources = Sources::default();
    for (index, name) in file.stack.iter().enumerate() {
        sources.add(&beside(folder, name).map_err(|error| error.at(origin.locate(&format!("stack.{index}"))))?, None);
    }
    given.into_iter().for_each(|(path, parsed)| sources.add(path, parsed));
    Ok(sources)
}

/// The path of a file that a scenario in `folder` names.
fn beside(folder: &Path, name: &str) -> Result<PathBuf, Diagnostic> {
    let path = folder.join(name);
    if !path.try_exists().unwrap_or(true) {
        let message = format!("there is no file {}", path.display());
        return Err(Diagnostic::unusable(message).help("give the path from the scenario's own folder"));
    }
    Ok(path)
}

/// A list stands for its items joined by commas, as CloudFormation takes lists.
fn parameters(scenario: &Node) -> Result<BTreeMap<String, String>, Errors> {
    let Some(node) = scenario.field("parameters") else { return Ok(BTreeMap::new()) };
    let lists: BTreeMap<String, Vec<String>> = de::read_strict(node)?.value;
    Ok(lists.into_iter().map(|(name, items)| (name, items.join(","))).collect())
}

/// Everything but the stack and the workload.
fn settings(file: File, origin: Origin, folder: &Path, overrides: &Overrides) -> Result<Scenario, Errors> {
    let duration = overrides.duration.or(file.duration);
    if let Some(duration) = duration.filter(|duration| !(Seconds(1)..=HORIZON).contains(duration)) {
        let error = Diagnostic::unusable(format!("a run cannot last {duration}")).help(format!("give 1s to {HORIZON}"));
        return Err(error.at(origin.locate("duration").filter(|_| overrides.duration.is_none())).into());
    }
    if file.settle > Seconds::DAY {
        let error = Diagnostic::unusable(format!("a fleet cannot settle for {}", file.settle)).help("give 1d at most");
        return Err(error.at(origin.locate("settle")).into());
    }
    let start = file.start.as_deref().map(moment).transpose().map_err(|error| error.at(origin.locate("start")))?;
    let history_path = file.pricing.spot_history.as_deref().map(|name| beside(folder, name)).transpose();
    let history_path = history_path.map_err(|error| error.at(origin.locate("pricing.spot_history")))?;
    let history = history_path.as_deref().map(SpotHistory::load).transpose()?;
    let start = start.or(history.as_ref().map(SpotHistory::first_moment)).map(Timestamp::as_second);
    let mut scenario = Scenario {
        seed: overrides.seed.unwrap_or(file.seed),
        start,
        duration,
        settle: file.settle,
        assumptions: file.assumptions,
        eni_trunking: file.eni_trunking,
        pricing: file.pricing,
        spot_prices: history.zip(start).map(|(history, start)| history.since(start)).unwrap_or_default(),
        faults: file.faults,
        capacity_reservations: file.capacity_reservations,
        planner: file.plimsoll.settings(),
        types: overrides.types.clone().unwrap_or(file.plimsoll.types),
        karpenter_style: file.karpenter_style,
        files: Vec::from_iter(history_path),
        origin,
        ..Scenario::default()
    };
    if overrides.types.is_some() {
        scenario.origin.fields.retain(|path, _| !path.starts_with("plimsoll"));
    }
    Ok(scenario)
}

/// A date, or a date and time, in UTC unless it says otherwise.
fn moment(text: &str) -> Result<Timestamp, Diagnostic> {
    let in_utc = || text.parse().ok().and_then(|time: DateTime| Offset::UTC.to_timestamp(time).ok());
    let years = Timestamp::UNIX_EPOCH..Timestamp::MAX - jiff::SignedDuration::from_secs(2 * HORIZON.0 as i64);
    text.parse().ok().or_else(in_utc).filter(|time| years.contains(time)).ok_or_else(|| {
        Diagnostic::unusable(format!("`{text}` is not a date to start on"))
            .help("write it as `2026-03-02` or `2026-03-02T08:00:00+01:00`")
    })
}
