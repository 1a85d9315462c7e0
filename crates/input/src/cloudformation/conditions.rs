//! The `Conditions` section and its functions.

use plimsoll_model::Diagnostic;

use super::evaluate::{Evaluator, Outcome, Premises, call};
use crate::document::{Node, Value};

/// A condition's value, and what was assumed to reach it.
#[derive(Clone, Debug)]
pub struct Decided {
    holds: bool,
    premises: Premises,
}

impl<'a> Evaluator<'a> {
    pub fn is_created(&mut self, resource: &'a Node) -> Outcome<bool> {
        resource.get("Condition").map_or(Ok(true), |name| self.condition(name))
    }

    /// The value of the condition that `name` names.
    pub fn condition(&mut self, name: &'a Node) -> Outcome<bool> {
        let text = name.as_str().ok_or_else(|| self.misused("a condition", "its name", name))?;
        let Some(&entry) = self.conditions.get(text) else {
            return Err(self.no_such("condition", text, self.conditions.clone().into_keys(), name));
        };
        let decided = match self.decided.get(text) {
            Some(decided) => decided.clone(),
            None => {
                let (holds, premises) = self.apart(|this| this.visiting(entry, |this| this.test(&entry.node)));
                let decided = holds.map(|holds| Decided { holds, premises });
                self.decided.insert(text, decided.clone());
                decided
            }
        };
        let Decided { holds, premises } = decided.inspect_err(|_| self.errors += 1)?;
        self.rely_on(premises);
        Ok(holds)
    }

    pub fn test(&mut self, node: &'a Node) -> Outcome<bool> {
        self.deeper(node, |this| match call(node).or_else(|| Some(("Condition", node.get("Condition")?))) {
            Some(("Condition", name)) => this.condition(name),
            Some(("Not", argument)) => {
                let [operand] = this.arguments("Not", "[condition]", argument)?;
                Ok(!this.test(operand)?)
            }
            Some((function @ ("And" | "Or"), argument)) => {
                if argument.items().is_empty() {
                    return Err(this.misused(&format!("`Fn::{function}`"), "a list of conditions", argument));
                }
                let decisive = function == "Or";
                for operand in argument.items() {
                    if this.test(operand)? == decisive {
                        return Ok(decisive);
                    }
                }
                Ok(!decisive)
            }
            Some(("Equals", argument)) => {
                let [left, right] = this.arguments("Equals", "[value, value]", argument)?;
                let (left, right) = (this.evaluate(left)?, this.evaluate(right)?);
                Ok(this.equals(&left, &right, node))
            }
            _ => {
                let value = this.evaluate(node)?;
                let holds = value.as_str().and_then(|text| text.to_lowercase().parse().ok());
                holds.ok_or_else(|| {
                    this.misused("a condition", "`Fn::Equals`, `Fn::And`, `Fn::Or` or `Fn::Not`", &value)
                })
            }
        })
    }

    /// An unknown value is taken to differ from all but itself.
    fn equals(&mut self, left: &Node, right: &Node, at: &Node) -> bool {
        let (unknown, other) = match (&left.value, &right.value) {
            (Value::Unknown(left), Value::Unknown(right)) if left == right => return true,
            (Value::Unknown(unknown), _) => (unknown, right),
            (_, Value::Unknown(unknown)) => (unknown, left),
            (Value::List(left), Value::List(right)) => {
                return left.len() == right.len() && left.iter().zip(&**right).all(|(a, b)| self.equals(a, b, at));
            }
            // `True` without quotes is a boolean, which CloudFormation turns into the text `true`.
            _ => return scalar(left) == scalar(right),
        };
        self.is_guess = true;
        // That a value without a default is given goes without saying.
        if other.as_str() != Some("") {
            let message = format!("{} has no value here: assumed that it is not {}", unknown.what, other.describe());
            let assumption = Diagnostic::assumption(message).at(&at.position);
            self.assume(Diagnostic { help: unknown.help(), ..assumption });
        }
        false
    }
}

fn scalar(node: &Node) -> Option<&str> {
    match &node.value {
        Value::Plain(text) if matches!(&**text, "True" | "TRUE") => Some("true"),
        Value::Plain(text) if matches!(&**text, "False" | "FALSE") => Some("false"),
        _ => node.as_str(),
    }
}
