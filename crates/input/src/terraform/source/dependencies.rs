//! What Terraform creates before a resource. That follows from the references as written, not from their values.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use super::evaluator::Evaluator;
use super::modules::instances;
use super::syntax::{self, Body, Expr, Step};
use super::value::Outcome;

/// A symbol in one instance of a module.
pub type Vertex = (usize, String);

/// Stands for the call of a module, which comes before all that is in it.
const CALL: &str = "(call)";
/// Stands for all that is in a module.
const WHOLE: &str = "(whole)";

#[derive(Default)]
pub struct Graph(BTreeMap<Vertex, Rc<[Vertex]>>);

/// A symbol that is referred to and, for a module, the part of it.
type Reference = (String, Option<String>);

impl Graph {
    /// All that comes before `start`, directly or not.
    pub fn before(&mut self, start: &Vertex, evaluator: &mut Evaluator) -> Outcome<BTreeSet<Vertex>> {
        let at = evaluator.modules[start.0].config.0[&start.1].position.clone();
        let (mut found, mut pending) = (BTreeSet::new(), vec![start.clone()]);
        while let Some(vertex) = pending.pop() {
            if !self.0.contains_key(&vertex) {
                self.0.insert(vertex.clone(), evaluator.edges(&vertex)?.into());
            }
            let edges = &self.0[&vertex];
            evaluator.spend(1 + edges.len() / 4, &at)?;
            pending.extend(edges.iter().filter(|&next| found.insert(next.clone())).cloned());
        }
        found.remove(start);
        Ok(found)
    }
}

impl Evaluator<'_> {
    fn edges(&mut self, (module, symbol): &Vertex) -> Outcome<Vec<Vertex>> {
        let (config, call) = (self.modules[*module].config.clone(), self.modules[*module].call.clone());
        let (mut references, mut edges) = (BTreeSet::new(), vec![(*module, CALL.to_owned())]);
        let mut home = *module;
        match (symbol.as_str(), symbol.strip_prefix("var."), call) {
            (WHOLE, ..) => references.extend(config.0.keys().map(|symbol| (symbol.clone(), Some(WHOLE.to_owned())))),
            (CALL, _, Some((call, outer))) => {
                home = outer.module;
                edges.push((home, CALL.to_owned()));
                for name in ["count", "for_each", "depends_on"] {
                    call.argument(name).into_iter().for_each(|expr| collect(name, expr, &mut references));
                }
            }
            (_, Some(name), Some((call, outer))) => {
                home = outer.module;
                call.argument(name).into_iter().for_each(|expr| collect(name, expr, &mut references));
            }
            _ => config.0.get(symbol).into_iter().for_each(|body| collect_all(body, &mut references)),
        }
        for reference in references {
            edges.extend(self.targets(home, reference)?);
        }
        Ok(edges)
    }

    fn targets(&mut self, module: usize, (symbol, part): Reference) -> Outcome<Vec<Vertex>> {
        let Some(body) = self.modules[module].config.0.get(&symbol).cloned() else { return Ok(Vec::new()) };
        if !symbol.starts_with("module.") {
            return Ok(vec![(module, symbol)]);
        }
        let called = instances(&self.symbol(module, &symbol, &body.position)?);
        self.spend(called.len(), &body.position)?;
        let part = part.unwrap_or_else(|| WHOLE.to_owned());
        // Of a module that cannot be read, any output may depend on any argument.
        Ok(if called.is_empty() {
            vec![(module, symbol)]
        } else {
            called.into_iter().map(|id| (id, part.clone())).collect()
        })
    }
}

fn collect_all(body: &Body, references: &mut BTreeSet<Reference>) {
    body.arguments.iter().for_each(|argument| collect(&argument.name, &argument.expr, references));
    body.blocks.iter().for_each(|block| collect_all(&block.body, references));
}

fn collect(argument: &str, expr: &Expr, references: &mut BTreeSet<Reference>) {
    expr.references(&mut |name, steps| {
        if let Some((symbol, rest)) = syntax::symbol(name, steps) {
            let output = first_attribute(rest).filter(|_| name == "module" && argument != "depends_on");
            references.insert((symbol, output.map(|output| format!("output.{output}"))));
        }
    });
}

fn first_attribute(steps: &[Step]) -> Option<&str> {
    steps.iter().find_map(|step| match step {
        Step::Attribute(name) => Some(&**name),
        Step::Index(_) => None,
        Step::Splat(steps) => first_attribute(steps),
    })
}
