//! Every search against a general solver, which is given every load that an independent test of fit accepts.

use microlp::{ComparisonOp, OptimizationDirection};
use plimsoll_model::ecs::{Port, Protocol};
use proptest::prelude::*;

use super::*;

const CENT: i64 = 10_000_000;

fn holds(candidates: &[Candidate], demands: &[Demand], Packed { candidate, tasks }: &Packed) -> bool {
    let each_task = || tasks.iter().flat_map(|&(index, count)| vec![&demands[index]; count as usize]);
    let gpu_tasks = each_task().filter(|task| task.shape.size.gpu > 0).count();
    let ports: Vec<_> = each_task().flat_map(|task| &task.shape.ports).collect();
    each_task().map(|task| task.shape.size).sum::<Resources>().fits_in(candidates[*candidate].room)
        && each_task().all(|task| !task.barred.contains(candidate) && (!task.shape.all_gpus || gpu_tasks == 1))
        && tasks.iter().all(|&(index, count)| count <= 1 || !demands[index].is_distinct)
        && (0..ports.len()).all(|at| !ports[..at].contains(&ports[at]))
}

/// The least cost of covering the demands with whole loads, or with fractions of them.
fn optimum(candidates: &[Candidate], demands: &[Demand], is_whole: bool) -> Rate {
    let mut loads = vec![Vec::new()];
    for (index, demand) in demands.iter().enumerate() {
        let longer = |load: Vec<_>| (0..=demand.count).map(move |count| [&load[..], &[(index, count)]].concat());
        loads = loads.into_iter().flat_map(longer).collect();
    }
    let mut program = microlp::Problem::new(OptimizationDirection::Minimize);
    let mut rows = vec![Vec::new(); demands.len()];
    for tasks in loads {
        let fits = |&candidate: &usize| holds(candidates, demands, &Packed { candidate, tasks: tasks.clone() });
        let Some(rate) = (0..candidates.len()).filter(fits).map(|at| candidates[at].rate).min() else { continue };
        let cents = (rate.nanos() / CENT) as f64;
        let copies =
            if is_whole { program.add_integer_var(cents, (0.0, 99.0)) } else { program.add_var(cents, (0.0, 99.0)) };
        tasks.iter().for_each(|&(index, count)| rows[index].push((copies, f64::from(count))));
    }
    for (row, demand) in rows.into_iter().zip(demands) {
        program.add_constraint(row, ComparisonOp::Ge, demand.count.into());
    }
    let cents = program.solve().unwrap().into_solution().unwrap().objective();
    Rate::from_dollars(if is_whole { cents.round() } else { cents } / 100.0)
}

#[track_caller]
fn assert_is_a_fleet_for(candidates: &[Candidate], demands: &[Demand], packing: &Packing) {
    let mut placed = vec![0; demands.len()];
    for instance in &packing.instances {
        assert!(holds(candidates, demands, instance), "{instance:?}");
        instance.tasks.iter().for_each(|&(index, count)| placed[index] += count);
    }
    assert_eq!(placed, demands.iter().map(|demand| demand.count).collect::<Vec<_>>());
    assert_eq!(packing.rate, packing.instances.iter().map(|instance| candidates[instance.candidate].rate).sum());
    assert!(packing.lower_bound <= packing.rate);
}

fn candidate(cpu: u32, memory_mib: u32, cents: i64) -> Candidate {
    Candidate { room: Resources::new(cpu, memory_mib), rate: Rate::from_nanos(cents * CENT) }
}

fn demand(cpu: u32, memory_mib: u32, count: u32) -> Demand {
    Demand { shape: Shape { size: Resources::new(cpu, memory_mib), ..Shape::default() }, count, ..Demand::default() }
}

/// The last holds any one task, and is barred to none.
fn candidates() -> impl Strategy<Value = Vec<Candidate>> {
    let with = |least: u32| {
        (least..20, least..20, least / 4..4, 1_u32..6, 1_i64..9).prop_map(
            |(cpu, memory_mib, gpu, interfaces, extra)| {
                let cents = i64::from(cpu + memory_mib / 2 + 3 * gpu) + extra;
                Candidate { room: Resources { cpu, memory_mib, gpu, interfaces }, ..candidate(0, 0, cents) }
            },
        )
    };
    (prop::collection::vec(with(2), 2..4), with(9)).prop_map(|(others, last)| [others, vec![last]].concat())
}

fn demands(kinds: usize, most: u32) -> impl Strategy<Value = Vec<Demand>> {
    let one =
        (0_u32..9, 1_u32..9, 0..=most, 0_u32..2, 0_u32..16).prop_map(|(cpu, memory_mib, count, interfaces, quirk)| {
            let gpu = [1, 1, 2].get(quirk as usize).copied().unwrap_or(0);
            let numbers = [(3, 80), (4, 80), (4, 443), (5, 443)].into_iter().filter(|&(with, _)| with == quirk);
            let ports = numbers.map(|(_, number)| Port { number, protocol: Protocol::Tcp }).collect();
            let size = Resources { cpu, memory_mib, gpu, interfaces };
            let shape = Shape { size, all_gpus: quirk == 0, ports, architecture: None };
            Demand {
                shape,
                count,
                is_distinct: quirk == 6,
                barred: (7..quirk.min(9)).take_while(|_| quirk < 10).map(|at| at as usize - 7).collect(),
            }
        });
    prop::collection::vec(one, 1..=kinds)
}

