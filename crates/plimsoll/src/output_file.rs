//! A file of results that appears whole or not at all.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use plimsoll_model::Diagnostic;
use plimsoll_report::html::Document;
use tempfile::TempPath;

/// Until [`OutputFile::keep`], what is written goes to a temporary file, which dropping this removes.
pub struct OutputFile {
    path: PathBuf,
    writer: BufWriter<File>,
    /// `None` for a pipe or a device, which is written to and must not be replaced.
    temporary: Option<TempPath>,
}

impl OutputFile {
    pub fn create(path: &Path, inputs: &[PathBuf]) -> Result<Self, Diagnostic> {
        let real = path.canonicalize().unwrap_or_else(|_| path.to_owned());
        if inputs.iter().any(|input| input.canonicalize().is_ok_and(|input| input == real)) {
            let message = format!("{} is an input of this run, and would be overwritten", path.display());
            return Err(Diagnostic::unusable(message).help("name another file"));
        }
        let (file, temporary) = open(&real).map_err(|error| unwritable(path, &error))?;
        Ok(Self { path: real, writer: BufWriter::new(file), temporary })
    }

    /// Refuses to be the same file as another output, as one would replace the other.
    pub fn apart_from<'a>(self, others: impl IntoIterator<Item = &'a PathBuf>) -> Result<Self, Diagnostic> {
        let real = |path: &Path| path.canonicalize().or_else(|_| std::path::absolute(path)).ok();
        match others.into_iter().find(|other| self.temporary.is_some() && real(other) == real(&self.path)) {
            Some(other) => Err(Diagnostic::unusable(format!("{} is named for two outputs", other.display()))
                .help("give each its own file")),
            None => Ok(self),
        }
    }

    /// Each file's path and text. No file is replaced until all are written.
    pub fn save_all(files: &[(PathBuf, String)], inputs: &[PathBuf]) -> Result<(), Diagnostic> {
        let written = files.iter().map(|(path, text)| Self::create(path, inputs)?.with(text));
        written.collect::<Result<Vec<_>, _>>()?.into_iter().try_for_each(Self::keep)
    }

    pub fn with(mut self, text: &str) -> Result<Self, Diagnostic> {
        let outcome = self.writer.write_all(text.as_bytes()).and_then(|()| self.writer.flush());
        outcome.map_err(|error| self.failed(&error))?;
        Ok(self)
    }

    pub fn keep_page(mut self, page: Document) -> Result<(), Diagnostic> {
        page.write(&mut self.writer).map_err(|error| self.failed(&error))?;
        self.keep()
    }

    pub fn writer(&mut self) -> &mut (impl Write + use<>) {
        &mut self.writer
    }

    pub fn failed(&self, error: &io::Error) -> Diagnostic {
        unwritable(&self.path, error)
    }

    pub fn keep(mut self) -> Result<(), Diagnostic> {
        self.writer.flush().map_err(|error| self.failed(&error))?;
        let Some(temporary) = self.temporary else { return Ok(()) };
        temporary.persist(&self.path).map_err(|failure| unwritable(&self.path, &failure.error))
    }
}

fn open(path: &Path) -> io::Result<(File, Option<TempPath>)> {
    if path.metadata().is_ok_and(|existing| !existing.is_file()) {
        return Ok((File::options().write(true).open(path)?, None));
    }
    // Not `tempfile_in`, whose files only their owner may read.
    let folder = path.parent().unwrap_or(path);
    let temporary = tempfile::Builder::new().prefix(".plimsoll-").make_in(folder, |path| File::create_new(path))?;
    let (file, temporary) = temporary.into_parts();
    Ok((file, Some(temporary)))
}

fn unwritable(path: &Path, error: &io::Error) -> Diagnostic {
    let cause = match error.kind() {
        io::ErrorKind::NotFound => "there is no such folder to write in".to_owned(),
        kind => kind.to_string(),
    };
    Diagnostic::unusable(format!("cannot write {}: {cause}", path.display()))
        .help("name a file in a folder that exists, has room and may be written to")
}
