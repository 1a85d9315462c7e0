use plimsoll_input::trace::{load, parse};
use plimsoll_model::scenario::Trace;
use plimsoll_model::{Resources, Seconds, Time};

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
        ("0,60,256,512,0\n".into(), "jobs.csv:1:1: the file has no header"),
    ];
    for (text, expected) in cases {
        assert!(error(&text).contains(expected), "{}", error(&text));
    }
}
