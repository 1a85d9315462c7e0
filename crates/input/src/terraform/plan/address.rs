//! Addresses and references, such as `module.ecs["a"].aws_ecs_service.this[0].id`.

use std::fmt;

/// A name, and the key in the brackets after it, with its quotes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Step<'a> {
    pub name: &'a str,
    pub key: Option<&'a str>,
}

/// An instance of a module, as the calls that lead to it.
pub type Scope<'a> = Vec<Step<'a>>;

pub fn steps(mut text: &str) -> Vec<Step<'_>> {
    let mut steps = Vec::new();
    while !text.is_empty() {
        let (name, rest) = text.split_at(text.find(['.', '[']).unwrap_or(text.len()));
        let (key, rest) = match rest.strip_prefix('[') {
            Some(inside) => {
                let (key, rest) = inside.split_at(key_length(inside));
                (Some(key), rest.strip_prefix(']').unwrap_or(rest))
            }
            None => (None, rest),
        };
        steps.push(Step { name, key });
        text = rest.strip_prefix('.').unwrap_or(rest);
    }
    steps
}

fn key_length(text: &str) -> usize {
    let (mut is_quoted, mut is_escaped) = (false, false);
    let is_end = |letter| {
        is_quoted ^= letter == '"' && !is_escaped;
        is_escaped = letter == '\\' && !is_escaped;
        letter == ']' && !is_quoted
    };
    text.find(is_end).unwrap_or(text.len())
}

/// A resource in an instance of a module. Without a key, it stands for all its instances.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Address<'a> {
    pub scope: Scope<'a>,
    pub is_data: bool,
    pub type_name: &'a str,
    pub resource: Step<'a>,
}

impl<'a> Address<'a> {
    pub fn parse(text: &'a str) -> Option<Self> {
        let steps = steps(text);
        let calls = steps.as_chunks().0.iter().take_while(|[word, _]| word.name == "module");
        let scope: Scope = calls.map(|[_, call]| *call).collect();
        let rest = &steps[scope.len() * 2..];
        Self::within(scope, rest)
    }

    pub fn within(scope: Scope<'a>, steps: &[Step<'a>]) -> Option<Self> {
        let is_data = steps.first()?.name == "data";
        let [type_name, resource, ..] = steps[usize::from(is_data)..] else { return None };
        Some(Self { scope, is_data, type_name: type_name.name, resource })
    }

    /// What all the instances of this resource have in common, in any instance of its module.
    pub fn without_keys(&self) -> Self {
        let bare = |step: &Step<'a>| Step { key: None, ..*step };
        Self { scope: self.scope.iter().map(bare).collect(), resource: bare(&self.resource), ..*self }
    }

    /// Whether `instance`, of the same resource, is one that this address stands for.
    pub fn covers(&self, instance: &Self) -> bool {
        let pairs = self.scope.iter().zip(&instance.scope).chain([(&self.resource, &instance.resource)]);
        pairs.into_iter().all(|(own, other)| own.key.is_none() || own.key == other.key)
    }

    /// Its own key, and then those of the modules around it.
    pub fn keys(&self) -> impl Iterator<Item = &'a str> {
        [&self.resource].into_iter().chain(self.scope.iter().rev()).filter_map(|step| step.key)
    }
}

impl fmt::Display for Step<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name)?;
        self.key.map_or(Ok(()), |key| write!(f, "[{key}]"))
    }
}

impl fmt::Display for Address<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.scope.iter().try_for_each(|call| write!(f, "module.{call}."))?;
        write!(f, "{}{}.{}", if self.is_data { "data." } else { "" }, self.type_name, self.resource)
    }
}
