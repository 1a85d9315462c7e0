//! `plimsoll run`

use std::net::{Ipv4Addr, SocketAddr};
use std::path::PathBuf;

use clap::{Args, ValueEnum};
use plimsoll_live::control::{Charge, Recording, Settings};
use plimsoll_live::custody::TimerTerms;
use plimsoll_model::planner::{Headroom, PlannerSettings};
use plimsoll_model::requirements::TypePattern;
use plimsoll_model::{Diagnostic, Errors, ProviderName, Rate, Seconds};

use crate::args;
use crate::live::Live;
use crate::output_file::OutputFile;

/// Run the planner on a real cluster, and log each decision as a line of JSON
#[derive(Args)]
#[command(after_help = "\
Examples:
  plimsoll run --cluster shop --record week.yaml
  plimsoll run --cluster shop --mode assist --table plimsoll

It has been tested against `plimsoll serve`, and never against AWS. Read docs/operating.md before you let it act.")]
pub struct Run {
    /// The cluster's name or ARN
    #[arg(long, value_name = "NAME")]
    cluster: String,

    /// How far it may act
    #[arg(long, value_enum, default_value_t = Mode::Observe)]
    mode: Mode,

    /// A capacity provider; repeat for several [default: each that has an Auto Scaling group]
    #[arg(long = "provider", value_name = "NAME")]
    providers: Vec<ProviderName>,

    /// Plan once, see any removal or move through, hand back and exit
    #[arg(long)]
    once: bool,

    /// Hand back and exit after this long
    #[arg(long, value_name = "DURATION")]
    stop_after: Option<Seconds>,

    /// Give the groups back to managed scaling, whichever copy has them, and exit
    #[arg(long, conflicts_with_all = ["once", "stop_after", "record", "listen"])]
    hand_back: bool,

    /// The Auto Scaling group to hand back, if it is no longer that of a provider of the cluster
    #[arg(long, value_name = "NAME", requires = "hand_back", conflicts_with = "providers")]
    group: Option<String>,

    /// Save the workload as a scenario for `simulate`, every 10 minutes and at the end
    #[arg(long, value_name = "FILE")]
    record: Option<PathBuf>,

    /// Serve /health and /metrics; a port alone is on 127.0.0.1
    #[arg(long, value_name = "[ADDRESS:]PORT", value_parser = address)]
    listen: Option<SocketAddr>,

    #[command(flatten)]
    live: Live,

    #[command(flatten)]
    safeguards: Safeguards,

    #[command(flatten)]
    planning: Planning,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Mode {
    /// Change nothing, and log what `own` would do
    Observe,
    /// Repack and remove instances, while managed scaling launches them
    Assist,
    /// Also choose what to launch
    Own,
}

#[derive(Args)]
#[command(next_help_heading = "Safeguards")]
struct Safeguards {
    /// The DynamoDB table of the lease and the ledger; all but `observe` need it
    #[arg(long, value_name = "NAME")]
    table: Option<String>,

    /// The role with which the dead-man timer hands back; `own` needs it
    #[arg(long, value_name = "ARN")]
    timer_role: Option<String>,

    /// The timer's group in EventBridge Scheduler
    #[arg(long, value_name = "NAME", default_value = "default")]
    timer_group: String,

    /// Launch nothing that takes a provider's fleet above this price
    #[arg(long, value_name = "USD", value_parser = rate)]
    max_usd_per_hour: Option<Rate>,

    /// Move the tasks of at most this many of a provider's instances at once
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    max_draining: Option<u32>,
}

#[derive(Args)]
#[command(next_help_heading = "Planning")]
struct Planning {
    /// What may be launched, as in c6a.*,m6a.* [default: the group's own types]
    #[arg(long, value_name = "PATTERNS", value_delimiter = ',', value_parser = args::pattern)]
    types: Vec<TypePattern>,

    /// A second of waiting for an instance is worth this many seconds of its price
    #[arg(long, value_name = "X", default_value_t = PlannerSettings::default().wait_price)]
    wait_price: f64,

    /// Room to keep free, as tasks; repeat for several sizes
    #[arg(long, value_name = "COUNT:CPU:MEMORY[:GPU]", value_parser = headroom)]
    headroom: Vec<Headroom>,

    /// The most that one move drains, as a share of the fleet; 0 turns consolidation off
    #[arg(long, value_name = "PERCENT", default_value_t = PlannerSettings::default().disruption_percent)]
    disruption_percent: u32,

