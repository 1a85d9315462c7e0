//! The cluster as a scenario, with its stack in a file beside it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use plimsoll_model::{Seconds, TypeName};
use serde_json::{Value, json};

use super::Inspector;
use crate::stack::Documents;
use crate::view::Phase;

const DURATION: Seconds = Seconds::HOUR;

impl Inspector<'_> {
    /// Each file's path and text. The scenario, at `path`, comes last, as it names the other.
    pub fn scenario(&self, documents: &Documents, path: &Path) -> [(PathBuf, String); 2] {
        let stack = format!("{}.stack.json", path.file_stem().unwrap_or_default().to_string_lossy());
        // JSON is YAML too, and keeps every name from being read as anything else.
        let mut lines = vec![
            "# A real cluster as `plimsoll inspect` saw it. Run it with `plimsoll simulate THIS`.".to_owned(),
            "# Its tasks are placed afresh, so they may pack better than in the cluster.".to_owned(),
            format!("stack: {}", json!([stack])),
            format!("region: {}", json!(self.catalog.region())),
            format!("duration: {DURATION}"),
        ];
        let memory = self.registered_memory();
        lines.extend((!memory.is_empty()).then(|| format!("pricing:\n  registered_memory: {}", json!(memory))));
        let runs = self.runs();
        if !runs.is_empty() {
            lines.push("# How long these standalone tasks last is unknown. They are assumed to run throughout.".into());
            lines.push("workload:".to_owned());
            lines.extend(runs.iter().map(|run| format!("  - {run}")));
        }
        let documents =
            documents.files.iter().map(|(_, it)| it.as_array().map_or(std::slice::from_ref(it), Vec::as_slice));
        let mut documents = Value::from_iter(documents.flatten().cloned());
        drop_tags(&mut documents);
        [(path.with_file_name(stack), format!("{documents:#}\n")), (path.to_owned(), lines.join("\n") + "\n")]
    }

    /// What each of the groups' types was seen to register, before the agent's reserve.
    fn registered_memory(&self) -> BTreeMap<&TypeName, u32> {
        let seen = self.view.instances.values().filter_map(|instance| {
            let template = self.cloud.group_template(self.cloud.group_id(instance.group.as_ref()?.as_str())?);
            let mib = self.view.host_of(&instance.id)?.registered.memory_mib + template.agent.reserved_memory_mib;
            let kind = self.catalog.get(instance.instance_type.as_str())?;
            let is_news = mib != kind.registered_memory_mib && (1..=kind.memory_mib).contains(&mib);
            is_news.then_some((&instance.instance_type, mib))
        });
        seen.collect()
    }

    /// An entry for each kind of standalone task that runs on a provider, or waits for one.
    fn runs(&self) -> Vec<Value> {
        let mut counts = BTreeMap::<_, u32>::new();
        for task in self.view.tasks.values().filter(|task| task.service.is_none() && task.phase != Phase::Stopping) {
            let of_host = || self.view.hosts.get(task.host.as_ref()?)?.provider.as_ref();
            let provider = task.provider.as_ref().or_else(of_host).filter(|it| self.view.providers.contains_key(*it));
            if let Some(provider) = provider {
                *counts.entry((&task.definition, &task.shape, provider)).or_default() += 1;
            }
        }
        let entries = counts.into_iter().zip(1..).map(|(((definition, shape, provider), count), number)| {
            let family = definition.as_str().split(':').next().unwrap_or_default();
            let mut task = json!({"cpu": shape.size.cpu, "memory": shape.size.memory_mib});
            let ports = Vec::from_iter(shape.ports.iter().map(|port| port.number));
            let options = [
                ("gpu", (shape.size.gpu > 0).then(|| json!(shape.size.gpu))),
                ("network_mode", (shape.size.interfaces > 0).then(|| json!("awsvpc"))),
                ("host_ports", (!ports.is_empty()).then(|| json!(ports))),
                ("architecture", shape.architecture.map(|architecture| json!(architecture))),
            ];
            options.into_iter().filter_map(|(key, value)| Some((key, value?))).for_each(|(key, it)| task[key] = it);
            json!({
                "run": format!("{family}-{number}"), "task": task, "count": count, "lasts": DURATION.to_string(),
                "strategy": [{"capacity_provider": provider, "weight": 1}],
            })
        });
        entries.collect()
    }
}

/// A tag may hold anything, and only ECS's own on a group bears on capacity.
fn drop_tags(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(drop_tags),
        Value::Object(members) => {
            for (key, member) in members {
                match member {
                    Value::Array(tags) if key.eq_ignore_ascii_case("tags") => {
                        tags.retain(|tag| tag["Key"] == "AmazonECSManaged");
                    }
                    other => drop_tags(other),
                }
            }
        }
        _ => {}
    }
}
