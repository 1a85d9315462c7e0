//! The settings that a search may try: some knobs, each with a few choices.

mod demand;
mod knob;
mod of_groups;
mod of_tasks;
mod types;

use plimsoll_cloud::Cloud;
use plimsoll_model::scenario::Scenario;
use plimsoll_model::{Diagnostic, Errors, nearest};
use plimsoll_sim::Run;

use self::knob::Knob;
use crate::lab::Lab;
use crate::setting::{Field, Setting};
use crate::{Request, Searched};

/// Where a knob sets more fields than this, they are dropped only together.
const MOST_DIVISIBLE: usize = 6;

/// How the names of the fields that are searched end.
const KEYS: [&str; 12] = [
    "instance-type",
    "target-capacity",
    "warmup",
    "min-step",
    "max-step",
    "min-size",
    "placement",
    "scale-in-after",
    "on-demand-base",
    "on-demand-percentage",
    "spot-strategy",
    "strategy",
];

/// The index of a choice for each knob.
pub type Point = Vec<usize>;

pub struct Space {
    knobs: Vec<Knob>,
    /// The stack uses Spot, or may come to.
    pub has_spot: bool,
    /// The user has asked for one value that the stack does not have, so the answer has to be a change.
    pub is_pinned: bool,
    /// What is not searched, and why.
    pub notes: Vec<Diagnostic>,
}

/// What the knobs are made from.
struct Survey<'a> {
    lab: &'a Lab,
    scenario: &'a Scenario,
    /// With the stack deployed.
    cloud: &'a Cloud,
    /// The run of the current settings.
    now: &'a Run,
    request: &'a Request,
}

impl Space {
    pub fn new(lab: &Lab, cloud: &Cloud, now: &Run, request: &Request) -> Result<Self, Errors> {
        let (survey, mut notes) = (Survey { lab, scenario: &lab.scenario, cloud, now, request }, Vec::new());
        let mut knobs = of_groups::knobs(&survey, &mut notes);
        knobs.extend(of_tasks::knobs(&survey, &mut notes));
        for name in &request.kept {
            keep(&mut knobs, name, survey.scenario)?;
        }
        if request.is_only_varied {
            (knobs, notes) = Default::default();
        }
        for values in &request.varied {
            let Some(Setting { field, .. }) = values.first() else { continue };
            knobs.iter_mut().for_each(|knob| knob.leave_out(|other| field.overlaps(other)));
        }
        knobs.retain(|knob| knob.choices.len() > 1);
        knobs.extend(request.varied.iter().filter_map(|values| of_groups::given(&survey, values)));
        let has_spot = request.allows_spot || of_groups::has_spot(&survey);
        let is_pinned = knobs.iter().any(|knob| knob.choices.len() == 1 && knob.now().is_none());
        Ok(Self { knobs, has_spot, is_pinned, notes })
    }

    pub fn is_empty(&self) -> bool {
        self.knobs.is_empty()
    }

    pub fn size(&self) -> u64 {
        self.knobs.iter().fold(1, |size, knob| size.saturating_mul(knob.choices.len() as u64))
    }

    /// The stack as it is, as far as the choices have that.
    pub fn start(&self) -> Point {
        self.knobs.iter().map(|knob| knob.now().unwrap_or(0)).collect()
    }

    pub fn points(&self) -> impl Iterator<Item = Point> {
        (0..self.size()).map(|mut number| {
            let digit = |knob: &Knob| {
                let base = knob.choices.len() as u64;
                let digit = number % base;
                number /= base;
                digit as usize
            };
            self.knobs.iter().map(digit).collect()
        })
    }

    /// The point itself, and all that differ from it in one knob.
    pub fn neighbours(&self, point: &Point) -> Vec<Point> {
        let turns =
            self.knobs.iter().enumerate().flat_map(|(at, knob)| (0..knob.choices.len()).map(move |to| (at, to)));
        turns.map(|(at, to)| [&point[..at], &[to], &point[at + 1..]].concat()).collect()
    }

    pub fn settings(&self, point: &Point) -> Vec<Setting> {
        self.knobs.iter().zip(point).flat_map(|(knob, &choice)| knob.choices[choice].settings.clone()).collect()
    }

    /// `None` if the settings have only part of a choice.
    pub fn point(&self, settings: &[Setting]) -> Option<Point> {
        let choice = |knob: &Knob| knob.choices.iter().position(|it| it.settings.iter().eq(knob.own(settings)));
        self.knobs.iter().map(choice).collect()
    }

    /// How many knobs the settings turn.
    pub fn changes(&self, settings: &[Setting]) -> usize {
        self.knobs.iter().filter(|knob| knob.own(settings).next().is_some()).count()
    }

    /// The settings with one knob turned back, or with one field of it.
    pub fn simplifications(&self, settings: &[Setting]) -> Vec<Vec<Setting>> {
        let mut parts = Vec::new();
        for knob in self.knobs.iter().filter(|knob| knob.now().is_some()) {
            let own = Vec::from_iter(knob.own(settings));
            if knob.is_divisible && (2..=MOST_DIVISIBLE).contains(&own.len()) {
                parts.extend(own.iter().map(|&setting| vec![setting]));
            }
            parts.extend((!own.is_empty()).then_some(own));
        }
        parts.iter().map(|part| settings.iter().filter(|it| !part.contains(it)).cloned().collect()).collect()
    }

    /// From 1 for the same point down to 0.
    pub fn likeness(&self, a: &Point, b: &Point) -> f64 {
        self.knobs.iter().zip(a.iter().zip(b)).map(|(knob, (&a, &b))| knob.likeness(a, b)).product()
    }

    /// The logarithm of what a point is expected to cost before any run, up to a constant.
    pub fn guess(&self, point: &Point) -> f64 {
        self.knobs.iter().zip(point).map(|(knob, &choice)| knob.choices[choice].guess).sum()
    }

    pub fn searched(&self) -> Vec<Searched> {
        let labels = |knob: &Knob| knob.choices.iter().map(|choice| choice.label.clone()).collect();
        self.knobs.iter().map(|knob| Searched { name: knob.name.clone(), values: labels(knob) }).collect()
    }
}

/// Leaves out the field that `name` means, or with only a key, that field of every resource.
fn keep(knobs: &mut [Knob], name: &str, scenario: &Scenario) -> Result<(), Errors> {
    let named = name.contains('.').then(|| Field::named(scenario, name)).transpose()?;
    if named.is_none() && !KEYS.contains(&name) {
        let help = nearest(name, KEYS)
            .map_or(format!("choose from {}", KEYS.join(", ")), |key| format!("did you mean `{key}`?"));
        return Err(Diagnostic::unusable(format!("`{name}` is not among the settings that are searched"))
            .help(help)
            .into());
    }
    let is_meant =
        |field: &Field| named.as_ref().map_or(field.name.ends_with(&format!(".{name}")), |it| it.overlaps(field));
    knobs.iter_mut().for_each(|knob| knob.leave_out(is_meant));
    Ok(())
}
