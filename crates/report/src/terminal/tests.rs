use plimsoll_model::{Purchase, Rate, Resources, Seconds, Time, Usd};
use plimsoll_sim::explain::{Cause, Explanation};
use plimsoll_sim::{Amount, InstanceRecord, Policy, ProviderRecord, ProviderRow, Sample, TaskCounts, Usage, Waits};

use super::*;

/// Half an hour in which one task starts two instances, written out.
fn one_task(provider: &str) -> Run {
    let amount = |cpu| Amount { cpu, memory_mib: 2 * cpu, gpu: 0 };
    let instance = |terminated: Option<u64>| InstanceRecord {
        id: String::new(),
        provider: Some(provider.into()),
        group: None,
        instance_type: "m5.large".into(),
        zone: "us-east-1a".into(),
        purchase: Purchase::OnDemand,
        registered: Resources::new(2048, 7680),
        rate: Rate::from_dollars(0.096),
        launched: Time(360),
        terminated: terminated.map(Time),
        cost: Usd::ZERO,
        busy: Seconds::ZERO,
        tasks_run: 0,
        tasks_at_end: 0,
    };
    let rows = [[0, 100, 0, 0, 0, 0], [360, 200, 2, 0, 0, 1], [430, 200, 2, 2, 1, 0], [480, 50, 2, 2, 1, 0]];
    let timeline = rows.map(|[time, metric, desired, instances, running, waiting]| ProviderRow {
        time: Time(time.into()),
        reservation: Some(metric),
        desired,
        instances,
        running,
        waiting,
    });
    let series = [(0, 0, 0), (300, 512, 0), (360, 512, 4096), (1380, 512, 2048)].map(|(start, demand, capacity)| {
        Sample { start: Time(start), demand: amount(demand), capacity: amount(capacity) }
    });
    let cause = Cause::ColdStart {
        times: 1,
        waiting: 1,
        step: 2,
        launched: 2,
        never_used: 1,
        never_used_s: Seconds(1000),
        until_alarm: true,
    };
    Run {
        variant: plimsoll_sim::Variant::default(),
        settle: Seconds::ZERO,
        real: Vec::new(),
        policy: Policy::Ecs,
        bill: Default::default(),
        blockers: Vec::new(),
        duration: Seconds::minutes(30),
        cost: Usd::from_dollars(0.07),
        fee: Usd::ZERO,
        unused_reservations: Usd::ZERO,
        cost_by_purchase: Default::default(),
        rate_at_end: Rate::from_dollars(0.096),
        floor: Usd::from_dollars(0.01),
        above_floor: Default::default(),
        wider_types: None,
        tasks: TaskCounts { submitted: 1, started: 1, ..TaskCounts::default() },
        wait: Waits { max: Seconds(143), ..Waits::default() },
        usage: Usage { paid: amount(1000), reserved: amount(140) },
        instances: vec![instance(None), instance(Some(1380))],
        providers: vec![ProviderRecord { name: provider.into(), timeline: timeline.into() }],
        groups: Vec::new(),
        services: Vec::new(),
        never_started: Vec::new(),
        series: series.into(),
        explanations: vec![Explanation {
            subject: provider.into(),
            cause,
            cost: Usd::from_dollars(0.03),
            wait: Seconds(130),
        }],
        notes: Vec::new(),
    }
}

fn answer(runs: Vec<Run>) -> String {
    anstream::adapter::strip_str(&simulation(&Comparison { runs, ..Comparison::default() })).to_string()
}

#[test]
fn a_policy_that_starts_fewer_tasks_is_not_shown_as_a_plain_saving() {
    let run = |policy, dollars, never_started| {
        let mut run = Run { policy, cost: Usd::from_dollars(dollars), ..one_task("hosts") };
        (run.bill.billed, run.tasks.never_started) = (run.cost, never_started);
        run
    };
    let runs = [
        (Policy::Ecs, 8.0, 0),
        (Policy::Plimsoll, 6.0, 0),
        (Policy::PlimsollAssist, 2.0, 3),
        (Policy::Fargate, 12.0, 0),
    ];
    let answer = answer(runs.map(|(policy, dollars, never_started)| run(policy, dollars, never_started)).into());
    let words = Vec::from_iter(answer.split_whitespace()).join(" ");
    for phrase in [
        "cost saving",
        "plimsoll $6.00 25% 0s",
        "plimsoll-assist $2.00 none* 0s",
        "fargate $12.00 50% more 0s",
        "* plimsoll-assist did less work than ecs, so this is not like for like: 3 more tasks never started.",
    ] {
        assert!(words.contains(phrase), "no `{phrase}` in:\n{answer}");
    }
}

#[test]
fn a_short_run_reads_as_an_answer_in_100_columns() {
    let answer = answer(vec![one_task("hosts")]);
    let words = Vec::from_iter(answer.split_whitespace()).join(" ");
    for phrase in [
        "A month $102.20 extrapolated from this run; $70.08 for the fleet as the run left it",
        "at most 2 at once, 1 at the end",
        "8m 50 2 2 1 0 1 of 2 needed; 1 paid for and empty",
        "so the metric was 200 and 2 instances started. One never ran a task and cost $0.03.",
    ] {
        assert!(words.contains(phrase), "no `{phrase}` in:\n{answer}");
    }
    assert_eq!(answer.lines().find(|line| line.chars().count() > 100), None);
}

#[test]
fn a_name_cannot_steer_the_terminal() {
    assert!(
        !simulation(&Comparison { runs: vec![one_task("a\u{1b}[2Jb")], ..Comparison::default() }).contains("\u{1b}[2J")
    );
}
