//! The file that `plimsoll catalog` writes, and that `--catalog` names.

use std::path::{Path, PathBuf};

use plimsoll_catalog::Fresh;
use plimsoll_input::text;
use plimsoll_model::Diagnostic;
use serde_json::Value;

use crate::output;

const VARIABLE: &str = "PLIMSOLL_CATALOG";
pub const FORMAT_VERSION: u64 = 1;

/// Well above any real one, and low enough that no sum overflows.
const MOST_VCPUS: u32 = 100_000;
const DEAREST_USD: f64 = 100_000.0;

/// Has every command use the file that the flag names, or else the variable.
pub fn install(flag: Option<PathBuf>) -> Result<(), Diagnostic> {
    let variable = || std::env::var_os(VARIABLE).filter(|value| !value.is_empty()).map(PathBuf::from);
    let Some(path) = flag.or_else(variable) else { return Ok(()) };
    let fresh = load(&path)?;
    fresh.install();
    let (Fresh { region, date, .. }, path) = (&fresh, path.display());
    output::diagnostics(&[Diagnostic::note(format!(
        "for {region} only, types and prices are those of {date} in {path}"
    ))]);
    Ok(())
}

fn load(path: &Path) -> Result<Fresh, Diagnostic> {
    let unusable = |cause: String| {
        Diagnostic::unusable(format!("cannot use {} as a catalog: {cause}", path.display()))
            .help(format!("write one with `plimsoll catalog --save FILE`, or drop `--catalog` and {VARIABLE}"))
    };
    let text = text::read(path, text::DOCUMENT_LIMIT_MIB)?;
    let document: Value = serde_json::from_str(&text).map_err(|error| unusable(error.to_string()))?;
    match document["format_version"].as_u64() {
        Some(FORMAT_VERSION) => {}
        Some(other) => {
            return Err(unusable(format!("its format is {other}, and this plimsoll reads {FORMAT_VERSION}")));
        }
        None => return Err(unusable("it has no `format_version`".to_owned())),
    }
    // From the text again, so that an error has its line.
    let fresh: Fresh = serde_json::from_str(&text).map_err(|error| unusable(error.to_string()))?;
    fault(&fresh).map_or(Ok(fresh), |fault| Err(unusable(fault)))
}

fn fault(fresh: &Fresh) -> Option<String> {
    let is_word = |text: &str| text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b".-".contains(&byte));
    for (name, kind) in &fresh.types {
        let mut prices = kind.usd_per_hour.iter().chain(kind.spot_usd_per_hour.values());
        if !is_word(name.as_str()) {
            return Some(format!("`{name}` is not the name of an instance type"));
        }
        if !(1..=MOST_VCPUS).contains(&kind.vcpus) || kind.memory_mib < 2 {
            return Some(format!("{name} cannot have {} vCPUs and {} MiB", kind.vcpus, kind.memory_mib));
        }
        if let Some(usd) = prices.find(|usd| !(1e-6..=DEAREST_USD).contains(*usd)) {
            return Some(format!("{name} cannot cost {usd} dollars an hour"));
        }
    }
    let is_date = is_word(&fresh.date) && fresh.date.split('-').map(str::len).eq([4_usize, 2, 2]);
    if !is_date || !is_word(fresh.region.as_str()) {
        return Some("its `region` or its `date` is malformed".to_owned());
    }
    fresh.catalog().types().is_empty().then(|| format!("it has no type in a zone of {}", fresh.region))
}
