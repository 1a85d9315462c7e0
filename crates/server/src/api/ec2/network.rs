//! Zones, the default VPC with a subnet in each of them, and the subnets that were made in another emulator.

use plimsoll_model::{ACCOUNT_ID, Zone};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::filters::{Fields, Filters, TAG_KEY};
use super::{check_all, id, index_of, is_asked, numbered, page, paging, tags};
use crate::Account;
use crate::api::{Refusal, Reply, Request, Topic};
use crate::records::Shelf;

pub(in crate::api) const TOPIC: Topic = Topic {
    service: "ec2",
    operations: &[
        ("DescribeAvailabilityZones", describe_availability_zones),
        ("DescribeSubnets", describe_subnets),
        ("DescribeVpcAttribute", describe_vpc_attribute),
        ("DescribeVpcs", describe_vpcs),
    ],
    observe: None,
};

pub(super) const DEFAULT_VPC: &str = "vpc-00000000000000001";
const DEFAULT_CIDR: &str = "172.31.0.0/16";

/// By subnet id.
const FOREIGN_SUBNETS: Shelf<Subnet> = Shelf::named("ec2.foreign_subnets");

#[derive(PartialEq, Serialize, Deserialize)]
pub(super) struct Subnet {
    pub zone: Zone,
    pub vpc: String,
}

/// The zones of these subnets, in order and each once.
pub fn zones_of(account: &Account, subnets: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Vec<Zone>, Refusal> {
    let zone = |id: &str| Ok(subnet(account, id).ok_or_else(|| Refusal::Invalid(no_subnet(id)))?.zone);
    let mut zones = subnets.into_iter().map(|id| zone(id.as_ref())).collect::<Result<Vec<_>, Refusal>>()?;
    zones.sort();
    zones.dedup();
    Ok(zones)
}

pub fn default_subnets(account: &Account, zones: &[Zone]) -> Vec<String> {
    zones.iter().filter_map(|zone| Some(id("subnet", place_of(account, zone)?))).collect()
}

/// Makes a subnet of another emulator usable here.
pub fn record_subnet(account: &mut Account, id: &str, zone: &str, vpc: &str) {
    let subnet = Subnet { zone: zone.into(), vpc: vpc.to_owned() };
    if account.records.get(&FOREIGN_SUBNETS, id).as_ref() != Some(&subnet) {
        account.records.put(&FOREIGN_SUBNETS, id, &subnet);
    }
}

pub fn forget_subnet(account: &mut Account, id: &str) {
    account.records.remove(&FOREIGN_SUBNETS, id);
}

/// Such as `apne1-az2`. AWS maps names to ids differently in each account; here they are in the same order.
pub fn zone_id(account: &Account, zone: &Zone) -> String {
    let initials = |word: &str| match word.split_at_checked("north".len()) {
        Some(("north" | "south", rest)) => word.chars().take(1).chain(rest.chars().take(1)).collect(),
        _ if word.len() > 2 => word.chars().take(1).collect(),
        _ => word.to_owned(),
    };
    let region: String = account.cloud.catalog().region().as_str().split('-').map(initials).collect();
    format!("{region}-az{}", place_of(account, zone).map_or(0, |place| place + 1))
}

pub fn zone_of_id(account: &Account, id: &str) -> Option<Zone> {
    zones(account).iter().find(|zone| zone_id(account, zone) == id).cloned()
}

pub(super) fn subnet(account: &Account, id: &str) -> Option<Subnet> {
    let own = default_subnet_zone(account, id).map(|zone| Subnet { zone: zone.clone(), vpc: DEFAULT_VPC.to_owned() });
    own.or_else(|| account.records.get(&FOREIGN_SUBNETS, id))
}

pub(super) fn default_subnet_zone<'a>(account: &'a Account, id: &str) -> Option<&'a Zone> {
    zones(account).get(index_of("subnet", id)?)
}

pub(super) fn missing_subnet(id: &str) -> Refusal {
    Refusal::new("InvalidSubnetID.NotFound", no_subnet(id))
}

pub(super) fn missing_vpc(id: &str) -> Refusal {
    Refusal::new("InvalidVpcID.NotFound", format!("The vpc ID '{id}' does not exist"))
}

fn no_subnet(id: &str) -> String {
    format!("The subnet ID '{id}' does not exist")
}

fn zones(account: &Account) -> &[Zone] {
    account.cloud.catalog().zones()
}

fn place_of(account: &Account, zone: &Zone) -> Option<usize> {
    zones(account).iter().position(|own| own == zone)
}

