//! Packs the tasks of one zone, largest first, into the cheapest types that hold them.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::rc::Rc;

use plimsoll_model::{Rate, Resources};

use super::menu::Offer;
use crate::Cloud;
use crate::ecs::lack::static_obstacle;
use crate::ecs::{Host, ProfileId};

/// Tasks, counted by profile.
pub(super) type Load = Vec<(ProfileId, u32)>;

/// An instance to buy, and what it is to hold.
#[derive(Clone, Debug)]
pub(super) struct Bin<'a> {
    pub offer: Offer<'a>,
    pub load: Load,
}

/// The tasks of one profile that have no bin yet.
#[derive(Clone)]
struct Want {
    profile: ProfileId,
    count: u32,
    size: Resources,
    /// The least that the share of an instance which one of them takes can cost. It is the measure of their size.
    worth: u64,
    /// Whether each offer could hold one.
    suits: Rc<[bool]>,
}

/// What is known of profiles on one list of offers, so that packings of that list work it out once.
#[derive(Default)]
pub(super) struct Appraisals(BTreeMap<ProfileId, Option<Want>>);

/// A bin that is being considered, by the places of its offer and its wants.
struct Trial {
    offer: usize,
    counts: Vec<(usize, u32)>,
    worth: u64,
}

pub(super) fn price(bins: &[Bin]) -> Rate {
    bins.iter().map(|bin| bin.offer.price).sum()
}

pub(super) fn task_count(load: &Load) -> u32 {
    load.iter().map(|(_, count)| count).sum()
}

impl Cloud {
    /// Takes what it packs out of `load`, and what it buys out of the offers' stock.
    ///
    /// Each bin is the type that holds the largest task left and costs least for what it then holds, the larger of two
    /// that tie. Where a single instance holds all that was left at some step for no more, it replaces the rest.
    pub(super) fn pack<'a>(&self, load: &mut Load, offers: &mut [Offer<'a>], known: &mut Appraisals) -> Vec<Bin<'a>> {
        let wants = load.iter().filter_map(|&(profile, count)| {
            let want = known.0.entry(profile).or_insert_with(|| self.want(profile, offers)).clone()?;
            Some(Want { count, ..want })
        });
        let mut wants: Vec<_> = wants.collect();
        wants.sort_by_key(|want| (Reverse(want.worth), want.profile));
        let (mut bins, mut shortcuts) = (Vec::new(), Vec::new());
        while let Some(largest) = wants.iter().position(|want| want.count > 0) {
            let in_stock = (0..offers.len()).filter(|&at| offers[at].stock > 0 && wants[largest].suits[at]);
            let trials: Vec<_> = in_stock.map(|at| self.try_offer(at, offers[at].host, &wants)).collect();
            let cost =
                |trial: &Trial, per: &Trial| i128::from(offers[trial.offer].price.nanos()) * i128::from(per.worth);
            let Some(best) = trials.iter().min_by(|a, b| cost(a, b).cmp(&cost(b, a)).then(b.worth.cmp(&a.worth)))
            else {
                wants[largest].count = 0;
                continue;
            };
            let bin = |trial: &Trial| {
                let load = trial.counts.iter().map(|&(at, count)| (wants[at].profile, count)).collect();
                Bin { offer: offers[trial.offer], load }
            };
            let left: u64 = wants.iter().map(|want| want.worth * u64::from(want.count)).sum();
            let whole = trials.iter().filter(|trial| trial.worth == left).min_by_key(|trial| offers[trial.offer].price);
            shortcuts.push(whole.map(bin));
            bins.push(bin(best));
            best.counts.iter().for_each(|&(at, count)| wants[at].count -= count);
            offers[best.offer].stock -= 1;
        }
        for (step, whole) in shortcuts.into_iter().enumerate().rev() {
            if let Some(whole) = whole.filter(|whole| whole.offer.price <= price(&bins[step..])) {
                bins.splice(step.., [whole]);
            }
        }
        for (packed, count) in bins.iter().flat_map(|bin| &bin.load) {
            load.iter_mut().filter(|(profile, _)| profile == packed).for_each(|(_, left)| *left -= count);
        }
        load.retain(|(_, left)| *left > 0);
        bins
    }

    /// How many more tasks of a profile fit in `free` on `host`, beside those of the profiles `beside`.
    pub(super) fn copies(
        &self,
        profile: ProfileId,
        host: &Host,
        free: Resources,
        mut beside: impl Iterator<Item = ProfileId>,
    ) -> u32 {
        let rules = self.rules(profile);
        let copies = rules.shape.size_on(host.registered).copies_in(free);
        let clashes = |other| {
            let group = |profile| &self.ecs.index.profiles.group(profile).name;
            rules.shape.ports.iter().any(|port| self.rules(other).shape.ports.contains(port))
                || (rules.is_distinct && group(profile) == group(other))
        };
        match rules.is_solitary() {
            true if beside.any(clashes) => 0,
            true => copies.min(1),
            false => copies,
        }
    }

    fn want(&self, profile: ProfileId, offers: &[Offer]) -> Option<Want> {
        let rules = self.rules(profile);
        let suits: Rc<[_]> = offers.iter().map(|offer| static_obstacle(rules, offer.host).is_none()).collect();
        let suitable = offers.iter().zip(suits.iter()).filter_map(|(offer, suits)| suits.then_some(offer));
        let share = |offer: &Offer| share_of(offer.price, rules.shape.size, offer.host.free);
        let worth = suitable.map(share).min()?.nanos().unsigned_abs().max(1);
        Some(Want { profile, count: 0, size: rules.shape.size, worth, suits })
    }

    fn try_offer(&self, offer: usize, host: &Host, wants: &[Want]) -> Trial {
        let (mut trial, mut free) = (Trial { offer, counts: Vec::new(), worth: 0 }, host.free);
        for (at, want) in wants.iter().enumerate().filter(|(_, want)| want.count > 0 && want.suits[offer]) {
            if !want.size.fits_in(free) {
                continue;
            }
            let beside = trial.counts.iter().map(|&(other, _)| wants[other].profile);
            let count = self.copies(want.profile, host, free, beside).min(want.count);
            if count > 0 {
                free -= self.rules(want.profile).shape.size_on(host.registered).times(count);
                trial.counts.push((at, count));
                trial.worth += want.worth * u64::from(count);
            }
        }
        trial
    }
}

/// The part of `price` for the largest share of `room` that `size` takes.
pub(super) fn share_of(price: Rate, size: Resources, room: Resources) -> Rate {
    let shares = [(size.cpu, room.cpu), (size.memory_mib, room.memory_mib), (size.gpu, room.gpu)];
    shares.map(|(part, whole)| price.scaled(part.into(), whole.max(1).into())).into_iter().max().unwrap_or_default()
}
