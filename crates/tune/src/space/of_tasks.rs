//! The knobs of services and standalone tasks: where they are placed, and on which provider.
//!
//! One service that packs gains little while the others spread, so a knob turns all of them together.

use std::collections::BTreeMap;

use plimsoll_model::ecs::{
    CapacityOption, PlacementStrategy, Preference, Strategy, StrategyItem, StrategyKind, ZONE_ATTRIBUTE,
};
use plimsoll_model::{Diagnostic, ProviderName};
use serde_json::json;

use super::knob::{Choice, Influence, Knob};
use super::{Survey, of_groups};
use crate::setting::{Field, Kind, Resource};

/// The weights of the other providers and of those on Spot.
const WEIGHTS: [(u32, u32); 5] = [(1, 0), (3, 1), (1, 1), (1, 3), (0, 1)];
const BASES: [u32; 3] = [0, 1, 2];

pub fn knobs(survey: &Survey, notes: &mut Vec<Diagnostic>) -> Vec<Knob> {
    let stack = &survey.scenario.stack;
    let (mut services, mut batches, mut strategies) = (Vec::new(), Vec::new(), Vec::new());
    for (index, service) in stack.services.iter().enumerate().filter(|(_, it)| it.origin.position.is_some()) {
        let deployed =
            survey.cloud.service_id(&service.cluster, &service.service_name).and_then(|id| survey.cloud.service(id));
        let Some(deployed) = deployed.filter(|_| !service.is_daemon()) else { continue };
        strategies.push((Kind::Service.at(index), "capacity_provider_strategy", &service.capacity_provider_strategy));
        if !service.is_fargate(&deployed.strategy) && !stack.runs_on_managed(service) {
            // Without a strategy, ECS spreads a service over zones.
            let default = service.placement_strategy.is_empty().then(spread_over_zones);
            services.push((
                Kind::Service.at(index),
                default.into_iter().chain(spreads(&service.placement_strategy)).collect(),
            ));
        }
    }
    for (index, batch) in survey.scenario.batches.iter().enumerate() {
        let default = stack.cluster(batch.cluster.as_str()).map(|it| &it.default_capacity_provider_strategy);
        let strategy = default.filter(|_| batch.strategy.is_empty()).unwrap_or(&batch.strategy);
        let can_pack = !strategy.is_fargate() && !stack.is_managed(&batch.cluster, strategy);
        if batch.origin.position.is_none() {
            notes.extend(can_pack.then(|| undeclared(survey, Kind::Batch.at(index))));
            continue;
        }
        strategies.push((Kind::Batch.at(index), "capacity_provider_strategy", &batch.strategy));
        if can_pack {
            batches.push((Kind::Batch.at(index), spreads(&batch.placement_strategy).collect()));
        }
    }
    for (index, cluster) in stack.clusters.iter().enumerate().filter(|(_, it)| it.origin.position.is_some()) {
        let path = "default_capacity_provider_strategy";
        strategies.push((Kind::Cluster.at(index), path, &cluster.default_capacity_provider_strategy));
    }
    let mut knobs = vec![placement(survey, "services", &services), placement(survey, "standalone tasks", &batches)];
    let mut by_providers = BTreeMap::<Vec<_>, Vec<_>>::new();
    for (resource, path, strategy) in strategies.into_iter().filter(|(_, _, strategy)| mixes_spot(survey, strategy)) {
        let field = Field::new(survey.scenario, resource, path);
        by_providers.entry(strategy.providers().collect()).or_default().push((field, strategy));
    }
    knobs.extend(by_providers.values().map(|users| split(survey, users)));
    knobs
}

fn undeclared(survey: &Survey, batch: Resource) -> Diagnostic {
    let name = Field::new(survey.scenario, batch, "placement_strategy").name;
    Diagnostic::note(format!("{name} is not searched, as no file could take the change; it often matters most"))
        .help(format!("name the trace in a scenario, or add `--vary {name}=unset,binpack:cpu,binpack:memory`"))
}

fn spread_over_zones() -> PlacementStrategy {
    PlacementStrategy::new(StrategyKind::Spread, &format!("attribute:{ZONE_ATTRIBUTE}"))
}

