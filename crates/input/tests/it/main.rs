#![allow(clippy::unwrap_used)]

mod assembly;
mod cloudformation;
mod documents;
mod scenario;
mod templates;
mod terraform_plan;
mod terraform_resources;
mod trace;
