//! The manual's page on what the model assumes.

use plimsoll_model::assumptions::{Assumptions, Parameter};

#[test]
fn the_manual_lists_every_parameter_with_its_default_and_meaning() {
    let page = include_str!("../../../../docs/fidelity.md").lines();
    let table = page.skip_while(|line| !line.starts_with("| Parameter |")).take_while(|line| !line.is_empty());
    let row = |Parameter { name, value, meaning }| format!("| `{name}` | {value} | {meaning} |");
    let expected = Vec::from_iter(Assumptions::default().parameters().into_iter().map(row));
    assert!(table.skip(2).eq(&expected), "the table in docs/fidelity.md should be:\n{}\n", expected.join("\n"));
}
