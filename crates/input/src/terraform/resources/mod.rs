//! From Terraform's resources to the shape of AWS's own API.

use plimsoll_model::Diagnostic;

use super::Block;
use super::computed::generated_name;
use super::types::{self, Role};
use crate::stack::Resource;

/// Translates all the blocks of one configuration. Warnings and errors go to `notes`.
pub fn resources(blocks: Vec<Block>, notes: &mut Vec<Diagnostic>) -> Vec<Resource> {
    notes.extend(blocks.iter().filter_map(types::remark));
    let resource = |Block { address, type_name, attributes, handling }: Block| {
        let Role::Whole(kind) = types::role(&type_name)? else { return None };
        let name = types::name_argument(kind).and_then(|name| attributes.field(name)).cloned();
        let name = name.unwrap_or_else(|| attributes.with(generated_name(&address)));
        Some(Resource { kind, id: address, name, properties: attributes, setup: Vec::new(), handling })
    };
    blocks.into_iter().filter_map(resource).collect()
}
