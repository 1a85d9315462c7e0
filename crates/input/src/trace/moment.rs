//! The times of a trace, in seconds or as people write them.

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::Offset;
use plimsoll_model::Diagnostic;
use plimsoll_model::Seconds;
use plimsoll_model::scenario::HORIZON;

use super::number::Number;
use super::table::Table;

/// The arrivals of a file must be alike, or they could not be compared.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Style {
    FromStart,
    ZonedDate,
    LocalDate,
}

/// In seconds from the start, or for a date from 1970.
#[inline]
pub fn arrival<const N: usize>(table: &Table<'_, N>, column: usize) -> Result<(Style, u32), Diagnostic> {
    let error = match length(table, column, |number| number.whole) {
        Ok(seconds) => return Ok((Style::FromStart, seconds)),
        Err(error) => error,
    };
    let text = table.text(column);
    date(&text).ok_or_else(|| {
        let day = text.split([' ', 'T']).next().unwrap_or_default();
        let parts: Vec<_> = day.split(['/', '.', '-']).collect();
        let problem = match parts[..] {
            [first, _, _] if first.len() <= 2 => "whose day and month may be either way round",
            [_, _, _] => "which is not a date and time from 1970 on",
            _ if text.contains(char::is_alphabetic) && text.contains(' ') => {
                "which is neither seconds nor a date in figures"
            }
            _ => return error,
        };
        table.cell_error(column, problem).help("write dates with the year first, as in `2026-03-02 08:00:00`")
    })
}

/// Seconds, or `1h30m`, or `1:30:00`.
#[inline]
pub fn length<const N: usize>(
    table: &Table<'_, N>,
    column: usize,
    round: fn(Number) -> u64,
) -> Result<u32, Diagnostic> {
    let spelt = |error| {
        let text = table.text(column);
        text.parse().ok().map(|Seconds(seconds)| seconds).or_else(|| clock(&text).map(round)).ok_or(error)
    };
    match table.number(column).map(round).or_else(spelt)? {
        seconds if seconds <= HORIZON.0 => Ok(seconds as u32),
        _ => Err(table
            .cell_error(column, &format!("which is more than {HORIZON}"))
            .help("give seconds, and count arrivals from the start of the trace or write them as dates")),
    }
}

/// With two parts it could be hours and minutes, or minutes and seconds.
fn clock(text: &str) -> Option<Number> {
    let [hours, minutes, seconds] = text.split(':').collect::<Vec<_>>()[..] else { return None };
    let (hours, minutes) = (hours.parse::<u32>().ok()?, minutes.parse::<u32>().ok().filter(|&it| it < 60)?);
    let seconds = Number::parse(seconds.replace(',', ".").as_bytes(), true).ok().filter(|it| it.whole < 60)?;
    Some(Number { whole: u64::from(hours) * 3600 + u64::from(minutes) * 60 + seconds.whole, ..seconds })
}

fn date(text: &str) -> Option<(Style, u32)> {
    // Without its separators, a date would be a number.
    text.get(4..5).filter(|separator| matches!(*separator, "-" | "/"))?;
    let text = text.replacen('/', "-", 2).replace(" UTC", "Z").replace(" +", "+").replace(" -", "-");
    let zoned = text.parse::<Timestamp>().ok().map(|time| (Style::ZonedDate, time));
    let local = || Some((Style::LocalDate, Offset::UTC.to_timestamp(text.parse::<DateTime>().ok()?).ok()?));
    let (style, time) = zoned.or_else(local)?;
    Some((style, time.as_second().try_into().ok()?))
}
