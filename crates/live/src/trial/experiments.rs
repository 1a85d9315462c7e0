//! The experiments, in their order. Each one gives its own answer whatever the others find.

use plimsoll_model::{Seconds, Time};
use serde_json::{Value, json};

use super::scratch::{Scratch, Size, inconclusive};
use super::{Assumption, Findings, Measure};
use crate::{Error, ErrorKind, Result, json};

/// For anything that AWS is sure to do.
const PATIENCE: Seconds = Seconds::minutes(10);
/// For ECS to place a task where there is room, and for managed scaling to show that it still acts.
const WATCH: Seconds = Seconds::minutes(3);
/// The most that steering, launching and restoring may take together.
const PROMPT: Seconds = Seconds(30);
const SCALE_IN_PATIENCE: Seconds = Seconds::minutes(25);
const HALTED: [&str; 2] = ["AlarmNotification", "AZRebalance"];

/// What was seen if the assumption holds, and if it does not.
type Finding = Result<String, String>;

pub async fn run(scratch: &mut Scratch<'_>, findings: &mut Findings, tell: &dyn Fn(&str)) -> Result<()> {
    tell(&format!("Creating {}.", scratch.plan.name));
    scratch.create().await?;
    tell("Timing managed scaling's first instance.");
    scale_out(scratch, findings).await?;

    tell("Checking A1.");
    scratch.on_group("SuspendProcesses", json!({"ScalingProcesses": HALTED})).await?;
    scratch.on_group("UpdateAutoScalingGroup", json!({"MaxSize": 3})).await?;
    let finding = queue_while_suspended(scratch, findings).await?;
    if !findings.judge(Assumption::A1, finding) {
        resume(scratch).await?;
    }

    tell("Checking A3 and A2.");
    let waiting = scratch.run_task(Size::Large).await?;
    let finding = steer(scratch).await?;
    let was_prompt = findings.judge(Assumption::A3, finding);
    register(scratch, findings, 3).await?;
    let finding = place_oversized(scratch, waiting, was_prompt).await?;
    findings.judge(Assumption::A2, finding);

    tell("Timing managed scale-in, which takes a quarter of an hour.");
    scale_in(scratch, findings).await
}

async fn scale_out(scratch: &mut Scratch<'_>, findings: &mut Findings) -> Result<()> {
    let refused = |reason| inconclusive(&format!("ECS refused the first task: {reason}"));
    let (task, asked) = (scratch.run_task(Size::Small).await?.map_err(refused)?, scratch.now());
    let risen = scratch.wait(PATIENCE, async |scratch| Ok((desired(scratch).await? > 0).then_some(()))).await?;
    risen.ok_or_else(|| inconclusive("managed scaling did not scale out"))?;
    findings.time(Measure::ScaleOut, scratch.now() - asked);
    let registered = register(scratch, findings, 1).await?;
    let start = async |scratch: &Scratch| match scratch.task(&task).await? {
        task if task["lastStatus"] == "STOPPED" => {
            let cause = format!("the first task stopped: {}", json::text(&task["stoppedReason"]));
            Err(inconclusive(&cause).help("give an --image that the instances can pull, and that has `sleep`"))
        }
        task => Ok(time(&task["startedAt"])),
    };
    let started = scratch.wait(PATIENCE, start).await?.ok_or_else(|| inconclusive("the first task did not start"))?;
    findings.time(Measure::TaskStart, started - registered);
    Ok(())
}

/// A1. It leaves the group with two instances.
async fn queue_while_suspended(scratch: &mut Scratch<'_>, findings: &mut Findings) -> Result<Finding> {
    let task = scratch.run_task(Size::Small).await?;
    let meddling = async |scratch: &Scratch| Ok(meddling(&scratch.group().await?, 1));
    let meddled = scratch.wait(WATCH, meddling).await?;
    scratch.on_group("SetDesiredCapacity", json!({"DesiredCapacity": 2})).await?;
    register(scratch, findings, 2).await?;
    let placed = placement(scratch, &task).await?;
    if let (Ok(task), Err(_)) = (&task, &placed) {
        // It might yet take the room of the next experiment's task.
        scratch.stop_task(task).await?;
    }
    let meddled = meddled.or(self::meddling(&scratch.group().await?, 2));
    Ok(match meddled.map_or(placed, Err) {
        Ok(()) => Ok("With AlarmNotification suspended, a task waited and was placed on a new instance.".to_owned()),
        Err(cause) => Err(format!("With AlarmNotification suspended, {cause}.")),
    })
}

