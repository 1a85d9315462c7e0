//! The knobs of Auto Scaling groups and of capacity providers.

use plimsoll_catalog::InstanceType;
use plimsoll_cloud::autoscaling::GroupId;
use plimsoll_model::ecs::ManagedScaling;
use plimsoll_model::group::{Group, SpotStrategy};
use plimsoll_model::{Declared, Diagnostic};
use serde_json::json;

use super::Survey;
use super::demand::Demand;
use super::knob::{Choice, Influence, Knob};
use super::types::Shop;
use crate::setting::{DISTRIBUTION, Field, INSTANCE_TYPES, Kind, Resource, Setting};

const SCALING: &str = "auto_scaling_group_provider.managed_scaling";
const SCALE_IN_AFTER: &str = "managed_instances_provider.infrastructure_optimization.scale_in_after";
const TARGETS: [i64; 6] = [50, 70, 80, 90, 95, 100];
const WARM_UPS: [i64; 4] = [30, 60, 120, 300];
const SCALE_IN_DELAYS: [i64; 6] = [0, 60, 180, 600, 1800, 3600];
const ON_DEMAND_PERCENTAGES: [i64; 5] = [0, 25, 50, 75, 100];
/// `lowest-price` is left out: it always looks cheapest, and AWS advises against it.
const SPOT_STRATEGIES: [SpotStrategy; 2] = [SpotStrategy::PriceCapacityOptimized, SpotStrategy::CapacityOptimized];
/// A list for Spot has at least this many types, so that one pool's shortage leaves others.
const SPOT_TYPES: usize = 4;

/// A group of the stack, and what is known of it.
struct Site<'a> {
    survey: &'a Survey<'a>,
    resource: Resource,
    group: &'a Declared<Group>,
    id: GroupId,
    /// Its provider, if that has managed scaling.
    scaling: Option<(Resource, &'a ManagedScaling)>,
}

pub fn knobs(survey: &Survey, notes: &mut Vec<Diagnostic>) -> Vec<Knob> {
    let mut knobs = Vec::new();
    for site in (0..survey.scenario.stack.groups.len()).filter_map(|index| Site::new(survey, index)) {
        let note = |text: &str| Diagnostic::note(format!("`{}` {text}", site.group.id));
        if !site.is_used() {
            notes.push(note("runs no task in this scenario, so it is left as it is"));
            continue;
        } else if site.group.origin.position.is_none() {
            notes.push(note("is a group that these files do not declare, so only its provider is searched"));
        } else {
            match site.why_types_stay() {
                Some(reason) => notes.push(note(&format!("keeps its instance types: {reason}"))),
                None => match site.types().filter(|knob| knob.choices.len() > 1) {
                    Some(knob) => knobs.push(knob),
                    None => notes.push(note(
                        "keeps its instance types: no other that is allowed holds its tasks at a like price",
                    )),
                },
            }
            knobs.extend(site.minimum().into_iter().chain(site.distribution()));
        }
        knobs.extend(site.managed_scaling());
    }
    knobs.extend(scale_in_delays(survey));
    knobs
}

/// The knob for values that the user gave.
pub fn given(survey: &Survey, values: &[Setting]) -> Option<Knob> {
    let field = &values.first()?.field;
    let mut choices = Vec::from_iter(values.iter().map(|it| Choice::new(survey.scenario, it.text(), vec![it.clone()])));
    let is_of_group = field.resource.kind == Kind::Group && field.path == INSTANCE_TYPES;
    let site = is_of_group.then(|| Site::new(survey, field.resource.index)).flatten();
    let Some(shop) = site.as_ref().and_then(Site::shop) else {
        let mut numbered = Vec::from_iter(values.iter().map(|it| it.value.as_i64()).zip(choices));
        numbered.sort_by_key(|(number, _)| *number);
        return Some(Knob::ordered(&field.name, numbered.into_iter().map(|(_, it)| it).collect(), Influence::Middling));
    };
    for (choice, value) in choices.iter_mut().zip(values) {
        let first = value.value[0].as_str().and_then(|name| survey.cloud.catalog().get(name));
        first.into_iter().for_each(|kind| describe(choice, kind, &shop));
    }
    Some(Knob::placed(&field.name, choices, Influence::Large))
}

pub fn has_spot(survey: &Survey) -> bool {
    survey.cloud.groups().any(|(id, _)| uses_spot(survey, id)) || crate::Figures::from(survey.now).uses_spot
}

pub fn uses_spot(survey: &Survey, id: GroupId) -> bool {
    let distribution = survey.cloud.group(id).and_then(|group| group.spec.distribution());
    distribution.map_or_else(|| survey.cloud.group_template(id).is_spot(), |it| it.uses_spot())
}

