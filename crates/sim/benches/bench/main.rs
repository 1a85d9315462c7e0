//! The benchmarks, printed as Markdown. `scripts/bench` runs this, and docs/performance.md gives the method.

mod comparison;
mod measure;
mod packing;
mod planner;
mod simulator;
mod sweep;
mod target;
mod workload;

use std::env;
use std::error::Error;
use std::path::Path;
use std::process::ExitCode;

use self::workload::{Span, Workload};

type Result<T> = std::result::Result<T, Box<dyn Error + Send + Sync>>;

const PARTS: [&str; 7] = ["batch", "services", "gpu", "hpc", "pack", "speed", "simulator"];
const NO_SWEEP: &str = "--no-sweep";
const NO_HALVES: &str = "--no-halves";

fn main() -> Result<ExitCode> {
    // Cargo adds `--bench`.
    let arguments: Vec<String> = env::args().skip(1).filter(|argument| argument != "--bench").collect();
    let arguments: Vec<&str> = arguments.iter().map(String::as_str).collect();
    if let [simulator::CHILD, job, path] = arguments[..] {
        return simulator::child(job, Path::new(path)).map(|()| ExitCode::SUCCESS);
    }
    let (flags, mut parts): (Vec<_>, Vec<_>) = arguments.into_iter().partition(|it| [NO_SWEEP, NO_HALVES].contains(it));
    if parts.iter().any(|part| !PARTS.contains(part)) {
        eprintln!("usage: scripts/bench [{NO_SWEEP}] [{NO_HALVES}] [{}]...", PARTS.join(" | "));
        return Ok(ExitCode::from(2));
    }
    if parts.is_empty() {
        parts = PARTS.into();
    }
    let Some(shared) = plimsoll_testkit::shared("") else { return Ok(ExitCode::FAILURE) };

    let mut targets = Vec::new();
    for part in parts {
        match part {
            "pack" => targets.extend(packing::gaps(&shared)?),
            "speed" => targets.extend(planner::speed(&shared)?),
            "simulator" => targets.extend(simulator::speed(&shared)?),
            name => {
                let whole = Workload::new(&shared, name)?;
                let has_halves = whole.is_trace() && !flags.contains(&NO_HALVES);
                let halves = [Span::FirstHalf, Span::SecondHalf].into_iter().filter(|_| has_halves);
                for span in [Span::Whole].into_iter().chain(halves) {
                    targets.extend(comparison::print(&whole.cut(span), !flags.contains(&NO_SWEEP))?);
                }
            }
        }
    }
    target::print(&targets);
    Ok(if targets.iter().all(|target| target.is_met) { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
