//! Damaged input gives a result or an error with its place. The other readers are tried in their own modules.

use std::fs;

use plimsoll_input::{Overrides, Parameters, document, load, read_stack};
use plimsoll_model::ecs::query::Query;
use plimsoll_model::scaling::{ScheduledAction, ServiceScheduledAction};
use plimsoll_model::stack::Stack;
use plimsoll_model::{Errors, Seconds};
use proptest::prelude::*;
use proptest::strategy::Union;
use proptest::test_runner::RngSeed;

use crate::history::mutated;

const WORDS: &[&str] =
    &["", "0", "9", "-1", "4294967295", "18446744073709551615", "1e308", "é", " ", "\n", "*", "$", "\"", "[", "(", "/"];
const CLUSTER: &str = include_str!("../../../../examples/stacks/cluster.yaml");
const TEMPLATE: &str = include_str!("../fixtures/samples/template.yaml");
const SCENARIO: &str = include_str!("../fixtures/samples/scenario.yaml");

/// One of the paragraphs of `samples`, damaged.
fn damaged(samples: &str) -> impl Strategy<Value = String> {
    Union::new(samples.split("\n\n").map(|sample| mutated(sample.into(), WORDS)))
        .prop_map(|bytes| String::from_utf8_lossy(&bytes).into_owned())
}

fn stack(text: &str) -> Result<Stack, Errors> {
    read_stack(&[document::parse("stack.yaml", text)?], &Parameters::new(), None)
}

fn scenario(text: &str) -> Result<(), Errors> {
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir(folder.path().join("stacks")).unwrap();
    fs::write(folder.path().join("stacks/cluster.yaml"), CLUSTER).unwrap();
    fs::write(folder.path().join("scenario.yaml"), text).unwrap();
    load(&[folder.path().join("scenario.yaml")], &Overrides::default()).map(drop)
}

fn is_explained(Errors(errors): &Errors) -> bool {
    !errors.is_empty()
        && errors.iter().all(|error| error.is_error() && (error.position.is_some() || error.help.is_some()))
}

#[test]
fn the_samples_are_sound_before_they_are_damaged() {
    assert_eq!(stack(TEMPLATE).unwrap().groups.len(), 2);
    scenario(SCENARIO).unwrap();
    for query in include_str!("../fixtures/samples/query.txt").split("\n\n") {
        query.parse::<Query>().unwrap();
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 128, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn a_mutated_document_is_parsed_or_refused_within_the_file(text in prop_oneof![damaged(TEMPLATE), damaged(SCENARIO)]) {
        if let Err(error) = document::parse("f.yaml", &text) {
            prop_assert!(error.position.is_some_and(|at| at.line as usize <= text.lines().count() + 1));
        }
    }

    #[test]
    fn a_mutated_template_gives_a_stack_or_errors(text in damaged(TEMPLATE)) {
        prop_assert!(stack(&text).err().is_none_or(|errors| is_explained(&errors)));
    }

    #[test]
    fn a_mutated_scenario_is_read_or_refused(text in damaged(SCENARIO)) {
        prop_assert!(scenario(&text).err().is_none_or(|errors| is_explained(&errors)));
    }

    #[test]
    fn no_user_data_makes_a_stack_unreadable(script in damaged(include_str!("../fixtures/samples/user-data.txt"))) {
        let user_data = serde_json::json!({"Fn::Base64": script});
        let text = TEMPLATE.replace("Fn::Base64: !Sub", &format!("{user_data} #"));
        prop_assert_eq!(stack(&text).unwrap().launch_templates.len(), 2);
    }

    #[test]
    fn a_mutated_query_is_refused_or_decides(text in damaged(include_str!("../fixtures/samples/query.txt"))) {
        if let Ok(query) = text.parse::<Query>() {
            prop_assert!(query.holds(&|_| Some(vec!["1.2".into()])).is_some());
        }
    }

    #[test]
    fn a_mutated_schedule_is_refused_or_never_runs_in_the_past(text in damaged(include_str!("../fixtures/samples/schedule.txt"))) {
        const NOW: i64 = 1_772_438_400;
        let (schedule, zone) = (text.lines().next().unwrap_or_default(), text.lines().nth(1).map(String::from));
        let of_group = ScheduledAction { recurrence: Some(schedule.into()), time_zone: zone.clone(), ..Default::default() };
        let of_service = ServiceScheduledAction { schedule: schedule.into(), timezone: zone, ..Default::default() };
        for timetable in [of_group.timetable(), of_service.timetable()].into_iter().flatten() {
            prop_assert!(timetable.next(NOW, NOW + 1).is_none_or(|next| next > NOW));
        }
    }

    #[test]
    fn a_mutated_duration_is_refused_or_reads_back_as_it_is_shown(text in damaged("1d2h30m15s")) {
        if let Ok(duration) = text.parse::<Seconds>() {
            prop_assert_eq!(duration.to_string().parse().ok(), Some(duration));
        }
    }
}
