//! Pairs the blocks of a plan with those of its source.

use crate::document::Node;

/// How far ahead a twin is looked for. No list of AWS's is this long.
const MAX_DISTANCE: usize = 256;

/// For each planned block, the first written one that agrees with it. A plan has a set in an order of its own.
pub fn of_each<'s>(planned: &[Node], written: &'s [Node]) -> Vec<Option<&'s Node>> {
    if let ([_], [only]) = (planned, written) {
        return vec![Some(only)];
    }
    let mut free: Vec<_> = written.iter().rev().collect();
    let twin = |block: &Node| {
        let distance = free.iter().rev().take(MAX_DISTANCE).position(|other| agree(block, other))?;
        Some(free.remove(free.len() - 1 - distance))
    };
    planned.iter().map(twin).collect()
}

fn agree(planned: &Node, written: &Node) -> bool {
    written.entries().iter().all(|entry| {
        entry.node.as_str().zip(planned.get(&entry.key).and_then(Node::as_str)).is_none_or(|(own, other)| own == other)
    })
}
