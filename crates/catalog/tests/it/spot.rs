use plimsoll_catalog::{Catalog, SpotHistory, SpotPool, SpotSource};
use plimsoll_model::{Rate, Time};

use crate::{all_regions, reference, us_east_1};

fn pool<'a>(catalog: &'a Catalog, name: &str) -> SpotPool<'a> {
    catalog.spot(name, &"us-east-1a".into()).unwrap()
}

fn history(zone: &str, steps: &[(u64, f64)]) -> SpotHistory {
    steps.iter().map(|&(at, price)| ("m5.large".into(), zone.into(), Time(at), Rate::from_dollars(price))).collect()
}

/// The 10th, 50th and 90th percentile of the savings, then the percentage of pools in each band of interruptions.
fn summary(mut pools: Vec<(f64, usize)>) -> Vec<f64> {
    pools.sort_by(|a, b| a.0.total_cmp(&b.0));
    let savings = [10, 50, 90].map(|percent| pools[pools.len() * percent / 100].0);
    let share = |band| 100.0 * pools.iter().filter(|pool| pool.1 == band).count() as f64 / pools.len() as f64;
    savings.into_iter().chain((0..5).map(share)).collect()
}

/// Prints the figures of docs/catalog.md.
#[test]
fn modelled_pools_are_spread_like_those_of_the_spot_advisor() {
    let Some(rows) = reference::<(String, String, f64, usize)>("spot-advisor-2025-06.csv") else { return };
    let regions = all_regions();
    let pairs = rows.iter().filter_map(|(region, name, saving, band)| {
        let catalog = regions.get(region.as_str())?;
        let pool = catalog.zones().iter().find_map(|zone| catalog.spot(name, zone))?;
        let share = pool.price_at(Time::ZERO).dollars() / catalog.get(name)?.on_demand_rate()?.dollars();
        let modelled_band = ((pool.monthly_interruption_share / 0.05) as usize).min(4);
        Some(((100.0 * (1.0 - share), modelled_band), (*saving, *band)))
    });
    let (modelled, real): (Vec<_>, Vec<_>) = pairs.unzip();
    let miss =
        modelled.iter().zip(&real).map(|(ours, theirs)| (ours.0 - theirs.0).abs()).sum::<f64>() / real.len() as f64;
    println!("{} pools; one pool's saving is off by {miss:.1} points on average", real.len());
    assert!(real.len() > 10_000);
    let (modelled, real) = (summary(modelled), summary(real));
    println!("modelled {modelled:.0?}\nadvisor  {real:.0?}");
    let gaps: Vec<f64> = modelled.iter().zip(&real).map(|(ours, theirs)| (ours - theirs).abs()).collect();
    // The model has fewer deep discounts than the advisor, so its 90th percentile is the furthest off.
    let limits = [5.0, 5.0, 7.0, 3.0, 3.0, 3.0, 3.0, 3.0];
    assert!(gaps.iter().zip(limits).all(|(gap, limit)| *gap <= limit), "{gaps:?}");
}

#[test]
fn a_modelled_price_is_constant_and_well_below_on_demand() {
    let catalog = us_east_1();
    for instance_type in catalog.types() {
        for pool in catalog.zones().iter().filter_map(|zone| catalog.spot(instance_type.name.as_str(), zone)) {
            let share = pool.price_at(Time::NEVER).dollars() / instance_type.on_demand_rate().unwrap().dollars();
            assert!((0.08..0.55).contains(&share), "{}", instance_type.name);
            assert_eq!((pool.source(), pool.next_change(Time::ZERO)), (SpotSource::Modelled, None));
        }
    }
}

#[test]
fn there_is_no_pool_where_a_type_is_not_offered_or_has_no_price() {
    let catalog = us_east_1();
    assert_eq!(catalog.spot("m5.large", &"us-east-1e".into()), None);
    assert!(catalog.zones().iter().all(|zone| catalog.spot("m9g.large", zone).is_none()));
}

#[test]
fn a_history_is_a_step_function_that_replaces_only_its_own_pools() {
    let mut catalog = us_east_1();
    catalog.set_spot_history(history("us-east-1a", &[(300, 0.05), (100, 0.03), (200, 0.03)])).unwrap();
    let recorded = pool(&catalog, "m5.large");
    assert_eq!([0, 299, 300, 9999].map(|at| recorded.price_at(Time(at)).dollars()), [0.03, 0.03, 0.05, 0.05]);
    assert_eq!([0, 299, 300].map(|at| recorded.next_change(Time(at))), [Some(Time(300)), Some(Time(300)), None]);
    assert_eq!((recorded.source(), pool(&catalog, "c5.large").source()), (SpotSource::History, SpotSource::Modelled));
}

#[test]
fn a_history_of_another_region_is_refused() {
    let error = us_east_1().set_spot_history(history("eu-west-1a", &[(0, 0.03)])).unwrap_err();
    assert!(error.message.contains("us-east-1"));
}

#[test]
fn the_most_specific_pattern_sets_the_interruptions_and_with_them_the_depth() {
    let mut catalog = us_east_1();
    catalog.set_interruption_share("m5.*".into(), 0.5).unwrap();
    catalog.set_interruption_share("*".into(), 0.0).unwrap();
    let (shaky, safe) = (pool(&catalog, "m5.large"), pool(&catalog, "c5.large"));
    assert!((shaky.hourly_hazard() - std::f64::consts::LN_2 / 720.0).abs() < 1e-12);
    assert_eq!((safe.hourly_hazard(), safe.depth()), (0.0, SpotPool::DEEPEST));
    assert!(shaky.depth() < safe.depth());
    for share in [1.0, -0.1, f64::NAN] {
        assert!(catalog.set_interruption_share("*".into(), share).is_err());
    }
}
