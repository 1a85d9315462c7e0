//! A bar on standard error for runs that take a while.

use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use plimsoll_report::text::roughly;
use plimsoll_sim::{Observer, Policy, Progress, Variant};

/// A run that is over sooner shows nothing.
const PATIENCE: Duration = Duration::from_millis(500);

/// Draws only on a terminal, and clears its line when dropped.
pub struct Bar {
    /// Empty, or ends with a space.
    variant: String,
    policy: Policy,
    started: Instant,
    bar: Option<ProgressBar>,
}

impl Bar {
    pub fn new() -> Self {
        Self { variant: String::new(), policy: Policy::Ecs, started: Instant::now(), bar: None }
    }

    pub fn show(&mut self, done: u64, all: u64, message: &str) {
        if self.started.elapsed() < PATIENCE {
            return;
        }
        let bar = self.bar.get_or_insert_with(|| {
            let style = ProgressStyle::with_template("{bar:30} {msg}").unwrap_or_else(|_| ProgressStyle::default_bar());
            ProgressBar::new(all).with_style(style).with_finish(ProgressFinish::AndClear)
        });
        bar.update(|state| {
            state.set_len(all);
            state.set_pos(done);
        });
        bar.set_message(message.to_owned());
    }
}

impl Observer for Bar {
    fn turn_to_variant(&mut self, variant: &Variant) {
        self.variant = if variant.is_plain() { String::new() } else { format!("scenario {}, ", variant.index + 1) };
    }

    fn turn_to(&mut self, policy: Policy) {
        self.policy = policy;
    }

    fn progress(&mut self, Progress { now, end }: Progress) {
        let message =
            format!("{}{}: {} of about {}", self.variant, self.policy, roughly(now.elapsed()), roughly(end.elapsed()));
        self.show(now.0, end.0, &message);
    }
}
