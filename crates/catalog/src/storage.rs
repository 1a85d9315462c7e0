//! What an instance's EBS volumes cost.

use plimsoll_model::group::{Ebs, LaunchTemplate, VolumeType};
use plimsoll_model::{Rate, Seconds, Usd};

use crate::Catalog;

pub(crate) const PRICES: &str = include_str!("../data/ebs.csv");

const GP3_FREE_IOPS: u32 = 3000;
const GP3_FREE_THROUGHPUT: u32 = 125;
const IO2_TIER: u32 = 32_000;

impl Catalog {
    /// The volumes of one instance: the template's, and the image's root volume unless the template describes it.
    pub fn storage_rate(&self, template: &LaunchTemplate) -> Rate {
        self.volumes_rate(template, |_| true)
    }

    /// The part of [`Self::storage_rate`] that goes on once the instance is terminated.
    pub fn kept_storage_rate(&self, template: &LaunchTemplate) -> Rate {
        self.volumes_rate(template, |volume| volume.delete_on_termination == Some(false))
    }

    fn volumes_rate(&self, template: &LaunchTemplate, counts: impl Fn(&Ebs) -> bool) -> Rate {
        let devices = &template.block_device_mappings;
        let root = devices.iter().find(|device| device.is_root()).and_then(|device| device.ebs).unwrap_or_default();
        let others = devices.iter().filter(|device| !device.is_root()).filter_map(|device| device.ebs);
        // Current images have a gp3 root volume; for any other, the API's default is gp2.
        let volumes = others.map(|volume| (volume, VolumeType::Gp2)).chain([(root, VolumeType::Gp3)]);
        let costs = volumes.filter(|(volume, _)| counts(volume)).map(|(volume, kind)| self.monthly(volume, kind));
        costs.sum::<Usd>().per(Seconds::MONTH)
    }

    fn monthly(&self, volume: Ebs, default_type: VolumeType) -> Usd {
        let charge = |item, units: u32| self.ebs.price(item).scaled(units.into(), 1);
        let (gib, iops) = (volume.volume_size.unwrap_or(self.root_volume_gib), volume.iops.unwrap_or(0));
        match volume.volume_type.unwrap_or(default_type) {
            VolumeType::Gp3 => {
                charge("gp3", gib)
                    + charge("gp3_iops", iops.saturating_sub(GP3_FREE_IOPS))
                    + charge("gp3_throughput", volume.throughput.unwrap_or(0).saturating_sub(GP3_FREE_THROUGHPUT))
            }
            VolumeType::Io1 => charge("io1", gib) + charge("io1_iops", iops),
            VolumeType::Io2 => {
                charge("io2", gib)
                    + charge("io2_iops", iops.min(IO2_TIER))
                    + charge("io2_iops_over_32000", iops.saturating_sub(IO2_TIER).min(IO2_TIER))
                    + charge("io2_iops_over_64000", iops.saturating_sub(2 * IO2_TIER))
            }
            VolumeType::Gp2 => charge("gp2", gib),
            VolumeType::St1 => charge("st1", gib),
            VolumeType::Sc1 => charge("sc1", gib),
            VolumeType::Standard => charge("standard", gib),
        }
    }
}
