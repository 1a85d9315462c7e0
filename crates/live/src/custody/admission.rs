//! The checks before a start: can the group be managed, and are the permissions there?

use aws_sdk_autoscaling::types::InstanceRefreshStatus as Refresh;
use aws_sdk_ecs::types::{CapacityProviderStatus, ContainerInstanceStatus, ManagedScalingStatus};
use plimsoll_model::{GroupName, ProviderName};
use plimsoll_planner::Mode;
use plimsoll_sim::Hindrances;
use serde_json::json;

use super::group::Settings;
use super::item::Table;
use super::{Terms, timer, unless_rejected};
use crate::{Aws, Error, ErrorKind, Result};

/// Why the provider cannot be managed, if it cannot. This only reads.
pub async fn refusal(aws: &Aws, provider: &ProviderName, group: &GroupName) -> Result<Option<String>> {
    refusal_of(aws, provider, group, &Settings::read(aws, group).await?).await
}

pub async fn refusal_of(
    aws: &Aws,
    provider: &ProviderName,
    group: &GroupName,
    settings: &Settings,
) -> Result<Option<String>> {
    let (scaling, name) = (&aws.auto_scaling, group.as_str());
    let reply = aws.ecs.describe_capacity_providers().capacity_providers(provider.as_str()).send().await?;
    let undescribed = || Error::new(ErrorKind::NoAnswer, format!("ECS did not describe the provider `{provider}`"));
    let described = reply.capacity_providers().first().ok_or_else(undescribed)?;
    let is_group = |arn: &str| arn.split_once(":autoScalingGroupName/").map_or(arn, |(_, name)| name) == name;
    let Some(of_group) = (described.auto_scaling_group_provider()).filter(|it| {
        is_group(it.auto_scaling_group_arn()) && described.status() != Some(&CapacityProviderStatus::Inactive)
    }) else {
        return Ok(Some(format!("the provider `{provider}` no longer has the group `{group}`")));
    };
    let is_scaled = of_group.managed_scaling().and_then(|it| it.status()) == Some(&ManagedScalingStatus::Enabled);
    let actions = scaling.describe_scheduled_actions().auto_scaling_group_name(name).send().await?;
    let policies =
        scaling.describe_policies().auto_scaling_group_name(name).policy_types("PredictiveScaling").send().await?;
    // The newest comes first, and only that one can be under way.
    let refreshes = scaling.describe_instance_refreshes().auto_scaling_group_name(name).max_records(1).send().await?;
    let is_over = |status: &Refresh| {
        use Refresh::{Cancelled, Failed, RollbackFailed, RollbackSuccessful, Successful};
        matches!(status, Successful | Failed | Cancelled | RollbackFailed | RollbackSuccessful)
    };
    let hindrances = Hindrances {
        scaling_is_off: !is_scaled,
        scheduled_actions: !actions.scheduled_update_group_actions().is_empty(),
        predictive_scaling: policies.scaling_policies().iter().any(|it| it.policy_type() == Some("PredictiveScaling")),
        running_refresh: !refreshes.instance_refreshes().iter().filter_map(|it| it.status()).all(is_over),
        ..settings.hindrances
    };
    Ok(hindrances.refusal().map(|problem| format!("the provider `{provider}` {problem}")))
}

/// Makes each write of the mode in a form that can change nothing, and names all that are denied. A request that is
/// rejected for its content has got past IAM.
pub async fn check_permissions(table: &Table, terms: &Terms) -> Result<()> {
    let aws = &table.aws;
    let activate = aws.ecs.update_container_instances_state().cluster(terms.cluster.as_str());
    let activate = activate.container_instances("0".repeat(32)).status(ContainerInstanceStatus::Active);
    let mut outcomes = vec![
        ("dynamodb:UpdateItem".to_owned(), table.probe().await),
        ("ecs:UpdateContainerInstancesState".to_owned(), unless_rejected(activate.send().await.map_err(Error::from))),
    ];
    let group = &terms.group;
    let no_process = json!({"AutoScalingGroupName": group, "ScalingProcesses": ["PermissionCheck"]});
    // It names the group, or a policy that is scoped to the group would have nothing to match.
    let no_instance = json!({"AutoScalingGroupName": group, "InstanceIds": ["i-00000000000000000"],
        "ShouldDecrementDesiredCapacity": false});
    let mut requests = vec![
        ("SuspendProcesses", no_process.clone()),
        ("ResumeProcesses", no_process),
        ("TerminateInstanceInAutoScalingGroup", no_instance),
    ];
    if terms.mode == Mode::Own {
        let no_zone = json!({"AutoScalingGroupName": group, "RequestedCapacity": 0,
            "ClientToken": "plimsoll-permission-check", "AvailabilityZones": ["permission-check"]});
        requests.extend([
            ("UpdateAutoScalingGroup", json!({"AutoScalingGroupName": group})),
            ("SetDesiredCapacity", json!({"AutoScalingGroupName": group, "DesiredCapacity": i32::MAX})),
            ("LaunchInstances", no_zone),
        ]);
    }
    for (operation, request) in requests {
        outcomes.push((
            format!("autoscaling:{operation}"),
            unless_rejected(aws.call("autoscaling", operation, request).await),
        ));
    }
    if let Some(timer) = terms.timer() {
        let actions = "scheduler:CreateSchedule, UpdateSchedule or DeleteSchedule, or iam:PassRole on the timer's role";
        outcomes.push((actions.to_owned(), timer::probe(aws, timer, group).await));
    }
    verdict(outcomes)
}

fn verdict(outcomes: Vec<(String, Result<()>)>) -> Result<()> {
    let failures = outcomes.into_iter().filter_map(|(action, outcome)| Some((action, outcome.err()?)));
    let (denied, others): (Vec<_>, Vec<_>) = failures.partition(|(_, error)| error.kind == ErrorKind::Denied);
    if denied.is_empty() {
        return others.into_iter().next().map_or(Ok(()), |(_, error)| Err(error));
    }
    let actions = Vec::from_iter(denied.into_iter().map(|(action, _)| action)).join("; ");
    let help = "deploy/plimsoll.yaml has a policy for each mode";
    Err(Error::new(ErrorKind::Denied, format!("these credentials are denied {actions}")).help(help))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn probed(action: &str, kind: ErrorKind) -> (String, Result<()>) {
        (action.to_owned(), unless_rejected::<()>(Err(Error::new(kind, "no"))))
    }

    #[test]
    fn every_denied_action_is_named_and_a_rejected_probe_passes() {
        let outcomes = vec![
            probed("a:One", ErrorKind::Denied),
            probed("a:Two", ErrorKind::Rejected),
            probed("b:Three", ErrorKind::Denied),
        ];
        assert_eq!(verdict(outcomes).unwrap_err().message, "these credentials are denied a:One; b:Three");
        assert!(verdict(vec![probed("a:Two", ErrorKind::Rejected)]).is_ok());
    }

    #[test]
    fn a_probe_with_no_answer_does_not_pass() {
        assert_eq!(verdict(vec![probed("a:One", ErrorKind::NoAnswer)]).unwrap_err().kind, ErrorKind::NoAnswer);
    }
}
