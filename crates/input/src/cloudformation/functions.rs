//! The intrinsic functions.

use std::net::Ipv4Addr;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use plimsoll_model::Diagnostic;

use super::evaluate::{Evaluator, Outcome, Reported, text_of};
use crate::document::{Node, Unknown, Value};

const FUNCTIONS: &str = "And Base64 Cidr Condition Equals FindInMap GetAZs GetAtt GetStackOutput If ImportValue Join \
    Length Not Or Ref Select Split Sub ToJsonString Transform";

/// Text that is being put together from parts, of which some may be unknown.
#[derive(Default)]
struct Concatenation {
    text: String,
    unknown_part: Option<Unknown>,
}

impl<'a> Evaluator<'a> {
    /// The result of the call `at`.
    pub fn function(&mut self, name: &str, argument: &'a Node, at: &'a Node) -> Outcome<Value> {
        match name {
            "Ref" => {
                let target = self.text("Ref", argument)?;
                self.reference(target.sketch().unwrap_or_default(), at)
            }
            "GetAtt" => self.get_att(argument),
            "If" => {
                let [condition, yes, no] =
                    self.arguments("If", "[condition, value if true, value if false]", argument)?;
                let chosen = if self.condition(condition)? { yes } else { no };
                Ok(self.evaluate(chosen)?.value)
            }
            "And" | "Or" | "Not" | "Equals" | "Condition" => Ok(Value::Plain(self.test(at)?.to_string().into())),
            "Sub" => self.sub(argument),
            "Join" => self.join(argument),
            "Split" => self.split(argument),
            "Select" => self.select(argument),
            "FindInMap" => self.find_in_map(argument),
            "Cidr" => self.cidr(argument),
            "GetAZs" => {
                Ok(Value::List(self.catalog.zones().iter().map(|zone| at.with(Value::text(zone.as_str()))).collect()))
            }
            "Base64" => {
                let plain = self.text(name, argument)?;
                let encoded = BASE64_STANDARD.encode(plain.sketch().unwrap_or_default());
                self.spend(encoded.len(), at)?;
                Ok(text_of(encoded, plain.as_unknown().cloned()))
            }
            "ImportValue" => {
                let export = self.text(name, argument)?;
                self.import(export.sketch().unwrap_or_default(), at)
            }
            "Length" => Ok(match self.list(name, argument)?.value {
                Value::List(items) => Value::Plain(items.len().to_string().into()),
                unknown => unknown,
            }),
            "ToJsonString" => {
                let json = self.evaluate(argument)?.to_json().to_string();
                self.spend(json.len(), at).map(|()| Value::text(json))
            }
            "Transform" | "GetStackOutput" => Ok(Value::Unknown(Unknown::new(
                format!("the result of `Fn::{name}`"),
                &format!("line-{}", at.position.line),
            ))),
            _ => Err(self.no_such("function", name, FUNCTIONS.split_whitespace(), at)),
        }
    }

    pub fn misused(&mut self, what: &str, expected: &str, found: &Node) -> Reported {
        let message = format!("{what} takes {expected}, and this is {}", found.describe());
        self.refuse(message, format!("give it {expected}"), &found.position)
    }

