//! Random groups and capacity providers.

use plimsoll_model::scenario::{Change, GroupChange};
use serde_json::{Value, json};

use super::dice::Dice;
use super::world::{BUSY_S, CLUSTER, Hosts, Protection, World, ZONES, declared, read};

const TYPES: [&str; 6] = ["m5.large", "c5.large", "r5.large", "m5.xlarge", "c5a.xlarge", "m6i.2xlarge"];
const GPU_TYPES: [&str; 3] = ["g4dn.xlarge", "g4dn.2xlarge", "g4dn.12xlarge"];
const SPOT_STRATEGIES: [&str; 4] =
    ["lowest-price", "capacity-optimized", "capacity-optimized-prioritized", "price-capacity-optimized"];

pub fn add(world: &mut World, dice: &mut Dice) {
    let name = format!("hosts{}", world.hosts.len());
    let (has_gpus, is_managed) = (dice.chance(15), world.is_roomy || dice.chance(75));
    let protection = if dice.chance(40) {
        Protection::None
    } else if is_managed {
        Protection::Busy
    } else {
        Protection::All
    };
    let min = dice.pick(&[0, 0, 1, 2]);
    let max = if world.is_roomy { 300 } else { min + dice.within(1..=8) };
    let hosts = Hosts { name: name.clone(), min, max, has_gpus, protection };

    let types = dice.some(if has_gpus { &GPU_TYPES } else { &TYPES });
    let mut group = group(&hosts, dice);
    let mut agent = json!({"cluster": CLUSTER, "spot_draining": dice.chance(50), "attributes": {"pool": "shared"}});
    agent["reserved_memory_mib"] = dice.pick(&[0, 256]).into();
    if dice.chance(60) {
        group["mixed_instances_policy"] = mixed_policy(&name, &types, dice);
        group["capacity_rebalance"] = dice.chance(40).into();
        if dice.chance(30) {
            let change = GroupChange::Distribution(read(distribution(dice)));
            world.change(dice.within(1..=BUSY_S), Change::Group(name.as_str().into(), change));
        }
    } else {
        group["launch_template"] = json!({"launch_template_name": name});
        if dice.chance(30) {
            let pool_state = dice.pick(&["Stopped", "Running"]);
            group["warm_pool"] =
                json!({"max_group_prepared_capacity": min + 1, "min_size": 1, "pool_state": pool_state});
            agent["warm_pools_check"] = true.into();
        }
    }
    for _ in 0..if is_managed { 0 } else { dice.within(1..=3) } {
        let change = GroupChange::Resize { min: None, max: None, desired: Some(dice.within(min..=max)) };
        world.change(dice.within(1..=BUSY_S), Change::Group(name.as_str().into(), change));
    }
    if dice.chance(20) {
        world.change(
            dice.within(1..=BUSY_S),
            Change::Group(name.as_str().into(), GroupChange::Drain(dice.within(1..=2))),
        );
    }

    let stack = &mut world.scenario.stack;
    let template = json!({"launch_template_name": name, "instance_type": types[0], "agent": agent});
    stack.launch_templates.push(declared(&name, template));
    stack.groups.push(declared(&name, group));
    stack.providers.push(declared(&name, provider(&hosts, is_managed, dice)));
    world.hosts.push(hosts);
}

fn group(hosts: &Hosts, dice: &mut Dice) -> Value {
    let mut hooks = Vec::new();
    for (name, transition) in [("launch", "LAUNCHING"), ("terminate", "TERMINATING")] {
        if dice.chance(25) {
            hooks.push(json!({
                "lifecycle_hook_name": name,
                "lifecycle_transition": format!("autoscaling:EC2_INSTANCE_{transition}"),
                "heartbeat_timeout": dice.pick(&[30, 300, 900]),
                "default_result": "CONTINUE",
            }));
        }
    }
    json!({
        "auto_scaling_group_name": hosts.name,
        "min_size": hosts.min,
        "max_size": hosts.max,
        "desired_capacity": dice.within(hosts.min..=hosts.max.min(4)),
        "availability_zones": dice.some(&ZONES),
        "new_instances_protected_from_scale_in": hosts.protection != Protection::None,
        "termination_policies": [dice.pick(&["Default", "OldestInstance", "NewestInstance"])],
        "lifecycle_hook_specification_list": hooks,
    })
}

fn mixed_policy(template: &str, types: &[&str], dice: &mut Dice) -> Value {
    let overrides: Vec<_> = types.iter().map(|name| json!({"instance_type": name})).collect();
    json!({
        "launch_template": {"launch_template_specification": {"launch_template_name": template}, "overrides": overrides},
        "instances_distribution": distribution(dice),
    })
}

fn distribution(dice: &mut Dice) -> Value {
    json!({
        "on_demand_base_capacity": dice.within(0..=1),
        "on_demand_percentage_above_base_capacity": dice.pick(&[0, 30, 50, 100]),
        "on_demand_allocation_strategy": dice.pick(&["prioritized", "lowest-price"]),
        "spot_allocation_strategy": dice.pick(&SPOT_STRATEGIES),
    })
}

fn provider(hosts: &Hosts, is_managed: bool, dice: &mut Dice) -> Value {
    let switch = |is_on| if is_on { "ENABLED" } else { "DISABLED" };
    let least_step = dice.pick(&[1, 1, 3]);
    json!({
        "name": hosts.name,
        "auto_scaling_group_provider": {
            "auto_scaling_group_arn": hosts.name,
            "managed_termination_protection": switch(hosts.protection == Protection::Busy),
            "managed_draining": switch(dice.chance(70)),
            "managed_scaling": {
                "status": switch(is_managed),
                "target_capacity": dice.pick(&[100, 100, 90, 75, 50]),
                "minimum_scaling_step_size": least_step,
                "maximum_scaling_step_size": dice.pick(&[least_step, 5, 10_000]),
                "instance_warmup_period": dice.pick(&[0, 60, 300]),
            },
        },
    })
}
