//! One rule a file.

// Size and cost.
mod architecture_mismatch;
mod cold_start_launches_two;
mod drain_cannot_finish;
mod interfaces_limit_density;
mod max_size_too_small;
mod memory_strands_a_slot;
mod spot_settings_unused;
mod spread_defeats_scale_in;
mod target_keeps_idle_instances;
mod task_exceeds_smallest_type;
mod task_fits_no_instance;
mod weights_with_managed_scaling;

// How resources are tied together.
mod base_on_spot;
mod deletion_will_hang;
mod desired_capacity_pinned;
mod few_spot_pools;
mod instances_never_join;
mod launch_type_bypasses_scaling;
mod missing_managed_tag;
mod protection_without_group_flag;
mod refresh_blocked_by_protection;
mod service_omits_default_strategy;
mod warm_pool_without_check;

use crate::{Context, Finding, Severity};

pub struct Rule {
    pub name: &'static str,
    pub severity: Severity,
    /// One sentence, for lists of rules.
    pub summary: &'static str,
    /// Markdown without headings, in lines of at most 100 columns: what happens, what to change, and a source.
    pub documentation: &'static str,
    /// `None` for what AWS refuses, which is found by deploying the stack as `simulate` does.
    pub(crate) find: Option<fn(&Context) -> Vec<Finding>>,
}

pub const ALL: &[&Rule] = &[
    // What AWS refuses.
    //
    // Size and cost.
    &architecture_mismatch::RULE,
    &cold_start_launches_two::RULE,
    &drain_cannot_finish::RULE,
    &interfaces_limit_density::RULE,
    &max_size_too_small::RULE,
    &memory_strands_a_slot::RULE,
    &spread_defeats_scale_in::RULE,
    &target_keeps_idle_instances::RULE,
    &task_exceeds_smallest_type::RULE,
    &task_fits_no_instance::RULE,
    &weights_with_managed_scaling::RULE,
    &spot_settings_unused::RULE,
    // How resources are tied together.
    &base_on_spot::RULE,
    &deletion_will_hang::RULE,
    &desired_capacity_pinned::RULE,
    &few_spot_pools::RULE,
    &instances_never_join::RULE,
    &launch_type_bypasses_scaling::RULE,
    &missing_managed_tag::RULE,
    &protection_without_group_flag::RULE,
    &refresh_blocked_by_protection::RULE,
    &service_omits_default_strategy::RULE,
    &warm_pool_without_check::RULE,
];

pub fn named(name: &str) -> Option<&'static Rule> {
    ALL.iter().copied().find(|rule| rule.name == name)
}
