//! A provider's settings as a flat list, in which two providers are easy to compare.

use std::collections::BTreeMap;

use serde_json::{Map, Value, json};

pub const GROUP: &str = "autoScalingGroupProvider";
pub const MANAGED: &str = "managedInstancesProvider";

/// Each value by its dotted path in the API's spelling. An empty list or block is the same as none.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Fields(pub BTreeMap<String, Value>);

impl Fields {
    pub fn of(value: &Value) -> Self {
        let mut fields = Self::default();
        fields.add("", value);
        fields
    }

    fn add(&mut self, path: &str, value: &Value) {
        match value {
            Value::Null => {}
            Value::Array(items) if items.is_empty() => {}
            Value::Object(members) => {
                let dot = if path.is_empty() { "" } else { "." };
                members.iter().for_each(|(key, value)| self.add(&format!("{path}{dot}{key}"), value));
            }
            _ => drop(self.0.insert(path.to_owned(), value.clone())),
        }
    }

    pub fn has_block(&self, name: &str) -> bool {
        self.0.keys().any(|path| is_within(path, name))
    }

    /// With the defaults that AWS documents, in the blocks that are there.
    pub fn with_defaults(&self) -> Self {
        let mut defaults = json!({
            GROUP: {
                "managedScaling": {
                    "status": "DISABLED", "targetCapacity": 100, "minimumScalingStepSize": 1,
                    "maximumScalingStepSize": 10_000, "instanceWarmupPeriod": 300,
                },
                "managedTerminationProtection": "DISABLED",
                "managedDraining": "ENABLED",
            },
            MANAGED: {
                "autoRepairConfiguration": {"actionsStatus": "ENABLED"},
                "instanceLaunchTemplate": {
                    "capacityOptionType": "ON_DEMAND", "instanceMetadataTagsPropagation": true,
                    "nitroEnclavesEnabled": false, "localStorageConfiguration": {"useLocalStorage": false},
                    "storageConfiguration": {"storageSizeGiB": 80},
                },
            },
        });
        if self.has_block("instanceRequirements") {
            defaults[MANAGED]["instanceLaunchTemplate"]["instanceRequirements"] = json!({
                "bareMetal": "excluded", "burstablePerformance": "excluded", "localStorage": "included",
                "requireHibernateSupport": false,
            });
        }
        let kind = if self.has_block(GROUP) { GROUP } else { MANAGED };
        let mut all = Self::of(&json!({kind: defaults[kind]}));
        all.0.extend(self.0.clone());
        all
    }

    /// As a document, with each key spelt by `spelling`.
    pub fn nested(&self, spelling: impl Fn(&str) -> String) -> Value {
        let mut root = Value::Object(Map::new());
        for (path, value) in &self.0 {
            *path.split('.').fold(&mut root, |block, key| &mut block[spelling(key)]) = value.clone();
        }
        root
    }
}

/// Whether `name` is the field at `path` or a block around it.
pub fn is_within(path: &str, name: &str) -> bool {
    path.split('.').any(|key| key == name)
}

/// A provider's lists are all sets, and AWS may return 2 as 2.0.
pub fn is_same(a: &Value, b: &Value) -> bool {
    match (a, b) {
        (Value::Array(a), Value::Array(b)) => a.iter().all(|it| b.contains(it)) && b.iter().all(|it| a.contains(it)),
        (Value::Number(a), Value::Number(b)) => a.as_f64() == b.as_f64(),
        _ => a == b,
    }
}

/// `memoryGiBPerVCpu` as `memory-gib-per-vcpu`.
pub fn kebab(path: &str) -> String {
    let units = [("vCpu", "vcpu"), ("VCpu", "Vcpu"), ("MiB", "Mib"), ("GiB", "Gib"), ("GB", "Gb")];
    let words = units.iter().fold(path.to_owned(), |path, (unit, word)| path.replace(unit, word));
    let letters = words.chars().flat_map(|it| [it.is_ascii_uppercase().then_some('-'), Some(it.to_ascii_lowercase())]);
    letters.flatten().collect()
}
