//! Auto Scaling groups through their API. Each test has one group, `hosts`.

mod history;
mod instances;
mod refreshes;
mod settings;

use plimsoll_model::Seconds;
use plimsoll_model::group::{Fault, FaultKind};
use serde_json::{Value, json};

use crate::aws::Aws;

struct Hosts(Aws);

impl Hosts {
    /// With its instances in service.
    fn new(settings: Value) -> Self {
        let mut hosts = Self(Aws::new());
        hosts.0.group("hosts", settings);
        hosts.wait(10);
        hosts
    }

    fn of(desired: u32) -> Self {
        Self::new(json!({"DesiredCapacity": desired}))
    }

    /// Names the group, where the operation takes its name.
    fn try_call(&mut self, operation: &str, mut input: Value) -> Result<Value, plimsoll_wire::Fault> {
        input["AutoScalingGroupName"] = "hosts".into();
        self.0.try_call(&format!("autoscaling:{operation}"), input)
    }

    #[track_caller]
    fn call(&mut self, operation: &str, input: Value) -> Value {
        self.try_call(operation, input).expect(operation)
    }

    /// The code and the message of a call that must change nothing.
    #[track_caller]
    fn refusal(&mut self, operation: &str, input: Value) -> String {
        let before = self.group();
        let fault = self.try_call(operation, input).expect_err(operation);
        assert_eq!(self.group(), before);
        format!("{}: {}", fault.code, fault.message)
    }

    fn wait(&mut self, minutes: u64) {
        self.0.wait(Seconds::MINUTE * minutes);
    }

    fn group(&mut self) -> Value {
        self.0.described_group("hosts")
    }

    fn instances(&mut self, pointer: &str) -> Vec<Value> {
        column(&self.group()["Instances"], pointer)
    }

    fn ids(&mut self) -> Vec<Value> {
        self.instances("/InstanceId")
    }

    fn run_out_of_capacity(&mut self, lasts: Seconds) {
        self.0.0.cloud.inject_fault(Fault { lasts: Some(lasts), ..Fault::new(FaultKind::NoCapacity) }).unwrap();
        self.0.0.settle();
    }

    /// One member of every item, through pages of two.
    fn paged(&mut self, operation: &str, list: &str, pointer: &str) -> Vec<Value> {
        let (mut all, mut token) = (Vec::new(), Value::Null);
        loop {
            let mut page = self.call(operation, json!({"MaxRecords": 2, "NextToken": token}));
            all.extend(column(&page[list], pointer));
            token = page["NextToken"].take();
            if token.is_null() {
                return all;
            }
        }
    }
}

fn column(list: &Value, pointer: &str) -> Vec<Value> {
    list.as_array().unwrap().iter().map(|item| item.pointer(pointer).cloned().unwrap_or_default()).collect()
}
