//! Warm pools.

use plimsoll_cloud::autoscaling::Group;
use serde_json::{Value, json};

use super::names::requested_group;
use super::settings::Record;
use super::{SERVICE, complete, drop_blanks, instances, listing, only, paging, remove};
use crate::Account;
use crate::api::fit::{fit, overlay};
use crate::api::request::read;
use crate::api::{Reply, Request, Topic};

pub(in crate::api) const TOPIC: Topic = Topic {
    service: SERVICE,
    operations: &[("PutWarmPool", put), ("DeleteWarmPool", delete), ("DescribeWarmPool", describe)],
    observe: None,
};

pub(super) fn configuration(group: &Group, record: &Record) -> Option<Value> {
    let pool = group.spec.warm_pool?;
    let mut configuration = record.warm_pool.clone().unwrap_or_else(|| fit(SERVICE, "WarmPoolConfiguration", &pool));
    if pool.max_group_prepared_capacity == Some(-1) {
        remove(&mut configuration, "MaxGroupPreparedCapacity");
    }
    complete(&mut configuration, json!({"MinSize": pool.min_size, "PoolState": pool.pool_state}));
    Some(configuration)
}

/// An existing pool keeps whatever the request leaves out.
fn put(account: &mut Account, request: &Request) -> Reply {
    let (id, group) = requested_group(account, request)?;
    let name = group.name().clone();
    let mut pool = configuration(group, &Record::of(account, name.as_str())).unwrap_or_default();
    overlay(&mut pool, only(&request.0, |member| member != "AutoScalingGroupName"));
    drop_blanks(&mut pool);
    account.cloud.put_warm_pool(id, read(&pool)?)?;
    Record::amend(account, name.as_str(), |record| record.warm_pool = Some(pool));
    Ok(json!({}))
}

fn delete(account: &mut Account, request: &Request) -> Reply {
    let (id, group) = requested_group(account, request)?;
    let name = group.name().clone();
    account.cloud.delete_warm_pool(id, request.flag("ForceDelete"))?;
    Record::amend(account, name.as_str(), |record| record.warm_pool = None);
    Ok(json!({}))
}

fn describe(account: &mut Account, request: &Request) -> Reply {
    let (_, group) = requested_group(account, request)?;
    let page = paging(50, 50).page(request, |after| {
        group.warm_members_after(after).filter_map(|id| Some((id, instances::description(account, id)?)))
    })?;
    let mut reply = listing("Instances", page);
    reply["WarmPoolConfiguration"] = configuration(group, &Record::of(account, group.name().as_str())).into();
    Ok(reply)
}
