//! Instance types, with only the figures that the catalog has.

use plimsoll_catalog::{Accelerator, InstanceType};
use plimsoll_model::requirements::{AcceleratorType, CpuManufacturer, Generation, InstanceRequirements};
use serde_json::{Value, json};

use super::filters::{Fields, Filters};
use super::{check_all, is_asked, network, numbered, page, paging};
use crate::Account;
use crate::api::{Refusal, Reply, Request, Topic, request};

pub(in crate::api) const TOPIC: Topic = Topic {
    service: "ec2",
    operations: &[
        ("DescribeInstanceTypeOfferings", describe_offerings),
        ("DescribeInstanceTypes", describe_types),
        ("GetInstanceTypesFromInstanceRequirements", get_types_from_requirements),
    ],
    observe: None,
};

const FIELDS: &Fields = &[
    ("bare-metal", "BareMetal"),
    ("burstable-performance-supported", "BurstablePerformanceSupported"),
    ("current-generation", "CurrentGeneration"),
    ("ebs-info.ebs-optimized-info.baseline-bandwidth-in-mbps", "EbsInfo.EbsOptimizedInfo.BaselineBandwidthInMbps"),
    ("hibernation-supported", "HibernationSupported"),
    ("hypervisor", "Hypervisor"),
    ("instance-storage-info.disk.type", "InstanceStorageInfo.Disks.Type"),
    ("instance-storage-info.total-size-in-gb", "InstanceStorageInfo.TotalSizeInGB"),
    ("instance-storage-supported", "InstanceStorageSupported"),
    ("instance-type", "InstanceType"),
    ("memory-info.size-in-mib", "MemoryInfo.SizeInMiB"),
    ("network-info.encryption-in-transit-supported", "NetworkInfo.EncryptionInTransitSupported"),
    ("network-info.maximum-network-interfaces", "NetworkInfo.MaximumNetworkInterfaces"),
    ("processor-info.supported-architecture", "ProcessorInfo.SupportedArchitectures"),
    ("supported-usage-class", "SupportedUsageClasses"),
    ("supported-virtualization-type", "SupportedVirtualizationTypes"),
    ("vcpu-info.default-vcpus", "VCpuInfo.DefaultVCpus"),
];

fn describe_types(account: &mut Account, request: &Request) -> Reply {
    let (catalog, filters) = (account.cloud.catalog(), Filters::of(request, FIELDS)?);
    if request.items("InstanceTypes").len() > 100 {
        return Err(Refusal::Invalid("A call takes at most 100 instance types".to_owned()));
    }
    check_all(
        request,
        "InstanceTypes",
        |name| catalog.get(name).is_some(),
        |name| {
            Refusal::new("InvalidInstanceType", format!("The following supplied instance types do not exist: [{name}]"))
        },
    )?;
    let is_wanted = |name: &str| is_asked(request, "InstanceTypes", name) && filters.allow("InstanceType", name);
    page(request, "InstanceTypes", &paging(5..=100), &filters, |after| {
        let wanted = numbered(catalog.types(), after).filter(|(_, kind)| is_wanted(kind.name.as_str()));
        wanted.map(|(place, kind)| (place, described(kind)))
    })
}

fn describe_offerings(account: &mut Account, request: &Request) -> Reply {
    let filters = Filters::of(request, &[("instance-type", "InstanceType"), ("location", "Location")])?;
    let (catalog, by) = (account.cloud.catalog(), request.text("LocationType").unwrap_or("region"));
    let locations = |kind| match by {
        "region" => vec![catalog.region().to_string()],
        "availability-zone" => catalog.zones_of(kind).map(ToString::to_string).collect(),
        "availability-zone-id" => catalog.zones_of(kind).map(|zone| network::zone_id(account, zone)).collect(),
        _ => Vec::new(),
    };
    let kinds = catalog.types().iter().filter(|kind| filters.allow("InstanceType", kind.name.as_str()));
    let offerings = kinds.flat_map(|kind| locations(kind).into_iter().map(move |location| (kind, location)));
    page(request, "InstanceTypeOfferings", &paging(5..=1000), &filters, |after| {
        numbered(offerings, after).map(|(place, (kind, location))| {
            (place, json!({"InstanceType": kind.name, "LocationType": by, "Location": location}))
        })
    })
}

/// As on AWS, this ignores price protection, and so may list types that a group would never launch.
fn get_types_from_requirements(account: &mut Account, request: &Request) -> Reply {
    let asked: InstanceRequirements = request::read(&request.0["InstanceRequirements"])?;
    if let Some(violation) = asked.validate().into_iter().next() {
        return Err(Refusal::Invalid(violation.message));
    }
    let selection = account.cloud.catalog().select().meeting(&asked);
    let can_boot = |kind: &&&InstanceType| {
        is_asked(request, "VirtualizationTypes", "hvm") && is_asked(request, "ArchitectureTypes", &architecture(kind))
    };
    page(request, "InstanceTypes", &paging(1..=1000), &Filters::default(), |after| {
        let kinds = numbered(selection.types().iter().filter(can_boot), after);
        kinds.map(|(place, kind)| (place, json!({"InstanceType": kind.name})))
    })
}

