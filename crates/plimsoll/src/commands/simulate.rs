//! `plimsoll simulate`

use std::path::PathBuf;

use clap::{Args, ValueEnum};
use plimsoll_input::Overrides;
use plimsoll_model::requirements::TypePattern;
use plimsoll_model::scenario::Scenario;
use plimsoll_model::{Errors, Region, Seconds, Usd};
use plimsoll_report::html::{self, Recorder};
use plimsoll_report::{EventLog, gates, json, markdown, terminal};
use plimsoll_sim::{Comparison, Gate, Policy, Side, Variant};

use crate::args::{self, Input};
use crate::output;
use crate::output_file::OutputFile;
use crate::progress::Bar;
use crate::vary::{self, Vary};

/// Say what a stack will do under a load, what that will cost, why, and what would cost less
#[derive(Args)]
#[command(after_help = "\
Policies:
  ecs                AWS, as the stack configures it
  plimsoll-assist    Managed scaling launches; plimsoll drains and removes instances
  plimsoll           plimsoll also chooses what to launch
  managed-instances  What if the providers were Managed Instances providers?
  fargate            What if each task ran on Fargate?
  karpenter-style    A yardstick: Karpenter's algorithm on ECS

Examples:
  plimsoll simulate scenario.yaml --html report.html
  plimsoll simulate cluster.yaml --parameter InstanceType=c6a.xlarge --trace jobs.csv
  plimsoll simulate cluster.yaml --policy ecs,plimsoll --types 'c6a.*,m6a.*,r6a.*'
  plimsoll simulate scenario.yaml --vary hosts.target-capacity=80,100 --vary hosts.warmup=60,300
  plimsoll simulate scenario.yaml --before old/cluster.yaml --max-wait 5m --format markdown
  plimsoll simulate scenario.yaml --format json --events events.jsonl")]
pub struct Simulate {
    #[command(flatten)]
    input: Input,

    /// The policies to compare, the first in full [default: all that can apply, but karpenter-style; with --vary or
    /// --before, ecs]
    #[arg(long = "policy", value_name = "NAMES", value_delimiter = ',')]
    policies: Vec<Policy>,

    /// Compare values of a setting, as in hosts.instance-type=m5.large,c5.large+c5a.large (+ makes a list); repeat for
    /// all combinations
    #[arg(long, value_name = "NAME=VALUES")]
    vary: Vec<Vary>,

    /// Compare with the stack before a change: a file or folder of it, or a scenario that names it; repeat for several
    #[arg(long, value_name = "FILE")]
    before: Vec<PathBuf>,

    /// Exit with 1 if the run costs more dollars than this
    #[arg(long, value_name = "USD", value_parser = dollars)]
    max_cost: Option<Usd>,

    /// Exit with 1 if the 95th percentile of the waits is longer than this, or a task never starts
    #[arg(long, value_name = "DURATION")]
    max_wait: Option<Seconds>,

    /// The instance types that policies other than ecs may buy, and the floor [default: the groups' own]
    #[arg(long, value_name = "PATTERNS", value_delimiter = ',', value_parser = args::pattern)]
    types: Option<Vec<TypePattern>>,

    /// Write every event, and the reason for every decision, to this file as JSON Lines
    #[arg(long, value_name = "FILE")]
    events: Option<PathBuf>,

    /// Write a report with charts to this file, as one page that works offline
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,

    /// The AWS region [default: the stack's, else us-east-1]
    #[arg(long)]
    region: Option<Region>,

    /// How to write the result
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Text,
    Json,
    Markdown,
}

impl Simulate {
    pub fn run(self) -> Result<(), Errors> {
        let overrides = self.input.overrides(self.region.clone(), self.types.clone());
        let scenario = &plimsoll_input::load(&self.input.files, &overrides)?;
        let variants = self.variants(scenario, &overrides)?;
        let inputs = Vec::from_iter(variants.iter().flat_map(|(_, scenario)| scenario.files.clone()));
        let mut events = self.events.as_deref().map(|path| OutputFile::create(path, &inputs)).transpose()?;
        let page = self.html.as_deref().map(|path| OutputFile::create(path, &inputs)?.apart_from(&self.events));
        let page = page.transpose()?;
        let policies = if self.policies().is_empty() { Policy::ALL.len() } else { self.policies().len() };
        let mut recorder = page.is_some().then(|| Recorder::new(&variants, policies));
        let mut comparison = compare(&variants, self.policies(), events.as_mut(), &mut recorder)?;
        let gates = self.max_cost.map(Gate::MaxCost).into_iter().chain(self.max_wait.map(Gate::MaxWait));
        comparison.verdicts = plimsoll_sim::judge(&comparison.runs, &Vec::from_iter(gates));
        if let Some((file, recorder)) = page.zip(recorder) {
            file.keep_page(html::simulation(scenario, &comparison, &recorder, &super::check::of_scenario(scenario)))?;
        }
        events.map(OutputFile::keep).transpose()?;

        output::diagnostics(&terminal::asides(&comparison.runs));
        match self.format {
            Format::Text => output::result(&terminal::simulation(&comparison)),
            Format::Json => output::stream(|out| json::write_simulation(&comparison, out)),
            Format::Markdown => output::result(&markdown::simulation(&comparison)),
        }?;
        let failures = gates::failures(&comparison);
        if failures.is_empty() { Ok(()) } else { Err(Errors(failures)) }
    }

    /// The stack before the change comes first, as it is; `--vary` is about the present one.
    fn variants(&self, scenario: &Scenario, overrides: &Overrides) -> Result<Vec<(Variant, Scenario)>, Errors> {
        let mut variants = vary::variants(scenario.clone(), &self.vary)?;
        if !self.before.is_empty() {
            variants.iter_mut().for_each(|(variant, _)| variant.side = Some(Side::After));
            let before = Variant { side: Some(Side::Before), ..Variant::default() };
            let scenario = plimsoll_input::load_before(&self.input.files, &self.before, overrides);
            let scenario = scenario.map_err(|errors| before.blame(errors))?;
            variants.insert(0, (before, scenario));
        }
        Ok(variants)
    }

    fn policies(&self) -> &[Policy] {
        let compares_stacks = !self.vary.is_empty() || !self.before.is_empty();
        if self.policies.is_empty() && compares_stacks { &[Policy::Ecs] } else { &self.policies }
    }
}

fn dollars(text: &str) -> Result<Usd, &'static str> {
    let amount = text.trim().trim_start_matches('$').parse().ok().filter(|amount| (0.0..=1e9).contains(amount));
    amount.map(Usd::from_dollars).ok_or("write dollars, as in 12.50")
}

fn compare(
    variants: &[(Variant, Scenario)],
    policies: &[Policy],
    events: Option<&mut OutputFile>,
    recorder: &mut Option<Recorder>,
) -> Result<Comparison, Errors> {
    let mut bar = (Bar::new(), recorder);
    let Some(file) = events else { return plimsoll_sim::compare_variants(variants, policies, &mut bar) };
    let mut log = EventLog::new(file.writer());
    let comparison = plimsoll_sim::compare_variants(variants, policies, &mut (bar, &mut log))?;
    log.close().map_err(|error| file.failed(&error))?;
    Ok(comparison)
}
