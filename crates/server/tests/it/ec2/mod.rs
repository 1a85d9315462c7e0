mod catalog;
mod instances;
mod network;
mod templates;

use serde_json::{Value, json};

use crate::aws::Aws;

#[track_caller]
fn code(aws: &mut Aws, action: &str, input: Value) -> String {
    aws.try_call(action, input).expect_err(action).code.into_owned()
}

fn filter(name: &str, values: &[&str]) -> Value {
    json!({"Filters": [{"Name": name, "Values": values}]})
}

/// What each item of `list` has at the JSON pointer `at`.
fn column(list: &Value, at: &str) -> Value {
    list.as_array().into_iter().flatten().map(|item| item.pointer(at).cloned()).collect()
}

/// The items under `member` on all the pages.
fn all_pages(aws: &mut Aws, action: &str, mut input: Value, member: &str) -> Vec<Value> {
    let mut items = Vec::new();
    loop {
        let reply = aws.call(action, input.clone());
        items.extend(reply[member].as_array().into_iter().flatten().cloned());
        if reply["NextToken"].is_null() {
            return items;
        }
        input["NextToken"] = reply["NextToken"].clone();
    }
}

fn image(aws: &mut Aws, variant: &str) -> Value {
    let name = format!("/aws/service/ecs/optimized-ami/{variant}/recommended/image_id");
    aws.call("ssm:GetParameter", json!({"Name": name}))["Parameter"]["Value"].take()
}
