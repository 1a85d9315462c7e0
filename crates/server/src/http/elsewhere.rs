//! The resources of the other emulator: which calls concern them, and what must be known here of its subnets.

use std::collections::BTreeSet;

use http::header::{AUTHORIZATION, CONTENT_TYPE};
use http::{Request, Response};
use plimsoll_wire::{Envelope, Fault, Operation};
use serde_json::Value;

use super::Site;
use super::upstream::Upstream;
use crate::api::ec2::network;
use crate::{Account, api};

/// More than any request that AWS accepts could name.
const MOST_SUBNETS: usize = 64;

/// Whether a call to an operation that both emulators have is for this one.
pub fn is_ours(site: &Site, operation: Operation, input: &Value) -> Result<bool, Fault> {
    let is_other_service = operation.service.name == "application-autoscaling"
        && input.get("ServiceNamespace").is_some_and(|namespace| namespace != "ecs");
    Ok(!is_other_service
        && !site.keeper.borrow_mut().read(false, |account| api::is_foreign(account, operation, input))?)
}

/// Asks for the subnets that a call names and that are not known here. The call itself refuses those that stay unknown.
pub async fn ask_for_subnets(site: &Site, upstream: &Upstream, caller: &Envelope, input: &Value) -> Result<(), Fault> {
    let is_id =
        |word: &&str| word.strip_prefix("subnet-").is_some_and(|id| id.bytes().all(|it| it.is_ascii_hexdigit()));
    for id in words(input).into_iter().filter(is_id).take(MOST_SUBNETS) {
        if site.keeper.borrow_mut().read(false, |account| network::zones_of(account, [id]).is_ok())? {
            continue;
        }
        // Emulators choose the account, the region and the service by the signature's scope, and do not verify it.
        let region = site.keeper.borrow().account().cloud.catalog().region().clone();
        let key = caller.access_key.as_deref().unwrap_or("test");
        let scope = format!("{key}/19700101/{region}/ec2/aws4_request");
        let request = Request::post("/")
            .header(AUTHORIZATION, format!("AWS4-HMAC-SHA256 Credential={scope}, SignedHeaders=host, Signature=0"))
            .header(CONTENT_TYPE, "application/x-www-form-urlencoded");
        let (head, ()) = request.body(()).expect("the key was taken from a header").into_parts();
        let body = format!("Action=DescribeSubnets&Version=2016-11-15&SubnetId.1={id}");
        learn(site, &upstream.pass(&head, body.into()).await?)?;
    }
    Ok(())
}

/// Takes note of a subnet that a forwarded call made or deleted.
pub fn follow(site: &Site, call: &Envelope, form: &[u8], response: &Response<Vec<u8>>) -> Result<(), Fault> {
    match call.operation.as_str() {
        "CreateSubnet" => learn(site, response),
        "DeleteSubnet" if response.status().is_success() => {
            let id =
                String::from_utf8_lossy(form).split('&').find_map(|it| Some(it.strip_prefix("SubnetId=")?.to_owned()));
            change(site, move |account| network::forget_subnet(account, &id.unwrap_or_default()))
        }
        _ => Ok(()),
    }
}

fn learn(site: &Site, response: &Response<Vec<u8>>) -> Result<(), Fault> {
    let xml = str::from_utf8(response.body()).ok().filter(|_| response.status().is_success()).unwrap_or_default();
    let field = |name| plimsoll_wire::first_text(xml, name);
    let (Some(id), Some(zone)) = (field("subnetId"), field("availabilityZone")) else { return Ok(()) };
    let vpc = field("vpcId").unwrap_or_default();
    change(site, move |account| network::record_subnet(account, &id, &zone, &vpc))
}

fn change(site: &Site, change: impl FnOnce(&mut Account) + Clone + 'static) -> Result<(), Fault> {
    site.keeper.borrow_mut().write(move |account| {
        change(account);
        Ok(())
    })?
}

/// Every string in a request, with lists such as `VPCZoneIdentifier` split at their commas.
fn words(value: &Value) -> BTreeSet<&str> {
    match value {
        Value::String(text) => text.split(',').map(str::trim).collect(),
        Value::Array(items) => items.iter().flat_map(words).collect(),
        Value::Object(entries) => entries.values().flat_map(words).collect(),
        _ => BTreeSet::new(),
    }
}
