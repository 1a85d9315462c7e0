use plimsoll_input::trace::task_list::TaskList;
use plimsoll_input::trace::{load, parse};
use plimsoll_model::scenario::Trace;
use plimsoll_model::{Resources, Seconds, Time};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::history::mutated;

const WORDS: &[&str] = &["", ",", ";", "\"", "\n", "é", "-", ":", "e99", "99999999999", " GB"];
const CLEAN: &str = "arrival_s,duration_s,cpu,memory_mib,gpu\n0,60,256,512,0\n0,90,4096,16384,1\n1200,5,256,512,0\n";

fn rows(trace: &Trace) -> Vec<(Time, Seconds, Resources)> {
    trace.tasks().iter().map(|task| (task.arrival(), task.duration(), trace.sizes()[task.size_index()])).collect()
}

fn error(text: &str) -> String {
    let error = parse("jobs.csv", text).unwrap_err();
    format!("{error} ({})", error.help.as_deref().unwrap())
}

#[test]
fn a_row_is_a_task() {
    let (small, large) = (Resources::new(256, 512), Resources { gpu: 1, ..Resources::new(4096, 16384) });
    let expected = [(Time(0), Seconds(60), small), (Time(0), Seconds(90), large), (Time(1200), Seconds(5), small)];
    assert_eq!(rows(&parse("jobs.csv", CLEAN).unwrap()), expected);
}

#[test]
fn a_trace_reads_alike_however_it_was_saved() {
    let variants = [
        CLEAN.replace('\n', "\r\n"),
        CLEAN.replace('\n', "\r"),
        CLEAN.replace(',', ";"),
        CLEAN.replace(',', "\t"),
        CLEAN.replace(',', " , "),
        CLEAN.replace('\n', "\n\n,,,,\n"),
        CLEAN.to_uppercase(),
        CLEAN.replace("16384", "\"16,384\"").replace("60,", "60.0,"),
        format!("sep=,\nJobs by cpu, last week\n\n{CLEAN}# the end"),
        "gpu,job,Memory MiB,cpu,duration_s,arrival_s\n,\"c, d\",512,256,5,1200\n1,b,16384,4096,90,0\n0,a,512,256,60,0"
            .into(),
    ];
    for variant in variants {
        assert_eq!(parse("jobs.csv", &variant), parse("jobs.csv", CLEAN), "{variant}");
    }
}

#[test]
fn byte_order_marks_and_utf_16_make_no_difference() {
    let folder = tempfile::tempdir().unwrap();
    let marked = format!("\u{feff}{CLEAN}");
    for bytes in [marked.encode_utf16().flat_map(u16::to_le_bytes).collect(), marked.into_bytes()] {
        let path = folder.path().join("jobs.csv");
        std::fs::write(&path, bytes).unwrap();
        assert_eq!(load(&path), parse("jobs.csv", CLEAN));
    }
}

#[test]
fn fractions_of_a_second_never_shorten_a_task() {
    for text in
        ["arrival_s,duration_s,cpu,memory_mib\n7.9,0.25,0,64", "arrival_s;duration_s;cpu;memory_mib\n7,9;0,25;0;64"]
    {
        assert_eq!(rows(&parse("jobs.csv", text).unwrap()), [(Time(7), Seconds(1), Resources::new(0, 64))]);
    }
}

#[test]
fn a_bad_trace_is_refused_with_its_line_and_a_fix() {
    let cases = [
        (CLEAN.replace("4096", "0.5"), "jobs.csv:3:1: `cpu` is `0.5`, which is not a whole number (give CPU units"),
        (CLEAN.replace("1200", "-1").replace('\n', "\r\n\r\n"), "jobs.csv:7:1: `arrival_s` is `-1`, which is not a"),
        (CLEAN.replace("1200", "1767571200"), "jobs.csv:4:1: `arrival_s` is `1767571200`, which is more than 3650d"),
        (CLEAN.replace(',', ";").replace("1200", "1.200"), "jobs.csv:4:1: `arrival_s` is `1.200`, whose mark may be"),
        (CLEAN.replace("16384", "16,384"), "jobs.csv:3:1: this row has 6 cells, and the header has 5"),
        (CLEAN.replace("1200", "#N/A"), "jobs.csv:4:1: `arrival_s` is `#N/A`, which is not a number"),
        (CLEAN.replace("5,256,512,0", "5,256"), "jobs.csv:4:1: `memory_mib` is empty"),
        (
            CLEAN.replace("memory_mib", "memory_mb"),
            "there is no column `memory_mib` (did you mean the column `memory_mb`?",
        ),
        (CLEAN.replace("gpu", "num_gpus"), "there is no column `gpu` (did you mean the column `num_gpus`?"),
        (CLEAN.replace("gpu", "CPU"), "jobs.csv:1:1: there are two columns `cpu`"),
        ("arrival_s,duration_s,cpu,memory_mib\n".into(), "jobs.csv:1:1: the trace has no tasks"),
        (CLEAN.replace("\n0,", "\n46083.33,").replace("1200", "46083.5"), "look like a spreadsheet's dates"),
        ("0,60,256,512,0\n".into(), "jobs.csv:1:1: the file has no header"),
    ];
    for (text, expected) in cases {
        assert!(error(&text).contains(expected), "{}", error(&text));
    }
}

const DATED: &str = "arrival_s;duration_s;cpu;memory_mib;gpu
2026-03-02 08:20:00;5s;256;512 MiB;0
2026-03-02T08:00;0:01:00;0,25 vCPU;0,5 GB;0
2026/03/02 08:00:00.4;1m30s;4 vCPUs;16GB;1
";

#[test]
fn times_may_be_dates_and_sizes_may_have_units() {
    assert_eq!(parse("jobs.csv", DATED), parse("jobs.csv", CLEAN));
    let zoned = DATED.replace("08:20:00", "09:20:00 +0100").replace("T08:00", "T08:00Z").replace(".4", " UTC");
    assert_eq!(parse("jobs.csv", &zoned), parse("jobs.csv", CLEAN));
}

#[test]
fn times_and_units_that_could_be_misread_are_refused() {
    for (from, to, expected) in [
        ("2026/03/02", "02/03/2026", "whose day and month may be either way round"),
        ("T08:00", "T08:00Z", "not written like the arrivals above it"),
        ("2026-03-02T08:00", "17", "not written like the arrivals above it"),
        ("2026/03", "2006/03", "a run lasts 3650d at most"),
        ("0:01:00", "01:00", "`duration_s` is `01:00`"),
        ("512 MiB", "1.024 MiB", "`memory_mib` is `1.024 MiB`"),
        ("4 vCPUs", "4 GB", "`cpu` is `4 GB`"),
    ] {
        let error = error(&DATED.replace(from, to));
        assert!(error.contains(expected), "{error}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn a_mutated_table_is_read_or_refused_with_a_line(
        bytes in prop_oneof![mutated(CLEAN.into(), WORDS), mutated(DATED.into(), WORDS)],
    ) {
        let text = String::from_utf8_lossy(&bytes).into_owned();
        let errors = [parse("jobs.csv", &text).err(), TaskList::parse("jobs.csv".into(), text).err()];
        prop_assert!(errors.iter().flatten().all(|error| error.position.is_some() && error.help.is_some()));
    }
}
