use std::io::Write;
use std::path::Path;

use plimsoll_input::document;
use plimsoll_input::history::{GapKind, History, Options, Replay};
use plimsoll_model::Diagnostic;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

const SCALING: &str = "Scaling activity initiated by (deployment ecs-svc/1)";

fn at(minute: u32, second: u32) -> String {
    format!("2026-03-02T{:02}:{:02}:{second:02}.250Z", 8 + minute / 60, minute % 60)
}

/// The events of a task that is created at a minute, starts 20 s later, and perhaps stops 50 s into another minute.
fn life(id: u32, group: &str, deployment: u32, created: u32, stop: Option<(u32, &str)>) -> Vec<Value> {
    let mut detail = json!({
        "taskArn": format!("arn:aws:ecs:eu-west-1:111122223333:task/prod/{id}"), "group": group,
        "clusterArn": "arn:aws:ecs:eu-west-1:111122223333:cluster/prod", "startedBy": format!("ecs-svc/{deployment}"),
        "cpu": "256", "memory": "512", "createdAt": at(created, 0),
    });
    let stopped = stop.map(|(minute, _)| ("STOPPED", "stoppingAt", at(minute, 50)));
    let steps = [("PENDING", "createdAt", at(created, 0)), ("RUNNING", "startedAt", at(created, 20))];
    let events = steps.into_iter().chain(stopped).zip(1..).map(|((status, key, time), version)| {
        (detail["lastStatus"], detail[key], detail["version"]) = (json!(status), json!(time), json!(version));
        detail["stoppedReason"] = json!(stop.filter(|_| status == "STOPPED").map(|(_, reason)| reason));
        json!({"detail-type": "ECS Task State Change", "time": time, "detail": detail})
    });
    events.collect()
}

fn lines(events: &[Value]) -> String {
    events.iter().map(|event| format!("{event}\n")).collect()
}

fn replay(bytes: &[u8]) -> Result<Replay, Diagnostic> {
    let mut history = History::default();
    history.read("in.json", bytes)?;
    Replay::of(&history, &Options::default())
}

fn saved(replay: &Replay) -> String {
    replay.files(Path::new("s.yaml")).unwrap().into_iter().map(|(_, text)| text).collect()
}

fn sample() -> Vec<Value> {
    [life(1, "service:web", 1, 1, None), life(2, "family:job", 0, 2, Some((9, "Essential container exited")))].concat()
}

fn counts() -> Value {
    let times = [9, 8, 3, 2].map(|minute| at(minute, 0));
    json!({"MetricDataResults": [{"Id": "desired", "Label": "prod web", "Timestamps": times, "Values": [1.0, 5, 5, 2]}]})
}

