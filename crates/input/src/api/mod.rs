//! Reads the requests and replies of AWS's API, as the AWS CLI takes and prints them, and documents on their own.
//!
//! All the documents of a stack are read together, as they refer to each other by name, id or ARN.

mod edit;
mod fragment;
mod item;
mod keys;
mod links;
mod provider;
mod reply;
mod templates;
pub mod unobin;

use plimsoll_model::{Dialect, Handling, Region};

use self::fragment::is_fragment;
use self::item::Item;
pub use self::keys::{dialect_of, unknown_keys};
pub use self::provider::{ProviderFile, is_provider, lacks_only_its_kind, load_provider};
use crate::document::{Node, Value};
use crate::sources::Context;
use crate::stack::{Kind, Resource};

/// Whether a document is a request, a reply, or a list of them.
pub fn is_api(document: &Node) -> bool {
    let is_own_document = is_provider(document) && dialect_of(document) != Dialect::Api;
    !is_own_document && item::items(document, &mut Vec::new()).is_some()
}

/// Whether a document is a provider or a part of a group, on its own.
pub fn is_standalone(document: &Node) -> bool {
    is_provider(document) || is_fragment(document)
}

pub(crate) fn read(documents: &[Node], context: &mut Context) -> Vec<Resource> {
    let notes = &mut context.notes;
    let (mut items, mut fragments) = (Vec::new(), Vec::new());
    for document in documents {
        match item::items(document, notes) {
            Some(found) => items.extend(found),
            None if is_fragment(document) => fragments.push(document),
            None => items.push(Item::request(Kind::Provider, document.clone())),
        }
    }
    let region = items.iter().find_map(|item| region_of(&item.node));
    let mut items: Vec<_> = item::distinct(items).into_iter().filter_map(reply::as_request).collect();
    for item in items.iter().filter(|item| item.kind == Kind::Provider && !item.is_reply) {
        provider::check_keys(&item.node, notes);
    }
    items.extend(fragment::group(&fragments, notes));
    templates::choose_versions(&mut items, notes);
    links::link(&mut items, notes);
    context.region = context.region.take().or(region);
    items.into_iter().map(resource).collect()
}

fn resource(item: Item) -> Resource {
    let name = item.name().cloned().unwrap_or_else(|| item.node.with(Value::text(item.id())));
    let handling = Handling { dialect: Some(item.dialect), ..Handling::default() };
    Resource {
        kind: item.kind,
        id: item.id(),
        name,
        properties: item.node,
        setup: Vec::new(),
        handling,
        spellings: Vec::new(),
    }
}

/// The region in a resource's own ARN, or in that of a provider's group.
fn region_of(node: &Node) -> Option<Region> {
    let own = node.entries().iter().filter(|entry| entry.key.to_lowercase().ends_with("arn")).map(|entry| &entry.node);
    let mut arns = own.chain(node.field("auto_scaling_group_provider.auto_scaling_group_arn"));
    arns.find_map(|arn| match arn.as_str()?.splitn(5, ':').collect::<Vec<_>>()[..] {
        ["arn", _, "ecs" | "autoscaling" | "ec2", region, _] if !region.is_empty() => Some(region.into()),
        _ => None,
    })
}
