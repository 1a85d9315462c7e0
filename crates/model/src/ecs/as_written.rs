//! The constraints on a provider or a cluster that depend on how it is written: on its file's dialect, or on its references being
//! real ones and not stand-ins.

use super::provider::validate_name;
use super::{CapacityProvider, Cluster, InstanceLaunchTemplate};
use crate::{Dialect, Violation};

const TEMPLATE: &str = "managed_instances_provider.instance_launch_template";
const STORAGE_SIZE: &str = "storage_configuration.storage_size_gib";

impl CapacityProvider {
    /// What `validate` cannot judge. The caller passes over the fields that hold a stand-in.
    pub fn validate_as_written(&self, dialect: Dialect) -> Vec<Violation> {
        let mut found = Vec::new();
        if let Some(provider) = &self.auto_scaling_group_provider {
            let (path, group) =
                ("auto_scaling_group_provider.auto_scaling_group_arn", &provider.auto_scaling_group_arn);
            if dialect == Dialect::Kebab || group.starts_with("arn:") || group.is_empty() {
                found.extend(check_arn(path, group));
            }
        }
        if let Some(provider) = &self.managed_instances_provider {
            found.extend(check_arn(
                "managed_instances_provider.infrastructure_role_arn",
                &provider.infrastructure_role_arn,
            ));
            let template = provider.instance_launch_template.validate_as_written(dialect);
            found.extend(template.into_iter().map(|violation| violation.within(TEMPLATE)));
        }
        found
    }

    /// What only the newest version of ECS's API refuses.
    pub fn doubt(&self) -> Option<Violation> {
        let size = self.managed_instances_provider.as_ref()?.instance_launch_template.storage_size_gib();
        let message = format!("the data volume has {size} GiB, and the newest version of ECS's API takes 10 or more");
        (1..10).contains(&size).then(|| Violation::new(STORAGE_SIZE, message, "use 30 GiB or more").within(TEMPLATE))
    }
}

impl Cluster {
    /// For a name that is no stand-in.
    pub fn validate_as_written(&self) -> Option<Violation> {
        validate_name("cluster_name", self.cluster_name.as_str())
    }
}

impl InstanceLaunchTemplate {
    fn validate_as_written(&self, dialect: Dialect) -> Vec<Violation> {
        let mut found = Vec::from_iter(check_arn("ec2_instance_profile_arn", &self.ec2_instance_profile_arn));
        let reservations =
            self.capacity_reservations.as_ref().and_then(|request| request.reservation_group_arn.as_ref());
        found.extend(reservations.and_then(|arn| check_arn("capacity_reservations.reservation_group_arn", arn)));
        found.extend(check_ids("subnets", "subnet-", &self.network_configuration.subnets));
        found.extend(check_ids("security_groups", "sg-", &self.network_configuration.security_groups));
        let requirements = self.instance_requirements.iter().flat_map(|asked| asked.validate_as_written(dialect));
        found.extend(requirements.map(|violation| violation.within("instance_requirements")));

        let empty_blocks = [
            (STORAGE_SIZE, self.storage_configuration.is_some_and(|block| block.storage_size_gib.is_none())),
            (
                "local_storage_configuration.use_local_storage",
                self.local_storage_configuration.is_some_and(|block| block.use_local_storage.is_none()),
            ),
        ];
        for (path, _) in empty_blocks.into_iter().filter(|(_, is_empty)| *is_empty && dialect == Dialect::Kebab) {
            let message = format!("`{}`, which is required", path.replace('_', "-").replace('.', "` has no `"));
            found.push(Violation::new(path, message, "add it, or remove the block"));
        }
        found
    }
}

fn check_arn(path: &str, text: &str) -> Option<Violation> {
    let is_arn = matches!(
        text.splitn(6, ':').collect::<Vec<_>>()[..],
        ["arn", partition, service, _region, _account, resource] if ![partition, service, resource].contains(&"")
    );
    let help = "write it in full, as arn:PARTITION:SERVICE:REGION:ACCOUNT:RESOURCE";
    (!is_arn).then(|| Violation::new(path, format!("`{text}` is not an ARN"), help))
}

/// An item without the prefix may be what a file calls one of its own resources.
fn check_ids(field: &str, prefix: &str, ids: &[String]) -> Vec<Violation> {
    let is_malformed = |id: &str| id.strip_prefix(prefix).is_some_and(|rest| !matches!(rest.len(), 8 | 17));
    let malformed = ids.iter().enumerate().filter(|(_, id)| is_malformed(id));
    malformed
        .map(|(index, id)| {
            let message = format!("`{id}` is not an id: one has 8 or 17 characters after `{prefix}`");
            Violation::new(format!("network_configuration.{field}.{index}"), message, "copy the whole id")
        })
        .collect()
}
