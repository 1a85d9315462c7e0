//! `format` and `formatlist`.

use std::sync::LazyLock;

use plimsoll_model::Position;
use regex_lite::{Captures, Regex};

use crate::terraform::source::limits;
use crate::terraform::source::value::{Data, Outcome, Value, Writer, check_length, invalid};

static VERB: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"%(?<flags>[-+ #0]*)(?<width>\d{1,4})?(?:\.(?<precision>\d{1,3}))?(?:\[(?<index>\d+)\])?(?<verb>.?)")
        .expect("the pattern is valid")
});

pub fn format(pattern: &str, values: &[Value], at: &Position) -> Outcome<Data> {
    let (mut result, mut next, mut end) = (Writer::default(), 0, 0);
    for verb in VERB.captures_iter(pattern) {
        let span = verb.get(0).map_or(0..0, |whole| whole.range());
        result.text.push_str(&pattern[end..span.start]);
        end = span.end;
        if &verb["verb"] == "%" {
            result.text.push('%');
            continue;
        }
        next = figure(&verb, "index").unwrap_or(next + 1);
        let Some(value) = values.get(next.wrapping_sub(1)) else { return invalid("there are too few arguments") };
        let text = spell(&verb, value, &mut result)?;
        result.text.push_str(&padded(&verb, &text));
        check_length(result.text.len(), at)?;
    }
    result.text.push_str(&pattern[end..]);
    Ok(result.finish())
}

pub fn format_list(pattern: &str, values: &[Value], at: &Position) -> Outcome<Data> {
    let mut lengths = Vec::new();
    for value in values {
        match &value.data {
            Data::Unknown(open) if !open.is_present => return value.is_not("a list"),
            Data::List(items) | Data::Set(items) => lengths.push(items.len()),
            _ => {}
        }
    }
    if lengths.iter().any(|length| *length != lengths[0]) {
        return invalid("the lists differ in length");
    }
    let mut bytes = 0;
    let row = |index| {
        let row: Vec<_> =
            values.iter().map(|value| value.items().map_or(value, |items| &items[index]).clone()).collect();
        let text = format(pattern, &row, at)?.at(at);
        bytes += (text.weight() + row.len()) * limits::BYTES_PER_STEP + pattern.len();
        check_length(bytes, at).map(|()| text)
    };
    Ok(Data::List((0..lengths.first().copied().unwrap_or(1)).map(row).collect::<Outcome<_>>()?))
}

fn figure(verb: &Captures, name: &str) -> Option<usize> {
    verb.name(name)?.as_str().parse().ok()
}

fn spell(verb: &Captures, value: &Value, result: &mut Writer) -> Outcome<String> {
    let precision = figure(verb, "precision");
    let is_scalar = value.sketch().is_ok() && !verb["flags"].contains('#');
    Ok(match &verb["verb"] {
        _ if matches!(value.data, Data::Unknown(_)) => result.admit(value)?.to_string(),
        "s" => result.admit(value)?.chars().take(precision.unwrap_or(usize::MAX)).collect(),
        "v" if is_scalar => result.admit(value)?.to_string(),
        "v" => Data::Json(value.clone().into()).at(&value.position).text()?.to_string(),
        "q" => serde_json::Value::from(&*result.admit(value)?).to_string(),
        "t" => value.bool()?.to_string(),
        "d" if verb["flags"].contains('+') => format!("{:+}", value.integer()?),
        "d" => value.integer()?.to_string(),
        "b" => format!("{:b}", value.natural()?),
        "o" => format!("{:o}", value.natural()?),
        "x" => format!("{:x}", value.natural()?),
        "X" => format!("{:X}", value.natural()?),
        "f" => format!("{:.*}", precision.unwrap_or(6), value.number()?),
        "g" if precision.is_none() => value.number()?.to_string(),
        other => return invalid(format!("`%{other}` is not supported")),
    })
}

fn padded(verb: &Captures, text: &str) -> String {
    let width = figure(verb, "width").unwrap_or(0);
    match (&verb["flags"], text.strip_prefix('-')) {
        (flags, _) if flags.contains('-') => format!("{text:<width$}"),
        (flags, Some(digits)) if flags.contains('0') => format!("-{digits:0>0$}", width.saturating_sub(1)),
        (flags, None) if flags.contains('0') => format!("{text:0>width$}"),
        _ => format!("{text:>width$}"),
    }
}
