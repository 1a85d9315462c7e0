"""Calls every operation, on an account that has something for each to return."""

from datetime import timedelta
from typing import Any

from harness import Server
from stacks import DEFINITION, IAM, IMAGE_PARAMETER, METRIC, STRATEGY, Call, Json, managed_instances, on_a_group

SHOP = {"cluster": "shop"}
SPARE = {"AutoScalingGroupName": "spare"}
WEB = {"ServiceNamespace": "ecs", "ResourceId": "service/shop/web", "ScalableDimension": "ecs:service:DesiredCount"}
STEPS = {
    "AdjustmentType": "ChangeInCapacity",
    "StepAdjustments": [{"MetricIntervalLowerBound": 0, "ScalingAdjustment": 1}],
}


class Tour:
    def __init__(self, server: Server, call: Call) -> None:
        self.server = server
        self.call = call
        on_a_group(call)
        call("ecs", "CreateService", **SHOP, serviceName="web", taskDefinition="web", desiredCount=3)
        template = {"LaunchTemplateName": "spare"}
        call("ec2", "CreateLaunchTemplate", **template, LaunchTemplateData={"InstanceType": "m5.large"})
        zones = ["us-east-1a"]
        call(
            "autoscaling",
            "CreateAutoScalingGroup",
            **SPARE,
            LaunchTemplate=template,
            MinSize=0,
            MaxSize=9,
            AvailabilityZones=zones,
        )
        call("autoscaling", "SetDesiredCapacity", **SPARE, DesiredCapacity=3)
        server.advance(600)

    def of(self, service: str, **common: Any) -> Call:
        return lambda operation, **request: self.call(service, operation, **common, **request)

    def spare_instances(self) -> list[str]:
        groups = self.call("autoscaling", "DescribeAutoScalingGroups", AutoScalingGroupNames=["spare"])
        return [it["InstanceId"] for it in groups["AutoScalingGroups"][0]["Instances"]]

    def everything(self) -> None:
        assert self.call("sts", "GetCallerIdentity")["Account"] == "123456789012"
        self.offerings()
        self.templates_and_instances()
        self.cloudwatch()
        self.schedules()
        self.service_scaling()
        self.group_attachments()
        self.group_policies()
        self.group_instances()
        self.refreshes()
        self.hooks_and_pools()
        self.tasks()
        self.services_and_definitions()
        self.clusters_and_providers()

    def offerings(self) -> None:
        ec2 = self.of("ec2")
        [image] = self.call("ssm", "GetParameters", Names=[IMAGE_PARAMETER, "/absent"])["Parameters"]
        assert ec2("DescribeImages", ImageIds=[image["Value"]])["Images"]
        assert ec2("DescribeAvailabilityZones")["AvailabilityZones"]
        reply = ec2("DescribeInstanceTypes", InstanceTypes=["m5d.large", "g5.xlarge", "t4g.small", "inf2.xlarge"])
        assert reply["InstanceTypes"]
        assert ec2("DescribeInstanceTypeOfferings", LocationType="availability-zone", MaxResults=5)["NextToken"]
        assert ec2("DescribeSpotPriceHistory", InstanceTypes=["m5.large"])["SpotPriceHistory"]
        assert "SpotInstanceRequests" in ec2("DescribeSpotInstanceRequests")
        assert ec2(
            "GetInstanceTypesFromInstanceRequirements",
            ArchitectureTypes=["x86_64"],
            VirtualizationTypes=["hvm"],
            InstanceRequirements={"VCpuCount": {"Min": 2, "Max": 2}, "MemoryMiB": {"Min": 4096}},
        )["InstanceTypes"]
        [vpc] = ec2("DescribeVpcs")["Vpcs"]
        reply = ec2("DescribeVpcAttribute", VpcId=vpc["VpcId"], Attribute="enableDnsSupport")["EnableDnsSupport"]
        assert reply["Value"]

    def templates_and_instances(self) -> None:
        ec2, template = self.of("ec2"), self.of("ec2", LaunchTemplateName="old")
        made = template("CreateLaunchTemplate", LaunchTemplateData={"InstanceType": "m5.large"})["LaunchTemplate"]
        disk = {"DeviceName": "/dev/xvda", "Ebs": {"VolumeSize": 50, "Encrypted": True}}
        template("CreateLaunchTemplateVersion", SourceVersion="1", LaunchTemplateData={"BlockDeviceMappings": [disk]})
        template("ModifyLaunchTemplate", DefaultVersion="2")
        assert len(template("DescribeLaunchTemplateVersions")["LaunchTemplateVersions"]) == 2
        reply = template("DeleteLaunchTemplateVersions", Versions=["1", "7"])
        assert reply["UnsuccessfullyDeletedLaunchTemplateVersions"]
        tagging = {"Resources": [made["LaunchTemplateId"]], "Tags": [{"Key": "team", "Value": "<a & b>"}]}
        ec2("CreateTags", **tagging)
        assert "<a & b>" in [tag["Value"] for tag in ec2("DescribeTags")["Tags"]]
        assert ec2("DescribeLaunchTemplates")["LaunchTemplates"]
        ec2("DeleteTags", **tagging)
        template("DeleteLaunchTemplate")
        assert ec2("TerminateInstances", InstanceIds=self.spare_instances()[:1])["TerminatingInstances"]
        self.server.advance(600)
        assert ec2("DescribeInstances")["Reservations"]

    def cloudwatch(self) -> None:
        watch, now = self.of("cloudwatch"), self.server.now()
        span = {"StartTime": now - timedelta(minutes=5), "EndTime": now}
        assert watch("ListMetrics")["Metrics"]
        assert watch("GetMetricStatistics", **METRIC, **span, Period=60, Statistics=["Average"])["Datapoints"]
        query = {"Id": "reserved", "MetricStat": {"Metric": METRIC, "Period": 60, "Stat": "Maximum"}}
        assert watch("GetMetricData", MetricDataQueries=[query], **span)["MetricDataResults"][0]["Values"]
        test = {"Statistic": "Average", "ComparisonOperator": "GreaterThanThreshold", "Threshold": 120.5}
        watch("PutMetricAlarm", AlarmName="short", **METRIC, **test, Period=60, EvaluationPeriods=1)
        [alarm] = [it for it in watch("DescribeAlarms")["MetricAlarms"] if it["AlarmName"] == "short"]
        assert alarm["Threshold"] == 120.5
        watch("TagResource", ResourceARN=alarm["AlarmArn"], Tags=[{"Key": "team", "Value": "shop"}])
        assert watch("ListTagsForResource", ResourceARN=alarm["AlarmArn"])["Tags"]
        watch("UntagResource", ResourceARN=alarm["AlarmArn"], TagKeys=["team"])
        watch("DeleteAlarms", AlarmNames=["short"])

    def schedules(self) -> None:
        scheduler = self.of("scheduler", Name="timer")
        target = {
            "Arn": "arn:aws:scheduler:::aws-sdk:ecs:createCluster",
            "RoleArn": "arn:aws:iam::123456789012:role/timer",
            "Input": '{"ClusterName": "later"}',
        }
        for operation, year in (("CreateSchedule", 2040), ("UpdateSchedule", 2041)):
            when = f"at({year}-01-01T00:00:00)"
            scheduler(operation, ScheduleExpression=when, FlexibleTimeWindow={"Mode": "OFF"}, Target=target)
            assert scheduler("GetSchedule")["ScheduleExpression"] == when
        scheduler("DeleteSchedule")

    def service_scaling(self) -> None:
        scaling, web = self.of("application-autoscaling"), self.of("application-autoscaling", **WEB)
        arn = web("RegisterScalableTarget", MinCapacity=1, MaxCapacity=6)["ScalableTargetARN"]
        assert scaling("DescribeScalableTargets", ServiceNamespace="ecs")["ScalableTargets"]
        scaling("TagResource", ResourceARN=arn, Tags={"team": "shop"})
        assert scaling("ListTagsForResource", ResourceARN=arn)["Tags"] == {"team": "shop"}
        scaling("UntagResource", ResourceARN=arn, TagKeys=["team"])
        metric = {"PredefinedMetricType": "ECSServiceAverageCPUUtilization"}
        tracking = {"TargetValue": 60, "PredefinedMetricSpecification": metric}
        web(
            "PutScalingPolicy",
            PolicyName="cpu",
            PolicyType="TargetTrackingScaling",
            TargetTrackingScalingPolicyConfiguration=tracking,
        )
        assert web("DescribeScalingPolicies")["ScalingPolicies"]
        web("DeleteScalingPolicy", PolicyName="cpu")
        web(
            "PutScheduledAction",
            ScheduledActionName="more",
            Schedule="rate(5 minutes)",
            ScalableTargetAction={"MinCapacity": 4},
        )
        assert web("DescribeScheduledActions")["ScheduledActions"]
        self.server.advance(600)
        assert web("DescribeScalingActivities")["ScalingActivities"]
        web("DeleteScheduledAction", ScheduledActionName="more")
        web("DeregisterScalableTarget")

    def group_attachments(self) -> None:
        groups, spare = self.of("autoscaling"), self.of("autoscaling", **SPARE)
        targets = "arn:aws:elasticloadbalancing:us-east-1:123456789012:targetgroup/web/0123456789abcdef"
        attachments: dict[str, Json] = {
            "LoadBalancers": {"LoadBalancerNames": ["web"]},
            "LoadBalancerTargetGroups": {"TargetGroupARNs": [targets]},
            "TrafficSources": {"TrafficSources": [{"Identifier": targets}]},
        }
        for kind, request in attachments.items():
            spare(f"Attach{kind}", **request)
            assert spare(f"Describe{kind}")[kind]
            spare(f"Detach{kind}", **request)
        tags = [
            {
                "ResourceId": "spare",
                "ResourceType": "auto-scaling-group",
                "Key": "a",
                "Value": "b",
                "PropagateAtLaunch": True,
            }
        ]
        groups("CreateOrUpdateTags", Tags=tags)
        spare("EnableMetricsCollection", Granularity="1Minute")
        spare("SuspendProcesses", ScalingProcesses=["AZRebalance"])
        assert groups("DescribeTags")["Tags"]
        groups("DescribeAutoScalingGroups")
        spare("ResumeProcesses")
        spare("DisableMetricsCollection")
        groups("DeleteTags", Tags=tags)

    def group_policies(self) -> None:
        groups, spare = self.of("autoscaling"), self.of("autoscaling", **SPARE)
        spare("PutScalingPolicy", PolicyName="more", PolicyType="StepScaling", **STEPS)
        assert len(groups("DescribePolicies")["ScalingPolicies"]) == 2
        spare("DeletePolicy", PolicyName="more")
        spare("PutScheduledUpdateGroupAction", ScheduledActionName="day", Recurrence="0 8 * * *", MinSize=2)
        assert spare("DescribeScheduledActions")["ScheduledUpdateGroupActions"]
        spare("DeleteScheduledAction", ScheduledActionName="day")

    def group_instances(self) -> None:
        groups, spare = self.of("autoscaling"), self.of("autoscaling", **SPARE)
        first, second, _ = self.spare_instances()
        spare("UpdateAutoScalingGroup", MaxSize=8)
        spare("SetInstanceProtection", InstanceIds=[first], ProtectedFromScaleIn=False)
        groups("SetInstanceHealth", InstanceId=first, HealthStatus="Unhealthy")
        reply = groups("TerminateInstanceInAutoScalingGroup", InstanceId=second, ShouldDecrementDesiredCapacity=True)
        assert reply["Activity"]
        self.server.advance(600)
        assert spare("LaunchInstances", RequestedCapacity=1)["Instances"]
        assert groups("DescribeAutoScalingInstances")["AutoScalingInstances"]
        assert groups("DescribeScalingActivities")["Activities"]
        self.server.advance(600)

    def refreshes(self) -> None:
        spare = self.of("autoscaling", **SPARE)
        for version, ending in (("2", "RollbackInstanceRefresh"), ("3", "CancelInstanceRefresh")):
            spare("UpdateAutoScalingGroup", LaunchTemplate={"LaunchTemplateName": "spare", "Version": "1"})
            data = {"InstanceType": "m6i.large"}
            self.call("ec2", "CreateLaunchTemplateVersion", LaunchTemplateName="spare", LaunchTemplateData=data)
            wanted = {"LaunchTemplate": {"LaunchTemplateName": "spare", "Version": version}}
            spare("StartInstanceRefresh", DesiredConfiguration=wanted, Preferences={"InstanceWarmup": 300})
            self.server.advance(60)
            spare(ending)
            assert spare("DescribeInstanceRefreshes")["InstanceRefreshes"]
            self.server.advance(3600)

    def hooks_and_pools(self) -> None:
        spare, hook = self.of("autoscaling", **SPARE), self.of("autoscaling", **SPARE, LifecycleHookName="last")
        hook("PutLifecycleHook", LifecycleTransition="autoscaling:EC2_INSTANCE_TERMINATING")
        assert spare("DescribeLifecycleHooks")["LifecycleHooks"]
        leaving = self.spare_instances()[0]
        self.call(
            "autoscaling",
            "TerminateInstanceInAutoScalingGroup",
            InstanceId=leaving,
            ShouldDecrementDesiredCapacity=True,
        )
        hook("RecordLifecycleActionHeartbeat", InstanceId=leaving)
        hook("CompleteLifecycleAction", InstanceId=leaving, LifecycleActionResult="CONTINUE")
        hook("DeleteLifecycleHook")
        spare("PutWarmPool", MinSize=1)
        self.server.advance(600)
        assert spare("DescribeWarmPool")["Instances"]
        spare("DeleteWarmPool", ForceDelete=True)
        spare("DeleteAutoScalingGroup", ForceDelete=True)

    def tasks(self) -> None:
        shop = self.of("ecs", **SHOP)
        members = shop("ListTasks", serviceName="web")["taskArns"]
        reply = shop("UpdateTaskProtection", tasks=members[:1], protectionEnabled=True, expiresInMinutes=1)
        assert reply["protectedTasks"]
        assert shop("GetTaskProtection", tasks=members)["protectedTasks"]
        [task] = shop("RunTask", taskDefinition="web", capacityProviderStrategy=STRATEGY)["tasks"]
        self.server.advance(600)
        shop("StopTask", task=task["taskArn"], reason="enough")
        self.server.advance(120)
        assert shop("DescribeTasks", tasks=[*members, task["taskArn"], "0" * 32], include=["TAGS"])["failures"]
        hosts = shop("ListContainerInstances")["containerInstanceArns"]
        assert shop("DescribeContainerInstances", containerInstances=hosts)["containerInstances"]
        reply = shop("UpdateContainerInstancesState", containerInstances=hosts[:1], status="DRAINING")
        assert reply["containerInstances"]
        shop("DeregisterContainerInstance", containerInstance=hosts[0], force=True)

    def services_and_definitions(self) -> None:
        ecs, shop = self.of("ecs"), self.of("ecs", **SHOP)
        ecs("RegisterTaskDefinition", **DEFINITION)
        shop("UpdateService", service="web", taskDefinition="web:2")
        assert shop("DescribeServices", services=shop("ListServices")["serviceArns"])["services"]
        self.server.advance(1800)
        deployments = [
            it["serviceDeploymentArn"] for it in shop("ListServiceDeployments", service="web")["serviceDeployments"]
        ]
        assert len(ecs("DescribeServiceDeployments", serviceDeploymentArns=deployments)["serviceDeployments"]) == 2
        shop("DeleteService", service="web", force=True)
        assert ecs("ListTaskDefinitionFamilies")["families"] == ["web"]
        first, _ = ecs("ListTaskDefinitions")["taskDefinitionArns"]
        ecs("DescribeTaskDefinition", taskDefinition=first, include=["TAGS"])
        ecs("DeregisterTaskDefinition", taskDefinition=first)
        assert ecs("DeleteTaskDefinitions", taskDefinitions=[first])["taskDefinitions"]
        self.server.advance(600)

    def clusters_and_providers(self) -> None:
        ecs, shop = self.of("ecs"), self.of("ecs", **SHOP)
        ecs("PutAccountSettingDefault", name="awsvpcTrunking", value="enabled")
        ecs("PutAccountSetting", name="containerInsights", value="enabled", principalArn=f"{IAM}:role/hosts")
        assert ecs("ListAccountSettings", effectiveSettings=True)["settings"]
        ecs("DeleteAccountSetting", name="containerInsights", principalArn=f"{IAM}:role/hosts")
        [arn] = ecs("ListClusters")["clusterArns"]
        ecs("TagResource", resourceArn=arn, tags=[{"key": "team", "value": "shop"}])
        assert ecs("ListTagsForResource", resourceArn=arn)["tags"]
        ecs("UntagResource", resourceArn=arn, tagKeys=["team"])
        shop("UpdateCluster", configuration={"executeCommandConfiguration": {"logging": "NONE"}})
        shop("UpdateClusterSettings", settings=[{"name": "containerInsights", "value": "enhanced"}])
        shop("CreateCapacityProvider", name="managed", managedInstancesProvider=managed_instances(self.call))
        ecs("UpdateCapacityProvider", name="hosts", autoScalingGroupProvider={"managedScaling": {"targetCapacity": 90}})
        assert ecs("DescribeCapacityProviders", include=["TAGS"])["capacityProviders"]
        ecs(
            "DescribeClusters",
            clusters=[arn],
            include=["ATTACHMENTS", "CONFIGURATIONS", "SETTINGS", "STATISTICS", "TAGS"],
        )
        shop("DeleteCapacityProvider", capacityProvider="managed")
        shop("PutClusterCapacityProviders", capacityProviders=[], defaultCapacityProviderStrategy=[])
        ecs("DeleteCapacityProvider", capacityProvider="hosts")
        self.call("autoscaling", "DeleteAutoScalingGroup", AutoScalingGroupName="hosts", ForceDelete=True)
        self.server.advance(600)
        shop("DeleteCluster")
