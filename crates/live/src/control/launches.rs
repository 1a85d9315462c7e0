//! Carrying out a plan's launches.

use plimsoll_model::{Rate, Seconds, Time};
use plimsoll_planner::{Action, OfferId, Reason, Snapshot, Status, ZoneId};

use super::event::{Caution, Event};
use super::station::Hands;
use super::watch::Launch;
use crate::custody::{Launched, Order, size_of};
use crate::view::Group;
use crate::{ErrorKind, Result};

const INSTANCES_A_CALL: u32 = 100;
/// With steering, more would outlast a cycle at two calls a second. The rest is planned again.
const MOST_A_CYCLE: usize = 5;
/// How long instances that the group itself is about to launch are waited for.
const PATIENCE: Seconds = Seconds::MINUTE;
/// These are the account's limits, which another pool would meet too.
const QUOTA_ERRORS: [&str; 4] =
    ["VcpuLimitExceeded", "MaxSpotInstanceCountExceeded", "MaxFleetCountExceeded", "InstanceLimitExceeded"];

#[derive(Default)]
pub struct Launches {
    /// Since when the group has had fewer instances than it desires.
    short_since: Option<Time>,
}

impl Launches {
    /// Leaves the group steered: [`rest`] has to follow, whatever the outcome.
    pub async fn carry_out(&mut self, hands: &mut Hands<'_>, plan: &[(Action, Reason)]) -> Result<()> {
        let is_waiting = self.waits_for(hands.group, hands.mirror.snapshot().now);
        let launches = plan.iter().filter_map(|&(action, reason)| match action {
            Action::Launch { offer, zone, count } => Some((offer, zone, count, reason)),
            _ => None,
        });
        for (offer, zone, count, reason) in launches.take(MOST_A_CYCLE) {
            if is_waiting && hands.custody.can_launch() {
                hands.voice.withhold(None, Caution::GroupIsLaunching);
            }
            if is_waiting || !hands.custody.can_launch() {
                break;
            }
            let count = within_cap(hands, offer, zone, count.min(INSTANCES_A_CALL));
            if count > 0 {
                hands.voice.decide(Action::Launch { offer, zone, count }, reason, hands.mirror);
                launch(hands, offer, zone, count).await?;
            }
        }
        Ok(())
    }

    fn waits_for(&mut self, group: &Group, now: Time) -> bool {
        self.short_since = (size_of(group) < group.desired).then(|| self.short_since.unwrap_or(now));
        self.short_since.is_some_and(|since| now < since + PATIENCE)
    }
}

/// Gives the group its own types back.
pub async fn rest(hands: &mut Hands<'_>) -> Result<()> {
    if let Some(instance_type) = hands.custody.rest().await? {
        let failed = hands.mirror.snapshot().offers.iter().position(|offer| offer.instance_type == instance_type);
        hands.mirror.note_failures(hands.clock.now(), |offer, _| Some(offer.0) == failed);
        hands.voice.say(&Event::LaunchRefused { instance_type, zone: None, codes: Vec::new() });
    }
    Ok(())
}

fn within_cap(hands: &mut Hands<'_>, offer: OfferId, zone: ZoneId, count: u32) -> u32 {
    let Some(cap) = hands.settings.most_spend else { return count };
    let (allowed, now) = (affordable(hands.mirror.snapshot(), cap, offer, zone).min(count), hands.clock.now());
    if allowed < count {
        hands.voice.withhold(None, Caution::SpendCap { usd_per_hour: cap.dollars() });
        hands.watch.saw_limit(now);
        // A cheaper type may still fit under the cap.
        hands.mirror.note_failures(now, |dear, _| dear == offer);
    }
    allowed
}

fn affordable(snapshot: &Snapshot, cap: Rate, offer: OfferId, zone: ZoneId) -> u32 {
    let staying = snapshot.instances.iter().filter(|instance| instance.status != Status::Leaving);
    let left = cap - staying.map(|instance| instance.rate).sum();
    snapshot[offer].rates[zone.0]
        .map_or(0, |rate| (left.nanos() / rate.nanos().max(1)).clamp(0, u32::MAX.into()) as u32)
}

async fn launch(hands: &mut Hands<'_>, offer: OfferId, zone: ZoneId, count: u32) -> Result<()> {
    let snapshot = hands.mirror.snapshot();
    let (asked, zone_name) = (snapshot[offer].instance_type.clone(), snapshot[zone].clone());
    let steer = hands.mirror.needs_steering(&asked);
    let order = Order { instance_type: asked.clone(), zone: zone_name.clone(), count, steer };
    let Launched { instances, errors, .. } = hands.custody.launch(order).await.inspect_err(|error| {
        if matches!(error.kind, ErrorKind::Rejected | ErrorKind::Denied) {
            hands.watch.saw_launch(Launch::Failed(error.to_string()));
        }
    })?;
    if !instances.is_empty() {
        let is_as_asked = instances.iter().all(|bought| bought.instance_type == asked);
        hands.watch.saw_launch(if is_as_asked { Launch::AsAsked } else { Launch::OtherType });
    }
    for bought in instances {
        hands.mirror.expect(&bought.instance, &bought.instance_type, &bought.zone, bought.at);
        let (instance, instance_type, zone) = (bought.instance, bought.instance_type, bought.zone);
        hands.voice.say(&Event::Launched { instance, instance_type, zone });
    }
    if !errors.is_empty() {
        let is_quota = errors.iter().any(|code| QUOTA_ERRORS.contains(&code.as_str()));
        hands.mirror.note_failures(hands.clock.now(), |other, in_zone| is_quota || (other, in_zone) == (offer, zone));
        hands.voice.say(&Event::LaunchRefused { instance_type: asked, zone: Some(zone_name), codes: errors });
    }
    Ok(())
}
