//! Results go to standard output, and everything else to standard error.

use std::io::{ErrorKind, Write};
use std::process::ExitCode;

use plimsoll_model::{Diagnostic, Errors, Level};

/// Writes a command's result. A reader that has seen enough, as `head` has, is no error.
pub fn result(text: &str) -> Result<(), Errors> {
    let mut stdout = anstream::stdout().lock();
    match writeln!(stdout, "{}", text.trim_end()).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(Diagnostic::unusable(format!("cannot write the result: {error}")).into())
        }
        _ => Ok(()),
    }
}

pub fn diagnostics(diagnostics: &[Diagnostic]) {
    let mut stderr = anstream::stderr().lock();
    for diagnostic in diagnostics {
        let help = diagnostic.help.as_ref().map(|help| format!("\n  help: {help}")).unwrap_or_default();
        // If standard error is gone, there is nowhere left to say so.
        let _ = writeln!(stderr, "{diagnostic}{help}");
    }
}

/// Reports the errors, and gives the exit status for the worst of them.
pub fn failure(errors: &Errors) -> ExitCode {
    diagnostics(&errors.0);
    let is_unusable = errors.0.iter().any(|error| error.level == Level::Unusable);
    ExitCode::from(if is_unusable { 2 } else { 1 })
}
