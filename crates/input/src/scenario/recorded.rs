//! A service as it was recorded in a real cluster, which the stack may declare too.

use plimsoll_model::scaling::{PolicyRef, Scalable};
use plimsoll_model::stack::Stack;
use plimsoll_model::{Diagnostic, Origin, Resources};

use super::format::{ServiceEntry, Task};
use super::lookup;

/// If the stack has the service, leaves only the counts and deployments to the entry, and only the rest to the stack.
pub fn meet(stack: &mut Stack, entry: &mut ServiceEntry, origin: &Origin) {
    let Ok(service) = lookup::find("service", &entry.service, &stack.services, |it| it.service_name.as_str()) else {
        return;
    };
    let (name, position) = (&service.service_name, origin.locate("service"));
    let declared = stack.task_definition(&service.task_definition).map(|it| it.shape().size);
    let sizes = entry.task.take().as_ref().map(Task::size).zip(declared.map(|it| Resources { interfaces: 0, ..it }));
    if let Some((recorded, declared)) = sizes.filter(|(recorded, declared)| recorded != declared) {
        let message = format!("the tasks of `{name}` had {recorded}, and run with the stack's {declared}");
        stack.notes.push(Diagnostic::assumption(message).at(position));
    }
    entry.strategy = None;
    if service.is_daemon() {
        entry.desired.0.clear();
    }
    let scalable = Some(Scalable::Service { cluster: service.cluster.clone(), name: name.clone() });
    let is_its = |resource_id: &str| !entry.desired.0.is_empty() && Scalable::from_resource_id(resource_id) == scalable;
    if stack.scalable_targets.extract_if(.., |target| is_its(&target.resource_id)).count() > 0 {
        stack.service_policies.retain(|policy| !is_its(&policy.resource_id));
        let is_its_policy = |arn: &str| PolicyRef::from_arn(arn).map(|policy| policy.target) == scalable;
        stack.alarms.retain(|alarm| !alarm.actions().all(|arn| is_its_policy(arn)));
        let message = format!("the recorded counts of `{name}` take the place of its auto scaling");
        stack.notes.push(Diagnostic::assumption(message).at(position));
    }
}
