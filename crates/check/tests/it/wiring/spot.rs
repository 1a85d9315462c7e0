//! What a Spot shortage would take away.

use plimsoll_check::Severity::{Note, Warning};

use super::*;

const FEW: &str = "few-spot-pools";
const BASE: &str = "base-on-spot";

const TWO_TYPES: Edit = (
    "LaunchTemplate: {LaunchTemplateId: !Ref Template, Version: 1}",
    "MixedInstancesPolicy:
        InstancesDistribution: {OnDemandPercentageAboveBaseCapacity: 0}
        LaunchTemplate:
          LaunchTemplateSpecification: {LaunchTemplateId: !Ref Template, Version: 1}
          Overrides: [{InstanceType: m5.large}, {InstanceType: m5a.large}]",
);
const THIRD_TYPE: Edit = ("m5a.large}", "m5a.large}, {InstanceType: m6i.large}");
const ONE_ZONE: Edit = (", us-east-1b", "");
const SPOT_TEMPLATE: Edit =
    ("InstanceType: m5.large", "InstanceType: m5.large\n        InstanceMarketOptions: {MarketType: spot}");
const HCL_SPOT_TEMPLATE: Edit = ("\"m5.large\"", "\"m5.large\"\ninstance_market_options { market_type = \"spot\" }");

/// Interrupts the pools that `narrowing` names, and keeps them empty.
fn shortage(narrowing: &str) -> String {
    format!(
        "faults: [{{kind: spot_interruption, at: 20m, {narrowing}}}, {{kind: no_capacity, at: 20m, purchase: spot, {narrowing}}}]"
    )
}

#[test]
fn a_shortage_of_its_two_types_empties_a_spot_group() {
    advises(template(&[TWO_TYPES]).fires(FEW, "Overrides"), Warning, "3 types of a like size under `Overrides`");
    template(&[TWO_TYPES, THIRD_TYPE]).is_silent(FEW);
    let shortage = shortage("types: ['m5*']");
    assert_eq!((running_at_end(&[TWO_TYPES], &shortage), running_at_end(&[TWO_TYPES, THIRD_TYPE], &shortage)), (0, 6));
}

#[test]
fn so_does_a_shortage_in_its_one_zone() {
    let (narrow, wide) = (&[TWO_TYPES, THIRD_TYPE, ONE_ZONE], &[TWO_TYPES, THIRD_TYPE]);
    advises(template(narrow).fires(FEW, "AvailabilityZones"), Warning, "more zones");
    let shortage = shortage("zones: [us-east-1a]");
    assert_eq!((running_at_end(narrow, &shortage), running_at_end(wide, &shortage)), (0, 6));
}

#[test]
fn few_pools_matter_less_the_more_of_a_group_is_on_demand() {
    assert_eq!(template(&[TWO_TYPES, ("Capacity: 0", "Capacity: 50")]).fires(FEW, "Overrides").severity, Note);
    template(&[TWO_TYPES, ONE_ZONE, ("Capacity: 0", "Capacity: 0, OnDemandBaseCapacity: 10")]).is_silent(FEW);
    template(&[TWO_TYPES, ("m5a.large", "!Ref Open ")]).is_silent(FEW);
}

#[test]
fn in_terraform_a_spot_launch_template_has_one_type() {
    advises(module(&[HCL_SPOT_TEMPLATE]).fires(FEW, "aws_autoscaling_group"), Warning, "`mixed_instances_policy`");
}

#[test]
fn a_base_on_spot_waits_out_a_shortage_beside_an_on_demand_provider() {
    let steady = "  SteadyTemplate:
    Type: AWS::EC2::LaunchTemplate
    Properties:
      LaunchTemplateData: {InstanceType: m5.large, UserData: {'Fn::Base64': !Sub 'ECS_CLUSTER=${Cluster}'}}
  SteadyHosts:
    Type: AWS::AutoScaling::AutoScalingGroup
    Properties:
      {MinSize: 1, MaxSize: 10, AvailabilityZones: [us-east-1a], LaunchTemplate: {LaunchTemplateId: !Ref SteadyTemplate, Version: 1}}
  Steady:
    Type: AWS::ECS::CapacityProvider
    Properties: {AutoScalingGroupProvider: {AutoScalingGroupArn: !Ref SteadyHosts, ManagedScaling: {Status: ENABLED}}}";
    let both = |items| {
        [SPOT_TEMPLATE, ("", steady), ("[!Ref Provider]", "[!Ref Provider, !Ref Steady]"), ("Weight: 1}", items)]
    };
    let on_spot = both("Weight: 1, Base: 6}, {CapacityProvider: !Ref Steady, Weight: 1}");
    let moved = both("Weight: 1}, {CapacityProvider: !Ref Steady, Weight: 1, Base: 6}");
    advises(template(&on_spot).fires(BASE, "Base: 6"), Warning, "move `Base: 6` to `Steady`");
    template(&moved).is_silent(BASE);
    let shortage = shortage("types: ['*']");
    assert_eq!((running_at_end(&on_spot, &shortage), running_at_end(&moved, &shortage)), (0, 6));
}

#[test]
fn a_base_is_only_noted_where_all_is_spot_and_is_fine_on_a_group_with_an_on_demand_base() {
    let base = ("Weight: 1}", "Weight: 1, Base: 2}");
    assert_eq!(template(&[TWO_TYPES, base]).fires(BASE, "Base: 2").severity, Note);
    template(&[TWO_TYPES, base, ("Capacity: 0", "Capacity: 0, OnDemandBaseCapacity: 1")]).is_silent(BASE);
}

#[test]
fn in_terraform_a_default_strategy_may_have_its_base_on_spot() {
    let base = ("weight            = 1", "weight = 1\nbase = 2");
    advises(module(&[HCL_SPOT_TEMPLATE, base]).fires(BASE, "base = 2"), Note, "`base = 2`");
    module(&[base]).is_silent(BASE);
}

#[test]
fn fargate_spot_is_spot_too() {
    let strategy = |first: &str, second: &str| {
        let items = format!(
            "CapacityProviderStrategy: [{{CapacityProvider: {first}, Base: 1}}, {{CapacityProvider: {second}, Weight: 1}}]"
        );
        template(&[
            ("CapacityProviderStrategy: []", &items),
            ("[!Ref Provider]", "[!Ref Provider, FARGATE, FARGATE_SPOT]"),
        ])
    };
    advises(strategy("FARGATE_SPOT", "FARGATE").fires(BASE, "Base: 1"), Warning, "move `Base: 1` to `FARGATE`");
    strategy("FARGATE", "FARGATE_SPOT").is_silent(BASE);
}

#[test]
fn a_spot_group_for_each_zone_is_as_good_as_one_across_them() {
    let second = "  More:
    Type: AWS::AutoScaling::AutoScalingGroup
    Properties:
      MinSize: 1
      MaxSize: 10
      AvailabilityZones: [us-east-1b]
      ";
    let second = format!("{second}{}", TWO_TYPES.1.replace(THIRD_TYPE.0, THIRD_TYPE.1));
    template(&[TWO_TYPES, THIRD_TYPE, ONE_ZONE, ("", &second)]).is_silent(FEW);
}
