//! Picks the versions of launch templates that groups use. In a stack, each template has one version.

use std::collections::BTreeMap;

use plimsoll_model::Diagnostic;

use super::edit::{each, put, remove, set, text};
use super::item::Item;
use crate::document::{Node, Value};
use crate::stack::Kind;

const SPECIFICATIONS: [&str; 3] = [
    "launch_template",
    "mixed_instances_policy.launch_template.launch_template_specification",
    "mixed_instances_policy.launch_template.overrides.launch_template_specification",
];

#[derive(Default)]
struct Template {
    versions: BTreeMap<u32, Item>,
    default: Option<u32>,
    latest: Option<u32>,
    /// The versions that groups use, each with the name that it gets in the stack.
    used: BTreeMap<u32, String>,
}

#[derive(Default)]
struct Templates {
    by_name: BTreeMap<String, Template>,
    names_by_id: BTreeMap<String, String>,
}

pub fn choose_versions(items: &mut Vec<Item>, notes: &mut Vec<Diagnostic>) {
    let mut templates = Templates::of(items.extract_if(.., |item| item.kind == Kind::LaunchTemplate).collect());
    for group in items.iter_mut().filter(|item| item.kind == Kind::Group) {
        for path in SPECIFICATIONS {
            each(&mut group.node, path, &mut |specification| templates.resolve(specification, notes));
        }
    }
    for (name, Template { mut versions, mut used, .. }) in templates.by_name {
        if used.is_empty() {
            used.extend(versions.keys().next_back().map(|number| (*number, name)));
        }
        for (mut version, name) in used.into_iter().filter_map(|(number, name)| Some((versions.remove(&number)?, name)))
        {
            remove(&mut version.node, "launch_template_id");
            set(&mut version.node, "LaunchTemplateName", Value::text(name));
            items.push(version);
        }
    }
}

fn number(node: &Node, field: &str) -> Option<u32> {
    text(node, field)?.parse().ok()
}

impl Templates {
    fn of(mut items: Vec<Item>) -> Self {
        let names = items.iter().filter_map(|item| {
            Some((text(&item.node, "launch_template_id")?.to_owned(), item.name()?.as_str()?.to_owned()))
        });
        let mut templates = Self { names_by_id: names.collect(), ..Self::default() };
        // Requests make new versions, from those that are there.
        items.sort_by_key(|item| (!item.is_reply, item.node.entry("source_version").is_some()));
        for item in items {
            let name = templates.name(&item.node).map_or_else(|| item.id(), str::to_owned);
            templates.by_name.entry(name).or_default().add(item);
        }
        templates
    }

    /// The name of the template that `node` names or gives the id of; the id if no file has its name.
    fn name<'a>(&'a self, node: &'a Node) -> Option<&'a str> {
        let id = text(node, "launch_template_id");
        text(node, "launch_template_name").or_else(|| self.names_by_id.get(id?).map(String::as_str)).or(id)
    }

    /// Makes a group's reference name the version that it means.
    fn resolve(&mut self, specification: &mut Node, notes: &mut Vec<Diagnostic>) {
        let Some(mut name) = self.name(specification).map(str::to_owned) else { return };
        let mut assume = |message| notes.push(Diagnostic::assumption(message).at(&specification.position));
        let is_bare_id = specification.entry("launch_template_name").is_none() && !self.by_name.contains_key(&name);
        if let Some(only) = self.by_name.keys().next()
            && is_bare_id
            && self.by_name.len() == 1
            && self.names_by_id.is_empty()
        {
            assume(format!("no file has the id `{name}`: assumed that it is the launch template `{only}`"));
            name.clone_from(only);
        }
        if let Some(template) = self.by_name.get_mut(&name)
            && let Some(&newest) = template.versions.keys().next_back()
        {
            let asked = text(specification, "version").unwrap_or("$Default");
            let number = template.number_of(asked).unwrap_or_else(|| {
                assume(format!("version {asked} of `{name}` is not in the stack: assumed version {newest}"));
                newest
            });
            let own_name = if template.used.is_empty() { name } else { format!("{name}-v{number}") };
            name = template.used.entry(number).or_insert(own_name).clone();
        }
        remove(specification, "launch_template_id");
        set(specification, "LaunchTemplateName", Value::text(name));
    }
}

impl Template {
    fn add(&mut self, mut item: Item) {
        let Some(data) = item.node.field("launch_template_data").cloned() else {
            self.default = number(&item.node, "default_version_number");
            self.latest = number(&item.node, "latest_version_number").max(self.latest);
            return;
        };
        let source = text(&item.node, "source_version").and_then(|asked| self.versions.get(&self.number_of(asked)?));
        if let Some(mut inherited) = source.and_then(|source| source.node.field("launch_template_data")).cloned() {
            data.entries().iter().for_each(|entry| put(&mut inherited, entry.clone()));
            set(&mut item.node, "launch_template_data", inherited.value);
        }
        let next = self.latest.unwrap_or(0).saturating_add(1);
        let own = number(&item.node, "version_number").unwrap_or(next);
        if text(&item.node, "default_version").map_or(own == 1 && !item.is_reply, |flag| flag == "true") {
            self.default = Some(own);
        }
        self.latest = self.latest.max(Some(own));
        self.versions.insert(own, item);
    }

    /// The number of a version that the files have.
    fn number_of(&self, asked: &str) -> Option<u32> {
        let number = match asked {
            "$Latest" => self.latest,
            "$Default" => self.default,
            number => number.parse().ok(),
        };
        number.filter(|number| self.versions.contains_key(number))
    }
}
