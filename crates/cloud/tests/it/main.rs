#![allow(clippy::unwrap_used)]

mod policies;
