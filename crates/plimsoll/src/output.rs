//! Results go to standard output, and everything else to standard error.

use std::io::{self, BufWriter, ErrorKind, StdoutLock, Write};
use std::path::Path;
use std::process::ExitCode;

use plimsoll_input::text;
use plimsoll_model::{Diagnostic, Errors, Level};

/// Writes a command's result, with its styles if standard output takes them.
pub fn result(text: &str) -> Result<(), Errors> {
    let mut stdout = anstream::stdout().lock();
    written(writeln!(stdout, "{}", text.trim_end()).and_then(|()| stdout.flush()))
}

/// Writes a result that has no styles and may be too large to hold as text.
pub fn stream(write: impl FnOnce(&mut BufWriter<StdoutLock>) -> io::Result<()>) -> Result<(), Errors> {
    let mut stdout = BufWriter::new(io::stdout().lock());
    written(write(&mut stdout).and_then(|()| stdout.flush()))
}

/// A reader that has seen enough, as `head` has, is no error.
fn written(outcome: io::Result<()>) -> Result<(), Errors> {
    match outcome {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(Diagnostic::unusable(format!("cannot write the result: {error}")).into())
        }
        _ => Ok(()),
    }
}

pub fn diagnostics(diagnostics: &[Diagnostic]) {
    aside(&plimsoll_report::diagnostics::render(diagnostics, source));
}

pub fn aside(text: &str) {
    // If standard error is gone, there is nowhere left to say so.
    let _ = write!(anstream::stderr(), "{text}");
}

/// The text of a file that a position names, unless it is not to be shown.
pub fn source(file: &str) -> Option<String> {
    // Only a regular file can be read a second time: a pipe would be empty, or would block.
    let path = Path::new(file);
    path.is_file()
        .then(|| text::read(path, text::DOCUMENT_LIMIT_MIB).ok())?
        .filter(|text| !plimsoll_input::may_hold_secrets(text))
}

/// Reports the errors, and gives the exit status for the worst of them.
pub fn failure(errors: &Errors) -> ExitCode {
    diagnostics(&errors.0);
    let is_unusable = errors.0.iter().any(|error| error.level == Level::Unusable);
    ExitCode::from(if is_unusable { 2 } else { 1 })
}
