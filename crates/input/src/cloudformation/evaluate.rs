//! Walks a template's values, replacing each intrinsic function with its result.

use std::collections::{BTreeMap, BTreeSet};

use plimsoll_catalog::Catalog;
use plimsoll_model::{Diagnostic, Position, nearest};

use super::Parameters;
use super::conditions::Decided;
use super::deployment::{Evaluated, Scope, Shared};
use super::nested::Outputs;
use super::order::Order;
use super::trunking::is_custom;
use crate::document::{Entry, Node, Unknown, Value};

/// How deep values, conditions and names may depend on each other.
const MAX_DEPTH: usize = 128;
/// In values, of which [`BYTES_PER_STEP`] of text make one.
const MAX_STEPS: usize = 2_000_000;
const BYTES_PER_STEP: usize = 32;

/// What is assumed in order to evaluate these properties is not worth a mention.
const WITHOUT_BEARING: &[&str] = &[
    "AlarmDescription",
    "Command",
    "DockerLabels",
    "EntryPoint",
    "Environment",
    "ExecutionRoleArn",
    "IamInstanceProfile",
    "Image",
    "KeyName",
    "LogConfiguration",
    "MetadataOptions",
    "MountPoints",
    "Secrets",
    "SecurityGroupIds",
    "SecurityGroups",
    "TagSpecifications",
    "Tags",
    "TaskRoleArn",
    "Volumes",
];

/// An error that is already among the evaluator's notes.
#[derive(Clone, Copy, Debug)]
pub struct Reported;

pub type Outcome<T> = Result<T, Reported>;

/// What a value rests on apart from the files.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Premises {
    pub assumptions: Vec<Diagnostic>,
    /// Also set by an assumption that goes without saying.
    pub is_guess: bool,
}

/// The entries of one section of a template, by name.
pub type Section<'a> = BTreeMap<&'a str, &'a Entry>;

pub struct Evaluator<'a> {
    pub catalog: &'a Catalog,
    pub overrides: &'a Parameters,
    pub parameters: Section<'a>,
    pub refused_parameters: BTreeSet<&'a str>,
    pub mappings: Section<'a>,
    pub conditions: Section<'a>,
    pub resources: Section<'a>,
    pub custom_resources: Vec<&'a Entry>,
    /// A transform may add resources that the template refers to.
    pub is_transformed: bool,
    pub decided: BTreeMap<&'a str, Outcome<Decided>>,
    /// The conditions and resources whose values are being worked out, outermost first.
    pub pending: Vec<&'a Entry>,
    pub scope: &'a Scope,
    pub shared: &'a mut Shared,
    pub stacks: BTreeMap<&'a str, Outcome<Outputs>>,
    pub order: Order<'a>,
    pub result: Evaluated,
    /// Whether the value in the making rests on an assumption.
    pub is_guess: bool,
    is_spent: bool,
    pub errors: usize,
    pub said: BTreeSet<(String, Option<Position>)>,
    /// While set, collects assumptions in place of `notes`.
    held: Option<Vec<Diagnostic>>,
}

impl<'a> Evaluator<'a> {
    pub fn new(root: &'a Node, scope: &'a Scope, catalog: &'a Catalog, shared: &'a mut Shared) -> Self {
        let section =
            |name| root.get(name).into_iter().flat_map(Node::entries).map(|entry| (&*entry.key, entry)).collect();
        let resources: Section = section("Resources");
        let (decided, pending, result, errors, said, held, stacks, order, is_guess, is_spent) = Default::default();
        let mut evaluator = Self {
            catalog,
            overrides: &scope.overrides,
            scope,
            shared,
            parameters: section("Parameters"),
            refused_parameters: BTreeSet::new(),
            mappings: section("Mappings"),
            conditions: section("Conditions"),
            custom_resources: resources.values().copied().filter(|entry| is_custom(&entry.node)).collect(),
            resources,
            is_transformed: root.get("Transform").is_some(),
            decided,
            pending,
            result,
            errors,
            said,
            held,
            stacks,
            order,
            is_guess,
            is_spent,
        };
        evaluator.check_parameters();
        evaluator
    }

    /// A failed part of a list or map becomes null, so that the errors in the other parts are found too.
    pub fn evaluate(&mut self, node: &'a Node) -> Outcome<Node> {
        self.deeper(node, |this| {
            if let Some((function, argument)) = call(node) {
                return this.function(function, argument, node).map(|value| node.with(value));
            }
            Ok(node.with(match &node.value {
                Value::List(items) => {
                    let items = items.iter().filter_map(|item| this.evaluate(item).ok());
                    Value::List(items.filter(|item| !item.is_null()).collect())
                }
                Value::Map(entries) => Value::Map(entries.iter().map(|entry| this.entry(entry)).collect()),
                Value::Plain(text) | Value::Text(text) if text.contains(RESOLVE) => text_of(text.to_string(), None),
                value => value.clone(),
            }))
        })
    }

    fn entry(&mut self, entry: &'a Entry) -> Entry {
        if &*entry.key == "Fn::Transform" {
            self.note(Diagnostic::warning("properties that a macro adds are left out").at(&entry.position));
        }
        let outer = std::mem::take(&mut self.is_guess);
        let node = if WITHOUT_BEARING.contains(&&*entry.key) {
            self.holding(|this| this.evaluate(&entry.node)).0
        } else {
            self.evaluate(&entry.node)
        };
        if std::mem::replace(&mut self.is_guess, outer) {
            self.result.doubts.keys.insert(entry.position.clone());
        }
        Entry { node: node.unwrap_or_else(|Reported| entry.node.with(Value::Null)), ..entry.clone() }
    }

