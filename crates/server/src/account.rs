//! One account in one region.

use std::fmt::Display;

use plimsoll_cloud::{Cloud, Event};
use plimsoll_model::{ACCOUNT_ID, Time};
use plimsoll_wire::{Fault, Operation};
use serde_json::Value;

use crate::api;
use crate::records::Records;

pub struct Account {
    pub cloud: Cloud,
    pub records: Records,
    /// Those that the APIs have taken note of.
    events: Vec<(Time, Event)>,
}

impl Account {
    pub fn new(cloud: Cloud, records: Records) -> Self {
        let mut account = Self { cloud, records, events: Vec::new() };
        account.settle();
        account
    }

    /// Carries out a request that [`Operation::accept`] has passed. A refused one changes nothing.
    pub fn call(&mut self, operation: Operation, input: Value) -> Result<Value, Fault> {
        let output = api::call(self, operation, input);
        self.settle();
        output
    }

    /// Lets time pass a second's events at a time, so that the APIs see each one with the state that it left.
    pub fn advance_to(&mut self, time: Time) {
        while let Some(next) = self.next_timer().filter(|&next| next <= time) {
            self.cloud.advance_to(next);
            self.note_events();
            api::scheduler::fire_next(self);
        }
        self.cloud.advance_to(time);
    }

    /// When something is next due, in the cloud or by a schedule.
    pub fn next_timer(&self) -> Option<Time> {
        self.cloud.next_timer().into_iter().chain(api::scheduler::next_due(self)).min()
    }

    /// Lets the cloud do what a command has made due at once.
    pub fn settle(&mut self) {
        self.note_events();
        self.advance_to(self.cloud.now());
    }

    /// What happened since the last call, oldest first.
    pub fn take_events(&mut self) -> Vec<(Time, Event)> {
        std::mem::take(&mut self.events)
    }

    /// As the APIs give a time: in seconds since 1970.
    pub fn date(&self, time: Time) -> i64 {
        self.cloud.settings().epoch.saturating_add_unsigned(time.0)
    }

    pub fn today(&self) -> i64 {
        self.date(self.cloud.now())
    }

    pub fn arn(&self, service: &str, resource: impl Display) -> String {
        self.cloud.catalog().region().arn(service, resource)
    }

    pub fn root_arn(&self) -> String {
        format!("arn:{}:iam::{}:root", self.cloud.catalog().region().partition(), ACCOUNT_ID)
    }

    pub(crate) fn note_events(&mut self) {
        let mut events = Vec::new();
        self.cloud.drain_events(&mut events);
        events.iter().for_each(|(time, event)| api::observe(self, *time, event));
        api::cloudwatch::sources::note_measurements(self);
        self.events.append(&mut events);
    }
}
