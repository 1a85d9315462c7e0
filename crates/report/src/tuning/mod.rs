//! The result of `tune`.

pub(crate) mod answer;
pub(crate) mod evidence;
mod json;
pub(crate) mod words;

use plimsoll_model::scenario::Scenario;
use plimsoll_model::{Diagnostic, Level};
use plimsoll_tune::Tuning;

use crate::change::Change;
use crate::terminal::{Page, assumed, bears_on_cost};

pub struct View<'a> {
    pub tuning: &'a Tuning,
    /// As it was given, without the winner's settings.
    pub scenario: &'a Scenario,
    /// The winner's settings as edits.
    pub change: &'a Change,
}

impl View<'_> {
    /// With styles that the output stream may strip.
    pub fn terminal(&self) -> String {
        let (mut before, mut after) = (Page::default(), Page::default());
        self.answer(&mut before);
        self.evidence(&mut after);
        assumed(&mut after, self.notes(Level::Assumption).collect());
        let change = self.change.terminal();
        if !change.is_empty() {
            before.heading("The change");
        }
        format!("{}{change}\n{}", before.finish(), after.finish())
    }

    /// The warnings and notes that [`Self::terminal`] leaves for standard error.
    pub fn asides(&self) -> Vec<Diagnostic> {
        let notes = self.notes(Level::Warning).chain(self.notes(Level::Note));
        notes.filter(|note| !bears_on_cost(note)).cloned().collect()
    }

    fn notes(&self, level: Level) -> impl Iterator<Item = &Diagnostic> {
        self.tuning.notes.iter().filter(move |note| note.level == level)
    }
}
