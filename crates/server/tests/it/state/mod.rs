//! The state folder.

mod refusals;
mod releases;
mod sample;
mod writes;

use std::fs;
use std::path::PathBuf;
use std::sync::{Arc, LazyLock};

use plimsoll_catalog::Catalog;
use plimsoll_model::{Diagnostic, Seconds};
use plimsoll_server::store::Store;
use rusqlite::Connection;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::aws::Aws;

static CATALOG: LazyLock<Arc<Catalog>> = LazyLock::new(|| Aws::new().0.cloud.catalog().clone());

struct Folder(TempDir);

impl Folder {
    fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    fn holding(aws: &mut Aws) -> Self {
        let folder = Self::new();
        folder.open().0.reset(&mut aws.0).unwrap();
        folder
    }

    fn try_open(&self) -> Result<(Store, Aws), Diagnostic> {
        let (store, account) = Store::open(self.0.path(), CATALOG.clone())?;
        Ok((store, account.map_or_else(Aws::new, Aws)))
    }

    fn open(&self) -> (Store, Aws) {
        self.try_open().unwrap()
    }

    fn file(&self) -> PathBuf {
        self.0.path().join("state.sqlite")
    }

    fn sql(&self) -> Connection {
        Connection::open(self.file()).unwrap()
    }

    /// The kind, key and JSON of each.
    fn rows(&self) -> Vec<(String, String, String)> {
        let connection = self.sql();
        let mut select = connection.prepare("SELECT kind, key, json FROM state").unwrap();
        select.query_map([], |row| row.try_into()).unwrap().map(Result::unwrap).collect()
    }
}

fn with_clusters(count: usize) -> Aws {
    let mut aws = Aws::new();
    (0..count).for_each(|number| _ = aws.call("ecs:CreateCluster", json!({"clusterName": format!("c{number}")})));
    aws
}