fn scale_in_delays(survey: &Survey) -> impl Iterator<Item = Knob> {
    let scenario = survey.scenario;
    scenario.stack.providers.iter().enumerate().filter_map(move |(index, provider)| {
        let given = provider.managed_instances_provider.as_ref()?.infrastructure_optimization.scale_in_after;
        let now = given.map_or(scenario.assumptions.managed_instances.scale_in_after.0 as i64, i64::from);
        let is_used = survey.now.instances.iter().any(|it| it.provider.as_ref() == Some(&provider.name));
        let field = Field::new(scenario, Kind::Provider.at(index), SCALE_IN_AFTER);
        (is_used && provider.origin.position.is_some())
            .then(|| Knob::numeric(&field, now, SCALE_IN_DELAYS, Influence::Large))
    })
}

/// Types are alike by their size, and by their memory for each vCPU.
fn describe(choice: &mut Choice, kind: &InstanceType, shop: &Shop) {
    let (vcpus, memory) = (libm::log2(kind.vcpus.into()), libm::log2(kind.memory_mib.into()));
    choice.place = [vcpus * 0.4, (memory - vcpus) * 0.5];
    let known = shop.estimate(kind).zip(shop.estimate(shop.own[0]).or(Some(1.0)));
    choice.guess = known.map_or(1.0, |(estimate, now)| libm::log(estimate / now));
}

impl<'a> Site<'a> {
    fn new(survey: &'a Survey, index: usize) -> Option<Self> {
        let stack = &survey.scenario.stack;
        let group = &stack.groups[index];
        let scaling = stack.providers.iter().enumerate().find_map(|(index, provider)| {
            let settings = provider.auto_scaling_group_provider.as_ref()?;
            let scaling = settings.scaling().filter(|_| settings.group() == group.auto_scaling_group_name)?;
            Some((Kind::Provider.at(index), scaling))
        });
        let id = survey.cloud.group_id(group.auto_scaling_group_name.as_str())?;
        Some(Self { survey, resource: Kind::Group.at(index), group, id, scaling })
    }

    fn field(&self, resource: Resource, path: &str) -> Field {
        Field::new(self.survey.scenario, resource, path)
    }

    fn demand(&self) -> Demand {
        Demand::on(self.id, self.survey.cloud, self.survey.scenario, self.survey.now.duration)
    }

    fn is_used(&self) -> bool {
        let mut own = self
            .survey
            .now
            .instances
            .iter()
            .filter(|it| it.group.as_ref() == Some(&self.group.auto_scaling_group_name));
        own.any(|instance| instance.tasks_run > 0) || !self.demand().is_empty()
    }

    /// The largest and the smallest size that it has now.
    fn sizes(&self) -> (i64, i64) {
        let own = self.survey.now.groups.iter().filter(|it| it.name == self.group.auto_scaling_group_name);
        let sizes = own.flat_map(|it| &it.timeline).map(|row| i64::from(row.desired));
        (sizes.clone().max().unwrap_or(0), sizes.min().unwrap_or(0))
    }

