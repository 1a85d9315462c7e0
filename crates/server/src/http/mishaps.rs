//! Faults that strike calls rather than resources, for testing a client.

use std::collections::BTreeMap;

use plimsoll_model::{Seconds, Time};
use plimsoll_wire::{Envelope, Fault, Operation, Protocol, Shape};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

/// Each call is held against them all.
const MOST: usize = 100;
/// The most requests whose replies are kept for stale reads.
const MOST_KEPT: usize = 1000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    /// The call is carried out, and its connection is closed.
    LostReply,
    /// The call is neither carried out nor answered.
    Held,
    PartialRead,
    /// The reply is the one that the same request got before.
    StaleRead,
    ExpiredCredentials,
    Denied,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Mishap {
    kind: Kind,
    /// As in IAM, with a `*` at the end or not; every call if empty.
    #[serde(default)]
    actions: Vec<String>,
    /// Only writes, or if false only reads.
    #[serde(default)]
    writes: Option<bool>,
    #[serde(default)]
    access_key: Option<String>,
    /// How many matching calls pass first.
    #[serde(default)]
    after: u64,
    #[serde(default)]
    times: Option<u64>,
    #[serde(default)]
    lasts: Option<Seconds>,
}

#[derive(Serialize)]
struct Entry {
    #[serde(flatten)]
    mishap: Mishap,
    t_s: Time,
    matched: u64,
    struck: u64,
}

#[derive(Default, Serialize)]
pub struct Mishaps {
    faults: Vec<Entry>,
    /// By operation and request.
    #[serde(skip)]
    replies: BTreeMap<(String, Vec<u8>), Value>,
}

impl Mishaps {
    pub fn add(&mut self, mishap: Mishap, now: Time) -> Result<(), String> {
        let is_pattern = |text: &str| text == "*" || text.contains(':') && !text.trim_end_matches('*').contains('*');
        if let Some(action) = mishap.actions.iter().find(|action| !is_pattern(action)) {
            return Err(format!("`{action}` is not an action: write it as ecs:ListTasks, ecs:List* or *"));
        } else if self.faults.len() >= MOST {
            return Err(format!("there are {MOST} faults on calls already: DELETE them"));
        }
        self.faults.push(Entry { mishap, t_s: now, matched: 0, struck: 0 });
        Ok(())
    }

    /// What becomes of a call. Every fault that matches counts it, and the oldest that is ready strikes.
    pub fn strike(&mut self, call: &Envelope, now: Time) -> Option<Kind> {
        let mut kind = None;
        for Entry { mishap, t_s, matched, struck } in self.faults.iter_mut().filter(|it| it.mishap.matches(call)) {
            *matched += 1;
            let is_ready = *matched > mishap.after
                && mishap.times.is_none_or(|times| *struck < times)
                && mishap.lasts.is_none_or(|lasts| now - *t_s < lasts);
            if is_ready && kind.is_none() {
                *struck += 1;
                kind = Some(mishap.kind);
            }
        }
        kind
    }

    /// Keeps a reply that a stale read may repeat, or if one has struck, puts the one that was kept in its place.
    pub fn age(&mut self, call: &Envelope, request: &[u8], has_struck: bool, reply: &mut Value) {
        if !self.faults.iter().any(|it| it.mishap.kind == Kind::StaleRead && it.mishap.matches(call)) {
            return;
        }
        let (key, has_room) = ((call.operation.clone(), request.to_vec()), self.replies.len() < MOST_KEPT);
        match self.replies.get_mut(&key) {
            Some(kept) if has_struck => reply.clone_from(kept),
            Some(kept) => kept.clone_from(reply),
            None => self.replies.extend(has_room.then(|| (key, reply.clone()))),
        }
    }
}

impl Mishap {
    fn matches(&self, call: &Envelope) -> bool {
        let action = format!("{}:{}", call.service, call.operation);
        let covers =
            |pattern: &String| pattern.strip_suffix('*').map_or(*pattern == action, |it| action.starts_with(it));
        (self.actions.is_empty() || self.actions.iter().any(covers))
            && self.writes.is_none_or(|writes| writes != is_read(call))
            && (self.access_key.is_none() || self.access_key == call.access_key)
            && (!matches!(self.kind, Kind::PartialRead | Kind::StaleRead) || is_read(call) && call.known().is_some())
    }
}

/// As its name tells, since it may be another emulator's.
fn is_read(call: &Envelope) -> bool {
    let verbs = ["Describe", "Get", "List", "BatchGet", "Query", "Scan", "GET ", "HEAD "];
    verbs.iter().any(|verb| call.operation.starts_with(verb))
}

impl Kind {
    /// The error that takes the call's place, in its service's words.
    pub fn refusal(self, call: &Envelope) -> Option<Fault> {
        let (code, status) = match (self, call.protocol) {
            (Self::ExpiredCredentials, Protocol::Ec2Query) => ("RequestExpired", 400),
            (Self::ExpiredCredentials, Protocol::Query) => ("ExpiredToken", 403),
            (Self::ExpiredCredentials, Protocol::Rest) => ("ExpiredTokenException", 403),
            (Self::ExpiredCredentials, _) => ("ExpiredTokenException", 400),
            (Self::Denied, Protocol::Ec2Query) => ("UnauthorizedOperation", 403),
            (Self::Denied, Protocol::Query) => ("AccessDenied", 403),
            (Self::Denied, Protocol::Rest) => ("AccessDeniedException", 403),
            (Self::Denied, _) => ("AccessDeniedException", 400),
            (Self::LostReply | Self::Held | Self::PartialRead | Self::StaleRead, _) => return None,
        };
        let message = match self {
            Self::Denied => format!("User is not authorized to perform: {}:{}", call.service, call.operation),
            _ => "The security token included in the request is expired".to_owned(),
        };
        Some(Fault::new(code, message).status(status))
    }
}

/// Takes the later half from each list of a reply. Where ECS would, it calls what it described `MISSING` instead.
pub fn cut_short(operation: Operation, reply: &mut Value) {
    let lists = reply.as_object_mut().into_iter().flatten().filter(|(member, _)| *member != "failures");
    let lost = lists.filter_map(|(_, list)| list.as_array_mut()).flat_map(|list| list.split_off(list.len() / 2));
    let arn = |item: Value| {
        let own = ["taskArn", "containerInstanceArn", "serviceArn", "capacityProviderArn", "clusterArn"];
        own.iter().find_map(|member| item.get(member)).map(|arn| json!({"arn": arn, "reason": "MISSING"}))
    };
    let missing = Vec::from_iter(lost.filter_map(arn));
    if matches!(operation.output, Shape::Structure(members) if members.iter().any(|it| it.name == "failures")) {
        let failures = reply["failures"].as_array().into_iter().flatten().cloned();
        reply["failures"] = failures.chain(missing).collect();
    }
}
