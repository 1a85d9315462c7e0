//! Tasks that do not start.

use plimsoll_check::Severity;

use super::*;

const FITS_NONE: &str = "task-fits-no-instance";
const EXCEEDS: &str = "task-exceeds-smallest-type";
const ARCHITECTURE: &str = "architecture-mismatch";
const MAX_SIZE: &str = "max-size-too-small";

#[test]
fn a_task_of_the_nominal_size_never_starts_and_one_of_the_registered_size_does() {
    let (before, after) = (Shop { memory: 8192, desired: 1, ..SOUND }, Shop { memory: 7680, desired: 1, ..SOUND });
    let finding = before.fires(FITS_NONE, ["Memory: 8192", "memory = 8192"], ["`Memory: 7680`", "`memory = \"7680\"`"]);
    assert_says(&finding, "it needs 8192 MiB, and m5.large registers 7680");
    assert!(finding.severity == Severity::Warning && finding.help.ends_with("such as m5.xlarge"), "{finding:?}");
    after.is_silent(FITS_NONE);
    assert_eq!((before.running(), after.running()), (0, 1));
    [EXCEEDS, MAX_SIZE, "memory-strands-a-slot"].into_iter().for_each(|rule| before.is_silent(rule));
}

#[test]
fn reserved_memory_and_daemons_take_their_part_first() {
    let shop = Shop { memory: 7000, desired: 1, reserved_memory: 256, ..SOUND };
    shop.is_silent(FITS_NONE);
    let template = shop.yaml() + DAEMON;
    assert_says(cloudformation(&template).fires(FITS_NONE, "Memory: 7000"), "registers 6724 after daemons");
    assert_eq!(simulate(&template, "").tasks.started, 0);
}

#[test]
fn cpu_gpus_and_ports_are_pointed_at_where_they_are_asked_for() {
    Shop { cpu: 4096, ..SOUND }.fires(FITS_NONE, ["Cpu: 4096", "cpu = 4096"], ["`Cpu: 2048`", "`cpu = \"2048\"`"]);
    let asking = |more: &str| SOUND.edited("{Name: web}", &format!("{{Name: web,\n        {more}}}")) + DAEMON;
    cloudformation(&asking("ResourceRequirements: [{Type: GPU, Value: 1}]")).fires(FITS_NONE, "GPU");
    cloudformation(&asking("PortMappings: [{ContainerPort: 80, HostPort: 8125}]"))
        .fires(FITS_NONE, "ContainerPort: 80");
    cloudformation(&asking("PortMappings: [{ContainerPort: 80, HostPort: 8126}]")).is_silent(FITS_NONE);
}

#[test]
fn without_a_task_size_the_largest_container_is_to_give_way() {
    let containers = "[{Name: log, Memory: 192},\n        {Name: web, Memory: 9000, MemoryReservation: 8000}]";
    let checked = cloudformation(&SOUND.edited("      Memory: 1000\n", "").replace("[{Name: web}]", containers));
    assert!(checked.fires(FITS_NONE, "MemoryReservation").help.contains("`MemoryReservation: 7488`"));
}

#[test]
fn a_miss_that_rests_on_assumed_memory_is_only_noted() {
    let severity = |memory| Shop { types: &["m6i.large"], memory, ..SOUND }.fires(FITS_NONE, [""; 2], [""; 2]).severity;
    assert_eq!([7700, 8192].map(severity), [Severity::Note, Severity::Warning]);
}

#[test]
fn a_definition_without_a_service_is_judged_unless_it_can_run_on_fargate() {
    let job = |more| {
        format!(
            "  Job: {{Type: AWS::ECS::TaskDefinition, Properties: {{Memory: 8192, Cpu: 1024, ContainerDefinitions: [{{Name: job}}]{more}}}}}"
        )
    };
    cloudformation(&(SOUND.yaml() + &job(""))).fires(FITS_NONE, "Job");
    cloudformation(&(SOUND.yaml() + &job(", NetworkMode: awsvpc, RequiresCompatibilities: [FARGATE]")))
        .is_silent(FITS_NONE);
}

