//! A group's settings as requests spell them, and their way to and from the model.

use std::collections::BTreeMap;

use plimsoll_cloud::autoscaling::Group;
use plimsoll_model::{Zone, group};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{SERVICE, drop_blanks, only, remove, source};
use crate::Account;
use crate::api::Refusal;
use crate::api::ec2::network;
use crate::api::fit::{fit, overlay};
use crate::api::request::read;
use crate::records::Shelf;

/// By the group's name.
pub(super) const RECORDS: Shelf<Record> = Shelf::named("autoscaling.groups");

/// Members that only the model holds, since more than `UpdateAutoScalingGroup` changes them.
const LIVE: [&str; 3] = ["MinSize", "MaxSize", "NewInstancesProtectedFromScaleIn"];

/// Members of a request that are not kept as settings.
const PASSING: [&str; 6] = [
    "AutoScalingGroupName",
    "DesiredCapacity",
    "InstanceId",
    "LifecycleHookSpecificationList",
    "SkipZonalShiftValidation",
    "Tags",
];

const PLACES: [&str; 3] = ["VPCZoneIdentifier", "AvailabilityZones", "AvailabilityZoneIds"];

/// What was accepted for a group. One that a stack deployed starts with nothing here.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Record {
    pub settings: Option<Value>,
    /// By name.
    pub hooks: BTreeMap<String, Value>,
    pub warm_pool: Option<Value>,
    pub metrics: Vec<String>,
}

impl Record {
    pub fn of(account: &Account, name: &str) -> Self {
        account.records.get(&RECORDS, name).unwrap_or_default()
    }

    pub fn amend(account: &mut Account, name: &str, change: impl FnOnce(&mut Self)) {
        let mut record = Self::of(account, name);
        change(&mut record);
        account.records.put(&RECORDS, name, &record);
    }

    pub fn keep_settings(&mut self, settings: &Value) {
        self.settings = Some(only(settings, |member| !LIVE.contains(&member) && !PASSING.contains(&member)));
    }
}

/// The group's settings, without AWS's defaults.
pub(super) fn current(account: &Account, group: &Group) -> Value {
    let spec = &group.spec;
    let mut settings = Record::of(account, group.name().as_str()).settings.unwrap_or_else(|| declared(account, spec));
    let live = json!({
        "AutoScalingGroupName": group.name(),
        "MinSize": spec.min_size,
        "MaxSize": spec.max_size,
        "NewInstancesProtectedFromScaleIn": spec.new_instances_protected_from_scale_in,
    });
    overlay(&mut settings, live);
    settings
}

fn declared(account: &Account, spec: &group::Group) -> Value {
    let mut settings = json!({});
    overlay(&mut settings, fit(SERVICE, "CreateAutoScalingGroupType", &spec.unmodelled));
    overlay(&mut settings, fit(SERVICE, "CreateAutoScalingGroupType", spec));
    if spec.capacity_reservation_specification == Default::default() {
        remove(&mut settings, "CapacityReservationSpecification");
    }
    remove(&mut settings, "AvailabilityZones");
    settings["VPCZoneIdentifier"] = network::default_subnets(account, &spec.availability_zones).join(",").into();
    drop_blanks(&mut settings);
    // A template that has since been deleted keeps just its name.
    let _ = source::resolve(account, &mut settings);
    only(&settings, |member| !PASSING.contains(&member))
}

/// `settings` after a request, in which what is left out stays as it was.
pub(super) fn changed(account: &Account, mut settings: Value, change: &Value) -> Result<Value, Refusal> {
    let is_place_given = |member: &str| change.get(member).is_some_and(|value| value != "" && value != &json!([]));
    let is_blank_source = |member: &str| source::SOURCES.contains(&member) && change[member] == "";
    let mut change =
        only(change, |member| !is_blank_source(member) && (!PLACES.contains(&member) || is_place_given(member)));
    source::resolve(account, &mut change)?;
    source::make_way(&mut settings, &change);
    if PLACES.into_iter().any(is_place_given) {
        PLACES[1..].iter().for_each(|member| remove(&mut settings, member));
    }
    overlay(&mut settings, change);
    drop_blanks(&mut settings);
    Ok(settings)
}

pub(super) fn to_model(account: &Account, settings: &Value) -> Result<group::Group, Refusal> {
    let mut for_model = only(settings, |member| !PLACES.contains(&member));
    source::name_for_model(account, &mut for_model);
    let spec = read(&for_model)?;
    Ok(group::Group { availability_zones: zones(account, settings)?, unmodelled: Default::default(), ..spec })
}

/// The zones of the subnets, which any zones that are named beside them must match.
fn zones(account: &Account, settings: &Value) -> Result<Vec<Zone>, Refusal> {
    let named = named_zones(account, settings)?;
    let of_subnets = network::zones_of(account, subnets(settings))?;
    if !named.is_empty() && !of_subnets.is_empty() && named != of_subnets {
        let message = "The availability zones of the specified subnets and the Auto Scaling group do not match";
        return Err(Refusal::Invalid(message.to_owned()));
    }
    Ok(if named.is_empty() { of_subnets } else { named })
}

/// The zones that a request gives by name or by id, in order.
pub(super) fn named_zones(account: &Account, request: &Value) -> Result<Vec<Zone>, Refusal> {
    let texts = |member: &str| request[member].as_array().into_iter().flatten().filter_map(Value::as_str);
    let mut zones = Vec::from_iter(texts("AvailabilityZones").map(Zone::from));
    for id in texts("AvailabilityZoneIds") {
        let unknown = || Refusal::Invalid(format!("The Availability Zone ID '{id}' is not valid."));
        zones.push(network::zone_of_id(account, id).ok_or_else(unknown)?);
    }
    zones.sort_unstable();
    zones.dedup();
    Ok(zones)
}

pub(super) fn subnets(settings: &Value) -> impl Iterator<Item = &str> {
    let list = settings["VPCZoneIdentifier"].as_str().unwrap_or_default();
    list.split(',').map(str::trim).filter(|subnet| !subnet.is_empty())
}

/// The subnet that the group launches into in `zone`.
pub fn subnet_in(account: &Account, group: &Group, zone: &Zone) -> Option<String> {
    let is_there = |subnet: &&str| network::zones_of(account, [*subnet]).is_ok_and(|zones| zones.contains(zone));
    let own = subnets(&current(account, group)).find(is_there).map(str::to_owned);
    own.or_else(|| network::default_subnets(account, std::slice::from_ref(zone)).pop())
}
