//! The routes by which a test steers the server.

use std::collections::BTreeMap;

use http::header::{ALLOW, CONTENT_TYPE};
use http::request::Parts;
use http::{HeaderValue, Response, StatusCode};
use plimsoll_cloud::ApiError;
use plimsoll_cloud::ecs::TaskState;
use plimsoll_input::{de, document};
use plimsoll_model::scaling::{Load, Scalable};
use plimsoll_model::{ClusterName, Diagnostic, GroupName, Seconds, ServiceName, group};
use plimsoll_wire::Fault;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::mishaps::Mishap;
use super::{LONGEST_READ_LAG, Site, logs};
use crate::api::ecs::names;
use crate::journal::Journal;
use crate::keeper::END;
use crate::throttle::{Allowance, Bucket, Throttle};

pub const PREFIX: &str = "/_plimsoll/";
const LONGEST_JUMP: Seconds = Seconds(366 * Seconds::DAY.0);
/// Each route, with its methods.
const ROUTES: [(&str, &str); 10] = [
    ("health", "GET"),
    ("clock", "GET, POST"),
    ("faults", "POST"),
    ("call-faults", "GET, POST, DELETE"),
    ("end-task", "POST"),
    ("load", "POST"),
    ("conditions", "GET, POST"),
    ("reset", "POST"),
    ("events", "GET"),
    ("calls", "GET"),
];

type Answer = Result<Value, Fault>;

pub async fn answer(
    site: &Site,
    route: &str,
    head: &Parts,
    body: &[u8],
    admitted: Result<(), Fault>,
) -> Response<Vec<u8>> {
    let outcome = match admitted {
        Ok(()) => dispatch(site, route, head, body).await,
        Err(fault) => Err(fault),
    };
    let (status, value) = match outcome {
        Ok(value) => (200, value),
        Err(fault) => (fault.status.unwrap_or(400), json!({"error": fault.message})),
    };
    let mut response = Response::new(format!("{value}\n").into_bytes());
    *response.status_mut() = StatusCode::from_u16(status).unwrap_or(StatusCode::BAD_REQUEST);
    response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
    response.headers_mut().extend(methods(route).map(|methods| (ALLOW, HeaderValue::from_static(methods))));
    response
}

fn methods(route: &str) -> Option<&'static str> {
    ROUTES.iter().find(|(name, _)| *name == route).map(|(_, methods)| *methods)
}

async fn dispatch(site: &Site, route: &str, head: &Parts, body: &[u8]) -> Answer {
    let query = head.uri.query().unwrap_or_default();
    match (head.method.as_str(), route) {
        ("GET" | "HEAD", "health" | "clock") => health(site),
        ("POST", "clock") => advance(site, read(body)?).await,
        ("POST", "faults") => inject(site, read(body)?),
        ("GET", "call-faults") => Ok(json!(*site.mishaps.borrow())),
        ("POST", "call-faults") => add_mishap(site, read(body)?),
        ("DELETE", "call-faults") => Ok(json!(site.mishaps.take())),
        ("POST", "end-task") => end_task(site, read(body)?),
        ("POST", "load") => set_load(site, read(body)?),
        ("GET", "conditions") => Ok(conditions(site)),
        ("POST", "conditions") => set_conditions(site, read(body)?),
        ("POST", "reset") => reset(site),
        ("GET", "events") => logs::page("events", &site.keeper.borrow().events, query, logs::event_record),
        ("GET", "calls") => logs::page("calls", &site.calls.borrow(), query, |call| json!(call)),
        _ => Err(match methods(route) {
            Some(methods) => invalid(format!("{PREFIX}{route} takes {methods}")).status(405),
            None => invalid(format!("the routes are {}", ROUTES.map(|(name, _)| name).join(", "))).status(404),
        }),
    }
}

pub fn invalid(message: impl Into<String>) -> Fault {
    Fault::new("InvalidRequest", message)
}

fn explained(message: &str, help: Option<&str>) -> Fault {
    invalid(
        help.filter(|help| !help.is_empty()).map_or_else(|| message.to_owned(), |help| format!("{message}: {help}")),
    )
}

fn refused(error: ApiError) -> Fault {
    error.violations.first().map_or_else(|| invalid(error.to_string()), |it| explained(&it.message, Some(&it.help)))
}

/// By the reader of scenarios, so a body is JSON or YAML, and a misspelt key is an error.
fn read<T: DeserializeOwned>(body: &[u8]) -> Result<T, Fault> {
    let unusable = |error: &Diagnostic| explained(&error.message, error.help.as_deref());
    let text = str::from_utf8(body).map_err(|error| invalid(format!("the body is not UTF-8: {error}")))?;
    let node = document::parse("the body", text).map_err(|error| unusable(&error))?;
    let reading = de::read_strict(&node).map_err(|errors| errors.0.first().map_or_else(|| invalid(""), unusable))?;
    Ok(reading.value)
}

