//! What is different for a scenario's tasks on Managed Instances.

use plimsoll_model::Diagnostic;
use plimsoll_model::ecs::NetworkMode;
use plimsoll_model::scenario::{BatchDefinition, Scenario};

const IGNORED: &str = "are ignored, as Managed Instances has none";

/// Standalone tasks default to the `host` mode there, and placement strategies get a note.
pub fn adapt(Scenario { stack, batches, .. }: &mut Scenario) {
    stack.notes.retain(|note| !note.message.ends_with(IGNORED));
    let mut ignored = Vec::new();
    for batch in batches.iter_mut().filter(|batch| stack.is_managed(&batch.cluster, &batch.strategy)) {
        if let BatchDefinition::Sized(options) = &mut batch.value.definition {
            options.network_mode.get_or_insert(NetworkMode::Host);
        }
        ignored.extend((!batch.placement_strategy.is_empty()).then_some((&batch.id, &batch.origin)));
    }
    let services = stack.services.iter().filter(|it| stack.runs_on_managed(it) && !it.placement_strategy.is_empty());
    let notes = ignored.into_iter().chain(services.map(|it| (&it.id, &it.origin))).map(|(id, origin)| {
        let message = format!("the placement strategies of `{id}` {IGNORED}");
        Diagnostic::note(message).at(origin.locate("placement_strategy"))
    });
    stack.notes.extend(Vec::from_iter(notes));
}
