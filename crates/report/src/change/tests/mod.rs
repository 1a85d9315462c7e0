//! Each change is pasted into a copy of its files, which must then read as the settings say.

mod cloudformation;
mod documents;
mod real;
mod terraform;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use plimsoll_input::{Overrides, load, text};
use plimsoll_model::scenario::Scenario;
use plimsoll_tune::setting::{self, Field, Setting};
use serde_json::{Value, json};
use tempfile::TempDir;

use super::{Change, Edit};

/// One of each kind of setting, for a provider `hosts` and a service `web`.
const OF_GROUPS: [&str; 13] = [
    "hosts.instance-type=c5.xlarge",
    "hosts.instance-type=c5.xlarge+m5a.xlarge",
    "hosts.instance-type=c5.xlarge:1+c5.2xlarge:2",
    "hosts.spot-strategy=capacity-optimized",
    "hosts.instance-type=c5.xlarge+m5a.xlarge hosts.on-demand-base=1 hosts.on-demand-percentage=25",
    "hosts.target-capacity=73",
    "hosts.warmup=45 hosts.min-step=2 hosts.max-step=3",
    "hosts.min-size=3",
    "web.placement=binpack:cpu",
    "web.placement=spread:zone+spread:instanceId+random",
    "web.strategy=hosts:3:2",
    "web.placement=unset hosts.target-capacity=73",
    "hosts.instance-type=c5.xlarge+m5a.xlarge hosts.min-size=3 hosts.warmup=45 web.placement=binpack:cpu",
];

struct Project {
    folder: TempDir,
    /// The first is given to plimsoll, or its folder if it is Terraform's.
    names: Vec<String>,
    overrides: Overrides,
}

impl Project {
    fn new(files: &[(&str, &str)]) -> Self {
        let names = files.iter().map(|(name, _)| (*name).to_owned()).collect();
        let project = Self { folder: tempfile::tempdir().unwrap(), names, overrides: Overrides::default() };
        for (name, text) in files {
            fs::create_dir_all(project.path(name).parent().unwrap()).unwrap();
            fs::write(project.path(name), text).unwrap();
        }
        project
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    fn text(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    fn load(&self) -> Scenario {
        let path = self.path(if self.names[0].starts_with("main.tf") { "" } else { &self.names[0] });
        load(&[path], &self.overrides).unwrap_or_else(|errors| panic!("{errors:?}\n{}", self.text(&self.names[0])))
    }

    fn change(&self, words: &str) -> Change {
        let scenario = self.load();
        change(&scenario, &settings(&scenario, words))
    }

    #[track_caller]
    fn paste(&self, words: &str) -> Change {
        let scenario = self.load();
        self.paste_settings(&scenario, &settings(&scenario, words))
    }

    /// Makes the edits, and holds the result against the settings.
    #[track_caller]
    fn paste_settings(&self, scenario: &Scenario, settings: &[Setting]) -> Change {
        let change = change(scenario, settings);
        let shown = format!("{:?}\n{}", Vec::from_iter(settings.iter().map(Setting::to_string)), self.shown(&change));
        assert!(change.fragments.is_empty(), "{shown}");
        for edit in change.edits.iter().rev() {
            make(edit);
        }
        let (pasted, promised) = (values(&self.load()), values(&setting::apply(scenario, settings).unwrap()));
        pasted.iter().zip(&promised).for_each(|(pasted, promised)| assert_eq!(pasted, promised, "{shown}"));
        assert_eq!(pasted.len(), promised.len(), "{shown}");
        change
    }

    fn shown(&self, change: &Change) -> String {
        let folder = self.path("").to_string_lossy().into_owned();
        let near = |text: &mut String| *text = text.replace(&folder, "");
        let mut change = change.clone();
        change.edits.iter_mut().for_each(|edit| near(&mut edit.file));
        change.fragments.iter_mut().filter_map(|fragment| fragment.file.as_mut()).for_each(near);
        change.notes.iter_mut().for_each(near);
        anstream::adapter::strip_str(&change.terminal()).to_string()
    }
}

fn settings(scenario: &Scenario, words: &str) -> Vec<Setting> {
    let setting = |(name, value)| Field::named(scenario, name).unwrap().parse(scenario, value).unwrap();
    words.split(' ').map(|word| setting(word.split_once('=').unwrap())).collect()
}

fn change(scenario: &Scenario, settings: &[Setting]) -> Change {
    super::of(scenario, settings, |file| text::read(Path::new(file), 16).ok()).unwrap()
}

/// As a script would.
fn make(edit: &Edit) {
    let mut text = fs::read_to_string(&edit.file).unwrap();
    let line: usize = text.split_inclusive('\n').take(edit.line as usize - 1).map(str::len).sum();
    let at = line + text[line..].chars().take(edit.column as usize - 1).map(char::len_utf8).sum::<usize>();
    assert!(text[at..].starts_with(&edit.old), "{edit:?}");
    text.replace_range(at..at + edit.old.len(), &edit.new);
    fs::write(&edit.file, text).unwrap();
}

/// Each resource by its id, with an On-Demand share that is left out as the 100 that it means.
fn values(scenario: &Scenario) -> BTreeMap<String, Value> {
    let mut all = BTreeMap::new();
    macro_rules! add {
        ($($list:ident),*) => {$(
            all.extend(scenario.stack.$list.iter().map(|it| (format!("{} {}", stringify!($list), it.id), json!(it.value))));
        )*};
    }
    add!(launch_templates, groups, providers, clusters, services);
    all.extend(scenario.batches.iter().map(|it| (it.id.clone(), json!([it.placement_strategy, it.strategy]))));
    let share = "/mixed_instances_policy/instances_distribution/on_demand_percentage_above_base_capacity";
    let left_out = all.values_mut().filter_map(|value| value.pointer_mut(share)).filter(|share| share.is_null());
    left_out.for_each(|share| *share = 100.into());
    all
}

/// Pastes each set of settings into a fresh copy.
#[track_caller]
fn all_paste(files: &[(&str, &str)], sets: &[&str]) {
    for words in sets {
        assert!(!Project::new(files).paste(words).edits.is_empty(), "{words}");
    }
}

/// Whether `git apply` makes of the patch what the edits make.
#[track_caller]
fn patches_alike(name: &str, text: &str, words: &str) {
    let project = Project::new(&[(name, text)]);
    let patch = project.paste(words).patch.unwrap().replace(&*project.path("").to_string_lossy(), "");
    let other = Project::new(&[(name, text), ("change.patch", &patch)]);
    let mut git = Command::new("git");
    git.args(["-c", "core.autocrlf=false", "apply", "-p0", "--unidiff-zero", "change.patch"]);
    let output = git.current_dir(other.path("")).output().unwrap();
    assert!(output.status.success(), "{}\n{patch}", String::from_utf8_lossy(&output.stderr));
    assert_eq!(other.text(name), project.text(name), "{patch}");
}
