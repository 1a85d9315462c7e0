//! Turns a file into text.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use plimsoll_model::Diagnostic;

/// The largest YAML or JSON file that is read. CloudFormation itself takes 1 MB.
pub const DOCUMENT_LIMIT_MIB: u64 = 16;

/// The text of a file in UTF-8, or in UTF-16 with a byte-order mark.
pub fn read(path: &Path, limit_mib: u64) -> Result<String, Diagnostic> {
    let limit = limit_mib << 20;
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(limit + 1).read_to_end(&mut bytes))
        .map_err(|error| unreadable(path, &error))?;
    if bytes.len() as u64 > limit {
        let message = format!("{} is larger than the limit of {limit_mib} MiB", path.display());
        return Err(Diagnostic::unusable(message).help("check that it is the right file, or split it"));
    }
    let (text, _, malformed) = encoding_rs::UTF_8.decode(&bytes);
    if malformed || text.contains('\0') {
        let line = text.split(['\0', char::REPLACEMENT_CHARACTER]).next().unwrap_or_default().split('\n').count();
        let message = format!("line {line} of {} is not text in UTF-8 or UTF-16", path.display());
        return Err(Diagnostic::unusable(message).help("save the file as UTF-8"));
    }
    Ok(text.into_owned())
}

pub(crate) fn unreadable(path: &Path, error: &io::Error) -> Diagnostic {
    let (cause, help) = match error.kind() {
        io::ErrorKind::NotFound => ("there is no such file".to_owned(), "check the path"),
        io::ErrorKind::IsADirectory => ("it is a folder".to_owned(), "name a file in it"),
        _ => (error.to_string(), "check the file and its permissions"),
    };
    Diagnostic::unusable(format!("cannot read {}: {cause}", path.display())).help(help)
}
