#![allow(clippy::unwrap_used)]

mod cloudformation;
mod documents;
mod templates;
mod trace;
