//! The functions on strings.

use std::collections::BTreeSet;

use plimsoll_model::Position;
use regex_lite::{Captures, Regex};

use super::{Called, format};
use crate::terraform::source::value::{Data, Outcome, Value, Writer, check_length, invalid};

pub fn call(name: &str, arguments: &[Value], at: &Position) -> Called {
    let texts = |parts: Vec<&str>| Data::list(parts.into_iter().map(|part| Data::text(part).at(at)));
    Ok(Some(match (name, arguments) {
        ("format", [pattern, values @ ..]) => format::format(&pattern.text()?, values, at)?,
        ("formatlist", [pattern, values @ ..]) => format::format_list(&pattern.text()?, values, at)?,
        ("join", [separator, lists @ ..]) => {
            let mut joined = Writer::default();
            let lists = lists.iter().map(Value::items).collect::<Outcome<Vec<_>>>()?;
            for (index, item) in lists.into_iter().flatten().enumerate() {
                if index > 0 {
                    joined.push(separator)?;
                }
                joined.push(item)?;
            }
            joined.finish()
        }
        ("split", [separator, text]) => match (&*separator.text()?, &*text.text()?) {
            ("", text) => texts(text.split_inclusive(|_| true).collect()),
            (separator, text) => texts(text.split(separator).collect()),
        },
        ("startswith", [text, part]) => Data::Bool(text.text()?.starts_with(&*part.text()?)),
        ("endswith", [text, part]) => Data::Bool(text.text()?.ends_with(&*part.text()?)),
        ("strcontains", [text, part]) => Data::Bool(text.text()?.contains(&*part.text()?)),
        ("regex" | "regexall", [pattern, text]) => {
            let text = text.text()?;
            let pattern = compile(&pattern.text()?, &text, at)?;
            let mut found = pattern.captures_iter(&text).map(|captures| groups(&pattern, &captures, at));
            match name {
                "regex" => {
                    found.next().map_or_else(|| invalid("the pattern does not match"), |first| Ok(first.data))?
                }
                _ => Data::list(found),
            }
        }
        ("indent", [spaces, text]) => {
            check_length(spaces.natural()?, at)?;
            let indented = Data::text(format!("\n{}", " ".repeat(spaces.natural()?))).at(at);
            return edit("replace", text, &[Data::text("\n").at(at), indented], at);
        }
        (_, [text, rest @ ..]) => return edit(name, text, rest, at),
        _ => return Ok(None),
    }))
}

/// The functions from text to text. They apply to a stand-in too, which keeps the known parts of a script or a name.
fn edit(name: &str, subject: &Value, rest: &[Value], at: &Position) -> Called {
    let mut result = Writer::default();
    let text = result.admit(subject);
    result.text = match (name, rest) {
        ("lower", []) => text?.to_lowercase(),
        ("upper", []) => text?.to_uppercase(),
        ("title", []) => title(&text?),
        ("strrev", []) => text?.chars().rev().collect(),
        ("chomp", []) => text?.trim_end_matches(['\r', '\n']).to_owned(),
        ("trimspace", []) => text?.trim().to_owned(),
        ("basename", []) => text?.trim_end_matches('/').rsplit('/').next().unwrap_or_default().to_owned(),
        ("dirname", []) => {
            text?.rsplit_once('/').map_or(".", |(folder, _)| if folder.is_empty() { "/" } else { folder }).to_owned()
        }
        ("trim", [letters]) => {
            let letters: BTreeSet<_> = letters.text()?.chars().collect();
            text?.trim_matches(|letter| letters.contains(&letter)).to_owned()
        }
        ("trimprefix", [prefix]) => text.clone()?.strip_prefix(&*prefix.text()?).unwrap_or(&text?).to_owned(),
        ("trimsuffix", [suffix]) => text.clone()?.strip_suffix(&*suffix.text()?).unwrap_or(&text?).to_owned(),
        ("substr", [offset, length]) => {
            let (text, offset) = (text?, offset.integer()?);
            let start = if offset < 0 { offset.saturating_add(text.chars().count() as i64).max(0) } else { offset };
            text.chars().skip(start as usize).take(usize::try_from(length.integer()?).unwrap_or(usize::MAX)).collect()
        }
        ("replace", [from, to]) => replace(&text?, &from.text()?, &result.admit(to)?, at)?,
        _ => return Ok(None),
    };
    Ok(Some(result.finish()))
}

fn title(text: &str) -> String {
    let words = text.split_inclusive(|letter: char| !letter.is_alphanumeric() && letter != '_');
    words.flat_map(|word| word.chars().take(1).flat_map(char::to_uppercase).chain(word.chars().skip(1))).collect()
}

fn replace(text: &str, from: &str, to: &str, at: &Position) -> Outcome<String> {
    let Some(pattern) = from.strip_prefix('/').and_then(|rest| rest.strip_suffix('/')) else {
        check_length(text.matches(from).count().saturating_mul(to.len()), at)?;
        return Ok(text.replace(from, to));
    };
    let pattern = compile(pattern, text, at)?;
    let copied = to.matches('$').count().saturating_mul(text.len());
    check_length(pattern.find_iter(text).count().saturating_mul(to.len()).saturating_add(copied), at)?;
    Ok(pattern.replace_all(text, to).into_owned())
}

fn compile(pattern: &str, text: &str, at: &Position) -> Outcome<Regex> {
    // A search takes time in step with both lengths.
    check_length(pattern.len().saturating_mul(text.len()), at)?;
    regex_lite::RegexBuilder::new(pattern).size_limit(1 << 18).build().or_else(|error| invalid(error.to_string()))
}

/// The match itself, or the list or map of its groups.
fn groups(pattern: &Regex, captures: &Captures, at: &Position) -> Value {
    let value = |group: Option<regex_lite::Match>| group.map_or(Data::Null, |group| Data::text(group.as_str())).at(at);
    let names: Vec<_> = pattern.capture_names().flatten().collect();
    match captures.len() {
        1 => value(captures.get(0)),
        _ if names.is_empty() => Data::list(captures.iter().skip(1).map(value)).at(at),
        _ => Data::map(names.into_iter().map(|name| (name.into(), value(captures.name(name))))).at(at),
    }
}
