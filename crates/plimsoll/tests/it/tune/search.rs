use super::{CLUSTER, GROWING, SPOT_CLUSTER, number, simulate, tune};

const BURSTS: &str = "
duration: 3h
workload:
  - {run: small, task: {cpu: 512, memory: 3000}, at: [0s, 50m], count: 10, lasts: 20m}
  - {run: large, task: {cpu: 2048, memory: 1024}, at: [10m, 90m], count: 3, lasts: 15m}
";

/// `simulate` runs every combination, a value of `first` at a time.
#[track_caller]
fn comes_near_the_best(stack: &str, scenario: &str, wait: u64, (name, values): (&str, &str), others: &str) {
    let each = values.split(',').map(|value| simulate(stack, scenario, &format!("--vary {name}={value} {others}")));
    let all = Vec::from_iter(each.flatten());
    let sound =
        all.iter().filter(|run| number(&run["wait_s"]["p95"]) <= wait as f64 && run["tasks"]["never_started"] == 0);
    let bills = Vec::from_iter(sound.map(|run| number(&run["billed_usd"])));
    let near = 1.02 * bills.iter().copied().fold(f64::INFINITY, f64::min);
    let fifth = all.len() / 5;
    assert!(bills.iter().filter(|bill| **bill <= near).count() * 10 <= all.len(), "a guess would find the best");

    let flags = format!("--max-wait {wait}s --runs {fifth} --only --vary {name}={values} {others}");
    let tuning = tune(stack, scenario, &flags);
    let best = &tuning["best"]["compared"];
    assert_eq!(tuning["combinations"], all.len());
    assert!(number(&tuning["runs"]) <= fifth as f64);
    assert!(number(&best["wait_s"]["p95"]) <= wait as f64);
    assert!(number(&best["billed_usd"]) <= near, "{} is above {near}", tuning["best"]);
}

#[test]
fn a_fifth_of_the_runs_comes_within_2_percent_for_a_service() {
    let types = ("hosts.instance-type", "m5.large,m5.xlarge,c6a.large,c6a.xlarge,m6a.2xlarge");
    let others = "--vary hosts.target-capacity=70,80,90,100 --vary hosts.warmup=60,300 --vary hosts.min-size=0,1,3";
    comes_near_the_best(CLUSTER, GROWING, 180, types, others);
}

#[test]
fn a_fifth_of_the_runs_comes_within_2_percent_for_standalone_tasks() {
    let types = ("hosts.instance-type", "m5.large,m6a.xlarge,c6a.xlarge,r6a.large,m6a.2xlarge");
    let others = "--vary hosts.target-capacity=80,100 --vary hosts.warmup=60,300 --vary hosts.max-step=1,2,100 \
                  --vary small.placement=binpack:memory,spread:instanceId";
    comes_near_the_best(CLUSTER, BURSTS, 300, types, others);
}

#[test]
fn a_fifth_of_the_runs_comes_within_2_percent_under_a_shortage_of_spot() {
    let scenario = format!("{GROWING}faults: [{{kind: spot_interruption, at: 50m, lasts: 20m}}]");
    let shares = ("hosts.on-demand-percentage", "0,25,50,75,100");
    let others = "--vary hosts.on-demand-base=0,2,4 --vary hosts.target-capacity=70,100 \
                  --vary hosts.instance-type=m5.large+m6i.large,m6a.large+m5a.large,c6a.xlarge+c6i.xlarge,r6a.large";
    comes_near_the_best(SPOT_CLUSTER, &scenario, 180, shares, others);
}

#[test]
fn any_number_of_threads_gives_the_same_answer() {
    let [one, several] = [1, 5].map(|threads| tune(CLUSTER, GROWING, &format!("--runs 40 --threads {threads}")));
    assert_eq!(one["verdict"], "change");
    assert_eq!(one, several);
}

#[test]
fn a_change_that_makes_no_difference_is_dropped() {
    // The group never adds 50 instances at once, and never has 0 to spare.
    let flags = "--only --vary hosts.max-step=50,10000 --vary hosts.instance-type=m6a.large,m5.large";
    assert_eq!(
        tune(CLUSTER, GROWING, flags)["best"]["settings"],
        serde_json::json!({"hosts.instance-type": "m6a.large"})
    );
}

#[test]
fn along_the_frontier_waits_rise_and_costs_fall() {
    let tuning = tune(CLUSTER, GROWING, "--runs 60 --max-wait 3m");
    let frontier = tuning["frontier"].as_array().unwrap();
    assert!(frontier.len() > 2 && frontier.contains(&tuning["best"]), "{frontier:?}");
    for pair in frontier.windows(2) {
        assert!(number(&pair[0]["wait_s"]["p95"]) < number(&pair[1]["wait_s"]["p95"]));
        assert!(number(&pair[0]["cost_usd"]) > number(&pair[1]["cost_usd"]));
    }
    let last_within = frontier.iter().rfind(|run| number(&run["wait_s"]["p95"]) <= 180.0);
    assert_eq!(last_within, Some(&tuning["best"]));
}

#[test]
fn a_far_shorter_wait_for_next_to_nothing_is_on_the_frontier() {
    // A minimum of 4 is the fleet that the day needs anyway, and spares its start from nothing.
    let steady = "\nduration: 1d\nworkload: [{service: web, task: {cpu: 1024, memory: 2048}, desired: {0s: 8}}]";
    let tuning = tune(CLUSTER, steady, "--only --vary hosts.min-size=0,4");
    assert_eq!(tuning["frontier"][0]["settings"], serde_json::json!({"hosts.min-size": "4"}));
    assert_eq!(tuning["frontier"][1], tuning["best"]);
}
