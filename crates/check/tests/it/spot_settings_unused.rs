use plimsoll_check::Severity;

use crate::support::{Checked, cloudformation, terraform};

const RULE: &str = "spot-settings-unused";

fn template(distribution: &str) -> Checked {
    cloudformation(&format!(
        "
Parameters: {{Share: {{Type: Number}}}}
Resources:
  Hosts:
    Type: AWS::AutoScaling::AutoScalingGroup
    Properties:
      MinSize: 1
      MaxSize: 4
      MixedInstancesPolicy:
        LaunchTemplate:
          LaunchTemplateSpecification: {{LaunchTemplateName: hosts, Version: 1}}
          Overrides: [{{InstanceType: m5.large}}]
        InstancesDistribution: {{{distribution}}}"
    ))
}

fn module(distribution: &str) -> Checked {
    terraform(&format!(
        r#"
resource "aws_autoscaling_group" "hosts" {{
  min_size = 1
  max_size = 4
  availability_zones = ["us-east-1a"]
  mixed_instances_policy {{
    launch_template {{
      launch_template_specification {{ launch_template_name = "hosts" }}
      override {{ instance_type = "m5.large" }}
    }}
    instances_distribution {{
      spot_allocation_strategy = "capacity-optimized"
      {distribution}
    }}
  }}
}}"#
    ))
}

#[test]
fn spot_settings_beside_the_default_percentage_are_unused() {
    let checked = template("SpotAllocationStrategy: capacity-optimized");
    let finding = checked.fires(RULE, "SpotAllocationStrategy");
    assert_eq!(finding.severity, Severity::Warning);
    assert!(finding.help.contains("`OnDemandPercentageAboveBaseCapacity: 0`"), "{}", finding.help);
}

#[test]
fn a_percentage_of_100_that_is_written_out_is_only_noted() {
    let checked = template("SpotMaxPrice: '0.05', OnDemandPercentageAboveBaseCapacity: 100");
    assert_eq!(checked.fires(RULE, "SpotMaxPrice").severity, Severity::Note);
}

#[test]
fn some_spot_an_unknown_share_and_the_defaults_of_aws_are_fine() {
    template("SpotAllocationStrategy: capacity-optimized, OnDemandPercentageAboveBaseCapacity: 99").is_silent(RULE);
    template("SpotAllocationStrategy: lowest-price, OnDemandPercentageAboveBaseCapacity: 100").is_silent(RULE);
    template("SpotMaxPrice: '0.05', OnDemandPercentageAboveBaseCapacity: !Ref Share").is_silent(RULE);
}

#[test]
fn terraform_gets_the_change_in_its_own_spelling() {
    let checked = module("on_demand_percentage_above_base_capacity = 100");
    let help = &checked.fires(RULE, "spot_allocation_strategy").help;
    assert!(help.contains("`on_demand_percentage_above_base_capacity = 0`"), "{help}");
    // Terraform sends 0 where the block leaves the percentage out.
    module("").is_silent(RULE);
}
