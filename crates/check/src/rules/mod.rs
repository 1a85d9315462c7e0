//! One rule a file.

// What AWS refuses.
mod daemon_with_strategy;
mod group_shared_by_providers;
mod invalid_strategy;
mod invalid_value;
mod launch_type_with_strategy;
mod mixed_provider_kinds;
mod no_matching_instance_type;
mod reserved_provider_name;
mod spot_pools_need_lowest_price;
mod spot_template_in_mixed_group;
mod warm_pool_with_spot;

// What plimsoll cannot tell.
mod not_in_catalog;
mod scaling_left_out;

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

use plimsoll_model::{Diagnostic, Origin, Violation, nearest};

use crate::{Context, Finding, Severity};

pub struct Rule {
    pub name: &'static str,
    pub severity: Severity,
    /// One sentence, for lists of rules.
    pub summary: &'static str,
    /// Markdown without headings, in lines of at most 100 columns: what happens, what to change, and a source.
    pub documentation: &'static str,
    /// `None` for what only a simulation finds.
    pub(crate) find: Option<fn(&Context) -> Vec<Finding>>,
}

pub const ALL: &[&Rule] = &[
    // What AWS refuses.
    &reserved_provider_name::RULE,
    &mixed_provider_kinds::RULE,
    &launch_type_with_strategy::RULE,
    &daemon_with_strategy::RULE,
    &invalid_strategy::RULE,
    &group_shared_by_providers::RULE,
    &spot_pools_need_lowest_price::RULE,
    &spot_template_in_mixed_group::RULE,
    &warm_pool_with_spot::RULE,
    &no_matching_instance_type::RULE,
    &invalid_value::RULE,
    // What plimsoll cannot tell.
    &not_in_catalog::RULE,
    &scaling_left_out::RULE,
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

/// Like [`named`], for a name that a user wrote.
pub fn lookup(name: &str) -> Result<&'static Rule, Diagnostic> {
    named(name).ok_or_else(|| {
        let help = match nearest(name, ALL.iter().map(|rule| rule.name)) {
            Some(meant) => format!("did you mean `{meant}`?"),
            None => "`plimsoll check --list-rules` lists them".to_owned(),
        };
        Diagnostic::unusable(format!("there is no rule `{name}`")).help(help)
    })
}

/// The findings of a rule that AWS itself enforces. They come from deploying the stack as `simulate` does, and
/// `respell` may put their help in the file's own spelling.
fn refused(context: &Context, rule: &Rule, respell: fn(&Origin, &Violation) -> Option<String>) -> Vec<Finding> {
    let own = context.refusals.iter().filter(|refusal| refusal.violation.rule == rule.name && !refusal.rests_on_guess);
    let findings = own.map(|refusal| {
        let found = Finding::of_refusal(refusal.diagnostic());
        let help = respell(refusal.origin, &refusal.violation).unwrap_or(found.help);
        Finding { severity: rule.severity, help, ..found }
    });
    // What has no position was assumed.
    findings.filter(|finding| finding.position.is_some()).collect()
}

/// All rules, the gravest first and then by name.
pub fn by_severity() -> Vec<&'static Rule> {
    let mut rules = ALL.to_vec();
    rules.sort_by_key(|rule| (rule.severity, rule.name));
    rules
}