/// The spreading over zones or attributes that comes before any packing. It guards against an outage, which is not ours to
/// give up.
fn spreads(strategies: &[PlacementStrategy]) -> impl Iterator<Item = PlacementStrategy> {
    let guards = |it: &&PlacementStrategy| {
        matches!(it.preference(), Ok(Preference::SpreadZones | Preference::SpreadAttribute(_)))
    };
    strategies.iter().take_while(|it| it.kind == StrategyKind::Spread).filter(guards).cloned()
}

/// Each of `placed` comes with the strategies that stay ahead of the packing.
fn placement(survey: &Survey, whose: &str, placed: &[(Resource, Vec<PlacementStrategy>)]) -> Knob {
    let fields =
        Vec::from_iter(placed.iter().map(|(resource, _)| Field::new(survey.scenario, *resource, "placement_strategy")));
    let packing = |by: &str| {
        let last = PlacementStrategy::new(StrategyKind::Binpack, by);
        let set =
            |(field, (_, first)): (&Field, &(_, Vec<_>))| field.set(json!(Vec::from_iter(first.iter().chain([&last]))));
        Choice::new(survey.scenario, format!("binpack:{by}"), fields.iter().zip(placed).map(set).collect())
    };
    let mut choices = vec![packing("cpu"), packing("memory")];
    if choices.iter().all(|choice| !choice.settings.is_empty()) {
        choices.insert(0, Choice { place: [1.0, 0.0], ..Choice::as_now("as now") });
    }
    Knob::placed(name(&fields, &format!("the placement of {whose}")), choices, Influence::Middling).divisible()
}

fn name(fields: &[Field], of_several: &str) -> String {
    match fields {
        [only] => only.name.clone(),
        _ => of_several.to_owned(),
    }
}

fn is_spot(survey: &Survey, name: &ProviderName) -> bool {
    let provider = survey.cloud.provider_id(name.as_str()).and_then(|id| survey.cloud.provider(id));
    let managed = provider.and_then(|it| it.spec.managed_instances_provider.as_ref());
    name.as_str() == "FARGATE_SPOT"
        || provider.and_then(|it| it.group).is_some_and(|group| of_groups::uses_spot(survey, group))
        || managed.is_some_and(|it| it.instance_launch_template.capacity_option_type == CapacityOption::Spot)
}

fn mixes_spot(survey: &Survey, strategy: &Strategy) -> bool {
    strategy.providers().any(|name| is_spot(survey, name)) && strategy.providers().any(|name| !is_spot(survey, name))
}

/// The base and the weights of strategies that name the same providers.
fn split(survey: &Survey, users: &[(Field, &Strategy)]) -> Knob {
    let mut choices = vec![Choice { place: [0.75, -0.5], ..Choice::as_now("as now") }];
    for (step, weights) in (0..).zip(WEIGHTS) {
        // A base makes no difference while all tasks are off Spot anyway.
        for base in BASES.into_iter().filter(|&base| base == 0 || weights.1 > 0) {
            let settings = users.iter().map(|(field, now)| field.set(json!(reweighed(survey, now, weights, base))));
            let settings = Vec::from_iter(settings);
            let label = settings.first().map(|setting| setting.text()).unwrap_or_default();
            let place = [f64::from(step) * 0.4, f64::from(base) * 0.2];
            choices.push(Choice { place, ..Choice::new(survey.scenario, label, settings) });
        }
    }
    let fields = Vec::from_iter(users.iter().map(|(field, _)| field.clone()));
    Knob::placed(name(&fields, "the providers' base and weights"), choices, Influence::Large).divisible()
}

/// The base goes to the first provider that is not on Spot.
fn reweighed(survey: &Survey, now: &Strategy, (steady, spot): (u32, u32), mut base: u32) -> Strategy {
    let item = |name: &ProviderName| match is_spot(survey, name) {
        true => StrategyItem { capacity_provider: name.clone(), base: 0, weight: spot },
        false => StrategyItem { capacity_provider: name.clone(), base: std::mem::take(&mut base), weight: steady },
    };
    Strategy(now.providers().map(item).collect())
}