#[test]
fn events_read_alike_however_they_were_exported() {
    let events = sample();
    let each = |wrap: fn(String) -> Value| Vec::from_iter(events.iter().map(|event| wrap(event.to_string())));
    let other = json!({"detail-type": "ECS Service Action", "detail": {"eventName": "SERVICE_STEADY_STATE"}});
    let row = |text| json!([{"field": "@timestamp", "value": "2026-03-02 08:00:00.000"}, {"field": "@message", "value": text}]);
    let expected = saved(&replay(lines(&events).as_bytes()).unwrap());
    assert!(expected.contains("\n120,450,256,512,0\n") && expected.contains("desired: {0s: 0, 1m: 1}"), "{expected}");
    let s3 = String::from_iter(events.iter().map(|event| format!("2026-03-02T08:00:00.000Z {event}\n")));
    for text in [
        lines(&Vec::from_iter(events.iter().rev().chain([&other]).chain(&events).cloned())).replace('\n', "\r\n"),
        lines(&events).replace('\n', ""),
        format!("\u{feff}{:#}", json!(events)),
        json!({"events": each(|text| json!({"timestamp": 1, "message": text})), "searchedLogStreams": []}).to_string(),
        json!({"results": each(row), "statistics": {}, "status": "Complete"}).to_string(),
        json!(each(Value::String)).to_string(),
        s3.clone(),
    ] {
        assert_eq!(saved(&replay(text.as_bytes()).unwrap()), expected, "{text}");
    }
    let wide: Vec<_> = format!("\u{feff}{s3}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(saved(&replay(&wide).unwrap()), expected);

    let (mut file, mut history) = (tempfile::NamedTempFile::with_suffix(".gz").unwrap(), History::default());
    flate2::write::GzEncoder::new(&mut file, Default::default()).write_all(s3.as_bytes()).unwrap();
    history.load(file.path()).unwrap();
    assert_eq!(saved(&Replay::of(&history, &Options::default()).unwrap()), expected);
}

#[test]
fn only_what_is_no_replacement_changes_a_services_count() {
    let web = |id, deployment, created, stop| life(id, "service:web", deployment, created, stop);
    let steady = "desired: {0s: 0, 1m: 1}\n";
    for (tasks, expected) in [
        ([web(1, 1, 1, Some((31, SCALING))), web(2, 2, 30, None)], "desired: {0s: 0, 1m: 1}\n    deploy: [30m]\n"),
        ([web(1, 1, 1, Some((31, SCALING))), web(2, 1, 30, None)], steady),
        ([web(1, 1, 1, Some((25, "Essential container exited"))), web(2, 1, 30, None)], steady),
        ([web(1, 1, 1, None), web(2, 2, 30, Some((33, "Task failed ELB health checks")))], steady),
        ([web(1, 1, 1, Some((50, SCALING))), web(2, 1, 30, None)], "desired: {0s: 0, 1m: 1, 30m: 2, 50m50s: 1}\n"),
    ] {
        let text = saved(&replay(lines(&tasks.concat()).as_bytes()).unwrap());
        assert!(text.ends_with(expected), "{text}");
    }
}

#[test]
fn task_counts_become_a_timeline() {
    let text = saved(&replay(counts().to_string().as_bytes()).unwrap());
    assert!(text.contains("service: web\n") && text.contains("desired: {0s: 2, 1m: 5, 7m: 1}"), "{text}");
    assert!(text.contains("lacks data points for 4m in all, first at 2026-03-02T08:04:00Z"), "{text}");
}

#[test]
fn what_the_files_do_not_tell_is_reported() {
    let (clean, job) = (lines(&sample()), |id, created, stop| life(id, "family:job", 0, created, stop));
    let on_each = (1..4).map(|id| {
        lines(&life(id, "service:logs", 1, 1, None))
            .replace("\"cpu", &format!("\"containerInstanceArn\":\"{id}\",\"cpu"))
    });
    for (text, kind) in [
        (lines(&job(3, 1, Some((30, "")))[2..]), GapKind::MissingStart),
        (lines(&job(3, 1, None)), GapKind::MissingStop),
        (lines(&job(3, 1, None)[..1]), GapKind::NeverStarted),
        (clean.clone() + &lines(&job(3, 300, Some((301, "")))), GapKind::Silence),
        (counts().to_string(), GapKind::MissingPoints),
        (clean.replace("memory", "x"), GapKind::UnknownSize),
        (clean.clone() + &lines(&job(3, 1, None)).replace("prod", "test"), GapKind::SeveralClusters),
        (on_each.collect(), GapKind::PossibleDaemon),
        (
            clean.clone() + &lines(&job(3, 1, None)).replace("\"cpu", "\"launchType\":\"FARGATE\",\"cpu"),
            GapKind::LeftOut,
        ),
        (
            format!(r#"{clean}{{"results": [], "statistics": {{"recordsMatched": 9}}, "status": "Complete"}}"#),
            GapKind::Incomplete,
        ),
        (clean.clone() + "Permission denied\n", GapKind::Incomplete),
    ] {
        let has = |text: &str| replay(text.as_bytes()).unwrap().gaps.iter().any(|gap| gap.kind == kind);
        assert!(has(&text) && !has(&clean), "{kind:?}");
    }
}

#[test]
fn a_file_that_cannot_be_trusted_is_refused_with_its_line() {
    let clean = lines(&sample());
    for (text, expected) in [
        (clean[..clean.len() - 9].to_owned(), "in.json:5:1: this is not whole JSON"),
        (clean.replace(".250Z", ""), "in.json:1:1: `createdAt` of a task is not a time with its zone"),
        (format!("{}\n{}", counts(), counts().to_string().replace(",5,", ",6,")), "in.json:2:1: the metric `desired`"),
        (format!("{{\"a\": \"{}", "x".repeat(9 << 20)), "larger than the limit of 8 MiB"),
        ("{}".to_owned(), "there is no workload to import"),
    ] {
        let error = replay(text.as_bytes()).unwrap_err().to_string();
        assert!(error.contains(expected), "{error}");
    }
}

/// `text` with some short stretches replaced by `words`.
pub fn mutated(text: String, words: &'static [&'static str]) -> impl Strategy<Value = Vec<u8>> {
    let edits = prop::collection::vec((any::<prop::sample::Index>(), 0..3_usize, prop::sample::select(words)), 1..4);
    edits.prop_map(move |edits| {
        edits.into_iter().fold(text.clone().into_bytes(), |mut bytes, (place, length, word)| {
            let from = place.index(bytes.len());
            bytes.splice(from..bytes.len().min(from + length), word.bytes());
            bytes
        })
    })
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 1000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn a_mutated_history_is_refused_or_gives_a_scenario_that_parses(
        bytes in mutated(format!("{}{}", lines(&sample()), counts()), &["", "0", "9", "\\n", "\\\"", "\\u2028", "é", "-", "e99", "{"]),
    ) {
        if let Ok(replay) = replay(&bytes) {
            let (_, text) = replay.files(Path::new("s.yaml")).unwrap().pop().unwrap();
            let scenario = document::parse("s.yaml", &text).unwrap().to_json();
            let entries = scenario["workload"].as_array().into_iter().flatten();
            prop_assert_eq!(entries.filter(|entry| entry["service"].is_string()).count(), replay.services());
        }
    }
}
