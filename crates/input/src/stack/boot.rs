//! How a launch template that comes in a request, and not in a stack, boots.

use plimsoll_model::group::LaunchTemplate;
use plimsoll_model::{Declared, Diagnostic};

use super::{agent, image};
use crate::document::{Entry, Node};

/// EC2's 16 KiB, in Base64.
const LONGEST_USER_DATA: usize = 16_384_usize.div_ceil(3) * 4;

/// Gives `template` what its image's path and its user data, in Base64, tell. Any error is about the user data.
pub fn read_boot(template: LaunchTemplate, user_data: Option<&str>) -> Result<LaunchTemplate, Diagnostic> {
    if user_data.is_some_and(|text| text.split_whitespace().map(str::len).sum::<usize>() > LONGEST_USER_DATA) {
        return Err(Diagnostic::refused("User data is limited to 16384 bytes"));
    }
    let node = user_data.map(|text| Node::from_json(&text.into(), "request"));
    let entry = node.map(|node| Entry { key: "UserData".into(), position: node.position.clone(), node });
    let mut template = Declared::assumed(template.launch_template_name.to_string(), template);
    let mut notes = Vec::new();
    image::read(&mut template, &mut notes);
    agent::configure(&mut template, entry.as_ref(), &[], &mut notes);
    notes.into_iter().find(Diagnostic::is_error).map_or(Ok(template.value), Err)
}
