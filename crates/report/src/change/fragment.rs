//! The new fields of a resource on their own, where no edit of a file can be given.

use plimsoll_model::Dialect;
use plimsoll_model::scenario::Scenario;
use plimsoll_tune::setting::Kind;
use serde::Serialize;
use serde_json::Value;

use super::plan::Obstacle;
use super::resource::Resource;
use super::spelling::{Speller, Vocabulary, beside, split_address};
use super::write::{Fresh, Syntax, Writer};

/// What the user has to work into a resource.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Fragment {
    pub resource: String,
    /// Where it was read from. `None` if plimsoll assumed it.
    pub file: Option<String>,
    pub line: Option<u32>,
    /// Why it is no edit, and what to do with it.
    pub why: String,
    /// The keys to set, nested as the resource has them. A list, or blocks that repeat, replace all that are there.
    pub text: String,
}

pub fn fragment(scenario: &Scenario, all: &[Resource], resource: &Resource, obstacle: Obstacle) -> Fragment {
    let of_stack = || all.iter().find_map(|other| other.origin.handling.dialect).unwrap_or(Dialect::CloudFormation);
    let is_of_scenario = matches!(resource.kind, Kind::Service | Kind::Batch);
    let dialect = resource.origin.handling.dialect.or_else(|| (!is_of_scenario).then(of_stack));
    let mut speller = Speller::new(&scenario.stack, resource, dialect);
    let is_terraform = speller.vocabulary == Vocabulary::Terraform;
    speller.template = is_terraform.then(|| template(scenario, resource)).flatten();

    let fields = resource.changed_fields();
    let set = fields.iter().filter(|(_, value)| !value.is_null());
    let mut entries: Vec<_> = set.map(|(field, value)| speller.entry(field, value)).collect();
    let is_configuration =
        all.iter().any(|it| it.before["launch_configuration_name"] == resource.before["launch_template_name"]);
    if resource.kind == Kind::Template && !is_terraform && !is_configuration {
        entries = vec![(speller.key("launch_template_data"), Fresh::Map(entries))];
    }
    let position = resource.position();
    let is_json = position.is_some_and(|position| position.file.ends_with(".json"));
    let text = match (is_terraform, is_json) {
        (true, _) => hcl(resource.id, entries),
        (false, true) => Writer::new(Syntax::Json).value(&Fresh::Map(entries)),
        (false, false) => Writer::new(Syntax::Yaml).entries(&entries),
    };

    let mut why = explanation(obstacle, resource.id).to_owned();
    for path in gone(&Value::Object(fields), &speller, is_terraform) {
        why += &format!(" Remove `{path}`.");
    }
    if resource.becomes_mixed() {
        why += " Name the launch template and its version as the group does now.";
    }
    let (file, line) = position.map(|position| (position.file.to_string(), position.line)).unzip();
    Fragment { resource: resource.id.to_owned(), file, line, why, text: text + "\n" }
}

fn explanation(obstacle: Obstacle, id: &str) -> &'static str {
    match obstacle {
        Obstacle::Assumed => "No file declares it: plimsoll assumed it. Set this wherever it is really declared.",
        Obstacle::TerraformOutput => {
            "A plan or a state is not edited. Set this in the source, and keep the resource's other arguments. \
             Blocks that repeat replace all of their kind."
        }
        Obstacle::Shared | Obstacle::Indirect if id.starts_with("module.") => {
            "A module declares it. Give the module the arguments that lead to this."
        }
        Obstacle::Shared => {
            "Its text also stands for other resources, through a nested stack, a loop or an anchor. Set this for it alone."
        }
        Obstacle::Indirect => "The file does not spell these values out. Change what produces them, to give this.",
    }
}

/// The keys that have to go.
fn gone(fields: &Value, speller: &Speller, is_terraform: bool) -> Vec<String> {
    let within = |(field, value): (&String, &Value)| {
        let key = speller.key(field);
        if value.is_null() || is_terraform && value.as_array().is_some_and(Vec::is_empty) {
            return vec![key];
        }
        gone(value, speller, is_terraform).iter().map(|inner| format!("{key}.{inner}")).collect()
    };
    fields.as_object().into_iter().flatten().flat_map(within).collect()
}

fn hcl(address: &str, entries: Vec<(String, Fresh)>) -> String {
    let writer = Writer::new(Syntax::Hcl);
    match split_address(address).1.split('[').next().and_then(|local| local.split_once('.')) {
        Some((kind, name)) if kind.starts_with("aws_") => {
            writer.entry(&format!("resource \"{kind}\" \"{name}\""), &Fresh::Map(entries))
        }
        _ => writer.entries(&entries),
    }
}

/// How Terraform's source is likely to refer to the group's launch template.
fn template(scenario: &Scenario, group: &Resource) -> Option<Fresh> {
    let used = &group.before["launch_template"];
    let template = beside(group.id, &scenario.stack.launch_template(used["launch_template_name"].as_str()?)?.id)?;
    let version = match used["version"].as_str() {
        Some(word) if word.starts_with('$') => Fresh::Literal(word.into()),
        _ => Fresh::Code(format!("{template}.latest_version")),
    };
    let id = Fresh::Code(format!("{template}.id"));
    Some(Fresh::Map(vec![("launch_template_id".to_owned(), id), ("version".to_owned(), version)]))
}
