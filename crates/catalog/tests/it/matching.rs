use std::collections::BTreeSet;

use plimsoll_catalog::Requirement as R;
use plimsoll_model::Architecture;
use serde_json::{Value, json};

use crate::{asking, names, us_east_1};

/// Checks that with these fields `kept` matches, and that `requirement` is what removes `removed`.
#[track_caller]
fn separates(requirement: R, fields: Value, kept: &str, removed: &str) {
    let catalog = us_east_1();
    let selection = catalog.select_from([kept, removed]).meeting(&asking(fields));
    assert_eq!(names(&selection), [kept]);
    assert_eq!(selection.why_not(removed).unwrap().requirement, requirement);
}

#[test]
fn sizes_are_matched_with_inclusive_bounds() {
    separates(R::VCpuCount, json!({"vcpu_count": {"min": 2, "max": 4}}), "m5.xlarge", "m5.2xlarge");
    separates(R::MemoryMiB, json!({"memory_mib": {"min": 8192}}), "m5.large", "c5.large");
    separates(R::MemoryGiBPerVCpu, json!({"memory_gib_per_vcpu": {"min": 8}}), "r5.large", "m5.large");
}

#[test]
fn processors_are_matched() {
    separates(R::CpuManufacturers, json!({"cpu_manufacturers": ["amd", "intel"]}), "m6a.large", "m6g.large");
    separates(R::CpuManufacturers, json!({"cpu_manufacturers": ["amazon-web-services"]}), "m6g.large", "m6i.large");
    separates(R::InstanceGenerations, json!({"instance_generations": ["current"]}), "m7i.large", "m1.large");
    separates(R::InstanceGenerations, json!({"instance_generations": ["previous"]}), "m1.large", "m7i.large");
    separates(R::RequireHibernateSupport, json!({"require_hibernate_support": true}), "m5.large", "m1.large");
}

#[test]
fn bare_metal_and_burstable_types_are_left_out_unless_asked_for() {
    separates(R::BareMetal, json!({}), "m5.24xlarge", "m5.metal");
    separates(R::BareMetal, json!({"bare_metal": "required"}), "m5.metal", "m5.24xlarge");
    separates(R::BurstablePerformance, json!({}), "m7i-flex.large", "t3.large");
    separates(R::BurstablePerformance, json!({"burstable_performance": "required"}), "t3.large", "m5.large");

    let catalog = us_east_1();
    let all = asking(
        json!({"bare_metal": "included", "burstable_performance": "included", "require_hibernate_support": false}),
    );
    assert_eq!(catalog.select().meeting(&all).types().len(), catalog.types().len());
}

#[test]
fn networks_are_matched_by_their_baseline() {
    separates(R::NetworkInterfaceCount, json!({"network_interface_count": {"min": 4}}), "m5.xlarge", "m5.large");
    separates(R::NetworkBandwidthGbps, json!({"network_bandwidth_gbps": {"min": 1.25}}), "m5.xlarge", "m5.large");
    separates(R::NetworkBandwidthGbps, json!({"network_bandwidth_gbps": {"min": 400}}), "p4d.24xlarge", "c5n.18xlarge");
    separates(
        R::BaselineEbsBandwidthMbps,
        json!({"baseline_ebs_bandwidth_mbps": {"min": 1150}}),
        "m5.xlarge",
        "m5.large",
    );
    separates(R::RequireEncryptionInTransit, json!({"require_encryption_in_transit": true}), "m5n.large", "m5.large");
}

#[test]
fn local_disks_are_matched() {
    separates(R::LocalStorage, json!({"local_storage": "required"}), "m5d.large", "m5.large");
    separates(R::LocalStorage, json!({"local_storage": "excluded"}), "m5.large", "m5d.large");
    separates(R::LocalStorageTypes, json!({"local_storage_types": ["hdd"]}), "d3.xlarge", "m5d.large");
    separates(R::LocalStorageTypes, json!({"local_storage_types": ["ssd"]}), "m5.large", "d3.xlarge");
    separates(R::TotalLocalStorageGB, json!({"total_local_storage_gb": {"min": 150}}), "m5d.xlarge", "m5d.large");
}

