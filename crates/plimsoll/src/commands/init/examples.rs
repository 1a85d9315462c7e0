//! The repository's examples. `starters` links to their folder, so that the packaged crate has them too.

use std::path::{Path, PathBuf};

use clap::ValueEnum;
use plimsoll_model::Region;

macro_rules! example {
    ($path:literal) => {
        include_str!(concat!("../../../starters/", $path))
    };
}

const STACKS: [(&str, &str); 2] =
    [("cluster.yaml", example!("stacks/cluster.yaml")), ("spot-cluster.yaml", example!("stacks/spot-cluster.yaml"))];

#[derive(Clone, Copy, Default, ValueEnum)]
pub enum Example {
    /// Why does one task start two instances?
    #[default]
    OneTask,
    /// What would a day of three services cost under each policy?
    Services,
    /// What does a target below 100 buy, and what does it cost?
    SpareCapacity,
    /// Does an On-Demand/Spot mix fall back when Spot runs out?
    SpotShortage,
    /// What happens to a rolling deployment on a full cluster?
    Deployment,
}

impl Example {
    /// Each file's path and text: the stack, and then the scenario at `path`.
    pub fn files(self, path: &Path, region: Option<&Region>) -> Vec<(PathBuf, String)> {
        let named = STACKS.iter().filter(|(name, _)| self.scenario().contains(&format!("[stacks/{name}]")));
        let stacks = named.map(|(name, text)| (path.with_file_name(format!("example-{name}")), (*text).to_owned()));
        let mut scenario = self.scenario().replace("[stacks/", "[example-");
        scenario.extend(region.map(|region| format!("region: {region}\n")));
        stacks.chain([(path.to_owned(), scenario)]).collect()
    }

    fn scenario(self) -> &'static str {
        match self {
            Self::OneTask => example!("one-task.yaml"),
            Self::Services => example!("services.yaml"),
            Self::SpareCapacity => example!("spare-capacity.yaml"),
            Self::SpotShortage => example!("spot-shortage.yaml"),
            Self::Deployment => example!("deployment.yaml"),
        }
    }
}
