use std::fs;

use plimsoll_catalog::Catalog;
use plimsoll_model::{Diagnostic, Level, Zone};

use crate::{all_regions, us_east_1};

fn complaint(catalog: &Catalog, name: &str) -> Diagnostic {
    catalog.lookup(name).unwrap_err().into()
}

#[test]
fn every_generated_region_is_embedded_with_all_its_rows() {
    let regions = all_regions();
    let files: Vec<_> = fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/data/regions")).unwrap().collect();
    assert_eq!(files.len(), regions.len());
    for path in files.into_iter().map(|file| file.unwrap().path()) {
        let catalog = &regions[path.file_stem().unwrap().to_str().unwrap()];
        assert_eq!(catalog.types().len() + 1, fs::read_to_string(&path).unwrap().lines().count());
        assert!(catalog.types().iter().all(|t| catalog.get(t.name.as_str()) == Some(t)));
        assert!(catalog.types().iter().all(|t| catalog.zones_of(t).next().is_some()));
    }
}

#[test]
fn a_zone_offers_only_some_types_of_its_region() {
    let catalog = us_east_1();
    assert_eq!(catalog.zones(), ["a", "b", "c", "d", "e", "f"].map(|letter| Zone::from(format!("us-east-1{letter}"))));
    assert!(catalog.is_offered("m5.large", &"us-east-1a".into()));
    assert!(catalog.is_offered("m4.large", &"us-east-1e".into()));
    for zone in ["us-east-1e", "us-west-2a", "us-east-1", "us-east-1ab"] {
        assert!(!catalog.is_offered("m5.large", &zone.into()), "{zone}");
    }
}

#[test]
fn a_misspelt_region_gets_the_nearest_one() {
    let error = Catalog::for_region(&"eu-wset-1".into()).unwrap_err();
    assert_eq!((error.level, error.help.unwrap().as_str()), (Level::Unusable, "did you mean `eu-west-1`?"));
}

#[test]
fn a_misspelt_type_gets_the_nearest_one() {
    let catalog = us_east_1();
    for (written, meant) in
        [("m5.lrage", "m5.large"), ("M5.Large", "m5.large"), ("m5large", "m5.large"), ("m6i", "m6i.*")]
    {
        let error = complaint(&catalog, written);
        assert_eq!((error.level, error.help.unwrap()), (Level::Refused, format!("did you mean `{meant}`?")));
    }
}

#[test]
fn an_old_family_is_not_taken_for_a_typing_error() {
    let catalog = us_east_1();
    for name in ["a1.large", "p2.xlarge", "p3.2xlarge", "g3.4xlarge", "g4ad.xlarge", "f1.2xlarge", "dl1.24xlarge"] {
        let error = complaint(&catalog, name);
        assert_eq!(error.level, Level::Unusable);
        assert!(error.message.contains("the catalog has no sizes or prices"), "{error}");
    }
}

#[test]
fn a_type_of_other_regions_is_said_to_be_missing_from_this_one() {
    let stockholm = Catalog::for_region(&"eu-north-1".into()).unwrap();
    assert_eq!(complaint(&stockholm, "t2.micro").message, "eu-north-1 does not offer `t2.micro`");
}

#[test]
fn a_pattern_of_the_user_that_names_nothing_is_a_mistake() {
    let error = us_east_1().select_named(&["m5.*".into(), "m6ii.*".into()]).unwrap_err();
    assert_eq!((error.level, error.message.as_str()), (Level::Unusable, "no instance type matches `m6ii.*`"));
}
