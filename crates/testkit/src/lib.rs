//! What the tests of several crates share.

use std::env;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::thread;

/// The workspace's folder.
pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).expect("a crate is two folders below the workspace")
}

/// The path of `relative` in the folder of third-party test data, `shared`, which lies beside the workspace.
///
/// Where that folder is absent, this says that the calling test is skipped and returns `None`.
///
/// # Panics
///
/// If the folder is there and lacks `relative`, or if it is absent when `CI` is `true`.
pub fn shared(relative: &str) -> Option<PathBuf> {
    let folder = root().with_file_name("shared");
    let path = folder.join(relative);
    if path.exists() {
        return Some(path);
    }
    let is_optional = !folder.exists() && !env::var("CI").is_ok_and(|value| value == "true");
    assert!(is_optional, "the test data {} is missing", path.display());
    // The test harness would swallow `eprintln!` from a test that passes.
    let test = thread::current();
    let _ = writeln!(io::stderr(), "skipped {}: ../shared/{relative} is absent", test.name().unwrap_or("a test"));
    None
}
