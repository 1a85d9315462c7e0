//! `plimsoll init`

mod examples;
mod starter;

use std::path::{Path, PathBuf};

use clap::Args;
use plimsoll_input::Overrides;
use plimsoll_model::{Diagnostic, Errors};
use plimsoll_report::text::{list, printable};
use serde_json::json;

use self::examples::Example;
use crate::args::{self, Common, Format};
use crate::output;
use crate::output_file::OutputFile;

/// Write a scenario to start from, for your stack or for a built-in example
#[derive(Args)]
#[command(after_help = "\
No file is ever replaced.

Examples:
  plimsoll init cluster.yaml
  plimsoll init infra --parameter max_size=20 --save peak.yaml
  plimsoll init --example spot-shortage")]
pub struct Init {
    /// The files and folders of a stack (CloudFormation, CDK, Terraform, AWS CLI JSON) [default: an example]
    #[arg(value_name = "STACK")]
    stack: Vec<PathBuf>,

    /// Write this example, and its stack beside it [default: one-task]
    #[arg(long, value_name = "NAME", conflicts_with_all = ["stack", "parameters"])]
    example: Option<Example>,

    /// Where to write the scenario
    #[arg(long, value_name = "FILE", default_value = "scenario.yaml")]
    save: PathBuf,

    /// Set a parameter or a Terraform variable of the stack; repeat for several
    #[arg(long = "parameter", value_name = "KEY=VALUE", value_parser = args::parameter, requires = "stack")]
    parameters: Vec<(String, String)>,

    #[command(flatten)]
    common: Common,
}

impl Init {
    pub fn run(self) -> Result<(), Errors> {
        let mut files = self.files()?;
        // Examples share their stacks.
        files.retain(|(path, text)| *path == self.save || !std::fs::read(path).is_ok_and(|old| old == text.as_bytes()));
        files.iter().try_for_each(|(path, _)| self.refuse_to_replace(path))?;
        OutputFile::save_all(&files, &[])?;

        let paths = Vec::from_iter(files.iter().map(|(path, _)| path.to_string_lossy().into_owned()));
        match self.common.format {
            Format::Text => output::result(&self.summary(&paths)),
            Format::Json => {
                output::result(&format!("{:#}", json!({"scenario": self.save.to_string_lossy(), "files": paths})))
            }
        }
    }

    /// Each file's path and text, the scenario last.
    fn files(&self) -> Result<Vec<(PathBuf, String)>, Errors> {
        if self.stack.is_empty() {
            return Ok(self.example.unwrap_or_default().files(&self.save, self.common.region.as_ref()));
        }
        let (parameters, region) = (self.parameters.iter().cloned().collect(), self.common.region.clone());
        let overrides = Overrides { parameters, region, ..Overrides::default() };
        Ok(vec![(self.save.clone(), starter::scenario(&self.stack, &overrides, &self.save)?)])
    }

    fn refuse_to_replace(&self, path: &Path) -> Result<(), Diagnostic> {
        if !path.is_file() {
            return Ok(());
        }
        let help = if path == self.save { "name another file" } else { "name a file in another folder" };
        Err(Diagnostic::unusable(format!("{} is there already", path.display())).help(format!("{help} with `--save`")))
    }

    fn summary(&self, paths: &[String]) -> String {
        let advice =
            if self.stack.is_empty() { "Try it:" } else { "Its counts are made up: put in your own, and run it:" };
        let scenario = args::shell_word(&self.save.to_string_lossy());
        let steps = ["simulate", "tune"].map(|command| printable(&format!("  plimsoll {command} {scenario}")));
        format!("Saved {}. {advice}\n{}", printable(&list(paths)), steps.join("\n"))
    }
}
