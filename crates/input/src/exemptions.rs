//! The comments and metadata with which a file asks `check` to ignore rules.

use std::ops::Range;

use plimsoll_model::Position;

use crate::document::{self, Node};

/// A line and a column.
type Place = (u32, u32);

const EVERYWHERE: Range<Place> = (0, 0)..(u32::MAX, 0);

/// One rule, ignored in one part of a file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Exemption {
    /// As the user wrote it.
    pub rule: String,
    pub position: Position,
    reach: Range<Place>,
}

impl Exemption {
    /// For a position in the same file.
    pub fn covers(&self, rule: &str, position: &Position) -> bool {
        self.rule == rule && self.reach.contains(&place(position))
    }
}

fn place(position: &Position) -> Place {
    (position.line, position.column)
}

pub fn read(file: &str, text: &str) -> Vec<Exemption> {
    if !text.contains("plimsoll") {
        return Vec::new();
    }
    let lines: Vec<_> = text.lines().collect();
    let mut exemptions: Vec<_> =
        (0..lines.len()).filter_map(|index| of_comment(file, &lines, index)).flatten().collect();
    exemptions.extend(document::parse(file, text).iter().flat_map(of_template));
    exemptions
}

/// `# plimsoll: ignore a, b -- why`, or `ignore-file`.
fn of_comment(file: &str, lines: &[&str], index: usize) -> Option<Vec<Exemption>> {
    let (before, directive) = lines[index].split_once("plimsoll:")?;
    let code = ["#", "//"].iter().find_map(|mark| before.trim_end().strip_suffix(mark))?;
    let (verb, rules) = directive.trim_start().split_once([' ', '\t'])?;
    let reach = match verb {
        "ignore-file" => EVERYWHERE,
        "ignore" if is_code(code) => block(lines, index, code),
        "ignore" => {
            let next = (index..lines.len()).find(|&next| is_code(lines[next]))?;
            block(lines, next, lines[next])
        }
        _ => return None,
    };
    let position = Position { file: file.into(), line: index as u32 + 1, column: before.chars().count() as u32 + 1 };
    let rules = rules.split("--").next()?.split([',', ' ', '\t']).filter(|rule| !rule.is_empty());
    Some(rules.map(|rule| Exemption { rule: rule.into(), position: position.clone(), reach: reach.clone() }).collect())
}

fn is_code(line: &str) -> bool {
    let line = line.trim_start();
    !line.is_empty() && !line.starts_with('#') && !line.starts_with("//")
}

/// The line `first`, which holds `code`, and all that is nested in it.
fn block(lines: &[&str], first: usize, code: &str) -> Range<Place> {
    let indent = |line: &str| line.len() - line.trim_start().len();
    let is_end = |line: &str| {
        if code.trim_end().ends_with('{') {
            // A heredoc need not be indented.
            return indent(line) <= indent(code) && line.trim_start().starts_with('}');
        }
        // YAML lets a list stand level with its key.
        let is_item = line.trim_start().starts_with('-') && !code.trim_start().starts_with('-');
        indent(line) < indent(code) || indent(line) == indent(code) && !is_item
    };
    let end = (first + 1..lines.len()).find(|&index| is_code(lines[index]) && is_end(lines[index]));
    (first as u32 + 1, 0)..end.map_or(EVERYWHERE.end, |end| (end as u32 + 1, 0))
}

/// `Metadata: {plimsoll: {ignore: [a, b]}}`, in a template or in one of its resources.
fn of_template(root: &Node) -> Vec<Exemption> {
    let mut exemptions = of_metadata(root, &EVERYWHERE);
    let resources = root.get("Resources").map_or(&[][..], Node::entries);
    for (index, resource) in resources.iter().enumerate() {
        let start = place(&resource.position);
        let later = resources.get(index + 1).into_iter().chain(root.entries()).map(|entry| place(&entry.position));
        let end = later.filter(|&other| other > start).min().unwrap_or(EVERYWHERE.end);
        exemptions.extend(of_metadata(&resource.node, &(start..end)));
    }
    exemptions
}

fn of_metadata(holder: &Node, reach: &Range<Place>) -> Vec<Exemption> {
    let rules = holder.field("metadata.plimsoll.ignore").into_iter().flat_map(|list| list.items().iter().chain([list]));
    let exemption = |rule: &Node| {
        Some(Exemption { rule: rule.as_str()?.into(), position: rule.position.clone(), reach: reach.clone() })
    };
    rules.filter_map(exemption).collect()
}