    pub fn arguments<const N: usize>(&mut self, name: &str, form: &str, argument: &'a Node) -> Outcome<&'a [Node; N]> {
        argument.items().try_into().map_err(|_| {
            self.refuse(format!("`Fn::{name}` takes a list of {N}"), format!("write it as {form}"), &argument.position)
        })
    }

    /// An argument that is text or unknown.
    pub fn text(&mut self, function: &str, argument: &'a Node) -> Outcome<Node> {
        let node = self.evaluate(argument)?;
        if node.sketch().is_some() { Ok(node) } else { Err(self.misused(&format!("`{function}`"), "text", &node)) }
    }

    /// An argument that is a list or unknown.
    fn list(&mut self, function: &str, argument: &'a Node) -> Outcome<Node> {
        let errors = self.errors;
        let node = self.evaluate(argument)?;
        match node.value {
            _ if self.errors > errors => Err(Reported),
            Value::List(_) | Value::Unknown(_) => Ok(node),
            _ => Err(self.misused(&format!("`{function}`"), "a list", &node)),
        }
    }

    fn append(&mut self, to: &mut Concatenation, function: &str, part: &Node) -> Outcome<()> {
        let text = match part.sketch() {
            Some(text) => text,
            None if part.is_null() => "",
            None => return Err(self.misused(&format!("`{function}`"), "text", part)),
        };
        self.spend(text.len(), part)?;
        to.text += text;
        // A pseudo parameter gives way to any other unknown, about which less can be said.
        let is_pseudo = |unknown: &Unknown| unknown.parameter.as_ref().is_some_and(|name| name.starts_with("AWS::"));
        if part.as_unknown().is_some() && to.unknown_part.as_ref().is_none_or(is_pseudo) {
            to.unknown_part = part.as_unknown().cloned();
        }
        Ok(())
    }

    fn get_att(&mut self, argument: &'a Node) -> Outcome<Value> {
        let mut path = Vec::new();
        for part in if argument.items().is_empty() { std::slice::from_ref(argument) } else { argument.items() } {
            path.extend(self.text("GetAtt", part)?.sketch().map(str::to_owned));
        }
        match path.join(".").split_once('.') {
            Some((id, attribute)) => self.attribute(id, attribute, argument),
            None => Err(self.misused("`GetAtt`", "`Resource.Attribute`", argument)),
        }
    }

    fn sub(&mut self, argument: &'a Node) -> Outcome<Value> {
        let (template, variables) = match argument.items() {
            [template] => (template, None),
            [template, variables] => (template, Some(variables)),
            _ => (argument, None),
        };
        let mut rest =
            template.as_str().ok_or_else(|| self.misused("`Sub`", "text, or [text, variables]", template))?;
        let mut result = Concatenation::default();
        self.spend(rest.len(), argument)?;
        while let Some((before, (name, after))) =
            rest.split_once("${").and_then(|(before, after)| Some((before, after.split_once('}')?)))
        {
            result.text += before;
            rest = after;
            let name = name.trim();
            let value = match (
                name.strip_prefix('!'),
                variables.and_then(|variables| variables.get(name)),
                name.split_once('.'),
            ) {
                (Some(literal), ..) => Value::text(format!("${{{literal}}}")),
                (_, Some(variable), _) => self.evaluate(variable)?.value,
                (.., Some((id, attribute))) => self.attribute(id, attribute, template)?,
                _ => self.reference(name, template)?,
            };
            self.append(&mut result, "Sub", &template.with(value))?;
        }
        Ok(text_of(result.text + rest, result.unknown_part))
    }

    fn join(&mut self, argument: &'a Node) -> Outcome<Value> {
        let [delimiter, list] = self.arguments("Join", "[delimiter, list]", argument)?;
        let (delimiter, list) = (self.text("Join", delimiter)?, self.list("Join", list)?);
        if list.as_unknown().is_some() {
            return Ok(list.value);
        }
        let mut result = Concatenation::default();
        for (index, item) in list.items().iter().enumerate() {
            if index > 0 {
                self.append(&mut result, "Join", &delimiter)?;
            }
            self.append(&mut result, "Join", item)?;
        }
        Ok(text_of(result.text, result.unknown_part))
    }

    fn split(&mut self, argument: &'a Node) -> Outcome<Value> {
        let [delimiter, source] = self.arguments("Split", "[delimiter, text]", argument)?;
        let (delimiter, source) = (self.text("Split", delimiter)?, self.text("Split", source)?);
        let Some(by) = delimiter.as_str().filter(|by| !by.is_empty()) else {
            return Err(self.misused("`Split`", "a delimiter", &delimiter));
        };
        let Some(text) = source.as_str() else { return Ok(source.value) };
        self.spend(text.len() + text.matches(by).count() * size_of::<Node>(), argument)?;
        Ok(Value::List(text.split(by).map(|part| source.with(Value::text(part))).collect()))
    }

    fn select(&mut self, argument: &'a Node) -> Outcome<Value> {
        let [index, list] = self.arguments("Select", "[index, list]", argument)?;
        let (index, list) = (self.text("Select", index)?, self.list("Select", list)?);
        let Some(text) = index.as_str() else { return Ok(index.value) };
        let at: usize = text.trim().parse().map_err(|_| self.misused("`Select`", "an index from 0", &index))?;
        if let Some(unknown) = list.as_unknown() {
            return Ok(unknown.derived(format!("{}-{at}", unknown.stand_in)));
        }
        list.items().get(at).map(|item| item.value.clone()).ok_or_else(|| {
            let message = format!("`Select` asks for index {at} of a list of {}", list.items().len());
            self.refuse(message, "indexes count from 0: use a smaller one, or lengthen the list", &index.position)
        })
    }

    fn find_in_map(&mut self, argument: &'a Node) -> Outcome<Value> {
        let (name, keys, default) = match argument.items() {
            [name, first, second] => (name, [first, second], None),
            [name, first, second, options] => (name, [first, second], options.get("DefaultValue")),
            _ => return Err(self.misused("`FindInMap`", "[map, key, second key]", argument)),
        };
        let name = self.text("FindInMap", name)?;
        let Some(map) = name.as_str() else { return Ok(name.value) };
        let Some(mut node) = self.mappings.get(map).map(|entry| &entry.node) else {
            return Err(self.no_such("mapping", map, self.mappings.clone().into_keys(), &name));
        };
        for key in keys {
            let key = self.text("FindInMap", key)?;
            self.spend(node.entries().len(), &key)?;
            node = match (
                key.as_str().and_then(|key| node.get(key)),
                key.as_unknown().zip(node.entries().first()),
                default,
            ) {
                (Some(found), ..) => found,
                (_, Some((unknown, first)), _) => {
                    let message = format!(
                        "{} has no value here: assumed `{}`, the first key of `{map}`",
                        unknown.what, first.key
                    );
                    self.assume(Diagnostic {
                        help: unknown.help(),
                        ..Diagnostic::assumption(message).at(&node.position)
                    });
                    &first.node
                }
                (.., Some(default)) => return Ok(self.evaluate(default)?.value),
                _ => return self.missing_key(map, &key),
            };
        }
        Ok(self.evaluate(node)?.value)
    }

    /// Tables of images by region are often filled in at release, and the region may be only an assumption.
    fn missing_key(&mut self, map: &str, key: &Node) -> Outcome<Value> {
        let message = format!("the mapping `{map}` has no key {}", key.describe());
        if key.as_str() != Some(self.catalog.region().as_str()) {
            return Err(self.refuse(message, "add it, or correct the key", &key.position));
        }
        let warning = Diagnostic::warning(format!("{message}, so the stack would not deploy there as it is"));
        self.note(warning.help("add the region, or choose another with `--region`").at(&key.position));
        Ok(Value::Unknown(Unknown::new(format!("the mapping `{map}`"), map)))
    }

    fn cidr(&mut self, argument: &'a Node) -> Outcome<Value> {
        let [block, count, bits] = self.arguments("Cidr", "[block, count, host bits]", argument)?;
        let parts = [self.text("Cidr", block)?, self.text("Cidr", count)?, self.text("Cidr", bits)?];
        match parts.each_ref().map(Node::as_str) {
            [Some(block), Some(count), Some(bits)] if !block.contains(':') => match subnets(block, count, bits) {
                Some(subnets) => Ok(Value::List(subnets.map(|subnet| argument.with(Value::text(subnet))).collect())),
                None => {
                    let message = format!("`{block}` does not hold {count} blocks of {bits} host bits");
                    Err(self.refuse(message, "ask for 1 to 256 blocks that fit", &argument.position))
                }
            },
            _ => Ok(Value::Unknown(Unknown::new("the result of `Fn::Cidr`".to_owned(), "cidr"))),
        }
    }
}

fn subnets(block: &str, count: &str, bits: &str) -> Option<impl Iterator<Item = String> + use<>> {
    let (address, prefix) = block.split_once('/')?;
    let (address, room) = (address.parse::<Ipv4Addr>().ok()?, 32_u32.checked_sub(prefix.parse().ok()?)?);
    let (count, bits) = (count.parse::<u64>().ok()?, bits.parse::<u32>().ok()?);
    let first = u64::from(address.to_bits()) >> room << room;
    ((1..=256).contains(&count) && count <= 1 << room.checked_sub(bits)?).then(|| {
        (0..count).map(move |index| format!("{}/{}", Ipv4Addr::from_bits((first + (index << bits)) as u32), 32 - bits))
    })
}
