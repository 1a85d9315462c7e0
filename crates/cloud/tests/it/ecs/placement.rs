//! Resources, constraints, strategies and daemons.

use plimsoll_model::Architecture;

use super::*;

fn constrained(constraint: PlacementConstraint) -> Placement {
    Placement { constraints: vec![constraint], ..Placement::default() }
}

fn ranked(kind: StrategyKind, field: &str) -> Placement {
    Placement { strategies: vec![PlacementStrategy::new(kind, field)], ..Placement::default() }
}

fn on_port(mode: NetworkMode, port: u16) -> TaskDefinition {
    TaskDefinition::sized("task".into(), Resources::new(64, 64), mode, &[port])
}

/// `registered-m4-large-linux`
#[test]
fn a_task_gets_no_more_memory_than_an_instance_registers() {
    for (reserved, room) in [(0, 7985), (256, 7729)] {
        let mut rig = Rig::ready(Hosts::fixed(1).of("m4.large").agent(|agent| agent.reserved_memory_mib = reserved));
        let failures = [8192, room + 1, room].map(|memory| rig.run(sized(0, memory), 1).failures);
        assert_eq!(failures, [vec![Lack::Memory], vec![Lack::Memory], vec![]]);
    }
}

#[test]
fn a_fixed_host_port_is_held_until_its_task_has_stopped() {
    let mut rig = Rig::ready(Hosts::fixed(1));
    let first = rig.run(on_port(NetworkMode::Bridge, 80), 1).tasks[0];
    rig.wait(60).cloud.stop_task(first).unwrap();
    assert_eq!(rig.run(on_port(NetworkMode::Host, 80), 1).failures, [Lack::Ports]);
    assert_eq!(rig.wait(30).run(on_port(NetworkMode::Host, 80), 1).failures, []);
    assert_eq!(rig.run(on_port(NetworkMode::Awsvpc, 80), 2).failures, []);
    assert_eq!(rig.run(on_port(NetworkMode::Bridge, 0), 5).failures, []);
}

#[test]
fn the_ports_of_ssh_docker_and_the_agent_are_taken() {
    let mut rig = Rig::ready(Hosts::fixed(1));
    for port in [22, 2375, 2376, 51678, 51679, 51680] {
        assert_eq!(rig.run(on_port(NetworkMode::Bridge, port), 1).failures, [Lack::Ports], "{port}");
    }
}

#[test]
fn gpus_are_whole_and_exclusive() {
    let one =
        TaskDefinition::sized("task".into(), Resources { gpu: 1, ..Resources::new(64, 64) }, NetworkMode::Bridge, &[]);
    let mut all = one.clone();
    all.container_definitions[0].resource_requirements[0].value = "ALL".into();
    // A g4dn.12xlarge has 4.
    let rig = || Rig::ready(Hosts::fixed(1).of("g4dn.12xlarge"));
    assert_eq!(rig().run(one.clone(), 5).failures, [Lack::Gpu]);
    for tasks in [[one.clone(), all.clone()], [all, one]] {
        let mut rig = rig();
        assert_eq!(tasks.map(|task| rig.run(task, 1).failures), [vec![], vec![Lack::Gpu]]);
    }
}

#[test]
fn a_task_runs_only_on_the_architecture_that_it_names() {
    let mut rig = Rig::ready(Hosts::fixed(1).of("m6g.large"));
    let failures = [None, Some(Architecture::Arm64), Some(Architecture::X86_64)].map(|architecture| {
        let mut task = one_of(8);
        task.runtime_platform.cpu_architecture = architecture;
        rig.run(task, 1).failures
    });
    assert_eq!(failures, [vec![], vec![], vec![Lack::Architecture]]);
}

#[test]
fn constraints_and_subnets_bind() {
    let mut rig = Rig::ready(
        Hosts::fixed(2).across("ab").agent(|agent| _ = agent.attributes.insert("tier".into(), "gold".into())),
    );
    let mut failures = |count, placement| rig.run_placed(one_of(16), count, placement).failures;
    assert_eq!(failures(3, constrained(PlacementConstraint::DISTINCT_INSTANCE)), [Lack::DistinctInstance]);
    assert_eq!(
        failures(1, constrained(PlacementConstraint::member_of("attribute:ecs.instance-type =~ c5.*"))),
        [Lack::MemberOf]
    );
    assert_eq!(failures(1, Placement { zones: zones("c"), ..Placement::default() }), [Lack::Zone]);
    let expression = "attribute:tier == gold and attribute:ecs.availability-zone in [us-east-1b, us-east-1c]";
    assert_eq!(failures(4, constrained(PlacementConstraint::member_of(expression))), []);
    assert_eq!(rig.by_zone("ab"), [1, 5]);
}

