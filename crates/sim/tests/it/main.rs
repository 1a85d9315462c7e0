#![allow(clippy::unwrap_used)]

mod bill;
mod driver;
mod fargate;
mod managed_instances;
mod planner;
mod properties;
mod record;
