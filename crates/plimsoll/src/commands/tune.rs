//! `plimsoll tune`

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::{process, thread};

use clap::Args;
use plimsoll_model::requirements::TypePattern;
use plimsoll_model::{Diagnostic, Errors, Seconds};
use plimsoll_report::change;
use plimsoll_report::html::{self, Document, Recorder};
use plimsoll_report::tuning::View;
use plimsoll_sim::{Observer, Policy, Run, Side, Variant, simulate_for_at_least};
use plimsoll_tune::{Request, Verdict, Watcher, setting};
use signal_hook::consts::SIGINT;

use crate::args::{self, Common, Format, Input};
use crate::output;
use crate::output_file::OutputFile;
use crate::progress::Bar;
use crate::vary::{self, Vary};

/// As a shell reports a command that Ctrl-C ended.
const INTERRUPTED: i32 = 128 + SIGINT;

/// Find the cheapest settings for a stack that keep tasks from waiting too long
#[derive(Args)]
#[command(after_help = "\
It searches the instance types, target, warm-up, step sizes, minimum size and placement, the
scale-in delay of Managed Instances, and where there is Spot, its share. Ctrl-C prints the best so far.

Examples:
  plimsoll tune scenario.yaml
  plimsoll tune cluster.yaml --trace jobs.csv --max-wait 5m --allow-spot
  plimsoll tune scenario.yaml --types 'c6a.*,m6a.*' --keep min-size
  plimsoll tune scenario.yaml --only --vary hosts.target-capacity=80,100 --vary hosts.warmup=60,300

Exit status:
  1    no setting is within the limits on every seed; the nearest is shown
  130  interrupted; the best so far is shown")]
pub struct Tune {
    #[command(flatten)]
    input: Input,

    /// The longest that 95% of tasks may wait to start, as in 5m [default: 10% longer than now]
    #[arg(long, value_name = "DURATION")]
    max_wait: Option<Seconds>,

    /// The longest that a service may be below its desired count, in all [default: follows from the time now]
    #[arg(long, value_name = "DURATION")]
    max_below_desired: Option<Seconds>,

    /// The instance types to choose from [default: the scenario's, else the groups' families and newer C, M and R]
    #[arg(long, value_name = "PATTERNS", value_delimiter = ',', value_parser = args::pattern)]
    types: Option<Vec<TypePattern>>,

    /// Also try Spot in groups that have none
    #[arg(long)]
    allow_spot: bool,

    /// Also try Arm for x86, and x86 for Arm, unless a task definition names its architecture
    #[arg(long)]
    allow_other_architecture: bool,

    /// Try these values of a setting in place of the usual ones, as `simulate` takes them; repeat for several
    #[arg(long, value_name = "NAME=VALUES")]
    vary: Vec<Vary>,

    /// Search only what --vary gives
    #[arg(long, requires = "vary", conflicts_with = "keep")]
    only: bool,

    /// Leave these settings as they are, as in hosts.warmup, or placement for every service
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    keep: Vec<String>,

    /// The most combinations to simulate; confirming the winner takes a few more runs
    #[arg(long, value_name = "N", default_value = "240")]
    runs: NonZeroUsize,

    /// The answer is the same for any number [default: one for each core]
    #[arg(long, value_name = "N")]
    threads: Option<NonZeroUsize>,

    /// Write a report with charts to this file, as one page that works offline
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,

    #[command(flatten)]
    common: Common,
}

