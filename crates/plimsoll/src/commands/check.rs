//! `plimsoll check`

use std::collections::BTreeMap;
use std::io::Write;
use std::path::PathBuf;
use std::sync::Arc;

use clap::{Args, ValueEnum};
use plimsoll_catalog::Catalog;
use plimsoll_check::{Finding, Outcome, Rule, Severity, rules};
use plimsoll_input::exemptions::{self, Exemption};
use plimsoll_input::{Grouping, Loaded, Overrides, stacks_to_check};
use plimsoll_model::scenario::Scenario;
use plimsoll_model::{Diagnostic, Errors, Level, Region};
use plimsoll_report::findings;
use serde_json::{Value, json};

use crate::{args, output};

/// Find what AWS would refuse in a stack, and what it would accept and you would regret
#[derive(Args)]
#[command(after_help = "\
To ignore a rule on a line or in a resource, put this on its first line or above it:
  # plimsoll: ignore RULE, RULE -- why

Examples:
  plimsoll check
  plimsoll check cluster.yaml --parameter InstanceType=t3.small --strict
  plimsoll check --one-stack cluster.yaml services.yaml
  plimsoll check infra --format sarif > plimsoll.sarif
  plimsoll check --explain target-keeps-idle-instances")]
pub struct Check {
    /// Stack files, scenarios, or folders to search
    #[arg(value_name = "PATH", default_value = ".")]
    paths: Vec<PathBuf>,

    /// Set a parameter or variable of the stacks that have it; repeat for several
    #[arg(long = "parameter", value_name = "KEY=VALUE", value_parser = args::parameter)]
    parameters: Vec<(String, String)>,

    /// The AWS region [default: the stack's, else us-east-1]
    #[arg(long)]
    region: Option<Region>,

    /// The account has the setting awsvpcTrunking switched on
    #[arg(long)]
    eni_trunking: bool,

    /// Read all the paths as one stack
    #[arg(long)]
    one_stack: bool,

    /// Pass over files that are not stacks and parameters that no stack has, as a hook must
    #[arg(long, conflicts_with = "one_stack")]
    stacks_only: bool,

    /// Report only these rules
    #[arg(long, value_name = "RULES", value_delimiter = ',')]
    select: Vec<String>,

    /// Do not report these rules
    #[arg(long, value_name = "RULES", value_delimiter = ',')]
    ignore: Vec<String>,

    /// Exit with status 1 on warnings too
    #[arg(long)]
    strict: bool,

    /// Show in full what could not be checked
    #[arg(long, short)]
    verbose: bool,

    /// How to write the result
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,

    /// Describe a rule, and check nothing
    #[arg(long, value_name = "RULE", conflicts_with = "paths")]
    explain: Option<String>,

    /// List the rules, and check nothing
    #[arg(long, conflicts_with_all = ["paths", "explain"])]
    list_rules: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Format {
    Text,
    Json,
    Sarif,
    Github,
}

impl Check {
    pub fn run(self) -> Result<(), Errors> {
        if let Some(name) = &self.explain {
            let rule = rules::lookup(name)?;
            return self.describe(&[rule], &findings::explanation(rule));
        }
        if self.list_rules {
            return self.describe(&rules::by_severity(), &findings::rule_list());
        }
        let (selected, ignored) = (named(&self.select)?, named(&self.ignore)?);
        let mut outcome = self.examine()?;
        outcome.findings.retain(|finding| selected.is_empty() || selected.contains(&finding.rule));
        ignore(&mut outcome, &ignored);
        self.write(&outcome)?;

        let failures = outcome.count(Severity::Error) + if self.strict { outcome.count(Severity::Warning) } else { 0 };
        // The findings are already written, so they add only to the exit status.
        if failures == 0 && outcome.unusable.is_empty() { Ok(()) } else { Err(Errors(outcome.unusable)) }
    }

