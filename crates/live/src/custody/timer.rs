//! The dead-man timer: two one-time schedules with which AWS gives the group back if every copy falls silent.

use aws_sdk_scheduler::types::{FlexibleTimeWindow, FlexibleTimeWindowMode, ScheduleState, Target};
use plimsoll_model::{GroupName, Region, Seconds, Time};
use serde_json::{Value, json};

use super::ledger::Ledger;
use crate::{Aws, Error, ErrorKind, Result};

/// Well inside the 10 minutes for which a task is sure to wait.
pub const LEAD: Seconds = Seconds::minutes(3);
pub const PUSH_AFTER: Seconds = Seconds(30);
/// No purchase begins this close to the deadline.
pub const MARGIN: Seconds = Seconds(30);

const RESTORE: &str = "restore";
const RESUME: &str = "resume";

#[derive(Clone, Debug)]
pub struct TimerTerms {
    /// The role that EventBridge Scheduler assumes.
    pub role_arn: String,
    /// The schedule group.
    pub group: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Schedule {
    name: String,
    at: Time,
    is_enabled: bool,
    operation: &'static str,
    input: Value,
}

/// The two schedules that undo what `ledger` records.
pub fn schedules(group: &GroupName, ledger: &Ledger, at: Time) -> [Schedule; 2] {
    let schedule =
        |job, is_enabled, operation, input| Schedule { name: name(group, job), at, is_enabled, operation, input };
    let resume = json!({"AutoScalingGroupName": group, "ScalingProcesses": ledger.suspended});
    [
        // With nothing to restore, it could only overwrite an edit made since.
        schedule(RESTORE, !ledger.steered_to.is_empty(), "updateAutoScalingGroup", ledger.resting.update(group)),
        // An empty list would resume every process.
        schedule(RESUME, !ledger.suspended.is_empty(), "resumeProcesses", resume),
    ]
}

/// A schedule's name has 64 characters at most, from a smaller set than a group's, so a hash (FNV-1a) keeps it unique.
fn name(group: &GroupName, job: &str) -> String {
    let mix = |hash: u32, byte: u8| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193);
    let hash = group.as_str().bytes().fold(0x811c_9dc5, mix);
    let readable = group.as_str().chars().filter(|c| c.is_ascii_alphanumeric() || "-_.".contains(*c));
    format!("plimsoll-{}-{hash:08x}-{job}", String::from_iter(readable.take(38)))
}

impl Schedule {
    pub async fn put(&self, aws: &Aws, terms: &TimerTerms) -> Result<()> {
        let state = if self.is_enabled { ScheduleState::Enabled } else { ScheduleState::Disabled };
        let target = Target::builder().arn(self.target(&aws.region)).role_arn(&terms.role_arn);
        let target = target.input(self.input.to_string()).build()?;
        let window = FlexibleTimeWindow::builder().mode(FlexibleTimeWindowMode::Off).build()?;
        let expression = self.expression()?;
        // Both calls take every field, since an update resets those that it omits.
        macro_rules! send {
            ($call:ident) => {
                (aws.scheduler.$call().name(&self.name).group_name(&terms.group))
                    .schedule_expression(&expression)
                    .schedule_expression_timezone("UTC")
                    .flexible_time_window(window.clone())
                    .state(state.clone())
                    .target(target.clone())
                    .send()
                    .await
                    .map(drop)
                    .map_err(Error::from)
            };
        }
        match send!(update_schedule) {
            Err(error) if error.is("ResourceNotFoundException") => send!(create_schedule),
            updated => updated,
        }
    }

    fn target(&self, region: &Region) -> String {
        format!("arn:{}:scheduler:::aws-sdk:autoscaling:{}", region.partition(), self.operation)
    }

    fn expression(&self) -> Result<String> {
        let time = i64::try_from(self.at.0).ok().and_then(|seconds| jiff::Timestamp::from_second(seconds).ok());
        let time = time.ok_or_else(|| Error::new(ErrorKind::Unusable, "AWS's clock shows no valid date"))?;
        Ok(time.strftime("at(%Y-%m-%dT%H:%M:%S)").to_string())
    }
}

pub async fn disarm(aws: &Aws, schedule_group: &str, group: &GroupName) -> Result<()> {
    delete(aws, schedule_group, &name(group, RESTORE)).await?;
    delete(aws, schedule_group, &name(group, RESUME)).await
}

/// Creates and deletes a disabled schedule, which also shows that Scheduler may assume the role.
pub async fn probe(aws: &Aws, terms: &TimerTerms, group: &GroupName) -> Result<()> {
    let (name, at) = (name(group, "check"), aws.clock.now() + LEAD);
    let input = json!({"AutoScalingGroupName": group, "ScalingProcesses": ["AlarmNotification"]});
    let schedule = Schedule { name, at, is_enabled: false, operation: "resumeProcesses", input };
    // A conflict is with another copy that is starting.
    let unless_conflict = |error: Error| if error.is("ConflictException") { Ok(()) } else { Err(error) };
    schedule.put(aws, terms).await.or_else(unless_conflict)?;
    delete(aws, &terms.group, &schedule.name).await.or_else(unless_conflict)
}

async fn delete(aws: &Aws, schedule_group: &str, name: &str) -> Result<()> {
    match aws.scheduler.delete_schedule().group_name(schedule_group).name(name).send().await.map_err(Error::from) {
        Err(error) if !error.is("ResourceNotFoundException") => Err(error),
        _ => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use plimsoll_model::group::Process;

    use super::super::source::Source;
    use super::*;

    fn ledger(suspended: &[Process]) -> Ledger {
        let resting = Source::LaunchTemplate(json!({"LaunchTemplateId": "lt-1"}));
        Ledger::new("demo".into(), resting, suspended.iter().copied().collect(), None)
    }

    #[test]
    fn the_timer_resumes_only_what_was_suspended_for_it() {
        let [_, resume] = schedules(&"g".into(), &ledger(&[Process::AlarmNotification]), Time(1_767_571_380));
        assert!(resume.is_enabled);
        assert_eq!(resume.input, json!({"AutoScalingGroupName": "g", "ScalingProcesses": ["AlarmNotification"]}));
        assert_eq!(resume.expression().unwrap(), "at(2026-01-05T00:03:00)");
        assert_eq!(resume.target(&"cn-north-1".into()), "arn:aws-cn:scheduler:::aws-sdk:autoscaling:resumeProcesses");
        assert!(!schedules(&"g".into(), &ledger(&[]), Time(0))[1].is_enabled);
    }

    #[test]
    fn the_timer_restores_the_types_only_while_they_are_narrowed() {
        let mut ledger = ledger(&[]);
        assert!(!schedules(&"g".into(), &ledger, Time(0))[0].is_enabled);
        ledger.steered_to.push("c5.large".into());
        let [restore, _] = schedules(&"g".into(), &ledger, Time(0));
        assert!(restore.is_enabled);
        assert_eq!(restore.input, json!({"AutoScalingGroupName": "g", "LaunchTemplate": {"LaunchTemplateId": "lt-1"}}));
    }

    #[test]
    fn any_group_gets_a_valid_name_of_its_own_that_later_releases_can_find() {
        // FNV-1a's published value for "foobar".
        assert_eq!(name(&"foobar".into(), RESUME), "plimsoll-foobar-bf9cf968-resume");
        let [a, b] = ["a", "b"].map(|end| name(&format!("é {}{end}", "x".repeat(250)).into(), RESTORE));
        assert!(a != b && a.len() == 64 && a.is_ascii() && !a.contains(' '));
    }
}
