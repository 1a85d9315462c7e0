//! The region that a configuration's resources are in.

use plimsoll_model::{Diagnostic, Position, Region};

use super::evaluator::{Evaluator, ROOT};
use super::syntax::{Body, Expr, Form};
use super::value::{Data, Failure, Outcome};
use crate::sources::Context;

const DEFAULT_PROVIDER: &str = "aws";

impl Evaluator<'_> {
    /// Takes the region from the first group or ECS resource, and warns of any later one that is elsewhere.
    pub fn record_region(&mut self, id: usize) -> Outcome<()> {
        let resource = self.resources[id].clone();
        if !resource.type_name.starts_with("aws_ecs_") && *resource.type_name != *"aws_autoscaling_group" {
            return Ok(());
        }
        let mut region = self.setting(id, "region")?;
        if region.is_null() {
            let provider = resource.body.argument("provider").and_then(Expr::word);
            let provider = provider.as_deref().unwrap_or(DEFAULT_PROVIDER);
            region = self.provider_region(resource.scope.module, provider, &resource.body.position)?;
        }
        if !region.is_null()
            && let (Ok(first), Ok(own)) = (self.region.get_or_insert_with(|| region.clone()).text(), region.text())
            && first != own
        {
            let message =
                format!("`{}` is in {own} and others are in {first}, but a stack has one region", resource.address);
            self.note(Diagnostic::warning(message).help("choose the one to use with `--region`"), &region.position);
        }
        Ok(())
    }

    pub fn report_region(&mut self, context: &mut Context) -> Outcome<()> {
        let Some(region) = self.region.take().map(Ok).or_else(|| {
            let at = self.modules[ROOT].config.all("provider").next()?.1.position.clone();
            Some(self.provider_region(ROOT, DEFAULT_PROVIDER, &at))
        }) else {
            return Ok(());
        };
        let region = region?;
        match region.text() {
            Ok(name) => drop(context.region.get_or_insert_with(|| Region::from(&*name))),
            // The loader says which region is assumed, and this says why.
            Err(Failure::Open(open)) => {
                let note = Diagnostic::note(format!("the provider's region depends on {}", open.unknown.what));
                self.note(Diagnostic { help: open.unknown.help(), ..note }, &region.position);
            }
            Err(_) => {}
        }
        Ok(())
    }

    /// A module that does not configure a provider gets it from its caller.
    fn provider_region(&mut self, module: usize, provider: &str, at: &Position) -> Outcome {
        let symbol = format!("provider.{provider}");
        if self.modules[module].config.0.get(&symbol).is_some_and(|body| body.argument("region").is_some()) {
            return self.symbol(module, &symbol, at);
        }
        match self.modules[module].call.clone() {
            Some((call, outer)) => {
                self.provider_region(outer.module, passed(&call, provider).as_deref().unwrap_or(provider), at)
            }
            None => Ok(Data::Null.at(at)),
        }
    }
}

/// The caller's name for a provider that it passes to a module.
fn passed(call: &Body, provider: &str) -> Option<String> {
    let Form::Object(entries) = &call.argument("providers")?.form else { return None };
    entries.iter().find(|[inner, _]| inner.word().as_deref() == Some(provider))?[1].word()
}
