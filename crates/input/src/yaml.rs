//! Users' text in the YAML that plimsoll writes.

/// `text` as a string, in quotes unless it is a plain name or path.
pub fn scalar(text: &str) -> String {
    const KEYWORDS: [&str; 7] = ["true", "false", "null", "yes", "no", "on", "off"];
    let is_plain = text.starts_with(|first: char| first.is_ascii_alphabetic())
        && text.chars().all(|character| character.is_ascii_alphanumeric() || "-./_".contains(character))
        && !KEYWORDS.iter().any(|keyword| text.eq_ignore_ascii_case(keyword));
    if is_plain { text.to_owned() } else { format!("\"{}\"", escaped(text)) }
}

/// In YAML's escapes, so that nothing ends a string or a comment, or acts on a terminal.
pub(crate) fn escaped(text: &str) -> String {
    let escape = |character: char| match character {
        '"' | '\\' => format!("\\{character}"),
        _ if character == ' ' || character.is_ascii_graphic() || character.is_alphanumeric() => character.to_string(),
        _ => format!("\\U{:08x}", u32::from(character)),
    };
    text.chars().map(escape).collect()
}
