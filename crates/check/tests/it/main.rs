//! Each rule, on a case that fires and on near misses.

mod reference;
mod refusals;
mod sizing;
mod spot_settings_unused;
mod support;
mod wiring;
