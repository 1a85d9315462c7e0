//! The blocking face of this crate, for the commands.
//!
//! An `async fn` is compiled by the crate that awaits it. Awaiting them all here keeps the SDK's calls out of the
//! command's crate, whose optimiser would spend minutes on them.

use std::path::{Path, PathBuf};

use plimsoll_catalog::Fresh;
use plimsoll_model::{Errors, GroupName, ProviderName, Seconds};

use crate::apply::{self, Actual, Applier};
use crate::aws::Options;
use crate::inspect::{Inspection, Inspector};
use crate::{Aws, Reader, Result, Runtime, control, prices, stack, trial};

/// A busy cluster may change during a read, and is then read again.
const MOST_READS: u32 = 3;
const BETWEEN_READS: Seconds = Seconds(2);

pub struct Session {
    pub aws: Aws,
    runtime: Runtime,
}

impl Session {
    pub fn connect(options: &Options) -> Result<Self> {
        let runtime = crate::runtime()?;
        Ok(Self { aws: runtime.block_on(Box::pin(Aws::connect(options)))?, runtime })
    }

    /// With `save`, also the files of a scenario of that name.
    pub fn inspect(&self, cluster: &str, save: Option<&Path>) -> Result<(Inspection, Vec<(PathBuf, String)>), Errors> {
        let (aws, mut reader) = (&self.aws, Reader::new(&self.aws, cluster));
        for reads in 1.. {
            if self.wait(reader.read())?.is_whole() || reads == MOST_READS {
                break;
            }
            self.wait(aws.clock.sleep(BETWEEN_READS));
        }
        let documents = self.wait(stack::documents(aws, reader.view()))?;
        let stack = documents.stack(&aws.region)?;
        let inspector = Inspector::new(reader.view(), &stack, self.wait(prices::catalog(aws))?);
        let mut inspection = inspector.inspect();
        inspection.notes.extend(documents.notes.iter().cloned());
        Ok((inspection, save.iter().flat_map(|path| inspector.scenario(&documents, path)).collect()))
    }

    pub fn fresh_prices(&self) -> Result<Fresh> {
        self.wait(prices::fresh(&self.aws))
    }

    pub fn add_on_demand_prices(&self, fresh: &mut Fresh) -> Result<()> {
        self.wait(prices::add_on_demand(&self.aws, fresh))
    }

    pub fn plan(&self, applier: &Applier, is_dry_run: bool) -> Result<(apply::Plan, Option<Actual>), Errors> {
        if is_dry_run { self.wait(applier.preview()) } else { self.wait(applier.plan()) }
    }

    pub fn apply(&self, applier: &Applier, plan: &apply::Plan) -> Result<Option<Actual>, Errors> {
        self.wait(applier.carry_out(plan))
    }

    pub fn control(&self, settings: &control::Settings) -> Result<(), Errors> {
        self.wait(control::run(&self.aws, settings))
    }

    pub fn hand_back(&self, cluster: &str, providers: &[ProviderName], table: &str) -> Result<(), Errors> {
        self.wait(control::hand_back(&self.aws, cluster, providers, table))
    }

    pub fn hand_back_group(&self, group: &GroupName, table: &str) -> Result<(), Errors> {
        self.wait(control::hand_back_group(&self.aws, group, table))
    }

    pub fn plan_trial(&self, settings: trial::Settings) -> Result<trial::Plan> {
        self.wait(trial::Plan::new(&self.aws, settings))
    }

    pub fn run_trial(&self, plan: &trial::Plan, tell: &dyn Fn(&str)) -> Result<trial::Outcome> {
        self.wait(trial::run(&self.aws, plan, tell))
    }

    pub fn clean_up_trial(&self, name: &trial::Name) -> trial::Outcome {
        self.wait(trial::clean_up(&self.aws, name))
    }

    /// Unoptimised, the SDK's futures are too large to be moved about on the stack.
    fn wait<T>(&self, work: impl Future<Output = T>) -> T {
        self.runtime.block_on(Box::pin(work))
    }
}
