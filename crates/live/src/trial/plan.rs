//! What a trial will make, and what that can cost. Making a plan changes nothing.

use std::fmt;
use std::str::FromStr;

use plimsoll_catalog::Catalog;
use plimsoll_model::{Architecture, Diagnostic, Seconds, TypeName, Usd};
use serde::Serialize;
use serde_json::json;

use super::clean_up;
use crate::{Aws, Result, json};

const CPU_UNITS_PER_VCPU: u32 = 1024;

/// That of every resource of one trial. It is random, so whatever bears it is the trial's own.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Name(String);

impl Name {
    const PREFIX: &str = "plimsoll-trial-";

    fn random() -> Self {
        Self(format!("{}{:016x}", Self::PREFIX, crate::random()))
    }
}

impl FromStr for Name {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let is_hex = |digits: &str| digits.len() == 16 && digits.bytes().all(|digit| digit.is_ascii_hexdigit());
        let name = text.strip_prefix(Self::PREFIX).is_some_and(is_hex).then(|| Self(text.to_owned()));
        name.ok_or_else(|| format!("give the name that the trial printed: {} and 16 hexadecimal digits", Self::PREFIX))
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

#[derive(Clone, Debug)]
pub struct Settings {
    pub subnet: String,
    /// The VPC's default one if empty.
    pub security_groups: Vec<String>,
    /// A name or an ARN.
    pub instance_profile: String,
    pub small_type: TypeName,
    pub large_type: TypeName,
    /// A container image that has `sleep`.
    pub image: String,
}

#[derive(Clone, Debug)]
pub struct Plan {
    pub name: Name,
    pub settings: Settings,
    pub account: String,
    /// Of two small instances and a large one for [`Self::LONGEST`], at On-Demand prices.
    pub most_cost: Usd,
    /// The subnet's.
    pub(super) zone: String,
    pub(super) machine_image: String,
    /// All of a small instance's, and more than that.
    pub(super) task_cpus: [u32; 2],
}

impl Plan {
    /// For the experiments.
    pub(super) const TIME_LIMIT: Seconds = Seconds::minutes(50);
    /// With the cleaning up.
    pub const LONGEST: Seconds = Seconds(Self::TIME_LIMIT.0 + clean_up::PATIENCE.0);

    pub async fn new(aws: &Aws, settings: Settings) -> Result<Self> {
        let catalog = Catalog::for_region(&aws.region)?;
        let lookup = |name: &TypeName| {
            let kind = catalog.lookup(name.as_str()).map_err(|unknown| Diagnostic::unusable(unknown.to_string()))?;
            let unpriced = || Diagnostic::unusable(format!("the price of {name} is unknown")).help("give another type");
            Ok::<_, Diagnostic>((kind, kind.on_demand.ok_or_else(unpriced)?.rate))
        };
        let ((small, small_rate), (large, large_rate)) = (lookup(&settings.small_type)?, lookup(&settings.large_type)?);
        if large.vcpus <= small.vcpus || large.architecture != small.architecture {
            let message = format!("{} is not a larger type than {} of the same architecture", large.name, small.name);
            return Err(Diagnostic::unusable(message).help("give a --large-type with more vCPUs").into());
        }
        let identity = aws.call("sts", "GetCallerIdentity", json!({})).await?;
        let subnets = aws.ec2("DescribeSubnets", json!({"SubnetIds": [settings.subnet]})).await?;
        let variant = if small.architecture == Architecture::Arm64 { "/arm64" } else { "" };
        let path = format!("/aws/service/ecs/optimized-ami/amazon-linux-2023{variant}/recommended/image_id");
        let image = aws.call("ssm", "GetParameter", json!({"Name": path})).await?;
        Ok(Self {
            name: Name::random(),
            settings,
            account: json::text(&identity["Account"]).to_owned(),
            most_cost: (small_rate + small_rate + large_rate).over(Self::LONGEST),
            zone: json::text(&subnets["Subnets"][0]["AvailabilityZone"]).to_owned(),
            machine_image: json::text(&image["Parameter"]["Value"]).to_owned(),
            task_cpus: [small.vcpus, small.vcpus + 1].map(|vcpus| vcpus * CPU_UNITS_PER_VCPU),
        })
    }
}
