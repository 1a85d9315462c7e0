//! What a group's instances are told as they boot.

use plimsoll_model::Declared;
use plimsoll_model::group::{Group, LaunchTemplate};

use crate::Context;

/// The launch template of a group, unless every override has one of its own.
pub fn template<'a>(context: &Context<'a>, group: &Group) -> Option<&'a Declared<LaunchTemplate>> {
    let overrides = group.overrides();
    let is_used = overrides.is_empty() || overrides.iter().any(|entry| entry.launch_template_specification.is_none());
    context.template(group).filter(|_| is_used)
}

/// Whether the user data, all of which could be read, leaves the agent's setting at `path` out.
pub fn omits(template: &Declared<LaunchTemplate>, path: &str) -> bool {
    !template.has_unseen_setup && !template.origin.fields.contains_key(path)
}

/// Whether the image is one that AWS publishes for ECS, and so has nobody's settings built in.
pub fn has_stock_image(template: &LaunchTemplate) -> bool {
    let path = image_path(template);
    path.contains("aws-service-")
        && ["ecs-optimized", "ecs_optimized", "aws-ecs-"].iter().any(|mark| path.contains(mark))
}

fn image_path(template: &LaunchTemplate) -> String {
    template.image_id.as_deref().unwrap_or_default().to_lowercase().replace('/', "-")
}

/// A setting of the agent, as the user data of each kind of image has it.
pub struct Setting<'a> {
    pub variable: &'a str,
    /// Bottlerocket's table, and the line in it.
    pub toml: (&'a str, &'a str),
}

impl Setting<'_> {
    pub fn how_to_write(&self, template: &Declared<LaunchTemplate>) -> String {
        let is_toml = template.origin.fields.values().any(|written| written.key.starts_with("settings."));
        let Self { variable, toml: (table, line) } = self;
        if is_toml || image_path(template).contains("bottlerocket") {
            format!("put `{line}` under `[settings.{table}]` in the user data")
        } else if image_path(template).contains("windows") {
            format!("have the user data set the machine's environment variable `{variable}` before the agent starts")
        } else {
            format!("have the user data write `{variable}` to /etc/ecs/ecs.config")
        }
    }
}
