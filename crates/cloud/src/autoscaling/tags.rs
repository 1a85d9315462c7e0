//! The tags of groups.

use std::collections::BTreeMap;

use plimsoll_model::Violation;
use plimsoll_model::group::GroupTag;

use super::GroupId;
use crate::{ApiError, Cloud, ErrorCode};

const MANAGED_BY_ECS: &str = "AmazonECSManaged";

impl Cloud {
    /// All of the tags are set, or none.
    pub fn create_or_update_group_tags(&mut self, tags: Vec<(GroupId, GroupTag)>) -> Result<(), ApiError> {
        let mut changed = BTreeMap::new();
        for (id, tag) in tags {
            let spec = &self.active_group(id)?.spec;
            let kept = changed.entry(id).or_insert_with(|| spec.tags.clone());
            kept.retain(|other| other.key != tag.key);
            kept.push(tag);
            check_tags(kept)?;
        }
        changed.into_iter().for_each(|(id, tags)| self.autoscaling.groups[id].spec.tags = tags);
        Ok(())
    }

    pub fn delete_group_tag(&mut self, id: GroupId, key: &str) {
        if let Some(group) = self.autoscaling.groups.get_mut(id) {
            group.spec.tags.retain(|tag| tag.key != key);
        }
    }

    /// What ECS does to the group of a new capacity provider.
    pub(crate) fn tag_as_managed(&mut self, id: GroupId) {
        let tags = &mut self.autoscaling.groups[id].spec.tags;
        if !tags.iter().any(|tag| tag.key == MANAGED_BY_ECS) {
            tags.push(GroupTag { key: MANAGED_BY_ECS.to_owned(), value: String::new(), propagate_at_launch: true });
        }
    }
}

pub(super) fn check_tags(tags: &[GroupTag]) -> Result<(), ApiError> {
    let too_many = Violation::new("tags", "an Auto Scaling group can have 50 tags", "remove some");
    ErrorCode::LimitExceeded.if_any(Vec::from_iter((tags.len() > 50).then_some(too_many)))?;
    let is_too_long = |tag: &&GroupTag| tag.key.chars().count() > 128 || tag.value.chars().count() > 256;
    let violations = tags
        .iter()
        .filter(is_too_long)
        .map(|_| Violation::new("tags", "a tag's key can have 128 characters, and its value 256", "shorten it"));
    ErrorCode::ValidationError.if_any(violations.collect())
}
