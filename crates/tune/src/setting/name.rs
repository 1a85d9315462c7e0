//! From a name such as `hosts.target-capacity` to a field, and back.
//!
//! A name is a resource's, and then the end of one of its paths in any case style, or a short name.

use std::iter::successors;

use plimsoll_input::document::same_word;
use plimsoll_model::scenario::Scenario;
use plimsoll_model::{Diagnostic, nearest};

use super::{INSTANCE_TYPES, Kind, Resource, shape};

/// Each with the end of the path that it stands for. Of several for one path, the first is printed.
const SHORT: [(&str, &str); 20] = [
    ("instance-type", INSTANCE_TYPES),
    ("managed-scaling", "managed_scaling.status"),
    ("warmup", "instance_warmup_period"),
    ("min-step", "minimum_scaling_step_size"),
    ("max-step", "maximum_scaling_step_size"),
    ("termination-protection", "managed_termination_protection"),
    ("draining", "managed_draining"),
    ("capacity-option", "capacity_option_type"),
    ("on-demand-base", "on_demand_base_capacity"),
    ("on-demand-percentage", "on_demand_percentage_above_base_capacity"),
    ("on-demand-strategy", "on_demand_allocation_strategy"),
    ("spot-strategy", "spot_allocation_strategy"),
    ("architecture", "image_architecture"),
    ("placement", "placement_strategy"),
    ("strategy", "capacity_provider_strategy"),
    ("strategy", "default_capacity_provider_strategy"),
    ("cooldown", "default_cooldown"),
    ("protect-from-scale-in", "new_instances_protected_from_scale_in"),
    ("ordered-placement-strategy", "placement_strategy"),
    ("placement-strategies", "placement_strategy"),
];

/// What is offered to a user whose name is near to none.
const USUAL: [&str; 12] = [
    "target-capacity",
    "warmup",
    "min-step",
    "max-step",
    "instance-type",
    "min-size",
    "max-size",
    "on-demand-percentage",
    "scale-in-after",
    "capacity-option",
    "placement",
    "strategy",
];
const LISTED: usize = 8;

/// A field that a resource's name reaches.
struct Candidate {
    resource: Resource,
    path: String,
    /// The path, with its provider's name in place of the index of a strategy's item.
    spelled: String,
    /// Whether the structure that would hold it is there.
    has_parent: bool,
}

pub fn resolve(scenario: &Scenario, name: &str) -> Result<(Resource, String), Diagnostic> {
    // Names may hold dots, so each dot is tried, from the last.
    let readings = name.rmatch_indices('.').map(|(dot, _)| (&name[..dot], &name[dot + 1..]));
    let readings = readings.map(|(word, rest)| (word, rest, called(scenario, word)));
    let mut first_error = None;
    for (word, rest, resources) in readings.filter(|(.., resources)| !resources.is_empty()) {
        let candidates: Vec<_> = resources.iter().flat_map(|&resource| reach(scenario, resource)).collect();
        let error = match &best(&candidates, rest)[..] {
            [only] => return Ok((only.resource, only.path.clone())),
            [] => no_such_setting(scenario, word, rest, &candidates),
            several => {
                let names = several.iter().map(|found| of(scenario, found.resource, &found.path));
                Diagnostic::unusable(format!("`{name}` could be several settings"))
                    .help(format!("write one of {}", list(names)))
            }
        };
        first_error.get_or_insert(error);
    }
    Err(first_error.unwrap_or_else(|| no_such_resource(scenario, name)))
}

