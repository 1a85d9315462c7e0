//! Changes whole words and lines. Unlike most changes of bytes, that gets a file past its parser.

use std::hash::{DefaultHasher, Hash, Hasher};

const EXTREMES: &str = "0 1 -1 0.5 100 101 65536 2147483647 4294967295 4294967296 9223372036854775807 \
    -9223372036854775808 18446744073709551615 1e308 1e-308 NaN inf null true false [] {} \"\" é 3650d";

/// `None` leaves the turn to libFuzzer's own mutations.
pub fn words_or_lines(text: &str, seed: u32) -> Option<String> {
    let mut hasher = DefaultHasher::new();
    let mut below = |bound: usize| {
        seed.hash(&mut hasher);
        hasher.finish() as usize % bound.max(1)
    };
    let words = Vec::from_iter(text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty()));
    let numbers = Vec::from_iter(words.iter().copied().filter(|word| word.starts_with(|c: char| c.is_ascii_digit())));
    let lines = Vec::from_iter(text.split_inclusive('\n'));
    let extremes = Vec::from_iter(EXTREMES.split(' '));
    let (olds, news) = match seed % 8 {
        0 | 1 => (&numbers[..], &extremes[..]),
        2 => (&words[..], &extremes[..]),
        3 => (&words[..], &words[..]),
        4 => (&lines[..], &lines[..]),
        5 => (&lines[..], &[""][..]),
        _ => return None,
    };
    let (old, new) = (olds.get(below(olds.len()))?, news.get(below(news.len()))?);
    let start = old.as_ptr().addr() - text.as_ptr().addr();
    Some([&text[..start], new, &text[start + old.len()..]].concat())
}
