//! A task's life, from its creation to its stop.

use std::sync::Arc;

use plimsoll_model::{Resources, Seconds, Time, Violation};
use serde::{Deserialize, Serialize};

use super::room::Scope;
use super::{Event, FargateTask, Lack, ProfileId, ProviderId, Purpose, Request, ServiceId, Stop, TaskId, Timer};
use crate::ec2::InstanceId;
use crate::{ApiError, Cloud, ErrorCode};

/// How long a stopped task can still be described.
const RETENTION: Seconds = Seconds::HOUR;
const DEFAULT_STOP_TIMEOUT: Seconds = Seconds(30);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum TaskState {
    Provisioning,
    Pending,
    Running,
    Stopping,
    Stopped,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Task {
    pub profile: ProfileId,
    pub service: Option<ServiceId>,
    /// `None` for a task that was started with a launch type.
    pub provider: Option<ProviderId>,
    pub instance: Option<InstanceId>,
    pub fargate: Option<FargateTask>,
    /// What it reserves.
    pub size: Resources,
    pub state: TaskState,
    /// For a service's task this can be earlier than `created`: an attempt before it may have failed.
    pub request: Request,
    pub created: Time,
    pub started: Option<Time>,
    /// When its desired status became `STOPPED`.
    pub stopping: Option<Time>,
    pub stopped: Option<Time>,
    /// What it lacked, if it had to wait.
    pub lack: Option<Lack>,
    pub stop: Option<Stop>,
    /// Scale-in protection holds until then.
    pub protected_until: Time,
    /// Its service's deployment when it was created.
    pub deployment: u32,
    /// The label that its caller gave a standalone task.
    pub started_by: Option<Arc<str>>,
}

impl Task {
    /// Its service, if it can be protected from that service's scale-in.
    pub fn protecting_service(&self) -> Option<ServiceId> {
        self.service.filter(|_| !self.is_told_to_stop())
    }

    pub fn is_daemon(&self) -> bool {
        self.request.purpose == Purpose::Daemon
    }
}

/// Why a task was not created.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Rejection {
    NoRoom(Lack),
    QueueFull(Lack),
}

impl Cloud {
    pub fn task(&self, id: TaskId) -> Option<&Task> {
        self.ecs.tasks.get(id)
    }

    /// Every task that has not stopped, and those that stopped in about the last hour.
    pub fn tasks(&self) -> impl Iterator<Item = (TaskId, &Task)> {
        self.ecs.tasks.iter()
    }

    pub fn stop_task(&mut self, id: TaskId) -> Result<(), ApiError> {
        self.existing_task(id)?;
        self.begin_stopping(id, Stop::Requested);
        Ok(())
    }

    /// The task's essential container exits by itself. Nothing happens to a task that is not running.
    pub fn exit_task(&mut self, id: TaskId) {
        if self.task(id).is_some_and(|task| task.state == TaskState::Running) {
            self.end_task(id, Stop::Exited);
        }
    }

    /// Protects a service's task from scale-in and deployments for `length`, or lifts that.
    pub fn update_task_protection(&mut self, id: TaskId, length: Option<Seconds>) -> Result<(), ApiError> {
        Self::check_task_protection(length)?;
        let Some(service) = self.existing_task(id)?.protecting_service() else {
            let violation = Violation::new("", "TASK_NOT_VALID", "only the tasks of a service can be protected");
            return Err(ErrorCode::InvalidParameter.because(violation));
        };
        self.ecs.tasks[id].protected_until = self.now + length.unwrap_or_default();
        self.wake_service(service, self.now);
        self.managed_protection_changed(id);
        Ok(())
    }

    pub fn check_task_protection(length: Option<Seconds>) -> Result<(), ApiError> {
        let minutes = length.map(|length| length.0.div_ceil(60));
        let violation = minutes.and_then(|minutes| Violation::outside("expires_in_minutes", minutes, 1..=2880));
        ErrorCode::InvalidParameter.if_any(Vec::from_iter(violation))
    }

    fn existing_task(&self, id: TaskId) -> Result<&Task, ApiError> {
        let missing = || Violation::new("task", "The referenced task was not found.", "check the task's id");
        self.task(id).ok_or_else(|| ErrorCode::InvalidParameter.because(missing()))
    }

