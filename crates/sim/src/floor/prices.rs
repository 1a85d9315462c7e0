//! The hourly price of the cheapest fractional fleet that covers a demand.
//!
//! That is a linear program with a row for each of CPU, memory and GPUs. Its dual puts a price on a unit of each, such
//! that no type is worth more than it costs. Those prices form a polytope that does not depend on the demand, so its
//! vertices are found once, in exact arithmetic, and any demand then costs what the dearest vertex charges for it.

use plimsoll_model::{Rate, Resources};

use crate::Amount;

/// A half-space `a·y <= c`, as `[a0, a1, a2, c]`.
type Plane = [i128; 4];
/// The point `y / w`, as `[y0, y1, y2, w]` with `w > 0`.
type Point = [i128; 4];

const NOT_NEGATIVE: [Plane; 3] = [[-1, 0, 0, 0], [0, -1, 0, 0], [0, 0, -1, 0]];

#[derive(Clone, Debug)]
pub struct UnitPrices {
    /// Billionths of a dollar an hour for a CPU unit, a MiB and a GPU.
    vertices: Vec<[f64; 3]>,
    has_gpus: bool,
}

impl UnitPrices {
    /// From what each type registers and its price. With no types, everything is free.
    pub fn new(types: impl IntoIterator<Item = (Resources, Rate)>) -> Self {
        let mut planes: Vec<Plane> = types
            .into_iter()
            .filter(|(size, _)| size.cpu > 0 && size.memory_mib > 0)
            .map(|(size, rate)| [size.cpu.into(), size.memory_mib.into(), size.gpu.into(), rate.nanos().max(0).into()])
            .collect();
        planes.sort_unstable_by_key(|plane| (plane[2] == 0, *plane));
        let has_gpus = planes.first().is_some_and(|plane| plane[2] > 0);
        if let Some(first) = planes.first_mut() {
            // The first plane has to bound all three prices. A GPU that nobody will ask for changes no cost.
            first[2] = first[2].max(1);
        }
        let all: Vec<[f64; 3]> =
            vertices(&planes).iter().map(|point| [0, 1, 2].map(|axis| point[axis] as f64 / point[3] as f64)).collect();
        let is_outdone = |low: &[f64; 3]| all.iter().any(|high| high != low && (0..3).all(|i| high[i] >= low[i]));
        Self { vertices: all.iter().copied().filter(|vertex| !is_outdone(vertex)).collect(), has_gpus }
    }

    /// Whether any fleet of these types covers a task of this size.
    pub fn covers(&self, size: Resources) -> bool {
        self.has_gpus || size.gpu == 0
    }

    pub fn rate(&self, demand: Amount) -> Rate {
        let (cpu, memory, gpu) =
            (demand.cpu as f64, demand.memory_mib as f64, if self.has_gpus { demand.gpu as f64 } else { 0.0 });
        let nanos = self.vertices.iter().map(|y| y[0] * cpu + y[1] * memory + y[2] * gpu).fold(0.0, f64::max);
        Rate::from_nanos(nanos.round() as i64)
    }
}

/// Cuts the simplex under the first plane by each of the others in turn.
fn vertices(planes: &[Plane]) -> Vec<Point> {
    let Some((&first, rest)) = planes.split_first() else { return Vec::new() };
    let [x, y, z] = NOT_NEGATIVE;
    let mut faces = vec![x, y, z, first];
    let mut points: Vec<Point> =
        [[x, y, z], [first, y, z], [x, first, z], [x, y, first]].into_iter().filter_map(meet).collect();
    for &cut in rest {
        let (lost, kept): (Vec<Point>, Vec<Point>) = points.iter().partition(|&&point| excess(cut, point) > 0);
        points = kept;
        if !lost.is_empty() {
            // Every new vertex lies on an edge that led to a lost one.
            points.extend(lost.iter().flat_map(|&point| crossings(&faces, point, cut)));
            points.sort_unstable();
            points.dedup();
            faces.push(cut);
            faces.retain(|&face| points.iter().any(|&point| excess(face, point) == 0));
        }
    }
    points
}

