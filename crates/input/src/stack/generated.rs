//! The names that CloudFormation makes up.

use plimsoll_model::Dialect;
use plimsoll_model::stack::Stack;

use super::Parameters;

/// A provider without a `Name` gets one that starts with the name of its stack, if that is known.
pub fn name_providers(stack: &mut Stack, parameters: &Parameters) {
    for provider in &mut stack.providers {
        let origin = &provider.origin;
        let is_unnamed = origin.fields.get("name").is_none_or(|written| written.key != "Name");
        if is_unnamed && origin.handling.dialect == Some(Dialect::CloudFormation) {
            provider.value.named_after_stack = parameters.get("AWS::StackName").cloned();
        }
    }
}
