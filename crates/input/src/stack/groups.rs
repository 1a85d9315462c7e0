//! Reads launch templates, groups and their parts.

use plimsoll_catalog::Catalog;
use plimsoll_model::group::{Group, LaunchTemplate, MarketOptions, MarketType, SpotOptions};
use plimsoll_model::{ACCOUNT_ID, Declared, Origin, TypeName, Written, Zone};

use super::assemble::Assembler;
use super::doubts::guess;
use super::draft::{Draft, written};
use super::{Kind, Resource, STACK_NAME, agent, image, unmodelled};
use crate::document::{Node, Unknown};

impl Assembler<'_> {
    pub fn launch_template(&mut self, resource: &Resource, mut draft: Draft) -> Option<()> {
        draft.lift("launch_template_data");
        draft.take("launch_configuration_name");
        draft.name("launch_template_name", &resource.name);
        let (user_data, spot_price) =
            (draft.take_as("user_data", "agent"), draft.take_as("spot_price", "instance_market_options"));
        let mut template: Declared<LaunchTemplate> = self.read(draft)?;

        if let Some(price) = spot_price.filter(|price| price.node.sketch() != Some("")) {
            let spot_options = Some(SpotOptions { max_price: price.node.as_str().map(str::to_owned) });
            template.value.instance_market_options =
                Some(MarketOptions { market_type: Some(MarketType::Spot), spot_options });
            template.origin.fields.insert("instance_market_options".to_owned(), written(&price));
            template.origin.guessed.extend(price.node.as_unknown().map(|_| "instance_market_options".to_owned()));
        }
        let market = template.instance_market_options.as_ref().and_then(|options| options.market_type);
        if market.is_some_and(|market| market != MarketType::Spot) {
            let position = template.origin.locate("instance_market_options.market_type");
            self.note(unmodelled::warning(&template.id, "a market type other than Spot", position));
        }
        image::read(&mut template, &mut self.stack.notes);
        agent::configure(&mut template, user_data.as_ref(), &resource.setup, &mut self.stack.notes);
        let scripts = user_data.iter().map(|entry| &entry.node).chain(&resource.setup);
        if template.agent.cluster.as_ref().is_some_and(|name| self.may_stand_in(name.as_str(), scripts)) {
            guess(&mut template, "agent.cluster");
        }
        self.names.insert(
            Kind::LaunchTemplate,
            template.launch_template_name.as_str(),
            self.stack.launch_templates.len(),
        );
        self.stack.launch_templates.push(template);
        Some(())
    }

    /// Whether a name that was found in `scripts` may stand in for one that the stack does not declare.
    fn may_stand_in<'n>(&self, name: &str, scripts: impl Iterator<Item = &'n Node>) -> bool {
        let may_hold = |script: &Unknown| match script.parameter.as_deref() {
            Some(parameter) if parameter.starts_with("AWS::") => name.contains(STACK_NAME) || name.contains(ACCOUNT_ID),
            _ => true,
        };
        !self.grounds.is_cluster(name) && scripts.filter_map(Node::as_unknown).any(may_hold)
    }

    pub fn group(&mut self, resource: &Resource, mut draft: Draft) -> Option<()> {
        draft.name("auto_scaling_group_name", &resource.name);
        draft.rename("cooldown", "default_cooldown");
        let lists = ["vpc_zone_identifier", "availability_zones", "availability_zone_ids"]
            .map(|field| draft.take_as(field, "availability_zones"));
        let mut group: Declared<Group> = self.read(draft)?;

        // Subnets decide, unless only the zones beside them are known.
        let lists: Vec<_> = lists.iter().flatten().filter(|list| self.known_zones(list) != Some(Vec::new())).collect();
        if let Some(list) = lists.iter().find(|list| self.known_zones(list).is_some()).or(lists.first()) {
            let template = group.template_name().and_then(|name| self.names.first(Kind::LaunchTemplate, name.as_str()));
            let choices = zones_offering(
                &named_types(&group, template.map(|index| &self.stack.launch_templates[index].value)),
                self.catalog,
            );
            group.value.availability_zones = self.launch_zones(&group.id, list, &choices);
            group.origin.fields.insert("availability_zones".to_owned(), written(list));
            if self.known_zones(list).is_none() {
                guess(&mut group, "availability_zones");
            }
        }
        if group.termination_policies.iter().any(|policy| policy.starts_with("arn:")) {
            self.note(unmodelled::warning(
                &group.id,
                "a Lambda termination policy",
                group.origin.locate("termination_policies"),
            ));
        }
        self.names.insert(Kind::Group, group.auto_scaling_group_name.as_str(), self.stack.groups.len());
        self.stack.groups.push(group);
        Some(())
    }

    pub fn lifecycle_hook(&mut self, resource: &Resource, mut draft: Draft) -> Option<()> {
        draft.name("lifecycle_hook_name", &resource.name);
        let index = self.group_of(&mut draft)?;
        let Declared { id, value, origin } = self.read(draft)?;
        let group = &mut self.stack.groups[index];
        let path = format!("lifecycle_hook_specification_list.{}", group.lifecycle_hook_specification_list.len());
        graft(&mut group.origin, &path, id, origin);
        group.value.lifecycle_hook_specification_list.push(value);
        Some(())
    }

    pub fn warm_pool(&mut self, mut draft: Draft) -> Option<()> {
        let index = self.group_of(&mut draft)?;
        let Declared { id, value, origin } = self.read(draft)?;
        let group = &mut self.stack.groups[index];
        graft(&mut group.origin, "warm_pool", id, origin);
        group.value.warm_pool = Some(value);
        Some(())
    }

    /// The index of the group that `draft` is a part of.
    pub fn group_of(&mut self, draft: &mut Draft) -> Option<usize> {
        let name = draft.take_text("auto_scaling_group_name").unwrap_or_default();
        let index = self.names.first(Kind::Group, &name);
        if index.is_none() {
            let owner = if name.is_empty() { "its group".to_owned() } else { format!("the group `{name}`") };
            self.orphan(Kind::Group, &draft.id, &owner, Some(&draft.position));
        }
        index
    }
}

/// Records where a part that is declared on its own, as `id`, came from.
fn graft(whole: &mut Origin, path: &str, id: String, part: Origin) {
    whole.fields.extend(part.position.map(|position| (path.to_owned(), Written { key: id, position })));
    whole.guessed.extend(part.guessed.iter().map(|field| format!("{path}.{field}").trim_end_matches('.').to_owned()));
    whole.fields.extend(part.fields.into_iter().map(|(field, written)| (format!("{path}.{field}"), written)));
}

/// The types that a group names, itself or else through its template.
pub fn named_types(group: &Group, template: Option<&LaunchTemplate>) -> Vec<TypeName> {
    match group.overrides() {
        [] => template.and_then(|template| template.instance_type.clone()).into_iter().collect(),
        overrides => overrides.iter().filter_map(|entry| entry.instance_type.clone()).collect(),
    }
}

/// The zones in which somebody who runs `types` would have put their subnets.
pub fn zones_offering(types: &[TypeName], catalog: &Catalog) -> Vec<Zone> {
    let offers = |zone: &&Zone| types.iter().any(|name| catalog.is_offered(name.as_str(), zone));
    let zones: Vec<_> = catalog.zones().iter().filter(offers).cloned().collect();
    if zones.is_empty() { catalog.zones().to_vec() } else { zones }
}
