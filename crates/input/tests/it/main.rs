#![allow(clippy::unwrap_used)]

mod assembly;
mod cloudformation;
mod documents;
mod scenario;
mod templates;
mod trace;
