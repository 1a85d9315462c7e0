//! The whole numbers that AWS takes in a field. Validation, the reader of files and the JSON Schemas all ask here.

use std::fmt;

use crate::Violation;

/// An inclusive range.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limit {
    pub min: i64,
    pub max: i64,
}

/// The integers of AWS's APIs have 32 bits and a sign.
const LARGEST: i64 = i32::MAX as i64;

/// By the end of a field's path.
const LIMITS: &[(&str, i64, i64)] = &[
    ("default_instance_warmup", -1, 3600),
    ("heartbeat_timeout", 30, 7200),
    ("instance_warmup_period", 0, 10_000),
    ("max_group_prepared_capacity", -1, LARGEST),
    ("maximum_scaling_step_size", 1, 10_000),
    ("minimum_scaling_step_size", 1, 10_000),
    ("on_demand_percentage_above_base_capacity", 0, 100),
    ("scale_in_after", -1, 3600),
    ("spot_instance_pools", 1, 20),
    ("storage_size_gib", 1, LARGEST),
    ("target_capacity", 1, 100),
    ("weighted_capacity", 1, 999),
];

impl Limit {
    pub const fn at_least(min: i64) -> Self {
        Self { min, max: LARGEST }
    }

    /// `None` for a field that only its type bounds.
    pub fn of(path: &str) -> Option<Self> {
        let field = path.rsplit('.').next()?;
        LIMITS.iter().find(|(name, ..)| *name == field).map(|&(_, min, max)| Self { min, max })
    }

    /// A violation if the field at `path` cannot be `value`.
    pub fn check(path: &str, value: impl Into<i128>) -> Option<Violation> {
        Self::of(path).unwrap_or(Self::at_least(0)).admit(path, value)
    }

    pub fn admit(self, path: &str, value: impl Into<i128>) -> Option<Violation> {
        let value = value.into();
        (value < self.min.into() || value > self.max.into()).then(|| self.violation(path, value))
    }

    pub fn violation(self, path: &str, value: impl fmt::Display) -> Violation {
        let field = match path.rsplit('.').collect::<Vec<_>>()[..] {
            [end @ ("min" | "max"), range, ..] => format!("the {end} of {range}"),
            [field, ..] => field.to_owned(),
            [] => String::new(),
        };
        let Self { min, max } = self;
        let message = format!("{} is {value}, and AWS takes {min} to {max}", field.replace('_', " "));
        Violation::new(path, message, format!("use a whole number from {min} to {max}"))
    }
}
