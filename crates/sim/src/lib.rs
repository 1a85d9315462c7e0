//! Drives the simulated cloud with a workload and collects the results.
//!
//! This crate is internal to plimsoll and has no stable API.
