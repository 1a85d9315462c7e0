//! From splices to edits of whole lines, and to a patch.

use std::ops::Range;

use serde::Serialize;

use super::plan::Step;
use super::source::Source;

/// At `line` and `column` of `file`, `new` takes the place of `old`.
///
/// Both are whole lines, with the file's own line ends, unless those lines hold other things too.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Edit {
    pub file: String,
    /// From 1, before any edit is made.
    pub line: u32,
    /// From 1, in characters.
    pub column: u32,
    pub resource: String,
    /// The keys, blocks and indexes around it, outermost first.
    pub within: Vec<String>,
    /// Empty for an insertion.
    pub old: String,
    pub new: String,
    pub whole_lines: bool,
}

/// The steps of all resources in the files' order, those on the same or neighbouring lines as one edit.
pub fn edits(mut steps: Vec<(&str, Step)>) -> Vec<Edit> {
    // Of two insertions at the end of a map, the inner one comes first.
    steps.sort_by_key(|(_, it)| (it.source.name.clone(), it.splice.0.start, it.splice.0.end, !it.within.len()));
    steps.dedup_by(|(_, a), (_, b)| a.is_same(b));
    let is_one = |(_, a): &(_, Step), (_, b): &(_, Step)| {
        let (end, start) = (lines(a).end, lines(b).start);
        a.source.name == b.source.name && (start < end || start == end && a.within == b.within)
    };
    let mut edits = Vec::new();
    for run in steps.chunk_by(is_one) {
        let (first, last) = (&run[0].1, &run[run.len() - 1].1);
        let range = lines(first).start..lines(last).end;
        if is_harmless(first.source, &range, run) {
            edits.push(edit(run, &range, true));
        } else {
            edits.extend(run.chunks(1).map(|one| edit(one, &one[0].1.splice.0, false)));
        }
    }
    edits
}

fn lines(Step { source, splice: (range, _), .. }: &Step) -> Range<usize> {
    let is_at_start = |offset| source.line_start(offset) == offset;
    let end = if is_at_start(range.start) && is_at_start(range.end) { range.end } else { source.next_line(range.end) };
    source.line_start(range.start)..end
}

/// Whether the lines hold nothing but what the steps vouch for, punctuation and comments.
fn is_harmless(source: &Source, lines: &Range<usize>, run: &[(&str, Step)]) -> bool {
    let mut foreign = String::new();
    for (offset, character) in source.text[lines.clone()].char_indices() {
        if character == '\n' || !run.iter().any(|(_, step)| step.harmless.contains(&(lines.start + offset))) {
            foreign.push(character);
        }
    }
    foreign.lines().all(|line| !line.split(['#', '/']).next().unwrap_or_default().contains(char::is_alphanumeric))
}

fn edit(run: &[(&str, Step)], range: &Range<usize>, whole_lines: bool) -> Edit {
    let (resource, Step { source, within, .. }) = &run[0];
    let (mut new, mut done) = (String::new(), range.start);
    for (_, Step { splice: (old, text), .. }) in run {
        new += source.as_saved(&(done..old.start.max(done)));
        new += &text.replace('\n', source.line_end());
        done = old.end.max(done);
    }
    new += source.as_saved(&(done..range.end));
    let (line, column) = source.line_and_column(range.start);
    let is_common = |(depth, key): &(usize, &String)| run.iter().all(|(_, it)| it.within.get(*depth) == Some(key));
    Edit {
        file: source.name.to_string(),
        line,
        column,
        resource: (*resource).to_owned(),
        within: within.iter().enumerate().take_while(is_common).map(|(_, key)| key.clone()).collect(),
        old: source.as_saved(range).to_owned(),
        new,
        whole_lines,
    }
}

/// A unified diff. It has no lines of context, as any of them could hold a secret.
pub fn patch(edits: &[Edit]) -> Option<String> {
    let mut patch = String::new();
    for edits in edits.chunk_by(|a, b| a.file == b.file) {
        let file = without_detours(&edits[0].file);
        patch += &format!("--- {file}\n+++ {file}\n");
        let mut shift = 0;
        // A line that is inserted in the place of the next edit joins its hunk.
        for hunk in edits.chunk_by(|a, b| a.line as usize + a.old.lines().count() == b.line as usize) {
            let old = String::from_iter(hunk.iter().map(|edit| edit.old.as_str()));
            let new = String::from_iter(hunk.iter().map(|edit| edit.new.as_str()));
            let (line, removed, added) =
                (i64::from(hunk[0].line), old.lines().count() as i64, new.lines().count() as i64);
            let side = |line: i64, count: i64| format!("{},{count}", line - i64::from(count == 0));
            patch += &format!("@@ -{} +{} @@\n", side(line, removed), side(line + shift, added));
            for (sign, line) in [('-', &old), ('+', &new)]
                .map(|(sign, text)| text.split_inclusive('\n').map(move |it| (sign, it)))
                .into_iter()
                .flatten()
            {
                patch += &format!(
                    "{sign}{line}{}",
                    if line.ends_with('\n') { "" } else { "\n\\ No newline at end of file\n" }
                );
            }
            shift += added - removed;
        }
    }
    let fits = |edit: &Edit| edit.whole_lines && !edit.file.contains(char::is_control);
    (!edits.is_empty() && edits.iter().all(fits)).then_some(patch)
}

/// `a/../b` as `b`. Git takes no path with `.` or `..` in it.
fn without_detours(path: &str) -> String {
    let mut parts = Vec::new();
    for part in path.split('/').filter(|part| *part != ".") {
        match parts.last() {
            Some(&last) if part == ".." && !matches!(last, "" | "..") => drop(parts.pop()),
            _ => parts.push(part),
        }
    }
    parts.join("/")
}
