//! Foretells the cost and the excess of untried points from the tried ones, by a Gaussian process.
//!
//! Two points are as alike as the product of their choices' likenesses. A forecast is near what alike points gave, and
//! is the less sure the fewer of them there are.

use crate::space::{Point, Space};

/// The share of a figure's variance that is luck, and tells nothing about other points.
const NOISE: f64 = 0.003;
/// With this slope the logistic curve is within 0.01 of the normal distribution.
const SLOPE: f64 = 1.702;

/// What a point gave, as logarithms.
pub struct Observation<'a> {
    pub point: &'a Point,
    pub cost: f64,
    pub excess: f64,
}

pub struct Forecaster<'a> {
    space: &'a Space,
    /// The rows of the Cholesky factor of the tried points' likenesses.
    tried: Vec<Prospect>,
    cost: Fit,
    excess: Fit,
}

/// One figure, in the coordinates that the factor gives.
struct Fit {
    mean: f64,
    deviation: f64,
    weights: Vec<f64>,
}

/// A point, and what is expected of it.
#[derive(Clone)]
pub struct Prospect {
    pub point: Point,
    cost: f64,
    excess: f64,
    coordinates: Vec<f64>,
    /// From 1 for a point like no other to 0.
    doubt: f64,
}

/// The lowest cost so far within an excess, or where there is none, the lowest excess; as logarithms.
#[derive(Clone, Copy)]
pub enum Goal {
    Cheaper { than: f64, excess: f64 },
    Nearer { than: f64 },
}

impl<'a> Forecaster<'a> {
    pub fn new(space: &'a Space, seen: &[Observation]) -> Self {
        let mut tried = Vec::new();
        for observation in seen {
            tried.push(Prospect::among(&tried, observation.point.clone(), space));
        }
        let cost = Fit::new(&tried, seen.iter().map(|it| it.cost - space.guess(it.point)).collect(), 0.1);
        let excess = Fit::new(&tried, seen.iter().map(|it| it.excess).collect(), 0.5);
        Self { space, tried, cost, excess }
    }

    pub fn prospect(&self, point: Point) -> Prospect {
        let prospect = Prospect::among(&self.tried, point, self.space);
        let cost = self.space.guess(&prospect.point) + self.cost.at(&prospect);
        Prospect { cost, excess: self.excess.at(&prospect), ..prospect }
    }

    /// How much a run of this point is expected to gain.
    pub fn promise(&self, prospect: &Prospect, goal: Goal) -> f64 {
        let unsure = |fit: &Fit| fit.deviation * (prospect.doubt + NOISE).sqrt();
        match goal {
            Goal::Cheaper { than, excess } => {
                let is_within = 1.0 / (1.0 + libm::exp(SLOPE * (prospect.excess - excess) / unsure(&self.excess)));
                expected_gain(than - prospect.cost, unsure(&self.cost)) * is_within
            }
            Goal::Nearer { than } => expected_gain(than - prospect.excess, unsure(&self.excess)),
        }
    }
}

impl Prospect {
    fn among(tried: &[Self], point: Point, space: &Space) -> Self {
        let coordinates = Vec::with_capacity(tried.len());
        let mut prospect = Self { point, cost: 0.0, excess: 0.0, coordinates, doubt: 1.0 };
        tried.iter().for_each(|other| prospect.learn_from(other, space));
        prospect
    }

    /// Takes away the doubt that a run of `other` settles, whatever that run gives. Both must have learnt from the
    /// same points before.
    pub fn learn_from(&mut self, other: &Self, space: &Space) {
        let unexplained = space.likeness(&self.point, &other.point) - dot(&self.coordinates, &other.coordinates);
        let coordinate = unexplained / other.pivot();
        self.coordinates.push(coordinate);
        self.doubt = (self.doubt - coordinate * coordinate).max(0.0);
    }

    fn pivot(&self) -> f64 {
        (self.doubt + NOISE).sqrt()
    }
}

impl Fit {
    /// `usual` is the deviation to expect while there are few values.
    fn new(tried: &[Prospect], values: Vec<f64>, usual: f64) -> Self {
        let mean = values.iter().sum::<f64>() / values.len().max(1) as f64;
        let mut weights = Vec::new();
        for (prospect, value) in tried.iter().zip(&values) {
            weights.push((value - mean - dot(&prospect.coordinates, &weights)) / prospect.pivot());
        }
        let deviation = ((dot(&weights, &weights) + usual * usual) / values.len().max(1) as f64).sqrt();
        Self { mean, deviation, weights }
    }

    fn at(&self, prospect: &Prospect) -> f64 {
        self.mean + dot(&prospect.coordinates, &self.weights)
    }
}

/// The mean of a gain that is 0 where it would be negative.
fn expected_gain(mean: f64, deviation: f64) -> f64 {
    let z = SLOPE * mean / deviation;
    deviation / SLOPE * (z.max(0.0) + libm::log1p(libm::exp(-z.abs())))
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}