fn describe_availability_zones(account: &mut Account, request: &Request) -> Reply {
    const FIELDS: &Fields = &[
        ("group-name", "GroupName"),
        ("network-border-group", "NetworkBorderGroup"),
        ("opt-in-status", "OptInStatus"),
        ("region-name", "RegionName"),
        ("state", "State"),
        ("zone-id", "ZoneId"),
        ("zone-name", "ZoneName"),
        ("zone-type", "ZoneType"),
    ];
    let filters = Filters::of(request, FIELDS)?;
    let unknown = |name: &str| Refusal::Invalid(format!("Invalid availability zone: [{name}]"));
    check_all(request, "ZoneNames", |name| place_of(account, &name.into()).is_some(), unknown)?;
    check_all(request, "ZoneIds", |id| zone_of_id(account, id).is_some(), unknown)?;
    let region = account.cloud.catalog().region();
    let described = zones(account).iter().filter_map(|zone| {
        let id = zone_id(account, zone);
        (is_asked(request, "ZoneNames", zone.as_str()) && is_asked(request, "ZoneIds", &id)).then(|| {
            json!({
                "ZoneName": zone, "ZoneId": id, "ZoneType": "availability-zone", "State": "available",
                "RegionName": region, "GroupName": format!("{region}-zg-1"), "NetworkBorderGroup": region,
                "OptInStatus": "opt-in-not-required", "Messages": [],
            })
        })
    });
    Ok(json!({"AvailabilityZones": Value::from_iter(described.filter(|zone| filters.pass(zone)))}))
}

fn describe_subnets(account: &mut Account, request: &Request) -> Reply {
    const FIELDS: &Fields = &[
        ("availability-zone", "AvailabilityZone"),
        ("availability-zone-id", "AvailabilityZoneId"),
        ("availabilityZone", "AvailabilityZone"),
        ("availabilityZoneId", "AvailabilityZoneId"),
        ("cidr", "CidrBlock"),
        ("cidr-block", "CidrBlock"),
        ("cidrBlock", "CidrBlock"),
        ("default-for-az", "DefaultForAz"),
        ("defaultForAz", "DefaultForAz"),
        ("map-public-ip-on-launch", "MapPublicIpOnLaunch"),
        ("owner-id", "OwnerId"),
        ("state", "State"),
        ("subnet-arn", "SubnetArn"),
        ("subnet-id", "SubnetId"),
        ("vpc-id", "VpcId"),
        TAG_KEY,
    ];
    let account = &*account;
    check_all(request, "SubnetIds", |id| default_subnet_zone(account, id).is_some(), missing_subnet)?;
    let describe = |(place, zone): (usize, &Zone)| {
        let id = id("subnet", place);
        let subnet = json!({
            "SubnetId": id, "SubnetArn": account.arn("ec2", format!("subnet/{id}")), "VpcId": DEFAULT_VPC,
            "AvailabilityZone": zone, "AvailabilityZoneId": zone_id(account, zone), "OwnerId": ACCOUNT_ID,
            "CidrBlock": format!("172.31.{}.0/20", place * 16), "State": "available", "DefaultForAz": true,
            "MapPublicIpOnLaunch": true, "AssignIpv6AddressOnCreation": false, "Ipv6CidrBlockAssociationSet": [],
            "Tags": tags::described(account, &id),
        });
        is_asked(request, "SubnetIds", &id).then_some((place, subnet))
    };
    page(request, "Subnets", &paging(5..=1000), &Filters::of(request, FIELDS)?, |after| {
        numbered(zones(account), after).filter_map(describe)
    })
}

fn describe_vpcs(account: &mut Account, request: &Request) -> Reply {
    const FIELDS: &Fields = &[
        ("cidr", "CidrBlock"),
        ("cidr-block-association.cidr-block", "CidrBlockAssociationSet.CidrBlock"),
        ("is-default", "IsDefault"),
        ("isDefault", "IsDefault"),
        ("owner-id", "OwnerId"),
        ("state", "State"),
        ("vpc-id", "VpcId"),
        TAG_KEY,
    ];
    check_all(request, "VpcIds", |id| id == DEFAULT_VPC, missing_vpc)?;
    let block = json!({
        "AssociationId": id("vpc-cidr-assoc", 0), "CidrBlock": DEFAULT_CIDR, "CidrBlockState": {"State": "associated"},
    });
    let vpc = json!({
        "VpcId": DEFAULT_VPC, "OwnerId": ACCOUNT_ID, "State": "available", "IsDefault": true,
        "CidrBlock": DEFAULT_CIDR, "CidrBlockAssociationSet": [block], "InstanceTenancy": "default",
        "Tags": tags::described(account, DEFAULT_VPC),
    });
    page(request, "Vpcs", &paging(5..=1000), &Filters::of(request, FIELDS)?, |after| numbered([vpc], after))
}

fn describe_vpc_attribute(_: &mut Account, request: &Request) -> Reply {
    let (member, is_on) = match (request.name("VpcId"), request.name("Attribute")) {
        (DEFAULT_VPC, "enableDnsSupport") => ("EnableDnsSupport", true),
        (DEFAULT_VPC, "enableDnsHostnames") => ("EnableDnsHostnames", true),
        (DEFAULT_VPC, _) => ("EnableNetworkAddressUsageMetrics", false),
        (id, _) => return Err(missing_vpc(id)),
    };
    Ok(json!({"VpcId": DEFAULT_VPC, member: {"Value": is_on}}))
}
