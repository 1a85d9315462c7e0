//! Launch templates and their versions.

use std::collections::BTreeSet;
use std::sync::Arc;

use plimsoll_model::group::LaunchTemplate;
use plimsoll_model::{TemplateName, Time, Violation};
use serde::{Deserialize, Serialize};

use crate::table::ids;
use crate::{ApiError, Cloud, ErrorCode};

ids! {
    TemplateId,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Template {
    pub name: TemplateName,
    pub created: Time,
    pub default_version: u32,
    /// A deleted template is kept for the groups and instances that refer to it.
    pub is_deleted: bool,
    /// Version 1 comes first. Deleted ones are kept too.
    versions: Vec<Arc<LaunchTemplate>>,
    deleted_versions: BTreeSet<u32>,
}

impl Template {
    /// What groups refer to it by. That is its name until it is deleted, which frees the name for another.
    pub fn key(&self, id: TemplateId) -> TemplateName {
        if self.is_deleted { format!("{} (deleted, {})", self.name, id.0).into() } else { self.name.clone() }
    }

    /// Whether ECS made it for a Managed Instances provider.
    pub fn is_managed(&self) -> bool {
        self.versions.first().is_some_and(|first| first.agent.is_managed)
    }

    pub fn has_version(&self, number: u32) -> bool {
        (1..=self.versions.len()).contains(&(number as usize)) && !self.deleted_versions.contains(&number)
    }

    pub fn latest_version(&self) -> u32 {
        (1..=self.versions.len() as u32).rfind(|&number| self.has_version(number)).unwrap_or(self.default_version)
    }

    /// The number of `$Latest`, of `$Default`, or of a numbered version that exists.
    pub fn version(&self, text: &str) -> Option<u32> {
        match text {
            "$Default" => Some(self.default_version),
            "$Latest" => Some(self.latest_version()),
            _ => text.parse().ok().filter(|&number| self.has_version(number)),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct TemplateVersion {
    pub template: TemplateId,
    pub number: u32,
}

impl Cloud {
    /// Creates a launch template or a launch configuration.
    pub fn create_launch_template(&mut self, data: LaunchTemplate) -> Result<TemplateId, ApiError> {
        self.check_template(&data)?;
        let name = data.launch_template_name.clone();
        if self.ec2.template_ids.contains_key(&name) {
            let message = format!("a launch template named `{name}` already exists");
            return Err(ErrorCode::AlreadyExists.because(Violation::new(
                "launch_template_name",
                message,
                "rename one",
            )));
        }
        let id = self.ec2.templates.insert(Template {
            name: name.clone(),
            created: self.now,
            default_version: 1,
            is_deleted: false,
            versions: vec![Arc::new(data)],
            deleted_versions: BTreeSet::new(),
        });
        self.ec2.template_ids.insert(name, id);
        Ok(id)
    }

    /// Adds a version to the template of the same name, and returns its number.
    pub fn create_launch_template_version(&mut self, data: LaunchTemplate) -> Result<u32, ApiError> {
        self.check_template(&data)?;
        let latest = self.find_template(&data.launch_template_name, Some("$Latest"));
        let latest = latest.map_err(|violation| ErrorCode::InvalidParameterValue.because(violation))?;
        self.change_template(latest.template, |template| template.versions.push(Arc::new(data)))?;
        Ok(self.ec2.templates[latest.template].latest_version())
    }

    pub fn modify_launch_template(&mut self, name: &TemplateName, default_version: &str) -> Result<(), ApiError> {
        let version = self.find_template(name, Some(default_version));
        let version = version.map_err(|violation| ErrorCode::InvalidParameterValue.because(violation))?;
        self.change_template(version.template, |template| template.default_version = version.number)
    }

    /// Groups that use it keep their instances, and fail to launch more until they are given another.
    pub fn delete_launch_template(&mut self, id: TemplateId) {
        let Some(template) = self.ec2.templates.get_mut(id).filter(|template| !template.is_deleted) else { return };
        template.is_deleted = true;
        let (name, key) = (template.name.clone(), template.key(id));
        self.ec2.template_ids.remove(&name);
        self.ec2.template_ids.insert(key.clone(), id);
        self.groups_rename_template(&name, &key);
    }

    pub fn delete_launch_template_version(&mut self, version: TemplateVersion) -> Result<(), ApiError> {
        let TemplateVersion { template: id, number } = version;
        let (message, help) = match self.template(id).filter(|template| template.has_version(number)) {
            None => ("The launch template version does not exist.", "check its number"),
            Some(template) if template.default_version == number => {
                ("The default version cannot be deleted.", "make another version the default, or delete the template")
            }
            Some(_) => return self.change_template(id, |template| template.deleted_versions.extend([number])),
        };
        Err(ErrorCode::InvalidParameterValue.because(Violation::new("", message, help)))
    }

    /// Those that are not deleted, oldest first.
    pub fn launch_templates(&self) -> impl Iterator<Item = (TemplateId, &Template)> {
        self.ec2.templates.iter().filter(|(_, template)| !template.is_deleted)
    }

    pub fn template_id(&self, name: &str) -> Option<TemplateId> {
        self.ec2.template_ids.get(name).copied()
    }

    pub fn template(&self, id: TemplateId) -> Option<&Template> {
        self.ec2.templates.get(id)
    }

    pub fn launch_template(&self, name: &str) -> Option<&Template> {
        self.ec2.templates.get(*self.ec2.template_ids.get(name)?)
    }

    pub fn template_data(&self, version: TemplateVersion) -> &Arc<LaunchTemplate> {
        &self.ec2.templates[version.template].versions[version.number as usize - 1]
    }

    pub(crate) fn find_template(
        &self,
        name: &TemplateName,
        version: Option<&str>,
    ) -> Result<TemplateVersion, Violation> {
        let Some(&id) = self.ec2.template_ids.get(name) else {
            let message = format!("there is no launch template or launch configuration named `{name}`");
            return Err(Violation::new("", message, "declare it, or correct the name"));
        };
        let template = &self.ec2.templates[id];
        let text = version.unwrap_or("$Default");
        let number = template.version(text).ok_or_else(|| {
            let message = format!("the launch template `{name}` has no version `{text}`");
            let latest = template.latest_version();
            Violation::new("", message, format!("use `$Latest`, `$Default` or a number up to {latest}"))
        })?;
        Ok(TemplateVersion { template: id, number })
    }

    /// AWS would take a change that a group cannot use, and fail the group's launches. Here it is refused.
    fn change_template(&mut self, id: TemplateId, change: impl FnOnce(&mut Template)) -> Result<(), ApiError> {
        let before = self.ec2.templates[id].clone();
        change(&mut self.ec2.templates[id]);
        self.groups_reread_templates().map_err(|violations| {
            self.ec2.templates[id] = before;
            ApiError { code: ErrorCode::InvalidParameterValue, violations }
        })
    }

    fn check_template(&self, data: &LaunchTemplate) -> Result<(), ApiError> {
        let mut violations = data.validate();
        let unknown = data.instance_type.as_ref().and_then(|name| self.find_type(name.as_str()).err());
        violations.extend(unknown.map(|violation| violation.within("instance_type")));
        ErrorCode::InvalidParameterValue.if_any(violations)
    }
}
