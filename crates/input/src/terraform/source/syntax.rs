//! A configuration's syntax, be it written in HCL or in JSON.

use std::rc::Rc;

pub use hcl_edit::expr::BinaryOperator as Operator;
use plimsoll_model::Position;

#[derive(Clone)]
pub struct Body {
    pub arguments: Vec<Argument>,
    pub blocks: Vec<Nested>,
    pub position: Position,
}

#[derive(Clone)]
pub struct Argument {
    pub name: Rc<str>,
    pub position: Position,
    pub expr: Rc<Expr>,
}

#[derive(Clone)]
pub struct Nested {
    pub kind: Rc<str>,
    pub labels: Vec<Rc<str>>,
    pub body: Rc<Body>,
}

pub struct Expr {
    pub form: Form,
    pub position: Position,
}

pub enum Form {
    Null,
    Bool(bool),
    Number(f64),
    Text(Rc<str>),
    List(Vec<Expr>),
    Object(Vec<[Expr; 2]>),
    /// Parts to be joined as text.
    Template(Vec<Expr>),
    /// A name and what follows it, as in `var.sizes[0]`.
    Reference(Rc<str>, Vec<Step>),
    Traversal(Box<Expr>, Vec<Step>),
    Call(Box<Call>),
    Conditional(Box<[Expr; 3]>),
    Not(Box<Expr>),
    Binary(Operator, Box<[Expr; 2]>),
    For(Box<For>),
}

pub enum Step {
    Attribute(Rc<str>),
    Index(Expr),
    /// The steps to take from each item.
    Splat(Vec<Step>),
}

pub struct Call {
    pub name: String,
    pub arguments: Vec<Expr>,
    /// Whether `...` follows the last argument.
    pub spreads: bool,
}

pub struct For {
    pub key_name: Option<Rc<str>>,
    pub value_name: Rc<str>,
    pub collection: Expr,
    pub key: Option<Expr>,
    pub value: Expr,
    pub groups: bool,
    pub condition: Option<Expr>,
}

impl Body {
    pub fn argument(&self, name: &str) -> Option<&Expr> {
        self.arguments.iter().find(|argument| *argument.name == *name).map(|argument| &*argument.expr)
    }

    pub fn block(&self, kind: &str) -> Option<&Body> {
        self.blocks.iter().find(|block| *block.kind == *kind).map(|block| &*block.body)
    }
}

impl Nested {
    /// The kind of the blocks that this one yields, which a `dynamic` block has as its label.
    pub fn yields(&self) -> &Rc<str> {
        self.labels.first().filter(|_| *self.kind == *"dynamic").unwrap_or(&self.kind)
    }
}

impl Expr {
    /// The text of a literal, or of a name with its attributes.
    pub fn word(&self) -> Option<String> {
        match &self.form {
            Form::Text(text) => Some(text.to_string()),
            Form::Reference(name, steps) => {
                Some(std::iter::once(&**name).chain(attributes(steps)).collect::<Vec<_>>().join("."))
            }
            _ => None,
        }
    }

    /// Calls `visit` with each reference, at any depth.
    pub fn references(&self, visit: &mut impl FnMut(&str, &[Step])) {
        let parts: Vec<&Self> = match &self.form {
            Form::Null | Form::Bool(_) | Form::Number(_) | Form::Text(_) => return,
            Form::List(parts) | Form::Template(parts) => parts.iter().collect(),
            Form::Object(entries) => entries.iter().flatten().collect(),
            Form::Reference(name, steps) => {
                visit(name, steps);
                indexes(steps)
            }
            Form::Traversal(start, steps) => indexes(steps).into_iter().chain([&**start]).collect(),
            Form::Call(call) => call.arguments.iter().collect(),
            Form::Conditional(parts) => parts.iter().collect(),
            Form::Not(operand) => vec![operand],
            Form::Binary(_, operands) => operands.iter().collect(),
            Form::For(each) => {
                [&each.collection, &each.value].into_iter().chain(&each.key).chain(&each.condition).collect()
            }
        };
        parts.into_iter().for_each(|part| part.references(visit));
    }
}

/// The names of the attributes that `steps` start with.
pub fn attributes(steps: &[Step]) -> impl Iterator<Item = &str> {
    steps.iter().map_while(|step| if let Step::Attribute(name) = step { Some(&**name) } else { None })
}

/// The symbol that a reference names, such as `var.size` or `data.aws_ami.ecs`, and the steps after it.
pub fn symbol<'a>(name: &str, steps: &'a [Step]) -> Option<(String, &'a [Step])> {
    let length = if name == "data" || name == "ephemeral" { 2 } else { 1 };
    let words: Vec<_> = std::iter::once(name).chain(attributes(steps).take(length)).collect();
    (words.len() > length).then(|| (words.join("."), &steps[length..]))
}

fn indexes(steps: &[Step]) -> Vec<&Expr> {
    let within = |step| match step {
        &Step::Attribute(_) => Vec::new(),
        Step::Index(index) => vec![index],
        Step::Splat(steps) => indexes(steps),
    };
    steps.iter().flat_map(within).collect()
}
