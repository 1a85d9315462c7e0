//! The embedded tables, which `scripts/build_catalog.py` writes: CSV without quoting, sorted by type.

use std::collections::BTreeSet;
use std::str::FromStr;
use std::sync::OnceLock;

use plimsoll_model::requirements::{AcceleratorType, CpuManufacturer, Generation, LocalStorageType};
use plimsoll_model::{Architecture, Rate, Zone};

use crate::{Accelerator, InstanceType, LocalStorage, Price, PriceSource, registration};

const TYPES: &str = include_str!("../data/types.csv");

macro_rules! regions {
    ($($region:literal,)*) => {
        pub(crate) const REGIONS: &[(&str, &str)] =
            &[$(($region, include_str!(concat!("../data/regions/", $region, ".csv"))),)*];
    };
}

regions! {
    "af-south-1", "ap-east-1", "ap-northeast-1", "ap-northeast-2", "ap-northeast-3", "ap-south-1", "ap-south-2",
    "ap-southeast-1", "ap-southeast-2", "ap-southeast-3", "ap-southeast-4", "ap-southeast-5", "ca-central-1",
    "ca-west-1", "eu-central-1", "eu-central-2", "eu-north-1", "eu-south-1", "eu-south-2", "eu-west-1", "eu-west-2",
    "eu-west-3", "il-central-1", "me-central-1", "me-south-1", "sa-east-1", "us-east-1", "us-east-2", "us-west-1",
    "us-west-2",
}

/// The names of all types, wherever they are offered.
pub(crate) fn all_names() -> impl Iterator<Item = &'static str> {
    rows(TYPES).map(|(name, _)| name)
}

type Offerings = (Vec<Zone>, Vec<InstanceType>);

/// A region's zones and types. Each region is parsed once, however many stacks are in it.
pub(crate) fn load(region: &str) -> Option<Offerings> {
    static PARSED: [OnceLock<Offerings>; REGIONS.len()] = [const { OnceLock::new() }; REGIONS.len()];
    let index = REGIONS.iter().position(|(name, _)| *name == region)?;
    Some(PARSED[index].get_or_init(|| parse(region, REGIONS[index].1)).clone())
}

fn parse(region: &str, offerings: &'static str) -> Offerings {
    let mut descriptions = rows(TYPES);
    let types: Vec<InstanceType> = rows(offerings)
        .map(|(name, offering)| {
            let description = descriptions.find(|(described, _)| *described == name);
            let parsed = description.and_then(|(_, description)| instance_type(name, description, offering));
            parsed.expect("the tests load every row of every region")
        })
        .collect();
    (zones(region, &types), types)
}

/// The zones that offer any of `types`, in order.
pub(crate) fn zones(region: &str, types: &[InstanceType]) -> Vec<Zone> {
    let letters = types.iter().flat_map(|instance_type| instance_type.zone_letters.chars());
    let mut zones = BTreeSet::new();
    zones.extend(letters);
    zones.into_iter().map(|letter| format!("{region}{letter}").into()).collect()
}

/// Each row's type, and the rest of it.
fn rows(table: &'static str) -> impl Iterator<Item = (&'static str, &'static str)> {
    table.lines().skip(1).filter_map(|row| row.split_once(','))
}

fn cells<const N: usize>(text: &'static str, separator: char) -> [&'static str; N] {
    let mut cells = text.split([separator]);
    std::array::from_fn(|_| cells.next().unwrap_or_default())
}

fn number<T: FromStr>(cell: &str) -> Option<T> {
    cell.parse().ok()
}

/// `Some(None)` for an empty cell, and `None` for a malformed one.
fn optional<T>(cell: &'static str, parse: fn(&'static str) -> Option<T>) -> Option<Option<T>> {
    if cell.is_empty() { Some(None) } else { parse(cell).map(Some) }
}

fn instance_type(name: &str, description: &'static str, offering: &'static str) -> Option<InstanceType> {
    use CpuManufacturer::{Amd, Apple, Aws, Intel};

    let [vcpus, memory, architecture, maker, traits, interfaces, network, ebs, storage, gpus, devices] =
        cells(description, ',');
    let (zone_letters, on_demand) = offering.split_once(',')?;
    let memory_mib = number(memory)?;
    let (registered_memory_mib, registered_memory_source) = registration::memory(name, memory_mib);
    Some(InstanceType {
        name: name.into(),
        vcpus: number(vcpus)?,
        memory_mib,
        registered_memory_mib,
        registered_memory_source,
        gpus: number(gpus)?,
        architecture: [Architecture::X86_64, Architecture::Arm64].into_iter().find(|a| a.as_str() == architecture)?,
        on_demand: optional(on_demand.trim_start_matches(','), price)?,
        cpu_manufacturer: [Intel, Amd, Aws, Apple].into_iter().find(|known| known.as_str() == maker)?,
        generation: if traits.contains('c') { Generation::Current } else { Generation::Previous },
        is_bare_metal: traits.contains('m'),
        is_burstable: traits.contains('b'),
        is_sold_as_spot: traits.contains('s'),
        can_hibernate: traits.contains('h'),
        encrypts_in_transit: traits.contains('e'),
        runs_on_xen: traits.contains('x'),
        network_interfaces: number(interfaces)?,
        network_mbps: number(network)?,
        ebs_mbps: number(ebs)?,
        local_storage: optional(storage, local_storage)?,
        accelerator: optional(devices, accelerator)?,
        zone_letters,
    })
}

fn price(text: &'static str) -> Option<Price> {
    let [dollars, source, month] = cells(text, ',');
    let source = match source {
        "listed" => PriceSource::Listed,
        "scaled" => PriceSource::Scaled,
        "estimated" => PriceSource::Estimated,
        _ => return None,
    };
    Some(Price { rate: Rate::from_dollars(number(dollars)?), source, date: Some(month) })
}

fn local_storage(text: &'static str) -> Option<LocalStorage> {
    let [kind, total_gb] = cells(text, ' ');
    let kind = [LocalStorageType::Hdd, LocalStorageType::Ssd].into_iter().find(|known| known.as_str() == kind)?;
    Some(LocalStorage { kind, total_gb: number(total_gb)? })
}

fn accelerator(text: &'static str) -> Option<Accelerator> {
    use AcceleratorType::{Fpga, Gpu, Inference, Media};

    let [kind, manufacturer, name, count, memory] = cells(text, ' ');
    let kind = [Gpu, Fpga, Inference, Media].into_iter().find(|known| known.as_str() == kind)?;
    Some(Accelerator { kind, manufacturer, name, count: number(count)?, total_memory_mib: number(memory)? })
}
