//! Public templates as they are. Expected values are read off the files.

use plimsoll_input::load_stack;
use plimsoll_model::stack::Stack;
use plimsoll_model::{Architecture, Resources, Seconds};
use plimsoll_testkit::shared;

fn load(name: &str, parameters: &[(&str, &str)]) -> Option<Stack> {
    let parameters = parameters.iter().map(|&(name, value)| (name.to_owned(), value.to_owned())).collect();
    Some(load_stack(&[shared(&format!("inputs/{name}"))?], &parameters, None).unwrap())
}

#[test]
fn every_template_loads() {
    let Some(inputs) = shared("inputs") else { return };
    let files = ["cloudformation", "cdk"].into_iter().flat_map(|folder| inputs.join(folder).read_dir().unwrap());
    let paths = files.map(|file| file.unwrap().path()).filter(|path| path.extension().is_some_and(|kind| kind != "md"));
    let stacks: Vec<_> = paths.map(|path| load_stack(&[path], &Default::default(), None).unwrap()).collect();
    assert_eq!(stacks.len(), 18);
    assert!(stacks.iter().all(|stack| stack.groups.len() + stack.providers.len() > 0));
}

#[test]
fn conditions_follow_parameters_and_cfn_init_names_the_cluster() {
    let parameters = [("EnvironmentType", "Production"), ("EcsClusterName", "shared")];
    let Some(stack) = load("cloudformation/prx-shared-ecs-x86-64.yml", &parameters) else { return };
    let template = &stack.launch_templates[0];
    assert_eq!((&template.instance_type, &template.agent.cluster), (&Some("m6a.large".into()), &Some("shared".into())));
    assert_eq!((stack.groups[0].max_size, stack.groups[0].cooldown()), (75, Seconds(120)));
}

#[test]
fn a_list_of_types_becomes_as_many_overrides() {
    let parameters = [("InstanceTypes", "m5.large,c5.large"), ("EnableScheduledScaling", "true")];
    let Some(stack) = load("cloudformation/buildkite-elastic-ci.yml", &parameters) else { return };
    let types: Vec<_> = stack.groups[0].overrides().iter().flat_map(|entry| entry.instance_type.clone()).collect();
    assert_eq!(types, ["m5.large".into(), "c5.large".into()]);
    assert_eq!(stack.scheduled_actions[0].recurrence.as_deref(), Some("0 8 * * MON-FRI"));
}

#[test]
fn inline_code_that_enables_trunking_is_found() {
    let Some(stack) = load("cloudformation/patterns-capacity-provider-scaling.yml", &[]) else { return };
    assert!(stack.eni_trunking);
}

#[test]
fn subnets_give_their_zones() {
    let Some(stack) = load("cloudformation/trainium-ecs.json", &[]) else { return };
    assert_eq!(stack.groups[0].availability_zones, ["us-east-1a".into(), "us-east-1f".into()]);
    assert_eq!(stack.launch_templates[0].agent.cluster, Some("aiml".into()));
}

#[test]
fn an_image_for_graviton_alone_is_assumed_to_be_arm() {
    let Some(stack) = load("cloudformation/asg-faster-target-tracking.yml", &[]) else { return };
    assert_eq!(stack.launch_templates[0].image_architecture, Some(Architecture::Arm64));
}

#[test]
fn a_gpu_service_on_an_imported_group_gets_an_instance_that_holds_it() {
    let Some(stack) = load("cloudformation/mineru-gpu-services.yaml", &[]) else { return };
    assert_eq!(
        stack.task_definitions[0].shape().size,
        Resources { cpu: 3072, memory_mib: 12288, gpu: 1, interfaces: 1 }
    );
    assert_eq!((&stack.launch_templates[0].instance_type, stack.groups[0].min_size), (&Some("g4dn.xlarge".into()), 1));
    assert_eq!((stack.service_policies.len(), stack.alarms.len()), (2, 2));
}

#[test]
fn cdk_output_keeps_its_links() {
    let Some(stack) = load("cdk/mixed-spot.template.json", &[]) else { return };
    assert_eq!(stack.groups[0].distribution().unwrap().on_demand_percentage(), 50);
    assert_eq!(stack.services[0].task_definition, "mixedspotWorkerTaskA6ABBD8F:1");
    assert_eq!(stack.service_policies[0].resource_id, "service/ClusterEB0386A7/WorkerService9FFC549A");
}