/// What has been done to a suspended group that the trial left at this desired capacity.
fn meddling(group: &Value, desired: u64) -> Option<String> {
    let mut suspended = json::items(&group["SuspendedProcesses"]).iter();
    let is_suspended = suspended.any(|process| process["ProcessName"] == HALTED[0]);
    match group["DesiredCapacity"].as_u64()? {
        _ if !is_suspended => Some("something resumed it".to_owned()),
        now if now != desired => Some(format!("something set the desired capacity to {now}")),
        _ => None,
    }
}

/// A3. It leaves the group with a large instance and its small type, however long that takes.
async fn steer(scratch: &mut Scratch<'_>) -> Result<Finding> {
    let (began, plan) = (scratch.now(), scratch.plan);
    let large = &plan.settings.large_type;
    let request = json!({"ClientToken": plan.name, "RequestedCapacity": 1, "RetryStrategy": "none",
        "AvailabilityZones": [plan.zone]});
    let steered = insist(scratch, async |scratch| scratch.steer(Some(large)).await).await?;
    let launch = insist(scratch, async |scratch| scratch.on_group("LaunchInstances", request.clone()).await).await?;
    let restored = insist(scratch, async |scratch| scratch.steer(None).await).await?;
    let took = scratch.now() - began;
    let Some(launched) = launch.reply["Instances"][0]["InstanceType"].as_str() else {
        let cause = format!("no {large} was launched: {}", json::text(&launch.reply["Errors"][0]["ErrorMessage"]));
        return Err(inconclusive(&cause).help("give another --large-type or --subnet"));
    };
    let is_plain = async |scratch: &Scratch| {
        let group = scratch.group().await?;
        Ok((group["LaunchTemplate"].is_object() && group["MixedInstancesPolicy"].is_null()).then_some(()))
    };
    if scratch.wait(PROMPT, is_plain).await?.is_none() {
        return Ok(Err("The group was sent its launch template again, and stayed narrowed.".to_owned()));
    }
    let steps = format!("Steering to {large}, launching and restoring took {took}");
    Ok(match [steered, restored].iter().chain([&launch]).find_map(|call| call.refusal.clone()) {
        _ if launched != large.as_str() => {
            Err(format!("Right after it was steered to {large}, the group launched {launched}."))
        }
        _ if took <= PROMPT => Ok(format!("{steps}.")),
        Some(code) => Err(format!("{steps}, as AWS answered {code}.")),
        None => Err(format!("{steps}.")),
    })
}

struct Insisted {
    reply: Value,
    /// The code of the first attempt, if that was refused.
    refusal: Option<String>,
}

/// Repeats a call for as long as the group is busy.
async fn insist(scratch: &mut Scratch<'_>, call: impl AsyncFn(&Scratch) -> Result<Value>) -> Result<Insisted> {
    let refusal = match call(scratch).await {
        Err(error) if error.is_busy() => error,
        outcome => return Ok(Insisted { reply: outcome?, refusal: None }),
    };
    let again = async |scratch: &Scratch| match call(scratch).await {
        Err(error) if error.is_busy() => Ok(None),
        outcome => outcome.map(Some),
    };
    let reply = scratch.wait(PATIENCE, again).await?.ok_or_else(|| refusal.clone())?;
    Ok(Insisted { reply, refusal: refusal.code })
}

