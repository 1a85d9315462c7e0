//! The cluster query language, in which `memberOf` constraints are written.

mod parse;

use std::cmp::Ordering;

pub use parse::QueryError;
use regex_lite::Regex;

#[derive(Clone, Debug)]
pub enum Query {
    Any(Vec<Query>),
    All(Vec<Query>),
    Not(Box<Query>),
    Test(Subject, Test),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Subject {
    Attribute(String),
    TaskGroup,
    AgentConnected,
    Ec2InstanceId,
    AgentVersion,
    /// Given, like the dates that it is compared with, in Unix time.
    RegisteredAt,
    RunningTasksCount,
}

#[derive(Clone, Debug)]
pub enum Test {
    Exists,
    OneOf(Vec<String>),
    Matches(Regex),
    /// Holds where the subject compares to `bound` as `side`, or equals it if `inclusive`.
    Beyond {
        side: Ordering,
        inclusive: bool,
        bound: String,
    },
}

impl Query {
    /// Whether an instance is a member. `values` gives those of a subject on it: none where it lacks an attribute,
    /// several for `task:group`, and `None` where they cannot be known, which can make the answer unknown too.
    pub fn holds(&self, values: &impl Fn(&Subject) -> Option<Vec<String>>) -> Option<bool> {
        let decided_by = |decisive: bool, parts: &[Query]| {
            let mut answer = Some(!decisive);
            for part in parts {
                match part.holds(values) {
                    Some(value) if value == decisive => return Some(decisive),
                    Some(_) => {}
                    None => answer = None,
                }
            }
            answer
        };
        match self {
            Self::Any(parts) => decided_by(true, parts),
            Self::All(parts) => decided_by(false, parts),
            Self::Not(query) => query.holds(values).map(|holds| !holds),
            Self::Test(subject, test) => Some(values(subject)?.iter().any(|value| test.passes(value))),
        }
    }
}

impl Test {
    fn passes(&self, value: &str) -> bool {
        match self {
            Self::Exists => true,
            Self::OneOf(options) => options.iter().any(|option| option == value),
            Self::Matches(pattern) => pattern.is_match(value),
            Self::Beyond { side, inclusive, bound } => {
                let ordering = compare(value, bound);
                ordering == *side || (*inclusive && ordering.is_eq())
            }
        }
    }
}

/// Numbers and dotted versions compare by value, anything else as text.
fn compare(a: &str, b: &str) -> Ordering {
    let parts = |text: &str| text.split('.').map(|part| part.parse::<i64>().ok()).collect::<Option<Vec<_>>>();
    parts(a).zip(parts(b)).map_or_else(|| a.cmp(b), |(a, b)| a.cmp(&b))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn holds(expression: &str) -> Option<bool> {
        expression.parse::<Query>().unwrap().holds(&|subject| {
            let values: &[&str] = match subject {
                Subject::Attribute(name) if name == "ecs.instance-type" => &["g2.2xlarge"],
                Subject::Attribute(name) if name == "ecs.availability-zone" => &["us-east-1a"],
                Subject::Attribute(_) => &[],
                Subject::TaskGroup => &["service:production", "database"],
                Subject::AgentVersion => &["1.20.0"],
                Subject::RegisteredAt => &["1529362800"], // 2018-06-18T23:00:00Z
                Subject::RunningTasksCount => &["2"],
                Subject::AgentConnected => &["true"],
                Subject::Ec2InstanceId => return None,
            };
            Some(values.iter().map(|value| value.to_string()).collect())
        })
    }

    #[test]
    fn each_kind_of_expression_in_the_ecs_guide_is_understood() {
        for (expression, expected) in [
            ("attribute:ecs.instance-type == t2.small", false),
            ("attribute:ecs.availability-zone in [us-east-1a, us-east-1b]", true),
            ("attribute:ecs.availability-zone !in ['us-east-1a']", false),
            ("attribute:ecs.instance-type =~ g2.* and attribute:ecs.availability-zone != us-east-1d", true),
            ("attribute:ecs.instance-type =~ 2xlarge", false),
            ("task:group == service:production", true),
            ("not(task:group == database)", false),
            ("runningTasksCount == 1", false),
            ("runningTasksCount<10", true),
            ("agentVersion < 1.9.5", false),
            ("registeredAt >= 2018-06-18T22:28:28Z && registeredAt less_than 2018-06-19", true),
            ("attribute:stack exists", false),
            ("attribute:stack !exists", true),
            ("agentConnected == true or agentConnected == false and runningTasksCount > 5", true),
            ("(agentConnected == true || agentConnected == false) and runningTasksCount > 5", false),
        ] {
            assert_eq!(holds(expression), Some(expected), "{expression}");
        }
    }

    #[test]
    fn an_unknown_subject_matters_only_where_it_would_decide() {
        assert_eq!(holds("ec2InstanceId == i-1 and agentConnected == true"), None);
        assert_eq!(holds("ec2InstanceId == i-1 and agentConnected == false"), Some(false));
    }

    #[test]
    fn malformed_expressions_are_refused() {
        let deep = "(".repeat(900);
        for text in
            ["", "zone == a", "attribute:a", "attribute:a == 'b", "agentVersion in [1]", "attribute:a =~ *", &deep]
        {
            assert!(text.parse::<Query>().is_err(), "{text}");
        }
    }
}
