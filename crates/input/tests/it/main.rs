#![allow(clippy::unwrap_used)]

mod cloudformation;
mod documents;
mod scenario;
mod templates;
mod trace;
