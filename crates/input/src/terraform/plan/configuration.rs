//! Follows references through the `configuration` of a plan.
//!
//! It lists what each expression refers to, but has neither locals nor `dynamic` blocks.

use std::collections::{BTreeMap, BTreeSet};

use plimsoll_model::Position;

use super::address::{Address, Scope, Step, steps};
use super::entries::{list, text};
use crate::document::Node;

/// How many references one search may follow.
const MAX_REFERENCES: usize = 10_000;

pub struct Configuration<'a> {
    /// By the names of the calls that lead to each.
    modules: BTreeMap<Vec<&'a str>, Module<'a>>,
    resources: BTreeMap<Address<'a>, &'a Node>,
}

#[derive(Clone, Copy)]
struct Module<'a> {
    call: Option<&'a Node>,
    body: &'a Node,
}

/// What some expressions refer to in the end.
#[derive(Default)]
pub struct Trail<'a> {
    pub resources: BTreeSet<Address<'a>>,
    /// Whether it leads through something that the plan leaves out.
    pub is_broken: bool,
    /// Whether it passes `each` or `count`, so that an instance may mean only some of the resources.
    pub is_keyed: bool,
    seen: BTreeSet<(Scope<'a>, &'a Position, &'a str)>,
    /// Each with its module, and the resource or call that `each` would belong to.
    pending: Vec<(Scope<'a>, &'a Node, &'a Node)>,
}

impl Trail<'_> {
    pub fn broken() -> Self {
        Self { is_broken: true, ..Self::default() }
    }
}

impl<'a> Configuration<'a> {
    pub fn new(root: &'a Node) -> Self {
        let (mut modules, mut resources) = (BTreeMap::new(), BTreeMap::new());
        let body = root.get("configuration").and_then(|configuration| configuration.get("root_module"));
        let mut pending = Vec::from_iter(body.map(|body| (Scope::new(), Module { call: None, body })));
        while let Some((scope, module)) = pending.pop() {
            for resource in list(module.body, "resources") {
                let address = text(resource, "address").and_then(|own| Address::within(scope.clone(), &steps(own)));
                resources.extend(address.map(|address| (address, resource)));
            }
            for call in module.body.get("module_calls").map_or(&[][..], Node::entries) {
                let inner = [&scope[..], &[Step { name: &call.key, key: None }]].concat();
                pending.extend(call.node.get("module").map(|body| (inner, Module { call: Some(&call.node), body })));
            }
            modules.insert(names(&scope), module);
        }
        Self { modules, resources }
    }

    pub fn resource(&self, address: &Address<'a>) -> Option<&'a Node> {
        self.resources.get(&address.without_keys()).copied()
    }

    /// What `expression`, which is in the resource at `address`, refers to.
    pub fn follow(&self, address: &Address<'a>, expression: &'a Node) -> Trail<'a> {
        let mut trail = Trail::default();
        trail.pending.extend(self.resource(address).map(|owner| (address.scope.clone(), owner, expression)));
        self.finish(trail)
    }

    /// What a resource is handed from outside: by its `for_each`, and by the call of its module.
    pub fn inputs(&self, address: &Address<'a>) -> Trail<'a> {
        let mut trail = Trail::default();
        let owner = self.resource(address);
        trail
            .pending
            .extend(owner.and_then(|owner| Some((address.scope.clone(), owner, owner.get("for_each_expression")?))));
        if let Some((outer, call)) = self.call(&address.scope) {
            trail.pending.extend(call.get("expressions").map(|inputs| (outer, call, inputs)));
        }
        self.finish(trail)
    }

    /// All that is created before a resource, unless the plan leaves out a part of the way.
    pub fn dependencies(&self, of: &Address<'a>) -> Option<BTreeSet<Address<'a>>> {
        let (mut trail, mut visited) = (Trail::default(), BTreeSet::new());
        let mut next = vec![of.clone()];
        while !next.is_empty() {
            for address in next {
                let resource = self.resource(&address)?;
                trail.pending.push((address.scope.clone(), resource, resource));
                let calls = (1..=address.scope.len()).filter_map(|depth| self.call(&address.scope[..depth]));
                for (outer, call) in calls {
                    let parts = ["depends_on", "count_expression", "for_each_expression"].map(|key| call.get(key));
                    trail.pending.extend(parts.into_iter().flatten().map(|part| (outer.clone(), call, part)));
                }
            }
            trail = self.finish(trail);
            (!trail.is_broken).then_some(())?;
            next = trail.resources.iter().filter(|address| visited.insert((*address).clone())).cloned().collect();
        }
        Some(trail.resources)
    }

    /// The module that calls `scope`, and the call.
    fn call(&self, scope: &[Step<'a>]) -> Option<(Scope<'a>, &'a Node)> {
        Some((scope.split_last()?.1.to_vec(), self.modules.get(&names(scope))?.call?))
    }

    fn finish(&self, mut trail: Trail<'a>) -> Trail<'a> {
        while let Some((scope, owner, expression)) = trail.pending.pop() {
            for reference in references(expression) {
                if trail.seen.len() > MAX_REFERENCES {
                    return Trail::broken();
                }
                if trail.seen.insert((scope.clone(), &owner.position, reference)) {
                    self.step(&mut trail, &scope, owner, &steps(reference));
                }
            }
        }
        trail
    }

    fn step(&self, trail: &mut Trail<'a>, scope: &[Step<'a>], owner: &'a Node, reference: &[Step<'a>]) {
        let [first, second, rest @ ..] = reference else { return };
        match first.name {
            "var" => {
                let input = self
                    .call(scope)
                    .and_then(|(outer, call)| Some((outer, call, call.get("expressions")?.get(second.name)?)));
                trail.pending.extend(input);
            }
            "each" | "count" => {
                trail.is_keyed = true;
                trail.pending.extend(owner.get("for_each_expression").map(|each| (scope.to_vec(), owner, each)));
            }
            "module" => {
                let inner = [scope, &[*second]].concat();
                let outputs = self.modules.get(&names(&inner)).and_then(|module| module.body.get("outputs"));
                let named = outputs.zip(rest.first()).and_then(|(outputs, output)| outputs.get(output.name));
                trail.is_broken |= named.is_none();
                trail.pending.extend(named.or(outputs).map(|outputs| (inner, outputs, outputs)));
            }
            "local" => trail.is_broken = true,
            "path" | "self" | "terraform" => {}
            _ => trail.resources.extend(Address::within(scope.to_vec(), reference)),
        }
    }
}

fn names<'a>(scope: &[Step<'a>]) -> Vec<&'a str> {
    scope.iter().map(|call| call.name).collect()
}

/// The references anywhere in `node`. Terraform lists each and then its prefixes, which are left out here.
fn references(node: &Node) -> Vec<&str> {
    let (mut found, mut pending) = (Vec::new(), vec![node]);
    while let Some(node) = pending.pop() {
        let mut previous = "";
        for item in node.items() {
            let Some(reference) = item.as_str() else {
                pending.push(item);
                continue;
            };
            if !previous.strip_prefix(reference).is_some_and(|rest| rest.starts_with(['.', '['])) {
                found.push(reference);
            }
            previous = reference;
        }
        pending.extend(node.entries().iter().filter(|entry| *entry.key != *"constant_value").map(|entry| &entry.node));
    }
    found
}
