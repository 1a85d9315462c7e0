//! Each target gives text to one reader. A refusal is a good outcome; a panic, a hang or a full memory is not.

use std::fs;
use std::hint::black_box;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use plimsoll_catalog::{Catalog, DEFAULT_REGION};
use plimsoll_input::history::{History, Options, Replay};
use plimsoll_input::spot_history::SpotHistory;
use plimsoll_input::trace::task_list::TaskList;
use plimsoll_input::{self as input, Overrides, Parameters, document};
use plimsoll_model::Seconds;
use plimsoll_model::ecs::query::Query;
use plimsoll_model::scaling::{ScheduledAction, ServiceScheduledAction};
use plimsoll_model::stack::Stack;

static CATALOG: LazyLock<Arc<Catalog>> =
    LazyLock::new(|| Arc::new(Catalog::for_region(&DEFAULT_REGION.into()).expect("the default region is known")));

pub fn named(name: &str) -> Option<fn(&str)> {
    Some(match name {
        "document" => yaml_or_json,
        "cloudformation" => |text| stack(&saved("stack.yaml", text)),
        "terraform" => |text| stack(&saved("main.tf", text)),
        "expression" => expression,
        "plan" => |text| stack(&saved("plan.json", text)),
        "api" => api,
        "user-data" => user_data,
        "scenario" => scenario,
        "table" => table,
        "history" => history,
        "query" => query,
        "schedule" => schedule,
        _ => return None,
    })
}

fn saved(name: impl AsRef<Path>, text: &str) -> PathBuf {
    fs::write(&name, text).expect("the current folder can be written to");
    name.as_ref().to_owned()
}

fn check(stack: &Stack) {
    let catalog = if stack.region == *CATALOG.region() {
        Arc::clone(&CATALOG)
    } else {
        Arc::new(Catalog::for_region(&stack.region).expect("a stack that was read has a known region"))
    };
    black_box(plimsoll_check::check(stack, &catalog));
}

fn stack(path: &Path) {
    match input::load_stack(&[path], &Parameters::new(), None) {
        Ok(stack) => check(&stack),
        Err(errors) => assert!(!errors.0.is_empty(), "a refusal gives its cause"),
    }
}

fn yaml_or_json(text: &str) {
    black_box(document::parse("document.yaml", text).map(|root| root.to_json()).ok());
}

fn expression(text: &str) {
    let source = format!("output \"value\" {{\n  value = {text}\n}}\n");
    black_box(input::terraform_outputs("main.tf", &source, &CATALOG).ok());
}

fn api(text: &str) {
    let path = saved("api.yaml", text);
    stack(&path);
    black_box((input::load_provider(&path).ok(), input::requirements::load(&path).ok()));
    black_box(SpotHistory::load(&path).map(|history| history.since(0)).ok());
}

fn user_data(text: &str) {
    const TEMPLATE: &str = include_str!("../../examples/stacks/cluster.yaml");
    const MARGIN: &str = "\n            ";
    let template = TEMPLATE.replace("!Sub |", "|2").replace("#!/bin/bash", &text.replace('\n', MARGIN));
    let template = Vec::from_iter(template.lines().filter(|line| !line.contains("ECS_CLUSTER=${Cluster}"))).join("\n");
    stack(&saved("stack.yaml", &template));
}

fn scenario(text: &str) {
    if let Ok(scenario) = input::load(&[saved("scenario.yaml", text)], &Overrides::default()) {
        check(&scenario.stack);
    }
}

fn table(text: &str) {
    let errors = [input::trace::parse("tasks.csv", text).err(), TaskList::parse("tasks.csv".into(), text.into()).err()];
    assert!(errors.iter().flatten().all(|error| error.position.is_some()), "a refusal gives its line");
}

fn history(text: &str) {
    let mut history = History::default();
    let replay = history.read("history.json", text.as_bytes()).and_then(|()| Replay::of(&history, &Options::default()));
    for (path, text) in replay.and_then(|replay| replay.files(Path::new("replay.yaml"))).unwrap_or_default() {
        let is_trace = path.extension().is_some_and(|extension| extension == "csv");
        let error =
            if is_trace { input::trace::parse("csv", &text).err() } else { document::parse("yaml", &text).err() };
        assert_eq!(error, None, "what was imported can be read:\n{text}");
    }
}

fn query(text: &str) {
    black_box(text.parse::<Query>().map(|query| query.holds(&|_| Some(vec!["m5.large".into(), "1.20".into()]))).ok());
}

/// The lines are a schedule or a duration, a time zone, a start and an end.
fn schedule(text: &str) {
    const NOW: i64 = 1_772_438_400;
    let [when, zone, start_time, end_time] = [0, 1, 2, 3].map(|line| text.lines().nth(line).map(String::from));
    let schedule = when.clone().unwrap_or_default();
    if let Ok(duration) = schedule.parse::<Seconds>() {
        assert_eq!(duration.to_string().parse().ok(), Some(duration));
    }
    let of_service = ServiceScheduledAction {
        schedule,
        timezone: zone.clone(),
        start_time: start_time.clone(),
        end_time: end_time.clone(),
        ..Default::default()
    };
    let of_group = ScheduledAction { recurrence: when, time_zone: zone, start_time, end_time, ..Default::default() };
    for timetable in [of_service.timetable(), of_group.timetable()].into_iter().flatten() {
        assert!(timetable.next(NOW, NOW + 1).is_none_or(|next| next > NOW), "the next run is not in the past");
    }
}
