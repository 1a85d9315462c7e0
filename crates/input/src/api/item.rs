//! Finds the resources in a request or a reply, and tells their kinds by their fields.

use std::collections::BTreeSet;

use plimsoll_model::scaling::Scalable;
use plimsoll_model::{Diagnostic, Dialect};

use super::edit::text;
use super::{dialect_of, is_provider};
use crate::document::{Node, Value, same_word};
use crate::stack::Kind;

#[derive(Clone)]
pub struct Item {
    pub kind: Kind,
    pub node: Node,
    /// It describes what exists, so it may have fields and values that no request takes.
    pub is_reply: bool,
    pub dialect: Dialect,
}

/// The keys under which replies hold their resources.
const ENVELOPES: &str = "AutoScalingGroups CapacityProvider CapacityProviders Cluster Clusters LaunchConfigurations \
    LaunchTemplate LaunchTemplates LaunchTemplateVersion LaunchTemplateVersions LifecycleHooks MetricAlarms \
    ScalableTargets ScalingPolicies ScheduledActions ScheduledUpdateGroupActions Service Services Setting Settings \
    Subnet Subnets TaskDefinition WarmPoolConfiguration";
const BESIDE_ENVELOPES: &str = "CompositeAlarms Failures Instances LogAlarms NextToken ResponseMetadata Tags Warning";

/// The fields that mark each kind. The first row that fits counts.
const MARKS: &[(Kind, &[&str])] = &[
    (Kind::Provider, &["capacity_provider_arn"]),
    (Kind::TaskDefinition, &["container_definitions"]),
    (Kind::Service, &["service_name", "task_definition"]),
    (Kind::Service, &["service_name", "service_arn"]),
    (Kind::Service, &["service_name", "desired_count"]),
    (Kind::Association, &["cluster", "capacity_providers"]),
    (Kind::Cluster, &["cluster_name", "cluster_arn"]),
    (Kind::Alarm, &["alarm_name", "comparison_operator"]),
    (Kind::LifecycleHook, &["auto_scaling_group_name", "lifecycle_hook_name"]),
    (Kind::GroupPolicy, &["auto_scaling_group_name", "policy_name"]),
    (Kind::ScheduledAction, &["scheduled_action_name"]),
    (Kind::ServicePolicy, &["resource_id", "policy_name"]),
    (Kind::ScalableTarget, &["resource_id", "scalable_dimension"]),
    (Kind::Group, &["auto_scaling_group_name", "max_size"]),
    (Kind::Group, &["auto_scaling_group_name", "launch_template"]),
    (Kind::Group, &["auto_scaling_group_name", "launch_configuration_name"]),
    (Kind::Group, &["auto_scaling_group_name", "mixed_instances_policy"]),
    (Kind::WarmPool, &["pool_state"]),
    (Kind::LaunchConfiguration, &["launch_configuration_name"]),
    (Kind::LaunchTemplate, &["launch_template_data"]),
    (Kind::LaunchTemplate, &["launch_template_id", "default_version_number"]),
    (Kind::Subnet, &["subnet_id", "availability_zone"]),
    (Kind::Subnet, &["vpc_id", "cidr_block", "availability_zone"]),
    (Kind::Trunking, &["name", "value", "principal_arn"]),
];

/// Requests that need only the first of their fields, which other files have too. So these may have no others.
const SPARSE: [(Kind, &str); 2] = [
    (
        Kind::Cluster,
        "clusterName capacityProviders configuration defaultCapacityProviderStrategy serviceConnectDefaults settings tags",
    ),
    (Kind::WarmPool, "AutoScalingGroupName InstanceReusePolicy MaxGroupPreparedCapacity MinSize"),
];

/// Of a resource's own fields, those that only a reply has.
const OF_REPLIES: &str = "AlarmArn AutoScalingGroupARN capacityProviderArn clusterArn CreatedTime CreateTime \
    ScheduledActionARN serviceArn taskDefinitionArn";

pub fn is_among(words: &str, key: &str) -> bool {
    words.split_whitespace().any(|word| same_word(word, key))
}

/// The resources in a document, or `None` if it is neither a request nor a reply.
///
/// A list is what `--query` and `--output yaml-stream` print: of resources, or of replies.
pub fn items(document: &Node, notes: &mut Vec<Diagnostic>) -> Option<Vec<Item>> {
    if let [_, ..] = document.items() {
        let parts = document.items().iter().map(|part| items(part, notes));
        return parts.collect::<Option<Vec<_>>>().map(|parts| parts.concat());
    }
    if let Some(kind) = kind_of(document) {
        return Some(vec![Item { is_reply: is_described(document), ..Item::request(kind, document.clone()) }]);
    }
    let (envelopes, others): (Vec<_>, _) = document.entries().iter().partition(|entry| is_among(ENVELOPES, &entry.key));
    if envelopes.is_empty() || !others.iter().all(|entry| is_among(BESIDE_ENVELOPES, &entry.key)) {
        return None;
    }
    let nodes = envelopes.iter().flat_map(|envelope| match &envelope.node.value {
        Value::List(nodes) => nodes,
        _ => std::slice::from_ref(&envelope.node),
    });
    let mut items = Vec::new();
    for node in nodes {
        match kind_of(node) {
            Some(kind) => items.push(Item { kind, node: node.clone(), is_reply: true, dialect: Dialect::Api }),
            None if is_described(node) => notes.push(
                Diagnostic::unusable("this description of a resource lacks its name or another of its main fields")
                    .help("save the command's whole output")
                    .at(&node.position),
            ),
            None => return None,
        }
    }
    notes.extend(gaps(document));
    Some(items)
}

