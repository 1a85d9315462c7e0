//! An instance's life, from its launch to its end.

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use plimsoll_model::group::{AgentSettings, Claim, LaunchTemplate};
use plimsoll_model::{Purchase, Rate, Seconds, Time, TypeName, Usd, Violation, Zone};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use super::{Ending, Event, PoolId, TemplateVersion, Timer};
use crate::autoscaling::GroupId;
use crate::{ApiError, Cloud, ErrorCode, Id, Luck};

/// Reads and is stored as EC2 writes it: `i-0000000000000002a`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct InstanceId(pub u32);

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("`{0}` is not an instance id")]
pub struct InvalidInstanceId(pub String);

impl Id for InstanceId {
    #[inline]
    fn from_index(index: usize) -> Self {
        Self(index as u32)
    }

    #[inline]
    fn index(self) -> usize {
        self.0 as usize
    }
}

impl fmt::Display for InstanceId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "i-{:017x}", u64::from(self.0) + 1)
    }
}

impl FromStr for InstanceId {
    type Err = InvalidInstanceId;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let number = text.strip_prefix("i-").and_then(|digits| u32::from_str_radix(digits, 16).ok());
        number.and_then(|number| number.checked_sub(1)).map(Self).ok_or_else(|| InvalidInstanceId(text.to_owned()))
    }
}

impl Serialize for InstanceId {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for InstanceId {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(de::Error::custom)
    }
}

/// EC2's states, less `stopping` and `shutting-down`, which are free and taken to be instant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum InstanceState {
    Pending,
    Running,
    Stopped,
    Terminated,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Instance {
    pub instance_type: TypeName,
    pub zone: Zone,
    pub purchase: Purchase,
    /// The group that launched it.
    pub group: Option<GroupId>,
    pub template_version: TemplateVersion,
    pub template: Arc<LaunchTemplate>,
    pub state: InstanceState,
    /// Its hourly price at launch. A Spot Instance's later hours may cost more or less.
    pub rate: Rate,
    /// The start of `pending`.
    pub launched: Time,
    /// When it was first `running`.
    pub first_billed: Option<Time>,
    /// The end of billing.
    pub terminated: Option<Time>,
    pub ending: Option<Ending>,
    /// When EC2 will take it back, once it has had its notice.
    pub interrupted_at: Option<Time>,
    /// When the operating system is, or will be, up after the latest start.
    pub boots_at: Time,
    pub(super) is_booted: bool,
    pub(super) claim: Claim,
    /// The Spot price above which it is interrupted.
    pub(super) max_price: Option<Rate>,
    pub(super) pool: Option<PoolId>,
    pub(super) running_since: Option<Time>,
    /// The cost of the starts that have ended.
    pub(super) settled: Usd,
}

impl Instance {
    pub fn agent(&self) -> &AgentSettings {
        &self.template.agent
    }

    /// Whether it is running, with its operating system up.
    pub fn is_booted(&self) -> bool {
        self.is_booted
    }
}

/// A launch that the market has agreed to.
pub(crate) struct Launch {
    pub instance_type: TypeName,
    pub zone: Zone,
    pub purchase: Purchase,
    pub rate: Rate,
    pub max_price: Option<Rate>,
    pub template: TemplateVersion,
    pub group: Option<GroupId>,
    pub claim: Claim,
    pub luck: Luck,
}

impl Cloud {
    pub fn instance(&self, id: InstanceId) -> Option<&Instance> {
        self.ec2.instances.get(id)
    }

    /// Every instance that was ever launched, oldest first.
    pub fn instances(&self) -> impl Iterator<Item = (InstanceId, &Instance)> {
        self.ec2.instances.iter()
    }

    /// The instances that are not terminated, oldest first.
    pub fn live_instances(&self) -> impl ExactSizeIterator<Item = (InstanceId, &Instance)> {
        self.ec2.live.iter().map(|&id| (id, &self.ec2.instances[id]))
    }

    /// Ends instances at once, whatever their hooks, protection and tasks. Only ECS may end a Managed Instance.
    pub fn terminate_instances(&mut self, ids: &[InstanceId]) -> Result<(), ApiError> {
        let managed = ids.iter().filter(|&&id| self.managed_instance(id).is_some()).map(|id| {
            let message = format!("The instance '{id}' is managed by ecs.amazonaws.com and may not be terminated.");
            Violation::new("instance_ids", message, "drain it, or scale its tasks in")
        });
        ErrorCode::OperationNotPermitted.if_any(managed.collect())?;
        ids.iter().for_each(|&id| self.end_instance(id, Ending::Terminated));
        Ok(())
    }

