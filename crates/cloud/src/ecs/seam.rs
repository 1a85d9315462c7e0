//! What EC2 and Auto Scaling tell ECS.

use crate::Cloud;
use crate::autoscaling::GroupId;
use crate::ec2::InstanceId;

impl Cloud {
    pub(crate) fn ecs_instance_booted(&mut self, _: InstanceId) {}

    pub(crate) fn ecs_instance_in_service(&mut self, _: InstanceId) {}

    pub(crate) fn ecs_instance_terminating(&mut self, _: InstanceId) {}

    pub(crate) fn ecs_spot_notice(&mut self, _: InstanceId) {}

    pub(crate) fn ecs_instance_stopped(&mut self, _: InstanceId, _is_interrupted: bool) {}

    pub(crate) fn ecs_group_changed(&mut self, _: GroupId) {}
}

macro_rules! refused_for_now {
    ($($command:ident: $request:ident),*) => {
        impl Cloud {$(
            /// Validates the request, and then refuses it, because ECS itself is not simulated yet.
            pub fn $command(&mut self, request: plimsoll_model::ecs::$request) -> Result<(), crate::ApiError> {
                crate::ErrorCode::InvalidParameter.if_any(request.validate())?;
                let violation = plimsoll_model::Violation::new("", "ECS is not simulated yet", "leave it out");
                Err(crate::ErrorCode::Client.because(violation))
            }
        )*}
    };
}
refused_for_now!(create_capacity_provider: CapacityProvider, create_cluster: Cluster, register_task_definition: TaskDefinition, create_service: Service);