impl Tune {
    pub fn run(self) -> Result<(), Errors> {
        let scenario = plimsoll_input::load(&self.input.files, &self.input.overrides(self.common.region, self.types))?;
        let page = self.html.as_deref().map(|path| OutputFile::create(path, &scenario.files)).transpose()?;
        let request = Request {
            max_wait: self.max_wait,
            max_below_desired: self.max_below_desired,
            allows_spot: self.allow_spot,
            allows_other_architecture: self.allow_other_architecture,
            varied: vary::axes(&scenario, &self.vary)?,
            is_only_varied: self.only,
            kept: self.keep.iter().map(|name| name.trim().to_owned()).collect(),
            runs: self.runs,
            threads: self.threads.or(thread::available_parallelism().ok()).unwrap_or(NonZeroUsize::MIN),
        };
        let tuning = plimsoll_tune::tune(&scenario, &request, &mut Console::new()?)?;
        let Some(tuning) = tuning else {
            output::diagnostics(&[Diagnostic::note("interrupted before the first run had ended")]);
            // Exiting drops nothing, and would leave its temporary file.
            drop(page);
            process::exit(INTERRUPTED);
        };
        let change = change::of(&scenario, &tuning.best.settings, output::source)?;
        let view = View { tuning: &tuning, scenario: &scenario, change: &change };
        if let Some(file) = page {
            file.keep_page(report(&view)?)?;
        }

        output::diagnostics(&view.asides());
        output::result(&match self.common.format {
            Format::Text => view.terminal(),
            Format::Json => format!("{:#}", view.json()),
        })?;
        match tuning.verdict {
            _ if tuning.is_interrupted => process::exit(INTERRUPTED),
            Verdict::Unmet => Err(Diagnostic::refused("no setting that was tried is within the limits")
                .help("loosen them, or widen the search with --types, --vary or --runs")
                .into()),
            Verdict::Unconfirmed => Err(Diagnostic::refused("no setting that was tried holds on other seeds")
                .help("loosen the limits a little, or widen the search with --types, --vary or --runs")
                .into()),
            _ => Ok(()),
        }
    }
}

/// The search keeps only figures, so the current and the best settings are run again and watched, unless it was stopped.
fn report(view @ View { tuning, scenario, .. }: &View) -> Result<Document, Errors> {
    let candidates = match (tuning.is_interrupted, tuning.best.settings.is_empty()) {
        (true, _) => vec![],
        (_, true) => vec![(None, &tuning.current)],
        _ => vec![(Some(Side::Before), &tuning.current), (Some(Side::After), &tuning.best)],
    };
    let mut variants = Vec::new();
    for (index, &(side, candidate)) in candidates.iter().enumerate() {
        variants.push((Variant { index, side, ..Variant::default() }, setting::apply(scenario, &candidate.settings)?));
    }
    let (mut recorder, mut runs) = (Recorder::new(&variants, 1), Vec::new());
    for ((variant, scenario), (_, candidate)) in variants.into_iter().zip(candidates) {
        recorder.turn_to_variant(&variant);
        let run = simulate_for_at_least(candidate.figures.duration, &scenario, Policy::Ecs, &mut recorder)?;
        runs.push(Run { variant, ..run });
    }
    Ok(html::tuning(view, &runs, &recorder, &super::check::of_scenario(scenario)))
}

/// Shows progress, and listens for Ctrl-C.
struct Console {
    bar: Bar,
    is_interrupted: Arc<AtomicBool>,
}

impl Console {
    fn new() -> Result<Self, Diagnostic> {
        let is_interrupted = Arc::new(AtomicBool::new(false));
        // In this order, only a second Ctrl-C ends the process at once.
        signal_hook::flag::register_conditional_default(SIGINT, Arc::clone(&is_interrupted))
            .and_then(|_| signal_hook::flag::register(SIGINT, Arc::clone(&is_interrupted)))
            .map_err(|error| Diagnostic::unusable(format!("cannot listen for Ctrl-C: {error}")))?;
        Ok(Self { bar: Bar::new(), is_interrupted })
    }
}

impl Watcher for Console {
    fn progress(&mut self, done: usize, planned: usize) {
        self.bar.show(
            done as u64,
            planned as u64,
            &format!("{done} of about {planned} runs; Ctrl-C prints the best so far"),
        );
    }

    fn is_interrupted(&self) -> bool {
        self.is_interrupted.load(Ordering::Relaxed)
    }
}
