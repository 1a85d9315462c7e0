//! EventBridge Scheduler. A one-time schedule whose target is an operation of this server is carried out at its time.

use jiff::civil::DateTime;
use plimsoll_input::document::same_word;
use plimsoll_model::Time;
use plimsoll_wire::{Operation, Service, Shape};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::fit::{fit, overlay};
use super::{Refusal, Reply, Request, Topic};
use crate::Account;
use crate::records::Shelf;

pub(super) const TOPIC: Topic = Topic {
    service: "scheduler",
    operations: &[
        ("CreateSchedule", create),
        ("GetSchedule", |account, request| Ok(find(account, request)?.1.description)),
        ("UpdateSchedule", update),
        ("DeleteSchedule", delete),
    ],
    observe: None,
};

/// By group and name.
const SCHEDULES: Shelf<Schedule> = Shelf::named("scheduler.schedules");
/// When each is due, and its key, in the order of that time.
const AGENDA: Shelf<(Time, String)> = Shelf::named("scheduler.agenda");

#[derive(Serialize, Deserialize)]
struct Schedule {
    description: Value,
    /// That of the call which created it.
    token: Option<String>,
    due: Option<Time>,
}

fn create(account: &mut Account, request: &Request) -> Reply {
    let (key, token) = (key(request)?, request.text("ClientToken"));
    match account.records.get(&SCHEDULES, &key) {
        None => put(account, &key, request, account.today().into(), token.map(str::to_owned)),
        Some(old) if token.is_some() && old.token.as_deref() == token => {
            Ok(json!({"ScheduleArn": old.description["Arn"]}))
        }
        Some(_) => Err(Refusal::new("ConflictException", format!("Schedule {} already exists.", request.name("Name")))),
    }
}

/// What the request leaves out goes back to its default.
fn update(account: &mut Account, request: &Request) -> Reply {
    let (key, mut old) = find(account, request)?;
    put(account, &key, request, old.description["CreationDate"].take(), old.token)
}

fn delete(account: &mut Account, request: &Request) -> Reply {
    let (key, _) = find(account, request)?;
    remove(account, &key);
    Ok(json!({}))
}

/// When the next schedule is due.
pub(crate) fn next_due(account: &Account) -> Option<Time> {
    account.records.under(&AGENDA, "").next().map(|(_, (due, _))| due)
}

/// Carries out the first schedule, if it is due. A target that refuses is not called again.
pub(crate) fn fire_next(account: &mut Account) {
    let first = account.records.under(&AGENDA, "").next().map(|(_, entry)| entry);
    let Some((_, key)) = first.filter(|(due, _)| *due <= account.cloud.now()) else { return };
    let Some(schedule) = remove(account, &key) else { return };
    let call = universal_call(&schedule.description["Target"]);
    if schedule.description["ActionAfterCompletion"] != "DELETE" {
        account.records.put(&SCHEDULES, &key, &Schedule { due: None, ..schedule });
    }
    if let Ok(Some((operation, input))) = call {
        _ = super::call(account, operation, input);
        account.note_events();
    }
}

fn key(request: &Request) -> Result<String, Refusal> {
    let names = [group(request), request.name("Name")];
    let is_allowed = |c: char| c.is_ascii_alphanumeric() || "-_.".contains(c);
    if names.iter().all(|name| (1..=64).contains(&name.len()) && name.chars().all(is_allowed)) {
        return Ok(names.join("/"));
    }
    Err(Refusal::Invalid("Name and GroupName must have 1 to 64 letters, digits, hyphens, underscores and dots.".into()))
}

fn group(request: &Request) -> &str {
    request.text("GroupName").unwrap_or("default")
}

fn find(account: &Account, request: &Request) -> Result<(String, Schedule), Refusal> {
    let key = key(request)?;
    let message = format!("Schedule {} does not exist.", request.name("Name"));
    let schedule = account.records.get(&SCHEDULES, &key);
    Ok((key, schedule.ok_or_else(|| Refusal::new("ResourceNotFoundException", message))?))
}

