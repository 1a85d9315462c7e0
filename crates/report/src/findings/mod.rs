//! The views of what `check` found.

mod github;
mod json;
mod sarif;
mod text;

pub use github::github;
pub use json::json;
use plimsoll_check::Finding;
pub use sarif::sarif;
pub(crate) use text::totals;
pub use text::{explanation, rule_list, text, unchecked};

/// What will happen, with its cost if it has one.
pub(crate) fn statement(finding: &Finding) -> String {
    match finding.monthly_cost {
        Some(cost) => format!("{} (about {cost} a month)", finding.message),
        None => finding.message.clone(),
    }
}

/// For views that have one field for all there is to say.
fn in_full(finding: &Finding) -> String {
    match finding.help.as_str() {
        "" => statement(finding),
        help => format!("{}\nhelp: {help}", statement(finding)),
    }
}

/// A file's path as code hosts want it: with forward slashes, and no `./` in front.
fn portable(file: &str) -> String {
    let file = file.replace(std::path::MAIN_SEPARATOR, "/");
    file.trim_start_matches("./").to_owned()
}
