//! Launching a chosen type: narrow the group to it, launch or raise the desired capacity, and restore the group.

use plimsoll_model::{Seconds, Time, TypeName};
use serde_json::{Value, json};

use super::group::size_of;
use super::hold::{Hold, nonce};
use super::ledger::{self, Bought, Order, Pending};
use super::source::Source;
use super::{Custody, Note, timer, unless_rejected};
use crate::{Error, ErrorKind, Result};

/// After this a launch with no answer either shows in the group or was never made, and its need may have passed.
const REPEAT_WITHIN: Seconds = Seconds::minutes(2);
/// How long a group has to launch what its desired capacity was raised for.
const RAISE_WITHIN: Seconds = Seconds(45);
/// A raise that has neither shown nor failed by then is left to the group.
const RAISE_OPEN_FOR: Seconds = Seconds::minutes(3);
/// For this long a read that shows a narrowing which has been undone is taken to be stale, and not to be an edit.
const STALE_WITHIN: Seconds = Seconds(30);

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Launched {
    /// Their types are what AWS launched, which need not be what was ordered.
    pub instances: Vec<Bought>,
    /// AWS's codes.
    pub errors: Vec<String>,
}

impl Launched {
    fn of(reply: &Value, at: Time) -> Self {
        fn list<'a>(holder: &'a Value, name: &str) -> impl Iterator<Item = &'a Value> + use<'a> {
            holder[name].as_array().into_iter().flatten()
        }
        let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
        let bought = |pool: &Value, id: &Value| Bought {
            instance: text(id).as_str().into(),
            instance_type: text(&pool["InstanceType"]).into(),
            zone: text(&pool["AvailabilityZone"]).into(),
            at,
        };
        let pools = list(reply, "Instances");
        Self {
            instances: pools.flat_map(|pool| list(pool, "InstanceIds").map(move |id| bought(pool, id))).collect(),
            errors: list(reply, "Errors").map(|error| text(&error["ErrorCode"])).collect(),
        }
    }
}

/// Some rejections say only that an earlier attempt with the same token is still under way.
fn is_refusal(error: &Error) -> bool {
    let is_about_token = error.code.as_ref().is_some_and(|code| code.starts_with("Idempotent"));
    matches!(error.kind, ErrorKind::Rejected | ErrorKind::Denied) && !is_about_token && !error.is("ResourceContention")
}

impl Custody {
    /// Launched, and not yet shown by a read.
    pub fn bought(&self) -> &[Bought] {
        self.hold.ledger().map_or(&[], |ledger| &ledger.bought)
    }

    /// Whether a purchase is open, or the group's types may not be its own.
    pub fn is_buying(&self) -> bool {
        self.hold.ledger().is_some_and(|ledger| ledger.pending.is_some() || !ledger.steered_to.is_empty())
    }

    /// False while an earlier purchase is open, or the timer is about to fire.
    pub fn can_launch(&self) -> bool {
        self.hold.ledger().is_some_and(|ledger| ledger.pending.is_none()) && self.timer_allows()
    }

    /// Buys up to 100 instances, within the group's maximum. The group stays narrowed until [`Self::rest`].
    pub async fn launch(&mut self, order: Order) -> Result<Launched> {
        if !self.can_launch() {
            return Err(Error::new(
                ErrorKind::Unreachable,
                "an earlier purchase is open, or the timer is about to fire",
            ));
        }
        let settings = self.hold.settings().await?;
        let order = Order { count: order.count.min(settings.max_size.saturating_sub(settings.desired)), ..order };
        if order.count == 0 {
            return Ok(Launched::default());
        }
        self.steer(&order, &settings.source).await?;
        if settings.source.allows_direct_launch() {
            let (token, at) = (format!("plimsoll-{}{}", nonce(), nonce()), self.now());
            let pending = Pending::Launch { order: order.clone(), token: token.clone(), at };
            self.hold.record(|ledger| ledger.pending = Some(pending)).await?;
            match self.send_launch(&order, &token).await {
                Err(error) if is_refusal(&error) => self.hold.notes.push(Note::FellBack { cause: error.message }),
                outcome => return outcome,
            }
        }
        self.raise(order, settings.desired).await
    }

    /// Restores the group's own types, unless it has yet to act on a raise. Returns the type of a raise that fell short.
    pub async fn rest(&mut self) -> Result<Option<TypeName>> {
        let fell_short = self.hold.settle_raise(false).await?;
        self.widen().await?;
        Ok(fell_short)
    }

    pub(super) async fn widen(&mut self) -> Result<()> {
        if !matches!(self.hold.taken()?.pending, Some(Pending::Raise { .. })) {
            self.hold.restore().await?;
            self.set_timer().await?;
        }
        Ok(())
    }

    /// Learns the outcome of a launch that had no answer, whichever copy began it.
    pub(super) async fn finish_launch(&mut self) -> Result<()> {
        let Some(Pending::Launch { order, token, at }) = self.hold.taken()?.pending.clone() else { return Ok(()) };
        if self.now() - at > REPEAT_WITHIN {
            return self.hold.record(|ledger| ledger.pending = None).await;
        }
        if self.timer_allows() {
            self.steer(&order, &self.hold.settings().await?.source).await?;
            let instances = self.send_launch(&order, &token).await?.instances.len();
            self.hold.notes.push(Note::LaunchRepeated { instances });
        }
        Ok(())
    }

