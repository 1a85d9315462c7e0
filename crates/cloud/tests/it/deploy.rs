//! Deploying stacks.

use std::sync::Arc;

use plimsoll_catalog::Catalog;
use plimsoll_cloud::{Cloud, Settings};
use plimsoll_input::{document, load_stack, read_stack};
use plimsoll_model::{Diagnostic, Errors, Level, Time};

fn deploy(instance_type: &str, max_size: u32, more: &str) -> (Cloud, Result<Vec<Diagnostic>, Errors>) {
    let text = format!(
        "Resources:
  Template: {{Type: AWS::EC2::LaunchTemplate, Properties: {{LaunchTemplateData: {{InstanceType: {instance_type}}}}}}}
  Group: {{Type: AWS::AutoScaling::AutoScalingGroup, Properties: {{MinSize: 2, MaxSize: {max_size}, AvailabilityZones: [us-east-1a], LaunchTemplate: {{LaunchTemplateId: !Ref Template}}}}}}
  Policy: {{Type: AWS::AutoScaling::ScalingPolicy, Properties: {{AutoScalingGroupName: !Ref Group, AdjustmentType: ChangeInCapacity, ScalingAdjustment: 1}}}}
{more}"
    );
    let stack = read_stack(&[document::parse("t.yaml", &text).unwrap()], &Default::default(), None).unwrap();
    let mut cloud = Cloud::new(Arc::new(Catalog::for_region(&stack.region).unwrap()), Settings::default());
    let outcome = cloud.deploy(&stack);
    (cloud, outcome)
}

#[test]
fn a_deployed_group_starts_at_its_minimum() {
    let (cloud, outcome) = deploy("m5.large", 4, "");
    assert_eq!(outcome, Ok(Vec::new()));
    assert_eq!(cloud.group(cloud.group_id("Group").unwrap()).unwrap().desired, 2);
}

#[test]
fn a_stack_that_switches_trunking_on_does_so_for_the_account() {
    let custom = "  On: {Type: Custom::Setting, Properties: {Name: awsvpcTrunking, Value: enabled}}";
    assert_eq!(["", custom].map(|more| deploy("m5.large", 4, more).0.has_trunking()), [false, true]);
}

#[test]
fn each_fault_gives_one_error_at_its_line() {
    let Errors(errors) = deploy("m5.lrage", 1, "").1.unwrap_err();
    let found: Vec<_> = errors.iter().map(|error| (error.level, error.position.as_ref().unwrap().line)).collect();
    assert_eq!(found, [(Level::Refused, 2), (Level::Refused, 3)], "{errors:?}");
    assert_eq!(errors[0].help.as_deref(), Some("did you mean `m5.large`?"));
}

#[test]
fn every_public_template_deploys_and_its_services_reach_their_desired_counts() {
    let Some(inputs) = plimsoll_testkit::shared("inputs") else { return };
    let files = ["cloudformation", "cdk"].into_iter().flat_map(|folder| inputs.join(folder).read_dir().unwrap());
    for path in files.map(|file| file.unwrap().path()).filter(|path| path.extension().is_some_and(|kind| kind != "md"))
    {
        let stack = load_stack(&[&path], &Default::default(), None).unwrap();
        let mut cloud = Cloud::new(Arc::new(Catalog::for_region(&stack.region).unwrap()), Settings::default());
        assert_eq!(cloud.deploy(&stack).err(), None, "{}", path.display());
        cloud.advance_to(Time(3600));
        for (_, service) in cloud.services() {
            assert!(service.running() >= service.desired, "{}: {}", path.display(), service.spec.service_name);
        }
    }
}
