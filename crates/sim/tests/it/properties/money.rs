//! The checks of the bill.

use std::collections::{BTreeMap, BTreeSet};

use microlp::{ComparisonOp, OptimizationDirection, Problem};
use plimsoll_model::{Purchase, Rate, Resources, Usd};
use plimsoll_sim::{InstanceRecord, Part};

use super::checks::{Verdict, require};
use super::stays::Stay;
use super::world::World;
use crate::record::Record;

/// In dollars: far above rounding, and below a second of the cheapest instance.
const TOLERANCE: f64 = 1e-6;
const PENDING_S: u64 = 5;

/// What the log says of one instance.
#[derive(Default)]
struct Life {
    launched: u64,
    launch_price: f64,
    running_since: Option<u64>,
    billed_s: u64,
    terminated: Option<u64>,
}

impl Life {
    /// Each start is billed for a minute at least, unless EC2 takes the instance back in its first hour.
    fn stop(&mut self, time: u64, is_interrupted: bool) {
        let seconds = self.running_since.take().map(|since| (time - since).max(60));
        self.billed_s += seconds.filter(|seconds| !is_interrupted || *seconds >= 3600).unwrap_or(0);
    }
}

fn lives(record: &Record) -> BTreeMap<&str, Life> {
    let mut lives = BTreeMap::new();
    for line in &record.log {
        let (time, id) = (line.time, line.text("instance"));
        if line.is("instance_launched") {
            let launch_price = line.event["usd_per_hour"].as_f64().unwrap();
            lives.insert(id, Life { launched: time, launch_price, ..Life::default() });
        }
        let Some(life) = lives.get_mut(id) else { continue };
        match line.text("kind") {
            "instance_running" => life.running_since = Some(time),
            "instance_stopped" => life.stop(time, false),
            "instance_terminated" => {
                life.stop(time, line.text("reason") == "interrupted");
                life.terminated = Some(time);
            }
            _ => {}
        }
    }
    lives.values_mut().for_each(|life| life.stop(record.run.duration.0, false));
    lives
}

pub fn the_bill_equals_the_lives(_: &World, record: &Record, _: &[Stay]) -> Verdict {
    let (lives, run) = (lives(record), &record.run);
    require!(lives.len() == run.instances.len(), "{} are launched and {} billed", lives.len(), run.instances.len());
    let jumps: Vec<_> = record.lines("fault_began").chain(record.lines("fault_ended")).collect();
    for instance @ InstanceRecord { id, cost, .. } in &run.instances {
        let life = lives.get(id.as_str()).ok_or_else(|| format!("{id} is billed and was never launched"))?;
        let times = (instance.launched.0, instance.terminated.map(|time| time.0));
        require!(times == (life.launched, life.terminated), "the log and the result differ on when {id} lived");
        // The log has only the first of a Spot Instance's prices, which holds for an hour unless it jumps before
        // the instance runs.
        let has_jumped = jumps.iter().any(|line| (life.launched..=life.launched + PENDING_S).contains(&line.time));
        let has_moved = instance.purchase == Purchase::Spot && (life.billed_s > 3600 || has_jumped);
        let price = if has_moved { instance.rate.dollars() } else { life.launch_price };
        let expected = price * life.billed_s as f64 / 3600.0;
        require!((cost.dollars() - expected).abs() < TOLERANCE, "{id} costs {}, not {expected}", cost.dollars());
    }
    let total: Usd = run.instances.iter().map(|instance| instance.cost).sum();
    require!(total + run.fee == run.cost, "the instances cost {total}, and the run {}", run.cost);
    Ok(())
}

