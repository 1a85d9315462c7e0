//! From HCL to [`syntax`](super::syntax). No other module sees the parser's own tree.

use std::cell::Cell;
use std::rc::Rc;
use std::sync::Arc;

use hcl_edit::expr::{Expression, ObjectKey, TraversalOperator, UnaryOperator};
use hcl_edit::template::{Directive, Element, Strip, Template};
use hcl_edit::{Decorated, Ident, Span, parser, structure};
use plimsoll_model::{Diagnostic, Position};

use super::limits;
use super::syntax::{Argument, Body, Call, Expr, For, Form, Nested, Operator, Step};

/// A file's body, and the number of expressions in it.
pub fn body(file: &str, text: &str) -> Result<(Body, usize), Diagnostic> {
    let text = text.replace("\r\n", "\n");
    let lowering = Lowering::new(Position { file: Arc::from(file), line: 1, column: 1 }, &text);
    if let Some(offset) = too_wide(&text) {
        return Err(limits::exceeded("the number of keys in this object", limits::KEYS, &lowering.position(offset)));
    }
    let parsed = parser::parse_body(&text).map_err(|error| lowering.error(&error))?;
    Ok((lowering.body(&parsed, lowering.start.clone())?, lowering.expressions.get()))
}

pub fn expression(text: &str, start: &Position) -> Result<Expr, Diagnostic> {
    let lowering = Lowering::new(start.clone(), text);
    lowering.expr(&parser::parse_expr(text).map_err(|error| lowering.error(&error))?)
}

pub fn template(text: &str, start: &Position) -> Result<Expr, Diagnostic> {
    let lowering = Lowering::new(start.clone(), text);
    let parsed = parser::parse_template(text).map_err(|error| lowering.error(&error))?;
    Ok(Expr { form: lowering.string(&parsed)?, position: start.clone() })
}

/// The offset of a brace that holds too many keys, roughly counted. The parser compares each key with all before it.
fn too_wide(text: &str) -> Option<usize> {
    let mut open = Vec::new();
    for (offset, byte) in text.bytes().enumerate() {
        match (byte, open.last_mut()) {
            (b'{', _) => open.push((offset, 0)),
            (b'}', _) => drop(open.pop()),
            (b'=' | b':', Some(&mut (start, limits::KEYS))) => return Some(start),
            (b'=' | b':', Some((_, keys))) => *keys += 1,
            _ => {}
        }
    }
    None
}

struct Lowering {
    start: Position,
    line_starts: Vec<usize>,
    /// The offsets of the bytes that continue a character.
    continuations: Vec<usize>,
    expressions: Cell<usize>,
}

type Lowered<T> = Result<T, Diagnostic>;

impl Lowering {
    fn new(start: Position, text: &str) -> Self {
        Self {
            start,
            line_starts: std::iter::once(0).chain(text.match_indices('\n').map(|(offset, _)| offset + 1)).collect(),
            continuations: (0..text.len()).filter(|&offset| !text.is_char_boundary(offset)).collect(),
            expressions: Cell::new(0),
        }
    }

    fn position(&self, offset: usize) -> Position {
        let line = self.line_starts.partition_point(|&start| start <= offset) - 1;
        let characters = |offset: usize| offset - self.continuations.partition_point(|&byte| byte < offset);
        let column = characters(offset) - characters(self.line_starts[line]);
        let first_column = if line == 0 { self.start.column } else { 1 };
        Position {
            file: self.start.file.clone(),
            line: self.start.line + line as u32,
            column: first_column + column as u32,
        }
    }

    fn at(&self, item: &impl Span) -> Position {
        self.position(item.span().map_or(0, |span| span.start))
    }

    fn error(&self, error: &parser::Error) -> Diagnostic {
        Diagnostic::unusable(format!("this is not valid HCL: {}", error.message()))
            .help("correct the syntax here; `terraform validate` may say more")
            .at(&self.position(error.location().offset()))
    }

    fn body(&self, body: &structure::Body, position: Position) -> Lowered<Body> {
        let argument = |attribute: &structure::Attribute| {
            let expr = Rc::new(self.expr(&attribute.value)?);
            Ok(Argument { name: name(&attribute.key), position: self.at(attribute), expr })
        };
        let nested = |block: &structure::Block| {
            let labels = block.labels.iter().map(|label| label.as_str().into()).collect();
            self.expressions.update(|count| count + 1);
            Ok(Nested { kind: name(&block.ident), labels, body: Rc::new(self.body(&block.body, self.at(block))?) })
        };
        Ok(Body {
            arguments: body.attributes().map(argument).collect::<Lowered<_>>()?,
            blocks: body.blocks().map(nested).collect::<Lowered<_>>()?,
            position,
        })
    }

