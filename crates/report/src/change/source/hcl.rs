//! The members of a file in HCL.

use hcl_edit::Span;
use hcl_edit::expr::{Expression, ObjectKey};
use hcl_edit::structure::{Block, Body, Structure};

use super::{Member, Shape};

pub fn parse(text: &str) -> Option<Member> {
    Some(Member::new(0..text.len(), Shape::Block, members(&hcl_edit::parser::parse_body(text).ok()?)?))
}

fn members(body: &Body) -> Option<Vec<Member>> {
    let member = |structure: &Structure| match structure {
        Structure::Attribute(it) => Some(value(&it.value)?.under(&it.key, it.span()?.start)),
        Structure::Block(it) => block(it),
    };
    body.iter().map(member).collect()
}

/// A `dynamic` block goes by the name of those that it makes, and has the members of its `content`.
fn block(block: &Block) -> Option<Member> {
    let is_computed = block.has_ident("dynamic");
    let own = (!is_computed && !block.has_ident("resource")).then_some(block.ident.as_str());
    let key = own.into_iter().chain(block.labels.iter().map(|label| label.as_str())).collect::<Vec<_>>().join(".");
    let body = if is_computed { &block.body.get_blocks("content").next().unwrap_or(block).body } else { &block.body };
    Some(Member { key, is_computed, ..Member::new(block.span()?, Shape::Block, members(body)?) })
}

fn value(expression: &Expression) -> Option<Member> {
    let (shape, children) = match expression {
        Expression::Array(items) => (Shape::List { is_flow: true }, items.iter().filter_map(value).collect()),
        Expression::FuncCall(call) => (Shape::List { is_flow: true }, call.args.iter().filter_map(value).collect()),
        Expression::Object(entries) => {
            (Shape::Map { is_flow: true }, entries.iter().filter_map(|(key, it)| entry(key, it.expr())).collect())
        }
        _ => (Shape::Scalar, Vec::new()),
    };
    let is_literal = expression.is_number() || expression.is_str() || expression.is_bool() || expression.is_null();
    let is_computed = !(is_literal || expression.is_array() || expression.is_object());
    Some(Member { is_computed, ..Member::new(expression.span()?, shape, children) })
}

fn entry(key: &ObjectKey, expression: &Expression) -> Option<Member> {
    let name = key.as_ident().map(|name| name.as_str()).or_else(|| key.as_expr()?.as_str());
    Some(value(expression)?.under(name.unwrap_or_default(), key.span()?.start))
}
