AWSTemplateFormatVersion: "2010-09-09"
Description: Two copies of plimsoll on Fargate, of which one acts, for one capacity provider. See docs/operating.md.

Metadata:
  cfn-lint:
    config:
      # It takes the empty defaults of the lists of ARNs for values, though the rule below keeps them out of `own`.
      ignore_checks: [W1030]

Parameters:
  Mode:
    Type: String
    AllowedValues: [observe, assist, own]
    Default: observe
  Image:
    Type: String
    Description: The image built from deploy/Dockerfile, in ECR
  Architecture:
    Type: String
    Description: That of the image
    AllowedValues: [X86_64, ARM64]
    Default: X86_64
  Cluster:
    Type: String
    Description: The name of the cluster to manage
    AllowedPattern: "[A-Za-z0-9_-]+"
  Provider:
    Type: String
    Description: The name of its capacity provider
    AllowedPattern: "[A-Za-z0-9_-]+"
  Group:
    Type: String
    Description: The name of that provider's Auto Scaling group
    AllowedPattern: "[^*?]+"
  LaunchTemplateArns:
    Type: CommaDelimitedList
    Description: For `own`, every launch template that the group names
    Default: ""
  InstanceRoleArns:
    Type: CommaDelimitedList
    Description: For `own`, the roles in those templates' instance profiles
    Default: ""
  Arguments:
    Type: String
    Description: More flags for `plimsoll run`, with single spaces between words, as in --max-draining 2
    Default: ""
  Vpc:
    Type: AWS::EC2::VPC::Id
  Subnets:
    Type: List<AWS::EC2::Subnet::Id>
    Description: In two zones or more, with a route to AWS's APIs
  AssignPublicIp:
    Type: String
    Description: ENABLED for public subnets
    AllowedValues: [ENABLED, DISABLED]
    Default: DISABLED
  MetricsCidr:
    Type: String
    Description: Who may read /metrics and /health on port 9090; nobody if empty
    Default: ""

Rules:
  OwnNeedsWhatItLaunches:
    RuleCondition: !Equals [!Ref Mode, own]
    Assertions:
      - Assert: !Not [{"Fn::Contains": [!Ref LaunchTemplateArns, ""]}]
        AssertDescription: The mode own needs LaunchTemplateArns
      - Assert: !Not [{"Fn::Contains": [!Ref InstanceRoleArns, ""]}]
        AssertDescription: The mode own needs InstanceRoleArns

Conditions:
  Observes: !Equals [!Ref Mode, observe]
  Assists: !Equals [!Ref Mode, assist]
  Owns: !Equals [!Ref Mode, own]
  Acts: !Not [!Condition Observes]
  HasArguments: !Not [!Equals [!Ref Arguments, ""]]
  IsScraped: !Not [!Equals [!Ref MetricsCidr, ""]]

