//! An account to call without HTTP. A debug build holds every reply against the API's model.

use std::sync::Arc;

use plimsoll_catalog::Catalog;
use plimsoll_cloud::{Cloud, Settings};
use plimsoll_model::{Region, Seconds};
use plimsoll_server::Account;
use plimsoll_server::records::Records;
use plimsoll_wire::{Fault, Service};
use serde_json::Value;

pub struct Aws(pub Account);

impl Aws {
    pub fn new() -> Self {
        let catalog = Catalog::for_region(&Region::from("us-east-1")).expect("the region has a catalog");
        Self(Account::new(Cloud::new(Arc::new(catalog), Settings::default()), Records::default()))
    }

    /// `action` is as in IAM: `ecs:RunTask`.
    #[track_caller]
    pub fn try_call(&mut self, action: &str, input: Value) -> Result<Value, Fault> {
        let operation = action.split_once(':').and_then(|(service, name)| Service::named(service)?.operation(name));
        let operation = operation.expect("the operation has shapes");
        self.0.call(operation, operation.accept(input)?)
    }

    #[track_caller]
    pub fn call(&mut self, action: &str, input: Value) -> Value {
        self.try_call(action, input).expect(action)
    }

    pub fn wait(&mut self, time: Seconds) {
        self.0.advance_to(self.0.cloud.now() + time);
    }
}
