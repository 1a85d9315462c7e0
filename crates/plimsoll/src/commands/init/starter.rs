//! The text of a first scenario for a user's stack.

use std::iter;
use std::path::{Component, Path, PathBuf};

use plimsoll_input::Overrides;
use plimsoll_input::yaml::scalar;
use plimsoll_model::{Diagnostic, Errors, Time};
use plimsoll_sim::{Starter, StarterGroup, StarterService};

const HEAD: &str = "\
# A scenario to start from. Its counts and times are made up: put in your own.
# `plimsoll schema scenario` describes every key, and `plimsoll import` writes a scenario from a cluster's history.";

const TAIL: &str = "\
# Standalone tasks, and a file of them with the columns arrival_s,duration_s,cpu,memory_mib,gpu:
#  - {run: report, task: {cpu: 256, memory: 512}, count: 10, at: 5m, lasts: 15m}
#  - {trace: jobs.csv}
# Something going wrong:
#faults:
#  - {kind: failed_instance, at: 1h30m}
";

/// The scenario that is to be saved at `path`.
pub fn scenario(stack: &[PathBuf], overrides: &Overrides, path: &Path) -> Result<String, Errors> {
    let bare = plimsoll_input::load(stack, overrides)?;
    if let Some(position) = &bare.origin.position {
        let error = Diagnostic::unusable("this is a scenario already").at(position);
        return Err(error.help("give it to `plimsoll simulate`, or name only the stack's files").into());
    }
    let Starter { services, groups } = Starter::of(&bare)?;
    let files = stack.iter().map(|file| seen_from(path, file)).collect::<Result<Vec<_>, _>>()?;

    let mut lines = vec![HEAD.to_owned(), format!("stack: [{}]", joined(files.iter().map(|file| scalar(file))))];
    if !overrides.parameters.is_empty() {
        let pairs = overrides.parameters.iter().map(|(key, value)| format!("{}: {}", scalar(key), scalar(value)));
        lines.push(format!("parameters: {{{}}}", joined(pairs)));
    }
    lines.extend(overrides.region.iter().map(|region| format!("region: {region}")));
    lines.push("duration: 2h\nworkload:".to_owned());
    lines.extend(services.iter().flat_map(|it| service(it, bare.stack.clusters.len() > 1)));
    lines.extend(groups.iter().flat_map(group));
    lines.push(TAIL.to_owned());
    Ok(lines.join("\n"))
}

fn service(service: &StarterService, needs_cluster: bool) -> Vec<String> {
    let mut lines = vec![format!("  - service: {}", scalar(service.name.as_str()))];
    lines.extend(needs_cluster.then(|| format!("    cluster: {}", scalar(service.cluster.as_str()))));
    if let Some((size, strategy)) = &service.new {
        lines.push(format!("    task: {{cpu: {}, memory: {}}}", size.cpu, size.memory_mib));
        let items = strategy.iter().map(|item| {
            let (name, base, weight) = (scalar(item.capacity_provider.as_str()), item.base, item.weight);
            format!("{{capacity_provider: {name}, base: {base}, weight: {weight}}}")
        });
        let way =
            if strategy.is_empty() { "launch_type: EC2".into() } else { format!("strategy: [{}]", joined(items)) };
        lines.push(format!("    {way}"));
    }
    lines.extend([desired(&service.desired), "    deploy: [1h]".to_owned()]);
    lines
}

fn group(group: &StarterGroup) -> Vec<String> {
    let mut lines = vec![format!("  - group: {}", scalar(group.name.as_str())), desired(&group.desired)];
    lines.extend(group.max_size.map(|size| format!("    max_size: {size}")));
    lines
}

fn desired(counts: &[(Time, u32)]) -> String {
    format!("    desired: {{{}}}", joined(counts.iter().map(|(at, count)| format!("{at}: {count}"))))
}

fn joined(items: impl Iterator<Item = String>) -> String {
    Vec::from_iter(items).join(", ")
}

/// How a scenario at `scenario` names `file`, so that the two can move together.
fn seen_from(scenario: &Path, file: &Path) -> Result<String, Diagnostic> {
    let real = |path: &Path| {
        path.canonicalize().map_err(|error| {
            Diagnostic::unusable(format!("cannot find {}: {}", path.display(), error.kind()))
                .help("name the stack's own files, and a folder that exists for `--save`")
        })
    };
    let folder = scenario.parent().filter(|folder| !folder.as_os_str().is_empty());
    let (folder, file) = (real(folder.unwrap_or(Path::new(".")))?, real(file)?);
    let shared = iter::zip(folder.components(), file.components()).take_while(|(ours, its)| ours == its).count();
    let up = folder.components().skip(shared).map(|_| Component::ParentDir);
    let relative = PathBuf::from_iter(up.chain(file.components().skip(shared)));
    Ok(if relative.as_os_str().is_empty() { ".".to_owned() } else { relative.to_string_lossy().into_owned() })
}
