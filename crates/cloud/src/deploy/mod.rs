//! Creates a stack's resources through the ordinary commands.

mod refusal;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use plimsoll_catalog::Catalog;
use plimsoll_model::ecs::{CapacityProvider, Cluster, LaunchType, Service, Strategy, TaskDefinition};
use plimsoll_model::group::{Group, LaunchTemplate};
use plimsoll_model::scaling::{
    Alarm, GroupPolicy, PolicyRef, Scalable, ScalableTarget, ScheduledAction, ServicePolicy,
};
use plimsoll_model::stack::Stack;
use plimsoll_model::{Declared, Diagnostic, Errors, Time, Violation};

pub use self::refusal::Refusal;
use crate::ecs::admission;
use crate::{ApiError, Cloud};

/// What one resource may need of another.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Key {
    Template(String),
    Scalable(Scalable),
    Provider(String),
    Cluster(String),
    Family(String),
}

struct Deployment<'a, 'c> {
    cloud: &'c mut Cloud,
    stack: &'a Stack,
    /// What was refused or left out. Whatever needs it is judged by its settings, so that one fault gives one error.
    missing: BTreeSet<Key>,
    refusals: Vec<Refusal<'a>>,
    notes: Vec<Diagnostic>,
}

impl Cloud {
    /// Returns notes on what was left out, or else everything that AWS would refuse. After an error the cloud holds
    /// only a part of the stack.
    pub fn deploy(&mut self, stack: &Stack) -> Result<Vec<Diagnostic>, Errors> {
        let Deployment { refusals, notes, .. } = Deployment::run(self, stack);
        let mut errors: Vec<_> = refusals.iter().map(Refusal::diagnostic).collect();
        errors.sort_by(|a, b| a.position.cmp(&b.position));
        errors.dedup();
        if errors.is_empty() { Ok(notes) } else { Err(Errors(errors)) }
    }

    /// Deploys what it can, and returns the reasons for which [`Self::deploy`] would fail.
    pub fn refusals<'a>(&mut self, stack: &'a Stack) -> Vec<Refusal<'a>> {
        Deployment::run(self, stack).refusals
    }
}

impl<'a, 'c> Deployment<'a, 'c> {
    fn run(cloud: &'c mut Cloud, stack: &'a Stack) -> Self {
        if stack.eni_trunking {
            cloud.put_trunking_setting(true);
        }
        let (missing, refusals, notes) = Default::default();
        let mut deployment = Self { cloud, stack, missing, refusals, notes };
        deployment.groups();
        deployment.clusters();
        deployment.services();
        deployment.policies();
        deployment
    }

    /// Creates a resource, or else returns all that is wrong with it. A command may stop at its first objection, so
    /// `validate` is asked as well.
    fn attempt<T: Clone, Id>(
        &mut self,
        resource: &T,
        key: Option<Key>,
        needs: impl IntoIterator<Item = Key>,
        validate: impl FnOnce(&T) -> Vec<Violation>,
        command: fn(&mut Cloud, T) -> Result<Id, ApiError>,
    ) -> Vec<Violation> {
        let mut violations = Vec::new();
        if !needs.into_iter().any(|need| self.missing.contains(&need)) {
            let Err(error) = command(self.cloud, resource.clone()) else { return violations };
            violations = error.violations;
        }
        self.missing.extend(key);
        violations.extend(validate(resource));
        refusal::distinct(violations)
    }

    fn create<T: Clone, Id>(
        &mut self,
        resource: &'a Declared<T>,
        key: Option<Key>,
        needs: impl IntoIterator<Item = Key>,
        validate: fn(&T) -> Vec<Violation>,
        command: fn(&mut Cloud, T) -> Result<Id, ApiError>,
    ) {
        let violations = self.attempt(&resource.value, key, needs, validate, command);
        self.refusals.extend(violations.into_iter().map(|violation| Refusal::new(&resource.origin, violation)));
    }

    fn groups(&mut self) {
        let (stack, catalog) = (self.stack, Arc::clone(self.cloud.catalog()));
        for template in &stack.launch_templates {
            let key = Key::Template(template.launch_template_name.to_string());
            self.create(template, Some(key), [], LaunchTemplate::validate, Cloud::create_launch_template);
        }
        for group in &stack.groups {
            let key = Key::Scalable(Scalable::Group(group.auto_scaling_group_name.clone()));
            let of_overrides =
                group.overrides().iter().filter_map(|entry| entry.launch_template_specification.as_ref());
            let templates = of_overrides.map(|template| &template.launch_template_name).chain(group.template_name());
            let needs = templates.map(|name| Key::Template(name.to_string()));
            let validate = |group: &Group| {
                let template = group.template_name().and_then(|name| stack.launch_template(name.as_str()));
                [group.validate(), template.map(|template| group.validate_with(template)).unwrap_or_default()].concat()
            };
            let found = self.attempt(&group.value, Some(key), needs, validate, Cloud::create_auto_scaling_group);
            self.refusals.extend(found.into_iter().map(|found| Refusal::of_group(stack, &catalog, group, found)));
        }
    }

