//! User data in several MIME parts.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;

/// `text` with each part that is in Base64 written out. `None` if one of them is not text.
pub fn decoded(text: &str) -> Option<String> {
    let mut result = String::new();
    let mut lines = text.lines().peekable();
    let mut is_encoded = false;
    while let Some(line) = lines.next() {
        result.extend([line, "\n"]);
        is_encoded |= line.split_once(':').is_some_and(|(header, value)| {
            header.eq_ignore_ascii_case("Content-Transfer-Encoding") && value.trim().eq_ignore_ascii_case("base64")
        });
        if is_encoded && line.trim().is_empty() {
            let body: String =
                std::iter::from_fn(|| lines.next_if(|line| !line.starts_with("--"))).map(str::trim).collect();
            result.extend([&String::from_utf8(BASE64_STANDARD.decode(body).ok()?).ok()?, "\n"]);
            is_encoded = false;
        }
    }
    Some(result)
}
