//! `plimsoll apply`

use std::path::PathBuf;

use clap::Args;
use plimsoll_input::{ProviderFile, load_provider};
use plimsoll_live::apply::{Action, Actual, Applier, Change, Goal, Plan, Wanted};
use plimsoll_model::{Errors, Seconds};
use plimsoll_report::text::printable;
use serde_json::{Value, json};

use crate::args::Format;
use crate::live::Live;
use crate::output;

const FORMAT_VERSION: u32 = 1;

/// Make a real capacity provider match a document
#[derive(Args)]
#[command(after_help = "\
Examples:
  plimsoll apply provider.yaml --dry-run
  plimsoll apply provider.yaml

docs/live.md describes the document, and the permissions that this needs.")]
pub struct Apply {
    /// A capacity provider of either kind, in YAML or JSON
    file: PathBuf,

    /// Show what would change, and change nothing
    #[arg(long)]
    dry_run: bool,

    /// Remove the provider
    #[arg(long)]
    delete: bool,

    /// How long to wait for AWS to finish a change
    #[arg(long, value_name = "DURATION", default_value = "20m")]
    timeout: Seconds,

    #[command(flatten)]
    live: Live,
}

impl Apply {
    pub fn run(self) -> Result<(), Errors> {
        let ProviderFile { provider, warnings } = load_provider(&self.file)?;
        output::diagnostics(&warnings);
        let (wanted, goal) = (Wanted::new(&provider)?, if self.delete { Goal::Absent } else { Goal::Present });
        let is_text = self.live.format == Format::Text;
        let session = self.live.connect()?;
        let applier = Applier { aws: &session.aws, wanted: &wanted, goal, timeout: self.timeout };
        let (plan, before) = session.plan(&applier, self.dry_run)?;
        output::diagnostics(&plan.notes);
        if is_text {
            output::result(&self.difference(&wanted.name, &session.aws.region, &plan))?;
        }
        let is_done = self.dry_run || plan.action == Action::None;
        let actual = if is_done { before } else { session.apply(&applier, &plan)? };
        let outputs = actual.as_ref().map_or_else(|| json!({}), Actual::outputs);
        if !is_text {
            let result = json!({
                "format_version": FORMAT_VERSION, "action": plan.action, "dry_run": self.dry_run,
                "changes": plan.changes, "outputs": outputs,
            });
            return output::result(&format!("{result:#}"));
        }
        match (actual, plan.action) {
            _ if self.dry_run => Ok(()),
            (Some(_), _) => output::result(&format!("\nOutputs:\n{}", outline(&outputs, 1))),
            (None, Action::Delete) => output::result("Deleted."),
            (None, _) => Ok(()),
        }
    }

    fn difference(&self, name: &str, region: &plimsoll_model::Region, plan: &Plan) -> String {
        let provider = format!("the provider {name} in {region}");
        let verb = |would: &str, does: &str| {
            if self.dry_run { format!("Would {would} {provider}.") } else { format!("{does} {provider}.") }
        };
        let headline = match plan.action {
            Action::Create => verb("create", "Creating"),
            Action::Update => verb("update", "Updating"),
            Action::Delete => verb("delete", "Deleting"),
            Action::None if self.delete => format!("Nothing to do: {provider} does not exist."),
            Action::None => format!("Nothing to do: {provider} matches the document."),
        };
        let line = |Change { field, from, to }: &Change| match (from, to) {
            (Some(from), Some(to)) => format!("  ~ {field}: {from} -> {to}"),
            (Some(from), None) => format!("  - {field}: {from}"),
            (None, to) => format!("  + {field}: {}", json!(to)),
        };
        let lines = [headline].into_iter().chain(plan.changes.iter().map(line));
        Vec::from_iter(lines.map(|line| printable(&line))).join("\n")
    }
}

/// A line for each member of a block, indented by its depth.
fn outline(block: &Value, depth: usize) -> String {
    let line = |(key, value): (&String, &Value)| {
        let lead = format!("{}{}:", "  ".repeat(depth), printable(key));
        match value {
            Value::Object(members) if !members.is_empty() => format!("{lead}\n{}", outline(value, depth + 1)),
            Value::String(text) => format!("{lead} {}\n", printable(text)),
            other => format!("{lead} {}\n", printable(&other.to_string())),
        }
    };
    block.as_object().into_iter().flatten().map(line).collect()
}
