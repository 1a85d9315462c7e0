//! Durable state: an account as rows in a SQLite file, brought up to date after each change.

mod database;
mod failure;
mod rows;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use plimsoll_catalog::Catalog;
use plimsoll_cloud::Extent;
use plimsoll_model::Diagnostic;

use self::database::Database;
use crate::Account;

/// Where an account is kept. The default keeps nothing.
#[derive(Default)]
pub struct Store(Option<Folder>);

struct Folder {
    path: PathBuf,
    database: Database,
    catalog: Arc<Catalog>,
    /// What the next write must hold: everything, unless the file has the account as it was at its last report.
    next_write: Extent,
}

impl Store {
    /// Opens or creates a state folder, and holds it until dropped. A new one has no account.
    pub fn open(path: &Path, catalog: Arc<Catalog>) -> Result<(Self, Option<Account>), Diagnostic> {
        let database = Database::open(path).map_err(|failure| failure.explain("open", path))?;
        let mut store = Self(Some(Folder { path: path.to_owned(), database, catalog, next_write: Extent::All }));
        let account = store.load()?;
        Ok((store, account))
    }

    /// The account as it was last stored. Later commits must be of this one.
    pub fn load(&mut self) -> Result<Option<Account>, Diagnostic> {
        let Some(Folder { path, database, catalog, next_write }) = &mut self.0 else { return Ok(None) };
        let account = rows::read(database, catalog).map_err(|failure| failure.explain("open", path))?;
        *next_write = if account.is_some() { Extent::Changed } else { Extent::All };
        Ok(account)
    }

    /// Stores what changed in the account, all of it or none. To undo a change that failed, [`Store::load`].
    pub fn commit(&mut self, account: &mut Account) -> Result<(), Diagnostic> {
        let Some(Folder { path, database, next_write, .. }) = &mut self.0 else {
            account.records.forget_changes();
            return Ok(());
        };
        let extent = std::mem::replace(next_write, Extent::All);
        let written = database.write(extent, |batch| rows::write(account, extent, batch));
        written.map_err(|failure| failure.explain("write", path))?;
        *next_write = Extent::Changed;
        Ok(())
    }

    /// As [`Store::commit`], for an account that takes the place of the stored one.
    pub fn reset(&mut self, account: &mut Account) -> Result<(), Diagnostic> {
        if let Some(folder) = &mut self.0 {
            folder.next_write = Extent::All;
        }
        self.commit(account)
    }
}
