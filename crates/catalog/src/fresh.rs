//! What an account said of its region on one day, which takes the place of the embedded tables.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Mutex, OnceLock, PoisonError};

use plimsoll_model::requirements::{AcceleratorType, CpuManufacturer, Generation, LocalStorageType};
use plimsoll_model::{Architecture, Rate, Region, Time, TypeName, Zone};
use serde::{Deserialize, Serialize};

use crate::{Accelerator, Catalog, InstanceType, LocalStorage, Price, PriceSource, data, registration};

static INSTALLED: OnceLock<Catalog> = OnceLock::new();

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Fresh {
    pub region: Region,
    /// Such as `2026-01-31`.
    pub date: String,
    pub types: BTreeMap<TypeName, FreshType>,
}

/// The fields of [`InstanceType`] that EC2 describes, with the type's zones and prices.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FreshType {
    pub vcpus: u32,
    pub memory_mib: u32,
    pub gpus: u32,
    pub architecture: Architecture,
    pub cpu_manufacturer: CpuManufacturer,
    pub generation: Generation,
    pub bare_metal: bool,
    pub burstable: bool,
    pub sold_as_spot: bool,
    pub hibernates: bool,
    pub encrypts_in_transit: bool,
    pub runs_on_xen: bool,
    pub network_interfaces: u32,
    /// `None` keeps the embedded figure.
    pub network_mbps: Option<u32>,
    pub ebs_mbps: u32,
    pub local_storage: Option<FreshStorage>,
    pub accelerator: Option<FreshAccelerator>,
    pub zones: BTreeSet<Zone>,
    /// On-Demand. `None` keeps the embedded price.
    pub usd_per_hour: Option<f64>,
    pub spot_usd_per_hour: BTreeMap<Zone, f64>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FreshStorage {
    pub kind: LocalStorageType,
    pub total_gb: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FreshAccelerator {
    pub kind: AcceleratorType,
    pub manufacturer: String,
    pub name: String,
    pub count: u32,
    pub total_memory_mib: u32,
}

impl Fresh {
    /// The region need not be among the embedded ones. Local Zones and Wavelength Zones are left out.
    pub fn catalog(&self) -> Catalog {
        let embedded = data::load(self.region.as_str()).map(|(_, types)| types).unwrap_or_default();
        let embedded: BTreeMap<_, _> = embedded.iter().map(|kind| (&kind.name, kind)).collect();
        let types = self.types.iter().map(|(name, fresh)| self.instance_type(name, fresh, embedded.get(name).copied()));
        let mut types: Vec<_> = types.filter(|kind| !kind.zone_letters.is_empty()).collect();
        types.sort_by(|a, b| a.name.as_str().cmp(b.name.as_str()));
        let mut catalog = Catalog::of(&self.region, data::zones(self.region.as_str(), &types), types);
        let prices = self.types.iter().flat_map(|(name, fresh)| {
            let pools = fresh.spot_usd_per_hour.iter();
            pools.map(move |(zone, &usd)| (name.clone(), zone.clone(), Time::ZERO, Rate::from_dollars(usd)))
        });
        catalog.spot_history = prices.collect();
        catalog
    }

    /// Makes this what [`Catalog::for_region`] gives for its region, from now on. Only a process's first call counts.
    pub fn install(&self) {
        INSTALLED.get_or_init(|| self.catalog());
    }

    fn instance_type(&self, name: &TypeName, fresh: &FreshType, embedded: Option<&InstanceType>) -> InstanceType {
        let (registered_memory_mib, registered_memory_source) = registration::memory(name.as_str(), fresh.memory_mib);
        let letters = fresh.zones.iter().filter_map(|zone| zone.as_str().strip_prefix(self.region.as_str()));
        let letters: String = letters.filter(|letter| letter.len() == 1).collect();
        let date = Some(interned(self.date.get(..7).unwrap_or(&self.date)));
        let fetched = |usd| Price { rate: Rate::from_dollars(usd), source: PriceSource::Fetched, date };
        InstanceType {
            name: name.clone(),
            vcpus: fresh.vcpus,
            memory_mib: fresh.memory_mib,
            registered_memory_mib,
            registered_memory_source,
            gpus: fresh.gpus,
            architecture: fresh.architecture,
            on_demand: fresh.usd_per_hour.map(fetched).or_else(|| embedded?.on_demand),
            cpu_manufacturer: fresh.cpu_manufacturer,
            generation: fresh.generation,
            is_bare_metal: fresh.bare_metal,
            is_burstable: fresh.burstable,
            is_sold_as_spot: fresh.sold_as_spot,
            can_hibernate: fresh.hibernates,
            encrypts_in_transit: fresh.encrypts_in_transit,
            network_interfaces: fresh.network_interfaces,
            network_mbps: fresh.network_mbps.or(embedded.map(|kind| kind.network_mbps)).unwrap_or(0),
            ebs_mbps: fresh.ebs_mbps,
            local_storage: fresh.local_storage.as_ref().map(|it| LocalStorage { kind: it.kind, total_gb: it.total_gb }),
            accelerator: fresh.accelerator.as_ref().map(|it| Accelerator {
                kind: it.kind,
                manufacturer: interned(&it.manufacturer),
                name: interned(&it.name),
                count: it.count,
                total_memory_mib: it.total_memory_mib,
            }),
            runs_on_xen: fresh.runs_on_xen,
            zone_letters: interned(&letters),
        }
    }
}

pub(crate) fn installed(region: &Region) -> Option<&'static Catalog> {
    INSTALLED.get().filter(|catalog| catalog.region() == region)
}

/// Types borrow their few words from the embedded tables. Each fresh word is kept once, however often it is read.
fn interned(word: &str) -> &'static str {
    static WORDS: Mutex<BTreeSet<&'static str>> = Mutex::new(BTreeSet::new());
    let mut words = WORDS.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(&known) = words.get(word) {
        return known;
    }
    let kept: &'static str = word.to_owned().leak();
    words.insert(kept);
    kept
}
