//! What a bill had to assume.

use plimsoll_catalog::PriceSource;
use plimsoll_cloud::Cloud;
use plimsoll_model::Diagnostic;
use plimsoll_model::group::LaunchTemplate;

use super::Bill;

pub fn assumptions(bill: &Bill, has_fargate_spot: bool, cloud: &Cloud) -> Vec<Diagnostic> {
    let (catalog, mut notes) = (cloud.catalog(), Vec::new());
    if cloud.instances().any(|(_, instance)| leaves_a_size_open(&instance.template)) {
        let gib = catalog.root_volume_gib;
        let message = format!("volumes that the stack gives no size have {gib} GiB, as the ECS-optimized image's root");
        notes.push(Diagnostic::assumption(message).help("give the size in the block device mappings"));
    }
    for (service, key, prices) in [("EBS", "ebs", bill.ebs_prices), ("Fargate", "fargate", bill.fargate_prices)] {
        if prices.is_some_and(|prices| prices.source == PriceSource::Estimated) {
            let message = format!("the {service} prices of {} are estimated from us-east-1's", catalog.region());
            notes.push(Diagnostic::assumption(message).help(format!("give them under `pricing.{key}` in a scenario")));
        }
    }
    if has_fargate_spot {
        let percent = cloud.settings().assumptions.fargate.spot_discount_percent.min(100);
        let message = format!("Fargate Spot costs {percent}% less than Fargate, and is never interrupted");
        notes.push(Diagnostic::assumption(message).help("set `assumptions.fargate.spot_discount_percent`"));
    }
    notes
}

fn leaves_a_size_open(template: &LaunchTemplate) -> bool {
    let volumes = || template.block_device_mappings.iter().filter_map(|device| Some((device.is_root(), device.ebs?)));
    !volumes().any(|(is_root, _)| is_root) || volumes().any(|(_, volume)| volume.volume_size.is_none())
}
