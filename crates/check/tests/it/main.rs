//! Each rule, on a case that fires and on near misses.

mod spot_settings_unused;
mod support;