    fn clusters(&mut self) {
        // A Managed Instances provider needs its cluster, whose own settings may need the provider.
        let stack = self.stack;
        let owners: BTreeSet<_> = stack.providers.iter().filter_map(|provider| provider.cluster.as_ref()).collect();
        for cluster in stack.clusters.iter().filter(|cluster| owners.contains(&cluster.cluster_name)) {
            let key = Key::Cluster(cluster.cluster_name.to_string());
            self.create(cluster, Some(key), [], Cluster::validate, |cloud, cluster| {
                let (capacity_providers, default_capacity_provider_strategy) = Default::default();
                cloud.create_cluster(Cluster { capacity_providers, default_capacity_provider_strategy, ..cluster })
            });
        }
        self.providers();
        for cluster in &stack.clusters {
            let key = Key::Cluster(cluster.cluster_name.to_string());
            let attached = cluster.capacity_providers.iter().map(|name| Key::Provider(name.to_string()));
            let needs = attached.chain(providers_of(&cluster.default_capacity_provider_strategy));
            let validate = |cluster: &Cluster| admission::of_cluster(cluster, specs(stack));
            let found = if owners.contains(&cluster.cluster_name) {
                self.attempt(&cluster.value, Some(key.clone()), needs.chain([key]), validate, |cloud, cluster| {
                    let (providers, strategy) =
                        (cluster.capacity_providers, cluster.default_capacity_provider_strategy);
                    cloud.put_cluster_capacity_providers(&cluster.cluster_name, providers, strategy)
                })
            } else {
                self.attempt(&cluster.value, Some(key), needs, validate, Cloud::create_cluster)
            };
            self.refusals.extend(found.into_iter().map(|found| Refusal::of_cluster(cluster, found)));
        }
    }

    fn providers(&mut self) {
        let (stack, catalog) = (self.stack, Arc::clone(self.cloud.catalog()));
        let mut owners = BTreeMap::new();
        for provider in &stack.providers {
            let key = Key::Provider(provider.name.to_string());
            let group = provider.auto_scaling_group_provider.as_ref().map(|settings| settings.group());
            let shared = group.as_ref().and_then(|group| {
                let owner = *owners.entry(group.clone()).or_insert(&provider.name);
                (*owner != provider.name).then(|| admission::shared_group(group, owner))
            });
            let cluster = provider.cluster.iter().map(|name| Key::Cluster(name.to_string()));
            let needs = cluster.chain(group.map(|group| Key::Scalable(Scalable::Group(group))));
            let validate = |provider: &CapacityProvider| {
                provider.validate().into_iter().chain(unmatched(provider, &catalog)).collect()
            };
            let mut found = self.attempt(&provider.value, Some(key), needs, validate, Cloud::add_provider);
            // The group's first provider may itself have been refused.
            found.retain(|violation| shared.as_ref().is_none_or(|shared| violation.rule != shared.rule));
            let found = found.into_iter().chain(shared);
            self.refusals.extend(found.map(|found| Refusal::of_provider(stack, provider, found)));
        }
    }

    fn services(&mut self) {
        let stack = self.stack;
        for definition in &stack.task_definitions {
            let key = Key::Family(definition.family.to_string());
            self.create(definition, Some(key), [], TaskDefinition::validate, Cloud::register_task_definition);
        }
        for service in &stack.services {
            let key = Key::Scalable(Scalable::Service {
                cluster: service.cluster.clone(),
                name: service.service_name.clone(),
            });
            if service.launch_type == Some(LaunchType::External) && service.validate().is_empty() {
                let note = Diagnostic::note(format!(
                    "`{}` runs on external instances, and is left out with its cost",
                    service.id
                ));
                self.notes.push(note.at(service.origin.position.as_ref()));
                self.missing.insert(key);
                continue;
            }
            let family = service.task_definition.split(':').next().unwrap_or_default();
            let needs = [Key::Cluster(service.cluster.to_string()), Key::Family(family.to_owned())];
            let needs = needs.into_iter().chain(providers_of(&service.capacity_provider_strategy));
            let validate = |service: &Service| match stack.cluster(service.cluster.as_str()) {
                Some(cluster) => admission::of_service(service, cluster, specs(stack)),
                None => service.validate(),
            };
            let found = self.attempt(&service.value, Some(key), needs, validate, Cloud::create_service);
            self.refusals.extend(found.into_iter().map(|found| Refusal::of_service(stack, service, found)));
        }
    }

    fn policies(&mut self) {
        for policy in &self.stack.group_policies {
            let group = Key::Scalable(policy.reference().target);
            self.create(policy, None, [group], GroupPolicy::validate, Cloud::put_scaling_policy);
        }
        for action in &self.stack.scheduled_actions {
            let group = Key::Scalable(Scalable::Group(action.auto_scaling_group_name.clone()));
            self.create(action, None, [group], ScheduledAction::validate, Cloud::put_scheduled_update_group_action);
        }
        for target in &self.stack.scalable_targets {
            let service = Scalable::from_resource_id(&target.resource_id).map(Key::Scalable);
            self.create(target, service.clone(), service, ScalableTarget::validate, Cloud::register_scalable_target);
        }
        for policy in &self.stack.service_policies {
            let service = Scalable::from_resource_id(&policy.resource_id).map(Key::Scalable);
            self.create(policy, None, service, ServicePolicy::validate, Cloud::put_service_scaling_policy);
        }
        for alarm in &self.stack.alarms {
            // An alarm is still of use while one of its policies is there.
            let targets =
                alarm.actions().filter_map(|arn| PolicyRef::from_arn(arn)).map(|policy| Key::Scalable(policy.target));
            let need = targets.min_by_key(|target| self.missing.contains(target));
            self.create(alarm, None, need, Alarm::validate, Cloud::put_metric_alarm);
        }
    }
}

fn specs(stack: &Stack) -> impl admission::Providers<'_> {
    stack.providers.iter().map(|provider| &provider.value)
}

fn unmatched(provider: &CapacityProvider, catalog: &Catalog) -> Option<Violation> {
    let template = &provider.managed_instances_provider.as_ref()?.instance_launch_template;
    Some(catalog.select_managed(template, Time::ZERO).none_left()?.within(CapacityProvider::REQUIREMENTS))
}

fn providers_of(strategy: &Strategy) -> impl Iterator<Item = Key> {
    strategy.iter().map(|item| Key::Provider(item.capacity_provider.to_string()))
}