    fn examine(&self) -> Result<Outcome, Errors> {
        let (parameters, region) = (self.parameters.iter().cloned().collect(), self.region.clone());
        let grouping = match (self.one_stack, self.stacks_only) {
            (true, _) => Grouping::Together,
            (_, true) => Grouping::StacksOnly,
            _ => Grouping::Apart,
        };
        let stacks = stacks_to_check(&self.paths, &Overrides { parameters, region, ..Overrides::default() }, grouping)?;
        let mut outcome = Outcome::default();
        for Loaded { mut stack, errors, .. } in stacks {
            outcome.add_errors(errors);
            stack.eni_trunking |= self.eni_trunking;
            // A stack without a known region could not be read, and its errors say so.
            if let Ok(catalog) = Catalog::for_region(&stack.region) {
                outcome.add(&stack, &Arc::new(catalog));
            }
        }
        Ok(outcome.settled())
    }

    fn write(&self, outcome: &Outcome) -> Result<(), Errors> {
        let is_unread = !outcome.unusable.is_empty() && outcome.regions.is_empty() && outcome.findings.is_empty();
        if self.verbose && !outcome.unchecked.is_empty() {
            output::diagnostics(&outcome.unchecked);
            output::aside("\n");
        } else if matches!(self.format, Format::Text | Format::Github) {
            output::aside(&findings::unchecked(outcome));
        }
        match self.format {
            Format::Text | Format::Json if is_unread => Ok(()),
            Format::Text => output::result(&findings::text(outcome, output::source)),
            Format::Json => write_json(&findings::json(outcome)),
            Format::Sarif => write_json(&findings::sarif(outcome)),
            Format::Github => output::stream(|out| out.write_all(findings::github(outcome).as_bytes())),
        }
    }

    fn describe(&self, rules: &[&Rule], text: &str) -> Result<(), Errors> {
        let fields = |Rule { name, severity, summary, documentation, .. }: &&Rule| json!({"rule": name, "severity": severity, "summary": summary, "documentation": documentation});
        match self.format {
            Format::Json => write_json(&json!({"rules": Vec::from_iter(rules.iter().map(fields))})),
            _ => output::result(text),
        }
    }
}

/// What `check` finds in the stack of a scenario, for a report.
pub fn of_scenario(scenario: &Scenario) -> Outcome {
    let mut outcome = Outcome::default();
    let mut stack = scenario.stack.clone();
    stack.eni_trunking |= scenario.eni_trunking;
    if let Ok(catalog) = Catalog::for_region(&stack.region) {
        outcome.add(&stack, &Arc::new(catalog));
    }
    ignore(&mut outcome, &[]);
    outcome.settled()
}

fn write_json(value: &Value) -> Result<(), Errors> {
    output::stream(|out| writeln!(out, "{value:#}"))
}

fn named(names: &[String]) -> Result<Vec<&'static str>, Diagnostic> {
    names.iter().map(|name| Ok(rules::lookup(name.trim())?.name)).collect()
}

/// Drops the findings of `rules` and those that their files exempt, and warns of exemptions that name no rule.
fn ignore(outcome: &mut Outcome, rules: &[&str]) {
    let mut files = BTreeMap::<_, Vec<Exemption>>::new();
    let mut is_exempt = |Finding { rule, position, .. }: &Finding| {
        position.as_ref().is_some_and(|position| {
            let read = || exemptions::read(&position.file, &output::source(&position.file).unwrap_or_default());
            files.entry(position.file.clone()).or_insert_with(read).iter().any(|it| it.covers(rule, position))
        })
    };
    outcome.ignored = outcome.findings.extract_if(.., |found| rules.contains(&found.rule) || is_exempt(found)).count();
    for Exemption { rule, position, .. } in files.values().flatten() {
        if let Err(error) = rules::lookup(rule) {
            output::diagnostics(&[Diagnostic { level: Level::Warning, ..error.at(position) }]);
            output::aside("\n");
        }
    }
}
