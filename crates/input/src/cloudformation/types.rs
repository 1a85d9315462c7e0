//! The resource types that bear on capacity.

use plimsoll_model::{Diagnostic, nearest};

use crate::document::{Entry, Node};
use crate::stack::Kind;

pub struct Known {
    pub name: &'static str,
    pub kind: Kind,
    /// The property that names a resource. Without it, the logical id does.
    pub name_property: Option<&'static str>,
}

const fn known(name: &'static str, kind: Kind, name_property: Option<&'static str>) -> Known {
    Known { name, kind, name_property }
}

const KNOWN: &[Known] = &[
    known("AWS::ApplicationAutoScaling::ScalableTarget", Kind::ScalableTarget, None),
    known("AWS::ApplicationAutoScaling::ScalingPolicy", Kind::ServicePolicy, Some("PolicyName")),
    known("AWS::AutoScaling::AutoScalingGroup", Kind::Group, Some("AutoScalingGroupName")),
    known("AWS::AutoScaling::LaunchConfiguration", Kind::LaunchConfiguration, Some("LaunchConfigurationName")),
    known("AWS::AutoScaling::LifecycleHook", Kind::LifecycleHook, Some("LifecycleHookName")),
    known("AWS::AutoScaling::ScalingPolicy", Kind::GroupPolicy, None),
    known("AWS::AutoScaling::ScheduledAction", Kind::ScheduledAction, None),
    known("AWS::AutoScaling::WarmPool", Kind::WarmPool, None),
    known("AWS::CloudWatch::Alarm", Kind::Alarm, Some("AlarmName")),
    known("AWS::EC2::LaunchTemplate", Kind::LaunchTemplate, Some("LaunchTemplateName")),
    known("AWS::EC2::Subnet", Kind::Subnet, None),
    known("AWS::ECS::CapacityProvider", Kind::Provider, Some("Name")),
    known("AWS::ECS::Cluster", Kind::Cluster, Some("ClusterName")),
    known("AWS::ECS::ClusterCapacityProviderAssociations", Kind::Association, None),
    known("AWS::ECS::Service", Kind::Service, Some("ServiceName")),
    known("AWS::ECS::TaskDefinition", Kind::TaskDefinition, Some("Family")),
    known("AWS::ElasticLoadBalancingV2::TargetGroup", Kind::TargetGroup, None),
];

/// Types that may hold or use capacity, and what leaving each out means.
const NOT_MODELLED: &[(&str, &str)] = &[
    (
        "AWS::EC2::CapacityReservation",
        "a capacity reservation, which counts only under a scenario's `capacity_reservations`",
    ),
    ("AWS::EC2::EC2Fleet", "an EC2 Fleet, whose instances are left out"),
    ("AWS::EC2::Instance", "an instance outside any group, which is left out"),
    ("AWS::EC2::SpotFleet", "a Spot Fleet, whose instances are left out"),
    ("AWS::ECS::TaskSet", "a task set, whose tasks are left out"),
];

pub fn name(resource: &Node) -> Option<&str> {
    resource.get("Type")?.as_str()
}

pub fn of(resource: &Node) -> Option<&'static Known> {
    let name = name(resource)?;
    KNOWN.iter().find(|known| known.name == name)
}

/// What there is to say about a resource that is not read.
pub fn remark(Entry { key: id, position, node }: &Entry) -> Option<Diagnostic> {
    let remark = match name(node) {
        None if &**id == "Fn::Transform" => Diagnostic::warning("resources that a macro adds are left out")
            .help("give the processed template, from `aws cloudformation get-template --template-stage Processed`"),
        None => Diagnostic::refused(format!("`{id}` has no `Type`")).help("add one, or check the indentation"),
        Some(_) if runs_tasks(node) => Diagnostic::warning(format!("`{id}` starts ECS tasks, which are left out"))
            .help("add them to a scenario's `workload`"),
        Some(name) => match NOT_MODELLED.iter().find(|(other, _)| *other == name) {
            Some((_, what)) => Diagnostic::warning(format!("`{id}` is {what}")),
            None => {
                let meant = nearest(name, KNOWN.iter().map(|known| known.name))?;
                (strsim::osa_distance(&name.to_lowercase(), &meant.to_lowercase()) <= 2).then_some(())?;
                Diagnostic::refused(format!("there is no resource type `{name}`"))
                    .help(format!("did you mean `{meant}`?"))
            }
        },
    };
    Some(remark.at(position))
}

/// Whether this is an EventBridge rule or schedule with an ECS target.
fn runs_tasks(resource: &Node) -> bool {
    let targets = resource.field("properties.targets").map_or(&[][..], Node::items);
    targets.iter().chain(resource.field("properties.target")).any(|target| target.get("EcsParameters").is_some())
}
