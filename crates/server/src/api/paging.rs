//! Pages of results. A token is the key of the last item given, so it stays good while items come and go.

use std::fmt::Display;
use std::ops::RangeInclusive;
use std::str::FromStr;

use super::{Refusal, Request};

/// How one operation pages.
pub struct Paging {
    /// The names of the request's members.
    pub token: &'static str,
    pub limit: &'static str,
    pub sizes: RangeInclusive<usize>,
    pub default_size: usize,
    /// The error code for a token that the server did not give.
    pub bad_token: &'static str,
}

pub struct Page<T> {
    pub items: Vec<T>,
    pub next_token: Option<String>,
}

impl Paging {
    /// `after` gives the items that follow a key, or all of them, in order. Only one more than a page is taken.
    pub fn page<K: Display + FromStr, T, I: IntoIterator<Item = (K, T)>>(
        &self,
        request: &Request,
        after: impl FnOnce(Option<K>) -> I,
    ) -> Result<Page<T>, Refusal> {
        const MARK: &str = "after:";
        let size = request.number(self.limit).map_or(Some(self.default_size), |size| size.try_into().ok());
        let size = size.filter(|size| self.sizes.contains(size)).ok_or_else(|| {
            Refusal::Invalid(format!("{} must be between {} and {}", self.limit, self.sizes.start(), self.sizes.end()))
        })?;
        let key = |token: &str| token.strip_prefix(MARK)?.parse().ok();
        let bad_token = || Refusal::new(self.bad_token, format!("{} is not one that was returned", self.token));
        let start = request.text(self.token).map(|token| key(token).ok_or_else(bad_token)).transpose()?;

        let mut rest = after(start).into_iter();
        let taken: Vec<_> = rest.by_ref().take(size).collect();
        let next_token = rest.next().and(taken.last()).map(|(key, _)| format!("{MARK}{key}"));
        Ok(Page { items: taken.into_iter().map(|(_, item)| item).collect(), next_token })
    }
}
