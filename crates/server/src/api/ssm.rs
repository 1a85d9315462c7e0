//! The public parameters that name the images for ECS.

use serde_json::{Value, json};

use super::ec2::images::{self, PUBLISHED, System};
use super::{Refusal, Reply, Request, Topic};
use crate::Account;

pub(super) const TOPIC: Topic = Topic {
    service: "ssm",
    operations: &[("GetParameter", get_parameter), ("GetParameters", get_parameters)],
    observe: None,
};

const MOST_NAMES: usize = 10;

/// Whether the request asks for none of the parameters that are here.
pub(super) fn is_foreign(account: &Account, request: &Request) -> bool {
    request.text("Name").into_iter().chain(request.texts("Names")).all(|name| parameter(account, name).is_none())
}

fn get_parameter(account: &mut Account, request: &Request) -> Reply {
    let name = request.name("Name");
    let parameter = parameter(account, name).ok_or_else(|| {
        let message = format!(
            "Parameter {name} not found. plimsoll has only those of the ECS images; --forward passes others on."
        );
        Refusal::new("ParameterNotFound", message)
    })?;
    Ok(json!({"Parameter": parameter}))
}

fn get_parameters(account: &mut Account, request: &Request) -> Reply {
    if !(1..=MOST_NAMES).contains(&request.items("Names").len()) {
        return Err(Refusal::Invalid(format!("'Names' must have 1 to {MOST_NAMES} items")));
    }
    let names = std::collections::BTreeSet::from_iter(request.texts("Names"));
    let found = Value::from_iter(names.iter().filter_map(|name| parameter(account, name)));
    let invalid = Value::from_iter(names.into_iter().filter(|name| parameter(account, name).is_none()));
    Ok(json!({"Parameters": found, "InvalidParameters": invalid}))
}

/// `reference` is a name or an ARN, and may ask for the only version that there is.
fn parameter(account: &Account, reference: &str) -> Option<Value> {
    let region = account.cloud.catalog().region();
    let arn = format!("arn:{}:ssm:{region}::parameter", region.partition());
    let name = reference.strip_prefix(&arn).unwrap_or(reference);
    let (name, selector) = name.strip_suffix(":1").map_or((name, None), |name| (name, Some(":1")));
    Some(json!({
        "Name": name, "Value": value(name)?, "ARN": format!("{arn}{name}"), "Type": "String", "DataType": "text",
        "Version": 1, "Selector": selector, "LastModifiedDate": PUBLISHED.as_second(),
    }))
}

/// An Amazon Linux image has all its fields as JSON at its own path, and each one below that.
fn value(name: &str) -> Option<String> {
    let fields = |path| {
        let image = images::at_path(path)?;
        let os = match image.system {
            System::AmazonLinux2023 => "Amazon Linux 2023",
            System::AmazonLinux2 => "Amazon Linux 2",
            System::Bottlerocket => return Some(json!({"image_id": image.id()})),
        };
        Some(json!({"schema_version": 1, "image_id": image.id(), "image_name": image.name(), "os": os}))
    };
    if images::at_path(name).is_some_and(|image| image.system != System::Bottlerocket) {
        return Some(fields(name)?.to_string());
    }
    let (path, field) = name.rsplit_once('/')?;
    fields(path)?.get(field).map(|value| value.as_str().map_or_else(|| value.to_string(), str::to_owned))
}
