//! What the running tasks say about the near future: how long instances will be needed, and which types suit the work.

use plimsoll_model::{Rate, Resources, Seconds, Time};

use crate::{Instance, KindId, Offer, OfferId, Snapshot};

/// Tasks placed this recently stand for those to come, if there are enough of them.
const RECENT: Seconds = Seconds::MINUTE;
const ENOUGH_TASKS: u32 = 50;
/// A type is unsuited if the recent work would cost more than this on it, as a percentage of the best type.
const UNSUITED_PERCENT: u128 = 115;
/// An instance is outsized if it costs more than this many times the fleet's median.
const OUTSIZED_TIMES: u64 = 3;

#[derive(Clone, Debug, Default)]
pub struct Outlook {
    /// The mean age of each kind's tasks, when it last had any.
    ages: Vec<Seconds>,
    unsuited: Vec<OfferId>,
    median_rate: Option<Rate>,
}

impl Outlook {
    pub fn update(&mut self, snapshot: &Snapshot) {
        let mut sums = vec![(Seconds::ZERO, 0); snapshot.kinds.len()];
        let mut recent = vec![0; snapshot.kinds.len()];
        for task in snapshot.instances.iter().flat_map(|instance| &instance.tasks) {
            let (age, (total, count)) = (snapshot.now - task.placed, &mut sums[task.kind.0]);
            (*total, *count) = (*total + age, *count + 1);
            recent[task.kind.0] += u32::from(age < RECENT);
        }
        self.ages.resize(sums.len(), Seconds::ZERO);
        for (mean, (total, count)) in self.ages.iter_mut().zip(sums) {
            *mean = total.0.checked_div(count).map_or(*mean, Seconds);
        }
        snapshot.waiting.iter().for_each(|(kind, waiting)| recent[kind.0] += waiting.count);
        self.unsuited =
            if recent.iter().sum::<u32>() < ENOUGH_TASKS { Vec::new() } else { self.unsuited_to(snapshot, &recent) };

        let mut rates: Vec<_> = snapshot.instances.iter().map(|instance| instance.rate).collect();
        let middle = rates.len() / 2;
        self.median_rate = (!rates.is_empty()).then(|| *rates.select_nth_unstable(middle).1);
    }

    /// How much longer an instance is likely to be needed. Durations have long tails, so a task's age, and that of its
    /// kind, are the best guess at what it has left.
    pub fn remaining(&self, instance: &Instance, now: Time) -> Seconds {
        let guesses = instance.tasks.iter().map(|task| (now - task.placed + self.age_of(task.kind)).0 / 2);
        Seconds(guesses.max().unwrap_or(0))
    }

    pub fn is_unsuited(&self, instance: &Instance) -> bool {
        self.unsuited.contains(&instance.offer)
    }

    pub fn is_outsized(&self, instance: &Instance) -> bool {
        self.median_rate.is_some_and(|median| instance.rate > median.scaled(OUTSIZED_TIMES, 1))
    }

    fn age_of(&self, kind: KindId) -> Seconds {
        self.ages.get(kind.0).copied().unwrap_or_default()
    }

    /// Each task weighs as long as its kind tends to stay.
    fn unsuited_to(&self, snapshot: &Snapshot, counts: &[u32]) -> Vec<OfferId> {
        let parts = |size: Resources| [size.cpu, size.memory_mib, size.gpu].map(u128::from);
        let mut work = [0; 3];
        for (id, (kind, &count)) in snapshot.kinds.iter().zip(counts).enumerate() {
            let weight = u128::from(count) * u128::from((RECENT + self.age_of(KindId(id))).0);
            work.iter_mut().zip(parts(kind.size)).for_each(|(sum, part)| *sum += part * weight);
        }
        // A type that lacks a resource altogether is for other tasks, and is not judged.
        let cost = |offer: &Offer| {
            let rate = u128::try_from(offer.lowest_rate()?.nanos()).ok()?;
            let mut needed = work.into_iter().zip(parts(offer.room)).filter(|(needs, _)| *needs > 0);
            needed.try_fold(0, |most: u128, (needs, has)| Some(most.max((needs * rate).checked_div(has)?)))
        };
        let costs: Vec<_> = snapshot.offers.iter().map(cost).collect();
        let Some(best) = costs.iter().flatten().min() else { return Vec::new() };
        let is_unsuited = |at: &usize| costs[*at].is_some_and(|cost| cost * 100 > best * UNSUITED_PERCENT);
        (0..costs.len()).filter(is_unsuited).map(OfferId).collect()
    }
}
