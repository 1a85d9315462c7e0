//! Draining instances, undoing that, and terminating them.

use aws_sdk_ecs::types::ContainerInstanceStatus as Status;

use super::group::size_of;
use super::hold::Hold;
use super::{Custody, unless_rejected};
use crate::view::{Group, HostId, InstanceId};
use crate::{Error, ErrorKind, Result};

const HOSTS_A_CALL: usize = 10;
/// At 60 bytes each they leave room in DynamoDB's 400 KB.
const MAX_DRAINS: usize = 5000;

impl Custody {
    /// Whether this copy drained it.
    pub fn is_draining(&self, instance: &InstanceId) -> bool {
        self.hold.ledger().is_some_and(|ledger| ledger.draining.contains_key(instance))
    }

    /// Those that this copy drained.
    pub fn drained(&self) -> impl Iterator<Item = &InstanceId> {
        self.hold.ledger().into_iter().flat_map(|ledger| ledger.draining.keys())
    }

    /// Pass none that someone else is draining, or a hand-back would undo their work.
    pub async fn drain(&mut self, hosts: &[(InstanceId, HostId)]) -> Result<()> {
        if hosts.is_empty() {
            return Ok(());
        }
        if self.hold.taken()?.draining.len() + hosts.len() > MAX_DRAINS {
            return Err(Error::new(
                ErrorKind::Rejected,
                format!("the ledger has room for {MAX_DRAINS} drains at once"),
            ));
        }
        self.hold.record(|ledger| ledger.draining.extend(hosts.iter().cloned())).await?;
        self.hold.set_status(&Vec::from_iter(hosts.iter().map(|(_, host)| host.clone())), Status::Draining).await
    }

    /// Leaves alone those that this copy did not drain.
    pub async fn activate(&mut self, instances: &[InstanceId]) -> Result<()> {
        self.hold.activate(instances).await
    }

    /// Lowers the desired capacity with it, unless that is below the group's size already. The caller has seen that
    /// it is safe, and `seen` is the group as it saw it.
    pub async fn terminate(&mut self, instance: &InstanceId, seen: &Group) -> Result<()> {
        let aws = self.hold.aws().clone();
        // The call has no token, so it is repeated only for an instance that is seen to be staying.
        let is_repeat = !self.unanswered.insert(instance.clone());
        let fresh =
            if is_repeat || size_of(seen) > seen.desired { Some(self.hold.with_members().await?) } else { None };
        let group = fresh.as_ref().unwrap_or(seen);
        if group.members.get(instance).is_some_and(|member| !member.is_leaving()) {
            let decrements = size_of(group) <= group.desired;
            let call = aws.auto_scaling_once.terminate_instance_in_auto_scaling_group().instance_id(instance.as_str());
            self.hold.fenced(call.should_decrement_desired_capacity(decrements).send()).await?;
        }
        self.unanswered.remove(instance);
        self.hold.remember(|ledger| ledger.note_terminated(instance));
        Ok(())
    }
}

impl Hold {
    /// An instance that is being terminated has to go on draining.
    pub async fn undo_drains(&mut self) -> Result<()> {
        let mut drained = Vec::from_iter(self.taken()?.draining.keys().cloned());
        if !drained.is_empty() {
            let members = self.with_members().await?.members;
            drained.retain(|id| !members.get(id).is_some_and(|member| member.lifecycle.starts_with("Terminat")));
            self.activate(&drained).await?;
            self.record(|ledger| ledger.draining.clear()).await?;
        }
        Ok(())
    }

    async fn activate(&mut self, instances: &[InstanceId]) -> Result<()> {
        let draining = &self.taken()?.draining;
        let hosts = Vec::from_iter(instances.iter().filter_map(|instance| draining.get(instance)).cloned());
        match self.set_status(&hosts, Status::Active).await {
            // One that has deregistered may spoil the call for the rest.
            Err(error) if error.kind == ErrorKind::Rejected => {
                for host in hosts {
                    unless_rejected(self.set_status(&[host], Status::Active).await)?;
                }
            }
            outcome => outcome?,
        }
        self.remember(|ledger| ledger.draining.retain(|instance, _| !instances.contains(instance)));
        Ok(())
    }

    async fn set_status(&mut self, hosts: &[HostId], status: Status) -> Result<()> {
        let call =
            self.aws().ecs.update_container_instances_state().cluster(self.taken()?.cluster.as_str()).status(status);
        for hosts in hosts.chunks(HOSTS_A_CALL) {
            let hosts = hosts.iter().map(HostId::to_string).collect();
            let reply = self.fenced(call.clone().set_container_instances(Some(hosts)).send()).await?;
            let mut reasons = reply.failures().iter().filter_map(|failure| Some((failure.arn()?, failure.reason()?)));
            if let Some((host, reason)) = reasons.find(|(_, reason)| !["MISSING", "INACTIVE"].contains(reason)) {
                return Err(Error::new(
                    ErrorKind::NoAnswer,
                    format!("ECS did not change the status of {host}: {reason}"),
                ));
            }
        }
        Ok(())
    }
}
