//! User data often holds secrets, so none of its text is kept: the agent's settings are read, and written anew.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use plimsoll_input::read_boot;
use plimsoll_model::ClusterName;
use plimsoll_model::group::{AgentSettings, LaunchTemplate};
use serde_json::json;

/// From Base64 to Base64. `joins` is the cluster that its instances are known to join.
pub fn agent_settings_only(user_data: Option<&str>, joins: Option<&ClusterName>) -> Option<String> {
    let mut agent = read_boot(LaunchTemplate::default(), user_data).map(|it| it.agent).unwrap_or_default();
    agent.cluster = joins.cloned().or(agent.cluster);
    let lines = Vec::from_iter(variables(&agent).map(|(name, value)| format!("{name}={value}\n")));
    let script = || format!("#!/bin/bash\ncat >> /etc/ecs/ecs.config <<'EOF'\n{}EOF\n", lines.concat());
    (!lines.is_empty()).then(|| BASE64_STANDARD.encode(script()))
}

fn variables(agent: &AgentSettings) -> impl Iterator<Item = (&'static str, String)> {
    let unless_empty = |value: serde_json::Value| Some(value.to_string()).filter(|text| text != "[]" && text != "{}");
    let variables = [
        ("ECS_CLUSTER", agent.cluster.as_ref().map(ToString::to_string)),
        ("ECS_RESERVED_MEMORY", (agent.reserved_memory_mib > 0).then(|| agent.reserved_memory_mib.to_string())),
        ("ECS_RESERVED_PORTS", agent.reserved_ports.as_ref().map(|ports| json!(ports).to_string())),
        ("ECS_RESERVED_PORTS_UDP", unless_empty(json!(agent.reserved_udp_ports))),
        ("ECS_INSTANCE_ATTRIBUTES", unless_empty(json!(agent.attributes))),
        ("ECS_ENABLE_SPOT_INSTANCE_DRAINING", agent.spot_draining.then(|| "true".into())),
        ("ECS_WARM_POOLS_CHECK", agent.warm_pools_check.then(|| "true".into())),
        ("ECS_CONTAINER_STOP_TIMEOUT", agent.stop_timeout.map(|timeout| format!("{}s", timeout.0))),
    ];
    variables.into_iter().filter_map(|(name, value)| Some((name, value?)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_setting_of_the_agent_is_kept_and_nothing_else() {
        let settings = r#"ECS_CLUSTER=shop
ECS_RESERVED_MEMORY=256
ECS_RESERVED_PORTS=[22]
ECS_RESERVED_PORTS_UDP=[53]
ECS_INSTANCE_ATTRIBUTES={"tier":"web"}
ECS_ENABLE_SPOT_INSTANCE_DRAINING=true
ECS_WARM_POOLS_CHECK=true
ECS_CONTAINER_STOP_TIMEOUT=90s
"#;
        let script = format!("export TOKEN=hunter2\nECS_ENGINE_AUTH_DATA={{\"password\":\"hunter2\"}}\n{settings}");
        let kept = agent_settings_only(Some(&BASE64_STANDARD.encode(script)), None).unwrap();
        let kept = String::from_utf8(BASE64_STANDARD.decode(kept).unwrap()).unwrap();
        assert_eq!(kept, format!("#!/bin/bash\ncat >> /etc/ecs/ecs.config <<'EOF'\n{settings}EOF\n"));
    }
}
