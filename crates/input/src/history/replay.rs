//! The workload behind a history.

use std::collections::{BTreeMap, BTreeSet};

use plimsoll_model::scenario::HORIZON;
use plimsoll_model::{Architecture, Diagnostic, Resources, Seconds, Time, nearest};

use super::metrics::{Measure, Metrics};
use super::services::{self, Service};
use super::window::{Window, date};
use super::{Gap, GapKind, History, Owner, Task, Unix};

/// A history of one moment is replayed for this long.
const SNAPSHOT: Unix = 3600;

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// By default, the one with the most tasks.
    pub cluster: Option<String>,
    /// The services that are daemons, which their tasks do not show.
    pub daemons: Vec<String>,
}

#[derive(Debug)]
pub struct Replay {
    pub gaps: Vec<Gap>,
    /// The tasks that it was made from, those of services included.
    pub tasks: usize,
    pub(super) window: Window,
    pub(super) region: Option<String>,
    pub(super) services: BTreeMap<String, Service>,
    /// The arrival, duration and size of each standalone task.
    pub(super) traces: BTreeMap<Submission, Vec<(Time, Seconds, Resources)>>,
    pub(super) real: Vec<Real>,
    /// With one provider, the stack's default serves, whatever its name.
    pub(super) has_several_providers: bool,
}

/// What the tasks of one trace share.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Submission {
    pub provider: Option<String>,
    pub is_awsvpc: bool,
    pub architecture: Option<Architecture>,
}

#[derive(Debug)]
pub struct Real {
    pub measure: Measure,
    pub name: String,
    pub values: Vec<(Time, Option<f64>)>,
}

impl Replay {
    pub fn of(history: &History, options: &Options) -> Result<Self, Diagnostic> {
        let History { metrics, .. } = history;
        let mut gaps = [&history.gaps[..], &metrics.gaps].concat();
        let mut tasks = of_cluster(history, options.cluster.as_deref(), &mut gaps)?;
        let what = "tasks on Fargate or external instances, which are left out";
        gaps.extend(GapKind::LeftOut.counted(
            remove(&mut tasks, |task| task.profile.is_elsewhere),
            what,
            "they need no instance",
        ));
        tasks.sort_by_key(|task| task.arrival());
        let window = window(&tasks, metrics, &gaps)?;
        let late = remove(&mut tasks, |task| task.arrival() > window.end);
        let what = "listed tasks that came after the events and counts end, which are left out";
        gaps.extend(GapKind::LeftOut.counted(late, what, "fetch the events up to the time of the list"));
        remove(&mut tasks, |task| task.ended.is_some_and(|ended| ended <= window.start));

        let mut services = services::from_tasks(&tasks, window, &options.daemons, &mut gaps);
        services::add_counts(&mut services, metrics, window, &mut gaps);
        for name in &options.daemons {
            let unknown = || Diagnostic::unusable(format!("there is no service `{name}`")).help("check `--daemon`");
            services.get_mut(name).ok_or_else(unknown)?.is_daemon = true;
        }
        gaps.extend(service_gaps(&services, &tasks, metrics));
        gaps.extend(task_gaps(&tasks, window).into_iter().chain([window.silences(&tasks)]).flatten());
        let providers = BTreeSet::from_iter(tasks.iter().filter_map(|task| task.profile.provider.as_ref()));
        Ok(Self {
            tasks: tasks.len(),
            window,
            region: tasks.iter().find_map(|task| task.profile.region.clone()),
            services,
            traces: traces(&tasks, window, providers.len() > 1),
            real: real(metrics, window, &mut gaps),
            has_several_providers: providers.len() > 1,
            gaps,
        })
    }

    pub fn services(&self) -> usize {
        self.services.len()
    }

    pub fn standalone_tasks(&self) -> usize {
        self.traces.values().map(Vec::len).sum()
    }

    pub fn start(&self) -> String {
        date(self.window.start).to_string()
    }

    pub fn duration(&self) -> Seconds {
        self.window.length()
    }
}

/// The changes of a value within `window`. The last value from before it holds at its start.
pub fn timeline<T: PartialEq>(values: impl Iterator<Item = (Unix, T)>, window: Window) -> Vec<(Time, T)> {
    let values = values.filter(|(at, _)| *at <= window.end).map(|(at, value)| (window.time(at), value));
    let mut changes = Vec::from_iter(values.fold(BTreeMap::new(), |mut latest, (at, value)| {
        latest.insert(at, value);
        latest
    }));
    changes.dedup_by(|later, earlier| later.1 == earlier.1);
    changes
}

/// Returns how many.
fn remove(tasks: &mut Vec<&Task>, is_unwanted: impl Fn(&Task) -> bool) -> usize {
    tasks.extract_if(.., |task| is_unwanted(task)).count()
}

fn of_cluster<'a>(history: &'a History, named: Option<&str>, gaps: &mut Vec<Gap>) -> Result<Vec<&'a Task>, Diagnostic> {
    let mut clusters = BTreeMap::<_, Vec<_>>::new();
    for task in history.tasks.values() {
        clusters.entry((task.profile.cluster.as_str(), task.profile.region.as_deref())).or_default().push(task);
    }
    if let Some(named) = named.filter(|_| !clusters.is_empty()) {
        let guess =
            nearest(named, clusters.keys().map(|(name, _)| *name)).map(|name| format!("did you mean `{name}`?"));
        clusters.retain(|(name, _), _| Some(*name) == named.rsplit('/').next());
        if clusters.is_empty() {
            let help = guess.unwrap_or_else(|| "leave out `--cluster` to take the busiest".to_owned());
            return Err(Diagnostic::unusable(format!("no task ran in a cluster `{named}`")).help(help));
        }
    }
    let mut clusters = Vec::from_iter(clusters);
    clusters.sort_by_key(|(_, tasks)| tasks.len());
    let Some(((name, _), tasks)) = clusters.pop() else { return Ok(Vec::new()) };
    if let Some(((next, _), _)) = clusters.last() {
        let what = format!("`{name}` has the most tasks, and is imported. Other clusters, such as `{next}`");
        gaps.extend(GapKind::SeveralClusters.counted(clusters.len(), &what, "choose one with `--cluster NAME`"));
    }
    Ok(tasks)
}

