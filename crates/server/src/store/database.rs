//! Checksummed rows in one SQLite file.
//!
//! The file has a rollback journal and not a write-ahead log, so that it alone holds every answered write: SQLite would
//! silently skip a log that was damaged, or left behind by a copy.

use std::fs;
use std::path::Path;
use std::time::Duration;

use plimsoll_cloud::Extent;
use rusqlite::{Connection, OptionalExtension, Transaction, TransactionBehavior};

use super::failure::Failure;

/// Goes up with any change to what is stored, so that an older release refuses what it would not keep whole.
pub const FORMAT: i32 = 1;
pub const FILE: &str = "state.sqlite";
/// Is there while a state is being made, which tells a first start that was killed from a file that was emptied.
const MARK_OF_NEW: &str = ".new";
const APPLICATION: i32 = i32::from_be_bytes(*b"plim");

/// The sum of the checksums shows a row that is missing or out of date, which its own checksum cannot.
const SCHEMA: &str = "
    CREATE TABLE state (
        kind TEXT NOT NULL, key TEXT NOT NULL, json TEXT NOT NULL, checksum INTEGER NOT NULL, PRIMARY KEY (kind, key)
    ) STRICT, WITHOUT ROWID;
    CREATE TABLE total (checksum INTEGER NOT NULL) STRICT;
    INSERT INTO total VALUES (0);";

pub struct Database(Connection);

/// Writes that are stored together.
pub struct Batch<'a> {
    transaction: Transaction<'a>,
    /// By how much they change the sum of the checksums.
    difference: i64,
}

impl Database {
    pub fn open(folder: &Path) -> Result<Self, Failure> {
        let path = std::path::absolute(folder)?.join(FILE);
        let mark = folder.join(MARK_OF_NEW);
        if !path.try_exists()? {
            prepare_folder(folder)?;
            fs::write(&mark, "")?;
        }
        let mut connection = Connection::open(path)?;
        // A server that was just killed may take a moment to let go.
        connection.busy_timeout(Duration::from_millis(500))?;
        connection.execute_batch("PRAGMA locking_mode = EXCLUSIVE; PRAGMA synchronous = FULL")?;
        let transaction = connection.transaction_with_behavior(TransactionBehavior::Exclusive)?;
        let number = |pragma| transaction.pragma_query_value(None, pragma, |row| row.get::<_, i32>(0));
        match (number("application_id")?, number("user_version")?, number("schema_version")?) {
            (0, 0, 0) if !mark.try_exists()? => return Err(Failure::Damaged("it is empty".into())),
            (0, 0, 0) => {
                transaction.pragma_update(None, "application_id", APPLICATION)?;
                transaction.pragma_update(None, "user_version", FORMAT)?;
                transaction.execute_batch(SCHEMA)?;
            }
            (APPLICATION, 1..=FORMAT, _) => {
                let verdict: String = transaction.query_row("PRAGMA integrity_check(1)", [], |row| row.get(0))?;
                if verdict != "ok" {
                    return Err(Failure::Damaged(verdict));
                }
            }
            (APPLICATION, format, _) if format > FORMAT => return Err(Failure::Newer(format)),
            _ => return Err(Failure::Foreign(FILE.into())),
        }
        transaction.commit()?;
        if mark.try_exists()? {
            fs::remove_file(mark)?;
        }
        Ok(Self(connection))
    }

    /// Gives each row's kind, key and JSON. None can be trusted until this has succeeded.
    pub fn read(&self, mut take: impl FnMut(&str, &str, &str) -> Result<(), Failure>) -> Result<(), Failure> {
        let mut statement = self.0.prepare("SELECT kind, key, json, checksum FROM state")?;
        let (mut rows, mut sum) = (statement.query([])?, 0);
        while let Some(row) = rows.next()? {
            let (kind, key, json, stored): (String, String, String, i64) = row.try_into()?;
            if checksum(&kind, &key, &json) != stored {
                return Err(Failure::row(&kind, &key, "it does not match its checksum"));
            }
            sum += stored;
            take(&kind, &key, &json)?;
        }
        let total: i64 = self.0.query_row("SELECT checksum FROM total", [], |row| row.get(0))?;
        if sum == total { Ok(()) } else { Err(Failure::Damaged("rows are missing or out of date".into())) }
    }