Resources:
  Table:
    Type: AWS::DynamoDB::Table
    Properties:
      BillingMode: PAY_PER_REQUEST
      AttributeDefinitions: [{AttributeName: group, AttributeType: S}]
      KeySchema: [{AttributeName: group, KeyType: HASH}]

  # The controller creates its two schedules in here, so that no update of this stack can reset them.
  Timers:
    Type: AWS::Scheduler::ScheduleGroup

  ReadPolicy:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action:
              - ecs:DescribeClusters
              - ecs:ListContainerInstances
            Resource: !Sub arn:${AWS::Partition}:ecs:${AWS::Region}:${AWS::AccountId}:cluster/${Cluster}
          # By a condition, since an ARN of the older format does not have the cluster's name.
          - Effect: Allow
            Action:
              - ecs:DescribeContainerInstances
              - ecs:DescribeServices
              - ecs:DescribeTasks
              - ecs:GetTaskProtection
            Resource:
              - !Sub arn:${AWS::Partition}:ecs:${AWS::Region}:${AWS::AccountId}:container-instance/*
              - !Sub arn:${AWS::Partition}:ecs:${AWS::Region}:${AWS::AccountId}:service/*
              - !Sub arn:${AWS::Partition}:ecs:${AWS::Region}:${AWS::AccountId}:task/*
            Condition:
              ArnEquals:
                ecs:cluster: !Sub arn:${AWS::Partition}:ecs:${AWS::Region}:${AWS::AccountId}:cluster/${Cluster}
          - Effect: Allow
            Action:
              - ecs:ListServices
              - ecs:ListTasks
            Resource: "*"
            Condition:
              ArnEquals:
                ecs:cluster: !Sub arn:${AWS::Partition}:ecs:${AWS::Region}:${AWS::AccountId}:cluster/${Cluster}
          - Effect: Allow
            Action:
              - application-autoscaling:DescribeScalableTargets
              - application-autoscaling:DescribeScalingPolicies
              - application-autoscaling:DescribeScheduledActions
              - autoscaling:DescribeAutoScalingGroups
              - autoscaling:DescribeInstanceRefreshes
              - autoscaling:DescribeLaunchConfigurations
              - autoscaling:DescribeLifecycleHooks
              - autoscaling:DescribePolicies
              - autoscaling:DescribeScalingActivities
              - autoscaling:DescribeScheduledActions
              - cloudwatch:DescribeAlarms
              - ec2:DescribeImages
              - ec2:DescribeInstanceTypeOfferings
              - ec2:DescribeInstanceTypes
              - ec2:DescribeInstances
              - ec2:DescribeLaunchTemplateVersions
              - ec2:DescribeSpotInstanceRequests
              - ec2:DescribeSpotPriceHistory
              - ec2:DescribeSubnets
              - ecs:DescribeCapacityProviders
              - ecs:DescribeTaskDefinition
              - ecs:ListAccountSettings
              # Never called, but ECS may ask for it when a description is to include tags.
              - ecs:ListTagsForResource
            Resource: "*"

  RemovePolicy:
    Type: AWS::IAM::ManagedPolicy
    Condition: Acts
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action:
              - dynamodb:GetItem
              - dynamodb:UpdateItem
            Resource: !GetAtt Table.Arn
          - Effect: Allow
            Action:
              - ecs:UpdateContainerInstancesState
            Resource: !Sub arn:${AWS::Partition}:ecs:${AWS::Region}:${AWS::AccountId}:container-instance/*
            Condition:
              ArnEquals:
                ecs:cluster: !Sub arn:${AWS::Partition}:ecs:${AWS::Region}:${AWS::AccountId}:cluster/${Cluster}
          - Effect: Allow
            Action:
              - autoscaling:ResumeProcesses
              - autoscaling:SuspendProcesses
              - autoscaling:TerminateInstanceInAutoScalingGroup
            Resource: !Sub arn:${AWS::Partition}:autoscaling:${AWS::Region}:${AWS::AccountId}:autoScalingGroup:*:autoScalingGroupName/${Group}

  # Auto Scaling lets a caller name a launch template only if the caller could launch from it.
  SteerPolicy:
    Type: AWS::IAM::ManagedPolicy
    Condition: Owns
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action:
              - autoscaling:ResumeProcesses
              - autoscaling:UpdateAutoScalingGroup
            Resource: !Sub arn:${AWS::Partition}:autoscaling:${AWS::Region}:${AWS::AccountId}:autoScalingGroup:*:autoScalingGroupName/${Group}
          - Effect: Allow
            Action:
              - ec2:RunInstances
            Resource: "*"
            Condition:
              ArnEquals:
                ec2:LaunchTemplate: !Ref LaunchTemplateArns
          # A template may also ask for these, which that condition does not cover. They launch nothing by themselves.
          - Effect: Allow
            Action:
              - ec2:RunInstances
            Resource:
              - !Sub arn:${AWS::Partition}:ec2:${AWS::Region}:${AWS::AccountId}:spot-instances-request/*
              - !Sub arn:${AWS::Partition}:license-manager:${AWS::Region}:*:license-configuration:*
              - !Sub arn:${AWS::Partition}:resource-groups:${AWS::Region}:*:group/*
          - Effect: Allow
            Action:
              - ec2:CreateTags
            Resource: "*"
            Condition:
              StringEquals:
                ec2:CreateAction: [CreateFleet, RunInstances]
          - Effect: Allow
            Action:
              - iam:PassRole
            Resource: !Ref InstanceRoleArns
            Condition:
              StringLike:
                iam:PassedToService: ec2.amazonaws.com*
          # For a template that names its image by one of AWS's public parameters.
          - Effect: Allow
            Action:
              - ssm:GetParameters
            Resource: !Sub arn:${AWS::Partition}:ssm:${AWS::Region}::parameter/aws/service/*

  LaunchPolicy:
    Type: AWS::IAM::ManagedPolicy
    Condition: Owns
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action:
              - autoscaling:LaunchInstances
              - autoscaling:SetDesiredCapacity
            Resource: !Sub arn:${AWS::Partition}:autoscaling:${AWS::Region}:${AWS::AccountId}:autoScalingGroup:*:autoScalingGroupName/${Group}
          # A fleet needs a launch template, so these two allow only the group's.
          - Effect: Allow
            Action:
              - ec2:CreateFleet
            Resource: !Ref LaunchTemplateArns
          - Effect: Allow
            Action:
              - ec2:CreateFleet
            NotResource: !Sub arn:${AWS::Partition}:ec2:*:*:launch-template/*
          - Effect: Allow
            Action:
              - scheduler:CreateSchedule
              - scheduler:DeleteSchedule
              - scheduler:UpdateSchedule
            Resource: !Sub arn:${AWS::Partition}:scheduler:${AWS::Region}:${AWS::AccountId}:schedule/${Timers}/*
          - Effect: Allow
            Action:
              - iam:PassRole
            Resource: !GetAtt TimerRole.Arn
            Condition:
              StringEquals:
                iam:PassedToService: scheduler.amazonaws.com

  # A role for each mode, so that when the mode changes the old copies keep what they need to hand back.
  ObserveRole:
    Type: AWS::IAM::Role
    Condition: Observes
    Properties:
      ManagedPolicyArns: [!Ref ReadPolicy]
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: sts:AssumeRole
            Principal: {Service: ecs-tasks.amazonaws.com}
            Condition: {StringEquals: {"aws:SourceAccount": !Ref "AWS::AccountId"}}

  AssistRole:
    Type: AWS::IAM::Role
    Condition: Assists
    Properties:
      ManagedPolicyArns: [!Ref ReadPolicy, !Ref RemovePolicy]
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: sts:AssumeRole
            Principal: {Service: ecs-tasks.amazonaws.com}
            Condition: {StringEquals: {"aws:SourceAccount": !Ref "AWS::AccountId"}}

  OwnRole:
    Type: AWS::IAM::Role
    Condition: Owns
    Properties:
      ManagedPolicyArns: [!Ref ReadPolicy, !Ref RemovePolicy, !Ref SteerPolicy, !Ref LaunchPolicy]
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: sts:AssumeRole
            Principal: {Service: ecs-tasks.amazonaws.com}
            Condition: {StringEquals: {"aws:SourceAccount": !Ref "AWS::AccountId"}}

  TimerRole:
    Type: AWS::IAM::Role
    Condition: Owns
    Properties:
      ManagedPolicyArns: [!Ref SteerPolicy]
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: sts:AssumeRole
            Principal: {Service: scheduler.amazonaws.com}
            Condition: {StringEquals: {"aws:SourceAccount": !Ref "AWS::AccountId"}}

  ExecutionRole:
    Type: AWS::IAM::Role
    Properties:
      ManagedPolicyArns:
        - !Sub arn:${AWS::Partition}:iam::aws:policy/service-role/AmazonECSTaskExecutionRolePolicy
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: sts:AssumeRole
            Principal: {Service: ecs-tasks.amazonaws.com}
            Condition: {StringEquals: {"aws:SourceAccount": !Ref "AWS::AccountId"}}

  Logs:
    Type: AWS::Logs::LogGroup
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      RetentionInDays: 90

  SecurityGroup:
    Type: AWS::EC2::SecurityGroup
    Properties:
      GroupDescription: plimsoll
      VpcId: !Ref Vpc
      SecurityGroupEgress: [{IpProtocol: tcp, FromPort: 443, ToPort: 443, CidrIp: 0.0.0.0/0}]
      SecurityGroupIngress:
        - !If [IsScraped, {IpProtocol: tcp, FromPort: 9090, ToPort: 9090, CidrIp: !Ref MetricsCidr}, !Ref "AWS::NoValue"]

  # Its own, so that the controller never depends on the capacity that it manages.
  ControllerCluster:
    Type: AWS::ECS::Cluster

  TaskDefinition:
    Type: AWS::ECS::TaskDefinition
    Properties:
      RequiresCompatibilities: [FARGATE]
      RuntimePlatform: {CpuArchitecture: !Ref Architecture, OperatingSystemFamily: LINUX}
      NetworkMode: awsvpc
      Cpu: "256"
      Memory: "512"
      ExecutionRoleArn: !GetAtt ExecutionRole.Arn
      TaskRoleArn: !If [Owns, !GetAtt OwnRole.Arn, !If [Assists, !GetAtt AssistRole.Arn, !GetAtt ObserveRole.Arn]]
      ContainerDefinitions:
        - Name: plimsoll
          Image: !Ref Image
          Command: !Split
            - " "
            - !Join
              - ""
              - - !Sub "run --format json --listen 0.0.0.0:9090 --region ${AWS::Region} "
                - !Sub --cluster ${Cluster} --provider ${Provider} --mode ${Mode}
                - !If [Acts, !Sub " --table ${Table}", ""]
                - !If [Owns, !Sub " --timer-role ${TimerRole.Arn} --timer-group ${Timers}", ""]
                - !If [HasArguments, !Sub " ${Arguments}", ""]
          PortMappings: [{ContainerPort: 9090}]
          ReadonlyRootFilesystem: true
          StopTimeout: 120
          LogConfiguration:
            LogDriver: awslogs
            Options:
              awslogs-group: !Ref Logs
              awslogs-region: !Ref AWS::Region
              awslogs-stream-prefix: plimsoll
              mode: non-blocking

  Service:
    Type: AWS::ECS::Service
    Properties:
      Cluster: !Ref ControllerCluster
      TaskDefinition: !Ref TaskDefinition
      LaunchType: FARGATE
      DesiredCount: 2
      DeploymentConfiguration:
        MinimumHealthyPercent: 100
        MaximumPercent: 200
        DeploymentCircuitBreaker: {Enable: true, Rollback: true}
      NetworkConfiguration:
        AwsvpcConfiguration:
          AssignPublicIp: !Ref AssignPublicIp
          SecurityGroups: [!Ref SecurityGroup]
          Subnets: !Ref Subnets

Outputs:
  Table:
    Description: For `plimsoll run --hand-back --table`
    Value: !Ref Table
  Logs:
    Value: !Ref Logs
  ControllerCluster:
    Value: !Ref ControllerCluster
  Service:
    Value: !GetAtt Service.Name
