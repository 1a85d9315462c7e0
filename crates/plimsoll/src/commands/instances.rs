//! `plimsoll instances`

use std::path::PathBuf;

use clap::{Args, ValueEnum};
use plimsoll_catalog::{Catalog, DEFAULT_REGION, PriceUnit, Selection};
use plimsoll_input::requirements::{self, RequirementsFile};
use plimsoll_input::spot_history::SpotHistory;
use plimsoll_model::requirements::{InstanceRequirements, TypePattern};
use plimsoll_model::{Diagnostic, Errors, Level, Time};
use plimsoll_report::instances::{Listing, Section};

use crate::args::{self, Common, Format};
use crate::output;

/// List instance types with their sizes and prices, and say why one does not match
#[derive(Args)]
#[command(after_help = "\
Examples:
  plimsoll instances --types 'm6*.large,c7g.*' --region eu-west-1
  plimsoll instances --requirements needs.yaml --why t3.large
  plimsoll instances cluster.yaml")]
pub struct Instances {
    /// Only these types: a comma-separated list, in which * stands for any characters
    #[arg(long, value_name = "PATTERNS", value_delimiter = ',', value_parser = args::pattern)]
    types: Vec<TypePattern>,

    /// Only the types that match the InstanceRequirements in this YAML or JSON file
    #[arg(long, value_name = "FILE")]
    requirements: Option<PathBuf>,

    /// Apply the price protection of a group that buys this way, AWS's default limit included
    #[arg(long, value_enum, requires = "requirements")]
    purchase: Option<Purchase>,

    /// Say whether this type matches and, if not, which requirement removed it
    #[arg(long, value_name = "TYPE")]
    why: Option<String>,

    /// Take Spot prices from the output of `aws ec2 describe-spot-price-history`, the latest of each pool
    #[arg(long, value_name = "FILE")]
    spot_history: Option<PathBuf>,

    #[command(flatten)]
    common: Common,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Purchase {
    OnDemand,
    Spot,
}

impl Instances {
    pub fn run(self) -> Result<(), Errors> {
        let mut catalog = Catalog::for_region(&self.common.region.clone().unwrap_or_else(|| DEFAULT_REGION.into()))?;
        if let Some(path) = &self.spot_history {
            let latest_prices = SpotHistory::load(path)?.since(i64::MAX);
            catalog.set_spot_history(latest_prices.into_iter().collect())?;
        }
        catalog.select_named(&self.types)?;
        let why = self.why.as_deref().map(|name| catalog.lookup(name).map_err(|unknown| unknown.unusable()));
        let mut listing = Listing {
            catalog: &catalog,
            sections: Vec::new(),
            why: why.transpose()?,
            shows_spot: self.spot_history.is_some() || self.purchase == Some(Purchase::Spot),
        };

        let mut notes = Vec::new();
        let selection = match &self.requirements {
            Some(path) => self.select(&catalog, &requirements::load(path)?, &mut notes),
            None => catalog.select(),
        };
        listing.sections.push(Section { group: None, selection: selection.named(&self.types) });

        notes.extend(listing.notes());
        output::result(&match self.common.format {
            Format::Text => listing.text(),
            Format::Json => listing.json(),
        })?;
        output::diagnostics(&notes);
        Ok(())
    }

    /// Requirements that belong to no group get the price protection that they or `--purchase` ask for.
    fn select<'a>(&self, catalog: &'a Catalog, file: &RequirementsFile, notes: &mut Vec<Diagnostic>) -> Selection<'a> {
        let asked: &InstanceRequirements = &file.requirements;
        let (on_demand, spot) = match self.purchase {
            Some(purchase) => (purchase == Purchase::OnDemand, purchase == Purchase::Spot),
            None => (asked.limits_on_demand_price(), asked.limits_spot_price()),
        };
        let mut selection = match file.architecture {
            Some(architecture) => catalog.select().with_architecture(architecture),
            None => catalog.select(),
        }
        .meeting(asked);
        if on_demand {
            selection = selection.on_demand_protected(asked, PriceUnit::Instance);
        }
        if spot {
            selection = selection.spot_protected(asked, PriceUnit::Instance, catalog.zones(), Time::NEVER);
        }
        if !on_demand && !spot {
            notes.extend(default_protection(&selection, asked));
        }
        if let Some(violation) = selection.none_left() {
            notes.push(Diagnostic { level: Level::Warning, ..violation.located(&file.origin) });
        }
        selection
    }
}

/// A note if a group would launch fewer types than match.
fn default_protection(matched: &Selection, asked: &InstanceRequirements) -> Option<Diagnostic> {
    let count = matched.types().len();
    let protected = matched.clone().on_demand_protected(asked, PriceUnit::Instance).types().len();
    let message = format!(
        "with its default price protection, an Auto Scaling group would launch only {protected} of the {count} \
         matching types On-Demand"
    );
    (protected < count).then(|| Diagnostic::note(message).help("`--purchase on-demand` lists them"))
}
