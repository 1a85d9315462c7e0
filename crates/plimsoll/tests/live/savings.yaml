Resources:
  Cluster:
    Type: AWS::ECS::Cluster
    Properties:
      ClusterName: demo
      CapacityProviders: [!Ref Provider]
      DefaultCapacityProviderStrategy: [{CapacityProvider: !Ref Provider, Weight: 1}]
  Template:
    Type: AWS::EC2::LaunchTemplate
    Properties:
      LaunchTemplateName: hosts
      LaunchTemplateData:
        InstanceType: m5.large
        UserData: !Base64 |
          #!/bin/bash
          echo ECS_CLUSTER=demo >> /etc/ecs/ecs.config
  Group:
    Type: AWS::AutoScaling::AutoScalingGroup
    Properties:
      AutoScalingGroupName: hosts-group
      MinSize: 0
      MaxSize: 20
      AvailabilityZones: [us-east-1a, us-east-1b]
      NewInstancesProtectedFromScaleIn: true
      LaunchTemplate: {LaunchTemplateId: !Ref Template, Version: "1"}
  Provider:
    Type: AWS::ECS::CapacityProvider
    Properties:
      Name: hosts
      AutoScalingGroupProvider:
        AutoScalingGroupArn: !Ref Group
        ManagedScaling: {Status: ENABLED, TargetCapacity: 100}
        ManagedTerminationProtection: ENABLED
