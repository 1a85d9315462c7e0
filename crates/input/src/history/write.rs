//! A replay as a scenario file and its traces.

use std::path::{Path, PathBuf};

use plimsoll_model::{Architecture, Diagnostic, Resources, Seconds, Time};

use super::metrics::Measure;
use super::replay::{Real, Replay, Submission};
use super::services::Service;
use crate::text::DOCUMENT_LIMIT_MIB;
use crate::yaml::{escaped, scalar};

const SETTLE: Seconds = Seconds::HOUR;
const LINE_WIDTH: usize = 100;
/// What a service's weights add up to.
const WEIGHTS: usize = 100;

impl Replay {
    /// Each file's path and text. The scenario, at `path`, comes last, as it names the others.
    pub fn files(&self, path: &Path) -> Result<Vec<(PathBuf, String)>, Diagnostic> {
        let (mut files, mut lines) = (Vec::new(), self.head());
        lines.push("workload:".to_owned());
        lines.extend(self.services.iter().flat_map(|(name, service)| self.service(name, service)));
        let stem = path.file_stem().unwrap_or_default().to_string_lossy();
        for ((submission, tasks), number) in self.traces.iter().zip(1..) {
            let name = if number == 1 { format!("{stem}.tasks.csv") } else { format!("{stem}.tasks-{number}.csv") };
            lines.extend(trace(&name, submission));
            files.push((path.with_file_name(name), rows(tasks)));
        }
        lines.extend((!self.real.is_empty()).then(|| "real:".to_owned()));
        lines.extend(self.real.iter().flat_map(real));
        let text = lines.join("\n") + "\n";
        if text.len() as u64 > DOCUMENT_LIMIT_MIB << 20 {
            let message = format!("the scenario would be larger than the limit of {DOCUMENT_LIMIT_MIB} MiB");
            return Err(Diagnostic::unusable(message).help("import a shorter time"));
        }
        files.push((path.to_owned(), text));
        Ok(files)
    }

    fn head(&self) -> Vec<String> {
        let mut lines =
            vec!["# What a cluster was asked to run. Replay it with `plimsoll simulate THIS STACK`.".to_owned()];
        lines.extend(self.gaps.iter().map(|gap| format!("# Gap: {}", escaped(&gap.message))));
        lines.extend(self.region.iter().map(|region| format!("region: {}", scalar(region))));
        lines.extend([format!("start: {}", self.start()), format!("duration: {}", self.duration())]);
        lines.push(format!("settle: {SETTLE}"));
        lines
    }

    fn service(&self, name: &str, service: &Service) -> Vec<String> {
        let mut lines = vec![format!("  - service: {}", scalar(name)), "    recorded: true".to_owned()];
        if let Some((size, profile)) = service.profile.as_ref().and_then(|profile| Some((profile.size?, profile))) {
            let mut task = vec![format!("cpu: {}", size.cpu), format!("memory: {}", size.memory_mib)];
            task.extend((size.gpu > 0).then(|| format!("gpu: {}", size.gpu)));
            task.extend(options(profile.is_awsvpc, profile.architecture));
            lines.push(flow("task", MAP, task));
        }
        if service.is_daemon {
            lines.push("    daemon: true".to_owned());
            return lines;
        }
        if self.has_several_providers && !service.providers.is_empty() {
            let all: usize = service.providers.values().sum();
            let items = service.providers.iter().map(|(name, tasks)| share(name, (tasks * WEIGHTS).div_ceil(all)));
            lines.push(flow("strategy", LIST, items));
        }
        lines.push(flow("desired", MAP, service.desired.iter().map(|(at, count)| format!("{at}: {count}"))));
        if !service.deployments.is_empty() {
            lines.push(flow("deploy", LIST, service.deployments.iter().map(Time::to_string)));
        }
        lines
    }
}

fn trace(file: &str, submission: &Submission) -> Vec<String> {
    let mut lines = vec![format!("  - trace: {}", scalar(file))];
    let task = options(submission.is_awsvpc, submission.architecture);
    lines.extend((!task.is_empty()).then(|| flow("task", MAP, task)));
    lines.extend(submission.provider.iter().map(|name| flow("strategy", LIST, [share(name, 1)])));
    lines
}

fn rows(tasks: &[(Time, Seconds, Resources)]) -> String {
    let rows =
        tasks.iter().map(|(at, lasts, it)| format!("{},{},{},{},{}\n", at.0, lasts.0, it.cpu, it.memory_mib, it.gpu));
    ["arrival_s,duration_s,cpu,memory_mib,gpu\n".to_owned()].into_iter().chain(rows).collect()
}

fn real(Real { measure, name, values }: &Real) -> Vec<String> {
    let metric = if *measure == Measure::Instances { "instances" } else { "reservation" };
    let mut lines = vec![format!("  - metric: {metric}")];
    lines.extend((!name.is_empty()).then(|| format!("    of: {}", scalar(name))));
    let point = |(at, value): &(Time, Option<f64>)| match value {
        Some(value) => format!("{at}: {}", (value * 100.0).round() / 100.0),
        None => format!("{at}: null"),
    };
    lines.push(flow("values", MAP, values.iter().map(point)));
    lines
}

fn options(is_awsvpc: bool, architecture: Option<Architecture>) -> Vec<String> {
    let mode = is_awsvpc.then(|| "network_mode: awsvpc".to_owned());
    mode.into_iter().chain(architecture.map(|architecture| format!("architecture: {architecture}"))).collect()
}

fn share(provider: &str, weight: usize) -> String {
    format!("{{capacity_provider: {}, weight: {weight}}}", scalar(provider))
}

const MAP: [char; 2] = ['{', '}'];
const LIST: [char; 2] = ['[', ']'];

/// A key of an entry with its items, on as many lines as they need.
fn flow(key: &str, [open, close]: [char; 2], items: impl IntoIterator<Item = String>) -> String {
    let (mut text, mut line_start) = (format!("    {key}: {open}"), 0);
    for (index, item) in items.into_iter().enumerate() {
        if index > 0 && text.len() - line_start + item.len() > LINE_WIDTH {
            line_start = text.len();
            text += ",\n      ";
        } else if index > 0 {
            text += ", ";
        }
        text += &item;
    }
    format!("{text}{close}")
}
