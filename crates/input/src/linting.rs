//! Reads what `check` is given: stack files, folders and scenarios.

use std::path::{Path, PathBuf};
use std::slice;

use plimsoll_model::Errors;

use crate::scenario::is_scenario;
use crate::sources::{Sources, is_stack_file, is_terraform, read_stacks};
use crate::{Loaded, Overrides, document, find_stacks, load, stack};

/// How files become stacks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Grouping {
    /// As [`find_stacks`] has it, and each scenario is one more.
    Apart,
    /// The same, but a file that is no stack is passed over.
    StacksOnly,
    /// All are one stack.
    Together,
}

/// The error is for arguments that are of no use; whatever is wrong with a stack's files is in its [`Loaded::errors`].
pub fn stacks_to_check(paths: &[PathBuf], overrides: &Overrides, grouping: Grouping) -> Result<Vec<Loaded>, Errors> {
    let (parameters, region) = (&overrides.parameters, overrides.region.as_ref());
    if grouping == Grouping::StacksOnly {
        let stacks: Vec<_> = paths.iter().filter(|path| !path.is_file() || is_stack_file(path)).cloned().collect();
        // Which files come varies from one commit to the next, so a parameter that none of them has is no mistake.
        return read_stacks(&stacks, parameters, region);
    }
    let (scenarios, others): (Vec<_>, Vec<_>) = paths.iter().cloned().partition(|path| is_scenario_file(path));
    if grouping == Grouping::Apart {
        let mut stacks = if others.is_empty() { Vec::new() } else { find_stacks(&others, parameters, region)? };
        stacks.extend(scenarios.iter().map(|path| of_scenario(slice::from_ref(path), overrides)));
        return Ok(stacks);
    }
    if !scenarios.is_empty() {
        return Ok(vec![of_scenario(paths, overrides)]);
    }
    let stacks = vec![stack::read(&Sources::of(paths), parameters, region)];
    let unknown = stack::unknown_parameters(parameters, &stacks);
    if unknown.is_empty() { Ok(stacks) } else { Err(Errors(unknown)) }
}

/// Only a regular file can be read a second time.
fn is_scenario_file(path: &Path) -> bool {
    path.is_file() && !is_terraform(path) && document::load(path).is_ok_and(|node| is_scenario(&node))
}

fn of_scenario(paths: &[PathBuf], overrides: &Overrides) -> Loaded {
    let mut loaded = Loaded::default();
    match load(paths, overrides) {
        Ok(scenario) => {
            loaded.stack = scenario.stack;
            loaded.stack.eni_trunking |= scenario.eni_trunking;
        }
        Err(errors) => loaded.errors = errors.0,
    }
    loaded
}
