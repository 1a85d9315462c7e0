use super::refused;
use crate::{Context, Finding, Rule, Severity, spelling};

pub const RULE: Rule = Rule {
    name: "reserved-provider-name",
    severity: Severity::Error,
    summary: "A capacity provider's name starts with `aws`, `ecs` or `fargate`.",
    documentation: "\
ECS keeps these prefixes for itself, in any mix of cases. A provider without a `Name` gets one from
CloudFormation that starts with the name of the stack, so a stack called `ecs-prod` fails too. The
template does not hold that name: give it with `--parameter AWS::StackName=ecs-prod`.

Give the provider a name of its own with another start.

Source: [aws-cdk 36584](https://github.com/aws/aws-cdk/issues/36584).",
    find: Some(find),
};

fn find(context: &Context) -> Vec<Finding> {
    refused(context, &RULE, |origin, _| {
        let example = spelling::text_setting(origin, "name", "hosts");
        Some(format!("give it a name that does not start with aws, ecs or fargate, such as {example}"))
    })
}
