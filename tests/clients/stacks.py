"""The calls that make a cluster `shop` with a provider `hosts`, through any client."""

from base64 import b64encode
from collections.abc import Callable
from typing import Any

from botocore import xform_name
from harness import Server

Json = dict[str, Any]
# Takes a service, an operation and its input, all as in the API's model.
Call = Callable[..., Any]

IMAGE_PARAMETER = "/aws/service/ecs/optimized-ami/amazon-linux-2023/recommended/image_id"
USER_DATA = b64encode(b"#!/bin/bash\necho ECS_CLUSTER=shop >> /etc/ecs/ecs.config\n").decode()
IAM = "arn:aws:iam::123456789012"
STRATEGY = [{"capacityProvider": "hosts", "weight": 1}]
DEFINITION = {
    "family": "web",
    "networkMode": "host",
    "cpu": "512",
    "memory": "1024",
    "containerDefinitions": [{"name": "web", "image": "nginx"}],
}
METRIC = {
    "Namespace": "AWS/ECS/ManagedScaling",
    "MetricName": "CapacityProviderReservation",
    "Dimensions": [{"Name": "ClusterName", "Value": "shop"}, {"Name": "CapacityProviderName", "Value": "hosts"}],
}


def through_boto3(server: Server) -> Call:
    return lambda service, operation, /, **request: getattr(server.client(service), xform_name(operation))(**request)


def subnets(call: Call) -> list[str]:
    zones = [{"Name": "availability-zone", "Values": ["us-east-1a", "us-east-1b"]}]
    return [subnet["SubnetId"] for subnet in call("ec2", "DescribeSubnets", Filters=zones)["Subnets"]]


def on_a_group(call: Call, **settings: Any) -> None:
    image = call("ssm", "GetParameter", Name=IMAGE_PARAMETER)["Parameter"]["Value"]
    data = {
        "ImageId": image,
        "InstanceType": "m5.large",
        "UserData": USER_DATA,
        "IamInstanceProfile": {"Name": "hosts"},
    }
    call("ec2", "CreateLaunchTemplate", LaunchTemplateName="hosts", LaunchTemplateData=data)
    call(
        "autoscaling",
        "CreateAutoScalingGroup",
        AutoScalingGroupName="hosts",
        MinSize=0,
        MaxSize=10,
        VPCZoneIdentifier=",".join(subnets(call)),
        NewInstancesProtectedFromScaleIn=True,
        **settings or {"LaunchTemplate": {"LaunchTemplateName": "hosts", "Version": "$Latest"}},
    )
    [group] = call("autoscaling", "DescribeAutoScalingGroups")["AutoScalingGroups"]
    provider = {
        "autoScalingGroupArn": group["AutoScalingGroupARN"],
        "managedScaling": {"status": "ENABLED", "targetCapacity": 100},
        "managedTerminationProtection": "ENABLED",
    }
    call("ecs", "CreateCapacityProvider", name="hosts", autoScalingGroupProvider=provider)
    call(
        "ecs",
        "CreateCluster",
        clusterName="shop",
        capacityProviders=["hosts"],
        defaultCapacityProviderStrategy=STRATEGY,
    )
    call("ecs", "RegisterTaskDefinition", **DEFINITION)


def managed_instances(call: Call) -> Json:
    return {
        "infrastructureRoleArn": f"{IAM}:role/infrastructure",
        "infrastructureOptimization": {"scaleInAfter": 120},
        "instanceLaunchTemplate": {
            "ec2InstanceProfileArn": f"{IAM}:instance-profile/hosts",
            "networkConfiguration": {"subnets": subnets(call), "securityGroups": ["sg-0123456789abcdef0"]},
            "instanceRequirements": {"vCpuCount": {"min": 2, "max": 4}, "memoryMiB": {"min": 4096}},
        },
    }


def on_managed_instances(call: Call) -> None:
    call("ecs", "CreateCluster", clusterName="shop")
    call(
        "ecs", "CreateCapacityProvider", name="hosts", cluster="shop", managedInstancesProvider=managed_instances(call)
    )
    call("ecs", "RegisterTaskDefinition", requiresCompatibilities=["MANAGED_INSTANCES"], **DEFINITION)


def instances(call: Call, *states: str) -> list[Json]:
    filters = [{"Name": "instance-state-name", "Values": list(states)}] if states else []
    return [
        it for found in call("ec2", "DescribeInstances", Filters=filters)["Reservations"] for it in found["Instances"]
    ]
