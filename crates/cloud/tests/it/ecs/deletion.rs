//! Deleting services and task definitions, and deregistering instances.

use plimsoll_cloud::ecs::{DefinitionStatus, ServiceStatus};

use super::*;

#[test]
fn a_deleted_daemon_gives_its_room_back_and_starts_no_more_tasks() {
    let mut rig = Rig::ready(Hosts::fixed(1));
    let agent = rig.serve(one_of(2), daemon());
    rig.wait(120).cloud.delete_service(agent, false).unwrap();
    assert_eq!(rig.wait(0).cloud.service(agent).unwrap().status, ServiceStatus::Draining);
    assert_eq!(rig.resize(2).wait(READY).cloud.service(agent).unwrap().status, ServiceStatus::Inactive);
    assert_eq!(Vec::from_iter(rig.cloud.hosts().map(|(_, host)| host.free.cpu)), [2048, 2048]);
}

#[test]
fn a_deleted_service_leaves_the_queue() {
    let mut rig = Rig::new(Hosts::managed(0));
    let web = rig.serve(one_of(2), replicas(4));
    rig.wait(1).cloud.delete_service(web, true).unwrap();
    assert_eq!((rig.wait(READY).by_provider(), rig.live()), (vec![0], vec![]));
    assert_eq!(rig.cloud.update_desired_count(web, 1).unwrap_err().code, ErrorCode::ServiceNotActive);
}

#[test]
fn a_revision_is_deleted_only_once_nothing_uses_it() {
    let mut rig = Rig::ready(Hosts::fixed(1));
    let web = rig.serve(one_of(2), replicas(1));
    let id = rig.cloud.definition_id("web").unwrap();
    rig.cloud.deregister_task_definition(id).unwrap();
    rig.cloud.delete_task_definition(id).unwrap();
    assert_eq!(rig.scale(web, 2).wait(7200).running(web), 2);
    assert_eq!(rig.cloud.definition(id).unwrap().status, DefinitionStatus::DeleteInProgress);
    rig.cloud.delete_service(web, true).unwrap();
    assert_eq!(rig.wait(7200).cloud.definition_id("web:1"), None);
    assert_eq!(rig.cloud.next_timer(), None);
}

#[test]
fn a_service_replaces_the_tasks_of_an_instance_that_is_deregistered_by_force() {
    let mut rig = Rig::ready(Hosts::fixed(2));
    let web = rig.serve(one_of(2), replicas(2));
    assert!(rig.wait(120).cloud.deregister_container_instance(InstanceId(0), false).is_err());
    rig.cloud.deregister_container_instance(InstanceId(0), true).unwrap();
    assert_eq!((rig.wait(120).running(web), rig.loads(), rig.live()), (2, vec![2], vec![0, 1]));
}
