//! Text on its way to a terminal.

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
