//! The state as rows of JSON: one for each entity and timer, so that storing a change costs as much as the change.
//!
//! Kinds, keys and JSON are part of the stored format, which every later release must open.

use serde::Serialize;
use serde::de::DeserializeOwned;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Row {
    /// The service and its field, such as `ecs.tasks`.
    pub kind: &'static str,
    /// An id. The row without one holds a lone value, or the next id of its kind.
    pub key: Option<u64>,
    /// `None` for what was removed.
    pub json: Option<String>,
}

/// Which rows to report.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extent {
    All,
    /// At least those that differ from the last report.
    Changed,
}

#[derive(Debug, thiserror::Error)]
pub enum RowError {
    #[error("there is no such kind of row")]
    Unknown,
    #[error(transparent)]
    Json(#[from] serde_json::Error),
}

pub(crate) struct Report {
    pub extent: Extent,
    pub rows: Vec<Row>,
}

impl Report {
    /// Fails on what could not be read back, such as an infinite number: storing that would lose everything.
    pub fn add<T: Serialize + DeserializeOwned>(
        &mut self,
        kind: &'static str,
        key: Option<u64>,
        value: Option<&T>,
    ) -> Result<(), RowError> {
        let json = value.map(serde_json::to_string).transpose()?;
        json.as_deref().map(serde_json::from_str::<T>).transpose()?;
        self.rows.push(Row { kind, key, json });
        Ok(())
    }
}

/// Declares a service's state, so that no field can be left out of what is stored.
///
/// `values` are reported with every change, so they must be few and small. `indexes` are rebuilt on restoring.
macro_rules! state {
    ($name:ident as $service:literal {
        tables { $($(#[$table_doc:meta])* $table:ident: $table_type:ty,)* }
        $(values { $($(#[$value_doc:meta])* $value:ident: $value_type:ty,)* })?
        indexes { $($(#[$index_doc:meta])* $index:ident: $index_type:ty,)* }
    }) => {
        #[derive(Clone, Debug, Default, serde::Serialize, serde::Deserialize)]
        pub(crate) struct $name {
            $($(#[$table_doc])* $table: $table_type,)*
            $($($(#[$value_doc])* $value: $value_type,)*)?
            $($(#[$index_doc])* #[serde(skip)] $index: $index_type,)*
        }

        impl $name {
            pub fn report(&mut self, report: &mut $crate::rows::Report) -> Result<(), $crate::RowError> {
                $(self.$table.report(concat!($service, ".", stringify!($table)), report)?;)*
                $($(report.add(concat!($service, ".", stringify!($value)), None, Some(&self.$value))?;)*)?
                Ok(())
            }

            pub fn read_row(&mut self, field: &str, key: Option<u64>, json: &str) -> Result<(), $crate::RowError> {
                match field {
                    $(stringify!($table) => self.$table.read_row(key, json)?,)*
                    $($(stringify!($value) => self.$value = serde_json::from_str(json)?,)*)?
                    _ => return Err($crate::RowError::Unknown),
                }
                Ok(())
            }
        }
    };
}
pub(crate) use state;

/// Stores a queue that is mostly repeats as each item and how often it comes.
pub(crate) mod runs {
    use std::collections::VecDeque;

    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    pub fn serialize<T: PartialEq + Serialize, S: Serializer>(queue: &VecDeque<T>, to: S) -> Result<S::Ok, S::Error> {
        to.collect_seq(Vec::from_iter(queue).chunk_by(|a, b| a == b).map(|run| (run[0], run.len())))
    }

    pub fn deserialize<'de, T: Clone + Deserialize<'de>, D: Deserializer<'de>>(
        from: D,
    ) -> Result<VecDeque<T>, D::Error> {
        let runs = Vec::<(T, usize)>::deserialize(from)?;
        Ok(runs.into_iter().flat_map(|(item, count)| std::iter::repeat_n(item, count)).collect())
    }
}
