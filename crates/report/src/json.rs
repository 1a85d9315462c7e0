//! The result of `simulate` as JSON. Scripts depend on these names: add to them, and rename none.

use std::collections::BTreeMap;
use std::io::{self, Write};

use plimsoll_model::{Diagnostic, Level, Usd};
use plimsoll_sim::explain::Explanation;
use plimsoll_sim::{
    AgainstReal, Amount, Bill, Blocker, Comparison, Gate, GroupRecord, InstanceRecord, LeftOut, NeverStarted, Part,
    Provenance, ProviderRecord, ProviderRow, Run, ServiceRecord, Side, TaskCounts, Variant, Verdict, Waits,
};
use serde::{Serialize, Serializer};
use serde_json::{Value, json};

use crate::saving::saved;
use crate::{gates, notes, wording};

pub(crate) const FORMAT_VERSION: u32 = 1;

#[derive(Serialize)]
struct Simulation<'a> {
    format_version: u32,
    assumptions: Vec<Value>,
    warnings: Vec<Value>,
    notes: Vec<Value>,
    not_included: &'static [&'static str],
    left_out: Vec<Value>,
    wider_types: Option<Value>,
    gates: Vec<Value>,
    runs: Vec<RunView<'a>>,
}

#[derive(Serialize)]
struct RunView<'a> {
    #[serde(flatten)]
    summary: Value,
    instances: Rows<'a, InstanceRecord>,
    providers: Vec<Provider<'a>>,
    groups: Rows<'a, GroupRecord>,
    real: Rows<'a, AgainstReal>,
}

#[derive(Serialize)]
struct Provider<'a> {
    name: &'a str,
    timeline: Rows<'a, ProviderRow>,
}

/// A list that is converted row by row as it is written, since a large run has very many.
struct Rows<'a, T>(&'a [T], fn(&T) -> Value);

impl<T> Serialize for Rows<'_, T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0.iter().map(self.1))
    }
}

pub fn write_simulation(comparison: &Comparison, mut out: impl Write) -> io::Result<()> {
    serde_json::to_writer_pretty(&mut out, &simulation(comparison))?;
    writeln!(out)
}

fn simulation(Comparison { runs, left_out, verdicts }: &Comparison) -> Simulation<'_> {
    let wider_types = runs.first().and_then(|run| run.wider_types.as_ref());
    let omission = |LeftOut { policy, reason }: &LeftOut| json!({"policy": policy.name(), "why": reason.message});
    let notes = |level| notes::of_level(runs, level).into_iter().map(note).collect::<Vec<_>>();
    Simulation {
        format_version: FORMAT_VERSION,
        assumptions: notes(Level::Assumption),
        warnings: notes(Level::Warning),
        notes: [notes(Level::Note), left_out.iter().map(|one| note(&notes::left_out(one))).collect()].concat(),
        not_included: &Bill::LEFT_OUT,
        left_out: left_out.iter().map(omission).collect(),
        wider_types: wider_types.map(|wider| json!({"types": wider.patterns, "floor_usd": wider.floor.dollars()})),
        gates: verdicts.iter().map(|one| verdict(one, runs)).collect(),
        runs: runs.iter().map(|one| run(one, &runs[0])).collect(),
    }
}

fn verdict(verdict: &Verdict, runs: &[Run]) -> Value {
    let (gate, limit) = match verdict.gate {
        Gate::MaxCost(limit) => ("max-cost", json!(limit.dollars())),
        Gate::MaxWait(limit) => ("max-wait", json!(limit)),
    };
    let why = gates::why(verdict, runs);
    json!({"gate": gate, "limit": limit, "run": verdict.run, "passed": verdict.passed, "why": why})
}

/// The value of each varied setting, by its name.
pub(crate) fn settings(variant: &Variant) -> Value {
    variant.settings.iter().map(|(name, value)| (name, value.as_str())).collect()
}

fn run<'a>(run: &'a Run, first: &Run) -> RunView<'a> {
    RunView {
        summary: summary(run, first),
        instances: Rows(&run.instances, instance),
        providers: run.providers.iter().map(provider).collect(),
        groups: Rows(&run.groups, group),
        real: Rows(&run.real, against_real),
    }
}

pub(crate) fn task_counts(&TaskCounts { submitted, started, never_started, interrupted, moved }: &TaskCounts) -> Value {
    json!({
        "submitted": submitted, "started": started, "never_started": never_started,
        "interrupted": interrupted, "moved": moved,
    })
}

pub(crate) fn waits(Waits { mean, p50, p95, max }: &Waits) -> Value {
    json!({"mean": mean, "p50": p50, "p95": p95, "max": max})
}