/// A2, for a task that waited for the large instance and for one that finds it there. The first tells nothing if the
/// group's small type was not restored promptly.
async fn place_oversized(
    scratch: &mut Scratch<'_>,
    waiting: Result<String, String>,
    was_prompt: bool,
) -> Result<Finding> {
    let settings = &scratch.plan.settings;
    let (small, large) = (&settings.small_type, &settings.large_type);
    let is_large = |host: &Value| {
        let mut attributes = json::items(&host["attributes"]).iter();
        attributes.any(|attribute| attribute["name"] == "ecs.instance-type" && attribute["value"] == large.as_str())
    };
    if !scratch.hosts().await?.iter().any(is_large) {
        return Err(inconclusive(&format!("there is no {large} to check A2 on")));
    }
    let mut placed = if was_prompt { placement(scratch, &waiting).await? } else { Ok(()) };
    if placed.is_ok() {
        if let Ok(task) = &waiting {
            scratch.stop_task(task).await?;
        }
        let arriving = scratch.run_task(Size::Large).await?;
        placed = placement(scratch, &arriving).await?;
    }
    let setting = format!("In a group of {small} with one {large}");
    Ok(match placed {
        Ok(()) => Ok(format!("{setting}, a task too large for the first was placed on the second.")),
        Err(cause) => Err(format!("{setting}, and given a task too large for the first, {cause}.")),
    })
}

async fn scale_in(scratch: &mut Scratch<'_>, findings: &mut Findings) -> Result<()> {
    let before = desired(scratch).await?;
    resume(scratch).await?;
    super::clean_up::stop_tasks(scratch.aws, &scratch.plan.name).await?;
    let stopped = scratch.now();
    let has_fallen = async |scratch: &Scratch| Ok((desired(scratch).await? < before).then_some(()));
    let fallen = scratch.wait(SCALE_IN_PATIENCE, has_fallen).await?;
    fallen.ok_or_else(|| inconclusive("managed scaling did not scale in after it was resumed"))?;
    findings.time(Measure::ScaleIn, scratch.now() - stopped);
    Ok(())
}

/// Waits for the cluster's `count`th instance, times its boot, and returns when it registered.
async fn register(scratch: &mut Scratch<'_>, findings: &mut Findings, count: usize) -> Result<Time> {
    let newest = async |scratch: &Scratch| {
        let hosts = scratch.hosts().await?;
        let newest = hosts.iter().max_by_key(|host| time(&host["registeredAt"])).filter(|_| hosts.len() >= count);
        let Some(host) = newest else { return Ok(None) };
        let reply = scratch.aws.ec2("DescribeInstances", json!({"InstanceIds": [host["ec2InstanceId"]]})).await?;
        Ok(time(&reply["Reservations"][0]["Instances"][0]["LaunchTime"]).zip(time(&host["registeredAt"])))
    };
    let Some((launched, registered)) = scratch.wait(PATIENCE, newest).await? else {
        let activities = scratch.on_group("DescribeScalingActivities", json!({})).await?;
        return Err(match activities["Activities"][0]["StatusMessage"].as_str() {
            Some(failure) => inconclusive(&format!("the group could not launch: {failure}")),
            None => inconclusive(&format!("no instance registered within {PATIENCE}")).help(
                "the subnet and security groups must let it reach ECS, and the instance profile must let it register",
            ),
        });
    };
    findings.time(Measure::Boot, registered - launched);
    Ok(registered)
}

/// Waits for a task to be given an instance. The inner error says, as a clause, why it was not.
async fn placement(scratch: &mut Scratch<'_>, task: &Result<String, String>) -> Result<Result<(), String>> {
    let arn = match task {
        Ok(arn) => arn,
        Err(reason) => return Ok(Err(format!("ECS refused the task ({reason})"))),
    };
    let fate = async |scratch: &Scratch| {
        let task = scratch.task(arn).await?;
        let stopped = || Err(format!("ECS stopped the task ({})", json::text(&task["stoppedReason"])));
        let is_placed = task["containerInstanceArn"].is_string();
        Ok(if is_placed { Some(Ok(())) } else { (task["lastStatus"] == "STOPPED").then(stopped) })
    };
    let fate = scratch.wait(WATCH, fate).await?;
    Ok(fate.unwrap_or_else(|| Err(format!("ECS left the task waiting for {WATCH} beside an instance with room"))))
}

async fn resume(scratch: &Scratch<'_>) -> Result<()> {
    scratch.on_group("ResumeProcesses", json!({"ScalingProcesses": HALTED})).await.map(drop)
}

async fn desired(scratch: &Scratch<'_>) -> Result<u64> {
    let desired = scratch.group().await?["DesiredCapacity"].as_u64();
    desired.ok_or_else(|| Error::new(ErrorKind::NoAnswer, "the trial's group does not show"))
}

fn time(value: &Value) -> Option<Time> {
    value.is_number().then(|| json::time(value))
}
