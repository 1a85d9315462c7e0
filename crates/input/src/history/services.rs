//! The services of a history, from their tasks and from their counts.

use std::collections::{BTreeMap, BTreeSet};

use plimsoll_model::Time;

use super::metrics::{Measure, Metrics};
use super::replay::timeline;
use super::window::Window;
use super::{Gap, GapKind, Owner, Profile, Task, demand};

/// On fewer instances, one task on each is what any spread service looks like.
const DAEMON_INSTANCES: usize = 3;

#[derive(Debug, Default)]
pub struct Service {
    /// That of its newest task with a size.
    pub profile: Option<Profile>,
    pub is_daemon: bool,
    pub desired: Vec<(Time, u32)>,
    pub deployments: Vec<Time>,
    /// How many of its tasks each capacity provider had.
    pub providers: BTreeMap<String, usize>,
}

/// `tasks` are in the order of their arrival.
pub fn from_tasks(
    tasks: &[&Task],
    window: Window,
    daemons: &[String],
    gaps: &mut Vec<Gap>,
) -> BTreeMap<String, Service> {
    let mut owned = BTreeMap::<_, Vec<_>>::new();
    for &task in tasks {
        if let Owner::Service(name) | Owner::Daemon(name) = &task.profile.owner {
            owned.entry(name).or_default().push(task);
        }
    }
    let instances = BTreeSet::from_iter(tasks.iter().filter_map(|task| task.instance.as_deref())).len();
    let services = owned.into_iter().map(|(name, tasks)| {
        let is_daemon = daemons.contains(name) || matches!(tasks[0].profile.owner, Owner::Daemon(_));
        if !is_daemon && instances >= DAEMON_INSTANCES && has_one_on_each(&tasks, instances) {
            let help = "if it is a daemon and the stack does not declare it, import again with `--daemon NAME`";
            gaps.push(GapKind::PossibleDaemon.gap(format!("`{name}` had one task on each instance"), help));
        }
        let sizes = BTreeSet::from_iter(tasks.iter().filter_map(|task| task.profile.size)).len();
        if sizes > 1 {
            let message = format!("`{name}` had tasks of {sizes} sizes, and is replayed with the last throughout");
            gaps.push(GapKind::SeveralSizes.gap(message, "import the time since the change"));
        }
        (name.clone(), Service { is_daemon, ..service(&tasks, window) })
    });
    services.collect()
}

/// A series of counts is better evidence than tasks, of which some may be unseen, and takes their place.
pub fn add_counts(services: &mut BTreeMap<String, Service>, metrics: &Metrics, window: Window, gaps: &mut Vec<Gap>) {
    for ((measure, name), series) in &metrics.series {
        let is_best = match measure {
            Measure::Desired => true,
            Measure::Running => !metrics.series.contains_key(&(Measure::Desired, name.clone())),
            Measure::Instances | Measure::Reservation => false,
        };
        if !is_best {
            continue;
        }
        let service = services.entry(name.clone()).or_default();
        service.desired = timeline(series.0.iter().map(|(&time, count)| (time, count.round() as u32)), window);
        service.desired.iter_mut().take(1).for_each(|(time, _)| *time = Time::ZERO);
        let help = "the nearest earlier count is taken to hold, or the first; edit `desired` if it did not";
        gaps.extend(series.missing_points(&format!("`{name}`"), (window.start, window.end), help));
        if *measure == Measure::Running {
            service.deployments.clear();
            let message = format!("the counts of `{name}` are of running tasks, which lag demand and include surges");
            gaps.push(GapKind::RunningCount.gap(message, "fetch DesiredTaskCount instead"));
        }
    }
}

fn service(tasks: &[&Task], window: Window) -> Service {
    let demand = demand::of(tasks, window);
    let mut providers = BTreeMap::new();
    for provider in tasks.iter().filter_map(|task| task.profile.provider.clone()) {
        *providers.entry(provider).or_default() += 1;
    }
    let sized = || tasks.iter().rev().filter(|task| task.profile.size.is_some());
    // A task that has not been placed does not show its GPUs.
    let newest = sized().find(|task| task.started.is_some()).or_else(|| sized().next());
    Service {
        profile: newest.map(|task| Profile::clone(&task.profile)),
        is_daemon: false,
        desired: timeline(demand.counts.into_iter(), window),
        deployments: demand.deployments.into_iter().map(|at| window.time(at)).collect(),
        providers,
    }
}

fn has_one_on_each(tasks: &[&Task], instances: usize) -> bool {
    let mut last_on = BTreeMap::new();
    let mut placed = tasks.iter().filter_map(|task| Some((task.instance.as_deref()?, task)));
    let never_two = placed.all(|(instance, task)| {
        last_on.insert(instance, task.ended).is_none_or(|ended| ended.is_some_and(|ended| ended <= task.arrival()))
    });
    never_two && last_on.len() == instances
}
