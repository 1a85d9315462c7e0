//! Creates a stack's resources through the ordinary commands.

use std::collections::BTreeSet;

use plimsoll_model::ecs::{CapacityProvider, Cluster, LaunchType, Service, Strategy, TaskDefinition};
use plimsoll_model::group::{Group, LaunchTemplate};
use plimsoll_model::scaling::{
    Alarm, GroupPolicy, PolicyRef, Scalable, ScalableTarget, ScheduledAction, ServicePolicy,
};
use plimsoll_model::stack::Stack;
use plimsoll_model::{Declared, Diagnostic, Errors, Violation};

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

struct Deployment<'a> {
    cloud: &'a mut Cloud,
    stack: &'a Stack,
    /// What was refused or left out. Whatever needs it is only validated, so that one fault gives one error.
    missing: BTreeSet<Key>,
    notes: Vec<Diagnostic>,
}

impl Cloud {
    /// Returns notes on what was left out, or else everything that AWS would refuse. After an error the cloud holds
    /// only a part of the stack.
    pub fn deploy(&mut self, stack: &Stack) -> Result<Vec<Diagnostic>, Errors> {
        if stack.eni_trunking {
            self.put_trunking_setting(true);
        }
        let mut deployment = Deployment { cloud: self, stack, missing: BTreeSet::new(), notes: Vec::new() };
        deployment.groups();
        deployment.clusters();
        deployment.services();
        deployment.policies();
        let (mut errors, notes): (Vec<_>, _) = deployment.notes.into_iter().partition(Diagnostic::is_error);
        errors.sort_by(|a, b| a.position.cmp(&b.position));
        if errors.is_empty() { Ok(notes) } else { Err(Errors(errors)) }
    }
}

impl Deployment<'_> {
    fn create<T: Clone, Id>(
        &mut self,
        resource: &Declared<T>,
        key: Option<Key>,
        needs: impl IntoIterator<Item = Key>,
        validate: fn(&T) -> Vec<Violation>,
        command: fn(&mut Cloud, T) -> Result<Id, ApiError>,
    ) {
        let violations = if needs.into_iter().any(|need| self.missing.contains(&need)) {
            validate(resource)
        } else {
            let Err(error) = command(self.cloud, resource.value.clone()) else { return };
            error.violations
        };
        self.missing.extend(key);
        self.notes.extend(violations.into_iter().map(|violation| violation.located(&resource.origin)));
    }

    fn groups(&mut self) {
        for template in &self.stack.launch_templates {
            let key = Key::Template(template.launch_template_name.to_string());
            self.create(template, Some(key), [], LaunchTemplate::validate, Cloud::create_launch_template);
        }
        for group in &self.stack.groups {
            let key = Key::Scalable(Scalable::Group(group.auto_scaling_group_name.clone()));
            let of_overrides =
                group.overrides().iter().filter_map(|entry| entry.launch_template_specification.as_ref());
            let templates = of_overrides.map(|template| &template.launch_template_name).chain(group.template_name());
            let needs = templates.map(|name| Key::Template(name.to_string()));
            self.create(group, Some(key), needs, Group::validate, Cloud::create_auto_scaling_group);
        }
    }

    fn clusters(&mut self) {
        // A Managed Instances provider needs its cluster, whose own settings may need the provider.
        let owners: BTreeSet<_> =
            self.stack.providers.iter().filter_map(|provider| provider.cluster.as_ref()).collect();
        for cluster in self.stack.clusters.iter().filter(|cluster| owners.contains(&cluster.cluster_name)) {
            let key = Key::Cluster(cluster.cluster_name.to_string());
            self.create(cluster, Some(key), [], Cluster::validate, |cloud, cluster| {
                let (capacity_providers, default_capacity_provider_strategy) = Default::default();
                cloud.create_cluster(Cluster { capacity_providers, default_capacity_provider_strategy, ..cluster })
            });
        }
        for provider in &self.stack.providers {
            let key = Key::Provider(provider.name.to_string());
            let settings = provider.auto_scaling_group_provider.iter();
            let groups = settings.map(|settings| Key::Scalable(Scalable::Group(settings.group())));
            let needs = groups.chain(provider.cluster.iter().map(|name| Key::Cluster(name.to_string())));
            self.create(provider, Some(key), needs, CapacityProvider::validate, Cloud::create_capacity_provider);
        }
        for cluster in &self.stack.clusters {
            let key = Key::Cluster(cluster.cluster_name.to_string());
            let attached = cluster.capacity_providers.iter().map(|name| Key::Provider(name.to_string()));
            let needs = attached.chain(providers_of(&cluster.default_capacity_provider_strategy));
            if !owners.contains(&cluster.cluster_name) {
                self.create(cluster, Some(key), needs, Cluster::validate, Cloud::create_cluster);
            } else if !self.missing.contains(&key) {
                self.create(cluster, Some(key), needs, Cluster::validate, |cloud, cluster| {
                    let (providers, strategy) =
                        (cluster.capacity_providers, cluster.default_capacity_provider_strategy);
                    cloud.put_cluster_capacity_providers(&cluster.cluster_name, providers, strategy)
                });
            }
        }
    }

    fn services(&mut self) {
        for definition in &self.stack.task_definitions {
            let key = Key::Family(definition.family.to_string());
            self.create(definition, Some(key), [], TaskDefinition::validate, Cloud::register_task_definition);
        }
        for service in &self.stack.services {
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
            self.create(service, Some(key), needs, Service::validate, Cloud::create_service);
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

fn providers_of(strategy: &Strategy) -> impl Iterator<Item = Key> {
    strategy.iter().map(|item| Key::Provider(item.capacity_provider.to_string()))
}
