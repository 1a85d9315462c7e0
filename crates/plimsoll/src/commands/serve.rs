//! `plimsoll serve`

use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::path::PathBuf;
use std::time::{SystemTime, UNIX_EPOCH};

use clap::{Args, ValueEnum};
use plimsoll_cloud::Cloud;
use plimsoll_input::Overrides;
use plimsoll_model::assumptions::Assumptions;
use plimsoll_model::scenario::Scenario;
use plimsoll_model::{Diagnostic, Errors, Seconds};
use plimsoll_server::{Conditions, LONGEST_READ_LAG, Limits, Options, Server, Speed, UpstreamUrl};
use serde_json::json;

use crate::args::{self, Common, Format};
use crate::output;

/// Be a local AWS endpoint where capacity really scales, for Terraform, the AWS CLI and SDKs
#[derive(Args)]
#[command(after_help = "\
Examples:
  plimsoll serve --port 4566 --speed 60
  plimsoll serve cluster.yaml --port 4566 --speed 0 --state .plimsoll
  plimsoll serve --port 4566 --forward http://127.0.0.1:5000

Then:
  export AWS_ENDPOINT_URL=http://127.0.0.1:4566")]
pub struct Serve {
    /// A stack to start with, a scenario for its assumptions, prices and faults, or both
    #[arg(value_name = "STACK")]
    files: Vec<PathBuf>,

    /// The port to listen on; 0 picks a free one
    #[arg(long, value_name = "N", default_value_t = 4566)]
    port: u16,

    /// The address to listen on. No credentials are checked, so whoever reaches it can do anything
    #[arg(long, value_name = "ADDRESS", default_value_t = Ipv4Addr::LOCALHOST.into())]
    bind: IpAddr,

    /// Keep the state in this folder, and go on from it [default: in memory]
    #[arg(long, value_name = "DIR")]
    state: Option<PathBuf>,

    /// Simulated seconds in a real one; 0 stops the clock between calls to /_plimsoll/clock
    #[arg(long, value_name = "X", default_value = "1", allow_negative_numbers = true)]
    speed: Speed,

    /// Pass the operations that plimsoll does not answer to the emulator at this URL
    #[arg(long, value_name = "URL")]
    forward: Option<UpstreamUrl>,

    /// Refuse calls that come faster than AWS allows
    #[arg(long)]
    throttle: bool,

    /// Let ECS and EC2 reads show the account as it was this long ago, as in 5s
    #[arg(long, value_name = "DURATION", default_value = "0s", value_parser = read_lag)]
    read_lag: Seconds,

    /// Make false these assumptions of `plimsoll run` about AWS, to see what it then does
    #[arg(long, value_name = "A1,A2,A3", value_delimiter = ',', ignore_case = true)]
    falsify: Vec<Premise>,

    /// Set a parameter or a Terraform variable of the stack; repeat for several
    #[arg(long = "parameter", value_name = "KEY=VALUE", value_parser = args::parameter, requires = "files")]
    parameters: Vec<(String, String)>,

    /// The same calls at the same times and the same seed give the same replies [default: the scenario's, else 0]
    #[arg(long)]
    seed: Option<u64>,

    #[command(flatten)]
    common: Common,
}

#[derive(Clone, Copy, ValueEnum)]
enum Premise {
    /// Waiting tasks are placed while AlarmNotification is suspended
    A1,
    /// A task too large for the group's smallest type is placed on a larger instance
    A2,
    /// A group's types can be changed again right after a launch
    A3,
}

impl Premise {
    fn falsify(self, assumptions: &mut Assumptions) {
        match self {
            Self::A1 => assumptions.ecs.places_while_suspended = false,
            Self::A2 => assumptions.ecs.places_oversized_tasks = false,
            Self::A3 => assumptions.auto_scaling.types_locked = Seconds::minutes(5),
        }
    }
}

fn read_lag(text: &str) -> Result<Seconds, String> {
    let lag = text.parse::<Seconds>().map_err(|error| error.to_string())?;
    if lag <= LONGEST_READ_LAG { Ok(lag) } else { Err(format!("give {LONGEST_READ_LAG} at most")) }
}

impl Serve {
    pub fn run(self) -> Result<(), Errors> {
        let (scenario, speed) = (self.scenario()?, self.speed);
        let server = Server::start(Options {
            address: SocketAddr::new(self.bind, self.port),
            outset: Box::new(move || outset(&scenario, speed)),
            state: self.state.clone(),
            speed,
            forward: self.forward.clone(),
            conditions: Conditions { throttle: self.throttle, read_lag: self.read_lag },
            limits: Limits::default(),
        })?;
        let (url, region) = (format!("http://{}", server.address()), server.region());
        output::diagnostics(&self.warnings(&server));
        let stop =
            server.interruption().map_err(|error| Diagnostic::unusable(format!("cannot catch signals: {error}")))?;
        output::result(&match self.common.format {
            Format::Text => format!("plimsoll serves {region} at {url}"),
            Format::Json => json!({"url": url, "port": server.address().port(), "region": region}).to_string(),
        })?;
        server.run(stop, |trouble| output::diagnostics(&[trouble]));
        Ok(())
    }

    fn scenario(&self) -> Result<Scenario, Errors> {
        let overrides = Overrides {
            parameters: self.parameters.iter().cloned().collect(),
            region: self.common.region.clone(),
            seed: self.seed,
            may_lack_stack: true,
            ..Overrides::default()
        };
        let mut scenario = plimsoll_input::load(&self.files, &overrides)?;
        self.falsify.iter().for_each(|premise| premise.falsify(&mut scenario.assumptions));
        Ok(scenario)
    }

    fn warnings(&self, server: &Server) -> Vec<Diagnostic> {
        let is_exposed = !self.bind.to_canonical().is_loopback();
        let exposed = is_exposed.then(|| {
            let message = format!("plimsoll checks no credentials, and listens on {}", self.bind);
            Diagnostic::warning(message).help("whoever can reach it can read, change and reset everything")
        });
        let has_outset = !self.files.is_empty() || self.seed.is_some() || !self.falsify.is_empty();
        let unused = (server.is_resumed() && has_outset).then(|| {
            Diagnostic::note(
                "going on from the state folder, so the stack, scenario, seed and --falsify given are not applied",
            )
            .help("POST /_plimsoll/reset starts again from them")
        });
        exposed.into_iter().chain(unused).collect()
    }
}

/// A running clock starts at the present, where clients look for metrics. A stopped one starts as a simulation does,
/// so that replies can be repeated to the byte.
fn outset(scenario: &Scenario, speed: Speed) -> Result<Cloud, Errors> {
    let present = SystemTime::now().duration_since(UNIX_EPOCH).ok().filter(|_| speed != Speed::STOPPED);
    let start = scenario.start.or(present.map(|present| present.as_secs().cast_signed()));
    let (cloud, mut notes) = plimsoll_sim::deployed(&Scenario { start, ..scenario.clone() })?;
    if !scenario.steps.is_empty() || !scenario.batches.is_empty() {
        let warning =
            Diagnostic::warning("`serve` creates the scenario's services, and plays none of its later workload");
        notes.push(warning.help("run tasks and change services through the API"));
    }
    output::diagnostics(&notes);
    Ok(cloud)
}
