//! Which calls are about resources that another emulator has, where there is one.

use super::{Request, filters, images, tags};
use crate::Account;

pub fn is_foreign(account: &Account, operation: &str, request: &Request) -> bool {
    let listed = ["InstanceIds", "Resources", "SubnetIds", "VpcIds"].into_iter().flat_map(|it| request.texts(it));
    let by_id = request.items("Filters").iter().filter(|filter| {
        matches!(filter["Name"].as_str(), Some("instance-id" | "resource-id" | "subnet-id" | "vpc-id"))
    });
    let mut ids = listed.chain(request.text("VpcId")).chain(by_id.flat_map(filters::values));
    let is_own = |id: &str| tags::resource_type(account, id).is_ok();
    match operation {
        "CreateTags" | "DeleteTags" | "DescribeSubnets" | "DescribeVpcAttribute" | "DescribeVpcs" => !ids.any(is_own),
        "DescribeTags" => {
            let ids = Vec::from_iter(ids);
            !ids.is_empty() && !ids.into_iter().any(is_own)
        }
        // Instances here run in the other's subnets too, so only their own ids tell.
        "DescribeInstances" | "TerminateInstances" => {
            let ids = Vec::from_iter(ids.filter(|id| id.starts_with("i-") && !id.contains(['*', '?'])));
            !ids.is_empty() && ids.iter().all(|id| super::index_of("i", id).is_none())
        }
        "DescribeImages" => images::listed(account, request).ok().is_none_or(|reply| reply["Images"][0].is_null()),
        _ => false,
    }
}
