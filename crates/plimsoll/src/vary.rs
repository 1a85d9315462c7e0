//! `--vary`: a scenario for each combination of some settings' values.

use std::str::FromStr;

use plimsoll_model::scenario::Scenario;
use plimsoll_model::{Diagnostic, Errors};
use plimsoll_sim::Variant;
use plimsoll_tune::setting::{self, Field, Setting};

/// Every run is held in memory until the last has ended, and a longer table answers no question.
const MOST_COMBINATIONS: usize = 64;

/// `hosts.target-capacity=80,100`
#[derive(Clone)]
pub struct Vary {
    name: String,
    values: String,
}

impl FromStr for Vary {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (name, values) = text.split_once('=').ok_or("write NAME=VALUES, as in hosts.target-capacity=80,100")?;
        Ok(Self { name: name.trim().to_owned(), values: values.to_owned() })
    }
}

impl Vary {
    /// Each value once.
    fn settings(&self, scenario: &Scenario) -> Result<Vec<Setting>, Errors> {
        let (field, mut settings) = (Field::named(scenario, &self.name)?, Vec::new());
        for text in setting::split_values(&self.values) {
            let setting = field.parse(scenario, text)?;
            settings.extend((!settings.contains(&setting)).then_some(setting));
        }
        Ok(settings)
    }

    /// A structure is shown as it was typed, since its own text has all its defaults.
    fn shown(&self, scenario: &Scenario, setting: &Setting) -> String {
        let is_its = |typed: &&str| typed.contains('{') && setting.field.parse(scenario, typed).as_ref() == Ok(setting);
        setting::split_values(&self.values).into_iter().find(is_its).map_or_else(|| setting.text(), str::to_owned)
    }
}

/// The last of `varied` changes fastest. With none, that is the scenario itself.
pub fn variants(scenario: Scenario, varied: &[Vary]) -> Result<Vec<(Variant, Scenario)>, Errors> {
    if varied.is_empty() {
        return Ok(vec![(Variant::default(), scenario)]);
    }
    let axes = axes(&scenario, varied)?;
    check_count(&axes)?;
    let combinations = axes.iter().fold(vec![Vec::new()], |starts, axis| {
        let longer = |start: &Vec<Setting>, last| [start, std::slice::from_ref(last)].concat();
        starts.iter().flat_map(|start| axis.iter().map(move |last| longer(start, last))).collect()
    });
    let variant = |chosen: &Vec<Setting>| {
        let settings =
            varied.iter().zip(chosen).map(|(vary, it)| (vary.name.clone(), vary.shown(&scenario, it))).collect();
        Ok((Variant { settings, ..Variant::default() }, setting::apply(&scenario, chosen)?))
    };
    combinations.iter().map(variant).collect()
}

/// The values of each setting.
pub fn axes(scenario: &Scenario, varied: &[Vary]) -> Result<Vec<Vec<Setting>>, Errors> {
    let axes = varied.iter().map(|vary| vary.settings(scenario)).collect::<Result<Vec<_>, _>>()?;
    let fields = Vec::from_iter(axes.iter().filter_map(|axis| Some(&axis.first()?.field)));
    for (index, later) in fields.iter().enumerate() {
        if let Some(earlier) = fields[..index].iter().find(|earlier| earlier.overlaps(later)) {
            let error = Diagnostic::unusable(format!("`{}` and `{}` set the same thing", earlier.name, later.name));
            return Err(error.help("give all its values to one --vary, with commas between them").into());
        }
    }
    Ok(axes)
}

fn check_count(axes: &[Vec<Setting>]) -> Result<(), Diagnostic> {
    let count = axes.iter().map(Vec::len).fold(1, usize::saturating_mul);
    if count > MOST_COMBINATIONS {
        let message = format!("that makes {count} combinations, and --vary runs {MOST_COMBINATIONS} at most");
        return Err(Diagnostic::unusable(message).help("give fewer values, or let `plimsoll tune` search them"));
    }
    Ok(())
}
