# yaml-language-server: $schema=../../schemas/provider.schema.json
# A provider that keeps one instance in ten spare. Try: plimsoll simulate group-provider.yaml
name: hosts
auto-scaling-group-provider:
  auto-scaling-group-arn: arn:aws:autoscaling:us-east-1:123456789012:autoScalingGroup:ID:autoScalingGroupName/hosts
  managed-termination-protection: ENABLED
  managed-scaling:
    status: ENABLED
    target-capacity: 90
