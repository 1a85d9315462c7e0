//! Writes out the loops of the `AWS::LanguageExtensions` transform.

use std::rc::Rc;

use plimsoll_model::Diagnostic;

use super::Parameters;
use super::evaluate::call;
use super::parameters::Parameter;
use crate::document::{Entry, Node, Value};

const PREFIX: &str = "Fn::ForEach::";
const MAX_VALUES: usize = 1_000_000;

/// The template with each `Fn::ForEach` replaced by the entries that it makes. The work is added to `steps`.
pub fn expand(root: &Node, overrides: &Parameters, steps: &mut usize) -> Result<Node, Diagnostic> {
    if root.get("Transform").is_none() {
        return Ok(root.clone());
    }
    let mut expander = Expander { root, overrides, bound: Vec::new(), values: 0 };
    let expanded = expander.node(root);
    *steps += expander.values;
    expanded
}

struct Expander<'a> {
    root: &'a Node,
    overrides: &'a Parameters,
    /// The identifiers of the loops around the current node, with their values.
    bound: Vec<(String, String)>,
    values: usize,
}

impl Expander<'_> {
    fn node(&mut self, node: &Node) -> Result<Node, Diagnostic> {
        self.spend(1, node)?;
        if let Some(("Ref", name)) = call(node)
            && let Some((_, value)) = self.bound.iter().rev().find(|(identifier, _)| name.as_str() == Some(identifier))
        {
            return Ok(node.with(Value::text(value.as_str())));
        }
        Ok(node.with(match &node.value {
            Value::Plain(text) => Value::Plain(self.substituted(text, node)?),
            Value::Text(text) => Value::Text(self.substituted(text, node)?),
            Value::List(items) => Value::List(items.iter().map(|item| self.node(item)).collect::<Result<_, _>>()?),
            Value::Tagged(tag, inner) => Value::Tagged(tag.clone(), Rc::new(self.node(inner)?)),
            Value::Map(entries) => {
                let mut expanded = Vec::new();
                self.entries(entries, &mut expanded)?;
                Value::Map(expanded.into())
            }
            value => value.clone(),
        }))
    }

    fn entries(&mut self, entries: &[Entry], into: &mut Vec<Entry>) -> Result<(), Diagnostic> {
        for Entry { key, position, node } in entries {
            if !key.starts_with(PREFIX) {
                into.push(Entry {
                    key: self.substituted(key, node)?,
                    position: position.clone(),
                    node: self.node(node)?,
                });
                continue;
            }
            let [identifier, collection, body] = node.items() else {
                let error = Diagnostic::refused("`Fn::ForEach` takes a list of 3");
                return Err(error.help("write it as [identifier, collection, entries]").at(position));
            };
            let collection = self.node(collection)?;
            for value in self.collection(&collection)? {
                self.spend(1, node)?;
                self.bound.push((identifier.as_str().unwrap_or_default().to_owned(), value));
                self.entries(body.entries(), into)?;
                self.bound.pop();
            }
        }
        Ok(())
    }

    /// The items of a literal list, a list parameter or a list in a mapping.
    fn collection(&self, node: &Node) -> Result<Vec<String>, Diagnostic> {
        self.values_of(node).ok_or_else(|| {
            Diagnostic::unusable("the collection of this `Fn::ForEach` has no value here")
                .help("write it as a list, or set its parameter with `--parameter NAME=A,B`")
                .at(&node.position)
        })
    }

    fn values_of(&self, node: &Node) -> Option<Vec<String>> {
        match call(node) {
            Some(("Ref", name)) => {
                let declaration =
                    self.root.get("Parameters")?.entries().iter().find(|entry| Some(&*entry.key) == name.as_str())?;
                let items: Vec<_> =
                    Parameter::new(declaration, self.overrides).items().into_iter().map(str::to_owned).collect();
                (!items.is_empty()).then_some(items)
            }
            Some(("FindInMap", keys)) => {
                let mut keys = keys.items().iter().take(3);
                let list =
                    keys.try_fold(self.root.get("Mappings")?, |map, key| map.get(self.values_of(key)?.first()?))?;
                let items = if list.items().is_empty() { std::slice::from_ref(list) } else { list.items() };
                items.iter().map(|item| item.as_str().map(str::to_owned)).collect()
            }
            Some(_) => None,
            None => match node.as_str() {
                Some(text) => Some(vec![text.to_owned()]),
                None => {
                    Some(node.items().iter().map(|item| self.values_of(item)).collect::<Option<Vec<_>>>()?.concat())
                }
            },
        }
    }

    /// `${Identifier}` stands for the value, and `&{Identifier}` for its letters and digits.
    fn substituted(&mut self, text: &Rc<str>, at: &Node) -> Result<Rc<str>, Diagnostic> {
        let mut text = text.clone();
        for (identifier, value) in self.bound.clone().iter().rev() {
            let name = format!("{{{identifier}}}");
            self.spend((text.len() + (text.matches(&name).count() + 1) * value.len()) / 64, at)?;
            let plain = value.replace(|letter: char| !letter.is_ascii_alphanumeric(), "");
            text = text.replace(&format!("${name}"), value).replace(&format!("&{name}"), &plain).into();
        }
        Ok(text)
    }

    fn spend(&mut self, values: usize, at: &Node) -> Result<(), Diagnostic> {
        self.values += values;
        if self.values <= MAX_VALUES {
            return Ok(());
        }
        let error =
            Diagnostic::unusable(format!("with its loops written out, the template has more than {MAX_VALUES} values"));
        Err(error.help("shorten the collections, or nest fewer loops").at(&at.position))
    }
}
