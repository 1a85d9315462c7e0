//! `plimsoll pack`

mod hosts;
mod stack;
mod workload;

use std::path::PathBuf;

use clap::Args;
use plimsoll_catalog::{Catalog, DEFAULT_REGION, unpriced_note};
use plimsoll_input::trace::task_list::TaskList;
use plimsoll_input::{load_stack, may_be_stack};
use plimsoll_model::requirements::TypePattern;
use plimsoll_model::{Architecture, Diagnostic, Errors, Resources};
use plimsoll_planner::pack::{DEFAULT_STEPS, pack};
use plimsoll_report::pack::Fleet;

use self::hosts::Hosts;
use self::workload::Workload;
use crate::args::{self, Common, Format};
use crate::output;

/// Find the cheapest fleet for a list of tasks, and prove how much cheaper one could be
#[derive(Args)]
#[command(after_help = "\
Examples:
  plimsoll pack tasks.csv --types 'c6a.*,m6a.*,r6a.*'
  plimsoll pack tasks.csv --awsvpc --eni-trunking --daemon-cpu 128 --daemon-memory 256
  plimsoll pack cluster.yaml services.yaml")]
pub struct Pack {
    /// A CSV file (cpu,memory_mib[,gpu][,count]), or the files and folders of a stack with services
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,

    /// The types to choose from, * standing for any characters [default: the C, M and R types of one architecture]
    #[arg(long, value_name = "PATTERNS", value_delimiter = ',', value_parser = args::pattern)]
    types: Vec<TypePattern>,

    /// What the tasks run on, unless their definitions say: x86_64 or arm64
    #[arg(long, value_parser = architecture)]
    architecture: Option<Architecture>,

    /// CPU units that daemons take on every instance, beyond those of a stack
    #[arg(long, value_name = "UNITS", default_value_t = 0)]
    daemon_cpu: u32,

    /// Memory that daemons take on every instance, beyond those of a stack
    #[arg(long, value_name = "MIB", default_value_t = 0)]
    daemon_memory: u32,

    /// Each task of the CSV file takes a network interface
    #[arg(long)]
    awsvpc: bool,

    /// The account has `awsvpcTrunking` on, which gives most types more interfaces
    #[arg(long)]
    eni_trunking: bool,

    /// Set a parameter or a Terraform variable of the stack; repeat for several
    #[arg(long = "parameter", value_name = "KEY=VALUE", value_parser = args::parameter)]
    parameters: Vec<(String, String)>,

    /// The cluster whose services to pack, if the stack has several
    #[arg(long, value_name = "NAME")]
    cluster: Option<String>,

    #[command(flatten)]
    common: Common,
}

impl Pack {
    pub fn run(self) -> Result<(), Errors> {
        let (catalog, mut workload) =
            if self.files.iter().all(|path| may_be_stack(path)) { self.stack()? } else { self.list()? };
        workload.overhead += Resources::new(self.daemon_cpu, self.daemon_memory);
        workload.has_trunking |= self.eni_trunking;
        let mut notes = std::mem::take(&mut workload.notes);
        let types = if self.types.is_empty() {
            hosts::default_types(&catalog, &mut workload, self.architecture, &mut notes)
        } else {
            self.architecture.into_iter().for_each(|architecture| workload.settle_on(architecture));
            let named = catalog.select_named(&self.types)?;
            notes.extend(unpriced_note(named.types()));
            named.types().to_vec()
        };

        let hosts = Hosts::new(types, &workload);
        let demands = hosts.demands(&workload);
        let packing = pack(&hosts.candidates, &demands, DEFAULT_STEPS).map_err(|misfits| {
            Errors(notes.iter().cloned().chain(hosts.explain(&workload, &demands, &misfits)).collect())
        })?;
        notes.extend(hosts.architecture_warning(&workload, &packing));
        let fleet = Fleet {
            region: catalog.region(),
            types: &hosts.types,
            candidates: &hosts.candidates,
            demands: &demands,
            services: workload.service_names(),
            packing: &packing,
        };
        notes.extend(fleet.notes());
        output::diagnostics(&notes);
        match self.common.format {
            Format::Text => output::result(&fleet.text()),
            Format::Json => output::stream(|out| fleet.write_json(&notes, out)),
        }
    }

    fn stack(&self) -> Result<(Catalog, Workload), Errors> {
        if self.awsvpc {
            let help = "leave it out: a stack's task definitions have their own network modes";
            return Err(Diagnostic::unusable("`--awsvpc` is for a CSV file").help(help).into());
        }
        let stack = load_stack(&self.files, &self.parameters.iter().cloned().collect(), self.common.region.as_ref())?;
        let catalog = Catalog::for_region(&stack.region)?;
        let workload = stack::services(&stack, &catalog, self.cluster.as_deref())?;
        Ok((catalog, workload))
    }

    fn list(&self) -> Result<(Catalog, Workload), Errors> {
        let help = "a stack is a folder, or files that end in .yaml, .yml, .json, .template, .tf or .tfvars, and any other file is read as CSV";
        let [path] = &self.files[..] else {
            return Err(Diagnostic::unusable("give one CSV file, or only stack files").help(help).into());
        };
        if self.cluster.is_some() || !self.parameters.is_empty() {
            return Err(Diagnostic::unusable("`--cluster` and `--parameter` are for templates").help(help).into());
        }
        let catalog = Catalog::for_region(self.common.region.as_ref().unwrap_or(&DEFAULT_REGION.into()))?;
        Ok((catalog, Workload::of_list(TaskList::load(path)?, self.awsvpc)))
    }
}

fn architecture(text: &str) -> Result<Architecture, &'static str> {
    let mut known = [Architecture::X86_64, Architecture::Arm64].into_iter();
    known.find(|known| known.as_str().eq_ignore_ascii_case(text)).ok_or("write x86_64 or arm64")
}
