# yaml-language-server: $schema=../../schemas/provider.schema.json
# A provider whose instances ECS chooses. Try: plimsoll instances managed-provider.yaml
name: hosts
cluster: shop
managed-instances-provider:
  infrastructure-role-arn: arn:aws:iam::123456789012:role/infrastructure
  instance-launch-template:
    ec2-instance-profile-arn: arn:aws:iam::123456789012:instance-profile/hosts
    network-configuration:
      subnets: [subnet-0123456789abcdef0, subnet-0123456789abcdef1]
    instance-requirements:
      vcpu-count: {min: 2, max: 8}
      memory-mib: {min: 4096}
      cpu-manufacturers: [amd]
