//! Reads providers, clusters, task definitions and services.

use plimsoll_model::ecs::{CapacityProvider, Cluster, Service, TaskDefinition};
use plimsoll_model::{Declared, Diagnostic, Dialect, Origin, Seconds};

use super::assemble::Assembler;
use super::draft::{Draft, items, written};
use super::{Kind, Resource, unmodelled};
use crate::document::{Node, same_word};

const DEREGISTRATION_DELAY: Seconds = Service::DEFAULT_DEREGISTRATION_DELAY;

impl Assembler<'_> {
    pub fn trunking(&mut self, Resource { id, properties, handling, .. }: &Resource) -> Option<()> {
        if handling.dialect == Some(Dialect::CloudFormation) {
            let message = format!(
                "custom resources are not run: assumed that `{id}` switches on `awsvpcTrunking` for all instances"
            );
            self.note(Diagnostic::assumption(message).at(&properties.position));
        }
        self.stack.eni_trunking = true;
        Some(())
    }

    pub fn provider(&mut self, resource: &Resource, mut draft: Draft) -> Option<()> {
        draft.name("name", &resource.name);
        draft.rename("cluster_name", "cluster");
        let mut provider: Declared<CapacityProvider> = self.read(draft)?;
        provider.value.has_stand_in_name = resource.properties.field("name").and_then(Node::as_str).is_none();
        let network =
            resource.properties.field("managed_instances_provider.instance_launch_template.network_configuration");
        if let Some(subnets) = network.and_then(|network| network.entry("subnets"))
            && let Some(managed) = &mut provider.value.managed_instances_provider
        {
            let zones = self.launch_zones(&resource.id, subnets, self.catalog.zones());
            managed.instance_launch_template.network_configuration.zones = zones;
            let is_guess = self.known_zones(subnets).is_none() || self.grounds.doubts(subnets);
            let path = "managed_instances_provider.instance_launch_template.network_configuration.zones";
            provider.origin.guessed.extend(is_guess.then(|| path.to_owned()));
        }
        self.stack.providers.push(provider);
        Some(())
    }

    pub fn cluster(&mut self, resource: &Resource, mut draft: Draft) -> Option<()> {
        draft.name("cluster_name", &resource.name);
        let cluster: Declared<Cluster> = self.read(draft)?;
        self.names.insert(Kind::Cluster, cluster.cluster_name.as_str(), self.stack.clusters.len());
        self.stack.clusters.push(cluster);
        Some(())
    }

    /// Replaces the providers and default strategy of a cluster, which the stack need not declare.
    pub fn association(&mut self, mut draft: Draft) -> Option<()> {
        draft.rename("cluster", "cluster_name");
        let Declared { value, origin, .. } = self.read::<Cluster>(draft)?;
        match self.names.first(Kind::Cluster, value.cluster_name.as_str()) {
            Some(index) => {
                let cluster = &mut self.stack.clusters[index];
                cluster.origin.guessed.extend(origin.guessed);
                cluster.value.capacity_providers = value.capacity_providers;
                cluster.value.default_capacity_provider_strategy = value.default_capacity_provider_strategy;
                cluster.origin.fields.extend(origin.fields.into_iter().filter(|(path, _)| path != "cluster_name"));
            }
            None => {
                self.names.insert(Kind::Cluster, value.cluster_name.as_str(), self.stack.clusters.len());
                let origin = Origin { position: None, ..origin };
                self.stack.clusters.push(Declared { id: value.cluster_name.to_string(), value, origin });
            }
        }
        Some(())
    }

    pub fn task_definition(&mut self, resource: &Resource, mut draft: Draft) -> Option<()> {
        draft.name("family", &resource.name);
        let definition: Declared<TaskDefinition> = self.read(draft)?;
        let earlier = self.names.all(Kind::TaskDefinition, definition.family.as_str()).len();
        self.names.insert(Kind::TaskDefinition, definition.family.as_str(), self.stack.task_definitions.len());
        self.task_definitions.insert(resource, format!("{}:{}", definition.family, earlier + 1));

        let Declared { id, origin, .. } = &definition;
        let mut devices =
            definition.container_definitions.iter().flat_map(|container| &container.resource_requirements);
        if let Some(device) = devices.find(|device| !device.kind.eq_ignore_ascii_case("GPU")) {
            let setting = format!("a requirement of type `{}`", device.kind);
            self.note(unmodelled::warning(id, &setting, origin.locate("container_definitions")));
        }
        if definition
            .runtime_platform
            .operating_system_family
            .as_ref()
            .is_some_and(|family| family.starts_with("WINDOWS"))
        {
            self.note(unmodelled::warning(id, "Windows as its operating system", origin.locate("runtime_platform")));
        }
        self.stack.task_definitions.push(definition);
        Some(())
    }

    pub fn service(&mut self, resource: &Resource, mut draft: Draft) -> Option<()> {
        draft.name("service_name", &resource.name);
        draft.rename("placement_strategies", "placement_strategy");
        let Declared { id, value: mut service, mut origin } = self.read::<Service>(draft)?;
        if service.cluster.as_str().is_empty() {
            service.cluster = Cluster::DEFAULT_NAME.into();
        }
        if !service.is_daemon() {
            service.desired_count.get_or_insert(Service::DEFAULT_DESIRED_COUNT);
        }
        if let Some(revision) = self.task_definitions.get(&service.task_definition, &resource.properties.position) {
            service.task_definition.clone_from(revision);
        }
        let network = resource.properties.field("network_configuration.awsvpc_configuration");
        if let Some(subnets) = network.and_then(|network| network.entry("subnets")) {
            service.zones = self.known_zones(subnets).unwrap_or_default();
            origin.fields.insert("zones".to_owned(), written(subnets));
            let is_guess = service.zones.is_empty() || self.grounds.doubts(subnets);
            origin.guessed.extend(is_guess.then(|| "zones".to_owned()));
        }
        let balancers = resource.properties.field("load_balancers").map_or(&[][..], items);
        service.deregistration_delay =
            balancers.iter().map(|balancer| self.deregistration_delay(&id, balancer, &mut origin)).max();
        if resource
            .properties
            .entries()
            .iter()
            .any(|it| same_word(&it.key, "load_balancers") && self.grounds.doubts(it))
        {
            origin.guessed.insert("deregistration_delay".to_owned());
        }
        self.names.insert(Kind::Service, service.service_name.as_str(), self.stack.services.len());
        self.stack.services.push(Declared { id, value: service, origin });
        Some(())
    }

    pub fn target_group(&mut self, resource: &Resource) -> Option<()> {
        let attributes = resource.properties.field("target_group_attributes").map_or(&[][..], items);
        let is_delay =
            |pair: &&Node| pair.field("key").and_then(Node::as_str) == Some("deregistration_delay.timeout_seconds");
        let delay = match attributes.iter().find(is_delay) {
            Some(pair) => Seconds(pair.field("value")?.as_str()?.trim().parse().ok()?),
            None => DEREGISTRATION_DELAY,
        };
        self.deregistration_delays.insert(resource, delay);
        Some(())
    }

    fn deregistration_delay(&mut self, service: &str, balancer: &Node, origin: &mut Origin) -> Seconds {
        let group = balancer.field("target_group_arn").and_then(Node::as_str);
        group.and_then(|group| self.deregistration_delays.get(group, &balancer.position)).copied().unwrap_or_else(|| {
            let message = format!("the deregistration delay of `{service}` is not in the stack: assumed {DEREGISTRATION_DELAY}, AWS's default");
            self.note(Diagnostic::assumption(message).at(&balancer.position));
            origin.guessed.insert("deregistration_delay".to_owned());
            DEREGISTRATION_DELAY
        })
    }
}