fn architecture(kind: &InstanceType) -> String {
    format!("{}{}", kind.architecture, if kind.is_mac() { "_mac" } else { "" })
}

fn described(kind: &InstanceType) -> Value {
    let manufacturer = match kind.cpu_manufacturer {
        CpuManufacturer::Intel => "Intel",
        CpuManufacturer::Amd => "AMD",
        CpuManufacturer::Aws => "AWS",
        CpuManufacturer::Apple => "Apple",
    };
    let storage = kind.local_storage.map(|it| json!({"TotalSizeInGB": it.total_gb, "Disks": [{"Type": it.kind}]}));
    let ebs = (kind.ebs_mbps > 0).then(|| json!({"BaselineBandwidthInMbps": kind.ebs_mbps}));
    // Terraform finds no type that lacks `EbsInfo` or `PlacementGroupInfo`, so they are there even when empty.
    let mut described = json!({
        "InstanceType": kind.name, "CurrentGeneration": kind.generation == Generation::Current,
        "SupportedUsageClasses": Value::from_iter(["on-demand"].into_iter().chain(kind.is_sold_as_spot.then_some("spot"))),
        "SupportedVirtualizationTypes": ["hvm"], "BareMetal": kind.is_bare_metal,
        "Hypervisor": (!kind.is_bare_metal).then_some(if kind.runs_on_xen { "xen" } else { "nitro" }),
        "ProcessorInfo": {"SupportedArchitectures": [architecture(kind)], "Manufacturer": manufacturer},
        "VCpuInfo": {"DefaultVCpus": kind.vcpus}, "MemoryInfo": {"SizeInMiB": kind.memory_mib},
        "InstanceStorageSupported": storage.is_some(), "InstanceStorageInfo": storage,
        "EbsInfo": {"EbsOptimizedInfo": ebs}, "PlacementGroupInfo": {},
        "NetworkInfo": {
            "MaximumNetworkInterfaces": kind.network_interfaces,
            "EncryptionInTransitSupported": kind.encrypts_in_transit,
        },
        "HibernationSupported": kind.can_hibernate, "BurstablePerformanceSupported": kind.is_burstable,
    });
    if let Some((member, devices)) = kind.accelerator.map(devices) {
        described[member] = devices;
    }
    described
}

/// The member of `InstanceTypeInfo` that has this kind of accelerator, and its value.
fn devices(accelerator: Accelerator) -> (&'static str, Value) {
    let Accelerator { kind, manufacturer, name, count, total_memory_mib } = accelerator;
    let is_neuron = kind == AcceleratorType::Inference && name.starts_with("trainium");
    let (member, list, total) = match kind {
        AcceleratorType::Gpu => ("GpuInfo", "Gpus", "TotalGpuMemoryInMiB"),
        AcceleratorType::Fpga => ("FpgaInfo", "Fpgas", "TotalFpgaMemoryInMiB"),
        AcceleratorType::Media => ("MediaAcceleratorInfo", "Accelerators", "TotalMediaMemoryInMiB"),
        AcceleratorType::Inference if is_neuron => ("NeuronInfo", "NeuronDevices", "TotalNeuronDeviceMemoryInMiB"),
        AcceleratorType::Inference => ("InferenceAcceleratorInfo", "Accelerators", "TotalInferenceMemoryInMiB"),
    };
    let manufacturer = match manufacturer {
        "amazon-web-services" => "AWS".to_owned(),
        "amd" | "nvidia" => manufacturer.to_uppercase(),
        other => as_brand(other),
    };
    // Terraform crashes on a device with no `MemoryInfo`, and on one of Neuron's with no `CoreInfo`.
    let memory = json!({"SizeInMiB": total_memory_mib.checked_div(count)});
    let mut device = json!({"Name": as_brand(name), "Count": count, "MemoryInfo": memory});
    if is_neuron {
        device["CoreInfo"] = json!({});
    } else {
        device["Manufacturer"] = manufacturer.into();
    }
    (member, json!({list: [device], total: total_memory_mib}))
}

/// From the spelling of requirements to that of descriptions: `radeon-pro-v520` is `Radeon Pro V520`.
fn as_brand(name: &str) -> String {
    let word = |word: &str| {
        let is_model = word.chars().take(4).any(|letter| letter.is_ascii_digit());
        let (capitals, rest) = word.split_at_checked(1).filter(|_| !is_model).unwrap_or((word, ""));
        capitals.to_uppercase() + rest
    };
    match name {
        "t4g" => "T4g".to_owned(),
        "gaudi-hl-205" => "Gaudi HL-205".to_owned(),
        _ => Vec::from_iter(name.split('-').map(word)).join(" "),
    }
}