    fn timer_allows(&self) -> bool {
        let armed = self.hold.ledger().and_then(|ledger| ledger.timer.as_ref());
        armed.is_some_and(|armed| self.now() + timer::MARGIN < armed.deadline)
    }

    async fn steer(&mut self, order: &Order, current: &Source) -> Result<()> {
        let resting = self.hold.adopt(current)?;
        let Some(narrowed) = resting.narrowed_to(&order.instance_type).filter(|_| order.steer) else {
            return self.hold.restore().await;
        };
        if narrowed != *current {
            self.hold.record(|ledger| ledger.steered_to.push(order.instance_type.clone())).await?;
            self.set_timer().await?;
            self.hold.set_source(&narrowed).await?;
        }
        Ok(())
    }

    /// The token stays in the ledger until AWS has answered for it.
    async fn send_launch(&mut self, order: &Order, token: &str) -> Result<Launched> {
        let request = json!({"ClientToken": token, "RequestedCapacity": order.count,
            "AvailabilityZones": [order.zone], "RetryStrategy": "none"});
        let outcome = self.hold.change("LaunchInstances", request).await.map(|reply| Launched::of(&reply, self.now()));
        if outcome.as_ref().err().is_none_or(is_refusal) {
            self.hold.remember(|ledger| {
                ledger.pending = None;
                ledger.bought.extend(outcome.iter().flat_map(|launched| launched.instances.clone()));
            });
        }
        outcome
    }

    /// The new capacity is absolute, so a repeated call buys no more. `from` is what it was before the purchase began:
    /// a launch that was refused at its last attempt may have been made at an earlier one.
    async fn raise(&mut self, order: Order, from: u32) -> Result<Launched> {
        let settings = self.hold.settings().await?;
        if settings.desired != from {
            let message = "the desired capacity changed during a purchase, which is therefore planned again";
            return Err(Error::new(ErrorKind::NoAnswer, message));
        }
        let raised = order.count.min(settings.max_size.saturating_sub(settings.desired));
        let (to, at) = (settings.desired + raised, self.now());
        let pending = Pending::Raise { order: Order { count: raised, ..order }, to, at };
        self.hold.record(|ledger| ledger.pending = Some(pending)).await?;
        self.hold.set_desired(to).await?;
        Ok(Launched::default())
    }
}

impl Hold {
    /// Takes whatever others have changed in `current` for the group's own setting, and returns that.
    pub fn adopt(&mut self, current: &Source) -> Result<Source> {
        let resting = self.taken()?.unsteered(current);
        if resting != self.taken()?.resting {
            let (types, at) = &self.last_undone;
            if self.now() - *at < STALE_WITHIN
                && current.widened(&self.taken()?.resting, types) == self.taken()?.resting
            {
                return Err(Error::new(ErrorKind::NoAnswer, "the group still shows a narrowing that has been undone"));
            }
            self.remember(|ledger| ledger.resting = resting.clone());
            self.notes.push(Note::GroupEdited);
        }
        Ok(resting)
    }

    pub async fn restore(&mut self) -> Result<()> {
        if self.taken()?.steered_to.is_empty() {
            return Ok(());
        }
        let (before, current) = (self.taken()?.resting.clone(), self.settings().await?.source);
        let resting = self.adopt(&current)?;
        if resting != current {
            self.set_source(&resting).await?;
        } else if current == before {
            // Either the narrowing was refused or the read is stale. Only a refusal that will last ends the attempts.
            match self.set_source(&resting).await {
                Err(error) if error.is_busy() => return Err(error),
                outcome => unless_rejected(outcome)?,
            }
        }
        self.last_undone = (self.taken()?.steered_to.clone(), self.now());
        self.record(|ledger| ledger.steered_to.clear()).await
    }

    /// Closes a raise that the group has met or has had its time for. What it has failed to launch is taken back, or
    /// it would keep trying. That takes more than a read without the instances: if they were there after all, the group
    /// would terminate others of its own choice.
    pub async fn settle_raise(&mut self, at_once: bool) -> Result<Option<TypeName>> {
        let Some(Pending::Raise { order, to, at }) = self.taken()?.pending.clone() else { return Ok(None) };
        let group = self.with_members().await?;
        let lowered_to = |reached: u32| ledger::lowered(to, order.count, group.desired, reached.max(group.min_size));
        let (age, mut lowered) = (self.now() - at, lowered_to(size_of(&group)));
        if lowered.is_some() {
            if !at_once && age < RAISE_WITHIN {
                return Ok(None);
            }
            let attempts = self.launches_since(at).await?;
            let reached = size_of(&group).max(to.saturating_sub(order.count) + attempts.not_failed);
            lowered = lowered_to(reached).filter(|_| attempts.failed > 0);
            match lowered {
                Some(lowered) => self.set_desired(lowered).await?,
                None if !at_once && age < RAISE_OPEN_FOR => return Ok(None),
                None => {}
            }
        }
        self.record(|ledger| ledger.pending = None).await?;
        Ok(lowered.map(|_| order.instance_type))
    }
}
