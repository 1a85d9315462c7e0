//! The functions on numbers and on IPv4 addresses.

use std::net::Ipv4Addr;

use plimsoll_model::Position;

use super::Called;
use crate::terraform::source::expressions::{decimal, finite};
use crate::terraform::source::value::{Data, Outcome, Value, invalid};

/// Terraform's own limit.
const LONGEST_RANGE: usize = 1024;

pub fn call(name: &str, arguments: &[Value], at: &Position) -> Called {
    let numbers = |values: &[Value]| values.iter().map(Value::number).collect::<Outcome<Vec<_>>>();
    Ok(Some(match (name, arguments) {
        ("abs", [number]) => Data::Number(number.number()?.abs()),
        ("ceil", [number]) => Data::Number(number.number()?.ceil()),
        ("floor", [number]) => Data::Number(number.number()?.floor()),
        ("signum", [number]) => {
            Data::Number(number.number().map(|number| if number == 0.0 { 0.0 } else { number.signum() })?)
        }
        ("log", [number, base]) => decimal(libm::log(number.number()?) / libm::log(base.number()?))?,
        ("pow", [base, power]) => finite(libm::pow(base.number()?, power.number()?))?,
        ("max", values) => finite(numbers(values)?.into_iter().fold(f64::NEG_INFINITY, f64::max))?,
        ("min", values) => finite(numbers(values)?.into_iter().fold(f64::INFINITY, f64::min))?,
        ("sum", [list]) if list.items()?.is_empty() => return invalid("the list is empty"),
        ("sum", [list]) => decimal(numbers(list.items()?)?.into_iter().sum())?,
        ("parseint", [text, base]) => {
            let (text, base) = (text.text()?, base.natural()?);
            let parsed = (2..=36).contains(&base).then(|| i64::from_str_radix(&text, base as u32).ok()).flatten();
            parsed.map_or_else(
                || invalid(format!("the text is no number in base {base}")),
                |number| finite(number as f64),
            )?
        }
        ("range", bounds) => match numbers(bounds)?[..] {
            [end] => range(0.0, end, end.signum(), at)?,
            [start, end] => range(start, end, (end - start).signum(), at)?,
            [start, end, step] => range(start, end, step, at)?,
            _ => return invalid("one to three numbers are needed"),
        },
        ("cidrhost" | "cidrnetmask" | "cidrsubnet" | "cidrsubnets", [prefix, rest @ ..])
            if !prefix.text()?.contains(':') =>
        {
            network(name, Network::parse(&prefix.text()?)?, rest, at)?
        }
        _ => return Ok(None),
    }))
}

fn range(start: f64, end: f64, step: f64, at: &Position) -> Outcome<Data> {
    let count = ((end - start) / step).ceil();
    if !(0.0..=LONGEST_RANGE as f64).contains(&count) {
        return invalid(format!("the range does not end within {LONGEST_RANGE} steps"));
    }
    let numbers = (0..count as u32).map(|index| Ok(decimal(start + f64::from(index) * step)?.at(at)));
    Ok(Data::List(numbers.collect::<Outcome<_>>()?))
}

#[derive(Clone, Copy)]
struct Network {
    first: u64,
    size: u64,
}

impl Network {
    fn parse(text: &str) -> Outcome<Self> {
        let parsed = text.split_once('/').and_then(|(address, length)| {
            let size = 1 << 32_u32.checked_sub(length.parse().ok()?)?;
            Some(Self { first: u64::from(address.parse::<Ipv4Addr>().ok()?.to_bits()) / size * size, size })
        });
        parsed.map_or_else(|| invalid("the prefix is not in CIDR notation"), Ok)
    }

    /// The size of a subnet whose prefix is longer by `bits`.
    fn divided(self, bits: &Value) -> Outcome<u64> {
        let size = self.size >> bits.natural()?.min(63);
        if size == 0 { invalid("the prefix cannot be made that long") } else { Ok(size) }
    }

    fn address(self, offset: u64) -> Outcome<Ipv4Addr> {
        if offset < self.size {
            Ok(Ipv4Addr::from_bits((self.first + offset) as u32))
        } else {
            invalid("the prefix has no room for it")
        }
    }

    fn subnet(self, offset: u64, size: u64) -> Outcome<Data> {
        Ok(Data::text(format!("{}/{}", self.address(offset)?, 32 - size.ilog2())))
    }
}

fn network(name: &str, network: Network, arguments: &[Value], at: &Position) -> Outcome<Data> {
    match (name, arguments) {
        ("cidrhost", [host]) => {
            let host = host.integer()?;
            let offset = if host < 0 { network.size.wrapping_add_signed(host) } else { host as u64 };
            Ok(Data::text(network.address(offset)?.to_string()))
        }
        ("cidrnetmask", []) => Ok(Data::text(Ipv4Addr::from_bits(!(network.size - 1) as u32).to_string())),
        ("cidrsubnet", [bits, number]) => {
            let size = network.divided(bits)?;
            network.subnet(size.saturating_mul(number.natural()? as u64), size)
        }
        ("cidrsubnets", all_bits) => {
            let mut free: u64 = 0;
            let subnet = |bits| {
                let size = network.divided(bits)?;
                free = free.next_multiple_of(size) + size;
                Ok(network.subnet(free - size, size)?.at(at))
            };
            Ok(Data::List(all_bits.iter().map(subnet).collect::<Outcome<_>>()?))
        }
        _ => invalid("the number of arguments is wrong"),
    }
}
