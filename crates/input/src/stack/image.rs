//! What can be told about a machine image without asking EC2.

use std::collections::BTreeMap;

use plimsoll_catalog::Catalog;
use plimsoll_model::group::LaunchTemplate;
use plimsoll_model::stack::Stack;
use plimsoll_model::{Architecture, Declared, Diagnostic};

use super::doubts::guess;

/// Takes the architecture from the path of one of AWS's public parameters, which all mark their Arm images.
pub fn read(template: &mut Declared<LaunchTemplate>, notes: &mut Vec<Diagnostic>) {
    let path = template.image_id.as_deref().unwrap_or_default().to_lowercase().replace('/', "-");
    if !path.contains("aws-service-") {
        return;
    }
    let is_arm = ["arm64", "aarch64"].iter().any(|mark| path.contains(mark));
    template.value.image_architecture = Some(if is_arm { Architecture::Arm64 } else { Architecture::X86_64 });
    if path.contains("windows") {
        let warning = Diagnostic::warning(format!("`{}` runs Windows, which is not modelled", template.id));
        notes.push(
            warning.help("prices, memory and boot times are those of Linux").at(template.origin.locate("image_id")),
        );
    }
}

/// Assumes an architecture for each image of which it is not known and decides what instance requirements select.
pub fn complete(stack: &mut Stack, catalog: &Catalog) {
    let mut of_overrides = BTreeMap::new();
    for (group, entry) in stack.groups.iter().flat_map(|group| group.overrides().iter().map(move |it| (group, it))) {
        let own = entry.launch_template_specification.as_ref().map(|own| &own.launch_template_name);
        if let Some((name, requirements)) = own.or(group.template_name()).zip(entry.instance_requirements.as_ref()) {
            of_overrides.entry(name).or_insert(requirements);
        }
    }
    for template in stack.launch_templates.iter_mut().filter(|template| template.image_architecture.is_none()) {
        let requirements = of_overrides.get(&template.launch_template_name).copied();
        let Some(requirements) = requirements.or(template.instance_requirements.as_ref()) else { continue };
        let matches =
            |architecture| !catalog.select().meeting(requirements).with_architecture(architecture).types().is_empty();
        let (architecture, why) = if !matches(Architecture::X86_64) && matches(Architecture::Arm64) {
            (Architecture::Arm64, ", as only such types meet its requirements")
        } else {
            (Architecture::X86_64, "")
        };
        let message = format!(
            "the architecture of the image of `{}` is not in the stack: assumed {architecture}{why}",
            template.id
        );
        stack.notes.push(Diagnostic::assumption(message).at(template.origin.locate("image_id")));
        template.value.image_architecture = Some(architecture);
        guess(template, "image_architecture");
    }
}
