//! Launch templates and their versions.

use std::sync::Arc;

use plimsoll_model::group::LaunchTemplate;
use plimsoll_model::{TemplateName, Violation};
use serde::{Deserialize, Serialize};

use crate::table::ids;
use crate::{ApiError, Cloud, ErrorCode};

ids! {
    TemplateId,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Template {
    pub name: TemplateName,
    /// Version 1 comes first.
    pub versions: Vec<Arc<LaunchTemplate>>,
    pub default_version: u32,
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
        let template = Template { name: name.clone(), versions: vec![Arc::new(data)], default_version: 1 };
        let id = self.ec2.templates.insert(template);
        self.ec2.template_ids.insert(name, id);
        Ok(id)
    }

    /// Adds a version to the template of the same name, and returns its number.
    pub fn create_launch_template_version(&mut self, data: LaunchTemplate) -> Result<u32, ApiError> {
        self.check_template(&data)?;
        let latest = self.find_template(&data.launch_template_name, Some("$Latest"));
        let latest = latest.map_err(|violation| ErrorCode::InvalidParameterValue.because(violation))?;
        self.change_template(latest.template, |template| template.versions.push(Arc::new(data)))?;
        Ok(latest.number + 1)
    }

    pub fn modify_launch_template(&mut self, name: &TemplateName, default_version: &str) -> Result<(), ApiError> {
        let version = self.find_template(name, Some(default_version));
        let version = version.map_err(|violation| ErrorCode::InvalidParameterValue.because(violation))?;
        self.change_template(version.template, |template| template.default_version = version.number)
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
        let latest = template.versions.len() as u32;
        let number = match version {
            None | Some("$Default") => template.default_version,
            Some("$Latest") => latest,
            Some(text) => text.parse().ok().filter(|number| (1..=latest).contains(number)).ok_or_else(|| {
                let message = format!("the launch template `{name}` has no version `{text}`");
                Violation::new("", message, format!("use `$Latest`, `$Default` or a number up to {latest}"))
            })?,
        };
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
