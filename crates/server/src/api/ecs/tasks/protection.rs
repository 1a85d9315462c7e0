//! Protection of a service's tasks from scale-in.

use plimsoll_cloud::Cloud;
use plimsoll_cloud::ecs::{ClusterId, TaskId};
use plimsoll_model::Seconds;
use serde_json::{Value, json};

use crate::Account;
use crate::api::ecs::accepted::set_some;
use crate::api::ecs::{names, with_failures};
use crate::api::{Refusal, Reply, Request};

const DEFAULT_MINUTES: i64 = 120;

pub(super) fn get(account: &mut Account, request: &Request) -> Reply {
    let (cluster, tasks, failures) = protectable(account, request, 100)?;
    Ok(reply(account, cluster, tasks, failures))
}

pub(super) fn update(account: &mut Account, request: &Request) -> Reply {
    let (cluster, tasks, failures) = protectable(account, request, 10)?;
    let minutes = request.number("expiresInMinutes").unwrap_or(DEFAULT_MINUTES).clamp(0, u32::MAX.into());
    let length = request.flag("protectionEnabled").then(|| Seconds::minutes(minutes.unsigned_abs()));
    Cloud::check_task_protection(length)?;
    tasks.iter().try_for_each(|&id| account.cloud.update_task_protection(id, length))?;
    Ok(reply(account, cluster, tasks, failures))
}

fn protectable(
    account: &Account,
    request: &Request,
    most: usize,
) -> Result<(ClusterId, Vec<TaskId>, Vec<Value>), Refusal> {
    let (cluster, mut tasks, mut failures) = super::requested(account, request, most)?;
    let invalid = tasks.extract_if(.., |id| account.cloud.task(*id).and_then(|it| it.protecting_service()).is_none());
    failures
        .extend(invalid.map(|id| json!({"arn": names::task_arn(account, cluster, id), "reason": "TASK_NOT_VALID"})));
    Ok((cluster, tasks, failures))
}

fn reply(account: &Account, cluster: ClusterId, tasks: Vec<TaskId>, failures: Vec<Value>) -> Value {
    let protection = |id| {
        let until = account.cloud.task(id).map(|task| task.protected_until).filter(|&it| it > account.cloud.now());
        let mut task = json!({"taskArn": names::task_arn(account, cluster, id), "protectionEnabled": until.is_some()});
        set_some(&mut task, "expirationDate", until.map(|time| account.date(time)));
        task
    };
    with_failures("protectedTasks", tasks.into_iter().map(protection), failures)
}
