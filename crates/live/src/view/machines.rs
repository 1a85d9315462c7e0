//! EC2's side of the instances: their ages, tags and Spot warnings.

use std::collections::BTreeMap;

use plimsoll_model::ecs::ZONE_ATTRIBUTE;
use plimsoll_model::{Purchase, Seconds};
use serde_json::{Value, json};

use super::{Instance, InstanceId, Machine, Reader};
use crate::Result;
use crate::json::{items, listed, text, time};

/// The values that EC2 takes in the filters of one call.
const PER_CALL: usize = 200;
/// For how long a running instance's description is kept, where one call does not cover them all.
const SHELF_LIFE: Seconds = Seconds::MINUTE;
const WARNINGS: [&str; 3] = ["marked-for-termination", "marked-for-stop", "marked-for-hibernation"];

impl Reader {
    pub(super) async fn read_machines(&mut self) -> Result<()> {
        self.gather_instances();
        let (now, instances) = (self.aws.clock.now(), &self.view.instances);
        self.machines_read.retain(|id, at| instances.contains_key(id) && now - *at < SHELF_LIFE);
        let is_due = |instance: &&Instance| {
            let is_running = instance.machine.as_ref().is_some_and(|machine| machine.state == "running");
            instances.len() <= PER_CALL || !is_running || !self.machines_read.contains_key(&instance.id)
        };
        let due = Vec::from_iter(instances.values().filter(is_due).map(|instance| instance.id.clone()));
        self.describe_machines(&due).await?;
        self.read_warnings().await
    }

    /// From the groups and the hosts, with what EC2 has already said of each.
    fn gather_instances(&mut self) {
        let mut before = std::mem::take(&mut self.view.instances);
        let mut start = |id: &InstanceId| {
            let known = before.remove(id).unwrap_or_default();
            Instance { id: id.clone(), group: None, host: None, ..known }
        };
        let mut instances = BTreeMap::new();
        for (group, (id, member)) in self.view.groups.values().flat_map(|it| it.members.iter().map(move |m| (it, m))) {
            let (instance_type, zone) = (member.instance_type.clone(), member.zone.clone());
            instances
                .insert(id.clone(), Instance { instance_type, zone, group: Some(group.name.clone()), ..start(id) });
        }
        // An agent that lost its state registers again, and the latest registration counts.
        let mut hosts = Vec::from_iter(self.view.hosts.values());
        hosts.sort_by_key(|host| host.registered_at);
        for host in hosts {
            let instance = instances.entry(host.instance.clone()).or_insert_with(|| {
                let attribute = |name| host.attributes.get(name).map_or("", String::as_str);
                let (instance_type, zone) = (attribute("ecs.instance-type").into(), attribute(ZONE_ATTRIBUTE).into());
                Instance { instance_type, zone, ..start(&host.instance) }
            });
            instance.host = Some(host.id.clone());
        }
        self.view.instances = instances;
    }

    /// By a filter, so that one that EC2 does not know yet, or one outside EC2, is no error.
    pub(super) async fn describe_machines(&mut self, ids: &[InstanceId]) -> Result<()> {
        for some in ids.chunks(PER_CALL) {
            let request = json!({"Filters": [{"Name": "instance-id", "Values": some}], "MaxResults": 1000});
            let reservations = self.aws.pages("ec2", "DescribeInstances", request, "Reservations").await?;
            for described in listed(reservations, "Instances") {
                if let Some(instance) = self.view.instances.get_mut(text(&described["InstanceId"])) {
                    instance.machine = Some(machine(&described));
                    self.machines_read.insert(instance.id.clone(), self.aws.clock.now());
                }
            }
        }
        Ok(())
    }

    /// A group's Spot Instances each have a request, whose status shows the two minutes' notice.
    async fn read_warnings(&mut self) -> Result<()> {
        let mut machines = self.view.instances.values().filter_map(|instance| instance.machine.as_ref());
        if !machines.any(|machine| machine.purchase == Purchase::Spot) {
            return Ok(());
        }
        let filter = json!({"Filters": [{"Name": "status-code", "Values": WARNINGS}]});
        for request in self.aws.pages("ec2", "DescribeSpotInstanceRequests", filter, "SpotInstanceRequests").await? {
            if let Some(instance) = self.view.instances.get_mut(text(&request["InstanceId"])) {
                instance.has_warning = true;
            }
        }
        Ok(())
    }
}

fn machine(described: &Value) -> Machine {
    let tags = items(&described["Tags"]).iter().map(|tag| (text(&tag["Key"]).into(), text(&tag["Value"]).into()));
    Machine {
        launched: time(&described["LaunchTime"]),
        purchase: if described["InstanceLifecycle"] == "spot" { Purchase::Spot } else { Purchase::OnDemand },
        state: text(&described["State"]["Name"]).into(),
        tags: tags.collect(),
    }
}
