//! Finds the resources of a stack that a scenario names, by their names or their logical ids.

use plimsoll_model::ecs::{CapacityProvider, Cluster, Strategy};
use plimsoll_model::stack::Stack;
use plimsoll_model::{Declared, Diagnostic, Origin, nearest};

const LISTED: usize = 8;

/// The one resource that `word` names. `kind` is what a message calls it.
pub fn find<'a, T: 'a>(
    kind: &str,
    word: &str,
    resources: impl IntoIterator<Item = &'a Declared<T>>,
    name: impl Fn(&'a T) -> &'a str,
) -> Result<&'a Declared<T>, Diagnostic> {
    let resources: Vec<_> = resources.into_iter().collect();
    let by_name: Vec<_> = resources.iter().filter(|resource| name(&resource.value) == word).collect();
    let by_id = || resources.iter().filter(|it| it.id == word || is_generated(word, it, name(&it.value))).collect();
    match (if by_name.is_empty() { by_id() } else { by_name })[..] {
        [only] => return Ok(only),
        [] => {}
        _ => {
            let message = format!("the stack has several of `{word}`");
            return Err(Diagnostic::unusable(message).help(format!("give the {kind}'s logical id, or its `cluster`")));
        }
    }
    let names = || resources.iter().map(|resource| name(&resource.value));
    let help = match nearest(word, names().chain(resources.iter().map(|resource| resource.id.as_str()))) {
        Some(nearest) => format!("did you mean `{nearest}`?"),
        None if resources.is_empty() => "it has none at all".to_owned(),
        None => format!("it has {}", list(names())),
    };
    Err(Diagnostic::unusable(format!("the stack has no {kind} `{word}`")).help(help))
}

/// Whether `word` is what CloudFormation would call a resource without a name: `STACK-LOGICALID-RANDOM`.
fn is_generated<T>(word: &str, resource: &Declared<T>, name: &str) -> bool {
    let [random, id, _] = word.rsplitn(3, '-').collect::<Vec<_>>()[..] else { return false };
    id == resource.id && name == id && (12..=13).contains(&random.len())
}

/// The cluster that an entry names, or else the only one, or the only one that has the providers of its strategy.
pub fn cluster<'a>(
    stack: &'a Stack,
    named: Option<&str>,
    strategy: Option<&Strategy>,
    origin: &Origin,
) -> Result<&'a Cluster, Diagnostic> {
    let has_providers = |cluster: &&Declared<Cluster>| {
        let mut items = strategy.into_iter().flat_map(|strategy| strategy.iter());
        items.all(|item| cluster.capacity_providers.contains(&item.capacity_provider))
    };
    let fitting: Vec<_> = stack.clusters.iter().filter(has_providers).collect();
    let found = match (named, &stack.clusters[..], &fitting[..]) {
        (Some(word), ..) => find("cluster", word, &stack.clusters, |cluster| cluster.cluster_name.as_str()),
        (None, [only], _) | (None, _, &[only]) => Ok(only),
        (None, [], _) => Err(Diagnostic::unusable("the stack has no ECS cluster to run tasks in")
            .help("add the file that declares the cluster, or set a group's size with a `group` entry")),
        (None, clusters, _) => {
            let names = list(clusters.iter().map(|cluster| cluster.cluster_name.as_str()));
            let help = format!("in a scenario, set `cluster` to one of {names}");
            Err(Diagnostic::unusable("the stack has several clusters that could run these tasks").help(help))
        }
    };
    found.map(|cluster| &cluster.value).map_err(|error| error.at(origin.locate("cluster")))
}

/// An entry's strategy, with each provider under its name.
pub fn strategy(stack: &Stack, given: Option<Strategy>, origin: &Origin) -> Result<Option<Strategy>, Diagnostic> {
    let Some(mut strategy) = given else { return Ok(None) };
    for (index, item) in strategy.0.iter_mut().enumerate() {
        if !CapacityProvider::is_fargate(&item.capacity_provider) {
            let word = item.capacity_provider.as_str();
            let found = find("capacity provider", word, &stack.providers, |provider| provider.name.as_str());
            let position = origin.locate(&format!("strategy.{index}.capacity_provider"));
            item.capacity_provider = found.map_err(|error| error.at(position))?.name.clone();
        }
    }
    Ok(Some(strategy))
}

/// The strategy of an entry that gives none: the only provider, or else an empty one for the cluster's default.
pub fn default_strategy(cluster: &Cluster, origin: &Origin) -> Result<Strategy, Diagnostic> {
    let default = &cluster.default_capacity_provider_strategy;
    let providers: Vec<_> =
        cluster.capacity_providers.iter().filter(|name| !CapacityProvider::is_fargate(name)).collect();
    match providers[..] {
        _ if !default.is_empty() && !default.is_fargate() => Ok(Strategy::default()),
        [] => Ok(Strategy::default()),
        [only] => Ok(Strategy::only(only.clone())),
        _ => {
            let message =
                format!("`{}` has several capacity providers and no default among them", cluster.cluster_name);
            let names = list(providers.iter().map(|name| name.as_str()));
            let help =
                format!("in a scenario, set `strategy: [{{capacity_provider: NAME, weight: 1}}]` for any of {names}");
            Err(Diagnostic::unusable(message).help(help).at(origin.locate("strategy")))
        }
    }
}

fn list<'a>(names: impl ExactSizeIterator<Item = &'a str>) -> String {
    let rest = if names.len() > LISTED { format!(" and {} more", names.len() - LISTED) } else { String::new() };
    names.take(LISTED).map(|name| format!("`{name}`")).collect::<Vec<_>>().join(", ") + &rest
}

/// For a name that may also have been meant for something new.
pub fn or_give_task(error: Diagnostic) -> Diagnostic {
    let found = error.help.as_deref().unwrap_or_default().to_owned();
    let stop = if found.ends_with('?') { "" } else { "." };
    error.help(format!("{found}{stop} For a new one, add `task: {{cpu: 512, memory: 1024}}`"))
}
