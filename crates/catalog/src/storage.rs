//! What an instance's EBS volumes cost.

use plimsoll_model::group::{Ebs, LaunchTemplate, VolumeType};
use plimsoll_model::{Rate, Seconds, Usd};

use crate::Catalog;

pub(crate) const PRICES: &str = include_str!("../data/ebs.csv");

/// A twelfth of a year. AWS divides by the length of the calendar month.
const MONTH: Seconds = Seconds(730 * Seconds::HOUR.0);
const GP3_FREE_IOPS: u32 = 3000;
const GP3_FREE_THROUGHPUT: u32 = 125;
const IO2_TIER: u32 = 32_000;

impl Catalog {
    /// The volumes of one instance: the template's, and the image's root volume unless the template describes it.
    pub fn storage_rate(&self, template: &LaunchTemplate) -> Rate {
        let devices = &template.block_device_mappings;
        let root = devices.iter().find(|device| device.is_root()).and_then(|device| device.ebs).unwrap_or_default();
        let others = devices.iter().filter(|device| !device.is_root()).filter_map(|device| device.ebs);
        // Current images have a gp3 root volume; for any other, the API's default is gp2.
        let others = others.map(|volume| self.monthly(volume, VolumeType::Gp2));
        (self.monthly(root, VolumeType::Gp3) + others.sum()).per(MONTH)
    }

    /// A gp3 volume with the performance that comes free, as a Managed Instance has.
    pub fn storage_rate_for_gib(&self, gib: u32) -> Rate {
        self.monthly(Ebs { volume_size: Some(gib), ..Ebs::default() }, VolumeType::Gp3).per(MONTH)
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
