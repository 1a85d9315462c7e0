//! What each billed second of an instance was good for.
//!
//! Why an instance is idle depends on the rest of its group: of four empty ones, the target may keep one while three
//! wait for the alarm. So a group runs a clock for each such reason, at the speed of that reason's share, and an
//! instance reads the clocks when its own use changes. No change touches any other instance.

use plimsoll_model::{Resources, Seconds, Time};

use super::Dimension;

/// Shares of a second are counted in millionths.
pub(super) const WHOLE: u64 = 1_000_000;

/// What an instance is doing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Use {
    /// Not billed.
    #[default]
    Off,
    Booting,
    Idle,
    /// At most half reserved.
    Thin,
    Stranding(Dimension),
    Working,
}

/// The settings that keep empty instances.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Keep {
    pub min_size: u32,
    /// `None` without managed scaling.
    pub target: Option<u32>,
}

/// Time by the reason for which it was wasted, in millionths of a second.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Waste {
    pub at_min_size: u64,
    pub for_target: u64,
    /// Idle, and kept by no setting.
    pub surplus: u64,
    /// The same, while tasks that are too large keep ECS from scaling in.
    pub stalled: u64,
    /// The same, while tasks that they cannot take keep the metric up.
    pub beside_waiting: u64,
    pub unpacked: u64,
}

/// The instances of one group, by use.
#[derive(Clone, Debug, Default)]
pub(super) struct Census {
    pub keep: Keep,
    pub is_stalled: bool,
    pub has_waiting: bool,
    pub most_thin: u32,
    idle: u32,
    busy: u32,
    thin: u32,
    now: Time,
    clocks: Waste,
}

impl Census {
    pub fn advance_to(&mut self, time: Time) {
        let elapsed = (time - self.now).0;
        if elapsed == 0 {
            return;
        }
        self.now = time;
        self.most_thin = self.most_thin.max(self.thin);
        let wanted = self.keep.target.map_or(0, |target| (self.busy * 100).div_ceil(target.max(1)));
        let at_min_size = self.keep.min_size.saturating_sub(self.busy).min(self.idle);
        let for_target = wanted.saturating_sub(self.busy).min(self.idle).saturating_sub(at_min_size);
        let tick = |clock: &mut u64, part: u32, of: u32| {
            let speed = WHOLE * u64::from(part) / u64::from(of.max(1));
            *clock = clock.saturating_add(elapsed.saturating_mul(speed));
        };
        tick(&mut self.clocks.at_min_size, at_min_size, self.idle);
        tick(&mut self.clocks.for_target, for_target, self.idle);
        let unwanted = match (self.is_stalled, self.has_waiting) {
            (true, _) => &mut self.clocks.stalled,
            (false, true) => &mut self.clocks.beside_waiting,
            (false, false) => &mut self.clocks.surplus,
        };
        tick(unwanted, self.idle - at_min_size - for_target, self.idle);
        let removable = self.busy.saturating_sub(self.keep.min_size);
        tick(&mut self.clocks.unpacked, (self.thin / 2).min(removable), self.thin);
    }

    fn count(&mut self, used: Use, change: i32) {
        let count = |count: &mut u32| *count = count.saturating_add_signed(change);
        match used {
            Use::Off | Use::Booting => {}
            Use::Idle => count(&mut self.idle),
            Use::Thin => [&mut self.thin, &mut self.busy].into_iter().for_each(count),
            Use::Stranding(_) | Use::Working => count(&mut self.busy),
        }
    }
}

/// An instance's time with too little of one resource. The sums are of shares left, in millionths of a second.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Stranding {
    pub length: Seconds,
    /// CPU, memory and GPUs.
    pub left: [u64; 3],
}

/// One instance's time, by use.
#[derive(Clone, Debug, Default)]
pub(super) struct Host {
    pub billed: Seconds,
    pub booting: Seconds,
    pub waste: Waste,
    /// In the order of [`Dimension::ALL`].
    pub stranding: [Stranding; 3],
    /// Daemons aside.
    pub tasks: u32,
    pub registered: Option<Resources>,
    reserved: Resources,
    /// The size of its latest task, which stands for those that might come next.
    latest: Resources,
    used: Use,
    since: Time,
    clocks_then: Waste,
}

/// What can happen to a [`Host`].
#[derive(Clone, Copy, Debug)]
pub(super) enum Change {
    Billed,
    Joined(Resources),
    Placed { size: Resources, is_daemon: bool },
    Stopped { size: Resources, is_daemon: bool },
    Left,
}

impl Host {
    pub fn change(&mut self, time: Time, change: Change, census: &mut Census) {
        census.advance_to(time);
        self.settle(time, census.clocks);
        let used = match change {
            Change::Billed => Use::Booting,
            Change::Left => Use::Off,
            Change::Joined(registered) => {
                self.registered = Some(registered);
                self.present_use()
            }
            Change::Placed { size, is_daemon } => {
                self.reserved += size;
                if !is_daemon {
                    (self.tasks, self.latest) = (self.tasks + 1, size);
                }
                self.present_use()
            }
            Change::Stopped { size, is_daemon } => {
                self.reserved -= size;
                self.tasks = self.tasks.saturating_sub((!is_daemon).into());
                if self.used == Use::Off { Use::Off } else { self.present_use() }
            }
        };
        census.count(self.used, -1);
        census.count(used, 1);
        self.used = used;
    }

