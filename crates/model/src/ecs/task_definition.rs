//! A task definition, and what a task of it reserves.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{PlacementConstraint, validate_placement};
use crate::{Architecture, Family, Resources, Seconds, Unmodelled, Violation};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct TaskDefinition {
    pub family: Family,
    /// Units, or text such as `1 vCPU`.
    pub cpu: Option<String>,
    /// MiB, or text such as `2 GB`.
    pub memory: Option<String>,
    pub network_mode: NetworkMode,
    pub container_definitions: Vec<Container>,
    pub placement_constraints: Vec<PlacementConstraint>,
    pub runtime_platform: RuntimePlatform,
    pub requires_compatibilities: Vec<String>,
    pub ephemeral_storage: EphemeralStorage,
    pub volumes: Vec<Volume>,
    pub unmodelled: Unmodelled,
}

/// The disk of a task on Fargate.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct EphemeralStorage {
    pub size_in_gib: u32,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Volume {
    pub host: Option<HostVolume>,
    pub docker_volume_configuration: Option<DockerVolume>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct HostVolume {
    pub source_path: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct DockerVolume {
    pub driver: Option<String>,
}

impl Volume {
    /// Whether it is a path or a Docker volume of the instance.
    pub fn needs_host(&self) -> bool {
        let path = self.host.as_ref().and_then(|host| host.source_path.as_deref());
        path.is_some_and(|path| !path.is_empty()) || self.docker_volume_configuration.is_some()
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Container {
    pub name: String,
    pub cpu: u32,
    pub memory: Option<u32>,
    pub memory_reservation: Option<u32>,
    pub port_mappings: Vec<PortMapping>,
    pub resource_requirements: Vec<ResourceRequirement>,
    pub stop_timeout: Option<Seconds>,
    pub privileged: bool,
    pub linux_parameters: LinuxParameters,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct LinuxParameters {
    pub devices: Vec<Device>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Device {
    pub host_path: String,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct PortMapping {
    pub container_port: Option<u16>,
    pub host_port: Option<u16>,
    pub protocol: Protocol,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ResourceRequirement {
    /// `GPU` is the only kind that placement counts.
    #[serde(rename = "type")]
    pub kind: String,
    /// A number of devices, or `ALL`.
    pub value: String,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct RuntimePlatform {
    pub cpu_architecture: Option<Architecture>,
    pub operating_system_family: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum NetworkMode {
    #[default]
    Bridge,
    Host,
    Awsvpc,
    None,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Protocol {
    #[default]
    Tcp,
    Udp,
}

/// A port of an instance, which one task holds at a time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Port {
    pub number: u16,
    pub protocol: Protocol,
}

impl fmt::Display for Port {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.number, if self.protocol == Protocol::Tcp { "tcp" } else { "udp" })
    }
}

/// All that a task needs of an instance.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Shape {
    pub size: Resources,
    /// The task takes every GPU of its instance; `size` then holds the least that will do, 1.
    pub all_gpus: bool,
    /// Fixed host ports, sorted.
    pub ports: Vec<Port>,
    pub architecture: Option<Architecture>,
}

impl Shape {
    /// What the task reserves on an instance that registers `registered`.
    #[inline]
    pub fn size_on(&self, registered: Resources) -> Resources {
        if self.all_gpus { Resources { gpu: registered.gpu.max(1), ..self.size } } else { self.size }
    }
}

impl TaskDefinition {
    /// A definition with one container that reserves `size` and the TCP ports `host_ports`.
    pub fn sized(family: Family, size: Resources, network_mode: NetworkMode, host_ports: &[u16]) -> Self {
        let mapping =
            |&port| PortMapping { container_port: Some(port), host_port: Some(port), protocol: Protocol::Tcp };
        let gpus = (size.gpu > 0).then(|| ResourceRequirement { kind: "GPU".into(), value: size.gpu.to_string() });
        let container = Container {
            name: family.to_string(),
            cpu: size.cpu,
            memory: Some(size.memory_mib),
            port_mappings: host_ports.iter().map(mapping).collect(),
            resource_requirements: gpus.into_iter().collect(),
            ..Container::default()
        };
        Self { family, network_mode, container_definitions: vec![container], ..Self::default() }
    }

    pub fn shape(&self) -> Shape {
        let containers = || self.container_definitions.iter();
        let sum = |of: fn(&Container) -> u32| containers().map(of).fold(0, u32::saturating_add);
        let all_gpus = containers().flat_map(Container::gpus).any(|gpus| gpus.eq_ignore_ascii_case("ALL"));
        let size = Resources {
            cpu: self.task_cpu().unwrap_or_else(|| sum(|container| container.cpu)),
            memory_mib: self.task_memory().unwrap_or_else(|| sum(|c| c.memory_reservation.or(c.memory).unwrap_or(0))),
            gpu: if all_gpus { 1 } else { sum(|c| c.gpus().find_map(|gpus| gpus.parse().ok()).unwrap_or(0)) },
            interfaces: (self.network_mode == NetworkMode::Awsvpc).into(),
        };
        let mut ports: Vec<_> = containers().flat_map(|c| &c.port_mappings).filter_map(|m| self.host_port(m)).collect();
        ports.sort_unstable();
        ports.dedup();
        Shape { size, all_gpus, ports, architecture: self.runtime_platform.cpu_architecture }
    }

    /// The longest that any container is given between SIGTERM and SIGKILL, if one says.
    pub fn stop_timeout(&self) -> Option<Seconds> {
        self.container_definitions.iter().filter_map(|container| container.stop_timeout).max()
    }

    /// Whether a container asks for a device of its instance, such as an accelerator.
    pub fn needs_device(&self) -> bool {
        let asks = |it: &Container| !it.linux_parameters.devices.is_empty() || !it.resource_requirements.is_empty();
        self.container_definitions.iter().any(asks)
    }

    pub fn task_cpu(&self) -> Option<u32> {
        amount(self.cpu.as_deref()?, "vcpu")
    }

    pub fn task_memory(&self) -> Option<u32> {
        amount(self.memory.as_deref()?, "gb")
    }

    fn host_port(&self, mapping: &PortMapping) -> Option<Port> {
        let number = match self.network_mode {
            NetworkMode::Bridge => mapping.host_port?,
            NetworkMode::Host => mapping.container_port.or(mapping.host_port)?,
            NetworkMode::Awsvpc | NetworkMode::None => return None,
        };
        (number != 0).then_some(Port { number, protocol: mapping.protocol })
    }

    pub fn validate(&self) -> Vec<Violation> {
        let mut violations = validate_placement(&[], &self.placement_constraints);
        let unreadable = |path: &str, text: &Option<String>, help: &str| {
            let text = text.as_deref().filter(|text| !text.is_empty())?;
            Some(Violation::new(path, format!("`{text}` is not an amount of {path}"), help))
        };
        violations.extend(match self.task_cpu() {
            Some(units) => Violation::outside("cpu", units, 128..=196_608),
            None => unreadable("cpu", &self.cpu, "write units, such as 1024, or `1 vCPU`"),
        });
        if self.task_memory().is_none() {
            violations.extend(unreadable("memory", &self.memory, "write MiB, such as 2048, or `2 GB`"));
        }
        if self.container_definitions.is_empty() {
            violations.push(Violation::new("container_definitions", "the task has no container", "define one"));
        }
        for (index, container) in self.container_definitions.iter().enumerate() {
            let found = container.validate(self.memory.is_some());
            violations.extend(found.into_iter().map(|v| v.within(&format!("container_definitions.{index}"))));
        }
        violations
    }
}

impl Container {
    fn gpus(&self) -> impl Iterator<Item = &str> {
        self.resource_requirements.iter().filter(|r| r.kind.eq_ignore_ascii_case("GPU")).map(|r| r.value.trim())
    }

    fn validate(&self, task_has_memory: bool) -> Vec<Violation> {
        let memory = match (self.memory, self.memory_reservation) {
            (None, None) if !task_has_memory => Some(Violation::new(
                "",
                format!("neither the container `{}` nor its task says how much memory it needs", self.name),
                "set the memory of the task, or the memory or memory reservation of the container",
            )),
            (Some(limit), Some(reserved)) if reserved > limit => Some(Violation::new(
                "memory_reservation",
                format!("the container reserves {reserved} MiB, more than its limit of {limit}"),
                "lower the reservation or raise the limit",
            )),
            _ => None,
        };
        let gpus = self.gpus().filter(|gpus| gpus.parse::<u32>().is_err() && !gpus.eq_ignore_ascii_case("ALL"));
        let gpus = gpus.map(|gpus| {
            let message = format!("`{gpus}` is not a number of GPUs");
            Violation::new("resource_requirements", message, "write a whole number, or ALL")
        });
        memory.into_iter().chain(gpus).collect()
    }
}

/// Reads `512`, or a number followed by `unit`, which stands for 1024.
fn amount(text: &str, unit: &str) -> Option<u32> {
    let text = text.trim().to_lowercase();
    let Some(number) = text.strip_suffix(unit) else { return text.parse().ok() };
    let amount = (number.trim().parse::<f64>().ok()? * 1024.0).round();
    (0.0..=f64::from(u32::MAX)).contains(&amount).then_some(amount as u32)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn reserved(task_memory: Option<&str>, containers: &[(u32, Option<u32>)]) -> u32 {
        let container =
            |&(limit, soft)| Container { memory: Some(limit), memory_reservation: soft, ..Default::default() };
        let container_definitions = containers.iter().map(container).collect();
        let memory = task_memory.map(str::to_owned);
        TaskDefinition { memory, container_definitions, ..Default::default() }.shape().size.memory_mib
    }

    /// Cases memory-task-level, memory-container-sum and memory-soft-limit.
    #[test]
    fn a_task_reserves_its_own_memory_or_else_its_containers_soft_limits() {
        assert_eq!(reserved(Some("2048"), &[(1024, Some(512))]), 2048);
        assert_eq!(reserved(None, &[(1024, Some(512)), (512, None)]), 1024);
        assert_eq!(reserved(None, &[(300, Some(128))]), 128);
    }

    #[test]
    fn sizes_may_have_units() {
        assert_eq!(amount("0.25 vCPU", "vcpu"), Some(256));
        assert_eq!(amount("2GB", "gb"), Some(2048));
        assert_eq!(amount("-1 GB", "gb"), None);
    }

    #[test]
    fn only_bridge_and_host_tasks_hold_ports() {
        let ports = |mode| TaskDefinition::sized("t".into(), Resources::new(1, 4), mode, &[0, 80]).shape().ports.len();
        assert_eq!([NetworkMode::Bridge, NetworkMode::Host, NetworkMode::Awsvpc].map(ports), [1, 1, 0]);
    }
}