/// The shortest name of a field, by the provider that it is behind if there is one.
pub fn of(scenario: &Scenario, resource: Resource, path: &str) -> String {
    let fronts = Resource::all(scenario).filter(|&front| line(scenario, front).any(|behind| behind == resource));
    let words = fronts.flat_map(|front| [front.name(scenario), front.id(scenario)]).map(str::to_owned);
    let own = resource.name(scenario);
    let ordinal = called(scenario, own).iter().position(|other| *other == resource).unwrap_or(0) + 1;
    let last_resort = format!("{own}#{ordinal}");
    let named_by = |word: String| {
        let candidates: Vec<_> = called(scenario, &word).into_iter().flat_map(|it| reach(scenario, it)).collect();
        let is_it = |found: &Candidate| found.resource == resource && found.path == path;
        let means_it = |end: &String| matches!(best(&candidates, end)[..], [only] if is_it(only));
        let end = candidates.iter().find(|found| is_it(found))?.ends().find(means_it)?;
        Some(format!("{word}.{end}"))
    };
    words.chain([last_resort]).find_map(named_by).unwrap_or_else(|| format!("{own}.{}", path.replace('_', "-")))
}

/// The resources that have a name or an id. `NAME#2` is the second of those that share a name.
fn called(scenario: &Scenario, word: &str) -> Vec<Resource> {
    let all = |word| Resource::all(scenario).filter(move |it| it.name(scenario) == word || it.id(scenario) == word);
    let nth = || {
        let (word, ordinal) = word.rsplit_once('#')?;
        all(word).nth(ordinal.parse::<usize>().ok()?.checked_sub(1)?)
    };
    let found: Vec<_> = all(word).collect();
    if found.is_empty() { Vec::from_iter(nth()) } else { found }
}

/// A resource and those behind it, but for a launch template that other groups use too.
fn line(scenario: &Scenario, resource: Resource) -> impl Iterator<Item = Resource> {
    let is_shared = |template: &Resource| {
        let used = scenario.stack.groups.iter().filter_map(|group| group.template_name());
        template.kind == Kind::Template && used.filter(|it| it.as_str() == template.name(scenario)).count() > 1
    };
    successors(Some(resource), move |front| front.behind(scenario).filter(|behind| !is_shared(behind)))
}

fn reach(scenario: &Scenario, front: Resource) -> Vec<Candidate> {
    let mut found = Vec::new();
    let mut has_overrides = false;
    for resource in line(scenario, front) {
        let json = resource.json(scenario);
        let mut paths = shape::paths(resource.kind, &json);
        if resource.kind == Kind::Group || !json["managed_instances_provider"].is_null() {
            paths.push(INSTANCE_TYPES.to_owned());
        }
        // A group's overrides take the place of these.
        paths.retain(|path| !(has_overrides && path.starts_with("instance_requirements")));
        has_overrides = resource.kind == Kind::Group && !scenario.stack.groups[resource.index].overrides().is_empty();
        found.extend(paths.into_iter().map(|path| {
            let parent = path.rsplit_once('.').map_or("", |(parent, _)| parent);
            let holder = shape::at(&json, parent);
            let spelled = match (holder["capacity_provider"].as_str(), path.split('.').collect::<Vec<_>>().as_slice()) {
                (Some(provider), [strategy, _, field]) => format!("{strategy}.{provider}.{field}"),
                _ => path.clone(),
            };
            Candidate { resource, has_parent: !holder.is_null(), path, spelled }
        }));
    }
    found
}

/// The fields that `rest` may mean. A short name comes first, then a whole path, then a structure that is there.
fn best<'a>(candidates: &'a [Candidate], rest: &str) -> Vec<&'a Candidate> {
    let rank = |candidate: &Candidate| {
        let paths = [&candidate.path, &candidate.spelled];
        let is_short = SHORT.iter().any(|(short, end)| same_word(short, rest) && ends_with(&candidate.path, end));
        let is_whole = paths.iter().any(|path| same_word(path, rest));
        (is_short || paths.iter().any(|path| ends_with(path, rest))).then_some((
            is_short,
            is_whole,
            candidate.has_parent,
        ))
    };
    let top = candidates.iter().filter_map(rank).max();
    let mut found: Vec<_> = candidates.iter().filter(|candidate| top.is_some() && rank(candidate) == top).collect();
    found.sort_by_key(|candidate| (candidate.resource, &candidate.path));
    found.dedup_by_key(|candidate| (candidate.resource, &candidate.path));
    found
}

