//! The live commands, as the real binary with the real SDK, against `plimsoll serve` on loopback.

#![cfg(all(feature = "live", unix))]
#![allow(clippy::unwrap_used, reason = "a helper that fails should fail its test")]

mod apply;
mod buying;
mod catalog;
mod custody;
mod deploy;
mod faults;
mod harness;
mod inspect;
mod providers;
mod reading;
mod removing;
mod run;
mod savings;
mod trial;
