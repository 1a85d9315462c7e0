//! Money as integers, so that a bill adds up to the same figure in any order.

use std::fmt;
use std::iter::Sum;
use std::ops::{Add, AddAssign, Sub, SubAssign};

use serde::{Deserialize, Serialize};

use crate::Seconds;

const NANOS_PER_DOLLAR: f64 = 1e9;

macro_rules! amount {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        #[serde(transparent)]
        pub struct $name(i64);

        impl $name {
            pub const ZERO: Self = Self(0);

            pub const fn from_nanos(nanos: i64) -> Self {
                Self(nanos)
            }

            pub fn from_dollars(dollars: f64) -> Self {
                Self((dollars * NANOS_PER_DOLLAR).round() as i64)
            }

            pub const fn nanos(self) -> i64 {
                self.0
            }

            pub fn dollars(self) -> f64 {
                self.0 as f64 / NANOS_PER_DOLLAR
            }

            /// This amount times `numerator / denominator`, rounded toward zero.
            pub fn scaled(self, numerator: u64, denominator: u64) -> Self {
                // Dividing in 128 bits is slow, and rarely needed.
                if let (Ok(times), Ok(by)) = (i64::try_from(numerator), i64::try_from(denominator.max(1)))
                    && let Some(product) = self.0.checked_mul(times)
                {
                    return Self(product / by);
                }
                let exact = i128::from(self.0) * i128::from(numerator) / i128::from(denominator.max(1));
                Self(exact.clamp(i64::MIN.into(), i64::MAX.into()) as i64)
            }
        }

        impl Add for $name {
            type Output = Self;
            fn add(self, other: Self) -> Self {
                Self(self.0.saturating_add(other.0))
            }
        }

        impl Sub for $name {
            type Output = Self;
            fn sub(self, other: Self) -> Self {
                Self(self.0.saturating_sub(other.0))
            }
        }

        impl AddAssign for $name {
            fn add_assign(&mut self, other: Self) {
                *self = *self + other;
            }
        }

        impl SubAssign for $name {
            fn sub_assign(&mut self, other: Self) {
                *self = *self - other;
            }
        }

        impl Sum for $name {
            fn sum<I: Iterator<Item = Self>>(amounts: I) -> Self {
                amounts.fold(Self::ZERO, Add::add)
            }
        }
    };
}

amount! {
    /// US dollars, in billionths.
    Usd
}

amount! {
    /// US dollars an hour, in billionths.
    Rate
}

impl Rate {
    /// What this rate comes to over `length`.
    pub fn over(self, length: Seconds) -> Usd {
        Usd(self.0).scaled(length.0, Seconds::HOUR.0)
    }
}

impl Usd {
    /// The rate at which this amount would be spent over `length`.
    pub fn per(self, length: Seconds) -> Rate {
        Rate(self.0).scaled(Seconds::HOUR.0, length.0)
    }
}

impl fmt::Display for Usd {
    /// Dollars and cents, as `$1,234.50`, with two more digits for what would round to nothing.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let dollars = self.dollars().abs();
        let decimals = if dollars > 0.0 && dollars < 0.005 { 4 } else { 2 };
        let mut digits = format!("{dollars:.decimals$}");
        for comma in (1..digits.len() - decimals - 1).rev().skip(2).step_by(3) {
            digits.insert(comma, ',');
        }
        f.pad(&format!("{}${digits}", if self.0 < 0 { "-" } else { "" }))
    }
}

impl fmt::Display for Rate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("${:.4}/h", self.dollars()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rate_is_billed_by_the_second() {
        assert_eq!(Rate::from_dollars(0.096).over(Seconds::minutes(15)), Usd::from_dollars(0.024));
        assert_eq!(Usd::from_dollars(0.024).per(Seconds::minutes(15)), Rate::from_dollars(0.096));
    }

    #[test]
    fn amounts_read_as_on_a_bill() {
        let shown = [0.0, 0.0016, 0.034, 999.999, -123.0, 1_234_567.891].map(|d| Usd::from_dollars(d).to_string());
        assert_eq!(shown, ["$0.00", "$0.0016", "$0.03", "$1,000.00", "-$123.00", "$1,234,567.89"]);
    }
}