    pub(crate) fn known_instance(&self, id: InstanceId) -> &Instance {
        &self.ec2.instances[id]
    }

    pub(crate) fn run_instance(&mut self, launch: Launch) -> InstanceId {
        let Launch { instance_type, zone, purchase, rate, max_price, template, group, claim, luck } = launch;
        let id = self.ec2.instances.next_id();
        let pool = (purchase == Purchase::Spot).then(|| self.enter_pool(id, &instance_type, &zone));
        self.ec2.instances.insert(Instance {
            instance_type,
            zone,
            purchase,
            group,
            template_version: template,
            template: self.template_data(template).clone(),
            state: InstanceState::Pending,
            rate,
            launched: self.now,
            first_billed: None,
            terminated: None,
            ending: None,
            interrupted_at: None,
            boots_at: self.now,
            is_booted: false,
            claim: if pool.is_some() { Claim::None } else { claim },
            max_price,
            pool,
            running_since: None,
            settled: Usd::ZERO,
        });
        self.ec2.live.insert(id);
        if self.occupy_reservation(id) {
            self.ec2.instances[id].purchase = Purchase::Reserved;
        }
        self.power_on(id, self.assumptions().ec2.boot, luck);
        id
    }

    pub(crate) fn start_instance(&mut self, id: InstanceId, luck: Luck) {
        self.occupy_reservation(id);
        self.power_on(id, self.assumptions().ec2.restart, luck);
    }

    /// Boot times are log-uniform around their median, since the reported ones are skewed toward the slow side.
    fn power_on(&mut self, id: InstanceId, median: Seconds, luck: Luck) {
        let assumed = &self.assumptions().ec2;
        let pending = assumed.pending;
        let factor = libm::pow(assumed.boot_spread.max(1.0), 2.0 * luck.stream().unit() - 1.0);
        let boots_at = self.now + Seconds((median.0 as f64 * factor) as u64).max(pending);
        let instance = &mut self.ec2.instances[id];
        instance.state = InstanceState::Pending;
        instance.boots_at = boots_at;
        self.set_timer_in(pending, Timer::Running(id));
        self.set_timer(boots_at, Timer::Booted(id));
    }

    pub(super) fn begin_running(&mut self, id: InstanceId) {
        if self.ec2.instances[id].state != InstanceState::Pending {
            return;
        }
        let instance = &mut self.ec2.instances[id];
        instance.state = InstanceState::Running;
        instance.running_since = Some(self.now);
        instance.first_billed.get_or_insert(self.now);
        self.emit(Event::InstanceRunning { instance: id });
        self.member_running(id);
    }

    pub(super) fn finish_boot(&mut self, id: InstanceId) {
        let instance = &self.ec2.instances[id];
        if instance.state != InstanceState::Running || instance.boots_at != self.now || instance.is_booted {
            return;
        }
        self.ec2.instances[id].is_booted = true;
        self.emit(Event::InstanceBooted { instance: id });
        self.ecs_instance_booted(id);
        self.member_booted(id);
    }

    pub(crate) fn stop_instance(&mut self, id: InstanceId) {
        let was_running = self.power_off(id, InstanceState::Stopped, false);
        self.emit(Event::InstanceStopped { instance: id });
        if was_running {
            self.ecs_instance_stopped(id);
        }
    }

    pub(crate) fn end_instance(&mut self, id: InstanceId, ending: Ending) {
        if !self.ec2.live.remove(&id) {
            return;
        }
        let was_running = self.power_off(id, InstanceState::Terminated, ending == Ending::Interrupted);
        let instance = &mut self.ec2.instances[id];
        instance.terminated = Some(self.now);
        instance.ending = Some(ending);
        let cost_usd = instance.settled;
        if let Some(pool) = instance.pool {
            self.ec2.tenants.remove(&(pool, id));
        }
        self.emit(Event::InstanceTerminated { instance: id, cost_usd, reason: ending });
        if was_running {
            self.ecs_instance_stopped(id);
        }
        self.managed_instance_ended(id);
        if ending != Ending::Requested {
            self.member_lost(id);
        }
    }

    /// Settles the bill, and returns whether the instance was running.
    fn power_off(&mut self, id: InstanceId, state: InstanceState, is_interrupted: bool) -> bool {
        let cost = self.cost_of_start(&self.ec2.instances[id], is_interrupted);
        let instance = &mut self.ec2.instances[id];
        instance.state = state;
        instance.is_booted = false;
        instance.settled += cost;
        let was_running = instance.running_since.take().is_some();
        self.leave_reservation(id);
        was_running
    }
}
