//! Instance type names with wildcards.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Violation;

const LONGEST: usize = 30;

/// Such as `m5.large`, `c5*.*` or `*3*`. A `*` stands for any run of characters, the dot included.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct TypePattern(#[schemars(length(min = 1, max = LONGEST), regex(pattern = "^[a-zA-Z0-9.*-]+$"))] String);

impl TypePattern {
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// Whether the pattern covers the whole of `name`. Case matters.
    pub fn matches(&self, name: &str) -> bool {
        let Some((prefix, tail)) = self.0.split_once('*') else { return self.0 == name };
        let (middle, suffix) = tail.rsplit_once('*').unwrap_or(("", tail));
        name.strip_prefix(prefix)
            .and_then(|rest| rest.strip_suffix(suffix))
            .and_then(|rest| middle.split('*').try_fold(rest, |rest, part| Some(rest.split_once(part)?.1)))
            .is_some()
    }

    pub fn validate(&self) -> Option<Violation> {
        let allowed = |c: char| c.is_ascii_alphanumeric() || ".*-".contains(c);
        let is_valid = (1..=LONGEST).contains(&self.0.len()) && self.0.chars().all(allowed);
        (!is_valid).then(|| {
            let help =
                format!("use 1 to {LONGEST} letters, digits, dots, hyphens and `*`, as in `m5.large` or `c6*.*`");
            Violation::new("", format!("`{self}` is not an instance type pattern"), help)
        })
    }
}

impl From<&str> for TypePattern {
    fn from(pattern: &str) -> Self {
        Self(pattern.to_owned())
    }
}

impl From<String> for TypePattern {
    fn from(pattern: String) -> Self {
        Self(pattern)
    }
}

impl fmt::Display for TypePattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn a_pattern_agrees_with_its_regular_expression(pattern in "[ab.*]{0,7}", name in "[ab.]{0,7}") {
            let expression = format!("^{}$", pattern.replace('.', r"\.").replace('*', ".*"));
            let expected = regex_lite::Regex::new(&expression).unwrap().is_match(&name);
            prop_assert_eq!(TypePattern::from(pattern).matches(&name), expected);
        }
    }
}
