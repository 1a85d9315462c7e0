//! One thing to vary, and how alike its choices are expected to behave.

use plimsoll_model::scenario::Scenario;

use crate::setting::{Field, Setting};

/// How far apart any two choices are at least, and the two ends of a scale beyond that.
const GAP: f64 = 0.15;
const SCALE_LENGTH: f64 = 1.5;

pub struct Knob {
    pub name: String,
    pub choices: Vec<Choice>,
    /// Each field of a choice makes sense without the others.
    pub is_divisible: bool,
    /// A field that the choices set only as good advice, and make sense without.
    pub advised: Option<Field>,
    influence: Influence,
    /// For each pair of choices.
    likenesses: Vec<f64>,
}

pub struct Choice {
    pub label: String,
    /// Those that differ from the stack's.
    pub settings: Vec<Setting>,
    /// The further apart two choices are, the less one tells about the other.
    pub place: [f64; 2],
    /// The logarithm of the factor by which it is expected to change the cost.
    pub guess: f64,
}

/// How much a knob usually matters. This only steers where the search looks first.
#[derive(Clone, Copy)]
pub enum Influence {
    Large,
    Middling,
    Small,
}

impl Choice {
    pub fn new(scenario: &Scenario, label: impl Into<String>, mut settings: Vec<Setting>) -> Self {
        settings.retain(|setting| setting.field.current(scenario).text() != setting.text());
        Self { label: label.into(), settings, place: [0.0; 2], guess: 0.0 }
    }

    pub fn as_now(label: impl Into<String>) -> Self {
        Self { label: label.into(), settings: Vec::new(), place: [0.0; 2], guess: 0.0 }
    }
}

impl Knob {
    /// With choices that have their places.
    pub fn placed(name: impl Into<String>, choices: Vec<Choice>, influence: Influence) -> Self {
        let mut knob =
            Self { name: name.into(), choices, is_divisible: false, advised: None, influence, likenesses: Vec::new() };
        knob.leave_out(|_| false);
        knob
    }

    /// With choices in an order, in which neighbours are alike.
    pub fn ordered(name: impl Into<String>, mut choices: Vec<Choice>, influence: Influence) -> Self {
        let step = SCALE_LENGTH / choices.len().saturating_sub(1).max(1) as f64;
        choices.iter_mut().enumerate().for_each(|(index, choice)| choice.place = [index as f64 * step, 0.0]);
        Self::placed(name, choices, influence)
    }

    /// A field that is `now`, be that written or a default.
    pub fn numeric(field: &Field, now: i64, others: impl IntoIterator<Item = i64>, influence: Influence) -> Self {
        let mut values = Vec::from_iter(others.into_iter().chain([now]));
        values.sort_unstable();
        values.dedup();
        let choice = |value: i64| Choice {
            settings: Vec::from_iter((value != now).then(|| field.set(value))),
            ..Choice::as_now(value.to_string())
        };
        Self::ordered(&field.name, values.into_iter().map(choice).collect(), influence)
    }

    #[must_use]
    pub fn divisible(self) -> Self {
        Self { is_divisible: true, ..self }
    }

    /// The choice that changes nothing.
    pub fn now(&self) -> Option<usize> {
        self.choices.iter().position(|choice| choice.settings.is_empty())
    }

    pub fn fields(&self) -> impl Iterator<Item = &Field> {
        self.choices.iter().flat_map(|choice| &choice.settings).map(|setting| &setting.field)
    }

    pub fn own<'s>(&self, settings: &'s [Setting]) -> impl Iterator<Item = &'s Setting> {
        settings.iter().filter(|setting| self.fields().any(|field| field.is_same(&setting.field)))
    }

    pub fn likeness(&self, a: usize, b: usize) -> f64 {
        self.likenesses[a * self.choices.len() + b]
    }

    /// Stops setting some fields. Of choices that are then the same, one stays.
    pub fn leave_out(&mut self, is_left_out: impl Fn(&Field) -> bool) {
        let now = self.now();
        let mut distinct: Vec<Choice> = Vec::new();
        for (index, mut choice) in std::mem::take(&mut self.choices).into_iter().enumerate() {
            let is_needed =
                |field: &Field| !self.is_divisible && self.advised.as_ref().is_none_or(|it| !it.is_same(field));
            let is_broken = choice.settings.iter().any(|it| is_left_out(&it.field) && is_needed(&it.field));
            choice.settings.retain(|setting| !is_left_out(&setting.field));
            let is_new = distinct.iter().all(|other| other.settings != choice.settings);
            if Some(index) == now || !is_broken && !choice.settings.is_empty() && is_new {
                distinct.push(choice);
            }
        }
        self.choices = distinct;
        let indexes = 0..self.choices.len();
        let pairs = indexes.clone().flat_map(|a| indexes.clone().map(move |b| (a, b)));
        self.likenesses = pairs.map(|(a, b)| if a == b { 1.0 } else { self.likeness_of_different(a, b) }).collect();
    }

    fn likeness_of_different(&self, a: usize, b: usize) -> f64 {
        let ([ax, ay], [bx, by]) = (self.choices[a].place, self.choices[b].place);
        let share = match self.influence {
            Influence::Large => 0.75,
            Influence::Middling => 0.5,
            Influence::Small => 0.25,
        };
        1.0 - share + share * libm::exp(-(GAP + (ax - bx).abs() + (ay - by).abs()))
    }
}
