//! One copy's lease on a group, with the ledger that comes with it. Every write to the group passes its fence.

use std::time::Duration;

use plimsoll_model::{GroupName, Time, TypeName};

use super::Note;
use super::item::{Item, Table};
use super::lease::{Tenure, Watch};
use super::ledger::Ledger;
use crate::{Aws, Error, ErrorKind, Result};

pub struct Hold {
    pub table: Table,
    /// As last read or written. The holder may also forget in it what needs no undoing.
    pub item: Item,
    pub watch: Watch,
    pub notes: Vec<Note>,
    /// The types that the group was last restored from, and when.
    pub last_undone: (Vec<TypeName>, Time),
    me: String,
    tenure: Option<Tenure>,
}

impl Hold {
    pub async fn open(aws: &Aws, table: &str, group: &GroupName) -> Result<Self> {
        let table = Table { aws: aws.clone(), name: table.to_owned(), group: group.clone() };
        let item = table.read().await?.unwrap_or_default();
        let host = std::env::var("HOSTNAME").unwrap_or_else(|_| "plimsoll".to_owned());
        let me = format!("{host}/{}/{}", std::process::id(), nonce());
        let (watch, notes, last_undone, tenure) = Default::default();
        Ok(Self { table, item, watch, notes, last_undone, me, tenure })
    }

    pub fn aws(&self) -> &Aws {
        &self.table.aws
    }

    pub fn group(&self) -> &GroupName {
        &self.table.group
    }

    pub fn is_held(&self) -> bool {
        self.tenure.is_some()
    }

    /// Whether the lease is fresh enough to write under.
    pub fn may_write(&self) -> bool {
        self.time_left().is_some()
    }

    /// `None` unless this copy has the lease and the group is taken.
    pub fn ledger(&self) -> Option<&Ledger> {
        self.item.ledger.as_ref().filter(|_| self.is_held())
    }

    pub fn taken(&self) -> Result<&Ledger> {
        self.ledger().ok_or_else(|| self.not_held())
    }

    /// Reads the item, and says whether the lease can be claimed.
    pub async fn is_free(&mut self) -> Result<bool> {
        // If someone has deleted the item, what it last said is all that is left to undo the take-over by.
        if let Some(item) = self.table.read().await? {
            self.item = item;
        }
        let is_stale = self.watch.is_stale(self.item.beat, self.uptime());
        Ok(is_stale || self.item.holder.is_empty() || self.item.holder == self.me)
    }

    /// Of several copies that found the lease free, one gets it.
    pub async fn claim(&mut self) -> Result<bool> {
        let tenure = self.new_tenure();
        if let Some(item) = self.table.claim(&self.me, self.item.beat, self.item.ledger.as_ref()).await? {
            (self.item, self.tenure) = (item, Some(tenure));
        }
        Ok(self.is_held())
    }

    /// Renews the lease if that is due. It may turn out to be lost.
    pub async fn renew(&mut self) -> Result<()> {
        if self.tenure.is_some_and(|tenure| tenure.is_due(self.uptime(), self.now())) {
            self.store(self.item.ledger.clone()).await?;
        }
        Ok(())
    }

    /// Stores a change of the ledger. On an error the call that it covers must not be made.
    pub async fn record(&mut self, change: impl FnOnce(&mut Ledger)) -> Result<()> {
        let mut ledger = self.taken()?.clone();
        change(&mut ledger);
        self.store(Some(ledger)).await
    }

    /// For a change that does no harm if it is lost. It is stored with the next write.
    pub fn remember(&mut self, change: impl FnOnce(&mut Ledger)) {
        if let (Some(_), Some(ledger)) = (self.tenure, &mut self.item.ledger) {
            change(ledger);
        }
    }

    pub async fn store(&mut self, ledger: Option<Ledger>) -> Result<()> {
        if !self.is_held() {
            return Err(self.not_held());
        }
        let tenure = self.new_tenure();
        self.item.beat += 1;
        let Some(item) = self.table.store(&self.me, &self.me, self.item.beat, ledger.as_ref()).await? else {
            self.tenure = None;
            self.notes.push(Note::LostLease);
            return Err(self.not_held());
        };
        (self.item, self.tenure) = (item, Some(tenure));
        Ok(())
    }

    /// Lets another copy claim the lease at once.
    pub async fn release(&mut self) -> Result<()> {
        if self.tenure.take().is_some() {
            self.table.store(&self.me, "", self.item.beat + 1, self.item.ledger.as_ref()).await?;
        }
        Ok(())
    }

    /// Makes a write to AWS while no rival can have the lease, and gives up its retries before one could.
    pub async fn fenced<T, E: Into<Error>>(&mut self, write: impl Future<Output = Result<T, E>>) -> Result<T> {
        let renewal = self.renew().await;
        let Some(left) = self.time_left() else {
            return Err(renewal.err().unwrap_or_else(|| self.not_held()));
        };
        let late = |_| Error::new(ErrorKind::NoAnswer, "a write had no answer before the lease ran out");
        tokio::time::timeout(left, write).await.map_err(late)?.map_err(Into::into)
    }

    pub fn now(&self) -> Time {
        self.aws().clock.now()
    }

    fn new_tenure(&self) -> Tenure {
        Tenure { renewed: self.uptime(), date: self.now() }
    }

    fn time_left(&self) -> Option<Duration> {
        self.tenure?.left(self.uptime(), self.now())
    }

    fn uptime(&self) -> Duration {
        self.aws().clock.uptime()
    }

    /// Not `Rejected`, which callers take for AWS's own last word on a call.
    fn not_held(&self) -> Error {
        Error::new(ErrorKind::Unreachable, format!("this copy does not hold the group `{}`", self.group()))
    }
}

pub fn nonce() -> String {
    format!("{:016x}", crate::random())
}
