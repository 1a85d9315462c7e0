//! Numbers, booleans, sizes and durations from their text.

use plimsoll_model::{CPU_UNITS_PER_VCPU, Seconds};

pub fn boolean(text: &str) -> Option<bool> {
    match text.trim().to_ascii_lowercase().as_str() {
        "true" | "yes" | "on" => Some(true),
        "false" | "no" | "off" => Some(false),
        _ => None,
    }
}

pub fn number(text: &str) -> Option<f64> {
    text.trim().parse().ok().filter(|number: &f64| number.is_finite())
}

/// A whole number, which the fields of a task's size may give in a larger unit.
pub fn integer(text: &str, field: &str) -> Option<i128> {
    let text = text.trim();
    text.parse().ok().or_else(|| {
        let units: &[(&str, f64)] = match field {
            "cpu" => &[("vcpu", CPU_UNITS_PER_VCPU as f64)],
            "memory" => &[("gb", 1024.0), ("gib", 1024.0), ("mb", 1.0), ("mib", 1.0)],
            _ => &[],
        };
        let lower = text.to_ascii_lowercase();
        let scaled = units.iter().find_map(|(unit, size)| Some((number(lower.strip_suffix(unit)?)? * size).round()));
        scaled.or_else(|| number(text).filter(|number| number.fract() == 0.0)).map(|number| number as i128)
    })
}

pub fn seconds(text: &str) -> Option<u64> {
    let plain = integer(text, "").and_then(|seconds| seconds.try_into().ok());
    plain.or_else(|| text.parse().ok().map(|Seconds(seconds)| seconds))
}
