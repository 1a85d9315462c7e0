//! A recursive-descent parser for [`Query`]. `not` binds tighter than `and`, and `and` than `or`.

use std::cmp::Ordering;
use std::str::FromStr;

use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use regex_lite::Regex;

use super::{Query, Subject, Test};

const MAX_LENGTH: usize = 2000;
const MAX_DEPTH: u32 = 100;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct QueryError(String);

#[derive(Clone, Copy)]
enum Operator {
    Equals,
    Beyond(Ordering, bool),
    Exists,
    In,
    Matches,
}

/// Each operator's two spellings, and whether it negates. A spelling comes before any that is a prefix of it.
const OPERATORS: [([&str; 2], Operator, bool); 12] = [
    (["==", "equals"], Operator::Equals, false),
    (["!=", "not_equals"], Operator::Equals, true),
    ([">=", "greater_than_equal"], Operator::Beyond(Ordering::Greater, true), false),
    ([">", "greater_than"], Operator::Beyond(Ordering::Greater, false), false),
    (["<=", "less_than_equal"], Operator::Beyond(Ordering::Less, true), false),
    (["<", "less_than"], Operator::Beyond(Ordering::Less, false), false),
    (["exists", "exists"], Operator::Exists, false),
    (["!exists", "not_exists"], Operator::Exists, true),
    (["in", "in"], Operator::In, false),
    (["!in", "not_in"], Operator::In, true),
    (["=~", "matches"], Operator::Matches, false),
    (["!~", "not_matches"], Operator::Matches, true),
];

impl FromStr for Query {
    type Err = QueryError;

    fn from_str(text: &str) -> Result<Self, QueryError> {
        if text.chars().count() > MAX_LENGTH {
            return Err(QueryError(format!("it is longer than {MAX_LENGTH} characters")));
        }
        let mut parser = Parser { rest: text.trim() };
        let query = parser.any(0)?;
        if parser.rest.is_empty() { Ok(query) } else { Err(parser.expected("`and` or `or`")) }
    }
}

struct Parser<'a> {
    rest: &'a str,
}

impl<'a> Parser<'a> {
    fn any(&mut self, depth: u32) -> Result<Query, QueryError> {
        self.separated(&["or", "||"], |parser| parser.all(depth)).map(Query::Any)
    }

    fn all(&mut self, depth: u32) -> Result<Query, QueryError> {
        self.separated(&["and", "&&"], |parser| parser.factor(depth)).map(Query::All)
    }

    fn factor(&mut self, depth: u32) -> Result<Query, QueryError> {
        if depth > MAX_DEPTH {
            Err(QueryError(format!("it is nested more than {MAX_DEPTH} deep")))
        } else if self.eat(&["not", "!"]) {
            Ok(Query::Not(Box::new(self.factor(depth + 1)?)))
        } else if self.eat(&["("]) {
            let query = self.any(depth + 1)?;
            if self.eat(&[")"]) { Ok(query) } else { Err(self.expected("`)`")) }
        } else {
            self.comparison()
        }
    }

    fn comparison(&mut self) -> Result<Query, QueryError> {
        let subject = self.subject()?;
        let found = OPERATORS.iter().find(|(spellings, ..)| self.eat(spellings));
        let &([symbol, _], operator, negated) = found.ok_or_else(|| self.expected("an operator"))?;
        if !accepts(&subject, operator) {
            return Err(QueryError(format!("`{symbol}` cannot be used with that subject")));
        }
        let test = match operator {
            Operator::Exists => Test::Exists,
            Operator::Equals => Test::OneOf(vec![self.operand(&subject)?]),
            Operator::Beyond(side, inclusive) => Test::Beyond { side, inclusive, bound: self.operand(&subject)? },
            Operator::In => Test::OneOf(self.list()?),
            Operator::Matches => {
                let pattern = self.value(")")?;
                let whole = Regex::new(&format!("^(?:{pattern})$"));
                Test::Matches(whole.map_err(|_| QueryError(format!("`{pattern}` is not a regular expression")))?)
            }
        };
        let query = Query::Test(subject, test);
        Ok(if negated { Query::Not(Box::new(query)) } else { query })
    }