#[test]
fn accelerators_are_matched() {
    separates(R::AcceleratorTypes, json!({"accelerator_types": ["gpu"]}), "g5.xlarge", "m5.large");
    separates(R::AcceleratorTypes, json!({"accelerator_types": ["inference"]}), "trn1.2xlarge", "g5.xlarge");
    separates(R::AcceleratorTypes, json!({"accelerator_types": ["fpga", "media"]}), "vt1.3xlarge", "inf1.xlarge");
    separates(R::AcceleratorCount, json!({"accelerator_count": {"max": 0}}), "m5.large", "g4dn.xlarge");
    separates(R::AcceleratorCount, json!({"accelerator_count": {"min": 1, "max": 1}}), "inf1.xlarge", "inf1.6xlarge");
    let makers = json!({"accelerator_manufacturers": ["amazon-web-services"]});
    separates(R::AcceleratorManufacturers, makers, "trn1.2xlarge", "g5.xlarge");
    separates(R::AcceleratorNames, json!({"accelerator_names": ["t4"]}), "g4dn.xlarge", "g5g.xlarge");
    let memory = json!({"accelerator_total_memory_mib": {"min": 65_536}});
    separates(R::AcceleratorTotalMemoryMiB, memory, "g4dn.12xlarge", "g4dn.xlarge");
}

#[test]
fn the_lists_of_types_only_narrow() {
    separates(R::AllowedInstanceTypes, json!({"allowed_instance_types": ["c5*", "r*"]}), "c5a.large", "m5.large");
    separates(R::ExcludedInstanceTypes, json!({"excluded_instance_types": ["*3*"]}), "m6i.large", "m6i.32xlarge");
    separates(R::BurstablePerformance, json!({"allowed_instance_types": ["t3.*", "m5.*"]}), "m5.large", "t3.large");
}

#[test]
fn a_baseline_family_keeps_processors_as_new_and_says_that_this_is_assumed() {
    let like = |family| json!({"baseline_performance_factors": {"cpu": {"references": [{"instance_family": family}]}}});
    separates(R::BaselinePerformanceFactors, like("c6i"), "r6i.large", "c5.large");
    separates(R::BaselinePerformanceFactors, like("c5"), "m7i.large", "p5.48xlarge");

    let catalog = us_east_1();
    assert_eq!(catalog.select().meeting(&asking(like("c6i"))).assumptions().len(), 1);
    for unsupported in ["c1", "p4d", "c6"] {
        assert_eq!(names(&catalog.select().meeting(&asking(like(unsupported)))), [""; 0]);
    }
}

/// Cases wildcard-c5, wildcard-m5a and wildcard-m6.
#[test]
fn wildcards_cover_the_families_that_aws_says() {
    let catalog = us_east_1();
    let cases: [(&str, &[&str], &[&str]); 3] =
        [("c5*", &["c5", "c5a", "c5n"], &[]), ("m5a.*", &["m5a"], &["m5n"]), ("m6*.*", &["m6i", "m6a", "m6g"], &[])];
    for (pattern, matches, misses) in cases {
        let selection = catalog.select().named(&[pattern.into()]);
        let families: BTreeSet<_> = selection.types().iter().map(|t| t.family()).collect();
        assert!(matches.iter().all(|family| families.contains(family)), "{pattern}");
        assert!(!misses.iter().any(|family| families.contains(family)), "{pattern}");
    }
}

/// Case preview-4-to-6-vcpus. Three of the types that it lists have since become a previous generation.
#[test]
fn the_preview_of_the_ec2_guide_holds_but_for_types_that_have_aged() {
    let catalog = us_east_1();
    let asked =
        json!({"vcpu_count": {"min": 4, "max": 6}, "memory_mib": {"min": 2048}, "instance_generations": ["current"]});
    let selection = catalog.select().with_architecture(Architecture::X86_64).meeting(&asking(asked));
    for name in ["c5a.xlarge", "c5ad.xlarge", "c5d.xlarge", "c5n.xlarge"] {
        assert!(names(&selection).contains(&name), "{name}");
    }
    for name in ["c4.xlarge", "c5.xlarge", "d2.xlarge"] {
        assert_eq!(selection.why_not(name).unwrap().requirement, R::InstanceGenerations);
    }
}

#[test]
fn an_image_and_the_zones_narrow_the_types_too() {
    let catalog = us_east_1();
    let types = catalog.select_from(["m4.large", "m5.large", "m6g.large", "mac1.metal"]);
    assert_eq!(names(&types.clone().with_architecture(Architecture::X86_64)), ["m4.large", "m5.large"]);
    assert_eq!(names(&types.offered_in(&["us-east-1e".into()])), ["m4.large"]);
}

#[test]
fn an_empty_selection_names_the_requirement_that_removed_the_last_types() {
    let catalog = us_east_1();
    assert_eq!(catalog.select().none_left(), None);
    let asked = asking(json!({"allowed_instance_types": ["t3.*"], "memory_mib": {"min": 16_384}}));
    let violation = catalog.select().meeting(&asked).none_left().unwrap();
    assert_eq!((violation.rule, violation.path.as_str()), ("no-matching-instance-type", "burstable_performance"));
    assert_eq!(
        violation.message,
        "no instance type in us-east-1 matches: BurstablePerformance is excluded, which removed the last 2 \
         (t3.xlarge is burstable)"
    );
}
