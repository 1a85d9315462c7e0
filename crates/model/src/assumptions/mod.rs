//! Everything that AWS does not publish and the model needs, each with its default.
//!
//! A scenario sets these under `assumptions:`.

mod auto_scaling;
mod ec2;
mod ecs;
mod fargate;
mod managed_instances;
mod policies;

pub use auto_scaling::AutoScalingAssumptions;
pub use ec2::Ec2Assumptions;
pub use ecs::EcsAssumptions;
pub use fargate::FargateAssumptions;
pub use managed_instances::ManagedInstancesAssumptions;
pub use policies::PolicyAssumptions;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Assumptions {
    pub ec2: Ec2Assumptions,
    pub auto_scaling: AutoScalingAssumptions,
    pub scaling_policies: PolicyAssumptions,
    pub ecs: EcsAssumptions,
    pub fargate: FargateAssumptions,
    pub managed_instances: ManagedInstancesAssumptions,
}

/// One parameter, as the manual and the results list it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Parameter {
    /// Its key in a scenario, such as `ecs.queue_timeout`.
    pub name: String,
    pub value: String,
    pub meaning: String,
}

impl Assumptions {
    pub fn parameters(&self) -> Vec<Parameter> {
        [
            self.ec2.parameters("ec2"),
            self.auto_scaling.parameters("auto_scaling"),
            self.scaling_policies.parameters("scaling_policies"),
            self.ecs.parameters("ecs"),
            self.fargate.parameters("fargate"),
            self.managed_instances.parameters("managed_instances"),
        ]
        .concat()
    }
}

/// Declares a section, so that a parameter's name, default and meaning are written once.
macro_rules! section {
    ($name:ident { $($(#[doc = $doc:literal])+ $field:ident: $type:ty = $default:expr,)* }) => {
        #[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
        #[serde(default)]
        pub struct $name {
            $($(#[doc = $doc])+ pub $field: $type,)*
        }

        impl Default for $name {
            fn default() -> Self {
                Self { $($field: $default,)* }
            }
        }

        impl $name {
            pub(super) fn parameters(&self, section: &str) -> Vec<super::Parameter> {
                vec![$(super::Parameter {
                    name: format!("{section}.{}", stringify!($field)),
                    value: self.$field.to_string(),
                    meaning: concat!($($doc),+).trim().to_owned(),
                },)*]
            }
        }
    };
}
use section;