fn summary(run: &Run, first: &Run) -> Value {
    let unused = |resource: fn(Amount) -> u64| run.usage.unused(resource);
    let (bill, plan) = (&run.bill, run.bill.savings_plan.unwrap_or_default());
    let by_purchase = run.cost_by_purchase.iter().map(|(purchase, cost)| (purchase, cost.dollars()));
    let above_floor = Part::ALL.map(|part| (part.name().to_owned(), json!(run.above_floor.of(part).dollars())));
    json!({
        "policy": run.policy.name(),
        "label": run.label(),
        "stack": run.variant.side.map(Side::name),
        "settings": settings(&run.variant),
        "duration_s": run.duration,
        "settle_s": run.settle,
        "cost_usd": run.cost.dollars(),
        "usd_per_hour_at_end": run.rate_at_end.dollars(),
        "fee_usd": run.fee.dollars(),
        "fargate_usd": bill.fargate.dollars(),
        "own_fargate_usd": bill.own_fargate.dollars(),
        "storage_usd": bill.storage.dollars(),
        "list_usd": bill.list.dollars(),
        "covered_usd": plan.covered.dollars(),
        "commitment_usd": plan.commitment.dollars(),
        "unused_commitment_usd": plan.unused.dollars(),
        "discount_usd": bill.discount.dollars(),
        "billed_usd": bill.billed.dollars(),
        "saving_usd": saved(run, first).map(Usd::dollars),
        "prices": {"ebs": bill.ebs_prices.map(provenance), "fargate": bill.fargate_prices.map(provenance)},
        "unused_reservations_usd": run.unused_reservations.dollars(),
        "floor_usd": run.floor.dollars(),
        "above_floor_usd": Value::Object(above_floor.into_iter().collect()),
        "cost_by_purchase_usd": by_purchase.collect::<BTreeMap<_, _>>(),
        "tasks": task_counts(&run.tasks),
        "wait_s": waits(&run.wait),
        "unused_share": {"cpu": unused(|a| a.cpu), "memory": unused(|a| a.memory_mib), "gpu": unused(|a| a.gpu)},
        "services": Rows(&run.services, service),
        "never_started": Rows(&run.never_started, never_started),
        "blockers": Rows(&run.blockers, blocker),
        "explanations": Rows(&run.explanations, explanation),
    })
}

fn provenance(prices: Provenance) -> Value {
    json!({"source": prices.source, "date": prices.date})
}

fn explanation(explanation: &Explanation) -> Value {
    let mut value = json!(explanation.cause);
    value["subject"] = json!(explanation.subject);
    value["why"] = json!(wording::why(explanation));
    value["cost_usd"] = json!(explanation.cost.dollars());
    value["wait_s"] = json!(explanation.wait);
    value
}

fn blocker(blocker: &Blocker) -> Value {
    let (mut value, position) = (json!(blocker.kind), blocker.position.as_ref());
    value["subject"] = json!(blocker.workload);
    value["why"] = json!(format!("{} {}", blocker.workload, blocker.kind));
    value["file"] = json!(position.map(|position| &position.file));
    value["line"] = json!(position.map(|position| position.line));
    value
}

pub(crate) fn note(note: &Diagnostic) -> Value {
    let position = note.position.as_ref();
    json!({
        "message": note.message,
        "help": note.help,
        "file": position.map(|position| &position.file),
        "line": position.map(|position| position.line),
        "column": position.map(|position| position.column),
    })
}

fn instance(instance: &InstanceRecord) -> Value {
    json!({
        "id": instance.id,
        "provider": instance.provider,
        "group": instance.group,
        "type": instance.instance_type,
        "zone": instance.zone,
        "purchase": instance.purchase,
        "cpu": instance.registered.cpu,
        "memory_mib": instance.registered.memory_mib,
        "gpu": instance.registered.gpu,
        "usd_per_hour": instance.rate.dollars(),
        "launched_s": instance.launched,
        "terminated_s": instance.terminated,
        "cost_usd": instance.cost.dollars(),
        "busy_s": instance.busy,
        "tasks_run": instance.tasks_run,
        "tasks_at_end": instance.tasks_at_end,
    })
}

fn provider(provider: &ProviderRecord) -> Provider<'_> {
    let row = |row: &ProviderRow| {
        json!({
            "t_s": row.time, "reservation": row.reservation, "desired": row.desired,
            "instances": row.instances, "running": row.running, "waiting": row.waiting,
        })
    };
    Provider { name: provider.name.as_str(), timeline: Rows(&provider.timeline, row) }
}

fn group(group: &GroupRecord) -> Value {
    let timeline =
        Rows(&group.timeline, |row| json!({"t_s": row.time, "desired": row.desired, "instances": row.instances}));
    json!({"name": group.name, "provider": group.provider, "timeline": timeline})
}

fn against_real(series: &AgainstReal) -> Value {
    let figure = |figure: f64| (series.compared.0 > 0).then_some(figure);
    let timeline = Rows(&series.timeline, |row| json!({"t_s": row.time, "real": row.real, "simulated": row.simulated}));
    json!({
        "metric": series.metric,
        "of": series.subject,
        "compared_s": series.compared,
        "real_mean": figure(series.real_mean),
        "simulated_mean": figure(series.simulated_mean),
        "mean_absolute_error": figure(series.mean_error),
        "max_absolute_error": figure(series.max_error),
        "error_share": series.error_share(),
        "timeline": timeline,
    })
}

fn service(service: &ServiceRecord) -> Value {
    json!({
        "name": service.name,
        "below_desired_s": service.below_desired,
        "desired_at_end": service.desired_at_end,
        "running_at_end": service.running_at_end,
    })
}

fn never_started(tasks: &NeverStarted) -> Value {
    json!({
        "workload": tasks.workload,
        "count": tasks.count,
        "cpu": tasks.size.cpu,
        "memory_mib": tasks.size.memory_mib,
        "gpu": tasks.size.gpu,
        "impossible": tasks.impossible,
        "why": tasks.lacked,
    })
}