#[test]
fn a_task_that_waits_for_a_neighbour_is_placed_when_that_runs() {
    for hosts in [Hosts::fixed(2), Hosts::managed(2).at_most(2)] {
        let mut rig = Rig::ready(hosts);
        let placement_constraints = vec![PlacementConstraint::member_of("task:group == service:db")];
        let web = rig.serve(one_of(8), Service { placement_constraints, ..replicas(2) });
        assert_eq!(rig.wait(60).running(web), 0);
        rig.serve(one_of(8), Service { service_name: "db".into(), ..replicas(1) });
        assert_eq!(sorted(rig.wait(60).loads()), [0, 3]);
    }
}

#[test]
fn binpack_takes_the_instance_with_least_left_of_its_resource() {
    for (field, loads) in [("cpu", [2, 1, 0]), ("memory", [1, 2, 0])] {
        let mut rig = Rig::ready(Hosts::fixed(3));
        for (instance, task) in [(0, sized(1024, 128)), (1, sized(128, 4096))] {
            let expression = format!("ec2InstanceId == {}", InstanceId(instance));
            rig.run_placed(task, 1, constrained(PlacementConstraint::member_of(&expression)));
        }
        rig.run_placed(one_of(8), 1, ranked(StrategyKind::Binpack, field));
        assert_eq!(rig.loads(), loads);
    }
}

#[test]
fn a_later_strategy_breaks_the_ties_of_an_earlier_one() {
    let mut rig = Rig::ready(Hosts::fixed(4).across("ab"));
    let mut placement = ranked(StrategyKind::Spread, "attribute:ecs.availability-zone");
    placement.strategies.push(PlacementStrategy::new(StrategyKind::Binpack, "cpu"));
    rig.run_placed(one_of(8), 6, placement);
    assert_eq!((rig.by_zone("ab"), sorted(rig.loads())), (vec![3, 3], vec![0, 0, 3, 3]));
}

#[test]
fn spread_evens_out_the_values_of_any_attribute() {
    let mut rig = Rig::within(steady(), [Hosts::fixed(3).named("A"), Hosts::fixed(1).named("B").of("c5.large")]);
    let placement_strategy = ranked(StrategyKind::Spread, "attribute:ecs.instance-type").strategies;
    rig.wait(READY)
        .serve(one_of(16), Service { placement_strategy, launch_type: Some(LaunchType::Ec2), ..replicas(8) });
    assert_eq!(rig.wait(60).by_provider(), [4, 4]);
}

/// `zones-2-over-2`, `zones-3-over-2` and `zones-5-over-3`
#[test]
fn a_service_spreads_over_zones_and_then_over_instances() {
    for (desired, letters, counts) in [(2, "ab", vec![1, 1]), (3, "ab", vec![1, 2]), (5, "abc", vec![1, 2, 2])] {
        let mut rig = Rig::ready(Hosts::fixed(6).across(letters));
        rig.serve(one_of(8), replicas(desired));
        assert_eq!(sorted(rig.wait(600).by_zone(letters)), counts);
        assert_eq!((rig.loads().into_iter().max(), rig.times("zone_rebalancing")), (Some(1), vec![]));
    }
}

/// `default-place` and `default-stop`
#[test]
fn a_service_grows_in_its_emptiest_zone_and_shrinks_in_its_fullest() {
    for seed in 0..8 {
        let mut rig = Rig::within(Settings { seed, ..steady() }, [Hosts::fixed(6).across("abc")]);
        let web = rig
            .wait(READY)
            .serve(one_of(8), Service { availability_zone_rebalancing: Some(Switch::Disabled), ..replicas(1) });
        assert_eq!(sorted(rig.wait(60).scale(web, 2).wait(60).by_zone("abc")), [0, 1, 1]);
        assert_eq!(sorted(rig.scale(web, 5).wait(60).scale(web, 4).wait(60).by_zone("abc")), [1, 1, 2]);
    }
}

#[test]
fn a_daemon_takes_its_room_before_the_tasks_that_wait() {
    let mut rig = Rig::new(Hosts::managed(0));
    rig.serve(one_of(4), packed(6));
    let agent = rig.serve(one_of(4), daemon());
    assert_eq!((rig.wait(300).loads(), rig.running(agent)), (vec![3, 3], 2));
}

#[test]
fn a_task_that_no_instance_could_hold_is_told_what_it_lacks() {
    let mut rig = Rig::new(Hosts::managed(0));
    rig.serve(one_of(4), daemon());
    let (fits, too_large) = (rig.request(sized(1536, 128), 1), rig.request(sized(1537, 128), 1));
    assert_eq!(rig.cloud.run_task_misfit(&fits, &[]), None);
    let misfit = rig.cloud.run_task_misfit(&too_large, &[]).unwrap();
    assert_eq!(misfit.to_string(), "it needs 1537 CPU units, and m5.large registers 1536 after daemons");
}
