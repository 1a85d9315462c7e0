//! A listing for scripts.

use plimsoll_catalog::InstanceType;
use serde_json::{Value, json};

use super::{Listing, Section, by_family_and_size};

impl Listing<'_> {
    pub fn json(&self) -> String {
        let each_section = || self.sections.iter();
        let mut result = json!({
            "format_version": 1,
            "region": self.catalog.region(),
            "instances": self.all_types().into_iter().map(|t| self.instance(t)).collect::<Value>(),
            "groups": each_section().filter_map(group).collect::<Value>(),
            "removed": each_section().flat_map(removed).collect::<Value>(),
        });
        if let Some(instance_type) = self.why {
            result["why"] = each_section().map(|section| why(section, instance_type)).collect();
        }
        format!("{result:#}")
    }

    fn instance(&self, t: &InstanceType) -> Value {
        let mut instance = json!({
            "type": t.name,
            "vcpus": t.vcpus,
            "memory_mib": t.memory_mib,
            "registered_memory_mib": t.registered_memory_mib,
            "registered_memory_source": t.registered_memory_source,
            "gpus": t.gpus,
            "architecture": t.architecture,
            "awsvpc_tasks": t.registers(false).interfaces,
            "awsvpc_tasks_with_trunking": t.registers(true).interfaces,
            "zones": self.catalog.zones_of(t).collect::<Vec<_>>(),
            "usd_per_hour": t.on_demand.map(|price| price.rate.dollars()),
            "price_source": t.on_demand.map(|price| price.source),
            "price_date": t.on_demand.and_then(|price| price.date),
        });
        if self.shows_spot {
            let spot = self.spot(t);
            instance["spot_usd_per_hour"] = json!(spot.map(|(rate, _)| rate.dollars()));
            instance["spot_price_source"] = json!(spot.map(|(_, source)| source));
        }
        instance
    }
}

fn group(section: &Section) -> Option<Value> {
    let types: Vec<_> = by_family_and_size(section.selection.types()).into_iter().map(|t| &t.name).collect();
    Some(json!({"name": section.group.as_ref()?, "types": types}))
}

fn removed(section: &Section) -> Vec<Value> {
    let tally = section.tally().into_iter();
    tally
        .map(|(removal, count)| {
            json!({"group": section.group, "requirement": removal.requirement, "wanted": removal.wanted, "count": count})
        })
        .collect()
}

fn why(section: &Section, instance_type: &InstanceType) -> Value {
    let removal = section.selection.why_not(instance_type.name.as_str());
    json!({
        "group": section.group,
        "type": instance_type.name,
        "matches": removal.is_none(),
        "requirement": removal.map(|removal| removal.requirement),
        "message": section.verdict(instance_type),
    })
}
