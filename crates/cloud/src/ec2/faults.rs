//! Shortages, price spikes, failures and interruptions on a scenario's schedule.

use plimsoll_model::group::{Fault, FaultKind};
use plimsoll_model::{Purchase, Seconds, Time, TypeName, Violation, Zone};

use super::{Ending, Event, InstanceId, InstanceState, Interruption, Timer};
use crate::table::ids;
use crate::{ApiError, Cloud, ErrorCode};

ids! {
    FaultId,
}

fn covers(fault: &Fault, instance_type: &TypeName, zone: &Zone, purchase: Purchase) -> bool {
    let only = match fault.kind {
        FaultKind::NoCapacity | FaultKind::FailedInstance | FaultKind::ImpairedInstance => fault.purchase,
        FaultKind::PriceSpike | FaultKind::SpotInterruption => Some(Purchase::Spot),
    };
    only.is_none_or(|only| only == purchase)
        && (fault.zones.is_empty() || fault.zones.contains(zone))
        && (fault.types.is_empty() || fault.types.iter().any(|pattern| pattern.matches(instance_type.as_str())))
}

fn is_in_force(fault: &Fault, at: Time) -> bool {
    let unless_given = if fault.kind == FaultKind::SpotInterruption { Seconds::ZERO } else { Time::NEVER.elapsed() };
    (fault.at..fault.at + fault.lasts.unwrap_or(unless_given)).contains(&at)
}

impl Cloud {
    /// Schedules a fault. Not an operation of AWS's.
    pub fn inject_fault(&mut self, mut fault: Fault) -> Result<FaultId, ApiError> {
        ErrorCode::InvalidParameterValue.if_any([fault.validate(), self.check_targets(&fault)].concat())?;
        fault.at = fault.at.max(self.now);
        let id = self.ec2.faults.next_id();
        self.set_timer(fault.at, Timer::FaultBegins(id));
        if let Some(length) = fault.lasts {
            self.set_timer(fault.at + length, Timer::FaultEnds(id));
        }
        Ok(self.ec2.faults.insert(fault))
    }

    pub fn fault(&self, id: FaultId) -> Option<&Fault> {
        self.ec2.faults.get(id)
    }

    /// A misspelt target would make a fault that silently does nothing.
    fn check_targets(&self, fault: &Fault) -> Vec<Violation> {
        let types = fault.types.iter().enumerate().filter_map(|(index, pattern)| {
            let matches = self.catalog.types().iter().any(|known| pattern.matches(known.name.as_str()));
            Some(self.find_type(pattern.as_str()).err().filter(|_| !matches)?.within(&format!("types.{index}")))
        });
        types.chain(self.check_zones("zones", &fault.zones)).collect()
    }

    pub(super) fn is_short_by_fault(&self, instance_type: &TypeName, zone: &Zone, purchase: Purchase) -> bool {
        self.ec2.faults.iter().any(|(_, fault)| {
            matches!(fault.kind, FaultKind::NoCapacity | FaultKind::SpotInterruption)
                && is_in_force(fault, self.now)
                && covers(fault, instance_type, zone, purchase)
        })
    }

    /// What price spikes multiply a pool's price by.
    pub(super) fn spike_factor(&self, instance_type: &TypeName, zone: &Zone, at: Time) -> f64 {
        let in_force = self.ec2.faults.iter().map(|(_, fault)| fault).filter(|fault| is_in_force(fault, at));
        in_force
            .filter_map(|fault| fault.factor.filter(|_| covers(fault, instance_type, zone, Purchase::Spot)))
            .product()
    }

    /// When any price spike next begins or ends.
    pub(super) fn next_spike_edge(&self, after: Time) -> Option<Time> {
        let spikes = self.ec2.faults.iter().map(|(_, fault)| fault).filter(|fault| fault.kind == FaultKind::PriceSpike);
        let edges = spikes.flat_map(|fault| [fault.at, fault.at + fault.lasts.unwrap_or_default()]);
        edges.filter(|&edge| edge > after).min()
    }

    pub(super) fn begin_fault(&mut self, id: FaultId) {
        let fault = &self.ec2.faults[id];
        let fault_kind = fault.kind;
        let struck = match fault_kind {
            FaultKind::NoCapacity => Vec::new(),
            FaultKind::PriceSpike => self.outbid_instances(),
            FaultKind::FailedInstance | FaultKind::ImpairedInstance => self.strike(id, fault.count.unwrap_or(1)),
            FaultKind::SpotInterruption => self.strike(id, fault.count.unwrap_or(u32::MAX)),
        };
        self.emit(Event::FaultBegan { fault: id, fault_kind, instances: struck.len() as u32 });
        for instance in struck {
            match fault_kind {
                FaultKind::FailedInstance => self.end_instance(instance, Ending::Failed),
                FaultKind::ImpairedInstance => drop(self.impair(instance)),
                FaultKind::SpotInterruption => self.give_notice(instance, Interruption::Fault),
                FaultKind::PriceSpike | FaultKind::NoCapacity => self.interrupt_if_outbid(instance),
            }
        }
    }

    pub(super) fn end_fault(&mut self, id: FaultId) {
        self.emit(Event::FaultEnded { fault: id, fault_kind: self.ec2.faults[id].kind });
        // A factor below 1 is a dip, whose end is a rise.
        self.outbid_instances().into_iter().for_each(|instance| self.interrupt_if_outbid(instance));
        self.wake_groups();
    }

    fn outbid_instances(&self) -> Vec<InstanceId> {
        self.ec2.tenants.iter().map(|&(_, id)| id).filter(|&id| self.outbid(id).is_some()).collect()
    }

    /// Draws up to `count` of the running instances that a fault covers.
    fn strike(&self, id: FaultId, count: u32) -> Vec<InstanceId> {
        let (fault, luck) = (&self.ec2.faults[id], self.luck("fault").nth(id.0.into()));
        let covered = self.live_instances().filter(|&(id, instance)| {
            instance.state == InstanceState::Running
                && (fault.kind != FaultKind::ImpairedInstance || self.can_be_impaired(id))
                && instance.interrupted_at.is_none()
                && covers(fault, &instance.instance_type, &instance.zone, instance.purchase)
        });
        let mut drawn: Vec<_> = covered.zip(0..).map(|((id, _), nth)| (luck.nth(nth).rank(), id)).collect();
        drawn.sort_unstable();
        drawn.into_iter().take(count as usize).map(|(_, id)| id).collect()
    }
}
