//! Terraform's expressions.

use std::collections::BTreeMap;
use std::rc::Rc;

use plimsoll_model::Position;

use super::evaluator::{Evaluator, Scope};
use super::limits;
use super::syntax::{self, Expr, For, Form, Operator, Step};
use super::value::{Data, Failure, Fields, Outcome, Value, Writer, invalid};

impl Evaluator<'_> {
    /// Never fails with [`Failure::Open`]: that becomes an unknown value.
    pub fn evaluate(&mut self, expr: &Expr, scope: &Scope) -> Outcome {
        let at = &expr.position;
        self.descend(at)?;
        let outcome = match &expr.form {
            Form::Null | Form::Bool(_) | Form::Number(_) | Form::Text(_) => Ok(literal(expr)),
            Form::List(items) => self.list(items, scope, at),
            Form::Object(entries) => self.map(entries, scope, at),
            Form::Template(parts) => self.template(parts, scope, at),
            Form::Reference(name, steps) => self.reference(name, steps, scope, at),
            Form::Traversal(start, steps) => {
                self.evaluate(start, scope).and_then(|start| self.traverse(start, steps, scope))
            }
            Form::Call(call) => self.call(call, scope, at),
            Form::Conditional(parts) => self.conditional(parts, scope),
            Form::Not(operand) => self.test(operand, scope).map(|flag| Data::Bool(!flag).at(at)),
            Form::Binary(operator, operands) => self.binary(*operator, operands, scope, at),
            Form::For(each) => self.each(each, scope, at),
        };
        self.depth -= 1;
        match outcome {
            Err(Failure::Open(open)) => Ok(open.through(&at.line.to_string()).at(at)),
            outcome => outcome,
        }
    }

    pub fn all(&mut self, exprs: &[Expr], scope: &Scope) -> Outcome<Vec<Value>> {
        let mut values = Vec::with_capacity(exprs.len());
        for expr in exprs {
            values.push(self.evaluate(expr, scope)?);
        }
        Ok(values)
    }

    fn test(&mut self, condition: &Expr, scope: &Scope) -> Outcome<bool> {
        self.evaluate(condition, scope)?.bool()
    }

    fn list(&mut self, items: &[Expr], scope: &Scope, at: &Position) -> Outcome {
        let items = self.all(items, scope)?;
        self.made(Data::list(items), at)
    }

    fn map(&mut self, entries: &[[Expr; 2]], scope: &Scope, at: &Position) -> Outcome {
        let mut fields = Fields::new();
        for [key, value] in entries {
            fields.insert(self.evaluate(key, scope)?.text()?, self.evaluate(value, scope)?);
        }
        self.made(Data::Map(Rc::new(fields)), at)
    }

    fn template(&mut self, parts: &[Expr], scope: &Scope, at: &Position) -> Outcome {
        let mut writer = Writer::default();
        for part in parts {
            let part = self.evaluate(part, scope)?;
            self.spend(part.weight(), at)?;
            writer.push(&part)?;
        }
        self.made(writer.finish(), at)
    }

    fn reference(&mut self, name: &str, steps: &[Step], scope: &Scope, at: &Position) -> Outcome {
        let (start, steps) = match (scope.get(name), syntax::symbol(name, steps)) {
            (Some(bound), _) => (bound.clone(), steps),
            (None, Some((symbol, steps))) if !scope.is_template => (self.symbol(scope.module, &symbol, at)?, steps),
            _ => return invalid(format!("`{name}` is not defined here")),
        };
        self.traverse(start, steps, scope)
    }

    fn traverse(&mut self, mut value: Value, steps: &[Step], scope: &Scope) -> Outcome {
        for step in steps {
            value = match step {
                Step::Attribute(name) => self.member(&value, name)?,
                Step::Index(index) => self.evaluate(index, scope).and_then(|index| self.index(&value, &index))?,
                Step::Splat(steps) => self.splat(&value, steps, scope)?,
            };
        }
        Ok(value)
    }

    pub fn member(&mut self, value: &Value, name: &str) -> Outcome {
        match &value.data {
            Data::Resource(id) => self.attribute(*id, name),
            Data::Module(id) => self.symbol(*id, &format!("output.{name}"), &value.position),
            Data::Unknown(open) => Ok(open.through(name).at(&value.position)),
            _ => value.fields()?.get(name).cloned().map_or_else(|| invalid(format!("there is no `{name}` in it")), Ok),
        }
    }

    fn index(&mut self, value: &Value, index: &Value) -> Outcome {
        let Data::List(items) = &value.data else { return self.member(value, &index.text()?) };
        let index = index.natural()?;
        items.get(index).cloned().map_or_else(|| invalid(format!("a list of {} has no item {index}", items.len())), Ok)
    }

    fn splat(&mut self, value: &Value, steps: &[Step], scope: &Scope) -> Outcome {
        let items = match &value.data {
            Data::Null => &[],
            Data::List(_) | Data::Set(_) | Data::Unknown(_) => value.items()?,
            _ => std::slice::from_ref(value),
        };
        self.spend(items.len(), &value.position)?;
        self.descend(&value.position)?;
        let items: Outcome<_> = items.iter().map(|item| self.traverse(item.clone(), steps, scope)).collect();
        self.depth -= 1;
        self.made(Data::List(items?), &value.position)
    }

    fn conditional(&mut self, [condition, yes, no]: &[Expr; 3], scope: &Scope) -> Outcome {
        let open = match self.test(condition, scope) {
            Err(Failure::Open(open)) => open,
            holds => return self.evaluate(if holds? { yes } else { no }, scope),
        };
        match (self.attempt(yes, scope)?, self.attempt(no, scope)?) {
            (Some(yes), Some(no)) if self.same(&yes, &no)? => Ok(yes),
            _ => Err(Failure::Open(open)),
        }
    }

    fn same(&mut self, one: &Value, other: &Value) -> Outcome<bool> {
        self.spend(one.weight() + other.weight(), &one.position)?;
        Ok(one.identity() == other.identity())
    }

    /// The value, unless Terraform would give an error.
    pub fn attempt(&mut self, expr: &Expr, scope: &Scope) -> Outcome<Option<Value>> {
        match self.evaluate(expr, scope) {
            Err(Failure::Invalid(_)) => Ok(None),
            outcome => outcome.map(Some),
        }
    }

    fn binary(&mut self, operator: Operator, [left, right]: &[Expr; 2], scope: &Scope, at: &Position) -> Outcome {
        if matches!(operator, Operator::And | Operator::Or) {
            return self.logic(operator == Operator::Or, left, right, scope).map(|flag| Data::Bool(flag).at(at));
        }
        let (left, right) = (self.evaluate(left, scope)?, self.evaluate(right, scope)?);
        if !left.is_null() && !right.is_null() {
            self.spend(left.weight() + right.weight(), at)?;
        }
        operate(operator, &left, &right).map(|data| data.at(at))
    }

    /// An operand that is `decisive` settles the result, whatever the other one is.
    fn logic(&mut self, decisive: bool, left: &Expr, right: &Expr, scope: &Scope) -> Outcome<bool> {
        match self.test(left, scope) {
            Ok(left) if left == decisive => Ok(decisive),
            Err(Failure::Open(open)) => match self.test(right, scope) {
                Ok(right) if right == decisive => Ok(decisive),
                Err(fatal @ Failure::Fatal(_)) => Err(fatal),
                _ => Err(Failure::Open(open)),
            },
            left => left.and_then(|_| self.test(right, scope)),
        }
    }

    fn each(&mut self, each: &For, scope: &Scope, at: &Position) -> Outcome {
        let collection = self.evaluate(&each.collection, scope)?;
        let pairs = self.opened(&collection)?.pairs()?;
        self.spend(pairs.len(), at)?;
        let mut results = Vec::new();
        for (key, value) in pairs {
            let mut scope = scope.with(each.value_name.clone(), value);
            if let Some(name) = &each.key_name {
                scope = scope.with(name.clone(), key);
            }
            if self.keeps(each, &scope)? {
                let key = each.key.as_ref().map(|key| self.evaluate(key, &scope)?.text()).transpose()?;
                results.push((key.unwrap_or_default(), self.evaluate(&each.value, &scope)?));
            }
        }
        self.made(gather(each, results, at)?, at)
    }

    fn keeps(&mut self, each: &For, scope: &Scope) -> Outcome<bool> {
        let Some(condition) = &each.condition else { return Ok(true) };
        match self.test(condition, scope) {
            // Modules drop unset fields with `k => v if v != null`. One unknown field must not hide the others.
            Err(Failure::Open(_)) if each.key.is_some() && drops_nulls(condition, &each.value) => Ok(true),
            kept => kept,
        }
    }

    pub fn descend(&mut self, at: &Position) -> Outcome<()> {
        if self.depth >= limits::EVALUATION_DEPTH {
            return Err(
                limits::exceeded("the depth of expressions and references", limits::EVALUATION_DEPTH, at).into()
            );
        }
        self.spend(1, at)?;
        self.depth += 1;
        Ok(())
    }
}

