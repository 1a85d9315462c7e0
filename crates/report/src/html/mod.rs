//! Results as one HTML file that works offline.
//!
//! Text and tables are the terminal's own, laid out by `templates/`. The script in `assets/` only draws the timeline.

mod answer;
mod charts;
mod cluster;
mod data;
mod document;
mod element;
mod findings;
mod frontier;
mod money;
mod record;
mod simulation;
mod timeline;
mod tuning;

pub use cluster::{Cluster, Fleet, Instance, cluster};
pub use document::Document;
pub use record::Recorder;
pub use simulation::simulation;
pub use tuning::tuning;