    fn expr(&self, expression: &Expression) -> Lowered<Expr> {
        self.expressions.update(|count| count + 1);
        let form = match expression {
            Expression::Null(_) => Form::Null,
            Expression::Bool(flag) => Form::Bool(**flag),
            Expression::Number(number) => Form::Number(number.as_f64().unwrap_or_default()),
            Expression::String(text) => Form::Text(text.as_str().into()),
            Expression::Array(items) => Form::List(self.all(items.iter())?),
            Expression::Object(entries) => {
                let entries = entries.iter().map(|(key, value)| self.entry(key, value.expr()));
                Form::Object(entries.collect::<Lowered<_>>()?)
            }
            Expression::StringTemplate(template) => self.string(template)?,
            Expression::HeredocTemplate(heredoc) => self.string(&heredoc.template)?,
            Expression::Parenthesis(inner) => return self.expr(inner.inner()),
            Expression::Variable(variable) => Form::Reference(name(variable), Vec::new()),
            Expression::Conditional(choice) => self.conditional(choice)?,
            Expression::FuncCall(call) => self.call(call)?,
            Expression::Traversal(traversal) => self.traversal(traversal)?,
            Expression::UnaryOp(operation) => self.unary(operation)?,
            Expression::BinaryOp(operation) => {
                let operands = Box::new([self.expr(&operation.lhs_expr)?, self.expr(&operation.rhs_expr)?]);
                let position = operands[0].position.clone();
                return Ok(Expr { form: Form::Binary(*operation.operator.value(), operands), position });
            }
            Expression::ForExpr(each) => self.each(each)?,
        };
        Ok(Expr { form, position: self.at(expression) })
    }

