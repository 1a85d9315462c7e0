//! The functions on lists, maps and sets.

use std::collections::{BTreeMap, BTreeSet};

use plimsoll_model::Position;

use super::Called;
use crate::terraform::source::limits;
use crate::terraform::source::value::{Data, Failure, Fields, Outcome, Value, invalid};

/// The functions that pick one of the values that they are given.
pub fn choose(name: &str, arguments: &[Value]) -> Called<Value> {
    let (found, otherwise) = match (name, arguments) {
        ("coalesce", values) => (values.iter().find(|value| !is_blank(value)), "every argument is null or empty"),
        ("coalescelist", lists) => {
            let is_filled = |list: &&Value| !list.is_null() && !list.items().is_ok_and(<[_]>::is_empty);
            (lists.iter().find(is_filled), "every list is empty")
        }
        ("element", [list, index]) => {
            let (items, index) = (list.items()?, index.integer()?);
            (index.checked_rem_euclid(items.len() as i64).map(|index| &items[index as usize]), "the list is empty")
        }
        ("lookup", [map, key, default @ ..]) => {
            (map.fields()?.get(&key.text()?).or(default.first()), "there is no such key")
        }
        ("one", [list]) => match list.items()? {
            [] => return Ok(Some(Data::Null.at(&list.position))),
            items => (items.first().filter(|_| items.len() == 1), "the list has several items"),
        },
        _ => return Ok(None),
    };
    found.map_or_else(|| invalid(otherwise), |value| Ok(Some(value.clone())))
}

pub fn lists(name: &str, arguments: &[Value], at: &Position) -> Called {
    Ok(Some(match (name, arguments) {
        ("alltrue", [list]) => Data::Bool(!any(list.items()?, |item| Ok(item.is_null() || !item.bool()?))?),
        ("anytrue", [list]) => Data::Bool(any(list.items()?, |item| Ok(!item.is_null() && item.bool()?))?),
        ("chunklist", [list, size]) => {
            let size = Some(size.natural()?).filter(|&size| size > 0).unwrap_or(usize::MAX);
            Data::list(list.items()?.chunks(size).map(|chunk| Data::List(chunk.into()).at(at)))
        }
        ("compact", [list]) => Data::list(list.items()?.iter().filter(|item| !is_blank(item)).cloned()),
        ("concat", lists) => Data::list(each_items(lists)?.concat()),
        ("contains", [list, value]) => Data::Bool(position(list, value)?.is_some()),
        ("distinct", [list]) => {
            let mut seen = BTreeSet::new();
            Data::list(list.items()?.iter().filter(|item| seen.insert(item.identity())).cloned())
        }
        ("flatten", [list]) => Data::list(flatten(list.items()?)?),
        ("index", [list, value]) => match position(list, value)? {
            Some(index) => Data::Number(index as f64),
            None => return invalid("the list has no such item"),
        },
        ("length", [value]) => Data::Number(match &value.data {
            Data::Map(fields) => fields.len(),
            Data::Text(_) | Data::Json(_) => value.text()?.chars().count(),
            _ => value.items()?.len(),
        } as f64),
        ("reverse", [list]) => Data::list(list.items()?.iter().rev().cloned()),
        ("slice", [list, start, end]) => match list.items()?.get(start.natural()?..end.natural()?) {
            Some(items) => Data::List(items.into()),
            None => return invalid("the indexes are outside the list"),
        },
        ("sort", [list]) => {
            let mut items = list.items()?.to_vec();
            items.sort_by_cached_key(|item| item.sketch().ok());
            Data::list(items)
        }
        ("tolist" | "toset" | "tomap", [value]) if value.is_null() => Data::Null,
        ("tolist", [list]) => Data::List(list.items()?.into()),
        _ => return Ok(None),
    }))
}

