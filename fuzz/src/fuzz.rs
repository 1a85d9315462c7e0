//! One fuzzer for all targets: `FUZZ_TARGET` chooses. It writes the file under test to the current folder.

#![no_main]

mod mutate;
mod targets;

use std::env;
use std::sync::LazyLock;

use libfuzzer_sys::{fuzz_mutator, fuzz_target, fuzzer_mutate};

static TARGET: LazyLock<fn(&str)> = LazyLock::new(|| {
    env::var("FUZZ_TARGET").ok().and_then(|name| targets::named(&name)).expect("FUZZ_TARGET names a target")
});

fuzz_target!(|bytes: &[u8]| TARGET(&String::from_utf8_lossy(bytes)));

fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    let changed = str::from_utf8(&data[..size]).ok().and_then(|text| mutate::words_or_lines(text, seed));
    match changed.filter(|text| text.len() <= max_size) {
        Some(text) => {
            data[..text.len()].copy_from_slice(text.as_bytes());
            text.len()
        }
        None => fuzzer_mutate(data, size, max_size),
    }
});
