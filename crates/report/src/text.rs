//! Text on its way to a terminal.

use plimsoll_model::Seconds;
pub use plimsoll_model::{counted, number};

/// Every view fits in this many columns.
pub const WIDTH: usize = 100;

/// `text` with a visible stand-in for each character that a terminal would act on. One character gives one, so
/// columns keep their meaning.
pub fn printable(text: &str) -> String {
    let stand_in = |character| match character {
        '\t' | '\n' => ' ',
        // Separators of lines, and what reorders text.
        '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => char::REPLACEMENT_CHARACTER,
        _ if character.is_control() => char::REPLACEMENT_CHARACTER,
        _ => character,
    };
    text.chars().map(stand_in).collect()
}

/// The printable lines of `text`, broken at spaces so that they fit after an indent of `indent` columns.
pub fn wrap(text: &str, indent: usize) -> Vec<String> {
    let options = textwrap::Options::new(WIDTH.saturating_sub(indent))
        .word_splitter(textwrap::WordSplitter::NoHyphenation)
        .break_words(false);
    textwrap::wrap(&printable(text), options).into_iter().map(String::from).collect()
}

/// A length in its two largest units, as `3h20m`.
pub fn roughly(length: Seconds) -> Seconds {
    let unit = match length {
        _ if length >= Seconds::DAY => Seconds::HOUR.0,
        _ if length >= Seconds::HOUR => Seconds::MINUTE.0,
        _ => 1,
    };
    Seconds(length.0.saturating_add(unit / 2) / unit * unit)
}

/// A share from 0 to 1 in whole percent, never rounded to none or to all.
pub fn percent(share: f64) -> String {
    match (share * 100.0).round() {
        0.0 if share > 0.0 => "under 1%".to_owned(),
        100.0 if share < 1.0 => "over 99%".to_owned(),
        percent => format!("{percent}%"),
    }
}

/// `a, b and c`.
pub fn list(items: &[String]) -> String {
    match items {
        [others @ .., last] if !others.is_empty() => format!("{} and {last}", others.join(", ")),
        _ => items.concat(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn figures_read_as_people_write_them() {
        assert_eq!([0.0, 0.001, 0.5, 0.999, 1.0].map(percent), ["0%", "under 1%", "50%", "over 99%", "100%"]);
        assert_eq!([3599, 3690, 91_000].map(|s| roughly(Seconds(s)).to_string()), ["59m59s", "1h2m", "1d1h"]);
    }
}