fn health(site: &Site) -> Answer {
    let mut keeper = site.keeper.borrow_mut();
    let speed = keeper.speed();
    Ok(keeper.read(false, |account| {
        json!({
            "status": "ok",
            "version": env!("CARGO_PKG_VERSION"),
            "region": account.cloud.catalog().region(),
            "speed": speed,
            "t_s": account.cloud.now(),
            "time": jiff::Timestamp::from_second(account.today()).ok().map(|time| time.to_string()),
        })
    })?)
}

#[derive(Deserialize)]
struct Advance {
    advance_s: Seconds,
}

async fn advance(site: &Site, Advance { advance_s }: Advance) -> Answer {
    let most = LONGEST_JUMP.min(END - site.keeper.borrow().now());
    if advance_s > most {
        return Err(invalid(format!("advance_s may be {} at most", most.0)));
    }
    let goal = site.keeper.borrow_mut().jump(advance_s);
    site.catch_up().await?;
    if site.keeper.borrow().now() < goal {
        return Err(invalid("the clock was set back meanwhile, by a reset or a failure to store").status(409));
    }
    health(site)
}

/// Its `at` counts from now.
fn inject(site: &Site, mut fault: group::Fault) -> Answer {
    let mut keeper = site.keeper.borrow_mut();
    fault.at = keeper.now() + fault.at.elapsed();
    let at = fault.at;
    let id = keeper.write(|account| account.cloud.inject_fault(fault))?.map_err(refused)?;
    Ok(json!({"fault": id, "t_s": at}))
}

fn add_mishap(site: &Site, mishap: Mishap) -> Answer {
    let mut mishaps = site.mishaps.borrow_mut();
    mishaps.add(mishap, site.keeper.borrow().now()).map_err(invalid)?;
    Ok(json!(*mishaps))
}

#[derive(Deserialize)]
struct EndTask {
    /// By default the one in the task's ARN, or else `default`.
    cluster: Option<String>,
    task: String,
}

fn end_task(site: &Site, EndTask { cluster, task }: EndTask) -> Answer {
    site.keeper.borrow_mut().write(move |account| {
        let in_arn = || Some(names::parse(account, &task)?.1.split_once('/')?.0);
        let cluster = names::cluster(account, cluster.as_deref().or_else(in_arn)).ok();
        let found = cluster.and_then(|cluster| names::task(account, cluster, &task));
        let (id, found) = (found.and_then(|id| Some((id, account.cloud.task(id)?))))
            .ok_or_else(|| invalid(format!("there is no task {task}")).status(404))?;
        if found.state != TaskState::Running {
            return Err(
                invalid(format!("only a RUNNING task can end, and this one is {}", json!(found.state))).status(409)
            );
        }
        account.cloud.exit_task(id);
        Ok(json!({"task": task}))
    })?
}

#[derive(Deserialize)]
struct SetLoad {
    cluster: Option<ClusterName>,
    service: Option<ServiceName>,
    group: Option<GroupName>,
    load: Load,
}

fn set_load(site: &Site, SetLoad { cluster, service, group, load }: SetLoad) -> Answer {
    let target = match (service, group) {
        (Some(name), None) => Scalable::Service { cluster: cluster.unwrap_or_else(|| "default".into()), name },
        (None, Some(name)) => Scalable::Group(name),
        _ => return Err(invalid("give either `service`, with its `cluster`, or `group`")),
    };
    site.keeper.borrow_mut().write(move |account| account.cloud.set_load(&target, load))?.map_err(refused)?;
    Ok(json!({}))
}

/// What is left out stays as it is.
#[derive(Default, Deserialize)]
#[serde(default)]
struct SetConditions {
    throttle: Option<bool>,
    read_lag_s: Option<Seconds>,
    buckets: BTreeMap<Bucket, Allowance>,
}

fn set_conditions(site: &Site, SetConditions { throttle, read_lag_s, buckets }: SetConditions) -> Answer {
    if let Some(lag) = read_lag_s {
        if lag > LONGEST_READ_LAG {
            return Err(invalid(format!("read_lag_s may be {} at most", LONGEST_READ_LAG.0)));
        }
        site.keeper.borrow_mut().set_read_lag(lag);
    }
    {
        let mut own = site.throttle.borrow_mut();
        own.is_on = throttle.unwrap_or(own.is_on);
        own.allowances.extend(buckets);
    }
    Ok(conditions(site))
}

fn conditions(site: &Site) -> Value {
    let throttle = site.throttle.borrow();
    json!({"throttle": throttle.is_on, "read_lag_s": site.keeper.borrow().read_lag(), "buckets": throttle.allowances})
}

fn reset(site: &Site) -> Answer {
    site.keeper.borrow_mut().reset()?;
    site.keeper.borrow_mut().set_read_lag(site.conditions.read_lag);
    site.throttle.replace(Throttle::new(site.conditions.throttle));
    site.mishaps.take();
    site.calls.replace(Journal::default());
    health(site)
}
