//! An account as rows, and back.

use std::sync::Arc;

use plimsoll_catalog::Catalog;
use plimsoll_cloud::{Cloud, Extent, Row, RowError, State};
use serde_json::Value;

use super::database::{Batch, Database};
use super::failure::Failure;
use crate::Account;
use crate::records::Records;

const REGION: &str = "region";
/// Followed by the name of a shelf.
const RECORDS: &str = "records.";

pub fn write(account: &mut Account, extent: Extent, batch: &mut Batch) -> Result<(), Failure> {
    for Row { kind, key, json } in account.cloud.take_rows(extent).map_err(Failure::Unstorable)? {
        batch.set(kind, &key.map(|id| id.to_string()).unwrap_or_default(), json.as_deref())?;
    }
    let records = &mut account.records;
    if extent == Extent::Changed {
        let mut changed = records.take_changed();
        return changed.try_for_each(|(shelf, key, json)| batch.set(&format!("{RECORDS}{shelf}"), &key, json));
    }
    records.forget_changes();
    records.all().try_for_each(|(shelf, key, json)| batch.set(&format!("{RECORDS}{shelf}"), key, Some(json)))?;
    batch.set(REGION, "", Some(&Value::from(account.cloud.catalog().region().as_str()).to_string()))
}

/// `None` if nothing was ever stored.
///
/// Rows of an older format are to be brought up to date here, on their way to `read_row` and `restore`, and then stored
/// whole. So far there is one format. A new table, or a new field with a default, needs no step.
pub fn read(database: &Database, catalog: &Arc<Catalog>) -> Result<Option<Account>, Failure> {
    let (mut state, mut records, mut region) = (State::default(), Records::default(), None::<String>);
    let mut take = |kind: &str, key: &str, json: &str| {
        if let Some(shelf) = kind.strip_prefix(RECORDS) {
            records.restore(shelf, key.to_owned(), json.to_owned());
        } else if kind == REGION {
            region = serde_json::from_str(json)?;
        } else {
            state.read_row(kind, key.parse().ok(), json)?;
        }
        Ok::<_, RowError>(())
    };
    database.read(|kind, key, json| take(kind, key, json).map_err(|cause| Failure::row(kind, key, cause)))?;
    match region {
        None => Ok(None),
        Some(stored) if stored != catalog.region().as_str() => Err(Failure::OtherRegion(stored)),
        Some(_) => Ok(Some(Account::new(Cloud::restore(catalog.clone(), state), records))),
    }
}
