//! Smithy's RPC v2 CBOR.

use std::convert::Infallible;

use minicbor::data::{IanaTag, Type};
use minicbor::decode::Error;
use minicbor::{Decoder, Encoder};
use serde_json::Value;

use crate::{MAX_DEPTH, Service, Shape};

pub fn read(body: &[u8]) -> Result<Value, Error> {
    let mut decoder = Decoder::new(body);
    let value = item(&mut decoder, 0)?;
    if decoder.position() < body.len() { Err(Error::message("bytes follow the value")) } else { Ok(value) }
}

fn item(decoder: &mut Decoder, depth: usize) -> Result<Value, Error> {
    if depth > MAX_DEPTH {
        return Err(Error::message(format!("it nests more than {MAX_DEPTH} deep")));
    }
    Ok(match decoder.datatype()? {
        Type::Null | Type::Undefined => decoder.skip().map(|()| Value::Null)?,
        Type::Bool => decoder.bool()?.into(),
        Type::F16 | Type::F32 | Type::F64 => decoder.f64()?.into(),
        Type::String | Type::StringIndef => text(decoder)?.into(),
        // The only tag of the protocol marks a timestamp, which is a number of seconds here too.
        Type::Tag => decoder.tag().and_then(|_| item(decoder, depth + 1))?,
        Type::Array | Type::ArrayIndef => {
            let length = decoder.array()?;
            Value::Array(repeat(decoder, length, |decoder| item(decoder, depth + 1))?)
        }
        Type::Map | Type::MapIndef => {
            let length = decoder.map()?;
            Value::from_iter(repeat(decoder, length, |decoder| Ok((text(decoder)?, item(decoder, depth + 1)?)))?)
        }
        _ => decoder.i64()?.into(),
    })
}

fn text(decoder: &mut Decoder) -> Result<String, Error> {
    decoder.str_iter()?.collect()
}

/// Reads `length` entries, or without one, those up to a break.
fn repeat<T>(
    decoder: &mut Decoder,
    length: Option<u64>,
    entry: impl Fn(&mut Decoder) -> Result<T, Error>,
) -> Result<Vec<T>, Error> {
    let mut entries = Vec::new();
    while length != Some(entries.len() as u64) {
        if length.is_none() && decoder.datatype()? == Type::Break {
            decoder.set_position(decoder.position() + 1);
            break;
        }
        entries.push(entry(decoder)?);
    }
    Ok(entries)
}

pub fn write(service: Option<&Service>, shape: &Shape, value: &Value) -> Vec<u8> {
    let mut encoder = Encoder::new(Vec::new());
    encode(&mut encoder, service, shape, value).expect("writing to memory cannot fail");
    encoder.into_writer()
}

fn encode(
    encoder: &mut Encoder<Vec<u8>>,
    service: Option<&Service>,
    shape: &Shape,
    value: &Value,
) -> Result<(), minicbor::encode::Error<Infallible>> {
    let inner = |key: &str| {
        let name = match shape {
            Shape::List { item, .. } | Shape::Map(item) => Some(item),
            Shape::Structure(members) => members.iter().find(|member| member.name == key).map(|member| &member.shape),
            _ => None,
        };
        service.zip(name).map_or(&Shape::Document, |(service, name)| service.shape(name))
    };
    match value {
        Value::Null => encoder.null()?,
        Value::Bool(flag) => encoder.bool(*flag)?,
        Value::String(text) => encoder.str(text)?,
        Value::Number(number) => match (shape, number.as_i64(), number.as_f64().unwrap_or_default()) {
            (Shape::Timestamp, _, seconds) => encoder.tag(IanaTag::Timestamp)?.f64(seconds)?,
            (Shape::Double, _, number) | (_, None, number) => encoder.f64(number)?,
            (_, Some(whole), _) => encoder.i64(whole)?,
        },
        Value::Array(items) => {
            encoder.array(items.len() as u64)?;
            return items.iter().try_for_each(|item| encode(encoder, service, inner(""), item));
        }
        Value::Object(entries) => {
            encoder.map(entries.len() as u64)?;
            return entries.iter().try_for_each(|(key, value)| encode(encoder.str(key)?, service, inner(key), value));
        }
    };
    Ok(())
}
