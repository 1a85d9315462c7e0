//! `plimsoll inspect`

mod page;
mod text;
mod wording;

use std::path::PathBuf;

use clap::Args;
use plimsoll_live::inspect::Inspection;
use plimsoll_model::Errors;
use plimsoll_report::findings;
use plimsoll_report::text::printable;
use serde_json::{Value, json};

use crate::args::Format;
use crate::live::Live;
use crate::output;
use crate::output_file::OutputFile;

const FORMAT_VERSION: u32 = 1;

/// Say why a real cluster has its instances, and what could go; changes nothing
#[derive(Args)]
#[command(after_help = "\
Examples:
  plimsoll inspect --cluster shop --save shop.yaml
  plimsoll simulate shop.yaml

docs/live.md explains the figures, and lists the permissions that this needs.")]
pub struct Inspect {
    /// The cluster's name or ARN
    #[arg(long, value_name = "NAME")]
    cluster: String,

    /// Write the cluster as a scenario; its stack goes to a JSON file beside it
    #[arg(long, value_name = "FILE")]
    save: Option<PathBuf>,

    /// Write a report to this file, as one page that works offline
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,

    #[command(flatten)]
    live: Live,
}

impl Inspect {
    pub fn run(self) -> Result<(), Errors> {
        let page = self.html.as_deref().map(|path| OutputFile::create(path, &[])).transpose()?;
        let (inspection, files) = self.live.connect()?.inspect(&self.cluster, self.save.as_deref())?;
        let page = page.map(|file| file.apart_from(files.iter().map(|(path, _)| path))).transpose()?;
        OutputFile::save_all(&files, &[])?;
        page.map(|file| file.keep_page(page::page(&inspection))).transpose()?;
        output::diagnostics(&inspection.notes);
        output::diagnostics(&inspection.checked.unchecked);
        match self.live.format {
            Format::Json => output::result(&format!("{:#}", result(&inspection, &files))),
            Format::Text => {
                let saved = self.save.map(|path| printable(&path.to_string_lossy()));
                output::result(&text::text(&inspection, saved.as_deref()))
            }
        }
    }
}

fn result(inspection: &Inspection, files: &[(PathBuf, String)]) -> Value {
    let mut result = json!({"format_version": FORMAT_VERSION});
    for (key, value) in json!(inspection).as_object_mut().into_iter().flatten() {
        result[key] = value.take();
    }
    let mut checked = findings::json(&inspection.checked);
    result["findings"] = checked["findings"].take();
    result["not_checked"] = checked["not_checked"].take();
    result["notes"] = inspection.notes.iter().map(|note| note.message.as_str()).collect();
    result["files"] = files.iter().map(|(path, _)| path.to_string_lossy()).collect();
    result
}
