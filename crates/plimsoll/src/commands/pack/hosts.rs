//! The types that may be bought, with what each has left for tasks.

use std::collections::BTreeSet;

use plimsoll_catalog::{Catalog, InstanceType, PriceSource};
use plimsoll_model::ecs::Port;
use plimsoll_model::requirements::Generation;
use plimsoll_model::{Architecture, Diagnostic, Resources};
use plimsoll_planner::pack::{Candidate, Demand, Misfits, Packing};
use plimsoll_report::text::{counted, list};

use super::workload::{Tasks, Workload};

/// How many rows that fit nowhere get an error of their own.
const MISFITS_SHOWN: usize = 10;

/// The three lists have an item for each type.
pub struct Hosts<'a> {
    pub types: Vec<&'a InstanceType>,
    pub candidates: Vec<Candidate>,
    taken_ports: Vec<Vec<Port>>,
}

/// The everyday types, on which a vCPU is a whole one at all times. Tasks that name no architecture are given one.
pub fn default_types<'a>(
    catalog: &'a Catalog,
    workload: &mut Workload,
    asked: Option<Architecture>,
    notes: &mut Vec<Diagnostic>,
) -> Vec<&'a InstanceType> {
    workload.settle_on(asked.or(workload.image).unwrap_or(Architecture::X86_64));
    let architectures: BTreeSet<_> = workload.tasks.iter().filter_map(|tasks| tasks.shape.architecture).collect();
    let needs_gpus = workload.tasks.iter().any(|tasks| tasks.shape.size.gpu > 0);
    let is_everyday = |t: &InstanceType| t.cmr_generation() >= Some(5) && !t.family().ends_with("-flex");
    let has_whole_gpus = |t: &InstanceType| t.gpus > 0 && t.accelerator.is_some_and(|gpu| gpu.count > 0);
    let suits = |t: &&InstanceType| {
        (is_everyday(t) || (needs_gpus && has_whole_gpus(t)))
            && architectures.contains(&t.architecture)
            && t.generation == Generation::Current
            && !t.is_bare_metal
            && t.on_demand.is_some()
    };
    let types = surely_priced(catalog.types().iter().filter(suits).collect());
    let message = format!(
        "the fleet is chosen from {} current {} types of the C, M and R families{}",
        types.len(),
        list(&architectures.iter().map(ToString::to_string).collect::<Vec<_>>()),
        if needs_gpus { " or with GPUs" } else { "" }
    );
    notes.push(Diagnostic::assumption(message).help("choose others with `--types` or `--architecture`"));
    types
}

/// A search for the cheapest seeks out the estimates that are too low, so they serve only where nothing else does.
fn surely_priced(mut types: Vec<&InstanceType>) -> Vec<&InstanceType> {
    let is_sure = |t: &InstanceType| t.on_demand.is_some_and(|price| price.source != PriceSource::Estimated);
    let class = |t: &InstanceType| (t.architecture, t.gpus > 0);
    let served: BTreeSet<_> = types.iter().filter(|t| is_sure(t)).map(|t| class(t)).collect();
    types.retain(|t| is_sure(t) || !served.contains(&class(t)));
    types
}

impl<'a> Hosts<'a> {
    /// Leaves out the types that have no price.
    pub fn new(types: Vec<&'a InstanceType>, workload: &Workload) -> Self {
        let mut hosts = Self { types: Vec::new(), candidates: Vec::new(), taken_ports: Vec::new() };
        for instance_type in types {
            let Some(rate) = instance_type.on_demand_rate() else { continue };
            let registered = instance_type.registers(workload.has_trunking);
            let runs_here =
                |daemon: &&Tasks| daemon.may_run_on(instance_type) && daemon.shape.size.gpu <= registered.gpu;
            let daemons = || workload.daemons.iter().filter(runs_here).map(|daemon| &daemon.shape);
            let overhead = daemons().map(|shape| shape.size_on(registered)).sum::<Resources>() + workload.overhead;
            let room = if overhead.fits_in(registered) { registered - overhead } else { Resources::ZERO };
            hosts.types.push(instance_type);
            hosts.candidates.push(Candidate { room, rate });
            hosts
                .taken_ports
                .push(daemons().flat_map(|shape| &shape.ports).chain(&workload.reserved_ports).copied().collect());
        }
        hosts
    }

