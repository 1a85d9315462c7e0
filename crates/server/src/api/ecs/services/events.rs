//! The last hundred things that a service did.

use plimsoll_cloud::ecs::{Event, Service, ServiceId, TaskId};
use plimsoll_model::Time;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::deployments;
use crate::Account;
use crate::api::ecs::names;
use crate::api::ecs::names::uuid;
use crate::records::Shelf;

const KEPT: u64 = 100;
const TASKS_AN_EVENT: usize = 10;

#[derive(Serialize, Deserialize)]
struct Entry {
    number: u64,
    at: Time,
    /// The service's last steady state before it. The cloud has no event for those, so they go in when this changes.
    steady_at: Option<Time>,
    news: News,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum News {
    Started(Vec<TaskId>),
    Stopped(Vec<TaskId>),
    Steady,
    /// What follows the service's name.
    Other(String),
}

/// By service id and number.
const ENTRIES: Shelf<Entry> = Shelf::named("ecs.service_events");

fn key(service: ServiceId, number: u64) -> String {
    format!("{}/{number:012}", service.0)
}

fn newest_first(account: &Account, service: ServiceId) -> impl Iterator<Item = Entry> {
    account.records.under(&ENTRIES, &format!("{}/", service.0)).rev().map(|(_, entry)| entry)
}

/// The steady state that the service has reached since its last entry, if it has.
fn steady_since(service: &Service, last: Option<&Entry>) -> Option<Entry> {
    let at = service.steady_at.filter(|&at| last.is_none_or(|last| last.steady_at != Some(at)))?;
    Some(Entry { number: last.map_or(0, |last| last.number + 1), at, steady_at: Some(at), news: News::Steady })
}

pub(super) fn list(account: &Account, id: ServiceId, service: &Service) -> Value {
    let mut entries = newest_first(account, id).peekable();
    let tasks = |tasks: Vec<TaskId>| {
        Vec::from_iter(tasks.iter().map(|task| format!("(task {})", names::long_id(names::TASK, task.0)))).join(" ")
    };
    let event = |Entry { number, at, news, .. }| {
        let news = match news {
            News::Started(started) => format!("has started {} tasks: {}.", started.len(), tasks(started)),
            News::Stopped(stopped) => format!("has stopped {} running tasks: {}.", stopped.len(), tasks(stopped)),
            News::Steady => "has reached a steady state.".to_owned(),
            News::Other(news) => news,
        };
        json!({
            "id": uuid(&format!("{}/{number}", id.0)),
            "createdAt": account.date(at),
            "message": format!("(service {}) {news}", service.spec.service_name),
        })
    };
    steady_since(service, entries.peek()).into_iter().chain(entries).take(KEPT as usize).map(event).collect()
}

pub(super) fn forget(account: &mut Account, service: ServiceId) {
    for entry in Vec::from_iter(newest_first(account, service)) {
        account.records.remove(&ENTRIES, &key(service, entry.number));
    }
}

pub(super) fn task_started(account: &mut Account, time: Time, task: TaskId) {
    if let Some(service) = account.cloud.task(task).and_then(|task| task.service) {
        add(account, service, time, News::Started(vec![task]));
    }
}

pub(super) fn observe(account: &mut Account, time: Time, event: &Event) {
    if let Some((service, news)) = news(account, event) {
        add(account, service, time, news);
    } else if let Event::DesiredCountChanged { cluster, service, .. } = event
        && let Some(id) = account.cloud.service_id(cluster, service)
    {
        // Scaling in is steady at once, which would hide the steady state before it.
        catch_up(account, id, time);
    }
}

fn news(account: &Account, event: &Event) -> Option<(ServiceId, News)> {
    let cloud = &account.cloud;
    let (cluster, service, news) = match event {
        &Event::TaskStopping { task, .. } => return Some((cloud.task(task)?.service?, News::Stopped(vec![task]))),
        Event::DeploymentCompleted { cluster, service } => {
            let id = cloud.service_id(cluster, service)?;
            let deployment = deployments::id(id, cloud.service(id)?.deployment);
            (cluster, service, format!("(deployment {deployment}) deployment completed."))
        }
        Event::PlacementFailed { cluster, service, reason } => {
            (cluster, service, format!("was unable to place a task because {reason}. Reason: {}.", reason.code()))
        }
        Event::ReplacementStuck { cluster, service, reason } => {
            (cluster, service, format!("was unable to stop or start tasks during a deployment. {reason}"))
        }
        Event::ZoneRebalancing { cluster, service, from, to } => {
            (cluster, service, format!("is not AZ balanced, and is moving a task from {from} to {to}."))
        }
        _ => return None,
    };
    Some((cloud.service_id(cluster, service)?, News::Other(news)))
}

/// Tasks that start or stop in the same second share an entry.
fn add(account: &mut Account, id: ServiceId, at: Time, news: News) {
    let last = catch_up(account, id, at);
    let steady_at = last.as_ref().and_then(|last| last.steady_at);
    let number = last.as_ref().map_or(0, |last| last.number + 1);
    if let Some(mut last) = last.filter(|last| last.at == at)
        && let (News::Started(tasks), News::Started(more)) | (News::Stopped(tasks), News::Stopped(more)) =
            (&mut last.news, &news)
        && tasks.len() < TASKS_AN_EVENT
    {
        tasks.extend(more);
        return put(account, id, &last);
    }
    put(account, id, &Entry { number, at, steady_at, news });
}

/// Enters a steady state that came before what happens at `now`, and returns the last entry.
fn catch_up(account: &mut Account, id: ServiceId, now: Time) -> Option<Entry> {
    let (service, last) = (account.cloud.service(id)?, newest_first(account, id).next());
    let is_outcome = |steady: &Entry| steady.at == now && service.running() == service.desired;
    let steady = steady_since(service, last.as_ref()).filter(|steady| !is_outcome(steady));
    steady.inspect(|steady| put(account, id, steady)).or(last)
}

fn put(account: &mut Account, service: ServiceId, entry: &Entry) {
    account.records.put(&ENTRIES, &key(service, entry.number), entry);
    if let Some(oldest) = entry.number.checked_sub(KEPT) {
        account.records.remove(&ENTRIES, &key(service, oldest));
    }
}
