//! Launch templates and launch configurations.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::requirements::InstanceRequirements;
use crate::{Architecture, ClusterName, Rate, Seconds, TemplateName, TypeName, Unmodelled};

/// One version of a launch template: its name beside the fields of `LaunchTemplateData`.
///
/// A launch configuration is read into the same shape.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct LaunchTemplate {
    pub launch_template_name: TemplateName,
    pub image_id: Option<String>,
    /// What the image runs on. Without it, instance requirements select x86 types.
    pub image_architecture: Option<Architecture>,
    pub instance_type: Option<TypeName>,
    pub instance_requirements: Option<InstanceRequirements>,
    pub instance_market_options: Option<MarketOptions>,
    pub block_device_mappings: Vec<BlockDevice>,
    /// What the user data tells the ECS agent.
    pub agent: AgentSettings,
    /// Its user data runs or holds something that is not in the stack, which may tell the agent more.
    pub has_unseen_setup: bool,
    pub unmodelled: Unmodelled,
}

impl LaunchTemplate {
    pub fn is_spot(&self) -> bool {
        self.instance_market_options.as_ref().is_some_and(|options| options.market_type == Some(MarketType::Spot))
    }

    pub fn spot_max_price(&self) -> Option<Rate> {
        price(self.spot_max_price_text()?)
    }

    pub(super) fn spot_max_price_text(&self) -> Option<&str> {
        self.instance_market_options.as_ref()?.spot_options.as_ref()?.max_price.as_deref()
    }
}

/// A price in dollars an hour, as AWS's decimal strings have it.
pub(super) fn price(text: &str) -> Option<Rate> {
    text.trim().parse().ok().filter(|dollars: &f64| dollars.is_finite()).map(Rate::from_dollars)
}

/// The settings of the ECS agent that bear on capacity.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct AgentSettings {
    /// `ECS_CLUSTER`
    pub cluster: Option<ClusterName>,
    /// `ECS_RESERVED_MEMORY`
    pub reserved_memory_mib: u32,
    /// `ECS_RESERVED_PORTS`, which replaces the agent's own list.
    pub reserved_ports: Option<Vec<u16>>,
    /// `ECS_RESERVED_PORTS_UDP`
    pub reserved_udp_ports: Vec<u16>,
    /// `ECS_INSTANCE_ATTRIBUTES`
    pub attributes: BTreeMap<String, String>,
    /// `ECS_ENABLE_SPOT_INSTANCE_DRAINING`
    pub spot_draining: bool,
    /// `ECS_WARM_POOLS_CHECK`
    pub warm_pools_check: bool,
    /// `ECS_CONTAINER_STOP_TIMEOUT`
    pub stop_timeout: Option<Seconds>,
    /// It is the agent of Managed Instances, which trunks interfaces whatever the account's setting.
    pub is_managed: bool,
}

impl AgentSettings {
    /// The TCP ports that tasks cannot have: by default those of SSH, Docker and the agent.
    pub fn reserved_tcp_ports(&self) -> &[u16] {
        self.reserved_ports.as_deref().unwrap_or(&[22, 2375, 2376, 51678, 51679, 51680])
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct MarketOptions {
    pub market_type: Option<MarketType>,
    pub spot_options: Option<SpotOptions>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum MarketType {
    Spot,
    CapacityBlock,
    InterruptibleCapacityReservation,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct SpotOptions {
    /// In dollars an instance hour.
    pub max_price: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct BlockDevice {
    pub device_name: Option<String>,
    pub ebs: Option<Ebs>,
}

impl BlockDevice {
    /// Whether it has one of the two names that Linux images give their root device.
    pub fn is_root(&self) -> bool {
        self.device_name.as_deref().is_some_and(|name| matches!(name.trim_start_matches("/dev/"), "xvda" | "sda1"))
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Ebs {
    /// In GiB.
    pub volume_size: Option<u32>,
    pub volume_type: Option<VolumeType>,
    pub iops: Option<u32>,
    /// In MiB a second.
    pub throughput: Option<u32>,
    pub delete_on_termination: Option<bool>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum VolumeType {
    Gp3,
    Gp2,
    Io1,
    Io2,
    St1,
    Sc1,
    Standard,
}

/// Which launch template a group uses.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct TemplateSpecification {
    pub launch_template_name: TemplateName,
    /// A number from 1, `$Latest` or `$Default`, which is the default.
    #[serde(default)]
    pub version: Option<String>,
}

impl<N: Into<TemplateName>> From<N> for TemplateSpecification {
    fn from(name: N) -> Self {
        Self { launch_template_name: name.into(), version: None }
    }
}
