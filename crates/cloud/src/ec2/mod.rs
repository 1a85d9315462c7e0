//! Instances: their lives, their bills and Spot.

mod billing;
mod event;
mod faults;
mod instance;
mod market;
mod reservations;
mod spot;
mod templates;

use std::collections::{BTreeMap, BTreeSet};

pub use event::{Ending, Event, Interruption};
pub use faults::FaultId;
pub(crate) use instance::Launch;
pub use instance::{Instance, InstanceId, InstanceState, InvalidInstanceId};
pub use market::Refusal;
use plimsoll_model::group::Fault;
use plimsoll_model::{TemplateName, TypeName, Zone};
pub use reservations::{Reservation, ReservationId};
use serde::{Deserialize, Serialize};
pub use spot::PoolId;
pub use templates::{Template, TemplateId, TemplateVersion};

use crate::{Cloud, Table};

crate::rows::state! {
    Ec2 as "ec2" {
        tables {
            templates: Table<TemplateId, Template>,
            /// Terminated ones included, for the bill.
            instances: Table<InstanceId, Instance>,
            pools: Table<PoolId, spot::Pool>,
            /// Past ones included, since a price spike stays on the bill.
            faults: Table<FaultId, Fault>,
            reservations: Table<ReservationId, Reservation>,
        }
        indexes {
            template_ids: BTreeMap<TemplateName, TemplateId>,
            pool_ids: BTreeMap<(TypeName, Zone), PoolId>,
            /// The instances that are not terminated.
            live: BTreeSet<InstanceId>,
            /// The Spot Instances among them.
            tenants: BTreeSet<(PoolId, InstanceId)>,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Timer {
    Running(InstanceId),
    Booted(InstanceId),
    /// EC2 may take a pool back, or its price changes.
    Market(PoolId),
    Recommendation(InstanceId),
    Notice(InstanceId),
    Interruption(InstanceId),
    FaultBegins(FaultId),
    FaultEnds(FaultId),
    ReservationBegins(ReservationId),
}

impl Cloud {
    pub(crate) fn fire_ec2(&mut self, timer: Timer) {
        match timer {
            Timer::Running(id) => self.begin_running(id),
            Timer::Booted(id) => self.finish_boot(id),
            Timer::Market(pool) => self.visit_pool(pool),
            Timer::Recommendation(id) => self.recommend_rebalance(id),
            Timer::Notice(id) => self.give_notice(id, Interruption::Reclaimed),
            Timer::Interruption(id) => self.end_instance(id, Ending::Interrupted),
            Timer::FaultBegins(fault) => self.begin_fault(fault),
            Timer::FaultEnds(fault) => self.end_fault(fault),
            Timer::ReservationBegins(reservation) => self.offer_slots(reservation),
        }
    }

    pub(crate) fn reindex_ec2(&mut self) {
        let ec2 = &mut self.ec2;
        ec2.template_ids = ec2.templates.iter().map(|(id, template)| (template.key(id), id)).collect();
        ec2.pool_ids =
            ec2.pools.iter().map(|(id, pool)| ((pool.instance_type.clone(), pool.zone.clone()), id)).collect();
        let live = || ec2.instances.iter().filter(|(_, instance)| instance.terminated.is_none());
        ec2.live = live().map(|(id, _)| id).collect();
        ec2.tenants = live().filter_map(|(id, instance)| Some((instance.pool?, id))).collect();
    }
}
