//! The deserializer of one node.

use plimsoll_model::{Limit, Position, Written, nearest};
use serde::de::{DeserializeSeed, Deserializer, IntoDeserializer, Visitor};

use super::access::{Fields, Items, Pairs};
use super::error::{Error, Place};
use super::{Mode, Open, Pass, scalar};
use crate::document::{Entry, Node, Value, same_word};

pub struct Reader<'a, 'p> {
    pub node: &'a Node,
    pub path: &'a str,
    /// The nearest key around the node, as the file spells it.
    pub key: &'a str,
    pub position: &'a Position,
    pub(super) pass: &'a mut Pass<'p>,
}

impl<'a, 'p> Reader<'a, 'p> {
    pub(super) fn root(node: &'a Node, pass: &'a mut Pass<'p>) -> Self {
        Self { node, path: "", key: "", position: &node.position, pass }
    }

    /// Runs `seed` on the node, and gives an error this place unless it has one further in.
    pub fn read<'de, S: DeserializeSeed<'de>>(self, seed: S) -> Result<S::Value, Error> {
        let Self { node, path, key, position, .. } = self;
        seed.deserialize(self).map_err(|error| {
            let sample = node.entries().first().map_or(key, |entry| &entry.key).to_owned();
            error.or_at(|| Place { path: path.to_owned(), key: key.to_owned(), sample, position: position.clone() })
        })
    }

    /// The reader of a part of this node.
    pub fn child<'b>(&'b mut self, node: &'b Node, path: &'b str, entry: Option<&'b Entry>) -> Reader<'b, 'p> {
        let (key, position) = entry.map_or((self.key, &node.position), |entry| (&entry.key, &entry.position));
        Reader { node, path, key, position, pass: self.pass }
    }

    /// Records where a part is, and says whether there is anything to read in it.
    pub fn enter(&mut self, node: &Node, path: &str, entry: Option<&Entry>) -> bool {
        if node.is_null() || self.pass.faulty.contains(path) {
            return false;
        }
        let Reader { key, position, .. } = self.child(node, path, entry);
        let written = Written { key: key.to_owned(), position: position.clone() };
        self.pass.origin.fields.insert(path.to_owned(), written);
        if let Value::Unknown(unknown) = &node.value {
            self.pass.open.push(Open { path: path.to_owned(), unknown: unknown.clone() });
            return false;
        }
        true
    }

    fn mismatch(&self, expected: &str, help: impl Into<String>) -> Error {
        Error::value(format!("is {}, and should be {expected}", self.node.describe()), help)
    }

    fn scalar<T>(&self, expected: &str, help: &str, parse: impl FnOnce(&str) -> Option<T>) -> Result<T, Error> {
        self.node.as_str().and_then(parse).ok_or_else(|| self.mismatch(expected, help))
    }

    fn integer<T: TryFrom<i128>>(&mut self, min: i128, max: i128) -> Result<T, Error> {
        let field = self.path.rsplit('.').next().unwrap_or_default();
        let help = "write it in digits, with no unit or separator";
        let written = self.scalar("a whole number", help, |text| scalar::integer(text, field));
        let number = match written {
            Ok(number) if (min..=max).contains(&number) => number,
            _ => self.clamped(min, max).map_or(written, Ok)?,
        };
        T::try_from(number).map_err(|_| match number {
            ..0 => self.mismatch(&format!("at least {min}"), "use a larger number"),
            _ => self.mismatch(&format!("at most {max}"), "use a smaller number"),
        })
    }

    /// Notes that AWS would refuse a number that its field cannot even hold, and gives the nearest that it would take.
    fn clamped(&mut self, min: i128, max: i128) -> Option<i128> {
        let text = self.node.as_str().filter(|_| self.pass.mode == Mode::Lenient)?.trim();
        let number = scalar::number(text)?;
        let of_type = Limit { min: min.max(i32::MIN.into()) as i64, max: max.min(i32::MAX.into()) as i64 };
        let limit = Limit::of(self.path).unwrap_or(of_type);
        let mut violation = limit.violation(self.path, text);
        if number.fract() != 0.0 {
            violation.message += ", in whole numbers";
        }
        self.pass.clamped.push(violation);
        Some((number as i64).clamp(limit.min, limit.max).into())
    }

    /// Whether an empty value is to stand in for a required field.
    fn is_blank(&self) -> bool {
        self.pass.blank.contains(self.path)
    }

    /// The entries of a map, or of a list that holds one map, which is how Terraform writes a block.
    fn block(&self) -> Result<&'a [Entry], Error> {
        let node = if let [only] = self.node.items() { only } else { self.node };
        match &node.value {
            Value::Map(entries) => Ok(entries),
            _ if self.is_blank() => Ok(&[]),
            _ => Err(self.mismatch("a map", "write its fields as `key: value`")),
        }
    }

    fn variant(&self, word: &str, variants: &'static [&'static str]) -> Result<&'static str, Error> {
        variants.iter().copied().find(|variant| same_word(variant, word)).ok_or_else(|| {
            let choices = variants.iter().map(|variant| format!("`{variant}`")).collect::<Vec<_>>().join(", ");
            let help = match nearest(word, variants.iter().copied()) {
                Some(variant) => format!("did you mean `{variant}`?"),
                None => "use one of these values".to_owned(),
            };
            self.mismatch(&format!("one of {choices}"), help)
        })
    }
}

