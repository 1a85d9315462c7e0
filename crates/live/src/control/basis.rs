//! The cluster's stack and the account's catalog, which change too seldom to be read every cycle.

use plimsoll_catalog::Catalog;
use plimsoll_model::stack::Stack;
use plimsoll_model::{Errors, Purchase, Seconds, Time};
use serde_json::{Value, json};

use crate::{Aws, View, prices, stack};

/// A new version of a launch template changes nothing that a view shows.
const STACK_LIFE: Seconds = Seconds::minutes(15);
/// While there is a Spot Instance, the catalog is read with the stack.
const CATALOG_LIFE: Seconds = Seconds::hours(6);

pub struct Basis {
    pub stack: Stack,
    pub catalog: Catalog,
    /// Tells one reading from another.
    pub edition: u64,
    outline: Value,
    read_at: Time,
    priced_at: Time,
}

impl Basis {
    pub async fn read(aws: &Aws, view: &View) -> Result<Self, Errors> {
        let (stack, catalog) = (read_stack(aws, view).await?, prices::catalog(aws).await?);
        Ok(Self { stack, catalog, edition: 0, outline: outline(view), read_at: view.read_at, priced_at: view.read_at })
    }

    pub async fn keep_fresh(&mut self, aws: &Aws, view: &View) -> Result<(), Errors> {
        let (now, outline) = (view.read_at, outline(view));
        if outline == self.outline && now < self.read_at + STACK_LIFE {
            return Ok(());
        }
        self.stack = read_stack(aws, view).await?;
        (self.outline, self.read_at, self.edition) = (outline, now, self.edition + 1);
        let mut machines = view.instances.values().filter_map(|instance| instance.machine.as_ref());
        let has_spot = machines.any(|machine| machine.purchase == Purchase::Spot);
        if now >= self.priced_at + if has_spot { STACK_LIFE } else { CATALOG_LIFE } {
            (self.catalog, self.priced_at) = (prices::catalog(aws).await?, now);
        }
        Ok(())
    }
}

async fn read_stack(aws: &Aws, view: &View) -> Result<Stack, Errors> {
    stack::documents(aws, view).await?.stack(&aws.region)
}

/// What a view shows of the settings that decide what a new instance is like.
fn outline(view: &View) -> Value {
    let fields = ["LaunchTemplate", "LaunchConfigurationName", "MixedInstancesPolicy", "AvailabilityZones"];
    let groups = view.groups.values().map(|group| fields.map(|field| &group.document[field]));
    let daemons = view.services.values().filter(|service| service.settings.is_daemon());
    json!([Vec::from_iter(groups), Vec::from_iter(daemons.map(|daemon| &daemon.settings.task_definition))])
}
