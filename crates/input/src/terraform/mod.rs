//! Terraform and OpenTofu: source, plans and state.
//!
//! Each form is read into [`Block`]s, and [`resources`] translates those into the shape of AWS's own API.

mod computed;
pub(crate) mod plan;
mod resources;
pub(crate) mod source;
mod types;

use std::collections::BTreeSet;
use std::path::PathBuf;

use plimsoll_model::{Diagnostic, Handling};

pub(crate) use self::computed::{Instance, computed};
use self::resources::resources;
pub(crate) use self::types::bears_on_capacity;
use crate::document::Node;
use crate::sources::Context;
use crate::stack::Resource;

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

/// Reads the source at `paths`, and plans and states. Source that one of those was made from only adds to it.
pub(crate) fn read(paths: &[PathBuf], records: &[Node], context: &mut Context) -> Vec<Resource> {
    let mut all = Vec::new();
    let mut is_source_used = false;
    for record in records {
        context.region = context.region.take().or_else(|| plan::region(record));
        let source = source_of(record, paths, context);
        let blocks = plan::blocks(record, &source, &mut context.notes);
        let addresses: BTreeSet<_> = source.iter().map(|block| &block.address).collect();
        is_source_used |= blocks.iter().any(|block| addresses.contains(&block.address));
        all.extend(resources(blocks, &mut context.notes));
    }
    if !is_source_used {
        let blocks = source::read(paths, context);
        all.extend(resources(blocks, &mut context.notes));
    }
    all
}

/// Evaluates source with the variables of a plan. What it leaves open is no matter, as the plan has the values.
fn source_of(record: &Node, paths: &[PathBuf], context: &mut Context) -> Vec<Block> {
    let mut parameters = context.parameters.clone();
    parameters.extend(plan::variables(record));
    let mut own = Context::new(&parameters, context.catalog);
    let blocks = source::read(paths, &mut own);
    context.notes.extend(own.notes.into_iter().filter(Diagnostic::is_error));
    context.files.extend(own.files);
    blocks
}
