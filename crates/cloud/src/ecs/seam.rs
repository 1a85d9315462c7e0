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
