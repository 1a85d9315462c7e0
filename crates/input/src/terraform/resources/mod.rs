//! From Terraform's resources to the shape of AWS's own API.

mod ecs;
mod fields;
mod groups;
mod links;
mod scaling;
mod unset;

use std::collections::BTreeMap;

use plimsoll_model::{Diagnostic, Position};

use self::fields::Fields;
use self::links::Links;
use super::Block;
use super::computed::generated_name;
use super::types::{self, Role};
use crate::document::{Entry, Node, Value};
use crate::stack::{Kind, Resource};

/// What Terraform keeps about a resource for its own use.
const BOOKKEEPING: [&str; 5] = ["arn", "id", "name_prefix", "region", "timeouts"];

/// Translates all the blocks of one configuration. Warnings and errors go to `notes`.
pub fn resources(mut blocks: Vec<Block>, notes: &mut Vec<Diagnostic>) -> Vec<Resource> {
    notes.extend(blocks.iter().filter_map(types::remark));
    // Source and plans then agree on the order of what they share.
    blocks.sort_by(|a, b| a.address.cmp(&b.address));
    let mut translator = Translator::default();
    for block in &mut blocks {
        block.attributes = unset::without_unset(&block.attributes);
        if let Some(Role::Whole(kind)) = types::role(&block.type_name) {
            translator.links.add(kind, &block.address, &name_of(block, kind), &block.attributes);
        }
    }
    for kind in [Kind::Service, Kind::ScalableTarget] {
        let scalable = blocks.iter().filter(|block| types::role(&block.type_name) == Some(Role::Whole(kind)));
        scalable.for_each(|block| translator.links.add_scalable(kind, &block.address, &block.attributes));
    }
    blocks.iter().for_each(|block| translator.keep_part(block));
    let translated = blocks.iter().filter_map(|block| translator.resource(block).transpose());
    let resources = translated.filter_map(|outcome| outcome.map_err(|error| notes.push(error)).ok()).collect();
    notes.extend(translator.stray_schedules());
    resources
}

#[derive(Default)]
struct Translator<'a> {
    links: Links,
    /// Tags and schedules that are declared apart, by the kind and name of their owner.
    parts: BTreeMap<(Kind, String), Vec<&'a Block>>,
}

impl<'a> Translator<'a> {
    fn keep_part(&mut self, block: &'a Block) {
        let (kind, key) = match types::role(&block.type_name) {
            Some(Role::GroupTag) => (Kind::Group, "autoscaling_group_name"),
            Some(Role::ServiceSchedule) => (Kind::ScalableTarget, "resource_id"),
            _ => return,
        };
        let mut fields = Fields::new(&block.attributes);
        self.links.follow(&mut fields, key, kind);
        if fields.text("service_namespace").is_none_or(|namespace| namespace == "ecs") {
            let owner = fields.get(key).and_then(Node::sketch).unwrap_or_default();
            self.parts.entry((kind, owner.to_owned())).or_default().push(block);
        }
    }

    fn take_parts(&mut self, kind: Kind, owner: Option<&Node>) -> Vec<&'a Block> {
        owner.and_then(Node::sketch).and_then(|owner| self.parts.remove(&(kind, owner.to_owned()))).unwrap_or_default()
    }

    fn resource(&mut self, block: &Block) -> Result<Option<Resource>, Diagnostic> {
        let Some(Role::Whole(kind)) = types::role(&block.type_name) else { return Ok(None) };
        let name = name_of(block, kind);
        let mut fields = Fields::new(&block.attributes);
        for key in BOOKKEEPING {
            fields.take(key);
        }
        self.links.follow(&mut fields, "autoscaling_group_name", Kind::Group);
        self.links.follow(&mut fields, "resource_id", Kind::ScalableTarget);
        match kind {
            Kind::Trunking
                if (fields.text("name"), fields.text("value")) != (Some("awsvpcTrunking"), Some("enabled")) =>
            {
                return Ok(None);
            }
            Kind::Trunking | Kind::Subnet | Kind::WarmPool => {}
            Kind::TargetGroup => ecs::target_group(&mut fields),
            Kind::LaunchTemplate => groups::launch_template(&mut fields),
            Kind::LaunchConfiguration => groups::launch_configuration(&mut fields),
            Kind::Group => self.group(&mut fields, &name),
            Kind::LifecycleHook => fields.rename("name", "lifecycle_hook_name"),
            Kind::GroupPolicy => scaling::group_policy(&mut fields),
            Kind::ScheduledAction => scaling::group_schedule(&mut fields),
            Kind::Provider => ecs::provider(&mut fields, &self.links),
            Kind::Cluster => ecs::cluster(&mut fields, &self.links),
            Kind::Association => ecs::association(&mut fields, &self.links),
            Kind::TaskDefinition => ecs::task_definition(&mut fields, &block.address)?,
            Kind::Service => ecs::service(&mut fields, &self.links),
            Kind::ScalableTarget => self.scalable_target(&mut fields),
            Kind::ServicePolicy => scaling::service_policy(&mut fields),
            Kind::Alarm => scaling::alarm(&mut fields, &self.links),
        }
        let (properties, spellings) = fields.finish();
        let (id, handling) = (block.address.clone(), block.handling.clone());
        Ok(Some(Resource { kind, id, name, properties, spellings, setup: Vec::new(), handling }))
    }

    fn group(&mut self, group: &mut Fields, name: &Node) {
        groups::group(group, &self.links);
        for tag in self.take_parts(Kind::Group, Some(name)).iter().filter_map(|part| part.attributes.entry("tag")) {
            group.append("tag", tag);
        }
        // Before version 5 of the provider, a group could have a list of `tags` too.
        if let Some(tags) = group.take("tags") {
            group.append("tag", &tags);
        }
        group.rename("tag", "tags");
    }

    fn scalable_target(&mut self, target: &mut Fields) {
        for Block { address, attributes, .. } in self.take_parts(Kind::ScalableTarget, target.get("resource_id")) {
            let position = attributes.position.clone();
            target.append(
                "scheduled_actions",
                &Entry { key: address.as_str().into(), position, node: attributes.clone() },
            );
        }
        target.within("scheduled_actions", &mut scaling::service_schedule);
    }

    fn stray_schedules(&self) -> impl Iterator<Item = Diagnostic> {
        let strays = self.parts.iter().filter(|((kind, _), _)| *kind == Kind::ScalableTarget);
        strays.flat_map(|(_, parts)| parts).map(|Block { address, attributes, .. }| {
            Diagnostic::warning(format!(
                "`{address}` is left out, because the stack does not declare its scalable target"
            ))
            .help("declare the `aws_appautoscaling_target` in the same configuration")
            .at(&attributes.position)
        })
    }
}

fn name_of(Block { address, attributes, .. }: &Block, kind: Kind) -> Node {
    let given = types::name_argument(kind).and_then(|name| attributes.get(name));
    given.cloned().unwrap_or_else(|| attributes.with(generated_name(address)))
}

fn zero() -> Value {
    Value::Plain("0".into())
}

fn map<'a>(position: &Position, entries: impl IntoIterator<Item = (&'a str, Node)>) -> Node {
    let entries = entries.into_iter().map(|(key, node)| Entry { key: key.into(), position: position.clone(), node });
    Node { value: Value::Map(entries.collect()), position: position.clone() }
}
