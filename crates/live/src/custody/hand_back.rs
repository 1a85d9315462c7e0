//! Giving a group back. Every step can be repeated.

use plimsoll_model::{GroupName, Seconds};

use super::group::Settings;
use super::hold::Hold;
use super::lease::STALE_AFTER;
use super::ledger::Phase;
use super::{Note, timer};
use crate::{Aws, Error, ErrorKind, Result};

const ASKED: &str = "Someone ran `plimsoll run --hand-back`.";
const LOOK_AGAIN_AFTER: Seconds = Seconds(2);

/// Asks the holder to hand the group back, and does so itself if there is none or it stays silent. The copies that are
/// running then keep away from the group.
pub async fn hand_back(aws: &Aws, table: &str, group: &GroupName) -> Result<Vec<Note>> {
    let mut hold = Hold::open(aws, table, group).await?;
    if hold.table.halt(ASKED).await?.is_none_or(|item| item.ledger.is_none() && item.holder.is_empty()) {
        // A mistyped group or table must not pass for a success unremarked.
        return Ok(vec![Note::NothingHeld]);
    }
    let patience = aws.clock.uptime() + 4 * STALE_AFTER;
    while aws.clock.uptime() < patience {
        if hold.is_free().await? && hold.claim().await? {
            hold.give_back(ASKED).await?;
            hold.release().await?;
            return Ok(vec![Note::HandedBack { cause: ASKED.to_owned() }]);
        }
        aws.clock.sleep(LOOK_AGAIN_AFTER).await;
    }
    let message = format!("the copy {} still holds the group `{group}`", hold.item.holder);
    Err(Error::new(ErrorKind::Rejected, message).help("its log says why; stop it, and run this again"))
}

impl Hold {
    /// Undoes all that the ledger has. If a step fails the others are still made, and the timer and ledger stay.
    pub async fn give_back(&mut self, cause: &str) -> Result<()> {
        let Some(ledger) = self.ledger().cloned() else { return Ok(()) };
        // Without the table the group is still given back, for as long as the lease lasts.
        if self.record(|ledger| ledger.phase = Phase::Returning).await.is_err() {
            self.remember(|ledger| ledger.phase = Phase::Returning);
        }
        let (aws, group) = (self.aws().clone(), self.group().clone());
        let steps = [self.settle_raise(true).await.map(drop), self.restore().await, self.undo_drains().await];
        let resumed = self.switch("ResumeProcesses", &ledger.suspended).await;
        // A group that takes a write is there, whatever a read says.
        let is_there =
            resumed.as_ref().map_or_else(|it| it.kind != ErrorKind::Rejected, |()| !ledger.suspended.is_empty());
        if let Err(error) = steps.into_iter().chain([resumed]).collect::<Result<()>>()
            && (is_there || !matches!(Settings::find(&aws, &group).await, Ok(None)))
        {
            return Err(error);
        }
        if let Some(armed) = &ledger.timer {
            self.fenced(timer::disarm(&aws, &armed.schedule_group, &group)).await?;
        }
        self.store(None).await?;
        self.notes.push(Note::HandedBack { cause: cause.to_owned() });
        Ok(())
    }
}
