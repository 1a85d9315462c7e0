//! A benchmark scenario, or half of one, and running it under a policy at some setting.

use std::fmt;
use std::path::{Path, PathBuf};

use plimsoll_input::{Overrides, load};
use plimsoll_model::planner::KarpenterSettings;
use plimsoll_model::scenario::{Scenario, Trace};
use plimsoll_model::{Errors, Resources, Seconds, TypeName, Usd};
use plimsoll_sim::{Policy, simulate};

use crate::Result;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Span {
    Whole,
    FirstHalf,
    SecondHalf,
}

pub struct Workload {
    pub name: String,
    pub span: Span,
    pub scenario: Scenario,
    path: PathBuf,
}

#[derive(Clone, PartialEq, Eq)]
pub enum Setting {
    /// As the scenario has it.
    Default(Policy),
    Ecs {
        instance_type: Option<TypeName>,
        warm_up: u32,
        target: u32,
    },
    Karpenter(KarpenterSettings),
}

#[derive(Clone)]
pub struct Outcome {
    pub setting: Setting,
    pub cost: Usd,
    pub floor: Usd,
    pub mean_wait: f64,
    pub p95_wait: Seconds,
    pub moves: u64,
    pub never_started: u64,
    pub is_finished: bool,
}

impl Workload {
    pub fn new(shared: &Path, name: &str) -> Result<Self> {
        let path = shared.join(format!("bench/{name}.yaml"));
        let scenario = load(std::slice::from_ref(&path), &Overrides::default())?;
        Ok(Self { name: name.to_owned(), span: Span::Whole, scenario, path })
    }

    pub fn is_trace(&self) -> bool {
        self.scenario.stack.services.is_empty()
    }

    /// A half has half of the tasks, in arrival order, and starts with the first of them.
    pub fn cut(&self, span: Span) -> Self {
        let mut scenario = self.scenario.clone();
        for trace in scenario.batches.iter_mut().map(|batch| &mut batch.value.tasks) {
            let (first, second) = trace.tasks().split_at(trace.tasks().len() / 2);
            let tasks = match span {
                Span::Whole => continue,
                Span::FirstHalf => first,
                Span::SecondHalf => second,
            };
            let start = tasks.first().map(|task| task.arrival()).unwrap_or_default();
            let rows = tasks.iter().map(|task| {
                ((task.arrival() - start).0 as u32, task.duration().0 as u32, trace.sizes()[task.size_index()])
            });
            *trace = rows.collect::<Trace>();
        }
        Self { name: self.name.clone(), span, scenario, path: self.path.clone() }
    }

    pub fn traces(&self) -> impl Iterator<Item = &Trace> {
        self.scenario.batches.iter().map(|batch| &batch.tasks)
    }

    pub fn sizes(&self) -> impl Iterator<Item = Resources> {
        let definitions = self.scenario.stack.task_definitions.iter().map(|definition| definition.shape().size);
        self.traces().flat_map(Trace::sizes).copied().chain(definitions)
    }

    pub fn run(&self, setting: Setting) -> std::result::Result<Outcome, Errors> {
        let mut scenario = self.scenario.clone();
        match &setting {
            Setting::Default(_) => {}
            Setting::Karpenter(settings) => scenario.karpenter_style = *settings,
            Setting::Ecs { instance_type, warm_up, target } => {
                let numbers = [("Warmup", warm_up), ("TargetCapacity", target)].map(|(key, n)| (key, n.to_string()));
                let parameters = instance_type.iter().map(|name| ("InstanceType", name.to_string())).chain(numbers);
                let parameters = parameters.map(|(key, value)| (key.to_owned(), value)).collect();
                let overrides = Overrides { parameters, ..Overrides::default() };
                scenario.stack = load(std::slice::from_ref(&self.path), &overrides)?.stack;
            }
        }
        let run = simulate(&scenario, setting.policy(), &mut ())?;
        // A service may scale in, or the run end, while a task that could have run is still on its way.
        let is_finished = run.never_started.iter().all(|tasks| !tasks.impossible && !self.is_trace());
        Ok(Outcome {
            setting,
            cost: run.cost,
            floor: run.floor,
            mean_wait: run.wait.mean,
            p95_wait: run.wait.p95,
            moves: run.tasks.moved,
            never_started: run.tasks.never_started,
            is_finished,
        })
    }
}

impl Setting {
    pub fn policy(&self) -> Policy {
        match self {
            Self::Default(policy) => *policy,
            Self::Ecs { .. } => Policy::Ecs,
            Self::Karpenter(_) => Policy::KarpenterStyle,
        }
    }
}

impl Outcome {
    /// Whether it does all the work, with a 95th-percentile wait at most 10% longer than `other`'s.
    pub fn keeps_up_with(&self, other: &Self) -> bool {
        self.is_finished && self.p95_wait * 10 <= other.p95_wait * 11
    }
}

impl fmt::Display for Workload {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.span {
            Span::Whole => write!(f, "`{}`", self.name),
            Span::FirstHalf => write!(f, "`{}`, first half", self.name),
            Span::SecondHalf => write!(f, "`{}`, second half", self.name),
        }
    }
}

impl fmt::Display for Setting {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Default(_) => f.write_str("default"),
            Self::Ecs { instance_type: None, warm_up, .. } => write!(f, "warm-up {warm_up}"),
            Self::Ecs { instance_type: Some(name), warm_up, target } => {
                write!(f, "{name}, warm-up {warm_up}, target {target}")
            }
            Self::Karpenter(KarpenterSettings { consolidate_after, consolidation_policy, max_vcpus }) => {
                write!(f, "{consolidation_policy:?} after {consolidate_after}")?;
                max_vcpus.map_or(Ok(()), |vcpus| write!(f, ", up to {vcpus} vCPUs"))
            }
        }
    }
}
