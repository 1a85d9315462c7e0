//! Puts a violation where the user can mend it, and tells whether it rests on a guess.

use std::collections::BTreeSet;

use plimsoll_catalog::Catalog;
use plimsoll_model::ecs::{CapacityProvider, Cluster, Service, Strategy};
use plimsoll_model::group::Group;
use plimsoll_model::stack::Stack;
use plimsoll_model::{Declared, Diagnostic, Level, Origin, Time, Violation};

const NO_MATCH: &str = "no-matching-instance-type";
const REQUIREMENTS: &str = "instance_requirements";
const DEFAULT_STRATEGY: &str = "default_capacity_provider_strategy";

/// Fields that are judged against the fields beside them.
const JUDGED_AGAINST: &[(&str, &[&str])] = &[
    ("desired_capacity", &["min_size", "max_size"]),
    ("host_port", &["container_port"]),
    ("managed_termination_protection", &["managed_scaling.status"]),
    ("max", &["min"]),
    ("max_capacity", &["min_capacity"]),
    ("max_size", &["min_size", "desired_capacity"]),
    ("maximum_scaling_step_size", &["minimum_scaling_step_size"]),
    ("cpu", &["memory"]),
    ("memory", &["cpu", "memory_reservation"]),
    ("memory_reservation", &["memory"]),
    ("min", &["max"]),
    ("min_capacity", &["max_capacity"]),
    ("min_size", &["max_size", "desired_capacity"]),
    ("minimum_scaling_step_size", &["maximum_scaling_step_size"]),
    ("scheduling_strategy", &["launch_type"]),
    ("spot_instance_pools", &["spot_allocation_strategy"]),
];

/// One reason for which a stack cannot be deployed.
#[derive(Clone, Debug, PartialEq)]
pub struct Refusal<'a> {
    /// Of the resource that has the violation's path.
    pub origin: &'a Origin,
    pub violation: Violation,
    /// The fault may be that of a value which the files leave open, and so not the stack's.
    pub rests_on_guess: bool,
}

impl<'a> Refusal<'a> {
    pub fn diagnostic(&self) -> Diagnostic {
        let refused = self.violation.clone().located(self.origin);
        if !self.rests_on_guess {
            return refused;
        }
        let message = format!("with what was assumed for the values that the stack leaves open, {}", refused.message);
        let help = "give those values with `--parameter NAME=VALUE`, or give the files that have them";
        Diagnostic::new(Level::Unusable, message).help(help).at(refused.position.as_ref())
    }

    pub(super) fn new(origin: &'a Origin, violation: Violation) -> Self {
        let path = violation.path.as_str();
        let field = path.rsplit('.').next().unwrap_or(path);
        let parent = &path[..path.len() - field.len()];
        let others = JUDGED_AGAINST.iter().filter(|(judged, _)| *judged == field).flat_map(|(_, others)| *others);
        let mut others = others.map(|other| format!("{parent}{other}"));
        let rests_on_guess = match violation.rule {
            // These are about a block being there, or two references being the same, whatever their values.
            "spot-template-in-mixed-group" | "warm-pool-with-spot" => origin.guessed.contains(path),
            "reserved-provider-name" | "group-shared-by-providers" => false,
            NO_MATCH => origin.is_guessed(requirements_in(path).unwrap_or(path)),
            _ => origin.is_guessed(path) || others.any(|other| origin.is_guessed(&other)),
        };
        Self { origin, violation, rests_on_guess: rests_on_guess || origin.guessed.contains("") }
    }

    fn doubted_if(self, is_guess: bool) -> Self {
        Self { rests_on_guess: self.rests_on_guess || is_guess, ..self }
    }

