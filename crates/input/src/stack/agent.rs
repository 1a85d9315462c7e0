//! Finds the ECS agent's settings in user data.
//!
//! Scripts are searched and not run, which serves shell, PowerShell, cloud-init and `cfn-init` alike. Bottlerocket's
//! user data is TOML.

use std::collections::BTreeMap;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use plimsoll_model::group::{AgentSettings, LaunchTemplate};
use plimsoll_model::{Declared, Diagnostic, Written};

use super::draft::{name_in, written};
use super::{mime, unmodelled, unseen};
use crate::document::{Entry, Node};

const CLUSTER: &str = "ECS_CLUSTER";

struct Setting {
    variable: &'static str,
    /// Its key below Bottlerocket's `settings`.
    bottlerocket: Option<[&'static str; 2]>,
    field: &'static str,
    /// `None` if the text is not a value of the setting.
    apply: fn(&mut AgentSettings, &str) -> Option<()>,
}

const SETTINGS: [Setting; 8] = [
    Setting {
        variable: CLUSTER,
        bottlerocket: Some(["ecs", "cluster"]),
        field: "cluster",
        apply: |agent, text| {
            let name = name_in(text);
            let is_name =
                !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte));
            is_name.then(|| agent.cluster = Some(name.into()))
        },
    },
    Setting {
        variable: "ECS_RESERVED_MEMORY",
        bottlerocket: Some(["ecs", "reserved-memory"]),
        field: "reserved_memory_mib",
        apply: |agent, text| text.parse().ok().map(|mib| agent.reserved_memory_mib = mib),
    },
    Setting {
        variable: "ECS_RESERVED_PORTS",
        bottlerocket: None,
        field: "reserved_ports",
        apply: |agent, text| serde_json::from_str(text).ok().map(|ports| agent.reserved_ports = Some(ports)),
    },
    Setting {
        variable: "ECS_RESERVED_PORTS_UDP",
        bottlerocket: None,
        field: "reserved_udp_ports",
        apply: |agent, text| serde_json::from_str(text).ok().map(|ports| agent.reserved_udp_ports = ports),
    },
    Setting {
        variable: "ECS_INSTANCE_ATTRIBUTES",
        bottlerocket: Some(["ecs", "instance-attributes"]),
        field: "attributes",
        apply: |agent, text| serde_json::from_str(text).ok().map(|attributes| agent.attributes = attributes),
    },
    Setting {
        variable: "ECS_ENABLE_SPOT_INSTANCE_DRAINING",
        bottlerocket: Some(["ecs", "enable-spot-instance-draining"]),
        field: "spot_draining",
        apply: |agent, text| flag(text).map(|on| agent.spot_draining = on),
    },
    Setting {
        variable: "ECS_WARM_POOLS_CHECK",
        bottlerocket: Some(["autoscaling", "should-wait"]),
        field: "warm_pools_check",
        apply: |agent, text| flag(text).map(|on| agent.warm_pools_check = on),
    },
    Setting {
        variable: "ECS_CONTAINER_STOP_TIMEOUT",
        bottlerocket: Some(["ecs", "container-stop-timeout"]),
        field: "stop_timeout",
        apply: |agent, text| text.parse().ok().map(|timeout| agent.stop_timeout = Some(timeout)),
    },
];

/// Turning one of these off changes what an instance can hold.
const UNMODELLED_SWITCHES: [&str; 3] = ["ECS_ENABLE_GPU_SUPPORT", "ECS_ENABLE_HIGH_DENSITY_ENI", "ECS_ENABLE_TASK_ENI"];

