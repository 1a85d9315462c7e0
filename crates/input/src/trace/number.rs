//! Numbers as programs and spreadsheets write them.

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Number {
    pub whole: u64,
    pub has_fraction: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BadNumber {
    Invalid,
    /// Such as `1.500` in a file with semicolons, whose mark is a decimal point in some countries only.
    Ambiguous,
}

impl Number {
    pub fn ceil(self) -> u64 {
        self.whole.saturating_add(self.has_fraction.into())
    }

    /// `is_english` says that a point marks decimals and a comma thousands, as in any file of comma-separated values.
    #[inline]
    pub fn parse(cell: &[u8], is_english: bool) -> Result<Self, BadNumber> {
        if (1..=18).contains(&cell.len()) && cell.iter().all(u8::is_ascii_digit) {
            let whole = cell.iter().fold(0, |number, digit| number * 10 + u64::from(digit - b'0'));
            return Ok(Self { whole, has_fraction: false });
        }
        let value = value(String::from_utf8_lossy(cell).trim(), is_english)?;
        Ok(Self { whole: value as u64, has_fraction: value.fract() > 0.0 })
    }
}

pub fn value(text: &str, is_english: bool) -> Result<f64, BadNumber> {
    match (with_marks(text, '.', ','), with_marks(text, ',', '.').filter(|_| !is_english)) {
        (Some(one), Some(other)) if one != other => Err(BadNumber::Ambiguous),
        (one, other) => one.or(other).ok_or(BadNumber::Invalid),
    }
}

fn with_marks(text: &str, decimal: char, thousands: char) -> Option<f64> {
    let (whole, fraction) = text.split_once(decimal).unwrap_or((text, ""));
    let groups: Vec<&str> = whole.split(|c: char| c == thousands || c == '\'' || c.is_whitespace()).collect();
    let (first, rest) = groups.split_first()?;
    let may_lead = (1..=3).contains(&first.len()) && !first.starts_with('0');
    if !rest.is_empty() && (!may_lead || rest.iter().any(|group| group.len() != 3)) {
        return None;
    }
    let plain = if fraction.is_empty() { groups.concat() } else { format!("{}.{fraction}", groups.concat()) };
    plain.parse().ok().filter(|value: &f64| value.is_finite() && *value >= 0.0)
}