proptest! {
    #[test]
    fn a_handful_of_tasks_get_the_cheapest_fleet(candidates in candidates(), demands in demands(4, 3)) {
        let packing = pack(&candidates, &demands, DEFAULT_STEPS).unwrap();
        assert_is_a_fleet_for(&candidates, &demands, &packing);
        let optimum = optimum(&candidates, &demands, true);
        prop_assert_eq!((packing.lower_bound, packing.rate), (optimum, optimum));
    }

    #[test]
    fn the_optimum_lies_between_the_bound_and_the_fleet_wherever_the_search_stops(
        candidates in candidates(),
        demands in demands(4, 4),
        effort in 0_u32..24,
    ) {
        let (problem, tasks) = Problem::new(&candidates, &demands).unwrap();
        let (fleet, lower_bound) = search(&problem, &tasks, &mut Steps(1_u64 << effort));
        let packing = Packing { instances: problem.instances(&fleet, &demands), rate: fleet.rate, lower_bound };
        assert_is_a_fleet_for(&candidates, &demands, &packing);
        prop_assert!((lower_bound..=fleet.rate).contains(&optimum(&candidates, &demands, true)));
    }

    #[test]
    fn a_finished_search_proves_what_the_program_over_all_loads_does(candidates in candidates(), demands in demands(4, 4)) {
        let (problem, tasks) = Problem::new(&candidates, &demands).unwrap();
        let (_, bound) = search(&problem, &tasks, &mut Steps(DEFAULT_STEPS));
        prop_assert!(bound >= optimum(&candidates, &demands, false).scaled(998, 1000));
    }

    #[test]
    fn a_knapsack_that_is_cut_short_overestimates(
        candidates in candidates(),
        demands in demands(8, 5),
        values in prop::collection::vec(0_u64..1000, 8),
        nodes in 0_usize..20,
    ) {
        let (problem, tasks) = Problem::new(&candidates, &demands).unwrap();
        let best = |nodes| knapsack::best(&problem, problem.types.len() - 1, (&tasks, &values), 0, nodes, &mut Steps(0));
        let (short, full) = (best(nodes), best(1_000_000));
        let value = |lot: &Lot| u128::from(lot.count) * u128::from(values[lot.kind]);
        prop_assert_eq!(full.most, full.lots.iter().map(value).sum::<u128>());
        prop_assert!(short.most >= full.most);
    }

    #[test]
    fn many_tasks_are_all_placed_where_they_fit(candidates in candidates(), demands in demands(12, 60)) {
        assert_is_a_fleet_for(&candidates, &demands, &pack(&candidates, &demands, 1_000_000).unwrap());
    }
}

#[test]
fn tasks_that_each_take_over_half_an_instance_are_proven_to_need_one_each() {
    let demands: Vec<_> = (51..90).map(|cpu| demand(cpu, 1, 10)).collect();
    let packing = pack(&[candidate(100, 100, 7)], &demands, DEFAULT_STEPS).unwrap();
    assert_eq!([packing.lower_bound, packing.rate], [Rate::from_nanos(390 * 7 * CENT); 2]);
}

#[test]
fn thousands_of_sizes_are_packed_closely() {
    let candidates = [candidate(40_000, 80_000, 30), candidate(40_000, 160_000, 35)];
    let demands: Vec<_> = (0..2500).map(|n| demand(100 + n * 37 % 1900, 200 + n * 101 % 5900, 1)).collect();
    let packing = pack(&candidates, &demands, 0).unwrap();
    assert_is_a_fleet_for(&candidates, &demands, &packing);
    assert!(packing.rate <= packing.lower_bound.scaled(105, 100), "{} for {}", packing.rate, packing.lower_bound);
}

#[test]
fn at_the_same_price_smaller_instances_win() {
    let packing = pack(&[candidate(4, 4, 2), candidate(2, 2, 1)], &[demand(1, 1, 4)], DEFAULT_STEPS).unwrap();
    assert_eq!(packing.instances, vec![Packed { candidate: 1, tasks: vec![(0, 2)] }; 2]);
}

#[test]
fn every_demand_that_fits_nowhere_is_named() {
    let barred = Demand { barred: vec![0], ..demand(1, 1, 1) };
    let demands = [demand(5, 1, 1), demand(1, 1, 9), barred, demand(9, 9, 0), demand(5, 1, 2)];
    assert_eq!(pack(&[candidate(4, 4, 1)], &demands, DEFAULT_STEPS), Err(Misfits(vec![0, 2, 4])));
}
