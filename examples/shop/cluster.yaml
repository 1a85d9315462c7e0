# The stack that the manual's commands use: two services on one Auto Scaling group.
AWSTemplateFormatVersion: "2010-09-09"

Parameters:
  InstanceType: {Type: String, Default: m5.2xlarge}
  MaxSize: {Type: Number, Default: 12}
  Image:
    Type: AWS::SSM::Parameter::Value<AWS::EC2::Image::Id>
    Default: /aws/service/ecs/optimized-ami/amazon-linux-2023/recommended/image_id

Resources:
  Cluster:
    Type: AWS::ECS::Cluster
    Properties:
      ClusterName: shop

  Template:
    Type: AWS::EC2::LaunchTemplate
    Properties:
      LaunchTemplateName: hosts
      LaunchTemplateData:
        ImageId: !Ref Image
        InstanceType: !Ref InstanceType
        IamInstanceProfile: {Name: ecsInstanceRole}
        UserData:
          Fn::Base64: !Sub |
            #!/bin/bash
            echo ECS_CLUSTER=${Cluster} >> /etc/ecs/ecs.config

  Group:
    Type: AWS::AutoScaling::AutoScalingGroup
    Properties:
      AutoScalingGroupName: hosts
      MinSize: 1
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
          TargetCapacity: 80

  Association:
    Type: AWS::ECS::ClusterCapacityProviderAssociations
    Properties:
      Cluster: !Ref Cluster
      CapacityProviders: [!Ref Provider]
      DefaultCapacityProviderStrategy:
        - {CapacityProvider: !Ref Provider, Weight: 1}

  WebTask:
    Type: AWS::ECS::TaskDefinition
    Properties:
      Family: web
      ContainerDefinitions:
        - {Name: web, Image: shop/web, Cpu: 1024, Memory: 1536}

  Web:
    Type: AWS::ECS::Service
    DependsOn: Association
    Properties:
      ServiceName: web
      Cluster: !Ref Cluster
      TaskDefinition: !Ref WebTask
      DesiredCount: 8

  WorkerTask:
    Type: AWS::ECS::TaskDefinition
    Properties:
      Family: worker
      ContainerDefinitions:
        - {Name: worker, Image: shop/worker, Cpu: 512, Memory: 1024}

  Worker:
    Type: AWS::ECS::Service
    DependsOn: Association
    Properties:
      ServiceName: worker
      Cluster: !Ref Cluster
      TaskDefinition: !Ref WorkerTask
      DesiredCount: 4