    fn subject(&mut self) -> Result<Subject, QueryError> {
        let unknown = self.expected("a subject such as `attribute:NAME` or `task:group`");
        Ok(match self.word("=!<>()") {
            "task:group" => Subject::TaskGroup,
            "agentConnected" => Subject::AgentConnected,
            "ec2InstanceId" => Subject::Ec2InstanceId,
            "agentVersion" => Subject::AgentVersion,
            "registeredAt" => Subject::RegisteredAt,
            "runningTasksCount" => Subject::RunningTasksCount,
            word => Subject::Attribute(word.strip_prefix("attribute:").ok_or(unknown)?.to_owned()),
        })
    }

    fn operand(&mut self, subject: &Subject) -> Result<String, QueryError> {
        let value = self.value(")")?;
        if *subject != Subject::RegisteredAt {
            return Ok(value);
        }
        let in_utc = || value.parse::<DateTime>().and_then(|date| TimeZone::UTC.to_timestamp(date));
        let moment = value.parse::<jiff::Timestamp>().or_else(|_| in_utc());
        Ok(moment.map_err(|_| QueryError(format!("`{value}` is not an ISO 8601 date")))?.as_second().to_string())
    }

    fn list(&mut self) -> Result<Vec<String>, QueryError> {
        if !self.eat(&["["]) {
            return Err(self.expected("`[`"));
        }
        let values = self.separated(&[","], |parser| parser.value(",]"))?;
        if self.eat(&["]"]) { Ok(values) } else { Err(self.expected("`]`")) }
    }

    fn value(&mut self, terminators: &str) -> Result<String, QueryError> {
        if let Some(quoted) = self.rest.strip_prefix('\'') {
            let (value, rest) = quoted.split_once('\'').ok_or_else(|| QueryError("a quote is not closed".into()))?;
            self.rest = rest.trim_start();
            return Ok(value.to_owned());
        }
        match self.word(terminators) {
            "" => Err(self.expected("a value")),
            word => Ok(word.to_owned()),
        }
    }

    fn separated<T>(
        &mut self,
        separators: &[&str],
        item: impl Fn(&mut Self) -> Result<T, QueryError>,
    ) -> Result<Vec<T>, QueryError> {
        let mut items = vec![item(self)?];
        while self.eat(separators) {
            items.push(item(self)?);
        }
        Ok(items)
    }

    fn word(&mut self, terminators: &str) -> &'a str {
        let end = self.rest.find(|c: char| c.is_whitespace() || terminators.contains(c)).unwrap_or(self.rest.len());
        let (word, rest) = self.rest.split_at(end);
        self.rest = rest.trim_start();
        word
    }

    /// Consumes one of `spellings`, unless it is only the start of a longer word.
    fn eat(&mut self, spellings: &[&str]) -> bool {
        let in_word = |c: char| c.is_alphanumeric() || c == '_';
        let rest = spellings.iter().find_map(|spelling| {
            self.rest.strip_prefix(spelling).filter(|rest| !(spelling.ends_with(in_word) && rest.starts_with(in_word)))
        });
        self.rest = rest.map_or(self.rest, str::trim_start);
        rest.is_some()
    }

    fn expected(&self, what: &str) -> QueryError {
        match self.rest.split_whitespace().next() {
            Some(found) => QueryError(format!("expected {what}, found `{found}`")),
            None => QueryError(format!("expected {what} at the end")),
        }
    }
}

fn accepts(subject: &Subject, operator: Operator) -> bool {
    match subject {
        Subject::Attribute(_) | Subject::TaskGroup => true,
        Subject::AgentConnected | Subject::Ec2InstanceId => {
            !matches!(operator, Operator::Beyond(..) | Operator::Exists)
        }
        Subject::AgentVersion | Subject::RegisteredAt | Subject::RunningTasksCount => {
            matches!(operator, Operator::Equals | Operator::Beyond(..))
        }
    }
}