    /// Creates a task on the best instance of `scope`, or else in its provider's queue.
    pub(super) fn launch_task(
        &mut self,
        profile: ProfileId,
        scope: Scope,
        service: Option<ServiceId>,
        request: Request,
    ) -> Result<TaskId, Rejection> {
        let moving_in = scope.provider.filter(|_| request.purpose == Purpose::Move);
        let planned = moving_in.and_then(|provider| self.planned_instance(provider, profile));
        if let Some(instance) = planned.or_else(|| self.choose_instance(profile, scope, None)) {
            let id = self.create_task(profile, scope.provider, service, request);
            self.place_task(id, instance);
            return Ok(id);
        }
        let lack = self.lack(profile, scope);
        let provider = scope.provider.filter(|&id| self.ecs.providers[id].queues()).ok_or(Rejection::NoRoom(lack))?;
        if self.queue_room(scope.cluster) == 0 {
            self.note_queue_full(scope.cluster);
            return Err(Rejection::QueueFull(lack));
        }
        let id = self.create_task(profile, scope.provider, service, request);
        self.ecs.tasks[id].lack = Some(lack);
        self.enqueue(id, provider);
        self.ecs.list_task(id, true);
        self.emit(Event::TaskQueued {
            task: id,
            provider: self.ecs.providers[provider].spec.name.clone(),
            reason: lack,
        });
        Ok(id)
    }

    /// The caller goes on to place or queue the task.
    pub(super) fn create_task(
        &mut self,
        profile: ProfileId,
        provider: Option<ProviderId>,
        service: Option<ServiceId>,
        request: Request,
    ) -> TaskId {
        let id = self.ecs.tasks.insert(Task {
            profile,
            service,
            provider,
            instance: None,
            fargate: None,
            size: self.rules(profile).shape.size,
            state: TaskState::Provisioning,
            request,
            created: self.now,
            started: None,
            stopping: None,
            stopped: None,
            lack: None,
            stop: None,
            protected_until: Time::ZERO,
            deployment: service.map_or(0, |service| self.ecs.services[service].deployment),
            started_by: None,
        });
        if let Some(service) = service {
            let service = &mut self.ecs.services[service];
            service.tasks.insert(id);
            service.recount(service.deployment, |deployment| deployment.tasks += 1);
        }
        id
    }

    pub(super) fn place_task(&mut self, id: TaskId, instance: InstanceId) {
        let (task, host, index) = (&mut self.ecs.tasks[id], &mut self.ecs.hosts[instance], &mut self.ecs.index);
        let shape = &index.profiles.rules(task.profile).shape;
        let (before, was_busy) = (host.free, host.is_busy());
        (task.instance, task.state, task.size) = (Some(instance), TaskState::Pending, shape.size_on(host.registered));
        host.free -= task.size;
        host.ports.extend(&shape.ports);
        host.tasks.push(id);
        host.workers += u32::from(!task.is_daemon());
        index.room.update(instance, host, before);
        index.profiles.group_mut(task.profile).add(instance, &host.zone);

        let (Resources { cpu, memory_mib, gpu, .. }, reason) = (task.size, task.request.purpose);
        self.ecs.count_task(id, 1);
        self.ecs.list_task(id, true);
        self.after_occupancy_change(instance, was_busy, !matches!(reason, Purpose::Daemon), true);
        self.emit(Event::TaskPlaced { task: id, instance, cpu, memory_mib, gpu, reason });
        self.set_timer_in(self.assumptions().ecs.task_start, Timer::TaskStarts(id));
    }

    pub(super) fn task_starts(&mut self, id: TaskId) {
        if self.task(id).is_none_or(|task| task.state != TaskState::Pending) {
            return;
        }
        self.ecs.count_task(id, -1);
        let task = &mut self.ecs.tasks[id];
        (task.state, task.started) = (TaskState::Running, Some(self.now));
        let (service, instance, waited_s) = (task.service, task.instance, self.now - task.request.since);
        let deployment = task.deployment;
        self.ecs.count_task(id, 1);
        self.emit(Event::TaskRunning { task: id, waited_s });
        if let Some(service) = service {
            self.service_task_started(service, deployment);
        }
        // A `memberOf` expression can ask what else runs on an instance.
        if let Some(instance) = instance.filter(|_| self.ecs.index.profiles.has_queries) {
            self.offer_room(instance);
        }
    }

