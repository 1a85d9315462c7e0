//! What `Ref` and `Fn::GetAtt` give.

use plimsoll_model::ACCOUNT_ID;

use super::evaluate::{Evaluator, Outcome};
use super::{nested, types};
use crate::document::{Entry, Node, Unknown, Value};
use crate::stack::{Kind, STACK_NAME};

/// The pseudo parameters that only a deployment gives and `--parameter` can set, with their stand-ins.
pub const DEPLOYMENT_PARAMETERS: [(&str, &str); 4] = [
    ("AWS::AccountId", ACCOUNT_ID),
    ("AWS::StackName", STACK_NAME),
    ("AWS::StackId", STACK_NAME),
    ("AWS::NotificationARNs", "topic"),
];

const OTHER_PSEUDO_PARAMETERS: [&str; 4] = ["AWS::NoValue", "AWS::Partition", "AWS::Region", "AWS::URLSuffix"];

impl<'a> Evaluator<'a> {
    pub fn reference(&mut self, name: &str, at: &Node) -> Outcome<Value> {
        if let Some(value) = self.pseudo_parameter(name) {
            return Ok(value);
        }
        if let Some(&parameter) = self.parameters.get(name) {
            return self.parameter(parameter);
        }
        let Some(entry) = self.resource_named(name, at)? else { return Ok(opaque(name, None)) };
        match types::of(&entry.node).map(|known| known.kind) {
            None => Ok(opaque(name, None)),
            // Several of each of these may share a name, so they go by their logical ids.
            Some(Kind::TaskDefinition | Kind::ServicePolicy) => Ok(Value::text(self.id(name))),
            Some(_) => self.name_of(entry).map(|name| name.value),
        }
    }

    pub fn attribute(&mut self, id: &str, attribute: &str, at: &Node) -> Outcome<Value> {
        let entry = self.resource_named(id, at)?;
        if let Some((stack, name)) =
            entry.filter(|it| nested::is_stack(&it.node)).zip(attribute.strip_prefix("Outputs."))
            && let Some(output) = self.nested(stack)?.get(name)
        {
            return Ok(self.receive(output.clone()));
        }
        let Some((entry, known)) = entry.and_then(|entry| Some((entry, types::of(&entry.node)?))) else {
            return Ok(opaque(id, Some(attribute)));
        };
        match (known.kind, attribute) {
            (Kind::LaunchTemplate, "LatestVersionNumber" | "DefaultVersionNumber") => Ok(Value::text("1")),
            (Kind::Subnet, "AvailabilityZone") => match entry.node.get("Properties").and_then(|all| all.get(attribute))
            {
                Some(zone) => self.visiting(entry, |this| Ok(this.evaluate(zone)?.value)),
                None => Ok(opaque(id, Some(attribute))),
            },
            // Wherever AWS takes one of these ARNs or ids, the model takes the name.
            (_, "Name" | "Id" | "SubnetId" | "LaunchTemplateId") => self.reference(id, at),
            _ if is_arn(attribute) => self.reference(id, at),
            _ => Ok(opaque(id, Some(attribute))),
        }
    }

    /// The name that a resource is given, or else its logical id.
    pub fn name_of(&mut self, entry: &'a Entry) -> Outcome<Node> {
        let property = types::of(&entry.node).and_then(|known| entry.node.get("Properties")?.get(known.name_property?));
        let given =
            property.map(|name| self.visiting(entry, |this| this.apart(|this| this.evaluate(name)).0)).transpose()?;
        let id = || Node { value: Value::text(self.id(&entry.key)), position: entry.position.clone() };
        Ok(given.filter(|name| name.sketch().is_some_and(|name| !name.is_empty())).unwrap_or_else(id))
    }

    /// `None` for a resource that a transform may add.
    fn resource_named(&mut self, id: &str, at: &Node) -> Outcome<Option<&'a Entry>> {
        let Some(&entry) = self.resources.get(id) else {
            // The serverless transform names what it adds after a resource of the template, or `Serverless…`.
            let is_derived = id.starts_with("Serverless") || self.resources.keys().any(|other| id.starts_with(other));
            if self.is_transformed && is_derived {
                return Ok(None);
            }
            let pseudo = DEPLOYMENT_PARAMETERS.map(|(name, _)| name).into_iter().chain(OTHER_PSEUDO_PARAMETERS);
            let names: Vec<_> = self.resources.keys().chain(self.parameters.keys()).copied().chain(pseudo).collect();
            self.spend(names.len(), at)?;
            return Err(self.no_such("parameter or resource", id, names, at));
        };
        // Where the condition rests on an assumption, the fault may be that assumption's.
        let (is_created, premises) = self.apart(|this| this.is_created(&entry.node));
        if !is_created? && premises.assumptions.is_empty() {
            let message = format!("`{id}` is not created, because its condition is false");
            return Err(self.refuse(message, "put this reference under the same condition", &at.position));
        }
        Ok(Some(entry))
    }

    fn pseudo_parameter(&self, name: &str) -> Option<Value> {
        let region = self.catalog.region();
        Some(match name {
            "AWS::NoValue" => Value::Null,
            "AWS::Region" => Value::text(region.as_str()),
            "AWS::Partition" => Value::text(region.partition()),
            "AWS::URLSuffix" => Value::text(region.domain()),
            _ => {
                let (_, stand_in) = DEPLOYMENT_PARAMETERS.iter().find(|(other, _)| *other == name)?;
                let stand_in = if *stand_in == STACK_NAME { &self.scope.stack_name() } else { *stand_in };
                match self.overrides.get(name) {
                    Some(value) => Value::text(value.as_str()),
                    None => Value::Unknown(Unknown {
                        parameter: Some(name.into()),
                        ..Unknown::new(format!("`{name}`"), stand_in)
                    }),
                }
            }
        })
    }
}

fn is_arn(attribute: &str) -> bool {
    attribute.ends_with("Arn") || attribute.ends_with("ARN")
}

/// The id or an attribute of a resource that is not read.
fn opaque(id: &str, attribute: Option<&str>) -> Value {
    Value::Unknown(match attribute {
        Some(attribute) => Unknown::new(format!("the attribute `{id}.{attribute}`"), &format!("{id}-{attribute}")),
        None => Unknown::new(format!("the id of `{id}`"), id),
    })
}
