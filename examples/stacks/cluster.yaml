# An ECS cluster on one Auto Scaling group, with managed scaling.
AWSTemplateFormatVersion: "2010-09-09"

Parameters:
  InstanceType: {Type: String, Default: m5.large}
  MinSize: {Type: Number, Default: 0}
  MaxSize: {Type: Number, Default: 10}
  TargetCapacity: {Type: Number, Default: 100}
  InstanceProfile: {Type: String, Default: ecsInstanceRole}
  Image:
    Type: AWS::SSM::Parameter::Value<AWS::EC2::Image::Id>
    Default: /aws/service/ecs/optimized-ami/amazon-linux-2023/recommended/image_id

Resources:
  Cluster:
    Type: AWS::ECS::Cluster

  Template:
    Type: AWS::EC2::LaunchTemplate
    Properties:
      LaunchTemplateData:
        ImageId: !Ref Image
        InstanceType: !Ref InstanceType
        IamInstanceProfile: {Name: !Ref InstanceProfile}
        UserData:
          Fn::Base64: !Sub |
            #!/bin/bash
            echo ECS_CLUSTER=${Cluster} >> /etc/ecs/ecs.config

  Group:
    Type: AWS::AutoScaling::AutoScalingGroup
    Properties:
      MinSize: !Ref MinSize
      MaxSize: !Ref MaxSize
      AvailabilityZones: [!Select [0, !GetAZs ""], !Select [1, !GetAZs ""]]
      NewInstancesProtectedFromScaleIn: true
      LaunchTemplate:
        LaunchTemplateId: !Ref Template
        Version: !GetAtt Template.LatestVersionNumber

  Provider:
    Type: AWS::ECS::CapacityProvider
    Properties:
      Name: hosts
      AutoScalingGroupProvider:
        AutoScalingGroupArn: !Ref Group
        ManagedTerminationProtection: ENABLED
        ManagedScaling:
          Status: ENABLED
          TargetCapacity: !Ref TargetCapacity

  Association:
    Type: AWS::ECS::ClusterCapacityProviderAssociations
    Properties:
      Cluster: !Ref Cluster
      CapacityProviders: [!Ref Provider]
      DefaultCapacityProviderStrategy:
        - {CapacityProvider: !Ref Provider, Weight: 1}