fn drops_nulls(condition: &Expr, value: &Expr) -> bool {
    let Form::Binary(Operator::NotEq, operands) = &condition.form else { return false };
    matches!(operands[1].form, Form::Null) && operands[0].word().is_some_and(|tested| Some(tested) == value.word())
}

fn literal(expr: &Expr) -> Value {
    let data = match &expr.form {
        Form::Bool(flag) => Data::Bool(*flag),
        Form::Number(number) => Data::Number(*number),
        Form::Text(text) => Data::Text(text.clone()),
        _ => Data::Null,
    };
    data.at(&expr.position)
}

fn gather(each: &For, results: Vec<(Rc<str>, Value)>, at: &Position) -> Outcome<Data> {
    if each.key.is_none() {
        return Ok(Data::list(results.into_iter().map(|(_, value)| value)));
    }
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for (key, value) in results {
        groups.entry(key).or_default().push(value);
    }
    let field = |(key, values): (Rc<str>, Vec<Value>)| match &values[..] {
        _ if each.groups => Ok((key, Data::list(values).at(at))),
        [value] => Ok((key, value.clone())),
        _ => invalid(format!("two items have the key `{key}`")),
    };
    Ok(Data::Map(Rc::new(groups.into_iter().map(field).collect::<Outcome<_>>()?)))
}