    /// Runs `work` one level down, within the limits.
    pub fn deeper<T>(&mut self, at: &Node, work: impl FnOnce(&mut Self) -> Outcome<T>) -> Outcome<T> {
        self.spend(BYTES_PER_STEP, at)?;
        if self.shared.depth == MAX_DEPTH {
            let error = Diagnostic::unusable(format!("values depend on each other more than {MAX_DEPTH} deep"));
            return Err(self.fail(error.help("shorten the chain of conditions or references").at(&at.position)));
        }
        self.shared.depth += 1;
        let outcome = work(self);
        self.shared.depth -= 1;
        outcome
    }

    /// Counts text that is about to be made.
    pub fn spend(&mut self, bytes: usize, at: &Node) -> Outcome<()> {
        self.shared.steps = self.shared.steps.saturating_add(bytes.div_ceil(BYTES_PER_STEP));
        if self.shared.steps <= MAX_STEPS {
            return Ok(());
        }
        self.errors += 1;
        if !std::mem::replace(&mut self.is_spent, true) {
            let error = Diagnostic::unusable(format!("the template expands to more than {MAX_STEPS} values"));
            self.note(error.help("look for functions that multiply each other's results").at(&at.position));
        }
        Err(Reported)
    }

    /// Runs `work` for a condition or resource, unless that is part of working out the same one.
    pub fn visiting<T>(&mut self, entry: &'a Entry, work: impl FnOnce(&mut Self) -> Outcome<T>) -> Outcome<T> {
        if let Some(start) = self.pending.iter().position(|other| std::ptr::eq(*other, entry)) {
            let names: Vec<_> = self.pending[start..].iter().chain([&entry]).map(|entry| &*entry.key).collect();
            let message = format!("these depend on each other in a circle: {}", names.join(" → "));
            return Err(self.refuse(message, "remove one of the references", &entry.position));
        }
        self.pending.push(entry);
        let outcome = work(self);
        self.pending.pop();
        outcome
    }

    /// Runs `work`, and returns its assumptions in place of noting them.
    pub fn holding<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> (T, Vec<Diagnostic>) {
        let outer = self.held.replace(Vec::new());
        let result = work(self);
        (result, std::mem::replace(&mut self.held, outer).unwrap_or_default())
    }

    /// Runs `work`, and returns what it rests on in place of relying on that.
    pub fn apart<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> (T, Premises) {
        let outer = std::mem::take(&mut self.is_guess);
        let (result, assumptions) = self.holding(work);
        (result, Premises { assumptions, is_guess: std::mem::replace(&mut self.is_guess, outer) })
    }

    pub fn rely_on(&mut self, premises: Premises) {
        self.is_guess |= premises.is_guess;
        premises.assumptions.into_iter().for_each(|assumption| self.assume(assumption));
    }

    pub fn assume(&mut self, assumption: Diagnostic) {
        self.is_guess = true;
        match &mut self.held {
            Some(held) if held.contains(&assumption) => {}
            Some(held) => held.push(assumption),
            None => self.note(assumption),
        }
    }

    pub fn note(&mut self, note: Diagnostic) {
        if self.said.insert((note.message.clone(), note.position.clone())) {
            self.result.notes.push(note);
        }
    }

    pub fn fail(&mut self, error: Diagnostic) -> Reported {
        self.errors += 1;
        self.note(error);
        Reported
    }

    pub fn refuse(&mut self, message: String, help: impl Into<String>, position: &Position) -> Reported {
        self.fail(Diagnostic::refused(message).help(help).at(position))
    }

    /// Refuses a name that is not among `names`.
    pub fn no_such<'n>(
        &mut self,
        what: &str,
        name: &str,
        names: impl IntoIterator<Item = &'n str>,
        at: &Node,
    ) -> Reported {
        // Suggestions cost a look at every name, which only the first errors are worth.
        let help = match (self.errors < 100).then(|| nearest(name, names)).flatten() {
            Some(meant) => format!("did you mean `{meant}`?"),
            None => "declare it, or correct the name".to_owned(),
        };
        self.refuse(format!("there is no {what} `{name}`"), help, &at.position)
    }
}

/// The function that a node calls, without its `Fn::`, and the argument.
pub fn call(node: &Node) -> Option<(&str, &Node)> {
    match &node.value {
        Value::Tagged(tag, argument) => Some((tag, argument)),
        Value::Map(entries) => match &**entries {
            [only] if &*only.key == "Ref" => Some(("Ref", &only.node)),
            [only] => Some((only.key.strip_prefix("Fn::")?, &only.node)),
            _ => None,
        },
        _ => None,
    }
}

const RESOLVE: &str = "{{resolve:";

/// Text that was put together from parts. It is unknown if a part was, or if it holds a dynamic reference.
pub fn text_of(text: String, mut unknown_part: Option<Unknown>) -> Value {
    let mut stand_in = String::new();
    let mut rest = text.as_str();
    while let Some((before, (reference, after))) =
        rest.split_once(RESOLVE).and_then(|(before, after)| Some((before, after.split_once("}}")?)))
    {
        unknown_part.get_or_insert_with(|| Unknown::new(format!("the dynamic reference `{reference}`"), reference));
        stand_in += before;
        stand_in += &Unknown::word(reference);
        rest = after;
    }
    match unknown_part {
        Some(part) => part.derived(stand_in + rest),
        None => Value::text(text),
    }
}