fn ends_with(path: &str, end: &str) -> bool {
    let mut keys = path.rsplit('.');
    end.rsplit('.').all(|word| keys.next().is_some_and(|key| same_word(key, word)))
}

impl Candidate {
    /// Its short names, and then ever more of its path.
    fn ends(&self) -> impl Iterator<Item = String> {
        let short = SHORT.iter().filter(|(_, end)| ends_with(&self.path, end)).map(|(short, _)| (*short).to_owned());
        let starts = self.spelled.rmatch_indices('.').map(|(dot, _)| dot + 1).chain([0]);
        // Alone, these would not say what they are of.
        let ends =
            starts.map(|start| &self.spelled[start..]).filter(|end| !["min", "max", "base", "weight"].contains(end));
        short.chain(ends.map(|end| end.replace('_', "-")))
    }
}

fn no_such_setting(scenario: &Scenario, word: &str, rest: &str, candidates: &[Candidate]) -> Diagnostic {
    let letters = |text: &str| text.to_lowercase().replace(['-', '_'], "");
    let typed = letters(rest);
    let is_near = |end: &String| {
        let end = letters(end);
        nearest(&typed, [end.as_str()]).is_some() || typed.len() > 3 && end.contains(&typed)
    };
    let names_one = |end: &String| best(candidates, end).len() == 1;
    let mut near = Vec::new();
    for end in candidates.iter().filter_map(|it| it.ends().take(2).filter(is_near).find(names_one)) {
        near.extend((!near.contains(&end)).then_some(end));
    }
    let in_full = |end: String| format!("{word}.{end}");
    let elsewhere = elsewhere(scenario, rest);
    let help = if !elsewhere.is_empty() {
        format!("it is a setting of something else: did you mean {}?", list(elsewhere.into_iter()))
    } else if near.is_empty() {
        let usual = USUAL.into_iter().map(str::to_owned).filter(names_one).map(in_full);
        format!("write one of AWS's field names, or a short name such as {}", list(usual))
    } else {
        format!("did you mean {}?", list(near.into_iter().map(in_full)))
    };
    Diagnostic::unusable(format!("`{word}` has no setting `{rest}`")).help(help)
}

/// The first few names of the setting, of whichever resources have it.
fn elsewhere(scenario: &Scenario, rest: &str) -> Vec<String> {
    let of_resource = |resource| {
        let own = Vec::from_iter(reach(scenario, resource).into_iter().filter(|it| it.resource == resource));
        Vec::from_iter(best(&own, rest).into_iter().map(|found| (resource, found.path.clone())))
    };
    let fields = Resource::all(scenario).flat_map(of_resource).take(LISTED);
    fields.map(|(resource, path)| of(scenario, resource, &path)).collect()
}

fn no_such_resource(scenario: &Scenario, name: &str) -> Diagnostic {
    let words = Resource::all(scenario).flat_map(|resource| [resource.name(scenario), resource.id(scenario)]);
    let names = || {
        let named = Resource::all(scenario).filter(|resource| resource.kind != Kind::Template);
        list(named.map(|resource| resource.name(scenario).to_owned()))
    };
    let Some((word, _)) = name.rsplit_once('.') else {
        let help = format!("write RESOURCE.SETTING, where RESOURCE is {}", names());
        return Diagnostic::unusable(format!("`{name}` does not say whose setting it is")).help(help);
    };
    let help = nearest(word, words).map_or_else(|| format!("name {}", names()), |it| format!("did you mean `{it}`?"));
    Diagnostic::unusable(format!("there is no provider, group, cluster, service or run `{word}`")).help(help)
}

fn list(names: impl Iterator<Item = String>) -> String {
    let names: Vec<_> = names.map(|name| format!("`{name}`")).collect();
    match &names[..] {
        _ if names.len() > LISTED => format!("{} or {} more", names[..LISTED].join(", "), names.len() - LISTED),
        [most @ .., last] if !most.is_empty() => format!("{} or {last}", most.join(", ")),
        one => one.concat(),
    }
}