    /// With [`Extent::All`], the batch takes the place of every row.
    pub fn write(
        &mut self,
        extent: Extent,
        fill: impl FnOnce(&mut Batch) -> Result<(), Failure>,
    ) -> Result<(), Failure> {
        let mut batch = Batch { transaction: self.0.transaction()?, difference: 0 };
        if extent == Extent::All {
            batch.transaction.execute_batch("DELETE FROM state; UPDATE total SET checksum = 0")?;
        }
        fill(&mut batch)?;
        let Batch { transaction, difference } = batch;
        if difference != 0 {
            transaction.prepare_cached("UPDATE total SET checksum = checksum + ?1")?.execute([difference])?;
        }
        Ok(transaction.commit()?)
    }
}

impl Batch<'_> {
    /// Writes a row, or without JSON removes it. A batch that alters no row does not reach the disk.
    pub fn set(&mut self, kind: &str, key: &str, json: Option<&str>) -> Result<(), Failure> {
        let sql = |text| self.transaction.prepare_cached(text);
        let mut select = sql("SELECT json = ?3, checksum FROM state WHERE kind = ?1 AND key = ?2")?;
        let old: Option<(Option<bool>, i64)> = select.query_row((kind, key, json), |row| row.try_into()).optional()?;
        match (old, json) {
            (None, None) | (Some((Some(true), _)), _) => return Ok(()),
            (_, None) => drop(sql("DELETE FROM state WHERE kind = ?1 AND key = ?2")?.execute((kind, key))?),
            (_, Some(json)) => {
                let checksum = checksum(kind, key, json);
                sql("REPLACE INTO state VALUES (?1, ?2, ?3, ?4)")?.execute((kind, key, json, checksum))?;
                self.difference += checksum;
            }
        }
        self.difference -= old.map_or(0, |(_, checksum)| checksum);
        Ok(())
    }
}

fn checksum(kind: &str, key: &str, json: &str) -> i64 {
    let mut hasher = crc32fast::Hasher::new();
    [kind, "\n", key, "\n", json].iter().for_each(|part| hasher.update(part.as_bytes()));
    hasher.finalize().into()
}

/// A new state goes into an empty folder. Hidden files do not count, nor does what a new volume holds.
fn prepare_folder(folder: &Path) -> Result<(), Failure> {
    fs::create_dir_all(folder)?;
    for entry in fs::read_dir(folder)? {
        let name = entry?.file_name().to_string_lossy().into_owned();
        if !name.starts_with('.') && name != "lost+found" {
            return Err(Failure::Foreign(name));
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_batch_that_fills_the_disk_leaves_the_rows_as_they_were() {
        let folder = tempfile::tempdir().unwrap();
        let mut database = Database::open(folder.path()).unwrap();
        database.write(Extent::All, |batch| batch.set("kind", "old", Some("1"))).unwrap();
        database.0.pragma_update(None, "max_page_count", 8).unwrap();
        for extent in [Extent::Changed, Extent::All] {
            let written = database.write(extent, |batch| {
                batch.set("kind", "old", Some("2"))?;
                batch.set("kind", "new", Some(&"9".repeat(100_000)))
            });
            assert!(matches!(written, Err(Failure::Full)), "{written:?}");
            let mut rows = Vec::new();
            let keep = |_: &str, key: &str, json: &str| {
                rows.push(format!("{key}={json}"));
                Ok(())
            };
            database.read(keep).unwrap();
            assert_eq!(rows, ["old=1"]);
        }
    }
}
