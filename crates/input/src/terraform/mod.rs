//! Terraform and OpenTofu: source, plans and state.
//!
//! Each form is read into [`Block`]s, and [`resources`] translates those into the shape of AWS's own API.

mod computed;
mod resources;
pub(crate) mod source;
mod types;

use plimsoll_model::Handling;

pub(crate) use self::computed::{Instance, computed};
pub(crate) use self::resources::resources;
pub(crate) use self::types::bears_on_capacity;
use crate::document::Node;

/// One instance of a managed resource, with nothing left to evaluate.
#[derive(Clone, Debug)]
pub(crate) struct Block {
    /// As Terraform prints it: `module.ecs.aws_ecs_service.this["web"]`.
    pub address: String,
    /// Such as `aws_ecs_service`.
    pub type_name: String,
    /// A map at the position of the resource, shaped like a plan's `values`: a nested block is a list of maps.
    pub attributes: Node,
    /// `depends_on` holds the addresses of instances.
    pub handling: Handling,
}
