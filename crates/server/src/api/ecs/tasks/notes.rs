//! What callers said of a task that has no bearing on capacity. It is kept for as long as the task can be described.

use plimsoll_cloud::Event;
use plimsoll_cloud::ecs::{self, Lack, TaskId};
use plimsoll_model::Time;
use plimsoll_model::ecs::Tags;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::Account;
use crate::api::ecs::{names, tags};
use crate::records::Shelf;

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Note {
    /// Members of the task's description.
    #[serde(skip_serializing_if = "Map::is_empty")]
    pub members: Map<String, Value>,
    /// The key of the call that started it, on the last task of a call with a client token.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub call: Option<String>,
}

/// What a call to run tasks came to.
#[derive(Serialize, Deserialize)]
pub(super) struct Call {
    pub fingerprint: u64,
    pub tasks: Vec<TaskId>,
    pub failures: Vec<Lack>,
}

/// By cluster id and client token.
pub(super) const CALLS: Shelf<Call> = Shelf::named("ecs.run_task_calls");
/// By task id. A task of which nothing was said has none.
const NOTES: Shelf<Note> = Shelf::named("ecs.task_notes");
/// The id and ARN of each stopped task that has a note or tags, in the order in which the cloud forgets them.
const STOPPED: Shelf<(TaskId, String)> = Shelf::named("ecs.stopped_tasks");

pub(super) fn of(account: &Account, id: TaskId) -> Option<Note> {
    account.records.get(&NOTES, &id.0.to_string())
}

pub(super) fn put(account: &mut Account, id: TaskId, note: &Note) {
    if !note.members.is_empty() || note.call.is_some() {
        account.records.put(&NOTES, &id.0.to_string(), note);
    }
}

/// The cloud forgets old tasks when another stops, and so does this.
pub(super) fn expire(account: &mut Account, time: Time, event: &Event) {
    let &Event::Ecs(ecs::Event::TaskStopped { task: id, .. }) = event else { return };
    if let Some(profile) = account.cloud.task(id).and_then(|task| account.cloud.profile(task.profile)) {
        let arn = names::task_arn(account, profile.cluster, id);
        if of(account, id).is_some() || !tags::of(account, &arn).0.is_empty() {
            account.records.put(&STOPPED, &format!("{:012}/{:010}", time.0, id.0), &(id, arn));
        }
    }
    let forgotten = account.records.under(&STOPPED, "").take_while(|(_, (id, _))| account.cloud.task(*id).is_none());
    for (key, (id, arn)) in Vec::from_iter(forgotten.map(|(key, task)| (key.to_owned(), task))) {
        account.records.remove(&STOPPED, &key);
        tags::set(account, &arn, &Tags::default());
        if let Some(call) = account.records.remove(&NOTES, &id.0.to_string()).and_then(|note| note.call) {
            account.records.remove(&CALLS, &call);
        }
    }
}
