//! Money in events, which people and scripts read in dollars.

use plimsoll_model::{Rate, Usd};
use serde::{Deserialize, Deserializer, Serializer};

pub fn usd<S: Serializer>(amount: &Usd, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_f64(amount.dollars())
}

pub fn rate<S: Serializer>(rate: &Rate, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_f64(rate.dollars())
}

pub fn read_rate<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Rate, D::Error> {
    f64::deserialize(deserializer).map(Rate::from_dollars)
}