#[test]
fn a_service_with_a_launch_type_is_judged_against_the_groups_of_its_cluster() {
    let strategy = "CapacityProviderStrategy: [{CapacityProvider: !Ref Provider, Weight: 1}]";
    cloudformation(&Shop { memory: 8192, ..SOUND }.edited(strategy, "LaunchType: EC2")).fires(FITS_NONE, "8192");
}

#[test]
fn nothing_is_said_of_a_type_that_the_stack_leaves_open() {
    cloudformation(&Shop { types: &["m5.large", "!Ref Open"], memory: 8192, ..SOUND }.yaml()).is_silent(FITS_NONE);
}

#[test]
fn managed_instances_must_have_a_type_for_the_task_too() {
    cloudformation(&managed(Shop { memory: 8192, ..SOUND })).fires(FITS_NONE, "Memory: 8192");
    cloudformation(&managed(Shop { memory: 7680, ..SOUND })).is_silent(FITS_NONE);
    cloudformation(&managed(Shop { architecture: "ARM64", ..SOUND })).fires(ARCHITECTURE, "ARM64");
}

#[test]
fn one_small_type_keeps_the_group_from_scaling_out_for_a_large_task() {
    let before = Shop { types: &["m5.large", "c5.large"], memory: 5000, desired: 3, ..SOUND };
    let finding = before.fires(EXCEEDS, ["c5.large"; 2], ["c5.large from `Overrides`", "c5.large from `override`"]);
    assert_says(&finding, "c5.large registers 2048 CPU units and 3704 MiB");
    before.is_silent(FITS_NONE);
    Shop { memory: 3704, ..before }.is_silent(EXCEEDS);
    assert_eq!((before.running(), Shop { types: &["m5.large"], ..before }.running()), (1, 3));
}

#[test]
fn requirements_are_given_the_minimum_that_keeps_small_types_out() {
    let template = |least: u32| {
        let asked = format!(
            "InstanceRequirements: {{VCpuCount: {{Min: 2, Max: 2}}, MemoryMiB: {{Min: {least}}}, AllowedInstanceTypes: [c5.large, m5.large]}}"
        );
        Shop { memory: 5000, desired: 3, ..SOUND }.edited("InstanceType: m5.large, WeightedCapacity: 1", &asked)
    };
    assert!(
        cloudformation(&template(4096)).fires(EXCEEDS, "InstanceRequirements").help.contains("`MemoryMiB` to 4097")
    );
    cloudformation(&template(4097)).is_silent(EXCEEDS);
    assert_eq!([4096, 4097].map(|least| simulate(&template(least), "").tasks.started), [0, 3]);
}

#[test]
fn an_arm_type_cannot_boot_an_x86_image() {
    let before = Shop { types: &["m6g.large"], architecture: "ARM64", ..SOUND };
    before.fires(ARCHITECTURE, ["ImageId", "image_id"], ["`ImageId` to an arm64", "`image_id` to an arm64"]);
    let after = Shop { image: ARM_IMAGE, ..before };
    after.is_silent(ARCHITECTURE);
    Shop { image: "/our/own/image", ..before }.is_silent(ARCHITECTURE);
    assert_eq!((before.running(), after.running()), (0, 12));
}

#[test]
fn one_foreign_type_among_others_is_pointed_at_itself() {
    let shop = Shop { types: &["m5.large", "m6g.large"], ..SOUND };
    shop.fires(ARCHITECTURE, ["m6g.large"; 2], ["`LaunchTemplateSpecification`", "`launch_template_specification`"]);
}

#[test]
fn an_arm_task_never_starts_on_x86_instances() {
    let before = Shop { architecture: "ARM64", ..SOUND };
    before.fires(ARCHITECTURE, ["ARM64"; 2], ["`CpuArchitecture: X86_64`", "`cpu_architecture = \"X86_64\"`"]);
    before.is_silent(FITS_NONE);
    SOUND.is_silent(ARCHITECTURE);
    assert_eq!((before.running(), SOUND.running()), (0, 12));
}

