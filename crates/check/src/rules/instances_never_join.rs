use std::collections::BTreeMap;

use plimsoll_model::ecs::Cluster;
use plimsoll_model::group::{Group, LaunchTemplate};
use plimsoll_model::{Declared, Rate};

use crate::context::Backed;
use crate::purchase::{self, Purchase};
use crate::{Context, Finding, Rule, Severity, boot};

pub const RULE: Rule = Rule {
    name: "instances-never-join",
    severity: Severity::Warning,
    summary: "A group's user data names no cluster, or not that of its provider.",
    documentation: "\
An instance joins the cluster that `ECS_CLUSTER` names in /etc/ecs/ecs.config (on Bottlerocket,
`settings.ecs.cluster`), or else the one called `default`. Attaching its group's provider to a
cluster does not change that. The instances run and are billed, and no task starts on them.

Name the cluster in the user data, by reference. The cost is that of the group's minimum size, at the
price of its cheapest type. Nothing is reported for user data that fetches or calls other code. An
image of your own may have the name built in, so for one that is not known to be AWS's it is a note.

Source: [aws-cdk 16260](https://github.com/aws/aws-cdk/issues/16260).",
    find: Some(find),
};

const NAME: &str = "agent.cluster";

fn find(context: &Context) -> Vec<Finding> {
    // Groups that share a launch template share its mistake.
    let mut by_template = BTreeMap::<_, Finding>::new();
    let backed = context.backed_by_group();
    for group in &context.stack.groups {
        let backed = backed.get(&group.auto_scaling_group_name);
        let Some((template, finding)) = inspect(context, group, backed) else { continue };
        let cost = finding.monthly_cost;
        let add =
            |first: &mut Finding| first.monthly_cost = first.monthly_cost.into_iter().chain(cost).reduce(|a, b| a + b);
        by_template.entry(template).and_modify(add).or_insert(finding);
    }
    by_template.into_values().collect()
}

fn inspect<'a>(context: &Context<'a>, group: &Declared<Group>, backed: Option<&Backed>) -> Option<(&'a str, Finding)> {
    let template = boot::template(context, group)?;
    let cluster = intended(context, backed, template)?;
    let name = if has_given_name(cluster) { cluster.cluster_name.as_str() } else { "NAME" };
    let (variable, line) = (format!("ECS_CLUSTER={name}"), format!("cluster = \"{name}\""));
    let mut help = boot::Setting { variable: &variable, toml: ("ecs", &line) }.how_to_write(template);
    if !has_given_name(cluster) {
        help += &format!(", with a reference to the name of `{}` for NAME", cluster.id);
    }
    let harm = format!("they are billed, and run none of the tasks of `{}`", cluster.id);
    let finding = if boot::omits(template, NAME) && cluster.cluster_name.as_str() != Cluster::DEFAULT_NAME {
        let is_stock = boot::has_stock_image(template);
        let unless = if is_stock { "" } else { "unless their image does, " };
        let message = format!(
            "`{}` names no cluster, so {unless}the instances of `{}` join `default`: {harm}",
            template.id, group.id
        );
        let finding = Finding::new(&RULE, template, "user_data", message, help);
        if is_stock { finding } else { finding.as_note() }
    } else {
        let other = other_cluster(context, template, cluster)?;
        let message = format!("the instances of `{}` join the cluster `{other}`: {harm}", group.id);
        Finding::new(&RULE, template, NAME, message, help)
    };
    Some((&template.id, finding.costing(least_rate(context, group))))
}

/// The cluster of the group's provider, or for a group without one that boots an image for ECS, the only cluster.
fn intended<'a>(
    context: &Context<'a>,
    backed: Option<&Backed>,
    template: &Declared<LaunchTemplate>,
) -> Option<&'a Declared<Cluster>> {
    let clusters = &context.stack.clusters;
    match backed {
        Some(backed) => {
            let mut attached = clusters.iter().filter(|cluster| context.attaches(cluster, backed.provider));
            attached.next().filter(|_| attached.next().is_none())
        }
        None => clusters.first().filter(|_| clusters.len() == 1 && boot::has_stock_image(template)),
    }
}

/// The cluster that the user data names, if that cannot be `cluster` by another name.
fn other_cluster<'a>(
    context: &Context,
    template: &'a Declared<LaunchTemplate>,
    cluster: &Declared<Cluster>,
) -> Option<&'a str> {
    template.origin.fields.get(NAME)?;
    let joined = template.value.agent.cluster.as_ref().filter(|joined| **joined != cluster.cluster_name)?.as_str();
    let is_declared = |cluster: &Declared<Cluster>| cluster.origin.position.is_some();
    let both_are_declared = is_declared(cluster) && context.stack.cluster(joined).is_some_and(is_declared);
    let both_are_known = ["user_data", NAME].iter().all(|path| template.origin.is_certain(path))
        && !cluster.origin.is_guessed("cluster_name");
    (both_are_declared || both_are_known).then_some(joined)
}

/// Whether the stack spells out the cluster's name.
fn has_given_name(cluster: &Declared<Cluster>) -> bool {
    !cluster.origin.is_guessed("cluster_name")
        && cluster.origin.locate("cluster_name") != cluster.origin.position.as_ref()
}

fn least_rate(context: &Context, group: &Declared<Group>) -> Option<Rate> {
    let is_priced = purchase::of(context, group)? == Purchase::OnDemand && !group.is_weighted();
    let cheapest = context.types(group)?.iter().filter_map(|kind| kind.on_demand_rate()).min()?;
    (is_priced && group.min_size > 0 && group.origin.is_certain("min_size"))
        .then(|| cheapest.scaled(group.min_size.into(), 1))
}