    pub(super) fn of_group(stack: &'a Stack, catalog: &Catalog, group: &'a Declared<Group>, found: Violation) -> Self {
        let Some(template) = group.template_name().and_then(|name| stack.launch_template(name.as_str())) else {
            return Self::new(&group.origin, found);
        };
        let is_market_guessed = template.origin.is_guessed("instance_market_options.market_type");
        match found.rule {
            "spot-template-in-mixed-group" => Self::new(&group.origin, found).doubted_if(is_market_guessed),
            "warm-pool-with-spot" => {
                let share = "mixed_instances_policy.instances_distribution.on_demand_percentage_above_base_capacity";
                Self::new(&group.origin, found).doubted_if(is_market_guessed || group.origin.is_guessed(share))
            }
            NO_MATCH => {
                let matches_elsewhere = group.origin.is_guessed("availability_zones") && {
                    let anywhere = Group { availability_zones: catalog.zones().into(), ..group.value.clone() };
                    let types =
                        catalog.select_for(&anywhere, |name| Some(&stack.launch_template(name)?.value), Time::ZERO);
                    types.is_some_and(|selection| !selection.types().is_empty())
                };
                let refusal = match found.path.find(REQUIREMENTS).filter(|_| group.overrides().is_empty()) {
                    Some(start) => Self::new(&template.origin, Violation { path: found.path[start..].into(), ..found }),
                    None => Self::new(&group.origin, found),
                };
                refusal.doubted_if(matches_elsewhere)
            }
            _ => Self::new(&group.origin, found),
        }
    }

    pub(super) fn of_provider(stack: &Stack, provider: &'a Declared<CapacityProvider>, found: Violation) -> Self {
        let group = provider.auto_scaling_group_provider.as_ref().and_then(|own| stack.group(own.group().as_str()));
        let is_open = provider.origin.is_guessed(&found.path) && group.is_none_or(|it| it.origin.position.is_none());
        let is_guess = is_open && found.rule == "group-shared-by-providers";
        Self::new(&provider.origin, found).doubted_if(is_guess)
    }

    pub(super) fn of_cluster(cluster: &'a Declared<Cluster>, found: Violation) -> Self {
        let is_guess = may_be_attached(cluster, &found);
        Self::new(&cluster.origin, found).doubted_if(is_guess)
    }

    pub(super) fn of_service(stack: &'a Stack, service: &'a Declared<Service>, found: Violation) -> Self {
        let Some(cluster) = stack.cluster(service.cluster.as_str()) else { return Self::new(&service.origin, found) };
        let is_open = |path| service.origin.is_guessed(path);
        let inherits = service.capacity_provider_strategy.is_empty();
        let may_not_inherit = is_open("launch_type") || is_open("capacity_provider_strategy");
        match found.rule {
            // Every service that inherits a default without weights has the same fault, which is the cluster's.
            Strategy::INVALID if inherits => {
                Self::new(&cluster.origin, Violation { path: DEFAULT_STRATEGY.into(), ..found })
                    .doubted_if(may_not_inherit)
            }
            "daemon-with-strategy" if inherits => Self::new(&service.origin, found)
                .doubted_if(may_not_inherit || cluster.origin.guessed.contains(DEFAULT_STRATEGY)),
            "daemon-with-strategy" | "launch-type-with-strategy" => Self::new(&service.origin, found)
                .doubted_if(service.origin.guessed.contains("capacity_provider_strategy")),
            _ => {
                let is_guess = may_be_attached(cluster, &found);
                Self::new(&service.origin, found).doubted_if(is_guess)
            }
        }
    }
}

/// Whether `found` says that a provider is not the cluster's, though the files do not tell all that are.
fn may_be_attached(cluster: &Declared<Cluster>, found: &Violation) -> bool {
    found.rule == Strategy::INVALID
        && found.path.ends_with(".capacity_provider")
        && cluster.origin.is_guessed("capacity_providers")
}

/// The start of `path`, up to the instance requirements that it is in.
fn requirements_in(path: &str) -> Option<&str> {
    Some(&path[..path.find(REQUIREMENTS)? + REQUIREMENTS.len()])
}

/// Each once, and without a lack of matching types where the requirements are at fault in another way.
pub(super) fn distinct(violations: Vec<Violation>) -> Vec<Violation> {
    let is_follow_on = |one: &Violation| {
        let is_cause =
            |other: &Violation| other.rule != NO_MATCH && requirements_in(&other.path) == requirements_in(&one.path);
        one.rule == NO_MATCH && violations.iter().any(is_cause)
    };
    let mut seen = BTreeSet::new();
    violations.iter().filter(|one| seen.insert((&one.path, &one.message)) && !is_follow_on(one)).cloned().collect()
}
