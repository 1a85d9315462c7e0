//! The `Filters` of EC2's describe calls, which are held against each item as it would be returned.

use regex_lite::Regex;
use serde_json::Value;

use super::{Refusal, Request};

const MOST_FILTERS: usize = 50;
const MOST_VALUES: usize = 200;
const LONGEST_VALUE: usize = 255;

/// The filters of one operation, each with the path of the member that it compares. `tag-key` brings `tag:KEY` too.
pub type Fields = [(&'static str, &'static str)];
pub const TAG_KEY: (&str, &str) = ("tag-key", "Tags.Key");

/// An item must pass all the filters, each by any one of its values.
#[derive(Default)]
pub struct Filters(Vec<(Field, Vec<Pattern>)>);

enum Field {
    Path(&'static str),
    Tag(String),
}

enum Pattern {
    Exact(String),
    Wild(Regex),
}

impl Filters {
    pub fn of(request: &Request, fields: &Fields) -> Result<Self, Refusal> {
        let filters = request.items("Filters");
        if filters.len() > MOST_FILTERS || filters.iter().flat_map(values).count() > MOST_VALUES {
            let message = format!("A call takes at most {MOST_FILTERS} filters, with {MOST_VALUES} values in all");
            return Err(Refusal::new("FilterLimitExceeded", message));
        }
        let read = |filter: &Value| {
            let field = Field::named(filter["Name"].as_str().unwrap_or_default(), fields)?;
            Ok((field, values(filter).map(Pattern::new).collect::<Result<_, Refusal>>()?))
        };
        filters.iter().map(read).collect::<Result<_, _>>().map(Self)
    }

    pub fn pass(&self, item: &Value) -> bool {
        self.0.iter().all(|(field, patterns)| field.any(item, &|text| patterns.iter().any(|it| it.matches(text))))
    }

    /// Whether an item with `text` at `path` can pass, which spares describing those that cannot.
    pub fn allow(&self, path: &str, text: &str) -> bool {
        let mut own = self.0.iter().filter(|(field, _)| matches!(field, Field::Path(own) if *own == path));
        own.all(|(_, patterns)| patterns.iter().any(|pattern| pattern.matches(text)))
    }

    /// All that `path` can hold in an item that passes, if a filter without wildcards says so.
    pub fn only(&self, path: &str) -> Option<Vec<&str>> {
        let mut own = self.0.iter().filter(|(field, _)| matches!(field, Field::Path(own) if *own == path));
        own.find_map(|(_, patterns)| patterns.iter().map(Pattern::exact).collect())
    }
}

pub fn values(filter: &Value) -> impl Iterator<Item = &str> {
    filter["Values"].as_array().into_iter().flatten().filter_map(Value::as_str)
}

impl Field {
    fn named(name: &str, fields: &Fields) -> Result<Self, Refusal> {
        let has_tags = fields.contains(&TAG_KEY);
        let tag = name.strip_prefix("tag:").filter(|_| has_tags).map(|key| Self::Tag(key.to_owned()));
        tag.or_else(|| fields.iter().find(|(own, _)| *own == name).map(|(_, path)| Self::Path(path))).ok_or_else(|| {
            let known = Vec::from_iter(fields.iter().map(|(name, _)| *name).chain(has_tags.then_some("tag:KEY")));
            Refusal::Invalid(format!("The filter '{name}' is invalid. plimsoll filters by {}.", known.join(", ")))
        })
    }

    fn any(&self, item: &Value, test: &dyn Fn(&str) -> bool) -> bool {
        match self {
            Self::Path(path) => any_at(item, path, path.ends_with("Time") || *path == "Timestamp", test),
            Self::Tag(key) => (item["Tags"].as_array().into_iter().flatten())
                .any(|tag| tag["Key"] == **key && tag["Value"].as_str().is_some_and(test)),
        }
    }
}

fn any_at(value: &Value, path: &str, is_time: bool, test: &dyn Fn(&str) -> bool) -> bool {
    match value {
        Value::Null => false,
        Value::Array(items) => items.iter().any(|item| any_at(item, path, is_time, test)),
        Value::Object(_) => {
            let (member, rest) = path.split_once('.').unwrap_or((path, ""));
            any_at(&value[member], rest, is_time, test)
        }
        Value::String(text) => test(text),
        _ if is_time => (value.as_i64().and_then(|date| jiff::Timestamp::from_second(date).ok()))
            .is_some_and(|time| test(&format!("{time:.3}"))),
        _ => test(&value.to_string()),
    }
}

impl Pattern {
    /// `*` is any run of characters, `?` is one or none, and `\` makes the next character plain.
    fn new(value: &str) -> Result<Self, Refusal> {
        let too_long = || Refusal::Invalid(format!("A filter's value has at most {LONGEST_VALUE} characters"));
        if value.chars().count() > LONGEST_VALUE {
            return Err(too_long());
        }
        if !value.contains(['*', '?', '\\']) {
            return Ok(Self::Exact(value.to_owned()));
        }
        let (mut source, mut letters) = (String::new(), value.chars());
        while let Some(letter) = letters.next() {
            source += &match letter {
                '*' | '?' => format!(".{letter}"),
                '\\' => regex_lite::escape(&letters.next().unwrap_or(letter).to_string()),
                _ => regex_lite::escape(&letter.to_string()),
            };
        }
        Regex::new(&format!("(?s)^{source}$")).map(Self::Wild).map_err(|_| too_long())
    }

    fn exact(&self) -> Option<&str> {
        if let Self::Exact(text) = self { Some(text) } else { None }
    }

    fn matches(&self, text: &str) -> bool {
        match self {
            Self::Exact(own) => own == text,
            Self::Wild(regex) => regex.is_match(text),
        }
    }
}