    pub fn demands(&self, workload: &Workload) -> Vec<Demand> {
        let architectures: BTreeSet<_> = self.types.iter().map(|instance_type| instance_type.architecture).collect();
        let demand = |tasks: &Tasks| {
            // This spares the rows of a long file a pass over the types each.
            let is_free = tasks.shape.ports.is_empty()
                && tasks.member_of.is_empty()
                && tasks.shape.architecture.is_none_or(|own| architectures.iter().all(|&other| other == own));
            let is_barred = |&at: &usize| !tasks.may_run_on(self.types[at]) || self.taken_port(at, tasks).is_some();
            let barred = if is_free { Vec::new() } else { (0..self.types.len()).filter(is_barred).collect() };
            Demand { shape: tasks.shape.clone(), count: tasks.count, is_distinct: tasks.is_distinct, barred }
        };
        workload.tasks.iter().map(demand).collect()
    }

    /// An error for each of the first misfits.
    pub fn explain(&self, workload: &Workload, demands: &[Demand], Misfits(misfits): &Misfits) -> Vec<Diagnostic> {
        let error = |&index: &usize| {
            let ((name, position), tasks) = (workload.identify(index), &workload.tasks[index]);
            let message = format!("a task of {name} needs {}, and fits no allowed type", tasks.shape.size);
            Diagnostic::refused(message).help(self.obstacle(tasks, &demands[index].barred)).at(position.as_ref())
        };
        let more = misfits.get(MISFITS_SHOWN..).filter(|more| !more.is_empty());
        let more =
            more.map(|more| Diagnostic::note(format!("the same goes for {}", counted(more.len() as u64, "other"))));
        misfits.iter().take(MISFITS_SHOWN).map(error).chain(more).collect()
    }

    /// A warning if the fleet has types that the images of tasks without an architecture may not run on.
    pub fn architecture_warning(&self, workload: &Workload, packing: &Packing) -> Option<Diagnostic> {
        let is_open = |&(index, _): &(usize, u32)| workload.tasks[index].shape.architecture.is_none();
        let hosting = packing.instances.iter().filter(|instance| instance.tasks.iter().any(is_open));
        let used = hosting.map(|instance| self.types[instance.candidate].architecture).chain(workload.image);
        (used.collect::<BTreeSet<_>>().len() > 1).then(|| {
            Diagnostic::warning("this fleet takes the tasks' images to run on both x86_64 and arm64")
                .help("if they run on only one, name it with `--architecture`")
        })
    }

    fn taken_port(&self, at: usize, tasks: &Tasks) -> Option<Port> {
        tasks.shape.ports.iter().copied().find(|port| self.taken_ports[at].contains(port))
    }

    fn obstacle(&self, tasks: &Tasks, barred: &[usize]) -> String {
        let size = tasks.shape.size;
        let open = (0..self.types.len()).filter(|at| barred.binary_search(at).is_err());
        let nearness = |&at: &usize| {
            let room = self.candidates[at].room;
            let shares = [(room.cpu, size.cpu), (room.memory_mib, size.memory_mib), (room.gpu, size.gpu)];
            let share =
                shares.into_iter().filter_map(|(has, needs)| (u64::from(has) << 20).checked_div(needs.into())).min();
            (share, room)
        };
        let Some(nearest) = open.max_by_key(nearness) else {
            return match (0..self.types.len()).find_map(|at| self.taken_port(at, tasks)) {
                Some(port) => format!("a daemon or the agent holds the host port {port}; use another"),
                None => "its architecture or constraints rule out every one; allow others with `--types`".to_owned(),
            };
        };
        let (name, room) = (&self.types[nearest].name, self.candidates[nearest].room);
        if size.gpu > 0 && room.gpu == 0 {
            "none of them has a GPU for it; add some to `--types`, such as `g5.*`".to_owned()
        } else if (Resources { interfaces: 0, ..size }).fits_in(room) {
            format!("{name} has no network interface left for it; use `--eni-trunking`, or larger `--types`")
        } else {
            format!("the nearest is {name}, which leaves tasks {room}; reserve less, or allow larger `--types`")
        }
    }
}