/// On-Demand instances cost no less than the cheapest fractional fleet of their types for the tasks that they held.
pub fn the_bill_is_above_the_floor(_: &World, record: &Record, stays: &[Stay]) -> Verdict {
    let is_on_demand = |instance: &&InstanceRecord| instance.purchase == Purchase::OnDemand;
    let instances = || record.run.instances.iter().filter(is_on_demand);
    let types: BTreeSet<_> = instances().map(|instance| (instance.registered, instance.rate)).collect();
    let mut changes = BTreeMap::<u64, [i64; 3]>::new();
    for stay in stays.iter().filter(|stay| is_on_demand(&stay.instance)) {
        for (time, sign) in [(stay.placed, 1), (stay.stopped.unwrap_or(record.run.duration.0), -1)] {
            let change = changes.entry(time).or_default();
            (0..3).for_each(|axis| change[axis] += sign * axes(stay.workload.size)[axis]);
        }
    }
    let (mut floor, mut demand, mut since, mut prices) = (0.0, [0; 3], 0, BTreeMap::from([([0; 3], 0.0)]));
    for (time, change) in changes {
        floor += *prices.entry(demand).or_insert_with(|| cheapest(&types, demand)) * (time - since) as f64 / 3600.0;
        (demand, since) = (std::array::from_fn(|axis| demand[axis] + change[axis]), time);
    }
    let bill = instances().map(|instance| instance.cost).sum::<Usd>().dollars();
    require!(bill >= floor - TOLERANCE, "On-Demand instances cost {bill}, below the floor of {floor}");
    Ok(())
}

fn axes(resources: Resources) -> [i64; 3] {
    [resources.cpu, resources.memory_mib, resources.gpu].map(i64::from)
}

/// In dollars an hour, by a general solver and not by the simulator's own method.
fn cheapest(types: &BTreeSet<(Resources, Rate)>, demand: [i64; 3]) -> f64 {
    let mut problem = Problem::new(OptimizationDirection::Minimize);
    let counts: Vec<_> =
        types.iter().map(|(size, rate)| (problem.add_var(rate.dollars(), (0.0, f64::INFINITY)), size)).collect();
    for axis in (0..3).filter(|axis| demand[*axis] > 0) {
        let supply: Vec<_> = counts.iter().map(|(count, size)| (*count, axes(**size)[axis] as f64)).collect();
        problem.add_constraint(supply.as_slice(), ComparisonOp::Ge, demand[axis] as f64);
    }
    problem
        .solve()
        .ok()
        .and_then(|outcome| outcome.into_solution().ok())
        .map_or(f64::INFINITY, |fleet| fleet.objective())
}

/// Booting is what the other parts leave of the cost, so a dollar that they miss or count twice shows there.
pub fn the_breakdown_leaves_only_booting(_: &World, record: &Record, _: &[Stay]) -> Verdict {
    let run = &record.run;
    let part = |part| run.above_floor.of(part).dollars();
    for positive in [Part::Booting, Part::Idle, Part::Stranded, Part::Overlap, Part::Daemons, Part::Outside] {
        require!(part(positive) > -TOLERANCE, "{positive:?} is {}", part(positive));
    }
    if run.cost_by_purchase.contains_key(&Purchase::Spot) {
        return Ok(());
    }
    // Each instance's billed time is booting, less the time from its joining to its stop.
    let (mut joined, mut up_s) = (BTreeMap::new(), BTreeMap::<_, u64>::new());
    for line in &record.log {
        let id = line.text("instance");
        match line.text("kind") {
            "instance_registered" | "instance_never_joins" => _ = joined.entry(id).or_insert(line.time),
            "instance_stopped" | "instance_terminated" => {
                *up_s.entry(id).or_default() += joined.remove(id).map_or(0, |since| line.time - since);
            }
            _ => {}
        }
    }
    joined.into_iter().for_each(|(id, since)| *up_s.entry(id).or_default() += run.duration.0 - since);
    let booting = |one: &InstanceRecord| {
        one.cost.dollars() - one.rate.dollars() * up_s.get(one.id.as_str()).copied().unwrap_or(0) as f64 / 3600.0
    };
    let (found, expected) = (part(Part::Booting), run.instances.iter().map(booting).sum::<f64>());
    require!((found - expected).abs() < TOLERANCE, "booting is {found}, not {expected}");
    Ok(())
}