fn window(tasks: &[&Task], metrics: &Metrics, gaps: &[Gap]) -> Result<Window, Diagnostic> {
    let counts = metrics.series.iter().filter(|((measure, _), _)| *measure <= Measure::Running);
    let Some(mut window) = Window::of(tasks, counts.filter_map(|(_, series)| series.span())) else {
        let cause = gaps.last().map(|gap| format!("; {}", gap.message)).unwrap_or_default();
        return Err(Diagnostic::unusable(format!("there is no workload to import{cause}"))
            .help("give task state change events, `describe-tasks` output or task counts, as docs/import.md shows"));
    };
    if window.length() > HORIZON {
        let message = format!("the history runs from {} to {}, over {HORIZON}", date(window.start), date(window.end));
        return Err(Diagnostic::unusable(message).help("import a shorter time"));
    }
    if window.end == window.start {
        window.end += SNAPSHOT;
    }
    Ok(window)
}

fn traces(tasks: &[&Task], window: Window, by_provider: bool) -> BTreeMap<Submission, Vec<(Time, Seconds, Resources)>> {
    let mut traces = BTreeMap::<_, Vec<_>>::new();
    for task in tasks.iter().filter(|task| task.profile.owner == Owner::Nobody) {
        let profile = &task.profile;
        let (Some(size), Some(started)) = (profile.size, task.started) else { continue };
        let lasts = window.time(task.ended.unwrap_or(window.end).min(window.end)) - window.time(started);
        let provider = profile.provider.clone().filter(|_| by_provider);
        let submission = Submission { provider, is_awsvpc: profile.is_awsvpc, architecture: profile.architecture };
        traces.entry(submission).or_default().push((window.time(task.arrival()), lasts.max(Seconds(1)), size));
    }
    traces
}

fn real(metrics: &Metrics, window: Window, gaps: &mut Vec<Gap>) -> Vec<Real> {
    let observed = metrics.series.iter().filter(|((measure, _), _)| *measure >= Measure::Instances);
    let real = observed.map(|(&(measure, ref name), series)| {
        let what = if measure == Measure::Instances { "the count of instances" } else { "the reservation" };
        let what = if name.is_empty() { what.to_owned() } else { format!("{what} of `{name}`") };
        gaps.extend(series.missing_points(&what, (window.start, window.end), "that time is not compared"));
        Real { measure, name: name.clone(), values: timeline(series.with_holes(), window) }
    });
    real.filter(|real| real.values.iter().any(|(_, value)| value.is_some())).collect()
}

fn service_gaps(services: &BTreeMap<String, Service>, tasks: &[&Task], metrics: &Metrics) -> Vec<Gap> {
    let sizeless = services.iter().filter(|(_, service)| service.profile.is_none()).map(|(name, _)| {
        let help = "the stack must declare the service; or else add `describe-tasks` output, or `task` to its entry";
        GapKind::UnknownSize.gap(format!("the size of the tasks of `{name}` is not known"), help)
    });
    let is_counted = |name: &String| {
        [Measure::Desired, Measure::Running]
            .iter()
            .any(|&measure| metrics.series.contains_key(&(measure, name.clone())))
    };
    let unseen = (!services.keys().all(is_counted) && !tasks.iter().any(|task| task.is_listed)).then(|| {
        let message = "a task that ran throughout sent no event, so services may have had more tasks than are seen";
        GapKind::UnseenTasks.gap(message, "add `describe-tasks` output, or the services' DesiredTaskCount")
    });
    sizeless.chain(unseen).collect()
}

fn task_gaps(tasks: &[&Task], window: Window) -> [Option<Gap>; 5] {
    let count = |is: &dyn Fn(&Task) -> bool| tasks.iter().filter(|task| is(task)).count();
    let standalone = |is: &dyn Fn(&Task) -> bool| count(&|task| task.profile.owner == Owner::Nobody && is(task));
    [
        GapKind::MissingStart.counted(
            count(&|task| task.created.is_none()),
            "tasks without a time of creation, which arrive when they are first seen",
            "keep the events whole, with `createdAt`",
        ),
        GapKind::MissingStart.counted(
            standalone(&|task| task.started.is_some_and(|started| started < window.start)),
            "standalone tasks that began before the history, and run from its start",
            "begin the export earlier to have them whole",
        ),
        GapKind::MissingStop.counted(
            standalone(&|task| task.started.is_some() && task.ended.is_none()),
            "standalone tasks without a stop, which run to the end",
            "if they had stopped by then, events are missing",
        ),
        GapKind::NeverStarted.counted(
            standalone(&|task| task.started.is_none()),
            "standalone tasks that were not seen to start, and are left out",
            "how long they would have run is not known",
        ),
        GapKind::UnknownSize.counted(
            standalone(&|task| task.started.is_some() && task.profile.size.is_none()),
            "standalone tasks of unknown size, which are left out",
            "keep the events whole, with `cpu`, `memory` and `containers`",
        ),
    ]
}