    /// A running task first leaves its load balancer and gets SIGTERM; any other stops at once.
    pub(super) fn begin_stopping(&mut self, id: TaskId, reason: Stop) {
        let task = &self.ecs.tasks[id];
        if task.state != TaskState::Running {
            if task.state < TaskState::Running {
                self.end_task(id, reason);
            }
            return;
        }
        let definition = &self.ecs.definitions[self.ecs.profiles[task.profile].definition];
        let timeout = definition.spec.stop_timeout().or_else(|| self.ecs.hosts[task.instance?].stop_timeout);
        let shutdown = self.assumptions().ecs.task_stop.min(timeout.unwrap_or(DEFAULT_STOP_TIMEOUT));
        let deregistration = task.service.and_then(|service| self.ecs.services[service].spec.deregistration_delay);
        self.retire_task(id, reason);
        self.emit(Event::TaskStopping { task: id, reason });
        self.set_timer_in(deregistration.unwrap_or_default() + shutdown, Timer::TaskStops(id));
    }

    pub(super) fn finish_stopping(&mut self, id: TaskId) {
        if let Some(&Task { state: TaskState::Stopping, stop: Some(reason), .. }) = self.task(id) {
            self.end_task(id, reason);
        }
    }

    /// Stops a task now. One that was already stopping keeps its first reason.
    pub(super) fn end_task(&mut self, id: TaskId, reason: Stop) {
        if self.ecs.tasks[id].state < TaskState::Stopping {
            self.retire_task(id, reason);
        }
        self.ecs.count_task(id, -1);
        let task = &mut self.ecs.tasks[id];
        (task.state, task.stopped) = (TaskState::Stopped, Some(self.now));
        let (instance, stop) = (task.instance, task.stop.unwrap_or(reason));
        if let Some(service) = task.service {
            self.service_task_stopped(service);
        }
        self.emit(Event::TaskStopped { task: id, reason: stop });
        self.forget_old_tasks();
        self.ecs.index.stopped.push_back((self.now, id));
        if let Some(instance) = instance {
            self.release_room(id, instance);
            if !reason.is_interruption() {
                self.continue_draining(instance);
                self.offer_room(instance);
                self.sync_protection(instance);
            }
        }
    }

    /// Takes a task out of the queue, its task group and its service.
    fn retire_task(&mut self, id: TaskId, reason: Stop) {
        self.ecs.list_task(id, false);
        let task = &mut self.ecs.tasks[id];
        let was = std::mem::replace(&mut task.state, TaskState::Stopping);
        (task.stop, task.stopping) = (Some(reason), Some(self.now));
        let service = task.service;
        match task.instance {
            Some(at) => self.ecs.index.profiles.group_mut(task.profile).remove(at, &self.ecs.hosts[at].zone),
            None => self.dequeue(id),
        }
        self.ecs.list_task(id, true);
        if let Some(service) = service {
            self.service_task_retired(service, id, was);
        }
    }

    fn release_room(&mut self, id: TaskId, instance: InstanceId) {
        let (task, host, index) = (&self.ecs.tasks[id], &mut self.ecs.hosts[instance], &mut self.ecs.index);
        let (before, was_busy, is_worker) = (host.free, host.is_busy(), !task.is_daemon());
        let ports = &index.profiles.rules(task.profile).shape.ports;
        host.free += task.size;
        if !ports.is_empty() {
            host.ports.retain(|port| !ports.contains(port));
        }
        host.tasks.retain(|&other| other != id);
        host.workers -= u32::from(is_worker);
        index.room.update(instance, host, before);
        self.after_occupancy_change(instance, was_busy, is_worker, false);
    }

    fn after_occupancy_change(&mut self, instance: InstanceId, was_busy: bool, is_worker: bool, arrived: bool) {
        let host = &self.ecs.hosts[instance];
        let (provider, is_busy) = (host.provider, host.is_busy());
        if let Some(provider) = provider.filter(|_| is_worker) {
            let placed = &mut self.ecs.providers[provider].placed;
            *placed = if arrived { *placed + 1 } else { *placed - 1 };
            self.managed_tasks_changed(instance);
        }
        self.count_busy(provider, was_busy, is_busy);
        if is_busy && !was_busy {
            self.sync_protection(instance);
        }
    }

    fn forget_old_tasks(&mut self) {
        while let Some((_, id)) = self.ecs.index.stopped.pop_front_if(|(stopped, _)| *stopped + RETENTION < self.now) {
            self.ecs.list_task(id, false);
            self.ecs.tasks.remove(id);
        }
    }
}
