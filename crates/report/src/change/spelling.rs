//! From the model's fields and values to those of a kind of file.

use plimsoll_input::de::spelled_like;
use plimsoll_model::Dialect;
use plimsoll_model::stack::Stack;
use plimsoll_tune::setting::Kind;
use serde_json::Value;

use super::resource::Resource;
use super::source::Member;
use super::write::Fresh;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Vocabulary {
    CloudFormation,
    Terraform,
    Api,
    Scenario,
}

pub struct Speller<'a> {
    pub vocabulary: Vocabulary,
    /// A key in the case style to follow.
    sample: String,
    stack: &'a Stack,
    resource: &'a Resource<'a>,
    /// What to write for the launch template of a new mixed instances policy.
    pub template: Option<Fresh>,
}

impl<'a> Speller<'a> {
    /// With no dialect, it spells for a scenario.
    pub fn new(stack: &'a Stack, resource: &'a Resource, dialect: Option<Dialect>) -> Self {
        let (vocabulary, sample) = match dialect {
            None => (Vocabulary::Scenario, "a_b"),
            Some(Dialect::CloudFormation) => (Vocabulary::CloudFormation, "AB"),
            Some(Dialect::Api) if matches!(resource.kind, Kind::Template | Kind::Group) => (Vocabulary::Api, "AB"),
            Some(Dialect::Api) => (Vocabulary::Api, "aB"),
            Some(Dialect::Snake) => (Vocabulary::Api, "a_b"),
            Some(Dialect::Kebab) => (Vocabulary::Api, "a-b"),
            Some(_) => (Vocabulary::Terraform, "a_b"),
        };
        Self { vocabulary, sample: sample.to_owned(), stack, resource, template: None }
    }

    /// Takes the case style of the nearest key that shows one.
    pub fn follow(&mut self, trail: &[&Member]) {
        let shows_style = |key: &&String| key.contains(|it: char| it.is_uppercase() || matches!(it, '-' | '_'));
        let mut keys = trail.iter().rev().flat_map(|member| &member.children).map(|child| &child.key);
        if let Some(key) = keys.find(shows_style).filter(|_| self.vocabulary == Vocabulary::Api) {
            self.sample.clone_from(key);
        }
    }

    pub fn key(&self, field: &str) -> String {
        let word = match (self.vocabulary, field) {
            (Vocabulary::CloudFormation, "placement_strategy") => "placement_strategies",
            (Vocabulary::Terraform, "placement_strategy") => "ordered_placement_strategy",
            (Vocabulary::Terraform, "overrides") => "override",
            (Vocabulary::Terraform, "launch_configuration_name") => "launch_configuration",
            (Vocabulary::Scenario, "placement_strategy") => "placement",
            (Vocabulary::Scenario, "capacity_provider_strategy") => "strategy",
            _ => field,
        };
        if !self.sample.contains(char::is_uppercase) {
            return spelled_like(word, &self.sample);
        }
        // As in `VCpuCount` and `MemoryMiB`.
        let parts = [("vcpu", "v_cpu"), ("_mib", "_mi_b"), ("_gib", "_gi_b")];
        spelled_like(&parts.iter().fold(word.to_owned(), |word, (one, two)| word.replace(one, two)), &self.sample)
    }

    pub fn entry(&self, field: &str, value: &Value) -> (String, Fresh) {
        let special = match (field, value) {
            ("launch_template_specification", _) => self.template.clone(),
            ("capacity_provider", Value::String(name)) => self.provider(name),
            // AWS takes this number only as text.
            ("weighted_capacity", Value::Number(weight)) => Some(Fresh::Literal(weight.to_string().into())),
            _ => None,
        };
        (self.key(field), special.unwrap_or_else(|| self.value(value)))
    }

    /// Whether the file can be told of each resource that a list names. The model's name may be only a stand-in.
    pub fn can_refer(&self, list: &Value) -> bool {
        let is_named = |name: &str| {
            self.stack.provider(name).is_none_or(|it| !it.has_stand_in_name || it.origin.position.is_none())
        };
        let can_name =
            |name| self.vocabulary == Vocabulary::Scenario || is_named(name) || self.provider(name).is_some();
        list.as_array().into_iter().flatten().all(|item| {
            item["launch_template_specification"].is_null() && item["capacity_provider"].as_str().is_none_or(can_name)
        })
    }

    fn value(&self, value: &Value) -> Fresh {
        match value {
            Value::Object(fields) => {
                let set = fields.iter().filter(|(_, value)| !value.is_null());
                Fresh::Map(set.map(|(field, value)| self.entry(field, value)).collect())
            }
            Value::Array(items) => Fresh::List(items.iter().map(|item| self.value(item)).collect()),
            scalar => Fresh::Literal(scalar.clone()),
        }
    }

    /// A reference to a provider that is declared beside the resource, as its name may be known only once deployed.
    fn provider(&self, name: &str) -> Option<Fresh> {
        let provider = self.stack.provider(name)?;
        let (own, other) = (self.resource.position()?, provider.origin.position.as_ref()?);
        match self.vocabulary {
            Vocabulary::CloudFormation if own.file == other.file => {
                // What stands before a hyphen tells stacks apart, and is no part of a logical id.
                let id = provider.id.rsplit('-').next()?;
                Some(Fresh::Map(vec![("Ref".to_owned(), Fresh::Literal(id.into()))]))
            }
            Vocabulary::Terraform => Some(Fresh::Code(format!("{}.name", beside(self.resource.id, &provider.id)?))),
            _ => None,
        }
    }
}

/// Splits a Terraform address into its modules and the resource's address within them.
pub fn split_address(address: &str) -> (&str, &str) {
    address.split_at(address.rfind(".aws_").filter(|_| address.starts_with("module.")).map_or(0, |dot| dot + 1))
}

/// How the resource at the address `own` refers to `other`, if they are in one module.
pub fn beside<'a>(own: &str, other: &'a str) -> Option<&'a str> {
    let (module, local) = split_address(other);
    (split_address(own).0 == module && local.starts_with("aws_")).then_some(local)
}
