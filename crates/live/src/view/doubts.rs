//! Signs that a read is not the whole truth. AWS's reads are eventually consistent, so these are to be expected.

use serde::Serialize;

use super::{HostId, TaskId};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, thiserror::Error)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Doubt {
    #[error("the read did not finish")]
    Unfinished,
    #[error("the read failed: {cause}")]
    Failed { cause: String },
    #[error("AWS did not describe `{name}`, which it names elsewhere")]
    Undescribed { name: String },
    #[error("ECS describes `{name}` as live, and does not list it")]
    Unlisted { name: String },
    #[error("ECS did not describe task {task}, which it names elsewhere")]
    UndescribedTask { task: TaskId },
    #[error("ECS describes task {task} as live, and does not list it")]
    UnlistedTask { task: TaskId },
    #[error("the description of `{name}` cannot be read: {cause}")]
    Unreadable { name: String, cause: String },
    #[error("ECS gave an older state of task {task} than it did before")]
    Outdated { task: TaskId },
    #[error("task {task} is on container instance {host}, which ECS does not show")]
    UnknownHost { task: TaskId, host: HostId },
    #[error("ECS counts {counted} container instances, and shows {shown}")]
    MissingHosts { counted: u32, shown: u32 },
    #[error("container instance {host} has room reserved, and ECS shows no task that takes it")]
    Reserved { host: HostId },
    #[error("ECS counts {counted} tasks on container instance {host}, and shows {shown}")]
    Miscounted { host: HostId, counted: u32, shown: u32 },
}

impl Doubt {
    /// Drops the doubts if there are `allowed` at most, each about one task or the tasks of one host. Gives how many.
    pub(super) fn excuse(doubts: &mut Vec<Self>, allowed: usize) -> usize {
        use Doubt::*;
        let is_local = |doubt: &Self| {
            matches!(
                doubt,
                UndescribedTask { .. } | UnlistedTask { .. } | Outdated { .. } | UnknownHost { .. } | Miscounted { .. }
            )
        };
        if doubts.len() <= allowed && doubts.iter().all(is_local) { std::mem::take(doubts).len() } else { 0 }
    }

    pub(super) fn undescribed(name: impl ToString) -> Self {
        Self::Undescribed { name: name.to_string() }
    }

    pub(super) fn unlisted(name: impl ToString) -> Self {
        Self::Unlisted { name: name.to_string() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_few_doubts_about_single_tasks_are_excused_and_none_about_the_cluster() {
        let local = Doubt::Outdated { task: "t".into() };
        let excused = |mut doubts: Vec<Doubt>| (Doubt::excuse(&mut doubts, 2), doubts.len());
        assert_eq!(excused(vec![local.clone(); 2]), (2, 0));
        assert_eq!(excused(vec![local.clone(); 3]), (0, 3));
        assert_eq!(excused(vec![local, Doubt::MissingHosts { counted: 2, shown: 1 }]), (0, 2));
    }
}
