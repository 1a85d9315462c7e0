#![allow(clippy::unwrap_used, reason = "a helper that fails should fail its test")]

mod aws;
mod clusters;
mod ec2;
mod groups;
mod identity;
mod providers;
mod scaling;
mod setup;
mod state;
mod workloads;
