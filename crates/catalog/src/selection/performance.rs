//! `BaselinePerformanceFactors`. AWS does not publish its ranking of processors, so their generations stand in for it.

use plimsoll_model::Diagnostic;

use super::{Requirement, Selection};
use crate::data;
use crate::instance_type::family_of;

impl Selection<'_> {
    pub(super) fn keep_as_fast_as(&mut self, family: &str) {
        let exists = data::all_names().any(|name| family_of(name) == family);
        let baseline = processor_generation(family).filter(|_| exists);
        let wanted = match baseline {
            Some(_) => format!("a CPU as fast as that of {family}"),
            None => format!("`{family}`, a family that AWS does not rank"),
        };
        self.remove(Requirement::BaselinePerformanceFactors, wanted, |t| {
            match baseline.zip(processor_generation(t.family())) {
                Some((baseline, own)) => (own < baseline).then(|| "has an older processor".to_owned()),
                None => Some("cannot be compared with it".to_owned()),
            }
        });
        self.assumptions.push(Diagnostic::assumption(format!(
            "AWS does not publish its ranking of CPUs, so processors of the generation of {family} or later count as \
             fast enough for BaselinePerformanceFactors"
        )));
    }
}

/// The generation of the C, M and R families whose processors are of the same age as this family's; `None` for the
/// families that AWS lists as unsupported.
fn processor_generation(family: &str) -> Option<u32> {
    match family {
        "c1" | "hpc7g" | "m1" | "m2" | "p3dn" | "p4d" | "p5" | "t1" | "u7i-12tb" => None,
        _ if ["mac", "u-", "u7in-"].iter().any(|prefix| family.starts_with(prefix)) => None,
        "i2" => Some(3),
        "d2" | "h1" | "i3" | "t2" | "x1" | "x1e" => Some(4),
        "d3" | "d3en" | "dl2q" | "g4dn" | "i3en" | "inf1" | "p4de" | "t3" | "t3a" | "vt1" | "x2iezn" | "z1d" => Some(5),
        "f2" | "g5g" | "i4g" | "i4i" | "im4gn" | "inf2" | "is4gen" | "p5e" | "t4g" | "trn1" | "trn1n" => Some(6),
        "x2gd" | "x2idn" | "x2iedn" => Some(6),
        "p5en" | "p6-b200" | "p6-b300" | "trn2" | "trn2u" | "trn3" => Some(7),
        _ => family.chars().find_map(|c| c.to_digit(10)),
    }
}
