//! A random scenario, with what the checker may know about it.

use plimsoll_model::scenario::{Batch, BatchDefinition, Change, Scenario, Step, TaskOptions};
use plimsoll_model::{Declared, Resources, Seconds, Time};
use plimsoll_sim::Policy;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::dice::Dice;
use super::{hosts, workloads};
use crate::record::Record;

pub const CLUSTER: &str = "main";
pub const ZONES: [&str; 3] = ["us-east-1a", "us-east-1b", "us-east-1c"];
/// Every change, arrival and fault begins by this second, and none lasts longer than that again.
pub const BUSY_S: u32 = 5400;
pub const DURATION: Seconds = Seconds::hours(24);

#[derive(Clone, Debug)]
pub struct World {
    pub scenario: Scenario,
    pub hosts: Vec<Hosts>,
    pub workloads: Vec<Workload>,
    /// Whether every group scales without a tight limit and the faults end, so that all work that fits must run.
    pub is_roomy: bool,
}

/// A group and its capacity provider, which share a name.
#[derive(Clone, Debug)]
pub struct Hosts {
    pub name: String,
    pub min: u32,
    pub max: u32,
    pub has_gpus: bool,
    pub protection: Protection,
}

/// Which instances a group must not remove of its own accord.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Protection {
    None,
    Busy,
    All,
}

#[derive(Clone, Debug)]
pub struct Workload {
    pub name: String,
    /// No two workloads reserve the same memory, which is how the checker tells their tasks apart.
    pub size: Resources,
    pub kind: Kind,
    pub host_port: Option<u16>,
    pub is_distinct: bool,
    pub zone: Option<&'static str>,
    /// Empty if any will do.
    pub providers: Vec<String>,
    /// Whether an empty instance of every type of its providers would hold it.
    pub fits: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Daemon,
    Service { desired_at_end: u32, minimum_healthy_percent: u32 },
    Standalone { count: u32, lasts: u32 },
}

pub fn read<T: DeserializeOwned>(value: Value) -> T {
    serde_json::from_value(value).unwrap()
}

pub fn declared<T: DeserializeOwned>(name: &str, value: Value) -> Declared<T> {
    Declared::assumed(name, read(value))
}

impl World {
    pub fn generate(seed: u64) -> Self {
        let dice = &mut Dice::new(seed);
        let scenario =
            Scenario { seed, duration: Some(DURATION), eni_trunking: dice.chance(30), ..Scenario::default() };
        let mut world = Self { scenario, hosts: Vec::new(), workloads: Vec::new(), is_roomy: dice.chance(60) };
        world.scenario.stack.region = "us-east-1".into();
        world.scenario.assumptions.ec2.spot_interruption_percent =
            if world.is_roomy { 0 } else { dice.pick(&[100, 20_000]) };
        if !world.is_roomy && dice.chance(30) {
            world.scenario.assumptions.ecs.queue_limit = 5;
        }
        world.scenario.assumptions.auto_scaling.hooks_answered = dice.chance(70);
        for _ in 0..dice.within(1..=3) {
            hosts::add(&mut world, dice);
        }
        let providers: Vec<_> = world.hosts.iter().map(|hosts| &hosts.name).collect();
        let cluster = declared(CLUSTER, json!({"cluster_name": CLUSTER, "capacity_providers": providers}));
        world.scenario.stack.clusters.push(cluster);
        for _ in 0..dice.within(1..=6) {
            workloads::add(&mut world, dice);
        }
        // The simulator gives an idle stack a workload of its own, which the checker would not know.
        while !world
            .workloads
            .iter()
            .any(|w| matches!(w.kind, Kind::Standalone { .. } | Kind::Service { desired_at_end: 1.., .. }))
        {
            workloads::add(&mut world, dice);
        }
        world.scenario.faults = (0..dice.within(0..=4)).map(|_| read(fault(dice))).collect();
        world.scenario.steps.sort_by_key(|step| step.at);
        if dice.chance(50) {
            world.scenario.types = read(json!(["c5.*large", "m5.*large", "r5.*large", "g4dn.*large"]));
        }
        world.scenario.planner = read(planner_settings(dice));
        world
    }

    /// The seed's hosts, with nothing going wrong, and a small task every 20 minutes whose constraint no instance meets.
    pub fn unplaceable(seed: u64) -> Self {
        let mut world = Self::generate(seed);
        let scenario = &mut world.scenario;
        (scenario.steps, scenario.faults, scenario.stack.services) = Default::default();
        scenario.assumptions.ec2.spot_interruption_percent = 0;
        let batch = Batch {
            cluster: CLUSTER.into(),
            definition: BatchDefinition::Sized(TaskOptions::default()),
            strategy: read(json!([{"capacity_provider": world.hosts[0].name, "weight": 1}])),
            placement_strategy: Vec::new(),
            placement_constraints: read(json!([{"type": "memberOf", "expression": "attribute:pool == other"}])),
            tasks: (0..12).map(|nth| (nth * 1200, 60, Resources::new(128, 128))).collect(),
        };
        scenario.batches = vec![Declared::assumed("unplaceable", batch)];
        world
    }

    /// `None` if the policy does not apply.
    pub fn run(&self, policy: Policy) -> Result<Option<Record>, String> {
        match Record::of(&self.scenario, policy) {
            Err(errors) if errors.0[0].rule == Some(Policy::INAPPLICABLE) => Ok(None),
            result => result.map(Some).map_err(|errors| format!("it was refused: {errors}")),
        }
    }

    pub fn change(&mut self, at_s: u32, change: Change) {
        self.scenario.steps.push(Step { at: Time(at_s.into()), change, position: None });
    }
}

fn planner_settings(dice: &mut Dice) -> Value {
    let headroom = json!({"count": dice.within(1..=6), "cpu": 512, "memory": 1024});
    json!({
        "wait_price": dice.pick(&[0.0, 1.0, 1.0, 10.0]),
        "headroom": Vec::from_iter(dice.chance(25).then_some(headroom)),
        "disruption_percent": dice.pick(&[10, 10, 50, 100]),
        "minimum_age": dice.pick(&[0, 300, 300]),
    })
}

fn fault(dice: &mut Dice) -> Value {
    let mut fault = match dice.within(0..=3) {
        0 => json!({"kind": "no_capacity", "purchase": dice.pick(&[None, Some("spot"), Some("on-demand")])}),
        1 => json!({"kind": "price_spike", "factor": dice.pick(&[1.5, 10.0])}),
        2 => json!({"kind": "failed_instance", "count": dice.within(1..=4)}),
        _ => json!({"kind": "spot_interruption", "count": dice.pick(&[None, Some(1)])}),
    };
    fault["at"] = dice.within(0..=BUSY_S).into();
    if fault["kind"] != "failed_instance" {
        fault["lasts"] = dice.within(60..=BUSY_S).into();
    }
    if dice.chance(40) {
        fault["zones"] = dice.some(&ZONES).into();
    }
    if dice.chance(30) {
        fault["types"] = dice.some(&["m5.*", "c5*", "*.large"]).into();
    }
    fault
}