fn put(account: &mut Account, key: &str, request: &Request, created: Value, token: Option<String>) -> Reply {
    let due = moment(account, request)?.filter(|_| request.text("State") != Some("DISABLED"));
    universal_call(&request.0["Target"])?;
    let arn = account.arn("scheduler", format!("schedule/{key}"));
    let mut description = json!({
        "Arn": arn,
        "GroupName": group(request),
        "State": "ENABLED",
        "ScheduleExpressionTimezone": "UTC",
        "ActionAfterCompletion": "NONE",
        "Target": {"RetryPolicy": {"MaximumEventAgeInSeconds": 86_400, "MaximumRetryAttempts": 185}},
        "CreationDate": created,
        "LastModificationDate": account.today(),
    });
    overlay(&mut description, fit("scheduler", "GetScheduleOutput", &request.0));
    remove(account, key);
    account.records.put(&SCHEDULES, key, &Schedule { description, token, due });
    if let Some(due) = due {
        account.records.put(&AGENDA, &agenda_key(due, key), &(due, key.to_owned()));
    }
    Ok(json!({"ScheduleArn": arn}))
}

fn remove(account: &mut Account, key: &str) -> Option<Schedule> {
    let schedule = account.records.remove(&SCHEDULES, key)?;
    if let Some(due) = schedule.due {
        account.records.remove(&AGENDA, &agenda_key(due, key));
    }
    Some(schedule)
}

fn agenda_key(due: Time, key: &str) -> String {
    format!("{:020}:{key}", due.0)
}

/// When a one-time schedule is due: now, if its time has passed. `None` for one that recurs.
fn moment(account: &Account, request: &Request) -> Result<Option<Time>, Refusal> {
    let expression = request.name("ScheduleExpression");
    let invalid = || Refusal::Invalid(format!("Invalid Schedule Expression {expression}."));
    let civil = match expression.strip_suffix(')').and_then(|call| call.split_once('(')) {
        Some(("at", text)) => DateTime::strptime("%Y-%m-%dT%H:%M:%S", text).map_err(|_| invalid())?,
        Some(("rate" | "cron", _)) => return Ok(None),
        _ => return Err(invalid()),
    };
    let zone = request.text("ScheduleExpressionTimezone").unwrap_or("UTC");
    let date = civil.in_tz(zone).map_err(|_| Refusal::Invalid(format!("Invalid timezone {zone}.")))?;
    let since_start = date.timestamp().as_second().saturating_sub(account.date(Time::ZERO));
    Ok(Some(Time(since_start.max(0).cast_unsigned()).max(account.cloud.now())))
}

/// The call that a target such as `arn:aws:scheduler:::aws-sdk:autoscaling:resumeProcesses` stands for, if this server
/// answers it. Schedules that make schedules are left out, since they could fire for ever within one second.
fn universal_call(target: &Value) -> Result<Option<(Operation, Value)>, Refusal> {
    let operation = target["Arn"].as_str().and_then(|arn| {
        let (service, action) = arn.split_once(":scheduler:::aws-sdk:")?.1.split_once(':')?;
        let service = Service::named(service).filter(|service| service.name != "scheduler")?;
        service.operations().find(|&operation| same_word(operation.name, action) && super::owns(operation))
    });
    let Some(operation @ Operation { service, input: Shape::Structure(members), .. }) = operation else {
        return Ok(None);
    };
    let invalid = |reason: String| Refusal::Invalid(format!("Invalid RequestJson provided. Reason {reason}"));
    let given: Map<String, Value> =
        serde_json::from_str(target["Input"].as_str().unwrap_or("{}")).map_err(|error| invalid(error.to_string()))?;
    // Scheduler spells every member with a capital, whatever the service does.
    let member = |(key, value): (String, Value)| {
        let member = members.iter().find(|member| same_word(member.name, &key));
        let member = member.ok_or_else(|| invalid(format!("{} has no member {key}", operation.name)))?;
        Ok((member.name, fit(service.name, member.shape, &value)))
    };
    let input = given.into_iter().map(member).collect::<Result<Value, Refusal>>()?;
    Ok(Some((operation, operation.accept(input).map_err(|fault| invalid(fault.message))?)))
}