/// Sets the agent of `template` from its user data, in Base64, and then from its other scripts.
pub fn configure(
    template: &mut Declared<LaunchTemplate>,
    user_data: Option<&Entry>,
    setup: &[Node],
    notes: &mut Vec<Diagnostic>,
) {
    template.origin.fields.extend(user_data.map(|entry| ("user_data".to_owned(), written(entry))));
    let text = user_data.map(|entry| Some((decoded(&template.id, entry, notes)?, &entry.position)));
    template.value.has_unseen_setup =
        text.as_ref().is_some_and(|text| text.as_ref().is_none_or(|(script, _)| unseen::is_in(script)));
    template.origin.guessed.extend(matches!(text, Some(None)).then(|| "agent".to_owned()));
    let user_data = text.flatten();
    let setup = setup.iter().filter_map(|script| Some((script.sketch()?.to_owned(), &script.position)));
    let mut unreadable = BTreeMap::new();
    for (script, position) in user_data.into_iter().chain(setup) {
        let toml = bottlerocket(&script);
        let is_toml = toml.is_some();
        for (variable, text) in toml.unwrap_or_else(|| assignments(&script)) {
            if UNMODELLED_SWITCHES.contains(&variable) && flag(&text) == Some(false) {
                notes.push(unmodelled::warning(&template.id, &format!("`{variable}=false`"), Some(position)));
            }
            let Some(setting) = SETTINGS.iter().find(|setting| setting.variable == variable) else { continue };
            let path = format!("agent.{}", setting.field);
            if (setting.apply)(&mut template.value.agent, &text).is_some() {
                let in_toml = setting.bottlerocket.filter(|_| is_toml);
                let key = in_toml.map_or_else(|| variable.to_owned(), |[table, key]| format!("settings.{table}.{key}"));
                template.origin.fields.insert(path, Written { key, position: position.clone() });
                continue;
            }
            template.value.has_unseen_setup = true;
            template.origin.guessed.insert(path.clone());
            if variable != CLUSTER {
                let message = format!(
                    "`{}` sets `{variable}` to `{text}`, which cannot be read: it is taken as unset",
                    template.id
                );
                unreadable.insert(path, Diagnostic::warning(message).help("write the value itself").at(position));
            }
        }
    }
    notes.extend(
        unreadable.into_iter().filter(|(path, _)| !template.origin.fields.contains_key(path)).map(|(_, note)| note),
    );
}

fn decoded(id: &str, user_data: &Entry, notes: &mut Vec<Diagnostic>) -> Option<String> {
    let encoded: String = user_data.node.sketch().unwrap_or("?").split_whitespace().collect();
    let bytes = BASE64_STANDARD.decode(encoded);
    if bytes.is_err() && user_data.node.as_unknown().is_none() {
        let error = Diagnostic::refused(format!("the user data of `{id}` is not in Base64"));
        notes.push(error.help("wrap it in `Fn::Base64`").at(&user_data.position));
        return None;
    }
    let text = bytes.ok().and_then(|bytes| String::from_utf8(bytes).ok()).and_then(|text| mime::decoded(&text));
    if text.is_none() {
        let message = format!("the user data of `{id}` cannot be read here: assumed the ECS agent's default settings");
        notes.push(Diagnostic::assumption(message).at(&user_data.position));
    }
    text
}

fn flag(text: &str) -> Option<bool> {
    text.trim_start_matches('$').to_lowercase().parse().ok()
}

/// The settings as the agent's variables, if `script` is Bottlerocket's TOML.
fn bottlerocket(script: &str) -> Option<Vec<(&'static str, String)>> {
    let root: serde_json::Value = toml::from_str(script).ok()?;
    let settings = root.get("settings")?;
    let assignment = |setting: &Setting| {
        let [table, key] = setting.bottlerocket?;
        let value = settings.get(table)?.get(key)?;
        Some((setting.variable, value.as_str().map_or_else(|| value.to_string(), str::to_owned)))
    };
    Some(SETTINGS.iter().filter_map(assignment).collect())
}

/// Each `ECS_NAME=value` outside comments, and PowerShell's ways to say the same.
fn assignments(script: &str) -> Vec<(&str, String)> {
    let mut found = Vec::new();
    for line in script.lines().filter(|line| !line.trim_start().starts_with('#')) {
        let line = line.split_once(" # ").map_or(line, |(code, _)| code);
        if let Some((_, arguments)) = line.split_once("Initialize-ECSAgent") {
            found.extend(arguments.split_once("-Cluster ").map(|(_, rest)| (CLUSTER, value_at(rest.trim_start()))));
        }
        let mut rest = line;
        while let Some(start) = rest.find("ECS_") {
            let is_whole_word = !rest[..start].ends_with(|before: char| before.is_ascii_uppercase() || before == '_');
            rest = &rest[start..];
            let (variable, after) =
                rest.split_at(rest.find(|c: char| !c.is_ascii_uppercase() && c != '_').unwrap_or(rest.len()));
            let argument = || after.strip_prefix(['"', '\''])?.strip_prefix(',').map(str::trim_start);
            found.extend(
                after
                    .strip_prefix('=')
                    .or_else(argument)
                    .filter(|_| is_whole_word)
                    .map(|value| (variable, value_at(value))),
            );
            rest = after;
        }
    }
    found
}

/// The word, JSON list or JSON object with which `text` starts, without the script's quoting.
fn value_at(text: &str) -> String {
    const LONGEST: usize = 2048;
    let text = text[..text.floor_char_boundary(LONGEST)].trim_start_matches(['"', '\'', '\\']);
    let end = match text.chars().next() {
        Some('{') => text.find('}').map(|end| end + 1),
        Some('[') => text.find(']').map(|end| end + 1),
        _ => text.find(|c: char| c.is_whitespace() || "\"'\\`;>|&,)".contains(c)),
    };
    text[..end.unwrap_or(text.len())].replace(['\\', '`'], "")
}
