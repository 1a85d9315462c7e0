//! `plimsoll simulate`

use std::path::PathBuf;

use clap::Args;
use plimsoll_input::Overrides;
use plimsoll_model::requirements::TypePattern;
use plimsoll_model::scenario::Scenario;
use plimsoll_model::{Errors, Seconds};
use plimsoll_report::html::{self, Recorder};
use plimsoll_report::{EventLog, json, terminal};
use plimsoll_sim::{Comparison, Policy};

use crate::args::{self, Common, Format};
use crate::output;
use crate::output_file::OutputFile;
use crate::progress::Bar;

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
  plimsoll simulate examples/one-task.yaml
  plimsoll simulate cluster.yaml --parameter InstanceType=c6a.xlarge --trace jobs.csv
  plimsoll simulate cluster.yaml --policy ecs,plimsoll --types 'c6a.*,m6a.*,r6a.*'
  plimsoll simulate scenario.yaml --format json --events events.jsonl")]
pub struct Simulate {
    /// A scenario, the files and folders of a stack (CloudFormation, CDK, Terraform, AWS CLI JSON), or both
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,

    /// Set a parameter or a Terraform variable of the stack; repeat for several
    #[arg(long = "parameter", value_name = "KEY=VALUE", value_parser = args::parameter)]
    parameters: Vec<(String, String)>,

    /// Run the tasks of this file (arrival_s,duration_s,cpu,memory_mib,gpu) in place of the scenario's traces
    #[arg(long, value_name = "CSV")]
    trace: Option<PathBuf>,

    /// The policies to compare, the first in full [default: all that can apply, but karpenter-style]
    #[arg(long = "policy", value_name = "NAMES", value_delimiter = ',')]
    policies: Vec<Policy>,

    /// The instance types that policies other than ecs may buy, and the floor [default: the groups' own]
    #[arg(long, value_name = "PATTERNS", value_delimiter = ',', value_parser = args::pattern)]
    types: Option<Vec<TypePattern>>,

    /// How long to simulate, as in 1h30m [default: until the workload is done and the cluster at rest]
    #[arg(long)]
    duration: Option<Seconds>,

    /// The same input and seed give the same result [default: the scenario's, else 0]
    #[arg(long)]
    seed: Option<u64>,

    /// Write every event, and the reason for every decision, to this file as JSON Lines
    #[arg(long, value_name = "FILE")]
    events: Option<PathBuf>,

    /// Write a report with charts to this file, as one page that works offline
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,

    #[command(flatten)]
    common: Common,
}

impl Simulate {
    pub fn run(self) -> Result<(), Errors> {
        let scenario = plimsoll_input::load(&self.files, &self.overrides())?;
        let mut events = self.events.as_deref().map(|path| OutputFile::create(path, &scenario.files)).transpose()?;
        let page = self.html.as_deref().map(|path| OutputFile::create(path, &scenario.files)).transpose()?;
        let mut recorder = page.is_some().then(|| Recorder::new(&scenario, Policy::ALL.len()));
        let comparison = compare(&scenario, &self.policies, events.as_mut(), &mut recorder)?;
        if let Some((file, recorder)) = page.zip(recorder) {
            file.keep_page(html::simulation(&scenario, &comparison, &recorder, &super::check::of_scenario(&scenario)))?;
        }
        events.map(OutputFile::keep).transpose()?;

        output::diagnostics(&terminal::asides(&comparison.runs));
        match self.common.format {
            Format::Text => output::result(&terminal::simulation(&comparison)),
            Format::Json => output::stream(|out| json::write_simulation(&comparison, out)),
        }
    }

    fn overrides(&self) -> Overrides {
        Overrides {
            parameters: self.parameters.iter().cloned().collect(),
            region: self.common.region.clone(),
            seed: self.seed,
            duration: self.duration,
            trace: self.trace.clone(),
            types: self.types.clone(),
            may_lack_stack: false,
        }
    }
}

fn compare(
    scenario: &Scenario,
    policies: &[Policy],
    events: Option<&mut OutputFile>,
    recorder: &mut Option<Recorder>,
) -> Result<Comparison, Errors> {
    let mut bar = (Bar::new(), recorder);
    let Some(file) = events else { return plimsoll_sim::compare(scenario, policies, &mut bar) };
    let mut log = EventLog::new(file.writer());
    let comparison = plimsoll_sim::compare(scenario, policies, &mut (bar, &mut log))?;
    log.close().map_err(|error| file.failed(&error))?;
    Ok(comparison)
}