    fn shop(&self) -> Option<Shop<'a>> {
        let (most, least) = self.sizes();
        Shop::new(self.survey.cloud, self.id, self.demand(), self.scaling.is_some() || most > least)
    }

    fn may_use_spot(&self) -> bool {
        let can_mix = self.group.template().is_some() && !self.survey.cloud.group_template(self.id).is_spot();
        can_mix
            && self.group.warm_pool.is_none()
            && (self.survey.request.allows_spot || uses_spot(self.survey, self.id))
    }

    fn why_types_stay(&self) -> Option<&'static str> {
        let field = self.field(self.resource, INSTANCE_TYPES);
        let template =
            self.group.template_name().and_then(|name| self.survey.scenario.stack.launch_template(name.as_str()));
        if self.survey.lab.has_assumed_workload() {
            Some("the assumed workload says nothing about which would suit")
        } else if self.group.is_weighted() {
            Some("it weighs them; give lists to try with --vary")
        } else if field.current(self.survey.scenario).value.is_null() {
            Some("its requirements choose them; give others to try with --vary")
        } else if self.group.overrides().iter().any(|entry| entry.launch_template_specification.is_some()) {
            Some("they have launch templates of their own; give lists to try with --vary")
        } else if self.group.overrides().is_empty() && template.is_none_or(|it| it.origin.position.is_none()) {
            Some("its launch template is not declared in these files")
        } else {
            None
        }
    }

    fn types(&self) -> Option<Knob> {
        let (Survey { scenario, request, .. }, mut shop) = (self.survey, self.shop()?);
        let field = self.field(self.resource, INSTANCE_TYPES);
        let length = shop.own.len().max(if self.may_use_spot() { SPOT_TYPES } else { 1 });
        let shapes = shop.shortlist(&scenario.types, request.allows_other_architecture);
        let mut choices = vec![Choice::as_now(field.current(scenario).text())];
        describe(&mut choices[0], shop.own[0], &shop);
        // A group that has several pools of Spot keeps several.
        let fewest = if uses_spot(self.survey, self.id) && scenario.types.is_empty() {
            shop.own.len().min(SPOT_TYPES - 1)
        } else {
            1
        };
        for kinds in shapes.into_iter().filter(|kinds| kinds.len() >= fewest) {
            let types = field.set(json!(Vec::from_iter(kinds.iter().take(length).map(|kind| &kind.name))));
            let mut choice =
                Choice::new(scenario, types.text(), [types].into_iter().chain(self.image_for(kinds[0])).collect());
            describe(&mut choice, kinds[0], &shop);
            choices.push(choice);
        }
        Some(Knob::placed(field.name, choices, Influence::Large))
    }

    /// An image that the type can boot, where the architecture of the stack's is known.
    fn image_for(&self, kind: &InstanceType) -> Option<Setting> {
        let mut templates = self.survey.scenario.stack.launch_templates.iter().enumerate();
        let (index, template) =
            templates.find(|(_, it)| Some(&it.launch_template_name) == self.group.template_name())?;
        template.image_architecture?;
        Some(self.field(Kind::Template.at(index), "image_architecture").set(kind.architecture.as_str()))
    }

    fn minimum(&self) -> Option<Knob> {
        let (peak, _) = self.sizes();
        let most = self.group.desired_capacity.unwrap_or(self.group.max_size).min(self.group.max_size);
        let sizes = [0, 1, 2, peak / 8, peak / 4, peak / 2, peak].into_iter().filter(|&size| size <= most.into());
        let field = self.field(self.resource, "min_size");
        self.scaling.map(|_| Knob::numeric(&field, self.group.min_size.into(), sizes, Influence::Middling))
    }

    fn managed_scaling(&self) -> Vec<Knob> {
        let is_declared = |(provider, _): &(Resource, _)| provider.origin(self.survey.scenario).position.is_some();
        let Some((provider, now)) = self.scaling.filter(is_declared) else { return Vec::new() };
        let field = |name| self.field(provider, &format!("{SCALING}.{name}"));
        let (least, most) = (i64::from(now.minimum_scaling_step_size), i64::from(now.maximum_scaling_step_size));
        // Every least step is at most every largest one, whichever are combined.
        let (peak, unlimited) = (self.sizes().0, ManagedScaling::default().maximum_scaling_step_size.into());
        let middle = (peak / 8).max(1).clamp(least.min(most), most);
        let leasts = [1, middle / 4, middle].into_iter().filter(|&step| step >= 1);
        vec![
            Knob::numeric(&field("target_capacity"), now.target_capacity.into(), TARGETS, Influence::Large),
            Knob::numeric(
                &field("instance_warmup_period"),
                now.instance_warmup_period.0 as i64,
                WARM_UPS,
                Influence::Middling,
            ),
            Knob::numeric(&field("minimum_scaling_step_size"), least, leasts, Influence::Small),
            Knob::numeric(&field("maximum_scaling_step_size"), most, [middle, unlimited], Influence::Middling),
        ]
    }

    fn distribution(&self) -> Vec<Knob> {
        if !self.may_use_spot() {
            return Vec::new();
        }
        let field = |name| self.field(self.resource, &format!("{DISTRIBUTION}.{name}"));
        let (now, (peak, _)) = (self.group.distribution().cloned().unwrap_or_default(), self.sizes());
        let (percentage, strategy) =
            (field("on_demand_percentage_above_base_capacity"), field("spot_allocation_strategy"));
        let mut share =
            Knob::numeric(&percentage, now.on_demand_percentage().into(), ON_DEMAND_PERCENTAGES, Influence::Large);
        let bases = [0, 1, 2, peak / 4, peak / 2].into_iter().filter(|&base| base <= self.group.max_size.into());
        let base = Knob::numeric(&field("on_demand_base_capacity"), now.base().into(), bases, Influence::Middling);
        if !now.uses_spot() {
            // Whoever starts with Spot should not get AWS's default of `lowest-price`.
            let advised = strategy.set(SPOT_STRATEGIES[0].to_string());
            let with_spot = share.choices.iter_mut().filter(|choice| !choice.settings.is_empty());
            with_spot
                .filter(|_| now.spot_allocation_strategy.is_none())
                .for_each(|it| it.settings.push(advised.clone()));
            share.advised = Some(strategy);
            return vec![share, base];
        }
        let others = SPOT_STRATEGIES.into_iter().filter(|&it| it != now.spot_strategy()).map(|it| it.to_string());
        let pools = field("spot_instance_pools").set(serde_json::Value::Null);
        let others =
            others.map(|it| Choice::new(self.survey.scenario, &it, vec![strategy.set(it.as_str()), pools.clone()]));
        let strategies = [Choice::as_now(now.spot_strategy().to_string())].into_iter().chain(others).collect();
        vec![share, base, Knob::ordered(strategy.name, strategies, Influence::Small)]
    }
}
