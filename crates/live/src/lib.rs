//! Reads a real cluster and acts on it, through the AWS SDK. What to do is up to `planner`.
//!
//! This crate is internal to plimsoll and has no stable API.
