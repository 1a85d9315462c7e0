//! Whether Terraform computes anything from a named value. An edit of that value would change the result too.

use std::collections::BTreeSet;

/// Follows `name` through the attributes that only hand it on. This goes by names in the text and not by scopes, so
/// it may see a use where there is none, which costs an edit and gives a fragment.
pub fn is_in_a_formula<'a>(name: &'a str, texts: &'a [String]) -> bool {
    let (mut pending, mut seen) = (vec![name], BTreeSet::from([name]));
    while let Some(name) = pending.pop() {
        for line in texts.iter().flat_map(|text| text.lines()).map(str::trim).filter(|line| mentions(line, name)) {
            match line.split_once('=').map(|(key, value)| (key.trim(), value.trim())) {
                Some(("condition" | "error_message" | "description", _)) => {}
                Some((key, value)) if is_word(key) && hands_on(value, name) => {
                    pending.extend(seen.insert(key).then_some(key));
                }
                _ => return true,
            }
        }
    }
    false
}

/// As an attribute, an index or the key of a `lookup`.
fn mentions(line: &str, name: &str) -> bool {
    let is_mention = |(at, _): (usize, &str)| {
        let (before, after) = (&line[..at], &line[at + name.len()..]);
        let is_key = after.starts_with('"') && ["[\"", ", \"", ",\""].iter().any(|start| before.ends_with(start));
        is_key || before.ends_with('.') && !after.starts_with(is_of_word)
    };
    !line.starts_with('#') && !line.starts_with("//") && line.match_indices(name).any(is_mention)
}

/// `var.name`, also as the first choice of a `try` or a `lookup`.
fn hands_on(value: &str, name: &str) -> bool {
    let value = value.split('#').next().unwrap_or(value).trim_end_matches([',', ' ']);
    let is_path = |text: &str| text.trim().split('.').all(is_word);
    let arguments = |function| {
        let inside = value.strip_prefix(function)?.strip_prefix('(')?.strip_suffix(')')?;
        Some(Vec::from_iter(inside.split(',').map(str::trim))).filter(|_| !inside.contains('('))
    };
    let is_reference = |text: &str| is_path(text) && text.ends_with(&format!(".{name}"));
    is_reference(value)
        || arguments("try").is_some_and(|all| is_reference(all[0]))
        || arguments("lookup").is_some_and(|all| all.get(1).is_some_and(|key| key.trim_matches('"') == name))
}

fn is_word(text: &str) -> bool {
    !text.is_empty() && text.chars().all(is_of_word)
}

fn is_of_word(character: char) -> bool {
    character.is_alphanumeric() || matches!(character, '_' | '-')
}
