//! The speed and memory of `simulate`, as ratios measured in one run.
//!
//! Each measurement is a process of its own, so that the peak memory is its own too.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::fmt::Write as _;
use std::hash::{DefaultHasher, Hasher};
use std::hint::black_box;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use plimsoll_cloud::{Cloud, Event};
use plimsoll_input::{Overrides, load, trace};
use plimsoll_model::Time;
use plimsoll_sim::{Observer, Policy, Run, simulate};

use crate::Result;
use crate::measure::{cpu_seconds, peak_mib};
use crate::target::Target;

/// The first argument of a process that does one job.
pub const CHILD: &str = "--child";
const REPEATS: usize = 5;
const TRACE: &str = "data/traces/google-2011-batch.csv";

/// Does one job, and prints what it took.
pub fn child(job: &str, path: &Path) -> Result<()> {
    let outcome = work(job, path)?;
    println!("{} {} {outcome}", cpu_seconds()?, peak_mib()?);
    Ok(())
}

pub fn speed(shared: &Path) -> Result<Vec<Target>> {
    let folder = tempfile::tempdir()?;
    let bench = |name: &str| shared.join(format!("bench/{name}.yaml"));

    println!("### Speed of the simulator\n\n| Run | CPU time | Peak memory | Outcome |\n| --- | --- | --- | --- |");
    let replay = measure("bare replay of batch", "replay", &shared.join(TRACE))?;
    let batch = measure("batch", "simulate", &bench("batch"))?;
    let tenfold = measure("batch, ten times", "simulate", &tenfold(shared, folder.path())?)?;
    for name in ["services", "gpu", "hpc"] {
        measure(name, "simulate", &bench(name))?;
    }
    let digests = [once("digest", &bench("batch"))?.outcome, once("digest", &bench("batch"))?.outcome];

    let checks = [
        ("batch against its bare replay, in time", batch.seconds / replay.seconds, 30.0),
        ("batch, peak MiB", batch.mib, 200.0),
        ("ten times batch against batch, in time", tenfold.seconds / batch.seconds, 15.0),
        ("ten times batch against batch, in memory", tenfold.mib / batch.mib, 10.0),
        ("distinct outputs of two runs of batch", if digests[0] == digests[1] { 1.0 } else { 2.0 }, 1.0),
    ];
    println!();
    Ok(checks.map(|(name, measured, limit)| Target::at_most("the simulator", name, measured, limit)).into())
}

struct Measurement {
    seconds: f64,
    mib: f64,
    outcome: String,
}

/// The quickest of several tries, which is the one that other work on the machine disturbed least.
fn measure(name: &str, job: &str, path: &Path) -> Result<Measurement> {
    let tries = (0..REPEATS).map(|_| once(job, path)).collect::<Result<Vec<_>>>()?;
    let best = tries.into_iter().min_by(|a, b| a.seconds.total_cmp(&b.seconds)).ok_or("nothing was measured")?;
    println!("| {name} | {:.0} ms | {:.0} MiB | {} |", best.seconds * 1000.0, best.mib, best.outcome);
    Ok(best)
}

fn once(job: &str, path: &Path) -> Result<Measurement> {
    let output = Command::new(env::current_exe()?).args([CHILD, job]).arg(path).output()?;
    let text = String::from_utf8(output.stdout)?;
    let [seconds, mib, outcome] = text.trim().splitn(3, ' ').collect::<Vec<_>>()[..] else {
        return Err(String::from_utf8_lossy(&output.stderr).into());
    };
    Ok(Measurement { seconds: seconds.parse()?, mib: mib.parse()?, outcome: outcome.to_owned() })
}

fn work(job: &str, path: &Path) -> Result<String> {
    if job == "replay" {
        return replay(path);
    }
    let scenario = load(&[path.to_owned()], &Overrides::default())?;
    if job == "digest" {
        let mut digest = Digest(DefaultHasher::new());
        let run = simulate(&scenario, Policy::Ecs, &mut digest)?;
        digest.0.write(format!("{run:?}").as_bytes());
        return Ok(digest.0.finish().to_string());
    }
    let Run { tasks, groups, duration, .. } = simulate(&scenario, Policy::Ecs, &mut ())?;
    let peak = groups.iter().flat_map(|group| &group.timeline).map(|row| row.instances).max().unwrap_or(0);
    Ok(format!("{} of {} tasks started, on up to {peak} instances, in {duration}", tasks.started, tasks.submitted))
}

/// Reads the trace, and passes each start and end through a binary heap.
fn replay(path: &Path) -> Result<String> {
    let trace = trace::load(path).map_err(|error| error.to_string())?;
    let tasks = trace.tasks();
    let mut heap: BinaryHeap<_> = tasks.iter().zip(0..).map(|(task, n)| Reverse((task.arrival(), true, n))).collect();
    let (mut running, mut peak) = (0_u32, 0);
    while let Some(Reverse((time, is_start, index))) = heap.pop() {
        if is_start {
            heap.push(Reverse((time + tasks[index].duration(), false, index)));
        }
        running = if is_start { running + 1 } else { running - 1 };
        peak = black_box(running).max(peak);
    }
    Ok(format!("{} tasks, up to {peak} at once", tasks.len()))
}

/// `batch` with each task ten times. AWS's queue of 500 and the group's maximum would hold the fleet back, so they
/// are ten times as large too.
fn tenfold(shared: &Path, folder: &Path) -> Result<PathBuf> {
    let original = fs::read_to_string(shared.join(TRACE))?;
    let (header, rows) = original.split_once('\n').ok_or("the trace has no rows")?;
    let mut text = format!("{header}\n");
    rows.lines().flat_map(|row| [row; 10]).try_for_each(|row| writeln!(text, "{row}"))?;
    fs::write(folder.join("tenfold.csv"), text)?;
    let scenario = serde_json::json!({
        "stack": shared.join("bench/stack.yaml"),
        "parameters": {"InstanceType": "m6a.2xlarge"},
        "assumptions": {"ecs": {"queue_limit": 5000}},
        "workload": [
            {"group": "hosts", "max_size": 50_000},
            {"trace": "tenfold.csv", "placement": [{"type": "binpack", "field": "cpu"}]},
        ],
        "plimsoll": {"types": ["c6a.*", "m6a.*", "r6a.*"]},
    });
    let path = folder.join("tenfold.json");
    fs::write(&path, scenario.to_string())?;
    Ok(path)
}

struct Digest(DefaultHasher);

impl Observer for Digest {
    fn event(&mut self, time: Time, event: &Event, _: &Cloud) {
        self.0.write(format!("{time} {event:?}").as_bytes());
    }
}
