//! How requests name groups and instances, and the ids that replies give.

use plimsoll_cloud::Luck;
use plimsoll_cloud::autoscaling::{Group, GroupId};
use plimsoll_cloud::ec2::InstanceId;

use crate::Account;
use crate::api::{Refusal, Request};

pub fn group_arn(account: &Account, id: GroupId, name: &str) -> String {
    let uuid = numbered_uuid("group", id.0.into());
    account.arn("autoscaling", format_args!("autoScalingGroup:{uuid}:autoScalingGroupName/{name}"))
}

/// A name has no colon, so it cannot be mistaken for an ARN.
pub fn group_name(name_or_arn: &str) -> &str {
    name_or_arn.split_once(":autoScalingGroupName/").map_or(name_or_arn, |(_, name)| name)
}

pub fn find_group<'a>(account: &'a Account, name_or_arn: &str) -> Result<(GroupId, &'a Group), Refusal> {
    let name = group_name(name_or_arn);
    let found = account.cloud.group_id(name).and_then(|id| Some((id, account.cloud.group(id)?)));
    found.ok_or_else(|| Refusal::Invalid(format!("AutoScalingGroup name not found - no group is named '{name}'")))
}

/// The group that the request's `AutoScalingGroupName` names.
pub fn requested_group<'a>(account: &'a Account, request: &Request) -> Result<(GroupId, &'a Group), Refusal> {
    find_group(account, request.name("AutoScalingGroupName"))
}

pub(super) fn instance_id(text: &str) -> Result<InstanceId, Refusal> {
    let unknown = || format!("Instance Id not found - No managed instance found for instance ID: {text}");
    text.parse().map_err(|_| Refusal::Invalid(unknown()))
}

/// An id in the form of a UUID, which ends in its number.
pub(super) fn numbered_uuid(kind: &str, number: u64) -> String {
    let bits = Luck::new(number).of(kind).rank();
    let (first, second, third, fourth) = (bits >> 32, (bits >> 16) & 0xffff, bits & 0xfff, (bits >> 12) & 0xfff);
    format!("{first:08x}-{second:04x}-4{third:03x}-8{fourth:03x}-{number:012x}")
}

pub(super) fn number_of_uuid(kind: &str, uuid: &str) -> Option<u64> {
    let number = u64::from_str_radix(uuid.rsplit('-').next()?, 16).ok()?;
    (numbered_uuid(kind, number) == uuid).then_some(number)
}
