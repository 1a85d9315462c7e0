use plimsoll_catalog::{InstanceType, MemorySource};
use plimsoll_model::Resources;

use crate::{all_regions, reference, us_east_1};

fn registers(name: &str, trunking: bool) -> Resources {
    us_east_1().get(name).unwrap().registers(trunking)
}

/// Each row whose type some region offers, with that type.
fn with_types<Row>(rows: Vec<Row>, name: fn(&Row) -> &str) -> Vec<(InstanceType, Row)> {
    let regions = all_regions();
    let find = |row: &Row| regions.values().find_map(|catalog| catalog.get(name(row))).cloned();
    rows.into_iter().filter_map(|row| Some((find(&row)?, row))).collect()
}

/// Case registered-m4-large-linux.
#[test]
fn a_task_of_the_nominal_size_does_not_fit() {
    assert_eq!(registers("m4.large", false).memory_mib, 7985);
    assert!(!Resources::new(0, 8192).fits_in(registers("m4.large", false)));
}

/// Case registered-m4-large-windows. The catalog's figures are for Linux, so this one has to be given.
#[test]
fn the_registered_memory_of_another_system_can_be_given() {
    let mut catalog = us_east_1();
    catalog.set_registered_memory("m4.large", 8191).unwrap();
    let room = catalog.get("m4.large").unwrap().registers(false);
    assert!(Resources::new(0, 8191).fits_in(room) && !Resources::new(0, 8192).fits_in(room));
    assert!(catalog.set_registered_memory("m4.large", 8193).is_err());
}

/// Case cluster-reservation.
#[test]
fn two_c4_instances_register_what_the_guide_says() {
    let cluster = registers("c4.4xlarge", false) + registers("c4.large", false);
    assert_eq!((cluster.cpu, cluster.memory_mib), (18_432, 33_926));
}

#[test]
fn only_types_without_a_known_figure_register_the_assumed_share() {
    let mut catalog = us_east_1();
    let figures = |catalog: &plimsoll_catalog::Catalog| {
        ["m5.large", "m6i.large"]
            .map(|name| catalog.get(name).map(|t| (t.registered_memory_mib, t.registered_memory_source)).unwrap())
    };
    assert_eq!(figures(&catalog), [(7680, MemorySource::Observed), (7618, MemorySource::Assumed)]);
    catalog.set_registered_percent(50).unwrap();
    assert_eq!(figures(&catalog), [(7680, MemorySource::Observed), (4096, MemorySource::Assumed)]);
    assert!(catalog.set_registered_percent(101).is_err());
}

#[test]
fn only_gpus_count_as_gpus() {
    let gpus = ["g4dn.xlarge", "g4dn.12xlarge", "p4d.24xlarge", "inf2.xlarge", "trn1.2xlarge", "m5.large"];
    assert_eq!(gpus.map(|name| registers(name, false).gpu), [1, 4, 8, 0, 0, 0]);
}

/// Cases eni-c5-large and eni-c5-large-trunking.
#[test]
fn a_c5_large_takes_two_awsvpc_tasks_or_ten_with_trunking() {
    assert_eq!([false, true].map(|trunking| registers("c5.large", trunking).interfaces), [2, 10]);
}

#[test]
fn trunking_does_nothing_for_types_that_lack_it() {
    for name in ["t3.large", "m4.large", "g4dn.xlarge", "r5.8xlarge"] {
        assert_eq!(registers(name, true), registers(name, false), "{name}");
    }
}

#[test]
fn every_interface_limit_is_that_of_the_vpc_reference() {
    let Some(rows) = reference::<(String, u32, String, String, String)>("vpc-eni-limits.csv") else { return };
    let rows = with_types(rows, |row| &row.0);
    println!("{} types compared", rows.len());
    assert!(rows.len() > 1300);
    for (instance_type, (name, limit, ..)) in rows {
        assert_eq!(instance_type.network_interfaces, limit, "{name}");
    }
}

/// Prints the figures of docs/catalog.md.
#[test]
fn nine_in_ten_awsvpc_task_limits_are_those_of_the_ecs_guide() {
    let Some(rows) = reference::<(String, u32, u32)>("ecs-awsvpc-task-limits.csv") else { return };
    let rows = with_types(rows, |row| &row.0);
    let plain = rows.iter().filter(|(t, row)| t.registers(false).interfaces == row.1).count();
    let trunked = rows.iter().filter(|(t, row)| t.registers(true).interfaces == row.2).count();
    println!("of {}: {plain} without trunking, {trunked} with", rows.len());
    assert!(rows.len() > 400 && plain * 100 >= rows.len() * 97 && trunked * 100 >= rows.len() * 90);
}
