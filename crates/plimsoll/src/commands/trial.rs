//! `plimsoll trial`

use std::io::{self, IsTerminal};

use clap::Args;
use plimsoll_live::Aws;
use plimsoll_live::trial::{Assumption, Findings, Leftover, Measure, Name, Outcome, Plan, Settings, Timing};
use plimsoll_model::{Diagnostic, Errors, TypeName};
use plimsoll_report::text::wrap;
use serde_json::json;

use crate::args::Format;
use crate::live::Live;
use crate::output;

const FORMAT_VERSION: u32 = 1;

/// Check what `run` assumes about AWS, on a scratch provider in your account
#[derive(Args)]
#[command(after_help = "\
Example:
  plimsoll trial --subnet subnet-0123456789abcdef0 --instance-profile ecsInstanceRole

It states its cost and asks first. docs/trial.md says what it makes, and the permissions that it needs.")]
pub struct Trial {
    /// Where its instances run. They must be able to reach ECS and pull the image
    #[arg(long, value_name = "ID", required_unless_present = "clean_up")]
    subnet: Option<String>,

    /// Repeat for several [default: the VPC's default one]
    #[arg(long = "security-group", value_name = "ID")]
    security_groups: Vec<String>,

    /// The name or ARN of one that lets an instance join a cluster
    #[arg(long, value_name = "NAME", default_value = "ecsInstanceRole")]
    instance_profile: String,

    /// The scratch group's own instance type
    #[arg(long, value_name = "TYPE", default_value = "m5.large")]
    small_type: TypeName,

    /// The type that it is steered to, with more vCPUs
    #[arg(long, value_name = "TYPE", default_value = "m5.xlarge")]
    large_type: TypeName,

    /// A container image that has `sleep`
    #[arg(long, default_value = "busybox")]
    image: String,

    /// Go ahead without asking
    #[arg(long)]
    yes: bool,

    /// Only remove what is left of the trial of this name
    #[arg(long, value_name = "NAME", conflicts_with = "subnet")]
    clean_up: Option<Name>,

    #[command(flatten)]
    live: Live,
}

impl Trial {
    pub fn run(self) -> Result<(), Errors> {
        let session = self.live.connect()?;
        let (name, outcome) = match &self.clean_up {
            Some(name) => (name.clone(), session.clean_up_trial(name)),
            None => {
                let plan = session.plan_trial(self.settings())?;
                output::aside(&notice(&session.aws, &plan));
                self.ask()?;
                let outcome = session.run_trial(&plan, &|step| output::aside(&format!("{step}\n")))?;
                (plan.name, outcome)
            }
        };
        let Outcome { findings, left_behind, .. } = &outcome;
        let removed = if left_behind.is_empty() { format!("Nothing is left of {name}.") } else { String::new() };
        let written = output::result(&match self.live.format {
            Format::Text if self.clean_up.is_some() => removed,
            Format::Text => format!("{}\n{removed}", table(findings)),
            Format::Json => {
                let result = json!({
                    "format_version": FORMAT_VERSION, "name": name, "assumptions": findings.assumptions,
                    "timings": findings.timings, "left_behind": left_behind,
                });
                format!("{result:#}")
            }
        });
        let errors = errors(&name, outcome);
        if errors.is_empty() { written } else { Err(Errors(errors)) }
    }

    fn settings(&self) -> Settings {
        Settings {
            subnet: self.subnet.clone().unwrap_or_default(),
            security_groups: self.security_groups.clone(),
            instance_profile: self.instance_profile.clone(),
            small_type: self.small_type.clone(),
            large_type: self.large_type.clone(),
            image: self.image.clone(),
        }
    }

    fn ask(&self) -> Result<(), Diagnostic> {
        if self.yes {
            return Ok(());
        } else if !(io::stdin().is_terminal() && io::stderr().is_terminal()) {
            return Err(Diagnostic::refused("nothing was made, as there is no terminal to ask on").help("give --yes"));
        }
        output::aside("Go ahead? [y/N] ");
        let answer = io::stdin().lines().next().and_then(Result::ok).unwrap_or_default();
        let is_yes = ["y", "yes"].iter().any(|yes| answer.trim().eq_ignore_ascii_case(yes));
        if is_yes { Ok(()) } else { Err(Diagnostic::refused("nothing was made, as you did not say yes")) }
    }
}

fn notice(aws: &Aws, Plan { name, settings, account, most_cost, .. }: &Plan) -> String {
    let text = format!(
        "In the account {account}, in {}, this makes a cluster, a capacity provider, an Auto Scaling group, a launch \
         template and task definitions, all named {name}, and then removes them. It runs two {} and one {} for about \
         half an hour, and {} at most. That costs up to {most_cost} at On-Demand prices, plus their root volumes and \
         traffic.",
        aws.region,
        settings.small_type,
        settings.large_type,
        Plan::LONGEST,
    );
    wrap(&text, 0).join("\n") + "\n"
}

fn table(findings: &Findings) -> String {
    let verdict = |id: Assumption| match findings.verdict(id) {
        Some(verdict) => {
            let word = if verdict.holds { "holds" } else { "FALSE" };
            format!("{id:?}  {word}  {}\n", wrap(&verdict.why, 11).join(&format!("\n{:11}", "")))
        }
        None => format!("{id:?}  not reached\n"),
    };
    let row = |what: &str, measured: &str, model: &str| format!("{what:<28}{measured:>9}  {model}\n");
    let timing = |&Timing { measure, measured_s, model_min_s: least, model_max_s: most }: &Timing| {
        let what = match measure {
            Measure::ScaleOut => "Waiting task to scale-out",
            Measure::Boot => "Launch to registration",
            Measure::TaskStart => "Registration to running task",
            Measure::ScaleIn => "Last task's stop to scale-in",
        };
        let model = if least == most { most.to_string() } else { format!("{least} to {most}") };
        row(what, &measured_s.to_string(), &model)
    };
    let mut text = Assumption::ALL.map(verdict).concat();
    if !findings.timings.is_empty() {
        text +=
            &format!("\n{}{}", row("", "Measured", "Model"), String::from_iter(findings.timings.iter().map(timing)));
    }
    text
}

fn errors(name: &Name, Outcome { findings, failure, left_behind }: Outcome) -> Vec<Diagnostic> {
    let false_ones = findings.assumptions.iter().filter(|verdict| !verdict.holds).map(|verdict| {
        let help = match verdict.id {
            Assumption::A2 => "list in a group only types that hold its largest task",
            Assumption::A1 | Assumption::A3 => "do not use `plimsoll run --mode own`; `assist` does not rest on it",
        };
        Diagnostic::refused(format!("{:?} is false in this account", verdict.id)).help(help)
    });
    let leftover = |Leftover { resource, why }| {
        Diagnostic::refused(format!("the {resource} {name} may be left behind: {why}"))
            .help(format!("run `plimsoll trial --clean-up {name}`"))
    };
    false_ones.chain(failure.map(Diagnostic::from)).chain(left_behind.into_iter().map(leftover)).collect()
}
