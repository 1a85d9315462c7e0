//! The requirements that look at what a type is, and not at what it costs.

use std::fmt::Display;

use plimsoll_model::requirements::{Bounds, Inclusion, InstanceRequirements};

use super::{Requirement as R, Selection, any_of};
use crate::InstanceType;

impl Selection<'_> {
    /// Applies every field but the three of price protection, as EC2's preview does.
    #[must_use]
    pub fn meeting(mut self, asked: &InstanceRequirements) -> Self {
        self.by_name(asked);
        self.by_processor_and_memory(asked);
        self.by_network(asked);
        self.by_storage(asked);
        self.by_accelerator(asked);
        // These two exclude by default. Coming last, they get the blame only for types that all else would let through.
        self.keep_by_trait(R::BareMetal, asked.bare_metal(), ["is bare metal", "is virtual"], |t| t.is_bare_metal);
        let burstable = ["is burstable", "is not burstable"];
        self.keep_by_trait(R::BurstablePerformance, asked.burstable_performance(), burstable, |t| t.is_burstable);
        self
    }

    fn by_name(&mut self, asked: &InstanceRequirements) {
        self.keep_named(R::AllowedInstanceTypes, &asked.allowed_instance_types);
        let excluded = &asked.excluded_instance_types;
        self.remove(R::ExcludedInstanceTypes, any_of(excluded), |t| {
            excluded.iter().find(|pattern| pattern.matches(t.name.as_str())).map(|pattern| format!("matches {pattern}"))
        });
    }

    fn by_processor_and_memory(&mut self, asked: &InstanceRequirements) {
        self.keep_within(R::VCpuCount, Some(asked.vcpu_count), |t| t.vcpus);
        self.keep_within(R::MemoryMiB, Some(asked.memory_mib), |t| t.memory_mib);
        let gib_per_vcpu = |t: &InstanceType| f64::from(t.memory_mib) / 1024.0 / f64::from(t.vcpus);
        self.keep_within(R::MemoryGiBPerVCpu, asked.memory_gib_per_vcpu, gib_per_vcpu);
        self.keep_among(R::CpuManufacturers, &asked.cpu_manufacturers, |t| Some(t.cpu_manufacturer));
        self.keep_among(R::InstanceGenerations, &asked.instance_generations, |t| Some(t.generation));
        if let Some(family) = asked.baseline_family() {
            self.keep_as_fast_as(family);
        }
        self.keep_supporting(R::RequireHibernateSupport, asked.require_hibernate_support, |t| t.can_hibernate);
    }

    fn by_network(&mut self, asked: &InstanceRequirements) {
        let encryption = asked.require_encryption_in_transit;
        self.keep_supporting(R::RequireEncryptionInTransit, encryption, |t| t.encrypts_in_transit);
        self.keep_within(R::NetworkInterfaceCount, asked.network_interface_count, |t| t.network_interfaces);
        self.keep_within(R::NetworkBandwidthGbps, asked.network_bandwidth_gbps, |t| f64::from(t.network_mbps) / 1000.0);
        self.keep_within(R::BaselineEbsBandwidthMbps, asked.baseline_ebs_bandwidth_mbps, |t| t.ebs_mbps);
    }

    fn by_storage(&mut self, asked: &InstanceRequirements) {
        let has_disks = |t: &InstanceType| t.local_storage.is_some();
        self.keep_by_trait(R::LocalStorage, asked.local_storage(), ["has local disks", "has none"], has_disks);
        // AWS calls both kinds the default, which types without disks pass; so they are taken to pass any list.
        let kinds = &asked.local_storage_types;
        self.remove(R::LocalStorageTypes, any_of(kinds), |t| {
            let kind = t.local_storage?.kind;
            (!kinds.is_empty() && !kinds.contains(&kind)).then(|| format!("has {kind}"))
        });
        let total_gb = |t: &InstanceType| t.local_storage.map_or(0.0, |disks| disks.total_gb.into());
        self.keep_within(R::TotalLocalStorageGB, asked.total_local_storage_gb, total_gb);
    }

    fn by_accelerator(&mut self, asked: &InstanceRequirements) {
        let makers: Vec<_> = asked.accelerator_manufacturers.iter().map(|maker| maker.as_str()).collect();
        let names: Vec<_> = asked.accelerator_names.iter().map(|name| name.as_str()).collect();
        self.keep_among(R::AcceleratorTypes, &asked.accelerator_types, |t| Some(t.accelerator?.kind));
        self.keep_within(R::AcceleratorCount, asked.accelerator_count, |t| t.accelerator.map_or(0, |a| a.count));
        self.keep_among(R::AcceleratorManufacturers, &makers, |t| Some(t.accelerator?.manufacturer));
        self.keep_among(R::AcceleratorNames, &names, |t| Some(t.accelerator?.name));
        let memory = |t: &InstanceType| t.accelerator.map_or(0, |a| a.total_memory_mib);
        self.keep_within(R::AcceleratorTotalMemoryMiB, asked.accelerator_total_memory_mib, memory);
    }

    fn keep_within<T>(&mut self, requirement: R, bounds: Option<Bounds<T>>, amount: impl Fn(&InstanceType) -> T)
    where
        T: Copy + PartialOrd + Display + Into<f64>,
    {
        let Some(bounds) = bounds else { return };
        self.remove(requirement, bounds, |t| {
            (!bounds.contains(amount(t))).then(|| format!("has {}", (amount(t).into() * 1000.0).round() / 1000.0))
        });
    }

    fn keep_among<T>(&mut self, requirement: R, wanted: &[T], value: impl Fn(&InstanceType) -> Option<T>)
    where
        T: PartialEq + Display,
    {
        if !wanted.is_empty() {
            self.remove(requirement, any_of(wanted), |t| match value(t) {
                Some(value) => (!wanted.contains(&value)).then(|| format!("is listed under {value}")),
                None => Some("has none".to_owned()),
            });
        }
    }

    fn keep_by_trait(
        &mut self,
        requirement: R,
        wanted: Inclusion,
        [yes, no]: [&str; 2],
        has: fn(&InstanceType) -> bool,
    ) {
        self.remove(requirement, wanted, |t| {
            (!wanted.admits(has(t))).then(|| if has(t) { yes } else { no }.to_owned())
        });
    }

    fn keep_supporting(&mut self, requirement: R, is_required: Option<bool>, supports: fn(&InstanceType) -> bool) {
        if is_required == Some(true) {
            self.remove(requirement, true, |t| (!supports(t)).then(|| "does not support it".to_owned()));
        }
    }
}