    fn all<'a>(&self, expressions: impl Iterator<Item = &'a Expression>) -> Lowered<Vec<Expr>> {
        expressions.map(|expression| self.expr(expression)).collect()
    }

    fn entry(&self, key: &ObjectKey, value: &Expression) -> Lowered<[Expr; 2]> {
        let value = self.expr(value)?;
        let key = match key {
            ObjectKey::Ident(key) => Expr { form: Form::Text(name(key)), position: value.position.clone() },
            ObjectKey::Expression(key) => self.expr(key)?,
        };
        Ok([key, value])
    }

    fn conditional(&self, choice: &hcl_edit::expr::Conditional) -> Lowered<Form> {
        let parts = [self.expr(&choice.cond_expr)?, self.expr(&choice.true_expr)?, self.expr(&choice.false_expr)?];
        Ok(Form::Conditional(Box::new(parts)))
    }

    fn call(&self, call: &hcl_edit::expr::FuncCall) -> Lowered<Form> {
        let words: Vec<_> = call.name.namespace.iter().chain([&call.name.name]).map(|word| word.as_str()).collect();
        let arguments = self.all(call.args.iter())?;
        Ok(Form::Call(Box::new(Call { name: words.join("::"), arguments, spreads: call.args.expand_final() })))
    }

    fn unary(&self, operation: &hcl_edit::expr::UnaryOp) -> Lowered<Form> {
        let operand = self.expr(&operation.expr)?;
        Ok(match operation.operator.value() {
            UnaryOperator::Not => Form::Not(Box::new(operand)),
            UnaryOperator::Neg => {
                let zero = Expr { form: Form::Number(0.0), position: operand.position.clone() };
                Form::Binary(Operator::Minus, Box::new([zero, operand]))
            }
        })
    }

    fn each(&self, each: &hcl_edit::expr::ForExpr) -> Lowered<Form> {
        Ok(Form::For(Box::new(For {
            key_name: each.intro.key_var.as_ref().map(name),
            value_name: name(&each.intro.value_var),
            collection: self.expr(&each.intro.collection_expr)?,
            key: each.key_expr.as_ref().map(|key| self.expr(key)).transpose()?,
            value: self.expr(&each.value_expr)?,
            groups: each.grouping,
            condition: each.cond.as_ref().map(|condition| self.expr(&condition.expr)).transpose()?,
        })))
    }

    fn traversal(&self, traversal: &hcl_edit::expr::Traversal) -> Lowered<Form> {
        let at = self.at(&traversal.expr);
        if traversal.operators.len() > limits::VALUE_DEPTH {
            return Err(limits::exceeded("the length of this reference", limits::VALUE_DEPTH, &at));
        }
        let steps = self.steps(&traversal.operators, &at)?;
        Ok(match &traversal.expr {
            Expression::Variable(variable) => Form::Reference(name(variable), steps),
            start => Form::Traversal(Box::new(self.expr(start)?), steps),
        })
    }

    fn steps(&self, mut operators: &[Decorated<TraversalOperator>], at: &Position) -> Lowered<Vec<Step>> {
        use TraversalOperator::{AttrSplat, FullSplat, GetAttr, Index, LegacyIndex};
        let mut steps = Vec::new();
        while let Some((operator, rest)) = operators.split_first() {
            // `[*]` covers all that follows it, and the older `.*` only what follows with a dot.
            let covered = match operator.value() {
                FullSplat(_) => rest.len(),
                AttrSplat(_) => {
                    rest.iter().take_while(|next| matches!(next.value(), GetAttr(_) | LegacyIndex(_))).count()
                }
                _ => 0,
            };
            steps.push(match operator.value() {
                GetAttr(attribute) => Step::Attribute(name(attribute)),
                Index(index) => Step::Index(self.expr(index)?),
                LegacyIndex(index) => Step::Index(Expr { form: Form::Number(**index as f64), position: at.clone() }),
                FullSplat(_) | AttrSplat(_) => Step::Splat(self.steps(&rest[..covered], at)?),
            });
            operators = &rest[covered..];
        }
        Ok(steps)
    }

    /// A string that is one interpolation has that value, of whatever type.
    fn string(&self, template: &Template) -> Lowered<Form> {
        match template.get(0) {
            Some(Element::Interpolation(only)) if template.len() == 1 => Ok(self.expr(&only.expr)?.form),
            _ => Ok(self.template(template, Strip::None, Strip::None)?.form),
        }
    }

    /// `before` and `after` are the `~` marks of the directives around the template.
    fn template(&self, template: &Template, before: Strip, after: Strip) -> Lowered<Expr> {
        let mut parts = Vec::new();
        for (index, element) in template.iter().enumerate() {
            let form = match element {
                Element::Literal(literal) => {
                    let previous = index.checked_sub(1).and_then(|index| template.get(index));
                    let before = previous.map_or(before, |element| marks(element).1);
                    let after = template.get(index + 1).map_or(after, |element| marks(element).0);
                    Form::Text(stripped(literal, before.strip_end(), after.strip_start()).into())
                }
                Element::Interpolation(interpolation) => self.expr(&interpolation.expr)?.form,
                Element::Directive(directive) => self.directive(directive)?,
            };
            parts.push(Expr { form, position: self.at(element) });
        }
        Ok(Expr { form: Form::Template(parts), position: self.at(template) })
    }

    fn directive(&self, directive: &Directive) -> Lowered<Form> {
        let expr = |form| Expr { form, position: self.at(directive) };
        Ok(match directive {
            Directive::If(choice) => {
                let (yes, end) = (&choice.if_expr, choice.endif_expr.strip);
                let (middle, no) = match &choice.else_expr {
                    Some(no) => (no.strip, self.template(&no.template, no.strip, end)?),
                    None => (end, expr(Form::Text("".into()))),
                };
                let parts = [self.expr(&yes.cond_expr)?, self.template(&yes.template, yes.strip, middle)?, no];
                Form::Conditional(Box::new(parts))
            }
            Directive::For(repeated) => {
                let head = &repeated.for_expr;
                let each = For {
                    key_name: head.key_var.as_ref().map(name),
                    value_name: name(&head.value_var),
                    collection: self.expr(&head.collection_expr)?,
                    key: None,
                    value: self.template(&head.template, head.strip, repeated.endfor_expr.strip)?,
                    groups: false,
                    condition: None,
                };
                let arguments = vec![expr(Form::Text("".into())), expr(Form::For(Box::new(each)))];
                Form::Call(Box::new(Call { name: "join".to_owned(), arguments, spreads: false }))
            }
        })
    }
}

fn name(identifier: &Decorated<Ident>) -> Rc<str> {
    identifier.as_str().into()
}

/// The `~` marks of an element's first and last pair of braces.
fn marks(element: &Element) -> (Strip, Strip) {
    match element {
        Element::Literal(_) => (Strip::None, Strip::None),
        Element::Interpolation(interpolation) => (interpolation.strip, interpolation.strip),
        Element::Directive(directive) => match &**directive {
            Directive::If(choice) => (choice.if_expr.strip, choice.endif_expr.strip),
            Directive::For(each) => (each.for_expr.strip, each.endfor_expr.strip),
        },
    }
}

/// Terraform reads a template line by line, so a `~` strips no further than the nearest line.
fn stripped(mut text: &str, start: bool, end: bool) -> &str {
    if start {
        let line = text.split_inclusive('\n').next().unwrap_or_default();
        text = &text[line.len() - line.trim_start().len()..];
    }
    if end {
        let line = text.split_inclusive('\n').next_back().unwrap_or_default();
        text = &text[..text.len() - (line.len() - line.trim_end().len())];
    }
    text
}
