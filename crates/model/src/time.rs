//! Simulated time, in whole seconds.

use std::fmt;
use std::iter::Sum;
use std::ops::{Add, AddAssign, Mul, Sub};
use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A moment, counted from the start of a run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
pub struct Time(pub u64);

/// A length of time. It is stored as a number, and parsed and displayed as `1h30m`.
// Not `serde(transparent)`, nor is `Time`: the reader of files knows both by name.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
pub struct Seconds(pub u64);

impl Time {
    pub const ZERO: Self = Self(0);
    pub const NEVER: Self = Self(u64::MAX);

    /// The first multiple of `period` that is later than this moment.
    pub fn next_tick(self, period: Seconds) -> Self {
        let period = period.0.max(1);
        Self((self.0 / period + 1).saturating_mul(period))
    }

    pub fn elapsed(self) -> Seconds {
        Seconds(self.0)
    }
}

impl Seconds {
    pub const ZERO: Self = Self(0);
    pub const MINUTE: Self = Self(60);
    pub const HOUR: Self = Self(3600);
    pub const DAY: Self = Self(86_400);
    /// The 730 hours that AWS's own calculator takes for a month.
    pub const MONTH: Self = Self(730 * 3600);

    pub const fn minutes(minutes: u64) -> Self {
        Self(minutes * 60)
    }

    pub const fn hours(hours: u64) -> Self {
        Self(hours * 3600)
    }
}

const UNITS: [(char, Seconds); 4] =
    [('d', Seconds::DAY), ('h', Seconds::HOUR), ('m', Seconds::MINUTE), ('s', Seconds(1))];

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("`{0}` is not a duration: write whole numbers with s, m, h or d, as in `90s` or `1h30m`")]
pub struct InvalidDuration(pub String);

impl FromStr for Seconds {
    type Err = InvalidDuration;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parse = || {
            let mut rest = text.trim();
            let mut total = 0_u64;
            loop {
                let (digits, tail) = rest.split_at(rest.find(|c: char| !c.is_ascii_digit())?);
                let (symbol, unit) = UNITS.iter().find(|(symbol, _)| tail.starts_with(*symbol))?;
                total = total.checked_add(digits.parse::<u64>().ok()?.checked_mul(unit.0)?)?;
                rest = tail[symbol.len_utf8()..].trim_start();
                if rest.is_empty() {
                    return Some(Self(total));
                }
            }
        };
        parse().ok_or_else(|| InvalidDuration(text.to_owned()))
    }
}

impl fmt::Display for Seconds {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut text = String::new();
        let mut rest = self.0;
        for (symbol, unit) in UNITS {
            if rest >= unit.0 {
                text += &format!("{}{symbol}", rest / unit.0);
                rest %= unit.0;
            }
        }
        f.pad(if text.is_empty() { "0s" } else { &text })
    }
}

impl fmt::Display for Time {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.elapsed().fmt(f)
    }
}

// All arithmetic saturates, so that `Time::NEVER` and absurd inputs cannot wrap.

impl Add<Seconds> for Time {
    type Output = Self;
    fn add(self, length: Seconds) -> Self {
        Self(self.0.saturating_add(length.0))
    }
}

impl Sub<Seconds> for Time {
    type Output = Self;
    fn sub(self, length: Seconds) -> Self {
        Self(self.0.saturating_sub(length.0))
    }
}

impl Sub for Time {
    type Output = Seconds;
    fn sub(self, earlier: Self) -> Seconds {
        Seconds(self.0.saturating_sub(earlier.0))
    }
}

impl Add for Seconds {
    type Output = Self;
    fn add(self, other: Self) -> Self {
        Self(self.0.saturating_add(other.0))
    }
}

impl AddAssign for Seconds {
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl Sub for Seconds {
    type Output = Self;
    fn sub(self, other: Self) -> Self {
        Self(self.0.saturating_sub(other.0))
    }
}

impl Mul<u64> for Seconds {
    type Output = Self;
    fn mul(self, times: u64) -> Self {
        Self(self.0.saturating_mul(times))
    }
}

impl Sum for Seconds {
    fn sum<I: Iterator<Item = Self>>(lengths: I) -> Self {
        lengths.fold(Self::ZERO, Add::add)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn durations_are_whole_numbers_with_units() {
        for (text, seconds) in [("0s", 0), ("1m30s", 90), ("1h30m", 5400), ("3d", 259_200)] {
            assert_eq!(text.parse(), Ok(Seconds(seconds)));
            assert_eq!(Seconds(seconds).to_string(), text);
        }
        for text in ["", "90", "h", "1.5h", "-1s", "1h30", "5µ", "99999999999999999999s"] {
            assert!(text.parse::<Seconds>().is_err(), "{text}");
        }
    }

    #[test]
    fn the_next_tick_is_strictly_later() {
        assert_eq!(Time(59).next_tick(Seconds::MINUTE), Time(60));
        assert_eq!(Time(60).next_tick(Seconds::MINUTE), Time(120));
    }
}