/// Where the edges from `vertex` pass through `cut`.
fn crossings(faces: &[Plane], vertex: Point, cut: Plane) -> Vec<Point> {
    let touching: Vec<Plane> = faces.iter().copied().filter(|&face| excess(face, vertex) == 0).collect();
    let pairs = touching.iter().enumerate().flat_map(|(i, &a)| touching[..i].iter().map(move |&b| (a, b)));
    pairs
        .filter_map(|(a, b)| meet([a, b, cut]))
        .filter(|&point| faces.iter().all(|&face| excess(face, point) <= 0))
        .collect()
}

/// Positive outside the half-space, zero on its plane.
fn excess(plane: Plane, point: Point) -> i128 {
    plane[0] * point[0] + plane[1] * point[1] + plane[2] * point[2] - plane[3] * point[3]
}

/// The one point that three planes share, by Cramer's rule, in lowest terms.
fn meet(planes: [Plane; 3]) -> Option<Point> {
    let determinant = |[i, j, k]: [usize; 3]| {
        let [a, b, c] = planes;
        a[i] * (b[j] * c[k] - b[k] * c[j]) - a[j] * (b[i] * c[k] - b[k] * c[i]) + a[k] * (b[i] * c[j] - b[j] * c[i])
    };
    let point = [[3, 1, 2], [0, 3, 2], [0, 1, 3], [0, 1, 2]].map(determinant);
    let divisor = point.iter().fold(0, |divisor, part| gcd(divisor, part.abs())) * point[3].signum();
    (divisor != 0).then(|| point.map(|part| part / divisor))
}

fn gcd(a: i128, b: i128) -> i128 {
    if b == 0 { a } else { gcd(b, a % b) }
}

#[cfg(test)]
mod tests {
    use microlp::{ComparisonOp, OptimizationDirection, Problem};
    use proptest::prelude::*;

    use super::*;

    fn solve(types: &[(Resources, Rate)], demand: Amount) -> f64 {
        let mut problem = Problem::new(OptimizationDirection::Minimize);
        let counts: Vec<_> =
            types.iter().map(|(_, rate)| problem.add_var(rate.dollars(), (0.0, f64::INFINITY))).collect();
        let mut cover = |has: fn(Resources) -> u32, needs: u64| {
            let terms: Vec<_> = counts.iter().zip(types).map(|(&n, (size, _))| (n, f64::from(has(*size)))).collect();
            problem.add_constraint(terms, ComparisonOp::Ge, needs as f64);
        };
        cover(|size| size.cpu, demand.cpu);
        cover(|size| size.memory_mib, demand.memory_mib);
        cover(|size| size.gpu, demand.gpu);
        problem.solve().unwrap().into_solution().unwrap().objective()
    }

    /// Few distinct ratios and round prices, so that many planes coincide or meet in a point, as real families do.
    fn instance_type() -> impl Strategy<Value = (Resources, Rate)> {
        (1_u32..5, 1_u32..5, 0_u32..3, 1_i64..8).prop_map(|(vcpus, gib, gpu, cents)| {
            let size = Resources { gpu, ..Resources::new(vcpus * 2048, vcpus * gib * 3840) };
            (size, Rate::from_nanos(cents * i64::from(vcpus + gpu) * 10_000_000))
        })
    }

    proptest! {
        #[test]
        fn the_price_equals_that_of_a_general_solver(
            types in prop::collection::vec(instance_type(), 1..25),
            (cpu, memory_mib, gpu) in (0_u64..500_000, 0_u64..2_000_000, 0_u64..50),
        ) {
            let has_gpus = types.iter().any(|(size, _)| size.gpu > 0);
            let demand = Amount { cpu, memory_mib, gpu: if has_gpus { gpu } else { 0 } };
            let (found, expected) = (UnitPrices::new(types.clone()).rate(demand).dollars(), solve(&types, demand));
            prop_assert!((found - expected).abs() <= 1e-6 * expected.max(1.0), "{found} against {expected}");
        }
    }
}
