#![allow(clippy::unwrap_used)]

mod api;
mod assembly;
mod cloudformation;
mod constraints;
mod documents;
mod history;
mod mutations;
mod scenario;
mod schemas;
mod several_files;
mod templates;
mod terraform_plan;
mod terraform_resources;
mod terraform_source;
mod trace;