macro_rules! integers {
    ($($method:ident $visit:ident $type:ty,)*) => {$(
        fn $method<V: Visitor<'de>>(mut self, visitor: V) -> Result<V::Value, Error> {
            visitor.$visit(self.integer(<$type>::MIN.into(), <$type>::MAX.into())?)
        }
    )*};
}

impl<'de> Deserializer<'de> for Reader<'_, '_> {
    type Error = Error;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        match &self.node.value {
            Value::Null | Value::Unknown(_) => visitor.visit_unit(),
            Value::Plain(text) | Value::Text(text) => match self.node.to_json() {
                serde_json::Value::Bool(flag) => visitor.visit_bool(flag),
                serde_json::Value::Number(number) => match (number.as_u64(), number.as_i64()) {
                    (Some(number), _) => visitor.visit_u64(number),
                    (_, Some(number)) => visitor.visit_i64(number),
                    _ => self.deserialize_f64(visitor),
                },
                _ => visitor.visit_str(text),
            },
            Value::List(_) => self.deserialize_seq(visitor),
            Value::Map(_) => self.deserialize_map(visitor),
            Value::Tagged(..) => Err(self.mismatch("a plain value", "remove the tag")),
        }
    }

    integers! {
        deserialize_u8 visit_u8 u8,
        deserialize_u16 visit_u16 u16,
        deserialize_u32 visit_u32 u32,
        deserialize_u64 visit_u64 u64,
        deserialize_i8 visit_i8 i8,
        deserialize_i16 visit_i16 i16,
        deserialize_i32 visit_i32 i32,
        deserialize_i64 visit_i64 i64,
    }

    fn deserialize_bool<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_bool(self.scalar("true or false", "write `true` or `false`", scalar::boolean)?)
    }

    fn deserialize_f32<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        self.deserialize_f64(visitor)
    }

    fn deserialize_f64<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_f64(self.scalar("a number", "write it in digits, as in `1.5`", scalar::number)?)
    }

    fn deserialize_str<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_str(
            self.node
                .as_str()
                .or(self.is_blank().then_some(""))
                .ok_or_else(|| self.mismatch("text", "write one value"))?,
        )
    }

    fn deserialize_string<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        self.deserialize_str(visitor)
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        if self.node.is_null() { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        mut self,
        name: &'static str,
        visitor: V,
    ) -> Result<V::Value, Error> {
        if matches!(name, "Seconds" | "Time") {
            let help = "write seconds, or whole numbers with s, m, h or d, as in `90s` or `1h30m`";
            let seconds = self.scalar("a duration", help, scalar::seconds);
            let seconds = seconds
                .or_else(|error| self.clamped(0, i128::MAX).and_then(|near| near.try_into().ok()).ok_or(error))?;
            return visitor.visit_newtype_struct(seconds.into_deserializer());
        }
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        let items = match &self.node.value {
            Value::List(items) => items,
            _ => std::slice::from_ref(self.node),
        };
        visitor.visit_seq(Items::new(self, items))
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        match key_value_list(self.node) {
            Some(entries) => visitor.visit_map(Pairs::new(self, &entries)),
            None => self.block().and_then(|entries| visitor.visit_map(Pairs::new(self, entries))),
        }
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        self.block().and_then(|entries| visitor.visit_map(Fields::new(self, entries, fields)))
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &'static str,
        variants: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        if let [entry] = self.node.entries() {
            let entry = [Entry { key: self.variant(&entry.key, variants)?.into(), ..entry.clone() }];
            return visitor.visit_enum(serde::de::value::MapAccessDeserializer::new(Pairs::new(self, &entry)));
        }
        visitor.visit_enum(self.variant(self.node.as_str().unwrap_or_default(), variants)?.into_deserializer())
    }

    serde::forward_to_deserialize_any! {
        char bytes byte_buf unit unit_struct tuple tuple_struct identifier ignored_any
    }
}

/// The map that a list of `Key` and `Value` pairs stands for, which is how AWS writes tags.
fn key_value_list(node: &Node) -> Option<Vec<Entry>> {
    let Value::List(items) = &node.value else { return None };
    let entry = |item: &Node| {
        let key = item.field("key")?;
        let node = item.field("value").cloned().unwrap_or_else(|| item.with(Value::text("")));
        Some(Entry { key: key.as_str().unwrap_or_default().into(), position: key.position.clone(), node })
    };
    items.iter().map(entry).collect()
}
