//! The live commands, against `serve` on loopback.
#![cfg(feature = "live")]
