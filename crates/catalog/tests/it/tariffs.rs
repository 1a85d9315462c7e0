use plimsoll_catalog::{Catalog, PriceSource};
use plimsoll_model::ecs::FargateSize;
use plimsoll_model::group::{BlockDevice, Ebs, LaunchTemplate, VolumeType};
use plimsoll_model::{Architecture, Rate, Usd};

fn region(name: &str) -> Catalog {
    Catalog::for_region(&name.into()).unwrap()
}

fn device(name: &str, gib: u32, volume_type: Option<VolumeType>, iops: u32, throughput: u32) -> BlockDevice {
    let ebs =
        Ebs { volume_size: Some(gib), volume_type, iops: Some(iops), throughput: Some(throughput), ..Ebs::default() };
    BlockDevice { device_name: Some(name.into()), ebs: Some(ebs) }
}

fn cents_a_month(catalog: &Catalog, devices: &[BlockDevice]) -> i64 {
    let template = LaunchTemplate { block_device_mappings: devices.to_vec(), ..LaunchTemplate::default() };
    (catalog.storage_rate(&template).dollars() * 730.0 * 100.0).round() as i64
}

#[test]
fn the_images_root_volume_counts_unless_the_template_describes_it() {
    let catalog = region("us-east-1");
    assert_eq!(cents_a_month(&catalog, &[]), 30 * 8);
    assert_eq!(cents_a_month(&catalog, &[device("/dev/xvda", 100, None, 0, 0)]), 100 * 8);
    assert_eq!(cents_a_month(&catalog, &[device("/dev/xvdcz", 22, None, 0, 0)]), 30 * 8 + 22 * 10);
}

#[test]
fn each_volume_type_has_its_price_and_provisioned_performance_costs_extra() {
    use VolumeType::{Gp3, Io1, Io2, Sc1, St1, Standard};
    let catalog = region("us-east-1");
    let cost = |kind, iops, mibs| cents_a_month(&catalog, &[device("/dev/xvda", 2000, Some(kind), iops, mibs)]) / 100;
    assert_eq!(cost(Gp3, 3000, 125), 160);
    assert_eq!(cost(Gp3, 10_000, 500), 160 + 35 + 15);
    assert_eq!(cost(Io1, 1000, 0), 250 + 65);
    assert_eq!(cost(Io2, 100_000, 0), 250 + 2080 + 1472 + 1152);
    assert_eq!([St1, Sc1, Standard].map(|kind| cost(kind, 0, 0)), [90, 30, 100]);
}

#[test]
fn fargate_charges_for_cpu_memory_and_storage_past_20_gib() {
    let (catalog, size) = (region("us-east-1"), FargateSize { cpu: 512, memory_mib: 2048 });
    assert_eq!(catalog.fargate_rate(size, Architecture::X86_64), Rate::from_dollars(0.02024 + 0.00889));
    assert_eq!(catalog.fargate_rate(size, Architecture::Arm64), Rate::from_dollars(0.01619 + 0.00712));
    assert_eq!([20, 30].map(|gib| catalog.fargate_storage_rate(gib)), [Rate::ZERO, Rate::from_dollars(0.00111)]);
}

#[test]
fn every_region_has_every_price_with_a_date() {
    for catalog in Catalog::regions().map(region) {
        for tariff in [&catalog.ebs, &catalog.fargate] {
            assert!(tariff.items().iter().all(|(_, price, _)| *price > Usd::ZERO), "{}", catalog.region());
            assert_eq!(tariff.date().len(), "2025-03".len(), "{}", catalog.region());
        }
    }
}

#[test]
fn an_unknown_price_follows_the_regions_instances_and_says_so() {
    // m5.large is $0.12 there, a quarter more than in us-east-1.
    assert_eq!(region("ap-southeast-3").ebs.items()[0], ("gp3", Usd::from_dollars(0.1), PriceSource::Estimated));
}

#[test]
fn a_price_can_be_replaced_but_not_by_nonsense() {
    let mut catalog = region("us-east-1");
    catalog.ebs.set("gp3", 0.05).unwrap();
    assert_eq!((cents_a_month(&catalog, &[]), catalog.ebs.source()), (150, PriceSource::Given));
    assert!(catalog.ebs.set("gp4", 0.05).is_err());
    assert!([-1.0, f64::NAN, f64::INFINITY].iter().all(|&usd| catalog.fargate.set("vcpu", usd).is_err()));
}
