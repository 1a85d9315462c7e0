//! Checks a stack that is given as text.

use std::fs;
use std::sync::Arc;

use plimsoll_catalog::Catalog;
use plimsoll_check::Finding;
use plimsoll_input::Parameters;

/// A file, and what was found in it.
#[derive(Debug)]
pub struct Checked {
    text: String,
    pub findings: Vec<Finding>,
}

pub fn cloudformation(text: &str) -> Checked {
    checked("stack.yaml", text, &Parameters::new())
}

pub fn terraform(text: &str) -> Checked {
    checked("main.tf", text, &Parameters::new())
}

pub fn checked(file: &str, text: &str, parameters: &Parameters) -> Checked {
    let folder = tempfile::tempdir().expect("a folder");
    let path = folder.path().join(file);
    fs::write(&path, text).expect("a file");
    let stack = plimsoll_input::load_stack(&[path], parameters, None).unwrap_or_else(|errors| panic!("{errors}"));
    let catalog = Arc::new(Catalog::for_region(&stack.region).expect("the stack's region"));
    Checked { text: text.to_owned(), findings: plimsoll_check::check(&stack, &catalog) }
}

impl Checked {
    /// The rule's one finding, which must point at a line that has `words`.
    #[track_caller]
    pub fn fires(&self, rule: &str, words: &str) -> &Finding {
        let found: Vec<_> = self.findings.iter().filter(|finding| finding.rule == rule).collect();
        let [finding] = found[..] else { panic!("not one finding of {rule}: {:#?}", self.findings) };
        let line = finding.position.as_ref().and_then(|position| self.text.lines().nth(position.line as usize - 1));
        assert!(line.is_some_and(|line| line.contains(words)), "{line:?} lacks `{words}`: {finding:#?}");
        finding
    }

    #[track_caller]
    pub fn is_silent(&self, rule: &str) {
        assert!(plimsoll_check::rules::named(rule).is_some(), "there is no rule {rule}");
        assert!(self.findings.iter().all(|finding| finding.rule != rule), "{:#?}", self.findings);
    }
}
