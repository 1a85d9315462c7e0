use super::*;

#[test]
fn only_the_seconds_in_running_are_billed_and_a_minute_at_least() {
    for (running, dollars) in [(10, 0.0016), (900, 0.024), (5400, 0.144)] {
        let mut fleet = Fleet::new(plain(1));
        assert_eq!(fleet.wait(4).cost(0), 0.0);
        assert_eq!(fleet.wait(1 + running).resize(0).wait(9000).cost(0), dollars);
    }
}

#[test]
fn an_instance_is_billed_while_a_termination_hook_holds_it() {
    let hooks = vec![hook("drain", Transition::Terminating)];
    let mut fleet = Fleet::new(Group { lifecycle_hook_specification_list: hooks, ..plain(1) });
    assert_eq!(fleet.wait(5 + 840).resize(0).wait(600).cost(0), 0.024);
}

fn spot_at(catalog: Catalog) -> Fleet {
    Fleet::within(cloud_with(catalog, steady()), all_spot(1, &["m5.large"]))
}

#[test]
fn a_spot_instance_that_its_owner_ends_pays_for_the_seconds_used() {
    // `spot-bill-owner-linux-or-windows`
    for (running, dollars) in [(1800, 0.018), (5400, 0.054)] {
        assert_eq!(spot_at(spot_prices(&[("m5.large", 0.036)])).wait(5 + running).resize(0).wait(60).cost(0), dollars);
    }
}

#[test]
fn a_spot_instance_that_ec2_interrupts_is_free_in_its_first_hour_only() {
    // `spot-bill-ec2-linux-or-windows`
    for (running, dollars) in [(3599, 0.0), (5400, 0.054)] {
        let mut fleet = spot_at(spot_prices(&[("m5.large", 0.036)]));
        fleet.wait(5 + running - 120).inject(Fault::new(FaultKind::SpotInterruption));
        assert_eq!(fleet.wait(600).cost(0), dollars);
    }
}

#[test]
fn each_spot_hour_costs_the_price_at_its_beginning() {
    let mut fleet = spot_at(spot_prices(&[("m5.large", 0.03)]));
    let spike = Fault { factor: Some(2.0), lasts: Some(Seconds::HOUR), ..Fault::new(FaultKind::PriceSpike) };
    fleet.inject(Fault { at: Time(1800), ..spike });
    // 0.03 + 0.06 + 0.03 / 2
    assert_eq!(fleet.wait(5 + 9000).cost(0), 0.105);
}

#[test]
fn a_recorded_price_above_the_on_demand_price_interrupts() {
    let mut catalog = Catalog::clone(&CATALOG);
    let steps = [(0, 0.03), (7200, 0.2)];
    let record = |(at, dollars)| ("m5.large".into(), "us-east-1a".into(), Time(at), Rate::from_dollars(dollars));
    catalog.set_spot_history(steps.into_iter().map(record).collect()).unwrap();
    let why = "The Spot price, $0.2000/h, passed the maximum of $0.0960/h.";
    assert_eq!(spot_at(catalog).wait(9000).log("spot_notice"), [(7200, why.to_owned())]);
}
