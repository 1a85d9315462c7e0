//! `plimsoll instances`

use std::path::PathBuf;
use std::sync::Arc;

use clap::{Args, ValueEnum};
use plimsoll_catalog::{Catalog, DEFAULT_REGION, PriceUnit, Selection};
use plimsoll_cloud::{ApiError, Cloud, Settings};
use plimsoll_input::load_stack;
use plimsoll_input::requirements::{self, RequirementsFile};
use plimsoll_input::spot_history::SpotHistory;
use plimsoll_model::ecs::CapacityProvider;
use plimsoll_model::requirements::{InstanceRequirements, TypePattern};
use plimsoll_model::stack::Stack;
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
    /// The files and folders of a stack: list what each of its groups and Managed Instances providers may launch
    #[arg(conflicts_with_all = ["requirements", "purchase"])]
    stack: Vec<PathBuf>,

    /// Set a parameter or a Terraform variable of the stack; repeat for several
    #[arg(long = "parameter", value_name = "KEY=VALUE", value_parser = args::parameter, requires = "stack")]
    parameters: Vec<(String, String)>,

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
        let (parameters, region) = (self.parameters.iter().cloned().collect(), self.common.region.as_ref());
        let stack = (!self.stack.is_empty()).then(|| load_stack(&self.stack, &parameters, region)).transpose()?;
        let region = region.or(stack.as_ref().map(|stack| &stack.region));
        let mut catalog = Catalog::for_region(region.unwrap_or(&DEFAULT_REGION.into()))?;
        if let Some(path) = &self.spot_history {
            let latest_prices = SpotHistory::load(path)?.since(i64::MAX);
            catalog.set_spot_history(latest_prices.into_iter().collect())?;
        }
        catalog.select_named(&self.types)?;
        let why = self.why.as_deref().map(|name| catalog.lookup(name).map_err(|unknown| unknown.unusable()));
        let why = why.transpose()?;

        let mut notes = Vec::new();
        let alone = |selection| vec![Section { group: None, selection }];
        let sections = match (&stack, &self.requirements) {
            (Some(stack), _) => groups(&catalog, stack, &mut notes)?,
            (None, Some(path)) => alone(self.select(&catalog, &requirements::load(path)?, &mut notes)),
            (None, None) => alone(catalog.select()),
        };
        let shown =
            |Section { group, selection }| Section { group, selection: Selection::named(selection, &self.types) };
        let sections = sections.into_iter().map(shown).collect();
        let shows_spot = self.spot_history.is_some() || self.purchase == Some(Purchase::Spot);
        let listing = Listing { catalog: &catalog, sections, why, shows_spot };

        notes.extend(listing.notes());
        output::result(&match self.common.format {
            Format::Text => listing.text(),
            Format::Json => listing.json(),
        })?;
        let (errors, notes): (Vec<_>, Vec<_>) = notes.into_iter().partition(Diagnostic::is_error);
        output::diagnostics(&notes);
        if errors.is_empty() { Ok(()) } else { Err(Errors(errors)) }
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

/// A section for each group and Managed Instances provider. One that AWS would refuse is still listed, as the list helps to mend it.
fn groups<'a>(catalog: &'a Catalog, stack: &Stack, notes: &mut Vec<Diagnostic>) -> Result<Vec<Section<'a>>, Errors> {
    let managed = || stack.providers.iter().filter_map(|it| Some((it, it.managed_instances_provider.as_ref()?)));
    if stack.groups.is_empty() && managed().next().is_none() {
        let help = "give the file that declares the group too, or its requirements with `--requirements`";
        return Err(Diagnostic::unusable("the stack has no Auto Scaling group or Managed Instances provider")
            .help(help)
            .into());
    }
    notes.extend(stack.notes.iter().cloned());
    notes.extend(refusals(catalog, stack));
    let template = |name: &str| stack.launch_template(name).map(|declared| &declared.value);
    let mut sections = Vec::new();
    for group in &stack.groups {
        let Some(selection) = catalog.select_for(group, template, Time::NEVER) else { continue };
        let agent = group.template_name().and_then(|name| template(name.as_str())).map(|template| &template.agent);
        if let Some(mib @ 1..) = agent.map(|agent| agent.reserved_memory_mib) {
            let message = format!("in {}, ECS_RESERVED_MEMORY leaves tasks {mib} MiB less than is listed", group.id);
            notes.push(Diagnostic::note(message));
        }
        sections.push(Section { group: Some(group.auto_scaling_group_name.to_string()), selection });
    }
    for (provider, settings) in managed() {
        let selection = catalog.select_managed(&settings.instance_launch_template, Time::NEVER);
        let none_left = selection.none_left().map(|none| none.within(CapacityProvider::REQUIREMENTS));
        notes.extend(provider.validate().into_iter().chain(none_left).map(|found| found.located(&provider.origin)));
        sections.push(Section { group: Some(provider.name.to_string()), selection });
    }
    Ok(sections)
}

/// What AWS would refuse in the launch templates or, if they pass, in the groups. The rest of the stack is beside the point.
fn refusals(catalog: &Catalog, stack: &Stack) -> Vec<Diagnostic> {
    let mut cloud = Cloud::new(Arc::new(catalog.clone()), Settings::default());
    let mut refusals = Vec::new();
    let located = |error: Option<ApiError>, origin| {
        error.into_iter().flat_map(|error| error.violations).map(move |violation| violation.located(origin))
    };
    for template in &stack.launch_templates {
        refusals.extend(located(cloud.create_launch_template(template.value.clone()).err(), &template.origin));
    }
    if refusals.is_empty() {
        for group in &stack.groups {
            refusals.extend(located(cloud.create_auto_scaling_group(group.value.clone()).err(), &group.origin));
        }
    }
    refusals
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