    fn settle(&mut self, time: Time, clocks: Waste) {
        let (elapsed, then) = (time - self.since, self.clocks_then);
        if self.used != Use::Off {
            self.billed += elapsed;
        }
        match self.used {
            Use::Off | Use::Working => {}
            Use::Booting => self.booting += elapsed,
            Use::Idle => {
                self.waste.at_min_size += clocks.at_min_size - then.at_min_size;
                self.waste.for_target += clocks.for_target - then.for_target;
                self.waste.surplus += clocks.surplus - then.surplus;
                self.waste.stalled += clocks.stalled - then.stalled;
                self.waste.beside_waiting += clocks.beside_waiting - then.beside_waiting;
            }
            Use::Thin => self.waste.unpacked += clocks.unpacked - then.unpacked,
            Use::Stranding(exhausted) => {
                let left = self.shares_left();
                let stranding = &mut self.stranding[exhausted as usize];
                stranding.length += elapsed;
                for (sum, share) in stranding.left.iter_mut().zip(left) {
                    *sum = sum.saturating_add(share.saturating_mul(elapsed.0));
                }
            }
        }
        (self.since, self.clocks_then) = (time, clocks);
    }

    fn present_use(&self) -> Use {
        if self.tasks == 0 {
            return Use::Idle;
        }
        let registered = self.registered.unwrap_or_default();
        if self.reserved.times(2).fits_in(registered) {
            return Use::Thin;
        }
        let (room, next) = (registered - self.reserved, self.latest);
        let lacks = [room.cpu < next.cpu, room.memory_mib < next.memory_mib, room.interfaces < next.interfaces];
        let Some(exhausted) = Dimension::ALL.into_iter().find(|dimension| lacks[*dimension as usize]) else {
            return Use::Working;
        };
        // An instance whose GPUs are all taken does what it was bought for.
        let has_no_gpu_left = registered.gpu > 0 && room.gpu == 0;
        let has_plenty = exhausted.others(self.shares_left()).any(|share| share > WHOLE / 4);
        if has_plenty && !has_no_gpu_left { Use::Stranding(exhausted) } else { Use::Working }
    }

    fn shares_left(&self) -> [u64; 3] {
        let all = self.registered.unwrap_or_default();
        let room = all - self.reserved;
        [(room.cpu, all.cpu), (room.memory_mib, all.memory_mib), (room.gpu, all.gpu)]
            .map(|(room, all)| WHOLE * u64::from(room) / u64::from(all.max(1)))
    }
}

impl Dimension {
    pub(super) const ALL: [Self; 3] = [Self::Cpu, Self::Memory, Self::Interfaces];

    /// Of values for CPU, memory and GPUs, those that are not for this dimension.
    pub(super) fn others(self, values: [u64; 3]) -> impl Iterator<Item = u64> {
        let [cpu, memory, gpu] = values;
        [(self != Self::Cpu).then_some(cpu), (self != Self::Memory).then_some(memory), Some(gpu)].into_iter().flatten()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Hosts of 2 vCPUs and 8 GiB that hold one task of the given size each, or none, for 100 seconds.
    fn after_100_seconds(keep: Keep, tasks: &[Option<Resources>]) -> Vec<Host> {
        let mut census = Census { keep, ..Census::default() };
        let mut hosts = vec![Host::default(); tasks.len()];
        for (host, task) in hosts.iter_mut().zip(tasks) {
            host.change(Time::ZERO, Change::Joined(Resources::new(2048, 8192)), &mut census);
            if let Some(size) = *task {
                host.change(Time::ZERO, Change::Placed { size, is_daemon: false }, &mut census);
            }
        }
        hosts.iter_mut().for_each(|host| host.change(Time(100), Change::Left, &mut census));
        hosts
    }

    fn seconds(hosts: &[Host], of: fn(Waste) -> u64) -> u64 {
        hosts.iter().map(|host| of(host.waste)).sum::<u64>() / WHOLE
    }

    #[test]
    fn idle_time_is_shared_among_the_settings_that_keep_instances() {
        let full = Some(Resources::new(2048, 8192));
        let hosts = after_100_seconds(Keep { min_size: 3, target: Some(50) }, &[full, full, None, None, None, None]);
        assert_eq!(seconds(&hosts, |waste| waste.at_min_size), 100);
        assert_eq!(seconds(&hosts, |waste| waste.for_target), 100);
        assert_eq!(seconds(&hosts, |waste| waste.surplus), 200);
    }

    #[test]
    fn only_pairs_of_half_empty_instances_could_be_repacked() {
        let half = Some(Resources::new(1024, 1024));
        let unpacked = |tasks: &[_]| seconds(&after_100_seconds(Keep::default(), tasks), |waste| waste.unpacked);
        assert_eq!([unpacked(&[half]), unpacked(&[half; 2]), unpacked(&[half; 5])], [0, 100, 200]);
    }

    #[test]
    fn repacking_saves_nothing_below_the_minimum_size() {
        let hosts = after_100_seconds(Keep { min_size: 3, target: None }, &[Some(Resources::new(1024, 1024)); 4]);
        assert_eq!(seconds(&hosts, |waste| waste.unpacked), 100);
    }

    #[test]
    fn cpu_is_stranded_where_memory_runs_out_first() {
        let hosts = after_100_seconds(Keep::default(), &[Some(Resources::new(512, 6144))]);
        let expected = Stranding { length: Seconds(100), left: [75 * WHOLE, 25 * WHOLE, 0] };
        assert_eq!(hosts[0].stranding[Dimension::Memory as usize], expected);
    }
}
