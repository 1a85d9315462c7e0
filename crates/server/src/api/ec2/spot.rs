//! Spot prices, which are modelled unless a scenario gave their history, and the requests of Spot Instances.

use plimsoll_cloud::Id;
use plimsoll_model::{Purchase, Time};
use serde_json::json;

use super::filters::{Fields, Filters};
use super::{is_asked, network, numbered, page, paging};
use crate::Account;
use crate::api::{Refusal, Reply, Request, Topic};

pub(in crate::api) const TOPIC: Topic = Topic {
    service: "ec2",
    operations: &[("DescribeSpotInstanceRequests", describe_requests), ("DescribeSpotPriceHistory", describe_history)],
    observe: None,
};

const PRODUCT: &str = "Linux/UNIX";
const FIELDS: &Fields = &[
    ("availability-zone", "AvailabilityZone"),
    ("availability-zone-id", "AvailabilityZoneId"),
    ("instance-type", "InstanceType"),
    ("product-description", "ProductDescription"),
    ("spot-price", "SpotPrice"),
    ("timestamp", "Timestamp"),
];

const REQUEST_FIELDS: &Fields = &[("instance-id", "InstanceId"), ("state", "State"), ("status-code", "Status.Code")];

/// One for each living Spot Instance. Its status is the only way in which the API shows an interruption notice.
fn describe_requests(account: &mut Account, request: &Request) -> Reply {
    let filters = Filters::of(request, REQUEST_FIELDS)?;
    let spot = account.cloud.live_instances().filter(|(_, instance)| instance.purchase == Purchase::Spot);
    let requests = spot.map(|(id, instance)| (id, super::id("sir", id.index()), instance));
    let requests = requests.filter(|(_, name, _)| is_asked(request, "SpotInstanceRequestIds", name));
    page(request, "SpotInstanceRequests", &paging(5..=1000), &filters, |after| {
        requests.filter(move |(id, ..)| Some(*id) > after).map(|(id, name, instance)| {
            let code = if instance.interrupted_at.is_some() { "marked-for-termination" } else { "fulfilled" };
            let described = json!({
                "SpotInstanceRequestId": name, "InstanceId": id, "State": "active", "Status": {"Code": code},
                "Type": "one-time", "LaunchedAvailabilityZone": instance.zone, "ProductDescription": PRODUCT,
                "CreateTime": account.date(instance.launched),
            });
            (id, described)
        })
    })
}

/// For each pool, the price in force at the start and every change until the end, newest first.
fn describe_history(account: &mut Account, request: &Request) -> Reply {
    let (cloud, filters) = (&account.cloud, Filters::of(request, FIELDS)?);
    let date = |member: &str| request.0[member].as_f64().map(|date| date as i64);
    if date("StartTime").zip(date("EndTime")).is_some_and(|(start, end)| start > end) {
        return Err(Refusal::Invalid("StartTime must not be later than EndTime".to_owned()));
    }
    let time = |date: i64| Time(date.saturating_sub(cloud.settings().epoch).max(0) as u64).min(cloud.now());
    let period = date("StartTime").map_or(Time::ZERO, time)..=date("EndTime").map_or(cloud.now(), time);

    let is_linux = [PRODUCT, "Linux/UNIX (Amazon VPC)"].iter().any(|it| is_asked(request, "ProductDescriptions", it));
    let is = |member, own: &str| request.text(member).is_none_or(|asked| asked == own);
    let zones = cloud.catalog().zones().iter().map(|zone| (zone, network::zone_id(account, zone)));
    let zones = Vec::from_iter(
        zones.filter(|(zone, id)| is("AvailabilityZone", zone.as_str()) && is("AvailabilityZoneId", id)),
    );
    let names = cloud.catalog().types().iter().map(|kind| &kind.name).filter(|name| {
        is_linux && is_asked(request, "InstanceTypes", name.as_str()) && filters.allow("InstanceType", name.as_str())
    });
    let pools = names.flat_map(|name| zones.iter().map(move |zone| (name, zone)));
    let prices = pools.flat_map(|(name, (zone, zone_id))| {
        let history = cloud.spot_price_history(name, zone, period.clone());
        history.into_iter().rev().map(move |(time, price)| (name, zone, zone_id, time, price))
    });
    page(request, "SpotPriceHistory", &paging(1..=1000), &filters, |after| {
        numbered(prices, after).map(|(place, (name, zone, zone_id, time, price))| {
            let price = json!({
                "InstanceType": name, "AvailabilityZone": zone, "AvailabilityZoneId": zone_id,
                "ProductDescription": PRODUCT, "SpotPrice": format!("{:.6}", price.dollars()),
                "Timestamp": account.date(time),
            });
            (place, price)
        })
    })
}
