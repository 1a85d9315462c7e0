//! Each instance's life: how full it was, and what was decided about it.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use plimsoll_cloud::ec2::{Ending, InstanceId};
use plimsoll_cloud::ecs::Host;
use plimsoll_model::{Resources, Seconds, Time};

use super::{Curve, Limits, Note};

/// The percentages of CPU, memory and GPUs that are reserved; tasks; 1 while draining; 1 while in no cluster.
pub type Fill = Curve<6>;

const IN_NO_CLUSTER: [f64; 6] = [0.0, 0.0, 0.0, 0.0, 0.0, 1.0];
const MOST_NOTES_EACH: usize = 64;
const FEWEST_NOTES_EACH: usize = 4;

#[derive(Debug)]
pub struct Lane {
    launched: Time,
    ended: Option<Time>,
    /// EC2 took it back.
    pub was_interrupted: bool,
    pub fill: Fill,
    pub notes: Vec<Note>,
    /// How many notes are missing from the middle of `notes`.
    pub skipped: usize,
}

#[derive(Debug)]
pub struct Lanes {
    limits: Limits,
    pub all: BTreeMap<InstanceId, Lane>,
    /// That of every lane's fill.
    pub grain: Seconds,
    pub most_notes_each: usize,
    // Totals over `all`.
    ended: usize,
    points: usize,
    notes: usize,
}

impl Lanes {
    pub fn new(limits: Limits) -> Self {
        let (all, ended, points, notes) = Default::default();
        Self { limits, all, grain: Fill::EXACT, most_notes_each: MOST_NOTES_EACH, ended, points, notes }
    }

    pub fn open(&mut self, id: InstanceId, now: Time) {
        let mut fill = Fill::new(now, self.grain);
        fill.set(now, IN_NO_CLUSTER);
        self.all.insert(
            id,
            Lane { launched: now, ended: None, was_interrupted: false, fill, notes: Vec::new(), skipped: 0 },
        );
    }

    pub fn measure(&mut self, id: InstanceId, now: Time, host: Option<&Host>) {
        let Some(lane) = self.all.get_mut(&id).filter(|lane| lane.ended.is_none()) else { return };
        self.points -= lane.fill.points().len();
        lane.fill.set(now, host.map_or(IN_NO_CLUSTER, fill));
        self.points += lane.fill.points().len();
        self.limit_points(now);
    }

    pub fn note(&mut self, id: InstanceId, note: Note) {
        let Some(lane) = self.all.get_mut(&id) else { return };
        self.notes -= lane.notes.len();
        lane.notes.insert(lane.notes.partition_point(|other| other.time <= note.time), note);
        lane.shorten(self.most_notes_each);
        self.notes += lane.notes.len();
        while self.notes > self.limits.lane_notes && self.most_notes_each > FEWEST_NOTES_EACH {
            self.most_notes_each /= 2;
            self.all.values_mut().for_each(|lane| lane.shorten(self.most_notes_each));
            self.recount();
        }
    }

    pub fn close(&mut self, id: InstanceId, now: Time, ending: Ending) {
        let Some(lane) = self.all.get_mut(&id).filter(|lane| lane.ended.is_none()) else { return };
        self.points -= lane.fill.points().len();
        lane.close(now);
        lane.was_interrupted = ending == Ending::Interrupted;
        self.points += lane.fill.points().len();
        self.ended += 1;
        // With some slack, so that this is not done for every instance.
        if self.ended > self.limits.lanes + self.limits.lanes / 4 {
            self.keep_longest_lived();
        }
    }

    pub fn finish(&mut self, end: Time) {
        self.all.values_mut().filter(|lane| lane.ended.is_none()).for_each(|lane| lane.close(end));
        self.keep_longest_lived();
        self.limit_points(end);
    }

    /// Of those that have ended. The others are as many as the fleet is large, however long the run.
    fn keep_longest_lived(&mut self) {
        let ended = self.all.iter().filter_map(|(id, lane)| Some((Reverse(lane.ended? - lane.launched), *id)));
        let mut ended = Vec::from_iter(ended);
        ended.sort_unstable();
        for (_, id) in ended.iter().skip(self.limits.lanes) {
            self.all.remove(id);
        }
        self.recount();
    }

    fn limit_points(&mut self, now: Time) {
        // No grain takes a lane below one point, or two if it crosses the end of a slice.
        while self.points > self.limits.lane_points + 2 * self.all.len() && self.grain <= now.elapsed() {
            self.grain = self.grain * 2;
            for lane in self.all.values_mut() {
                lane.fill.coarsen(self.grain);
                lane.ended.inspect(|end| lane.fill.close(*end));
            }
            self.recount();
        }
    }

    fn recount(&mut self) {
        self.ended = self.all.values().filter(|lane| lane.ended.is_some()).count();
        self.points = self.all.values().map(|lane| lane.fill.points().len()).sum();
        self.notes = self.all.values().map(|lane| lane.notes.len()).sum();
    }
}

impl Lane {
    fn close(&mut self, end: Time) {
        self.fill.close(end);
        self.ended = Some(end);
    }

    /// The first notes say why it came, and the last why it went.
    fn shorten(&mut self, most: usize) {
        let excess = self.notes.len().saturating_sub(most);
        if excess > 0 {
            self.notes.drain(most / 2..most / 2 + excess);
            self.notes.shrink_to(most + 1);
            self.skipped += excess;
        }
    }
}

fn fill(host: &Host) -> [f64; 6] {
    let percent = |of: fn(Resources) -> u32| {
        100.0 * f64::from(of(host.registered).saturating_sub(of(host.free))) / f64::from(of(host.registered).max(1))
    };
    let [cpu, memory, gpu] = [percent(|it| it.cpu), percent(|it| it.memory_mib), percent(|it| it.gpu)];
    [cpu, memory, gpu, host.workers.into(), u8::from(host.drain.is_some()).into(), 0.0]
}

#[cfg(test)]
mod tests {
    use super::*;

    fn note(second: u64) -> Note {
        Note { time: Time(second), title: "", subject: "".into(), why: "".into() }
    }

    #[test]
    fn endless_churn_keeps_the_instances_that_lived_longest() {
        let mut lanes = Lanes::new(Limits { lanes: 8, ..Limits::each_of(1) });
        for index in 0..1000 {
            let (id, start) = (InstanceId(index), u64::from(index) * 100);
            lanes.open(id, Time(start));
            lanes.close(id, Time(start + if index % 125 == 7 { 90 } else { 10 }), Ending::Requested);
            assert!(lanes.all.len() <= 10);
        }
        lanes.finish(Time(100_000));
        assert!(lanes.all.keys().map(|id| id.0).eq((7..1000).step_by(125)));
    }

    #[test]
    fn an_instance_with_endless_decisions_keeps_its_first_and_its_last() {
        let (mut lanes, id) = (Lanes::new(Limits { lane_notes: 5, ..Limits::each_of(1) }), InstanceId(0));
        lanes.open(id, Time::ZERO);
        (0..1000).for_each(|second| lanes.note(id, note(second)));
        assert_eq!(lanes.all[&id].notes, [0, 1, 998, 999].map(note));
        assert_eq!(lanes.all[&id].skipped, 996);
    }
}