    /// Consolidation leaves younger instances alone
    #[arg(long, value_name = "DURATION", default_value_t = PlannerSettings::default().minimum_age)]
    minimum_age: Seconds,
}

impl Run {
    pub fn run(self) -> Result<(), Errors> {
        if self.hand_back {
            let table = self.safeguards.table("--hand-back")?;
            let session = self.live.connect()?;
            return match self.group {
                Some(group) => session.hand_back_group(&group.into(), &table),
                None => session.hand_back(&self.cluster, &self.providers, &table),
            };
        }
        // An unwritable file is better found now than after hours of recording.
        self.record.as_ref().map(|path| OutputFile::create(path, &[])).transpose()?;
        let settings = Settings {
            charge: self.charge()?,
            planner: self.planning.settings()?,
            cluster: self.cluster,
            providers: self.providers,
            types: self.planning.types,
            most_spend: self.safeguards.max_usd_per_hour,
            most_draining: self.safeguards.max_draining,
            once: self.once,
            stop_after: self.stop_after,
            listen: self.listen,
            recording: self.record.map(|path| Recording { path, save: |files| OutputFile::save_all(files, &[]) }),
        };
        self.live.connect()?.control(&settings)
    }

    fn charge(&self) -> Result<Option<Charge>, Diagnostic> {
        let Safeguards { timer_role, timer_group, max_usd_per_hour, .. } = &self.safeguards;
        match self.mode {
            Mode::Observe => Ok(None),
            Mode::Assist if !self.planning.types.is_empty() || max_usd_per_hour.is_some() => {
                let message = "`assist` launches nothing, so --types and --max-usd-per-hour would have no effect";
                Err(Diagnostic::unusable(message).help("leave them out, or use --mode own"))
            }
            Mode::Assist => {
                let table = self.safeguards.table("--mode assist")?;
                Ok(Some(Charge { mode: plimsoll_planner::Mode::Assist, table, timer: None }))
            }
            Mode::Own => {
                let table = self.safeguards.table("--mode own")?;
                let role_arn = timer_role.clone().ok_or_else(|| missing("--mode own", "--timer-role"))?;
                let timer = Some(TimerTerms { role_arn, group: timer_group.clone() });
                Ok(Some(Charge { mode: plimsoll_planner::Mode::Own, table, timer }))
            }
        }
    }
}

impl Safeguards {
    fn table(&self, needed_by: &str) -> Result<String, Diagnostic> {
        self.table.clone().ok_or_else(|| missing(needed_by, "--table"))
    }
}

impl Planning {
    fn settings(&self) -> Result<PlannerSettings, Diagnostic> {
        let Self { wait_price, disruption_percent, minimum_age, .. } = *self;
        let settings = PlannerSettings { wait_price, headroom: self.headroom.clone(), disruption_percent, minimum_age };
        settings.validate().into_iter().next().map_or(Ok(settings), |violation| {
            Err(Diagnostic::unusable(format!("--{} is out of range", violation.path.replace('_', "-")))
                .help(violation.help))
        })
    }
}

fn missing(needed_by: &str, flag: &str) -> Diagnostic {
    Diagnostic::unusable(format!("{needed_by} needs {flag}")).help("docs/operating.md shows how to set it up")
}

fn address(text: &str) -> Result<SocketAddr, &'static str> {
    let on_loopback = text.parse().map(|port| SocketAddr::from((Ipv4Addr::LOCALHOST, port)));
    on_loopback.or_else(|_| text.parse()).map_err(|_| "write a port, or an address and a port, as in 0.0.0.0:9090")
}

fn rate(text: &str) -> Result<Rate, &'static str> {
    let dollars = text.parse().ok().filter(|dollars: &f64| dollars.is_finite() && *dollars > 0.0);
    dollars.map(Rate::from_dollars).ok_or("write a number of dollars above 0, as in 12.50")
}

fn headroom(text: &str) -> Result<Headroom, &'static str> {
    match text.split(':').map(str::parse).collect::<Result<Vec<u32>, _>>().as_deref() {
        Ok(&[count, cpu, memory]) => Ok(Headroom { count, cpu, memory, gpu: 0 }),
        Ok(&[count, cpu, memory, gpu]) => Ok(Headroom { count, cpu, memory, gpu }),
        _ => Err("write COUNT:CPU:MEMORY, as in 4:1024:2048"),
    }
}