pub fn maps(name: &str, arguments: &[Value], at: &Position) -> Called {
    Ok(Some(match (name, arguments) {
        ("keys", [map]) => {
            Data::list(map.fields()?.iter().map(|(key, value)| Data::Text(key.clone()).at(&value.position)))
        }
        ("values", [map]) => Data::list(map.fields()?.values().cloned()),
        ("merge", maps) => {
            let mut merged = Fields::new();
            for map in maps.iter().filter(|map| !map.is_null()) {
                merged.extend(map.fields()?.clone());
            }
            Data::map(merged)
        }
        ("tomap", [map]) => Data::map(map.fields()?.clone()),
        ("transpose", [map]) => {
            let mut transposed = BTreeMap::<_, Vec<_>>::new();
            for (key, list) in map.fields()? {
                for item in list.items()? {
                    transposed.entry(item.text()?).or_default().push(Data::Text(key.clone()).at(at));
                }
            }
            Data::map(transposed.into_iter().map(|(key, items)| (key, Data::list(items).at(at))))
        }
        ("zipmap", [keys, values]) => {
            let (keys, values) = (keys.items()?, values.items()?);
            if keys.len() != values.len() {
                return invalid("the lists differ in length");
            }
            Data::map(
                keys.iter().map(Value::text).collect::<Outcome<Vec<_>>>()?.into_iter().zip(values.iter().cloned()),
            )
        }
        _ => return Ok(None),
    }))
}

pub fn sets(name: &str, arguments: &[Value], at: &Position) -> Called {
    let identities = |set: &Value| Ok(set.known()?.items()?.iter().map(Value::identity).collect::<BTreeSet<_>>());
    Ok(Some(match (name, arguments) {
        ("toset", [list]) => Data::set(list.items()?.to_vec()),
        ("setunion", sets) => Data::set(each_items(sets)?.concat()),
        ("setintersection" | "setsubtract", [first, others @ ..]) => {
            let others = others.iter().map(identities).collect::<Outcome<Vec<_>>>()?;
            let is_kept =
                |identity: String| others.iter().all(|other| other.contains(&identity) == (name == "setintersection"));
            Data::set(first.items()?.iter().filter(|item| is_kept(item.identity())).cloned())
        }
        ("setproduct", factors) => {
            let rows = product(&each_items(factors)?, at)?.into_iter().map(|row| Data::list(row).at(at));
            Data::list(rows)
        }
        _ => return Ok(None),
    }))
}

fn is_blank(value: &Value) -> bool {
    value.is_null() || matches!(&value.data, Data::Text(text) if text.is_empty())
}

fn each_items(lists: &[Value]) -> Outcome<Vec<&[Value]>> {
    lists.iter().map(Value::items).collect()
}

/// One item that passes settles it, even beside unknown ones.
fn any(items: &[Value], test: impl Fn(&Value) -> Outcome<bool>) -> Outcome<bool> {
    let results: Vec<_> = items.iter().map(test).collect();
    if results.iter().any(|result| matches!(result, Ok(true))) {
        return Ok(true);
    }
    results.into_iter().find(Result::is_err).unwrap_or(Ok(false))
}

fn position(list: &Value, value: &Value) -> Outcome<Option<usize>> {
    let wanted = value.known()?.identity();
    match list.items()?.iter().position(|item| item.identity() == wanted) {
        None => list.known().map(|_| None),
        found => Ok(found),
    }
}

fn flatten(items: &[Value]) -> Outcome<Vec<Value>> {
    let mut flat = Vec::new();
    for item in items {
        match &item.data {
            Data::List(inner) | Data::Set(inner) => flat.extend(flatten(inner)?),
            // It may be a list of any length.
            Data::Unknown(open) if !open.is_present => return Err(Failure::Open(open.clone())),
            _ => flat.push(item.clone()),
        }
    }
    Ok(flat)
}

fn product(factors: &[&[Value]], at: &Position) -> Outcome<Vec<Vec<Value>>> {
    let count = factors.iter().fold(1, |count: usize, factor| count.saturating_mul(factor.len()));
    if count.saturating_mul(factors.len()) > limits::STEPS / 10 {
        return Err(limits::exceeded("the number of values in this product", limits::STEPS / 10, at).into());
    }
    let row = |mut index: usize| {
        let mut row = Vec::new();
        for factor in factors.iter().rev() {
            row.push(factor[index % factor.len()].clone());
            index /= factor.len();
        }
        row.reverse();
        row
    };
    Ok((0..count).map(row).collect())
}
