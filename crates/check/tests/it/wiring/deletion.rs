//! What keeps instances from being deleted or replaced.

use plimsoll_check::Severity::{Note, Warning};

use super::*;

const HANG: &str = "deletion-will-hang";
const REFRESH: &str = "refresh-blocked-by-protection";

const BY_NAME: Edit = ("=${Cluster}", "=shop");

fn with_custom_resource(code: &str) -> Checked {
    let resources = format!(
        "  Cleaner: {{Type: AWS::Lambda::Function, Properties: {{Code: {{{code}}}}}}}
  Cleanup: {{Type: Custom::Cleanup, Properties: {{ServiceToken: !GetAtt Cleaner.Arn, Group: !Ref Hosts}}}}"
    );
    template(&[PROTECTION, GROUP_FLAG, ("", &resources)])
}

#[test]
fn protected_instances_hold_up_a_stack_that_cannot_force_their_deletion() {
    let checked = template(&[PROTECTION, GROUP_FLAG]);
    advises(checked.fires(HANG, "ManagedTerminationProtection"), Warning, "`ManagedTerminationProtection: DISABLED`");
    with_custom_resource("ZipFile: 'asg.describe_auto_scaling_groups()'").fires(HANG, "ManagedTerminationProtection");
}

#[test]
fn a_group_that_is_kept_or_that_code_may_delete_holds_nothing_up() {
    with_custom_resource("ZipFile: 'asg.delete_auto_scaling_group(ForceDelete=True)'").is_silent(HANG);
    with_custom_resource("S3Key: cleaner.zip").is_silent(HANG);
    template(&[PROTECTION, (GROUP_TYPE, &format!("{GROUP_TYPE}\n    DeletionPolicy: Retain"))]).is_silent(HANG);
}

#[test]
fn a_group_must_depend_on_its_cluster() {
    advises(template(&[BY_NAME]).fires(HANG, "Hosts:"), Note, "`Cluster` in the `DependsOn` of `Hosts`");
    template(&[BY_NAME, (GROUP_TYPE, &format!("{GROUP_TYPE}\n    DependsOn: Cluster"))]).is_silent(HANG);
    let inline = template(&[BY_NAME, ("ClusterName: shop", "ClusterName: shop, CapacityProviders: [!Ref Provider]")]);
    advises(inline.fires(HANG, "CapacityProviders"), Warning, "AWS::ECS::ClusterCapacityProviderAssociations");
}

#[test]
fn in_terraform_a_group_must_depend_on_its_cluster() {
    let by_name = ("=${aws_ecs_cluster.shop.name}", "=shop");
    advises(module(&[by_name]).fires(HANG, "aws_autoscaling_group"), Note, "`depends_on`");
    module(&[by_name, (HCL_GROUP, "max_size = 10\ndepends_on = [aws_ecs_cluster.shop]")]).is_silent(HANG);
}

#[test]
fn a_refresh_waits_for_protected_instances_unless_told_otherwise() {
    let refreshed = |protection: &[Edit], preferences: &str| {
        let policy = format!(
            "{GROUP_TYPE}\n    UpdatePolicy: {{AutoScalingInstanceRefresh: {{Strategy: Rolling, Preferences: {{{preferences}}}}}}}"
        );
        template(&[protection, &[(GROUP_TYPE, &policy)]].concat())
    };
    let (on, off) = (&[PROTECTION, GROUP_FLAG], &[]);
    let advice = "`ScaleInProtectedInstances: Refresh`";
    advises(refreshed(on, "SkipMatching: true").fires(REFRESH, "UpdatePolicy"), Warning, advice);
    refreshed(on, "ScaleInProtectedInstances: Refresh").is_silent(REFRESH);
    refreshed(on, "ScaleInProtectedInstances: !Ref Open").is_silent(REFRESH);
    refreshed(off, "ScaleInProtectedInstances: Wait").is_silent(REFRESH);
}

#[test]
fn in_terraform_a_block_of_preferences_skips_protected_instances() {
    let refreshed = |more: &str| module_with(&format!("instance_refresh {{\nstrategy = \"Rolling\"\n{more}\n}}"));
    let advice = "`scale_in_protected_instances = \"Refresh\"`";
    advises(refreshed("").fires(REFRESH, "instance_refresh"), Warning, advice);
    advises(refreshed("preferences { skip_matching = true }").fires(REFRESH, "preferences"), Note, advice);
    refreshed("preferences { scale_in_protected_instances = \"Wait\" }").fires(REFRESH, "Wait");
    refreshed("preferences { scale_in_protected_instances = \"Refresh\" }").is_silent(REFRESH);
}

#[test]
fn a_custom_resource_may_leave_it_to_its_function_to_name_the_group() {
    let deleting = |group: &str| {
        let resources = format!(
            "  Cleaner: {{Type: AWS::Lambda::Function, Properties: {{Code: {{ZipFile: !Sub 'delete({group}, ForceDelete)'}}}}}}
  Cleanup: {{Type: Custom::Cleanup, Properties: {{ServiceToken: {{'Fn::GetAtt': [Cleaner, Arn]}}}}}}"
        );
        template(&[PROTECTION, GROUP_FLAG, ("", &resources)])
    };
    deleting("${Hosts}").is_silent(HANG);
    deleting("${Open}").fires(HANG, "ManagedTerminationProtection");
}
