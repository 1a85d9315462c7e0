//! Every policy on one workload, each rival also at its best, and the targets for that workload.

use plimsoll_model::Usd;
use plimsoll_sim::Policy;

use crate::Result;
use crate::sweep::{in_parallel, sweep};
use crate::target::Target;
use crate::workload::{Outcome, Setting, Workload};

const QUICK_ECS: Setting = Setting::Ecs { instance_type: None, warm_up: 60, target: 100 };

pub fn print(workload: &Workload, sweeps: bool) -> Result<Vec<Target>> {
    let mut settings = Vec::from(Policy::ALL.map(Setting::Default));
    settings.insert(1, QUICK_ECS);
    let (mut outcomes, mut notes) = (Vec::new(), Vec::new());
    for (setting, result) in settings.iter().zip(in_parallel(settings.clone(), |setting| workload.run(setting))) {
        match result {
            Ok(outcome) => outcomes.push(outcome),
            Err(errors) => match errors.0.iter().find(|error| error.rule == Some(Policy::INAPPLICABLE)) {
                Some(error) => notes.push(format!("`{}` is left out: {}.", setting.policy(), error.message)),
                None => return Err(errors.into()),
            },
        }
    }
    let table = Table { workload, floor: outcomes.first().ok_or("no policy ran")?.floor, outcomes };

    println!("### {workload}\n\nSimulated. The floor is {}.\n", table.floor);
    println!("| Policy | Setting | Cost | × floor | Mean wait | p95 wait | Moves | Never started |");
    println!("| --- | --- | ---: | ---: | ---: | ---: | ---: | ---: |");
    table.outcomes.iter().for_each(|outcome| table.print_row(outcome, ""));
    // No user of ECS would put every size of `gpu` on one group.
    let is_rival = |policy: &Policy| sweeps && (*policy != Policy::Ecs || workload.name != "gpu");
    for rival in [Policy::Ecs, Policy::KarpenterStyle].into_iter().filter(is_rival) {
        notes.extend(table.print_best(rival)?);
    }
    println!();
    notes.iter().for_each(|note| println!("- {note}"));
    println!();
    table.targets()
}

struct Table<'a> {
    workload: &'a Workload,
    floor: Usd,
    outcomes: Vec<Outcome>,
}

impl Table<'_> {
    fn at(&self, setting: &Setting) -> Result<&Outcome> {
        let outcome = self.outcomes.iter().find(|outcome| outcome.setting == *setting);
        Ok(outcome.ok_or_else(|| format!("`{}` did not run", setting.policy()))?)
    }

    fn of(&self, policy: Policy) -> Result<&Outcome> {
        self.at(&Setting::Default(policy))
    }

    fn print_row(&self, outcome: &Outcome, label: &str) {
        let Outcome { setting, cost, mean_wait, p95_wait, moves, never_started, .. } = outcome;
        let (policy, multiple, p95) = (setting.policy(), ratio(*cost, self.floor), p95_wait.0);
        println!(
            "| `{policy}`{label} | {setting} | {cost} | {multiple:.2} | {mean_wait:.0} s | {p95} s | {moves} | {never_started} |"
        );
    }

    /// Prints the settings of a rival that matter, and returns how plimsoll's policies compare with them.
    fn print_best(&self, rival: Policy) -> Result<Vec<String>> {
        let ours = [self.of(Policy::Plimsoll)?, self.of(Policy::PlimsollAssist)?];
        let mut swept = sweep(self.workload, rival, &ours)?;
        swept.retain(|outcome| outcome.is_finished);
        swept.sort_by_key(|outcome| outcome.cost);
        let (mut rows, mut notes) = (Vec::new(), Vec::new());
        for ours in ours {
            let policy = ours.setting.policy();
            if let Some(best) = swept.iter().find(|outcome| outcome.keeps_up_with(ours)) {
                rows.push((best, format!(", best against `{policy}`")));
                let change = 100.0 * (ratio(ours.cost, best.cost) - 1.0);
                let verdict = if change > 0.0 { "**more**" } else { "less" };
                notes.push(format!("`{policy}` costs {:.1}% {verdict} than `{rival}` at its best.", change.abs()));
            } else {
                rows.extend(swept.iter().min_by_key(|it| it.p95_wait).map(|it| (it, ", shortest wait".to_owned())));
                notes.push(format!("No setting of `{rival}` has a p95 wait within 10% of `{policy}`'s."));
            }
        }
        rows.extend(swept.first().map(|cheapest| (cheapest, ", cheapest at any wait".to_owned())));
        for (position, (outcome, label)) in rows.iter().enumerate() {
            if rows[..position].iter().all(|(earlier, _)| earlier.setting != outcome.setting) {
                self.print_row(outcome, label);
            }
        }
        Ok(notes)
    }

    fn targets(&self) -> Result<Vec<Target>> {
        let [plimsoll, assist] = [self.of(Policy::Plimsoll)?, self.of(Policy::PlimsollAssist)?];
        let [ecs, quick_ecs, karpenter] =
            [self.of(Policy::Ecs)?, self.at(&QUICK_ECS)?, self.of(Policy::KarpenterStyle)?];
        let on = self.workload;
        let cost = |other: &Outcome| ratio(plimsoll.cost, other.cost);
        let wait = |other: &Outcome| share(plimsoll.p95_wait.0, other.p95_wait.0);
        let over_floor = |limit| Target::at_most(on, "cost / floor", ratio(plimsoll.cost, self.floor), limit);
        let mut targets = match on.name.as_str() {
            "batch" => vec![
                Target::at_most(on, "cost / `ecs` at warm-up 60", cost(quick_ecs), 0.8),
                Target::at_most(on, "p95 wait / `ecs` at warm-up 60", wait(quick_ecs), 1.0),
                over_floor(1.3),
            ],
            "services" => vec![
                over_floor(1.2),
                Target::under(on, "cost / `ecs`", cost(ecs), 1.0),
                Target::under(on, "cost / `karpenter-style`", cost(karpenter), 1.0),
                Target::at_most(on, "moves / `karpenter-style`", share(plimsoll.moves, karpenter.moves), 0.5),
            ],
            "gpu" => vec![
                Target::at_most(on, "cost / `karpenter-style`", cost(karpenter), 0.85),
                Target::at_most(on, "p95 wait / `karpenter-style`", wait(karpenter), 1.0),
            ],
            _ => vec![
                Target::under(on, "cost / `ecs`", cost(ecs), 1.0),
                Target::at_most(on, "p95 wait / `ecs`", wait(ecs), 1.1),
            ],
        };
        let limit = if on.is_trace() { 1.0 } else { 0.9 };
        targets.push(Target::at_most(on, "`plimsoll-assist`'s cost / `ecs`", ratio(assist.cost, ecs.cost), limit));
        let left = format!("{} and {} never started", plimsoll.never_started, assist.never_started);
        let goal = "`plimsoll` and `plimsoll-assist` finish the work".to_owned();
        targets.push(Target::new(on, goal, left, plimsoll.is_finished && assist.is_finished));
        Ok(targets)
    }
}

fn ratio(cost: Usd, other: Usd) -> f64 {
    cost.dollars() / other.dollars()
}

fn share(count: u64, other: u64) -> f64 {
    if count == 0 { 0.0 } else { count as f64 / other as f64 }
}