fn operate(operator: Operator, left: &Value, right: &Value) -> Outcome<Data> {
    if matches!(operator, Operator::Eq | Operator::NotEq) {
        return Ok(Data::Bool(left.equals(right)? == (operator == Operator::Eq)));
    }
    let (left, right) = (left.number()?, right.number()?);
    match operator {
        Operator::Less => Ok(Data::Bool(left < right)),
        Operator::LessEq => Ok(Data::Bool(left <= right)),
        Operator::Greater => Ok(Data::Bool(left > right)),
        Operator::GreaterEq => Ok(Data::Bool(left >= right)),
        Operator::Plus => decimal(left + right),
        Operator::Minus => decimal(left - right),
        Operator::Mul => decimal(left * right),
        Operator::Mod => decimal(left % right),
        _ => finite(left / right),
    }
}

pub fn finite(number: f64) -> Outcome<Data> {
    if number.is_finite() { Ok(Data::Number(number)) } else { invalid("the result is not a finite number") }
}

/// Terraform computes with 512 bits. Rounding to 15 digits keeps `ceil(1.1 * 100)` at 110 here too.
pub fn decimal(number: f64) -> Outcome<Data> {
    finite(if number.fract() == 0.0 { number } else { format!("{number:.14e}").parse().unwrap_or(number) })
}