fn is_described(node: &Node) -> bool {
    node.entries().iter().any(|entry| is_among(OF_REPLIES, &entry.key))
}

fn kind_of(node: &Node) -> Option<Kind> {
    // Other tools' files have some of these fields too, in other cases.
    if dialect_of(node) != Dialect::Api {
        return None;
    }
    let has = |field: &str| node.entry(field).is_some();
    let marked = MARKS.iter().find(|(_, fields)| fields.iter().all(|field| has(field))).map(|(kind, _)| kind);
    let fits = |fields: &str| {
        fields.split(' ').next().is_some_and(has) && node.entries().iter().all(|entry| is_among(fields, &entry.key))
    };
    let sparse = || SPARSE.iter().find(|(_, fields)| fits(fields)).map(|(kind, _)| kind);
    let has_strategy = has("cluster_name") && has("default_capacity_provider_strategy");
    (is_provider(node).then_some(Kind::Provider))
        .or_else(|| marked.or_else(sparse).copied())
        .or(has_strategy.then_some(Kind::Cluster))
        .or((text(node, "name") == Some("awsvpcTrunking")).then_some(Kind::Trunking))
}

/// What a reply says that it lacks.
fn gaps(reply: &Node) -> impl Iterator<Item = Diagnostic> {
    let token = reply.entry("next_token").filter(|token| token.node.as_str() != Some("")).map(|token| {
        let warning = Diagnostic::warning("this reply is one page of several");
        warning.help("give the other pages too, or run the command without `--max-items`").at(&token.position)
    });
    let failures = reply.field("failures").into_iter().flat_map(Node::items).map(|failure| {
        let [arn, reason] = ["arn", "reason"].map(|field| text(failure, field).unwrap_or_default());
        let warning = Diagnostic::warning(format!("AWS could not describe `{arn}`: {reason}"));
        warning.help("check its name, cluster and region").at(&failure.position)
    });
    token.into_iter().chain(failures)
}

/// Keeps the first description of a resource that several replies have.
pub fn distinct(mut items: Vec<Item>) -> Vec<Item> {
    let mut seen = BTreeSet::new();
    items.retain(|item| {
        let place = ["cluster_arn", "version_number"].map(|field| text(&item.node, field).map(str::to_owned));
        !item.is_reply || seen.insert((item.kind, item.id(), place))
    });
    items
}

/// What an alarm's action, a policy's ARN, comes down to.
pub fn policy_id(owner: &Scalable, name: &str) -> String {
    match owner {
        Scalable::Group(group) => format!("{group}/{name}"),
        Scalable::Service { cluster, name: service } => format!("{cluster}/{service}/{name}"),
    }
}

impl Item {
    pub fn request(kind: Kind, node: Node) -> Self {
        Self { kind, dialect: dialect_of(&node), node, is_reply: false }
    }

    pub fn name(&self) -> Option<&Node> {
        let field = match self.kind {
            Kind::Provider | Kind::Trunking => "name",
            Kind::Subnet => "subnet_id",
            Kind::TargetGroup => "target_group_arn",
            Kind::LaunchTemplate => "launch_template_name",
            Kind::LaunchConfiguration => "launch_configuration_name",
            Kind::Group | Kind::WarmPool => "auto_scaling_group_name",
            Kind::LifecycleHook => "lifecycle_hook_name",
            Kind::GroupPolicy | Kind::ServicePolicy => "policy_name",
            Kind::ScheduledAction => "scheduled_action_name",
            Kind::Cluster => "cluster_name",
            Kind::Association => "cluster",
            Kind::TaskDefinition => "family",
            Kind::Service => "service_name",
            Kind::ScalableTarget => "resource_id",
            Kind::Alarm => "alarm_name",
        };
        self.node.field(field)
    }

    /// Its name, with that of its owner or its revision where it has one. Without a name, it is called after its kind.
    pub fn id(&self) -> String {
        let Some(name) = self.name().and_then(Node::as_str) else { return format!("{:?}", self.kind) };
        let group = text(&self.node, "auto_scaling_group_name").map(|group| Scalable::Group(group.into()));
        let owner = group.or_else(|| Scalable::from_resource_id(text(&self.node, "resource_id")?));
        match (self.kind, owner, text(&self.node, "revision")) {
            (Kind::GroupPolicy | Kind::ServicePolicy | Kind::LifecycleHook | Kind::ScheduledAction, Some(owner), _) => {
                policy_id(&owner, name)
            }
            (Kind::TaskDefinition, _, Some(revision)) => format!("{name}:{revision}"),
            _ => name.to_owned(),
        }
    }
}