#[test]
fn twelve_tasks_at_four_an_instance_do_not_fit_two() {
    let before = Shop { sizes: (1, 2), ..SOUND };
    let finding = before.fires(MAX_SIZE, ["MaxSize", "max_size"], ["`MaxSize: 6`", "`max_size = 6`"]);
    assert_says(&finding, "at least 3 for 12 tasks");
    let after = Shop { sizes: (1, 6), ..SOUND };
    after.is_silent(MAX_SIZE);
    assert_eq!((before.running(), after.running()), (8, 12));
}

#[test]
fn a_group_that_is_full_at_its_maximum_cannot_deploy_unless_a_task_may_stop_first() {
    let replaced = |shop: Shop| {
        shop.run("duration: 4h\nworkload: [{service: Web, deploy: [1h]}]")
            .instances
            .iter()
            .map(|it| it.tasks_run)
            .sum::<u32>()
            - 12
    };
    let (full, tight) = (Shop { sizes: (1, 3), ..SOUND }, Shop { sizes: (1, 4), ..SOUND });
    let stopping_first = Shop { percents: (50, 200), ..full };
    let [stuck, slow] = [full, tight].map(|shop| shop.fires(MAX_SIZE, ["MaxSize", "max_size"], ["6"; 2]));
    assert_says(&stuck, "deployments stick");
    assert_eq!((stuck.severity, slow.severity), (Severity::Warning, Severity::Note));
    stopping_first.is_silent(MAX_SIZE);
    assert_eq!([full, tight, stopping_first].map(replaced), [0, 12, 12]);
}

#[test]
fn the_maximum_of_service_auto_scaling_is_noted_if_it_cannot_be_reached() {
    let target = |most: u32| {
        let bounds = format!("MinCapacity: 12, MaxCapacity: {most}, ResourceId: !Sub 'service/shop/${{Web.Name}}'");
        let target = format!("ServiceNamespace: ecs, ScalableDimension: 'ecs:service:DesiredCount', {bounds}");
        cloudformation(&format!(
            "{}  Scaled: {{Type: AWS::ApplicationAutoScaling::ScalableTarget, Properties: {{{target}}}}}",
            SOUND.yaml()
        ))
    };
    assert_eq!(target(81).fires(MAX_SIZE, "MaxSize").severity, Severity::Note);
    target(80).is_silent(MAX_SIZE);
}

#[test]
fn the_size_of_a_group_is_judged_by_its_largest_type_and_only_if_it_is_known() {
    Shop { types: &["m5.large", "m5.4xlarge"], sizes: (1, 2), ..SOUND }.is_silent(MAX_SIZE);
    cloudformation(&Shop { desired: 900, ..SOUND }.edited("MaxSize: 20", "MaxSize: !Ref Open")).is_silent(MAX_SIZE);
}

#[test]
fn two_services_of_one_definition_give_one_finding() {
    let template = Shop { memory: 8192, ..SOUND }.yaml();
    let twin = template[template.find("  Web:").expect("a service")..].replace("Web:", "Twin:");
    cloudformation(&(template + &twin)).fires(FITS_NONE, "8192");
}

#[test]
fn services_that_each_fit_a_group_may_not_fit_it_together() {
    let template = |max| {
        let template = Shop { sizes: (1, max), percents: (50, 100), ..SOUND }.yaml();
        template.clone() + &template[template.find("  Web:").expect("a service")..].replace("Web:", "Twin:")
    };
    assert_says(cloudformation(&template(5)).fires(MAX_SIZE, "MaxSize"), "at least 6 for 24 tasks");
    cloudformation(&template(6)).is_silent(MAX_SIZE);
    assert_eq!([5, 6].map(|max| simulate(&template(max), "duration: 3h").tasks.started), [20, 24]);
}

#[test]
fn a_group_is_judged_by_its_share_of_a_strategy() {
    let template = |weight: u32| {
        let spill = format!("Weight: 1}}, {{CapacityProvider: spill, Weight: {weight}}}]");
        let template = Shop { sizes: (1, 1), ..SOUND }.edited("Weight: 1}]", &spill);
        cloudformation(&template.replace("[!Ref Provider]", "[!Ref Provider, spill]"))
    };
    assert_says(template(1).fires(MAX_SIZE, "MaxSize"), "at least 2 for 6 tasks");
    template(2).is_silent(MAX_SIZE);
}
