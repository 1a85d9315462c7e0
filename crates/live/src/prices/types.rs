//! EC2's description of an instance type.

use plimsoll_catalog::{FreshAccelerator, FreshStorage, FreshType};
use plimsoll_model::TypeName;
use plimsoll_model::requirements::{AcceleratorType, Generation};
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::json::items;

/// Each kind of accelerator, with its block, its list of devices and their memory. Inferentia is in two; one counts.
const ACCELERATORS: [(AcceleratorType, &str, &str, &str); 5] = [
    (AcceleratorType::Gpu, "GpuInfo", "Gpus", "TotalGpuMemoryInMiB"),
    (AcceleratorType::Fpga, "FpgaInfo", "Fpgas", "TotalFpgaMemoryInMiB"),
    (AcceleratorType::Inference, "InferenceAcceleratorInfo", "Accelerators", "TotalInferenceMemoryInMiB"),
    (AcceleratorType::Inference, "NeuronInfo", "NeuronDevices", "TotalNeuronDeviceMemoryInMiB"),
    (AcceleratorType::Media, "MediaAcceleratorInfo", "Accelerators", "TotalMediaMemoryInMiB"),
];

/// Without zones or prices. `None` for a type whose architecture or processor the catalog has no word for.
pub fn read(described: &Value) -> Option<(TypeName, FreshType)> {
    let (processor, network) = (&described["ProcessorInfo"], &described["NetworkInfo"]);
    let storage = &described["InstanceStorageInfo"];
    let architectures = items(&processor["SupportedArchitectures"]).iter().filter_map(Value::as_str);
    let gbps = items(&network["NetworkCards"]).iter().filter_map(|card| card["BaselineBandwidthInGbps"].as_f64());
    let local_storage = storage["Disks"][0]["Type"].as_str().and_then(word).zip(count(&storage["TotalSizeInGB"]));
    let kind = FreshType {
        vcpus: count(&described["VCpuInfo"]["DefaultVCpus"])?,
        memory_mib: count(&described["MemoryInfo"]["SizeInMiB"])?,
        gpus: gpus(&described["GpuInfo"]["Gpus"][0]).unwrap_or(0),
        architecture: architectures.filter_map(|name| word(name.trim_end_matches("_mac"))).next_back()?,
        cpu_manufacturer: word(&manufacturer(processor["Manufacturer"].as_str()?))?,
        generation: if described["CurrentGeneration"] == true { Generation::Current } else { Generation::Previous },
        bare_metal: described["BareMetal"] == true,
        burstable: described["BurstablePerformanceSupported"] == true,
        sold_as_spot: items(&described["SupportedUsageClasses"]).iter().any(|class| class == "spot"),
        hibernates: described["HibernationSupported"] == true,
        encrypts_in_transit: network["EncryptionInTransitSupported"] == true,
        runs_on_xen: described["Hypervisor"] == "xen",
        network_interfaces: count(&network["MaximumNetworkInterfaces"])?,
        network_mbps: gbps.reduce(|a, b| a + b).map(|gbps| (gbps * 1000.0).round() as u32),
        ebs_mbps: count(&described["EbsInfo"]["EbsOptimizedInfo"]["BaselineBandwidthInMbps"]).unwrap_or(0),
        local_storage: local_storage.map(|(kind, total_gb)| FreshStorage { kind, total_gb }),
        accelerator: accelerator(described),
        zones: Default::default(),
        usd_per_hour: None,
        spot_usd_per_hour: Default::default(),
    };
    Some((described["InstanceType"].as_str()?.into(), kind))
}

/// ECS hands out only NVIDIA's, and counts a fraction of one as one.
fn gpus(device: &Value) -> Option<u32> {
    let gpus = count(&device["LogicalGpuCount"]).or_else(|| count(&device["Count"]))?;
    (manufacturer(device["Manufacturer"].as_str()?) == "nvidia").then_some(gpus.max(1))
}

fn accelerator(described: &Value) -> Option<FreshAccelerator> {
    ACCELERATORS.into_iter().find_map(|(kind, block, devices, memory)| {
        let device = described[block][devices].get(0)?;
        Some(FreshAccelerator {
            kind,
            manufacturer: manufacturer(device["Manufacturer"].as_str().unwrap_or("AWS")),
            name: device["Name"].as_str()?.to_lowercase().replace(' ', "-"),
            count: count(&device["Count"]).unwrap_or(0),
            total_memory_mib: count(&described[block][memory]).unwrap_or(0),
        })
    })
}

/// As instance requirements spell it.
fn manufacturer(name: &str) -> String {
    if matches!(name, "AWS" | "Annapurna") { "amazon-web-services".to_owned() } else { name.to_lowercase() }
}

fn count(number: &Value) -> Option<u32> {
    number.as_u64()?.try_into().ok()
}

fn word<T: DeserializeOwned>(text: &str) -> Option<T> {
    serde_json::from_value(text.into()).ok()
}
