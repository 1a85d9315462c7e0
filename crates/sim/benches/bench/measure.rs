//! CPU time and memory, from Linux's /proc.

use std::fs;
use std::hint::black_box;

use crate::Result;

const TRIES: usize = 3;
/// Quicker work is repeated, so that the clock's grain does not show.
const SHORTEST_SECONDS: f64 = 0.1;

/// What this thread has used so far.
pub fn cpu_seconds() -> Result<f64> {
    // Yielding makes the kernel bring the figure up to date.
    std::thread::yield_now();
    let nanos: f64 =
        fs::read_to_string("/proc/thread-self/schedstat")?.split(' ').next().unwrap_or_default().parse()?;
    Ok(nanos / 1e9)
}

pub fn peak_mib() -> Result<f64> {
    let status = fs::read_to_string("/proc/self/status")?;
    let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).ok_or("/proc gives no peak memory")?;
    Ok(line.trim().trim_end_matches(" kB").parse::<f64>()? / 1024.0)
}

/// The CPU seconds of the quickest of several tries, which is the one that other work on the machine disturbed least.
pub fn quickest<T>(mut work: impl FnMut() -> Result<T>) -> Result<f64> {
    let (mut repeats, mut times) = (1, Vec::new());
    while times.len() < TRIES {
        let start = cpu_seconds()?;
        (0..repeats).try_for_each(|_| work().map(|outcome| drop(black_box(outcome))))?;
        match cpu_seconds()? - start {
            seconds if seconds < SHORTEST_SECONDS => repeats *= 2,
            seconds => times.push(seconds / f64::from(repeats)),
        }
    }
    Ok(times.into_iter().fold(f64::INFINITY, f64::min))
}
