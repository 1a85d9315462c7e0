//! `plimsoll catalog`

use std::path::PathBuf;

use clap::Args;
use plimsoll_model::{Diagnostic, Errors};
use plimsoll_report::text::{counted, number, printable};
use serde_json::json;

use crate::args::Format;
use crate::catalog_file::FORMAT_VERSION;
use crate::live::Live;
use crate::output;
use crate::output_file::OutputFile;

/// Fetch a region's instance types and today's prices from AWS
#[derive(Args)]
#[command(after_help = "\
Examples:
  plimsoll catalog --region eu-west-1 --save eu-west-1.json
  plimsoll simulate cluster.yaml --catalog eu-west-1.json")]
pub struct Catalog {
    /// Where to write the catalog
    #[arg(long, value_name = "FILE")]
    save: PathBuf,

    #[command(flatten)]
    live: Live,
}

impl Catalog {
    pub fn run(self) -> Result<(), Errors> {
        let file = OutputFile::create(&self.save, &[])?;
        let session = self.live.connect()?;
        let mut fresh = session.fresh_prices()?;
        if let Err(error) = session.add_on_demand_prices(&mut fresh) {
            let warning = Diagnostic::warning(format!("On-Demand prices stay the built-in ones: {error}"));
            output::diagnostics(&[warning.help("they come from the Price List API, by `pricing:GetProducts`")]);
        }
        let document =
            json!({"format_version": FORMAT_VERSION, "region": fresh.region, "date": fresh.date, "types": fresh.types});
        file.with(&format!("{document:#}\n"))?.keep()?;

        let types = fresh.types.len() as u64;
        let on_demand = fresh.types.values().filter(|kind| kind.usd_per_hour.is_some()).count() as u64;
        let spot = fresh.types.values().map(|kind| kind.spot_usd_per_hour.len() as u64).sum();
        let path = self.save.to_string_lossy();
        output::result(&match self.live.format {
            Format::Text => format!(
                "Saved {path}: {} in {} on {}, with {} On-Demand and {} Spot prices.\nUse it with `--catalog {path}`.",
                counted(types, "instance type"),
                fresh.region,
                fresh.date,
                number(on_demand),
                number(spot),
                path = printable(&path),
            ),
            Format::Json => {
                let result = json!({
                    "format_version": FORMAT_VERSION, "file": path, "region": fresh.region, "date": fresh.date,
                    "types": types, "on_demand_prices": on_demand, "spot_prices": spot,
                });
                format!("{result:#}")
            }
        })
    }
}
