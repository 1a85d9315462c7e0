//! The policy `managed-instances`: each Auto Scaling group provider replaced by a Managed Instances provider.

mod providers;
mod workloads;

use std::collections::BTreeSet;

use plimsoll_cloud::Cloud;
use plimsoll_model::ecs::ManagedInstancesProvider;
use plimsoll_model::scenario::Scenario;
use plimsoll_model::{Diagnostic, Seconds};

use self::providers::Replacement;
use super::{Blocker, remove_groups};
use crate::policy::inapplicable;

/// No Managed Instance lives longer, so a longer task would be stopped and run again for ever.
const LONGEST_LIFE: Seconds =
    Seconds(ManagedInstancesProvider::PATCHING_AGE.0 + ManagedInstancesProvider::DRAINING_LIMIT.0);

/// `scenario` after the move, and what would block that. `cloud` has the stack deployed as it is.
pub fn rewrite(mut scenario: Scenario, cloud: &Cloud) -> Result<(Scenario, Vec<Blocker>), Diagnostic> {
    let (mut replacements, mut blockers) = (Vec::new(), Vec::new());
    for provider in &mut scenario.stack.providers {
        let Some(replacement) = Replacement::of(provider, cloud, &scenario.types)? else { continue };
        blockers.extend(Blocker::each(provider.name.as_str(), provider, replacement.blockers.iter().copied()));
        scenario.stack.notes.push(replacement.assumption());
        provider.value.cluster = Some(replacement.cluster.clone());
        provider.value.auto_scaling_group_provider = None;
        provider.value.managed_instances_provider = Some(replacement.settings.clone());
        replacements.push(replacement);
    }
    if scenario.stack.providers.iter().all(|provider| provider.managed_instances_provider.is_none()) {
        return Err(inapplicable("the stack has no Auto Scaling group capacity provider to replace"));
    }
    let mut batches = scenario.batches.iter();
    if let Some(batch) = batches.find(|batch| batch.tasks.tasks().iter().any(|task| task.duration() >= LONGEST_LIFE)) {
        let id = &batch.id;
        return Err(inapplicable(format!(
            "`{id}` has a task of 21 days or more, and no Managed Instance lives that long"
        )));
    }
    let groups: BTreeSet<_> = replacements.iter().map(|replacement| &replacement.group).collect();
    remove_groups(&mut scenario, &groups);
    blockers.extend(workloads::adapt(&mut scenario, &replacements));
    Ok((scenario, blockers))
}
